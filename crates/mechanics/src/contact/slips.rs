//! How far the nodes of solids have slid, for the output.

use super::{ContactRow, ContactSet};
use crate::Mode;
use std::collections::BTreeMap;

/// For each solid that has slid, how far each of its nodes has.
pub type Slips = BTreeMap<usize, Vec<f64>>;

impl ContactSet<'_> {
    /// Adds to `slips` how far each node has slid, as the mean over its contacts by their forces.
    pub fn add_slips(&self, slips: &mut Slips) {
        let has_solid = |row: &&ContactRow| self.model.bodies.has_solid(row.pair);
        let mut sums = BTreeMap::<usize, Vec<[f64; 2]>>::new();
        for row in self.rows.iter().filter(|row| row.mode != Mode::Open && row.contact().is_some()).filter(has_solid) {
            let (slip, nodes) = row.slip();
            for ([body, node], impulse) in nodes {
                let sum = &mut sums
                    .entry(body)
                    .or_insert_with(|| vec![[0.0; 2]; self.about.start[body].shape.points.len()])[node];
                *sum = [sum[0] + impulse * slip, sum[1] + impulse];
            }
        }
        for (body, sums) in sums.into_iter().filter(|(_, sums)| sums.iter().any(|sum| sum[0] > 0.0)) {
            let totals = slips.entry(body).or_insert_with(|| vec![0.0; sums.len()]).iter_mut();
            totals
                .zip(sums)
                .filter(|(_, [_, impulse])| *impulse > 0.0)
                .for_each(|(total, [sum, impulse])| *total += sum / impulse);
        }
    }
}
