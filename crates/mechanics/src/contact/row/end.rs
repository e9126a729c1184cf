//! A contact followed to the end of a solved motion: its drift, its place there, and its result.

use super::{ContactRow, Place, SIGNS, is_round};
use crate::body::{CachedState, Linearization};
use crate::constants::ALIGNED;
use crate::contact::{ContactModel, ContactResult, OnSolid};
use crate::{Mat3, Mode, Vec3};
use flexcone_collision::{Collider, Contact, Part};

impl ContactRow {
    /// Finds the drift of a solved motion, which goes with the velocities `mean` to `end` in the time `h`.
    /// A round surface has none: its point of contact is no material one.
    ///
    /// Returns how far a contact that should stick has crept, over how far its points have gone.
    pub(in crate::contact) fn find_drift<'a>(
        &mut self,
        from: Linearization,
        end: &[&CachedState],
        mean: impl Fn(usize) -> &'a [Vec3],
        h: f64,
    ) -> f64 {
        let Place::Features(features) = &self.place else { return 0.0 };
        let round = [0, 1].map(|side| is_round(&from.start[self.pair[side]].collider, &features.contact.anchors[side]));
        let (mut drift, mut travel) = (Vec3::zeros(), self.scale.allowance());
        for (side, mover) in
            self.sides().filter(|&(side, mover)| !(round[side] || (mover.kinematic && round[1 - side])))
        {
            let body = self.pair[side];
            let (start, end) = (&from.start[body], end[body]);
            let deformation =
                |&(node, weight): &(usize, f64)| (end.shape.points[node] - start.shape.points[node]) * weight;
            let lever = mover.material + mover.attachment.nodes.iter().map(deformation).sum::<Vec3>();
            let moved = end.state.centre - start.state.centre + end.axes * lever - start.axes * mover.material;
            drift += (moved - from.kick[body].axes * mover.attachment.velocity(mean(body)) * h) * SIGNS[side];
            travel = travel.max(moved.norm());
        }
        // Material points drift along the normal too. In a wedge, one part without the other would do work.
        let (whole, is_material) = (self.frame() * drift, round == [false; 2]);
        let follows = is_material && !features.corrected;
        let drift = Vec3::new(if follows { whole.x } else { features.drift.x }, whole.y, whole.z);
        let crept = if is_material && self.mode == Mode::Stick { (drift - self.drift()).yz().norm() } else { 0.0 };
        if let Place::Features(features) = &mut self.place {
            (features.drift, features.curve) = (drift, whole.x - drift.x);
        }
        crept / travel
    }

    /// Among the contacts of its pair at the `end`, that with its features, or else the nearest that faces its way.
    pub(in crate::contact) fn successor<'c>(
        &self,
        contacts: &'c [Contact],
        end: [&Collider; 2],
    ) -> Option<&'c Contact> {
        let first = self.contact()?;
        let facing = |contact: &&Contact| {
            let cosine = contact.normal.dot(&self.normal);
            cosine > ALIGNED || (self.pair[0] == self.pair[1] && cosine < -ALIGNED)
        };
        if let Ok(at) = contacts.binary_search_by_key(&first.identity(), Contact::identity) {
            return Some(&contacts[at]);
        }
        let point = self.mark(first, end);
        let facing = |contact: &&Contact| facing(contact) && !first.is_mortar() && !contact.is_mortar();
        let distance = |contact: &Contact| (contact.point - point).norm_squared();
        contacts.iter().filter(facing).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// The same contact between the states `end`, whose pair has these `contacts`. Its impulses turn with its normal.
    pub(in crate::contact) fn at_end(&self, model: &ContactModel, end: &[CachedState], contacts: &[Contact]) -> Self {
        let colliders = self.pair.map(|body| &*end[body].collider);
        let mut row = match &self.place {
            Place::Balls { touching, .. } => {
                let apart = (end[self.pair[0]].state.centre - end[self.pair[1]].state.centre).try_normalize(0.0);
                Self { normal: apart.filter(|_| *touching && !self.is_flat()).unwrap_or(self.normal), ..self.clone() }
            }
            Place::Features(features) => {
                let first = Contact { point: self.mark(&features.contact, colliders), ..features.contact.clone() };
                let fits = |next: &&Contact| {
                    next.normal.dot(&self.normal) > ALIGNED
                        && (next.identity() == first.identity()
                            || (next.point - first.point).norm() < self.scale.thickness())
                };
                let next = self.successor(contacts, colliders).filter(fits).filter(|_| !features.crossed);
                let row = Self::new(model, Linearization::at_rest(end), self.pair, [next.unwrap_or(&first); 2], 0.0);
                Self { normal: row.normal, place: row.place, ..self.clone() }
            }
        };
        let turn = self.turn_to(&row);
        (row.impulse, row.torque) = (turn * self.impulse, self.resisted(turn * self.torque));
        row
    }

    /// From its `frame` to that of `other`, by the least rotation between their normals.
    pub fn turn_to(&self, other: &Self) -> Mat3 {
        if self.normal == other.normal {
            return Mat3::identity();
        }
        let (sum, [from, to]) = (self.normal + other.normal, [self.normal, other.normal]);
        let turn = Mat3::identity() + to * from.transpose() * 2.0 - sum * sum.transpose() / (1.0 + from.dot(&to));
        other.frame() * turn * self.frame().transpose()
    }

    /// In the place of an earlier row of the same contact.
    pub(in crate::contact) fn succeeding(self, old: &Self) -> Self {
        let (impulse, gap) = (old.turn_to(&self) * old.impulse, self.gap - self.overlap + old.overlap);
        Self { impulse, gap, overlap: old.overlap, cohesion: old.cohesion, mode: old.mode, ..self }
    }

    /// Where its contact is between these colliders. A vertex or a sphere marks that better than the face or plane that
    /// it slides on.
    fn mark(&self, contact: &Contact, colliders: [&Collider; 2]) -> Vec3 {
        let Contact { parts, anchors, .. } = contact;
        if let Some(slave) = contact.slave() {
            return colliders[slave].side(contact, slave);
        }
        let side = usize::from(match parts[0] {
            Part::Whole => colliders[0].pieces()[anchors[0].piece].bounds().is_none(),
            part => matches!(part, Part::Face(_)),
        });
        colliders[side].point(&anchors[side], &(self.normal * -SIGNS[side]))
    }

    /// Gives the `touch` of the iterations what the projection has made of this row.
    pub fn amend_result(&self, result: &mut ContactResult, impulse: Vec3, torque: Vec3, mode: Mode, duration: f64) {
        let frame = self.frame() / duration;
        let (change, point) = (frame.tr_mul(&(impulse - self.impulse)), result.point);
        result.force += change;
        result.on_solid.iter_mut().for_each(|on| on.moment += point.cross(&change));
        result.torque += frame.tr_mul(&(torque - self.torque));
        if mode != Mode::Open {
            (result.mode, result.normal) = (mode, self.normal);
        }
    }

    /// The contact as it stands at `end`.
    pub(in crate::contact) fn result(&self, end: &[CachedState], duration: f64) -> ContactResult {
        let normal = self.normal;
        let (point, features, plane) = match &self.place {
            &Place::Balls { radii, plane, .. } => {
                let side = usize::from(radii[0] == 0.0);
                (end[self.pair[side]].state.centre - normal * (SIGNS[side] * radii[side]), None, plane)
            }
            Place::Features(features) => {
                let Contact { parts, anchors, .. } = features.contact;
                let point = self.mark(&features.contact, self.pair.map(|body| &*end[body].collider));
                (point, Some(Box::new((parts, anchors))), 0)
            }
        };
        let frame = self.frame() / duration;
        let (force, torque) = (frame.tr_mul(&self.impulse), frame.tr_mul(&self.torque));
        let on_solid = match &self.place {
            Place::Features(features) if self.sides().any(|(_, side)| !side.attachment.nodes.is_empty()) => {
                Some(Box::new(OnSolid {
                    mortar: features.contact.on_faces.mortar.clone(),
                    moment: features.contact.point.cross(&force),
                }))
            }
            _ => None,
        };
        let (bodies, mode, deflection) = (self.pair, self.mode, self.deflections()[1]);
        ContactResult { bodies, features, plane, point, normal, force, torque, mode, deflection, on_solid }
    }
}
