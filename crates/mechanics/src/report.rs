//! What a step tells its caller.

use crate::constants::{JAM_HALVINGS, LIKELY_HALVINGS, SOLVER_HALVINGS, SURE_HALVINGS};
use flexcone_support::listed;
use std::time::Instant;

/// Why a step does not count as converged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ConvergenceFailure {
    /// The contact solver stopped above its tolerance.
    Solver,
    /// The elastic forces did not come into balance.
    Equilibrium,
    /// The motion could not be shown to keep the bodies apart.
    Geometry,
    /// Some bodies gained or lost energy that nothing accounts for.
    Energy,
    /// The eigenvalues of a stage did not all converge.
    Modes,
    /// The probes that loads and drives read did not settle.
    Feedback,
    /// Joined bodies spin at different rates, so no axes make their small motion steady.
    Spin,
}

/// Why a trial of a sub-step was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Rejection {
    #[error("the error in time is above the accuracy")]
    Truncation,
    #[error("the energy drifts by more than the accuracy")]
    Drift,
    #[error("energy comes from nowhere")]
    Gain,
    #[error("an impact is to be located")]
    Impact,
    #[error("an event, such as a stop or an edge, is to be located")]
    Event,
    #[error("inertia plays a part")]
    Inertia,
    #[error("a body near others turns too far")]
    RotationLimit,
    #[error("joints swing a light body too fast")]
    GeometricStiffness,
    #[error("the joints do not close")]
    Open,
    #[error("the joints are near a singular position")]
    Singular,
    #[error("surfaces may pass through each other")]
    Geometry,
    #[error("a point of contact travels too far")]
    Travel,
    #[error("the forces do not come into balance")]
    Equilibrium,
    #[error("the probes that loads and drives read do not settle")]
    Feedback,
    #[error("a body moves too far for one static increment")]
    Runaway,
    #[error("a solid loses its stiffness")]
    Softening,
    #[error("the solver fails where friction may jam a body")]
    Jam,
    #[error("the solver misses its tolerance")]
    Solver,
    #[error("the solver has used up its iterations")]
    Budget,
}

impl Rejection {
    /// How many times a sub-step is halved for it.
    pub fn halvings(self) -> u32 {
        match self {
            Self::RotationLimit | Self::GeometricStiffness | Self::Open | Self::Singular => SURE_HALVINGS,
            Self::Geometry
            | Self::Travel
            | Self::Equilibrium
            | Self::Feedback
            | Self::Gain
            | Self::Runaway
            | Self::Softening => LIKELY_HALVINGS,
            Self::Jam => JAM_HALVINGS,
            Self::Solver => SOLVER_HALVINGS,
            Self::Budget | Self::Truncation | Self::Drift | Self::Impact | Self::Event | Self::Inertia => 0,
        }
    }

    /// What it amounts to if the shortest sub-step has it too.
    pub fn convergence_failure(self) -> Option<ConvergenceFailure> {
        match self {
            Self::RotationLimit | Self::Geometry => Some(ConvergenceFailure::Geometry),
            Self::GeometricStiffness | Self::Travel | Self::Equilibrium | Self::Runaway => {
                Some(ConvergenceFailure::Equilibrium)
            }
            Self::Budget | Self::Jam | Self::Solver => Some(ConvergenceFailure::Solver),
            Self::Feedback => Some(ConvergenceFailure::Feedback),
            Self::Gain | Self::Drift => Some(ConvergenceFailure::Energy),
            Self::Open
            | Self::Singular
            | Self::Truncation
            | Self::Impact
            | Self::Event
            | Self::Inertia
            | Self::Softening => None,
        }
    }
}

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
        write!(f, "these elements of `{}` are inverted: {}", self.body, listed(self.elements.iter()))
    }
}

/// The report of one step of the model, however it was split.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Report {
    /// Totals over all islands and iterations, discarded attempts included.
    pub iterations: usize,
    pub factorizations: usize,
    /// The largest error of the solves that were kept.
    pub error: f64,
    pub substeps: usize,
    pub convergence_failure: Option<ConvergenceFailure>,
    /// Overlaps that this step found it could not remove.
    pub interferences: Vec<Overlap>,
    /// Those in which friction jammed a body, so that its impact was taken as plastic or its contacts were regularized.
    pub jammed_substeps: usize,
    /// At the end of the step.
    pub inverted: Vec<Inversion>,
    /// The solves of all sub-steps, discarded ones included. No checkpoint keeps it.
    #[serde(skip)]
    pub newton_iterations: usize,
    /// What a stage found of the model's stability. No checkpoint keeps it.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Finding {
    #[error(
        "`{body}` passes a limit point at t = {time:.6}, and snaps through to another equilibrium; a dynamic stage \
         would show how it gets there"
    )]
    Snap { body: String, time: f64 },
    #[error(
        "`{body}` slips out of its contacts at t = {time:.6}, and then bears no load; give it friction or a support"
    )]
    Ejection { body: String, time: f64 },
    #[error(
        "the equilibrium at t = {time:.6} is unstable, and the least push would move `{body}` away from it; give it an \
         imperfection or a side load, or find its load factor with a buckling stage"
    )]
    Unstable { body: String, time: f64 },
    #[error("the model has only {found} of the {wanted} frequencies that `modes` asks for")]
    FewFrequencies { found: usize, wanted: usize },
    #[error(
        "the model has only {found} of the {wanted} load factors that `modes` asks for; beyond those, the loads stiffen the \
         model, or would strain it by more than one before it buckled"
    )]
    FewLoadFactors { found: usize, wanted: usize },
    #[error(
        "`{body}` is not held where it starts, and turns by {degrees:.0}° to reach an equilibrium; if it should stay, {}",
        if *is_pinned {
            "hold it at more places, or give the support of a beam or a shell `clamped = true`"
        } else {
            "it needs more friction or a support"
        }
    )]
    Turn { body: String, degrees: f64, is_pinned: bool },
    #[error(
        "`{body}` is deformed by {:.0}% of its size, and may have buckled already. The load factors are those of that \
         shape; for those of its first shape, lower the loads",
        100.0 * share
    )]
    Deformed { body: String, share: f64 },
    #[error(
        "the source `{name}` falls behind its rate at t = {time:.6}, as `{name}.blocked` counts; give its body more \
         `spare` copies, or else give it a larger region or a shorter time.step"
    )]
    Blocked { name: String, time: f64 },
}

const IN_RANGE: &str = "check the loads, the velocities and their units";

/// Why no sub-step, however short, could be taken.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum StepError {
    #[error("`{key}` is {value} at t = {time}; check that function")]
    Function { key: String, value: f64, time: f64 },
    #[error("{0}; {IN_RANGE}")]
    Solver(flexcone_cone::Error),
    #[error("a factorization does not fit in memory; give the run more, or use a coarser mesh")]
    OutOfMemory,
    #[error(transparent)]
    Device(flexcone_cone::DeviceError),
    #[error("`{column}` is not finite; {IN_RANGE}")]
    Overflow { column: String },
    #[error("the motion of `{0}` is not finite; {IN_RANGE}")]
    Motion(String),
    #[error(
        "these joints and couplings contradict each other: {}; remove a drive or a joint, or give one some `compliance`",
        listed(.0.iter().map(|name| format!("`{name}`")))
    )]
    Contradiction(Vec<String>),
    #[error(
        "no motion satisfies these joints and couplings: {}; a drive may be pushing against a limit, a fixed body or the \
         end of the mechanism's reach, so change it or give it a `max_force`",
        listed(.0.iter().map(|name| format!("`{name}`")))
    )]
    Unsatisfiable(Vec<String>),
    #[error(
        "supports drive `{0}` and `{1}` into each other where neither can give way; check the supports' regions and \
         displacements"
    )]
    Crushed(String, String),
    #[error(
        "they have not recovered {}; lessen the load or the prescribed motion, refine the mesh there, or for a solid use \
         model = \"neo-hookean\"",
        .steps.map_or("by the end".into(), |steps| format!("in {steps} steps"))
    )]
    Inverted { steps: Option<u64> },
    #[error(
        "nothing holds `{0}` against its loads, so it has no equilibrium; give it a support, a joint or more friction, \
         or use a dynamic stage"
    )]
    Unheld(String),
    #[error(
        "`{body}` reaches a limit point at t = {time:.6}, beyond which it slips, collapses or finds no equilibrium; \
         lessen the load, prescribe a displacement in its place, or use a dynamic stage"
    )]
    LimitPoint { body: String, time: f64 },
}

impl StepError {
    /// Whether it is the machine that falls short, so that the run can go on with another.
    pub fn is_of_the_machine(&self) -> bool {
        matches!(self, Self::OutOfMemory | Self::Device(_))
    }
}

impl<E: Into<flexcone_cone::Error>> From<E> for StepError {
    fn from(error: E) -> Self {
        match error.into() {
            flexcone_cone::Error::Numerics(flexcone_sparse::Error::TooLarge) => Self::OutOfMemory,
            flexcone_cone::Error::Device(error) => Self::Device(error),
            error => Self::Solver(error),
        }
    }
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
pub fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed().as_secs_f64();
    result
}
