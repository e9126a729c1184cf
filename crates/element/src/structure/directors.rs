//! The directors of a node: one to three vectors that turn with its section (Betsch and Steinmann, 2002).
//!
//! They are unknowns like its position, and the section's own stiffness keeps them orthonormal. Every element at the node
//! has a fixed combination of them, so corners, folds and branches are rigid and need no drilling stiffness.

use crate::{Mat3, Vec3};

/// An axis that is within this angle of the span of the others gets no director.
const IN_SPAN: f64 = 1e-6;
/// Those of a corner are at least this many times as stiff as an element is in bending, so it gives way by no more.
pub(super) const RIGIDITY: f64 = 1e3;

#[derive(Clone, Debug, Default)]
pub(super) struct Triad {
    /// Their numbers among the nodes.
    pub nodes: std::ops::Range<usize>,
    /// As unit columns, at rest. Those that it lacks are zero.
    pub rest: Mat3,
    /// Against their distortion, as an energy.
    pub stiffness: f64,
}

impl Triad {
    /// One that spans some unit `axes`. It adds its directors, which have this `length`, to the `nodes`.
    pub fn new(axes: &[Vec3], length: f64, nodes: &mut Vec<Vec3>) -> Self {
        let (mut rest, first) = (Mat3::zeros(), nodes.len());
        for column in 0..3 {
            let beyond = |axis: &Vec3| axis - rest * rest.tr_mul(axis);
            // The first that is nearly the best, so that rounding does not decide.
            let most = axes.iter().map(|axis| beyond(axis).norm()).fold(0.0, f64::max);
            let Some(next) = axes.iter().map(beyond).find(|next| next.norm() > (0.5 * most).max(IN_SPAN)) else {
                break;
            };
            let next = beyond(&next).normalize();
            rest.set_column(column, &next);
            nodes.push(next * length);
        }
        Self { nodes: first..nodes.len(), rest, stiffness: 0.0 }
    }

    /// The directors and their factors in a vector that is `axis` at rest, and what that vector then is.
    pub fn combination(&self, axis: &Vec3, length: f64) -> (Vec<(usize, f64)>, Vec3) {
        let parts = self.rest.tr_mul(axis).map(|part| if part.abs() < 1e-14 * axis.norm() { 0.0 } else { part });
        (self.nodes.clone().zip(&parts).map(|(node, part)| (node, part / length)).collect(), self.rest * parts)
    }

    /// Some values of its directors, over their length, as columns.
    #[inline]
    pub fn gather(&self, values: &[Vec3], length: f64) -> Mat3 {
        let mut columns = Mat3::zeros();
        self.nodes.clone().enumerate().for_each(|(at, node)| columns.set_column(at, &(values[node] / length)));
        columns
    }

    /// The change of the scaled distortion, √k (DᵀD − I)/2, for this `change` about the `mean` directors.
    #[inline]
    pub fn distortion(&self, mean: &Mat3, change: &Mat3) -> Mat3 {
        mean.tr_mul(change).symmetric_part() * self.stiffness.sqrt()
    }

    /// The derivative of the gradient on director `i` by director `j` at the end, as for an element.
    #[inline]
    pub fn tangent(
        &self,
        [mean, last]: [&Mat3; 2],
        [implicit, weight]: [f64; 2],
        stress: &Mat3,
        [i, j]: [usize; 2],
    ) -> Mat3 {
        let own = if i == j { mean * last.transpose() } else { Mat3::zeros() };
        (own + mean.column(j) * last.column(i).transpose()) * (weight * self.stiffness / 2.0)
            + Mat3::identity() * (implicit * self.stiffness.sqrt() * stress[(i, j)])
    }
}
