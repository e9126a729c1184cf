//! The contacts that a factor of N leaves out. They carry no impulse, and are only watched for closing.

use crate::{BlockMatrix, Vec3};
use rayon::prelude::*;

/// Rows in one task.
const CHUNK: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Omitted {
    /// In rising order.
    pub rows: Vec<usize>,
    /// The normal row of N for each of them, in the columns that are kept.
    normals: Vec<Vec<(u32, Vec3)>>,
}

impl Omitted {
    /// `matrix` is −N.
    pub fn new(matrix: &BlockMatrix, rows: &[usize]) -> Self {
        let mut kept = vec![true; matrix.pattern.size()];
        rows.iter().for_each(|&row| kept[row] = false);
        let normal = |&row: &usize| {
            let (columns, blocks) = (matrix.pattern.columns(row), &matrix.values[matrix.pattern.entries(row)]);
            let mut own = Vec::with_capacity(columns.len());
            let entries = columns.iter().zip(blocks).filter(|(column, _)| kept[**column as usize]);
            own.extend(entries.map(|(&column, block)| (column, -block.row(0).transpose())));
            own
        };
        Self { rows: rows.into(), normals: rows.par_iter().with_min_len(CHUNK).map(normal).collect() }
    }

    /// N r + q at each of them: in full where `whole` or if it closes, and else its normal part alone.
    pub fn velocities(&self, matrix: &BlockMatrix, r: &[Vec3], q: &[Vec3], whole: bool) -> Vec<Vec3> {
        let product = |(column, row): &(u32, Vec3)| row.component_mul(&r[*column as usize]);
        let velocity = |(&row, normal): (&usize, &Vec<(u32, Vec3)>)| {
            let opening = (!whole).then(|| normal.iter().map(product).sum::<Vec3>().sum() + q[row].x);
            opening
                .filter(|&speed| speed >= 0.0)
                .map_or_else(|| q[row] - matrix.row_times(row, r), |speed| Vec3::x() * speed)
        };
        self.rows.par_iter().zip(&self.normals).with_min_len(CHUNK).map(velocity).collect()
    }
}
