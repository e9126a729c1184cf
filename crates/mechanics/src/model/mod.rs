//! A checked and immutable model, and the drives and loads that may change between its steps.

mod controls;
mod flows;
mod index;
mod outlook;
mod probes;
mod stage;

pub use controls::{Changes, Controls, SetDrive};
pub use flows::{Flow, Source, Zone, random_turn};
pub use index::Index;
pub use probes::{Probe, Reading};
pub use stage::{Procedure, Stage};

use crate::Vec3;
use crate::body::{Bodies, BodyState, CachedState, Solid, Support};
use crate::contact::ContactModel;
use crate::joint::{JointState, Mechanism};
use flexcone_cone::Solver;
use flexcone_spec::Spec;
use std::collections::BTreeSet;
use std::sync::Arc;

/// It is in one phase of its run: it has the `step`, `theta` and `accuracy` of one stage, and the supports, joints and
/// ties that act then.
#[derive(Clone, Debug)]
pub struct Model {
    pub stages: Vec<Stage>,
    pub stage: usize,
    /// The steps before each phase, and those before this one.
    pub changes: BTreeSet<u64>,
    pub since: u64,
    pub step: f64,
    /// Those of all stages.
    pub steps: u64,
    /// That of the fixed-step method, if the deck asks for it.
    pub theta: Option<f64>,
    /// The relative bound on the error in time. The fixed-step method has the default, for its guards.
    pub accuracy: f64,
    /// Whether each island gets the tolerance that it needs, and not the solver's.
    pub chooses_tolerance: bool,
    pub gravity: Vec3,
    pub solver: Solver,
    pub bodies: Arc<Bodies>,
    pub supports: Vec<Support>,
    pub mechanism: Mechanism,
    pub joint_index: Index,
    /// `None` if all starts as the deck places it.
    pub assembled: Option<Arc<Assembled>>,
    pub contact: ContactModel,
    pub probes: Vec<Probe>,
    pub flows: Vec<Flow>,
    /// Whether a run with a step that fell short counts as done.
    pub accepts_unconverged: bool,
    /// Whether its run began with checkpoints of format 1. Its compounds then count what their shapes share once for
    /// each, and its history has no ledger.
    pub first_format: bool,
    /// What was mended in its meshes, and where its elements will lock.
    pub warnings: Vec<String>,
    /// What it was compiled from.
    pub spec: Spec,
}

/// The start of the mechanisms whose joints have `initial` values.
#[derive(Debug)]
pub struct Assembled {
    pub bodies: Vec<(usize, BodyState)>,
    pub joints: JointState,
}

/// What `check` prints of a body.
#[derive(Clone, Debug)]
pub struct BodyInfo<'a> {
    pub name: &'a str,
    /// "solid", "beam", "shell", "rigid" or "fixed".
    pub kind: &'static str,
    /// Its extent along its own axes; a plane has none.
    pub size: Option<Vec3>,
    /// A fixed body has none.
    pub mass: Option<f64>,
    pub nodes: usize,
    pub elements: usize,
}

impl Model {
    /// Whether the solver is the strongest one, so that a failure says something about the problem.
    pub fn has_default_solver(&self) -> bool {
        let default = Solver::default();
        self.solver.method == default.method && self.solver.max_iterations >= default.max_iterations
    }

    /// The bodies at time zero.
    pub fn first_states(&self) -> Vec<CachedState> {
        let mut starts: Vec<&BodyState> = self.bodies.iter().map(|body| &body.start).collect();
        self.assembled.iter().flat_map(|assembled| &assembled.bodies).for_each(|(body, start)| starts[*body] = start);
        self.bodies.iter().zip(starts).map(|(body, start)| CachedState::new(&body.def, start.clone())).collect()
    }

    /// The least length to which errors of energy shorten a sub-step.
    pub fn shortest_substep(&self) -> f64 {
        self.accuracy * self.step
    }

    /// The first that takes any time.
    pub fn first_step(&self) -> f64 {
        self.stages.iter().map(|stage| stage.step).find(|step| *step > 0.0).unwrap_or(1.0)
    }

    /// Six for each free rigid body, and three for each node of a solid and for each director.
    pub fn dofs(&self) -> usize {
        self.bodies
            .iter()
            .map(|body| if body.def.kind() == "rigid" { 6 } else { 3 * body.start.displacements.len() })
            .sum()
    }

    pub fn body_infos(&self) -> impl ExactSizeIterator<Item = BodyInfo<'_>> {
        self.bodies.iter().map(|body| {
            let (def, solid) = (&body.def, body.def.solid.as_ref());
            BodyInfo {
                name: &body.name,
                kind: def.kind(),
                size: def.size(),
                mass: def.inertia.as_ref().map(|inertia| inertia.mass),
                nodes: solid.map_or(0, |solid| solid.points),
                elements: solid.map_or(0, Solid::element_count),
            }
        })
    }

    pub fn joint_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.mechanism.named().iter().map(|joint| joint.name.as_str())
    }

    /// Whether anything in it can store elastic energy.
    pub fn is_elastic(&self) -> bool {
        self.bodies.iter().any(|body| body.def.solid.is_some())
            || self.mechanism.joints.iter().any(|joint| joint.law.stiffness().max() > 0.0)
            || self.contact.interface.compliance > 0.0
            || self.contact.overrides.iter().any(|rule| rule.options.compliance > Some(0.0))
    }
}
