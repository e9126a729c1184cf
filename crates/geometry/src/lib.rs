//! Meshes, shapes, and the proximity and swept queries between them.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

mod basis;
mod bounds;
mod bulk;
mod buried;
mod chords;
mod collider;
mod contact;
mod cubic;
mod features;
mod folds;
mod grid;
mod hull;
mod mesh;
mod near;
mod opposing;
mod overlap;
mod polyhedron;
mod round;
mod skin;
mod sphere;
mod surface;
mod sweep;
mod union;

pub use basis::{Basis, EDGES};
pub use bounds::Bounds;
pub use bulk::Bulk;
pub use collider::Collider;
pub use contact::{Anchor, Contact, Identity, Part};
pub use folds::{crossings_of_itself, near_itself};
pub use grid::{merge, overlapping_pairs};
pub use mesh::{Face, TetMesh};
pub use near::{Margins, Proximity, near};
pub use polyhedron::Polyhedron;
pub use round::{Round, bearing};
pub use skin::Skin;
pub use surface::Surface;
pub use sweep::{Sweep, crossings};

pub type Vec3 = nalgebra::Vector3<f64>;
pub type Mat3 = nalgebra::Matrix3<f64>;
