//! Removing overlap by moving bodies, with no change to their velocities.
//!
//! Each iteration finds the least displacement, weighted by mass, that closes no gap beyond zero. Bodies move rigidly
//! while that helps, and solids are squeezed only where it does not, as in a press fit.

use super::islands::{FactorCache, Island, islands};
use super::task::{Scene, Task};
use super::tolerance::tolerance;
use super::{State, System};
use crate::body::{
    ANGULAR, Assembler, Body, BodyState, CachedState, Dirichlet, LINEAR, Linearization, NODES, rigid_block,
};
use crate::constants::{
    EXACT_AIM, FINEST_SEPARATION, LEAST_SEPARATION, LOOSE_AIM, ROUGHEST_SEPARATION, SEPARATING_ITERATIONS,
    SEPARATION_FACTOR, SOFTNESS, STUCK_SHARE,
};
use crate::contact::{Balls, ContactResult, ContactRow, Interface, Lengths, Manifold, Pair, Rates, query_again, span};
use crate::joint::ConstraintSet;
use crate::model::Model;
use crate::report::timed;
use crate::{StepError, Vec3};
use flexcone_cone::{Law, Solver};
use flexcone_element::{Blend, Tangent};
use flexcone_sparse::{Block, Error};
use nalgebra::UnitQuaternion;
use rayon::prelude::*;
use std::sync::Arc;

/// At a loose tolerance, overlap comes back too soon for its last traces to be worth the work.
pub(crate) fn separation_aim(scale: Lengths) -> f64 {
    if scale.slop() == 1.0 { EXACT_AIM } else { LOOSE_AIM }
}

/// The square keeps the usual tolerance at 1e-8, and lets a loose one be looser still.
pub(crate) fn separation_tolerance(asked: f64) -> f64 {
    (SEPARATION_FACTOR * asked * asked).clamp(FINEST_SEPARATION, ROUGHEST_SEPARATION)
}

impl System<'_> {
    /// `None` if nothing overlaps enough to matter. The first step removes all the overlap that the deck has.
    pub fn separate(&mut self, state: &State, time: f64) -> Result<Option<State>, StepError> {
        let (model, first) = (self.model, time == 0.0);
        let limit =
            |scale: Lengths| if first { scale.noticeable() } else { model.contact.stabilization.tolerated(scale) };
        let exceeds = |manifold: &Manifold, limit: &dyn Fn(Lengths) -> f64| {
            let Manifold { pair, scale, proximity, .. } = manifold;
            let excess = proximity.excess(first) - limit(*scale);
            excess > 0.0 && excess > deflection(model, state, *pair) && state.interferences.binary_search(pair).is_err()
        };
        if !state.manifolds.iter().any(|manifold| exceeds(manifold, &limit)) {
            return Ok(None);
        }
        let mut moved = state.clone();
        moved
            .manifolds
            .iter_mut()
            .for_each(|manifold| manifold.found_at(manifold.pair.map(|body| &state.bodies[body])));
        let aim = |scale: Lengths| limit(scale) * if first { EXACT_AIM } else { separation_aim(scale) };
        for squeeze in [false, true] {
            for _ in 0..SEPARATING_ITERATIONS {
                if !moved.manifolds.iter().any(|manifold| exceeds(manifold, if squeeze { &limit } else { &aim })) {
                    break;
                }
                let progress = self.push_apart(&mut moved, time, squeeze)?;
                // The deck's own overlap goes to its last digits.
                let earlier = if first { Vec::new() } else { std::mem::take(&mut moved.manifolds) };
                let query =
                    timed(&mut self.phases.collision, || query_again(&model.contact, &moved.bodies, aim, earlier));
                (moved.manifolds, moved.deepest) = (query.manifolds, query.deepest);
                if !progress {
                    break;
                }
            }
        }
        // A squeeze that waits is tried again.
        let stays = |manifold: &&Manifold| exceeds(manifold, &limit) && (first || !may_wait(manifold));
        for manifold in moved.manifolds.iter().filter(stays) {
            self.report.interferences.push(manifold.overlap(self.model));
            moved.interferences.push(manifold.pair);
        }
        moved.interferences.sort_unstable();
        Ok(Some(moved))
    }

    /// One iteration. Returns whether it moved anything.
    fn push_apart(&mut self, state: &mut State, time: f64, squeeze: bool) -> Result<bool, StepError> {
        let (model, states, first) = (self.model, &state.bodies[..], time == 0.0);
        let mut rows = Balls::new(&model.contact, states, |_| Vec3::zeros()).rows(&[], 0.0, |_| [0.0; 2], None);
        for row in rows.iter_mut().filter(|row| state.interferences.binary_search(&row.pair).is_err()) {
            row.gap -= row.overlap;
        }
        for Manifold { pair, proximity, scale, .. } in
            state.manifolds.iter().filter(|manifold| !model.contact.are_balls(manifold.pair))
        {
            let kept = if state.interferences.binary_search(pair).is_ok() { proximity.depth() } else { 0.0 };
            let needed = proximity
                .contacts
                .iter()
                .filter(|contact| !contact.minor || contact.gap + contact.on_faces.tolerated < 0.0)
                // What a loose tolerance leaves is less than the core, and so is the motion that removes it.
                .filter(|contact| first || scale.slop() == 1.0 || contact.gap < scale.core_depth());
            rows.extend(needed.map(|contact| {
                ContactRow::new(&model.contact, Linearization::at_rest(states), *pair, [contact; 2], kept)
            }));
        }
        let frictionless = Arc::new(Interface::default());
        for row in &mut rows {
            if !row.is_hard() {
                row.gap = (row.gap + deflection(model, state, row.pair)).min(row.gap.max(0.0));
            }
            (row.interface, row.rolls, row.spins) = (Arc::clone(&frictionless), false, false);
            if !squeeze {
                row.ignore_deformation();
            }
        }
        rows.retain(|row| !row.is_immovable(states) && (squeeze || row.pair[0] != row.pair[1]));
        let rows = &rows[..];
        let constraints =
            ConstraintSet::frozen(&model.mechanism, &self.controls.drives, &state.bodies, &state.joint_state, time)?;
        let mut islands = islands(model.bodies.len(), rows, 0..rows.len(), &constraints);
        islands
            .retain(|island| island.rows.iter().any(|&row| -rows[row].gap > EXACT_AIM * rows[row].scale.noticeable()));
        let metrics: Vec<_> =
            model.bodies.par_iter().zip(&state.bodies).map(|(body, cached)| metric(body, cached, squeeze)).collect();
        let metrics: Vec<Option<Arc<Block>>> = metrics.into_iter().collect::<Result<_, _>>()?;
        let still = vec![Vec3::zeros(); metrics.iter().flatten().map(|block| block.size()).max().unwrap_or(NODES)];
        let (still, constraints) = (&still[..], &constraints);
        let block = |body: usize| metrics[body].clone().expect("islands list free bodies only");
        let task = |island: &Island| {
            let asked = tolerance(model, island);
            let tolerance = separation_tolerance(if first { 0.0 } else { asked });
            let heaviest = island.bodies.iter().map(|&body| model.bodies[body].def.mass()).fold(0.0, f64::max);
            let compliance = SOFTNESS / heaviest;
            Task {
                solver: Solver { tolerance, ..Solver::default() },
                asked,
                law: Law::Coulomb,
                sparing: false,
                duration: 1.0,
                block: Box::new(block),
                contact: Box::new(move |row| Rates {
                    velocity: Vec3::x() * rows[row].gap,
                    compliance,
                    ..Rates::default()
                }),
                joint_row: Box::new(move |joint_row, bodies| {
                    constraints.constraint(joint_row, bodies, |body| &still[..block(body).size()])
                }),
                share: Box::new(|_| 1.0),
                mass_scale: Box::new(|_| 1.0),
                counted: false,
            }
        };
        let scene = Scene { model, states, rows, constraints, rhos: &Default::default(), exported: false };
        let solved =
            timed(&mut self.phases.solver, || FactorCache::default().solve(&scene, &islands, &mut self.report, task))?;
        let tangled: Vec<_> = state
            .manifolds
            .iter()
            .filter(|manifold| manifold.proximity.tangled)
            .map(|manifold| manifold.pair)
            .collect();
        let (mut moved, mut places) = (false, Vec::new());
        for (island, solved) in islands.iter().zip(solved) {
            let shift =
                |body: usize| island.bodies.binary_search(&body).map_or(still, |at| solved.effects[at].response());
            let largest = |measure: &dyn Fn(&ContactRow) -> f64| {
                island.rows.iter().map(|&row| measure(&rows[row])).fold(0.0, f64::max)
            };
            // A hollow body that fits too tightly would wander about on what it holds, until it slipped off.
            let stuck =
                largest(&|row| -row.gap - row.velocity(states, shift).x) > STUCK_SHARE * largest(&|row| -row.gap);
            let fits = |row: &ContactRow| tangled.binary_search(&row.pair).is_ok() || row.is_mortar();
            if !squeeze && stuck && island.rows.iter().any(|&row| fits(&rows[row])) {
                continue;
            }
            let shifted = island.bodies.iter().filter(|&&body| shift(body).iter().any(|part| *part != Vec3::zeros()));
            let place = |&body: &usize| Ok((body, displaced(&model.bodies[body], &states[body], shift(body))?));
            let own: Vec<_> = shifted.map(place).collect::<Result<_, Error>>()?;
            if squeeze && !first && should_wait(model, state, island, &own, largest(&|row| -row.gap)) {
                continue;
            }
            moved |= largest(&|row| row.velocity(states, shift).x.abs()) > LEAST_SEPARATION * largest(&|row| -row.gap);
            places.extend(own);
        }
        places.into_iter().for_each(|(body, cached)| state.bodies[body] = cached);
        Ok(moved)
    }
}

/// The most of a pair's overlap that compliance explains. A spring with no history, as from a GPU, takes it all.
fn deflection(model: &Model, state: &State, pair: Pair) -> f64 {
    let results = &state.contact_results[span(&state.contact_results, pair, |result| result.bodies)];
    let takes_all = |result: &ContactResult| {
        result.deflection == 0.0 && (state.memory.length == 0.0 || pair.iter().any(|&body| model.bodies.is_grain(body)))
    };
    let springs =
        results.iter().filter(|result| result.is_loaded() && result.interface(&model.contact).compliance > 0.0);
    springs.map(|result| if takes_all(result) { f64::INFINITY } else { result.deflection }).fold(0.0, f64::max)
}

/// Whether it is a solid's overlap with itself, and within the error of a mesh.
fn may_wait(Manifold { pair, scale, proximity, .. }: &Manifold) -> bool {
    pair[0] == pair[1] && proximity.excess(false) < scale.minor_allowances()[1]
}

/// Whether a squeeze to these `places` may wait, and would store more than the accuracy and the work of the contact forces
/// over twice the `depth` explain. It does across a crease, whose sides are levers.
fn should_wait(model: &Model, state: &State, island: &Island, places: &[(usize, CachedState)], depth: f64) -> bool {
    let is_own = |pair: &Pair| pair.iter().any(|body| island.bodies.binary_search(body).is_ok());
    let elastic = |body: &usize| state.bodies[*body].shape.elastic_energy;
    let stored: f64 = places.iter().map(|(body, to)| to.shape.elastic_energy - elastic(body)).sum();
    let results = state.contact_results.iter().filter(|result| is_own(&result.bodies));
    let work = 2.0 * depth * results.map(|result| result.force.dot(&result.normal)).sum::<f64>();
    let is_deep =
        |manifold: &&Manifold| manifold.proximity.excess(false) > model.contact.stabilization.tolerated(manifold.scale);
    let mut deep = state.manifolds.iter().filter(|manifold| is_own(&manifold.pair)).filter(is_deep);
    stored > model.accuracy * island.bodies.iter().map(elastic).sum::<f64>() + work && deep.all(may_wait)
}

/// The matrix whose norm a body's displacement is least in.
fn metric(body: &Body, cached: &CachedState, squeeze: bool) -> Result<Option<Arc<Block>>, Error> {
    let (def, shape) = (&body.def, &cached.shape);
    match (&def.solid, def.crossing_time_squared()) {
        _ if def.inertia.is_none() => Ok(None),
        (Some(solid), Some(crossing)) if squeeze => {
            // Stiffness weighs ten times the mass across the body, so the squeeze spreads as it would at rest.
            let blend = Blend { implicit: 1.0, rate: 0.0, damping: 0.0 };
            let factors = Tangent { mass: 1.0, stiffness: 10.0 * crossing, blend, tension_only: true };
            Ok(Some(
                Assembler::new(solid, shape, &shape.deformations, factors)
                    .finish(body.dirichlet.as_ref(), Solver::default().tolerance)?
                    .0,
            ))
        }
        (None, _) => Ok(def.inertia.as_ref().map(|inertia| Arc::clone(&inertia.block))),
        _ => rigid_block(shape.mass, shape.inertia).map(Some),
    }
}

fn displaced(body: &Body, cached: &CachedState, shift: &[Vec3]) -> Result<CachedState, Error> {
    let def = &body.def;
    let state = if let (Some(solid), Some(_)) = (&def.solid, &body.dirichlet) {
        Dirichlet::moved(solid, cached, shift, 1.0)
    } else {
        let shift = cached.shape.in_mean_axes(def, shift.to_vec(), &cached.shape);
        let mut state = BodyState {
            centre: cached.state.centre + cached.axes * shift[LINEAR],
            rotation: cached.state.rotation * UnitQuaternion::from_scaled_axis(shift[ANGULAR]),
            ..cached.state.clone()
        };
        state.displacements.iter_mut().zip(&shift[NODES..]).for_each(|(u, change)| *u += change);
        state
    };
    Some(CachedState::new(def, state)).filter(|cached| cached.is_finite()).ok_or(Error::NotFinite)
}
