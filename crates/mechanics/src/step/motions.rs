//! The motions of all bodies during one sub-step.

use super::{CHUNK, Memory, Request};
use crate::body::{ANGULAR, Flight, Instants, Motion, Pose, Setting};
use crate::integrator::Scheme;
use crate::joint::Carried;
use crate::model::{Controls, Model};
use crate::{StepError, Vec3};
use flexcone_sparse::Block;
use flexcone_support::transient;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A body that moves is in one of the three lists.
pub(super) struct Motions<'a> {
    model: &'a Model,
    poses: &'a [Pose],
    kick: &'a [Pose],
    scheme: &'a Scheme,
    h: f64,
    pub full: Vec<Option<Box<Motion<'a>>>>,
    flights: Vec<Option<Flight>>,
    /// Where each of those ends; empty until they have been moved.
    landings: Vec<Option<Pose>>,
    /// The fixed bodies that trajectories move.
    carried: BTreeMap<usize, Carried>,
}

impl<'a> Motions<'a> {
    pub fn new(
        model: &'a Model,
        controls: &'a Controls,
        Instants { start: poses, kick, .. }: Instants<'a>,
        memory: &'a Memory,
        &Request { span, scheme, .. }: &Request<'a>,
    ) -> Result<Self, StepError> {
        let flies = |body: usize| model.bodies.is_loose(body) && controls.loads(model, body).is_empty();
        let flight = |(body, pose): (usize, &Pose)| {
            (pose.state.present && flies(body)).then(|| Flight::new(&model.gravity, pose, scheme.of(body), span.h))
        };
        let flights = transient(kick.par_iter().with_min_len(CHUNK).enumerate().map(flight));
        let others: Vec<usize> = (0..poses.len()).filter(|&body| !flies(body)).collect();
        let (gravity, tolerance, accuracy) = (model.gravity, model.solver.tolerance, model.accuracy);
        let motion = |&body: &usize| {
            let (past, weights) = (memory.pasts.get(&body), scheme.of(body));
            let setting =
                Setting { start: &poses[body], kick: &kick[body], past, weights, span, gravity, tolerance, accuracy };
            Motion::new(&model.bodies[body], controls.loads(model, body), &model.supports, setting)
                .map(|own| own.map(Box::new))
        };
        let mut full: Vec<_> = poses.iter().map(|_| None).collect();
        for (&body, motion) in others.iter().zip(others.par_iter().map(motion).collect::<Vec<_>>()) {
            full[body] = motion?;
        }
        let carry = |(body, pin): (usize, _)| {
            Ok((body, Carried::new(pin, &model.bodies[body].form, &poses[body], scheme.of(body).theta, span)?))
        };
        let carried = model.mechanism.carriers().map(carry).collect::<Result<_, StepError>>()?;
        Ok(Self { model, poses, kick, scheme, h: span.h, full, flights, landings: Vec::new(), carried })
    }

    /// Whether only gravity and contacts act on a rigid body.
    pub fn flies(&self, body: usize) -> bool {
        self.flights[body].is_some()
    }

    /// H, for a free body.
    pub fn block(&self, body: usize) -> Arc<Block> {
        let bare = || &self.model.bodies[body].form.inertia.as_ref().expect("islands list free bodies only").block;
        self.full[body].as_ref().map_or_else(bare, |motion| &motion.block).clone()
    }

    #[inline]
    fn pick<'m>(
        &'m self,
        body: usize,
        of_flight: impl Fn(&'m Flight) -> &'m [Vec3; 2],
        of_motion: impl Fn(&'m Motion) -> &'m Vec<Vec3>,
        of_carried: impl Fn(&'m Carried) -> &'m Vec<Vec3>,
    ) -> &'m [Vec3] {
        match &self.flights[body] {
            Some(flight) => of_flight(flight),
            None => self.full[body].as_deref().map_or_else(|| of_carried(&self.carried[&body]), of_motion),
        }
    }

    /// v, for a body that moves. A carried one has its mean velocity throughout.
    pub fn initial(&self, body: usize) -> &[Vec3] {
        self.pick(body, |own| &own.initial, |own| &own.initial, |own| &own.mean)
    }

    /// y without the rows' impulses.
    pub fn free(&self, body: usize) -> &[Vec3] {
        self.pick(body, |own| &own.free, |own| &own.free, |own| &own.mean)
    }

    /// y
    pub fn mean(&self, body: usize) -> &[Vec3] {
        self.pick(body, |own| &own.mean, |own| &own.mean, |own| &own.mean)
    }

    /// The angle that any body turns through.
    pub fn turn(&self, body: usize) -> f64 {
        match &self.full[body] {
            Some(motion) => motion.turn(),
            None if self.flies(body) || self.carried.contains_key(&body) => self.h * self.mean(body)[ANGULAR].norm(),
            None => 0.0,
        }
    }

    /// Drops the ends of the flights, so that the next solve has their memory.
    pub fn rewind(&mut self) {
        self.landings = Vec::new();
    }

    /// Moves every free body with its `response` θH⁻¹DP, which is empty if there is none.
    pub fn advance<'r>(&mut self, response: impl Fn(usize) -> &'r [Vec3] + Sync) {
        let (model, poses, h) = (self.model, self.poses, self.h);
        let land = |(body, flight): (usize, &mut Option<Flight>)| {
            let (form, poses) = (&*model.bodies[body].form, [&poses[body], &self.kick[body]]);
            Some(flight.as_mut()?.advance(form, poses, response(body), self.scheme.of(body), h, model.accuracy))
        };
        self.landings = transient(self.flights.par_iter_mut().with_min_len(CHUNK).enumerate().map(land));
        self.full.par_iter_mut().enumerate().for_each(|(body, motion)| {
            motion.iter_mut().for_each(|own| own.advance(own.with_response(response(body))));
        });
    }

    /// Where a body ends. A free one is at its start until it has been moved.
    #[inline]
    pub fn end(&self, body: usize) -> &Pose {
        match (&self.full[body], self.landings.get(body)) {
            (Some(motion), _) => &motion.end,
            (_, Some(Some(end))) => end,
            _ => self.carried.get(&body).map_or(&self.poses[body], |carried| &carried.end),
        }
    }

    pub fn ends(&self) -> Vec<&Pose> {
        (0..self.poses.len()).map(|body| self.end(body)).collect()
    }

    /// After this, only the full motions know their ends.
    pub fn take_ends(&mut self) -> Vec<Pose> {
        let landings = std::mem::take(&mut self.landings);
        landings
            .into_iter()
            .enumerate()
            .map(|(body, landing)| landing.unwrap_or_else(|| self.end(body).clone()))
            .collect()
    }
}
