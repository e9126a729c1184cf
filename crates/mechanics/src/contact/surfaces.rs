//! The contacts of a pair that has a solid: mortar contacts where faces lie on each other, and points elsewhere.
//!
//! Mortar contacts hold the gap only in the mean, so a corner or an edge could dig in between them. The points that
//! collision finds therefore stay, but may overlap by the error of the mesh before they act.

use super::{ContactModel, Lengths, Pair};
use crate::body::CachedState;
use crate::constants::{BENDING_DEPTH, COVERING, MESH_ERROR, MINOR_OVERLAP, SOFTER, TOLERATED_DEPTH};
use flexcone_collision::{Collider, Contact, Part, Proximity, merge, mortar_contacts, mortar_contacts_of_itself};
use std::collections::{BTreeMap, BTreeSet};

/// A stated clearance or interference, in place of the gaps that two meshes have at the start.
#[derive(Clone, Debug, Default)]
pub struct Fit {
    pub slave: usize,
    /// What it adds to the gap of each multiplier.
    pub offsets: BTreeMap<usize, f64>,
    /// How far points stand out of the mean surfaces, and how far the meshes may then overlap or stay apart.
    pub roughness: f64,
    pub padding: f64,
}

/// The faces of a pair that ties bond, which make no contacts.
#[derive(Clone, Debug, Default)]
pub struct Tied {
    /// Of each side. A rigid body has none, and a solid with itself the same twice.
    pub nodes: [BTreeSet<usize>; 2],
    /// How far they may overlap.
    pub padding: f64,
}

/// How a point contact, which is found on triangles, stands to the true faces.
pub struct Standing {
    /// By which it stands out of the closest mortar contact around it, if there is one.
    pub height: Option<f64>,
    /// What the faces' curves at rest and a fit add to its gap.
    offset: f64,
    /// What their bending since then adds.
    bending: f64,
}

pub struct Surfaces<'a> {
    model: &'a ContactModel,
    pair: Pair,
    states: [&'a CachedState; 2],
    scale: Lengths,
    fit: Option<&'a Fit>,
}

/// The side with the multipliers, among some contacts.
pub(super) fn slave_of(contacts: &[Contact]) -> Option<usize> {
    contacts.iter().find_map(Contact::slave)
}

impl<'a> Surfaces<'a> {
    /// `None` unless the pair has a solid.
    pub fn new(model: &'a ContactModel, pair: Pair, states: [&'a CachedState; 2], scale: Lengths) -> Option<Self> {
        model.bodies.has_solid(pair).then(|| Self { model, pair, states, scale, fit: model.fits.get(&pair) })
    }

    fn colliders(&self) -> [&Collider; 2] {
        self.states.map(|cached| &*cached.collider)
    }

    /// That of two solids which is much the softer.
    fn softer(&self) -> Option<usize> {
        let [first, second] = self.pair.map(|body| {
            let body = &self.model.bodies[body];
            let is_tool = body.dirichlet.as_ref().is_some_and(|dirichlet| dirichlet.holds_all_nodes);
            body.def.solid.as_ref().map(|solid| if is_tool { f64::INFINITY } else { solid.modulus })
        });
        let (first, second) = (first?, second?);
        [first * SOFTER < second, second * SOFTER < first].iter().position(|&is| is)
    }

    /// Its mortar contacts. `slave` is that which the pair has had so far, and `ignored` tells the nodes of a solid
    /// that cannot touch it. Compliance is that of points, and grains are too many.
    pub fn mortars(&self, slave: Option<usize>, ignored: &dyn Fn(usize) -> bool) -> Vec<Contact> {
        let (model, pair, margins) = (self.model, self.pair, self.scale.margins());
        let mut found = match pair {
            [first, second] if first == second => mortar_contacts_of_itself(self.colliders()[0], margins, ignored),
            _ if pair.iter().any(|&body| model.bodies.is_grain(body)) => Vec::new(),
            _ => mortar_contacts(self.colliders(), margins, self.fit.map(|fit| fit.slave).or(slave).or(self.softer())),
        };
        found.retain(|contact| model.interface(pair, &contact.anchors).compliance == 0.0 && !self.is_tied(contact));
        for contact in &mut found {
            let offset = self.fitted(contact);
            (contact.gap, contact.on_faces.offset) = (contact.gap + offset, contact.on_faces.offset + offset);
        }
        found
    }

    fn fitted(&self, mortar: &Contact) -> f64 {
        let offset = |fit: &Fit| match mortar.parts[fit.slave] {
            Part::Multiplier(multiplier) => fit.offsets.get(&multiplier).copied(),
            _ => None,
        };
        self.fit.and_then(offset).unwrap_or(0.0)
    }

    fn is_tied(&self, contact: &Contact) -> bool {
        let Some(Tied { nodes: tied, .. }) = self.model.tied.get(&self.pair) else { return false };
        let holds = |side: usize| contact.anchors[side].nodes.iter().any(|node| tied[side].contains(node));
        (0..2).all(|side| tied[side].is_empty() || holds(side))
    }

    /// Joins `mortars` to the points of `proximity`, less those that they make needless.
    ///
    /// Mortar contacts are minor where only points that hold exactly are near, as along the edge of a tilted face.
    pub fn complete(&self, proximity: &mut Proximity, mut mortars: Vec<Contact>) {
        let mut marks = vec![[false; 2]; mortars.len()];
        proximity.contacts.retain_mut(|point| {
            let (is_needed, is_major) = (self.correct(point, &mortars), !point.minor);
            let mark = usize::from(point.on_faces.tolerated > 0.0);
            self.around(point, &mortars).filter(|_| is_major).for_each(|at| marks[at][mark] = true);
            is_needed
        });
        mortars.iter_mut().zip(marks).for_each(|(mortar, [exact, tolerant])| mortar.minor = exact && !tolerant);
        merge(&mut proximity.contacts, mortars, Contact::identity);
    }

    /// Puts a point contact on the true faces, and gives it the overlap that the mortar contacts among `others` allow.
    /// Returns false if it is needless, since it cannot overlap by that much while they hold.
    pub fn correct(&self, point: &mut Contact, others: &[Contact]) -> bool {
        let Standing { height, offset, bending } = self.standing(point, others);
        (point.gap, point.on_faces.offset) = (point.gap - point.on_faces.offset + offset, offset);
        // Points that stand far out of the mean surface are corners or edges, which must hold exactly.
        let (height, error) = (height.unwrap_or(f64::INFINITY), self.mesh_error());
        point.on_faces.tolerated = (2.0 - height / (2.0 * error)).clamp(0.0, 1.0) * (error + bending);
        height > error / 2.0 && !self.is_tied(point)
    }

    pub fn standing(&self, point: &Contact, others: &[Contact]) -> Standing {
        let colliders = self.colliders();
        let bulges = [0, 1].map(|side| {
            let CachedState { axes, shape, collider, .. } = self.states[side];
            let bulges = collider.faces().map(|faces| faces.bulges(&point.anchors[side], &shape.points));
            bulges.unwrap_or_default().map(|bulge| point.normal.dot(&(axes * bulge)))
        });
        let [at_rest, now] = [0, 1].map(|when| bulges[0][when] - bulges[1][when]);
        let bending = (now - at_rest).clamp(0.0, BENDING_DEPTH * self.scale.core_depth());
        let nearest = self.around(point, others).map(|at| &others[at]).min_by(|a, b| a.gap.total_cmp(&b.gap));
        // Two points of curved faces that do not lie over each other, as on edges that only nearly cross, tell no gap.
        let (apart, is_flat) =
            (colliders[0].side(point, 0) - colliders[1].side(point, 1), bulges.iter().all(|bulge| bulge[0] == 0.0));
        let tells = is_flat || apart.cross(&point.normal).norm() <= self.scale.allowance();
        let offset = at_rest + nearest.map_or(0.0, |mortar| self.fitted(mortar));
        let height =
            |mortar: &Contact| if tells { mortar.gap - point.normal.dot(&apart) - offset - bending } else { 0.0 };
        Standing { height: nearest.map(height), offset, bending }
    }

    /// The places among `others` of the mortar contacts that bear the traction around a point.
    fn around(&self, point: &Contact, others: &[Contact]) -> impl Iterator<Item = usize> {
        let of_side = move |side: usize| {
            let (slave, sign) = if self.pair[0] == self.pair[1] && side == 1 { (0, -1.0) } else { (side, 1.0) };
            let find = move |multiplier: usize| {
                let mut parts = [Part::Whole; 2];
                parts[slave] = Part::Multiplier(multiplier);
                let at = others.binary_search_by_key(&(point.identity().0, parts), Contact::identity).ok();
                at.filter(|&at| sign * others[at].normal.dot(&point.normal) > COVERING)
            };
            let faces = self.states[side].collider.faces().filter(|_| !others.is_empty());
            faces.into_iter().flat_map(move |faces| faces.multipliers_near(&point.anchors[side])).filter_map(find)
        };
        (0..2).flat_map(of_side)
    }

    /// How far two surfaces that agree in the mean may differ at a point.
    fn mesh_error(&self) -> f64 {
        let deformation = self.states[0].shape.distortion.max(self.states[1].shape.distortion) * self.scale.thickness();
        let most = (MINOR_OVERLAP * self.colliders()[0].girth().min(self.colliders()[1].girth()))
            .min(TOLERATED_DEPTH * self.scale.core_depth());
        let error = (MESH_ERROR * deformation).min(most).max(self.scale.noticeable());
        error + self.fit.map_or(0.0, |fit| 2.0 * fit.roughness)
    }
}
