//! The contacts of a pair that has a solid: mortar contacts where faces lie on each other, and points elsewhere.
//!
//! Mortar contacts hold the gap only in the mean, so a corner or an edge could dig in between them. The points that
//! collision finds therefore stay, but may overlap by the error of the mesh before they act.

use super::{ContactModel, Lengths, Pair};
use crate::Vec3;
use crate::body::CachedState;
use crate::constants::{COVERING, MESH_ERROR, SOFTER};
use flexcone_collision::{Collider, Contact, Part, Proximity, merge, mortar_contacts, mortar_contacts_of_itself};
use std::collections::{BTreeMap, BTreeSet};

/// A stated clearance or interference, in place of the gaps that two meshes have at the start.
#[derive(Debug, Default)]
pub struct Fit {
    pub slave: usize,
    /// What it adds to the gap of each multiplier.
    pub offsets: BTreeMap<usize, f64>,
    /// How far points stand out of the mean surfaces, and how far the meshes may then overlap or stay apart.
    pub roughness: f64,
    pub padding: f64,
}

/// The nodes on each side of a pair that ties bond. A rigid body has none, and a solid with itself the same twice.
pub type TiedNodes = [BTreeSet<usize>; 2];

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
        let has_solid = pair.iter().any(|&body| model.bodies[body].def.solid.is_some());
        has_solid.then(|| Self { model, pair, states, scale, fit: model.fits.get(&pair) })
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
        let Some(tied) = self.model.tied.get(&self.pair) else { return false };
        let holds = |side: usize| contact.anchors[side].nodes.iter().all(|node| tied[side].contains(node));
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
        let (nearest, bulge) = self.beside(point, others);
        let offset = bulge + nearest.map_or(0.0, |(_, mortar)| self.fitted(mortar));
        (point.gap, point.on_faces.offset) = (point.gap - point.on_faces.offset + offset, offset);
        // Points that stand far out of the mean surface are corners or edges, which must hold exactly.
        let (height, error) = (nearest.map_or(f64::INFINITY, |(height, _)| height), self.mesh_error());
        point.on_faces.tolerated = (2.0 * error - height / 2.0).clamp(0.0, error);
        height > error / 2.0 && !self.is_tied(point)
    }

    /// The closest mortar contact around a point, with the height by which the point stands out of it; and what the
    /// true faces add to the point's gap.
    pub fn beside<'c>(&self, point: &Contact, others: &'c [Contact]) -> (Option<(f64, &'c Contact)>, f64) {
        let colliders = self.colliders();
        let bulge = |side: usize| {
            colliders[side]
                .faces()
                .map_or(Vec3::zeros(), |faces| self.states[side].axes * faces.bulge(&point.anchors[side]))
        };
        let bulge = point.normal.dot(&(bulge(0) - bulge(1)));
        let nearest = self.around(point, others).map(|at| &others[at]).min_by(|a, b| a.gap.total_cmp(&b.gap));
        let gap = || Collider::gap(colliders, point) - point.on_faces.offset + bulge;
        (nearest.map(|mortar| (mortar.gap - self.fitted(mortar) - gap(), mortar)), bulge)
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
        let error = (MESH_ERROR * deformation).clamp(self.scale.noticeable(), self.scale.excessive());
        error + self.fit.map_or(0.0, |fit| 2.0 * fit.roughness)
    }
}
