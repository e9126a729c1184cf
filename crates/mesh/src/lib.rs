//! Meshes of solids, and the reference cells that they are made of.

mod cell;
mod cells;
mod face;
mod hexahedron;
mod lagrange;
mod mesh;
mod named;
mod polygon;
mod pyramid;
pub mod quadrature;
mod simplex;
mod structure;
mod tetrahedron;
mod wedge;

pub use cell::{IntegrationPoint, ReferenceCell, Shape};
pub use cells::{Cells, PerKind};
pub use face::{FACE_NODES, Face, FacePoint, FaceShape, Natural, Nodal, PlacedFace};
pub use hexahedron::{HEX8, HEX20};
pub use mesh::Mesh;
pub use named::{MeshData, NamedSet, NamedTie, SurfaceData};
pub use polygon::Polygon;
pub use pyramid::{PYRAMID5, PYRAMID13};
pub use simplex::{Basis, EDGES};
pub use structure::{Link, StructureData, vtk_type};
pub use tetrahedron::{TET4, TET10};
pub use wedge::{WEDGE6, WEDGE15};

use flexcone_support::{Mat3, Vec3};

/// Every type of cell. The mesh readers look their own numbers up here.
pub static CELLS: &[&ReferenceCell] = &[&TET4, &TET10, &HEX8, &HEX20, &WEDGE6, &WEDGE15, &PYRAMID5, &PYRAMID13];
