//! The deformation at one point, and its change over a step.

use crate::polar::rotation;
use crate::{Mat3, Vec3};
use flexcone_material::Increment;
use flexcone_support::cofactors;

/// Where two principal stretches nearly cancel, as in an inverted element, the rotation has no useful derivative.
const LEAST_RESISTANCE: f64 = 0.05;

/// How a step of the θ-method weighs its end against its start.
#[derive(Clone, Copy, Debug)]
pub struct Blend {
    pub implicit: f64,
    /// One over the step, which turns a change of strain into a rate. Zero leaves out viscosity.
    pub rate: f64,
    /// ν: the stress is that of the strain ε + θΔε + ν(Δε − p), where p is the change that earlier steps lead to expect.
    pub damping: f64,
}

impl Blend {
    /// The weight of Δε beyond θ, in a material with Rayleigh's `damping` β.
    #[inline]
    pub(crate) fn viscosity(&self, damping: f64) -> f64 {
        damping * self.rate + self.damping
    }
}

/// A deformation gradient, split as F = R (I + ε).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deformation {
    pub(crate) rotation: Mat3,
    pub(crate) strain: Mat3,
}

impl Deformation {
    /// Works from the gradient of the displacement, so that the tiny strains of stiff bodies keep their digits.
    #[inline(always)]
    pub(crate) fn new(gradient: &Mat3) -> Self {
        let rotation = rotation(&(Mat3::identity() + gradient));
        let strain = (rotation.tr_mul(gradient) + (rotation - Mat3::identity())).symmetric_part();
        Self { rotation, strain }
    }

    /// A bound on the norm of F − I.
    pub fn distortion(&self) -> f64 {
        (2.0 * ((self.rotation - Mat3::identity()).norm_squared() + self.strain.norm_squared())).sqrt()
    }

    /// The volume over the volume at rest.
    pub(crate) fn volume_ratio(&self) -> f64 {
        (Mat3::identity() + self.strain).determinant()
    }

    /// U
    #[inline]
    pub(crate) fn stretch(&self) -> Mat3 {
        Mat3::identity() + self.strain
    }

    /// Ū⁻¹ over a step to `end`.
    pub(crate) fn inverse_stretch(&self, end: &Self, implicit: f64) -> Mat3 {
        (self.stretch() + (end.strain - self.strain) * implicit).try_inverse().unwrap_or_default()
    }

    /// (tr U − U)⁻¹
    #[inline]
    pub(crate) fn turn(&self) -> Mat3 {
        let resistance = Mat3::identity() * (2.0 + self.strain.trace()) - self.strain;
        match resistance.determinant() {
            size if size > LEAST_RESISTANCE => cofactors(&resistance) / size,
            _ => Mat3::identity() / 2.0,
        }
    }

    /// Splits a change Rᵀ dF into [w] and dU, where it is [w] U + dU.
    pub(crate) fn split(&self, turn: &Mat3, change: &Mat3) -> (Mat3, Mat3) {
        let axial = Vec3::new(change.m32 - change.m23, change.m13 - change.m31, change.m21 - change.m12);
        let spin = (turn * axial).cross_matrix();
        (spin, (change - spin * self.strain).symmetric_part())
    }

    /// `frame` is R̄⁻ᵀ.
    #[inline(always)]
    pub(crate) fn increment<'a>(&'a self, end: &'a Self, frame: &Mat3, damping: f64, blend: Blend) -> Increment<'a> {
        let convected =
            || (frame.tr_mul(&(end.rotation - self.rotation)) * (self.strain + end.strain)).symmetric_part() / 2.0;
        Increment {
            strains: [&self.strain, &end.strain],
            convected: if blend.implicit < 1.0 { convected() } else { Mat3::zeros() },
            implicit: blend.implicit,
            viscosity: blend.viscosity(damping),
            expected: Mat3::zeros(),
        }
    }

    /// R̄⁻ᵀ
    #[inline(always)]
    pub(crate) fn stress_frame(&self, end: &Self, implicit: f64) -> Mat3 {
        if implicit == 1.0 {
            return end.rotation;
        }
        let blend = self.rotation + (end.rotation - self.rotation) * implicit;
        cofactors(&blend) / blend.determinant()
    }
}
