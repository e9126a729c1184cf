//! A fixed body that a trajectory moves, during one step. It has velocities but no unknowns.

use super::{BodyState, Configuration, Form, Pose};
use crate::function::Span;
use crate::joint::{Frame, Pin, Trajectory};
use crate::model::Model;
use crate::{Mat3, Vec3};
use nalgebra::{Rotation3, UnitQuaternion};
use std::sync::Arc;

/// The lists are (V, ω), in the body's axes at the start.
pub(crate) struct Carried {
    pub end: Pose,
    pub initial: Vec<Vec3>,
    /// What takes it from its start to its end.
    pub mean: Vec<Vec3>,
    /// θv⁺ + (1 − θ)v
    pub blend: Vec<Vec3>,
}

impl Carried {
    pub fn pose(form: &Form, state: BodyState) -> Pose {
        // With a unit inverse inertia, `spin` is the angular velocity.
        let shape = Configuration { inverse_inertia: Mat3::identity(), ..Default::default() };
        Pose::with_shape(form, state, Arc::new(shape))
    }

    pub fn new(
        model: &Model,
        (pin, trajectory): (&Pin, &Trajectory),
        body: usize,
        start: &Pose,
        span: Span,
    ) -> Result<Self, String> {
        let ([base, mount], theta) = (pin.mounts.each_ref().map(|mount| mount.rest), model.theta);
        let from_mount = Frame { point: -mount.axes.tr_mul(&mount.point), axes: mount.axes.transpose() };
        let at = |share| Ok::<_, String>(base.carry(&trajectory.at(span.at(share), model.step)?).carry(&from_mount));
        let (first, middle, last) = (Frame::of(start), at(0.5)?, at(1.0)?);
        let turn = |axes: Mat3| UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(axes));
        let change =
            |from: &Frame, to: &Frame| [to.point - from.point, turn(to.axes * from.axes.transpose()).scaled_axis()];
        let (early, late) = (change(&first, &middle), change(&middle, &last));
        // The end velocity is of second order at θ = ½, and the mean at θ = 1.
        let mean = [0, 1].map(|part| (early[part] + late[part]) / span.h);
        let [velocity, spin] =
            [0, 1].map(|part| mean[part] + (late[part] - early[part]) * (4.0 * (1.0 - theta) / span.h));
        let state = BodyState { centre: last.point, rotation: turn(last.axes), velocity, spin, ..start.state.clone() };
        let (initial, local) = (start.velocities(), |world: &Vec3| start.axes.tr_mul(world));
        Ok(Self {
            end: Self::pose(&model.bodies[body].form, state),
            mean: mean.iter().map(local).collect(),
            blend: initial
                .iter()
                .zip([velocity, spin])
                .map(|(before, after)| before.lerp(&local(&after), theta))
                .collect(),
            initial,
        })
    }
}
