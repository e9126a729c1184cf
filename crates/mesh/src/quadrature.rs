//! Rules of integration with positive weights. Points are barycentric, and the weights of a rule sum to one.

use crate::EDGES;

pub type Rule<const CORNERS: usize> = Vec<([f64; CORNERS], f64)>;

/// The three smaller coordinates of each point of the four-point rule, (5 − √5) / 20.
pub(crate) const GAUSS_INSET: f64 = 0.138_196_601_125_010_5;

/// One point towards each corner, with `inset` as its other coordinates.
fn orbit<const CORNERS: usize>(inset: f64, weight: f64) -> [([f64; CORNERS], f64); CORNERS] {
    let major = 1.0 - (CORNERS - 1) as f64 * inset;
    std::array::from_fn(|corner| (std::array::from_fn(|other| if other == corner { major } else { inset }), weight))
}

/// Exact for the stiffness of a straight element.
pub(crate) fn for_stiffness(quadratic: bool) -> Rule<4> {
    if quadratic { orbit(GAUSS_INSET, 0.25).to_vec() } else { vec![([0.25; 4], 1.0)] }
}

/// Exact for the mass matrix of a straight element, and for the volume and the centre of a curved one: degree 2 for a
/// linear element, and 14 points of degree 5 for a quadratic one.
pub(crate) fn for_mass(quadratic: bool) -> Rule<4> {
    if !quadratic {
        return for_stiffness(true);
    }
    let near_faces = orbit(0.310_885_919_263_300_6, 0.112_687_925_718_015_85);
    let near_corners = orbit(0.092_735_250_310_891_23, 0.073_493_043_116_361_95);
    let near_edge = |ends: [usize; 2]| {
        let (inset, weight) = (0.045_503_704_125_649_65, 0.042_546_020_777_081_466);
        (std::array::from_fn(|corner| if ends.contains(&corner) { 0.5 - inset } else { inset }), weight)
    };
    near_faces.into_iter().chain(near_corners).chain(EDGES.map(near_edge)).collect()
}

/// Degree 2, which is exact for the product of two linear functions.
pub fn for_linear_faces() -> Rule<3> {
    orbit(1.0 / 6.0, 1.0 / 3.0).to_vec()
}

/// Degree 4, which is exact for a pressure on a curved face.
pub fn for_faces() -> Rule<3> {
    let near_edges = orbit(0.445_948_490_915_964_9, 0.223_381_589_678_011_47);
    [near_edges, orbit(0.091_576_213_509_770_74, 0.109_951_743_655_321_87)].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean of Π xᵢ^pᵢ over a simplex of dimension d is d! Π pᵢ! / (d + Σ pᵢ)!.
    fn check<const CORNERS: usize>(rule: Rule<CORNERS>, degree: usize) {
        let factorial = |n: usize| (1..=n).map(|factor| factor as f64).product::<f64>();
        for code in 0..6_usize.pow(CORNERS as u32) {
            let powers: [usize; CORNERS] = std::array::from_fn(|corner| code / 6_usize.pow(corner as u32) % 6);
            let total: usize = powers.iter().sum();
            let exact =
                factorial(CORNERS - 1) * powers.map(factorial).iter().product::<f64>() / factorial(CORNERS - 1 + total);
            let monomial = |at: &[f64; CORNERS]| at.iter().zip(powers).map(|(x, p)| x.powi(p as i32)).product::<f64>();
            let sum: f64 = rule.iter().map(|(at, weight)| weight * monomial(at)).sum();
            assert!(total > degree || (sum - exact).abs() < 1e-15, "{powers:?}");
        }
    }

    #[test]
    fn each_rule_has_its_degree() {
        check(for_stiffness(false), 1);
        check(for_stiffness(true), 2);
        check(for_mass(true), 5);
        check(for_linear_faces(), 2);
        check(for_faces(), 4);
    }
}
