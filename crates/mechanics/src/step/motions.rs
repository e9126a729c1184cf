//! The motions of all bodies during one sub-step.

use super::{CHUNK, Request, State};
use crate::body::{ANGULAR, CachedState, FreeRigid, Linearization, Motion, Rocking, Setting};
use crate::integrator::{Method, Scheme};
use crate::joint::KinematicBody;
use crate::model::{Controls, Model};
use crate::{Mode, StepError, Vec3};
use flexcone_sparse::Block;
use flexcone_support::transient;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A body that moves is in one of the three lists.
pub(super) struct Motions<'a> {
    model: &'a Model,
    states: &'a [CachedState],
    kick: &'a [CachedState],
    scheme: &'a Scheme,
    h: f64,
    pub full: Vec<Option<Box<Motion<'a>>>>,
    free_rigid: Vec<Option<FreeRigid>>,
    /// Where each of those ends; empty until they have been moved.
    rigid_ends: Vec<Option<CachedState>>,
    /// The fixed bodies that trajectories move.
    kinematic: BTreeMap<usize, KinematicBody>,
}

impl<'a> Motions<'a> {
    pub fn new(
        model: &'a Model,
        controls: &'a Controls,
        Linearization { start: states, kick, .. }: Linearization<'a>,
        state @ State { memory, .. }: &'a State,
        &Request { span, scheme, .. }: &Request<'a>,
    ) -> Result<Self, StepError> {
        let scales = |body: usize| scheme.methods[body] == Method::Static && model.chooses_tolerance;
        // A loose body may be clamped between solids, as a washer is, and then needs its mass scaled like theirs.
        let pairs = state.manifolds.iter().map(|manifold| manifold.pair);
        let clamped = BTreeSet::from_iter(pairs.flatten().filter(|&body| scales(body)));
        let is_free_rigid = |body: usize| {
            let is_bare = model.bodies.is_unjointed(body) && controls.loads(model, body).is_empty();
            is_bare && scheme.dampings.is_empty() && !clamped.contains(&body)
        };
        let rigid = |(body, cached): (usize, &CachedState)| {
            (cached.state.present && is_free_rigid(body))
                .then(|| FreeRigid::new(&model.gravity, cached, scheme.of(body), span.h))
        };
        let free_rigid = transient(kick.par_iter().with_min_len(CHUNK).enumerate().map(rigid));
        let others: Vec<usize> = (0..states.len()).filter(|&body| !is_free_rigid(body)).collect();
        let (gravity, tolerance, accuracy) = (model.gravity, model.solver.tolerance, model.accuracy);
        let stiffest = others.iter().filter_map(|&body| model.bodies[body].least_stiffness()).fold(0.0, f64::max);
        let rockings = rockings(model, state, span.h);
        let motion = |&body: &usize| {
            let stiffness = model.bodies[body].least_stiffness().unwrap_or(stiffest);
            let mass_scale = if scales(body) { model.bodies[body].mass_scale(span.h, stiffness) } else { 1.0 };
            let mass_scale = scheme.dampings.get(body).map_or(mass_scale, |damping| damping.mass_scale);
            let (past, weights) = (memory.pasts.get(&body), scheme.of(body));
            let setting = Setting {
                start: &states[body],
                kick: &kick[body],
                past,
                weights,
                span,
                gravity,
                tolerance,
                accuracy,
                inertia: scheme.inertia(body),
                mass_scale,
            };
            let rockings = rockings.get(&body).cloned().unwrap_or_default();
            Motion::new(&model.bodies[body], controls.loads(model, body), &model.supports, rockings, setting)
                .map(|motion| motion.map(Box::new))
        };
        let mut full: Vec<_> = states.iter().map(|_| None).collect();
        for (&body, motion) in
            others.iter().zip(others.par_iter().with_min_len(model.bodies.per_task).map(motion).collect::<Vec<_>>())
        {
            full[body] = motion?;
        }
        let carry = |(body, joint): (usize, _)| {
            let (def, implicit) = (&model.bodies[body].def, scheme.of(body).implicit);
            Ok((body, KinematicBody::new(joint, def, &states[body], implicit, span)?))
        };
        let kinematic = model.mechanism.kinematic_bodies().map(carry).collect::<Result<_, StepError>>()?;
        Ok(Self { model, states, kick, scheme, h: span.h, full, free_rigid, rigid_ends: Vec::new(), kinematic })
    }

    /// Whether only gravity and contacts act on a rigid body.
    pub fn is_free_rigid(&self, body: usize) -> bool {
        self.free_rigid[body].is_some()
    }

    /// The acceleration that gravity and the loads give to a free body as a whole.
    pub fn falling(&self, body: usize) -> f64 {
        self.full[body].as_ref().map_or(self.model.gravity.norm(), |motion| motion.falling())
    }

    /// The factor on a body's mass in H.
    pub fn mass_scale(&self, body: usize) -> f64 {
        self.full[body].as_ref().map_or(1.0, |motion| motion.mass_scale)
    }

    /// H, for a free body.
    pub fn block(&self, body: usize) -> Arc<Block> {
        let bare = || &self.model.bodies[body].def.inertia.as_ref().expect("islands list free bodies only").block;
        self.full[body].as_ref().map_or_else(bare, |motion| &motion.block).clone()
    }

    #[inline]
    fn pick<'m>(
        &'m self,
        body: usize,
        of_rigid: impl Fn(&'m FreeRigid) -> &'m [Vec3; 2],
        of_motion: impl Fn(&'m Motion) -> &'m Vec<Vec3>,
        of_kinematic: impl Fn(&'m KinematicBody) -> &'m Vec<Vec3>,
    ) -> &'m [Vec3] {
        match &self.free_rigid[body] {
            Some(rigid) => of_rigid(rigid),
            None => self.full[body].as_deref().map_or_else(|| of_kinematic(&self.kinematic[&body]), of_motion),
        }
    }

    /// v, for a body that moves. A kinematic one has its mean velocity throughout.
    pub fn initial(&self, body: usize) -> &[Vec3] {
        self.pick(body, |moving| &moving.initial, |moving| &moving.initial, |moving| &moving.mean)
    }

    /// y without the rows' impulses.
    pub fn free(&self, body: usize) -> &[Vec3] {
        self.pick(body, |moving| &moving.free, |moving| &moving.free, |moving| &moving.mean)
    }

    /// y
    pub fn mean(&self, body: usize) -> &[Vec3] {
        self.pick(body, |moving| &moving.mean, |moving| &moving.mean, |moving| &moving.mean)
    }

    /// y as the solver has it, before it is put in mean axes. A joint's defect must cover the difference.
    pub fn solved(&self, body: usize) -> &[Vec3] {
        self.full[body].as_ref().filter(|motion| !motion.solved.is_empty()).map_or(self.mean(body), |own| &own.solved)
    }

    /// The angle that any body turns through.
    pub fn turn(&self, body: usize) -> f64 {
        match &self.full[body] {
            Some(motion) => motion.turn(),
            None if self.is_free_rigid(body) || self.kinematic.contains_key(&body) => {
                self.h * self.mean(body)[ANGULAR].norm()
            }
            None => 0.0,
        }
    }

    /// Drops the ends of the free rigid bodies, so that the next solve has their memory.
    pub fn rewind(&mut self) {
        self.rigid_ends = Vec::new();
    }

    /// Moves every free body with its `response` θH⁻¹DP, which is empty if there is none.
    pub fn advance<'r>(&mut self, response: impl Fn(usize) -> &'r [Vec3] + Sync) {
        let (model, states, h) = (self.model, self.states, self.h);
        let advance = |(body, rigid): (usize, &mut Option<FreeRigid>)| {
            let (def, states) = (&*model.bodies[body].def, [&states[body], &self.kick[body]]);
            Some(rigid.as_mut()?.advance(def, states, response(body), self.scheme.of(body), h, model.accuracy))
        };
        self.rigid_ends = transient(self.free_rigid.par_iter_mut().with_min_len(CHUNK).enumerate().map(advance));
        self.full.par_iter_mut().with_min_len(model.bodies.per_task).enumerate().for_each(|(body, motion)| {
            motion.iter_mut().for_each(|motion| motion.respond(response(body)));
        });
    }

    /// Where a body ends. A free one is at its start until it has been moved.
    #[inline]
    pub fn end(&self, body: usize) -> &CachedState {
        match (&self.full[body], self.rigid_ends.get(body)) {
            (Some(motion), _) => &motion.end,
            (_, Some(Some(end))) => end,
            _ => self.kinematic.get(&body).map_or(&self.states[body], |kinematic| &kinematic.end),
        }
    }

    pub fn ends(&self) -> Vec<&CachedState> {
        (0..self.states.len()).map(|body| self.end(body)).collect()
    }

    /// After this, only the full motions know their ends.
    pub fn take_ends(&mut self) -> Vec<CachedState> {
        let rigid_ends = std::mem::take(&mut self.rigid_ends);
        let end = |(body, rigid): (usize, Option<CachedState>)| rigid.unwrap_or_else(|| self.end(body).clone());
        rigid_ends.into_iter().enumerate().map(end).collect()
    }
}

/// Those of each beam and shell, under the forces of the last sub-step. A static stage has no velocities to predict a tilt.
fn rockings(model: &Model, state: &State, h: f64) -> BTreeMap<usize, Vec<Rocking>> {
    let mut all = BTreeMap::<usize, Vec<Rocking>>::new();
    for result in state.contact_results.iter().filter(|_| !model.is_static()) {
        let Some((_, anchors)) = result.features.as_deref().filter(|_| result.mode != Mode::Open) else { continue };
        for side in (0..2).filter(|&side| model.bodies[result.bodies[side]].def.structure().is_some()) {
            let (body, other) = (result.bodies[side], &state.bodies[result.bodies[1 - side]].collider);
            let impulse = result.force.dot(&result.normal).max(0.0) * state.memory.duration(body, h);
            all.entry(body).or_default().extend(Rocking::of_contact(
                (&model.bodies[body].def, &state.bodies[body]),
                &anchors[side],
                &other.pieces()[anchors[1 - side].piece],
                (&result.normal, impulse),
            ));
        }
    }
    all
}
