//! Whether inertia matters to one body. The norms of its island cannot tell that of a light one.

use super::energy_balance::EnergyBalances;
use super::trial::TrialStep;
use crate::StepError;
use crate::body::Exchange;
use crate::constants::STILLNESS;
use crate::joint::Command;
use flexcone_spec::JointType;
use std::collections::BTreeMap;

/// What joints and contacts do to a body.
#[derive(Default)]
pub(super) struct ConstraintLoad {
    /// The sum of the sizes of their impulses, with torques over its radius of gyration.
    pub impulse: f64,
    /// Whether a joint or a tie holds it, and whether one of those lets it move.
    is_jointed: bool,
    is_articulated: bool,
}

impl TrialStep<'_, '_> {
    /// Marks the elastic islands in which a body's inertial force is more than the accuracy of the forces on it.
    /// `exchanges` are those of each island's bodies.
    pub(super) fn note_inertia(&self, energy: &mut EnergyBalances, exchanges: &[Vec<(usize, Exchange)>]) {
        let (model, h) = (self.model, self.h);
        let mut islands = (energy.balances.iter_mut().zip(exchanges))
            .filter(|(balance, _)| balance.is_elastic && balance.bodies.len() > 1 && !balance.has_grains)
            .peekable();
        if model.theta.is_some() || model.is_static() || islands.peek().is_none() {
            return;
        }
        let (loads, none) = (self.constraint_loads(), ConstraintLoad::default());
        let feels_inertia = |(body, exchange): &(usize, Exchange)| {
            let (shape, on) = (&self.state.bodies[*body].shape, loads.get(body).unwrap_or(&none));
            let [rigid, elastic] = exchange.accelerating;
            // A body that is only fixed to others has no rigid motion of its own.
            let inertial = elastic + if on.is_jointed && !on.is_articulated { 0.0 } else { rigid };
            let forces = on.impulse * on.impulse / shape.mass + h * h * exchange.loading;
            let straining = exchange.straining * (model.step / h).powi(2);
            let still = shape.inertia.trace() * (STILLNESS / model.step).powi(2);
            inertial > model.accuracy * (model.accuracy * forces + straining) + still
        };
        islands.for_each(|(balance, exchanges)| balance.feels_inertia = exchanges.iter().any(feels_inertia));
    }

    /// Marks the static islands on which a load or a drive by force has a pulse, since they took only its last value.
    pub(super) fn note_pulses(&self, energy: &mut EnergyBalances) -> Result<(), StepError> {
        let (model, controls, span) = (self.model, self.system.controls, self.request.span);
        let is_static = |body: &usize| {
            !model.is_static() && self.motions.full[*body].is_some() && self.request.scheme.of(*body).is_static()
        };
        let of_loads = (0..model.bodies.len()).filter(is_static).flat_map(|body| {
            let loads = controls.loads(model, body).iter();
            loads.flat_map(move |load| load.signals().iter().map(move |signal| (body, signal, load.places())))
        });
        let of_drives = model.mechanism.joints.iter().zip(&controls.drives).filter_map(|(joint, drive)| {
            let drive = drive.as_ref().filter(|drive| drive.command == Command::Force)?;
            let body = joint.markers.iter().filter_map(|marker| model.bodies.moving(marker.body)).find(is_static)?;
            Some((body, &*drive.signal, &[][..]))
        });
        for (body, signal, places) in of_loads.chain(of_drives) {
            energy.of(body).feels_inertia |= signal.has_pulse(places, span, model.accuracy)?;
        }
        Ok(())
    }

    pub(super) fn constraint_loads(&self) -> BTreeMap<usize, ConstraintLoad> {
        let (model, mut all) = (self.model, BTreeMap::<usize, ConstraintLoad>::new());
        for row in self.rows.rows.iter().filter(|row| row.is_closed()) {
            let bodies = row.free_bodies().filter(|&body| !model.bodies.is_grain(body));
            bodies.for_each(|body| all.entry(body).or_default().impulse += row.impulse.norm());
        }
        let (mechanism, wrenches) = (&model.mechanism, self.constraints.reactions());
        for (index, joint) in mechanism.joints.iter().enumerate().filter(|(index, _)| mechanism.acts(*index)) {
            let [force, torque] = [0, 3].map(|first| wrenches[index].fixed_rows::<3>(first).norm());
            for body in joint.markers.iter().filter_map(|marker| model.bodies.moving(marker.body)) {
                let (shape, on) = (&self.state.bodies[body].shape, all.entry(body).or_default());
                on.impulse += force + torque * (2.0 * shape.mass / shape.inertia.trace()).sqrt();
                on.is_jointed = true;
                on.is_articulated |= index < mechanism.named().len() && joint.law.kind != JointType::Fixed;
            }
        }
        all
    }
}
