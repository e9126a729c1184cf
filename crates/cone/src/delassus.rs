//! N as an explicit sparse matrix, for the methods that visit one contact at a time.

use crate::{Error, Mat3, Problem, Term, Vec3};

/// At 76 bytes for each, 1.5 GB.
const MOST_BLOCKS: usize = 20_000_000;

/// The scaled N, by block columns.
pub(crate) struct Delassus {
    starts: Vec<usize>,
    blocks: Vec<(u32, Mat3)>,
    pub diagonal: Vec<Mat3>,
}

/// The terms that H⁻¹ couples to each other: those on one block, or on one node if the block's nodes are independent.
struct Couplings<'a> {
    problem: &'a Problem,
    first_groups: Vec<usize>,
    starts: Vec<usize>,
    /// Each term with its constraint, group by group.
    terms: Vec<(usize, &'a Term)>,
}

impl<'a> Couplings<'a> {
    fn new(problem: &'a Problem) -> Self {
        let mut first_groups = vec![0];
        for block in &problem.blocks {
            first_groups.push(first_groups[first_groups.len() - 1] + block.nodal_inverses().map_or(1, <[_]>::len));
        }
        let groups = first_groups[problem.blocks.len()];
        let mut couplings = Self { problem, first_groups, starts: vec![0; groups + 1], terms: Vec::new() };
        let owned = problem.constraints.iter().enumerate();
        let mut terms: Vec<_> =
            owned.flat_map(|(index, row)| row.terms.iter().map(move |term| (index, term))).collect();
        terms.sort_by_cached_key(|(_, term)| couplings.group(term));
        for (_, term) in &terms {
            let group = couplings.group(term);
            couplings.starts[group + 1] += 1;
        }
        (0..groups).for_each(|group| couplings.starts[group + 1] += couplings.starts[group]);
        Self { terms, ..couplings }
    }

    fn group(&self, term: &Term) -> usize {
        self.first_groups[term.block] + self.problem.blocks[term.block].nodal_inverses().map_or(0, |_| term.node)
    }

    fn members(&self, group: usize) -> &[(usize, &'a Term)] {
        &self.terms[self.starts[group]..self.starts[group + 1]]
    }

    /// The pairs of constraints that share a group, counted once for each group.
    fn pairs(&self) -> usize {
        let constraints = |group| self.members(group).chunk_by(|a, b| a.0 == b.0).count();
        (0..self.starts.len() - 1).map(|group| constraints(group).pow(2)).sum()
    }

    /// Gives `add` the blocks of one column of DᵀH⁻¹D, in parts.
    fn column(&self, index: usize, mut add: impl FnMut(usize, Mat3)) {
        for terms in self.problem.constraints[index].terms.chunk_by(|a, b| self.group(a) == self.group(b)) {
            let (block, members) = (&self.problem.blocks[terms[0].block], self.members(self.group(&terms[0])));
            if let Some(inverses) = block.nodal_inverses() {
                let response = inverses[terms[0].node] * terms[0].jacobian.transpose();
                members.iter().for_each(|(row, term)| add(*row, term.jacobian * response));
            } else {
                let responses = [0, 1, 2].map(|axis| {
                    let mut load = vec![Vec3::zeros(); block.size()];
                    terms.iter().for_each(|term| load[term.node] = term.jacobian.row(axis).transpose());
                    block.solve(&mut load);
                    load
                });
                for (row, term) in members {
                    add(*row, term.jacobian * Mat3::from_columns(&responses.each_ref().map(|all| all[term.node])));
                }
            }
        }
    }
}

impl Delassus {
    /// Forms N unless that takes more than `budget` products of blocks, and divides its rows and columns by `roots`.
    pub fn new(problem: &Problem, roots: &[f64], budget: Option<usize>) -> Result<Self, Error> {
        let (couplings, count) = (Couplings::new(problem), roots.len());
        let pairs = couplings.pairs();
        if pairs > budget.unwrap_or(MOST_BLOCKS) {
            return Err(Error::Unsuitable(
                "needs N as an explicit matrix, which is too dense here; use `auto` or `apgd`",
            ));
        }
        let given = problem.delassus.as_ref().map(|matrix| (matrix, matrix.pattern.mirror()));
        let capacity = pairs.min(count * count) + given.as_ref().map_or(0, |(matrix, _)| matrix.values.len());
        let mut all = Self { starts: vec![0], blocks: Vec::with_capacity(capacity), diagonal: Vec::new() };
        let mut places = vec![0; count];
        for (column, constraint) in problem.constraints.iter().enumerate() {
            let (blocks, first) = (&mut all.blocks, all.starts[column]);
            blocks.push((column as u32, Mat3::from_diagonal(&constraint.compliance)));
            places[column] = first;
            let mut add = |row: usize, block: Mat3| match blocks.get_mut(places[row]) {
                Some((owner, sum)) if places[row] >= first && *owner as usize == row => *sum += block,
                _ => {
                    places[row] = blocks.len();
                    blocks.push((row as u32, block));
                }
            };
            couplings.column(column, &mut add);
            if let Some((matrix, mirror)) = &given {
                for (entry, &row) in matrix.pattern.entries(column).zip(matrix.pattern.columns(column)) {
                    add(row as usize, matrix.values[mirror[entry] as usize]);
                }
            }
            for (row, block) in &mut blocks[first..] {
                *block *= (roots[column] * roots[*row as usize]).recip();
            }
            all.diagonal.push(blocks[first].1);
            all.starts.push(blocks.len());
        }
        Ok(all)
    }

    /// Adds to u the effect of a change in one contact's impulse.
    #[inline]
    pub fn add_column(&self, column: usize, change: &Vec3, u: &mut [Vec3]) {
        if *change != Vec3::zeros() {
            for (row, block) in &self.blocks[self.starts[column]..self.starts[column + 1]] {
                u[*row as usize] += block * change;
            }
        }
    }

    /// N r
    pub fn times(&self, r: &[Vec3]) -> Vec<Vec3> {
        let mut u = vec![Vec3::zeros(); r.len()];
        r.iter().enumerate().for_each(|(column, r)| self.add_column(column, r, &mut u));
        u
    }
}
