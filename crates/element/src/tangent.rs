//! The derivative of a point's stress over a step by its end deformation.

use crate::{Deformation, Mat3, Material, Vec3};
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

/// The matrix `mass` · M + `stiffness` · K, where K is the derivative of a step's forces by its end position, negated.
#[derive(Clone, Copy, Debug)]
pub struct Tangent {
    pub mass: f64,
    pub stiffness: f64,
    pub blend: Blend,
    /// Leaves out the softening by stress, so that the matrix is positive even past buckling.
    pub tension_only: bool,
}

/// ∂P/∂F: block [j][l] is the derivative of column j of P by column l of F.
pub(crate) struct Linearized([[Mat3; 3]; 3]);

impl Linearized {
    /// A change dF turns R⁺ by w, with (tr U − U) w the axial vector of R⁺ᵀdF − dFᵀR⁺, and changes the strain by
    /// sym(R⁺ᵀdF) − sym([w]U). The first term gives the material stiffness. The second and the turn of the frame in
    /// P = R̄⁻ᵀσ give the geometric one, θ R̄⁻ᵀ([w] R⁺ᵀR̄⁻ᵀσ − sym([w]σ⁺)).
    pub fn new([start, end]: [&Deformation; 2], material: &Material, factors: Tangent, volume: f64) -> Self {
        let (implicit, scale) = (factors.blend.implicit, factors.stiffness * volume);
        let (frame, rotation) = (start.stress_frame(end, implicit), end.rotation);
        let increment = start.increment(end, &frame, material, factors.blend);
        let moduli = material.law.moduli(&increment);
        let kept = |stress: Mat3| if factors.tension_only { tension(&stress) } else { stress };
        let resistance = Mat3::identity() * (2.0 + end.strain.trace()) - end.strain;
        let turn = match resistance.determinant() {
            size if size > LEAST_RESISTANCE && !factors.tension_only => cofactors(&resistance) / size,
            _ => Mat3::identity() / 2.0,
        };
        // From here on all is turned by R⁺ into the body's axes.
        let turned = |matrix: Mat3| rotation * matrix * rotation.transpose();
        let last = kept(moduli.end_stress);
        let turning: [Mat3; 3] = if implicit == 1.0 {
            // This is symmetric but for viscous stress.
            let spin = turned(((Mat3::identity() * last.trace() - last) * turn).symmetric_part()) * (scale / 2.0);
            std::array::from_fn(|j| times_cross(&spin, &column(&rotation, j)).transpose())
        } else {
            let mean = frame * kept(material.law.step_stress(&increment)) * rotation.transpose();
            let (outer, last, turn) =
                (frame * rotation.transpose() * (scale * implicit), turned(last) / 2.0, turned(turn));
            std::array::from_fn(|j| {
                let g = column(&rotation, j);
                outer * (((last - mean) * g).cross_matrix() - times_cross(&last, &g)) * turn
            })
        };
        let [left, right] = moduli.bulk_axes.map_or([frame, rotation], |[a, b]| [frame * a, rotation * b]);
        let left = left * (scale * moduli.bulk);
        let block =
            |j, l| times_cross(&turning[j], &column(&rotation, l)) + left.column(j) * right.column(l).transpose();
        let mut linearized = Self(std::array::from_fn(|j| std::array::from_fn(|l| block(j, l))));
        linearized.add_shear([&(frame * (scale * moduli.shear)), &rotation], None);
        if let Some((modulus, axes)) = moduli.curved.filter(|&(modulus, _)| modulus > 0.0 || !factors.tension_only) {
            linearized.add_shear([&(frame * (scale * modulus)), &rotation], Some(&axes));
        }
        linearized
    }

    /// Adds dP = 2 `frame` W sym(`rotation`ᵀ dF) W, where no W means the identity.
    #[inline]
    fn add_shear(&mut self, [frame, rotation]: [&Mat3; 2], axes: Option<&Mat3>) {
        let (left, right) = axes.map_or((*frame, *rotation), |axes| (frame * axes, rotation * axes));
        let between = left * rotation.transpose();
        for (j, row) in self.0.iter_mut().enumerate() {
            for (l, block) in row.iter_mut().enumerate() {
                *block += left.column(l) * right.column(j).transpose();
                match axes {
                    Some(axes) => *block += between * axes[(j, l)],
                    None if j == l => *block += between,
                    None => {}
                }
            }
        }
    }

    /// The stiffness between the node with the shape gradient `own` and each of `others`.
    #[inline]
    pub fn row(&self, gradient: &Vec3, others: &[Vec3]) -> impl Iterator<Item = Mat3> {
        let [x, y, z] = &self.0;
        let [a, b, c]: [Mat3; 3] = std::array::from_fn(|l| x[l] * gradient.x + y[l] * gradient.y + z[l] * gradient.z);
        others.iter().map(move |other| a * other.x + b * other.y + c * other.z)
    }
}

#[inline]
fn column(m: &Mat3, index: usize) -> Vec3 {
    m.column(index).into_owned()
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
