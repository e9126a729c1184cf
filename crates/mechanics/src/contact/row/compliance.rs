//! The spring of a compliant contact.
//!
//! Its deflection is carried from step to step, since the geometry has errors of the allowed overlap, in which a stiff
//! spring would store any energy. The rest of an overlap is kept, as a hard contact keeps it.

use super::ContactRow;
use crate::body::CachedState;
use crate::contact::Interface;
use crate::integrator::Weights;
use std::f64::consts::PI;

impl ContactRow {
    /// At the start and at the end of the last solve. A hard contact has none.
    pub fn deflections(&self) -> [f64; 2] {
        [self.first_gap, self.remaining()].map(|gap| if self.is_hard() { 0.0 } else { (-gap).max(0.0) })
    }

    /// Starts with the energy of this `deflection` more, as far as its overlap reaches.
    pub fn deflect(&mut self, deflection: f64) {
        if !self.is_hard() && self.first_gap <= 0.0 {
            let first = -self.first_gap;
            let more = (first.hypot(deflection) - first).min(self.intolerable_overlap());
            (self.first_gap, self.gap, self.overlap) = (-first - more, self.gap - more, self.overlap - more);
        }
    }

    /// Lets its spring push out so much of the overlap within the step.
    pub fn recover(&mut self, distance: f64) {
        let distance = distance.min(self.intolerable_overlap());
        (self.gap, self.overlap) = (self.gap - distance, self.overlap - distance);
    }

    /// Counts as overlap what it has sunk beyond its `gap_law`, by the error or the regularization of the last solve.
    pub fn settle(&mut self, (opening, compliance): (f64, f64), h: f64) {
        let excess = self.approach - h * (opening + compliance * (self.impulse.x + self.cohesion));
        let excess = excess.clamp(0.0, self.deflections()[1]);
        (self.gap, self.overlap) = (self.gap + excess, self.overlap + excess);
    }

    /// b and C of its normal row, u + b + CP ≥ 0. A compliant one has the force −(gap + τu)/c at the gap that the
    /// `weights` take (Tasora et al., 2021, section 3).
    pub fn gap_law(&self, start: &[CachedState], weights: impl FnOnce() -> Weights, h: f64) -> (f64, f64) {
        let Interface { compliance, damping, .. } = *self.interface;
        if compliance == 0.0 {
            return (self.gap / h, 0.0);
        }
        // Corrections of the gap count as motion within the step.
        let (weights, gap, correction) = (weights(), self.first_gap, (self.gap - self.first_gap) / h);
        if gap > 0.0 {
            // The damper does not reach across a gap. The force is a share θ ≥ ½ of the last one, whose work pays for the
            // spring's energy. A mean gap would overshoot by the first one, and gain its energy.
            let reach = if weights.filters() { h } else { weights.implicit * h };
            return (gap / h + correction, compliance / (h * (reach + damping)));
        }
        let rate = self.initial_gap(start)[1].clamp(2.0 * gap / h, -2.0 * gap / h);
        let damped = (weights.implicit + weights.damping) * h + damping;
        ((gap - weights.expected(rate, h)) / damped + correction, compliance / (h * damped))
    }

    /// The C with which it holds its rate at the end to the mean of the step. A damper that the step resolves counts by
    /// hτ/cm, the share of the rate that it takes in a step, since in full it would leave an error of first order.
    pub fn filter_compliance(&self, start: &[CachedState], weights: Weights, h: f64) -> f64 {
        let (Interface { compliance, damping, .. }, whole) = (*self.interface, self.gap_law(start, || weights, h).1);
        if compliance == 0.0 || damping == 0.0 {
            return whole;
        }
        let share = (h * damping / compliance * self.mobility(start)).min(1.0);
        (whole.recip() - h * damping / compliance * (1.0 - share)).recip()
    }

    /// Whether a rebound, of π√(cm), is over within this `time`.
    pub fn is_faster_than(&self, start: &[CachedState], time: f64) -> bool {
        self.is_hard() || PI * PI * self.time_squared(start) < time * time
    }

    /// cm = 1/ω²
    pub fn time_squared(&self, start: &[CachedState]) -> f64 {
        self.interface.compliance / self.mobility(start)
    }

    /// 1/m, with the mean mass of a node for a solid.
    fn mobility(&self, start: &[CachedState]) -> f64 {
        self.free_bodies().map(|body| start[body].shape.points.len().max(1) as f64 / start[body].shape.mass).sum()
    }
}
