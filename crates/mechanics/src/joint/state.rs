//! The state of the joints.

use super::Mechanism;
use super::equations::{ROLES, Role};
use super::{Joint, JointLaw, JointType, Six};
use crate::Vec3;
use crate::body::CachedState;

/// What the joints keep from one step to the next.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct JointState {
    /// Each joint's coordinates. Only the whole turns of its twist do not follow from the states.
    pub coordinates: Vec<Six>,
    /// Their mean rates in the last step. A checkpoint keeps them apart.
    #[serde(skip)]
    pub rates: Vec<Six>,
    /// The force in each slot, for a warm start.
    pub forces: Vec<Vec3>,
}

impl JointState {
    pub fn at_rest(mechanism: &Mechanism) -> Self {
        let slots = ROLES * mechanism.joints.len() + mechanism.couplings.len();
        let zeros = vec![Six::zeros(); mechanism.joints.len()];
        Self { coordinates: zeros.clone(), rates: zeros, forces: vec![Vec3::zeros(); slots] }
    }

    /// A joint's own coordinate, or zero if it has no single one.
    pub fn coordinate(&self, mechanism: &Mechanism, joint: usize) -> f64 {
        mechanism.joints[joint].law.kind.coordinate().map_or(0.0, |at| self.coordinates[joint][at])
    }

    /// The rate of that in these `states`.
    pub fn rate(&self, mechanism: &Mechanism, joint: usize, states: &[CachedState]) -> f64 {
        let def = &mechanism.joints[joint];
        def.law.kind.coordinate().map_or(0.0, |at| def.rates(states, &self.coordinates[joint], |_| true)[at])
    }

    /// The sum of the sizes of the forces along each joint's own coordinate, which cancel in its reaction.
    pub fn efforts(&self, mechanism: &Mechanism) -> Vec<f64> {
        let (slots, couplings) = self.forces.split_at(ROLES * mechanism.joints.len());
        let sum = |slots: &[Vec3]| slots[Role::Drive as usize..].iter().map(Vec3::norm).sum();
        let mut efforts: Vec<f64> = slots.chunks(ROLES).map(sum).collect();
        for (coupling, force) in mechanism.couplings.iter().zip(couplings) {
            efforts[coupling.joints[0]] += (force * coupling.ratio).norm();
            efforts[coupling.joints[1]] += force.norm();
        }
        efforts
    }

    /// The energy in springs and compliant joints.
    pub fn energy(&self, mechanism: &Mechanism) -> f64 {
        let acting =
            mechanism.joints.iter().zip(&self.coordinates).enumerate().filter(|(joint, _)| mechanism.acts(*joint));
        acting.map(|(_, (def, g))| def.law.energy(g)).sum()
    }

    /// For the joints that have just taken hold.
    pub fn seat(&mut self, mechanism: &Mechanism) {
        for (joint, def) in mechanism.joints.iter().enumerate().filter(|(joint, _)| mechanism.takes_hold(*joint)) {
            let keeps = def.law.kind.spans() && def.law.kind != JointType::Distance;
            self.coordinates[joint] *= f64::from(keeps);
        }
    }
}

impl Joint {
    /// Those of the coordinates, which are `near` these, that the velocities of the `counted` bodies make.
    pub(super) fn rates(&self, states: &[CachedState], near: &Six, counted: impl Fn(usize) -> bool) -> Six {
        let frames = self.markers.each_ref().map(|marker| marker.place(|body| &states[body]).frame);
        let of_side = |(side, jacobian): (usize, nalgebra::Matrix6<f64>)| {
            let cached = &states[self.markers[side].body.filter(|&body| counted(body))?];
            let (basis, velocities) = (self.markers[side].basis(cached), cached.velocities());
            Some(jacobian * basis.iter().map(|(unknown, motion)| motion * velocities[*unknown]).sum::<Six>())
        };
        self.law.jacobians(frames.each_ref(), near).into_iter().enumerate().filter_map(of_side).sum()
    }
}

impl JointLaw {
    /// Of its spring and its compliance, along each coordinate.
    pub fn stiffness(&self) -> Six {
        let spring = self.kind.coordinate().map_or(Six::zeros(), |at| Six::ith(at, self.spring[0]));
        spring + self.compliance.map(|compliance| if compliance > 0.0 { compliance.recip() } else { 0.0 })
    }

    pub(super) fn energy(&self, coordinates: &Six) -> f64 {
        let stretch = coordinates - self.kind.coordinate().map_or(Six::zeros(), |at| Six::ith(at, self.spring[2]));
        let Some((tables, at)) = self.tables.as_ref().zip(self.kind.coordinate()) else {
            return stretch.dot(&self.stiffness().component_mul(&stretch)) / 2.0;
        };
        let held = stretch - Six::ith(at, stretch[at]);
        held.dot(&self.stiffness().component_mul(&held)) / 2.0 + tables.elastic.mean([0.0, stretch[at]]) * stretch[at]
    }

    /// k Δg², between two sets of coordinates.
    pub(super) fn straining(&self, before: &Six, after: &Six) -> f64 {
        let (change, mut stiffness) = (after - before, self.stiffness());
        if let Some((tables, at)) =
            self.tables.as_ref().zip(self.kind.coordinate()).filter(|(_, at)| change[*at] != 0.0)
        {
            let [first, last] = [before, after].map(|g| tables.elastic.at(g[at] - self.spring[2]));
            stiffness[at] = ((last - first) / change[at]).abs().min(self.spring[0]);
        }
        change.dot(&stiffness.component_mul(&change))
    }
}
