//! A closed contact in small motion about a state: what it holds, and the stiffness of its force.

use super::{ContactRow, Place, Rates, SIGNS, is_round};
use crate::body::{ANGULAR, CachedState, LINEAR, LinearSpring, NUDGE, Twelve};
use crate::constants::LOAD_SHARING;
use crate::contact::ContactModel;
use crate::{Mat3, Vec3};
use flexcone_collision::{Collider, Part};
use nalgebra::{Matrix4, Matrix6x3, Rotation3, Vector4};

impl ContactRow {
    /// Whether it is rough, and does not slide at these `velocities`. One that rests on the edge of its cone of friction
    /// sticks as soon as the motion turns back.
    pub fn sticks(&self, states: &[CachedState], velocities: &[Vec<Vec3>]) -> bool {
        let rests = self.velocity(states, |body| &velocities[body]) == Vec3::zeros();
        let bound = self.interface.friction * (self.impulse.x + self.cohesion);
        self.interface.friction > 0.0 && (rests || self.impulse.yz().norm() <= (1.0 - LOAD_SHARING) * bound)
    }

    /// The row is that of a unit of time at rest, so its impulse is a force. `bodies` counts from zero.
    pub fn linear_springs(
        &self,
        model: &ContactModel,
        states: &[CachedState],
        bodies: &[usize],
        sticks: bool,
    ) -> Vec<LinearSpring> {
        let held = |holds: bool| if holds { f64::INFINITY } else { 0.0 };
        let terms = self.constraint(states, bodies, &Rates::default(), 1.0).terms;
        let stiffness = Vec3::new(self.interface.compliance.recip(), held(sticks), held(sticks));
        let mut springs = vec![LinearSpring { terms, stiffness, is_geometric: false }];
        let [about, across] = [self.spins && !self.is_spinning(), self.rolls && !self.is_rolling()];
        if about || across {
            let terms = self.rolling_constraint(states, bodies, &Rates::default()).terms;
            springs.push(LinearSpring {
                terms,
                stiffness: Vec3::new(held(about), held(across), held(across)),
                is_geometric: false,
            });
        }
        let is_rigid = self.pair.map(|body| model.bodies[body].def.solid.is_none());
        if is_rigid == [true; 2] && [0, 1].into_iter().any(|side| self.is_curved(states, side)) {
            springs.extend(self.rolling_springs(model, states));
            return springs;
        }
        for side in (0..2).filter(|&side| is_rigid[side] && self.is_free(side)) {
            let (body, force) = (self.pair[side], self.frame().tr_mul(&self.impulse) * SIGNS[side]);
            let [force, lever] = [force, self.lever(side, states)].map(|world| states[body].axes.tr_mul(&world));
            springs.extend(LinearSpring::of_lever(body, &force, &lever));
        }
        springs.extend((0..2).flat_map(|side| self.friction_springs(model, states, side)));
        springs
    }

    /// Those of the moment that friction has about the centreline of a beam.
    fn friction_springs(&self, model: &ContactModel, states: &[CachedState], side: usize) -> Vec<LinearSpring> {
        let (body, cached) = (self.pair[side], &states[self.pair[side]]);
        let def = &model.bodies[body].def;
        let outline = def.solid.as_ref().and_then(|solid| solid.outline.as_ref());
        let Some(((beam, outline), contact)) = def.structure().zip(outline).zip(self.contact()) else {
            return Vec::new();
        };
        let moment = cached.axes.tr_mul(&self.frame().tr_mul(&self.impulse.cross(&Vec3::x()))) * outline.radius;
        let at_vertex = |(vertex, share): (usize, f64)| {
            LinearSpring::of_friction(
                body,
                (beam, &cached.shape.points),
                outline.vertices[vertex][0].0,
                &(moment * share),
            )
        };
        contact.anchors[side].terms().filter_map(at_vertex).collect()
    }

    fn is_curved(&self, states: &[CachedState], side: usize) -> bool {
        match &self.place {
            Place::Balls { radii, .. } => radii[side] > 0.0,
            Place::Features(features) => is_round(&states[self.pair[side]].collider, &features.contact.anchors[side]),
        }
    }

    fn is_plane(&self, states: &[CachedState], side: usize) -> bool {
        let Some(contact) = self.contact() else { return !self.is_curved(states, side) };
        let anchor = &contact.anchors[side];
        let piece = &states[self.pair[side]].collider.pieces()[anchor.piece];
        matches!(piece, Collider::Plane { .. }) || (matches!(contact.parts[side], Part::Face(_)) && !anchor.rolls)
    }

    /// On a round body the point of contact moves, and the force turns with the normal.
    fn rolling_springs(&self, model: &ContactModel, states: &[CachedState]) -> Vec<LinearSpring> {
        let (ends, frame) = (self.pair.map(|body| &states[body]), self.frame());
        let plane = (0..2).find(|&side| self.is_plane(states, side));
        let length =
            self.free_bodies().map(|body| model.bodies[body].def.boundary.radius()).fold(f64::INFINITY, f64::min);
        let ruling = |side: usize| self.contact().and_then(|contact| ends[side].collider.ruling(contact, side));
        let rulings = [0, 1].map(|side| ruling(side).unwrap_or_default());
        let forces = |motion: Twelve| {
            let part = |at: usize| Vec3::from(motion.fixed_rows::<3>(at));
            let (centres, turns) = (
                [0, 1].map(|side| ends[side].state.centre + part(6 * side)),
                [3, 9].map(|at| Rotation3::new(part(at))),
            );
            let point = |side: usize, normal: &Vec3| {
                let outward = turns[side].inverse() * (normal * -SIGNS[side]);
                let lever = match &self.place {
                    Place::Balls { radii, .. } => outward * radii[side],
                    Place::Features(features) => {
                        ends[side].collider.point(&features.contact.anchors[side], &outward) - ends[side].state.centre
                    }
                };
                centres[side] + turns[side] * lever
            };
            let (normal, at) = match plane {
                Some(side) => (turns[side] * self.normal, point(1 - side, &(turns[side] * self.normal))),
                // One step of Newton's method brings the two points opposite each other again. It tilts the normal,
                // which stays across any ruling, and slides the points along those.
                None => {
                    let lines = [0, 1].map(|side| turns[side] * rulings[side] * length);
                    let tilted = |by: &Vector4<f64>| frame.tr_mul(&Vec3::new(1.0, by[0], by[1])).normalize();
                    let slid = |side: usize, by: &Vector4<f64>| point(side, &tilted(by)) + lines[side] * by[2 + side];
                    let miss = |by: Vector4<f64>| {
                        let apart = frame * (slid(0, &by) - slid(1, &by));
                        Vector4::new(apart.y, apart.z, tilted(&by).dot(&lines[0]), tilted(&by).dot(&lines[1]))
                    };
                    let nudges = [0, 1, 2, 3].map(|at| Vector4::ith(at, NUDGE));
                    let slope = Matrix4::from_columns(&nudges.map(|by| (miss(by) - miss(-by)) / (2.0 * NUDGE)));
                    let by = -slope.pseudo_inverse(NUDGE * slope.amax()).unwrap_or_default() * miss(Vector4::zeros());
                    (tilted(&by), slid(0, &by))
                }
            };
            let force = frame.tr_mul(&self.impulse);
            let force = force + self.normal.cross(&normal).cross(&force);
            let parts = [force, (at - centres[0]).cross(&force), -force, (centres[1] - at).cross(&force)];
            Twelve::from_iterator(parts.iter().flatten().copied())
        };
        let stacked = |axes: &Mat3, first: usize| {
            Matrix6x3::from_fn(
                |row, column| if (first..first + 3).contains(&row) { axes[(row - first, column)] } else { 0.0 },
            )
        };
        let bases = ends.map(|cached| [(LINEAR, stacked(&cached.axes, 0)), (ANGULAR, stacked(&cached.axes, 3))]);
        LinearSpring::between_frames(
            forces,
            length,
            [0, 1].map(|side| self.is_free(side).then_some((self.pair[side], &bases[side][..]))),
        )
    }
}
