//! Where the bodies would be, part of the way through a sub-step, if no force acted.

use super::{CHUNK, Request};
use crate::StepError;
use crate::body::{Instants, Pose};
use crate::integrator::Scheme;
use crate::joint::Carried;
use crate::model::Model;
use rayon::prelude::*;

pub(super) struct Prediction<'a> {
    start: &'a [Pose],
    scheme: &'a Scheme,
    /// Each is `None` where it is the same as the one before.
    middle: Option<Vec<Pose>>,
    kick: Option<Vec<Pose>>,
}

impl<'a> Prediction<'a> {
    pub fn new(model: &Model, start: &'a [Pose], request: &Request<'a>) -> Result<Self, StepError> {
        let (scheme, span, all) = (request.scheme, request.span, 0..start.len());
        let leads = |body: usize| {
            scheme.of(body).extrapolates() && model.bodies.moving(Some(body)).is_some() && start[body].state.present
        };
        if !all.clone().any(leads) {
            return Ok(Self { start, scheme, middle: None, kick: None });
        }
        let share = |body: usize| 1.0 - scheme.of(body).theta;
        let drift = |(body, pose): (usize, &Pose)| {
            if !leads(body) {
                return pose.clone();
            }
            let (own, duration) = (&model.bodies[body], share(body) * span.h);
            pose.drifted(&own.form, duration, own.restraint.is_some(), pose.free_turn(duration, model.accuracy))
        };
        let chunk = if start.len() > CHUNK { CHUNK / 16 } else { 16 };
        let mut middle: Vec<Pose> = start.par_iter().with_min_len(chunk).enumerate().map(drift).collect();
        for (body, pin) in model.mechanism.carriers() {
            middle[body] = Carried::at(pin, &model.bodies[body], span.at(share(body)))?;
        }
        let waits = |body: usize| scheme.linkages[body];
        let kick = |body: usize| if waits(body) { start[body].clone() } else { middle[body].clone() };
        let kick = all.clone().any(waits).then(|| all.map(kick).collect());
        Ok(Self { start, scheme, middle: Some(middle), kick })
    }

    pub fn instants(&self) -> Instants<'_> {
        let middle = self.middle.as_deref().unwrap_or(self.start);
        Instants { start: self.start, middle, kick: self.kick.as_deref().unwrap_or(middle), scheme: Some(self.scheme) }
    }
}
