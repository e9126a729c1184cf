//! A model's bed of spheres while it is on a GPU. In the `State` of the rest of the model, those spheres are absent.

mod layout;
mod transfer;

pub use flexcone_gpu::bed::Totals;
pub use flexcone_gpu::{DeviceError, Gpu};
pub use layout::Layout;

use crate::body::CachedState;
use crate::contact::{ContactResult, Lengths, query_at_rest};
use crate::model::{Model, Reading};
use crate::report::ConvergenceFailure;
use crate::step::{Forces, State};
use crate::{Phases, Report, Vec3};
use flexcone_collision::{Bounds, Collider, merge};
use flexcone_gpu::bed::{Contact, Corners, Sphere, WALL};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Spheres in one task.
const CHUNK: usize = 4096;

pub struct Bed {
    layout: Arc<Layout>,
    pub device: flexcone_gpu::bed::Bed,
    /// For each sphere, now and before the last step.
    present: Vec<bool>,
    were_present: Vec<bool>,
}

/// All that comes back from the device after a step.
#[derive(Debug, Default)]
pub struct Output {
    pub totals: Totals,
    pub deepest: f64,
    /// The elastic energy of compliant contacts.
    pub stored: f64,
    /// For each body with a probe, the force of the bed's contacts, and for a sphere its state.
    pub probed: BTreeMap<usize, (Vec3, Option<CachedState>)>,
}

/// A bed as it was fetched.
pub struct Lists {
    layout: Arc<Layout>,
    spheres: Vec<Sphere>,
    contacts: Vec<Contact>,
}

fn corners(bounds: Bounds) -> Corners {
    [bounds.min.into(), bounds.max.into()]
}

impl Layout {
    /// Whether a step from this state may stay on the device. Where this says no, so would the device, or it could
    /// not have made the state. So a resumed run takes the same path.
    pub fn admits(&self, state: &State, is_first: bool) -> bool {
        let mut manifolds = state.manifolds.iter().filter(|manifold| self.touches(&manifold.pair));
        let moving = self.others.iter().filter_map(|&body| state.bodies[body].collider.bounds());
        let boxes: Vec<Bounds> = moving.chain(self.obstacles.iter().copied()).collect();
        let is_clear = |&body: &usize| {
            state.bodies[body].collider.bounds().is_none_or(|own| !boxes.iter().any(|other| other.meets(&own)))
        };
        !state.interferences.iter().any(|pair| self.touches(pair))
            && !manifolds.any(|near| is_first && near.proximity.excess(true) > near.scale.noticeable())
            && self.bodies.par_iter().with_min_len(CHUNK).all(is_clear)
    }

    /// Boxes that hold the other bodies throughout a step of the length `h`.
    pub fn obstacles(&self, [start, end]: [&State; 2], h: f64) -> Vec<Corners> {
        let swept = |cached: &CachedState| {
            let bounds = cached.collider.bounds()?;
            let radius = (bounds.max - cached.state.centre).sup(&(cached.state.centre - bounds.min)).norm();
            let turning = (h * cached.angular_velocity().norm()).min(1.0) * radius;
            let travel = h * (cached.state.velocity.norm() + cached.fastest_deformation()) + turning;
            Some(bounds.grown(travel + Lengths::reach(cached.collider.thickness())))
        };
        let of_body = |&body: &usize| {
            [start, end].iter().filter_map(|state| swept(&state.bodies[body])).reduce(|a, b| a.merged(&b))
        };
        self.others.iter().filter_map(of_body).chain(self.obstacles.iter().copied()).map(corners).collect()
    }

    /// The state of the rest of the model.
    pub fn without_spheres(&self, whole: &State) -> State {
        let mut rest = whole.clone();
        self.take_out(&mut rest, self.bodies.iter().copied());
        rest.manifolds.retain(|manifold| !self.touches(&manifold.pair));
        rest.contact_results.retain(|result| !self.touches(&result.bodies));
        rest.contact_results.shrink_to_fit();
        rest.rhos.retain(|&body, _| !self.holds(body));
        if !self.has_others() {
            (rest.deepest, rest.stored, rest.steady) = (0.0, 0.0, false);
        }
        rest
    }

    fn take_out(&self, state: &mut State, bodies: impl Iterator<Item = usize>) {
        let nothing = Arc::new(Collider::Compound(Vec::new()));
        for body in bodies.filter(|&body| self.holds(body)) {
            (state.bodies[body].state.present, state.bodies[body].collider) = (false, Arc::clone(&nothing));
        }
    }
}

impl Bed {
    pub fn upload(layout: Arc<Layout>, state: &State) -> Result<Self, DeviceError> {
        let spheres: Vec<_> =
            layout.bodies.iter().map(|&body| layout.sphere(body, &state.bodies[body].state)).collect();
        let contacts = layout.contacts(&state.contact_results);
        let device = flexcone_gpu::bed::Bed::new(Gpu::shared()?, &layout.scene, &spheres, &contacts)?;
        let present = spheres.iter().map(|sphere| sphere.present != 0).collect();
        Ok(Self { layout, device, present, were_present: Vec::new() })
    }

    /// Takes the step `step`, counted from zero, and then works the sinks and sources. `rest` has taken it already, from
    /// `start` if it moves, and gets the bed's entries in its ledger. `None` if the step needs the CPU. Then, and on an
    /// error, the bed is as it was.
    pub fn step(
        &mut self,
        model: &Model,
        step: u64,
        obstacles: &[Corners],
        (start, rest): (Option<&State>, &mut State),
        (report, phases): (&mut Report, &mut Phases),
    ) -> Result<Option<Output>, DeviceError> {
        let Some(taken) = self.device.step(obstacles)? else { return Ok(None) };
        self.were_present.clone_from(&self.present);
        (phases.collision, phases.solver) =
            (phases.collision + taken.collision_seconds, phases.solver + taken.solver_seconds);
        report.iterations += taken.iterations;
        (report.newton_iterations, report.substeps) = (report.newton_iterations + taken.solves, report.substeps.max(1));
        report.error = report.error.max(taken.error);
        if taken.error > self.layout.scene.settings.solver.tolerance {
            report.convergence_failure.get_or_insert(ConvergenceFailure::Solver);
        }
        rest.ledger.dissipated += taken.dissipated;
        let output = crate::report::timed(&mut phases.update, || {
            self.apply_flows(model, step, start, rest)?;
            let (totals, probed) = (self.device.totals()?, self.probe(model)?);
            let sum =
                totals.kinetic + totals.potential + totals.angular_momentum.sum() + taken.dissipated + taken.stored;
            Ok(sum.is_finite().then_some(Output { totals, deepest: taken.deepest, stored: taken.stored, probed }))
        });
        if !matches!(output, Ok(Some(_))) {
            self.undo();
        }
        output
    }

    /// Takes back the step that has just been taken.
    pub fn undo(&mut self) {
        self.device.undo();
        std::mem::swap(&mut self.present, &mut self.were_present);
    }

    /// The spheres in each zone join the rest for a moment, so that its rule is that of the CPU.
    fn apply_flows(
        &mut self,
        model: &Model,
        step: u64,
        start: Option<&State>,
        rest: &mut State,
    ) -> Result<(), DeviceError> {
        let layout = &*self.layout;
        for (index, flow) in model.flows.iter().enumerate().filter(|(_, flow)| model.open_span(flow, step).is_some()) {
            let near = self.device.pick(corners(flow.zone.bounds()))?;
            let mut origins = BTreeMap::new();
            for [first, last] in &near {
                let (body, cached) = layout.state(model, last);
                origins.insert(body, first.centre.into());
                rest.bodies[body] = cached;
            }
            let of_rest = |body: usize| start.map_or_else(Vec3::zeros, |start| start.bodies[body].state.centre);
            let origin = |body: usize| origins.get(&body).copied().unwrap_or_else(|| of_rest(body));
            let is_elsewhere = |body: usize| layout.holds(body) && self.present[layout.places[body] as usize];
            let passed = rest.apply_flow(model, index, step, origin, is_elsewhere);
            let spheres = passed.iter().filter(|&&body| layout.holds(body));
            let spheres: Vec<_> = spheres.map(|&body| layout.sphere(body, &rest.bodies[body].state)).collect();
            layout.take_out(rest, origins.into_keys().chain(passed));
            spheres.iter().for_each(|sphere| self.present[sphere.index as usize] = sphere.present != 0);
            self.device.put(&spheres)?;
        }
        Ok(())
    }

    fn probe(&mut self, model: &Model) -> Result<BTreeMap<usize, (Vec3, Option<CachedState>)>, DeviceError> {
        let (layout, readings) = (&*self.layout, model.probes.iter().map(|probe| &probe.reading));
        let bodies: Vec<usize> = readings
            .filter_map(|reading| if let Reading::Point(body, _) = reading { Some(*body) } else { None })
            .collect();
        let name = |&body: &usize| if layout.holds(body) { layout.places[body] } else { WALL + body as u32 };
        let forces = self.device.forces_on(&bodies.iter().map(name).collect::<Vec<_>>())?;
        let reading = |(body, force): (usize, Vec3)| {
            let sphere = layout.holds(body).then(|| self.device.sphere(layout.places[body] as usize)).transpose()?;
            Ok((body, (force, sphere.map(|sphere| layout.state(model, &sphere).1))))
        };
        bodies.into_iter().zip(forces).map(reading).collect()
    }

    pub fn download(&mut self) -> Result<Lists, DeviceError> {
        let (spheres, contacts) = self.device.download()?;
        Ok(Lists { layout: Arc::clone(&self.layout), spheres, contacts })
    }
}

impl Lists {
    /// The state and the forces of the whole model, given those of the rest.
    pub fn joined(self, model: &Model, rest: (&State, &Forces), output: &Output) -> (State, Forces) {
        let Self { layout, spheres, contacts } = self;
        let (mut state, mut forces) = (rest.0.clone(), rest.1.clone());
        let states: Vec<_> = spheres.par_iter().with_min_len(CHUNK).map(|sphere| layout.state(model, sphere)).collect();
        states.into_iter().for_each(|(body, cached)| state.bodies[body] = cached);
        let result = |contact| (layout.result(contact, &spheres), Contact::is_gone(contact));
        let mut results: Vec<(ContactResult, bool)> = contacts.par_iter().with_min_len(CHUNK).map(result).collect();
        drop(contacts);
        let key = |result: &ContactResult| (result.bodies, result.identity());
        results.par_sort_by_key(|(result, _)| key(result));
        for (ContactResult { bodies, force, .. }, _) in &results {
            forces.contacts[bodies[0]] += force;
            forces.contacts[bodies[1]] -= force;
        }
        let results: Vec<_> =
            results.into_iter().filter_map(|(result, is_gone)| (!is_gone).then_some(result)).collect();
        forces.contact_results.iter_mut().for_each(|means| merge(means, results.clone(), key));
        merge(&mut state.contact_results, results, key);
        let mut near =
            query_at_rest(&model.contact, &state.bodies, |scale| model.contact.stabilization.tolerated(scale))
                .manifolds;
        near.retain(|manifold| layout.touches(&manifold.pair));
        merge(&mut state.manifolds, near, |manifold| manifold.pair);
        (state.deepest, state.stored) = (state.deepest.max(output.deepest), state.stored + output.stored);
        (state, forces)
    }
}
