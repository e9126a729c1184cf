//! One contact as three rows of Dᵀ.

use super::{Pair, Scale};
use crate::body::{Attachment, Pose};
use crate::model::{Interface, Model};
use crate::{Mat3, Mode, Vec3};
use flexcone_geometry::{Collider, Contact};
use flexcone_solver::{Constraint, Set, Term};

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub pair: Pair,
    pub scale: Scale,
    pub contact: Contact,
    pub interface: Interface,
    /// Its rows are the normal and two tangents.
    pub frame: Mat3,
    /// Each free body's index and point, and the map from its axes to the contact's relative velocity.
    sides: Vec<(usize, Attachment, Mat3)>,
    /// How far the surfaces may close during the step.
    pub slack: f64,
    /// The overlap that they had at the start, which the step keeps so as to launch nothing.
    pub overlap: f64,
    /// The last solve's impulse on the first body, in `frame`.
    pub impulse: Vec3,
    /// The distance by which the last solve closed the surfaces.
    pub closure: f64,
    pub mode: Mode,
    pub rho: Option<f64>,
}

impl Row {
    /// Lever arms and the gap are those at the start of the step, whenever the contact was found.
    /// `depth` is the pair's deepest overlap at the start.
    pub fn new(model: &Model, poses: &[Pose], pair: Pair, contact: Contact, depth: f64) -> Self {
        let normal = contact.normal;
        let tangent = normal.cross(&Vec3::ith(normal.iamin(), 1.0)).normalize();
        let frame = Mat3::from_rows(&[normal, tangent, normal.cross(&tangent)].map(|axis| axis.transpose()));
        let side = |(side, sign): (usize, f64)| {
            let (body, pose) = (pair[side], &poses[pair[side]]);
            let form = &model.bodies[body].form;
            let attachment = Attachment::on_boundary(form, pose, &contact.anchors[side], &(normal * -sign));
            form.inertia.is_some().then_some((body, attachment, frame * pose.axes * sign))
        };
        let colliders = pair.map(|body| &*poses[body].collider);
        let gap = Collider::gap(colliders, &contact);
        let overlap = (-gap).clamp(0.0, depth);
        Self {
            pair,
            scale: Scale::new(colliders),
            contact,
            interface: model.interface(pair),
            frame,
            sides: [(0, 1.0), (1, -1.0)].into_iter().filter_map(side).collect(),
            slack: gap + overlap,
            overlap,
            impulse: Vec3::zeros(),
            closure: 0.0,
            mode: Mode::Open,
            rho: None,
        }
    }

    /// The bodies that it can move.
    pub fn free_bodies(&self) -> impl Iterator<Item = usize> {
        self.sides.iter().map(|(body, ..)| *body)
    }

    /// Makes it act on the bodies' rigid motion alone.
    pub fn ignore_deformation(&mut self) {
        self.sides.iter_mut().for_each(|(_, attachment, _)| attachment.nodes.clear());
    }

    /// Dᵀy, given each body's unknowns.
    pub fn velocity<'a>(&self, unknowns: impl Fn(usize) -> &'a [Vec3]) -> Vec3 {
        self.sides.iter().map(|(body, attachment, map)| map * attachment.velocity(unknowns(*body))).sum()
    }

    /// The rows for the solver, whose blocks are the sorted `bodies`. A gap is known to its last digits over `duration`.
    pub fn constraint(&self, bodies: &[usize], free_velocity: Vec3, duration: f64) -> Constraint {
        let terms = self.sides.iter().flat_map(|(body, attachment, map)| {
            let block = bodies.partition_point(|other| other < body);
            attachment.jacobian().map(move |(node, jacobian)| Term { block, node, jacobian: map * jacobian })
        });
        let extent = self.sides.iter().fold(self.contact.point.amax(), |extent, side| extent.max(side.1.lever.amax()));
        Constraint {
            set: Set::Cone { friction: self.interface.friction },
            terms: terms.collect(),
            compliance: Vec3::zeros(),
            free_velocity,
            noise: f64::EPSILON * (extent / duration + free_velocity.norm()),
        }
    }

    /// How far the last solve left the surfaces from touching; negative by the solver's error.
    pub fn remaining(&self) -> f64 {
        self.slack - self.closure
    }
}
