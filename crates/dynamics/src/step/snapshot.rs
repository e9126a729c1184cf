//! The contact problem of a step, kept for export.

use super::islands::Solved;
use crate::Vec3;
use flexcone_solver::Problem;

/// One solve of all islands.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// Each island's problem, with the impulses that the step took.
    pub islands: Vec<(Problem, Vec<Vec3>)>,
    /// The largest error that missed its tolerance, and then the iterations.
    hardness: (f64, usize),
}

impl Snapshot {
    pub(super) fn of(solved: &[Solved]) -> Self {
        let missed = solved.iter().filter(|one| !one.solution.converged).map(|one| one.solution.error);
        Self {
            islands: solved.iter().map(|one| (one.problem.clone(), one.solution.impulses.clone())).collect(),
            hardness: (missed.fold(0.0, f64::max), solved.iter().map(|one| one.solution.iterations).sum()),
        }
    }

    /// Keeps the harder of the two, or else the later.
    pub(super) fn challenge(&mut self, other: Self) {
        if !other.islands.is_empty() && other.hardness >= self.hardness {
            *self = other;
        }
    }
}
