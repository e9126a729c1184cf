//! Corotational linear tetrahedra: mass, forces, tangents and stress.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

mod assembly;
mod element;
mod material;
mod polar;
mod tangent;

pub use assembly::Continuum;
pub use element::Deformation;
pub use material::{Elastic, von_mises};
pub use tangent::{Blend, Tangent};

use flexcone_geometry::{Mat3, Vec3};
