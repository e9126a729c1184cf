//! Cutting a standalone problem into parts that share no unknown, and M into its bodies.

use super::Standalone;
use crate::{
    Analysis, Block, BlockMatrix, Constraint, Error, Problem, Solution, Term, UnionFind, Vec3, difference, shifted,
};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Islands with fewer constraints are pooled up to this number, since a solve has a cost of its own.
const LEAST_PART: usize = 8;

/// Some islands, and the latest impulses on them.
pub(super) struct Part {
    pub problem: Problem,
    /// Its constraints, and the nodes of each of its blocks, as the whole numbers them.
    pub rows: Vec<usize>,
    pub nodes: Vec<Vec<usize>>,
    pub impulses: Vec<Vec3>,
    pub velocities: Vec<Vec3>,
    pub motion: Vec<Vec<Vec3>>,
}

/// Joins the rows that `matrix` couples, numbered from `offset`.
fn join_along(sets: &mut UnionFind, matrix: &BlockMatrix, offset: usize) {
    for row in 0..matrix.pattern.size() {
        let earlier = matrix.pattern.columns(row).iter().take_while(|&&column| (column as usize) < row);
        earlier.for_each(|&column| sets.join(offset + row, offset + column as usize));
    }
}

/// The parts by rising size, so that a hard one does not take the time of the easy ones. Unless `by_island`, one part
/// has all the constraints. The nodes that no constraint reaches are a part of their own.
pub(super) fn partition(whole: &Standalone, by_island: bool) -> Result<Vec<Part>, Error> {
    let mass = whole.bodies.as_ref().map(|(mass, _)| mass);
    let (nodes, count) = (mass.map_or(0, |mass| mass.pattern.size()), whole.constraints.len());
    let mut sets = UnionFind::new(nodes + count);
    mass.inspect(|mass| join_along(&mut sets, mass, 0));
    let bodies: Vec<usize> = (0..nodes).map(|node| sets.root(node)).collect();
    whole.delassus.iter().for_each(|delassus| join_along(&mut sets, delassus, nodes));
    for (row, constraint) in whole.constraints.iter().enumerate() {
        constraint.terms.iter().for_each(|term| sets.join(nodes + row, term.node));
        sets.join(nodes + row, nodes + if by_island { row } else { 0 });
    }
    let mut sizes = vec![0; nodes + count];
    (0..count).for_each(|row| sizes[sets.root(nodes + row)] += 1);
    let mut islands: Vec<usize> = (0..sizes.len()).filter(|&root| sizes[root] > 0).collect();
    islands.sort_by_key(|&root| sizes[root]);
    let (mut owners, mut last, mut filled) = (vec![0; sizes.len()], 0, LEAST_PART);
    for root in islands {
        if filled >= LEAST_PART || sizes[root] >= LEAST_PART {
            (last, filled) = (last + 1, 0);
        }
        (owners[root], filled) = (last, filled + sizes[root]);
    }
    let mut members = vec![(Vec::new(), BTreeMap::<_, Vec<usize>>::new()); last + 1];
    (0..count).for_each(|row| members[owners[sets.root(nodes + row)]].0.push(row));
    for (node, body) in bodies.into_iter().enumerate() {
        // All the nodes that M couples to no other make one block.
        let coupled = mass.is_some_and(|mass| mass.pattern.columns(node).len() > 1);
        members[owners[sets.root(node)]].1.entry(coupled.then_some(body)).or_default().push(node);
    }
    members.retain(|(rows, blocks)| !rows.is_empty() || !blocks.is_empty());
    let mut cutter = Cutter { whole, places: vec![(0, 0); nodes], analysis: None };
    members.into_iter().map(|(rows, blocks)| cutter.part(rows, blocks.into_values().collect())).collect()
}

struct Cutter<'a> {
    whole: &'a Standalone,
    /// Each node's block, and its place there.
    places: Vec<(usize, usize)>,
    /// The last one, which serves a run of like bodies.
    analysis: Option<Arc<Analysis>>,
}

impl Cutter<'_> {
    fn block(&mut self, matrix: BlockMatrix) -> Result<Arc<Block>, Error> {
        let analyse = |matrix: &BlockMatrix| {
            let kept = self.analysis.take().filter(|analysis| *analysis.pattern() == matrix.pattern);
            let analysis = kept.map_or_else(|| Analysis::new(Arc::clone(&matrix.pattern)).map(Arc::new), Ok)?;
            Ok(Arc::clone(self.analysis.insert(analysis)))
        };
        Ok(Arc::new(Block::with_analysis(matrix, analyse)?))
    }

    fn part(&mut self, rows: Vec<usize>, nodes: Vec<Vec<usize>>) -> Result<Part, Error> {
        let (whole, mut blocks) = (self.whole, Vec::new());
        for (block, nodes) in nodes.iter().enumerate() {
            nodes.iter().enumerate().for_each(|(place, &node)| self.places[node] = (block, place));
            let (mass, _) = whole.bodies.as_ref().expect("only M has nodes");
            blocks.push(self.block(mass.select(nodes, |node| self.places[node].1))?);
        }
        let renumber = |&row: &usize| {
            let constraint = &whole.constraints[row];
            let term = |term: &Term| Term { block: self.places[term.node].0, node: self.places[term.node].1, ..*term };
            let mut terms: Vec<Term> = constraint.terms.iter().map(term).collect();
            terms.sort_by_key(|term| term.block);
            Constraint { terms, ..*constraint }
        };
        let place = |row: usize| rows.partition_point(|&other| other < row);
        let delassus = whole.delassus.as_ref().map(|delassus| delassus.select(&rows, place));
        let problem = Problem { delassus, ..Problem::new(blocks, rows.iter().map(renumber).collect(), whole.law) };
        let impulses = vec![Vec3::zeros(); rows.len()];
        let mut part = Part { problem, rows, nodes, impulses, velocities: Vec::new(), motion: Vec::new() };
        part.evaluate(whole);
        part.problem.constraints.iter_mut().zip(&part.velocities).for_each(|(row, free)| row.free_velocity = *free);
        let finite = part.velocities.iter().chain(part.motion.iter().flatten()).all(|v| v.norm_squared().is_finite());
        if finite { Ok(part) } else { Err(flexcone_sparse::Error::NotFinite.into()) }
    }
}

impl Part {
    /// Finds v and u from the impulses, with one step of iterative refinement.
    fn evaluate(&mut self, whole: &Standalone) {
        self.motion = self.problem.spread(&self.impulses);
        for ((block, nodes), load) in self.problem.blocks.iter().zip(&self.nodes).zip(&mut self.motion) {
            let (_, force) = whole.bodies.as_ref().expect("only M has nodes");
            load.iter_mut().zip(nodes).for_each(|(load, &node)| *load += force[node]);
            let wanted = load.clone();
            block.solve(load);
            if block.nodal_inverses().is_none() {
                let mut residual = difference(&wanted, &block.matrix().times(load));
                block.solve(&mut residual);
                *load = shifted(load, 1.0, &residual);
            }
        }
        self.velocities = self.problem.row_velocities(&self.motion, &self.impulses);
        self.velocities.iter_mut().zip(&self.rows).for_each(|(u, &row)| *u += whole.constraints[row].free_velocity);
    }

    /// Takes a solve's impulses, and moves q by what its velocities missed, for the next solve.
    pub fn adopt(&mut self, whole: &Standalone, solution: &Solution) {
        if self.impulses != solution.impulses {
            self.impulses.clone_from(&solution.impulses);
            self.evaluate(whole);
        }
        for ((row, exact), found) in self.problem.constraints.iter_mut().zip(&self.velocities).zip(&solution.velocities)
        {
            row.free_velocity += exact - found;
        }
    }
}
