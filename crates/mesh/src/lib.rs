//! Meshes of solids, and the reference cells that they are made of.

mod cell;
mod face;
mod mesh;
mod named;
pub mod quadrature;
mod simplex;
mod tetrahedron;

pub use cell::{IntegrationPoint, ReferenceCell, Shape};
pub use face::{FACE_NODES, Face, FacePoint, Natural, Nodal, PlacedFace};
pub use mesh::Mesh;
pub use named::{MeshData, NamedSet, NamedTie, SurfaceData};
pub use simplex::{Basis, EDGES};
pub use tetrahedron::{TET4, TET10};

use flexcone_support::{Mat3, Vec3};

/// Every type of cell. The mesh readers look their own numbers up here.
pub static CELLS: &[&ReferenceCell] = &[&TET4, &TET10];
