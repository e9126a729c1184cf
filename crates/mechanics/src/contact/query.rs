//! Which bodies are near each other, and what their features do during a motion.

use super::surfaces::slave_of;
use super::{Balls, ContactModel, Lengths, Pair, Surfaces, span};
use crate::Vec3;
use crate::body::{BodyState, CachedState, Solid};
use crate::constants::{LARGEST_TURN, UNFOLDED};
use flexcone_collision::{
    Bounds, Collider, Contact, Margins, NeighbourList, Proximity, SweptShape, crossings, crossings_of_itself, merge,
    near, near_itself, offset_on_itself, present_pairs,
};
use flexcone_support::{joined, transient};
use nalgebra::UnitQuaternion;
use rayon::prelude::*;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::OnceLock;

/// Bodies or pairs of balls in one task.
const CHUNK: usize = 4096;

/// Two bodies within reach of each other, or a solid within reach of itself. Balls are listed only if they overlap deeply.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Manifold {
    pub pair: Pair,
    pub scale: Lengths,
    /// At the end of the motion.
    pub proximity: Proximity,
    /// The features that passed through each other on the way.
    pub crossings: Vec<Contact>,
    /// Where the bodies were when its features were found. It serves within one sub-step.
    #[serde(skip)]
    poses: [(Vec3, UnitQuaternion<f64>); 2],
    /// How much further the surfaces of a solid's pair may move before their features are found anew. A checkpoint keeps it apart.
    #[serde(skip)]
    pub travel_left: f64,
}

impl Manifold {
    /// Says that its features are those of these states.
    pub fn found_at(&mut self, ends: [&CachedState; 2]) {
        self.poses = ends.map(|cached| (cached.state.centre, cached.state.rotation));
    }

    /// Whether a later query may take it over. Only a loose tolerance leaves the room for that.
    pub fn may_persist(&self, model: &ContactModel) -> bool {
        self.scale.slop() > 1.0
            && self.crossings.is_empty()
            && !self.proximity.tangled
            && !model.are_balls(self.pair)
            && !model.bodies.has_solid(self.pair)
    }

    /// The same features with the gaps that they have at `ends`, if no point has moved by half the allowed overlap since
    /// they were found. A feature that has come into play since then overlaps by no more.
    fn persisted(self, ends: [&CachedState; 2]) -> Option<Self> {
        let moved = |side: usize| {
            let CachedState { state, collider, .. } = ends[side];
            let radius = collider.bounds().map_or(0.0, |bounds| bounds.farthest(&state.centre));
            rigid_travel(self.poses[side], state, radius)
        };
        (moved(0) + moved(1) <= self.scale.allowance() / 2.0).then(|| self.with_gaps_at(ends))
    }

    fn with_gaps_at(mut self, ends: [&CachedState; 2]) -> Self {
        let colliders = ends.map(|cached| &*cached.collider);
        self.proximity.contacts.iter_mut().for_each(|contact| contact.gap = Collider::gap(colliders, contact));
        self
    }

    /// The same features after the bodies of a solid's pair have moved along `paths`, if they have all but rested since
    /// those were found. The gaps are exact to first order in that motion.
    fn carried(&self, paths: [Path; 2]) -> Option<Self> {
        let travel_left =
            paths.iter().try_fold(self.travel_left, |left, path| (left > 0.0).then(|| left - path.travel()));
        let manifold = Self { travel_left: travel_left.filter(|&left| left > 0.0)?, ..self.clone() };
        Some(manifold.with_gaps_at(paths.map(|path| path.end)))
    }
}

/// A bound on how far the points of a rigid body within this `radius` of its centre move from a pose to a state.
fn rigid_travel((centre, rotation): (Vec3, UnitQuaternion<f64>), end: &BodyState, radius: f64) -> f64 {
    (end.centre - centre).norm() + 2.0 * (end.rotation.coords - rotation.coords).norm() * radius
}

/// One body's motion over a step.
pub struct Path<'a> {
    pub start: &'a CachedState,
    pub end: &'a CachedState,
    pub turn: f64,
}

impl Path<'_> {
    /// A bound on how far any point of its surface moves. It is infinite for a beam, a shell, or a plane that turns.
    fn travel(&self) -> f64 {
        let (start, end) = (&self.start.state, &self.end.state);
        match (&*self.start.collider, &*self.end.collider) {
            (Collider::Mesh(from), Collider::Mesh(to)) => {
                let squares = from.points().iter().zip(to.points()).map(|(from, to)| (to - from).norm_squared());
                squares.fold(0.0, f64::max).sqrt()
            }
            (Collider::Offset(_), _) => f64::INFINITY,
            _ if start.rotation == end.rotation => (end.centre - start.centre).norm(),
            (_, collider) => {
                let radius = collider.bounds().map_or(f64::INFINITY, |bounds| bounds.farthest(&end.centre));
                rigid_travel((start.centre, start.rotation), end, radius)
            }
        }
    }

    fn turns_too_far(&self) -> bool {
        let swing = |cached: &CachedState| {
            let axis = (cached.axes * cached.angular_velocity()).try_normalize(0.0);
            axis.map_or(0.0, |axis| cached.collider.swing(&cached.state.centre, &axis))
        };
        self.turn > LARGEST_TURN && self.turn * swing(self.start).max(swing(self.end)) > LARGEST_TURN
    }

    /// What a solid's surface does to itself. The frame's motion is left out of the sweep, since it crosses nothing.
    fn folds(&self, solid: &Solid, surfaces: &Surfaces, margins: Margins, moving: bool) -> (Proximity, Vec<Contact>) {
        if let (Collider::Offset(start), Collider::Offset(end)) = (&*self.start.collider, &*self.end.collider) {
            return offset_on_itself(moving.then_some(start), end, margins);
        }
        let (Collider::Mesh(start), Collider::Mesh(end)) = (&*self.start.collider, &*self.end.collider) else {
            return Default::default();
        };
        if start.is_convex() && self.start.shape.distortion.max(self.end.shape.distortion) < UNFOLDED {
            return Default::default();
        }
        // The faces of an inverted element point inwards, and contacts between them would keep it so.
        let inverted = LazyCell::new(|| -> BTreeSet<usize> {
            let elements = [self.start, self.end].map(|cached| cached.shape.inverted(solid));
            elements.iter().flatten().flat_map(|&element| solid.mesh.element(element)).copied().collect()
        });
        let ignored = |node: usize| inverted.contains(&node);
        let crossings = moving.then(|| {
            let points = self.end.shape.points.iter().map(|point| self.start.state.centre + self.start.axes * point);
            crossings_of_itself([start, &start.moved(points.collect())], margins.core_depth, &ignored)
        });
        let mut proximity = near_itself(end, margins, &ignored);
        surfaces.complete(&mut proximity, surfaces.mortars(None, &ignored));
        (proximity, crossings.unwrap_or_default())
    }

    /// All that the body may touch. A plane has no bounds.
    fn bounds(&self) -> Option<Bounds> {
        let (start, end) = (self.start.collider.bounds()?, self.end.collider.bounds()?);
        let mut bounds = start.merged(&end);
        if self.turns_too_far() {
            let centres = [self.start.state.centre, self.end.state.centre];
            bounds = Bounds::around(centres).grown(start.farthest(&centres[0]).max(end.farthest(&centres[1])));
        }
        Some(bounds.grown(Lengths::reach(self.end.collider.thickness())))
    }
}

/// What the bodies' features do during a motion.
pub struct CollisionQuery<'a> {
    /// At its end, in the order of their pairs.
    pub manifolds: Vec<Manifold>,
    /// The deepest overlap at its end.
    pub deepest: f64,
    /// A body near others that turned too far to be sure.
    pub turning: Option<usize>,
    pub(super) balls: Balls<'a>,
    /// The pairs of balls and walls that come close on the way, each with its plane.
    pub(super) close: Vec<([u32; 2], u32)>,
}

/// Among bodies that do not move. Balls have a manifold if they overlap by more than `listed`.
pub fn query_at_rest<'a>(
    model: &'a ContactModel,
    states: &'a [CachedState],
    listed: impl Fn(Lengths) -> f64 + Sync,
) -> CollisionQuery<'a> {
    query_again(model, states, listed, Vec::new())
}

/// The same after the bodies have been moved from where they had the `earlier` manifolds.
pub fn query_again<'a>(
    model: &'a ContactModel,
    states: &'a [CachedState],
    listed: impl Fn(Lengths) -> f64 + Sync,
    earlier: Vec<Manifold>,
) -> CollisionQuery<'a> {
    examine(
        model,
        states,
        |body| Path { start: &states[body], end: &states[body], turn: 0.0 },
        listed,
        None,
        earlier,
        None,
    )
}

/// `before` has the manifolds at the start, and `earlier` any at the end of the last iteration.
pub fn query<'a, 'p>(
    model: &'a ContactModel,
    states: &'a [CachedState],
    before: &[Manifold],
    earlier: Vec<Manifold>,
    path: impl Fn(usize) -> Path<'p> + Sync,
    list: &mut NeighbourList,
) -> CollisionQuery<'a> {
    examine(model, states, path, |scale| model.stabilization.tolerated(scale), Some(before), earlier, Some(list))
}

/// The broad phase: the pairs whose `bounds` meet each other, or the planes of a `boundary`, in rising order.
pub fn candidates<'c>(
    model: &ContactModel,
    bounds: impl Fn(usize) -> Option<Bounds> + Sync,
    boundary: impl Fn(usize) -> Option<&'c Collider>,
    list: Option<&mut NeighbourList>,
) -> Vec<Pair> {
    let all = 0..model.bodies.len();
    let bounds = transient(all.clone().into_par_iter().with_min_len(CHUNK).map(&bounds));
    let mut pairs = list.map_or_else(|| present_pairs(&bounds), |list| list.pairs(&bounds));
    let mut others = Vec::new();
    for walls in all.filter(|&body| model.bodies[body].def.inertia.is_none()) {
        let planes: Vec<_> = boundary(walls).into_iter().flat_map(Collider::planes).collect();
        let reaches = |bounds: &Bounds| planes.iter().any(|(point, normal)| bounds.lowest(normal) <= normal.dot(point));
        if !planes.is_empty() {
            let reaching =
                bounds.par_iter().enumerate().with_min_len(CHUNK).filter(|(_, own)| own.as_ref().is_some_and(reaches));
            others.par_extend(reaching.map(|(body, _)| [body.min(walls), body.max(walls)]));
        }
    }
    others.sort_unstable();
    merge(&mut pairs, others, |pair| *pair);
    pairs.dedup();
    pairs.retain(|&pair| model.may_collide(pair));
    pairs
}

/// The contacts of two different bodies. `slave` is that which they have had so far.
pub(super) fn proximity(
    pair: [&Collider; 2],
    surfaces: Option<&Surfaces>,
    scale: Lengths,
    slave: Option<usize>,
) -> Proximity {
    let mut proximity = near(pair, scale.margins());
    if let Some(surfaces) = surfaces {
        surfaces.complete(&mut proximity, surfaces.mortars(slave, &|_| false));
    }
    proximity
}

pub fn contacts_of(manifolds: &[Manifold], pair: Pair) -> &[Contact] {
    manifolds[span(manifolds, pair, |other| other.pair)].first().map_or(&[], |manifold| &manifold.proximity.contacts)
}

/// The narrow phase.
fn examine<'a, 'p>(
    model: &'a ContactModel,
    states: &'a [CachedState],
    path: impl Fn(usize) -> Path<'p> + Sync,
    listed: impl Fn(Lengths) -> f64 + Sync,
    before: Option<&[Manifold]>,
    earlier: Vec<Manifold>,
    list: Option<&mut NeighbourList>,
) -> CollisionQuery<'a> {
    let moving = before.is_some();
    let balls = Balls::new(model, states, |body| path(body).end.state.centre - states[body].state.centre);
    let bounds = |body: usize| balls.bounds(body).or_else(|| path(body).bounds());
    let pairs = candidates(model, bounds, |body| Some(&path(body).end.collider), list);
    let of_balls = |pairs: &[Pair]| {
        let (mut close, mut others, mut deepest) = (Vec::new(), Vec::new(), 0.0_f64);
        for &pair in pairs {
            let mut examined = !model.are_balls(pair);
            if !examined {
                balls.meet(pair, |balls| {
                    let scale = balls.scale(model);
                    deepest = if -balls.last > deepest { -balls.last } else { deepest };
                    examined |= -balls.last > listed(scale);
                    let key = (pair.map(|body| body as u32), balls.plane);
                    close.extend((moving && balls.least < scale.margins().core_depth).then_some(key));
                });
            }
            others.extend(examined.then_some(pair));
        }
        (close, (others, deepest))
    };
    let (close, (others, depths)): (Vec<_>, (Vec<_>, Vec<_>)) = pairs.par_chunks(CHUNK).map(of_balls).unzip();
    drop(pairs);
    let mut pairs = others.concat();
    let selves = (0..states.len()).filter(|&body| model.bodies[body].touches_itself).map(|body| [body; 2]);
    merge(&mut pairs, selves.collect(), |pair| *pair);
    let sweeps: Vec<OnceLock<Box<SweptShape>>> = states.iter().map(|_| OnceLock::new()).collect();
    let sweep = |body: usize| {
        &**sweeps[body].get_or_init(|| Box::new(SweptShape::new(&path(body).start.collider, &path(body).end.collider)))
    };
    let manifolds = |(pair, earlier): (Pair, Option<Manifold>)| {
        let states = pair.map(|body| path(body).end);
        if let Some(manifold) = earlier.and_then(|earlier| earlier.persisted(states)) {
            return Some(manifold);
        }
        let at_start = before
            .filter(|_| model.bodies.has_solid(pair))
            .and_then(|before| before[span(before, pair, |other| other.pair)].first());
        if let Some(manifold) = at_start.and_then(|manifold| manifold.carried(pair.map(&path))) {
            return Some(manifold);
        }
        let ends = states.map(|cached| &*cached.collider);
        let scale = Lengths::new(model, pair, ends);
        let itself = model.bodies[pair[0]].def.solid.as_ref().filter(|_| pair[0] == pair[1]);
        let surfaces = Surfaces::new(model, pair, states, scale);
        let (proximity, mut crossings) = if let Some((solid, surfaces)) = itself.zip(surfaces.as_ref()) {
            path(pair[0]).folds(solid, surfaces, scale.margins(), moving)
        } else {
            let swept = moving && !model.are_balls(pair);
            let crossings = swept.then(|| crossings(pair.map(sweep), scale.margins().core_depth));
            let slave = surfaces.as_ref().and_then(|_| slave_of(contacts_of(before?, pair)));
            (proximity(ends, surfaces.as_ref(), scale, slave), crossings.unwrap_or_default())
        };
        if let Some(surfaces) = &surfaces {
            crossings.retain_mut(|point| surfaces.correct(point, &proximity.contacts));
        }
        let meet = !proximity.contacts.is_empty() || !crossings.is_empty();
        // Points within this length of the mortar contacts' surface are left out, and must stay needless.
        let may_rest = moving && surfaces.is_some() && !proximity.tangled;
        let travel_left = if may_rest { scale.noticeable() / 2.0 } else { 0.0 };
        let mut manifold =
            meet.then(|| Manifold { pair, scale, proximity, crossings, poses: Default::default(), travel_left })?;
        manifold.found_at(states);
        Some(manifold)
    };
    let mut earlier = earlier.into_iter().filter(|manifold| manifold.may_persist(model)).peekable();
    let with_earlier = |&pair: &Pair| {
        while earlier.next_if(|manifold| manifold.pair < pair).is_some() {}
        (pair, earlier.next_if(|manifold| manifold.pair == pair))
    };
    let tasks: Vec<_> = pairs.iter().map(with_earlier).collect();
    let manifolds: Vec<Manifold> = tasks.into_par_iter().filter_map(manifolds).collect();
    let nearby = pairs.iter().filter(|[a, b]| a != b).chain(manifolds.iter().map(|manifold| &manifold.pair));
    let turning = nearby.flatten().copied().find(|&body| path(body).turns_too_far());
    let others =
        manifolds.iter().filter(|manifold| !model.are_balls(manifold.pair)).map(|manifold| manifold.proximity.depth());
    let deepest = others.chain(depths).fold(0.0, f64::max);
    CollisionQuery { manifolds, deepest, turning, balls, close: joined(close) }
}
