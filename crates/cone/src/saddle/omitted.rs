//! The contacts that a factor of N leaves out. They carry no impulse, and are only watched for closing.

use crate::{BlockMatrix, Vec3};
use rayon::prelude::*;

/// Rows in one task.
const CHUNK: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Omitted {
    /// In rising order.
    pub rows: Vec<usize>,
    /// One for each chunk of them.
    normals: Vec<Normals>,
}

/// Some normal rows of N, in the columns that are kept.
#[derive(Debug)]
struct Normals {
    entries: Vec<(u32, Vec3)>,
    /// Where each row starts, and the last one ends.
    starts: [usize; CHUNK + 1],
}

impl Omitted {
    /// `matrix` is −N.
    pub fn new(matrix: &BlockMatrix, rows: &[usize]) -> Self {
        let mut kept = vec![true; matrix.pattern.size()];
        rows.iter().for_each(|&row| kept[row] = false);
        let normals = |rows: &[usize]| {
            let mut entries = Vec::with_capacity(rows.iter().map(|&row| matrix.pattern.entries(row).len()).sum());
            let mut starts = [0; CHUNK + 1];
            for (&row, end) in rows.iter().zip(&mut starts[1..]) {
                let blocks = matrix.pattern.columns(row).iter().zip(&matrix.values[matrix.pattern.entries(row)]);
                let blocks = blocks.filter(|(column, _)| kept[**column as usize]);
                entries.extend(blocks.map(|(&column, block)| (column, -block.row(0).transpose())));
                *end = entries.len();
            }
            Normals { entries, starts }
        };
        Self { rows: rows.into(), normals: rows.par_chunks(CHUNK).map(normals).collect() }
    }

    /// N r + q at each of them: in full where `whole` or if it closes, and else its normal part alone.
    pub fn velocities(&self, matrix: &BlockMatrix, r: &[Vec3], q: &[Vec3], whole: bool) -> Vec<Vec3> {
        let product = |(column, row): &(u32, Vec3)| row.component_mul(&r[*column as usize]);
        let mut velocities = vec![Vec3::zeros(); self.rows.len()];
        let chunks = velocities.par_chunks_mut(CHUNK).zip(self.rows.par_chunks(CHUNK)).zip(&self.normals);
        chunks.for_each(|((velocities, rows), Normals { entries, starts })| {
            for ((velocity, &row), ends) in velocities.iter_mut().zip(rows).zip(starts.windows(2)) {
                let normal = || entries[ends[0]..ends[1]].iter().map(product).sum::<Vec3>().sum() + q[row].x;
                let opening = (!whole).then(normal).filter(|&speed| speed >= 0.0);
                *velocity = opening.map_or_else(|| q[row] - matrix.row_times(row, r), |speed| Vec3::x() * speed);
            }
        });
        velocities
    }
}
