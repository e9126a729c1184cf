//! Continuum elements of any reference cell: mass, forces, tangents, stress, and loads on their faces.

mod assembly;
mod deformation;
mod element;
mod patch;
mod polar;
mod recovery;
mod tangent;

pub use assembly::Continuum;
pub use deformation::Deformation;
pub use element::degenerate_elements;
pub use patch::Patch;
pub use recovery::Recovery;
pub use tangent::{Blend, Tangent};

use flexcone_material::Material;
use flexcone_support::{Mat3, Vec3};
