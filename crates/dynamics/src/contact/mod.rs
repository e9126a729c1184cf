//! Contact: finding it, turning it into rows, and checking a solved motion against it.

mod row;
mod rows;
mod search;

pub(crate) use row::Row;
pub(crate) use rows::{Rows, Verdict};
pub(crate) use search::{Neighbours, Path, survey, survey_at_rest};

use crate::{Mode, Vec3};
use flexcone_geometry::{Anchor, Collider, Identity, Margins, Part};

/// Two bodies, the lower index first, or one solid twice.
pub(crate) type Pair = [usize; 2];

/// A contact as a step left it: for output, and to start the next step from.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Touch {
    pub bodies: [usize; 2],
    pub(crate) parts: [Part; 2],
    pub(crate) anchors: [Anchor; 2],
    pub point: Vec3,
    /// The direction in which the second body pushes the first.
    pub normal: Vec3,
    /// The force on the first body.
    pub force: Vec3,
    pub mode: Mode,
    /// ADMM's last step on its island.
    pub(crate) rho: Option<f64>,
}

impl Touch {
    fn identity(&self) -> Identity {
        (self.anchors.map(|anchor| anchor.piece), self.parts)
    }
}

/// The lengths that govern contact between two bodies. All are fractions of the thinner one, so none is a setting.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Scale(f64);

impl Scale {
    pub fn new([first, second]: [&Collider; 2]) -> Self {
        Self(first.thickness().min(second.thickness()))
    }

    /// An overlap in the deck that is worth reporting and removing.
    pub fn noticeable(self) -> f64 {
        1e-6 * self.0
    }

    /// The overlap that a step may leave before it is solved again.
    pub fn allowance(self) -> f64 {
        1e-4 * self.0
    }

    /// The overlap at which two edges that are flat at rest get rows: at rest, and in fast deformation.
    /// Such overlap comes of bending between nodes, so it is within the error of the mesh.
    pub fn minor_allowances(self) -> [f64; 2] {
        [3e-4 * self.0, 7e-3 * self.0]
    }

    /// The overlap, built up over many steps or left by a loose tolerance, at which bodies are moved apart.
    pub fn excessive(self) -> f64 {
        1e-3 * self.0
    }

    pub fn margins(self) -> Margins {
        Margins { core_depth: 9e-3 * self.0, reach: 0.05 * self.0 }
    }
}
