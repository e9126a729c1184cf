//! The loop around every method: the warm start, stopping, the best iterate and the check for NaN.

use crate::methods::{self, Iterate};
use crate::scaled::Scaled;
use crate::{Error, Mode, Problem, Solver, Vec3, Workspace};

/// A small problem is solved to this fraction of the tolerance if a few more iterations do it. The error of a heavy
/// body's force is that of the solve times the mass ratio, so the digits are worth having.
const POLISH: f64 = 1e-3;
/// Those iterations number this over the problem's nodes, and no more than the second.
const POLISH_BUDGET: (usize, usize) = (1000, 10);

/// What an earlier solve of a similar problem found.
#[derive(Clone, Debug, Default)]
pub struct WarmStart {
    /// One for each constraint, or none at all.
    pub impulses: Vec<Vec3>,
    pub rho: Option<f64>,
}

/// The best iterate of a solve.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    pub impulses: Vec<Vec3>,
    /// u = N γ + q
    pub velocities: Vec<Vec3>,
    pub modes: Vec<Mode>,
    /// The error of `impulses`, computed afresh from the factors of H.
    pub error: f64,
    pub converged: bool,
    /// Solves with the saddle-point matrix.
    pub iterations: usize,
    /// Numeric factorizations of the saddle-point matrix.
    pub factorizations: usize,
    /// The ρ to start the next solve from.
    pub rho: Option<f64>,
}

/// An iterate whose velocities are exact, not a method's by-product.
struct Verified {
    iterate: Iterate,
    error: f64,
}

impl Verified {
    fn new(scaled: &Scaled, r: Vec<Vec3>) -> Self {
        let u = scaled.velocities(&r);
        Self { error: scaled.error(&r, &u), iterate: Iterate { r, u } }
    }

    /// The same with every impulse in its set and none on open contacts, unless that spoils the accuracy.
    fn cleaned(self, scaled: &Scaled, tolerance: f64) -> Self {
        let Iterate { r, u } = &self.iterate;
        let clean = |index| match scaled.mode(index, &r[index], &u[index]) {
            Mode::Open => Vec3::zeros(),
            _ => scaled.set(index).project(&r[index]),
        };
        let cleaned = Self::new(scaled, (0..scaled.len()).map(clean).collect());
        if cleaned.error <= self.error.max(tolerance.min(10.0 * self.error)) { cleaned } else { self }
    }
}

impl Solver {
    /// Iterates until the error is within the tolerance or the iterations run out.
    pub fn solve(&self, problem: &Problem, start: &WarmStart, workspace: &mut Workspace) -> Result<Solution, Error> {
        let mut scaled = Scaled::new(problem, workspace, self.method.preconditioned(), self.tolerance);
        let mut best = self.first_iterate(&scaled, start)?;
        let (mut iterations, mut rho) = (0, start.rho);
        let mut spare = (POLISH_BUDGET.0 / problem.nodes().max(1)).min(POLISH_BUDGET.1);
        let unfinished =
            |error: f64, spare: usize| error > self.tolerance || (spare > 0 && error > POLISH * self.tolerance);
        if unfinished(best.error, spare) {
            let mut method = methods::start(self, &scaled, &best.iterate, rho.unwrap_or(self.rho));
            // The best by the method's own velocities, which cost nothing but carry the factor's rounding.
            let (mut claimed_error, mut claimed) = (best.error, None);
            while iterations < self.max_iterations && unfinished(best.error, spare) {
                spare -= usize::from(best.error <= self.tolerance);
                let iterate = method.advance(&mut scaled)?;
                iterations += 1;
                let error = scaled.error(&iterate.r, &iterate.u);
                if !error.is_finite() {
                    break;
                } else if error <= self.tolerance.min(best.error) {
                    best = better(best, Verified::new(&scaled, iterate.r));
                } else if error < claimed_error {
                    (claimed_error, claimed) = (error, Some(iterate.r));
                }
            }
            if let Some(r) = claimed.filter(|_| best.error > self.tolerance) {
                best = better(best, Verified::new(&scaled, r));
            }
            best = best.cleaned(&scaled, self.tolerance);
            rho = method.rho();
        }
        let Iterate { r, u } = &best.iterate;
        Ok(Solution {
            impulses: scaled.divide(r),
            velocities: u.iter().zip(&scaled.roots).map(|(u, root)| u * *root).collect(),
            modes: (0..scaled.len()).map(|index| scaled.mode(index, &r[index], &u[index])).collect(),
            error: best.error,
            converged: best.error <= self.tolerance,
            iterations,
            factorizations: scaled.factorizations,
            rho,
        })
    }

    /// Zero where that solves the problem, and otherwise the warm start.
    fn first_iterate(&self, scaled: &Scaled, start: &WarmStart) -> Result<Verified, Error> {
        let iterate = Iterate { r: vec![Vec3::zeros(); scaled.len()], u: scaled.free.clone() };
        let mut first = Verified { error: scaled.error(&iterate.r, &iterate.u), iterate };
        if first.error > self.tolerance && start.impulses.iter().any(|impulse| *impulse != Vec3::zeros()) {
            first =
                Verified::new(scaled, start.impulses.iter().zip(&scaled.roots).map(|(g, root)| g * *root).collect());
        }
        if first.error.is_finite() { Ok(first) } else { Err(Error::NotFinite) }
    }
}

fn better(best: Verified, other: Verified) -> Verified {
    if other.error < best.error { other } else { best }
}
