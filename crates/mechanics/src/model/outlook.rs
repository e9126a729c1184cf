//! What can be told of a run before its first step.

use super::Model;
use crate::Vec3;
use crate::body::{Body, BodyDef, Solid};
use flexcone_sparse::{Analysis, Pattern};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Bytes, fitted to the peak resident memory of runs. A body's share includes the contacts that it has in a pile.
const PROGRAM: f64 = 12e6;
const RIGID_BODY: f64 = 12e3;
const JOINT: f64 = 8e3;
const MATRIX_BLOCK: f64 = 700.0;
/// H and the saddle-point matrix each have a factor.
const FACTOR_ENTRY: f64 = 16.0;
/// Ordering a larger solid takes minutes, so its factor is taken to be that of a cube.
const MOST_NODES_ORDERED: usize = 100_000;
const CUBE_FILL: f64 = 84.0;

impl Model {
    /// A rough figure for the peak memory of a run, in bytes.
    pub fn memory(&self) -> f64 {
        let mut forms = BTreeMap::new();
        let of_body = |body: &Body| match &body.def.solid {
            Some(solid) => *forms.entry(Arc::as_ptr(&body.def)).or_insert_with(|| memory_of(solid)),
            None => RIGID_BODY,
        };
        PROGRAM + self.bodies.iter().map(of_body).sum::<f64>() + JOINT * self.mechanism.joints.len() as f64
    }

    /// That of the thinnest body that can move.
    pub fn thickness(&self) -> Option<f64> {
        let free = self.bodies.iter().filter(|body| body.def.inertia.is_some());
        free.map(|body| body.def.boundary.thickness()).filter(|thickness| thickness.is_finite()).reduce(f64::min)
    }

    /// Whether anything but gravity can add energy.
    pub fn is_driven(&self) -> bool {
        const SAMPLES: u32 = 997;
        let times = (0..=SAMPLES).map(|sample| self.step * self.steps as f64 * f64::from(sample) / f64::from(SAMPLES));
        let mut shifts = times.flat_map(|time| self.supports.iter().map(move |support| support.at(time)));
        !self.flows.is_empty()
            || self.bodies.iter().any(|body| !body.loads.is_empty())
            || self.mechanism.joints.iter().any(|joint| joint.drive.is_some() || joint.law.trajectory.is_some())
            || shifts.any(|shift| shift != Ok(Vec3::zeros()))
    }

    /// The least and the greatest corner of each source's region.
    pub fn sources(&self) -> impl Iterator<Item = [Vec3; 2]> {
        let regions = self.flows.iter().filter(|flow| flow.source.is_some()).map(|flow| flow.zone.bounds());
        regions.map(|bounds| [bounds.min, bounds.max])
    }

    /// The solid that its own weight would strain the most if it stood on end, and about how much.
    pub fn softest(&self) -> Option<(&str, f64)> {
        let strain = |def: &BodyDef| Some(self.gravity.norm() * def.crossing_time_squared()? / def.size()?.norm());
        let each = self.bodies.iter().filter_map(|body| Some((body.name.as_str(), strain(&body.def)?)));
        each.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

fn memory_of(solid: &Solid) -> f64 {
    let nodes = solid.mesh.nodes.len();
    let rows = || (0..nodes).map(|node| solid.continuum.neighbours(node));
    let analysis = (nodes <= MOST_NODES_ORDERED)
        .then(|| Analysis::new(Arc::new(Pattern::from_rows(rows().map(<[usize]>::to_vec)))).ok())
        .flatten();
    let factor = analysis.map_or(CUBE_FILL * (nodes as f64).powf(4.0 / 3.0), |analysis| analysis.factor_size() as f64);
    FACTOR_ENTRY * factor + MATRIX_BLOCK * rows().map(<[usize]>::len).sum::<usize>() as f64
}
