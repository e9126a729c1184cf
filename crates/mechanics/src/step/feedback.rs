//! Loads and drives that read probes. Within a sub-step, each probe goes evenly from its value at the start to that at
//! the end, so feedback is as implicit as the scheme. Trials find the latter, mixed by the method of Anderson (1965).

use super::{Request, State, Stop, System, Trial};
use crate::Rejection;
use crate::constants::{FEEDBACK_TRIALS, STILLNESS};
use flexcone_spec::Line;
use nalgebra::{DMatrix, DVector};

/// Differences of earlier trials that repeat each other to this share are left out.
const DEPENDENT: f64 = 1e-8;

pub struct Feedback<'a> {
    /// In rising order, each with the value that stands for a motion by a body's size.
    pub columns: Vec<(&'a str, f64)>,
    /// Their values in a state.
    pub read: &'a (dyn Fn(&State) -> Vec<f64> + Sync),
}

impl System<'_> {
    pub(super) fn close_the_loop(
        &mut self,
        feedback: &Feedback,
        state: &State,
        request: &Request,
    ) -> Result<Trial, Stop> {
        let (model, span, columns) = (self.model, request.span, &feedback.columns);
        let scales = DVector::from_iterator(columns.len(), columns.iter().map(|column| column.1));
        let read = |state: &State| DVector::from_vec((feedback.read)(state));
        let (first, mut earlier) = (read(state), Vec::<[DVector<f64>; 2]>::new());
        let (mut guess, mut moving) =
            (first.clone(), (0..model.bodies.len()).filter_map(|body| model.bodies.moving(Some(body))));
        let has_midpoint = model.theta.is_none() && moving.any(|body| request.scheme.of(body).extrapolates());
        let mut rings = false;
        loop {
            let line = |column: &str| {
                let at = columns.partition_point(|other| other.0 < column);
                Line { times: [span.start, span.end], values: [first[at], guess[at]] }
            };
            let (controls, report) = (&self.controls.reading(model, &line), std::mem::take(&mut self.report));
            let mut open =
                System { model, controls, feedback: None, workspaces: self.workspaces, phases: self.phases, report };
            let outcome = open.try_step(state, request);
            self.report = open.report;
            let mut trial = outcome?;
            let found = read(&trial.state);
            let (miss, change) = ((&found - &guess).component_div(&scales), (&found - &first).component_div(&scales));
            // Later trials may differ by no more than the solver's error.
            let floor = STILLNESS * if earlier.len() < FEEDBACK_TRIALS / 2 { model.accuracy } else { 1.0 };
            let floor = if earlier.is_empty() { floor * STILLNESS } else { floor };
            let has_settled =
                miss.iter().zip(&change).all(|(miss, change)| miss.abs() <= model.accuracy * change.abs() + floor);
            // The second and third trials are a step of the power method for the gain of the loop. Below −1, the midpoint
            // rule would ring about the true motion.
            if let [[start, _], [second, _]] = &earlier[..] {
                let [given, returned] = [&guess - start, &found - second].map(|change| change.component_div(&scales));
                rings = has_midpoint && returned.dot(&given) < -given.norm_squared();
            }
            let is_last = has_settled || earlier.len() + 1 == FEEDBACK_TRIALS || !miss.sum().is_finite();
            let falls_short = rings || is_last && !has_settled;
            if falls_short && (request.may_shorten)(Rejection::Feedback, None) {
                return Err(Stop::Diverged { cause: Rejection::Feedback, body: None, jammed: Vec::new() });
            } else if is_last {
                trial.troubles.extend(falls_short.then_some((Rejection::Feedback, None)));
                return Ok(trial);
            }
            guess = mixed(&earlier[earlier.len().saturating_sub(columns.len())..], [&found, &miss]);
            earlier.push([found, miss]);
        }
    }
}

/// The blend of what the trials have `found` whose blend of their misses is least.
fn mixed(earlier: &[[DVector<f64>; 2]], latest @ [found, miss]: [&DVector<f64>; 2]) -> DVector<f64> {
    if earlier.is_empty() {
        return found.clone();
    }
    let differences = |part: usize| {
        DMatrix::from_fn(found.len(), earlier.len(), |row, trial| latest[part][row] - earlier[trial][part][row])
    };
    let (of_found, of_misses) = (differences(0), differences(1));
    let least = DEPENDENT * of_misses.amax();
    of_misses.svd(true, true).solve(miss, least).map_or(found.clone(), |weights| found - of_found * weights)
}
