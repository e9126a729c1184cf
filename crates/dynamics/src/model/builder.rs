//! A model as decks and library users describe it, before any check.

use super::{
    Assembly, AssemblyInstance, Body, ContactOptions, ContactPair, Coupling, Drive, Export, Flow, Joint, Load,
    Material, Output, Probe, SolverOptions, Support,
};
use flexcone_solver::Solver;

/// Each field is the deck key of the same name; `None` takes the default.
#[derive(Clone, Debug, Default)]
pub struct ModelBuilder {
    pub gravity: [f64; 3],
    pub step: f64,
    pub end: f64,
    pub theta: Option<f64>,
    pub accuracy: Option<f64>,
    pub solver: SolverOptions,
    pub unconverged: Option<String>,
    pub contact: ContactOptions,
    pub stabilization: Option<String>,
    pub recovery_speed: Option<f64>,
    pub law: Option<String>,
    pub pairs: Vec<ContactPair>,
    pub materials: Vec<(String, Material)>,
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
    pub couplings: Vec<Coupling>,
    /// Each with the name of its joint.
    pub drives: Vec<(String, Drive)>,
    pub assemblies: Vec<(String, Assembly)>,
    pub instances: Vec<AssemblyInstance>,
    /// What reading its files had to say.
    pub notes: Vec<String>,
    pub supports: Vec<Support>,
    pub loads: Vec<Load>,
    pub probes: Vec<Probe>,
    /// The sources and the sinks.
    pub flows: Vec<Flow>,
    pub export: Export,
    pub output: Output,
    /// No deck key. Whether it is the model of a run that began with checkpoints of format 1.
    pub first_format: bool,
}

impl ModelBuilder {
    /// With the defaults that such a run began under. Its compounds also count what their shapes share once for each,
    /// and its history has no ledger.
    pub(crate) fn in_first_format(&self) -> Self {
        let tolerance = self.solver.tolerance.or(Some(Solver::default().tolerance));
        Self {
            theta: self.theta.or(Some(1.0)),
            accuracy: None,
            solver: SolverOptions { tolerance, ..self.solver.clone() },
            unconverged: self.unconverged.clone().or(Some("accept".into())),
            first_format: true,
            ..self.clone()
        }
    }
}
