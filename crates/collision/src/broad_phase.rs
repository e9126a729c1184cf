//! The broad phase: a hashed grid, which takes time in proportion to the number of boxes.

use crate::shape::bounds::Tree;
use crate::{Bounds, Vec3};
use flexcone_support::room_for;
use rayon::prelude::*;

/// Boxes over this many times the median size would make the cells crowded. They go into a tree.
const OVERSIZE: f64 = 2.5;
/// Boxes in one task.
const CHUNK: usize = 2048;
/// Boxes whose pairs are found before they join the list, which bounds the memory of the pieces.
const WAVE: usize = 16 * CHUNK;
/// The pairs for each box in a dense bed.
const PAIRS: usize = 8;

/// Boxes no larger than a cell, each filed under the cell of its lowest corner.
struct Grid {
    cells_per_length: Vec3,
    /// Where each bucket starts among the entries. Their number is a power of two.
    starts: Vec<u32>,
    entries: Vec<(Bounds, usize)>,
}

impl Grid {
    fn new(boxes: &[Bounds], members: &[usize]) -> Self {
        let size = members.iter().fold(Vec3::zeros(), |size, &at| size.sup(&(boxes[at].max - boxes[at].min)));
        let mut grid = Self {
            cells_per_length: size.map(|side| (1.001 * side).max(f64::MIN_POSITIVE).recip()),
            starts: vec![0; (2 * members.len()).next_power_of_two().max(4) + 1],
            entries: room_for(members.len()),
        };
        grid.entries.resize(members.len(), (boxes[members[0]], 0));
        let buckets: Vec<usize> = members.iter().map(|&at| grid.bucket(grid.cell(&boxes[at].min))).collect();
        buckets.iter().for_each(|&bucket| grid.starts[bucket] += 1);
        (1..grid.starts.len()).for_each(|bucket| grid.starts[bucket] += grid.starts[bucket - 1]);
        for (&at, bucket) in members.iter().zip(buckets) {
            grid.starts[bucket] -= 1;
            grid.entries[grid.starts[bucket] as usize] = (boxes[at], at);
        }
        grid
    }

    fn cell(&self, point: &Vec3) -> [i64; 3] {
        [0, 1, 2].map(|axis| (point[axis] * self.cells_per_length[axis]).floor() as i64)
    }

    /// Cells in a row along x get buckets in a row.
    fn bucket(&self, [x, y, z]: [i64; 3]) -> usize {
        let row = y.wrapping_mul(0x2545_f491_4f6c_dd1d).wrapping_add(z.wrapping_mul(0x1e37_79b9_7f4a_7c15)) >> 32;
        x.wrapping_add(row) as usize & (self.starts.len() - 2)
    }

    /// Adds the members after `own` that meet its box. Cells share buckets, so some may come twice.
    fn add_later(&self, place: usize, bounds: &Bounds, found: &mut Vec<usize>) {
        let ([x, y, z], buckets) = (self.cell(&bounds.min), self.starts.len() - 1);
        for row in 0..9 {
            let first = self.bucket([x.wrapping_sub(1), y.wrapping_add(row % 3 - 1), z.wrapping_add(row / 3 - 1)]);
            for [from, to] in [[first, buckets.min(first + 3)], [0, (first + 3).saturating_sub(buckets)]] {
                for (other, at) in &self.entries[self.starts[from] as usize..self.starts[to] as usize] {
                    if (*at > place) & other.meets(bounds) {
                        found.push(*at);
                    }
                }
            }
        }
    }
}

/// The pairs [i, j] of boxes that meet, with i < j, in rising order.
pub fn overlapping_pairs(boxes: &[Bounds]) -> Vec<[usize; 2]> {
    if boxes.len() < 2 {
        return Vec::new();
    }
    let size = |at: usize| (boxes[at].max - boxes[at].min).max();
    let mut sizes: Vec<f64> = (0..boxes.len()).map(size).collect();
    let limit = OVERSIZE * *sizes.select_nth_unstable_by(boxes.len() / 2, f64::total_cmp).1;
    let (large, small): (Vec<usize>, Vec<usize>) = (0..boxes.len()).partition(|&at| size(at) > limit);
    let (grid, tree) = (Grid::new(boxes, &small), Tree::new(large.iter().map(|&at| boxes[at])));
    let of_chunk = |first: usize| {
        let (mut pairs, mut earlier, mut later) = (Vec::new(), Vec::new(), Vec::new());
        for (at, bounds) in (first..first + CHUNK).zip(&boxes[first..]) {
            let oversize = size(at) > limit;
            if !oversize {
                grid.add_later(at, bounds, &mut later);
            }
            let others = if large.is_empty() { Vec::new() } else { tree.meeting(bounds) };
            for other in others.into_iter().map(|leaf| large[leaf]) {
                if other > at {
                    later.push(other);
                } else if !oversize {
                    earlier.push([other, at]);
                }
            }
            later.sort_unstable();
            later.dedup();
            pairs.extend(later.drain(..).map(|other| [at, other]));
        }
        (pairs, earlier)
    };
    let (mut pairs, mut earlier) = (room_for(PAIRS * boxes.len()), Vec::new());
    for first in (0..boxes.len()).step_by(WAVE) {
        let chunks = (first..boxes.len().min(first + WAVE)).into_par_iter().step_by(CHUNK);
        for (of_small, of_large) in chunks.map(of_chunk).collect::<Vec<_>>() {
            pairs.extend(of_small);
            earlier.extend(of_large);
        }
    }
    earlier.sort_unstable();
    merge(&mut pairs, earlier, |pair| *pair);
    pairs
}

/// Adds sorted items to a sorted list, with no copy of it.
pub fn merge<T: Clone, K: Ord>(list: &mut Vec<T>, added: Vec<T>, key: impl Fn(&T) -> K) {
    let mut read = list.len();
    list.reserve_exact(added.len());
    list.extend_from_slice(&added);
    for (behind, item) in added.into_iter().enumerate().rev() {
        let item_key = key(&item);
        while read > 0 && key(&list[read - 1]) > item_key {
            read -= 1;
            list.swap(read, read + behind + 1);
        }
        list[read + behind] = item;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_finds_what_comparing_all_boxes_finds() {
        let mut rng = fastrand::Rng::with_seed(3);
        for count in [2, 3, 5, 17, 300, 2500] {
            let unit = 10_f64.powi(rng.i32(-6..6));
            let random = |_| {
                let min = Vec3::from_fn(|_, _| (rng.f64() - 0.5) * f64::cbrt(count as f64) * unit);
                let size = if rng.u8(..20) == 0 { 8.0 } else { 1.0 } * unit;
                Bounds { min, max: min + Vec3::from_fn(|_, _| rng.f64() * size) }
            };
            let boxes: Vec<Bounds> = (0..count).map(random).collect();
            let all = (0..count).flat_map(|i| (i + 1..count).map(move |j| [i, j]));
            assert_eq!(overlapping_pairs(&boxes), all.filter(|&[i, j]| boxes[i].meets(&boxes[j])).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_chain_longer_than_a_wave_keeps_every_link() {
        let corner = |at: usize| Vec3::x() * at as f64;
        let link = |at: usize| Bounds { min: corner(at), max: corner(at) + Vec3::repeat(1.5) };
        let boxes: Vec<Bounds> = (0..WAVE + CHUNK + 3).map(link).collect();
        assert!(overlapping_pairs(&boxes).into_iter().eq((1..boxes.len()).map(|at| [at - 1, at])));
    }
}
