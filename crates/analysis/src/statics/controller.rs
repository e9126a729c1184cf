//! Covers one step of a static stage with increments, each of which ends in equilibrium.
//!
//! An increment is one trial that changes the loads, and then any at fixed loads that the bodies need to come to rest. It
//! takes all bodies as held, and is halved if it fails. Only the shortest lets bodies travel: across a gap, through a
//! snap, or away. Where the damping for that proves to be all that the bodies need, longer increments keep it.

use super::balance::{applied, free_bodies, is_supported, movements, slack};
use super::damping::{Dampers, StaticState};
use crate::dynamic::Watch;
use crate::modes::unstable_body;
use crate::step_result::StepResult;
use flexcone_collision::Bounds;
use flexcone_mechanics::constants::{FEW_RELAXATIONS, LIKELY_HALVINGS, MOST_RELAXATIONS};
use flexcone_mechanics::contact::ContactResult;
use flexcone_mechanics::model::Model;
use flexcone_mechanics::report::{Finding, Rejection, StepError};
use flexcone_mechanics::signal::Span;
use flexcone_mechanics::step::{Forces, Request, Snapshot, State, Stop, System, Trial};
use std::collections::BTreeSet;

/// The shortest increments in a step.
const TICKS: u32 = 1 << LIKELY_HALVINGS;
/// How often in a row the damping is stiffened for a trial that diverges.
const STIFFENINGS: u32 = OWN_STIFFENINGS + LIKELY_HALVINGS;
/// The first are of the mechanism at fault alone, so that other bodies go on at their own pace.
const OWN_STIFFENINGS: u32 = 5;
/// After so many, the contacts that keep a mechanism's joints open are regularized.
const UNREGULARIZED: u32 = 8;

/// Up to this many, the stability of every step costs little to check.
const FEW_DOFS: usize = 3000;

/// Why an increment has no equilibrium.
enum Setback {
    Rejected(Rejection, Option<usize>),
    Failed(StepError),
    Cancelled,
}

impl From<StepError> for Setback {
    fn from(error: StepError) -> Self {
        Self::Failed(error)
    }
}

/// Which bodies may travel under damping: none, those that no force has seated yet, all but those on supports, or all.
#[derive(Clone, Copy, PartialEq)]
enum Travel {
    None,
    Seating,
    Loose,
    All,
}

/// One try at an increment, from and to a number of ticks.
#[derive(Clone, Copy)]
struct Increment {
    ticks: [u32; 2],
    travel: Travel,
    /// The tries that failed since the last equilibrium, and the body that ran away in the last.
    failures: u32,
    ran_away: Option<usize>,
}

impl Increment {
    /// Whether it has the damping of the shortest one, but is longer. No body may travel in it.
    fn is_prolonged(&self) -> bool {
        self.is_damped_after_failure() && self.ticks[1] - self.ticks[0] > 1
    }

    fn is_damped_after_failure(&self) -> bool {
        matches!(self.travel, Travel::Loose | Travel::All)
    }

    /// Whether a failure makes it shorter.
    fn may_be_halved(&self) -> bool {
        self.travel != Travel::Seating && self.ticks[1] - self.ticks[0] > 1
    }
}

pub(crate) struct StaticController<'a, 's> {
    system: &'a mut System<'s>,
    model: &'s Model,
    watch: Watch<'a>,
    steps_taken: u64,
    control: StaticState,
    exported: bool,
    snapshot: Option<Snapshot>,
    /// Whether the tangent of a solid on supports has ceased to be positive in this step.
    has_softened: bool,
}

impl<'a, 's> StaticController<'a, 's> {
    pub fn new(system: &'a mut System<'s>, control: &StaticState, steps_taken: u64, watch: Watch<'a>) -> Self {
        let (model, control) = (system.model, control.clone());
        Self { model, system, watch, steps_taken, control, exported: false, snapshot: None, has_softened: false }
    }

    /// `first` is at rest. `None` if the watch asked to stop.
    pub fn advance(mut self, first: &State, exported: bool) -> Result<Option<StepResult<StaticState>>, StepError> {
        (self.exported, self.snapshot) = (exported, exported.then(Snapshot::default));
        let model = self.model;
        let mut state = self.system.separate(first, self.time(0))?.unwrap_or_else(|| first.clone());
        let mut increment = self.next_increment(&state, 0, self.control.holds.is_empty());
        loop {
            let [now, end] = increment.ticks;
            let (cause, body) = match self.equilibrate(&state, increment) {
                Ok((reached, forces, has_stayed)) => {
                    let keeps = has_stayed && increment.is_damped_after_failure();
                    self.control.halvings =
                        self.control.halvings.saturating_sub(u32::from(increment.failures == 0 || keeps));
                    if end == TICKS {
                        let (mut reached, forces) = self.check_stability(reached, forces)?;
                        reached.apply_flows(model, self.steps_taken, first);
                        return Ok(Some(StepResult {
                            state: reached,
                            control: self.control,
                            forces,
                            snapshot: self.snapshot,
                            modes: None,
                        }));
                    }
                    state =
                        if end > 0 { self.system.separate(&reached, self.time(end))? } else { None }.unwrap_or(reached);
                    let next = self.next_increment(&state, end, end == 0);
                    increment = if keeps { Increment { travel: increment.travel, ..next } } else { next };
                    continue;
                }
                Err(Setback::Cancelled) => return Ok(None),
                // What holds a body, such as the friction of a clamp, may only have built up by the end of the step.
                Err(Setback::Failed(StepError::Unheld(_) | StepError::LimitPoint { .. }))
                    if increment.travel == Travel::Seating && end < TICKS =>
                {
                    increment.ticks[1] = TICKS;
                    continue;
                }
                Err(Setback::Failed(error)) if increment.is_prolonged() && !error.is_of_the_machine() => {
                    (Rejection::Runaway, None)
                }
                Err(Setback::Failed(error)) => {
                    self.system.report.inverted = state.inversions(model);
                    return Err(error);
                }
                Err(Setback::Rejected(cause, body)) => (cause, body),
            };
            let place = body.map(|body| format!(" at `{}`", model.bodies[body].name)).unwrap_or_default();
            let (time, length) = (self.time(now), self.time(end) - self.time(now));
            tracing::debug!("t = {time:.9}: an increment of {length:.3e} is taken again: {cause}{place}");
            (increment.failures, increment.ran_away) =
                (increment.failures + 1, body.filter(|_| cause == Rejection::Runaway));
            if end - now > 1 {
                self.control.halvings = LIKELY_HALVINGS - (end - now - 1).ilog2();
                increment.travel = if increment.is_prolonged() { Travel::None } else { increment.travel };
                increment.ticks = self.next_increment(&state, now, false).ticks;
            } else {
                increment.travel =
                    if body.is_none_or(|body| is_supported(model, body)) { Travel::All } else { Travel::Loose };
            }
        }
    }

    /// Until a body has come to rest under some force, nothing tells what holds it. So a stage `seats` its bodies first:
    /// under the loads at its start, and then under those of the shortest increment.
    fn next_increment(&self, state: &State, now: u32, seats: bool) -> Increment {
        let (model, holds) = (self.model, &self.control.holds);
        let mut loose =
            free_bodies(model, state).filter(|&body| seats && !is_supported(model, body) && !self.is_seated(body));
        let length = TICKS >> self.control.halvings.min(LIKELY_HALVINGS);
        let (end, travel) = if loose.clone().next().is_none() {
            // Increments end on multiples of their length, and at the break points of tables.
            (((now / length + 1) * length).min(self.next_break(now)), Travel::None)
        } else {
            let loads = applied(model, self.system.controls, state, self.time(now)).ok().filter(|_| holds.is_empty());
            (now + u32::from(!loads.is_some_and(|loads| loose.any(|body| loads[body] > 0.0))), Travel::Seating)
        };
        Increment { ticks: [now, end], travel, failures: 0, ran_away: None }
    }

    fn is_seated(&self, body: usize) -> bool {
        self.control.holds.get(body).is_some_and(|hold| hold.force > 0.0)
    }

    /// It takes a factorization, so large models have it only at the end of the stage, or once a solid has softened.
    fn check_stability(&mut self, state: State, forces: Forces) -> Result<(State, Forces), StepError> {
        let (model, time) = (self.model, self.time(TICKS));
        let is_due = model.dofs() <= FEW_DOFS || self.has_softened || model.stage().ends_after(self.steps_taken);
        if self.control.is_unstable || !is_due || (0..model.bodies.len()).any(|body| model.bodies.is_grain(body)) {
            return Ok((state, forces));
        }
        let Some(body) = self.unstable_body(&state)? else { return Ok((state, forces)) };
        // A turn that nothing holds has only the stiffness of the error in the stresses, which one more trial squares.
        if model.bodies[body].has_supports() && !is_supported(model, body) && state.contact_results.is_empty() {
            let again = Increment { ticks: [TICKS; 2], travel: Travel::None, failures: 0, ran_away: None };
            if let Ok((closer, forces, true)) = self.equilibrate(&state, again)
                && self.unstable_body(&closer)?.is_none()
            {
                return Ok((closer, forces));
            }
        }
        self.system.report.findings.push(Finding::Unstable { body: model.bodies[body].name.clone(), time });
        self.control.is_unstable = true;
        Ok((state, forces))
    }

    fn unstable_body(&mut self, state: &State) -> Result<Option<usize>, StepError> {
        let (model, time, holds) = (self.model, self.time(TICKS), &self.control.holds);
        unstable_body(self.system, state, time, |body| slack(model, body, holds[body].force))
    }

    fn time(&self, ticks: u32) -> f64 {
        self.model.stage().time(self.steps_taken, f64::from(ticks) / f64::from(TICKS))
    }

    /// The tick that is the nearest to the next break point of a table, or to the next reversal of any function.
    fn next_break(&self, now: u32) -> u32 {
        let tick = self.model.step / f64::from(TICKS);
        let corner = self.system.controls.next_break(self.model, self.time(now) + tick / 2.0);
        let corner = corner.map_or(TICKS, |time| ((time - self.time(0)) / tick).round() as u32).clamp(now + 1, TICKS);
        let times = Vec::from_iter((now..=corner).map(|ticks| self.time(ticks)));
        self.system.controls.reversal(self.model, &times).map_or(corner, |at| now + at as u32)
    }

    /// The state and the forces in equilibrium at the end of an increment, and whether all bodies have stayed in place.
    fn equilibrate(&mut self, start: &State, increment: Increment) -> Result<(State, Forces, bool), Setback> {
        let (model, Increment { ticks, travel, .. }) = (self.model, increment);
        let is_damped = travel != Travel::None;
        let ([from, to], length) = (ticks.map(|ticks| self.time(ticks)), ticks[1] - ticks[0]);
        let loads = applied(model, self.system.controls, start, to)?;
        let may_move = |body: usize| match travel {
            Travel::None => false,
            Travel::Seating => !is_supported(model, body) && !self.is_seated(body),
            Travel::Loose => !is_supported(model, body),
            Travel::All => true,
        };
        let mut dampers = Dampers::new(model, start, &self.control.holds, &loads, may_move);
        let mut span = Span { start: from, end: to, h: dampers.h, share: f64::from(length.max(1)) / f64::from(TICKS) };
        let (mut latest, mut slipped, mut troubles): (Option<State>, _, _) = (None, None, Vec::new());
        let (mut may_repeat, mut has_jammed) = (true, false);
        for relaxations in 0.. {
            // The trials' path is the damping's doing, and no part of the loading.
            latest.iter_mut().for_each(|latest| latest.reopen_flow(start));
            let mut trial = self.try_damped(latest.as_ref().unwrap_or(start), span, &mut dampers, increment)?;
            dampers.record(&movements(model, &trial, span.h));
            let softened =
                trial.softened.iter().copied().find(|&body| increment.may_be_halved() && is_supported(model, body));
            if let Some(body) = softened {
                self.has_softened = true;
                return Err(Setback::Rejected(Rejection::Softening, Some(body)));
            } else if let Some(body) = dampers.dragged().filter(|_| !is_damped && relaxations == 0) {
                return Err(Setback::Rejected(Rejection::Runaway, Some(body)));
            } else if let Some(body) = dampers.thrown(&self.control.holds).filter(|_| !is_damped) {
                return Err(Setback::Rejected(Rejection::Runaway, Some(body)));
            } else if dampers.have_moved() && increment.is_prolonged() {
                return Err(Setback::Rejected(Rejection::Runaway, None));
            }
            book_losses(&mut trial, !is_damped && !model.lets_go_at(from));
            has_jammed |= trial.has_jammed;
            trial.state.halt();
            let slipped = slipped.get_or_insert_with(|| trial.state.contact_results.clone());
            // What a later trial solves anew does no harm.
            troubles.retain(|&cause| cause == Rejection::Geometry);
            troubles.extend(trial.troubles.iter().map(|trouble| trouble.0));
            let tolerance = trial.balances.iter().map(|balance| balance.tolerance).fold(0.0, f64::max);
            let unsettled = dampers.unsettled(&trial.state, tolerance);
            // A trial that starts at rest is easier, so one that fell short is followed by another.
            let fell_short =
                troubles.iter().any(|cause| matches!(cause, Rejection::Solver | Rejection::Jam | Rejection::Travel));
            if unsettled.is_none() && fell_short && std::mem::take(&mut may_repeat) {
                (latest, span.start) = (Some(trial.state), to);
                continue;
            }
            let Some(unsettled) = unsettled else {
                ContactResult::keep_slipping(&mut trial.state.contact_results, slipped);
                trial.state.ledger.dissipated = trial.state.ledger.dissipated.max(start.ledger.dissipated);
                let earlier = applied(model, self.system.controls, start, from)?;
                self.system.report.jammed_substeps += usize::from(has_jammed);
                let (state, forces) = self.accept(trial, &troubles, (&dampers, &earlier), increment);
                return Ok((state, forces, !dampers.have_moved()));
            };
            let is_lost = relaxations >= MOST_RELAXATIONS || !trial.state.inversions(model).is_empty();
            if !is_damped && relaxations >= FEW_RELAXATIONS {
                return Err(Setback::Rejected(Rejection::Runaway, Some(unsettled)));
            } else if let Some(body) = dampers.escaped(extent(model, start)).or(is_lost.then_some(unsettled)) {
                return Err(if is_damped {
                    self.without_equilibrium(body, from).into()
                } else {
                    Setback::Rejected(Rejection::Runaway, Some(body))
                });
            }
            dampers.adapt();
            let separated = if to > 0.0 { self.system.separate(&trial.state, to)? } else { None };
            (latest, span.start) = (separated.or(Some(trial.state)), to);
        }
        unreachable!("the relaxations have no last one")
    }

    /// One trial. In a damped increment, the damping is stiffened until it does not diverge.
    fn try_damped(
        &mut self,
        state: &State,
        span: Span,
        dampers: &mut Dampers,
        increment: Increment,
    ) -> Result<Trial, Setback> {
        let (mut culprit, mut regularized, mut has_jammed) = (None, BTreeSet::new(), false);
        let bodies = &self.model.bodies;
        // Where no shorter increment can end a jam, stiffer damping and then softer contacts may.
        let is_of_solver = |cause| match cause {
            Rejection::Jam => increment.ticks[1] - increment.ticks[0] > 1,
            _ => matches!(cause, Rejection::Solver | Rejection::Budget),
        };
        for stiffenings in 0..=STIFFENINGS {
            if (self.watch)(span.start).is_break() {
                return Err(Setback::Cancelled);
            }
            let may_shorten = |cause: Rejection, _: Option<usize>| match cause {
                _ if is_of_solver(cause) => increment.may_be_halved() && increment.failures < cause.halvings(),
                // The next trial finds the point anew.
                Rejection::Travel if increment.travel != Travel::None => false,
                _ => stiffenings < STIFFENINGS,
            };
            let (scheme, exported) = (&dampers.scheme(), self.exported);
            let request = Request { span, scheme, may_shorten: &may_shorten, regularized: &regularized, exported };
            match self.system.try_step(state, &request) {
                Ok(trial)
                    if trial
                        .troubles
                        .iter()
                        .any(|(cause, _)| matches!(cause, Rejection::Equilibrium | Rejection::Runaway)) =>
                {
                    break;
                }
                Ok(trial) => return Ok(Trial { has_jammed: trial.has_jammed || has_jammed, ..trial }),
                Err(Stop::Failed(error)) => return Err(error.into()),
                Err(Stop::Diverged { cause, body, .. }) if increment.travel == Travel::None || is_of_solver(cause) => {
                    return Err(Setback::Rejected(cause, body));
                }
                Err(Stop::Diverged { cause, body, jammed }) => {
                    has_jammed |= cause == Rejection::Jam;
                    regularized.extend(jammed.into_iter().filter(|_| stiffenings >= UNREGULARIZED));
                    tracing::debug!("t = {:.9}: a trial is taken again with more damping: {cause}", span.start);
                    dampers.stiffen(|other| match body {
                        Some(body) if cause == Rejection::Runaway && stiffenings == 0 => body == other,
                        Some(body) if cause != Rejection::Runaway && stiffenings < OWN_STIFFENINGS => {
                            bodies.mechanisms[body] == bodies.mechanisms[other]
                        }
                        _ => true,
                    });
                    culprit = body.or(culprit);
                }
            }
        }
        let body = culprit.or(free_bodies(self.model, state).next()).unwrap_or_default();
        Err(StepError::LimitPoint { body: self.model.bodies[body].name.clone(), time: span.start }.into())
    }

    fn without_equilibrium(&self, body: usize, time: f64) -> StepError {
        let name = self.model.bodies[body].name.clone();
        match self.is_seated(body) && time > self.model.stage().start {
            true => StepError::LimitPoint { body: name, time },
            false => StepError::Unheld(name),
        }
    }

    fn accept(
        &mut self,
        trial: Trial,
        troubles: &[Rejection],
        (dampers, earlier): (&Dampers, &[f64]),
        increment: Increment,
    ) -> (State, Forces) {
        let (model, time, before) = (self.model, self.time(increment.ticks[0]), &self.control.holds);
        let is_shortest = increment.ticks[1] - increment.ticks[0] == 1 && increment.travel != Travel::Seating;
        let (snapped, report) = (dampers.snapped(before, earlier).filter(|_| is_shortest), &mut self.system.report);
        report.findings.extend(snapped.map(|body| Finding::Snap { body: model.bodies[body].name.clone(), time }));
        let ejected = dampers.ejected(before).filter(|&body| snapped != Some(body) && !model.bodies.is_jointed(body));
        report.findings.extend(ejected.map(|body| Finding::Ejection { body: model.bodies[body].name.clone(), time }));
        if let Some((body, angle)) = dampers.turned().next().filter(|_| increment.travel == Travel::Seating) {
            let (is_pinned, degrees) = (model.bodies[body].has_supports(), angle.to_degrees());
            report.findings.push(Finding::Turn { body: model.bodies[body].name.clone(), degrees, is_pinned });
        }
        report.convergence_failure =
            report.convergence_failure.or(troubles.iter().find_map(|cause| cause.convergence_failure()));
        (report.substeps, report.error) = (report.substeps + 1, report.error.max(trial.error));
        self.control.holds = dampers.holds(before, increment.ran_away);
        let mut forces = Forces::zero(model);
        forces.add(&trial.impulses, &trial.state.contact_results, 1.0, dampers.h);
        self.snapshot.iter_mut().zip(trial.snapshot).for_each(|(kept, latest)| kept.challenge(latest));
        (trial.state, forces)
    }
}

/// All that a trial loses counts as dissipated: what the damping takes would have been kinetic energy. A trial may overshoot
/// uphill, so only the sum over an increment must be positive. One that `follows_loads` takes its work with the last forces,
/// which errs by up to half of it, unless they pass through zero.
fn book_losses(trial: &mut Trial, follows_loads: bool) {
    for island in &trial.balances {
        let unbooked = island.work - island.change - island.damped - island.dissipated;
        let most = if follows_loads { island.work.abs() / 2.0 } else { 0.0 };
        let (ledger, error) = (&mut trial.state.ledger, unbooked.clamp(-most, most));
        (ledger.work, ledger.dissipated) = (ledger.work - error, ledger.dissipated + unbooked - error);
    }
}

/// The diagonal of a box around all bodies, and the points of their planes.
fn extent(model: &Model, state: &State) -> f64 {
    let corners =
        state.bodies.iter().filter_map(|cached| cached.collider.bounds()).flat_map(|bounds| [bounds.min, bounds.max]);
    let markers = model.mechanism.named().iter().flat_map(|joint| &joint.markers);
    let points = markers.map(|marker| marker.place(|body| &state.bodies[body]).frame.point);
    let bounds = Bounds::around(corners.chain(points).chain(state.bodies.iter().map(|cached| cached.state.centre)));
    (bounds.max - bounds.min).norm()
}
