//! faer's sparse LU with partial pivoting, for a matrix whose own factor meets a zero pivot.

use crate::{BlockMatrix, Error};
use faer::MatMut;
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::{LuError, solvers::Lu};
use faer::sparse::{SparseColMat, Triplet};

#[derive(Debug)]
pub(crate) struct Pivoted {
    lu: Lu<usize, f64>,
    /// The root of the largest magnitude in each row.
    pub scales: Vec<f64>,
}

impl Pivoted {
    /// Takes the rows and columns of `order`, and numbers them by their places in it.
    pub fn new(matrix: &BlockMatrix, order: &[u32]) -> Result<Self, Error> {
        let (pattern, size) = (&matrix.pattern, 3 * order.len());
        let (mut places, mut entries, mut scales) = (vec![None; pattern.size()], Vec::new(), vec![0.0_f64; size]);
        order.iter().enumerate().for_each(|(place, &row)| places[row as usize] = Some(3 * place));
        for (row, top) in places.iter().enumerate().filter_map(|(row, top)| Some((row, (*top)?))) {
            for (&column, block) in pattern.columns(row).iter().zip(&matrix.values[pattern.entries(row)]) {
                let Some(left) = places[column as usize] else { continue };
                entries.extend(block.iter().zip(0..).map(|(&x, at)| Triplet::new(top + at % 3, left + at / 3, x)));
            }
        }
        entries.iter().for_each(|entry| scales[entry.row] = scales[entry.row].max(entry.val.abs().sqrt()));
        if entries.iter().any(|entry| !entry.val.is_finite()) || scales.contains(&0.0) {
            return Err(Error::Singular);
        }
        let matrix = SparseColMat::try_new_from_triplets(size, size, &entries).or(Err(Error::TooLarge))?;
        let lu = matrix.sp_lu().map_err(|error| match error {
            LuError::SymbolicSingular { .. } => Error::Singular,
            LuError::Generic(_) => Error::TooLarge,
        })?;
        // faer divides by a zero pivot without a word, which then shows in any solution.
        let (mut trial, pivoted) = (scales.clone(), Self { lu, scales });
        pivoted.solve(&mut trial);
        if trial.iter().all(|value| value.is_finite()) { Ok(pivoted) } else { Err(Error::Singular) }
    }

    /// Overwrites the start of x with A⁻¹x.
    pub fn solve(&self, x: &mut [f64]) {
        let size = self.scales.len();
        self.lu.solve_in_place(MatMut::from_column_major_slice_mut(&mut x[..size], size, 1));
    }
}

#[cfg(test)]
mod tests {
    use crate::{Analysis, Block, BlockMatrix, Error, Mat3, Pattern, Symmetry, Vec3};
    use std::sync::Arc;

    fn block(values: [Mat3; 4]) -> Result<Block, Error> {
        let pattern = Arc::new(Pattern::from_rows([[0, 1], [0, 1]]));
        let analysis = Arc::new(Analysis::new(Arc::clone(&pattern))?);
        Block::new(BlockMatrix { pattern, values: values.into(), symmetry: Symmetry::Symmetric }, &analysis)
    }

    #[test]
    fn a_zero_diagonal_is_pivoted_past_and_a_singular_matrix_is_refused() {
        let (b, zero, x) =
            (Mat3::new(2.0, 1.0, 0.0, 0.0, 3.0, 1.0, 1.0, 0.0, 4.0), Mat3::zeros(), Vec3::new(1.0, 2.0, 3.0));
        let (saddle, mut right) = (block([zero, b, b.transpose(), zero]).unwrap(), [b * -x, b.tr_mul(&x)]);
        saddle.solve(&mut right);
        assert!((right[0] - x).norm() + (right[1] + x).norm() < 1e-14 && !saddle.is_positive());
        assert_eq!(block([Mat3::identity(); 4]).err(), Some(Error::Singular));
    }
}
