//! Numeric factors, A = L D Uᵀ with unit triangular L and U; U is L where A is symmetric.

use super::analysis::Panel;
use super::elimination::{Store, factorize};
use super::storage::Storage;
use super::substitution::{Backward, Forward, Triangle};
use super::tile::{Kernel, Sliver};
use super::{Analysis, BlockMatrix, Reach, Symmetry};
use crate::{Error, Vec3};
use std::sync::Arc;

/// No pivoting is done: a quasi-definite matrix has an LDLᵀ factor in any order (Vanderbei, 1995).
#[derive(Debug)]
pub(crate) struct Factor {
    analysis: Arc<Analysis>,
    lower: Storage,
    /// Unused where A is symmetric.
    upper: Storage,
    pivots: Vec<f64>,
    symmetry: Symmetry,
}

impl Factor {
    /// Holds no numbers until `factorize` has succeeded.
    pub fn new(analysis: Arc<Analysis>) -> Self {
        Self {
            analysis,
            lower: Storage::EMPTY,
            upper: Storage::EMPTY,
            pivots: Vec::new(),
            symmetry: Symmetry::Symmetric,
        }
    }

    /// Starts again with another analysis, in the same memory.
    pub fn lay_out(&mut self, analysis: Arc<Analysis>) {
        self.analysis = analysis;
    }

    pub(super) fn symmetry(&self) -> Symmetry {
        self.symmetry
    }

    pub(super) fn lower(&self) -> &[Sliver] {
        self.lower.slivers()
    }

    pub(super) fn upper(&self) -> &[Sliver] {
        if self.symmetry == Symmetry::Symmetric { self.lower() } else { self.upper.slivers() }
    }

    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    pub fn factorize(&mut self, matrix: &BlockMatrix) -> Result<(), Error> {
        let Self { analysis, lower, upper, pivots, symmetry } = self;
        *symmetry = matrix.symmetry;
        pivots.resize(3 * analysis.order.len(), 0.0);
        let lower = lower.resized(analysis.sliver_count())?;
        match symmetry {
            Symmetry::Symmetric => factorize(analysis, matrix, Store { sides: [lower], pivots }),
            Symmetry::Unsymmetric => {
                factorize(analysis, matrix, Store { sides: [lower, upper.resized(analysis.sliver_count())?], pivots })
            }
        }
    }

    /// Overwrites b with A⁻¹b.
    pub fn solve(&self, b: &mut [Vec3]) {
        self.solve_within(&self.analysis.whole, b);
    }

    /// The same for the rows of `reach` alone, which are those in `b`. The other rows of the right-hand side are zero.
    pub fn solve_within(&self, reach: &Reach, b: &mut [Vec3]) {
        let mut x = vec![[0.0; 3]; self.analysis.order.len() + 1];
        reach.places.iter().zip(&*b).for_each(|(&place, value)| x[place as usize] = value.data.0[0]);
        match &reach.limbs {
            Some(limbs) => self.solve_shared(limbs, &reach.panels, &mut x),
            None => {
                self.forward(&reach.panels, &mut x);
                self.backward(&reach.panels, &mut x);
            }
        }
        x[self.analysis.order.len()] = [0.0; 3];
        reach.gather(&x, b);
    }

    /// The second limb has a vector of its own, which gathers what it takes from the trunk.
    fn solve_shared(&self, [first, second]: &[Vec<usize>; 2], trunk: &[usize], x: &mut [[f64; 3]]) {
        let columns = |&panel: &usize| {
            let Panel { start, width, .. } = self.analysis.panels[panel];
            start..start + width
        };
        let copy = |panels: &[usize], from: &[[f64; 3]], to: &mut [[f64; 3]]| {
            panels.iter().map(columns).for_each(|own| to[own.clone()].copy_from_slice(&from[own]));
        };
        let mut other = vec![[0.0; 3]; x.len()];
        copy(second, x, &mut other);
        rayon::join(|| self.forward(first, x), || self.forward(second, &mut other));
        for at in trunk.iter().flat_map(columns) {
            x[at] = [0, 1, 2].map(|axis| x[at][axis] + other[at][axis]);
        }
        self.forward(trunk, x);
        self.backward(trunk, x);
        copy(trunk, x, &mut other);
        rayon::join(|| self.backward(first, x), || self.backward(second, &mut other));
        copy(second, &other, x);
    }

    /// Maps white noise g to U⁻ᵀ|D|^(−1/2) g, whose covariance is A⁻¹ if A is symmetric and positive.
    pub fn colour(&self, noise: &mut [Vec3]) {
        let mut x: Vec<[f64; 3]> = noise.iter().map(|g| g.data.0[0]).chain([[0.0; 3]]).collect();
        x.as_flattened_mut().iter_mut().zip(&self.pivots).for_each(|(x, pivot)| *x /= pivot.abs().sqrt());
        self.backward(&self.analysis.whole.panels, &mut x);
        self.analysis.whole.gather(&x, noise);
    }

    /// The diagonal of D.
    pub fn pivots(&self) -> &[f64] {
        &self.pivots
    }

    fn forward(&self, visited: &[usize], x: &mut [[f64; 3]]) {
        Forward(Triangle { panels: &self.analysis.panels, visited, slivers: self.lower() }, &self.pivots, x).dispatch();
    }

    fn backward(&self, visited: &[usize], x: &mut [[f64; 3]]) {
        Backward(Triangle { panels: &self.analysis.panels, visited, slivers: self.upper() }, x).dispatch();
    }
}
