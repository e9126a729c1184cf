//! Points on bodies. Contacts, loads and probes reach rigid bodies and solids alike through these.

use super::{ANGULAR, BodyDef, CachedState, LINEAR, NODES, Solid};
use crate::{Mat3, Vec3};
use flexcone_collision::{Anchor, Contact, mean};

/// A material point, named by where it is at rest, or the mean of several. The default is the centre of mass.
#[derive(Clone, Debug, Default)]
pub struct MaterialPoint {
    rest: Vec3,
    /// The nodes of a solid that carry it, with their weights.
    pub nodes: Vec<(usize, f64)>,
    /// The element that holds a single point of a solid. `nodes` are then its own, in their order.
    pub element: Option<usize>,
}

impl MaterialPoint {
    /// `None` if the point is outside a solid. A rigid body extends as far as needed.
    pub fn new(def: &BodyDef, rest: Vec3) -> Option<Self> {
        let Some(solid) = &def.solid else { return Some(Self { rest, ..Self::default() }) };
        let (element, weights) = solid.mesh.locate(&rest)?;
        let nodes = solid.mesh.element(element).iter().copied().zip(weights).collect();
        Some(Self { rest, nodes, element: Some(element) })
    }

    /// The mean of some nodes of a solid, whose weights sum to one.
    pub fn mean(solid: &Solid, nodes: Vec<(usize, f64)>) -> Self {
        Self { rest: nodes.iter().map(|&(node, weight)| solid.mesh.nodes[node] * weight).sum(), nodes, element: None }
    }

    pub fn attachment(&self, cached: &CachedState) -> Attachment {
        let displacement: Vec3 =
            self.nodes.iter().map(|&(node, weight)| cached.state.displacements[node] * weight).sum();
        Attachment { lever: self.rest + displacement, nodes: self.nodes.clone() }
    }
}

/// A point as it is now, in the body's axes: its velocity is V + ω × lever + Σ weight · w.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub lever: Vec3,
    pub nodes: Vec<(usize, f64)>,
}

impl Attachment {
    /// The point of the boundary at `anchor`, or where that is curved the one whose world normal is `outward`.
    fn on_boundary(def: &BodyDef, cached: &CachedState, anchor: &Anchor, outward: &Vec3) -> Self {
        match def.solid {
            Some(_) => Self { lever: anchor.blend(&cached.shape.points), nodes: anchor.terms().collect() },
            None => Self { lever: def.boundary.point(anchor, &cached.axes.tr_mul(outward)), nodes: Vec::new() },
        }
    }

    /// The same for one side of a contact.
    pub fn in_contact(def: &BodyDef, cached: &CachedState, contact: &Contact, side: usize) -> Self {
        if let Some(weights) = contact.weights(side) {
            return Self { lever: mean(weights, &cached.shape.points), nodes: weights.into() };
        }
        let outward = if side == 0 { -contact.normal } else { contact.normal };
        let mut attachment = Self::on_boundary(def, cached, &contact.anchors[side], &outward);
        if contact.slave().is_some() {
            // The mean of a curved patch lies off the surface, and both bodies must take their impulse there.
            attachment.lever -= cached.axes.tr_mul(&outward) * contact.on_faces.offset;
        }
        attachment
    }

    /// The derivative of the point's velocity by each of the body's unknowns that it depends on.
    pub fn jacobian(&self) -> impl Iterator<Item = (usize, Mat3)> {
        let nodes = self.nodes.iter().map(|&(node, weight)| (NODES + node, Mat3::identity() * weight));
        [(LINEAR, Mat3::identity()), (ANGULAR, -self.lever.cross_matrix())].into_iter().chain(nodes)
    }

    pub fn velocity(&self, unknowns: &[Vec3]) -> Vec3 {
        let elastic: Vec3 = self.nodes.iter().map(|&(node, weight)| unknowns[NODES + node] * weight).sum();
        unknowns[LINEAR] + unknowns[ANGULAR].cross(&self.lever) + elastic
    }
}
