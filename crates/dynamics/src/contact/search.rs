//! Which bodies are near each other, and what their features do during a motion.

use super::{Pair, Scale};
use crate::Vec3;
use crate::body::{Pose, Solid};
use crate::model::Model;
use flexcone_geometry::{Bounds, Collider, Contact, Margins, Proximity, Sweep};
use flexcone_geometry::{crossings, crossings_of_itself, near, near_itself, overlapping_pairs};
use rayon::prelude::*;
use std::cell::LazyCell;
use std::collections::BTreeSet;

/// The largest turn over which straight lines stand for a body's path: they miss the arcs by 1% of its radius.
const LARGEST_TURN: f64 = 0.3;

/// Two bodies within reach of each other, or a solid within reach of itself.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Neighbours {
    pub pair: Pair,
    pub scale: Scale,
    /// At the end of the motion.
    pub proximity: Proximity,
    /// The features that passed through each other on the way.
    pub crossings: Vec<Contact>,
}

/// One body's motion over a step.
pub(crate) struct Path<'a> {
    pub start: &'a Pose,
    pub end: &'a Pose,
    pub turn: f64,
}

impl Path<'_> {
    fn turns_too_far(&self) -> bool {
        let swing = |pose: &Pose| {
            let axis = (pose.axes * pose.angular_velocity()).try_normalize(0.0);
            axis.map_or(0.0, |axis| pose.collider.swing(&pose.state.centre, &axis))
        };
        self.turn > LARGEST_TURN && self.turn * swing(self.start).max(swing(self.end)) > LARGEST_TURN
    }

    /// What a solid's surface does to itself. The frame's motion is left out of the sweep, since it crosses nothing.
    fn folds(&self, solid: &Solid, margins: Margins, moving: bool) -> (Proximity, Vec<Contact>) {
        let (Collider::Mesh(start), Collider::Mesh(end)) = (&*self.start.collider, &*self.end.collider) else {
            return Default::default();
        };
        // The faces of an inverted element point inwards, and contacts between them would keep it so.
        let inverted = LazyCell::new(|| -> BTreeSet<usize> {
            let elements = [self.start, self.end].map(|pose| solid.continuum.inverted(&pose.shape.deformations));
            elements.iter().flatten().flat_map(|&element| solid.mesh.element(element)).collect()
        });
        let ignored = |node: usize| inverted.contains(&node);
        let crossings = moving.then(|| {
            let points = self.end.shape.points.iter().map(|point| self.start.state.centre + self.start.axes * point);
            crossings_of_itself([start, &start.moved(points.collect())], margins.core_depth, &ignored)
        });
        (near_itself(end, margins, &ignored), crossings.unwrap_or_default())
    }

    /// All that the body may touch. A plane has no bounds.
    fn bounds(&self) -> Option<Bounds> {
        let (start, end) = (self.start.collider.bounds()?, self.end.collider.bounds()?);
        let mut bounds = start.merged(&end);
        if self.turns_too_far() {
            let centres = [self.start.state.centre, self.end.state.centre];
            let radius = |bounds: Bounds, centre: Vec3| (bounds.max - centre).sup(&(centre - bounds.min)).norm();
            bounds = Bounds::around(centres).grown(radius(start, centres[0]).max(radius(end, centres[1])));
        }
        Some(bounds.grown(Scale::new([&self.end.collider; 2]).margins().reach))
    }
}

/// The neighbours among bodies that do not move, in the order of their pairs.
pub(crate) fn survey_at_rest(model: &Model, poses: &[Pose]) -> Vec<Neighbours> {
    let paths: Vec<Path> = poses.iter().map(|pose| Path { start: pose, end: pose, turn: 0.0 }).collect();
    examine(model, &paths, &candidates(model, &paths), false)
}

/// The neighbours at the end of a motion, with their crossings; and whether any of them turned too far to be sure.
pub(crate) fn survey(model: &Model, paths: &[Path]) -> (Vec<Neighbours>, bool) {
    let pairs = candidates(model, paths);
    let neighbours = examine(model, paths, &pairs, true);
    let close = pairs.iter().filter(|[a, b]| a != b).chain(neighbours.iter().map(|neighbours| &neighbours.pair));
    let turning = close.flatten().any(|&body| paths[body].turns_too_far());
    (neighbours, turning)
}

/// The broad phase.
fn candidates(model: &Model, paths: &[Path]) -> Vec<Pair> {
    let bounded = paths.iter().enumerate().filter_map(|(body, path)| Some((body, path.bounds()?)));
    let (bodies, boxes): (Vec<usize>, Vec<Bounds>) = bounded.unzip();
    let mut pairs: Vec<Pair> =
        overlapping_pairs(&boxes).into_iter().map(|pair| pair.map(|index| bodies[index])).collect();
    let planes =
        paths.iter().enumerate().flat_map(|(body, path)| path.end.collider.planes().map(move |own| (body, own)));
    for (plane, (point, normal)) in planes {
        let reaching = bodies.iter().zip(&boxes).filter(|(_, bounds)| bounds.lowest(normal) <= normal.dot(point));
        pairs.extend(reaching.map(|(&body, _)| [body.min(plane), body.max(plane)]));
    }
    pairs.retain(|pair| model.may_collide(*pair));
    pairs.extend((0..paths.len()).filter(|&body| model.bodies[body].touches_itself).map(|body| [body; 2]));
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// The narrow phase.
fn examine(model: &Model, paths: &[Path], pairs: &[Pair], moving: bool) -> Vec<Neighbours> {
    let sweeps: Vec<Sweep> = paths.iter().map(|path| Sweep::new(&path.start.collider, &path.end.collider)).collect();
    let neighbours = |&pair: &Pair| {
        let ends = pair.map(|body| sweeps[body].end);
        let (scale, margins) = (Scale::new(ends), Scale::new(ends).margins());
        let (proximity, crossings) =
            if let Some(solid) = model.bodies[pair[0]].form.solid.as_ref().filter(|_| pair[0] == pair[1]) {
                paths[pair[0]].folds(solid, margins, moving)
            } else {
                let crossings = moving.then(|| crossings(pair.map(|body| &sweeps[body]), margins.core_depth));
                (near(ends, margins), crossings.unwrap_or_default())
            };
        (!proximity.contacts.is_empty() || !crossings.is_empty()).then_some(Neighbours {
            pair,
            scale,
            proximity,
            crossings,
        })
    };
    pairs.par_iter().filter_map(neighbours).collect()
}
