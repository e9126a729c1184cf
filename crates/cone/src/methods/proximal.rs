//! Proximal semismooth Newton: Newton's method on the problem with velocities u + σ(r − r_c), recentred as it converges.
//!
//! The shift σ keeps the matrix regular among redundant contacts. The function is Alart and Curnier's, and its Jacobian
//! is smoothed in proportion to the residual (Chen, Qi and Sun, 1998). Contacts that are about to open or slip then
//! show in the step, where the exact Jacobian would find them one at a time.

use super::equations::{Linearized, smoothed_alart_curnier};
use super::newton::direction;
use super::{Iterate, Iteration};
use crate::scaled::Scaled;
use crate::{Error, Vec3, shifted};

/// The first σ from a cold start.
pub(super) const COLD_SIGMA: f64 = 1e-2;
const LEAST_SIGMA: f64 = 1e-9;
const MOST_SIGMA: f64 = 1e3;
/// Velocities are weighed by σ to this power, between the stiffness of the contacts and that of their null space.
const WEIGHT_POWER: f64 = -0.6;
/// The centre moves once the residual has fallen by this factor, or else after this many steps.
const RECENTRE_AT: f64 = 0.3;
const INNER_STEPS: usize = 6;
/// σ is divided by the first if that took one step, and otherwise by the second.
const QUICK_FALL: f64 = 30.0;
const SLOW_FALL: f64 = 3.0;
/// σ is multiplied by the first after a failure, and again by the second for each failure just before it.
const FIRST_RISE: f64 = 2.0;
const FURTHER_RISE: f64 = 2.5;
/// The smoothing, over the residual of a mean contact. Failures go through these in turn, which breaks cycles.
const SMOOTHING: [f64; 3] = [4.0, 8.0, 0.0];
const HALVINGS: i32 = 12;
/// A step must beat the worst of this many recent residuals, or the last one after a failure.
const SEARCH_MEMORY: usize = 5;

pub(super) struct ProximalNewton {
    current: Iterate,
    centre: Iterate,
    sigma: f64,
    /// |F| at the centre and after each inner step.
    residuals: Vec<f64>,
    /// The centres in a row from which the residual did not fall far enough.
    failures: usize,
}

impl ProximalNewton {
    pub fn new(from: Iterate, sigma: f64) -> Self {
        Self { centre: from.clone(), current: from, sigma, residuals: Vec::new(), failures: 0 }
    }

    fn recentre(&mut self, factor: f64, failures: usize) {
        self.centre = self.current.clone();
        self.sigma = (self.sigma * factor).clamp(LEAST_SIGMA, MOST_SIGMA);
        self.residuals.clear();
        self.failures = failures;
    }

    /// An Armijo search. Returns whether it moved.
    fn search(&mut self, scaled: &Scaled, step: &Iterate) -> bool {
        let memory = if self.failures == 0 { SEARCH_MEMORY } else { 1 };
        let bound = self.residuals.iter().rev().take(memory).copied().fold(0.0, f64::max);
        for length in (0..=HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
            let trial =
                Iterate { r: shifted(&self.current.r, length, &step.r), u: shifted(&self.current.u, length, &step.u) };
            let residual = self.residual(scaled, &trial);
            if residual <= (1.0 - 1e-4 * length) * bound {
                self.current = trial;
                self.residuals.push(residual);
                return true;
            }
        }
        false
    }

    fn residual(&self, scaled: &Scaled, at: &Iterate) -> f64 {
        self.linearize(scaled, at, 0.0).map(|row| row.value.norm_squared()).sum::<f64>().sqrt()
    }

    fn linearize<'a>(&'a self, scaled: &'a Scaled, at: &'a Iterate, width: f64) -> impl Iterator<Item = Linearized> {
        let weights = Vec3::repeat(self.sigma.powf(WEIGHT_POWER));
        (0..scaled.len()).map(move |index| {
            let r = at.r[index];
            let velocity = at.u[index] + (r - self.centre.r[index]) * self.sigma;
            smoothed_alart_curnier(scaled.set(index), scaled.posed.law, &r, &velocity, &weights, width)
        })
    }
}

impl Iteration for ProximalNewton {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        if self.residuals.is_empty() {
            self.residuals.push(self.residual(scaled, &self.current));
        }
        let typical = self.residuals[self.residuals.len() - 1] / (scaled.len() as f64).sqrt();
        let width = SMOOTHING[self.failures % SMOOTHING.len()] * typical;
        let rows: Vec<Linearized> = self.linearize(scaled, &self.current, width).collect();
        let moved = match direction(scaled, &rows, self.sigma) {
            Ok(step) => self.search(scaled, &step),
            Err(Error::Numerics(flexcone_sparse::Error::Singular)) => false,
            Err(error) => return Err(error),
        };
        let reached = self.current.clone();
        let (steps, first, last) =
            (self.residuals.len() - 1, self.residuals[0], self.residuals[self.residuals.len() - 1]);
        if moved && last <= RECENTRE_AT * first {
            self.recentre(if steps == 1 { QUICK_FALL } else { SLOW_FALL }.recip(), 0);
        } else if !moved || steps >= INNER_STEPS {
            if last >= first {
                self.current = self.centre.clone();
            }
            self.recentre(FIRST_RISE * FURTHER_RISE.powf(self.failures as f64), self.failures + 1);
        }
        Ok(reached)
    }
}
