//! The saddle-point matrix with the bodies' unknowns in it.

use crate::{BlockMatrix, Mat3, Pattern, Problem, Term};
use std::sync::Arc;

/// [H D; Dᵀ −W] with each constraint divided by its root, in the memory of `values`.
pub(super) fn matrix(problem: &Problem, roots: &[f64], mut values: Vec<Mat3>) -> BlockMatrix {
    let mut offsets = Vec::with_capacity(problem.blocks.len());
    let nodes = problem.blocks.iter().fold(0, |offset, block| {
        offsets.push(offset);
        offset + block.size()
    });
    let node = |term: &Term| offsets[term.block] + term.node;
    let count: usize = problem.constraints.iter().map(|constraint| constraint.terms.len()).sum();
    // The blocks of D, by node and then by constraint.
    let mut terms: Vec<(usize, usize, &Mat3)> = Vec::with_capacity(count);
    for (index, constraint) in problem.constraints.iter().enumerate() {
        terms.extend(constraint.terms.iter().map(|term| (node(term), index, &term.jacobian)));
    }
    terms.sort_by_key(|term| term.0);
    let listed: usize = problem.blocks.iter().map(|block| block.matrix().values.len()).sum();
    let entries = listed + 2 * count + problem.delassus.as_ref().map_or(roots.len(), |given| given.values.len());
    let (mut starts, mut columns) = (Vec::with_capacity(nodes + roots.len() + 1), Vec::with_capacity(entries));
    values.clear();
    values.reserve_exact(entries);
    let mut rest = &terms[..];
    for (block, &offset) in problem.blocks.iter().zip(&offsets) {
        let BlockMatrix { pattern, values: own, .. } = block.matrix();
        for row in 0..block.size() {
            starts.push(columns.len());
            columns.extend(pattern.columns(row).iter().map(|column| offset as u32 + column));
            values.extend_from_slice(&own[pattern.entries(row)]);
            while let Some((&(_, index, jacobian), later)) = rest.split_first().filter(|(of, _)| of.0 == offset + row) {
                columns.push((nodes + index) as u32);
                values.push(jacobian.transpose() * roots[index].recip());
                rest = later;
            }
        }
    }
    terms.sort_by_key(|term| term.1);
    let mut rest = &terms[..];
    for (index, constraint) in problem.constraints.iter().enumerate() {
        let (own, scale);
        ((own, rest), scale) = (rest.split_at(constraint.terms.len()), roots[index].recip());
        starts.push(columns.len());
        columns.extend(own.iter().map(|term| term.0 as u32));
        values.extend(own.iter().map(|term| term.2 * scale));
        let Some(BlockMatrix { pattern, values: given, .. }) = &problem.delassus else {
            columns.push((nodes + index) as u32);
            values.push(Mat3::zeros());
            continue;
        };
        columns.extend(pattern.columns(index).iter().map(|other| nodes as u32 + other));
        let given = pattern.columns(index).iter().zip(&given[pattern.entries(index)]);
        values.extend(given.map(|(&other, block)| block * (-scale / roots[other as usize])));
    }
    starts.push(columns.len());
    BlockMatrix { pattern: Arc::new(Pattern::new(starts, columns)), values, symmetry: problem.symmetry() }
}
