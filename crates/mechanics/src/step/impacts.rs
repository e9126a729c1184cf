//! Which closings of contacts and of joints' limits are impacts that matter, and when in the sub-step they happen.

use super::trial::TrialStep;
use crate::constants::NOTICEABLE_IMPACT;
use crate::contact::ContactRow;
use crate::model::Model;
use std::collections::BTreeMap;

/// Whether a speed of approach matters, between bodies of this size.
pub(super) fn is_impact(model: &Model, speed: f64, size: f64) -> bool {
    speed * model.step > NOTICEABLE_IMPACT * model.accuracy * size
}

impl TrialStep<'_, '_> {
    /// A body of each limit that is struck, and the time.
    pub(super) fn impacts_at_limits(&self) -> impl Iterator<Item = (usize, f64)> {
        self.constraints.active().filter_map(|joint_row| {
            let body = self.constraints.body(joint_row)?;
            let [gap, rate, size] = self.constraints.initial_gap(joint_row, |body| self.motions.initial(body))?;
            is_impact(self.model, -rate, size).then(|| (body, gap.max(0.0) / -rate))
        })
    }

    /// The time of a row's impact, if it has one before the `first` so far of its island.
    pub(super) fn earlier_impact(
        &self,
        row: &ContactRow,
        first: Option<f64>,
        has_solids: bool,
        known: &mut BTreeMap<usize, f64>,
    ) -> Option<f64> {
        let [gap, rate] = row.initial_gap(&self.state.bodies);
        let closing = if gap > 2.0 * row.scale.allowance() { gap / self.h } else { 0.0 };
        let speed = self.incoming(row).max(closing);
        if !is_impact(self.model, speed, row.scale.thickness()) || (rate >= 0.0 && closing == 0.0) {
            return None;
        }
        let time = 2.0 * gap.max(0.0) / (speed - rate).max(gap / self.h).max(f64::MIN_POSITIVE);
        let is_later = first.is_some_and(|first| first <= time);
        // The nodes of a solid land one by one, and each has little of its energy.
        if is_later || (has_solids && self.takes_little_energy(row, speed, known)) { None } else { Some(time) }
    }

    /// Whether an impact at this `speed` takes no more than the accuracy of its bodies' relative and internal energy.
    /// `known` has the bodies' energies less that of their translation, each of which takes a pass over a mesh.
    fn takes_little_energy(&self, row: &ContactRow, speed: f64, known: &mut BTreeMap<usize, f64>) -> bool {
        let (model, states) = (self.model, row.pair.map(|body| &self.state.bodies[body]));
        let mobility = model.bodies.inverse_mass(row.pair);
        let internal = |body: usize| {
            let (def, cached) = (&model.bodies[body].def, &self.state.bodies[body]);
            let translation = def.mass() * cached.state.velocity.norm_squared() / 2.0;
            *known.entry(body).or_insert_with(|| cached.kinetic_energy(def) - translation + cached.shape.elastic_energy)
        };
        let relative = (states[0].state.velocity - states[1].state.velocity).norm_squared() / (2.0 * mobility);
        let taken = (row.impulse.x * speed / 2.0).min(speed * speed / (2.0 * mobility));
        taken <= model.accuracy * (relative + row.free_bodies().map(internal).sum::<f64>())
    }
}
