//! The state of the joints.

use super::links::ROLES;
use super::{Pin, Six};
use crate::Vec3;
use crate::model::Model;

/// What the joints keep from one step to the next.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Strain {
    /// Each joint's coordinates. Only the whole turns of its twist do not follow from the poses.
    pub coordinates: Vec<Six>,
    /// The force in each slot, for a warm start.
    pub forces: Vec<Vec3>,
}

impl Strain {
    pub fn at_rest(model: &Model) -> Self {
        let slots = ROLES * model.joints.len() + model.couplings.len();
        Self { coordinates: vec![Six::zeros(); model.joints.len()], forces: vec![Vec3::zeros(); slots] }
    }

    /// A joint's own coordinate, or zero if it has no single one.
    pub fn coordinate(&self, model: &Model, joint: usize) -> f64 {
        model.joints[joint].design.kind.coordinate().map_or(0.0, |at| self.coordinates[joint][at])
    }

    /// The energy in springs and compliant joints.
    pub fn energy(&self, model: &Model) -> f64 {
        let of_joint = |(pin, g): (&Pin, &Six)| {
            let ([stiffness, _, rest], compliance) = (pin.design.spring, pin.design.compliance);
            let own = pin.design.kind.coordinate().map_or(0.0, |at| stiffness * (g[at] - rest).powi(2));
            (own + g
                .zip_map(&compliance, |g, compliance| if compliance > 0.0 { g * g / compliance } else { 0.0 })
                .sum())
                / 2.0
        };
        model.joints.iter().zip(&self.coordinates).map(of_joint).sum()
    }
}
