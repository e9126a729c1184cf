//! Numeric factors, A = L D Uᵀ with unit triangular L and U; U is L where A is symmetric.

use crate::analysis::Panel;
use crate::elimination::{Store, factorize};
use crate::pivoted::Pivoted;
use crate::storage::Storage;
use crate::substitution::{Backward, Forward, Triangle};
use crate::tile::{Kernel, Sliver};
use crate::{Analysis, BlockMatrix, Reach, Symmetry};
use crate::{Error, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

/// A quasi-definite matrix has an LDLᵀ factor in any order (Vanderbei, 1995), so only one that meets a zero pivot is
/// factorized with pivoting.
#[derive(Debug)]
pub struct Factor {
    analysis: Arc<Analysis>,
    lower: Storage,
    /// Unused where A is symmetric.
    upper: Storage,
    pivots: Vec<f64>,
    symmetry: Symmetry,
    pivoted: Option<Box<Pivoted>>,
}

impl Factor {
    /// Holds no numbers until `factorize` has succeeded.
    pub fn new(analysis: Arc<Analysis>) -> Self {
        let (lower, upper) = (Storage::EMPTY, Storage::EMPTY);
        Self { analysis, lower, upper, pivots: Vec::new(), symmetry: Symmetry::Symmetric, pivoted: None }
    }

    /// Starts again with another analysis, in the same memory.
    pub fn lay_out(&mut self, analysis: Arc<Analysis>) {
        self.analysis = analysis;
    }

    pub(crate) fn symmetry(&self) -> Symmetry {
        self.symmetry
    }

    pub(crate) fn lower(&self) -> &[Sliver] {
        self.lower.slivers()
    }

    pub(crate) fn upper(&self) -> &[Sliver] {
        if self.symmetry == Symmetry::Symmetric { self.lower() } else { self.upper.slivers() }
    }

    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    pub fn factorize(&mut self, matrix: &BlockMatrix) -> Result<(), Error> {
        self.pivoted = match self.eliminate(matrix) {
            Err(Error::Singular) => Some(Box::new(Pivoted::new(matrix, &self.analysis.order)?)),
            outcome => outcome.map(|()| None)?,
        };
        Ok(())
    }

    pub fn is_pivoted(&self) -> bool {
        self.pivoted.is_some()
    }

    fn eliminate(&mut self, matrix: &BlockMatrix) -> Result<(), Error> {
        let Self { analysis, lower, upper, pivots, symmetry, .. } = self;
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

    /// The same for several b, for which the factor is read once.
    pub fn solve_many(&self, block: &mut [Vec<Vec3>]) {
        if self.pivoted.is_some() {
            return block.iter_mut().for_each(|b| self.solve(b));
        }
        let (reach, share) = (&self.analysis.whole, block.len().div_ceil(rayon::current_num_threads()).max(1));
        // Each b gets the same arithmetic however they are shared out.
        block.par_chunks_mut(share).for_each(|block| {
            let scattered = |b: &Vec<Vec3>| {
                let mut x = vec![[0.0; 3]; self.analysis.order.len() + 1];
                reach.places.iter().zip(b).for_each(|(&place, value)| x[place as usize] = value.data.0[0]);
                x
            };
            let mut all: Vec<Vec<[f64; 3]>> = block.iter().map(scattered).collect();
            let each = 0..self.analysis.panels.len();
            each.clone().for_each(|panel| all.iter_mut().for_each(|x| self.forward(&[panel], x)));
            each.rev().for_each(|panel| all.iter_mut().for_each(|x| self.backward(&[panel], x)));
            all.iter_mut().zip(block).for_each(|(x, b)| reach.gather(x, b));
        });
    }

    /// The same for the rows of `reach` alone, which are those in `b`. The other rows of the right-hand side are zero.
    pub fn solve_within(&self, reach: &Reach, b: &mut [Vec3]) {
        let mut x = vec![[0.0; 3]; self.analysis.order.len() + 1];
        reach.places.iter().zip(&*b).for_each(|(&place, value)| x[place as usize] = value.data.0[0]);
        match (&self.pivoted, &reach.limbs) {
            (Some(pivoted), _) => pivoted.solve(x.as_flattened_mut()),
            (_, Some(limbs)) => self.solve_shared(limbs, &reach.panels, &mut x),
            (_, None) => {
                self.forward(&reach.panels, &mut x);
                self.backward(&reach.panels, &mut x);
            }
        }
        reach.gather(&mut x, b);
    }

    /// The second limb has a vector of its own, which gathers what it takes from the trunk.
    fn solve_shared(&self, [first, second]: &[Vec<usize>; 2], trunk: &[usize], x: &mut [[f64; 3]]) {
        let columns = |&panel: &usize| {
            let Panel { start, width, .. } = self.analysis.panels[panel];
            start..start + width
        };
        let copy = |panels: &[usize], from: &[[f64; 3]], to: &mut [[f64; 3]]| {
            panels.iter().map(columns).for_each(|range| to[range.clone()].copy_from_slice(&from[range]));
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
        let mut x: Vec<[f64; 3]> =
            noise[..self.analysis.order.len()].iter().map(|g| g.data.0[0]).chain([[0.0; 3]]).collect();
        if let Some(pivoted) = &self.pivoted {
            // An indefinite A has no root, and A⁻¹ times that of its rows' scales has the right size.
            x.as_flattened_mut().iter_mut().zip(&pivoted.scales).for_each(|(x, scale)| *x *= scale);
            pivoted.solve(x.as_flattened_mut());
        } else {
            x.as_flattened_mut().iter_mut().zip(&self.pivots).for_each(|(x, pivot)| *x /= pivot.abs().sqrt());
            self.backward(&self.analysis.whole.panels, &mut x);
        }
        self.analysis.whole.gather(&mut x, noise);
    }

    /// The number of negative eigenvalues of a symmetric A, by Sylvester's law of inertia. Pivoting hides it.
    pub fn negative_pivots(&self) -> Option<usize> {
        self.pivoted.is_none().then(|| self.pivots.iter().filter(|pivot| **pivot < 0.0).count())
    }

    /// ln |det A|. Pivoting hides it too.
    pub fn log_determinant(&self) -> Option<f64> {
        self.pivoted.is_none().then(|| self.pivots.iter().map(|pivot| pivot.abs().ln()).sum())
    }

    /// The diagonal of D.
    pub(crate) fn pivots(&self) -> &[f64] {
        &self.pivots
    }

    fn forward(&self, visited: &[usize], x: &mut [[f64; 3]]) {
        Forward(Triangle { panels: &self.analysis.panels, visited, slivers: self.lower() }, &self.pivots, x).dispatch();
    }

    fn backward(&self, visited: &[usize], x: &mut [[f64; 3]]) {
        Backward(Triangle { panels: &self.analysis.panels, visited, slivers: self.upper() }, x).dispatch();
    }
}
