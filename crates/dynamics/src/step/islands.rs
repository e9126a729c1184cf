//! Groups of bodies that contacts and joints tie, and their cone problems, which are solved apart and in parallel.

use crate::contact::Row;
use crate::joint::Linkage;
use crate::{Report, Vec3};
use flexcone_solver::{Block, Constraint, Error, Law, Problem, Sets, Solution, Solver, WarmStart, Workspace};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Free bodies, and the rows between them, each in rising order. Fixed bodies join nothing.
#[derive(Debug, Default)]
pub(super) struct Island {
    pub bodies: Vec<usize>,
    pub rows: Vec<usize>,
    /// Those of the linkage. In its problem they follow the contacts.
    pub ties: Vec<usize>,
}

/// The islands that the `chosen` rows and the linkage make, in the order of their first bodies.
pub(super) fn islands(
    body_count: usize,
    rows: &[Row],
    chosen: impl Iterator<Item = usize> + Clone,
    linkage: &Linkage,
) -> Vec<Island> {
    let mut sets = Sets::new(body_count);
    let mut join = |a: usize, b: usize| {
        sets.join(a, b);
        a
    };
    let row_bodies: Vec<_> = chosen.clone().map(|row| rows[row].free_bodies().reduce(&mut join)).collect();
    let tie_bodies: Vec<_> = linkage.active().map(|tie| linkage.bodies(tie).reduce(&mut join)).collect();
    let mut found: BTreeMap<usize, Island> = BTreeMap::new();
    for (row, body) in chosen.zip(row_bodies) {
        body.into_iter().for_each(|body| found.entry(sets.root(body)).or_default().rows.push(row));
    }
    for (tie, body) in linkage.active().zip(tie_bodies) {
        body.into_iter().for_each(|body| found.entry(sets.root(body)).or_default().ties.push(tie));
    }
    for body in 0..body_count {
        if let Some(island) = found.get_mut(&sets.root(body)) {
            island.bodies.push(body);
        }
    }
    found.into_values().collect()
}

impl Island {
    pub fn warm_start(&self, rows: &[Row], linkage: &Linkage) -> WarmStart {
        let own = self.rows.iter().map(|&row| &rows[row]);
        let impulses = own.clone().map(|row| row.impulse).chain(self.ties.iter().map(|&tie| linkage.impulse(tie)));
        WarmStart { impulses: impulses.collect(), rho: own.clone().find_map(|row| row.rho) }
    }

    pub fn problem(
        &self,
        law: Law,
        block: impl Fn(usize) -> Arc<Block>,
        (contact, tie): (impl Fn(usize) -> Constraint, impl Fn(usize) -> Constraint),
    ) -> Problem {
        let blocks = self.bodies.iter().map(|&body| block(body)).collect();
        let constraints = self.rows.iter().copied().map(contact).chain(self.ties.iter().copied().map(tie)).collect();
        Problem { blocks, constraints, delassus: None, law }
    }
}

/// A solved island, with Dγ and H⁻¹Dγ for each of its bodies.
pub(super) struct Solved {
    pub problem: Problem,
    pub solution: Solution,
    pub loads: Vec<Vec<Vec3>>,
    pub responses: Vec<Vec<Vec3>>,
}

/// One island's problem, and where to start it from.
pub(super) struct Task {
    pub problem: Problem,
    pub solver: Solver,
    pub start: WarmStart,
}

/// Analyses and factors, each filed under its island's first body. They save time and change no result.
#[derive(Debug, Default)]
pub(crate) struct Workspaces {
    pub(super) motion: Shelf,
    pub(super) impact: Shelf,
}

#[derive(Debug, Default)]
pub(super) struct Shelf(BTreeMap<usize, Workspace>);

impl Shelf {
    pub fn forget_values(&mut self) {
        self.0.values_mut().for_each(Workspace::forget_values);
    }

    /// Solves each island, and adds the effort to `report`. Workspaces of islands that are gone are dropped.
    pub fn solve(
        &mut self,
        islands: &[Island],
        report: &mut Report,
        task: impl Fn(&Island) -> Task + Sync,
    ) -> Result<Vec<Solved>, Error> {
        let mut workspaces: Vec<Workspace> =
            islands.iter().map(|island| self.0.remove(&island.bodies[0]).unwrap_or_default()).collect();
        let solve = |(island, workspace): (&Island, &mut Workspace)| {
            let Task { problem, solver, start } = task(island);
            let solution = solver.solve(&problem, &start, workspace)?;
            Ok(Solved {
                loads: problem.spread(&solution.impulses),
                responses: problem.response(&solution.impulses),
                solution,
                problem,
            })
        };
        let results: Vec<Result<Solved, Error>> = islands.par_iter().zip(&mut workspaces).map(solve).collect();
        self.0 = islands.iter().map(|island| island.bodies[0]).zip(workspaces).collect();
        for solved in results.iter().flatten() {
            report.iterations += solved.solution.iterations;
            report.factorizations += solved.solution.factorizations;
        }
        results.into_iter().collect()
    }
}
