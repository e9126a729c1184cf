//! A Cholesky factor of N + ρ within its envelope (Jennings, 1966), for rigid bodies with few constraints each.
//!
//! It needs no analysis. Bodies are eliminated first, so a small ρ costs no digits, as it does in the saddle-point matrix.

use crate::{Mat3, Problem, Symmetry, Vec3};

/// Beyond this mean square of the blocks in a row, a sparse factor is quicker.
const WIDEST_SQUARED: usize = 150;

/// Its rows and columns are divided by `roots`.
#[derive(Debug)]
pub(crate) struct Envelope {
    /// The mean diagonal of each constraint's block of N, and the root of that.
    pub scales: Vec<f64>,
    pub roots: Vec<f64>,
    /// Where each row of L starts, and the last ends. A row ends on the diagonal, with the inverse of that block.
    starts: Vec<usize>,
    blocks: Vec<Mat3>,
}

impl Envelope {
    /// `None` where it does not apply, or would not pay.
    pub fn new(problem: &Problem, rho: f64) -> Option<Self> {
        let inverses = |block: usize| problem.blocks[block].nodal_inverses();
        let is_nodal = (0..problem.blocks.len()).all(|block| inverses(block).is_some());
        if !is_nodal || problem.delassus.is_some() || problem.symmetry() != Symmetry::Symmetric {
            return None;
        }
        let (rows, count) = (&problem.constraints, problem.constraints.len());
        let (mut firsts, mut starts, mut work) = (vec![usize::MAX; problem.blocks.len()], vec![0; count + 1], 0);
        for (index, row) in rows.iter().enumerate() {
            row.terms.iter().for_each(|term| firsts[term.block] = firsts[term.block].min(index));
            let width = 1 + index - row.terms.iter().map(|term| firsts[term.block]).min().unwrap_or(index);
            starts[index + 1] = starts[index] + width;
            work += width * width;
        }
        if work > WIDEST_SQUARED * count {
            return None;
        }
        let (blocks, [scales, roots]) = (vec![Mat3::zeros(); starts[count]], [(); 2].map(|()| vec![0.0; count]));
        let mut factor = Self { scales, roots, starts, blocks };
        for (index, row) in rows.iter().enumerate() {
            let others = &rows[factor.first(index)..=index];
            let blocks = &mut factor.blocks[factor.starts[index]..factor.starts[index + 1]];
            for term in &row.terms {
                let weighted = term.jacobian * inverses(term.block)?[term.node];
                for (block, other) in blocks.iter_mut().zip(others) {
                    let shared = other.terms.iter().find(|other| (other.block, other.node) == (term.block, term.node));
                    shared.into_iter().for_each(|other| *block += weighted * other.jacobian.transpose());
                }
            }
            *blocks.last_mut()? += Mat3::from_diagonal(&row.compliance);
            factor.scales[index] = crate::scale_of(blocks.last()?);
            factor.roots[index] = factor.scales[index].sqrt();
            factor.eliminate(index, rho)?;
        }
        Some(factor)
    }

    /// The column of a row's first block.
    fn first(&self, row: usize) -> usize {
        row + 1 - (self.starts[row + 1] - self.starts[row])
    }

    /// Turns a row of N into one of L: Lᵢⱼ = (Nᵢⱼ − Σ Lᵢₖ Lⱼₖᵀ) Lⱼⱼ⁻ᵀ.
    fn eliminate(&mut self, row: usize, rho: f64) -> Option<()> {
        let (first, root) = (self.first(row), self.roots[row]);
        let (done, rest) = self.blocks[..self.starts[row + 1]].split_at_mut(self.starts[row]);
        let (pivot, own) = rest.split_last_mut()?;
        *pivot = *pivot / (root * root) + Mat3::identity() * rho;
        for column in first..row {
            let (inverse, other) = done[self.starts[column]..self.starts[column + 1]].split_last()?;
            let mut block = own[column - first] * (root * self.roots[column]).recip();
            for (own, other) in own[..column - first].iter().rev().zip(other.iter().rev()) {
                block -= own * other.transpose();
            }
            block *= inverse.transpose();
            own[column - first] = block;
            *pivot -= block * block.transpose();
        }
        *pivot = inverse_root(pivot)?;
        Some(())
    }

    /// ln det(N + ρ)
    pub fn log_determinant(&self) -> f64 {
        -2.0 * self.starts[1..].iter().map(|end| self.blocks[end - 1].diagonal().product().ln()).sum::<f64>()
    }

    /// Overwrites b with (N + ρ)⁻¹b.
    pub fn solve(&self, b: &mut [Vec3]) {
        let row = |index: usize| {
            let (inverse, others) = self.blocks[self.starts[index]..self.starts[index + 1]].split_last()?;
            Some((index, inverse, others))
        };
        for (index, inverse, others) in (0..b.len()).filter_map(row) {
            let taken: Vec3 = others.iter().zip(&b[index - others.len()..]).map(|(block, known)| block * known).sum();
            b[index] = inverse * (b[index] - taken);
        }
        for (index, inverse, others) in (0..b.len()).rev().filter_map(row) {
            let known = inverse.transpose() * b[index];
            b[index] = known;
            b[index - others.len()..].iter_mut().zip(others).for_each(|(b, block)| *b -= block.transpose() * known);
        }
    }
}

/// L⁻¹, where LLᵀ is the block. `None` unless that is positive definite.
fn inverse_root(block: &Mat3) -> Option<Mat3> {
    let a = block.m11.sqrt().recip();
    let (l21, l31) = (block.m21 * a, block.m31 * a);
    let b = (block.m22 - l21 * l21).sqrt().recip();
    let l32 = (block.m32 - l31 * l21) * b;
    let c = (block.m33 - l31 * l31 - l32 * l32).sqrt().recip();
    let below = -l21 * a * b;
    let inverse = Mat3::new(a, 0.0, 0.0, below, b, 0.0, -(l31 * a + l32 * below) * c, -l32 * b * c, c);
    inverse.sum().is_finite().then_some(inverse)
}
