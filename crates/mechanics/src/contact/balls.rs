//! Balls against balls and walls. These contacts come by the million, so they keep no features and no lists.
//!
//! A ball's row holds its centre beyond a plane that parts it from the other body. No motion that respects the row
//! can then overlap, so only the pairs without a row need watching.

use super::ContactModel;
use super::{Pair, Row, Scale, Touch, candidates};
use crate::body::{Form, Pose};
use crate::{Mode, Vec3};
use flexcone_collision::{Bounds, Collider};
use flexcone_cone::Law;
use flexcone_support::{room_for, transient};
use rayon::prelude::*;

/// Pairs in one task.
const CHUNK: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A free sphere about its centre of mass, with its radius.
    Ball(f64),
    /// Planes that stand still.
    Walls,
    Other,
}

impl Role {
    pub fn of(form: &Form, carried: bool) -> Self {
        match form.boundary {
            Collider::Sphere { centre, radius } if form.inertia.is_some() && centre.norm() < 1e-14 * radius => {
                Self::Ball(radius)
            }
            _ if !carried && form.boundary.bounds().is_none() => Self::Walls,
            _ => Self::Other,
        }
    }
}

/// How two balls, or a ball and a plane, meet along their paths.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    pub pair: Pair,
    pub plane: u32,
    /// That of a plane is zero.
    pub radii: [f64; 2],
    /// At the start, and at the first touch or else the closest approach.
    normals: [Vec3; 2],
    /// The first body's centre from the second's, or from its plane, at the start; and how that changes.
    apart: Vec3,
    travel: Vec3,
    /// The least gap on the way, and that at the end.
    pub least: f64,
    pub last: f64,
}

impl Meeting {
    pub fn scale(&self, model: &ContactModel) -> Scale {
        Scale::of(model, self.pair, self.radii.into_iter().filter(|&radius| radius > 0.0).fold(f64::INFINITY, f64::min))
    }

    fn gap(&self, normal: &Vec3) -> f64 {
        normal.dot(&self.apart) - self.radii[0] - self.radii[1]
    }

    /// Bodies that touch have a `lead`: the share of the step after which they take their normal.
    pub fn row(&self, model: &ContactModel, lead: Option<f64>) -> Row {
        let normal = self.normals[usize::from(lead.is_none())];
        let turned =
            lead.filter(|&lead| lead > 0.0 && !self.radii.contains(&0.0) && !model.bodies.are_grains(self.pair));
        let turned = turned.and_then(|lead| (self.apart + self.travel * lead).try_normalize(0.0));
        Row::of_balls(model, self, turned.unwrap_or(normal), self.gap(&normal), lead.is_some())
    }
}

/// The straight paths of all balls over a step.
pub struct Balls<'a> {
    model: &'a ContactModel,
    poses: &'a [Pose],
    /// Each body's centre, and how far it goes.
    paths: Vec<[Vec3; 2]>,
}

impl<'a> Balls<'a> {
    pub fn new(model: &'a ContactModel, poses: &'a [Pose], travel: impl Fn(usize) -> Vec3 + Sync) -> Self {
        let path = |(body, pose): (usize, &Pose)| match model.roles[body] {
            Role::Ball(_) if pose.state.present => [pose.state.centre, travel(body)],
            _ => [Vec3::zeros(); 2],
        };
        Self { model, poses, paths: transient(poses.par_iter().with_min_len(CHUNK).enumerate().map(path)) }
    }

    /// All that a ball may touch.
    pub(super) fn bounds(&self, body: usize) -> Option<Bounds> {
        let (Role::Ball(radius), true) = (self.model.roles[body], self.poses[body].state.present) else { return None };
        let ([start, travel], reach) = (self.paths[body], Scale::reach(radius));
        Some(Bounds::around([start, start + travel]).grown(radius + reach))
    }

    /// Visits each meeting of a pair whose bodies are balls or walls.
    #[inline]
    pub(super) fn meet(&self, pair: Pair, mut visit: impl FnMut(Meeting)) {
        let [[first, own], [second, other]] = pair.map(|body| self.paths[body]);
        let radii = pair.map(|body| if let Role::Ball(radius) = self.model.roles[body] { radius } else { 0.0 });
        let (travel, reach) = (own - other, radii[0] + radii[1]);
        if let Some(side) = radii.iter().position(|&radius| radius == 0.0) {
            for (plane, (point, normal)) in (0..).zip(self.poses[pair[side]].collider.planes()) {
                let (apart, normal) = if side == 1 { (first - point, *normal) } else { (point - second, -normal) };
                let last = normal.dot(&(apart + travel)) - reach;
                let least = last.min(normal.dot(&apart) - reach);
                visit(Meeting { pair, plane, radii, normals: [normal; 2], apart, travel, least, last });
            }
            return;
        }
        let (apart, square) = (first - second, travel.norm_squared().max(f64::MIN_POSITIVE));
        let nearest = -apart.dot(&travel) / square;
        let least = (apart + travel * nearest.clamp(0.0, 1.0)).norm() - reach;
        if least > reach / 2.0 {
            return;
        }
        let time = if least < 0.0 && nearest > 0.0 {
            nearest - ((reach * reach - (apart + travel * nearest).norm_squared()).max(0.0) / square).sqrt()
        } else {
            nearest
        };
        let direction = |time: f64| (apart + travel * time.clamp(0.0, 1.0)).try_normalize(0.0).unwrap_or_else(Vec3::z);
        let (normals, last) = ([direction(0.0), direction(time)], (apart + travel).norm() - reach);
        visit(Meeting { pair, plane: 0, radii, normals, apart, travel, least, last });
    }

    /// The rows of the contacts that carried load, touch, or may close along these paths, in the order of their pairs.
    /// `timing` gives a pair's lead, and the time that turns its remembered forces into a warm start.
    pub fn rows(&self, touches: &[Touch], h: f64, timing: impl Fn(Pair) -> [f64; 2] + Sync) -> Vec<Row> {
        let model = self.model;
        if !model.roles.iter().any(|role| matches!(role, Role::Ball(_))) {
            return Vec::new();
        }
        let walls = |body: usize| (model.roles[body] == Role::Walls).then(|| &*self.poses[body].collider);
        let pairs = candidates(model, |body| self.bounds(body), walls);
        let choose = |pairs: &[Pair]| {
            let (mut chosen, mut next) = (Vec::new(), touches.partition_point(|touch| touch.bodies < pairs[0]));
            for (at, &pair) in (0_u32..).zip(pairs) {
                let speed = pair.map(|body| self.paths[body][1].norm_squared());
                // Either ball may be stopped by a third.
                let surprise = 0.5 * speed[0].max(speed[1]).sqrt();
                self.meet(pair, |meeting| {
                    let before = |touch: &&Touch| (touch.bodies, touch.plane) < (pair, meeting.plane);
                    next += touches[next..].iter().take_while(before).count();
                    let known = |touch: &&Touch| (touch.bodies, touch.plane) == (pair, meeting.plane);
                    let loaded = touches.get(next).filter(known).is_some_and(|touch| touch.mode != Mode::Open);
                    let lift = if model.law == Law::Relaxed { meeting.travel.norm() } else { 0.0 };
                    if loaded || meeting.least <= meeting.scale(model).margins().core_depth + surprise + lift {
                        chosen.push((at, meeting.plane, loaded.then_some(next as u32)));
                    }
                });
            }
            chosen
        };
        let chosen = pairs.par_chunks(CHUNK).map(choose).collect::<Vec<_>>();
        let mut placed = room_for(chosen.iter().map(Vec::len).sum());
        placed.extend(chosen.iter().zip(pairs.chunks(CHUNK)).flat_map(|(chosen, pairs)| {
            chosen.iter().map(|&(at, plane, known)| (pairs[at as usize].map(|body| body as u32), plane, known))
        }));
        drop((chosen, pairs));
        let row = |&(pair, plane, known): &([u32; 2], u32, Option<u32>)| {
            let (mut row, pair) = (None, pair.map(|body| body as usize));
            let [lead, duration] = timing(pair);
            self.meet(pair, |meeting| {
                if meeting.plane == plane {
                    row = Some(meeting.row(model, known.map(|_| lead)));
                }
            });
            let mut row = row.expect("the meeting was found before");
            known.into_iter().for_each(|at| row.inherit(&touches[at as usize], duration));
            row.pull = if row.is_bonded() { row.interface.cohesion * h } else { 0.0 };
            row
        };
        transient(placed.par_iter().with_min_len(CHUNK).map(row))
    }
}
