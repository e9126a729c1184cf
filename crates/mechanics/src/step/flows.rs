//! Bodies that sinks take out and sources bring in, at the end of a step.

use super::State;
use crate::body::{BodyState, Pose};
use crate::contact::Scale;
use crate::model::{Feed, Gate, Model, random_turn};
use flexcone_collision::{Bounds, near};

/// The places that a source tries for one body.
const TRIES: usize = 30;

/// What has passed a sink or a source since time zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    pub count: u64,
    pub mass: f64,
    /// The bodies that were due from a source, but found no room.
    pub blocked: u64,
}

impl State {
    /// `step` counts from zero.
    pub fn pass_gates(&mut self, model: &Model, step: u64) {
        for (index, gate) in model.gates.iter().enumerate() {
            let [start, end] =
                [step, step + 1].map(|steps| (steps as f64 * model.step).clamp(gate.open[0], gate.open[1]));
            let passed = match &gate.feed {
                _ if start == end => continue,
                None => self.drain(model, gate),
                Some(feed) => {
                    let [before, after] = [start, end].map(|time| (feed.rate * (time - gate.open[0]) + 1e-9).floor());
                    let rng = fastrand::Rng::with_seed(step.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ index as u64);
                    self.feed(model, (index, feed), (after - before) as usize, rng)
                }
            };
            let energy =
                |&body: &usize| self.poses[body].energies(&model.bodies[body].form, &model.gravity).iter().sum::<f64>();
            self.ledger.work += passed.iter().map(energy).sum::<f64>() * if gate.feed.is_some() { 1.0 } else { -1.0 };
            self.flows[index].count += passed.len() as u64;
            self.flows[index].mass += passed.iter().map(|&body| model.bodies[body].form.mass()).sum::<f64>();
        }
    }

    fn drain(&mut self, model: &Model, gate: &Gate) -> Vec<usize> {
        let inside = |state: &BodyState| state.present && gate.zone.holds(&state.centre, 0.0);
        let taken: Vec<usize> = gate.bodies.iter().copied().filter(|&body| inside(&self.poses[body].state)).collect();
        for &body in &taken {
            let state = BodyState { present: false, ..self.poses[body].state.clone() };
            self.poses[body] = Pose::new(&model.bodies[body].form, state);
        }
        if !taken.is_empty() {
            let stays = |pair: &[usize; 2]| pair.iter().all(|body| taken.binary_search(body).is_err());
            self.touches.retain(|touch| stays(&touch.bodies));
            self.neighbours.retain(|neighbours| stays(&neighbours.pair));
            self.wedged.retain(stays);
        }
        taken
    }

    /// Places up to `due` absent bodies, each out of reach of all others, so that no neighbours change.
    fn feed(&mut self, model: &Model, (index, feed): (usize, &Feed), due: usize, mut rng: fastrand::Rng) -> Vec<usize> {
        let gate = &model.gates[index];
        let mut waiting: Vec<usize> =
            gate.bodies.iter().copied().filter(|&body| due > 0 && !self.poses[body].state.present).collect();
        if waiting.is_empty() {
            return waiting;
        }
        rng.shuffle(&mut waiting);
        waiting.truncate(due);
        let reach = |pose: &Pose| Scale::reach(pose.collider.thickness());
        let bounds = |pose: &Pose| {
            pose.collider.bounds().filter(|_| pose.collider.planes().next().is_none()).map(|own| own.grown(reach(pose)))
        };
        let meets = |own: &Option<Bounds>, other: &Bounds| own.is_none_or(|own| own.meets(other));
        let present = self.poses.iter().enumerate().filter(|(_, pose)| pose.state.present);
        let mut around: Vec<_> = present
            .map(|(body, pose)| (body, bounds(pose)))
            .filter(|(_, own)| meets(own, &gate.zone.bounds()))
            .collect();
        waiting.retain(|&body| {
            let form = &model.bodies[body].form;
            let place = |_| {
                let centre = gate.zone.random_point(form.boundary.radius(), &mut rng);
                Pose::new(form, BodyState::new(form, centre, random_turn(&mut rng), feed.velocity, Default::default()))
            };
            let is_clear = |pose: &Pose| {
                let own = pose.collider.bounds().unwrap_or(gate.zone.bounds());
                around.iter().filter(|(_, other)| meets(other, &own)).all(|&(other, _)| {
                    let pair = [&*pose.collider, &self.poses[other].collider];
                    near(pair, Scale::new(&model.contact, [body, other], pair).margins()).contacts.is_empty()
                })
            };
            let Some(pose) = (0..TRIES).map(place).find(is_clear) else {
                self.flows[index].blocked += 1;
                return false;
            };
            around.push((body, bounds(&pose)));
            self.poses[body] = pose;
            true
        });
        waiting
    }
}
