//! Entries of BᵀA⁻¹B for a sparse B, as products of its halves D⁻¹U⁻¹B and L⁻¹B. Those are sparse too: a column of B
//! fills only the panels on its way to the root.

use crate::Mat3;
use crate::analysis::WIDEST;
use crate::tile::{BLOCKS, Kernel, Sliver, product, two_products};
use crate::{Analysis, Factor, Symmetry};
use pulp::Simd;
use std::ops::Range;

/// The most block columns of B that are taken together.
pub const BATCH: usize = BLOCKS;

/// A block of Bᵀ: its row in the batch, its column, and its values.
pub type Entry<'a> = (usize, usize, &'a Mat3);

/// One batch of both halves, transposed.
pub struct Halves {
    /// The block rows that are stored, in rising order.
    spans: Vec<Range<usize>>,
    /// U⁻¹B, unless it is the right one.
    unscaled: Option<Vec<[Sliver; 3]>>,
    right: Vec<[Sliver; 3]>,
}

/// The left half of a batch. It is made when it is needed, so that it stays in the cache.
#[derive(Default)]
pub struct LeftHalf {
    spans: Vec<Range<usize>>,
    slivers: Vec<[Sliver; 3]>,
    runs: Vec<[usize; 3]>,
}

fn put(slivers: &mut [Sliver; 3], row: usize, block: &Mat3) {
    slivers.iter_mut().zip(block.data.0).for_each(|(sliver, column)| *sliver.block_mut(row) = column);
}

impl Analysis {
    /// The panels that these block rows pass through, in rising order.
    pub fn route(&self, rows: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut open: Vec<usize> = rows.filter_map(|row| Some(self.owner(self.place(row)?))).collect();
        open.sort_unstable_by(|a, b| b.cmp(a));
        open.dedup();
        let mut route = Vec::new();
        while let Some(panel) = open.pop() {
            route.push(panel);
            if let Some((parent, Err(at))) =
                self.parent(panel).map(|found| (found, open.binary_search_by(|x| found.cmp(x))))
            {
                open.insert(at, parent);
            }
        }
        route
    }

    /// The operations of the halves on some routes, and of all their products.
    pub fn cost_of<'a>(&self, routes: impl Iterator<Item = &'a [usize]>) -> f64 {
        let mut visits = vec![0.0; self.panels.len()];
        routes.flatten().for_each(|&panel| visits[panel] += 1.0);
        let each = self.panels.iter().zip(visits);
        each.map(|(panel, visits)| 288.0 * visits * (panel.slivers.len() as f64 + 1.5 * visits * panel.width as f64))
            .sum()
    }
}

impl Halves {
    /// For a block diagonal A, given by its inverse.
    pub fn by_node(inverses: &[Mat3], entries: &[Entry]) -> Self {
        let mut nodes: Vec<usize> = entries.iter().map(|entry| entry.1).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let (mut left, mut right) = (vec![Default::default(); nodes.len()], vec![Default::default(); nodes.len()]);
        for &(row, node, block) in entries {
            let at = nodes.partition_point(|&other| other < node);
            put(&mut left[at], row, &(block * inverses[node]));
            put(&mut right[at], row, block);
        }
        Self { spans: nodes.into_iter().map(|node| node..node + 1).collect(), unscaled: Some(left), right }
    }

    /// `route` is that of the entries' columns.
    pub fn new(factor: &Factor, route: &[usize], entries: &[Entry]) -> Self {
        let analysis = factor.analysis();
        let (mut spans, mut local, mut count) = (Vec::<Range<usize>>::new(), vec![0; analysis.order.len()], 0);
        for panel in route.iter().map(|&panel| &analysis.panels[panel]) {
            local[panel.start..][..panel.width].iter_mut().zip(count..).for_each(|(local, at)| *local = at);
            count += panel.width as u32;
            match spans.last_mut().filter(|last| last.end == panel.start) {
                Some(last) => last.end += panel.width,
                None => spans.push(panel.start..panel.start + panel.width),
            }
        }
        let solved = |slivers| {
            let mut x = vec![Default::default(); count as usize];
            for &(row, column, block) in entries {
                if let Some(place) = analysis.place(column) {
                    put(&mut x[local[place as usize] as usize], row, block);
                }
            }
            Forward { analysis, route, slivers, local: &local, x: &mut x }.dispatch();
            x
        };
        let unscaled = (factor.symmetry() != Symmetry::Symmetric).then(|| solved(factor.upper()));
        Self { right: solved(factor.lower()), unscaled, spans }
    }
}

impl LeftHalf {
    /// Becomes that of `halves`, which were made with this `factor` or by node.
    pub fn set(&mut self, halves: &Halves, factor: Option<&Factor>) {
        self.spans.clone_from(&halves.spans);
        self.slivers.clone_from(halves.unscaled.as_ref().unwrap_or(&halves.right));
        let Some(pivots) = factor.map(Factor::pivots) else { return };
        let pivots = self.spans.iter().flat_map(|span| &pivots[3 * span.start..3 * span.end]);
        for (sliver, inverse) in self.slivers.as_flattened_mut().iter_mut().zip(pivots.map(|pivot| pivot.recip())) {
            sliver.0.iter_mut().for_each(|value| *value *= inverse);
        }
    }

    /// The blocks of BᵀA⁻¹B in this batch's rows, for each of the first `columns` of another.
    pub fn times(&mut self, other: &Halves, columns: usize) -> [[Sliver; 3]; BATCH] {
        let runs = &mut self.runs;
        runs.clear();
        let (mut ours, mut theirs, mut starts) = (&self.spans[..], &other.spans[..], [0, 0]);
        while let ([a, own_rest @ ..], [b, their_rest @ ..]) = (ours, theirs) {
            let (from, to) = (a.start.max(b.start), a.end.min(b.end));
            if from < to {
                runs.push([starts[0] + from - a.start, starts[1] + from - b.start, to - from]);
            }
            if a.end <= b.end {
                (ours, starts[0]) = (own_rest, starts[0] + a.len());
            } else {
                (theirs, starts[1]) = (their_rest, starts[1] + b.len());
            }
        }
        Times { left: &self.slivers, right: &other.right, runs, columns }.dispatch()
    }
}

/// x ← L⁻¹x, where x holds the block rows of a route at the places `local`.
struct Forward<'a> {
    analysis: &'a Analysis,
    route: &'a [usize],
    slivers: &'a [Sliver],
    local: &'a [u32],
    x: &'a mut [[Sliver; 3]],
}

impl Kernel for Forward<'_> {
    type Output = ();
    const IS_WIDE: bool = true;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut negated = [[Sliver::default(); 3]; WIDEST];
        for panel in self.route.iter().map(|&panel| &self.analysis.panels[panel]) {
            let (slivers, depth) = (&self.slivers[panel.slivers.clone()], 3 * panel.width);
            // The rows below the diagonal block do not depend on each other, so most are taken in pairs.
            let first_pair = panel.width.next_multiple_of(2).min(panel.height);
            let (pairs, last) = panel.rows[first_pair..panel.height].as_chunks::<2>();
            let singles = (0..first_pair).chain(panel.height - last.len()..panel.height);
            for (at, row) in singles.map(|at| (at, panel.rows[at])) {
                let (tile, x) = (&slivers[depth * (at / BLOCKS)..], &mut self.x[self.local[row as usize] as usize]);
                let [a, mut b, mut c] = product(simd, *x, negated[..at.min(panel.width)].as_flattened(), tile, at);
                if at < panel.width {
                    let (by_a, by_b) = (tile[3 * at].block(at % BLOCKS), tile[3 * at + 1].block(at % BLOCKS));
                    b.add(simd, &a, -by_a[1]);
                    c.add(simd, &a, -by_a[2]);
                    c.add(simd, &b, -by_b[2]);
                    negated[at] = [a.times(simd, -1.0), b.times(simd, -1.0), c.times(simd, -1.0)];
                }
                *x = [a, b, c];
            }
            for (at, &[one, other]) in (first_pair..).step_by(2).zip(pairs) {
                let (one, other) = (self.local[one as usize] as usize, self.local[other as usize] as usize);
                let (left, tile) = (negated[..panel.width].as_flattened(), &slivers[depth * (at / BLOCKS)..]);
                [self.x[one], self.x[other]] = two_products(simd, [self.x[one], self.x[other]], left, tile, at);
            }
        }
    }
}

/// A run is its first place in each half, and its length.
struct Times<'a> {
    left: &'a [[Sliver; 3]],
    right: &'a [[Sliver; 3]],
    runs: &'a [[usize; 3]],
    columns: usize,
}

impl Kernel for Times<'_> {
    type Output = [[Sliver; 3]; BATCH];
    const IS_WIDE: bool = true;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let mut all = Self::Output::default();
        for (column, out) in (0..self.columns).step_by(2).zip(all.as_chunks_mut().0) {
            let mut sums = Default::default();
            for &[one, other, length] in self.runs {
                let (left, right) = (self.left[one..][..length].as_flattened(), self.right[other..].as_flattened());
                sums = two_products(simd, sums, left, right, column);
            }
            *out = sums;
        }
        all
    }
}
