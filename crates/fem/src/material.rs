//! Isotropic elasticity, linear in the stretch U − I.

use crate::{Mat3, Vec3};

/// Lamé's constants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Elastic {
    lambda: f64,
    mu: f64,
}

impl Elastic {
    pub fn new(young: f64, poisson: f64) -> Self {
        let mu = young / (2.0 * (1.0 + poisson));
        Self { lambda: 2.0 * mu * poisson / (1.0 - 2.0 * poisson), mu }
    }

    /// λ tr(ε) I + 2με
    pub(crate) fn stress(&self, strain: &Mat3) -> Mat3 {
        strain * (2.0 * self.mu) + Mat3::identity() * (self.lambda * strain.trace())
    }

    /// The stiffness, for a unit volume, between two nodes. Each comes as its shape gradient in the axes of the stress
    /// and in those of the strain; `shear` is the product of the gradients times the map between those axes.
    #[inline]
    pub(crate) fn stiffness(&self, a: &[Vec3; 2], b: &[Vec3; 2], shear: Mat3) -> Mat3 {
        a[0] * self.lambda * b[1].transpose() + (b[0] * a[1].transpose() + shear) * self.mu
    }

    /// The modulus of a pressure wave, λ + 2μ.
    pub(crate) fn constrained_modulus(&self) -> f64 {
        self.lambda + 2.0 * self.mu
    }
}

/// The equivalent stress: √(3/2) times the norm of the deviator.
pub fn von_mises(stress: &Mat3) -> f64 {
    1.5_f64.sqrt() * (stress - Mat3::identity() * (stress.trace() / 3.0)).norm()
}
