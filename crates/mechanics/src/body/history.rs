//! What the scheme remembers of a body's earlier steps.

use crate::{Mat3, Vec3};

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct StepHistory {
    /// The length of the last step, and its mean velocities w.
    pub(super) length: f64,
    pub(super) mean: Vec<Vec3>,
    /// A running mean of the rate of strain at each point, and the time that it looks back over.
    pub(super) strain_rates: Vec<Mat3>,
    pub(super) window: f64,
    /// A running mean of ω, in the body's axes.
    pub(super) spin: Vec3,
}

impl StepHistory {
    /// p. A step far longer than the window expects less than the rates say, which only damps.
    pub(super) fn expected_strains(&self, h: f64) -> Vec<Mat3> {
        self.strain_rates.iter().map(|rate| rate * self.lasting(h)).collect()
    }

    /// The part of a step for which the rates are taken to last.
    fn lasting(&self, h: f64) -> f64 {
        h.min(2.0 * self.window)
    }

    /// The rates and the window after a step: p⁺ = Δε − 2ν(Δε − p) between equal steps. A short one counts for less.
    pub(super) fn strain_rates_after(&self, changes: Vec<Mat3>, h: f64, damping: f64) -> (Vec<Mat3>, f64) {
        let share = (h / self.window).min(1.0);
        let weight = share * (1.0 - 2.0 * damping);
        // Only p goes on. The whole rate of a vibration that short steps had resolved would strain a long one many times over.
        let kept = (1.0 - weight) * self.lasting(h) / h;
        let rate = |(point, change): (usize, Mat3)| {
            change * (weight / h) + self.strain_rates.get(point).map_or(Mat3::zeros(), |rate| rate * kept)
        };
        (changes.into_iter().enumerate().map(rate).collect(), self.window + (h - self.window) * share)
    }
}
