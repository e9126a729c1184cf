//! A place where two bodies touch or nearly do.

use crate::Vec3;
use smallvec::SmallVec;
use std::sync::Arc;

/// The feature of one piece of a body in a contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Part {
    /// A plane or a sphere.
    Whole,
    Vertex(usize),
    Face(usize),
    Edge(usize),
    /// The faces around a corner of a solid, in mortar contact. The other body is then `Whole`.
    Multiplier(usize),
}

/// What names a contact from step to step: the piece of each body, and the part of each piece.
pub type Identity = ([usize; 2], [Part; 2]);

/// A point of a mesh, as weights on its nodes. All weights are zero on a plane or a sphere, and on a cylinder or a
/// capsule they are coordinates in its own axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Anchor {
    /// Its piece of a compound.
    pub piece: usize,
    pub nodes: [usize; 3],
    pub weights: [f64; 3],
    /// Whether it goes round the side of a cylinder to face the contact, and does not turn with the body.
    pub rolls: bool,
}

impl Anchor {
    pub(crate) fn vertex(node: usize) -> Self {
        Self::face([node; 3], [1.0, 0.0, 0.0])
    }

    pub(crate) fn edge([from, to]: [usize; 2], along: f64) -> Self {
        Self::face([from, to, to], [1.0 - along, along, 0.0])
    }

    pub(crate) fn face(nodes: [usize; 3], weights: [f64; 3]) -> Self {
        Self { nodes, weights, ..Self::default() }
    }

    /// The nodes that have a weight.
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> + use<> {
        self.nodes.into_iter().zip(self.weights).filter(|&(_, weight)| weight != 0.0)
    }

    /// Interpolates by differences, so that a coordinate which the nodes share comes out exactly.
    #[inline]
    pub fn blend(&self, values: &[Vec3]) -> Vec3 {
        let [a, b, c] = self.nodes.map(|node| values[node]);
        a + (b - a) * self.weights[1] + (c - a) * self.weights[2]
    }
}

/// Σ weight · value, for weights that sum to one. It goes by differences, as `Anchor::blend` does.
pub fn mean(weights: &[(usize, f64)], values: &[Vec3]) -> Vec3 {
    let first = values[weights[0].0];
    first + weights.iter().map(|&(node, weight)| (values[node] - first) * weight).sum::<Vec3>()
}

/// What makes a contact the mean over some faces, weighted by the shape function of one multiplier.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Mortar {
    /// On the nodes of each side, in rising order. They sum to one, and a rigid body has none.
    pub weights: [Vec<(usize, f64)>; 2],
    /// The area that faces the other body, and its share of that of the multiplier's faces.
    pub area: f64,
    pub coverage: f64,
}

/// What the true faces of a solid add to a contact.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct OnFaces {
    pub mortar: Option<Arc<Mortar>>,
    /// The true gap less that between the two anchors, or the two means.
    pub offset: f64,
    /// The overlap that a point may have, since mortar contacts around it bear the load.
    pub tolerated: f64,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Contact {
    pub parts: [Part; 2],
    pub anchors: [Anchor; 2],
    /// The unit direction in which the second body pushes the first.
    pub normal: Vec3,
    /// Negative in overlap.
    pub gap: f64,
    /// Midway between the two surfaces.
    pub point: Vec3,
    /// Edges that are flat at rest cross in great numbers, and matter only where bending makes them overlap.
    pub minor: bool,
    /// A checkpoint keeps it apart.
    #[serde(skip)]
    pub on_faces: OnFaces,
}

impl Contact {
    /// Takes the part, anchor and point of each body.
    pub(crate) fn new(first: (Part, Anchor, Vec3), second: (Part, Anchor, Vec3), normal: Vec3) -> Self {
        let (gap, point) = (normal.dot(&(first.2 - second.2)), (first.2 + second.2) / 2.0);
        Self {
            parts: [first.0, second.0],
            anchors: [first.1, second.1],
            normal,
            gap,
            point,
            minor: false,
            on_faces: OnFaces::default(),
        }
    }

    /// The side that has its multiplier, if it is a mortar contact.
    #[inline]
    pub fn slave(&self) -> Option<usize> {
        self.parts.iter().position(|part| matches!(part, Part::Multiplier(_)))
    }

    #[inline]
    pub fn is_mortar(&self) -> bool {
        self.slave().is_some()
    }

    /// Those of a solid in a mortar contact.
    #[inline]
    pub fn weights(&self, side: usize) -> Option<&[(usize, f64)]> {
        self.on_faces.mortar.as_ref().map(|mortar| &mortar.weights[side][..]).filter(|weights| !weights.is_empty())
    }

    #[inline]
    pub fn identity(&self) -> Identity {
        (self.anchors.map(|anchor| anchor.piece), self.parts)
    }

    /// The same contact between these pieces of two compounds.
    pub(crate) fn between(mut self, pieces: [usize; 2]) -> Self {
        (self.anchors[0].piece, self.anchors[1].piece) = pieces.into();
        self
    }

    /// The same contact with the bodies in the other order.
    pub(crate) fn flipped(mut self) -> Self {
        self.parts.reverse();
        self.anchors.reverse();
        self.normal = -self.normal;
        self
    }
}

/// Whether a contact joins two bodies, or one to itself so that its sides may come in either order.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sides {
    Apart,
    Alike,
}

/// Keeps one of each group of contacts that say the same thing, and sorts the rest by their parts.
///
/// A vertex over a vertex or an edge is found from several features, within a few core depths of each other.
pub(crate) fn distinct(contacts: &mut [Contact], core_depth: f64, sides: Sides) -> Vec<Contact> {
    if contacts.len() < 2 {
        return contacts.into();
    }
    let radius = 3.0 * core_depth;
    // No lattice lines up along this direction, so few contacts share a height.
    let height = |(at, contact): (usize, &Contact)| (contact.point.dot(&Vec3::new(0.781, 0.513, 0.356)), at);
    let mut rising: SmallVec<[(f64, usize); 16]> = contacts.iter().enumerate().map(height).collect();
    rising.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Those that are kept gather at the front of the list.
    let mut kept = 0;
    for next in 0..rising.len() {
        let (height, at) = rising[next];
        let contact = &contacts[at];
        let mut recent = rising[..kept].iter_mut().rev().take_while(|(other, _)| height - other <= radius);
        let same = |other: &Contact| {
            let cosine = other.normal.dot(&contact.normal);
            (other.point - contact.point).norm_squared() <= radius * radius
                && (cosine > 0.995 || (sides == Sides::Alike && cosine < -0.995))
        };
        let Some((_, holder)) = recent.find(|(_, other)| same(&contacts[*other])) else {
            rising[kept] = (height, at);
            kept += 1;
            continue;
        };
        // Depth decides only where it is clear, so that rounding does not change a contact's identity.
        let other = &contacts[*holder];
        let tie = (contact.gap - other.gap).abs() <= 0.01 * core_depth;
        let preferred = (contact.minor, contact.parts) < (other.minor, other.parts);
        if if tie { preferred } else { contact.gap < other.gap } {
            (contacts[at].minor, *holder) = (contact.minor && other.minor, at);
        }
    }
    rising[..kept].sort_by(|a, b| contacts[a.1].parts.cmp(&contacts[b.1].parts));
    let mut contacts: Vec<Contact> = rising[..kept].iter().map(|&(_, at)| contacts[at].clone()).collect();
    contacts.dedup_by_key(|contact| contact.parts);
    contacts
}

/// The lengths of a query.
#[derive(Clone, Copy, Debug)]
pub struct Margins {
    /// How far under its surface a body's core lies.
    pub core_depth: f64,
    /// The largest gap that is reported.
    pub reach: f64,
}

impl Margins {
    pub(crate) fn reaches(&self, contact: &Contact) -> bool {
        contact.gap <= if contact.minor { self.core_depth / 2.0 } else { self.reach }
    }
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Proximity {
    /// In the order of their identities.
    pub contacts: Vec<Contact>,
    /// Whether one surface is so far through the other that the contacts show the shortest way out, not the way in.
    pub tangled: bool,
}

impl Proximity {
    /// The deepest overlap, or zero.
    #[inline]
    pub fn depth(&self) -> f64 {
        deepest(self.contacts.iter())
    }

    /// The deepest beyond what is tolerated, with or without the `minor` contacts.
    pub fn excess(&self, minor: bool) -> f64 {
        let counted = self.contacts.iter().filter(|contact| minor || !contact.minor);
        counted.fold(0.0, |depth, contact| depth.max(-contact.gap - contact.on_faces.tolerated))
    }

    /// The deepest overlap without the minor contacts.
    pub fn major_depth(&self) -> f64 {
        deepest(self.contacts.iter().filter(|contact| !contact.minor))
    }
}

pub(crate) fn deepest<'a>(contacts: impl Iterator<Item = &'a Contact>) -> f64 {
    contacts.fold(0.0, |depth, contact| if -contact.gap > depth { -contact.gap } else { depth })
}
