//! A vibration or an impact that the scheme damps leaves no plastic strain, so one that can make a solid yield is followed.

use super::state::Acceleration;
use flexcone_mechanics::constants::{YIELDING_EXCESS, YIELDING_LOSS, YIELDING_PHASE};
use flexcone_mechanics::model::Model;
use flexcone_mechanics::step::{EnergyBalance, State};
use std::cell::LazyCell;
use std::collections::BTreeMap;

/// The largest elastic energy to which each solid has risen in this step since it last flowed. Once that is all the energy
/// at hand, it has shaken down and only rings.
#[derive(Default)]
pub(super) struct Borne(BTreeMap<usize, f64>);

impl Borne {
    /// An island's error in a sub-step, over what is allowed. The peak stress is judged from the shape at the end.
    pub fn error(&self, model: &Model, balance: &EnergyBalance, states @ [_, end]: [&State; 2]) -> f64 {
        // The velocities at the end may have lost more than the mean ones, or less.
        let change =
            |&body: &usize| Acceleration::new(model, body, states.map(|state| &state.bodies[body]), 1.0).square;
        let change = LazyCell::new(|| balance.accelerating.max(balance.bodies.iter().map(change).sum()));
        let of_body = |&body: &usize| {
            let elements = &model.bodies[body].def.solid.as_ref().filter(|solid| solid.elements.is_plastic())?.elements;
            let shape = &end.bodies[body].shape;
            let at_hand = balance.kinetic + shape.elastic_energy;
            let first_yield = shape.elastic_energy / elements.utilization(&shape.deformations).powi(2);
            let may_yield = at_hand > YIELDING_EXCESS * first_yield.max(self.0.get(&body).copied().unwrap_or(0.0));
            // ΔvᵀM Δv is (ωh)² times twice the energy of a resolved vibration, and eight times that of one that is reversed.
            let most = (2.0 * YIELDING_PHASE.powi(2) * at_hand).min(8.0 * first_yield);
            // What is taken across a gap, or by the solves for the end, does no work on the material.
            let of_loss = (balance.closing + balance.projected + balance.filtered) / (YIELDING_LOSS * at_hand);
            (first_yield > 0.0 && may_yield).then(|| (*change / most).max(of_loss))
        };
        balance.bodies.iter().filter_map(of_body).fold(0.0, f64::max)
    }

    /// Takes an accepted sub-step.
    pub fn advance(&mut self, model: &Model, balance: &EnergyBalance, states: [&State; 2]) {
        for &body in balance.bodies.iter().filter(|_| balance.has_solids && !balance.has_grains) {
            let ([first, last], borne) =
                (states.map(|state| state.bodies[body].shape.elastic_energy), self.0.entry(body).or_default());
            if balance.plastic > model.accuracy * balance.stored {
                *borne = 0.0;
            } else if last > first {
                *borne = borne.max(last);
            }
        }
    }
}
