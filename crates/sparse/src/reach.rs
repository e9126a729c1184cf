//! The part of a factor that a solve passes through, and how two threads share it.

use crate::Analysis;
use crate::Vec3;

/// A solve that reads fewer slivers is over before a second thread takes its part.
const WORTH_SHARING: usize = 4000;
/// Nor is it shared if the longer way still has more than this of them.
const LONGEST_WAY: f64 = 0.9;

/// Some block rows, and the panels that a solve among them visits. Each list of panels is in rising order.
#[derive(Debug, Default)]
pub struct Reach {
    /// Where each of the rows is eliminated.
    pub(crate) places: Vec<u32>,
    /// Two sets of whole subtrees. The pattern alone decides them, so the sums are the same on any number of threads.
    pub(crate) limbs: Option<[Vec<usize>; 2]>,
    /// All other panels.
    pub(crate) panels: Vec<usize>,
}

impl Reach {
    /// Reads the rows out of `x`, which is in the order of elimination. Its last block stands for all that are left out.
    pub(crate) fn gather(&self, x: &mut [[f64; 3]], rows: &mut [Vec3]) {
        x[x.len() - 1] = [0.0; 3];
        self.places.iter().zip(rows).for_each(|(&place, row)| *row = x[place as usize].into());
    }
}

impl Analysis {
    /// The reach of the rows from `first` on: their panels, and the ancestors of those.
    pub fn reach(&self, first: usize) -> Reach {
        let (places, mut needed) = (self.whole.places[first..].to_vec(), vec![false; self.panels.len()]);
        let kept = places.iter().filter(|&&place| (place as usize) < self.order.len());
        kept.for_each(|&place| needed[self.owner(place)] = true);
        let mut panels = Vec::new();
        for index in 0..needed.len() {
            if needed[index] {
                panels.push(index);
                self.parent(index).into_iter().for_each(|parent| needed[parent] = true);
            }
        }
        let limbs = self.limb_roots(&panels).map(|roots| {
            let mut limb_of = vec![None; self.panels.len()];
            roots.into_iter().for_each(|(root, limb)| limb_of[root] = Some(limb));
            for &panel in panels.iter().rev() {
                limb_of[panel] = limb_of[panel].or_else(|| limb_of[self.parent(panel)?]);
            }
            [0, 1].map(|limb| panels.extract_if(.., |panel| limb_of[*panel] == Some(limb)).collect())
        });
        Reach { places, limbs, panels }
    }

    /// Subtrees, each with its limb. The heaviest gives up its root for as long as that may shorten the longer way.
    fn limb_roots(&self, panels: &[usize]) -> Option<Vec<(usize, usize)>> {
        let size = |panel: usize| self.panels[panel].slivers.len();
        let total: usize = panels.iter().map(|&panel| size(panel)).sum();
        if total < WORTH_SHARING {
            return None;
        }
        let (mut weights, mut children) = (vec![0; self.panels.len()], vec![Vec::new(); self.panels.len()]);
        let mut open = Vec::new();
        for &panel in panels {
            weights[panel] += size(panel);
            match self.parent(panel) {
                Some(parent) => {
                    weights[parent] += weights[panel];
                    children[parent].push(panel);
                }
                None => open.push(panel),
            }
        }
        let (mut trunk, mut shortest, mut best) = (0, (LONGEST_WAY * total as f64) as usize, None);
        while trunk + (total - trunk).div_ceil(2) < shortest {
            open.sort_by_key(|&root| weights[root]);
            let mut loads = [0; 2];
            let to_lighter = |&root: &usize| {
                let limb = usize::from(loads[1] < loads[0]);
                loads[limb] += weights[root];
                (root, limb)
            };
            let shared = open.iter().rev().map(to_lighter).collect();
            if trunk + loads[0].max(loads[1]) < shortest {
                (shortest, best) = (trunk + loads[0].max(loads[1]), Some(shared));
            }
            let Some(heaviest) = open.pop() else { break };
            trunk += size(heaviest);
            open.append(&mut children[heaviest]);
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use crate::{Analysis, BlockMatrix, Factor, Pattern, Symmetry};
    use crate::{Mat3, Vec3};
    use std::sync::Arc;

    /// A square grid of nodes, each tied to its four neighbours. The diagonal dominates.
    fn grid(side: usize, rng: &mut fastrand::Rng) -> BlockMatrix {
        let near = |i: usize, j: usize| (i / side).abs_diff(j / side) + (i % side).abs_diff(j % side) <= 1;
        let row = |i: usize| (i.saturating_sub(side)..(i + side + 1).min(side * side)).filter(move |&j| near(i, j));
        let entries = (0..side * side).flat_map(|i| row(i).map(move |j| i == j));
        let block =
            |diagonal| Mat3::from_fn(|_, _| rng.f64() - 0.5) + Mat3::identity() * if diagonal { 8.0 } else { 0.0 };
        let values = entries.map(block).collect();
        let pattern = Arc::new(Pattern::from_rows((0..side * side).map(row)));
        BlockMatrix { pattern, values, symmetry: Symmetry::Unsymmetric }
    }

    #[test]
    fn a_shared_solve_agrees_with_the_plain_one_and_has_the_same_bits_on_any_number_of_threads() {
        let (rng, side) = (&mut fastrand::Rng::with_seed(1), 60);
        let matrix = grid(side, rng);
        let analysis = Arc::new(Analysis::new(Arc::clone(&matrix.pattern)).unwrap());
        let mut factor = Factor::new(Arc::clone(&analysis));
        factor.factorize(&matrix).unwrap();
        for first in [0, side * side / 3] {
            let reach = analysis.reach(first);
            assert!(reach.limbs.is_some());
            let rhs: Vec<Vec3> = (first..side * side).map(|_| Vec3::from_fn(|_, _| rng.f64() - 0.5)).collect();
            let mut plain = [vec![Vec3::zeros(); first], rhs.clone()].concat();
            factor.solve(&mut plain);
            let shared = [1, 2, 5].map(|threads| {
                let (pool, mut x) = (rayon::ThreadPoolBuilder::new().num_threads(threads).build(), rhs.clone());
                pool.unwrap().install(|| factor.solve_within(&reach, &mut x));
                x
            });
            assert!(shared[0] == shared[1] && shared[0] == shared[2]);
            assert!(shared[0].iter().zip(&plain[first..]).all(|(shared, plain)| (shared - plain).amax() < 1e-14));
        }
    }
}
