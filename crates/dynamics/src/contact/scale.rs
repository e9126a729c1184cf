//! The lengths that govern contact between two bodies. All are fractions of the thinner one, so none is a setting.

use crate::model::Model;
use flexcone_geometry::{Collider, Margins};

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Scale {
    thickness: f64,
    /// The model's.
    laxity: f64,
}

impl Scale {
    pub fn new(model: &Model, [first, second]: [&Collider; 2]) -> Self {
        Self::of(model, first.thickness().min(second.thickness()))
    }

    pub fn of(model: &Model, thickness: f64) -> Self {
        Self { thickness, laxity: model.laxity }
    }

    /// An overlap in the deck that is worth reporting and removing.
    pub fn noticeable(self) -> f64 {
        1e-6 * self.thickness
    }

    /// The overlap that a step may leave before it is solved again.
    pub fn allowance(self) -> f64 {
        1e-4 * self.laxity * self.laxity * self.thickness
    }

    /// The overlap at which two edges that are flat at rest get rows: at rest, and in fast deformation.
    /// Such overlap comes of bending between nodes, so it is within the error of the mesh.
    pub fn minor_allowances(self) -> [f64; 2] {
        [3e-4 * self.thickness, 7e-3 * self.thickness]
    }

    /// The overlap, built up over many steps or left by a loose tolerance, at which bodies are moved apart.
    pub fn excessive(self) -> f64 {
        1e-3 * self.laxity * self.thickness
    }

    /// Balls have no core to stay out of, so a loose solve may leave them deeper until the next step.
    pub fn excessive_for_balls(self) -> f64 {
        self.laxity * self.excessive()
    }

    pub fn margins(self) -> Margins {
        Margins { core_depth: 9e-3 * self.thickness, reach: 0.05 * self.thickness }
    }
}
