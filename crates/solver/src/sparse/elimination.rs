//! A = L D Uᵀ, panel after panel, each gathering what the earlier ones take from it.
//!
//! L and U are the *sides*, and a symmetric matrix has one. Threads share the branches of the tree, and then the rows
//! of each panel of its trunk. Every number gets the same operations in the same order, whoever makes them.

use super::analysis::{Panel, Update, WIDEST};
use super::tile::{BLOCKS, Kernel, Sliver, product};
use super::{Analysis, BlockMatrix};
use crate::Error;
use pulp::Simd;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

/// A panel's rows are shared among threads if it has this many slivers for each.
const SHARED_SLIVERS: usize = 200;

/// The storage of consecutive panels, from `first` on.
pub(super) struct Store<'a, const SIDES: usize> {
    pub first: usize,
    pub sides: [&'a mut [Sliver]; SIDES],
    pub pivots: &'a mut [f64],
}

/// The same, once it is finished.
struct Done<'a, const SIDES: usize> {
    first: &'a Panel,
    sides: [&'a [Sliver]; SIDES],
    pivots: &'a [f64],
}

/// Some tiles of one panel.
struct Tiles<'a, const SIDES: usize> {
    panel: &'a Panel,
    range: Range<usize>,
    sides: [&'a mut [Sliver]; SIDES],
}

/// What one thread works in.
struct Scratch {
    /// The place of each block row among those of the present panel.
    local: Vec<u32>,
    /// −U D for the columns of one update.
    weighted: Vec<Sliver>,
}

/// A panel's diagonal block, as the rows under it need it.
struct Head<const SIDES: usize> {
    /// −L D and −U D.
    weighted: [Vec<Sliver>; SIDES],
    inverses: [f64; 3 * WIDEST],
}

fn cut<'a, T>(rest: &mut &'a mut [T], length: usize) -> &'a mut [T] {
    rest.split_off_mut(..length).expect("the analysis gave the sizes")
}

pub(super) fn factorize<const SIDES: usize>(
    analysis: &Analysis,
    matrix: &BlockMatrix,
    mut store: Store<SIDES>,
) -> Result<(), Error> {
    let (mut sides, mut pivots) = (store.sides.each_mut().map(|side| &mut **side), &mut *store.pivots);
    let branch = |range: &Range<usize>| {
        let panels = &analysis.panels[range.clone()];
        let slivers = panels.iter().map(|panel| panel.slivers.len()).sum();
        let pivots = cut(&mut pivots, panels.iter().map(|panel| 3 * panel.width).sum());
        (range.clone(), Store { first: range.start, sides: sides.each_mut().map(|side| cut(side, slivers)), pivots })
    };
    let mut branches: Vec<_> = analysis.branches.iter().map(branch).collect();
    let fill = |(range, store): &mut (Range<usize>, Store<SIDES>)| store.fill(analysis, matrix, range.clone(), 1);
    match &mut branches[..] {
        [only] => fill(only),
        several => several.par_iter_mut().with_max_len(1).try_for_each(fill),
    }?;
    let trunk = analysis.branches.last().map_or(0, |last| last.end)..analysis.panels.len();
    store.fill(analysis, matrix, trunk, rayon::current_num_threads())
}

impl<const SIDES: usize> Store<'_, SIDES> {
    fn fill(
        &mut self,
        analysis: &Analysis,
        matrix: &BlockMatrix,
        range: Range<usize>,
        threads: usize,
    ) -> Result<(), Error> {
        let mut scratches: Vec<Scratch> = Vec::new();
        let mut head = Head { weighted: from_fn(|_| Vec::new()), inverses: [0.0; 3 * WIDEST] };
        for panel in &analysis.panels[range] {
            let first = &analysis.panels[self.first];
            let mut rest = self.sides.each_mut().map(|side| &mut **side);
            let (pivots, own_pivots) = self.pivots.split_at_mut(3 * (panel.start - first.start));
            let sides = rest.each_mut().map(|side| &*cut(side, panel.slivers.start - first.slivers.start));
            let done = Done { first, sides, pivots };
            let (count, diagonal) = (panel.rows.len() / BLOCKS, panel.width.div_ceil(BLOCKS));
            let shares = (panel.slivers.len() / SHARED_SLIVERS).clamp(1, threads);
            while scratches.len() < shares {
                scratches.push(Scratch { local: vec![0; analysis.order.len()], weighted: Vec::new() });
            }
            let mut all = Tiles { panel, range: 0..count, sides: rest }.take(count);
            let gather = |(tiles, scratch)| Gather { analysis, matrix, done: &done, tiles, scratch }.dispatch();
            if shares == 1 {
                gather((all.again(), &mut scratches[0]));
            } else {
                all.again().shared(shares).into_par_iter().zip(&mut scratches).for_each(gather);
            }
            Pivot { tiles: all.take(diagonal), head: &mut head, pivots: own_pivots }.dispatch()?;
            let divide = |tiles| Divide { tiles, head: &head }.dispatch();
            if shares == 1 { divide(all) } else { all.shared(shares).into_par_iter().for_each(divide) }
        }
        Ok(())
    }
}

impl<'a, const SIDES: usize> Tiles<'a, SIDES> {
    fn again(&mut self) -> Tiles<'_, SIDES> {
        Tiles { panel: self.panel, range: self.range.clone(), sides: self.sides.each_mut().map(|side| &mut **side) }
    }

    fn take(&mut self, count: usize) -> Self {
        let (panel, range) = (self.panel, self.range.start..self.range.start + count);
        self.range.start = range.end;
        Self { panel, range, sides: self.sides.each_mut().map(|side| cut(side, 3 * panel.width * count)) }
    }

    fn shared(mut self, shares: usize) -> Vec<Self> {
        (1..=shares).rev().map(|left| self.take(self.range.len() / left)).collect()
    }
}

/// Fills tiles with the matrix's blocks, less the updates from earlier panels.
struct Gather<'a, const SIDES: usize> {
    analysis: &'a Analysis,
    matrix: &'a BlockMatrix,
    done: &'a Done<'a, SIDES>,
    tiles: Tiles<'a, SIDES>,
    scratch: &'a mut Scratch,
}

impl<const SIDES: usize> Kernel for Gather<'_, SIDES> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let Tiles { panel, range, .. } = &self.tiles;
        let (panel, rows) = (*panel, &panel.rows[BLOCKS * range.start..panel.height.min(BLOCKS * range.end)]);
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return };
        (0..).zip(rows).for_each(|(at, &row)| self.scratch.local[row as usize] = at);
        self.load(first..last + 1);
        for update in &panel.updates {
            let rows = &self.analysis.panels[update.source].rows;
            let own = rows.partition_point(|&row| row < first)..rows.partition_point(|&row| row <= last);
            for side in 0..if own.is_empty() { 0 } else { SIDES } {
                self.subtract(simd, update, own.clone(), side);
            }
        }
    }
}

impl<const SIDES: usize> Gather<'_, SIDES> {
    /// The second side gets Aᵀ.
    #[inline(always)]
    fn load(&mut self, rows: Range<u32>) {
        let (Analysis { order, mirror, whole, .. }, BlockMatrix { pattern, values, .. }) = (self.analysis, self.matrix);
        let Tiles { panel, sides, .. } = &mut self.tiles;
        sides.iter_mut().for_each(|side| side.fill(Sliver::default()));
        for (column, &original) in order[panel.start..][..panel.width].iter().enumerate() {
            for (entry, &other) in pattern.entries(original as usize).zip(pattern.columns(original as usize)) {
                let row = whole.places[other as usize];
                if rows.contains(&row) {
                    let local = self.scratch.local[row as usize] as usize;
                    for (at, side) in sides.iter_mut().enumerate() {
                        let block =
                            if at + 1 < SIDES { values[mirror[entry] as usize] } else { values[entry].transpose() };
                        let target = &mut side[3 * (local / BLOCKS * panel.width + column)..][..3];
                        target.iter_mut().zip(block.data.0).for_each(|(out, own)| *out.block_mut(local % BLOCKS) = own);
                    }
                }
            }
        }
    }

    /// Takes L D Uᵀ from one side, for the places `own` among the source's rows.
    #[inline(always)]
    fn subtract<S: Simd>(&mut self, simd: S, update: &Update, own: Range<usize>, side: usize) {
        let (source, Scratch { local, weighted }) = (&self.analysis.panels[update.source], &mut *self.scratch);
        let (Done { first, sides, pivots }, depth) = (self.done, 3 * source.width);
        let (offset, pivots) =
            (source.slivers.start - first.slivers.start, &pivots[3 * (source.start - first.start)..]);
        let (left, right) = (&sides[side][offset..], &sides[SIDES - 1 - side][offset..]);
        let columns = update.rows.start / BLOCKS..update.rows.end.div_ceil(BLOCKS);
        if weighted.len() < depth * columns.len() {
            weighted.resize(depth * columns.len(), Sliver::default());
        }
        for (at, tile) in columns.clone().enumerate() {
            let slivers = weighted[depth * at..][..depth].iter_mut().zip(&right[depth * tile..]);
            for ((out, sliver), pivot) in slivers.zip(pivots) {
                *out = sliver.times(simd, -pivot);
            }
        }
        let (panel, target) = (self.tiles.panel, self.tiles.sides[side].as_chunks_mut::<3>().0);
        for tile in own.start / BLOCKS..own.end.div_ceil(BLOCKS) {
            let (left, mut places) = (&left[depth * tile..][..depth], [None; BLOCKS]);
            for (at, place) in (BLOCKS * tile..).zip(&mut places) {
                if own.contains(&at) {
                    let local = local[source.rows[at] as usize] as usize;
                    *place = Some((local / BLOCKS * panel.width, local % BLOCKS));
                }
            }
            for at in update.rows.start..update.rows.end.min(BLOCKS * (tile + 1)) {
                let right = &weighted[depth * (at / BLOCKS - columns.start)..][..depth];
                let sums = product(simd, Default::default(), left, right, at);
                scatter(&sums, &places, &mut target[source.rows[at] as usize - panel.start..]);
            }
        }
    }
}

/// Adds each block of `sums` to its place: a tile's distance from the first, and a block row in it.
#[inline(never)]
fn scatter(sums: &[Sliver; 3], places: &[Option<(usize, usize)>; BLOCKS], target: &mut [[Sliver; 3]]) {
    for (block, place) in places.iter().enumerate() {
        let Some((tile, within)) = *place else { continue };
        for (out, sum) in target[tile].iter_mut().zip(sums) {
            let (out, sum) = (out.block_mut(within % BLOCKS), sum.block(block));
            *out = [out[0] + sum[0], out[1] + sum[1], out[2] + sum[2]];
        }
    }
}

/// The columns of one block in a tile, less what the panel's earlier blocks take from them.
#[inline(always)]
fn reduced<S: Simd>(simd: S, tile: &[Sliver], right: &[Sliver], block: usize) -> [Sliver; 3] {
    let (before, own) = tile.split_at(3 * block);
    product(simd, [own[0], own[1], own[2]], before, right, block)
}

/// Factorizes the tiles that meet the diagonal. It and all above it are left at zero.
struct Pivot<'a, const SIDES: usize> {
    tiles: Tiles<'a, SIDES>,
    head: &'a mut Head<SIDES>,
    pivots: &'a mut [f64],
}

impl<const SIDES: usize> Kernel for Pivot<'_, SIDES> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { tiles: Tiles { panel, range, sides }, head, pivots } = self;
        let depth = 3 * panel.width;
        head.weighted.iter_mut().for_each(|side| side.resize(side.len().max(depth * range.end), Sliver::default()));
        for block in 0..panel.width {
            let (own, lane) = (depth * (block / BLOCKS), 3 * (block % BLOCKS));
            for tile in (own..depth * range.end).step_by(depth) {
                let mut sums = [[Sliver::default(); 3]; SIDES];
                for (side, sums) in sums.iter_mut().enumerate() {
                    *sums = reduced(simd, &sides[side][tile..], &head.weighted[SIDES - 1 - side][own..], block);
                }
                for (within, column) in (3 * block..3 * block + 3).enumerate() {
                    if tile == own {
                        pivots[column] = sums[0][within].0[lane + within];
                        head.inverses[column] = pivots[column].recip();
                        sums.iter_mut().for_each(|sums| sums[within].0[..=lane + within].fill(0.0));
                    }
                    for (side, sums) in sums.iter().enumerate() {
                        head.weighted[side][tile + column] = sums[within].times(simd, -1.0);
                        sides[side][tile + column] = sums[within].times(simd, head.inverses[column]);
                    }
                    for (side, sums) in sums.iter_mut().enumerate() {
                        let right = head.weighted[SIDES - 1 - side][own + column].block(block % BLOCKS);
                        for later in within + 1..3 {
                            sums[later].add(simd, &sides[side][tile + column], right[later]);
                        }
                    }
                }
            }
        }
        if pivots[..depth].iter().all(|pivot| pivot.is_normal()) { Ok(()) } else { Err(Error::Singular) }
    }
}

/// L₂₁ = A₂₁ U₁₁⁻ᵀ D⁻¹, and likewise for U₂₁.
struct Divide<'a, const SIDES: usize> {
    tiles: Tiles<'a, SIDES>,
    head: &'a Head<SIDES>,
}

impl<const SIDES: usize> Kernel for Divide<'_, SIDES> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (width, Head { weighted, inverses }) = (self.tiles.panel.width, self.head);
        for (side, weighted) in self.tiles.sides.into_iter().zip(weighted.iter().rev()) {
            for tile in side.chunks_exact_mut(3 * width) {
                for block in 0..width {
                    let (right, first) = (&weighted[3 * width * (block / BLOCKS)..], 3 * block);
                    let [a, mut b, mut c] = reduced(simd, tile, right, block);
                    let (by_a, by_b) = (right[first].block(block % BLOCKS), right[first + 1].block(block % BLOCKS));
                    let a = a.times(simd, inverses[first]);
                    b.add(simd, &a, by_a[1]);
                    c.add(simd, &a, by_a[2]);
                    let b = b.times(simd, inverses[first + 1]);
                    c.add(simd, &b, by_b[2]);
                    tile[first..first + 3].copy_from_slice(&[a, b, c.times(simd, inverses[first + 2])]);
                }
            }
        }
    }
}
