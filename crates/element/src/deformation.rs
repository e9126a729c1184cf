//! The deformation at one point, and its stress.

use crate::polar::rotation;
use crate::{Blend, Mat3, Material};
use flexcone_material::Increment;
use flexcone_support::cofactors;

/// The stress of an element that is crushed flat is reported as if it kept this fraction of its volume.
const LEAST_VOLUME: f64 = 1e-6;

/// A deformation gradient, split as F = R (I + ε).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deformation {
    pub(crate) rotation: Mat3,
    pub(crate) strain: Mat3,
}

impl Deformation {
    /// Works from the gradient of the displacement, so that the tiny strains of stiff bodies keep their digits.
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

    /// The elastic Cauchy stress, P Fᵀ / det F.
    pub(crate) fn cauchy(&self, material: &Material) -> Mat3 {
        let stress = material.law.stress(&self.strain) * (Mat3::identity() + self.strain);
        (self.rotation * stress * self.rotation.transpose()).symmetric_part()
            / self.volume_ratio().abs().max(LEAST_VOLUME)
    }

    /// The first Piola stress over a step from `self` to `end`: R̄⁻ᵀσ, with R̄ = θR⁺ + (1 − θ)R.
    ///
    /// At θ = ½ its work equals the change of energy, however far the point turns. At θ = 1 it is the stress at the end.
    /// `expected` is the change of strain that the scheme does not damp.
    pub(crate) fn step_stress(&self, end: &Self, material: &Material, blend: Blend, expected: Mat3) -> Mat3 {
        let (frame, expected) = (self.stress_frame(end, blend.implicit), expected * blend.damping);
        frame * material.law.step_stress(&Increment { expected, ..self.increment(end, &frame, material, blend) })
    }

    /// `frame` is R̄⁻ᵀ.
    pub(crate) fn increment<'a>(
        &'a self,
        end: &'a Self,
        frame: &Mat3,
        material: &Material,
        blend: Blend,
    ) -> Increment<'a> {
        let convected =
            || (frame.tr_mul(&(end.rotation - self.rotation)) * (self.strain + end.strain)).symmetric_part() / 2.0;
        Increment {
            strains: [&self.strain, &end.strain],
            convected: if blend.implicit < 1.0 { convected() } else { Mat3::zeros() },
            implicit: blend.implicit,
            viscosity: material.damping * blend.rate + blend.damping,
            expected: Mat3::zeros(),
        }
    }

    /// R̄⁻ᵀ
    pub(crate) fn stress_frame(&self, end: &Self, implicit: f64) -> Mat3 {
        if implicit == 1.0 {
            return end.rotation;
        }
        let blend = self.rotation + (end.rotation - self.rotation) * implicit;
        cofactors(&blend) / blend.determinant()
    }
}
