//! What a step tells its caller.

use crate::constants::HALVINGS;
use std::ops::ControlFlow;
use std::time::Instant;

/// Why a step does not count as converged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Shortfall {
    /// The contact solver stopped above its tolerance.
    Solver,
    /// The elastic forces did not come into balance.
    Balance,
    /// The motion could not be shown to keep the bodies apart.
    Geometry,
    /// Some bodies gained energy that nothing gave them.
    Energy,
}

/// Why a trial of a sub-step was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Truncation,
    Drift,
    Gain,
    Impact,
    Inertia,
    Turning,
    Swinging,
    Open,
    Singular,
    Geometry,
    Balance,
    Locking,
    Solver,
    Budget,
}

impl Cause {
    /// How many times a sub-step is halved for it.
    pub(crate) fn halvings(self) -> u32 {
        match self {
            Self::Turning | Self::Swinging | Self::Open | Self::Singular => HALVINGS[0],
            Self::Geometry | Self::Balance | Self::Gain => HALVINGS[1],
            Self::Locking => HALVINGS[2],
            Self::Solver => HALVINGS[3],
            Self::Budget | Self::Truncation | Self::Drift | Self::Impact | Self::Inertia => 0,
        }
    }

    /// What it amounts to if the shortest sub-step has it too.
    pub(crate) fn shortfall(self) -> Option<Shortfall> {
        match self {
            Self::Turning | Self::Geometry => Some(Shortfall::Geometry),
            Self::Swinging | Self::Balance => Some(Shortfall::Balance),
            Self::Budget | Self::Locking | Self::Solver => Some(Shortfall::Solver),
            Self::Gain => Some(Shortfall::Energy),
            Self::Open | Self::Singular | Self::Truncation | Self::Drift | Self::Impact | Self::Inertia => None,
        }
    }
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Truncation => "the error in time is above the accuracy",
            Self::Drift => "the energy drifts by more than the accuracy",
            Self::Gain => "energy comes from nowhere",
            Self::Impact => "an impact is to be located",
            Self::Inertia => "inertia plays a part",
            Self::Turning => "a body near others turns too far",
            Self::Swinging => "joints swing a light body too fast",
            Self::Open => "the joints do not close",
            Self::Singular => "the joints are near a singular position",
            Self::Geometry => "surfaces may pass through each other",
            Self::Balance => "the forces do not come into balance",
            Self::Locking => "the solver fails where friction may lock a body",
            Self::Solver => "the solver misses its tolerance",
            Self::Budget => "the solver has used up its iterations",
        })
    }
}

/// What happens within a step.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A sub-step was accepted, and ends at this time.
    Advanced { time: f64 },
    /// A trial from this time is taken again, shorter or by another method. `body` is one of the island at fault.
    Retried { time: f64, length: f64, cause: Cause, body: Option<&'a str> },
}

/// Hears of each event, and may cancel the step.
pub type Watch<'a> = &'a mut (dyn FnMut(Event) -> ControlFlow<()> + Send);

/// Two bodies that overlap.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Overlap {
    pub bodies: [String; 2],
    pub depth: f64,
}

/// The elements of a solid that are inside out.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Inversion {
    pub body: String,
    /// Their numbers in the mesh file, or else counted from zero.
    pub elements: Vec<u64>,
}

impl std::fmt::Display for Inversion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "these elements of `{}` are inverted: {}", self.body, listed(&self.elements))
    }
}

/// The first few numbers, and how many more there are.
pub(crate) fn listed(labels: &[u64]) -> String {
    const SHOWN: usize = 10;
    let shown = labels.iter().take(SHOWN).map(u64::to_string).collect::<Vec<_>>().join(", ");
    if labels.len() > SHOWN { format!("{shown} and {} more", labels.len() - SHOWN) } else { shown }
}

/// The account of one step of the model, however it was split.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Report {
    /// Totals over all islands and passes, discarded attempts included.
    pub iterations: usize,
    pub factorizations: usize,
    /// The largest error of the solves that were kept.
    pub error: f64,
    pub substeps: usize,
    pub shortfall: Option<Shortfall>,
    /// Overlaps that this step found it could not remove.
    pub wedged: Vec<Overlap>,
    /// Those in which friction locked a body, so that its impact was taken as plastic or its contacts yielded.
    pub locked_substeps: usize,
    /// At the end of the step.
    pub inverted: Vec<Inversion>,
}

/// Why a step could not be taken at all.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The time that the step started from.
    pub time: f64,
    /// What went wrong, and the remedy.
    pub cause: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the step from t = {} failed: {}", self.time, self.cause)
    }
}

impl std::error::Error for Failure {}

/// Adds the remedy to a failure of the arithmetic.
pub(crate) fn out_of_range(cause: impl std::fmt::Display) -> String {
    format!("{cause}; check the loads, the velocities and their units")
}

/// Wall time in seconds, by phase.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Phases {
    /// Assembling and factorizing each body's block of H.
    pub assembly: f64,
    /// Finding contacts, and checking motions against them.
    pub collision: f64,
    /// Solving the islands' cone problems.
    pub solver: f64,
    /// Moving the bodies, and checking the balance of their forces.
    pub update: f64,
}

impl Phases {
    pub fn named(&self) -> [(&'static str, f64); 4] {
        [("assembly", self.assembly), ("collision", self.collision), ("solver", self.solver), ("update", self.update)]
    }
}

/// Adds the time that `work` takes to `total`.
pub(crate) fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed().as_secs_f64();
    result
}
