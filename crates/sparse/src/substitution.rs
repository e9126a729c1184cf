//! Triangular solves over the tiles of a factor. A vector has one more block than the matrix, for the rows that fill
//! up a panel's last tile.

use crate::analysis::{Panel, WIDEST};
use crate::tile::{BLOCKS, Kernel, Lanes, Sliver};
use pulp::Simd;

/// One side of a factor, of which a solve visits only `visited`. They are in rising order.
pub(crate) struct Triangle<'a> {
    pub panels: &'a [Panel],
    pub visited: &'a [usize],
    pub slivers: &'a [Sliver],
}

/// x ← D⁻¹L⁻¹x, given the diagonal of D.
pub(crate) struct Forward<'a>(pub Triangle<'a>, pub &'a [f64], pub &'a mut [[f64; 3]]);

/// x ← U⁻ᵀx
pub(crate) struct Backward<'a>(pub Triangle<'a>, pub &'a mut [[f64; 3]]);

impl Kernel for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (Self(triangle, pivots, x), mut solved) = (self, [[0.0; 3]; WIDEST]);
        for panel in triangle.visited.iter().map(|&index| &triangle.panels[index]) {
            let tiles = triangle.slivers[panel.slivers.clone()].as_chunks::<3>().0.chunks_exact(panel.width);
            for (first, (tile, rows)) in (0..).step_by(BLOCKS).zip(tiles.zip(panel.rows.as_chunks::<BLOCKS>().0)) {
                let mut sum = combined(simd, &tile[..first.min(panel.width)], &solved);
                for block in first..panel.width.min(first + BLOCKS) {
                    let ([a, b, c], within) = (&tile[block], block % BLOCKS);
                    let (given, taken) = (x[panel.start + block], *sum.block(within));
                    let p = given[0] - taken[0];
                    let q = given[1] - taken[1] - a.block(within)[1] * p;
                    let r = given[2] - taken[2] - a.block(within)[2] * p - b.block(within)[2] * q;
                    solved[block] = [p, q, r];
                    sum.add(simd, a, p);
                    sum.add(simd, b, q);
                    sum.add(simd, c, r);
                }
                subtract(&sum, rows, x);
            }
            let head = x[panel.start..][..panel.width].as_flattened_mut().iter_mut().zip(solved.as_flattened());
            for ((out, value), pivot) in head.zip(&pivots[3 * panel.start..]) {
                *out = value / pivot;
            }
        }
    }
}

#[inline(always)]
fn combined<S: Simd>(simd: S, tile: &[[Sliver; 3]], weights: &[[f64; 3]]) -> Sliver {
    let mut sum = Sliver::default();
    for ([a, b, c], &[p, q, r]) in tile.iter().zip(weights) {
        sum.add(simd, a, p);
        sum.add(simd, b, q);
        sum.add(simd, c, r);
    }
    sum
}

#[inline(never)]
fn subtract(sum: &Sliver, rows: &[u32; BLOCKS], x: &mut [[f64; 3]]) {
    for (block, &row) in rows.iter().enumerate() {
        let (out, sum) = (&mut x[row as usize], sum.block(block));
        *out = [out[0] - sum[0], out[1] - sum[1], out[2] - sum[2]];
    }
}

impl Kernel for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (Self(triangle, x), mut sums) = (self, [Lanes::default(); 3 * WIDEST]);
        for panel in triangle.visited.iter().rev().map(|&index| &triangle.panels[index]) {
            let (slivers, depth) = (&triangle.slivers[panel.slivers.clone()], 3 * panel.width);
            let (diagonal, rows) = (panel.width.div_ceil(BLOCKS), panel.rows.as_chunks::<BLOCKS>().0);
            sums[..depth].fill(Lanes::default());
            // Memory is read upwards where the order is free.
            for index in (diagonal..rows.len()).chain((0..diagonal).rev()) {
                let (tile, first, mut known) = (&slivers[depth * index..][..depth], BLOCKS * index, Sliver::default());
                for (within, &row) in rows[index].iter().enumerate() {
                    *known.block_mut(within) = if first + within < panel.width { [0.0; 3] } else { x[row as usize] };
                }
                for block in (first..panel.width.min(first + BLOCKS)).rev() {
                    let (head, within, mut taken) = (&mut x[panel.start + block], block % BLOCKS, [0.0; 3]);
                    for (column, taken) in (3 * block..).zip(&mut taken) {
                        let [a, b, c, d] = tile[column].dot(simd, &known, sums[column]);
                        *taken = (a + c) + (b + d);
                    }
                    let (a, b) = (tile[3 * block].block(within), tile[3 * block + 1].block(within));
                    head[2] -= taken[2];
                    head[1] -= taken[1] + b[2] * head[2];
                    head[0] -= taken[0] + a[1] * head[1] + a[2] * head[2];
                    *known.block_mut(within) = *head;
                }
                for (sum, sliver) in sums.iter_mut().zip(&tile[..depth.min(3 * first)]) {
                    *sum = sliver.dot(simd, &known, *sum);
                }
            }
        }
    }
}
