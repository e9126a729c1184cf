//! The joints in small motion about a state: what they hold, their springs, and the stiffness of their forces.

use super::coordinates::halves;
use super::equations::Role;
use super::{ConstraintSet, Frame, Six};
use crate::body::{CachedState, LinearSpring, Twelve};
use crate::constants::LOAD_SHARING;
use crate::{Mat3, Vec3};
use flexcone_cone::Set;
use nalgebra::Rotation3;

impl ConstraintSet<'_> {
    /// The set is that of a unit of time at rest, so its impulses are forces.
    pub fn linear_springs(&self, states: &[CachedState]) -> Vec<LinearSpring> {
        let (bodies, velocities) =
            (Vec::from_iter(0..states.len()), Vec::from_iter(states.iter().map(CachedState::velocities)));
        let of_row = |index: usize| {
            let (equation, force) = (&self.joint_rows[index].equation, self.joint_rows[index].impulse.x);
            let law = &self.mechanism.joints[equation.parts[0].0].law;
            let stiffness = match (equation.role, equation.set) {
                (Role::Spring, _) => Vec3::x() * equation.stiffness,
                (Role::Position | Role::Rotation, _) => {
                    let (used, compliances) = (equation.parts[0].1.column_sum(), equation.parts[0].1 * law.compliance);
                    used.zip_map(&compliances, |used, compliance| if used > 0.0 { compliance.recip() } else { 0.0 })
                }
                // A limit holds while it bears load, friction at rest, and that or a capped drive while it has some to spare.
                (Role::Lower | Role::Upper, _) if force <= 0.0 => return None,
                (Role::Friction, _) if self.rates(index, |body| &velocities[body]).x == 0.0 => {
                    Vec3::new(f64::INFINITY, 0.0, 0.0)
                }
                (_, Set::Cylinder { high, .. }) if force.abs() >= (1.0 - LOAD_SHARING) * high => return None,
                _ => Vec3::new(equation.stiffness, 0.0, 0.0),
            };
            let terms = self.constraint(index, &bodies, |body| &velocities[body]).terms;
            (stiffness != Vec3::zeros()).then_some(LinearSpring { terms, stiffness, is_geometric: stiffness.x < 0.0 })
        };
        let mut springs: Vec<LinearSpring> = self.all().filter_map(of_row).collect();
        for (index, force) in self.impulses().into_iter().enumerate() {
            springs.extend(self.geometric_springs(index, force + self.joints[index].pushing, states));
        }
        springs
    }

    /// `force` is that on the joint's coordinates.
    fn geometric_springs(&self, index: usize, force: Six, states: &[CachedState]) -> Vec<LinearSpring> {
        let (def, joint) = (&self.mechanism.joints[index], &self.joints[index]);
        let bodies = def.markers.each_ref().map(|marker| self.mechanism.bodies.moving(marker.body));
        let mut springs = Vec::new();
        for (side, body) in bodies.into_iter().enumerate() {
            let Some(body) = body else { continue };
            let (marker, force, axes) =
                (&def.markers[side], halves(&self.wrench(index, side, &force))[0], &states[body].axes);
            springs.extend(match marker.patch {
                Some(_) => LinearSpring::of_arm((body, &joint.bases[side]), &force, &marker.arm(&states[body])),
                None => LinearSpring::of_lever(body, &axes.tr_mul(&force), &axes.tr_mul(&joint.kick[side].lever)),
            });
        }
        // The two points of a tie stay together, so its forces turn with no effect.
        if index >= self.mechanism.named().len() || def.is_kinematic {
            return springs;
        }
        let forces = |motion: Twelve| {
            let frames = [0, 1].map(|side| {
                let ([shift, turn], Frame { point, axes }) =
                    (halves(&motion.fixed_rows::<6>(6 * side).into()), joint.kick[side].frame);
                Frame { point: point + shift, axes: Mat3::from(Rotation3::new(turn)) * axes }
            });
            let [first, second] =
                def.law.jacobians(frames.each_ref(), &joint.before).map(|jacobian| jacobian.tr_mul(&force));
            Twelve::from_iterator(first.iter().chain(&second).copied())
        };
        let bases = [0, 1].map(|side| Some((bodies[side]?, &joint.bases[side][..])));
        springs.extend(LinearSpring::between_frames(forces, def.law.length, bases));
        springs
    }
}
