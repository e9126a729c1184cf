//! The contact problem of a step, kept for export.

use super::task::Solved;
use crate::Vec3;
use flexcone_cone::Problem;

/// One solve of all islands.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// Each island's problem, with the impulses that the step took.
    pub islands: Vec<(Problem, Vec<Vec3>)>,
    /// The largest error that missed its tolerance, and then the iterations.
    hardness: (f64, usize),
}

impl Snapshot {
    pub(super) fn of(solved: &mut [Solved]) -> Self {
        let missed = solved.iter().filter(|one| !one.converged).map(|one| one.error);
        let hardness = (missed.fold(0.0, f64::max), solved.iter().map(|one| one.iterations).sum());
        Self { islands: solved.iter_mut().filter_map(|one| one.export.take()).collect(), hardness }
    }

    /// Keeps the harder of the two, or else the later.
    pub fn challenge(&mut self, other: Self) {
        if !other.islands.is_empty() && other.hardness >= self.hardness {
            *self = other;
        }
    }
}
