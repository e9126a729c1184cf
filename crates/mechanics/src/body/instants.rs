//! The poses about which a step is linearized.

use super::{Past, Pose};
use crate::Vec3;
use crate::integrator::{Scheme, Weights};
use crate::signal::Span;

/// What a body's step starts from.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub start: &'a Pose,
    /// Its pose when the impulses act.
    pub kick: &'a Pose,
    pub past: Option<&'a Past>,
    pub weights: Weights,
    pub span: Span,
    pub gravity: Vec3,
    /// The model's.
    pub tolerance: f64,
    pub accuracy: f64,
}

#[derive(Clone, Copy)]
pub struct Instants<'a> {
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
