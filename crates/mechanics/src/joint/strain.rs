//! The state of the joints.

use super::Mechanism;
use super::links::ROLES;
use super::{Design, Six};
use crate::Vec3;

/// What the joints keep from one step to the next.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Strain {
    /// Each joint's coordinates. Only the whole turns of its twist do not follow from the poses.
    pub coordinates: Vec<Six>,
    /// Their mean rates in the last step. A checkpoint keeps them apart.
    #[serde(skip)]
    pub rates: Vec<Six>,
    /// The force in each slot, for a warm start.
    pub forces: Vec<Vec3>,
}

impl Strain {
    pub fn at_rest(mechanism: &Mechanism) -> Self {
        let slots = ROLES * mechanism.joints.len() + mechanism.couplings.len();
        let zeros = vec![Six::zeros(); mechanism.joints.len()];
        Self { coordinates: zeros.clone(), rates: zeros, forces: vec![Vec3::zeros(); slots] }
    }

    /// A joint's own coordinate, or zero if it has no single one.
    pub fn coordinate(&self, mechanism: &Mechanism, joint: usize) -> f64 {
        mechanism.joints[joint].design.kind.coordinate().map_or(0.0, |at| self.coordinates[joint][at])
    }

    /// The energy in springs and compliant joints.
    pub fn energy(&self, mechanism: &Mechanism) -> f64 {
        mechanism.joints.iter().zip(&self.coordinates).map(|(pin, g)| pin.design.energy(g)).sum()
    }
}

impl Design {
    /// Of its spring and its compliance, along each coordinate.
    pub fn stiffness(&self) -> Six {
        let own = self.kind.coordinate().map_or(Six::zeros(), |at| Six::ith(at, self.spring[0]));
        own + self.compliance.map(|compliance| if compliance > 0.0 { compliance.recip() } else { 0.0 })
    }

    pub(super) fn energy(&self, coordinates: &Six) -> f64 {
        let stretch = coordinates - self.kind.coordinate().map_or(Six::zeros(), |at| Six::ith(at, self.spring[2]));
        stretch.dot(&self.stiffness().component_mul(&stretch)) / 2.0
    }
}
