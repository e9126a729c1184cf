//! Signs that a solved sub-step was too long.

use super::Doubt;
use super::attempt::Attempt;
use crate::body::{LINEAR, Motion};
use crate::{Shortfall, Vec3};

/// The fraction of the kinetic and elastic energy that contacts may create in a sub-step before it is halved.
const TOLERATED_GAIN: f64 = 1e-4;
/// The same for inverted elements, whose energy is far from convex.
const INVERTED_GAIN: f64 = 1e-2;
/// The same over a whole step, where joints have a part in it and where they have none.
const STEP_GAIN: [f64; 2] = [3e-4, 1e-2];
/// The fraction at which a sub-step that halving does not mend has fallen short.
const GROSS_GAIN: f64 = 5e-2;
/// Rows that push on a wedged rigid body cannot move it, and their forces run off until they dwarf the solver's error.
/// Their nominal work then exceeds all the energy by this factor.
const RUNAWAY: f64 = 1e3;
/// In a swing, the joints' work makes up for what the step dissipates, to within these shares of itself and of m (h g)².
const SWING_ERROR: (f64, f64) = (0.3, 1.0 / 6.0);
/// Moving by this share of its size in a step, a body is at rest.
const REST: f64 = 1e-6;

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

    /// The work of hard rows that push their bodies apart by more than the allowance, and what lesser pushes have stored
    /// in solids. A wedged one stores much under the least push, even that which undoes old overlap.
    fn work_of_pushing(&self) -> [f64; 2] {
        let bodies = self.motions.full.iter().flatten();
        let stored: f64 = bodies.map(|own| own.end.shape.elastic_energy - own.start.shape.elastic_energy).sum();
        let undoes = self.stepper.model.stabilization.bounds_overlap();
        let [far, slight] = self.rows.rows.iter().filter(|row| row.is_hard()).fold([0.0; 2], |[far, slight], row| {
            let (force, push) = (row.impulse.x / self.h, (-row.slack).max(0.0));
            let undone = if undoes { row.remaining().min(row.overlap).max(0.0) } else { 0.0 };
            match push > row.scale.allowance() {
                true => [far + force * push, slight],
                false => [far, slight + force * (push + undone)],
            }
        });
        [far, slight.min(stored).max(0.0)]
    }

    /// Rows that make up for sliding on a turning face push the bodies apart, and joints pull them back from the
    /// tangents of their paths. Both may do work on them, and where friction locks against a joint, any amount.
    pub(super) fn rows_gave_energy(&self) -> Option<Doubt> {
        let [contacts, slight] = self.work_of_pushing();
        let drifting: f64 = self.rows.rows.iter().map(|row| -row.impulse.dot(&row.drift()) / self.h).sum();
        let idle: f64 = self.idle_work.iter().sum();
        let joints = (idle + drifting / self.stepper.model.theta).max(0.0);
        if contacts + joints + slight <= 0.0 {
            return None;
        }
        let (gain, energy) = self.gain_and_energy();
        let [swing, falling, resting] = self.swing_energies();
        let inexact = (SWING_ERROR.0 * joints).min(SWING_ERROR.1 * falling);
        // The gain holds the contacts' work already, and lacks only that of the joints.
        let created = |work: f64| work.min(gain + idle.max(0.0) - swing - inexact) - 0.01 * falling - resting;
        let runaway = contacts > RUNAWAY * (energy + gain.abs() + falling + resting);
        let tolerated = STEP_GAIN[usize::from(joints == 0.0)] * energy * self.h / self.stepper.model.step;
        if created(contacts + joints) > GROSS_GAIN * energy || runaway {
            Some(Doubt::Short(Shortfall::Balance))
        } else if created(contacts + joints + slight) > tolerated {
            Some(Doubt::Pumping)
        } else {
            (contacts.min(gain) > TOLERATED_GAIN * energy).then_some(Doubt::Overreach)
        }
    }

    /// What a swing gains on its way up and loses on its way down, (½ − θ) times the loads' impulse times the change
    /// of velocity; m (h g)², the scale of what that leaves out; and the energy of bodies almost at rest.
    fn swing_energies(&self) -> [f64; 3] {
        let (theta, step) = (self.stepper.model.theta, self.stepper.model.step);
        self.motions.full.iter().flatten().fold([0.0; 3], |[swing, falling, resting], own| {
            let (impulse, changed) = (own.applied_impulse(), (own.mean[LINEAR] - own.initial[LINEAR]) / theta);
            let pushed = impulse / own.start.shape.mass;
            let slight = own.start.shape.inertia.trace() * (REST / step).powi(2);
            [swing + (0.5 - theta) * impulse.dot(&changed), falling + impulse.dot(&pushed), resting + slight]
        })
    }

    /// Among inverted elements, a long step has solutions that no motion leads to.
    pub(super) fn inversion_gave_energy(&self) -> bool {
        self.motions.full.iter().flatten().any(|own| own.has_inverted_elements()) && {
            let (gain, energy) = self.gain_and_energy();
            gain > INVERTED_GAIN * energy
        }
    }
}
