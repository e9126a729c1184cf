//! Groups of bodies that contacts and joints connect, whose cone problems are solved apart and in parallel.

use super::task::{Scene, Solved, Task};
use crate::Report;
use crate::contact::ContactRow;
use crate::joint::ConstraintSet;
use flexcone_collision::NeighbourList;
use flexcone_cone::{Error, Workspace};
use flexcone_support::{UnionFind, room_for};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Free bodies, and the rows between them, each in rising order. Fixed bodies join nothing.
#[derive(Debug, Default)]
pub(super) struct Island {
    pub bodies: Vec<usize>,
    pub rows: Vec<usize>,
    /// Those of the joints. In its problem they follow the contacts.
    pub joint_rows: Vec<usize>,
}

/// The islands that the `chosen` rows and the joints make, in the order of their first bodies.
pub(super) fn islands(
    body_count: usize,
    rows: &[ContactRow],
    chosen: impl Iterator<Item = usize> + Clone,
    constraints: &ConstraintSet,
) -> Vec<Island> {
    let (mut sets, mut joined) = (UnionFind::new(body_count), vec![false; body_count]);
    let mut join = |bodies: &mut dyn Iterator<Item = usize>| {
        let first = bodies.next()?;
        joined[first] = true;
        for other in bodies {
            joined[other] = true;
            sets.join(first, other);
        }
        Some(first)
    };
    let mut row_bodies = room_for(rows.len());
    row_bodies.extend(chosen.clone().map(|row| join(&mut rows[row].free_bodies())));
    let joint_bodies: Vec<_> = constraints.active().map(|joint_row| join(&mut constraints.bodies(joint_row))).collect();
    let (mut found, mut island_of) = (Vec::<Island>::new(), vec![0; body_count]);
    for body in (0..body_count).filter(|&body| joined[body]) {
        let root = sets.root(body);
        if root == body {
            island_of[root] = found.len();
            found.push(Island::default());
        }
        island_of[body] = island_of[root];
        found[island_of[body]].bodies.push(body);
    }
    let mut counts = vec![0; found.len()];
    row_bodies.iter().flatten().for_each(|&body| counts[island_of[body]] += 1);
    found.iter_mut().zip(counts).for_each(|(island, count)| island.rows = room_for(count));
    for (row, body) in chosen.zip(row_bodies) {
        body.into_iter().for_each(|body| found[island_of[body]].rows.push(row));
    }
    for (joint_row, body) in constraints.active().zip(joint_bodies) {
        body.into_iter().for_each(|body| found[island_of[body]].joint_rows.push(joint_row));
    }
    found
}

/// Analyses and factors, each filed under its island's first body, and the bodies that are near each other.
/// They save time and change no result.
#[derive(Debug, Default)]
pub struct Workspaces {
    pub(super) motion: FactorCache,
    pub(super) impact: FactorCache,
    pub(super) neighbours: NeighbourList,
}

#[derive(Debug, Default)]
pub(super) struct FactorCache(BTreeMap<usize, Workspace>);

impl FactorCache {
    pub fn forget_values(&mut self) {
        self.0.values_mut().for_each(Workspace::forget_values);
    }

    /// Solves each island, and adds the effort to `report`. Workspaces of islands that are gone are dropped.
    pub fn solve<'t>(
        &mut self,
        scene: &Scene,
        islands: &'t [Island],
        report: &mut Report,
        task: impl Fn(&'t Island) -> Task<'t> + Sync,
    ) -> Result<Vec<Solved>, Error> {
        let mut workspaces: Vec<Workspace> =
            islands.iter().map(|island| self.0.remove(&island.bodies[0]).unwrap_or_default()).collect();
        let solve = |(island, workspace)| {
            let task = task(island);
            Ok(Solved { tolerances: [task.asked, task.solver.tolerance], ..task.solve(scene, island, workspace)? })
        };
        let results: Vec<Result<Solved, Error>> = islands.par_iter().zip(&mut workspaces).map(solve).collect();
        self.0 = islands.iter().map(|island| island.bodies[0]).zip(workspaces).collect();
        for solved in results.iter().flatten() {
            report.iterations += solved.iterations;
            report.factorizations += solved.factorizations;
        }
        results.into_iter().collect()
    }
}
