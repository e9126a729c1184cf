//! Supernodal LU without pivoting, on the symbolic analysis of the symmetric case.
//!
//! faer's sparse LU pivots, so it needs an analysis of its own and fills far more. Here faer gives the dense kernels.

use super::analysis::Supernode;
use super::{Analysis, BlockMatrix};
use crate::Error;
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};

/// Columns of a panel that are eliminated one by one before a matrix product takes over.
const UNBLOCKED_WIDTH: usize = 12;

/// Writes A = L D Uᵀ, with D on the diagonals of both `lower` and `upper`.
pub(super) fn factorize(
    analysis: &Analysis,
    matrix: &BlockMatrix,
    lower: &mut [f64],
    upper: &mut [f64],
) -> Result<(), Error> {
    let count = analysis.symbolic.n_supernodes();
    // The earlier supernodes that update each one, with the first of their rows that falls in it.
    let mut updates: Vec<Vec<(usize, usize)>> = vec![Vec::new(); count];
    let owners = &analysis.owners;
    let mut local_row = vec![0; owners.len()];
    let mut scratch = Scratch::default();
    for index in 0..count {
        let node = analysis.supernode(index);
        let rows = (node.start..node.start + node.width).chain(node.below.iter().map(|&row| row as usize));
        for (local, row) in rows.enumerate().step_by(3) {
            local_row[row / 3] = local;
        }
        let (lower_done, lower_panel) = lower[..node.values.end].split_at_mut(node.values.start);
        let (upper_done, upper_panel) = upper[..node.values.end].split_at_mut(node.values.start);
        load(analysis, matrix, &node, &local_row, lower_panel, upper_panel);
        for (earlier, first) in std::mem::take(&mut updates[index]) {
            let source = analysis.supernode(earlier);
            let end = first + source.below[first..].partition_point(|&row| (row as usize) < node.start + node.width);
            let update = Update { source: &source, first, end, target_height: node.height(), local_row: &local_row };
            update.subtract(lower_done, upper_done, lower_panel, &mut scratch);
            update.subtract(upper_done, lower_done, upper_panel, &mut scratch);
            if let Some(&row) = source.below.get(end) {
                updates[owners[row as usize / 3]].push((earlier, end));
            }
        }
        let panel = |values| MatMut::from_column_major_slice_mut(values, node.height(), node.width);
        eliminate(panel(lower_panel), panel(upper_panel), &mut scratch.scaled)?;
        if let Some(&row) = node.below.first() {
            updates[owners[row as usize / 3]].push((index, 0));
        }
    }
    Ok(())
}

#[derive(Default)]
struct Scratch {
    scaled: Vec<f64>,
    product: Vec<f64>,
}

fn dense(buffer: &mut Vec<f64>, rows: usize, columns: usize) -> MatMut<'_, f64> {
    if buffer.len() < rows * columns {
        buffer.resize(rows * columns, 0.0);
    }
    MatMut::from_column_major_slice_mut(&mut buffer[..rows * columns], rows, columns)
}

/// Fills a supernode's panels with the columns of A and of Aᵀ.
fn load(
    analysis: &Analysis,
    matrix: &BlockMatrix,
    node: &Supernode,
    local_row: &[usize],
    lower: &mut [f64],
    upper: &mut [f64],
) {
    lower.fill(0.0);
    upper.fill(0.0);
    for column in (0..node.width).step_by(3) {
        for block in analysis.lower_column((node.start + column) / 3) {
            let (below, above) =
                (matrix.values[block.entry as usize], matrix.values[block.mirror as usize].transpose());
            for within in 0..3 {
                let at = (column + within) * node.height() + local_row[block.row as usize];
                lower[at..at + 3].copy_from_slice(&below.data.0[within]);
                upper[at..at + 3].copy_from_slice(&above.data.0[within]);
            }
        }
    }
}

/// What rows `first..end` of a finished supernode take from the columns of a later one.
struct Update<'a> {
    source: &'a Supernode<'a>,
    first: usize,
    end: usize,
    target_height: usize,
    local_row: &'a [usize],
}

impl Update<'_> {
    /// target −= left[first.., :] D right[first..end, :]ᵀ
    fn subtract(&self, left: &[f64], right: &[f64], target: &mut [f64], scratch: &mut Scratch) {
        let source = self.source;
        let (height, width, top) = (source.height(), source.width, source.width + self.first);
        let (left, right) = (&left[source.values.clone()], &right[source.values.clone()]);
        let (rows, columns) = (height - top, self.end - self.first);
        dense(&mut scratch.scaled, columns, width);
        for (k, (out, column)) in scratch.scaled.chunks_exact_mut(columns).zip(right.chunks_exact(height)).enumerate() {
            out.iter_mut().zip(&column[top..]).for_each(|(out, value)| *out = value * column[k]);
        }
        matmul(
            dense(&mut scratch.product, rows, columns),
            Accum::Replace,
            MatRef::from_column_major_slice(left, height, width).subrows(top, rows),
            dense(&mut scratch.scaled, columns, width).rb().transpose(),
            1.0,
            Par::Seq,
        );
        let places = &source.below[self.first..];
        for (column, product) in scratch.product.chunks_exact(rows).take(columns).enumerate() {
            let place = self.local_row[places[column] as usize / 3] + column % 3;
            let target = &mut target[place * self.target_height..][..self.target_height];
            for (three, row) in product.chunks_exact(3).zip(places.chunks_exact(3)) {
                let target = &mut target[self.local_row[row[0] as usize / 3]..][..3];
                target.iter_mut().zip(three).for_each(|(target, value)| *target -= value);
            }
        }
    }
}

/// Factorizes a pair of tall panels in place, by halving their columns.
fn eliminate(mut lower: MatMut<f64>, mut upper: MatMut<f64>, scaled: &mut Vec<f64>) -> Result<(), Error> {
    let (height, width) = lower.shape();
    if width <= UNBLOCKED_WIDTH {
        return eliminate_narrow(lower, upper);
    }
    let half = width / 2;
    let (mut lower_left, mut lower_right) = lower.rb_mut().split_at_col_mut(half);
    let (mut upper_left, mut upper_right) = upper.rb_mut().split_at_col_mut(half);
    eliminate(lower_left.rb_mut(), upper_left.rb_mut(), scaled)?;
    let (lower_left, upper_left) = (lower_left.rb(), upper_left.rb());
    for (target, left, right) in
        [(lower_right.rb_mut(), lower_left, upper_left), (upper_right.rb_mut(), upper_left, lower_left)]
    {
        let mut weighted = dense(scaled, width - half, half);
        for k in 0..half {
            for row in 0..width - half {
                weighted[(row, k)] = right[(half + row, k)] * right[(k, k)];
            }
        }
        let (target, left) = (target.subrows_mut(half, height - half), left.subrows(half, height - half));
        matmul(target, Accum::Add, left, weighted.rb().transpose(), -1.0, Par::Seq);
    }
    eliminate(lower_right.subrows_mut(half, height - half), upper_right.subrows_mut(half, height - half), scaled)
}

fn eliminate_narrow(lower: MatMut<f64>, upper: MatMut<f64>) -> Result<(), Error> {
    let width = lower.ncols();
    let (mut lower_top, mut lower_rest) = lower.split_at_row_mut(width);
    let (mut upper_top, mut upper_rest) = upper.split_at_row_mut(width);
    for k in 0..width {
        let pivot = lower_top[(k, k)];
        if !pivot.is_normal() {
            return Err(Error::Singular);
        }
        upper_top[(k, k)] = pivot;
        for row in k + 1..width {
            lower_top[(row, k)] /= pivot;
            upper_top[(row, k)] /= pivot;
            for column in k + 1..=row {
                lower_top[(row, column)] -= lower_top[(row, k)] * pivot * upper_top[(column, k)];
                upper_top[(row, column)] -= upper_top[(row, k)] * pivot * lower_top[(column, k)];
            }
        }
    }
    // L₂₁ = A₂₁ U₁₁⁻ᵀ D⁻¹, and likewise for U₂₁.
    for (mut rest, top) in [(lower_rest.rb_mut(), upper_top.rb()), (upper_rest.rb_mut(), lower_top.rb())] {
        solve_unit_lower_triangular_in_place(top, rest.rb_mut().transpose_mut(), Par::Seq);
        for k in 0..width {
            let inverse = top[(k, k)].recip();
            rest.rb_mut().col_mut(k).iter_mut().for_each(|value| *value *= inverse);
        }
    }
    Ok(())
}
