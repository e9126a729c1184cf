//! The motions of all bodies during one sub-step.

use super::State;
use crate::Vec3;
use crate::body::{ANGULAR, Carried, Motion, Pose};
use crate::function::Span;
use crate::model::{Controls, Model};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// That of each free body, and those of the fixed bodies that trajectories move.
pub(super) struct Motions<'a>(pub Vec<Option<Motion<'a>>>, BTreeMap<usize, Carried>);

impl<'a> Motions<'a> {
    pub fn new(model: &'a Model, controls: &'a Controls, poses: &'a [Pose], span: Span) -> Result<Self, String> {
        let free = |(index, (body, pose))| Motion::new(model, (body, controls.loads(model, index)), pose, span);
        let motions: Vec<_> = model.bodies.par_iter().zip(poses).enumerate().map(free).collect();
        let mut carried = BTreeMap::new();
        for pin in model.joints.iter().filter(|pin| pin.carries) {
            let Some((body, trajectory)) = pin.mounts[1].body.zip(pin.design.trajectory.as_ref()) else { continue };
            carried.insert(body, Carried::new(model, (pin, trajectory), body, &poses[body], span)?);
        }
        Ok(Self(motions.into_iter().collect::<Result<_, _>>()?, carried))
    }

    pub fn of(&self, body: usize) -> &Motion<'a> {
        self.0[body].as_ref().expect("islands list free bodies only")
    }

    pub fn of_mut(&mut self, body: usize) -> &mut Motion<'a> {
        self.0[body].as_mut().expect("islands list free bodies only")
    }

    /// v, for a body that moves.
    pub fn initial(&self, body: usize) -> &[Vec3] {
        self.0[body].as_ref().map_or_else(|| &self.1[&body].initial, |motion| &motion.initial)
    }

    /// y without the rows' impulses.
    pub fn free(&self, body: usize) -> &[Vec3] {
        self.0[body].as_ref().map_or_else(|| &self.1[&body].mean, |motion| &motion.free)
    }

    /// The same for the solve of the end velocities.
    pub fn free_at_end(&self, body: usize) -> &[Vec3] {
        self.0[body].as_ref().map_or_else(|| &self.1[&body].blend, |motion| &motion.free)
    }

    /// y as that solve finds it before any change.
    pub fn mean_at_end(&self, body: usize) -> &[Vec3] {
        self.0[body].as_ref().map_or_else(|| &self.1[&body].blend, |motion| &motion.mean)
    }

    /// y
    pub fn mean(&self, body: usize) -> &[Vec3] {
        self.0[body].as_ref().map_or_else(|| &self.1[&body].mean, |motion| &motion.mean)
    }

    /// The angle that any body turns through in the time `h`.
    pub fn turn(&self, body: usize, h: f64) -> f64 {
        let carried = || self.1.get(&body).map_or(0.0, |carried| h * carried.mean[ANGULAR].norm());
        self.0[body].as_ref().map_or_else(carried, Motion::turn)
    }

    /// Where every body ends. A free one is at its start until it has been moved.
    pub fn ends<'m>(&'m self, state: &'m State) -> Vec<&'m Pose> {
        let own = |(motion, start): (&'m Option<Motion>, &'m Pose)| motion.as_ref().map_or(start, |motion| &motion.end);
        let mut ends: Vec<&Pose> = self.0.iter().zip(&state.poses).map(own).collect();
        self.1.iter().for_each(|(&body, carried)| ends[body] = &carried.end);
        ends
    }
}
