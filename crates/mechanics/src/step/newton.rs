//! The Newton loop: solve, hold the motion against the geometry, the joints and the nonlinear forces, and solve again.

use super::islands::islands;
use super::precision::Precision;
use super::task::{Effect, Scene, Solved};
use super::trial::TrialStep;
use super::{CHUNK, Snapshot, Stop};
use crate::body::Equilibrium;
use crate::constants::{LARGEST_TURN, MOST_ITERATIONS};
use crate::contact::{ContactRow, GeometryCheck, Lengths, Manifold, Path, query};
use crate::joint::Closure;
use crate::report::timed;
use crate::{Rejection, StepError, Vec3};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::mem::take;

/// The manifolds at the end of a motion, and its deepest overlap.
pub(super) type Outcome = (Vec<Manifold>, f64);

/// The worst balance, and whose it is.
type Worst = (Equilibrium, Option<usize>);

impl TrialStep<'_, '_> {
    /// Makes iterations until one changes nothing.
    pub(super) fn settle(&mut self) -> Result<Outcome, Stop> {
        // Joints alone are solved as fast to any tolerance, and where nothing is likely to change a rough iteration would
        // only repeat the checks.
        let direct = self.rows.rows.is_empty() && self.constraints.active().next().is_some();
        // Those of solids cost about as much as a close solve, so one is risked even while they move.
        let has_solids = || self.rows.rows.iter().any(|row| self.model.bodies.has_solid(row.pair));
        let is_close = direct || self.state.steady && (has_solids() || self.is_calm());
        let mut precision = Precision::new(!is_close);
        let mut earlier = Vec::new();
        for iterations in 1.. {
            let (outcome, verdict, (equilibrium, body)) = match self.iterate(&precision, earlier) {
                // Only a failure of the first iteration is sure to be the model's, and not that of a diverging iteration.
                Err(Stop::Failed(cause)) if cause.is_of_the_machine() => return Err(cause.into()),
                Err(Stop::Failed(_)) if iterations > 1 && (self.request.may_shorten)(Rejection::Equilibrium, None) => {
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
            // A plastic tangent throws a body that unloads, which says nothing of where it is going.
            if self.far().is_some() && self.retract_flows()? {
                self.solve(precision)?;
            }
            self.far().map_or(Ok(()), |body| self.diverge(Rejection::Runaway, Some(body)))?;
        } else if let Some(body) = self.swinging() {
            self.diverge(Rejection::Equilibrium, Some(body))?;
        }
        let (outcome, verdict) = self.check_geometry(earlier, precision.rough)?;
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
    fn far(&self) -> Option<usize> {
        self.motions.full.iter().zip(&self.request.scheme.dampings).position(|(motion, damping)| {
            motion.as_ref().is_some_and(|motion| motion.turn() > LARGEST_TURN || motion.travel() > damping.reach)
        })
    }

    fn retract_flows(&mut self) -> Result<bool, Stop> {
        self.motions.full.iter_mut().flatten().try_fold(false, |any, motion| Ok(motion.retract_flow()? || any))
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
        let (model, request, kick) = (self.model, self.request, self.about.kick);
        self.motions.rewind();
        let (rows, constraints) = (&self.rows.rows[..], &self.constraints);
        self.islands =
            timed(&mut self.system.phases.assembly, || islands(kick.len(), rows, 0..rows.len(), constraints));
        let scene = Scene { model, states: kick, rows, constraints, rhos: &self.rhos, exported: request.exported };
        // The tasks borrow all of the trial, so what the solves change is taken out of it meanwhile.
        let (mut cache, mut report) = (take(&mut self.system.workspaces.motion), take(&mut self.system.report));
        let (task, mut seconds) = (|island| self.motion_task(island, precision), 0.0);
        let solved = timed(&mut seconds, || cache.solve(&scene, &self.islands, &mut report, task));
        (self.system.workspaces.motion, self.system.report) = (cache, report);
        self.system.phases.solver += seconds;
        let mut solved = solved?;
        self.snapshot = request.exported.then(|| Snapshot::of(&mut solved));
        self.has_jammed = self.islands.iter().any(|island| !island.rows.is_empty() && self.is_regularized(island));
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
        let residuals = self.islands.iter().zip(solved).map(|(island, solved)| self.residual(island, solved));
        (self.residuals, self.outdated) = (residuals.collect(), false);
    }

    fn require_finite(&self) -> Result<(), Stop> {
        let bodies = self.model.bodies.par_iter().with_min_len(CHUNK).enumerate();
        let lost =
            bodies.find_first(|(index, body)| body.def.inertia.is_some() && !self.motions.end(*index).is_finite());
        let failure = |name: &str| Stop::from(StepError::Motion(name.into()));
        lost.map_or(Ok(()), |(_, body)| Err(failure(&body.name)))
    }

    fn check_geometry(&mut self, earlier: Vec<Manifold>, rough: bool) -> Result<(Outcome, GeometryCheck), Stop> {
        let (model, states, motions) = (self.model, &self.state.bodies, &self.motions);
        let path = |body: usize| Path { start: &states[body], end: motions.end(body), turn: motions.turn(body) };
        let query = timed(&mut self.system.phases.collision, || {
            query(&model.contact, states, &self.state.manifolds, earlier, path, &mut self.system.workspaces.neighbours)
        });
        if query.turning.is_some() {
            self.diverge(Rejection::RotationLimit, query.turning)?;
        }
        let count = self.rows.rows.len();
        let verdict = timed(&mut self.system.phases.collision, || {
            self.rows.amend(&query, &self.motions.ends(), |body| self.motions.mean(body), (self.h, rough))
        });
        self.outdated = verdict != GeometryCheck::Sound || self.rows.rows.len() != count;
        Ok(((query.manifolds, query.deepest), verdict))
    }

    fn newton_step(&mut self) -> Result<Worst, Stop> {
        let has_scaled = self.motions.full.iter().flatten().any(|motion| motion.is_scaled_rigid());
        let borne = if has_scaled { self.constraint_loads() } else { BTreeMap::new() };
        let gross = |body: usize| borne.get(&body).map_or(0.0, |load| load.impulse);
        let motions =
            self.motions.full.par_iter_mut().with_min_len(self.model.bodies.per_task).zip(&self.loads).enumerate();
        let each =
            motions.filter_map(|(body, (motion, load))| Some((motion.as_mut()?.newton_step(load, gross(body)), body)));
        let results: Vec<_> = timed(&mut self.system.phases.update, || each.collect());
        results
            .into_iter()
            .try_fold((Equilibrium::Met, None), |worst, (result, body)| Ok(worst.max((result?, Some(body)))))
    }
}
