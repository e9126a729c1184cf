//! The saddle-point matrix of small motion, and its factor.

use super::{Linear, Part, Spring, Stiffness, solid};
use crate::body::{Assembler, Solid};
use crate::{Mat3, Vec3};
use flexcone_element::{Blend, Tangent};
use flexcone_sparse::{Analysis, BlockMatrix, Error, Factor, Pattern, Symmetry};
use rayon::prelude::*;
use std::sync::Arc;

/// The rows in one task.
const CHUNK: usize = 1024;

/// The bodies' rows, and then one for each spring. Eliminating those leaves A = K + σM.
pub struct Saddle<'a> {
    size: usize,
    springs: Vec<&'a Spring>,
    matrix: BlockMatrix,
    factor: Option<Factor>,
}

impl Linear<'_> {
    /// `shift` gives each body's σ.
    pub fn saddle(&self, shift: impl Fn(usize) -> f64 + Sync, kind: Stiffness) -> Saddle<'_> {
        let of_part = |part: &Part| {
            let (body, cached, shift) = (&self.model.bodies[part.body], &self.states[part.body], shift(part.body));
            let Some(solid) = &body.def.solid else {
                let values = vec![Mat3::identity() * (cached.shape.mass * shift), cached.shape.inertia * shift];
                return BlockMatrix {
                    pattern: Arc::new(Pattern::from_rows([[0], [1]])),
                    values,
                    symmetry: Symmetry::Symmetric,
                };
            };
            solid::matrix(body, solid, cached, shift, kind, &part.followers)
        };
        let mut blocks: Vec<BlockMatrix> = self.parts.par_iter().map(of_part).collect();
        let springs: Vec<&Spring> =
            self.springs.iter().filter(|spring| kind != Stiffness::Unstressed || !spring.is_geometric).collect();
        let matrix =
            if blocks.len() == 1 && springs.is_empty() { blocks.remove(0) } else { self.joined(blocks, &springs) };
        Saddle { size: self.size, springs, matrix, factor: None }
    }

    /// Whether all bodies are solids that their supports alone keep stable, so that no spring can make K + σM indefinite.
    /// They are factorized in turn and in the order of their steps, which takes far less time and memory than the whole.
    pub fn is_positive_apart(&self, shift: impl Fn(usize) -> f64) -> bool {
        let is_positive = |part: &Part| {
            let (body, shape) = (&self.model.bodies[part.body], &self.states[part.body].shape);
            let blend = Blend { implicit: 1.0, rate: 0.0, damping: 0.0 };
            let factors = Tangent { mass: shift(part.body), stiffness: 1.0, blend, tension_only: false };
            let Some(solid) = &body.def.solid else { return false };
            let mut matrix = Assembler::new(solid, shape, &shape.deformations, factors);
            let add = |node, other, block| matrix.add(node, other, block, Symmetry::Symmetric);
            solid::load_stiffness(&part.followers, &self.states[part.body], add);
            matrix.finish(body.dirichlet.as_ref(), 0.0).is_ok_and(|(block, _)| block.is_positive())
        };
        let is_bulky = |part: &Part| self.model.bodies[part.body].def.solid.as_ref().is_some_and(Solid::is_bulky);
        self.springs.iter().all(|spring| spring.stiffness.min() >= 0.0)
            && self.parts.iter().all(|part| self.is_held(part) && !is_bulky(part))
            && self.parts.iter().all(is_positive)
    }

    fn joined(&self, blocks: Vec<BlockMatrix>, springs: &[&Spring]) -> BlockMatrix {
        let mut extra: Vec<Vec<(usize, Mat3)>> = vec![Vec::new(); self.size + springs.len()];
        for (row, spring) in (self.size..).zip(springs) {
            spring.terms.iter().for_each(|&(node, jacobian)| extra[node].push((row, jacobian.transpose())));
            let diagonal = spring.stiffness.map(|stiffness| if stiffness == 0.0 { -1.0 } else { -stiffness.recip() });
            extra[row] = spring.terms.iter().copied().chain([(row, Mat3::from_diagonal(&diagonal))]).collect();
        }
        let own = blocks.iter().zip(&self.parts).flat_map(|(BlockMatrix { pattern, values, .. }, part)| {
            (0..pattern.size()).map(|row| (part.rows.start, pattern.columns(row), &values[pattern.entries(row)]))
        });
        let rows = || own.clone().chain(std::iter::repeat((0, &[][..], &[][..]))).zip(&extra);
        let pattern = Pattern::from_rows(rows().map(|((offset, columns, _), extra)| {
            columns.iter().map(move |&column| offset + column as usize).chain(extra.iter().map(|&(column, _)| column))
        }));
        let values =
            rows().flat_map(|((_, _, values), extra)| values.iter().chain(extra.iter().map(|(_, block)| block)));
        let mut joined = Vec::with_capacity(pattern.entry_count());
        joined.extend(values);
        BlockMatrix { pattern: Arc::new(pattern), values: joined, symmetry: Symmetry::Symmetric }
    }
}

impl Saddle<'_> {
    /// Returns whether A is positive. An `earlier` matrix of the same pattern gives up its ordering and its memory.
    pub fn factorize(&mut self, earlier: Option<Self>) -> Result<bool, Error> {
        let mut factor = match earlier.and_then(|earlier| earlier.factor) {
            Some(factor) => factor,
            None => Factor::new(Arc::new(Analysis::new(Arc::clone(&self.matrix.pattern))?)),
        };
        if !self.matrix.values.iter().all(|block| block.sum().is_finite()) {
            return Err(Error::NotFinite);
        }
        factor.factorize(&self.matrix)?;
        let springs =
            self.springs.iter().flat_map(|spring| &spring.stiffness).filter(|stiffness| **stiffness >= 0.0).count();
        Ok(self.factor.insert(factor).negative_pivots() == Some(springs))
    }

    fn product(&self, rows: usize, x: &[Vec3]) -> Vec<Vec3> {
        (0..rows).into_par_iter().with_min_len(CHUNK).map(|row| self.matrix.row_times(row, x)).collect()
    }

    /// A x
    pub fn times(&self, x: &[Vec3]) -> Vec<Vec3> {
        let forces = self.springs.iter().map(|spring| spring.stretch(x).component_mul(&spring.stiffness));
        self.product(self.size, &Vec::from_iter(x.iter().copied().chain(forces)))
    }

    /// What rounding may leave in the bodies' part of xᵀA x: ε |x|ᵀ|A| |x|.
    pub fn rounding(&self, x: &[Vec3]) -> f64 {
        let BlockMatrix { pattern, values, .. } = &self.matrix;
        let of_row = |(row, own): (usize, &Vec3)| {
            let blocks = pattern.columns(row).iter().zip(&values[pattern.entries(row)]);
            let terms = blocks.filter_map(|(&column, block)| Some(block.abs() * x.get(column as usize)?.abs()));
            own.abs().dot(&terms.sum())
        };
        f64::EPSILON * x.iter().enumerate().map(of_row).sum::<f64>()
    }

    /// (A − A₀) x, where `unstressed` is A₀. The springs that both have never enter it.
    pub fn excess_times(&self, unstressed: &Self, x: &[Vec3]) -> Vec<Vec3> {
        let [whole, part] = [self, unstressed].map(|saddle| {
            let force = |spring: &&Spring| {
                if spring.is_geometric { spring.stretch(x).component_mul(&spring.stiffness) } else { Vec3::zeros() }
            };
            saddle.product(self.size, &Vec::from_iter(x.iter().copied().chain(saddle.springs.iter().map(force))))
        });
        whole.iter().zip(part).map(|(whole, part)| whole - part).collect()
    }

    /// Whether solves are refined once, since a body that only springs hold has tiny pivots.
    pub fn is_refined(&self) -> bool {
        !self.springs.is_empty()
    }

    /// Overwrites each b with A⁻¹b.
    pub fn solve(&self, block: &mut [Vec<Vec3>]) {
        let (factor, rows) =
            (self.factor.as_ref().expect("it is factorized before it solves"), self.matrix.pattern.size());
        block.iter_mut().for_each(|b| b.resize(rows, Vec3::zeros()));
        let mut residuals = if self.is_refined() { block.to_vec() } else { Vec::new() };
        factor.solve_many(block);
        for (residual, x) in residuals.iter_mut().zip(&*block) {
            residual.iter_mut().zip(self.product(rows, x)).for_each(|(b, product)| *b -= product);
        }
        factor.solve_many(&mut residuals);
        for (x, correction) in block.iter_mut().zip(&residuals) {
            x.iter_mut().zip(correction).for_each(|(x, correction)| *x += correction);
        }
        block.iter_mut().for_each(|x| x.truncate(self.size));
    }
}
