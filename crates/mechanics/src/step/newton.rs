//! The Newton loop: solve, hold the motion against the geometry, the joints and the nonlinear forces, and solve again.

use super::islands::{Island, islands};
use super::task::{Effect, Scene, Solved, Task};
use super::tolerance::step_tolerance;
use super::trial::{Residual, TrialStep};
use super::{CHUNK, Snapshot, Stop, System};
use crate::body::{Equilibrium, LINEAR};
use crate::constants::{
    CORE_DEPTH, FINEST_TOLERANCE, LARGEST_TURN, MOST_ITERATIONS, REGULARIZATION, ROUGH_TOLERANCE, SCALED_CONDITION,
    SELF_LOCKING, STALLS,
};
use crate::contact::{ContactRow, GeometryCheck, Lengths, Manifold, Path, Rates, query};
use crate::joint::Closure;
use crate::report::timed;
use crate::{Mode, Rejection, StepError, Vec3};
use flexcone_cone::{Law, Solver};
use rayon::prelude::*;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

/// The manifolds at the end of a motion, and its deepest overlap.
pub(super) type Outcome = (Vec<Manifold>, f64);

/// The worst balance, and whose it is.
type Worst = (Equilibrium, Option<usize>);

/// How closely the next iteration solves.
#[derive(Default)]
struct Precision {
    /// While rows or forces may still change.
    rough: bool,
    /// The tolerances that were tightened to keep the solver's error from showing as overlap, by first bodies.
    tightened: BTreeMap<usize, f64>,
    stalls: usize,
    /// The first bodies of the islands that friction has made self-locking, where no overlap can be pushed out.
    self_locked: BTreeSet<usize>,
}

impl Precision {
    fn wanted(&self, body: usize, asked: f64) -> f64 {
        self.tightened.get(&body).map_or(asked, |tightened| tightened.min(asked))
    }
}

impl TrialStep<'_, '_> {
    /// Makes iterations until one changes nothing.
    pub(super) fn settle(&mut self) -> Result<Outcome, Stop> {
        // Joints alone are solved as fast to any tolerance, and where nothing is likely to change a rough iteration would
        // only repeat the checks.
        let direct = self.rows.rows.is_empty() && self.constraints.active().next().is_some();
        // Those of solids cost about as much as a close solve, so one is risked even while they move.
        let has_solids =
            || self.rows.rows.iter().flat_map(|row| row.pair).any(|body| self.model.bodies[body].def.solid.is_some());
        let is_close = direct || self.state.steady && (has_solids() || self.is_calm());
        let mut precision = Precision { rough: !is_close, ..Precision::default() };
        let mut earlier = Vec::new();
        for iterations in 1.. {
            let (outcome, verdict, (equilibrium, body)) = match self.iterate(&precision, earlier) {
                // Only a failure of the first iteration is sure to be the model's, and not that of a diverging iteration.
                Err(Stop::Failed(cause)) if cause.is_of_the_machine() => return Err(cause.into()),
                Err(Stop::Failed(_)) if iterations > 1 && (self.request.may_shorten)(Rejection::Equilibrium) => {
                    return Err(Stop::Diverged { cause: Rejection::Equilibrium, body: None, jammed: Vec::new() });
                }
                outcome => outcome?,
            };
            let settled = verdict == GeometryCheck::Sound && equilibrium == Equilibrium::Met;
            self.steady &= settled;
            let is_hopeless = verdict == GeometryCheck::Stuck || equilibrium == Equilibrium::Diverging;
            if settled {
                if !self.refine(&mut precision)? {
                    if let Some(body) = self.rows.left_behind(&self.motions.ends()) {
                        self.diverge(Rejection::Travel, Some(body))?;
                    }
                    return Ok(outcome);
                }
            } else if is_hopeless || iterations >= MOST_ITERATIONS {
                if self.closure != Closure::Closed {
                    self.diverge(Rejection::Open, self.constraints.body(self.constraints.worst))?;
                }
                match verdict {
                    GeometryCheck::Sound => self.diverge(Rejection::Equilibrium, body)?,
                    _ => self.diverge(Rejection::Geometry, self.rows.worst)?,
                }
                return Ok(outcome);
            } else if verdict == GeometryCheck::Sound
                && self.motions.full.iter().flatten().all(|motion| motion.is_near_equilibrium())
            {
                // From here on the error of rough contacts would stall Newton's method.
                precision.rough = false;
            }
            earlier = outcome.0;
            earlier.retain(|manifold| manifold.may_persist(&self.model.contact));
        }
        unreachable!("the iterations have no last one")
    }

    /// After an iteration that changed nothing: whether some island needs a closer solve.
    fn refine(&mut self, precision: &mut Precision) -> Result<bool, Stop> {
        let (mut again, mut stalled, mut sunken) = (false, false, None);
        for &Residual { body, error, asked, aimed, iterative, misfit, is_self_locked } in &self.residuals {
            let (sunk, wanted) =
                (self.model.contact.stabilization.bounds_overlap() && misfit > 1.0, precision.wanted(body, asked));
            let may_stall = iterative && precision.stalls < STALLS;
            if is_self_locked && precision.self_locked.insert(body) {
                again = true;
            } else if sunk && error <= wanted && wanted > FINEST_TOLERANCE {
                precision.tightened.insert(body, (error / (2.0 * misfit).min(10.0)).max(FINEST_TOLERANCE));
                again = true;
            } else if aimed < asked && may_stall && error > wanted && (sunk || error > asked) {
                stalled = true;
            } else if error > wanted && aimed > wanted {
                again = true;
            } else if sunk && error <= asked {
                sunken = Some(body);
            }
        }
        (precision.rough, precision.stalls) = (false, precision.stalls + usize::from(stalled));
        if !(again || stalled) && sunken.is_some() {
            self.diverge(Rejection::Geometry, sunken)?;
        }
        Ok(again || stalled)
    }

    /// Whether every body is too slow to meet anything that is not within its reach already.
    fn is_calm(&self) -> bool {
        self.state.bodies.par_iter().with_min_len(CHUNK).all(|cached| {
            let radius = cached.collider.bounds().map_or(0.0, |bounds| (bounds.max - bounds.min).norm() / 2.0);
            let speed =
                cached.state.velocity.norm() + radius * cached.angular_velocity().norm() + cached.fastest_deformation();
            self.h * speed <= Lengths::reach(cached.collider.thickness())
        })
    }

    fn iterate(
        &mut self,
        precision: &Precision,
        earlier: Vec<Manifold>,
    ) -> Result<(Outcome, GeometryCheck, Worst), Stop> {
        self.system.report.newton_iterations += 1;
        self.solve(precision)?;
        if self.model.is_static() {
            self.require_near()?;
        } else if let Some(body) = self.swinging() {
            self.diverge(Rejection::Equilibrium, Some(body))?;
        }
        let (outcome, verdict) = self.check_geometry(earlier)?;
        // A motion that crosses other bodies is too far from the final one to linearize about.
        let equilibrium = if verdict < GeometryCheck::Crossed { self.newton_step()? } else { (Equilibrium::Met, None) };
        let of_joints = match self.close_joints()? {
            Closure::Closed => Equilibrium::Met,
            Closure::Diverging if verdict == GeometryCheck::Sound => Equilibrium::Diverging,
            _ => Equilibrium::Corrected,
        };
        // With no inertia, bodies move on with each iteration until their forces are in balance.
        if self.model.is_static() && equilibrium.0 == Equilibrium::Corrected {
            self.constraints.forget_rates();
        }
        Ok((outcome, verdict, equilibrium.max((of_joints, None))))
    }

    /// With no inertia, an iteration may take a body far beyond where its linearization holds.
    fn require_near(&mut self) -> Result<(), Stop> {
        let mut each = self.motions.full.iter().zip(&self.request.scheme.dampings);
        let far = each.position(|(motion, damping)| {
            motion.as_ref().is_some_and(|motion| motion.turn() > LARGEST_TURN || motion.travel() > damping.reach)
        });
        far.map_or(Ok(()), |body| self.diverge(Rejection::Runaway, Some(body)))
    }

    /// A body that a force at a point swings faster than the step resolves.
    fn swinging(&self) -> Option<usize> {
        let in_contact = |body: usize| self.loads[body].first().is_some_and(|net| *net != Vec3::zeros());
        let solved = |body: usize| {
            let mut all = self.islands.iter().zip(&self.residuals);
            all.all(|(island, residual)| {
                residual.error <= residual.asked || island.bodies.binary_search(&body).is_err()
            })
        };
        let mut motions = self.motions.full.iter().enumerate();
        motions.position(|(body, motion)| {
            motion.as_ref().is_some_and(|motion| motion.swings_too_fast(in_contact(body))) && solved(body)
        })
    }

    /// Solves every island, and moves every body.
    fn solve(&mut self, precision: &Precision) -> Result<(), Stop> {
        let System { workspaces, phases, report, .. } = &mut *self.system;
        let (model, state, request, kick, h) = (self.model, self.state, self.request, self.about.kick, self.h);
        self.motions.rewind();
        let (rows, motions, constraints) = (&self.rows.rows[..], &self.motions, &self.constraints);
        self.islands = timed(&mut phases.assembly, || islands(kick.len(), rows, 0..rows.len(), constraints));
        let free = move |body| motions.free(body);
        let is_regularized = |island: &Island| island.bodies.iter().any(|body| request.regularized.contains(body));
        let task = |island: &Island| {
            let speed = |&row: &usize| -rows[row].velocity(kick, free).x - rows[row].gap / h;
            let closing = island.rows.par_iter().with_min_len(CHUNK).map(speed).reduce(|| 0.0, f64::max);
            // The solver's error is a share of the free motion, and must not carry surfaces through each other.
            let thinnest =
                island.bodies.iter().map(|&body| kick[body].collider.thickness()).fold(f64::INFINITY, f64::min);
            let crossing = CORE_DEPTH * thinnest / (closing * h).max(f64::MIN_POSITIVE);
            // Solids also close their contacts by springing back, and a push at that pace would load a self-locked one.
            let solids = island.bodies.iter().any(|&body| model.bodies[body].def.solid.is_some());
            let falling =
                |&body: &usize| motions.full[body].as_ref().map_or(model.gravity.norm(), |motion| motion.falling()) * h;
            let closing =
                if solids { island.bodies.iter().map(falling).fold(0.0, f64::max).min(closing) } else { closing };
            let closing = if precision.self_locked.contains(&island.bodies[0]) { 0.0 } else { closing };
            let mass = island.bodies.iter().map(|&body| kick[body].shape.mass).sum::<f64>();
            let stopping = closing * mass;
            let give = if is_regularized(island) { REGULARIZATION / mass } else { 0.0 };
            let contact = move |index: usize| {
                let row = &rows[index];
                let overlap =
                    if state.interferences.binary_search(&row.pair).is_ok() { 0.0 } else { row.unwanted_overlap() };
                let (opening, compliance) = row.gap_law(&state.bodies, || request.scheme.between(row.pair), h);
                // A contact that bears more than it takes to stop the island is jammed, and a push would only load it.
                let speed = if row.impulse.x > stopping { closing * stopping / row.impulse.x } else { closing };
                let opening = opening - model.contact.stabilization.recovery(overlap / h, speed);
                let velocity = row.velocity(kick, free) + Vec3::x() * opening + row.drift() / h;
                Rates { velocity, spin: row.spin(kick, free), compliance: compliance.max(give) }
            };
            let asked = step_tolerance(model, state, request, motions, island, rows);
            let wanted = precision.wanted(island.bodies[0], asked);
            // The forces that a rough solve leaves on a scaled mass would pass for slow convergence.
            let is_scaled = island.bodies.iter().any(|&body| motions.mass_scale(body) > 1.0);
            let rough = if is_scaled { ROUGH_TOLERANCE / SCALED_CONDITION.sqrt() } else { ROUGH_TOLERANCE };
            let tolerance = if precision.rough { wanted.max(rough.min(crossing)) } else { wanted };
            Task {
                solver: Solver { tolerance, ..model.solver },
                asked,
                law: model.contact.law,
                sparing: tolerance < asked && precision.stalls < STALLS,
                duration: h,
                block: Box::new(|body| motions.block(body)),
                share: Box::new(|body| request.scheme.of(body).implicit),
                mass_scale: Box::new(|body| motions.mass_scale(body)),
                contact: Box::new(contact),
                joint_row: Box::new(move |joint_row, bodies| constraints.constraint(joint_row, bodies, free)),
                counted: false,
            }
        };
        let scene = Scene { model, states: kick, rows, constraints, rhos: &self.rhos, exported: request.exported };
        let mut solved = timed(&mut phases.solver, || workspaces.motion.solve(&scene, &self.islands, report, task))?;
        self.snapshot = request.exported.then(|| Snapshot::of(&mut solved));
        self.has_jammed = self.islands.iter().any(|island| !island.rows.is_empty() && is_regularized(island));
        let mut seconds = 0.0;
        timed(&mut seconds, || self.adopt(&solved));
        self.system.phases.update += seconds;
        self.require_finite()
    }

    fn adopt(&mut self, solved: &[Solved]) {
        let (kick, each) = (self.about.kick, self.islands.iter().zip(solved));
        self.rhos = each.clone().filter_map(|(island, solved)| Some((island.bodies[0], solved.rho?))).collect();
        let mut responses: Vec<&[Vec3]> = vec![&[]; kick.len()];
        self.loads = vec![Vec::new(); kick.len()];
        for (island, solved) in each {
            for (at, &row) in island.rows.iter().enumerate() {
                let (row, torque) = (&mut self.rows.rows[row], solved.torques.get(at).copied().unwrap_or_default());
                (row.impulse, row.torque, row.mode) = (solved.impulses[at], torque, solved.modes[at]);
            }
            for (&joint_row, impulse) in island.joint_rows.iter().zip(&solved.impulses[island.rows.len()..]) {
                self.constraints.set_impulse(joint_row, *impulse);
            }
            for (&body, effect) in island.bodies.iter().zip(&solved.effects) {
                responses[body] = effect.response();
                let (shape, implicit) =
                    (&kick[body].shape, self.request.scheme.of(body).implicit / self.motions.mass_scale(body));
                self.loads[body] = match effect {
                    _ if self.motions.full[body].is_none() => continue,
                    Effect::Whole(load, _) => load.clone(),
                    Effect::Rigid([linear, angular]) => {
                        vec![linear * (shape.mass / implicit), shape.inertia * angular / implicit]
                    }
                };
            }
        }
        self.load_supported();
        self.motions.advance(|body| responses[body]);
        let close = |row: &mut ContactRow| row.travel(row.velocity(kick, |body| self.motions.mean(body)) * self.h);
        self.rows.rows.par_iter_mut().with_min_len(CHUNK).for_each(close);
        let residual = |(island, solved): (&Island, &Solved)| {
            let each =
                island.rows.par_iter().with_min_len(CHUNK).map(|&row| self.rows.rows[row].sinking(&self.model.contact));
            Residual {
                misfit: each.reduce(|| 0.0, f64::max).max(self.miss(island, solved)),
                is_self_locked: self.is_self_locked(island, solved),
                ..solved.residual(island)
            }
        };
        (self.residuals, self.outdated) = (self.islands.iter().zip(solved).map(residual).collect(), false);
    }

    /// The gap or overlap that the solver's error leaves in a hard row that pushes, over the allowance. That error is a
    /// share of the free motion, which is vast for stiff solids under load at a long step, or of the motion that the impulses
    /// would give to free bodies, which is vast for a light one that is squeezed.
    fn miss(&self, island: &Island, solved: &Solved) -> f64 {
        if !self.model.chooses_tolerance || self.model.contact.law != Law::Coulomb || solved.iterative {
            return 0.0;
        }
        let rows = island.rows.iter().map(|&row| &self.rows.rows[row]).filter(|row| row.scale.slop() == 1.0);
        let rows = rows.filter(|row| row.is_hard() && row.mode != Mode::Open && row.cohesion == 0.0);
        let missing = rows.clone().filter(|row| row.remaining().abs() > row.scale.allowance());
        let mobility = |body: usize| (self.about.kick[body].shape.mass * self.motions.mass_scale(body)).recip();
        let scale = |row: &ContactRow| {
            let free = row.velocity(self.about.kick, |body| self.motions.free(body)).norm();
            free + row.impulse.norm() * row.free_bodies().map(mobility).sum::<f64>()
        };
        let explained = LazyCell::new(|| solved.error * self.h * rows.map(scale).sum::<f64>());
        missing.map(|row| row.remaining().abs().min(*explained) / row.scale.allowance()).fold(0.0, f64::max)
    }

    /// A push on a self-locked rigid body has no solution, and its forces run off until they dwarf the solver's error.
    /// A solid gives way, so its contacts count among the loads that may explain them.
    fn is_self_locked(&self, island: &Island, solved: &Solved) -> bool {
        let is_rigid = |body: usize| self.model.bodies[body].def.solid.is_none();
        let scale = |body: usize| if self.model.is_static() { self.motions.mass_scale(body) } else { 1.0 };
        let net = |(&body, effect): (&usize, &Effect)| {
            self.about.kick[body].shape.mass * scale(body) * effect.response()[LINEAR].norm()
        };
        let rigid_bodies = island.bodies.iter().zip(&solved.effects).filter(|(body, _)| is_rigid(**body));
        let (mut most, mut loads) = (0.0, rigid_bodies.map(net).sum::<f64>());
        for (&row, impulse) in island.rows.iter().zip(&solved.impulses) {
            match self.rows.rows[row].pair.map(is_rigid) {
                [true, true] => most = impulse.x.max(most),
                [false, false] => {}
                _ => loads += impulse.norm(),
            }
        }
        !solved.iterative && most > SELF_LOCKING * loads
    }

    fn require_finite(&self) -> Result<(), Stop> {
        let bodies = self.model.bodies.par_iter().with_min_len(CHUNK).enumerate();
        let lost =
            bodies.find_first(|(index, body)| body.def.inertia.is_some() && !self.motions.end(*index).is_finite());
        let failure = |name: &str| Stop::from(StepError::Motion(name.into()));
        lost.map_or(Ok(()), |(_, body)| Err(failure(&body.name)))
    }

    fn check_geometry(&mut self, earlier: Vec<Manifold>) -> Result<(Outcome, GeometryCheck), Stop> {
        let (model, states, motions) = (self.model, &self.state.bodies, &self.motions);
        let path = |body: usize| Path { start: &states[body], end: motions.end(body), turn: motions.turn(body) };
        let query = timed(&mut self.system.phases.collision, || {
            query(&model.contact, states, &self.state.manifolds, earlier, path)
        });
        if query.turning.is_some() {
            self.diverge(Rejection::RotationLimit, query.turning)?;
        }
        let count = self.rows.rows.len();
        let verdict = timed(&mut self.system.phases.collision, || {
            self.rows.amend(&query, &self.motions.ends(), |body| self.motions.mean(body), self.h)
        });
        self.outdated = verdict != GeometryCheck::Sound || self.rows.rows.len() != count;
        Ok(((query.manifolds, query.deepest), verdict))
    }

    fn newton_step(&mut self) -> Result<Worst, Stop> {
        let motions = self.motions.full.par_iter_mut().zip(&self.loads).enumerate();
        let each = motions.filter_map(|(body, (motion, load))| Some((motion.as_mut()?.newton_step(load), body)));
        let results: Vec<_> = timed(&mut self.system.phases.update, || each.collect());
        results
            .into_iter()
            .try_fold((Equilibrium::Met, None), |worst, (result, body)| Ok(worst.max((result?, Some(body)))))
    }
}
