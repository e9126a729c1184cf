//! The energy that joints give, store and take in a sub-step, and their impacts.

use super::constraint_set::JointRow;
use super::equations::Role;
use super::step::JointStep;
use super::{ConstraintSet, Six};
use crate::Vec3;
use crate::body::CachedState;
use flexcone_cone::Set;

/// Of one joint.
#[derive(Clone, Copy, Debug, Default)]
pub struct JointExchange {
    /// Of its drive and of trajectories.
    pub work: f64,
    /// By friction and limits.
    pub dissipated: f64,
    /// The part of that whose friction grows with the joint's load, and the size of the work of a drive by force.
    pub rubbing: f64,
    pub pushed: f64,
    /// By dampers, and by the default scheme's damping of what it does not resolve.
    pub damped: f64,
    /// d Δg²/h
    pub viscous: f64,
    /// The elastic energy at the start and at the end.
    pub stored: [f64; 2],
    /// k Δg²
    pub straining: f64,
    /// |ΔxᵀK Δx|, with the geometric stiffness K of its forces.
    pub geometric_work: f64,
    pub is_elastic: bool,
}

impl ConstraintSet<'_> {
    /// `initial` and `mean` give each body's v and y.
    pub fn exchanges<'u>(
        &self,
        states: [&[CachedState]; 2],
        initial: impl Fn(usize) -> &'u [Vec3],
        mean: impl Fn(usize) -> &'u [Vec3],
    ) -> Vec<JointExchange> {
        let (mechanism, h) = (self.mechanism, self.h);
        let change = |joint: usize| self.joints[joint].after - self.joints[joint].before;
        let of_joint = |(index, impulse): (usize, Six)| {
            if !mechanism.acts(index) {
                return JointExchange::default();
            }
            let (def, joint, change) = (&mechanism.joints[index], &self.joints[index], change(index));
            let stored = [&joint.before, &joint.after].map(|g| def.law.energy(g));
            let straining = def.law.straining(&joint.before, &joint.after);
            // What the θ-method takes from a spring is an error of its own.
            let fixed = joint.weights.filter(|weights| !weights.is_adaptive());
            let (impulse, imposed) = (impulse + joint.pushing, joint.imposed(mechanism, def, states));
            // The defect is the second-order part of Δg.
            let curve =
                (joint.defect - imposed).zip_map(&joint.allowance, |part, least| part * f64::from(part.abs() > least));
            JointExchange {
                work: (joint.pushing.dot(&change) - impulse.dot(&imposed)) / h,
                geometric_work: 2.0 * impulse.dot(&curve).abs() / h,
                damped: stored[0] - stored[1] - fixed.map_or(0.0, |weights| (weights.implicit - 0.5) * straining),
                pushed: joint.pushing.dot(&change).abs() / h,
                stored,
                straining,
                ..JointExchange::default()
            }
        };
        let mut all: Vec<JointExchange> = self.impulses().into_iter().enumerate().map(of_joint).collect();
        for index in self.active() {
            let (equation, impulse) = (&self.joint_rows[index].equation, self.joint_rows[index].impulse);
            let (exchange, works) =
                (&mut all[equation.parts[0].0], impulse.component_mul(&equation.combine(change)) / h);
            if equation.role != Role::Drive && equation.viscous > 0.0 {
                let of_row =
                    |change: f64, compliance: f64| if compliance > 0.0 { change * change / compliance } else { 0.0 };
                exchange.viscous +=
                    equation.viscous * equation.combine(change).zip_map(&equation.compliance, of_row).sum() / (h * h);
            }
            if equation.role == Role::Drive {
                exchange.work += works.sum();
                exchange.is_elastic |= self.is_compliant(index);
            } else if equation.role == Role::Spring {
                (exchange.damped, exchange.is_elastic) = (exchange.damped - works.x, true);
            } else if equation.set != Set::Bilateral {
                let lag = self.joints[equation.parts[0].0].weights.map_or(0.0, |weights| weights.lag());
                let lag = (self.rates(index, &initial) - self.rates(index, &mean)) * lag;
                exchange.dissipated -= works.sum() + impulse.dot(&lag);
                exchange.rubbing -= if self.bearing(index).is_some() { works.sum() } else { 0.0 };
            } else if self.is_compliant(index) {
                exchange.damped -= works.dot(&equation.compliance.map(|compliance| f64::from(compliance > 0.0)));
                exchange.is_elastic = true;
            }
        }
        all
    }

    /// The impulse of each named joint's drive, and its work.
    pub fn efforts(&self) -> Vec<[f64; 2]> {
        let (named, h) = (self.mechanism.named().len(), self.h);
        let pushed = |joint: &JointStep| [joint.pushing.sum(), joint.pushing.dot(&(joint.after - joint.before)) / h];
        let mut efforts: Vec<[f64; 2]> = self.joints[..named].iter().map(pushed).collect();
        for JointRow { equation, impulse, .. } in self.joint_rows.iter().filter(|joint_row| joint_row.is_drive()) {
            let change = equation.combine(|joint| self.joints[joint].after - self.joints[joint].before);
            efforts[equation.owner] = [impulse.x, impulse.x * change.x / h];
        }
        efforts
    }

    /// Adds to those a further `impulse` on a joint row.
    pub fn add_effort(&self, joint_row: usize, impulse: &Vec3, efforts: &mut [[f64; 2]]) {
        if self.joint_rows[joint_row].is_drive() {
            let [sum, work] = &mut efforts[self.joint_rows[joint_row].equation.owner];
            (*sum, *work) = (*sum + impulse.x, *work + impulse.x * self.imposed_rates(joint_row).x);
        }
    }

    pub fn is_compliant(&self, joint_row: usize) -> bool {
        self.joint_rows[joint_row].equation.compliance != Vec3::zeros()
    }

    pub fn is_exact(&self, joint_row: usize) -> bool {
        self.joint_rows[joint_row].equation.set == Set::Bilateral && !self.is_compliant(joint_row)
    }

    /// Whether it is an exact equality that imposes nothing, and so does no work.
    pub fn is_ideal(&self, joint_row: usize) -> bool {
        self.is_exact(joint_row) && !self.imposes(joint_row)
    }

    /// For a limit that bears load: its gap at the start, the rate of that gap, and the size of its coordinate.
    pub fn initial_gap<'u>(&self, joint_row: usize, initial: impl Fn(usize) -> &'u [Vec3]) -> Option<[f64; 3]> {
        let equation = &self.joint_rows[joint_row].equation;
        (equation.is_limit() && self.joint_rows[joint_row].impulse.x > 0.0).then(|| {
            let size = self.mechanism.joints[equation.owner].law.size();
            [-equation.wanted.x, self.rates(joint_row, initial).x, size]
        })
    }
}
