//! A rigid body on which only gravity and contacts act, during one step. It moves as its `Motion` would, in a fraction
//! of the time and memory.

use super::rotation::free_turn;
use super::{ANGULAR, BodyState, Form, LINEAR, Pose};
use crate::Vec3;
use crate::model::Model;
use std::sync::Arc;

/// The lists are (V, ω), in the body's axes at the start.
pub(crate) struct Flight {
    /// v, y without contact, and y.
    pub initial: [Vec3; 2],
    pub free: [Vec3; 2],
    pub mean: [Vec3; 2],
}

impl Flight {
    pub fn new(model: &Model, start: &Pose, h: f64) -> Self {
        let initial = [start.axes.tr_mul(&start.state.velocity), start.angular_velocity()];
        let free = [initial[LINEAR] + start.axes.tr_mul(&model.gravity) * (model.theta * h), initial[ANGULAR]];
        Self { initial, free, mean: initial }
    }

    /// Moves the body with the contacts' share H⁻¹Dγ, which is empty if there is none.
    pub fn advance(&mut self, model: &Model, (form, start): (&Form, &Pose), response: &[Vec3], h: f64) -> Pose {
        self.mean = self.free;
        self.mean.iter_mut().zip(response).for_each(|(mean, response)| *mean += response);
        let (inertia, [linear, angular]) =
            (&start.shape.inertia, [LINEAR, ANGULAR].map(|at| self.mean[at] - self.initial[at]));
        let mut rotation = start.state.rotation * free_turn(inertia, inertia * self.mean[ANGULAR], h);
        rotation.renormalize();
        let state = BodyState {
            centre: start.state.centre + (start.state.velocity + start.axes * linear) * h,
            rotation,
            velocity: start.state.velocity + start.axes * linear / model.theta,
            spin: start.state.spin + start.axes * (inertia * angular) / model.theta,
            ..start.state.clone()
        };
        Pose::with_shape(form, state, Arc::clone(&start.shape))
    }

    /// The kinetic energy at the end of a flight, and what that would be if nothing were dissipated.
    pub fn energies(model: &Model, form: &Form, [start, end]: [&Pose; 2]) -> [f64; 2] {
        let work = form.mass() * model.gravity.dot(&(end.state.centre - start.state.centre));
        [end.kinetic_energy(form), start.kinetic_energy(form) + work]
    }
}
