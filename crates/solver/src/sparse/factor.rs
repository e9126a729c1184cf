//! Numeric factors, A = L D Uᵀ with unit triangular L and U; U is L where A is symmetric.

use super::elimination::{Store, factorize};
use super::substitution::{Backward, Forward, Triangle};
use super::tile::{Kernel, Sliver};
use super::{Analysis, BlockMatrix, Reach, Symmetry};
use crate::{Error, Vec3};
use std::sync::Arc;

/// No pivoting is done: a quasi-definite matrix has an LDLᵀ factor in any order (Vanderbei, 1995).
#[derive(Debug)]
pub(crate) struct Factor {
    analysis: Arc<Analysis>,
    lower: Vec<Sliver>,
    /// Unused where A is symmetric.
    upper: Vec<Sliver>,
    pivots: Vec<f64>,
    symmetry: Symmetry,
}

impl Factor {
    /// Holds no numbers until `factorize` has succeeded.
    pub fn new(analysis: Arc<Analysis>) -> Self {
        Self { analysis, lower: Vec::new(), upper: Vec::new(), pivots: Vec::new(), symmetry: Symmetry::Symmetric }
    }

    /// Starts again with another analysis, in the same memory.
    pub fn lay_out(&mut self, analysis: Arc<Analysis>) {
        self.analysis = analysis;
    }

    pub(super) fn symmetry(&self) -> Symmetry {
        self.symmetry
    }

    pub(super) fn lower(&self) -> &[Sliver] {
        &self.lower
    }

    pub(super) fn upper(&self) -> &[Sliver] {
        if self.symmetry == Symmetry::Symmetric { &self.lower } else { &self.upper }
    }

    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    pub fn factorize(&mut self, matrix: &BlockMatrix) -> Result<(), Error> {
        let Self { analysis, lower, upper, pivots, symmetry } = self;
        *symmetry = matrix.symmetry;
        pivots.resize(3 * analysis.order.len(), 0.0);
        let lower = sized(lower, analysis)?;
        match symmetry {
            Symmetry::Symmetric => factorize(analysis, matrix, Store { sides: [lower], pivots }),
            Symmetry::Unsymmetric => {
                factorize(analysis, matrix, Store { sides: [lower, sized(upper, analysis)?], pivots })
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
        Forward(self.triangle(reach, &self.lower), &self.pivots, &mut x).dispatch();
        self.finish(reach, x, b);
    }

    /// Maps white noise g to U⁻ᵀ|D|^(−1/2) g, whose covariance is A⁻¹ if A is symmetric and positive.
    pub fn colour(&self, noise: &mut [Vec3]) {
        let mut x: Vec<[f64; 3]> = noise.iter().map(|g| g.data.0[0]).chain([[0.0; 3]]).collect();
        x.as_flattened_mut().iter_mut().zip(&self.pivots).for_each(|(x, pivot)| *x /= pivot.abs().sqrt());
        self.finish(&self.analysis.whole, x, noise);
    }

    /// The diagonal of D.
    pub fn pivots(&self) -> &[f64] {
        &self.pivots
    }

    fn triangle<'a>(&'a self, reach: &'a Reach, slivers: &'a [Sliver]) -> Triangle<'a> {
        Triangle { panels: &self.analysis.panels, visited: &reach.panels, slivers }
    }

    fn finish(&self, reach: &Reach, mut x: Vec<[f64; 3]>, out: &mut [Vec3]) {
        Backward(self.triangle(reach, self.upper()), &mut x).dispatch();
        reach.places.iter().zip(out).for_each(|(&place, out)| *out = x[place as usize].into());
    }
}

fn sized<'a>(slivers: &'a mut Vec<Sliver>, analysis: &Analysis) -> Result<&'a mut [Sliver], Error> {
    let length = analysis.sliver_count();
    if slivers.capacity() < length {
        // Growing in place would hold the old numbers and the new at once.
        *slivers = Vec::new();
        slivers.try_reserve_exact(length).or(Err(Error::TooLarge))?;
    }
    slivers.resize(length, Sliver::default());
    Ok(slivers)
}
