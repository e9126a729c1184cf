//! What a run writes, and how often.

use super::faults::Checker;

#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The time between frames.
    pub every: Option<f64>,
    /// The simulated time between checkpoints.
    pub checkpoint: Option<f64>,
}

impl Output {
    pub(super) fn checked(&self, check: &mut Checker) -> Self {
        for (key, interval) in [("every", self.every), ("checkpoint", self.checkpoint)] {
            interval.map(|interval| check.positive(key, interval));
        }
        self.clone()
    }
}
