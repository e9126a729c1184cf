//! GPMINRES for frictionless problems (Heyn et al., 2013, section 4.2).
//!
//! Projected gradient steps choose a face, and minimal-residual steps search it. Those take the form of conjugate
//! residuals, whose iterates on a semidefinite matrix are MINRES's.

use super::bounds::{free_mask, masked, releasing};
use super::gradient::projected_search;
use super::{Iterate, Iteration};
use crate::scaled::Scaled;
use crate::{Error, Mat3, Vec3, dot, shifted};

/// η₁ and η₂: a phase ends when a step's decrease falls under this fraction of the phase's best.
const ETA_1: f64 = 0.25;
const ETA_2: f64 = 0.1;
/// The most steps on a face, before a check that it is still the right one.
const FACE_STEPS: usize = 10;
/// The preconditioner's perturbation of N, which stands in for the paper's perturbed pivots, and the diagonal that
/// holds an unknown at its bound.
const PERTURBATION: f64 = 1e-6;
const HELD: f64 = 1e12;

pub(super) struct Gpminres {
    current: Iterate,
    preconditioned: bool,
    face: Option<Face>,
    best_decrease: f64,
}

/// Conjugate residuals for A w = g, where A and g are N and the gradient on the free unknowns. The step is −w.
struct Face {
    mask: Vec<Vec3>,
    w: Vec<Vec3>,
    /// g − A w, plain and preconditioned.
    residual: Vec<Vec3>,
    smoothed: Vec<Vec3>,
    /// The last direction p, A p, and the zᵀA z that it was made with.
    last: Option<(Vec<Vec3>, Vec<Vec3>, f64)>,
    steps: usize,
    sluggish: f64,
}

impl Gpminres {
    pub fn new(scaled: &Scaled, from: &Iterate, preconditioned: bool) -> Self {
        Self { current: from.projected(scaled), preconditioned, face: None, best_decrease: 0.0 }
    }

    fn precondition(&self, scaled: &Scaled, values: &[Vec3], mask: &[Vec3]) -> Vec<Vec3> {
        if self.preconditioned { masked(&scaled.solve(values), mask) } else { values.to_vec() }
    }

    /// Notes a step's decrease, and says whether its phase has become sluggish.
    fn is_sluggish(&mut self, decrease: f64, fraction: f64) -> bool {
        self.best_decrease = self.best_decrease.max(decrease);
        decrease <= fraction * self.best_decrease
    }

    fn gradient_step(&mut self, scaled: &mut Scaled) -> Result<(), Error> {
        let (gradient, before) = (&self.current.u, free_mask(scaled, &self.current.r));
        let projected = shifted(&masked(gradient, &before), 1.0, &releasing(gradient, &before));
        let cauchy = dot(&projected, &projected) / dot(&projected, &scaled.times(&projected));
        let mut step = if cauchy.is_finite() && cauchy > 0.0 { cauchy } else { 1.0 };
        let decrease;
        (self.current, decrease) = projected_search(scaled, &self.current, gradient, &projected, &mut step);
        let mask = free_mask(scaled, &self.current.r);
        if self.is_sluggish(decrease, ETA_1) || mask == before {
            if self.preconditioned {
                let added = |mask: &Vec3| Mat3::from_diagonal(&mask.map(|free| PERTURBATION + (1.0 - free) * HELD));
                scaled.factorize(None, &mask.iter().map(added).collect::<Vec<_>>())?;
            }
            let residual = masked(&self.current.u, &mask);
            let (w, smoothed) = (vec![Vec3::zeros(); mask.len()], self.precondition(scaled, &residual, &mask));
            self.face = Some(Face { mask, w, residual, smoothed, last: None, steps: 0, sluggish: ETA_2 });
            self.best_decrease = 0.0;
        }
        Ok(())
    }

    /// One step on the face. Returns the decrease of the objective, or none if there is no step left to take.
    fn residual_step(&self, scaled: &Scaled, face: &mut Face) -> Option<f64> {
        let product = masked(&scaled.times(&face.smoothed), &face.mask);
        let energy = dot(&face.smoothed, &product);
        let (direction, product) = match face.last.take() {
            Some((p, ap, earlier)) => {
                (shifted(&face.smoothed, energy / earlier, &p), shifted(&product, energy / earlier, &ap))
            }
            None => (face.smoothed.clone(), product),
        };
        let smoothed_product = self.precondition(scaled, &product, &face.mask);
        let length =
            Some(energy / dot(&product, &smoothed_product)).filter(|length| length.is_finite() && *length > 0.0)?;
        let decrease = length * (dot(&face.residual, &direction) - length * dot(&direction, &product) / 2.0);
        face.w = shifted(&face.w, length, &direction);
        face.residual = shifted(&face.residual, -length, &product);
        face.smoothed = shifted(&face.smoothed, -length, &smoothed_product);
        (face.last, face.steps) = (Some((direction, product, energy)), face.steps + 1);
        Some(decrease)
    }
}

impl Iteration for Gpminres {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let Some(mut face) = self.face.take() else {
            self.gradient_step(scaled)?;
            return Ok(self.current.clone());
        };
        let decrease = self.residual_step(scaled, &mut face).filter(|decrease| *decrease > 0.0);
        let sluggish = decrease.is_none_or(|decrease| self.is_sluggish(decrease, face.sluggish));
        if !sluggish && !self.preconditioned && !face.steps.is_multiple_of(FACE_STEPS) {
            self.face = Some(face);
            return Ok(self.current.clone());
        }
        let mut length = 1.0;
        let next = projected_search(scaled, &self.current, &self.current.u, &face.w, &mut length).0;
        let binding = dot(&releasing(&next.u, &face.mask), &next.u) == 0.0;
        let full_step = decrease.is_some() && length == 1.0;
        if full_step && !self.preconditioned && binding && free_mask(scaled, &next.r) == face.mask {
            // The solution may well be on this face, so the search goes on.
            face.sluggish /= 2.0;
            self.face = Some(face);
        } else {
            (self.current, self.best_decrease) = (next.clone(), 0.0);
        }
        Ok(next)
    }
}
