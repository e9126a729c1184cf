//! Where the bodies would be, part of the way through a sub-step, if no force acted.

use super::{CHUNK, Request};
use crate::StepError;
use crate::body::{CachedState, Linearization};
use crate::integrator::Scheme;
use crate::joint::KinematicBody;
use crate::model::Model;
use rayon::prelude::*;

pub(super) struct Prediction<'a> {
    start: &'a [CachedState],
    scheme: &'a Scheme,
    /// Each is `None` where it is the same as the one before.
    middle: Option<Vec<CachedState>>,
    kick: Option<Vec<CachedState>>,
}

impl<'a> Prediction<'a> {
    pub fn new(model: &Model, start: &'a [CachedState], request: &Request<'a>) -> Result<Self, StepError> {
        let (scheme, span, all) = (request.scheme, request.span, 0..start.len());
        let leads = |body: usize| {
            scheme.of(body).extrapolates() && model.bodies.moving(Some(body)).is_some() && start[body].state.present
        };
        if !all.clone().any(leads) {
            return Ok(Self { start, scheme, middle: None, kick: None });
        }
        let share = |body: usize| 1.0 - scheme.of(body).implicit;
        let drift = |(body, cached): (usize, &CachedState)| {
            if !leads(body) {
                return cached.clone();
            }
            let (member, duration) = (&model.bodies[body], share(body) * span.h);
            let turn = cached.free_turn(duration, model.accuracy);
            cached.drifted(&member.def, duration, member.dirichlet.is_some(), turn)
        };
        let chunk = if start.len() > CHUNK { CHUNK / 16 } else { 16 };
        let mut middle: Vec<CachedState> = start.par_iter().with_min_len(chunk).enumerate().map(drift).collect();
        for (body, joint) in model.mechanism.kinematic_bodies() {
            middle[body] = KinematicBody::at(joint, &model.bodies[body], span.at(share(body)))?;
        }
        let waits = |body: usize| scheme.linkages[body];
        let kick = |body: usize| if waits(body) { start[body].clone() } else { middle[body].clone() };
        let kick = all.clone().any(waits).then(|| all.map(kick).collect());
        Ok(Self { start, scheme, middle: Some(middle), kick })
    }

    pub fn about(&self) -> Linearization<'_> {
        let middle = self.middle.as_deref().unwrap_or(self.start);
        let kick = self.kick.as_deref().unwrap_or(middle);
        Linearization { start: self.start, middle, kick, scheme: Some(self.scheme) }
    }
}
