//! Sparse matrices of 3×3 blocks with a symmetric pattern, and their supernodal factors.

mod analysis;
mod factor;
mod lu;
mod matrix;
mod ordering;
mod substitution;

pub use analysis::Analysis;
pub(crate) use analysis::Reach;
pub(crate) use factor::Factor;
pub use matrix::{BlockMatrix, Pattern, Symmetry};
