//! Removing overlap by moving bodies, with no change to their velocities.
//!
//! Each pass finds the least displacement, weighted by mass, that closes no gap beyond zero. Bodies move rigidly
//! while that helps, and solids are squeezed only where it does not, as in a press fit.

use super::islands::{Island, Shelf, islands};
use super::task::{Scene, Task};
use super::tolerance::tolerance;
use super::{State, System};
use crate::body::{ANGULAR, Assembly, BodyState, Instance, Instants, LINEAR, NODES, Pose, Restraint, rigid_block};
use crate::constants::{SEPARATING_PASSES, SOFTNESS, STALLED};
use crate::contact::{Balls, Interface, Neighbours, Rates, Row, Scale, survey_at_rest};
use crate::joint::Linkage;
use crate::report::timed;
use crate::{StepError, Vec3};
use flexcone_cone::{Law, Solver};
use flexcone_element::{Blend, Tangent};
use flexcone_sparse::{Block, Error};
use nalgebra::UnitQuaternion;
use rayon::prelude::*;
use std::sync::Arc;

impl System<'_> {
    /// `None` if nothing overlaps enough to matter. The first step removes all the overlap that the deck has.
    pub fn separate(&mut self, state: &State, time: f64) -> Result<Option<State>, StepError> {
        let (model, first) = (self.model, time == 0.0);
        let limit =
            |scale: Scale| if first { scale.noticeable() } else { model.contact.stabilization.tolerated(scale) };
        let exceeds = |neighbours: &Neighbours, limit: &dyn Fn(Scale) -> f64| {
            let Neighbours { pair, scale, proximity, .. } = neighbours;
            let depth = if first { proximity.depth() } else { proximity.major_depth() };
            depth > limit(*scale)
                && state.wedged.binary_search(pair).is_err()
                && (first || model.contact.interface(*pair, &proximity.contacts[0].anchors).compliance == 0.0)
        };
        if !state.neighbours.iter().any(|neighbours| exceeds(neighbours, &limit)) {
            return Ok(None);
        }
        let mut moved = state.clone();
        // At a loose tolerance, overlap comes back too soon for its last traces to be worth the work.
        let aim = |scale: Scale| limit(scale) * if first || scale.laxity() == 1.0 { 0.01 } else { 0.5 };
        for squeeze in [false, true] {
            for _ in 0..SEPARATING_PASSES {
                if !moved.neighbours.iter().any(|neighbours| exceeds(neighbours, if squeeze { &limit } else { &aim })) {
                    break;
                }
                let progress = self.push_apart(&mut moved, time, squeeze)?;
                let survey = timed(&mut self.phases.collision, || survey_at_rest(&model.contact, &moved.poses, aim));
                (moved.neighbours, moved.deepest) = (survey.neighbours, survey.deepest);
                if !progress {
                    break;
                }
            }
        }
        for neighbours in moved.neighbours.iter().filter(|neighbours| exceeds(neighbours, &limit)) {
            self.report.wedged.push(neighbours.overlap(self.model));
            moved.wedged.push(neighbours.pair);
        }
        moved.wedged.sort_unstable();
        Ok(Some(moved))
    }

    /// One pass. Returns whether it moved anything.
    fn push_apart(&mut self, state: &mut State, time: f64, squeeze: bool) -> Result<bool, StepError> {
        let (model, poses, first) = (self.model, &state.poses[..], time == 0.0);
        let mut rows = Balls::new(&model.contact, poses, |_| Vec3::zeros()).rows(&[], 0.0, |_| [0.0; 2]);
        for row in rows.iter_mut().filter(|row| state.wedged.binary_search(&row.pair).is_err()) {
            row.slack -= row.overlap;
        }
        for Neighbours { pair, proximity, .. } in
            state.neighbours.iter().filter(|own| !model.contact.are_balls(own.pair))
        {
            let kept = if state.wedged.binary_search(pair).is_ok() { proximity.depth() } else { 0.0 };
            let needed = proximity.contacts.iter().filter(|contact| !contact.minor || contact.gap < 0.0);
            rows.extend(
                needed.map(|contact| Row::new(&model.contact, Instants::at_rest(poses), *pair, [contact; 2], kept)),
            );
        }
        let frictionless = Arc::new(Interface::default());
        for row in &mut rows {
            if !(first || row.is_hard()) {
                row.slack = row.slack.max(0.0);
            }
            (row.interface, row.rolls) = (Arc::clone(&frictionless), false);
            if !squeeze {
                row.ignore_deformation();
            }
        }
        rows.retain(|row| !row.is_immovable(poses) && (squeeze || row.pair[0] != row.pair[1]));
        let rows = &rows[..];
        let linkage = Linkage::frozen(&model.mechanism, &self.controls.drives, &state.poses, &state.strain, time)?;
        let mut islands = islands(model.bodies.len(), rows, 0..rows.len(), &linkage);
        islands.retain(|island| island.rows.iter().any(|&row| -rows[row].slack > 0.01 * rows[row].scale.noticeable()));
        let metrics: Vec<_> =
            model.bodies.par_iter().zip(&state.poses).map(|(body, pose)| metric(body, pose, squeeze)).collect();
        let metrics: Vec<Option<Arc<Block>>> = metrics.into_iter().collect::<Result<_, _>>()?;
        let still = vec![Vec3::zeros(); metrics.iter().flatten().map(|block| block.size()).max().unwrap_or(NODES)];
        let (still, linkage) = (&still[..], &linkage);
        let block = |body: usize| metrics[body].clone().expect("islands list free bodies only");
        let task = |island: &Island| {
            // The square keeps the usual tolerance at 1e-8, and lets a loose one be looser still.
            let asked = tolerance(model, island, || false, 0.0);
            let tolerance = if first { 1e-8 } else { (1e4 * asked * asked).clamp(1e-8, 1e-2) };
            let heaviest = island.bodies.iter().map(|&body| model.bodies[body].form.mass()).fold(0.0, f64::max);
            let compliance = SOFTNESS / heaviest;
            Task {
                solver: Solver { tolerance, ..Solver::default() },
                asked,
                law: Law::Coulomb,
                sparing: false,
                duration: 1.0,
                block: Box::new(block),
                contact: Box::new(move |row| Rates {
                    velocity: Vec3::x() * rows[row].slack,
                    compliance,
                    ..Rates::default()
                }),
                tie: Box::new(move |tie, bodies| linkage.constraint(tie, bodies, |body| &still[..block(body).size()])),
                share: Box::new(|_| 1.0),
                counted: false,
            }
        };
        let scene = Scene { model, poses, rows, linkage, rhos: &Default::default(), exported: false };
        let solved =
            timed(&mut self.phases.solver, || Shelf::default().solve((&scene, &islands), &mut self.report, task))?;
        let tangled: Vec<_> = state.neighbours.iter().filter(|own| own.proximity.tangled).map(|own| own.pair).collect();
        let (mut moved, mut places) = (false, Vec::new());
        for (island, solved) in islands.iter().zip(solved) {
            let shift =
                |body: usize| island.bodies.binary_search(&body).map_or(still, |at| solved.effects[at].response());
            let largest =
                |measure: &dyn Fn(&Row) -> f64| island.rows.iter().map(|&row| measure(&rows[row])).fold(0.0, f64::max);
            // A hollow body that fits too tightly would wander about on what it holds, until it slipped off.
            let stuck = largest(&|row| -row.slack - row.velocity(poses, shift).x) > 0.5 * largest(&|row| -row.slack);
            if !squeeze && stuck && island.rows.iter().any(|&row| tangled.binary_search(&rows[row].pair).is_ok()) {
                continue;
            }
            moved |= largest(&|row| row.velocity(poses, shift).x.abs()) > STALLED * largest(&|row| -row.slack);
            for &body in &island.bodies {
                places.push((body, displaced(&model.bodies[body], &poses[body], shift(body))?));
            }
        }
        places.into_iter().for_each(|(body, pose)| state.poses[body] = pose);
        Ok(moved)
    }
}

/// The matrix whose norm a body's displacement is least in.
fn metric(body: &Instance, pose: &Pose, squeeze: bool) -> Result<Option<Arc<Block>>, Error> {
    let (form, shape) = (&body.form, &pose.shape);
    match (&form.solid, form.crossing_time_squared()) {
        _ if form.inertia.is_none() => Ok(None),
        (Some(solid), Some(crossing)) if squeeze => {
            // Stiffness weighs ten times the mass across the body, so the squeeze spreads as it would at rest.
            let blend = Blend { theta: 1.0, rate: 0.0, damping: 0.0 };
            let factors = Tangent { mass: 1.0, stiffness: 10.0 * crossing, blend, tension_only: true };
            Ok(Some(Assembly::new(solid, shape, &shape.deformations, factors).finish(body.restraint.as_ref())?.0))
        }
        (None, _) => Ok(form.inertia.as_ref().map(|inertia| Arc::clone(&inertia.block))),
        _ => rigid_block(shape.mass, shape.inertia).map(Some),
    }
}

fn displaced(body: &Instance, pose: &Pose, shift: &[Vec3]) -> Result<Pose, Error> {
    let form = &body.form;
    let state = if let (Some(solid), Some(_)) = (&form.solid, &body.restraint) {
        Restraint::moved(solid, pose, shift, 1.0)
    } else {
        let shift = pose.shape.in_mean_axes(form, shift.to_vec(), &pose.shape);
        let mut state = BodyState {
            centre: pose.state.centre + pose.axes * shift[LINEAR],
            rotation: pose.state.rotation * UnitQuaternion::from_scaled_axis(shift[ANGULAR]),
            ..pose.state.clone()
        };
        state.displacements.iter_mut().zip(&shift[NODES..]).for_each(|(u, change)| *u += change);
        state
    };
    Some(Pose::new(form, state)).filter(|pose| pose.is_finite()).ok_or(Error::NotFinite)
}
