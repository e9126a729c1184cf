//! A fixed body that a trajectory moves, during one step. It has velocities but no unknowns.

use super::{Frame, Joint};
use crate::body::{Body, BodyDef, BodyState, CachedState, DeformedShape};
use crate::signal::Span;
use crate::{Mat3, StepError, Vec3};
use nalgebra::{Rotation3, UnitQuaternion};
use std::sync::Arc;

/// The lists are (V, ω), in the body's axes at the start.
pub struct KinematicBody {
    pub end: CachedState,
    /// What takes it from its start to its end.
    pub mean: Vec<Vec3>,
}

impl KinematicBody {
    pub fn cached(def: &BodyDef, state: BodyState) -> CachedState {
        // With a unit inverse inertia, that is the angular velocity.
        let shape = DeformedShape { inverse_inertia: Mat3::identity(), ..Default::default() };
        CachedState::with_shape(def, state, Arc::new(shape))
    }

    /// Where the joint has it at a time. It has no velocities.
    pub fn at(joint: &Joint, body: &Body, time: f64) -> Result<CachedState, StepError> {
        let Frame { point, axes } = place(joint, time)?;
        Ok(Self::cached(&body.def, BodyState { centre: point, rotation: turn(axes), ..body.start.clone() }))
    }

    pub fn new(
        joint: &Joint,
        def: &BodyDef,
        start: &CachedState,
        implicit: f64,
        span: Span,
    ) -> Result<Self, StepError> {
        let at = |share| place(joint, span.at(share));
        let (first, middle, last) = (Frame::of(start), at(0.5)?, at(1.0)?);
        let change =
            |from: &Frame, to: &Frame| [to.point - from.point, turn(to.axes * from.axes.transpose()).scaled_axis()];
        let (early, late) = (change(&first, &middle), change(&middle, &last));
        // The end velocity is of second order at θ = ½, and the mean at θ = 1.
        let mean = [0, 1].map(|part| (early[part] + late[part]) / span.h);
        let [velocity, angular_momentum] =
            [0, 1].map(|part| mean[part] + (late[part] - early[part]) * (4.0 * (1.0 - implicit) / span.h));
        let (centre, rotation) = (last.point, turn(last.axes));
        let state = BodyState { centre, rotation, velocity, angular_momentum, ..start.state.clone() };
        let mean = mean.iter().map(|world| start.axes.tr_mul(world)).collect();
        Ok(Self { end: Self::cached(def, state), mean })
    }
}

fn place(joint: &Joint, time: f64) -> Result<Frame, StepError> {
    let [base, marker] = joint.markers.each_ref().map(|marker| marker.rest);
    let from_marker = Frame { point: -marker.axes.tr_mul(&marker.point), axes: marker.axes.transpose() };
    let offset = joint.law.trajectory.as_ref().expect("only a trajectory moves a fixed body").at(time)?;
    Ok(base.carry(&offset).carry(&from_marker))
}

fn turn(axes: Mat3) -> UnitQuaternion<f64> {
    UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(axes))
}
