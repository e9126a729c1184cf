//! A model as decks and library users describe it, before any check.

use super::{
    Assembly, AssemblyInstance, Body, ContactPair, Coupling, Drive, Export, Joint, Load, Material, Probe,
    SolverOptions, Support,
};

/// Each field is the deck key of the same name; `None` takes the default.
#[derive(Clone, Debug, Default)]
pub struct ModelBuilder {
    pub gravity: [f64; 3],
    pub step: f64,
    pub end: f64,
    pub theta: Option<f64>,
    pub solver: SolverOptions,
    pub friction: f64,
    pub restitution: f64,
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
    pub export: Export,
    /// `output.every`
    pub output: super::Output,
}
