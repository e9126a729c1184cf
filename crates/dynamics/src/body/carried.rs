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
    /// What takes it from its start to its end.
    pub mean: Vec<Vec3>,
}

impl Carried {
    pub fn pose(form: &Form, state: BodyState) -> Pose {
        // With a unit inverse inertia, `spin` is the angular velocity.
        let shape = Configuration { inverse_inertia: Mat3::identity(), ..Default::default() };
        Pose::with_shape(form, state, Arc::new(shape))
    }

    /// Where the joint `pin` has it at a time. It has no velocities.
    pub fn at(model: &Model, (pin, trajectory): (&Pin, &Trajectory), body: usize, time: f64) -> Result<Pose, String> {
        let (Frame { point, axes }, body) = (place(model, (pin, trajectory), time)?, &model.bodies[body]);
        Ok(Self::pose(&body.form, BodyState { centre: point, rotation: turn(axes), ..body.start.clone() }))
    }

    pub fn new(
        model: &Model,
        carrier: (&Pin, &Trajectory),
        body: usize,
        start: &Pose,
        (theta, span): (f64, Span),
    ) -> Result<Self, String> {
        let at = |share| place(model, carrier, span.at(share));
        let (first, middle, last) = (Frame::of(start), at(0.5)?, at(1.0)?);
        let change =
            |from: &Frame, to: &Frame| [to.point - from.point, turn(to.axes * from.axes.transpose()).scaled_axis()];
        let (early, late) = (change(&first, &middle), change(&middle, &last));
        // The end velocity is of second order at θ = ½, and the mean at θ = 1.
        let mean = [0, 1].map(|part| (early[part] + late[part]) / span.h);
        let [velocity, spin] =
            [0, 1].map(|part| mean[part] + (late[part] - early[part]) * (4.0 * (1.0 - theta) / span.h));
        let state = BodyState { centre: last.point, rotation: turn(last.axes), velocity, spin, ..start.state.clone() };
        let mean = mean.iter().map(|world| start.axes.tr_mul(world)).collect();
        Ok(Self { end: Self::pose(&model.bodies[body].form, state), mean })
    }
}

fn place(model: &Model, (pin, trajectory): (&Pin, &Trajectory), time: f64) -> Result<Frame, String> {
    let [base, mount] = pin.mounts.each_ref().map(|mount| mount.rest);
    let from_mount = Frame { point: -mount.axes.tr_mul(&mount.point), axes: mount.axes.transpose() };
    Ok(base.carry(&trajectory.at(time, model.step)?).carry(&from_mount))
}

fn turn(axes: Mat3) -> UnitQuaternion<f64> {
    UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(axes))
}
