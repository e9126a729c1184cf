//! Linear and quadratic tetrahedra: mass, forces, tangents, stress, and loads on their faces.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

mod assembly;
mod deformation;
mod element;
mod logarithm;
mod material;
mod patch;
mod polar;
mod quadrature;
mod recovery;
mod tangent;

pub use assembly::Continuum;
pub use deformation::Deformation;
pub use element::degenerate_elements;
pub use material::{Elastic, Law, Substance, von_mises};
pub use patch::Patch;
pub use recovery::Recovery;
pub use tangent::{Blend, Tangent};

use flexcone_geometry::{Mat3, Vec3};
