//! The drives and loads that a simulation has now. They start as the model's, and may be changed between steps.

use super::Model;
use crate::Vec3;
use crate::body::Load;
use crate::joint::{Command, Drive};
use crate::signal::{Signal, Span, Transient};
use flexcone_spec::Line;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Default)]
pub struct Controls {
    /// One for each joint.
    pub drives: Vec<Option<Drive>>,
    /// Those on each body, once they are no longer the model's.
    pub(crate) loads: Option<Vec<Vec<Load>>>,
    /// The bodies that have any.
    loaded: Vec<usize>,
    pub changes: Changes,
}

/// What a program has set, as a deck would give it, for checkpoints.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    /// By the names of their joints.
    pub drives: BTreeMap<String, SetDrive>,
    /// With the time at which they were set.
    pub loads: Option<(f64, Vec<flexcone_spec::Load>)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SetDrive {
    /// The time at which it was set, and the coordinate then.
    pub since: f64,
    pub initial: f64,
    pub drive: Option<flexcone_spec::Drive>,
}

impl Controls {
    pub fn new(model: &Model) -> Self {
        let drives = model.mechanism.joints.iter().map(|joint| joint.drive.clone()).collect();
        Self { drives, ..Self::default() }.with_loads(model)
    }

    pub fn loads<'a>(&'a self, model: &'a Model, body: usize) -> &'a [Load] {
        self.loads.as_ref().map_or(&model.bodies[body].loads, |loads| &loads[body])
    }

    /// Those of the loads and the drives.
    pub fn signals<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = &'a Signal> {
        let loads = self.loaded.iter().flat_map(|&body| self.loads(model, body)).flat_map(Load::signals);
        loads.chain(self.drives.iter().flatten().map(|drive| &*drive.signal))
    }

    /// The columns of probes that they read.
    pub fn probes<'a>(&'a self, model: &'a Model) -> BTreeSet<&'a str> {
        self.signals(model).flat_map(Signal::probes).collect()
    }

    /// The same controls with a value for each of those.
    pub fn reading(&self, model: &Model, value: &dyn Fn(&str) -> Line) -> Self {
        let mut loads = vec![Vec::new(); model.bodies.len()];
        for &body in &self.loaded {
            loads[body] = self.loads(model, body).to_vec();
            loads[body].iter_mut().flat_map(Load::signals_mut).for_each(|signal| signal.read(value));
        }
        let drives = self.drives.iter().map(|drive| drive.as_ref().map(|drive| drive.reading(value))).collect();
        Self { drives, loads: Some(loads), loaded: self.loaded.clone(), changes: Changes::default() }
    }

    /// The first break point after `time` of any table that drives the model.
    pub fn next_break(&self, model: &Model, time: f64) -> Option<f64> {
        let solids = self.loaded.iter().flat_map(|&body| &model.bodies[body].def.solid);
        let breaks = self.signals(model).chain(prescribed_motions(model)).filter_map(|signal| signal.next_break(time));
        breaks.chain(solids.filter_map(|solid| solid.initial.next_break(time))).reduce(f64::min)
    }

    /// The highest angular frequency of any formula that drives the model during a `span`.
    pub fn frequency(&self, model: &Model, span: [f64; 2]) -> f64 {
        let anywhere = self.functions(model).filter(|signal| !signal.uses_place());
        let loads = self.loaded.iter().flat_map(|&body| self.loads(model, body));
        let placed = loads.flat_map(|load| {
            let signals = load.signals().iter().filter(|signal| signal.uses_place());
            signals.flat_map(|signal| load.places().iter().map(move |place| signal.frequency(place, span)))
        });
        anywhere.map(|signal| signal.frequency(&Vec3::zeros(), span)).chain(placed).fold(0.0, f64::max)
    }

    /// Those formulas that chords of the length `spacing` would miss.
    pub fn transients<'a>(&'a self, model: &'a Model, span: [f64; 2], spacing: f64) -> Vec<Transient<'a>> {
        self.functions(model).filter_map(|signal| signal.transient(span, spacing, model.accuracy)).collect()
    }

    /// The first place among the `times` at which a load, a prescribed motion or a temperature turns back.
    pub fn reversal(&self, model: &Model, times: &[f64]) -> Option<usize> {
        let loads = self.loaded.iter().flat_map(|&body| self.loads(model, body)).flat_map(Load::signals);
        let values =
            loads.chain(prescribed_motions(model)).chain(self.temperatures(model)).map(|signal| (signal, false));
        let drives = self.drives.iter().flatten().map(|drive| (&*drive.signal, drive.command == Command::Velocity));
        values.chain(drives).filter_map(|(signal, is_rate)| signal.reversal(times, is_rate, model.accuracy)).min()
    }

    /// Whether anything that drives the model is less at the end of a `span` than at its start.
    pub fn lessen(&self, model: &Model, span: Span) -> bool {
        let size = |signal: &Signal, time: f64| signal.at(time).map_or(0.0, f64::abs);
        self.functions(model).any(|signal| size(signal, span.end) < size(signal, span.start))
    }

    /// All that drives the model.
    fn functions<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = &'a Signal> {
        self.signals(model).chain(prescribed_motions(model)).chain(self.temperatures(model))
    }

    fn temperatures<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = &'a Signal> {
        let solids = self.loaded.iter().flat_map(|&body| &model.bodies[body].def.solid);
        solids.flat_map(|solid| &solid.initial.temperature)
    }

    pub(crate) fn with_loads(mut self, model: &Model) -> Self {
        self.loaded = (0..model.bodies.len())
            .filter(|&body| !self.loads(model, body).is_empty() || model.bodies[body].def.has_initial_strains())
            .collect();
        self
    }
}

/// The signals of trajectories and supports.
fn prescribed_motions(model: &Model) -> impl Iterator<Item = &Signal> {
    let trajectories = model.mechanism.joints.iter().filter_map(|joint| joint.law.trajectory.as_ref());
    let paths = trajectories.flat_map(|path| path.displacement.iter().chain(&path.rotation));
    paths.chain(model.supports.iter().flat_map(|support| &support.displacement))
}
