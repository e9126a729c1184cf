//! A model as decks and library users describe it, before any check.

use super::{
    Assembly, AssemblyInstance, Body, ContactOptions, ContactPair, Coupling, Drive, Export, Flow, Joint, Load,
    Material, Output, Probe, SolverOptions, Support,
};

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
    /// No deck key. Counts what the shapes of a compound share once for each, as runs stored by version 0.1.0 did.
    pub sums_pieces: bool,
}
