//! The cone problem of one time step, and the methods that solve it.
//!
//! This crate knows no mechanics.

mod cone;
mod delassus;
mod dependencies;
mod driver;
mod envelope;
mod linear;
mod matrix_free;
mod method;
mod methods;
mod multilevel;
mod posed;
mod presets;
mod problem;
mod residual;
mod review;
mod saddle;
mod scaled;
mod settings;
mod standalone;

pub use cone::{Law, Mode, Set};
pub use dependencies::Dependencies;
pub use driver::{Sample, Solution, WarmStart};
pub use matrix_free::{
    ContactImpulse, CpuSweeps, DeviceError, FIXED, Mass, Point, STABLE_STEP, StoppingRule, SweepBackend, SweepScheme,
    Sweeps, factorized_cost,
};
pub use method::{Method, Shuffle};
pub use presets::{PRESETS, Preset};
pub use problem::{Bearing, Constraint, Problem, Rolling, Term};
pub use saddle::Workspace;
pub use settings::{RhoPolicy, Solver};
pub use standalone::{Outcome, Standalone};

use flexcone_sparse::{Analysis, Block, BlockMatrix, Pattern, Symmetry};
use flexcone_support::{Mat3, UnionFind, Vec3, dot};

/// A block of more nodes is a solid's.
const RIGID_NODES: usize = 2;

/// Why a problem could not be attempted. Failing to converge is a status, not an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Numerics(#[from] flexcone_sparse::Error),
    /// The text names a method that can take the problem.
    #[error("the method {0}")]
    Unsuitable(&'static str),
    #[error(transparent)]
    Device(#[from] DeviceError),
}

impl Error {
    pub const NOT_FINITE: Self = Self::Numerics(flexcone_sparse::Error::NotFinite);

    /// The cause and the remedy, for a problem that a user gave as matrices.
    pub fn about_a_file(self) -> String {
        match self {
            Self::Numerics(flexcone_sparse::Error::Singular) => {
                "M is singular; give every degree of freedom a mass".into()
            }
            Self::Numerics(flexcone_sparse::Error::NotFinite) => "its numbers overflow; choose other units".into(),
            Self::Numerics(flexcone_sparse::Error::TooLarge) => {
                format!("{self}; use a method without one, such as `apgd`")
            }
            Self::Unsuitable(_) | Self::Device(_) => self.to_string(),
        }
    }
}

/// The mean diagonal of a constraint's block of N. Rows of zeros can take any scale.
fn scale_of(block: &Mat3) -> f64 {
    Some(block.trace().abs() / 3.0).filter(|mean| *mean != 0.0).unwrap_or(1.0)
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
