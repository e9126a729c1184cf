//! Sparse matrices of 3×3 blocks with a symmetric pattern, their supernodal factors, and multigrid.

mod analysis;
mod block;
pub mod eigen;
mod elimination;
mod factor;
mod groups;
mod halves;
mod matrix;
mod multigrid;
mod ordering;
mod pivoted;
mod reach;
mod storage;
mod substitution;
mod tile;
mod tree;

pub use analysis::Analysis;
pub use block::Block;
pub use factor::Factor;
pub use halves::{BATCH, Entry, Halves, LeftHalf};
pub use matrix::{BlockMatrix, Pattern, Symmetry, invert};
pub use multigrid::{Multigrid, Node, Subspace};
pub use ordering::rough_operations;
pub use reach::Reach;
pub use tile::dispatch_narrow;

use flexcone_support::{Mat3, Vec3};

/// Why a matrix has no factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("a matrix is singular")]
    Singular,
    #[error("a number is not finite")]
    NotFinite,
    #[error("a factorization does not fit in memory")]
    TooLarge,
}
