//! The poses of all bodies from which a step is linearized.

use super::Pose;
use crate::scheme::Scheme;

#[derive(Clone, Copy)]
pub(crate) struct Instants<'a> {
    pub start: &'a [Pose],
    /// As predicted after the share 1 − θ of the step.
    pub middle: &'a [Pose],
    /// When the impulses act: one of the two. Each body's unknowns are in these axes.
    pub kick: &'a [Pose],
    /// None where no time passes.
    pub scheme: Option<&'a Scheme>,
}

impl<'a> Instants<'a> {
    pub fn at_rest(poses: &'a [Pose]) -> Self {
        Self { start: poses, middle: poses, kick: poses, scheme: None }
    }

    /// The share of the step after which a contact between these bodies takes its normal and its levers.
    pub fn lead(&self, pair: [usize; 2]) -> f64 {
        self.scheme.map_or(0.0, |scheme| 1.0 - scheme.between(pair).theta)
    }
}
