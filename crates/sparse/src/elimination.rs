//! A = L D Uᵀ, panel after panel, each gathering what the earlier ones take from it.
//!
//! L and U are the *sides*, and a symmetric matrix has one. Threads take jobs in rising order, and wait for a panel
//! when they need it. Every number gets the same operations in the same order, whoever makes them.

use crate::Error;
use crate::analysis::{Panel, Update, WIDEST};
use crate::tile::{BLOCKS, Kernel, Sliver, product, two_products};
use crate::{Analysis, BlockMatrix};
use pulp::Simd;
use rayon::prelude::*;
use std::array::from_fn;
use std::sync::{Mutex, OnceLock, PoisonError};

/// The storage of consecutive panels.
pub(crate) struct Store<'a, const SIDES: usize> {
    pub sides: [&'a mut [Sliver]; SIDES],
    pub pivots: &'a mut [f64],
}

/// A finished panel's sides and pivots.
type Done<'a, const SIDES: usize> = ([&'a [Sliver]; SIDES], &'a [f64]);

/// What one thread works in.
struct Scratch<const SIDES: usize> {
    /// The place of each block row among those of the present panel.
    local: Vec<u32>,
    /// −L D and −U D: of the columns of one update, or of the panel's diagonal block.
    weighted: [Vec<Sliver>; SIDES],
    inverses: [f64; 3 * WIDEST],
}

impl<const SIDES: usize> Store<'_, SIDES> {
    /// Cuts off the storage of the first panels.
    fn take(&mut self, panels: &[Panel]) -> Self {
        fn cut<'a, T>(rest: &mut &'a mut [T], length: usize) -> &'a mut [T] {
            rest.split_off_mut(..length).expect("the analysis gave the sizes")
        }
        let slivers = panels.iter().map(|panel| panel.slivers.len()).sum();
        let pivots = cut(&mut self.pivots, panels.iter().map(|panel| 3 * panel.width).sum());
        Self { sides: self.sides.each_mut().map(|side| cut(side, slivers)), pivots }
    }
}

pub(crate) fn factorize<const SIDES: usize>(
    analysis: &Analysis,
    matrix: &BlockMatrix,
    mut store: Store<SIDES>,
) -> Result<(), Error> {
    let done: Vec<OnceLock<Done<SIDES>>> = analysis.panels.iter().map(|_| OnceLock::new()).collect();
    let jobs = Mutex::new(analysis.jobs.iter().map(|job| (job.clone(), store.take(&analysis.panels[job.clone()]))));
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    // Nothing in here hands work to the pool, so whoever holds an earlier job is running, and the wait for it ends.
    let work = |_| {
        let (local, weighted) = (vec![0; analysis.order.len()], from_fn(|_| Vec::new()));
        let mut scratch = Scratch { local, weighted, inverses: [0.0; 3 * WIDEST] };
        while let Some((job, mut store)) = next() {
            for index in job {
                let (panel, scratch) = (&analysis.panels[index], &mut scratch);
                let mut stored = store.take(std::slice::from_ref(panel));
                Gather { analysis, matrix, done: &done, panel, sides: &mut stored.sides, scratch }.dispatch();
                Pivot { panel, stored: &mut stored, scratch }.dispatch();
                Divide { panel, sides: &mut stored.sides, scratch }.dispatch();
                done[index].get_or_init(|| (stored.sides.map(|side| &*side), stored.pivots));
            }
        }
    };
    match rayon::current_num_threads().min(analysis.jobs.len()) {
        0 | 1 => work(0),
        threads => (0..threads).into_par_iter().with_max_len(1).for_each(work),
    }
    let mut pivots = done.iter().filter_map(OnceLock::get).flat_map(|done| done.1);
    if pivots.all(|pivot| pivot.is_normal()) { Ok(()) } else { Err(Error::Singular) }
}

/// A wait is shorter than it takes to wake a thread.
fn awaited<T>(cell: &OnceLock<T>) -> &T {
    loop {
        match cell.get() {
            Some(value) => return value,
            None => std::thread::yield_now(),
        }
    }
}

/// Fills a panel with the matrix's blocks, less the updates from earlier panels.
struct Gather<'a, 's, const SIDES: usize> {
    analysis: &'a Analysis,
    matrix: &'a BlockMatrix,
    done: &'a [OnceLock<Done<'s, SIDES>>],
    panel: &'a Panel,
    sides: &'a mut [&'s mut [Sliver]; SIDES],
    scratch: &'a mut Scratch<SIDES>,
}

impl<const SIDES: usize> Kernel for Gather<'_, '_, SIDES> {
    type Output = ();
    const IS_WIDE: bool = true;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        (0..).zip(&self.panel.rows[..self.panel.height]).for_each(|(at, &row)| self.scratch.local[row as usize] = at);
        self.load();
        for update in &self.panel.updates {
            for side in 0..SIDES {
                self.subtract(simd, update, side);
            }
        }
    }
}

impl<const SIDES: usize> Gather<'_, '_, SIDES> {
    /// The second side gets Aᵀ.
    #[inline(always)]
    fn load(&mut self) {
        let (Analysis { order, whole, .. }, BlockMatrix { pattern, values, .. }) = (self.analysis, self.matrix);
        let mirror = if SIDES > 1 { self.analysis.mirror() } else { &[] };
        self.sides.iter_mut().for_each(|side| side.fill(Sliver::default()));
        for (column, &original) in order[self.panel.start..][..self.panel.width].iter().enumerate() {
            for (entry, &other) in pattern.entries(original as usize).zip(pattern.columns(original as usize)) {
                let row = whole.places[other as usize] as usize;
                if (self.panel.start + column..order.len()).contains(&row) {
                    let local = self.scratch.local[row] as usize;
                    for (at, side) in self.sides.iter_mut().enumerate() {
                        let block =
                            if at + 1 < SIDES { values[mirror[entry] as usize] } else { values[entry].transpose() };
                        let target = &mut side[3 * (local / BLOCKS * self.panel.width + column)..][..3];
                        let columns = target.iter_mut().zip(block.data.0);
                        columns.for_each(|(out, column)| *out.block_mut(local % BLOCKS) = column);
                    }
                }
            }
        }
    }

    /// Takes L D Uᵀ from one side.
    #[inline(always)]
    fn subtract<S: Simd>(&mut self, simd: S, Update { source, rows }: &Update, side: usize) {
        let ((sides, pivots), source) = (awaited(&self.done[*source]), &self.analysis.panels[*source]);
        let (Scratch { local, weighted, .. }, depth) = (&mut *self.scratch, 3 * source.width);
        let columns = rows.start / BLOCKS..rows.end.div_ceil(BLOCKS);
        let weighted = at_least(&mut weighted[0], depth * columns.len());
        for (at, tile) in columns.clone().enumerate() {
            let slivers = weighted[depth * at..][..depth].iter_mut().zip(&sides[SIDES - 1 - side][depth * tile..]);
            for ((out, sliver), pivot) in slivers.zip(*pivots) {
                *out = sliver.times(simd, -pivot);
            }
        }
        let target = self.sides[side].as_chunks_mut::<3>().0;
        for tile in columns.start..source.rows.len() / BLOCKS {
            let (left, mut places) = (&sides[side][depth * tile..][..depth], [None; BLOCKS]);
            for (at, place) in (BLOCKS * tile..).zip(&mut places) {
                if (rows.start..source.height).contains(&at) {
                    let local = local[source.rows[at] as usize] as usize;
                    *place = Some((local / BLOCKS * self.panel.width, local % BLOCKS));
                }
            }
            let (mut at, end) = (rows.start, rows.end.min(BLOCKS * (tile + 1)));
            while at < end {
                let right = &weighted[depth * (at / BLOCKS - columns.start)..][..depth];
                let is_pair = at.is_multiple_of(2) && at + 1 < end;
                let mut add = |sums: &[Sliver; 3], at: usize| {
                    scatter(sums, &places, &mut target[source.rows[at] as usize - self.panel.start..]);
                };
                if is_pair {
                    let [first, second] = &two_products(simd, Default::default(), left, right, at);
                    add(first, at);
                    add(second, at + 1);
                } else {
                    add(&product(simd, Default::default(), left, right, at), at);
                }
                at += 1 + usize::from(is_pair);
            }
        }
    }
}

fn at_least(slivers: &mut Vec<Sliver>, length: usize) -> &mut [Sliver] {
    slivers.resize(length.max(slivers.len()), Sliver::default());
    slivers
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
    let (before, current) = tile.split_at(3 * block);
    product(simd, [current[0], current[1], current[2]], before, right, block)
}

/// Factorizes the tiles that meet the diagonal. It and all above it are left at zero.
struct Pivot<'a, 's, const SIDES: usize> {
    panel: &'a Panel,
    stored: &'a mut Store<'s, SIDES>,
    scratch: &'a mut Scratch<SIDES>,
}

impl<const SIDES: usize> Kernel for Pivot<'_, '_, SIDES> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { panel, stored: Store { sides, pivots }, scratch: Scratch { weighted, inverses, .. } } = self;
        let (depth, end) = (3 * panel.width, panel.diagonal_slivers());
        let weighted = weighted.each_mut().map(|side| at_least(side, end));
        for block in 0..panel.width {
            let (offset, lane) = (depth * (block / BLOCKS), 3 * (block % BLOCKS));
            for tile in (offset..end).step_by(depth) {
                let mut sums = [[Sliver::default(); 3]; SIDES];
                for (side, sums) in sums.iter_mut().enumerate() {
                    *sums = reduced(simd, &sides[side][tile..], &weighted[SIDES - 1 - side][offset..], block);
                }
                for (within, column) in (3 * block..3 * block + 3).enumerate() {
                    if tile == offset {
                        pivots[column] = sums[0][within].0[lane + within];
                        inverses[column] = pivots[column].recip();
                        sums.iter_mut().for_each(|sums| sums[within].0[..=lane + within].fill(0.0));
                    }
                    for (side, sums) in sums.iter().enumerate() {
                        weighted[side][tile + column] = sums[within].times(simd, -1.0);
                        sides[side][tile + column] = sums[within].times(simd, inverses[column]);
                    }
                    for (side, sums) in sums.iter_mut().enumerate() {
                        let right = weighted[SIDES - 1 - side][offset + column].block(block % BLOCKS);
                        for later in within + 1..3 {
                            sums[later].add(simd, &sides[side][tile + column], right[later]);
                        }
                    }
                }
            }
        }
    }
}

/// L₂₁ = A₂₁ U₁₁⁻ᵀ D⁻¹, and likewise for U₂₁.
struct Divide<'a, 's, const SIDES: usize> {
    panel: &'a Panel,
    sides: &'a mut [&'s mut [Sliver]; SIDES],
    scratch: &'a Scratch<SIDES>,
}

impl<const SIDES: usize> Kernel for Divide<'_, '_, SIDES> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (width, Scratch { weighted, inverses, .. }) = (self.panel.width, self.scratch);
        for (side, weighted) in self.sides.iter_mut().zip(weighted.iter().rev()) {
            for tile in side[self.panel.diagonal_slivers()..].chunks_exact_mut(3 * width) {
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
