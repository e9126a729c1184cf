//! What the joints' impulses do to their bodies.

use super::coordinates::halves;
use super::equations::Role;
use super::{ConstraintSet, Six};
use crate::body::{CachedState, NODES, axial_stiffness};
use crate::constants::{LEAST_SWING, RESOLVED_SWING};
use crate::{Mat3, Vec3};

impl ConstraintSet<'_> {
    /// The impulse on each joint's coordinates.
    pub(super) fn impulses(&self) -> Vec<Six> {
        self.gathered(self.joint_rows.iter().map(|joint_row| joint_row.impulse).enumerate())
    }

    /// The same for given impulses on some joint rows.
    fn gathered(&self, joint_rows: impl Iterator<Item = (usize, Vec3)>) -> Vec<Six> {
        let mut impulses = vec![Six::zeros(); self.joints.len()];
        for (joint_row, impulse) in joint_rows {
            let parts = self.joint_rows[joint_row].equation.parts.iter();
            parts.for_each(|(joint, weights)| impulses[*joint] += weights.tr_mul(&impulse));
        }
        impulses
    }

    /// Adds to `loads` those of a wrench on each side of each joint, for the bodies that `wanted` takes.
    fn spread(
        &self,
        states: &[CachedState],
        wanted: impl Fn(usize) -> bool,
        wrench: impl Fn(usize, usize) -> Six,
        loads: &mut [Vec<Vec3>],
    ) {
        for (index, (def, joint)) in self.mechanism.joints.iter().zip(&self.joints).enumerate() {
            for side in 0..2 {
                let Some(body) = self.mechanism.bodies.moving(def.markers[side].body).filter(|&body| wanted(body))
                else {
                    continue;
                };
                let wrench = wrench(index, side);
                if wrench != Six::zeros() {
                    loads[body].resize(NODES + states[body].shape.points.len(), Vec3::zeros());
                    joint.bases[side]
                        .iter()
                        .for_each(|(unknown, motion)| loads[body][*unknown] += motion.tr_mul(&wrench));
                }
            }
        }
    }

    pub(super) fn wrench(&self, joint: usize, side: usize, impulse: &Six) -> Six {
        self.joints[joint].jacobians[side].tr_mul(impulse)
    }

    /// The impulses of the drives by force, on each body's unknowns; empty where there is none.
    pub fn pushes(&self, states: &[CachedState]) -> Vec<Vec<Vec3>> {
        let mut loads = vec![Vec::new(); states.len()];
        self.spread(states, |_| true, |joint, side| self.wrench(joint, side, &self.joints[joint].pushing), &mut loads);
        loads
    }

    /// Adds the rows' DP, held unknowns included, to the `loads` of the bodies that have supports.
    pub fn load_supported(&self, states: &[CachedState], loads: &mut [Vec<Vec3>]) {
        self.load_supported_by(self.joint_rows.iter().map(|joint_row| joint_row.impulse).enumerate(), states, loads);
    }

    /// The same for given impulses on some joint rows.
    pub fn load_supported_by(
        &self,
        joint_rows: impl Iterator<Item = (usize, Vec3)>,
        states: &[CachedState],
        loads: &mut [Vec<Vec3>],
    ) {
        let (impulses, supported) =
            (self.gathered(joint_rows), |body: usize| self.mechanism.bodies[body].dirichlet.is_some());
        self.spread(states, supported, |joint, side| self.wrench(joint, side, &impulses[joint]), loads);
    }

    /// h² times the stiffness that the joints' forces give to the turning of each body, in its axes.
    pub fn stiffnesses(&self, states: &[CachedState]) -> Vec<Mat3> {
        let mut stiffnesses = vec![Mat3::zeros(); states.len()];
        let mut impulses = self.impulses();
        // A driven loop cannot swing, and near a singular position the stiffness of its forces would brake its drive.
        self.driven.iter().for_each(|&joint| impulses[joint] = Six::zeros());
        // A tie holds the turning of its bodies too, so they cannot swing on it.
        for ((def, joint), impulse) in self.mechanism.named().iter().zip(&self.joints).zip(impulses) {
            for side in 0..2 {
                let Some(body) = self.mechanism.bodies.moving(def.markers[side].body) else { continue };
                let point = joint.kick[if def.law.kind.spans() { side } else { 1 }].frame.point;
                let force = halves(&joint.jacobians[side].tr_mul(&(impulse + joint.pushing)))[0];
                let [lever, force] =
                    [point - states[body].state.centre, force].map(|world| states[body].axes.tr_mul(&world));
                stiffnesses[body] += axial_stiffness(&force, &lever) * self.h;
            }
        }
        stiffnesses
    }

    /// A light body that a taut distance or spring swings from side to side faster than the sub-step resolves.
    pub fn unresolved(&self) -> Option<usize> {
        let impulses = self.impulses();
        self.mechanism.joints.iter().zip(&self.joints).zip(impulses).find_map(|((def, joint), impulse)| {
            let mut bodies = def.markers.iter().filter_map(|marker| self.mechanism.bodies.moving(marker.body));
            let mobility = self.mechanism.bodies.inverse_mass(bodies.clone());
            let span = def.law.span;
            let lasting = if span > 0.0 { (span + joint.before.x).max(0.1 * span) } else { f64::INFINITY };
            // A turn by φ lengthens it by φ²/2 of itself. One that other forces keep straight has none.
            let swings = def.law.kind.spans() && 2.0 * joint.defect.x.abs() > LEAST_SWING * LEAST_SWING * lasting;
            bodies.next().filter(|_| swings && -impulse.x * self.h * mobility > RESOLVED_SWING * lasting)
        })
    }

    /// Whether a joint row imposes a motion, and so may do any work.
    pub fn imposes(&self, joint_row: usize) -> bool {
        let equation = &self.joint_rows[joint_row].equation;
        equation.role == Role::Drive
            || equation.parts.iter().any(|part| self.mechanism.joints[part.0].is_moved(self.mechanism))
    }

    /// Each joint's impulse on its second body, with the torque about its point.
    pub fn reactions(&self) -> Vec<Six> {
        let of_joint = |(index, impulse): (usize, Six)| self.wrench(index, 1, &(impulse + self.joints[index].pushing));
        self.impulses().into_iter().enumerate().map(of_joint).collect()
    }
}
