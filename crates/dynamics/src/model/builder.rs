//! A model as decks and library users describe it, before any check.

use super::{Body, ContactPair, Export, Load, Material, Probe, SolverOptions};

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
    pub loads: Vec<Load>,
    pub probes: Vec<Probe>,
    pub export: Export,
    /// `output.every`
    pub frame_interval: Option<f64>,
}
