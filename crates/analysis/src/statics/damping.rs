//! The damping of each body, which stands in for the inertia that a static stage leaves out.
//!
//! In a trial it is a spring k = F/(give × size) that draws the body back to where it starts, where F is the size of the
//! forces on it. So k times its travel is the force that is still out of balance, and trials at fixed loads relax it.
//! The give grows as that force falls, which is switched evolution relaxation (Kelley and Keyes, 1998). A trial takes
//! some geometric stiffness explicitly, and where only that holds a body, the give follows its secant.

use super::balance::{Movement, free_bodies, is_supported, size};
use flexcone_mechanics::constants::{
    CONDITIONED_GIVE, DRAG, ESCAPE, FREE_GIVE, HELD_GIVE, LARGEST_TURN, LEAST_DAMPING, NEWTON_SHARE, PLACE_ROUNDING,
    PSEUDO_TIME, SCALE_DECAY, SCALED_CONDITION, SCALED_RATE, SIZE_ROUNDING, SNAP, UNBALANCED,
};
use flexcone_mechanics::integrator::{Damping, Method, Scheme};
use flexcone_mechanics::joint::Six;
use flexcone_mechanics::model::Model;
use flexcone_mechanics::step::State;
use std::sync::Arc;

/// With less, a force that is out of balance would move a body by no more than rounding does.
const LEAST_GIVE: f64 = SIZE_ROUNDING / UNBALANCED;

/// What the controller remembers of a body.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Hold {
    /// F in the last equilibrium.
    pub force: f64,
    /// The give that it can bear, if only geometric stiffness holds it.
    pub give: Option<f64>,
    /// How far it has gone in the stage.
    pub path: f64,
}

/// The static controller's state. It is empty until a stage has found its first equilibrium.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct StaticState {
    pub(super) holds: Vec<Hold>,
    /// How often the step is halved for the next increment.
    pub(super) halvings: u32,
    /// Whether an unstable equilibrium has been reported.
    pub(super) is_unstable: bool,
}

impl StaticState {
    pub fn fits(&self, model: &Model) -> bool {
        [0, model.bodies.len()].contains(&self.holds.len()) && self.halvings < 64
    }
}

/// One body during one increment.
#[derive(Clone, Copy, Default)]
struct Damper {
    body: usize,
    size: f64,
    is_supported: bool,
    applied: f64,
    /// The largest F so far.
    force: f64,
    /// The largest that was not the damping's own doing.
    load: f64,
    stiffness: f64,
    /// What that was before the last trial had to be stiffened.
    unstiffened: f64,
    reach: f64,
    follows_secant: bool,
    /// The last trial's movement and unbalanced force, the rigid part of that, and the stiffness that it had.
    movement: Movement,
    unbalanced: f64,
    earlier: Option<(Six, f64)>,
    /// The last unbalanced force over the one before.
    rate: f64,
    /// Sums over the trials.
    path: f64,
    /// The part of that which came after the first, at fixed loads.
    settling: f64,
    farthest: f64,
    rigid: Six,
    released: f64,
}

impl Damper {
    fn share(&self) -> f64 {
        if self.unbalanced > 0.0 { self.unbalanced / self.force } else { 0.0 }
    }

    fn give(&self) -> f64 {
        self.force / (self.stiffness * self.size)
    }

    fn set_stiffness(&mut self, stiffness: f64) {
        self.stiffness = stiffness.min(self.load / (LEAST_GIVE * self.size));
    }
}

pub(super) struct Dampers<'a> {
    model: &'a Model,
    list: Vec<Damper>,
    /// The pseudo-time of every trial.
    pub h: f64,
}

impl<'a> Dampers<'a> {
    /// The bodies that `may_move` start with little give, and the others are taken as held.
    pub fn new(
        model: &'a Model,
        state: &State,
        holds: &[Hold],
        applied: &[f64],
        may_move: impl Fn(usize) -> bool,
    ) -> Self {
        let hold = |body: usize| holds.get(body).copied().unwrap_or_default();
        let own = |body: usize| applied[body].max(hold(body).force);
        let mut largest = vec![0.0_f64; model.bodies.len()];
        for body in free_bodies(model, state) {
            largest[model.bodies.mechanisms[body]] = largest[model.bodies.mechanisms[body]].max(own(body));
        }
        // An idle part of a mechanism bears only the solver's error, which is no measure of anything.
        let force = |body: usize| {
            if own(body) > UNBALANCED * largest[model.bodies.mechanisms[body]] { own(body) } else { applied[body] }
        };
        let least = free_bodies(model, state).map(force).filter(|force| *force > 0.0).reduce(f64::min);
        let damper = |body: usize| {
            let (member, size) = (&model.bodies[body], size(model, body));
            let is_supported = is_supported(model, body);
            // With no force in sight, any will do that is small beside what a strain would make.
            let strained = member.def.stiffness().map(|stiffness| stiffness * size / SCALED_CONDITION.powi(2));
            let stand_in = least.or(strained).unwrap_or(member.def.mass() * size / model.step.powi(2));
            let scale = if force(body) > 0.0 { force(body) } else { stand_in };
            let (free, secant) = (may_move(body), hold(body).give);
            let give = secant.unwrap_or(HELD_GIVE).clamp(LEAST_GIVE, if free { FREE_GIVE } else { HELD_GIVE });
            let reach = match free {
                true => ESCAPE * size,
                false if is_supported => f64::INFINITY,
                false => (DRAG * give).min(ESCAPE) * size,
            };
            let (applied, force, stiffness) = (applied[body], force(body), scale / (give * size));
            let follows_secant = secant.is_some();
            let (load, unstiffened) = (scale, stiffness);
            Damper {
                body,
                size,
                is_supported,
                applied,
                force,
                load,
                stiffness,
                unstiffened,
                reach,
                follows_secant,
                ..Damper::default()
            }
        };
        let list: Vec<Damper> = free_bodies(model, state).map(damper).collect();
        let time = |damper: &Damper| (model.bodies[damper.body].def.mass() / (damper.stiffness * HELD_GIVE)).sqrt();
        let h = PSEUDO_TIME * list.iter().map(time).fold(model.step, f64::max);
        Self { model, list, h }
    }

    pub fn scheme(&self) -> Scheme {
        let bodies = &self.model.bodies;
        let stiffest = bodies.iter().filter_map(|body| body.least_stiffness()).fold(0.0, f64::max);
        let mut dampings =
            vec![Damping { inertia: 1.0, mass_scale: 1.0, give: 0.0, reach: f64::INFINITY }; bodies.len()];
        for damper in &self.list {
            let (member, scale) = (&bodies[damper.body], self.h * self.h / bodies[damper.body].def.mass());
            let element = member.def.stiffness();
            let turns = member.dirichlet.is_some() && !damper.is_supported;
            let stiffness =
                damper.stiffness.max(element.filter(|_| turns).map_or(0.0, |element| LEAST_DAMPING * element));
            // The loose tolerance of grains leaves no digits to spare.
            let most = if bodies.is_grain(damper.body) { FREE_GIVE } else { CONDITIONED_GIVE };
            let conditioned = (member.least_stiffness().unwrap_or(stiffest) / SCALED_CONDITION)
                .max(damper.force / (most * damper.size));
            let (conditioned, give) = if damper.is_supported { (0.0, 0.0) } else { (conditioned, damper.give()) };
            let inertia = (stiffness * scale).max(1.0);
            dampings[damper.body] =
                Damping { inertia, mass_scale: inertia.max(conditioned * scale), give, reach: damper.reach };
        }
        let (methods, linkages) = (vec![Method::Static; bodies.len()], Arc::clone(&bodies.linkages));
        Scheme { methods, theta: 1.0, linkages, dampings }
    }

    /// Takes the movements of a trial that is kept.
    pub fn record(&mut self, movements: &[Movement]) {
        let of_damping: f64 = self.list.iter().map(|damper| damper.stiffness * movements[damper.body].travel).sum();
        for damper in &mut self.list {
            let movement = movements[damper.body];
            let held = movement.held_by.max(movement.supported_by);
            damper.load = damper.load.max(if of_damping <= DRAG * held { held } else { 0.0 });
            let unbalanced = damper.stiffness * movement.travel;
            (damper.released, damper.rigid) = (damper.released + movement.released, damper.rigid + movement.rigid);
            damper.farthest += movement.farthest;
            damper.settling += if damper.path > 0.0 { movement.travel } else { 0.0 };
            damper.force = damper.force.max(held).max(unbalanced);
            damper.rate =
                if damper.unbalanced > 0.0 { unbalanced / damper.unbalanced } else { unbalanced / damper.force };
            (damper.movement, damper.unbalanced, damper.path) = (movement, unbalanced, damper.path + movement.travel);
        }
    }

    /// The body that is the furthest from equilibrium, unless all are in it. A trial takes levers and normals at its
    /// start, so its movement must be small too. A solve to this `tolerance` leaves as much out of balance.
    pub fn unsettled(&self, state: &State, tolerance: f64) -> Option<usize> {
        let accuracy = self.model.accuracy;
        let excess = |damper: &Damper| {
            let (Movement { travel, twist, held_by, .. }, body) = (damper.movement, &self.model.bodies[damper.body]);
            let rounding = SIZE_ROUNDING * damper.size + PLACE_ROUNDING * state.bodies[damper.body].state.centre.norm();
            // Where the last trial gained little, the rest may be no more than the facets of a round surface.
            let allowed =
                if damper.rate > 0.5 && damper.earlier.is_some() { NEWTON_SHARE * accuracy } else { UNBALANCED };
            let moved = match body.dirichlet {
                Some(_) if held_by == 0.0 => 0.0,
                Some(_) => travel / (accuracy * damper.size),
                None => travel / (NEWTON_SHARE * accuracy * damper.size),
            };
            // A slender body twists far with little travel.
            let moved = moved.max(if held_by > 0.0 { twist / accuracy } else { 0.0 });
            if travel <= rounding { 0.0 } else { (damper.share() / allowed.max(tolerance)).max(moved) }
        };
        let each = self.list.iter().map(|damper| (excess(damper), damper.body)).filter(|(excess, _)| *excess > 1.0);
        each.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, body)| body)
    }

    /// A body whose damping bore a share of its forces that would bend its path.
    pub fn dragged(&self) -> Option<usize> {
        let is_dragged = |damper: &&Damper| {
            damper.share() > DRAG && damper.movement.travel > self.model.accuracy * damper.size && damper.applied > 0.0
        };
        self.list.iter().find(is_dragged).map(|damper| damper.body)
    }

    /// The least path that counts as a snap, for a body of this `size`.
    fn shortest_snap(&self, size: f64) -> f64 {
        NEWTON_SHARE * self.model.accuracy * size
    }

    /// Whether any body has gone far enough in this increment to have snapped.
    pub fn have_moved(&self) -> bool {
        self.list.iter().any(|damper| damper.path > self.shortest_snap(damper.size))
    }

    /// A body that has gone so far that nothing is left to stop it. `extent` is the size of the model.
    pub fn escaped(&self, extent: f64) -> Option<usize> {
        let limit =
            |damper: &Damper| if damper.is_supported { extent + damper.size } else { ESCAPE * (extent + damper.size) };
        self.list.iter().find(|damper| damper.path > limit(damper) && damper.rate > 0.5).map(|damper| damper.body)
    }

    /// Chooses the stiffnesses for the next relaxation.
    pub fn adapt(&mut self) {
        for damper in self.list.iter_mut().filter(|damper| damper.movement.travel > 0.0) {
            let (Movement { travel, turn, rigid, .. }, stiffness) = (damper.movement, damper.stiffness);
            let force = rigid * stiffness;
            let earlier = damper.earlier.replace((force, stiffness)).filter(|(before, _)| before.norm() > 0.0);
            // An explicit stiffness K leaves the share 1 − K/k of the force.
            let secant = earlier.map(|(before, k)| (force.dot(&before) / before.norm_squared(), k));
            let secant = secant.filter(|_| damper.share() > UNBALANCED && !damper.is_supported);
            damper.follows_secant |= secant.is_some_and(|(left, _)| left < -SCALED_RATE);
            let wanted = match secant {
                Some((left, k)) if damper.follows_secant => k * (1.0 - left).max(0.25),
                // It was stiffened for the sake of others.
                _ if damper.share() <= UNBALANCED => damper.unstiffened,
                _ if damper.follows_secant => stiffness,
                // To overshoot and come back would make a rolling contact slip.
                Some((left, k)) if damper.movement.touches && (0.5..1.0).contains(&left) => {
                    (k * (1.0 - left)).clamp(stiffness / SCALE_DECAY, stiffness)
                }
                _ => stiffness / (damper.rate * SCALE_DECAY).clamp(1.0, SCALE_DECAY),
            };
            // Even if nothing holds it, the next trial must be within reach.
            let next = (damper.size / 4.0).max(if damper.is_supported { 0.0 } else { 2.0 * travel });
            let share =
                (travel / next).max(turn / (LARGEST_TURN / 2.0)).min(if wanted < stiffness { 1.0 } else { 0.0 });
            damper.set_stiffness(wanted.max(stiffness * share));
            damper.unstiffened = damper.stiffness;
            damper.reach = (4.0 * next).max(damper.reach.min(ESCAPE * damper.size));
        }
    }

    /// After a trial that diverged: stiffens the damping of the bodies that `chosen` takes.
    pub fn stiffen(&mut self, chosen: impl Fn(usize) -> bool) {
        for damper in self.list.iter_mut().filter(|damper| chosen(damper.body)) {
            damper.set_stiffness(4.0 * damper.stiffness.max(damper.force / damper.size));
        }
    }

    /// A body that was at rest `before`, and has gone far with a good share of its loads out of balance. Past a sharp but
    /// stable bend of its path it also goes far, but in balance. So is what its loads have gained since they were `earlier`.
    pub fn snapped(&self, before: &[Hold], earlier: &[f64]) -> Option<usize> {
        // A load may act on another body, and where that moves the most.
        let work = |own: &Damper| (own.applied - earlier[own.body]).abs() * own.path.max(own.farthest);
        let of_change: f64 = self.list.iter().map(work).sum();
        let snaps = |damper: &&Damper| {
            let Damper { body, size, path, applied, force, released, .. } = **damper;
            let far = |hold: &Hold| {
                hold.force > 0.0 && path > (SNAP * hold.path).clamp(self.shortest_snap(size), SNAP * size)
            };
            let loads = if applied > 0.0 { applied } else { force };
            before.get(body).is_some_and(far) && released > DRAG * loads * path + of_change
        };
        self.list.iter().find(snaps).map(|damper| damper.body)
    }

    /// The bodies that contacts had squeezed, `before` or in this increment, and that now bear nothing.
    fn released(&self, before: &[Hold]) -> impl Iterator<Item = &Damper> {
        self.list.iter().filter(|damper| {
            let Movement { held_by, supported_by, .. } = damper.movement;
            let earlier = before.get(damper.body).map_or(0.0, |hold| hold.force).max(damper.force);
            damper.applied + held_by + supported_by < UNBALANCED * earlier
        })
    }

    /// One of those that has gone far, so that a long increment may have thrown it.
    pub fn thrown(&self, before: &[Hold]) -> Option<usize> {
        self.released(before).find(|damper| damper.path > SNAP * damper.size).map(|damper| damper.body)
    }

    /// One that has gone far at fixed loads.
    pub fn ejected(&self, before: &[Hold]) -> Option<usize> {
        self.released(before).find(|damper| damper.settling > SNAP * damper.size).map(|damper| damper.body)
    }

    /// The unjointed bodies that have turned far, each with its angle.
    pub fn turned(&self) -> impl Iterator<Item = (usize, f64)> {
        let loose = self.list.iter().filter(|own| !own.is_supported && !self.model.bodies.is_jointed(own.body));
        let angles = loose.map(|damper| (damper.body, damper.rigid.fixed_rows::<3>(3).norm() / damper.size));
        angles.filter(|(_, angle)| *angle > LARGEST_TURN)
    }

    /// What to remember in equilibrium. A body that `ran_away` while it was taken as held, but hardly moved, keeps its give.
    pub fn holds(&self, before: &[Hold], ran_away: Option<usize>) -> Vec<Hold> {
        let mut holds = vec![Hold::default(); self.model.bodies.len()];
        for damper in &self.list {
            let (Movement { held_by, supported_by, .. }, body) = (damper.movement, damper.body);
            let crept = ran_away == Some(body) && damper.path < SNAP * damper.size;
            let keeps = !damper.is_supported && damper.force > 0.0 && (damper.follows_secant || crept);
            holds[body] = Hold {
                force: damper.applied.max(held_by).max(supported_by),
                give: Some(damper.give()).filter(|give| keeps && *give < CONDITIONED_GIVE),
                path: damper.path + before.get(body).map_or(0.0, |hold| hold.path),
            };
        }
        holds
    }
}
