//! The energy that joints give, store and take in a sub-step, and their impacts.

use super::links::Role;
use super::{ABOUT, Linkage, Six};
use crate::Vec3;
use crate::body::Pose;
use crate::integrator::Method;
use flexcone_cone::Set;

/// Of one joint.
#[derive(Clone, Copy, Debug, Default)]
pub struct JointExchange {
    /// Of its drive and of trajectories.
    pub work: f64,
    /// By friction and limits.
    pub dissipated: f64,
    /// By dampers, and by the default scheme's damping of what it does not resolve.
    pub damped: f64,
    /// The elastic energy at the start and at the end.
    pub stored: [f64; 2],
    /// k Δg²
    pub straining: f64,
    pub is_elastic: bool,
}

impl Linkage<'_> {
    /// `initial` and `mean` give each body's v and y.
    pub fn exchanges<'u>(
        &self,
        poses: [&[Pose]; 2],
        initial: impl Fn(usize) -> &'u [Vec3],
        mean: impl Fn(usize) -> &'u [Vec3],
    ) -> Vec<JointExchange> {
        let (mechanism, h) = (self.mechanism, self.h);
        let change = |joint: usize| self.joints[joint].after - self.joints[joint].before;
        let of_joint = |(index, impulse): (usize, Six)| {
            let (pin, joint, change) = (&mechanism.joints[index], &self.joints[index], change(index));
            let stored = [&joint.before, &joint.after].map(|g| pin.design.energy(g));
            let straining = change.dot(&pin.design.stiffness().component_mul(&change));
            // What the θ-method takes from a spring is an error of its own.
            let fixed = joint.weights.filter(|weights| weights.method == Method::Fixed);
            JointExchange {
                work: (joint.pushing.dot(&change)
                    - (impulse + joint.pushing).dot(&joint.imposed(mechanism, pin, poses)))
                    / h,
                damped: stored[0] - stored[1] - fixed.map_or(0.0, |weights| (weights.theta - 0.5) * straining),
                stored,
                straining,
                ..JointExchange::default()
            }
        };
        let mut all: Vec<JointExchange> = self.impulses().into_iter().enumerate().map(of_joint).collect();
        for index in self.active() {
            let (link, impulse) = (&self.ties[index].link, self.ties[index].impulse);
            let (own, works) = (&mut all[link.parts[0].0], impulse.component_mul(&link.combine(change)) / h);
            if link.role == Role::Drive {
                own.work += works.sum();
            } else if link.set != Set::Bilateral {
                // It works on the mean of v and v⁺, which is y only at θ = ½.
                let theta = self.joints[link.parts[0].0].weights.map_or(1.0, |weights| weights.theta);
                let lag = (self.rates(index, &mean) - self.rates(index, &initial)) * (0.5 / theta - 1.0);
                own.dissipated -= works.sum() + impulse.dot(&lag);
            } else if self.is_compliant(index) {
                own.damped -= works.dot(&link.compliance.map(|compliance| f64::from(compliance > 0.0)));
                own.is_elastic = true;
            }
        }
        all
    }

    pub fn is_compliant(&self, tie: usize) -> bool {
        self.ties[tie].link.compliance != Vec3::zeros()
    }

    /// Whether it is an exact equality that imposes nothing, and so does no work.
    pub fn is_ideal(&self, tie: usize) -> bool {
        self.ties[tie].link.set == Set::Bilateral && !self.is_compliant(tie) && !self.imposes(tie)
    }

    /// For a limit that bears load: its gap at the start, the rate of that gap, and the size of its coordinate.
    pub fn approach<'u>(&self, tie: usize, initial: impl Fn(usize) -> &'u [Vec3]) -> Option<[f64; 3]> {
        let link = &self.ties[tie].link;
        (link.is_limit() && self.ties[tie].impulse.x > 0.0).then(|| {
            let design = &self.mechanism.joints[link.owner].design;
            let size = if design.kind.coordinate() == Some(ABOUT) { 1.0 } else { design.length };
            [-link.wanted.x, self.rates(tie, initial).x, size]
        })
    }
}
