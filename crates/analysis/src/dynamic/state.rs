//! What the controller remembers of each body, and the method that it chooses for it.

use super::errors::Errors;
use flexcone_mechanics::body::{ANGULAR, CachedState, LINEAR, NODES};
use flexcone_mechanics::constants::{HEAP_BODIES, HEAP_IMPACTS, IMPACT_MEMORY, LEAST_HEAP_IMPACTS, PEAK_MEMORY};
use flexcone_mechanics::integrator::{Method, Scheme};
use flexcone_mechanics::model::Model;
use flexcone_mechanics::step::{EnergyBalance, State};
use flexcone_support::{Vec3, dot};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct BodyHistory {
    pub method: Method,
    /// Its mean acceleration in an earlier sub-step, and the time since the middle of that. Empty after an impact.
    pub acceleration: Vec<Vec3>,
    pub age: f64,
    /// The largest aᵀM a of visible motion of late.
    pub peak: f64,
    /// That of the last `Errors` of its island.
    pub frequency: f64,
    /// The recent impacts of its islands, each fading with time.
    pub impacts: f64,
}

/// The controller's state. It is empty under the fixed-step method.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct ControllerState {
    /// The length that the errors allow for the next sub-step; `None` before the first.
    pub(super) wanted: Option<f64>,
    /// Grains have none.
    pub(super) histories: BTreeMap<usize, BodyHistory>,
}

impl ControllerState {
    pub fn fits(&self, model: &Model) -> bool {
        let unknowns = |body: usize| NODES + model.bodies[body].start.displacements.len();
        self.histories.iter().all(|(&body, history)| {
            body < model.bodies.len() && [0, unknowns(body)].contains(&history.acceleration.len())
        })
    }

    /// Tracks the bodies that are new. Where anything is elastic, one at rest may be under a static load.
    pub(super) fn take_in(&mut self, model: &Model, state: &State) {
        let moves = |body: usize| model.bodies.moving(Some(body)).is_some() && state.bodies[body].state.present;
        let tracked = |body: usize| moves(body) && !model.bodies.is_grain(body);
        self.histories.retain(|&body, _| tracked(body));
        let new: Vec<usize> =
            (0..model.bodies.len()).filter(|&body| tracked(body) && !self.histories.contains_key(&body)).collect();
        let moving = new.iter().filter(|&&body| state.bodies[body].kinetic_energy(&model.bodies[body].def) > 0.0);
        let moving: Vec<usize> = moving.map(|&body| model.bodies.mechanisms[body]).collect();
        let elastic = !new.is_empty() && model.is_elastic();
        for body in new {
            let rests = elastic && !moving.contains(&model.bodies.mechanisms[body]);
            let method = if rests { Method::Static } else { Method::Restart };
            let new =
                BodyHistory { method, acceleration: Vec::new(), age: 0.0, peak: 0.0, frequency: 0.0, impacts: 0.0 };
            self.histories.insert(body, new);
        }
    }

    pub(super) fn scheme(&self, model: &Model) -> Scheme {
        let method = |body: usize| match model.theta {
            Some(_) => Method::Fixed,
            None if model.bodies.is_grain(body) => Method::Heap,
            None => self.histories.get(&body).map_or(Method::Midpoint, |history| history.method),
        };
        let methods = (0..model.bodies.len()).map(method).collect();
        Scheme {
            methods,
            theta: model.theta.unwrap_or(0.5),
            linkages: Arc::clone(&model.bodies.linkages),
            dampings: Vec::new(),
        }
    }

    pub(super) fn of(&self, balance: &EnergyBalance) -> impl Iterator<Item = (usize, &BodyHistory)> + Clone {
        let bodies = if balance.has_grains { &[] } else { &balance.bodies[..] };
        bodies.iter().filter_map(|body| Some((*body, self.histories.get(body)?)))
    }

    pub(super) fn impacts(&self, balance: &EnergyBalance) -> f64 {
        self.of(balance).map(|(_, history)| history.impacts).fold(0.0, f64::max)
    }

    /// Whether its impacts and other events are worth locating.
    pub(super) fn has_few_impacts(&self, balance: &EnergyBalance) -> bool {
        !self.is_heap(balance) && self.impacts(balance) < HEAP_IMPACTS
    }

    /// Whether its impacts are too many to be taken one by one.
    pub(super) fn is_heap(&self, balance: &EnergyBalance) -> bool {
        let was = self.of(balance).any(|(_, history)| history.method == Method::Heap);
        balance.has_grains
            || (balance.bodies.len() >= HEAP_BODIES
                && !balance.has_joints
                && self.impacts(balance) >= (if was { LEAST_HEAP_IMPACTS } else { HEAP_IMPACTS }))
    }

    pub(super) fn set_method(&mut self, bodies: &[usize], method: Method) {
        bodies
            .iter()
            .for_each(|body| self.histories.get_mut(body).into_iter().for_each(|history| history.method = method));
    }

    /// Takes an accepted sub-step of the length `h`.
    pub(super) fn advance(&mut self, model: &Model, balance: &EnergyBalance, errors: Errors, h: f64) {
        let fading = |memory: f64| (-h / (memory * model.step)).exp();
        let impacts = self.impacts(balance) * fading(IMPACT_MEMORY) + f64::from(balance.impact.is_some());
        let (heap, mut accelerations) = (self.is_heap(balance), errors.accelerations.into_iter());
        let first_order = self.of(balance).any(|(_, history)| matches!(history.method, Method::Static | Method::Heap));
        let method = match balance.impact {
            _ if heap => Method::Heap,
            _ if errors.is_static && balance.is_elastic => Method::Static,
            None if !first_order => Method::Midpoint,
            _ => Method::Restart,
        };
        for body in &balance.bodies {
            let Some(history) = self.histories.get_mut(body) else { continue };
            (history.method, history.impacts, history.age) = (method, impacts, history.age + h);
            history.frequency = errors.frequency;
            history.peak *= fading(PEAK_MEMORY / 2.0);
            match accelerations.next() {
                Some(latest) => {
                    history.peak = history.peak.max(if latest.is_visible { latest.square } else { 0.0 });
                    (history.acceleration, history.age) = (latest.values, h / 2.0);
                }
                None if balance.impact.is_some() || heap => history.acceleration = Vec::new(),
                None => {}
            }
        }
    }
}

/// A body's mean acceleration over a sub-step: that of its centre and its angular one in world axes, and that of w.
pub(super) struct Acceleration {
    pub values: Vec<Vec3>,
    /// aᵀM a
    pub square: f64,
    /// Whether it changes no faster than visible motion does, and so may be the amplitude of one.
    pub is_visible: bool,
}

impl Acceleration {
    pub fn new(model: &Model, body: usize, [start, end]: [&CachedState; 2], h: f64) -> Self {
        let velocities = |cached: &CachedState| [cached.state.velocity, cached.axes * cached.angular_velocity()];
        let rigid = velocities(end).into_iter().zip(velocities(start));
        let elastic = end.state.elastic_velocities.iter().copied().zip(start.state.elastic_velocities.iter().copied());
        let values: Vec<Vec3> = rigid.chain(elastic).map(|(last, first)| (last - first) / h).collect();
        Self { square: mass_norm(model, body, end, &values), values, is_visible: false }
    }
}

/// xᵀM x, for a list like that of an `Acceleration`.
pub(super) fn mass_norm(model: &Model, body: usize, cached: &CachedState, values: &[Vec3]) -> f64 {
    let (angular, nodes) = (cached.axes.tr_mul(&values[ANGULAR]), &values[NODES..]);
    let elastic =
        model.bodies[body].def.solid.as_ref().map_or(0.0, |solid| dot(nodes, &solid.elements.mass_times(nodes)));
    cached.shape.rigid_norm([values[LINEAR], angular]) + elastic
}
