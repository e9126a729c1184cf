//! Bodies, contact rows and the time step.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

mod body;
mod contact;
mod model;
mod observe;
mod report;
mod simulation;
mod step;

pub use contact::Touch;
pub use flexcone_fem::von_mises;
pub use flexcone_geometry::{Mat3, TetMesh, Vec3};
pub use flexcone_solver::Mode;
pub use model::{
    Body, BodyInfo, ContactPair, Export, Fault, Load, Material, Mesh, Model, ModelBuilder, Probe, Shape, SolverOptions,
    suggestion,
};
pub use observe::{BodyView, Outline, SolidFields};
pub use report::{Failure, Overlap, Phases, Report, Shortfall};
pub use simulation::Simulation;
pub use step::Snapshot;
