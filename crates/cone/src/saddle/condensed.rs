//! The saddle-point matrix with the bodies eliminated by their own factors, which leaves −N.
//!
//! N is dense among the constraints of one body. Where solids touch in small patches, it has the smaller factor, and
//! only that factor changes with a method's steps.

use crate::{Block, BlockMatrix, Mat3, Pattern, Problem, Symmetry};
use flexcone_sparse::{BATCH, Entry, Factor, Halves, LeftHalf};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// N is not considered if it has this many times the numbers of the bodies' factors.
const DENSEST: usize = 4;
/// The halves of a body whose factor has this many numbers are made and dropped before those of the next.
const LARGE_FACTOR: usize = 1 << 20;

/// Consecutive constraints on the same bodies.
struct Batch {
    rows: Range<usize>,
    /// Its place among the shares, for each body.
    shares: Range<usize>,
}

/// What one batch does to one body.
struct Share {
    body: usize,
    rows: Range<usize>,
    route: Vec<usize>,
}

pub(super) struct Condensation<'a> {
    problem: &'a Problem,
    batches: Vec<Batch>,
    shares: Vec<Share>,
    /// The shares of each body, in rising order.
    of_bodies: Vec<Vec<usize>>,
    pub pattern: Arc<Pattern>,
}

impl<'a> Condensation<'a> {
    /// `None` where it has no chance to pay.
    pub fn new(problem: &'a Problem) -> Option<Self> {
        let room: usize =
            problem.blocks.iter().filter_map(|block| Some(block.factor()?.analysis().factor_size())).sum();
        let pivoted = problem.blocks.iter().any(|block| block.factor().is_some_and(Factor::is_pivoted));
        if room == 0 || pivoted || problem.delassus.is_some() {
            return None;
        }
        let bodies =
            |row: usize| problem.constraints[row].terms.chunk_by(|a, b| a.block == b.block).map(|terms| terms[0].block);
        let mut touching = vec![Vec::new(); problem.blocks.len()];
        let rows: Vec<usize> = (0..problem.constraints.len()).collect();
        rows.iter().for_each(|&row| bodies(row).for_each(|body| touching[body].push(row)));
        if touching.iter().map(|rows| 9 * rows.len().pow(2)).sum::<usize>() > DENSEST * room {
            return None;
        }
        let (mut batches, mut shares, mut of_bodies) = (Vec::new(), Vec::new(), vec![Vec::new(); touching.len()]);
        let mut columns = Vec::new();
        for group in rows.chunk_by(|&a, &b| bodies(a).eq(bodies(b))) {
            let mut joined: Vec<usize> =
                bodies(group[0]).flat_map(|body| &touching[body]).chain(group).copied().collect();
            joined.sort();
            joined.dedup();
            columns.push((joined, group.len()));
            for rows in group.chunks(BATCH).map(|rows| rows[0]..rows[0] + rows.len()) {
                let first = shares.len();
                for body in bodies(rows.start) {
                    let nodes = entries(problem, body, rows.clone()).map(|entry| entry.1);
                    let route = problem.blocks[body].factor().map(|factor| factor.analysis().route(nodes));
                    of_bodies[body].push(shares.len());
                    shares.push(Share { body, rows: rows.clone(), route: route.unwrap_or_default() });
                }
                batches.push(Batch { rows, shares: first..shares.len() });
            }
        }
        let rows = columns.iter().flat_map(|(joined, count)| std::iter::repeat_n(joined.iter().copied(), *count));
        Some(Self { problem, batches, shares, of_bodies, pattern: Arc::new(Pattern::from_rows(rows)) })
    }

    /// Those that `matrix` takes.
    pub fn operations(&self) -> f64 {
        let bodies = self.problem.blocks.iter().zip(&self.of_bodies);
        let routes =
            |shares: &'_ [usize]| shares.iter().map(|&share| &self.shares[share].route[..]).collect::<Vec<_>>();
        bodies.filter_map(|(block, share)| Some(block.factor()?.analysis().cost_of(routes(share).into_iter()))).sum()
    }

    /// −DᵀH⁻¹D with each constraint divided by its root, in the memory of `values`.
    pub fn matrix(&self, roots: &[f64], mirror: &[u32], mut values: Vec<Mat3>) -> BlockMatrix {
        let (pattern, symmetry) = (&self.pattern, self.problem.symmetry());
        if values.capacity() < pattern.entry_count() {
            // Growing it would copy numbers that are not needed.
            values = Vec::with_capacity(pattern.entry_count() * 5 / 4);
        }
        values.resize(pattern.entry_count(), Mat3::zeros());
        let is_small =
            |block: &Arc<Block>| block.factor().is_none_or(|own| own.analysis().factor_size() < LARGE_FACTOR);
        let (mut bodies, mut halves) = (0..0, Vec::new());
        for group in self.problem.blocks.chunk_by(|a, b| is_small(a) && is_small(b)) {
            bodies = bodies.end..bodies.end + group.len();
            halves.clear();
            let of_share = |share: &Share| bodies.contains(&share.body).then(|| self.halves(share));
            halves.par_extend(self.shares.par_iter().with_min_len(8).map(of_share));
            let mut rest = &mut values[..];
            let cut = |next: &Batch| rest.split_off_mut(..next.rows.len() * pattern.columns(next.rows.start).len());
            let parts: Vec<&mut [Mat3]> = self.batches.iter().flat_map(cut).collect();
            let each = parts.into_par_iter().zip(&self.batches).with_min_len(4);
            each.for_each_init(LeftHalf::default, |left, (values, batch)| {
                self.fill(batch, values, (&halves, roots), (symmetry, bodies.start == 0), left);
            });
        }
        let mirrored = || (symmetry == Symmetry::Symmetric).then(|| reflect(pattern, mirror, &mut values));
        // Freeing the halves takes time too, so another thread may do it.
        rayon::join(|| drop(halves), mirrored);
        BlockMatrix { pattern: Arc::clone(pattern), values, symmetry }
    }

    fn halves(&self, share: &Share) -> Halves {
        let entries: Vec<Entry> = entries(self.problem, share.body, share.rows.clone()).collect();
        self.problem.blocks[share.body].halves(&share.route, &entries)
    }

    /// Adds to a batch's rows the part of the bodies that have `halves`. If the matrix is symmetric, they stop at the diagonal.
    fn fill(
        &self,
        batch: &Batch,
        values: &mut [Mat3],
        (halves, roots): (&[Option<Halves>], &[f64]),
        (symmetry, is_first): (Symmetry, bool),
        left: &mut LeftHalf,
    ) {
        let columns = self.pattern.columns(batch.rows.start);
        let end = if symmetry == Symmetry::Symmetric { batch.rows.end } else { usize::MAX };
        let filled = if is_first { columns.partition_point(|&column| (column as usize) < end) } else { 0 };
        values.chunks_exact_mut(columns.len()).for_each(|row| row[..filled].fill(Mat3::zeros()));
        for place in batch.shares.clone() {
            let (body, Some(own)) = (self.shares[place].body, &halves[place]) else { continue };
            left.set(own, self.problem.blocks[body].factor());
            for &other in &self.of_bodies[body] {
                let theirs = self.shares[other].rows.clone();
                let Some(right) = halves[other].as_ref().filter(|_| theirs.start < end) else { break };
                let sums = left.times(right, theirs.len());
                let first = columns.partition_point(|&column| (column as usize) < theirs.start);
                for (at, (row, root)) in
                    values.chunks_exact_mut(columns.len()).zip(&roots[batch.rows.start..]).enumerate()
                {
                    for ((out, [a, b, c]), other) in row[first..].iter_mut().zip(&sums).zip(&roots[theirs.clone()]) {
                        *out -= Mat3::from([*a.block(at), *b.block(at), *c.block(at)]) * (root * other).recip();
                    }
                }
            }
        }
    }
}

/// Fills the blocks above the diagonal from those below it.
fn reflect(pattern: &Pattern, mirror: &[u32], mut values: &mut [Mat3]) {
    let halve = |row: usize| {
        let (columns, row_values) = (pattern.columns(row), values.split_off_mut(..pattern.entries(row).len()));
        let (lower, upper) =
            row_values.unwrap_or_default().split_at_mut(columns.partition_point(|&at| at as usize <= row));
        (&*lower, upper)
    };
    let (lowers, uppers): (Vec<&[Mat3]>, Vec<_>) = (0..pattern.size()).map(halve).unzip();
    uppers.into_par_iter().enumerate().with_min_len(64).for_each(|(row, upper)| {
        let places = pattern.entries(row).zip(pattern.columns(row)).skip(lowers[row].len());
        for (block, (entry, &column)) in upper.iter_mut().zip(places) {
            let column = column as usize;
            *block = lowers[column][mirror[entry] as usize - pattern.entries(column).start].transpose();
        }
    });
}

fn entries(problem: &Problem, body: usize, rows: Range<usize>) -> impl Iterator<Item = Entry<'_>> {
    problem.constraints[rows].iter().enumerate().flat_map(move |(at, constraint)| {
        constraint.terms.iter().filter(move |term| term.block == body).map(move |term| (at, term.node, &term.jacobian))
    })
}
