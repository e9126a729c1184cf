//! The derivative of an element's forces over a step by its end position.

use crate::element::Element;
use crate::{Deformation, Elastic, Mat3, Vec3};

/// How a step of the θ-method weighs its end against its start.
#[derive(Clone, Copy, Debug)]
pub struct Blend {
    pub theta: f64,
    /// Rayleigh's β over the step.
    pub viscosity: f64,
}

/// The matrix `mass` · M + `stiffness` · K, where K is the derivative of a step's forces by its end position, negated.
#[derive(Clone, Copy, Debug)]
pub struct Tangent {
    pub mass: f64,
    pub stiffness: f64,
    pub blend: Blend,
    /// Leaves compression out of the geometric stiffness, so that the matrix is positive even past buckling.
    pub tension_only: bool,
}

/// What the sixteen blocks of one element share.
pub(crate) struct Linearized {
    /// Each shape gradient g as R̄⁻ᵀg and as R⁺g.
    gradients: [[Vec3; 2]; 4],
    /// R̄⁻ᵀR⁺ᵀ
    between: Mat3,
    /// The factor on the material stiffness.
    scale: f64,
    /// The change in each node's force as the element turns, by twice the angle in the body's axes.
    turning: [Mat3; 4],
}

impl Element {
    /// A turn w changes the stress P = R̄⁻ᵀσ through its frame, by θ R̄⁻ᵀ[w] R⁺ᵀR̄⁻ᵀσ, and through the strain, by
    /// θ R̄⁻ᵀ(σ⁺[w] − [w]σ⁺)/2. Together these are the geometric stiffness.
    pub(crate) fn linearize(
        &self,
        [start, end]: [&Deformation; 2],
        material: &Elastic,
        factors: Tangent,
    ) -> Linearized {
        let Blend { theta, viscosity } = factors.blend;
        let (frame, rotation) = (start.stress_frame(end, theta), end.rotation);
        let [mean, last] = [theta, 1.0].map(|weight| {
            let stress = start.weighted_stress(end, material, weight + viscosity);
            if factors.tension_only { tension(&stress) } else { stress }
        });
        // From here on all is turned by R⁺ into the body's axes.
        let between = frame * rotation.transpose();
        let (mean, last) = (frame * mean * rotation.transpose(), rotation * last * rotation.transpose() * 0.5);
        let gradients = self.gradients.map(|gradient| [frame * gradient, rotation * gradient]);
        let scale = factors.stiffness * self.volume;
        let outer = between * (scale * theta / 2.0);
        let turning = gradients.map(|[_, g]| outer * (((last - mean) * g).cross_matrix() - times_cross(&last, &g)));
        Linearized { gradients, between, scale: scale * (theta + viscosity), turning }
    }
}

impl Linearized {
    /// The blocks between one corner and each of the four.
    #[inline]
    pub fn row(&self, corner: usize, material: &Elastic) -> [Mat3; 4] {
        let own = self.gradients[corner].map(|gradient| gradient * self.scale);
        std::array::from_fn(|other| {
            let other = &self.gradients[other];
            material.stiffness(&own, other, self.between * own[1].dot(&other[1]))
                + times_cross(&self.turning[corner], &other[1])
        })
    }
}

/// m [v], where [v] w = v × w.
#[inline]
fn times_cross(m: &Mat3, v: &Vec3) -> Mat3 {
    let (a, b, c) = (m.column(0), m.column(1), m.column(2));
    Mat3::from_columns(&[b * v.z - c * v.y, c * v.x - a * v.z, a * v.y - b * v.x])
}

/// A smooth stand-in for the tensile part of a stress: σ²(σ + |σ|I) / 2|σ|² is positive, exact in uniaxial tension
/// and zero in uniaxial compression.
fn tension(stress: &Mat3) -> Mat3 {
    let size = stress.norm();
    if !size.is_normal() {
        return Mat3::zeros();
    }
    let unit = stress / size;
    unit * unit * (unit + Mat3::identity()) * (size / 2.0)
}
