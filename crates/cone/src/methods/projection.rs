//! The fixed-point and extragradient methods for the variational inequality (Acary et al., 2017, section 4).

use super::search::Secant;
use super::{Iterate, Iteration};
use crate::method::StepRule;
use crate::scaled::Scaled;
use crate::{Error, Vec3, difference, dot, shifted};

pub(super) struct Projection {
    current: Iterate,
    step: f64,
    rule: Option<StepRule>,
    /// Whether the step is taken again with the predictor's velocities.
    extragradient: bool,
}

impl Projection {
    pub fn new(scaled: &Scaled, from: &Iterate, rule: Option<StepRule>, extragradient: bool) -> Self {
        Self { current: from.projected(scaled), step: scaled.norm().recip(), rule, extragradient }
    }
}

/// The iterate at Π(r − step · gradient).
pub(super) fn descend(scaled: &Scaled, r: &[Vec3], step: f64, gradient: &[Vec3]) -> Iterate {
    Iterate::at(scaled, scaled.project(&shifted(r, -step, gradient)))
}

impl Iteration for Projection {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let (r, lifted) = (&self.current.r, scaled.lifted(&self.current.u));
        let predict = |step: f64| {
            let predictor = descend(scaled, r, step, &lifted);
            let (dr, du) = (difference(&predictor.r, r), difference(&scaled.lifted(&predictor.u), &lifted));
            (predictor, Secant { impulse: dot(&dr, &dr), mixed: dot(&dr, &du), velocity: dot(&du, &du) })
        };
        let (predictor, step) = match self.rule {
            Some(rule) => rule.adapt(&mut self.step, predict),
            None => (descend(scaled, r, self.step, &lifted), self.step),
        };
        self.current =
            if self.extragradient { descend(scaled, r, step, &scaled.lifted(&predictor.u)) } else { predictor };
        Ok(self.current.clone())
    }
}
