//! One trial of a sub-step. It changes nothing but caches, and leaves it to the controller what to make of the result.
//!
//! Passes of one Newton loop find the mean velocities, and with them the positions. A projection then finds the
//! velocities at the end, and each island's account tells how well the step kept its energy.

mod account;
mod attempt;
mod awake;
mod ending;
mod factorized;
mod flows;
mod islands;
mod joints;
mod motions;
mod passes;
mod prediction;
mod projection;
mod separation;
mod snapshot;
mod state;
mod swept;
mod task;
mod tolerance;

pub(crate) use account::Account;
pub(crate) use awake::with_a_thread_awake;
pub(crate) use flows::Tally;
pub(crate) use islands::Workspaces;
pub use snapshot::Snapshot;
pub(crate) use state::{Forces, Impulses, Ledger, Memory, State};
pub(crate) use task::Rhos;

use crate::function::Span;
use crate::model::{Controls, Model};
use crate::report::{out_of_range, timed};
use crate::scheme::Scheme;
use crate::{Cause, Phases, Report};
use attempt::Attempt;
use prediction::Prediction;
use std::collections::BTreeSet;

/// Rows or bodies in one task.
const CHUNK: usize = 1024;

/// What all trials share: the model, the caches, and the count of their effort.
pub(crate) struct System<'a> {
    pub model: &'a Model,
    pub controls: &'a Controls,
    pub workspaces: &'a mut Workspaces,
    pub phases: &'a mut Phases,
    pub report: Report,
}

pub(crate) struct Request<'a> {
    pub span: Span,
    pub scheme: &'a Scheme,
    /// Whether a shorter step may be tried for a cause. If not, the trial goes on in spite of it.
    pub may_shorten: &'a (dyn Fn(Cause) -> bool + Sync),
    /// The bodies whose contacts yield, since friction has locked them against their joints.
    pub yielding: &'a BTreeSet<usize>,
    /// Whether its problems are kept, to be exported.
    pub exported: bool,
}

pub(crate) struct Trial {
    pub state: State,
    pub accounts: Vec<Account>,
    pub impulses: Impulses,
    /// The largest error of its last solves.
    pub error: f64,
    /// What it went on in spite of.
    pub troubles: Vec<Cause>,
    /// Whether friction locked a body, so that an impact was taken as plastic or contacts yielded.
    pub locked: bool,
    /// The last pass or the projection, whichever was harder.
    pub snapshot: Option<Snapshot>,
}

/// Why there is no trial.
pub(crate) enum Stop {
    Diverged {
        cause: Cause,
        body: Option<usize>,
        /// The bodies of its island, if friction may have locked them against their joints.
        jammed: Vec<usize>,
    },
    /// No shorter step would help.
    Failed(String),
}

impl From<flexcone_solver::Error> for Stop {
    fn from(error: flexcone_solver::Error) -> Self {
        Self::Failed(out_of_range(error))
    }
}

impl System<'_> {
    pub fn try_step(&mut self, state: &State, request: &Request) -> Result<Trial, Stop> {
        let prediction = timed(&mut self.phases.update, || Prediction::new(self.model, &state.poses, request));
        let prediction = prediction.map_err(Stop::Failed)?;
        let mut attempt = Attempt::start(self, state, request, prediction.instants())?;
        let outcome = attempt.settle()?;
        attempt.finish(outcome)
    }
}
