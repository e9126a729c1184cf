//! Rules of integration with positive weights. On a simplex, points are barycentric and the weights sum to one.

use crate::{EDGES, Vec3};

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

/// Degree 6 (Dunavant, 1985), for a part of a quadrilateral, whose shape functions are no polynomials in space.
pub fn for_parts_of_quadrilaterals() -> Rule<3> {
    let inner = orbit(0.249_286_745_170_910_4, 0.116_786_275_726_379_37);
    let outer = orbit(0.063_089_014_491_502_23, 0.050_844_906_370_206_82);
    let [a, b] = [0.053_145_049_844_816_95, 0.310_352_451_033_784_4];
    let turns = |[a, b, c]: [f64; 3]| [[a, b, c], [b, c, a], [c, a, b]].map(|at| (at, 0.082_851_075_618_373_57));
    [inner, outer, turns([a, b, 1.0 - a - b]), turns([b, a, 1.0 - a - b])].concat()
}

/// Gauss's rule of two or three points, from −1 to 1.
pub fn gauss(count: usize) -> Vec<(f64, f64)> {
    let (two, three) = (3.0_f64.sqrt().recip(), 0.6_f64.sqrt());
    match count {
        2 => vec![(-two, 1.0), (two, 1.0)],
        _ => vec![(-three, 5.0 / 9.0), (0.0, 8.0 / 9.0), (three, 5.0 / 9.0)],
    }
}

/// Gauss's square at each height of the `layers`, with its size there.
fn stacked(layers: &[(f64, f64)], size: impl Fn(f64) -> f64) -> Vec<(Vec3, f64)> {
    let (line, mut rule) = (gauss(layers.len()), Vec::new());
    for &(z, c) in layers {
        for &(y, b) in &line {
            rule.extend(line.iter().map(|&(x, a)| (Vec3::new(x * size(z), y * size(z), z), a * b * c)));
        }
    }
    rule
}

/// With `count` points along each axis, as the next two.
pub(crate) fn for_cube(count: usize) -> Vec<(Vec3, f64)> {
    stacked(&gauss(count), |_| 1.0)
}

/// The heights are those of the Gauss-Jacobi rule for the weight (1 − z)².
pub(crate) fn for_pyramid(count: usize) -> Vec<(Vec3, f64)> {
    let two =
        [-1.0, 1.0].map(|sign| sign * 10.0_f64.sqrt()).map(|root| (1.0 / 3.0 + root / 15.0, 1.0 / 6.0 - root / 48.0));
    let three = [
        (0.072_994_024_073_149_73, 0.157_136_361_064_886_6),
        (0.347_003_766_038_351_9, 0.146_246_269_259_866_02),
        (0.705_002_209_888_498_4, 0.029_950_703_008_580_698),
    ];
    stacked(if count == 2 { &two } else { &three }, |z| 1.0 - z)
}

pub(crate) fn for_wedge(triangle: Rule<3>, count: usize) -> Vec<(Vec3, f64)> {
    let layer = |(z, b): (f64, f64)| triangle.iter().map(move |&([_, x, y], a)| (Vec3::new(x, y, z), a * b / 2.0));
    gauss(count).into_iter().flat_map(layer).collect()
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
        check(for_parts_of_quadrilaterals(), 6);
        for (count, power) in [2, 3].into_iter().flat_map(|count| (0..2 * count).map(move |power| (count, power))) {
            let n = power as f64;
            let moment = |rule: Vec<(Vec3, f64)>| rule.iter().map(|(at, weight)| weight * at.z.powf(n)).sum::<f64>();
            assert!((moment(for_pyramid(count)) - 8.0 / ((n + 1.0) * (n + 2.0) * (n + 3.0))).abs() < 1e-14);
            let line = if power % 2 == 0 { 2.0 / (n + 1.0) } else { 0.0 };
            assert!((moment(for_cube(count)) - 4.0 * line).abs() < 1e-14);
            assert!((moment(for_wedge(for_faces(), count)) - line / 2.0).abs() < 1e-14);
        }
    }
}
