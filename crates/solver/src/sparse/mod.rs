//! Sparse matrices of 3×3 blocks with a symmetric pattern, and their supernodal factors.

mod analysis;
mod elimination;
mod factor;
mod groups;
mod halves;
mod matrix;
mod ordering;
mod reach;
mod storage;
mod substitution;
mod tile;
mod tree;

pub use analysis::Analysis;
pub(crate) use factor::Factor;
pub(crate) use halves::{BATCH, Entry, Halves};
pub use matrix::{BlockMatrix, Pattern, Symmetry};
pub(crate) use reach::Reach;
