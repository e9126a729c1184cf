//! One try at a sub-step: solve, hold the motion against the geometry and the nonlinear forces, and solve again.

use super::islands::{Island, Task, islands};
use super::motions::Motions;
use super::{Doubt, Snapshot, State, Stepper, Stop};
use crate::body::{Balance, Motion};
use crate::contact::{Neighbours, Path, Rows, Verdict, survey};
use crate::function::Span;
use crate::joint::{Closure, Linkage};
use crate::model::Model;
use crate::report::{out_of_range, timed};
use crate::{Shortfall, Vec3};
use flexcone_solver::Solver;
use rayon::prelude::*;

const MOST_PASSES: usize = 32;
/// The error to which a pass is solved while its rows or forces may still change.
const ROUGH_TOLERANCE: f64 = 1e-3;
/// The tolerance is tightened no further than this to keep the solver's error from showing as overlap.
const TIGHTEST_TOLERANCE: f64 = 1e-11;
/// Old overlap is pushed out at this fraction of the island's closing speed: enough to undo the solver's error, and
/// too little to launch anything.
const RECOVERY: f64 = 1e-2;

pub(super) struct Attempt<'a, 's> {
    pub stepper: &'a mut Stepper<'s>,
    pub state: &'a State,
    pub span: Span,
    pub h: f64,
    pub motions: Motions<'a>,
    pub rows: Rows<'a>,
    pub linkage: Linkage<'a>,
    /// How the joints stood after the last pass.
    closure: Closure,
    /// The work of the joints on each body, once the passes are over.
    pub joints_work: Vec<f64>,
    /// Dγ on each body; empty where there is no contact.
    pub loads: Vec<Vec<Vec3>>,
    /// The largest error of the latest solves.
    pub error: f64,
    /// The last pass or the impact, whichever was harder, if the step may be exported.
    pub snapshot: Option<Snapshot>,
}

impl<'a, 's> Attempt<'a, 's> {
    /// Lets each body give its block of H and its free velocity, and builds the rows with their warm start.
    pub fn start(stepper: &'a mut Stepper<'s>, state: &'a State, span: Span) -> Result<Self, Stop> {
        let (model, controls, h) = (stepper.model, stepper.controls, span.h);
        let (motions, linkage) = timed(&mut stepper.phases.assembly, || {
            let linkage = Linkage::new(model, &controls.drives, &state.poses, &state.strain, span)?;
            Ok((Motions::new(model, controls, &state.poses, span)?, linkage))
        })
        .map_err(Stop::Failed)?;
        let rows = timed(&mut stepper.phases.collision, || {
            Rows::at_start(model, &state.poses, &state.neighbours, &state.touches, |body| motions.free(body), h)
        });
        stepper.workspaces.motion.forget_values();
        stepper.workspaces.impact.forget_values();
        let (closure, loads, mut seconds) = (Closure::Closed, Vec::new(), 0.0);
        let mut attempt = Self {
            stepper,
            state,
            span,
            h,
            motions,
            rows,
            linkage,
            closure,
            joints_work: Vec::new(),
            loads,
            error: 0.0,
            snapshot: None,
        };
        timed(&mut seconds, || attempt.engage_joints())?;
        attempt.stepper.phases.assembly += seconds;
        Ok(attempt)
    }

    pub fn finish(mut self) -> Result<State, Stop> {
        let neighbours = self.settle()?;
        self.require_closed(self.closure == Closure::Closed)?;
        self.joints_work = self.linkage.work(|body| self.motions.mean(body));
        if let Some(pair) = self.rows.driven {
            let [first, second] = pair.map(|body| &self.stepper.model.bodies[body].name);
            let cause = format!("supports drive `{first}` and `{second}` into each other where neither can give way");
            return Err(Stop::Failed(format!("{cause}; check the supports' regions and displacements")));
        }
        if self.rows.overreach(&neighbours) || self.contacts_gave_energy() {
            self.stepper.raise(Doubt::Overreach)?;
        }
        if self.inversion_gave_energy() {
            self.stepper.raise(Doubt::Short(Shortfall::Balance))?;
        }
        self.resolve_impacts()?;
        if self.error > self.stepper.model.solver.tolerance {
            self.stepper.raise(Doubt::Short(Shortfall::Solver))?;
        }
        self.require_finite()?;
        Ok(self.commit(neighbours))
    }

    /// Makes passes until one changes nothing. Returns the neighbours at the end.
    fn settle(&mut self) -> Result<Vec<Neighbours>, Stop> {
        let mut wanted = self.stepper.model.solver.tolerance;
        // Joints alone are solved as fast to any tolerance.
        let direct = self.rows.rows.is_empty() && self.linkage.active().next().is_some();
        let (mut tolerance, mut passes) = (if direct { wanted } else { wanted.max(ROUGH_TOLERANCE) }, 0);
        loop {
            passes += 1;
            let (neighbours, verdict, balance) = match self.pass(tolerance) {
                // Only a failure of the first pass is sure to be the model's, and not that of a diverging iteration.
                Err(Stop::Failed(_)) if passes > 1 && self.stepper.may_split(Doubt::Short(Shortfall::Balance)) => {
                    return Err(Stop::Split);
                }
                outcome => outcome?,
            };
            if verdict == Verdict::Sound && balance == Balance::Met {
                let sunk = self.rows.rows.iter().any(|row| -row.remaining() > row.scale.excessive());
                if sunk && self.error <= wanted && wanted > TIGHTEST_TOLERANCE {
                    wanted = (self.error / 10.0).max(TIGHTEST_TOLERANCE);
                } else if self.error <= wanted || tolerance == wanted {
                    if sunk && self.error <= self.stepper.model.solver.tolerance {
                        self.stepper.raise(Doubt::Short(Shortfall::Geometry))?;
                    }
                    return Ok(neighbours);
                }
                tolerance = wanted;
            } else if verdict == Verdict::Stuck || balance == Balance::Diverging || passes >= MOST_PASSES {
                if self.closure != Closure::Closed {
                    self.stepper.raise(Doubt::Open)?;
                }
                let shortfall = if verdict == Verdict::Sound { Shortfall::Balance } else { Shortfall::Geometry };
                self.stepper.raise(Doubt::Short(shortfall))?;
                return Ok(neighbours);
            } else if verdict == Verdict::Sound && self.motions.0.iter().flatten().all(Motion::is_nearly_balanced) {
                // From here on the error of rough contacts would stall Newton's method.
                tolerance = wanted;
            }
        }
    }

    fn pass(&mut self, tolerance: f64) -> Result<(Vec<Neighbours>, Verdict, Balance), Stop> {
        self.solve(tolerance)?;
        if self.error <= self.stepper.model.solver.tolerance && self.swings_too_fast() {
            self.stepper.raise(Doubt::Short(Shortfall::Balance))?;
        }
        let (neighbours, verdict) = self.check_geometry()?;
        // A motion that crosses other bodies is too far from the final one to linearize about.
        let balance = if verdict < Verdict::Crossed { self.rebalance()? } else { Balance::Met };
        self.closure = self.close_joints()?;
        let of_joints = match self.closure {
            Closure::Closed => Balance::Met,
            Closure::Diverging if verdict == Verdict::Sound => Balance::Diverging,
            _ => Balance::Corrected,
        };
        Ok((neighbours, verdict, balance.max(of_joints)))
    }

    /// Solves every island, and moves every body.
    fn solve(&mut self, tolerance: f64) -> Result<(), Stop> {
        let Stepper { model, workspaces, phases, report, snapshot, .. } = &mut *self.stepper;
        let (rows, count) = (&self.rows.rows, model.bodies.len());
        let islands = islands(count, rows, 0..rows.len(), &self.linkage);
        let task = |island: &Island| {
            let free = |row: usize| {
                rows[row].velocity(|body| self.motions.free(body)) + Vec3::x() * (rows[row].slack / self.h)
            };
            let closing = island.rows.iter().fold(0.0, |fastest: f64, &row| fastest.max(-free(row).x));
            let constraint = |index: usize| {
                let row = &rows[index];
                let wedged = self.state.wedged.binary_search(&row.pair).is_ok();
                let recovery = if wedged { 0.0 } else { (row.overlap / self.h).min(RECOVERY * closing) };
                row.constraint(&island.bodies, free(index) - Vec3::x() * recovery, self.h)
            };
            let tie = |tie: usize| self.linkage.constraint(tie, &island.bodies, |body| self.motions.free(body));
            Task {
                problem: island.problem(model.law, |body| self.motions.of(body).block.clone(), (constraint, tie)),
                solver: Solver { tolerance, ..model.solver },
                start: island.warm_start(rows, &self.linkage),
            }
        };
        let solved = timed(&mut phases.solver, || workspaces.motion.solve(&islands, report, task))?;
        self.snapshot = snapshot.is_some().then(|| Snapshot::of(&solved));
        let mut responses = vec![Vec::new(); count];
        (self.loads, self.error) = (vec![Vec::new(); count], 0.0);
        for (island, solved) in islands.iter().zip(solved) {
            self.error = self.error.max(solved.solution.error);
            for (at, &row) in island.rows.iter().enumerate() {
                let (row, solution) = (&mut self.rows.rows[row], &solved.solution);
                (row.impulse, row.mode, row.rho) = (solution.impulses[at], solution.modes[at], solution.rho);
            }
            for (&tie, impulse) in island.ties.iter().zip(&solved.solution.impulses[island.rows.len()..]) {
                self.linkage.set_impulse(tie, *impulse);
            }
            for ((&body, load), response) in island.bodies.iter().zip(solved.loads).zip(solved.responses) {
                (self.loads[body], responses[body]) = (load, response);
            }
        }
        timed(&mut phases.update, || {
            load_supported(model, self.state, (&self.rows, &self.linkage), &mut self.loads);
            let moving = self
                .motions
                .0
                .par_iter_mut()
                .zip(&responses)
                .filter_map(|(motion, response)| Some((motion.as_mut()?, response)));
            moving.for_each(|(motion, response)| motion.advance(motion.with_response(response)));
            for row in &mut self.rows.rows {
                row.closure = -self.h * row.velocity(|body| self.motions.mean(body)).x;
            }
        });
        self.require_finite()
    }

    fn require_finite(&self) -> Result<(), Stop> {
        match self.motions.0.iter().position(|motion| motion.as_ref().is_some_and(|motion| !motion.is_finite())) {
            Some(body) => {
                let name = &self.stepper.model.bodies[body].name;
                Err(Stop::Failed(out_of_range(format!("the motion of `{name}` is not finite"))))
            }
            None => Ok(()),
        }
    }

    fn check_geometry(&mut self) -> Result<(Vec<Neighbours>, Verdict), Stop> {
        let (model, ends) = (self.stepper.model, self.motions.ends(self.state));
        let turn = |body: usize| self.motions.turn(body, self.h);
        let paths: Vec<Path> = (0..ends.len())
            .map(|body| Path { start: &self.state.poses[body], end: ends[body], turn: turn(body) })
            .collect();
        let (neighbours, turning) = timed(&mut self.stepper.phases.collision, || survey(model, &paths));
        if turning {
            self.stepper.raise(Doubt::Turning)?;
        }
        let verdict = timed(&mut self.stepper.phases.collision, || self.rows.amend(&neighbours, &ends));
        Ok((neighbours, verdict))
    }

    fn rebalance(&mut self) -> Result<Balance, Stop> {
        let results: Vec<_> = timed(&mut self.stepper.phases.update, || {
            self.motions
                .0
                .par_iter_mut()
                .zip(&self.loads)
                .filter_map(|(motion, load)| Some(motion.as_mut()?.rebalance(load)))
                .collect()
        });
        Ok(results.into_iter().try_fold(Balance::Met, |worst, result| result.map(|balance| worst.max(balance)))?)
    }

    fn commit(mut self, mut neighbours: Vec<Neighbours>) -> State {
        let Stepper { model, forces, phases, .. } = &mut *self.stepper;
        timed(&mut phases.update, || {
            load_supported(model, self.state, (&self.rows, &self.linkage), &mut self.loads);
            for (motion, load) in self.motions.0.iter_mut().zip(&self.loads) {
                motion.iter_mut().for_each(|motion| motion.add_reactions(load, model.step, &mut forces.supports));
            }
        });
        self.linkage.add_reactions((model.theta * model.step).recip(), &mut forces.joints);
        let (ends, strain) = (self.motions.ends(self.state), self.linkage.strain(model.theta * self.h));
        let touches = self.rows.touches(&ends, model.theta * self.h);
        for touch in touches.iter().filter(|touch| touch.bodies[0] != touch.bodies[1]) {
            forces.contacts[touch.bodies[0]] += touch.force * (self.h / model.step);
            forces.contacts[touch.bodies[1]] -= touch.force * (self.h / model.step);
        }
        if let Some((kept, own)) = self.stepper.snapshot.as_mut().zip(self.snapshot) {
            kept.challenge(own);
        }
        self.stepper.report.substeps += 1;
        self.stepper.report.error = self.stepper.report.error.max(self.error);
        neighbours.retain_mut(|neighbours| {
            neighbours.crossings.clear();
            !neighbours.proximity.contacts.is_empty()
        });
        let still_wedged = |neighbours: &&Neighbours| {
            self.state.wedged.binary_search(&neighbours.pair).is_ok()
                && neighbours.proximity.depth() > neighbours.scale.noticeable()
        };
        let wedged = neighbours.iter().filter(still_wedged).map(|neighbours| neighbours.pair).collect();
        State { poses: ends.into_iter().cloned().collect(), neighbours, touches, wedged, strain }
    }
}

/// Gives each solid on supports its whole Dγ. The solver knows only the part on the free unknowns.
fn load_supported(model: &Model, state: &State, (rows, linkage): (&Rows, &Linkage), loads: &mut [Vec<Vec3>]) {
    loads.iter_mut().zip(&model.bodies).filter(|(_, body)| body.restraint.is_some()).for_each(|(load, _)| load.clear());
    rows.rows.iter().for_each(|row| row.load_supported(&row.impulse, &state.poses, loads));
    linkage.load_supported(&state.poses, loads);
}
