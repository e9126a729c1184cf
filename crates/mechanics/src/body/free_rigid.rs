//! A rigid body on which only gravity and contacts act, during one step. It moves as its `Motion` would, in a fraction
//! of the time and memory.

use super::rotation::free_turn;
use super::{ANGULAR, BodyDef, BodyState, CachedState, LINEAR};
use crate::Vec3;
use crate::integrator::Weights;
use std::sync::Arc;

/// The lists are (V, ω), in the axes in which its impulses act.
pub struct FreeRigid {
    /// v, y without contact, and y.
    pub initial: [Vec3; 2],
    pub free: [Vec3; 2],
    pub mean: [Vec3; 2],
}

impl FreeRigid {
    /// `kick` is its state when the impulses act.
    pub fn new(gravity: &Vec3, kick: &CachedState, weights: Weights, h: f64) -> Self {
        let initial = [kick.axes.tr_mul(&kick.state.velocity), kick.angular_velocity()];
        let free = [initial[LINEAR] + kick.axes.tr_mul(gravity) * (weights.implicit * h), initial[ANGULAR]];
        Self { initial, free, mean: initial }
    }

    /// Moves the body with the contacts' share θH⁻¹DP, which is empty if there is none.
    pub fn advance(
        &mut self,
        def: &BodyDef,
        [start, kick]: [&CachedState; 2],
        response: &[Vec3],
        weights: Weights,
        h: f64,
        accuracy: f64,
    ) -> CachedState {
        self.mean = self.free;
        self.mean.iter_mut().zip(response).for_each(|(mean, response)| *mean += response);
        let (inertia, [linear, angular]) =
            (&start.shape.inertia, [LINEAR, ANGULAR].map(|at| (self.mean[at] - self.initial[at]) / weights.implicit));
        let spin = self.initial[ANGULAR] + angular * (weights.implicit / (1.0 - weights.lead));
        let turn = free_turn(inertia, inertia * spin, (1.0 - weights.lead) * h, accuracy);
        let mut rotation = kick.state.rotation * turn;
        rotation.renormalize();
        let implicit = if response.is_empty() { weights.flight() } else { weights.implicit };
        let state = BodyState {
            centre: start.state.centre + (start.state.velocity + kick.axes * linear * implicit) * h,
            rotation,
            velocity: start.state.velocity + kick.axes * linear,
            angular_momentum: start.state.angular_momentum + kick.axes * (inertia * angular),
            ..start.state.clone()
        };
        CachedState::with_shape(def, state, Arc::clone(&start.shape))
    }
}
