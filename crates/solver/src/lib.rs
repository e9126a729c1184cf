//! The cone problem of one time step, its sparse factorizations, and the methods that solve it.
//!
//! This crate knows no mechanics. It is internal to `flexcone`, and its interface may change in any release.

mod bed;
mod block;
mod cone;
mod delassus;
mod dependencies;
mod driver;
mod measure;
mod method;
mod methods;
mod presets;
mod problem;
mod review;
mod saddle;
mod scaled;
mod sets;
mod settings;
mod sparse;
mod standalone;

pub use bed::{Bearing, Bed, FIXED, Mass, Pace, Point};
pub use block::Block;
pub use cone::{Law, Mode, Set};
pub use dependencies::Dependencies;
pub use driver::{Sample, Solution, WarmStart};
pub use method::{Method, Shuffle};
pub use presets::{PRESETS, Preset};
pub use problem::{Constraint, Problem, Rolling, Term};
pub use saddle::Workspace;
pub use sets::Sets;
pub use settings::{RhoPolicy, Solver};
pub use sparse::{Analysis, BlockMatrix, Pattern, Symmetry};
pub use standalone::{Outcome, Standalone};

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
    /// The method cannot take the problem. The text completes "the method", and names one that can.
    Unsuitable(&'static str),
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Singular => "a matrix is singular",
            Self::NotFinite => "a number is not finite",
            Self::TooLarge => "a factorization does not fit in memory",
            Self::Unsuitable(reason) => return write!(f, "the method {reason}"),
        })
    }
}

impl std::error::Error for Error {}

impl Error {
    /// The cause and the remedy, for a problem that a user gave as matrices.
    pub fn about_a_file(self) -> String {
        match self {
            Self::Singular => "M is singular; give every degree of freedom a mass".into(),
            Self::NotFinite => "its numbers overflow; choose other units".into(),
            Self::TooLarge => format!("{self}; use a method without one, such as `apgd`"),
            Self::Unsuitable(_) => self.to_string(),
        }
    }
}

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
