//! What joints do to a body apart from their rows: known impulses, and geometric stiffness.
//!
//! A light link under heavy tension swings far faster than a step, and the rows take its stiffness K explicitly. So
//! the part B of h²K that the step cannot resolve resists its turning (after Andrews, Teichmann and Kry, 2017). At θ = 1
//! it resists ω. At θ = ½ it resists only the difference from a running mean of ω, which is of second order.

use super::{ANGULAR, Motion};
use crate::constants::{OUTGROWN, RESOLVED_SWING};
use crate::{Mat3, Vec3};
use flexcone_sparse::Error;
use nalgebra::SymmetricEigen;

#[derive(Default)]
pub(super) struct GeometricStiffness {
    /// The largest ratio of h²K to the inertia that H allows for.
    ratio: f64,
    /// B
    pub damping: Mat3,
    /// K over the inertia of a rigid body: the square of the frequency at which it would swing about its centre.
    pub rate: f64,
}

impl Motion<'_> {
    /// Adds impulses on the unknowns, which stay the same through the iterations.
    pub fn push(&mut self, impulses: Vec<Vec3>) {
        self.pushed = impulses;
        self.predict(self.residual());
    }

    /// Whether `stiffness`, which is h²K, swings a solid faster than the step resolves. H has none for solids.
    pub fn is_unresolved(&self, stiffness: &Mat3) -> bool {
        self.def.solid.is_some()
            && self.dirichlet_step.is_none()
            && (self.start.shape.inverse_inertia * stiffness).trace() > 4.0 * RESOLVED_SWING
    }

    /// The ω with which the body turns once the impulses have acted.
    pub(super) fn drifting_spin(&self, mean: &[Vec3]) -> Vec3 {
        self.initial[ANGULAR].lerp(&mean[ANGULAR], (1.0 - self.weights.lead).recip())
    }

    /// B's part in the equation for y.
    pub(super) fn geometric_impulse(&self) -> Vec3 {
        let steady = self.past.map_or(self.initial[ANGULAR], |past| past.spin) * (2.0 * (1.0 - self.weights.implicit));
        self.geometric.damping * (steady - self.drifting_spin(&self.mean)) * (1.0 - self.weights.lead)
    }

    /// Allows for `stiffness`, which is h²K, in the next iteration. Returns whether H had to change.
    pub fn stiffen(&mut self, stiffness: &Mat3) -> Result<bool, Error> {
        // In a static stage no step resolves the swing under its loads either.
        let of_loads = if self.inertia > 1.0 { self.loads.axial } else { Mat3::zeros() };
        let (shape, stiffness) = (&self.start.shape, (stiffness + of_loads) / self.inertia);
        let ratios = shape.inverse_inertia * stiffness;
        let slight = ratios.norm() < RESOLVED_SWING / 10.0;
        // K acts about the two axes across the lever.
        self.geometric.rate = if self.def.solid.is_none() { ratios.trace() / (2.0 * self.h * self.h) } else { 0.0 };
        let mut changed = false;
        if let Some(factor) = shape.inertia.cholesky().filter(|_| self.def.solid.is_none() && !slight) {
            let root = factor.l();
            let inverse = root.try_inverse().ok_or(Error::Singular)?;
            let modes = SymmetricEigen::try_new(inverse * stiffness * inverse.transpose(), 1e-12, 100)
                .ok_or(Error::NotFinite)?;
            let (ratio, shapes) = (modes.eigenvalues.max(), root * modes.eigenvectors);
            changed = ratio > RESOLVED_SWING && 1.0 + ratio > OUTGROWN * (1.0 + self.geometric.ratio);
            if changed {
                let unresolved = Mat3::from_diagonal(&modes.eigenvalues.map(|value| (value - RESOLVED_SWING).max(0.0)));
                // At θ = ½, a B of h²K/2 ends the swing in two steps. This leaves that much when K has outgrown it.
                let damping =
                    shapes * unresolved * shapes.transpose() * ((1.0 + self.weights.implicit) / 2.0 * self.inertia);
                (self.geometric.ratio, self.geometric.damping) = (ratio, damping);
                self.assemble_rigid()?;
            }
        }
        if self.geometric.ratio > 0.0 {
            self.predict(self.residual());
        }
        Ok(changed)
    }
}
