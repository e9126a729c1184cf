//! What the joints' impulses do to their bodies, and the change of the rows for the velocities at the end.

use super::coordinates::{halves, joined};
use super::linkage::{NEARNESS, Tie};
use super::links::Role;
use super::{Control, Linkage, Six};
use crate::body::{NODES, Pose};
use crate::function::Span;
use crate::{Mat3, Vec3};
use flexcone_solver::Set;

impl Linkage<'_> {
    /// The impulse on each joint's coordinates.
    fn impulses(&self) -> Vec<Six> {
        let mut impulses = vec![Six::zeros(); self.joints.len()];
        for tie in &self.ties {
            tie.link.parts.iter().for_each(|(joint, weights)| impulses[*joint] += weights.tr_mul(&tie.impulse));
        }
        impulses
    }

    /// Adds to `loads` those of a wrench on each side of each joint, for the bodies that `wanted` takes.
    fn spread(
        &self,
        poses: &[Pose],
        wanted: impl Fn(usize) -> bool,
        wrench: impl Fn(usize, usize) -> Six,
        loads: &mut [Vec<Vec3>],
    ) {
        for (index, (pin, joint)) in self.model.joints.iter().zip(&self.joints).enumerate() {
            for side in 0..2 {
                let Some(body) = self.model.moving(pin.mounts[side].body).filter(|&body| wanted(body)) else {
                    continue;
                };
                let wrench = wrench(index, side);
                if wrench != Six::zeros() {
                    loads[body].resize(NODES + poses[body].shape.points.len(), Vec3::zeros());
                    joint.bases[side]
                        .iter()
                        .for_each(|(unknown, motion)| loads[body][*unknown] += motion.tr_mul(&wrench));
                }
            }
        }
    }

    fn wrench(&self, joint: usize, side: usize, impulse: &Six) -> Six {
        self.joints[joint].jacobians[side].tr_mul(impulse) + self.joints[joint].earlier[side]
    }

    /// The impulses of the drives by force, on each body's unknowns; empty where there is none.
    pub fn pushes(&self, poses: &[Pose]) -> Vec<Vec<Vec3>> {
        let mut loads = vec![Vec::new(); poses.len()];
        self.spread(poses, |_| true, |joint, side| self.wrench(joint, side, &self.joints[joint].pushing), &mut loads);
        loads
    }

    /// Adds the rows' Dγ, held unknowns included, to the `loads` of the bodies that have supports.
    pub fn load_supported(&self, poses: &[Pose], loads: &mut [Vec<Vec3>]) {
        if !self.model.supports.is_empty() {
            let (impulses, supported) = (self.impulses(), |body: usize| self.model.bodies[body].restraint.is_some());
            self.spread(poses, supported, |joint, side| self.wrench(joint, side, &impulses[joint]), loads);
        }
    }

    /// θh² times the stiffness that the joints' forces give to the turning of each body, in its axes.
    pub fn stiffnesses(&self, poses: &[Pose]) -> Vec<Mat3> {
        let mut stiffnesses = vec![Mat3::zeros(); poses.len()];
        for ((pin, joint), impulse) in self.model.joints.iter().zip(&self.joints).zip(self.impulses()) {
            for side in 0..2 {
                let Some(body) = self.model.moving(pin.mounts[side].body) else { continue };
                let point = joint.start[if pin.design.kind.spans() { side } else { 1 }].frame.point;
                let force = halves(&joint.jacobians[side].tr_mul(&(impulse + joint.pushing)))[0];
                let [lever, force] =
                    [point - poses[body].state.centre, force].map(|world| poses[body].axes.tr_mul(&world));
                // Only the force's part along the lever counts. The rest would couple a slender link's swing to its twist.
                let along = lever.try_normalize(0.0).unwrap_or_default();
                stiffnesses[body] += (Mat3::identity() - along * along.transpose()) * (force.dot(&lever) * self.h);
            }
        }
        stiffnesses
    }

    /// Whether a taut distance or spring swings a light body from side to side faster than the sub-step resolves.
    pub fn whips(&self) -> bool {
        let impulses = self.impulses();
        self.model.joints.iter().zip(&self.joints).zip(impulses).any(|((pin, joint), impulse)| {
            let bodies = pin.mounts.iter().filter_map(|mount| self.model.moving(mount.body));
            let mobility: f64 = bodies.map(|body| self.model.bodies[body].form.mass().recip()).sum();
            let lasting = if pin.design.span > 0.0 {
                (pin.design.span + joint.before.x).max(0.1 * pin.design.span)
            } else {
                f64::INFINITY
            };
            pin.design.kind.spans() && -impulse.x * self.h * mobility > self.model.theta * lasting
        })
    }

    /// The work of the joints on each body, under the velocities `mean`.
    pub fn work<'u>(&self, mean: impl Fn(usize) -> &'u [Vec3]) -> Vec<f64> {
        let mut work = vec![0.0; self.model.bodies.len()];
        for ((impulse, pin), joint) in self.impulses().into_iter().zip(&self.model.joints).zip(&self.joints) {
            for (side, twist) in joint.twists(pin, &mean).iter().enumerate() {
                let Some(body) = pin.mounts[side].body else { continue };
                work[body] += (impulse + joint.pushing).dot(&(joint.jacobians[side] * twist)) / self.model.theta;
            }
        }
        work
    }

    /// Each tie's work in closing, if it imposes nothing, less what its allowance explains. That of a compliant one is
    /// the work that its path's curvature hides from its stretch.
    pub fn idle_work<'u>(&self, mean: impl Fn(usize) -> &'u [Vec3]) -> Vec<f64> {
        let rates =
            |joint: usize| self.joints[joint].rates(&self.joints[joint].twists(&self.model.joints[joint], &mean));
        let idle = |tie: usize| self.ties[tie].active && !self.imposes(tie);
        let work = |Tie { link, impulse, .. }: &Tie| {
            let allowed = link.parts.iter().map(|(joint, weights)| weights.abs() * self.joints[*joint].allowance);
            let rigid = link.compliance == Vec3::zeros();
            let closing = link.combine(|joint| if rigid { rates(joint) } else { -self.joints[joint].defect / self.h });
            impulse.dot(&closing) - 10.0 * impulse.abs().dot(&allowed.sum::<Vec3>()) / self.h
        };
        self.all().map(|tie| if idle(tie) { work(&self.ties[tie]) / self.model.theta } else { 0.0 }).collect()
    }

    /// Whether a tie imposes a motion, and so may do any work.
    pub fn imposes(&self, tie: usize) -> bool {
        let link = &self.ties[tie].link;
        let moved = |joint: usize| {
            let pin = &self.model.joints[joint];
            pin.design.trajectory.is_some()
                || pin.mounts.iter().any(|mount| mount.body.is_some_and(|body| self.model.bodies[body].carried))
        };
        link.role == Role::Drive || link.parts.iter().any(|part| moved(part.0))
    }

    /// Adds `factor` times each joint's impulse on its second body to `totals`, with the torque about its point.
    pub fn add_reactions(&self, factor: f64, totals: &mut [Six]) {
        for (index, (impulse, joint)) in self.impulses().into_iter().zip(&self.joints).enumerate() {
            let [force, torque] = halves(&self.wrench(index, 1, &(impulse + joint.pushing)));
            let shift = (joint.end[1].lever - joint.start[1].lever) * (1.0 - self.model.theta);
            totals[index] += joined(&force, &(torque - shift.cross(&force))) * factor;
        }
    }

    /// Makes the rows those of the velocities at the end, which the θ-method alone would leave swinging about the
    /// joints. At θ = 1 they keep the passes' velocities through an impact. Springs and capped drives keep their
    /// impulses and lose their rows. The rows' velocities are then right under `mean`, and change as their terms say.
    pub fn turn_to_end<'u>(
        &mut self,
        drives: &[Option<Control>],
        ends: &[&Pose],
        mean: impl Fn(usize) -> &'u [Vec3],
        span: Span,
    ) -> Result<(), String> {
        let (model, h, mut kept) = (self.model, self.h, Vec::new());
        for ((impulse, pin), joint) in self.impulses().into_iter().zip(&model.joints).zip(&mut self.joints) {
            if model.theta < 1.0 {
                joint.turn_to_end(pin, ends, &impulse);
            }
            joint.coasting = joint.twists(pin, &mean);
            let rates = joint.rates(&joint.coasting);
            let wanted =
                if model.theta < 1.0 { joint.final_rates(model, pin, ends, span)? * model.theta } else { rates };
            joint.defect = (wanted - rates) * h;
            kept.push(if model.theta < 1.0 { Six::zeros() } else { rates * h });
        }
        for tie in &mut self.ties {
            let link = &mut tie.link;
            let rigid = link.set == Set::Bilateral && link.compliance == Vec3::zeros();
            tie.active = rigid || link.role == Role::Friction || (link.is_limit() && tie.impulse.x > 0.0);
            link.wanted = if rigid { link.combine(|joint| kept[joint]) } else { Vec3::zeros() };
            if let Some(drive) = drives
                .get(link.owner)
                .and_then(Option::as_ref)
                .filter(|_| link.role == Role::Drive && model.theta < 1.0)
            {
                link.wanted.x = drive.final_rate(span, model.step)? * model.theta * h;
            }
        }
        self.nearness = NEARNESS.1;
        self.reconcile(true).map_err(crate::report::out_of_range)
    }
}
