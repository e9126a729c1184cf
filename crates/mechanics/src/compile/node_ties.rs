//! The constraints that bond a beam or a shell to another body.
//!
//! They are those of its footprint, where it has one on a deformable body. Otherwise a bonded point, and the tip of each of
//! its directors, follow the nearest material of the other body. So an edge or an end is bonded with its moment.

use super::footprint::{Footprint, Means};
use super::grips::Grip;
use super::party::{Carrier, Gaps, Party, Section, combined};
use crate::Mat3;
use crate::body::CachedState;
use crate::constants::EXCESSIVE_OVERLAP;
use crate::joint::{Frame, Joint, Marker, Patch};
use flexcone_collision::Collider;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(super) struct NodeTie {
    pub joints: Vec<Joint>,
    /// The side and the number of each bonded vertex of the slave's outline.
    pub vertices: Vec<(usize, usize)>,
}

/// The points of a beam or a shell that touch the other body.
struct Touch<'a> {
    sections: Vec<Section>,
    gaps: Gaps,
    carriers: BTreeMap<usize, Carrier<'a>>,
    /// Whether there are some, and all are on its edges or at its ends.
    is_rim: bool,
}

impl<'a> Touch<'a> {
    fn new([own, other]: [&Party; 2], collider: &'a Collider, tolerance: Option<f64>) -> Option<Self> {
        let (structure, nodes, sections) =
            (own.body.def.structure()?, &own.body.def.solid.as_ref()?.mesh.nodes, own.sections()?);
        let gaps = other.gaps(collider, tolerance, EXCESSIVE_OVERLAP * own.body.def.boundary.thickness());
        let carrier = |point: usize| match own.region.is_some() && other.body.def.solid.is_none() {
            true => Some(Carrier::Rigid),
            false => other.carrier(collider, &own.world(&nodes[point]), &sections[point], &gaps),
        };
        let points = (0..structure.points()).filter(|&point| own.holds([point]));
        let carriers = BTreeMap::from_iter(points.filter_map(|point| Some((point, carrier(point)?))));
        let is_rim = !carriers.is_empty() && carriers.keys().all(|&point| structure.is_on_rim(point));
        Some(Self { sections, gaps, carriers, is_rim })
    }
}

impl NodeTie {
    /// `slaves` has the body and the node of what earlier ties bond, and its master. `joint` makes a ball joint between two markers.
    pub fn new(
        parties: [Party; 2],
        tolerance: Option<f64>,
        is_late: bool,
        slaves: &mut BTreeSet<[usize; 3]>,
        joint: impl Fn([Marker; 2]) -> Joint,
    ) -> Option<Self> {
        let colliders =
            parties.each_ref().map(|party| CachedState::new(&party.body.def, party.body.start.clone()).collider);
        let touch = |side: usize| Touch::new([&parties[side], &parties[1 - side]], &colliders[1 - side], tolerance);
        let mut side = usize::from(parties[1].rank() > parties[0].rank());
        let mut found = touch(side)?;
        // An edge or an end that stands on a finer mesh may pass between its nodes, so it is the slave.
        if parties[0].rank().zip(parties[1].rank()).is_some_and(|(first, second)| first.0 == second.0)
            && !found.is_rim
            && let Some(standing) = touch(1 - side).filter(|other| other.is_rim || found.carriers.is_empty())
            && !Footprint::new([&parties[side], &parties[1 - side]], &found.carriers, &found.sections, &found.gaps)?
                .overlaps()
        {
            (side, found) = (1 - side, standing);
        }
        let (own, other, Touch { sections, gaps, carriers: bonded, .. }) = (&parties[side], &parties[1 - side], found);
        let (structure, solid) = own.body.def.structure().zip(own.body.def.solid.as_ref())?;
        let (nodes, outline) = (&solid.mesh.nodes, solid.outline.as_ref()?);
        let mut left = bonded.clone();
        left.retain(|&point, _| slaves.insert([own.index, point, other.index]));
        let mut constraints = Vec::new();
        for (group, means) in
            Footprint::new([own, other], &left, &sections, &gaps).map_or_else(Vec::new, |found| found.constraints())
        {
            group.iter().for_each(|point| _ = left.remove(point));
            constraints.extend(means.into_iter().map(|Means([own, other])| (group[0], own, Some(other))));
        }
        for (point, carrier) in left {
            for tip in [None].into_iter().chain(structure.directors(point).map(Some)) {
                let weights = Vec::from_iter([point].into_iter().chain(tip).map(|node| (node, 1.0)));
                let carrying =
                    other.weights(carrier, [nodes[point], combined(&weights, nodes)].map(|at| own.world(&at)));
                constraints.push((point, weights, carrying));
            }
        }
        let mut joints = Vec::new();
        for (point, weights, carrying) in constraints {
            let rest = Frame { point: combined(&weights, nodes), axes: Mat3::identity() };
            let on_other = Frame { point: other.local(&own.world(&rest.point)), ..rest };
            let carried = |carrying| other.patch(carrying, &on_other.point, is_late && side == 1);
            let (patch, stands) = carrying.and_then(carried).unzip();
            if stands.unwrap_or(other.body.def.inertia.is_none()) && own.is_held(&weights) {
                continue;
            }
            // The offset that a late tie finds is on its first marker. It must turn, or it would stretch the directors.
            let turning =
                || Grip::at(structure, nodes, &structure.locate_near(nodes, &nodes[point], [point].into_iter()));
            let arms = if is_late && side == 0 { turning().couple.arms(nodes) } else { Vec::new() };
            let own_patch = Patch::with_directors(&weights, &arms, nodes, structure.points());
            let slave = Marker { body: Some(own.index), rest, patch: Some(Arc::new(own_patch)) };
            let master = Marker { body: Some(other.index), rest: on_other, patch: patch.map(Arc::new) };
            joints.push(joint(if side == 0 { [slave, master] } else { [master, slave] }));
        }
        let vertices = outline.vertices.iter().enumerate().filter(|(_, terms)| bonded.contains_key(&terms[0].0));
        (!bonded.is_empty()).then(|| Self { joints, vertices: vertices.map(|(vertex, _)| (side, vertex)).collect() })
    }
}
