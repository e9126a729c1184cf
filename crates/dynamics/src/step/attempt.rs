//! One try at a sub-step: solve, hold the motion against the geometry and the nonlinear forces, and solve again.

use super::islands::{Island, islands};
use super::motions::Motions;
use super::task::{Effect, Rhos, Scene, Task};
use super::{Doubt, Snapshot, State, Stepper, Stop};
use crate::body::Balance;
use crate::contact::{Neighbours, Path, Rates, Row, Rows, Scale, Verdict, survey};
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
/// Sweeps that stall short of a tightened tolerance, and leave too much overlap or error, start afresh this many times
/// before a factor is tried.
const STALLS: usize = 4;
/// The compliance of contacts that friction locks against a joint, relative to that of their island's mass. Rigid ones
/// have no solution where the joint's curved path leads into them.
const YIELD: f64 = 1e-2;
/// Contacts yield if the solver still fails after this many halvings, or if joints stay open after that many.
const UNSOLVED_HALVINGS: u32 = 1;
const OPEN_HALVINGS: u32 = 8;
/// Rows in one task.
pub(super) const CHUNK: usize = 1024;

/// The neighbours at the end of a motion, and its deepest overlap.
type Outcome = (Vec<Neighbours>, f64);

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
    /// The part of it that comes from closing them, for each tie.
    pub idle_work: Vec<f64>,
    /// Dγ on each body that has a full motion; empty where there is no contact.
    pub loads: Vec<Vec<Vec3>>,
    /// The largest error of the latest solves.
    pub error: f64,
    /// Whether that was the error of sweeps, which a shorter step would not lessen.
    pub swept: bool,
    /// Whether friction allowed no rebound in an impact.
    pub locked: bool,
    pub rhos: Rhos,
    /// Whether no pass so far has changed the rows or the forces.
    steady: bool,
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
            idle_work: Vec::new(),
            loads,
            error: 0.0,
            swept: false,
            locked: false,
            rhos: state.rhos.clone(),
            steady: true,
            snapshot: None,
        };
        timed(&mut seconds, || attempt.engage_joints())?;
        attempt.stepper.phases.assembly += seconds;
        Ok(attempt)
    }

    pub fn finish(mut self) -> Result<State, Stop> {
        let (neighbours, deepest) = self.settle()?;
        self.require_closed(self.closure == Closure::Closed)?;
        self.joints_work = self.linkage.work(|body| self.motions.mean(body));
        self.idle_work = self.linkage.idle_work(|body| self.motions.mean(body));
        if let Some(pair) = self.rows.driven {
            let [first, second] = pair.map(|body| &self.stepper.model.bodies[body].name);
            let cause = format!("supports drive `{first}` and `{second}` into each other where neither can give way");
            return Err(Stop::Failed(format!("{cause}; check the supports' regions and displacements")));
        }
        if let Some(doubt) = self.rows_gave_energy().or(self.rows.overreach(&neighbours).then_some(Doubt::Overreach)) {
            self.stepper.raise(doubt)?;
        }
        if self.inversion_gave_energy() {
            self.stepper.raise(Doubt::Short(Shortfall::Balance))?;
        }
        self.resolve_impacts()?;
        if self.error > self.stepper.model.solver.tolerance {
            let budgeted = self.swept || !self.stepper.model.stabilization.bounds_overlap();
            let locking = self.linkage.active().next().is_some() && !self.rows.rows.is_empty();
            let short = if locking { Doubt::Locking } else { Doubt::Short(Shortfall::Solver) };
            let doubt = if budgeted { Doubt::Budget } else { short };
            if doubt == Doubt::Locking {
                self.yield_after(UNSOLVED_HALVINGS);
            }
            self.stepper.raise(doubt)?;
        }
        self.require_finite()?;
        Ok(self.commit(neighbours, deepest))
    }

    /// Makes passes until one changes nothing.
    fn settle(&mut self) -> Result<Outcome, Stop> {
        let asked = self.stepper.model.solver.tolerance;
        let (mut wanted, mut stalls) = (asked, 0);
        // Joints alone are solved as fast to any tolerance.
        let direct = self.rows.rows.is_empty() && self.linkage.active().next().is_some();
        // Where nothing is likely to change, a rough pass would only repeat the checks.
        let direct = direct || (wanted < ROUGH_TOLERANCE && self.state.steady && self.is_calm());
        let (mut tolerance, mut passes) = (if direct { wanted } else { wanted.max(ROUGH_TOLERANCE) }, 0);
        loop {
            passes += 1;
            let sparing = tolerance < asked && stalls < STALLS;
            let (neighbours, verdict, balance) = match self.pass(tolerance, sparing) {
                // Only a failure of the first pass is sure to be the model's, and not that of a diverging iteration.
                Err(Stop::Failed(_)) if passes > 1 && self.stepper.may_split(Doubt::Short(Shortfall::Balance)) => {
                    return Err(Stop::Split);
                }
                outcome => outcome?,
            };
            self.steady &= verdict == Verdict::Sound && balance == Balance::Met;
            if verdict == Verdict::Sound && balance == Balance::Met {
                let sinking = self.rows.rows.iter().map(Row::sinking).fold(0.0, f64::max);
                let sunk = self.stepper.model.stabilization.bounds_overlap() && sinking > 1.0;
                if sunk && self.error <= wanted && wanted > TIGHTEST_TOLERANCE {
                    wanted = (self.error / (2.0 * sinking).min(10.0)).max(TIGHTEST_TOLERANCE);
                } else if sparing && self.swept && self.error > wanted && (sunk || self.error > asked) {
                    stalls += 1;
                } else if self.error <= wanted || tolerance == wanted {
                    if sunk && self.error <= asked {
                        self.stepper.raise(Doubt::Short(Shortfall::Geometry))?;
                    }
                    return Ok(neighbours);
                }
                tolerance = wanted;
            } else if verdict == Verdict::Stuck || balance == Balance::Diverging || passes >= MOST_PASSES {
                if self.closure != Closure::Closed {
                    if self.is_passive() {
                        self.yield_after(OPEN_HALVINGS);
                    }
                    self.stepper.raise(Doubt::Open)?;
                }
                let shortfall = if verdict == Verdict::Sound { Shortfall::Balance } else { Shortfall::Geometry };
                self.stepper.raise(Doubt::Short(shortfall))?;
                return Ok(neighbours);
            } else if verdict == Verdict::Sound
                && self.motions.full.iter().flatten().all(|own| own.is_nearly_balanced())
            {
                // From here on the error of rough contacts would stall Newton's method.
                tolerance = wanted;
            }
        }
    }

    /// Whether every body is too slow to meet anything that is not within its reach already.
    fn is_calm(&self) -> bool {
        self.state.poses.par_iter().with_min_len(CHUNK).all(|pose| {
            let radius = pose.collider.bounds().map_or(0.0, |bounds| (bounds.max - bounds.min).norm() / 2.0);
            let speed =
                pose.state.velocity.norm() + radius * pose.angular_velocity().norm() + pose.fastest_deformation();
            self.h * speed <= Scale::new(self.stepper.model, [&pose.collider; 2]).margins().reach
        })
    }

    fn pass(&mut self, tolerance: f64, sparing: bool) -> Result<(Outcome, Verdict, Balance), Stop> {
        self.solve(tolerance, sparing)?;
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
    fn solve(&mut self, tolerance: f64, sparing: bool) -> Result<(), Stop> {
        let Stepper { model, workspaces, phases, report, snapshot, yielding, .. } = &mut *self.stepper;
        let (model, poses, h, count) = (*model, &self.state.poses[..], self.h, model.bodies.len());
        self.motions.rewind();
        let (rows, motions, linkage, wedged) = (&self.rows.rows[..], &self.motions, &self.linkage, &self.state.wedged);
        let islands = timed(&mut phases.assembly, || islands(count, rows, 0..rows.len(), linkage));
        let free = move |body| motions.free(body);
        let task = |island: &Island| {
            let speed = |&row: &usize| -rows[row].velocity(poses, free).x - rows[row].slack / h;
            let closing = island.rows.par_iter().with_min_len(CHUNK).map(speed).reduce(|| 0.0, f64::max);
            let mass = island.bodies.iter().map(|&body| poses[body].shape.mass).sum::<f64>();
            let stopping = closing * mass;
            let give = if *yielding && !island.ties.is_empty() { YIELD / mass } else { 0.0 };
            let contact = move |index: usize| {
                let row = &rows[index];
                let overlap = if wedged.binary_search(&row.pair).is_ok() { 0.0 } else { row.overlap };
                let (opening, compliance) = row.interface.gap_law(row.slack, h, model.theta);
                // A contact that bears more than it takes to stop the island is jammed, and a push would only load it.
                let pace = if row.impulse.x > stopping { closing * stopping / row.impulse.x } else { closing };
                let opening = opening - model.stabilization.recovery(overlap / h, pace);
                Rates {
                    velocity: row.velocity(poses, free) + Vec3::x() * opening + row.drift() / h,
                    spin: row.spin(poses, free),
                    compliance: compliance.max(give),
                }
            };
            Task {
                solver: Solver { tolerance, ..model.solver },
                law: model.law,
                sparing,
                duration: h,
                block: Box::new(|body| motions.block(body)),
                contact: Box::new(contact),
                tie: Box::new(move |tie, bodies| linkage.constraint(tie, bodies, free)),
                turn: None,
            }
        };
        let scene = Scene { model, poses, rows, linkage, rhos: &self.rhos, exported: snapshot.is_some() };
        let mut solved = timed(&mut phases.solver, || workspaces.motion.solve((&scene, &islands), report, task))?;
        self.snapshot = snapshot.is_some().then(|| Snapshot::of(&mut solved));
        let worst = solved.iter().max_by(|a, b| a.error.total_cmp(&b.error));
        (self.error, self.swept) = worst.map_or((0.0, false), |worst| (worst.error, worst.swept));
        self.rhos =
            islands.iter().zip(&solved).filter_map(|(island, own)| Some((island.bodies[0], own.rho?))).collect();
        timed(&mut phases.update, || {
            let mut responses: Vec<&[Vec3]> = vec![&[]; count];
            self.loads = vec![Vec::new(); count];
            for (island, solved) in islands.iter().zip(&solved) {
                for (at, &row) in island.rows.iter().enumerate() {
                    let (row, torque) = (&mut self.rows.rows[row], solved.torques.get(at).copied().unwrap_or_default());
                    (row.impulse, row.torque, row.mode) = (solved.impulses[at], torque, solved.modes[at]);
                }
                for (&tie, impulse) in island.ties.iter().zip(&solved.impulses[island.rows.len()..]) {
                    self.linkage.set_impulse(tie, *impulse);
                }
                for (&body, effect) in island.bodies.iter().zip(&solved.effects) {
                    responses[body] = effect.response();
                    self.loads[body] = match (effect, &poses[body].shape) {
                        _ if self.motions.full[body].is_none() => continue,
                        (Effect::Whole(load, _), _) => load.clone(),
                        (Effect::Rigid([linear, angular]), shape) => vec![linear * shape.mass, shape.inertia * angular],
                    };
                }
            }
            load_supported(model, self.state, (&self.rows, &self.linkage), &mut self.loads);
            self.motions.advance(|body| responses[body]);
            let close = |row: &mut Row| row.closure = -h * row.velocity(poses, |body| self.motions.mean(body)).x;
            self.rows.rows.par_iter_mut().with_min_len(CHUNK).for_each(close);
        });
        self.require_finite()
    }

    fn require_finite(&self) -> Result<(), Stop> {
        let bodies = self.stepper.model.bodies.par_iter().with_min_len(CHUNK).enumerate();
        let lost =
            bodies.find_first(|(index, body)| body.form.inertia.is_some() && !self.motions.end(*index).is_finite());
        let failure = |name: &str| Stop::Failed(out_of_range(format!("the motion of `{name}` is not finite")));
        lost.map_or(Ok(()), |(_, body)| Err(failure(&body.name)))
    }

    fn check_geometry(&mut self) -> Result<(Outcome, Verdict), Stop> {
        let (model, poses, motions) = (self.stepper.model, &self.state.poses, &self.motions);
        let path = |body: usize| Path { start: &poses[body], end: motions.end(body), turn: motions.turn(body) };
        let survey = timed(&mut self.stepper.phases.collision, || survey(model, poses, path));
        if survey.turning {
            self.stepper.raise(Doubt::Turning)?;
        }
        let verdict = timed(&mut self.stepper.phases.collision, || self.rows.amend(&survey, &motions.ends()));
        Ok(((survey.neighbours, survey.deepest), verdict))
    }

    fn rebalance(&mut self) -> Result<Balance, Stop> {
        let results: Vec<_> = timed(&mut self.stepper.phases.update, || {
            self.motions
                .full
                .par_iter_mut()
                .zip(&self.loads)
                .filter_map(|(motion, load)| Some(motion.as_mut()?.rebalance(load)))
                .collect()
        });
        Ok(results.into_iter().try_fold(Balance::Met, |worst, result| result.map(|balance| worst.max(balance)))?)
    }

    fn commit(mut self, mut neighbours: Vec<Neighbours>, deepest: f64) -> State {
        let Stepper { model, forces, phases, .. } = &mut *self.stepper;
        timed(&mut phases.update, || {
            load_supported(model, self.state, (&self.rows, &self.linkage), &mut self.loads);
            for (motion, load) in self.motions.full.iter_mut().zip(&self.loads) {
                motion.iter_mut().for_each(|motion| motion.add_reactions(load, model.step, &mut forces.supports));
            }
        });
        self.linkage.add_reactions((model.theta * model.step).recip(), &mut forces.joints);
        let (poses, strain) = (self.motions.into_ends(), self.linkage.strain(model.theta * self.h));
        let touches = timed(&mut phases.update, || self.rows.touches(&poses, model.theta * self.h));
        let stored = self.rows.rows.iter().map(|row| row.interface.energy(row.remaining())).sum();
        for touch in touches.iter().filter(|touch| touch.bodies[0] != touch.bodies[1]) {
            forces.contacts[touch.bodies[0]] += touch.force * (self.h / model.step);
            forces.contacts[touch.bodies[1]] -= touch.force * (self.h / model.step);
        }
        if let Some((kept, own)) = self.stepper.snapshot.as_mut().zip(self.snapshot) {
            kept.challenge(own);
        }
        self.stepper.report.substeps += 1;
        self.stepper.report.locked_substeps += usize::from(self.locked || self.stepper.yielding);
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
        let flows = self.state.flows.clone();
        State {
            poses,
            neighbours,
            deepest,
            touches,
            stored,
            wedged,
            strain,
            rhos: self.rhos,
            steady: self.steady,
            flows,
        }
    }
}

/// Gives each solid on supports its whole Dγ. The solver knows only the part on the free unknowns.
fn load_supported(model: &Model, state: &State, (rows, linkage): (&Rows, &Linkage), loads: &mut [Vec<Vec3>]) {
    if model.supports.is_empty() {
        return;
    }
    loads.iter_mut().zip(&model.bodies).filter(|(_, body)| body.restraint.is_some()).for_each(|(load, _)| load.clear());
    rows.rows.iter().for_each(|row| row.load_supported(&row.impulse, &state.poses, loads));
    linkage.load_supported(&state.poses, loads);
}
