//! The lengths that govern contact between two bodies. All are fractions of the thinner one, so none is a setting.

use super::ContactModel;
use super::Pair;
use crate::constants::{ALLOWED_OVERLAP, CORE_DEPTH, EXCESSIVE_OVERLAP, MINOR_OVERLAP, NOTICEABLE_OVERLAP, REACH};
use flexcone_collision::{Collider, Margins};

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Scale {
    thickness: f64,
    /// The factor by which a loose tolerance lets the pair overlap further.
    laxity: f64,
}

impl Scale {
    pub fn new(model: &ContactModel, pair: Pair, [first, second]: [&Collider; 2]) -> Self {
        Self::of(model, pair, first.thickness().min(second.thickness()))
    }

    pub fn of(model: &ContactModel, pair: Pair, thickness: f64) -> Self {
        Self { thickness, laxity: model.laxity(pair) }
    }

    /// The largest gap at which a body of this thickness has contacts.
    pub fn reach(thickness: f64) -> f64 {
        REACH * thickness
    }

    pub fn thickness(self) -> f64 {
        self.thickness
    }

    pub fn laxity(self) -> f64 {
        self.laxity
    }

    /// An overlap in the deck that is worth reporting and removing.
    pub fn noticeable(self) -> f64 {
        NOTICEABLE_OVERLAP * self.thickness
    }

    /// The overlap that a step may leave before it is solved again.
    pub fn allowance(self) -> f64 {
        ALLOWED_OVERLAP * self.laxity * self.laxity * self.thickness
    }

    /// The overlap at which two edges that are flat at rest get rows: at rest, and in fast deformation.
    /// Such overlap comes of bending between nodes, so it is within the error of the mesh.
    pub fn minor_allowances(self) -> [f64; 2] {
        MINOR_OVERLAP.map(|share| share * self.thickness)
    }

    /// The overlap, built up over many steps or left by a loose tolerance, at which bodies are moved apart.
    pub fn excessive(self) -> f64 {
        EXCESSIVE_OVERLAP * self.laxity * self.thickness
    }

    /// Balls have no core to stay out of, so a loose solve may leave them deeper until the next step.
    pub fn excessive_for_balls(self) -> f64 {
        self.laxity * self.excessive()
    }

    pub fn margins(self) -> Margins {
        Margins { core_depth: CORE_DEPTH * self.thickness, reach: Self::reach(self.thickness) }
    }
}
