//! Spheres and their contacts, between a `State` and the device. A round trip changes no bit.

use super::Layout;
use crate::Vec3;
use crate::body::{BodyState, CachedState};
use crate::contact::ContactResult;
use crate::model::Model;
use flexcone_collision::{Anchor, Part};
use flexcone_gpu::bed::{Contact, NONE, Sphere, WALL};
use nalgebra::{Quaternion, UnitQuaternion};
use std::collections::HashMap;

impl Layout {
    pub(super) fn sphere(&self, body: usize, state: &BodyState) -> Sphere {
        Sphere {
            centre: state.centre.into(),
            rotation: state.rotation.coords.into(),
            velocity: state.velocity.into(),
            angular_momentum: state.angular_momentum.into(),
            present: state.present.into(),
            index: self.places[body],
        }
    }

    /// With its body.
    pub(super) fn state(&self, model: &Model, sphere: &Sphere) -> (usize, CachedState) {
        let body = self.bodies[sphere.index as usize];
        let state = BodyState {
            centre: sphere.centre.into(),
            rotation: UnitQuaternion::new_unchecked(Quaternion::from(sphere.rotation)),
            velocity: sphere.velocity.into(),
            angular_momentum: sphere.angular_momentum.into(),
            present: sphere.present != 0,
            ..model.bodies[body].start.clone()
        };
        (body, CachedState::new(&model.bodies[body].def, state))
    }

    /// Those of spheres with each other and with walls, in the order of their spheres.
    pub(super) fn contacts(&self, results: &[ContactResult]) -> Vec<Contact> {
        let walls: HashMap<[usize; 2], u32> = self.walls.iter().copied().zip(WALL..).collect();
        let contact = |result: &ContactResult| {
            let side = result.bodies.iter().position(|&body| self.holds(body))?;
            let (other, sign) = (result.bodies[1 - side], if side == 0 { 1.0 } else { -1.0 });
            let piece = result.features.as_ref().map_or(result.plane as usize, |features| features.1[1 - side].piece);
            let other = if self.holds(other) { self.places[other] } else { *walls.get(&[other, piece])? };
            let vectors = [result.normal, result.force, result.torque].map(|vector| (vector * sign).into());
            Some(Contact::new([self.places[result.bodies[side]], other], result.mode, vectors))
        };
        let mut contacts: Vec<Contact> = results.iter().filter_map(contact).collect();
        contacts.sort_by_key(|contact| contact.sphere);
        contacts
    }

    pub(super) fn result(&self, contact: &Contact, spheres: &[Sphere]) -> ContactResult {
        let own = contact.sphere as usize;
        let [other, piece] = match contact.other.checked_sub(WALL) {
            Some(wall) => self.walls[wall as usize],
            None => [self.bodies[contact.other as usize], 0],
        };
        let side = usize::from(other < self.bodies[own]);
        let vectors = [contact.normal, contact.force, contact.torque];
        let [normal, force, torque] = vectors.map(|vector| Vec3::from(vector) * if side == 0 { 1.0 } else { -1.0 });
        // It stands on the first sphere.
        let (first, outward) = match contact.other < WALL {
            true => (own.min(contact.other as usize), -normal),
            false => (own, -Vec3::from(contact.normal)),
        };
        let features = (contact.triangle != NONE).then(|| {
            let (nodes, face) = self.faces[contact.triangle as usize];
            let (mut parts, mut anchors) = ([Part::Whole; 2], [Anchor::default(); 2]);
            (parts[1 - side], anchors[1 - side]) = (Part::Face(face), Anchor { piece, nodes, ..Anchor::default() });
            Box::new((parts, anchors))
        });
        ContactResult {
            bodies: [other.min(self.bodies[own]), other.max(self.bodies[own])],
            plane: if features.is_some() { 0 } else { piece as u32 },
            features,
            point: Vec3::from(spheres[first].centre) + outward * self.scene.grains[first].radius,
            normal,
            force,
            torque,
            mode: contact.mode(),
            deflection: 0.0,
            on_solid: None,
        }
    }
}
