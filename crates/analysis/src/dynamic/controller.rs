//! Covers one step of the model with sub-steps. It accepts each trial, tries again with a shorter one or another method,
//! or stops.

use super::errors::{Errors, bouncing_length, forced_length, resolving_length};
use super::state::ControllerState;
use super::yielding::Borne;
use crate::step_result::StepResult;
use flexcone_mechanics::constants::{
    GROWTH, IMPACT_APPROACH, LOCATED_IMPACT, OPEN_HALVINGS, PULSE_SAMPLES, SAFETY, SHORTEST_SHARE, SLIVER,
    SURE_HALVINGS, UNSOLVED_HALVINGS,
};
use flexcone_mechanics::integrator::{Method, Scheme};
use flexcone_mechanics::model::Model;
use flexcone_mechanics::report::{Rejection, StepError, timed};
use flexcone_mechanics::signal::{Span, break_points};
use flexcone_mechanics::step::{EnergyBalance, Forces, Request, Snapshot, State, Stop, System, Trial};
use std::collections::{BTreeMap, BTreeSet};

/// Is told the time that a step has reached, between its trials, and may cancel it.
pub type Watch<'a> = &'a mut (dyn FnMut(f64) -> std::ops::ControlFlow<()> + Send);

/// Times that differ by less than this share of a step are the same.
const SAME_TIME: f64 = 1e-9;
/// A formula's peak is placed among so many times in a step.
const PEAK_SAMPLES: usize = 1024;

/// A time within the step that no sub-step crosses, as a share of the step.
#[derive(Clone, Copy)]
struct Mark {
    at: f64,
    /// How often the sub-steps before it have been halved.
    halvings: u32,
}

enum Decision {
    Accept(Vec<Errors>),
    Retry,
}

pub(crate) struct Controller<'a, 's> {
    system: &'a mut System<'s>,
    model: &'s Model,
    watch: Watch<'a>,
    steps_taken: u64,
    control: ControllerState,
    /// How far the step has got, and the marks ahead, the nearest last.
    now: f64,
    marks: Vec<Mark>,
    /// The length of the present sub-step, as a share of the step.
    share: f64,
    /// The highest angular frequency of the formulas, and the longest sub-step that follows them.
    forcing: f64,
    longest: f64,
    /// Causes that the shortest sub-step did not cure, and for which none is tried again in this step: at each body of
    /// their islands, and at none in particular.
    incurable: BTreeSet<(Rejection, Option<usize>)>,
    /// The same for a gain of energy, as a multiple of what is allowed, under the first body of its island.
    tolerated_gains: BTreeMap<usize, f64>,
    /// What each island has gained and lost with no cause in this step, over what a step may.
    energy_errors: BTreeMap<(Rejection, usize), f64>,
    regularized: BTreeSet<usize>,
    borne: Borne,
    /// The bodies that take the present sub-step of the θ-method by implicit Euler.
    damped: Vec<usize>,
    cancelled: bool,
}

impl<'a, 's> Controller<'a, 's> {
    pub fn new(system: &'a mut System<'s>, control: &ControllerState, steps_taken: u64, watch: Watch<'a>) -> Self {
        Self {
            model: system.model,
            system,
            watch,
            steps_taken,
            control: control.clone(),
            now: 0.0,
            marks: vec![Mark { at: 1.0, halvings: 0 }],
            share: 0.0,
            forcing: 0.0,
            longest: f64::INFINITY,
            incurable: BTreeSet::new(),
            tolerated_gains: BTreeMap::new(),
            energy_errors: BTreeMap::new(),
            regularized: BTreeSet::new(),
            borne: Borne::default(),
            damped: Vec::new(),
            cancelled: false,
        }
    }

    /// `None` if the watch asked to stop.
    pub fn advance(mut self, first: &State, exported: bool) -> Result<Option<StepResult<ControllerState>>, StepError> {
        let (model, mut forces) = (self.model, Forces::zero(self.model));
        let (mut latest, mut snapshot) =
            (self.system.separate(first, self.time(0.0))?, exported.then(Snapshot::default));
        if model.theta.is_none() {
            self.control.take_in(model, first);
            self.follow_formulas();
        }
        // The bodies that have been static throughout.
        let mut resting: Vec<usize> = self.control.histories.keys().copied().collect();
        while let Some(&Mark { halvings, .. }) = self.marks.last().filter(|_| !self.cancelled) {
            let (state, mut scheme, end) =
                (latest.as_ref().unwrap_or(first), self.control.scheme(model), self.next_end());
            self.damped.iter().for_each(|&body| scheme.methods[body] = Method::Heap);
            let span =
                Span { start: self.time(self.now), end: self.time(end), h: self.share * model.step, share: self.share };
            let may_shorten =
                |cause: Rejection, body| halvings < cause.halvings() && !self.incurable.contains(&(cause, body));
            let request =
                Request { span, scheme: &scheme, may_shorten: &may_shorten, regularized: &self.regularized, exported };
            let mut trial = match self.system.try_step(state, &request) {
                Ok(trial) => trial,
                Err(Stop::Failed(cause)) => {
                    self.system.report.inverted = state.inversions(model);
                    return Err(cause);
                }
                Err(Stop::Diverged { cause, body, jammed }) => {
                    if halvings >= if cause == Rejection::Jam { UNSOLVED_HALVINGS } else { OPEN_HALVINGS } {
                        self.regularized.extend(jammed);
                    }
                    self.halve(end, cause, body);
                    continue;
                }
            };
            let Decision::Accept(errors) = self.judge(state, &mut trial, &scheme, end) else { continue };
            self.accept(state, &trial, errors, end);
            let update = &mut self.system.phases.update;
            timed(update, || forces.add(&trial.impulses, &trial.state.contact_results, self.share, model.step));
            resting.retain(|&body| scheme.methods[body] == Method::Static);
            if self.marks.is_empty() && !resting.is_empty() {
                forces.take_last(model, &resting, &trial.impulses, &trial.state);
            }
            snapshot.iter_mut().zip(trial.snapshot).for_each(|(kept, latest)| kept.challenge(latest));
            let separated =
                if self.marks.is_empty() { None } else { self.system.separate(&trial.state, self.time(end))? };
            latest = separated.or(Some(trial.state));
        }
        let Some(state) = latest.filter(|_| self.marks.is_empty()) else { return Ok(None) };
        Ok(Some(StepResult { state, control: self.control, forces, snapshot, modes: None }))
    }

    /// Shortens the sub-steps for a wave or a pulse that the history is too coarse for, and ends one at its first peak.
    /// What even they would miss gets break points, unless the shortest sub-steps are fewer.
    fn follow_formulas(&mut self) {
        let (model, controls, span) = (self.model, self.system.controls, [self.time(0.0), self.time(1.0)]);
        self.forcing = controls.frequency(model, span);
        self.longest = forced_length(model, self.forcing);
        let transients = controls.transients(model, span, (model.step / PULSE_SAMPLES as f64).min(self.longest / 2.0));
        let (most, instant) = (model.accuracy.recip() as usize, self.instant());
        let times = break_points(&transients, span, instant * model.step).take(most);
        let mut ends = Vec::from_iter(times.map(|time| (time - span[0]) / model.step));
        if ends.len() == most {
            (ends, self.longest) = (Vec::new(), model.shortest_substep());
        }
        if self.longest < model.step {
            let share = |at: usize| at as f64 / PEAK_SAMPLES as f64;
            let times = Vec::from_iter((0..=PEAK_SAMPLES).map(|at| self.time(share(at))));
            ends.extend(controls.reversal(model, &times).map(share));
        }
        ends.sort_by(f64::total_cmp);
        ends.dedup_by(|later, earlier| *later - *earlier < instant / 2.0);
        ends.into_iter().rev().for_each(|at| self.mark(at, 0));
    }

    /// The least share of a step by which two times differ, whatever their rounding.
    fn instant(&self) -> f64 {
        SAME_TIME.max(1e-14 * (self.steps_taken as f64 + self.model.stage().start / self.model.step))
    }

    fn time(&self, share: f64) -> f64 {
        self.model.stage().time(self.steps_taken, share)
    }

    /// Divides the time to the next mark or break point evenly.
    fn next_end(&mut self) -> f64 {
        let (model, mut stop) = (self.model, self.marks.last().map_or(1.0, |mark| mark.at));
        let mut count = 1.0;
        if model.theta.is_none() {
            let soon = self.time(self.now + self.instant());
            let corner = self.system.controls.next_break(model, soon);
            let (start, taken) = (model.stage().start, self.steps_taken - model.stage().before);
            let corner = corner.map(|time| (time - start) / model.step - taken as f64);
            stop = corner.filter(|&corner| corner < stop - SAME_TIME && corner > self.now).unwrap_or(stop);
            let wanted = self.control.wanted.unwrap_or(model.step).min(self.longest);
            count = ((stop - self.now) * model.step / wanted - SAME_TIME).ceil().max(1.0);
        }
        // The same length to the last digit lets factors serve again.
        let share = (stop - self.now) / count;
        if (share - self.share).abs() > 1e-12 * share {
            self.share = share;
        }
        if count == 1.0 { stop } else { self.now + self.share }
    }

    fn tell(&mut self) {
        let time = self.time(self.now);
        self.cancelled |= (self.watch)(time).is_break();
    }

    fn reject(&mut self, cause: Rejection, body: Option<usize>) {
        let place = || body.map(|body| format!(" at `{}`", self.model.bodies[body].name)).unwrap_or_default();
        let (time, length) = (self.time(self.now), self.share * self.model.step);
        tracing::debug!("t = {time:.9}: a sub-step of {length:.3e} is taken again: {cause}{}", place());
        self.tell();
    }

    fn mark(&mut self, at: f64, further: u32) {
        let halvings = self.marks.last().map_or(0, |mark| mark.halvings) + further;
        self.marks.push(Mark { at, halvings });
    }

    fn halve(&mut self, end: f64, cause: Rejection, body: Option<usize>) {
        self.reject(cause, body);
        // An event takes as many as it needs, and leaves those of failures untouched.
        self.mark(end, u32::from(cause != Rejection::Event));
        self.mark((self.now + end) / 2.0, 0);
    }

    /// Holds each island against its own bounds. The first cause to be found decides.
    fn judge(&mut self, state: &State, trial: &mut Trial, scheme: &Scheme, end: f64) -> Decision {
        let (model, h, balances) = (self.model, self.share * self.model.step, &trial.balances);
        let (control, states) = (&self.control, [state, &trial.state]);
        let of_island = |balance| Errors::new(model, control, scheme, balance, states, &self.borne, [h, self.forcing]);
        let errors: Vec<Errors> = timed(&mut self.system.phases.update, || balances.iter().map(of_island).collect());
        let each = balances.iter().zip(&errors);
        if model.theta.is_none()
            && (self.switch_methods(each.clone())
                || self.locate(balances, end)
                || self.bisect(balances, end)
                || self.shorten(each.clone()))
        {
            return Decision::Retry;
        }
        let tolerated = |balance: &EnergyBalance| self.tolerated_gains.get(&balance.bodies[0]).copied().unwrap_or(1.0);
        for (balance, ratios) in Vec::from_iter(each.filter(|(balance, ratios)| ratios.gain > tolerated(balance))) {
            // A gain that would make the step fall short is worth more halvings.
            let halvings = if ratios.surplus > 1.0 { SURE_HALVINGS } else { Rejection::Gain.halvings() };
            if self.share > 0.5_f64.powi(halvings as i32) {
                self.halve(end, Rejection::Gain, Some(balance.bodies[0]));
                return Decision::Retry;
            }
            // In a jam, joints' impulses run off, and their share at the end throws the bodies. Implicit Euler has none.
            if ratios.surplus > 1.0 && scheme.between(balance.bodies.iter().copied()).extrapolates() {
                self.reject(Rejection::Gain, Some(balance.bodies[0]));
                match model.theta {
                    None => self.control.set_method(&balance.bodies, Method::Heap),
                    Some(_) => self.damped.extend(&balance.bodies),
                }
                return Decision::Retry;
            }
            self.tolerated_gains.insert(balance.bodies[0], 2.0 * ratios.gain);
        }
        // Each of the shortest sub-steps is allowed more than its share, so their errors are summed.
        let is_short = self.share < SHORTEST_SHARE;
        for (balance, ratios) in balances.iter().zip(&errors) {
            for (cause, error, counts) in [
                (Rejection::Gain, ratios.surplus, ratios.gain > 1.0),
                (Rejection::Drift, ratios.deficit, ratios.drift > 1.0),
            ] {
                let key = (cause, balance.bodies[0]);
                if counts || is_short || (error < 0.0 && self.energy_errors.contains_key(&key)) {
                    let sum = self.energy_errors.entry(key).or_default();
                    *sum = (*sum + error).max(0.0);
                    trial.troubles.extend((*sum > 1.0).then_some((cause, Some(balance.bodies[0]))));
                }
            }
        }
        Decision::Accept(errors)
    }

    /// Returns whether a static step was taken where inertia plays a part.
    fn switch_methods<'t>(&mut self, each: impl Iterator<Item = (&'t EnergyBalance, &'t Errors)>) -> bool {
        let mut first = None;
        for (balance, _) in each.filter(|(_, errors)| !errors.is_static) {
            if self.control.of(balance).any(|(_, history)| history.method == Method::Static) {
                let method = if self.control.is_heap(balance) { Method::Heap } else { Method::Restart };
                self.control.set_method(&balance.bodies, method);
                if balance.is_forced && method == Method::Restart {
                    let resolving = resolving_length(self.model, balance);
                    self.control.wanted = Some(self.control.wanted.map_or(resolving, |wanted| wanted.min(resolving)));
                }
                first = first.or(Some(balance.bodies[0]));
            }
        }
        first.inspect(|&body| self.reject(Rejection::Inertia, Some(body))).is_some()
    }

    /// Puts a short sub-step around the first impact of a rigid island that has few. Returns whether there was one.
    /// For solids it would resolve just a part of the waves, and make their rebound erratic.
    fn locate(&mut self, balances: &[EnergyBalance], end: f64) -> bool {
        let width = self.model.accuracy;
        let few = |balance: &&EnergyBalance| !balance.has_solids && self.control.has_few_impacts(balance);
        let first = |balance: &EnergyBalance| Some((balance.impact? / self.model.step, balance.bodies[0]));
        let each = balances.iter().filter(few).filter_map(first);
        let Some((time, body)) =
            each.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| self.share > LOCATED_IMPACT * width)
        else {
            return false;
        };
        self.reject(Rejection::Impact, Some(body));
        // An estimate beyond the sub-step has missed an acceleration, and the next will be nearer.
        let before = if time < self.share { time - width / 2.0 } else { IMPACT_APPROACH * self.share };
        let before = if before < SLIVER * width { 0.0 } else { before };
        if time < self.share && self.now + before + (1.0 + SLIVER) * width < end {
            self.mark(self.now + before + width, 0);
        }
        if before > 0.0 {
            self.mark(self.now + before, 0);
        }
        true
    }

    /// Halves a sub-step that is too long for an event. Returns whether there was one.
    fn bisect(&mut self, balances: &[EnergyBalance], end: f64) -> bool {
        let model = self.model;
        let shortest = |balance: &EnergyBalance| match balance.has_solids && !balance.is_at_edge {
            true => resolving_length(model, balance),
            false => LOCATED_IMPACT * model.shortest_substep(),
        };
        let is_due = |balance: &&EnergyBalance| {
            balance.has_event
                && balance.impact.is_none()
                && self.share * model.step > shortest(balance)
                && self.control.has_few_impacts(balance)
        };
        let Some(balance) = balances.iter().find(is_due) else { return false };
        self.halve(end, Rejection::Event, Some(balance.bodies[0]));
        true
    }

    /// The length that an island's errors allow, and the one that bounds it.
    fn allowed(&self, balance: &EnergyBalance, errors: &Errors) -> (f64, Rejection) {
        let (model, h) = (self.model, self.share * self.model.step);
        let resolving = resolving_length(model, balance);
        // Only with friction may velocities jump, so that no sub-step would be short enough.
        let finest = if balance.may_jam { 1.0 } else { 0.5_f64.powi(SURE_HALVINGS as i32) };
        let shortest = model.shortest_substep().min(finest * model.step);
        let length = |ratio: f64, least: f64| (h / ratio.max(0.0).sqrt()).max(least);
        let (truncation, energy) =
            (length(errors.truncation, resolving), length(errors.drift.max(errors.gain), shortest));
        let (spin, bounce) =
            (errors.spin.max(errors.shifting), if self.control.is_heap(balance) { 0.0 } else { balance.bounce });
        let truncation = truncation.min(forced_length(model, spin)).min(bouncing_length(model, bounce));
        let truncation = truncation.min(length(errors.yielding, 0.5_f64.powi(SURE_HALVINGS as i32) * model.step));
        if truncation <= energy { (truncation, Rejection::Truncation) } else { (energy, Rejection::Drift) }
    }

    /// Returns whether an island's error is too large.
    fn shorten<'t>(&mut self, each: impl Iterator<Item = (&'t EnergyBalance, &'t Errors)>) -> bool {
        let h = self.share * self.model.step;
        let each = each.map(|(balance, errors)| (self.allowed(balance, errors), balance));
        let worst = each.min_by(|a, b| a.0.0.total_cmp(&b.0.0)).filter(|((length, _), _)| *length < h * (1.0 - 1e-6));
        let Some(((length, cause), balance)) = worst else { return false };
        self.reject(cause, Some(balance.bodies[0]));
        self.control.wanted = Some(self.with_margin(length.max(h / GROWTH.powi(2)), balance));
        true
    }

    /// There is no need of one where the length is that which resolves all that is visible.
    fn with_margin(&self, length: f64, balance: &EnergyBalance) -> f64 {
        let resolving = resolving_length(self.model, balance);
        (SAFETY * length).max(if length < resolving * (1.0 - 1e-6) { 0.0 } else { resolving.min(length) })
    }

    fn accept(&mut self, start: &State, trial: &Trial, errors: Vec<Errors>, end: f64) {
        let (model, h, report) = (self.model, self.share * self.model.step, &mut self.system.report);
        for &(cause, body) in &trial.troubles {
            if let Some(convergence_failure) = cause.convergence_failure() {
                report.convergence_failure.get_or_insert(convergence_failure);
                let is_own =
                    |balance: &&EnergyBalance| body.is_some_and(|body| balance.bodies.binary_search(&body).is_ok());
                let island = trial.balances.iter().filter(|_| cause.halvings() > 0).find(is_own);
                let bodies = island.into_iter().flat_map(|balance| &balance.bodies).map(|&body| Some(body));
                self.incurable.extend(bodies.chain([body, None]).map(|body| (cause, body)));
            }
        }
        report.substeps += 1;
        report.jammed_substeps += usize::from(trial.has_jammed);
        report.error = report.error.max(trial.error);
        if model.theta.is_none() {
            let last = self.control.wanted.unwrap_or(model.step);
            let mut wanted = (GROWTH * h).max(last).min(model.step);
            for (balance, mut errors) in trial.balances.iter().zip(errors) {
                // A sub-step that a mark cut short says little about a longer one.
                if h < last / GROWTH {
                    (errors.gain, errors.drift) = (0.0, 0.0);
                }
                wanted = wanted.min(self.with_margin(self.allowed(balance, &errors).0, balance));
                self.control.advance(model, balance, errors, h);
                self.borne.advance(model, balance, [start, &trial.state]);
            }
            self.control.wanted = Some(wanted);
        }
        self.now = end;
        self.damped.clear();
        self.marks.retain(|mark| mark.at > end);
        self.tell();
    }
}
