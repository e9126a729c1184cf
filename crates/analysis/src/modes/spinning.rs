//! The modes of bodies that spin, from those without gyroscopic forces and spin softening, which serve as a basis.

use super::Modes;
use faer::Mat;
use flexcone_mechanics::linear::Linear;
use flexcone_support::{Vec3, dot};

/// A double root at zero is moved by the root of the rounding error. This is above that, as a share of the fastest Ω².
const ROUNDING: f64 = 1e-12;

/// Solves (λ² + λG + Λ + S) q = 0 in the `basis`, whose values are Λ. Each new value is ω² for λ = iω, or minus the square
/// of the rate at which the mode grows.
pub(super) fn modes(linear: &Linear, basis: &Modes, accuracy: f64) -> Option<Modes> {
    let unit = |(_, x): &(f64, Vec<Vec3>)| {
        let norm = dot(x, &linear.mass_times(x)).sqrt();
        Vec::from_iter(x.iter().map(|part| part / norm))
    };
    let (shapes, count, spin) = (Vec::from_iter(basis.iter().map(unit)), basis.len(), linear.fastest_spin());
    // The unknowns are q times these, and its rate, so that the matrix is balanced.
    let scales = Vec::from_iter(basis.iter().map(|mode| mode.0.abs().sqrt() + spin));
    let mut matrix = Mat::<f64>::zeros(2 * count, 2 * count);
    for (column, shape) in shapes.iter().enumerate() {
        let [gyroscopic, softening] = linear.spin_times(shape);
        matrix[(column, count + column)] = scales[column];
        for (row, other) in shapes.iter().enumerate() {
            let own = if row == column { basis[row].0 } else { 0.0 };
            matrix[(count + row, column)] = -(own + dot(other, &softening)) / scales[column];
            matrix[(count + row, count + column)] = -dot(other, &gyroscopic);
        }
    }
    let eigen = matrix.eigen().ok()?;
    let mode = |at: usize| {
        // The shape is that at the instant when the largest part of the mode peaks.
        let parts = Vec::from_iter((0..count).map(|row| eigen.U()[(row, at)] / scales[row]));
        let peak = parts.iter().copied().max_by(|a, b| a.norm_sqr().total_cmp(&b.norm_sqr())).unwrap_or_default();
        let sum = |node: usize| parts.iter().zip(&shapes).map(|(part, shape)| shape[node] * (part / peak).re).sum();
        let (shape, root) = (Vec::<Vec3>::from_iter((0..linear.size).map(sum)), eigen.S()[at]);
        // The stresses of the spin are known to the accuracy, and they cancel its softening in a free turn.
        let zero = 2.0 * accuracy * linear.mean_square_spin(&shape) + ROUNDING * spin * spin;
        let value = [-root.re * root.re, root.im * root.im].into_iter().find(|square| square.abs() > zero);
        (value.unwrap_or(0.0), shape)
    };
    let mut modes = Modes::from_iter((0..2 * count).map(mode));
    modes.sort_by(|a, b| a.0.total_cmp(&b.0));
    // With each root goes its negative.
    Some(modes.into_iter().step_by(2).collect())
}
