//! Storage by block rows.

use crate::{Mat3, Vec3};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Blocks that differ from their mirror images by less than this, relative to the diagonal, differ by rounding.
const ROUNDING: f64 = 1e-12;
/// Threads share a product with more rows than this.
const PARALLEL_ROWS: usize = 2048;

/// Where the blocks of a square matrix are. Both triangles and the whole diagonal are listed.
#[derive(Debug, PartialEq, Eq)]
pub struct Pattern {
    starts: Vec<usize>,
    columns: Vec<u32>,
}

impl Pattern {
    /// Takes each row's columns in rising order.
    pub fn from_rows<R: IntoIterator<Item = usize>>(rows: impl IntoIterator<Item = R>) -> Self {
        let (mut starts, mut columns) = (vec![0], Vec::new());
        for row in rows {
            columns.extend(row.into_iter().map(|column| column as u32));
            starts.push(columns.len());
        }
        Self::new(starts, columns)
    }

    /// The same from all rows' columns in one list. `starts` has the place of each row's first, and then their count.
    pub fn new(starts: Vec<usize>, columns: Vec<u32>) -> Self {
        let pattern = Self { starts, columns };
        debug_assert!((0..pattern.size()).all(|row| pattern.columns(row).is_sorted_by(|a, b| a < b)));
        pattern
    }

    /// The number of block rows.
    pub fn size(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of blocks.
    pub fn entry_count(&self) -> usize {
        self.columns.len()
    }

    /// The places of a row's blocks among the values.
    pub fn entries(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    /// The columns of a row's blocks.
    pub fn columns(&self, row: usize) -> &[u32] {
        &self.columns[self.entries(row)]
    }

    /// The place of a block that the pattern has.
    fn find(&self, row: usize, column: usize) -> usize {
        self.starts[row] + self.columns(row).partition_point(|&other| (other as usize) < column)
    }

    /// For each block (i, j), the place of block (j, i).
    pub fn mirror(&self) -> Vec<u32> {
        let mut next = self.starts.clone();
        let claim = |&column: &u32| {
            next[column as usize] += 1;
            next[column as usize] as u32 - 1
        };
        self.columns.iter().map(claim).collect()
    }
}

/// Whether a matrix equals its transpose, which decides between LDLᵀ and LU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symmetry {
    Symmetric,
    Unsymmetric,
}

/// A square sparse matrix of 3×3 blocks.
#[derive(Clone, Debug, PartialEq)]
pub struct BlockMatrix {
    pub pattern: Arc<Pattern>,
    pub values: Vec<Mat3>,
    pub symmetry: Symmetry,
}

impl BlockMatrix {
    /// Adds up scalar entries (row, column, value) into `size` block rows. Zeros make no block.
    pub fn from_entries(size: usize, entries: impl Iterator<Item = (usize, usize, f64)> + Clone) -> Self {
        let entries = entries.filter(|&(_, _, value)| value != 0.0);
        let mut rows: Vec<Vec<usize>> = (0..size).map(|row| vec![row]).collect();
        for (row, column, _) in entries.clone() {
            for (from, to) in [(row / 3, column / 3), (column / 3, row / 3)] {
                if rows[from].last() != Some(&to) {
                    rows[from].push(to);
                }
            }
        }
        for row in &mut rows {
            row.sort_unstable();
            row.dedup();
        }
        let pattern = Arc::new(Pattern::from_rows(rows));
        let mut values = vec![Mat3::zeros(); pattern.entry_count()];
        entries
            .for_each(|(row, column, value)| values[pattern.find(row / 3, column / 3)][(row % 3, column % 3)] += value);
        let mut matrix = Self { pattern, values, symmetry: Symmetry::Symmetric };
        if !matrix.is_symmetric() {
            matrix.symmetry = Symmetry::Unsymmetric;
        }
        matrix
    }

    fn is_symmetric(&self) -> bool {
        let (pattern, mirror) = (&self.pattern, self.pattern.mirror());
        let roots: Vec<Vec3> =
            (0..pattern.size()).map(|row| self.diagonal(row).diagonal().abs().map(f64::sqrt)).collect();
        (0..pattern.size()).all(|row| {
            pattern.entries(row).zip(pattern.columns(row)).all(|(entry, &column)| {
                let skew = self.values[entry] - self.values[mirror[entry] as usize].transpose();
                skew.abs() <= roots[row] * roots[column as usize].transpose() * ROUNDING
            })
        })
    }

    /// The scalar entries (row, column, value) that are not zero.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let blocks = (0..self.pattern.size()).flat_map(move |row| {
            self.pattern
                .entries(row)
                .zip(self.pattern.columns(row))
                .map(move |(at, &column)| (row, column as usize, at))
        });
        let scalars = blocks.flat_map(move |(row, column, at)| {
            (0..9).map(move |k| (3 * row + k % 3, 3 * column + k / 3, self.values[at][k]))
        });
        scalars.filter(|&(_, _, value)| value != 0.0)
    }

    /// The columns and blocks of a row.
    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = (u32, &Mat3)> {
        self.pattern.columns(row).iter().copied().zip(&self.values[self.pattern.entries(row)])
    }

    /// One that the pattern has.
    pub(crate) fn block(&self, row: usize, column: usize) -> Mat3 {
        self.values[self.pattern.find(row, column)]
    }

    pub fn diagonal(&self, row: usize) -> Mat3 {
        self.block(row, row)
    }

    pub fn diagonal_mut(&mut self, row: usize) -> &mut Mat3 {
        &mut self.values[self.pattern.find(row, row)]
    }

    pub fn row_times(&self, row: usize, x: &[Vec3]) -> Vec3 {
        let blocks = self.values[self.pattern.entries(row)].iter().zip(self.pattern.columns(row));
        blocks.map(|(block, &column)| block * x[column as usize]).sum()
    }

    pub fn times(&self, x: &[Vec3]) -> Vec<Vec3> {
        let (rows, product) = (0..self.pattern.size(), |row| self.row_times(row, x));
        if rows.len() > PARALLEL_ROWS {
            rows.into_par_iter().with_min_len(PARALLEL_ROWS / 4).map(product).collect()
        } else {
            rows.map(product).collect()
        }
    }

    /// Some rows, in rising order, that are coupled to no others. `place` gives a row's index among them.
    pub fn select(&self, rows: &[usize], place: impl Fn(usize) -> usize) -> Self {
        let columns = |&row: &usize| self.pattern.columns(row).iter().map(|&column| place(column as usize));
        let pattern = Arc::new(Pattern::from_rows(rows.iter().map(columns)));
        let mut values = Vec::with_capacity(pattern.entry_count());
        rows.iter().for_each(|&row| values.extend_from_slice(&self.values[self.pattern.entries(row)]));
        Self { pattern, values, symmetry: self.symmetry }
    }
}

/// Gauss-Jordan elimination without pivoting. Unlike a determinant, it overflows in no units.
pub fn invert(block: &Mat3) -> Option<Mat3> {
    let mut a = block.data.0;
    for k in 0..3 {
        if !a[k][k].is_normal() {
            return None;
        }
        let inverse = std::mem::replace(&mut a[k][k], 1.0).recip();
        a[k] = a[k].map(|value| value * inverse);
        for other in (0..3).filter(|&other| other != k) {
            let factor = std::mem::replace(&mut a[other][k], 0.0);
            a[other] = std::array::from_fn(|at| a[other][at] - factor * a[k][at]);
        }
    }
    Some(a.into())
}
