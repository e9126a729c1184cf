//! What drives and trajectories ask for at each time.

use super::Frame;
use crate::function::{Sampling, Signal, Span};
use crate::model::Command;
use nalgebra::Rotation3;
use std::sync::Arc;

/// A drive.
#[derive(Clone, Debug)]
pub(crate) struct Control {
    pub command: Command,
    pub signal: Arc<Signal>,
    pub max_force: Option<f64>,
    /// The time at which it took over, and the coordinate then.
    pub since: (f64, f64),
}

impl Control {
    /// Whether it imposes the coordinate, whatever force that takes.
    pub fn is_rigid(&self) -> bool {
        self.command != Command::Force && self.max_force.is_none()
    }

    /// The position that it asks for. Any jump as it takes over is spread over one step of the model.
    fn position(&self, time: f64, step: f64) -> Result<f64, String> {
        let ((since, coordinate), wanted) = (self.since, self.signal.at(time)?);
        let left = 1.0 - (time - since) / step;
        Ok(if left > 1e-9 { wanted - (self.signal.at(since)? - coordinate) * left } else { wanted })
    }

    /// How far the coordinate should move in a sub-step from `start`.
    pub(super) fn advance(&self, start: f64, span: Span, step: f64) -> Result<f64, String> {
        if self.command == Command::Position {
            return Ok(self.position(span.end, step)? - start);
        }
        Ok(span.h * self.signal.over(span, Sampling::Mean)?)
    }

    /// The rate that it asks for at the end of a sub-step.
    pub(super) fn final_rate(&self, span: Span, step: f64) -> Result<f64, String> {
        if self.command == Command::Velocity {
            return self.signal.at(span.at(1.0 - 1e-9));
        }
        let [start, middle, end] = [0.0, 0.5, 1.0].map(|at| self.position(span.at(at), step));
        Ok(final_slope([start?, middle?, end?]) / span.h)
    }
}

/// The slope at the end of the parabola through three values, over the length that they span.
pub(super) fn final_slope([start, middle, end]: [f64; 3]) -> f64 {
    3.0 * (end - middle) - (middle - start)
}

/// The motion of one frame within another.
#[derive(Debug)]
pub(crate) struct Trajectory {
    pub displacement: [Signal; 3],
    pub rotation: [Signal; 3],
}

impl Trajectory {
    /// What is asked for at time zero is reached evenly over the first step.
    pub fn at(&self, time: f64, step: f64) -> Result<Frame, String> {
        let left = (1.0 - time / step).max(0.0);
        let eased = |signals| Ok::<_, String>(Signal::vector(signals, time)? - Signal::vector(signals, 0.0)? * left);
        Ok(Frame { point: eased(&self.displacement)?, axes: Rotation3::new(eased(&self.rotation)?).into() })
    }
}
