//! The mortar constraints that bond two surfaces (Puso, 2004).
//!
//! Each multiplier makes two means of nodes coincide.

use crate::body::{Body, CachedState, NODES, Solid};
use crate::constants::{CORE_DEPTH, EXCESSIVE_OVERLAP, MOST_PADDING, REACH, SIZE_ROUNDING};
use crate::joint::{Frame, Joint, JointLaw, Marker, Patch};
use crate::{Mat3, Vec3};
use flexcone_collision::mortar::{self, Integral, Master, Meeting, Space, merged};
use flexcone_collision::{Collider, Skin, mean};
use flexcone_mesh::Face;
use flexcone_spec::JointType;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A multiplier that covers less than this share of its faces would fix its node by extrapolation alone.
const LEAST_COVERAGE: f64 = 0.1;

/// One body of a tie, at time zero.
pub(super) struct Side<'a> {
    index: usize,
    body: &'a Body,
    cached: CachedState,
    /// The faces that may be bonded, in the order of their keys; or else all.
    region: Option<Vec<Face>>,
}

impl<'a> Side<'a> {
    pub fn new(index: usize, body: &'a Body, region: Option<Vec<Face>>) -> Self {
        Self { index, body, cached: CachedState::new(&body.def, body.start.clone()), region }
    }

    fn solid(&self) -> Option<(&Solid, &Skin)> {
        let Collider::Mesh(skin) = &*self.cached.collider else { return None };
        Some((self.body.def.solid.as_ref()?, skin))
    }

    fn face(&self, face: usize) -> Option<&Face> {
        self.cached.collider.faces().map(|faces| &faces.list[face])
    }

    fn has(&self, face: usize) -> bool {
        let among = |(region, face): (&Vec<Face>, &Face)| region.binary_search_by_key(&face.key(), Face::key).is_ok();
        self.region.as_ref().zip(self.face(face)).is_none_or(among)
    }

    fn sag(&self, face: usize) -> f64 {
        self.cached.collider.faces().map_or(0.0, |faces| faces.sags[face])
    }

    fn is_held(&self, node: usize) -> bool {
        self.body.dirichlet.as_ref().is_some_and(|dirichlet| dirichlet.freedoms[NODES + node] == Mat3::zeros())
    }

    fn cannot_move(&self, weights: &[(usize, f64)]) -> bool {
        self.body.def.inertia.is_none() || (!weights.is_empty() && weights.iter().all(|&(node, _)| self.is_held(node)))
    }

    /// At the world's `point`. Where a solid's `weights` miss that, an arm that turns with the face `under` reaches it.
    /// One that `gets_an_arm` when its tie takes hold turns with all its nodes.
    fn marker(&self, weights: &[(usize, f64)], point: &Vec3, under: Option<usize>, gets_an_arm: bool) -> Marker {
        let point = self.cached.axes.tr_mul(&(point - self.cached.state.centre));
        let patch = self.solid().map(|(solid, _)| {
            let misses = (point - mean(weights, &solid.mesh.nodes)).norm() > SIZE_ROUNDING * point.norm();
            let turning = match under.filter(|_| misses).and_then(|face| self.face(face)) {
                _ if gets_an_arm => weights.iter().map(|term| term.0).collect(),
                face => face.map_or_else(Vec::new, |face| face.corners.to_vec()),
            };
            Arc::new(Patch::weighted(weights, &turning, &solid.mesh.nodes))
        });
        Marker { body: Some(self.index), rest: Frame { point, axes: Mat3::identity() }, patch }
    }
}

pub(super) struct Bond<'a> {
    sides: [Side<'a>; 2],
    slave: usize,
    /// In the order of their nodes.
    integrals: Vec<Integral>,
    /// A bound on how far the faces overlap.
    pub overlap: f64,
}

impl<'a> Bond<'a> {
    /// `None` if no faces touch. With no `tolerance`, they may be apart by what rounding and their facets explain.
    pub fn new(sides: [Side<'a>; 2], tolerance: Option<f64>) -> Option<Self> {
        let thickness = sides[0].cached.collider.thickness().min(sides[1].cached.collider.thickness());
        let (reach, mut slave) =
            (tolerance.unwrap_or(0.0).max(REACH * thickness), usize::from(sides[0].solid().is_none()));
        let (own, other) = (sides[slave].solid()?.1, &sides[1 - slave]);
        let within = |pair: &[usize; 2]| sides[slave].has(pair[0]) && other.has(pair[1]);
        let mut groups = if sides[0].index == sides[1].index {
            let mut faces = mortar::facing_itself(own, reach, &|_| false);
            faces.retain(|&[a, b]| within(&[a, b]) || within(&[b, a]));
            vec![(Master::Mesh(own), faces)]
        } else if other.solid().is_none() && sides[slave].region.is_some() {
            let faces = (0..sides[slave].cached.collider.faces()?.list.len()).map(|face| [face, 0]);
            vec![(Master::Everywhere, faces.filter(within).collect())]
        } else {
            let groups = other.cached.collider.pieces().iter().map(|piece| mortar::facing(own, piece, reach));
            groups.map(|(master, faces)| (master, faces.into_iter().filter(within).collect())).collect()
        };
        if let Some((_, skin)) = other.solid().filter(|_| sides[0].index != sides[1].index)
            && mortar::second_is_finer([own, skin], &groups[0].1)
        {
            (groups, slave) = (vec![(Master::Mesh(own), mortar::swapped(groups.pop()?.1))], 1);
        }
        let meeting = |[own, other]: [usize; 2]| {
            let sags = sides[slave].sag(own) + sides[1 - slave].sag(other);
            ([own, other], tolerance.unwrap_or(EXCESSIVE_OVERLAP * thickness + 2.0 * sags))
        };
        let (skin, mut all, mut overlap) = (sides[slave].solid()?.1, Vec::new(), 0.0_f64);
        for (master, faces) in groups {
            let meetings: Vec<Meeting> = faces.into_iter().map(meeting).collect();
            overlap = meetings.iter().fold(overlap, |most, meeting| most.max(meeting.1));
            all.extend(Space::Nodes.integrate(skin, master, &meetings, CORE_DEPTH * thickness));
        }
        (!all.is_empty()).then(|| Self {
            sides,
            slave,
            integrals: summed(all),
            overlap: overlap.min(MOST_PADDING * thickness),
        })
    }

    pub fn bodies(&self) -> [usize; 2] {
        self.sides.each_ref().map(|side| side.index)
    }

    pub fn area(&self) -> f64 {
        self.integrals.iter().map(|integral| integral.moments.area).sum()
    }

    /// Those of the bonded faces, each with its side. Some come several times.
    pub fn nodes(&self) -> impl Iterator<Item = (usize, usize)> {
        let of_side = move |at: usize| {
            self.integrals
                .iter()
                .flat_map(move |integral| &integral.weights[at])
                .map(move |term| (at ^ self.slave, term.0))
        };
        (0..2).flat_map(of_side)
    }

    /// A node that cannot take a constraint of its own gives its shape function to the nearest that can, so their sum
    /// stays one (as at the cross points of Bernardi, Maday and Patera, 1994). `slaves` has those of earlier ties.
    fn lumped(&self, slaves: &BTreeSet<[usize; 2]>) -> Vec<Integral> {
        let own = &self.sides[self.slave];
        let takes = |Integral { multiplier, moments, .. }: &Integral| {
            moments.area > LEAST_COVERAGE * moments.whole
                && !own.is_held(*multiplier)
                && !slaves.contains(&[own.index, *multiplier])
        };
        let lump = |integral: &Integral| {
            let place = |node: usize| own.cached.shape.points[node];
            let distance = |node: &usize| (place(*node) - place(integral.multiplier)).norm();
            let can = |node: &usize| {
                self.integrals
                    .binary_search_by_key(node, |other| other.multiplier)
                    .is_ok_and(|at| takes(&self.integrals[at]))
            };
            let nearest = integral.weights[0]
                .iter()
                .map(|term| term.0)
                .filter(can)
                .min_by(|a, b| distance(a).total_cmp(&distance(b)));
            Integral { multiplier: nearest.unwrap_or(integral.multiplier), ..integral.clone() }
        };
        summed(self.integrals.iter().map(lump).collect())
    }

    pub fn joints(self, name: &str, is_late: bool, slaves: &mut BTreeSet<[usize; 2]>) -> Vec<Joint> {
        let (own, other, mut integrals) = (&self.sides[self.slave], &self.sides[1 - self.slave], self.lumped(slaves));
        slaves.extend(integrals.iter().map(|integral| [own.index, integral.multiplier]));
        integrals
            .retain(|integral| !(own.cannot_move(&integral.weights[0]) && other.cannot_move(&integral.weights[1])));
        let ball = ball_joint(name, [own.body, other.body]);
        let joint = |Integral { moments, mut weights, under, .. }: Integral| {
            weights.iter_mut().flatten().for_each(|(_, weight)| *weight /= moments.area);
            let point = own.cached.state.centre + own.cached.axes * mean(&weights[0], &own.cached.shape.points);
            let [first, second] = weights;
            let mut markers = [
                own.marker(&first, &point, None, is_late && self.slave == 0),
                other.marker(&second, &point, Some(under), is_late && self.slave == 1),
            ];
            markers.rotate_left(self.slave);
            ball(markers)
        };
        integrals.into_iter().map(joint).collect()
    }
}

/// What makes the joints of a tie between two bodies.
pub(super) fn ball_joint<'a>(name: &'a str, [own, other]: [&Body; 2]) -> impl Fn([Marker; 2]) -> Joint + use<'a> {
    let size = |body: &Body| body.def.inertia.as_ref().map_or(0.0, |_| body.def.boundary.radius());
    let law = Arc::new(JointLaw::ideal(JointType::Spherical, size(own).max(size(other))));
    move |markers| Joint {
        name: name.into(),
        family: name.into(),
        law: Arc::clone(&law),
        markers,
        drive: None,
        initial: Default::default(),
        is_kinematic: false,
    }
}

/// Adds up the integrals of each multiplier.
fn summed(mut all: Vec<Integral>) -> Vec<Integral> {
    all.sort_by_key(|integral| integral.multiplier);
    let sum = |same: &[Integral]| {
        let weights =
            |at: usize| merged(&mut Vec::from_iter(same.iter().flat_map(|part| part.weights[at].iter().copied())));
        let mut sum = Integral { weights: [0, 1].map(weights), ..same[0] };
        same[1..].iter().for_each(|part| sum.moments += part.moments);
        sum
    };
    all.chunk_by(|a, b| a.multiplier == b.multiplier).map(sum).collect()
}
