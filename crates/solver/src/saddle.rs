//! The saddle-point matrix, through which A N + B is inverted without forming N:
//!
//! ```text
//! [ H      D              ] [  v ]   [  0  ]
//! [ A Dᵀ   −A (C + W) − B ] [ −r ] = [ rhs ]
//! ```
//!
//! With A = I and B = ρI this is (33a) of Tasora et al. (2021), for the change of velocity.

use crate::sparse::{Factor, Reach};
use crate::{Analysis, BlockMatrix, Error, Mat3, Pattern, Problem, Symmetry, Vec3};
use std::sync::Arc;

/// What one island keeps between solves: the analysis while the pattern holds, and the factor while the values do.
/// It only saves time, and never changes a result.
#[derive(Debug, Default)]
pub struct Workspace {
    factor: Option<Factor>,
    /// Only the constraints' rows are loaded or read, so a solve skips much of the bodies' interiors.
    reach: Reach,
    /// The matrix whose numbers `factor` holds.
    factorized: Option<BlockMatrix>,
    analyses: usize,
}

impl Workspace {
    /// How many symbolic analyses were needed so far.
    pub fn analyses(&self) -> usize {
        self.analyses
    }

    /// Drops the numbers and keeps the analysis, so that counts of factorizations do not depend on earlier solves.
    pub fn forget_values(&mut self) {
        self.factorized = None;
    }

    /// Returns whether there was anything to do.
    pub(crate) fn factorize(
        &mut self,
        problem: &Problem,
        roots: &[f64],
        left: Option<&[Mat3]>,
        shift: &[Mat3],
    ) -> Result<bool, Error> {
        let matrix = assemble(problem, roots, left, shift);
        if self.factorized.as_ref() == Some(&matrix) {
            return Ok(false);
        }
        self.factorized = None;
        let factor = match self.factor.take().filter(|factor| factor.analysis().pattern() == &matrix.pattern) {
            Some(factor) => factor,
            None => {
                self.analyses += 1;
                let analysis = Analysis::new(Arc::clone(&matrix.pattern))?;
                self.reach = analysis.reach(matrix.pattern.size() - shift.len());
                Factor::new(Arc::new(analysis))
            }
        };
        self.factor.insert(factor).factorize(&matrix)?;
        self.factorized = Some(matrix);
        Ok(true)
    }

    pub(crate) fn solve(&self, rhs: &[Vec3]) -> Vec<Vec3> {
        let factor = self.factor.as_ref().expect("methods factorize before they solve");
        let mut r: Vec<Vec3> = rhs.iter().map(|value| -value).collect();
        factor.solve_within(&self.reach, &mut r);
        r
    }
}

fn assemble(problem: &Problem, roots: &[f64], left: Option<&[Mat3]>, shift: &[Mat3]) -> BlockMatrix {
    let mut offsets = vec![0];
    for block in &problem.blocks {
        offsets.push(offsets[offsets.len() - 1] + block.size());
    }
    let nodes = offsets[problem.blocks.len()];
    // The blocks of D in each node's row, then the constraints' own rows.
    let mut extra: Vec<Vec<(usize, Mat3)>> = vec![Vec::new(); nodes + shift.len()];
    for (index, constraint) in problem.constraints.iter().enumerate() {
        let (row, scale) = (nodes + index, roots[index].recip());
        let weigh = |block: Mat3| left.map_or(block, |left| left[index] * block);
        for term in &constraint.terms {
            let node = offsets[term.block] + term.node;
            extra[node].push((row, term.jacobian.transpose() * scale));
            extra[row].push((node, weigh(term.jacobian * scale)));
        }
        extra[row].sort_by_key(|&(node, _)| node);
        let own = -weigh(Mat3::from_diagonal(&constraint.compliance) * scale * scale) - shift[index];
        let Some(BlockMatrix { pattern, values, .. }) = &problem.delassus else {
            extra[row].push((row, own));
            continue;
        };
        extra[row].extend(pattern.columns(index).iter().zip(&values[pattern.entries(index)]).map(|(&other, block)| {
            let block = weigh(block * (-scale / roots[other as usize]));
            (nodes + other as usize, if other as usize == index { block + own } else { block })
        }));
    }
    let node_rows = problem.blocks.iter().zip(&offsets).flat_map(|(block, &offset)| {
        let BlockMatrix { pattern, values, .. } = block.matrix();
        (0..block.size()).map(move |row| (offset, pattern.columns(row), &values[pattern.entries(row)]))
    });
    let rows = || node_rows.clone().chain(std::iter::repeat((0, &[][..], &[][..]))).zip(&extra);
    let pattern = Pattern::from_rows(rows().map(|((offset, columns, _), extra)| {
        columns.iter().map(move |&column| offset + column as usize).chain(extra.iter().map(|&(column, _)| column))
    }));
    let mut values = Vec::with_capacity(pattern.entry_count());
    for ((_, _, own), extra) in rows() {
        values.extend_from_slice(own);
        values.extend(extra.iter().map(|&(_, block)| block));
    }
    let symmetry = if left.is_none() { problem.symmetry() } else { Symmetry::Unsymmetric };
    BlockMatrix { pattern: Arc::new(pattern), values, symmetry }
}
