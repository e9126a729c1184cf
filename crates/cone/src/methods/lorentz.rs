//! The Jordan algebra of the Lorentz cone x₀ ≥ |x_T| (Alizadeh and Goldfarb, 2003).

use crate::cone::tangential_norm;
use crate::{Mat3, Vec3};

/// x₀² − |x_T|²
fn determinant(x: &Vec3) -> f64 {
    (x.x - tangential_norm(x)) * (x.x + tangential_norm(x))
}

fn reflected(x: &Vec3) -> Vec3 {
    Vec3::new(x.x, -x.y, -x.z)
}

/// a ∘ b
pub(super) fn product(a: &Vec3, b: &Vec3) -> Vec3 {
    Vec3::new(a.dot(b), a.x * b.y + b.x * a.y, a.x * b.z + b.x * a.z)
}

/// The x with a ∘ x = b.
pub(super) fn quotient(b: &Vec3, a: &Vec3) -> Vec3 {
    let first = reflected(a).dot(b) / determinant(a);
    Vec3::new(first, (b.y - first * a.y) / a.x, (b.z - first * a.z) / a.x)
}

/// One over the largest multiple of `step` that keeps x in the cone. It is not positive if any does.
pub(super) fn inverse_reach(x: &Vec3, step: &Vec3) -> f64 {
    let size = determinant(x).sqrt().recip();
    let (x, step) = (x * size, step * size);
    let along = reflected(&x).dot(&step);
    tangential_norm(&(step - x * ((along + step.x) / (x.x + 1.0)))) - along
}

/// The symmetric W with W x = W⁻¹y, and its inverse (Nesterov and Todd, 1997).
pub(super) fn scaling(x: &Vec3, y: &Vec3) -> [Mat3; 2] {
    let [of_x, of_y] = [x, y].map(|point| determinant(point).sqrt());
    let (x, y, size) = (x / of_x, y / of_y, (of_y / of_x).sqrt());
    let middle = (y + reflected(&x)) / (2.0 + 2.0 * x.dot(&y)).sqrt();
    let boost = |middle: Vec3| {
        let axis = middle + Vec3::x();
        axis * axis.transpose() / axis.x - Mat3::from_diagonal(&Vec3::new(1.0, -1.0, -1.0))
    };
    [boost(middle) * size, boost(reflected(&middle)) / size]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scaling_the_quotient_and_the_reach_have_their_defining_properties() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..1000 {
            let [mut x, mut y, step] = [(); 3].map(|()| Vec3::from_fn(|_, _| rng.f64() - 0.5));
            (x.x, y.x) = (tangential_norm(&x) + 0.01 + rng.f64(), tangential_norm(&y) + 0.01 + rng.f64());
            let [forth, back] = scaling(&x, &y);
            assert!((forth * x - back * y).norm() + (forth * back - Mat3::identity()).norm() < 1e-12);
            assert!((product(&x, &quotient(&step, &x)) - step).norm() < 1e-12);
            match inverse_reach(&x, &step) {
                inverse if inverse > 0.0 => {
                    let edge = x * inverse + step;
                    assert!((edge.x - tangential_norm(&edge)).abs() < 1e-12);
                }
                _ => assert!(step.x >= tangential_norm(&step)),
            }
        }
    }
}
