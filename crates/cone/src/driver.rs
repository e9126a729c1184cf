//! The loop around every method: the warm start, stopping, the best iterate, the history and the check for NaN.

use crate::methods::{self, Iterate};
use crate::residual::{ErrorNorm, Hidden};
use crate::scaled::Scaled;
use crate::{Error, Mode, Problem, Set, Solver, Vec3, Workspace, difference, shifted};
use std::time::Instant;

/// A small problem is solved to this fraction of the tolerance if a few more iterations do it. The error of a heavy
/// body's force is that of the solve times the mass ratio, so the digits are worth having.
pub(crate) const POLISH: f64 = 1e-3;
/// Those iterations number this over the problem's nodes, and no more than the second.
const POLISH_WORK: usize = 1000;
const MOST_POLISHES: usize = 10;
/// A method has come to a halt when its error keeps the same bits for this many iterations.
const HALT: usize = 500;
/// An error this many times the one that a method claims is its factor's, under an ill-conditioned H.
const INCONSISTENT: f64 = 10.0;
const MOST_CORRECTIONS: usize = 3;
/// The history keeps every iteration up to this one, and as many in each further factor of e.
const HISTORY_DENSITY: usize = 100;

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
    /// Solves with a factor, sweeps or gradient steps. Outer loops count those of their inner method.
    pub iterations: usize,
    /// Numeric factorizations of the saddle-point matrix, or of N.
    pub factorizations: usize,
    pub(crate) hidden: Hidden,
    /// The ρ to start the next solve from.
    pub rho: Option<f64>,
    /// H⁻¹Dγ block by block, where the solve came by it.
    pub response: Option<Vec<Vec<Vec3>>>,
}

/// The least error after some iterations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub iteration: usize,
    pub seconds: f64,
    pub error: f64,
}

/// How a problem from a file is solved, unlike one of a step.
pub(crate) struct Bench<'a> {
    /// |q|, the denominator of FCLIB's error.
    pub free_norm: f64,
    pub deadline: Option<Instant>,
    pub history: &'a mut Vec<Sample>,
}

/// An iterate whose velocities are exact, not a method's by-product.
struct Verified {
    iterate: Iterate,
    error: f64,
    response: Option<Vec<Vec<Vec3>>>,
}

impl Verified {
    fn new(scaled: &Scaled, error_norm: &ErrorNorm, r: Vec<Vec3>) -> Self {
        let impulses = scaled.divide(&r);
        let response = scaled.problem.response(&impulses);
        let mut u = scaled.problem.row_velocities(&response, &impulses);
        let rows = scaled.roots.iter().zip(&scaled.problem.constraints);
        u.iter_mut().zip(rows).for_each(|(u, (root, row))| *u = *u / *root + row.free_velocity / *root);
        Self { error: error_norm.error(&scaled.posed, &r, &u), iterate: Iterate { r, u }, response: Some(response) }
    }

    /// Zero where that solves the problem, and otherwise the warm start.
    fn first(scaled: &Scaled, error_norm: &ErrorNorm, start: &WarmStart) -> Result<Self, Error> {
        let iterate = Iterate::cold(scaled);
        let mut first =
            Self { error: error_norm.error(&scaled.posed, &iterate.r, &iterate.u), iterate, response: None };
        if first.error > scaled.tolerance && start.impulses.iter().any(|impulse| *impulse != Vec3::zeros()) {
            let r = start.impulses.iter().zip(&scaled.roots).map(|(impulse, root)| impulse * *root);
            first = Self::new(scaled, error_norm, r.collect());
        }
        if first.error.is_finite() { Ok(first) } else { Err(flexcone_sparse::Error::NotFinite.into()) }
    }

    /// The same with every impulse in its set and none on open contacts, unless that spoils the accuracy.
    fn cleaned(self, scaled: &Scaled, error_norm: &ErrorNorm) -> Self {
        let Iterate { r, u } = &self.iterate;
        let posed = scaled.posed.at(r);
        let clean = |index| match error_norm.mode(&posed, index, &r[index], &u[index]) {
            Mode::Open => Vec3::zeros(),
            _ => posed.sets[index].project(&r[index]),
        };
        let cleaned: Vec<Vec3> = (0..scaled.len()).map(clean).collect();
        if cleaned == *r && self.response.is_some() {
            return self;
        }
        let cleaned = Self::new(scaled, error_norm, cleaned);
        if cleaned.error <= self.error.max(scaled.tolerance.min(10.0 * self.error)) { cleaned } else { self }
    }

    fn or_better(self, other: Self) -> Self {
        if other.error < self.error { other } else { self }
    }
}

impl Solver {
    pub(crate) fn run(
        &self,
        problem: &Problem,
        start: &WarmStart,
        workspace: &mut Workspace,
        mut bench: Option<Bench>,
    ) -> Result<Solution, Error> {
        let started = Instant::now();
        self.method.check(problem)?;
        let mut scaled = Scaled::new(problem, workspace, self.method.preconditioned(), self.tolerance);
        let (error_norm, mut spare) = match &bench {
            Some(bench) => (ErrorNorm::fclib(&scaled.roots, bench.free_norm), 0),
            None => {
                (scaled.error_norm.strict(self.tolerance), (POLISH_WORK / problem.nodes().max(1)).min(MOST_POLISHES))
            }
        };
        let same_measure = bench.is_none() && !scaled.posed.sets.contains(&Set::Bilateral);
        let deadline = bench.as_ref().and_then(|bench| bench.deadline);
        let mut record = |iteration: usize, error: f64, last: bool| {
            let Some(Bench { history, .. }) = &mut bench else { return };
            let due = history.last().map_or(0, |sample| sample.iteration + 1 + sample.iteration / HISTORY_DENSITY);
            if last || iteration >= due {
                history.push(Sample { iteration, seconds: started.elapsed().as_secs_f64(), error });
            }
        };
        let mut best = Verified::first(&scaled, &error_norm, start)?;
        record(0, best.error, false);
        let (mut iterations, mut rho) = (0, start.rho);
        let unfinished =
            |error: f64, spare: usize| error > self.tolerance || (spare > 0 && error > POLISH * self.tolerance);
        if unfinished(best.error, spare) {
            let solver = Solver { rho: rho.unwrap_or(self.rho), ..*self };
            scaled.posed.follow(&best.iterate.r);
            let mut method = methods::start(self.method, &solver, &mut scaled, &best.iterate)?;
            // The best by the method's own velocities, which cost nothing but carry the factor's rounding.
            let (mut claimed_error, mut claimed) = (best.error, None);
            let (mut latest, mut repeats, mut corrections) = (best.error, 0, 0);
            let in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
            while iterations < self.max_iterations && unfinished(best.error, spare) && repeats < HALT && in_time() {
                if best.error <= self.tolerance {
                    method.polish(&scaled, spare);
                    spare -= 1;
                }
                let iterate = match method.advance(&mut scaled) {
                    Err(Error::Numerics(flexcone_sparse::Error::Singular)) => break,
                    outcome => outcome?,
                };
                iterations += 1;
                scaled.posed.follow(&iterate.r);
                let known = method.error().filter(|_| same_measure);
                let error = known.unwrap_or_else(|| error_norm.error(&scaled.posed, &iterate.r, &iterate.u));
                (latest, repeats) = (error, if error == latest { repeats + 1 } else { 0 });
                if !error.is_finite() {
                    break;
                } else if error <= self.tolerance.min(best.error) {
                    let verified = Verified::new(&scaled, &error_norm, iterate.r);
                    if verified.error > self.tolerance.max(INCONSISTENT * error) && corrections < MOST_CORRECTIONS {
                        // Iterative refinement: the method goes on with what its factor misses added to q.
                        let defect = difference(&verified.iterate.u, &iterate.u);
                        (scaled.posed.free, corrections) = (shifted(&scaled.posed.free, 1.0, &defect), corrections + 1);
                        method = methods::start(self.method, &solver, &mut scaled, &verified.iterate)?;
                    }
                    best = best.or_better(verified);
                } else if error < claimed_error {
                    (claimed_error, claimed) = (error, Some(iterate.r));
                }
                record(iterations, claimed_error.min(best.error), false);
            }
            if let Some(r) = claimed.filter(|_| best.error > self.tolerance) {
                best = best.or_better(Verified::new(&scaled, &error_norm, r));
            }
            best = best.cleaned(&scaled, &error_norm);
            rho = method.rho();
        }
        record(iterations, best.error, true);
        let Iterate { r, u } = &best.iterate;
        let error = if bench.is_some() { best.error } else { scaled.error(r, u) };
        Ok(Solution {
            impulses: scaled.divide(r),
            velocities: u.iter().zip(&scaled.roots).map(|(u, root)| u * *root).collect(),
            modes: (0..scaled.len()).map(|index| error_norm.mode(&scaled.posed, index, &r[index], &u[index])).collect(),
            error,
            converged: error <= self.tolerance,
            iterations,
            factorizations: scaled.factorizations,
            hidden: scaled.error_norm.hidden(&scaled.posed, r, u),
            rho,
            response: best.response,
        })
    }
}
