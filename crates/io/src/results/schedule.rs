//! When frames and checkpoints are due.

use flexcone_mechanics::model::Model;
use std::time::{Duration, Instant};

const DEFAULT_FRAMES: u64 = 100;
const DEFAULT_CHECKPOINTS: Duration = Duration::from_secs(180);

/// A number of steps, which need not be whole.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Interval(f64);

impl Interval {
    fn of(time: f64, model: &Model) -> Self {
        Self((time / model.step).max(1.0))
    }

    pub fn between_frames(model: &Model) -> Self {
        let default = Self(model.steps.div_ceil(DEFAULT_FRAMES) as f64);
        model.spec.output.every.map_or(default, |every| Self::of(every, model))
    }

    /// Whether `step` is the first to reach some multiple of the interval.
    pub fn ends_at(self, step: u64) -> bool {
        let multiples = |step: u64| (step as f64 / (self.0 * (1.0 - 1e-12))).floor();
        step == 0 || multiples(step) > multiples(step - 1)
    }
}

pub(super) enum CheckpointClock {
    Simulated(Interval),
    /// The time of the last one.
    Wall(Instant),
}

impl CheckpointClock {
    pub fn new(model: &Model) -> Self {
        let interval = model.spec.output.checkpoint.map(|time| Interval::of(time, model));
        interval.map_or(Self::Wall(Instant::now()), Self::Simulated)
    }

    /// Step zero always has one, which ties the folder to its model.
    pub fn strikes(&mut self, step: u64) -> bool {
        match self {
            Self::Simulated(interval) => interval.ends_at(step),
            Self::Wall(last) if step == 0 || last.elapsed() >= DEFAULT_CHECKPOINTS => {
                *last = Instant::now();
                true
            }
            Self::Wall(_) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wall_clock_strikes_once_when_its_time_is_up() {
        let mut clock = CheckpointClock::Wall(Instant::now());
        assert!(clock.strikes(0) && !clock.strikes(1));
        // A machine that has only just started has no such instant.
        if let Some(earlier) = Instant::now().checked_sub(DEFAULT_CHECKPOINTS) {
            clock = CheckpointClock::Wall(earlier);
            assert!(clock.strikes(2) && !clock.strikes(3));
        }
    }
}
