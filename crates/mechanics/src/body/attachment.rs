//! Points on bodies. Contacts, loads and probes reach rigid bodies and solids alike through these.

use super::rotation::nearest_rotation;
use super::{ANGULAR, BodyDef, CachedState, LINEAR, NODES, Solid};
use crate::{Mat3, Vec3};
use flexcone_collision::{Anchor, Contact, mean};
use flexcone_element::structure::{Couple, Location, Outline, Structure};
use nalgebra::UnitQuaternion;

/// A material point, named by where it is at rest, or the mean of several. The default is the centre of mass.
#[derive(Clone, Debug, Default)]
pub struct MaterialPoint {
    rest: Vec3,
    /// The nodes of a solid that carry it, with their weights.
    pub nodes: Vec<(usize, f64)>,
    /// The element that holds a single point of a solid. `nodes` are then its own, in their order.
    pub element: Option<usize>,
    /// In its place, on a beam or a shell.
    pub location: Option<Location>,
}

impl MaterialPoint {
    /// `None` if the point is outside a solid. A rigid body extends as far as needed.
    pub fn new(def: &BodyDef, rest: Vec3) -> Option<Self> {
        let Some(solid) = &def.solid else { return Some(Self { rest, ..Self::default() }) };
        let (element, weights) = solid.mesh.locate(&rest)?;
        let nodes = solid.mesh.element(element).iter().copied().zip(weights).collect();
        Some(Self { rest, nodes, element: Some(element), location: None })
    }

    /// The mean of some nodes of a solid, whose weights sum to one.
    pub fn mean(solid: &Solid, nodes: Vec<(usize, f64)>) -> Self {
        Self {
            rest: nodes.iter().map(|&(node, weight)| solid.mesh.nodes[node] * weight).sum(),
            nodes,
            ..Self::default()
        }
    }

    /// That of the section of a beam or a shell at its place, and else of the whole body.
    pub fn rotation(&self, def: &BodyDef, cached: &CachedState) -> UnitQuaternion<f64> {
        let Some(solid) = &def.solid else { return cached.state.rotation };
        let Some((structure, location)) = def.structure().zip(self.location.as_ref()) else {
            return cached.fitted_rotation(solid);
        };
        let shares = Vec::from_iter(location.weights.iter().copied().filter(|term| term.0 < structure.points()));
        let couple = structure.couple(&solid.mesh.nodes, &shares, true);
        let arms = couple.arms(&cached.shape.points).into_iter().zip(couple.arms(&solid.mesh.nodes));
        let products = arms.map(|((_, weight, now), (.., rest))| now * rest.transpose() * weight);
        cached.state.rotation * nearest_rotation(products.sum())
    }

    pub fn attachment(&self, cached: &CachedState) -> Attachment {
        let displacement: Vec3 =
            self.nodes.iter().map(|&(node, weight)| cached.state.displacements[node] * weight).sum();
        Attachment { lever: self.rest + displacement, nodes: self.nodes.clone(), turning: Vec::new() }
    }
}

/// A point as it is now, in the body's axes: its velocity is V + ω × lever + Σ weight · w.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub lever: Vec3,
    pub nodes: Vec<(usize, f64)>,
    /// What directors add to that, by turning a point on the round surface of a beam or a shell.
    pub turning: Vec<(usize, Mat3)>,
}

impl Attachment {
    pub fn new(lever: Vec3, nodes: Vec<(usize, f64)>) -> Self {
        Self { lever, nodes, turning: Vec::new() }
    }

    /// The point of an outline that faces `outward`, in the body's axes, where the nodes are at `points`.
    fn on_outline(
        (structure, outline): (&Structure, &Outline),
        points: &[Vec3],
        anchor: &Anchor,
        outward: Vec3,
    ) -> Self {
        let (mut own, arm) =
            (Self::new(outward * outline.radius, Vec::new()), (outward * -outline.radius).cross_matrix());
        for (vertex, share) in anchor.terms() {
            let (terms, directors) = (&outline.vertices[vertex], structure.directors(outline.vertices[vertex][0].0));
            own.lever += terms.iter().map(|&(node, weight)| points[node] * (weight * share)).sum::<Vec3>();
            own.nodes.extend(terms.iter().map(|&(node, weight)| (node, weight * share)));
            own.turning.extend(
                directors.clone().zip(Couple::rates_of_turning(&points[directors]).map(|rate| arm * rate * share)),
            );
        }
        own
    }

    /// The point of the boundary at `anchor`, or where that is curved the one whose world normal is `outward`.
    fn on_boundary(def: &BodyDef, cached: &CachedState, anchor: &Anchor, outward: &Vec3) -> Self {
        match &def.solid {
            Some(solid) if let Some(both) = def.structure().zip(solid.outline.as_ref()) => {
                Self::on_outline(both, &cached.shape.points, anchor, cached.axes.tr_mul(outward))
            }
            Some(_) => Self::new(anchor.blend(&cached.shape.points), anchor.terms().collect()),
            None => Self::new(def.boundary.point(anchor, &cached.axes.tr_mul(outward)), Vec::new()),
        }
    }

    /// The same for one side of a contact.
    pub fn in_contact(def: &BodyDef, cached: &CachedState, contact: &Contact, side: usize) -> Self {
        if let Some(weights) = contact.weights(side) {
            return Self::new(mean(weights, &cached.shape.points), weights.into());
        }
        let outward = if side == 0 { -contact.normal } else { contact.normal };
        let mut attachment = Self::on_boundary(def, cached, &contact.anchors[side], &outward);
        if contact.is_mortar() {
            // The mean of a curved patch lies off the surface, and both bodies must take their impulse there.
            attachment.lever -= cached.axes.tr_mul(&outward) * contact.on_faces.offset;
        }
        attachment
    }

    /// The derivative of the point's velocity by each of the body's unknowns that it depends on.
    pub fn jacobian(&self) -> impl Iterator<Item = (usize, Mat3)> {
        let nodes = self.nodes.iter().map(|&(node, weight)| (NODES + node, Mat3::identity() * weight));
        [(LINEAR, Mat3::identity()), (ANGULAR, -self.lever.cross_matrix())]
            .into_iter()
            .chain(nodes)
            .chain(self.turning.iter().map(|&(node, rate)| (NODES + node, rate)))
    }

    #[inline]
    pub fn velocity(&self, unknowns: &[Vec3]) -> Vec3 {
        let rigid = unknowns[LINEAR] + unknowns[ANGULAR].cross(&self.lever);
        if self.nodes.is_empty() { rigid } else { rigid + self.elastic_velocity(unknowns) }
    }

    fn elastic_velocity(&self, unknowns: &[Vec3]) -> Vec3 {
        let elastic: Vec3 = self.nodes.iter().map(|&(node, weight)| unknowns[NODES + node] * weight).sum();
        self.turning.iter().fold(elastic, |sum, (node, rate)| sum + rate * unknowns[NODES + node])
    }
}
