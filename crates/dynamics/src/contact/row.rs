//! One contact as three rows of Dᵀ.

use super::{Pair, Scale};
use crate::body::{Attachment, NODES, Pose};
use crate::model::{Interface, Model};
use crate::{Mat3, Mode, Vec3};
use flexcone_geometry::{Collider, Contact};
use flexcone_solver::{Constraint, Set, Term};
use std::sync::Arc;

/// Supports hold a contact shut or open if its normal has less than this length among the free unknowns.
const IMMOVABLE: f64 = 1e-6;

/// The point of a moving body in a contact.
#[derive(Clone, Debug)]
struct Side {
    body: usize,
    attachment: Attachment,
    /// From the body's axes to the contact's relative velocity.
    map: Mat3,
    /// The projectors on the body's free unknowns, if it has supports.
    freedoms: Option<Arc<[Mat3]>>,
    /// Whether the body is a fixed one on a trajectory, which has velocities but no unknowns.
    carried: bool,
}

impl Side {
    /// Its blocks of Dᵀ.
    fn jacobian(&self) -> impl Iterator<Item = (usize, Mat3)> {
        self.attachment.jacobian().map(|(unknown, jacobian)| match &self.freedoms {
            Some(freedoms) => (unknown, self.map * jacobian * freedoms[unknown]),
            None => (unknown, self.map * jacobian),
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub pair: Pair,
    pub scale: Scale,
    pub contact: Contact,
    pub interface: Interface,
    /// Its rows are the normal and two tangents.
    pub frame: Mat3,
    sides: Vec<Side>,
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
            let (carried, lever) = (model.bodies[body].carried, pose.axes.tr_mul(&(contact.point - pose.state.centre)));
            let attachment = match carried {
                true => Attachment { lever, nodes: Vec::new() },
                false => Attachment::on_boundary(form, pose, &contact.anchors[side], &(normal * -sign)),
            };
            let freedoms = model.bodies[body].restraint.as_ref().map(|restraint| Arc::clone(&restraint.freedoms));
            (form.inertia.is_some() || carried).then_some(Side {
                body,
                attachment,
                map: frame * pose.axes * sign,
                freedoms,
                carried,
            })
        };
        let colliders = pair.map(|body| &*poses[body].collider);
        let gap = Collider::gap(colliders, &contact);
        let overlap = (-gap).clamp(0.0, depth);
        Self {
            pair,
            scale: Scale::new(colliders),
            contact,
            interface: model.interface(pair, &contact.anchors),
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
        self.sides.iter().filter(|side| !side.carried).map(|side| side.body)
    }

    /// Whether supports prescribe the motion of both sides along the normal. They then carry the load in its place.
    pub fn is_immovable(&self) -> bool {
        let held = |side: &Side| side.jacobian().all(|(_, jacobian)| jacobian.row(0).norm() < IMMOVABLE);
        self.sides.iter().all(|side| side.carried || (side.freedoms.is_some() && held(side)))
    }

    /// Adds Dγ for this `impulse`, held unknowns included, to the `loads` of the bodies that have supports.
    pub fn load_supported(&self, impulse: &Vec3, poses: &[Pose], loads: &mut [Vec<Vec3>]) {
        for side in self.sides.iter().filter(|side| side.freedoms.is_some()) {
            let (load, impulse) = (&mut loads[side.body], side.map.tr_mul(impulse));
            load.resize(NODES + poses[side.body].shape.points.len(), Vec3::zeros());
            side.attachment.jacobian().for_each(|(unknown, jacobian)| load[unknown] += jacobian.tr_mul(&impulse));
        }
    }

    /// Makes it act on the bodies' rigid motion alone.
    pub fn ignore_deformation(&mut self) {
        self.sides.iter_mut().for_each(|side| side.attachment.nodes.clear());
    }

    /// Dᵀy, given each body's unknowns.
    pub fn velocity<'a>(&self, unknowns: impl Fn(usize) -> &'a [Vec3]) -> Vec3 {
        self.sides.iter().map(|side| side.map * side.attachment.velocity(unknowns(side.body))).sum()
    }

    /// The rows for the solver, whose blocks are the sorted `bodies`. A gap is known to its last digits over `duration`.
    pub fn constraint(&self, bodies: &[usize], free_velocity: Vec3, duration: f64) -> Constraint {
        let terms = self.sides.iter().filter(|side| !side.carried).flat_map(|side| {
            let block = bodies.partition_point(|&other| other < side.body);
            side.jacobian().map(move |(node, jacobian)| Term { block, node, jacobian })
        });
        let terms = if self.pair[0] == self.pair[1] { Term::merged(terms.collect()) } else { terms.collect() };
        let extent =
            self.sides.iter().fold(self.contact.point.amax(), |extent, side| extent.max(side.attachment.lever.amax()));
        Constraint {
            set: Set::Cone { friction: self.interface.friction },
            terms,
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
