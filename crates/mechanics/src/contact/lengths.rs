//! The lengths that govern contact between two bodies. All are fractions of the thinner one, so none is a setting.

use super::ContactModel;
use super::Pair;
use crate::constants::{
    ALLOWED_OVERLAP, CORE_DEPTH, EXCESSIVE_OVERLAP, MINOR_OVERLAP, NOTICEABLE_OVERLAP, OVERLAP_GROWTH, REACH,
    TRANSIENT_MINOR_OVERLAP,
};
use flexcone_collision::{Collider, Margins};

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Lengths {
    thickness: f64,
    /// The factor by which a loose tolerance lets the pair overlap further.
    slop: f64,
    /// How far the triangles may overlap, or stay apart, while the true faces touch. A checkpoint keeps it apart.
    #[serde(skip)]
    pub padding: f64,
}

impl Lengths {
    pub fn new(model: &ContactModel, pair: Pair, [first, second]: [&Collider; 2]) -> Self {
        let thickness = first.thickness().min(second.thickness());
        let fit = model.fits.get(&pair).map_or(0.0, |fit| fit.padding);
        let tied = model.tied.get(&pair).map_or(0.0, |tied| tied.padding);
        let facets = (first.concavity() + second.concavity()).min(Self::reach(thickness));
        Self { padding: facets + fit.max(tied), ..Self::of(model, pair, thickness) }
    }

    pub fn of(model: &ContactModel, pair: Pair, thickness: f64) -> Self {
        Self { thickness, slop: model.slop(pair), padding: 0.0 }
    }

    /// The largest gap at which a body of this thickness has contacts.
    pub fn reach(thickness: f64) -> f64 {
        REACH * thickness
    }

    pub fn thickness(self) -> f64 {
        self.thickness
    }

    pub fn slop(self) -> f64 {
        self.slop
    }

    /// An overlap in the deck that is worth reporting and removing.
    pub fn noticeable(self) -> f64 {
        NOTICEABLE_OVERLAP * self.thickness
    }

    /// The overlap that a step may leave before it is solved again.
    pub fn allowance(self) -> f64 {
        ALLOWED_OVERLAP * self.slop * self.slop * self.thickness
    }

    /// The overlap at which two edges that are flat at rest get rows: at rest, and in fast deformation.
    /// Such overlap comes of bending between nodes, so it is within the error of the mesh.
    pub fn minor_allowances(self) -> [f64; 2] {
        [MINOR_OVERLAP, TRANSIENT_MINOR_OVERLAP].map(|share| share * self.thickness)
    }

    /// The overlap, built up over many steps or left by a loose tolerance, at which bodies are moved apart.
    pub fn excessive(self) -> f64 {
        EXCESSIVE_OVERLAP * self.slop * self.thickness
    }

    /// Balls have no core to stay out of, so a loose solve may leave them deeper until the next step.
    pub fn excessive_for_balls(self) -> f64 {
        self.slop * self.excessive()
    }

    /// The factor by which each iteration widens the overlap that balls may have with no row.
    pub fn overlap_growth(self) -> f64 {
        OVERLAP_GROWTH * self.slop
    }

    /// Under the true faces.
    pub fn core_depth(self) -> f64 {
        CORE_DEPTH * self.thickness
    }

    /// For the triangles.
    pub fn margins(self) -> Margins {
        Margins { core_depth: self.core_depth() + self.padding, reach: Self::reach(self.thickness) + self.padding }
    }
}
