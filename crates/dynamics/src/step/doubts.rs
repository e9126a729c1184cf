//! Signs that a solved sub-step was too long.

use super::attempt::Attempt;
use crate::Vec3;
use crate::body::Motion;

/// The fraction of the kinetic and elastic energy that contacts may create in a sub-step before it is halved.
const TOLERATED_GAIN: f64 = 1e-4;
/// The same for inverted elements, whose energy is far from convex.
const INVERTED_GAIN: f64 = 1e-2;

impl<'a> Attempt<'a, '_> {
    pub(super) fn swings_too_fast(&self) -> bool {
        let in_contact = |load: &[Vec3]| load.first().is_some_and(|net| *net != Vec3::zeros());
        let mut motions = self.motions.full.iter().zip(&self.loads);
        motions.any(|(motion, load)| motion.as_ref().is_some_and(|motion| motion.swings_too_fast(in_contact(load))))
    }

    /// The energy that the sub-step has created, and the kinetic and elastic energy at its end.
    fn gain_and_energy(&self) -> (f64, f64) {
        let total =
            |energy: fn(&Motion<'a>) -> f64| self.motions.full.iter().flatten().map(|own| energy(own)).sum::<f64>();
        let [flying, their_budget] = self.motions.energies_of_flights();
        let (kinetic, budget) =
            (total(Motion::end_kinetic_energy) + flying, total(Motion::kinetic_budget) + their_budget);
        (
            kinetic - budget - self.joints_work.iter().sum::<f64>(),
            kinetic + total(|motion| motion.end.shape.elastic_energy),
        )
    }

    /// Rows that make up for sliding on a turning face push the bodies apart, and so may do work on them.
    pub(super) fn contacts_gave_energy(&self) -> bool {
        let pushing = self.rows.rows.iter().filter(|row| -row.slack > row.scale.allowance() && row.is_hard());
        let work: f64 = pushing.map(|row| -row.impulse.x * row.slack / self.h).sum();
        work > 0.0 && {
            let (gain, energy) = self.gain_and_energy();
            work.min(gain) > TOLERATED_GAIN * energy
        }
    }

    /// Among inverted elements, a long step has solutions that no motion leads to.
    pub(super) fn inversion_gave_energy(&self) -> bool {
        self.motions.full.iter().flatten().any(|own| own.has_inverted_elements()) && {
            let (gain, energy) = self.gain_and_energy();
            gain > INVERTED_GAIN * energy
        }
    }
}
