//! Bodies that sinks take out and sources bring in, at the end of a step.

use super::State;
use crate::Vec3;
use crate::body::{BodyState, CachedState};
use crate::contact::Lengths;
use crate::model::{Flow, Model, Source, random_turn};
use flexcone_collision::{Bounds, near};

/// The places that a source tries for one body.
const TRIES: usize = 30;

/// What has passed a sink or a source since time zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Counters {
    pub count: u64,
    pub mass: f64,
    /// The bodies that were due from a source, but had no spare copy or found no room.
    pub blocked: u64,
}

impl Model {
    /// The part of the step `step`, counted from zero, in which a flow is open.
    pub(crate) fn open_span(&self, flow: &Flow, step: u64) -> Option<[f64; 2]> {
        let [start, end] = [0.0, 1.0].map(|share| self.stage().time(step, share).clamp(flow.open[0], flow.open[1]));
        (start != end).then_some([start, end])
    }
}

impl State {
    /// `step` counts from zero, and began in the state `start`.
    pub fn apply_flows(&mut self, model: &Model, step: u64, start: &Self) {
        let origin = |body: usize| start.bodies[body].state.centre;
        (0..model.flows.len()).for_each(|index| _ = self.apply_flow(model, index, step, origin, |_| false));
    }

    /// Returns the bodies that passed. Each began the step at its `origin`. One that `is_elsewhere` is absent here,
    /// but not from the model.
    pub(crate) fn apply_flow(
        &mut self,
        model: &Model,
        index: usize,
        step: u64,
        origin: impl Fn(usize) -> Vec3,
        is_elsewhere: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let flow = &model.flows[index];
        let Some(span) = model.open_span(flow, step) else { return Vec::new() };
        let passed = match &flow.source {
            None => self.drain(model, flow, origin),
            Some(source) => {
                let [before, after] = span.map(|time| (source.rate * (time - flow.open[0]) + 1e-9).floor());
                let due = (after - before) as usize;
                let mut rng = fastrand::Rng::with_seed(step.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ index as u64);
                let waits = |&body: &usize| due > 0 && !is_elsewhere(body) && !self.bodies[body].state.present;
                let mut waiting: Vec<usize> = flow.bodies.iter().copied().filter(waits).collect();
                rng.shuffle(&mut waiting);
                waiting.truncate(due);
                // Large ones find room less easily, so they go first.
                let radius = |body: usize| model.bodies[body].def.boundary.radius();
                waiting.sort_by(|&a, &b| radius(b).total_cmp(&radius(a)));
                let placed = self.insert(model, flow, source, waiting, rng);
                let blocked = &mut self.flows[index].blocked;
                *blocked = blocked.saturating_add((due - placed.len()) as u64);
                placed
            }
        };
        let energy =
            |&body: &usize| self.bodies[body].energies(&model.bodies[body].def, &model.gravity).iter().sum::<f64>();
        self.ledger.work += passed.iter().map(energy).sum::<f64>() * if flow.source.is_some() { 1.0 } else { -1.0 };
        self.flows[index].count += passed.len() as u64;
        self.flows[index].mass += passed.iter().map(|&body| model.bodies[body].def.mass()).sum::<f64>();
        passed
    }

    fn drain(&mut self, model: &Model, flow: &Flow, origin: impl Fn(usize) -> Vec3) -> Vec<usize> {
        let enters = |&body: &usize| {
            let state = &self.bodies[body].state;
            state.present && flow.zone.meets([origin(body), state.centre])
        };
        let taken: Vec<usize> = flow.bodies.iter().copied().filter(enters).collect();
        for &body in &taken {
            let state = BodyState { present: false, ..self.bodies[body].state.clone() };
            self.bodies[body] = CachedState::new(&model.bodies[body].def, state);
        }
        if !taken.is_empty() {
            let stays = |pair: &[usize; 2]| pair.iter().all(|body| taken.binary_search(body).is_err());
            self.contact_results.retain(|result| stays(&result.bodies));
            self.manifolds.retain(|manifold| stays(&manifold.pair));
            self.interferences.retain(stays);
        }
        taken
    }

    /// Places those of the `waiting` bodies that find room, each out of reach of all others, so that no manifolds change.
    fn insert(
        &mut self,
        model: &Model,
        flow: &Flow,
        source: &Source,
        mut waiting: Vec<usize>,
        mut rng: fastrand::Rng,
    ) -> Vec<usize> {
        if waiting.is_empty() {
            return waiting;
        }
        let reach = |cached: &CachedState| Lengths::reach(cached.collider.thickness());
        let bounds = |cached: &CachedState| {
            let extent = cached.collider.bounds().filter(|_| cached.collider.planes().next().is_none());
            extent.map(|extent| extent.grown(reach(cached)))
        };
        let largest = waiting.iter().map(|&body| model.bodies[body].def.boundary.radius()).fold(0.0, f64::max);
        let mut around = Grid::new(flow.zone.bounds(), 2.0 * largest, waiting.len());
        let present = self.bodies.iter().enumerate().filter(|(_, cached)| cached.state.present);
        present.for_each(|(body, cached)| around.add(body, bounds(cached)));
        waiting.retain(|&body| {
            let def = &model.bodies[body].def;
            let place = |_| {
                let centre = flow.zone.random_point(def.boundary.radius(), &mut rng);
                let state = BodyState::new(def, centre, random_turn(&mut rng), source.velocity, Default::default());
                CachedState::new(def, state)
            };
            let is_clear = |cached: &CachedState| {
                let extent = cached.collider.bounds().unwrap_or(flow.zone.bounds());
                around.meeting(extent).all(|other| {
                    let pair = [&*cached.collider, &self.bodies[other].collider];
                    near(pair, Lengths::new(&model.contact, [body, other], pair).margins()).contacts.is_empty()
                })
            };
            let Some(cached) = (0..TRIES).map(place).find(is_clear) else { return false };
            around.add(body, bounds(&cached));
            self.bodies[body] = cached;
            true
        });
        waiting
    }
}

/// The bodies that reach into a zone, by its cells.
struct Grid {
    zone: Bounds,
    side: f64,
    counts: [usize; 3],
    cells: Vec<Vec<(usize, Bounds)>>,
    unbounded: Vec<usize>,
}

impl Grid {
    /// Its cells are no finer than `side`, nor many more than are worth making for so many `searches`.
    fn new(zone: Bounds, mut side: f64, searches: usize) -> Self {
        let (size, most) = (zone.max - zone.min, (TRIES * searches) as f64);
        side = side.max(size.max() / most).max(f64::MIN_POSITIVE);
        let counts = |side: f64| size.map(|length| (length / side).floor().clamp(1.0, most));
        while counts(side).product() > most {
            side *= 2.0;
        }
        let counts: [usize; 3] = counts(side).map(|count| count as usize).into();
        Self { zone, side, counts, cells: vec![Vec::new(); counts.iter().product()], unbounded: Vec::new() }
    }

    /// Those at the rim reach on without end.
    fn cells_under(&self, bounds: &Bounds) -> impl Iterator<Item = usize> + use<> {
        let place = |x: f64, axis: usize| (((x - self.zone.min[axis]) / self.side) as usize).min(self.counts[axis] - 1);
        let [xs, ys, zs] = [0, 1, 2].map(|axis| place(bounds.min[axis], axis)..=place(bounds.max[axis], axis));
        let [width, depth, _] = self.counts;
        let rows = zs.flat_map(move |z| ys.clone().map(move |y| (z * depth + y) * width));
        rows.flat_map(move |row| xs.clone().map(move |x| row + x))
    }

    fn add(&mut self, body: usize, bounds: Option<Bounds>) {
        match bounds {
            None => self.unbounded.push(body),
            Some(bounds) if bounds.meets(&self.zone) => {
                self.cells_under(&bounds).for_each(|cell| self.cells[cell].push((body, bounds)));
            }
            Some(_) => {}
        }
    }

    /// Some may come more than once.
    fn meeting(&self, bounds: Bounds) -> impl Iterator<Item = usize> {
        let near = self.cells_under(&bounds).flat_map(|cell| &self.cells[cell]);
        near.filter(move |(_, other)| other.meets(&bounds)).map(|&(body, _)| body).chain(self.unbounded.iter().copied())
    }
}
