//! Balls against balls and walls. These contacts come by the million, so they keep no features and no lists.
//!
//! A ball's row holds its centre beyond a plane that parts it from the other body. No motion that respects the row
//! can then overlap, so only the pairs without a row need watching.

use super::ContactModel;
use super::{ContactResult, ContactRow, Lengths, Pair, candidates};
use crate::Vec3;
use crate::body::{BodyDef, CachedState};
use crate::constants::SPECULATIVE_SHARE;
use flexcone_collision::{Bounds, Collider, NeighbourList};
use flexcone_cone::Law;
use flexcone_support::{room_for, transient};
use rayon::prelude::*;

/// Pairs in one task.
const CHUNK: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShapeClass {
    /// A free sphere about its centre of mass, with its radius.
    Ball(f64),
    /// Planes that stand still.
    Walls,
    Other,
}

impl ShapeClass {
    pub fn of(def: &BodyDef, kinematic: bool) -> Self {
        match def.boundary {
            Collider::Sphere { centre, radius } if def.inertia.is_some() && centre.norm() < 1e-14 * radius => {
                Self::Ball(radius)
            }
            _ if !kinematic && def.boundary.bounds().is_none() => Self::Walls,
            _ => Self::Other,
        }
    }
}

/// How two balls, or a ball and a plane, meet along their paths.
#[derive(Clone, Copy)]
pub(super) struct BallPair {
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

impl BallPair {
    pub fn scale(&self, model: &ContactModel) -> Lengths {
        let least = self.radii.into_iter().filter(|&radius| radius > 0.0).fold(f64::INFINITY, f64::min);
        Lengths::of(model, self.pair, least)
    }

    fn gap(&self, normal: &Vec3) -> f64 {
        normal.dot(&self.apart) - self.radii[0] - self.radii[1]
    }

    /// Bodies that touch have a `lead`: the share of the step after which they take their normal.
    #[inline]
    pub fn row(&self, model: &ContactModel, lead: Option<f64>) -> ContactRow {
        let normal = self.normals[usize::from(lead.is_none())];
        let turned =
            lead.filter(|&lead| lead > 0.0 && !self.radii.contains(&0.0) && !model.bodies.are_grains(self.pair));
        let turned = turned.and_then(|lead| (self.apart + self.travel * lead).try_normalize(0.0));
        ContactRow::of_balls(model, self, turned.unwrap_or(normal), self.gap(&normal), lead.is_some())
    }
}

/// The straight paths of all balls over a step.
pub struct Balls<'a> {
    model: &'a ContactModel,
    states: &'a [CachedState],
    /// Each body's centre, and how far it goes.
    paths: Vec<[Vec3; 2]>,
}

impl<'a> Balls<'a> {
    pub fn new(model: &'a ContactModel, states: &'a [CachedState], travel: impl Fn(usize) -> Vec3 + Sync) -> Self {
        let path = |(body, cached): (usize, &CachedState)| match model.classes[body] {
            ShapeClass::Ball(_) if cached.state.present => [cached.state.centre, travel(body)],
            _ => [Vec3::zeros(); 2],
        };
        Self { model, states, paths: transient(states.par_iter().with_min_len(CHUNK).enumerate().map(path)) }
    }

    /// All that a ball may touch.
    #[inline]
    pub(super) fn bounds(&self, body: usize) -> Option<Bounds> {
        let (ShapeClass::Ball(radius), true) = (self.model.classes[body], self.states[body].state.present) else {
            return None;
        };
        let ([start, travel], reach) = (self.paths[body], Lengths::reach(radius));
        let (back, on) = (travel.map(|part| part.min(0.0)), travel.map(|part| part.max(0.0)));
        Some(Bounds { min: start + back, max: start + on }.grown(radius + reach))
    }

    /// Visits each meeting of a pair whose bodies are balls or walls.
    #[inline]
    pub(super) fn meet(&self, pair: Pair, mut visit: impl FnMut(BallPair)) {
        let [[first, path], [second, other]] = pair.map(|body| self.paths[body]);
        let radii = pair.map(|body| if let ShapeClass::Ball(radius) = self.model.classes[body] { radius } else { 0.0 });
        let (travel, reach) = (path - other, radii[0] + radii[1]);
        if let Some(side) = radii.iter().position(|&radius| radius == 0.0) {
            for (plane, (point, normal)) in (0..).zip(self.states[pair[side]].collider.planes()) {
                let (apart, normal) = if side == 1 { (first - point, *normal) } else { (point - second, -normal) };
                let last = normal.dot(&(apart + travel)) - reach;
                let least = last.min(normal.dot(&apart) - reach);
                visit(BallPair { pair, plane, radii, normals: [normal; 2], apart, travel, least, last });
            }
            return;
        }
        let (apart, square) = (first - second, travel.norm_squared().max(f64::MIN_POSITIVE));
        let nearest = -apart.dot(&travel) / square;
        let least = (apart + travel * nearest.clamp(0.0, 1.0)).norm() - reach;
        if least > reach / 2.0 {
            return;
        }
        let inside = || ((reach * reach - (apart + travel * nearest).norm_squared()).max(0.0) / square).sqrt();
        let time = if least < 0.0 && nearest > 0.0 { nearest - inside() } else { nearest };
        let direction = |time: f64| (apart + travel * time.clamp(0.0, 1.0)).try_normalize(0.0).unwrap_or_else(Vec3::z);
        let (normals, last) = ([direction(0.0), direction(time)], (apart + travel).norm() - reach);
        visit(BallPair { pair, plane: 0, radii, normals, apart, travel, least, last });
    }

    /// The rows of the contacts that carried load, touch, or may close along these paths, in the order of their pairs.
    /// `timing` gives a pair's lead, and the time that turns its remembered forces into a warm start.
    pub fn rows(
        &self,
        results: &[ContactResult],
        h: f64,
        timing: impl Fn(Pair) -> [f64; 2] + Sync,
        list: Option<&mut NeighbourList>,
    ) -> Vec<ContactRow> {
        let model = self.model;
        if !model.classes.iter().any(|class| matches!(class, ShapeClass::Ball(_))) {
            return Vec::new();
        }
        let walls = |body: usize| (model.classes[body] == ShapeClass::Walls).then(|| &*self.states[body].collider);
        let pairs = candidates(model, |body| self.bounds(body), walls, list);
        let choose = |pairs: &[Pair]| {
            let (mut chosen, mut next) = (Vec::new(), results.partition_point(|result| result.bodies < pairs[0]));
            for (at, &pair) in (0_u32..).zip(pairs) {
                let speed = pair.map(|body| self.paths[body][1].norm_squared());
                // Either ball may be stopped by a third.
                let speculative_margin = SPECULATIVE_SHARE * speed[0].max(speed[1]).sqrt();
                self.meet(pair, |balls| {
                    let before = |result: &&ContactResult| (result.bodies, result.plane) < (pair, balls.plane);
                    next += results[next..].iter().take_while(before).count();
                    let known = |result: &&ContactResult| (result.bodies, result.plane) == (pair, balls.plane);
                    let loaded = results.get(next).filter(known).is_some_and(ContactResult::is_loaded);
                    let lift = if model.law == Law::Relaxed { balls.travel.norm() } else { 0.0 };
                    if loaded || balls.least <= balls.scale(model).margins().core_depth + speculative_margin + lift {
                        chosen.push((at, balls.plane, loaded.then_some(next as u32)));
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
            let (mut meeting, pair) = (None, pair.map(|body| body as usize));
            let [lead, duration] = timing(pair);
            self.meet(pair, |balls| {
                if balls.plane == plane {
                    meeting = Some(balls);
                }
            });
            let mut row = meeting.expect("the meeting was found before").row(model, known.map(|_| lead));
            known.into_iter().for_each(|at| row.inherit(&results[at as usize], duration));
            row.cohesion = row.cohesive_impulse(model, self.states, h);
            row
        };
        transient(placed.par_iter().with_min_len(CHUNK).map(row))
    }
}
