//! Bodies, joints, contact rows and the time step.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

mod analysis;
mod body;
mod checkpoint;
mod constants;
mod contact;
mod function;
mod history;
mod joint;
mod model;
mod observe;
mod report;
mod scheme;
mod simulation;
mod step;
mod warnings;

pub use checkpoint::Misfit;
pub use contact::Touch;
pub use flexcone_fem::von_mises;
pub use flexcone_geometry::{Mat3, TetMesh, Vec3};
pub use flexcone_solver::Mode;
pub use function::{Function, Parameters};
pub use history::JointView;
pub use joint::Mobility;
pub use model::{Assembly, AssemblyInstance, Coupling, Drive, Joint};
pub use model::{Body, ContactPair, Load, Material, Mesh, Probe, Region, Shape, Support};
pub use model::{
    BodyInfo, Export, Fault, MeshData, Model, ModelBuilder, NamedSet, Output, SolverOptions, SurfaceData, suggestion,
};
pub use model::{ContactOptions, Fill, Flow, Zone};
pub use model::{Field, Spheres};
pub use observe::{BodyView, Cell, SolidFields, joint_types};
pub use report::{Cause, Event, Failure, Inversion, Overlap, Phases, Report, Shortfall, Watch};
pub use simulation::Simulation;
pub use step::Snapshot;
