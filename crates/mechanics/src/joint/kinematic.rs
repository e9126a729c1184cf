//! A fixed body that a trajectory moves, during one step. It has velocities but no unknowns.

use super::{Frame, Pin};
use crate::body::{BodyState, Configuration, Form, Instance, Pose};
use crate::signal::Span;
use crate::{Mat3, StepError, Vec3};
use nalgebra::{Rotation3, UnitQuaternion};
use std::sync::Arc;

/// The lists are (V, ω), in the body's axes at the start.
pub struct Carried {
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
    pub fn at(pin: &Pin, body: &Instance, time: f64) -> Result<Pose, StepError> {
        let Frame { point, axes } = place(pin, time)?;
        Ok(Self::pose(&body.form, BodyState { centre: point, rotation: turn(axes), ..body.start.clone() }))
    }

    pub fn new(pin: &Pin, form: &Form, start: &Pose, theta: f64, span: Span) -> Result<Self, StepError> {
        let at = |share| place(pin, span.at(share));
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
        Ok(Self { end: Self::pose(form, state), mean })
    }
}

fn place(pin: &Pin, time: f64) -> Result<Frame, StepError> {
    let [base, mount] = pin.mounts.each_ref().map(|mount| mount.rest);
    let from_mount = Frame { point: -mount.axes.tr_mul(&mount.point), axes: mount.axes.transpose() };
    let offset = pin.design.trajectory.as_ref().expect("only a trajectory moves a fixed body").at(time)?;
    Ok(base.carry(&offset).carry(&from_mount))
}

fn turn(axes: Mat3) -> UnitQuaternion<f64> {
    UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(axes))
}
