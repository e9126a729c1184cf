//! The saddle-point matrix with the bodies' unknowns in it.

use crate::{BlockMatrix, Mat3, Pattern, Problem};
use std::sync::Arc;

/// [H D; Dᵀ −W] with each constraint divided by its root, in the memory of `values`.
pub(super) fn matrix(problem: &Problem, roots: &[f64], mut values: Vec<Mat3>) -> BlockMatrix {
    let mut offsets = vec![0];
    for block in &problem.blocks {
        offsets.push(offsets[offsets.len() - 1] + block.size());
    }
    let nodes = offsets[problem.blocks.len()];
    // The blocks of D in each node's row, then the constraints' own rows.
    let mut extra: Vec<Vec<(usize, Mat3)>> = vec![Vec::new(); nodes + roots.len()];
    for (index, constraint) in problem.constraints.iter().enumerate() {
        let (row, scale) = (nodes + index, roots[index].recip());
        for term in &constraint.terms {
            let node = offsets[term.block] + term.node;
            extra[node].push((row, term.jacobian.transpose() * scale));
            extra[row].push((node, term.jacobian * scale));
        }
        extra[row].sort_by_key(|&(node, _)| node);
        let Some(BlockMatrix { pattern, values, .. }) = &problem.delassus else {
            extra[row].push((row, Mat3::zeros()));
            continue;
        };
        let given = pattern.columns(index).iter().map(|&other| other as usize).zip(&values[pattern.entries(index)]);
        extra[row].extend(given.map(|(other, block)| (nodes + other, block * (-scale / roots[other]))));
    }
    let node_rows = problem.blocks.iter().zip(&offsets).flat_map(|(block, &offset)| {
        let BlockMatrix { pattern, values, .. } = block.matrix();
        (0..block.size()).map(move |row| (offset, pattern.columns(row), &values[pattern.entries(row)]))
    });
    let rows = || node_rows.clone().chain(std::iter::repeat((0, &[][..], &[][..]))).zip(&extra);
    let pattern = Pattern::from_rows(rows().map(|((offset, columns, _), extra)| {
        columns.iter().map(move |&column| offset + column as usize).chain(extra.iter().map(|&(column, _)| column))
    }));
    values.clear();
    values.reserve_exact(pattern.entry_count());
    for ((_, _, listed), extra) in rows() {
        values.extend_from_slice(listed);
        values.extend(extra.iter().map(|&(_, block)| block));
    }
    BlockMatrix { pattern: Arc::new(pattern), values, symmetry: problem.symmetry() }
}
