//! One trial of a sub-step. It changes nothing but caches, and leaves it to the controller what to make of the result.
//!
//! Iterations of one Newton loop find the mean velocities, and with them the positions. A projection then finds the
//! velocities at the end, and each island's energy balance tells how well the step kept its energy.

mod ending;
mod energy_balance;
mod events;
mod factorized;
mod feedback;
mod flows;
mod impacts;
mod inertia;
mod islands;
mod iterative;
mod joints;
mod motion_task;
mod motions;
mod newton;
mod placing;
mod precision;
mod prediction;
mod projection;
mod separation;
mod snapshot;
mod state;
mod task;
mod tolerance;
mod trial;

pub use energy_balance::EnergyBalance;
pub use feedback::Feedback;
pub use flows::Counters;
pub use islands::Workspaces;
pub use placing::{BodyChange, Misplaced};
pub(crate) use separation::{separation_aim, separation_tolerance};
pub use snapshot::Snapshot;
pub use state::{Forces, Impulses, Ledger, Memory, State};
pub use task::Rhos;

use crate::integrator::Scheme;
use crate::model::{Controls, Model};
use crate::report::timed;
use crate::signal::Span;
use crate::{Phases, Rejection, Report, StepError};
use prediction::Prediction;
use std::collections::BTreeSet;
use trial::TrialStep;

/// Rows or bodies in one task.
const CHUNK: usize = 1024;

/// What all trials share: the model, the caches, and the count of their effort.
pub struct System<'a> {
    pub model: &'a Model,
    pub controls: &'a Controls,
    /// The probes that those read, if they read any.
    pub feedback: Option<&'a Feedback<'a>>,
    pub workspaces: &'a mut Workspaces,
    pub phases: &'a mut Phases,
    pub report: Report,
}

pub struct Request<'a> {
    pub span: Span,
    pub scheme: &'a Scheme,
    /// Whether a shorter step may be tried for a cause, at a body if it has one. If not, the trial goes on in spite of it.
    pub may_shorten: &'a (dyn Fn(Rejection, Option<usize>) -> bool + Sync),
    /// The bodies whose contacts are regularized, since friction has jammed them against their joints.
    pub regularized: &'a BTreeSet<usize>,
    /// Whether its problems are kept, to be exported.
    pub exported: bool,
}

pub struct Trial {
    pub state: State,
    pub balances: Vec<EnergyBalance>,
    pub impulses: Impulses,
    /// The largest error of its last solves.
    pub error: f64,
    /// What it went on in spite of, and at which body.
    pub troubles: Vec<(Rejection, Option<usize>)>,
    /// Whether friction jammed a body, so that an impact was taken as plastic or contacts were regularized.
    pub has_jammed: bool,
    /// The solids whose tangent ceased to be positive on the way.
    pub softened: Vec<usize>,
    /// The last iteration or the projection, whichever was harder.
    pub snapshot: Option<Snapshot>,
}

/// Why there is no trial.
pub enum Stop {
    Diverged {
        cause: Rejection,
        body: Option<usize>,
        /// The bodies of its island, if friction may have jammed them against their joints.
        jammed: Vec<usize>,
    },
    /// No shorter step would help.
    Failed(StepError),
}

impl<E: Into<StepError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl System<'_> {
    pub fn try_step(&mut self, state: &State, request: &Request) -> Result<Trial, Stop> {
        if let Some(feedback) = self.feedback {
            return self.close_the_loop(feedback, state, request);
        }
        let prediction = timed(&mut self.phases.update, || Prediction::new(self.model, &state.bodies, request))?;
        let mut trial = TrialStep::start(self, state, request, prediction.about())?;
        let outcome = trial.settle()?;
        trial.finish(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Vec3;
    use crate::compile::over_a_floor;
    use crate::integrator::Method;
    use serde_json::{Value, json};

    fn cube(name: &str, x: f64, speed: f64, spin: f64) -> Value {
        json!({
            "name": name, "mass": 2, "shape": { "type": "box", "size": [1, 1, 1] }, "position": [x, 0, 0.5],
            "velocity": [speed, 0, 0], "angular_velocity": [0, 0, spin],
        })
    }

    /// Two trials of the first step, which share their caches.
    fn trials(bodies: &[Value]) -> [Result<Trial, Stop>; 2] {
        let (model, states) = &over_a_floor(bodies);
        let methods = vec![Method::Midpoint; states.len()];
        let scheme = &Scheme { methods, theta: 0.5, linkages: model.bodies.linkages.clone(), dampings: Vec::new() };
        let span = Span { start: 0.0, end: 0.1, h: 0.1, share: 1.0 };
        let request =
            Request { span, scheme, may_shorten: &|_, _| true, regularized: &BTreeSet::new(), exported: false };
        let (controls, workspaces, phases) =
            (&Controls::new(model), &mut Workspaces::default(), &mut Phases::default());
        let mut system = System { model, controls, feedback: None, workspaces, phases, report: Report::default() };
        [(); 2].map(|()| system.try_step(&State::new(model, states.clone()), &request))
    }

    #[test]
    fn a_trial_changes_only_caches_and_gives_each_island_its_energy_balance() {
        let [Ok(first), Ok(second)] = trials(&[cube("resting", -5.0, 0.0, 0.0), cube("sliding", 0.0, 1.0, 0.0)]) else {
            panic!("a trial failed")
        };
        assert_eq!(first.state.contact_results, second.state.contact_results);
        let (sliding, force) =
            (&first.state.bodies[2].state, first.state.contact_results.iter().map(|result| result.force).sum::<Vec3>());
        assert!((sliding.velocity.x - 0.95).abs() < 1e-5 && (sliding.centre.x - 0.0975).abs() < 1e-6);
        assert!((force.abs() - Vec3::new(1.0, 0.0, 4.0)).norm() < 1e-4);
        let [resting, sliding] = &first.balances[..] else { panic!("the floor joins no islands") };
        assert!(resting.dissipated < 1e-9 && (sliding.dissipated - 0.0975).abs() < 1e-5);
    }

    #[test]
    fn a_trial_that_turns_too_far_names_its_cause_and_its_body() {
        let [trial, _] = trials(&[cube("resting", -5.0, 0.0, 0.0), cube("top", 0.0, 0.0, 10.0)]);
        assert!(matches!(trial, Err(Stop::Diverged { cause: Rejection::RotationLimit, body: Some(2), .. })));
    }
}
