//! Numeric factors, A = L D Uᵀ with unit triangular L and U; U is L where A is symmetric.

use super::substitution::{Sweep, substitute};
use super::{Analysis, BlockMatrix, Reach, Symmetry, lu};
use crate::{Error, Vec3};
use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::supernodal;
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use std::sync::Arc;

/// No pivoting is done: a quasi-definite matrix has an LDLᵀ factor in any order (Vanderbei, 1995).
#[derive(Debug)]
pub(crate) struct Factor {
    analysis: Arc<Analysis>,
    /// L, with D on its diagonal.
    lower: Vec<f64>,
    /// U in the layout of L; empty where A is symmetric.
    upper: Vec<f64>,
}

impl Factor {
    /// Holds no numbers until `factorize` has succeeded.
    pub fn new(analysis: Arc<Analysis>) -> Self {
        Self { analysis, lower: Vec::new(), upper: Vec::new() }
    }

    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    pub fn factorize(&mut self, matrix: &BlockMatrix) -> Result<(), Error> {
        let length = self.analysis.symbolic.len_val();
        resize(&mut self.lower, length)?;
        match matrix.symmetry {
            Symmetry::Symmetric => {
                self.upper.clear();
                ldlt(&self.analysis, matrix, &mut self.lower)
            }
            Symmetry::Unsymmetric => {
                resize(&mut self.upper, length)?;
                lu::factorize(&self.analysis, matrix, &mut self.lower, &mut self.upper)
            }
        }
    }

    /// Overwrites b with A⁻¹b.
    pub fn solve(&self, b: &mut [Vec3]) {
        self.solve_within(&self.analysis.whole, b);
    }

    /// The same for the rows of `reach` alone, which are those in `b`. The other rows of the right-hand side are zero.
    pub fn solve_within(&self, reach: &Reach, b: &mut [Vec3]) {
        let mut x = vec![0.0; 3 * self.analysis.order.len()];
        for (&place, value) in reach.places.iter().zip(&*b) {
            x[3 * place as usize..][..3].copy_from_slice(value.as_slice());
        }
        substitute(Sweep::Forward, &self.analysis, &reach.supernodes, &self.lower, &mut x);
        self.finish(reach, x, b);
    }

    /// Maps white noise g to U⁻ᵀ|D|^(−1/2) g, whose covariance is A⁻¹ if A is symmetric and positive.
    pub fn colour(&self, noise: &mut [Vec3]) {
        let mut x: Vec<f64> = noise.iter().flat_map(|g| g.data.0[0]).collect();
        x.iter_mut().zip(self.pivots()).for_each(|(x, pivot)| *x /= pivot.abs().sqrt());
        self.finish(&self.analysis.whole, x, noise);
    }

    /// The diagonal of D.
    pub fn pivots(&self) -> impl Iterator<Item = f64> {
        let supernodes = self.analysis.whole.supernodes.iter().map(|&index| self.analysis.supernode(index));
        supernodes.flat_map(|node| self.lower[node.values.clone()].iter().step_by(node.height() + 1).copied())
    }

    fn finish(&self, reach: &Reach, mut x: Vec<f64>, out: &mut [Vec3]) {
        let upper = if self.upper.is_empty() { &self.lower } else { &self.upper };
        substitute(Sweep::Backward, &self.analysis, &reach.supernodes, upper, &mut x);
        for (&place, out) in reach.places.iter().zip(out) {
            *out = Vec3::from_column_slice(&x[3 * place as usize..][..3]);
        }
    }
}

fn resize(values: &mut Vec<f64>, length: usize) -> Result<(), Error> {
    values.try_reserve_exact(length.saturating_sub(values.len())).or(Err(Error::TooLarge))?;
    values.resize(length, 0.0);
    Ok(())
}

fn ldlt(analysis: &Analysis, matrix: &BlockMatrix, lower: &mut [f64]) -> Result<(), Error> {
    let size = 3 * analysis.order.len();
    let count = 9 * (matrix.values.len() + analysis.order.len()) / 2;
    let (mut starts, mut rows, mut values) = (vec![0], Vec::with_capacity(count), Vec::with_capacity(count));
    for column in 0..size {
        for block in analysis.lower_column(column / 3) {
            rows.extend([0, 1, 2].map(|within| 3 * block.row + within));
            values.extend(matrix.values[block.entry as usize].data.0[column % 3]);
        }
        starts.push(rows.len() as u32);
    }
    let pattern = SymbolicSparseColMatRef::new_unsorted_checked(size, size, &starts, None, &rows);
    // faer's supernode loop is serial, so threads go to bodies and islands. This also keeps the bits the same.
    let symbolic = &analysis.symbolic;
    let scratch =
        supernodal::factorize_supernodal_numeric_ldlt_scratch::<u32, f64>(symbolic, Par::Seq, Default::default());
    let mut memory = MemBuffer::try_new(scratch).or(Err(Error::TooLarge))?;
    supernodal::factorize_supernodal_numeric_ldlt(
        lower,
        SparseColMatRef::new(pattern, &values),
        Default::default(),
        symbolic,
        Par::Seq,
        MemStack::new(&mut memory),
        Default::default(),
    )
    .or(Err(Error::Singular))?;
    Ok(())
}
