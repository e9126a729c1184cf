//! Storage by block rows.

use crate::Mat3;
use std::ops::Range;
use std::sync::Arc;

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

    /// For each block (i, j), the place of block (j, i).
    pub(crate) fn mirror(&self) -> Vec<u32> {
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
