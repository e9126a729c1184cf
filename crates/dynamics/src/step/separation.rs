//! Removing overlap by moving bodies, with no change to their velocities.
//!
//! Each pass finds the least displacement, weighted by mass, that closes no gap beyond zero. Bodies move rigidly
//! while that helps, and solids are squeezed only where it does not, as in a press fit.

use super::islands::{Island, Shelf, Task, islands};
use super::{State, Stepper};
use crate::Vec3;
use crate::body::{ANGULAR, Assembly, BodyState, LINEAR, NODES, Pose, Restraint, rigid_block};
use crate::contact::{Neighbours, Row, survey_at_rest};
use crate::joint::Linkage;
use crate::model::Instance;
use crate::report::{out_of_range, timed};
use flexcone_fem::{Blend, Tangent};
use flexcone_solver::{Block, Error, Law, Solver};
use nalgebra::UnitQuaternion;
use rayon::prelude::*;
use std::sync::Arc;

const MOST_PASSES: usize = 40;
/// The rows' compliance, relative to the heavier body's. It gives wedged bodies a solution too.
const SOFTNESS: f64 = 1e-4;
/// Passes end once they move the contacts by less than this fraction of the overlap.
const STALLED: f64 = 0.01;

impl Stepper<'_> {
    /// `None` if nothing overlaps enough to matter. The `first` step removes all the overlap that the deck has.
    pub(super) fn separate(&mut self, state: &State, first: bool) -> Result<Option<State>, String> {
        let exceeds = |neighbours: &Neighbours, fraction: f64| {
            let Neighbours { pair, scale, proximity, .. } = neighbours;
            let excess = if first {
                proximity.depth() / scale.noticeable()
            } else {
                proximity.major_depth() / scale.excessive()
            };
            excess > fraction && state.wedged.binary_search(pair).is_err()
        };
        if !state.neighbours.iter().any(|neighbours| exceeds(neighbours, 1.0)) {
            return Ok(None);
        }
        let mut moved = state.clone();
        for squeeze in [false, true] {
            for _ in 0..MOST_PASSES {
                let fraction = if squeeze { 1.0 } else { 0.01 };
                if !moved.neighbours.iter().any(|neighbours| exceeds(neighbours, fraction))
                    || !self.push_apart(&mut moved, squeeze)?
                {
                    break;
                }
            }
        }
        for neighbours in moved.neighbours.iter().filter(|neighbours| exceeds(neighbours, 1.0)) {
            self.report.wedged.push(neighbours.overlap(self.model));
            moved.wedged.push(neighbours.pair);
        }
        moved.wedged.sort_unstable();
        Ok(Some(moved))
    }

    /// One pass. Returns whether it moved anything.
    fn push_apart(&mut self, state: &mut State, squeeze: bool) -> Result<bool, String> {
        let model = self.model;
        let mut rows = Vec::new();
        for Neighbours { pair, proximity, .. } in &state.neighbours {
            let kept = if state.wedged.binary_search(pair).is_ok() { proximity.depth() } else { 0.0 };
            let needed = proximity.contacts.iter().filter(|contact| !contact.minor || contact.gap < 0.0);
            rows.extend(needed.map(|contact| Row::new(model, &state.poses, *pair, *contact, kept)));
        }
        for row in &mut rows {
            row.interface.friction = 0.0;
            if !squeeze {
                row.ignore_deformation();
            }
        }
        rows.retain(|row| !row.is_immovable() && (squeeze || row.pair[0] != row.pair[1]));
        let time = self.steps_taken as f64 * model.step;
        let linkage = Linkage::frozen(model, &self.controls.drives, &state.poses, &state.strain, time)?;
        let mut islands = islands(model.bodies.len(), &rows, 0..rows.len(), &linkage);
        islands.retain(|island| island.rows.iter().any(|&row| -rows[row].slack > 0.01 * rows[row].scale.noticeable()));
        let metrics: Vec<_> =
            model.bodies.par_iter().zip(&state.poses).map(|(body, pose)| metric(body, pose, squeeze)).collect();
        let metrics: Vec<Option<Arc<Block>>> = metrics.into_iter().collect::<Result<_, _>>().map_err(out_of_range)?;
        let still = vec![Vec3::zeros(); metrics.iter().flatten().map(|block| block.size()).max().unwrap_or(NODES)];
        let task = |island: &Island| {
            let heaviest = island.bodies.iter().map(|&body| model.bodies[body].form.mass()).fold(0.0, f64::max);
            let constraint = |row: usize| flexcone_solver::Constraint {
                compliance: Vec3::repeat(SOFTNESS / heaviest),
                ..rows[row].constraint(&island.bodies, Vec3::x() * rows[row].slack, 1.0)
            };
            let block = |body: usize| metrics[body].clone().expect("islands list free bodies only");
            let tie = |tie: usize| linkage.constraint(tie, &island.bodies, |body| &still[..block(body).size()]);
            let solver = Solver { tolerance: 1e-8, ..Solver::default() };
            Task { problem: island.problem(Law::Coulomb, block, (constraint, tie)), solver, start: Default::default() }
        };
        let solved = timed(&mut self.phases.solver, || Shelf::default().solve(&islands, &mut self.report, task))
            .map_err(out_of_range)?;
        let tangled: Vec<_> = state.neighbours.iter().filter(|own| own.proximity.tangled).map(|own| own.pair).collect();
        let mut moved = false;
        for (island, solved) in islands.iter().zip(solved) {
            let shift = |body: usize| island.bodies.binary_search(&body).map_or(&still[..], |at| &solved.responses[at]);
            let largest =
                |measure: &dyn Fn(&Row) -> f64| island.rows.iter().map(|&row| measure(&rows[row])).fold(0.0, f64::max);
            // A hollow body that fits too tightly would wander about on what it holds, until it slipped off.
            let stuck = largest(&|row| -row.slack - row.velocity(shift).x) > 0.5 * largest(&|row| -row.slack);
            if !squeeze && stuck && island.rows.iter().any(|&row| tangled.binary_search(&rows[row].pair).is_ok()) {
                continue;
            }
            moved |= largest(&|row| row.velocity(shift).x.abs()) > STALLED * largest(&|row| -row.slack);
            for &body in &island.bodies {
                state.poses[body] =
                    displaced(&model.bodies[body], &state.poses[body], shift(body)).map_err(out_of_range)?;
            }
        }
        state.neighbours = timed(&mut self.phases.collision, || survey_at_rest(model, &state.poses));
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
            let blend = Blend { theta: 1.0, rate: 0.0 };
            let factors = Tangent { mass: 1.0, stiffness: 10.0 * crossing, blend, tension_only: true };
            Ok(Some(Assembly::new(solid, shape, &shape.deformations, factors).finish(body.restraint.as_ref())?.0))
        }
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
    Some(Pose::new(form, state)).filter(|pose| pose.is_finite(form)).ok_or(Error::NotFinite)
}
