//! Proximal semismooth Newton: Newton's method on the problem with velocities u + σ(r − r_c), recentred as it converges.
//!
//! The shift σ keeps the matrix regular among redundant contacts. Exact friction uses the function of Alart and
//! Curnier (1991), and the relaxed law the natural map.

use super::equations::Linearized;
use super::newton::direction;
use super::{Iterate, Iteration};
use crate::method::Equation;
use crate::scaled::Scaled;
use crate::{Error, Law, Vec3, shifted};

/// The first σ from a cold start.
pub(super) const COLD_SIGMA: f64 = 1e-2;
const SIGMA_LIMITS: (f64, f64) = (1e-9, 1e3);
/// The centre moves once the residual has fallen by this factor.
const RECENTRE_AT: f64 = 0.3;
const INNER_STEPS: usize = 12;
const HALVINGS: i32 = 12;
/// A step must beat the worst of this many recent residuals.
const SEARCH_MEMORY: usize = 5;

pub(super) struct ProximalNewton {
    current: Iterate,
    centre: Iterate,
    sigma: f64,
    /// |F| at the centre and after each inner step.
    residuals: Vec<f64>,
}

impl ProximalNewton {
    pub fn new(from: Iterate, sigma: f64) -> Self {
        Self { centre: from.clone(), current: from, sigma, residuals: Vec::new() }
    }

    fn recentre(&mut self, factor: f64) {
        self.centre = self.current.clone();
        self.sigma = (self.sigma * factor).clamp(SIGMA_LIMITS.0, SIGMA_LIMITS.1);
        self.residuals.clear();
    }

    /// A nonmonotone Armijo search. Returns whether it moved.
    fn search(&mut self, scaled: &Scaled, step: &Iterate) -> bool {
        let bound = self.residuals.iter().rev().take(SEARCH_MEMORY).copied().fold(0.0, f64::max);
        for length in (0..=HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
            let trial =
                Iterate { r: shifted(&self.current.r, length, &step.r), u: shifted(&self.current.u, length, &step.u) };
            let residual = self.linearize(scaled, &trial).map(|row| row.value.norm_squared()).sum::<f64>().sqrt();
            if residual <= (1.0 - 1e-4 * length) * bound {
                self.current = trial;
                self.residuals.push(residual);
                return true;
            }
        }
        false
    }

    fn linearize<'a>(&'a self, scaled: &'a Scaled, at: &'a Iterate) -> impl Iterator<Item = Linearized> {
        let (weights, law) = (Vec3::repeat(self.sigma.sqrt().recip()), scaled.posed.law);
        let equation = if law == Law::Coulomb { Equation::AlartCurnier } else { Equation::NaturalMap };
        (0..scaled.len()).map(move |index| {
            let r = at.r[index];
            let velocity = at.u[index] + (r - self.centre.r[index]) * self.sigma;
            equation.linearize(scaled.set(index), law, &r, &velocity, &weights)
        })
    }
}

impl Iteration for ProximalNewton {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let rows: Vec<Linearized> = self.linearize(scaled, &self.current).collect();
        if self.residuals.is_empty() {
            self.residuals.push(rows.iter().map(|row| row.value.norm_squared()).sum::<f64>().sqrt());
        }
        let moved = match direction(scaled, &rows, self.sigma) {
            Ok(step) => self.search(scaled, &step),
            Err(Error::Singular) => false,
            Err(error) => return Err(error),
        };
        let reached = self.current.clone();
        let (steps, first, last) =
            (self.residuals.len() - 1, self.residuals[0], self.residuals[self.residuals.len() - 1]);
        if moved && last <= RECENTRE_AT * first {
            self.recentre(match steps {
                1 => 1.0 / 9.0,
                2..=4 => 1.0 / 3.0,
                _ => 1.0,
            });
        } else if !moved || steps >= INNER_STEPS {
            if last >= first {
                self.current = self.centre.clone();
            }
            self.recentre(4.0);
        }
        Ok(reached)
    }
}
