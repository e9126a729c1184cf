//! The problem of one island: H v = k + D γ and u = Dᵀv + (C + W) γ + b, each γ in its set and complementary to û.
//!
//! Eliminating v gives u = N γ + q, with N = DᵀH⁻¹D + C + W and q = DᵀH⁻¹k + b. The caller gives q.

use crate::{Block, BlockMatrix, Law, Mat3, Set, Symmetry, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

/// Below this many nodes, a solve with H is quicker than handing it to another thread.
const PARALLEL_NODES: usize = 500;
/// The fewest constraints in a task.
const PARALLEL_ROWS: usize = 128;

/// One block of Dᵀ: how the velocity of a node enters a constraint's rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub block: usize,
    pub node: usize,
    pub jacobian: Mat3,
}

impl Term {
    /// Adds up the terms on each node, and sorts them.
    pub fn merged(mut terms: Vec<Self>) -> Vec<Self> {
        let place = |term: &Self| (term.block, term.node);
        terms.sort_by_key(place);
        terms.dedup_by(|next, kept| (place(next) == place(kept)).then(|| kept.jacobian += next.jacobian).is_some());
        terms
    }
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

/// Resistance to rolling and to spinning: the radius of one constraint's cylinder is `arm` times another's normal impulse,
/// and half its height is `spin_arm` times that.
#[derive(Clone, Copy, Debug)]
pub struct Rolling {
    pub torque: usize,
    pub contact: usize,
    pub arm: f64,
    pub spin_arm: f64,
}

/// Friction in a joint: the first row of one constraint is bounded by `base` + Σ |Σ A γ|, over the impulses of others.
#[derive(Clone, Debug)]
pub struct Bearing {
    pub friction: usize,
    pub base: f64,
    /// For each surface that rubs, the constraints that load it with their A.
    pub loads: Vec<Vec<(usize, Mat3)>>,
}

impl Bearing {
    pub fn set(&self, impulse: impl Fn(usize) -> Vec3) -> Set {
        let load = |terms: &Vec<(usize, Mat3)>| terms.iter().map(|(at, map)| map * impulse(*at)).sum::<Vec3>().norm();
        let high = self.base + self.loads.iter().map(load).sum::<f64>();
        Set::Cylinder { low: -high, high, radius: 0.0 }
    }

    /// The same with each constraint at another place, and its impulse times a factor.
    pub fn mapped(&self, map: impl Fn(usize) -> (usize, f64)) -> Self {
        let (friction, factor) = map(self.friction);
        let term = |&(at, load): &(usize, Mat3)| (map(at).0, load * (factor / map(at).1));
        let loads = self.loads.iter().map(|terms| terms.iter().map(term).collect()).collect();
        Self { friction, base: self.base * factor, loads }
    }
}

/// A cone complementarity problem as plain data.
#[derive(Clone, Debug)]
pub struct Problem {
    pub blocks: Vec<Arc<Block>>,
    pub constraints: Vec<Constraint>,
    /// W: a part of N that is given as a matrix. In a local problem it is all of N.
    pub delassus: Option<BlockMatrix>,
    pub rolling: Vec<Rolling>,
    pub bearings: Vec<Bearing>,
    pub law: Law,
}

impl Problem {
    /// With no W, and no bound that follows another row.
    pub fn new(blocks: Vec<Arc<Block>>, constraints: Vec<Constraint>, law: Law) -> Self {
        Self { blocks, constraints, delassus: None, rolling: Vec::new(), bearings: Vec::new(), law }
    }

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
        if self.nodes() < PARALLEL_NODES || self.blocks.len() == 1 {
            loads.iter_mut().zip(&self.blocks).for_each(|(load, block)| block.solve(load));
            return loads;
        }
        let blocks_per_task = (PARALLEL_NODES * self.blocks.len()).div_ceil(self.nodes());
        let each = loads.par_iter_mut().zip(&self.blocks).with_min_len(blocks_per_task);
        each.for_each(|(load, block)| block.solve(load));
        loads
    }

    /// Dᵀv + (C + W) γ
    pub(crate) fn row_velocities(&self, motion: &[Vec<Vec3>], impulses: &[Vec3]) -> Vec<Vec3> {
        let mut rows =
            self.delassus.as_ref().map_or_else(|| vec![Vec3::zeros(); impulses.len()], |w| w.times(impulses));
        for ((row, constraint), impulse) in rows.iter_mut().zip(&self.constraints).zip(impulses) {
            *row += constraint.terms.iter().map(|term| term.jacobian * motion[term.block][term.node]).sum::<Vec3>();
            *row += constraint.compliance.component_mul(impulse);
        }
        rows
    }

    /// N γ
    pub fn delassus_times(&self, impulses: &[Vec3]) -> Vec<Vec3> {
        self.row_velocities(&self.response(impulses), impulses)
    }

    pub(crate) fn symmetry(&self) -> Symmetry {
        let mut matrices = self.blocks.iter().map(|block| block.matrix()).chain(&self.delassus);
        matrices.find(|matrix| matrix.symmetry == Symmetry::Unsymmetric).map_or(Symmetry::Symmetric, |any| any.symmetry)
    }

    /// Each constraint's own block of N. The share of a large body is an estimate.
    pub(crate) fn diagonal_blocks(&self) -> Vec<Mat3> {
        if self.nodes() >= PARALLEL_NODES && self.blocks.len() > 1 {
            self.blocks.par_iter().for_each(|block| _ = block.probes());
        }
        let of_constraint = |(index, constraint): (usize, &Constraint)| {
            let given = self.delassus.as_ref().map_or(Mat3::zeros(), |matrix| matrix.diagonal(index));
            let mut sum = given + Mat3::from_diagonal(&constraint.compliance);
            for terms in constraint.terms.chunk_by(|a, b| a.block == b.block) {
                let block = &self.blocks[terms[0].block];
                if let Some(inverses) = block.nodal_inverses() {
                    terms
                        .iter()
                        .for_each(|term| sum += term.jacobian * inverses[term.node] * term.jacobian.transpose());
                }
                for probe in block.probes() {
                    let velocity: Vec3 = terms.iter().map(|term| term.jacobian * probe[term.node]).sum();
                    sum += velocity * velocity.transpose();
                }
            }
            sum
        };
        self.constraints.par_iter().enumerate().with_min_len(PARALLEL_ROWS).map(of_constraint).collect()
    }
}
