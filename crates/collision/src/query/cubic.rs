//! When three vectors that change linearly in time lie in one plane.

use crate::Vec3;

/// The times in [0, 1] at which a · (b × c) changes sign, each vector being given at both ends.
pub(crate) fn coplanar_times(a: [Vec3; 2], b: [Vec3; 2], c: [Vec3; 2]) -> Vec<f64> {
    let cross = [b[0].cross(&c[0]), b[0].cross(&c[1]) + b[1].cross(&c[0]), b[1].cross(&c[1])];
    // The cubic lies within the hull of its Bernstein coefficients.
    let inner = |at: usize| (a[0].dot(&cross[at + 1]) + a[1].dot(&cross[at])) / 3.0;
    let [p, q, r, s] = [a[0].dot(&cross[0]), inner(0), inner(1), a[1].dot(&cross[2])];
    if [q, r, s].iter().all(|value| (*value > 0.0) == (p > 0.0)) {
        return Vec::new();
    }
    let positive = |t: f64| {
        let u = 1.0 - t;
        u * u * (u * p + 3.0 * t * q) + t * t * (3.0 * u * r + t * s) > 0.0
    };
    // It is monotone between the zeros of its derivative, square t² + 2 linear t + constant.
    let (square, linear, constant) = (s - 3.0 * r + 3.0 * q - p, r - 2.0 * q + p, q - p);
    let pivot = -(linear + (linear * linear - square * constant).sqrt().copysign(linear));
    let mut breaks: Vec<f64> =
        [0.0, pivot / square, constant / pivot, 1.0].into_iter().filter(|t| (0.0..=1.0).contains(t)).collect();
    breaks.sort_by(f64::total_cmp);
    let bisect = |span: &[f64]| {
        let (mut low, mut high, side) = (span[0], span[1], positive(span[0]));
        for _ in 0..52 {
            let middle = (low + high) / 2.0;
            *(if positive(middle) == side { &mut low } else { &mut high }) = middle;
        }
        low
    };
    breaks.windows(2).filter(|span| positive(span[0]) != positive(span[1])).map(bisect).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_roots_of_a_product_of_linear_factors() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..1000 {
            let roots = [0; 3].map(|_| 2.0 * rng.f64() - 0.5);
            let [a, b, c] = [0, 1, 2].map(|axis| [0.0, 1.0].map(|t| Vec3::ith(axis, t - roots[axis])));
            let mut expected: Vec<f64> = roots.into_iter().filter(|root| (0.0..1.0).contains(root)).collect();
            expected.sort_by(f64::total_cmp);
            let found = coplanar_times(a, b, c);
            assert_eq!(found.len(), expected.len());
            assert!(found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 1e-9));
        }
    }
}
