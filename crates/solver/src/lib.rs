//! The cone problem of one time step, its sparse factorizations, and the methods that solve it.
//!
//! This crate knows no mechanics. It is internal to `flexcone`, and its interface may change in any release.

mod cone;
mod driver;
mod methods;
mod problem;
mod saddle;
mod scaled;
mod settings;
mod sparse;

pub use cone::{Law, Mode, Set};
pub use driver::{Solution, WarmStart};
pub use problem::{Block, Constraint, Problem, Term};
pub use saddle::Workspace;
pub use settings::{Method, RhoPolicy, Solver};
pub use sparse::{Analysis, BlockMatrix, Pattern, Symmetry};

/// Three unknowns: a node of H, or the rows of one constraint (normal first).
pub type Vec3 = nalgebra::Vector3<f64>;
/// The unit in which all sparse matrices are stored.
pub type Mat3 = nalgebra::Matrix3<f64>;

/// Why a problem could not be attempted. Failing to converge is a status, not an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// A pivot vanished or was not finite.
    Singular,
    /// The data hold an infinity or a NaN.
    NotFinite,
    /// The factor does not fit in memory.
    TooLarge,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Singular => "a matrix is singular",
            Self::NotFinite => "a number is not finite",
            Self::TooLarge => "a factorization does not fit in memory",
        })
    }
}

impl std::error::Error for Error {}

/// The inner product of two block vectors.
pub fn dot(a: &[Vec3], b: &[Vec3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(b)).sum()
}

fn norm(a: &[Vec3]) -> f64 {
    dot(a, a).sqrt()
}

fn difference(a: &[Vec3], b: &[Vec3]) -> Vec<Vec3> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// a + factor · b
fn shifted(a: &[Vec3], factor: f64, b: &[Vec3]) -> Vec<Vec3> {
    a.iter().zip(b).map(|(a, b)| a + b * factor).collect()
}
