//! The motions of all bodies during one sub-step.

use crate::Vec3;
use crate::body::{ANGULAR, Carried, Flight, Motion, Pose};
use crate::function::Span;
use crate::model::{Controls, Model};
use flexcone_heap::transient;
use flexcone_solver::Block;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Flights in one task.
const CHUNK: usize = 1024;

/// A body that moves is in one of the three lists.
pub(super) struct Motions<'a> {
    model: &'a Model,
    poses: &'a [Pose],
    span: Span,
    pub full: Vec<Option<Box<Motion<'a>>>>,
    flights: Vec<Option<Flight>>,
    /// Where each of those ends; empty until they have been moved.
    landings: Vec<Option<Pose>>,
    /// The fixed bodies that trajectories move.
    carried: BTreeMap<usize, Carried>,
}

impl<'a> Motions<'a> {
    pub fn new(model: &'a Model, controls: &'a Controls, poses: &'a [Pose], span: Span) -> Result<Self, String> {
        let flies = |body: usize| model.is_loose(body) && controls.loads(model, body).is_empty();
        let flight = |(body, pose): (usize, &Pose)| {
            (pose.state.present && flies(body)).then(|| Flight::new(model, pose, span.h))
        };
        let flights = transient(poses.par_iter().with_min_len(CHUNK).enumerate().map(flight));
        let others: Vec<usize> = (0..poses.len()).filter(|&body| !flies(body)).collect();
        let motion = |&body: &usize| {
            Motion::new(model, (&model.bodies[body], controls.loads(model, body)), &poses[body], span)
                .map(|own| own.map(Box::new))
        };
        let mut full: Vec<_> = poses.iter().map(|_| None).collect();
        for (&body, motion) in others.iter().zip(others.par_iter().map(motion).collect::<Vec<_>>()) {
            full[body] = motion?;
        }
        let mut carried = BTreeMap::new();
        for pin in model.joints.iter().filter(|pin| pin.carries) {
            let Some((body, trajectory)) = pin.mounts[1].body.zip(pin.design.trajectory.as_ref()) else { continue };
            carried.insert(body, Carried::new(model, (pin, trajectory), body, &poses[body], span)?);
        }
        Ok(Self { model, poses, span, full, flights, landings: Vec::new(), carried })
    }

    /// Gives a free body its full motion, if it has only a flight.
    pub fn complete(&mut self, body: usize) -> Result<(), String> {
        if let Some(flight) = self.flights[body].take() {
            self.full[body] =
                Motion::new(self.model, (&self.model.bodies[body], &[]), &self.poses[body], self.span)?.map(Box::new);
            self.of_mut(body).advance(flight.mean.into());
        }
        Ok(())
    }

    pub fn of(&self, body: usize) -> &Motion<'a> {
        self.full[body].as_ref().expect("the body's motion is complete")
    }

    pub fn of_mut(&mut self, body: usize) -> &mut Motion<'a> {
        self.full[body].as_mut().expect("the body's motion is complete")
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

    /// v, for a body that moves.
    pub fn initial(&self, body: usize) -> &[Vec3] {
        self.pick(body, |own| &own.initial, |own| &own.initial, |own| &own.initial)
    }

    /// y without the rows' impulses.
    pub fn free(&self, body: usize) -> &[Vec3] {
        self.pick(body, |own| &own.free, |own| &own.free, |own| &own.mean)
    }

    /// The same for the solve of the end velocities.
    pub fn free_at_end(&self, body: usize) -> &[Vec3] {
        self.pick(body, |own| &own.free, |own| &own.free, |own| &own.blend)
    }

    /// y as that solve finds it before any change.
    pub fn mean_at_end(&self, body: usize) -> &[Vec3] {
        self.pick(body, |own| &own.mean, |own| &own.mean, |own| &own.blend)
    }

    /// y
    pub fn mean(&self, body: usize) -> &[Vec3] {
        self.pick(body, |own| &own.mean, |own| &own.mean, |own| &own.mean)
    }

    /// The angle that any body turns through.
    pub fn turn(&self, body: usize) -> f64 {
        let moves = self.flights[body].is_some() || self.full[body].is_some() || self.carried.contains_key(&body);
        if moves { self.span.h * self.mean(body)[ANGULAR].norm() } else { 0.0 }
    }

    /// Drops the ends of the flights, so that the next solve has their memory.
    pub fn rewind(&mut self) {
        self.landings = Vec::new();
    }

    /// Moves every free body with its `response` H⁻¹Dγ, which is empty if there is none.
    pub fn advance<'r>(&mut self, response: impl Fn(usize) -> &'r [Vec3] + Sync) {
        let (model, poses, h) = (self.model, self.poses, self.span.h);
        let land = |(body, flight): (usize, &mut Option<Flight>)| {
            Some(flight.as_mut()?.advance(model, (&model.bodies[body].form, &poses[body]), response(body), h))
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

    pub fn into_ends(mut self) -> Vec<Pose> {
        drop(self.flights);
        let own = |(body, landing): (usize, Option<Pose>)| {
            let moved = self.full[body].take().map(|motion| motion.end).or(landing);
            moved
                .or_else(|| self.carried.remove(&body).map(|carried| carried.end))
                .unwrap_or_else(|| self.poses[body].clone())
        };
        self.landings.into_iter().enumerate().map(own).collect()
    }

    /// The kinetic energy of the flights at the end, and what it would be if nothing were dissipated.
    pub fn energies_of_flights(&self) -> [f64; 2] {
        let flying = (0..self.poses.len()).filter(|&body| self.flights[body].is_some());
        let each = flying.map(|body| {
            Flight::energies(self.model, &self.model.bodies[body].form, [&self.poses[body], self.end(body)])
        });
        each.fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]])
    }
}
