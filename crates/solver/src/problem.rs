//! The problem of one island: H v = k + D γ and u = Dᵀv + C γ + b, with each γ in its set and complementary to û.
//!
//! Eliminating v gives u = N γ + q, with N = DᵀH⁻¹D + C and q = DᵀH⁻¹k + b. The caller gives q.

use crate::sparse::Factor;
use crate::{Analysis, BlockMatrix, Error, Law, Mat3, Set, Vec3};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// Random vectors in the estimate of the diagonal of N. A block with no more unknowns gets the exact value.
const PROBES: usize = 8;
/// Below this many nodes, a solve with H is quicker than handing it to another thread.
const PARALLEL_NODES: usize = 500;

/// One diagonal block of H (a body), with its factor.
#[derive(Debug)]
pub struct Block {
    matrix: BlockMatrix,
    factor: Factor,
    probes: OnceLock<Vec<Vec<Vec3>>>,
}

impl Block {
    /// Factorizes `matrix`, whose pattern is the one analysed.
    pub fn new(matrix: BlockMatrix, analysis: &Arc<Analysis>) -> Result<Self, Error> {
        debug_assert_eq!(&matrix.pattern, analysis.pattern());
        if !matrix.values.iter().all(|block| block.sum().is_finite()) {
            return Err(Error::NotFinite);
        }
        let mut factor = Factor::new(Arc::clone(analysis));
        factor.factorize(&matrix)?;
        Ok(Self { matrix, factor, probes: OnceLock::new() })
    }

    pub fn matrix(&self) -> &BlockMatrix {
        &self.matrix
    }

    /// The number of nodes, each with three unknowns.
    pub fn size(&self) -> usize {
        self.matrix.pattern.size()
    }

    /// Whether all pivots are positive, which for a symmetric block means that it is positive definite.
    pub fn is_positive(&self) -> bool {
        self.factor.pivots().all(|pivot| pivot > 0.0)
    }

    /// Overwrites b with H⁻¹b.
    pub fn solve(&self, b: &mut [Vec3]) {
        self.factor.solve(b);
    }

    /// Vectors z with Σ z zᵀ ≈ H⁻¹.
    fn probes(&self) -> &[Vec<Vec3>] {
        self.probes.get_or_init(|| {
            let (size, mut rng) = (self.size(), fastrand::Rng::with_seed(0x5eed));
            let weight = (PROBES as f64).sqrt().recip();
            let probe = |which: usize| {
                let mut noise = vec![Vec3::zeros(); size];
                if 3 * size <= PROBES {
                    noise[which / 3][which % 3] = 1.0;
                } else {
                    noise.fill_with(|| Vec3::from_fn(|_, _| if rng.bool() { weight } else { -weight }));
                }
                self.factor.colour(&mut noise);
                noise
            };
            (0..PROBES.min(3 * size)).map(probe).collect()
        })
    }
}

/// One block of Dᵀ: how the velocity of a node enters a constraint's rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub block: usize,
    pub node: usize,
    pub jacobian: Mat3,
}

/// Three rows of Dᵀ with their set.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    pub set: Set,
    /// Each node appears at most once.
    pub terms: Vec<Term>,
    /// The diagonal of C.
    pub compliance: Vec3,
    /// q: the rows' velocity if no constraint acted.
    pub free_velocity: Vec3,
    /// How much of q may be rounding error.
    pub noise: f64,
}

/// A cone complementarity problem as plain data.
#[derive(Clone, Debug)]
pub struct Problem {
    pub blocks: Vec<Arc<Block>>,
    pub constraints: Vec<Constraint>,
    pub law: Law,
}

impl Problem {
    /// The nodes of all blocks.
    pub(crate) fn nodes(&self) -> usize {
        self.blocks.iter().map(|block| block.size()).sum()
    }

    /// D γ, block by block.
    pub fn spread(&self, impulses: &[Vec3]) -> Vec<Vec<Vec3>> {
        let mut loads: Vec<_> = self.blocks.iter().map(|block| vec![Vec3::zeros(); block.size()]).collect();
        for (constraint, impulse) in self.constraints.iter().zip(impulses) {
            for term in &constraint.terms {
                loads[term.block][term.node] += term.jacobian.tr_mul(impulse);
            }
        }
        loads
    }

    /// H⁻¹D γ, block by block: the change of velocity that the impulses make.
    pub fn response(&self, impulses: &[Vec3]) -> Vec<Vec<Vec3>> {
        let mut loads = self.spread(impulses);
        let blocks_per_task = (PARALLEL_NODES * self.blocks.len()).div_ceil(self.nodes().max(1));
        loads
            .par_iter_mut()
            .zip(&self.blocks)
            .with_min_len(blocks_per_task)
            .for_each(|(load, block)| block.solve(load));
        loads
    }

    /// N γ
    pub fn delassus_times(&self, impulses: &[Vec3]) -> Vec<Vec3> {
        let velocities = self.response(impulses);
        let row = |(constraint, impulse): (&Constraint, &Vec3)| {
            let motion: Vec3 =
                constraint.terms.iter().map(|term| term.jacobian * velocities[term.block][term.node]).sum();
            motion + constraint.compliance.component_mul(impulse)
        };
        self.constraints.iter().zip(impulses).map(row).collect()
    }

    /// s: an estimate of the mean diagonal of each constraint's block of N.
    pub(crate) fn mean_diagonals(&self) -> Vec<f64> {
        let probes: Vec<_> = self.blocks.par_iter().map(|block| block.probes()).collect();
        let mean = |constraint: &Constraint| {
            let mut trace = constraint.compliance.sum();
            for terms in constraint.terms.chunk_by(|a, b| a.block == b.block) {
                for probe in probes[terms[0].block] {
                    trace += terms.iter().map(|term| term.jacobian * probe[term.node]).sum::<Vec3>().norm_squared();
                }
            }
            // Rows of zeros can take any scale.
            if trace == 0.0 { 1.0 } else { trace / 3.0 }
        };
        self.constraints.iter().map(mean).collect()
    }
}
