//! The sets and the law of a problem, in scaled variables.

use crate::{Law, Rolling, Set, Vec3};
use std::borrow::Cow;

/// What outer loops change to make their sub-problems: u = (N + shift) r + free, with each r in its set.
#[derive(Clone)]
pub(crate) struct Posed {
    pub sets: Vec<Set>,
    pub rolling: Vec<Rolling>,
    pub law: Law,
    pub free: Vec<Vec3>,
    pub shift: f64,
}

impl Posed {
    /// Bounds the torques against rolling by these normal impulses.
    pub fn follow(&mut self, normal: impl Fn(usize) -> f64) {
        for &Rolling { torque, contact, arm } in &self.rolling {
            self.sets[torque] = Set::Cylinder { low: 0.0, high: 0.0, radius: arm * normal(contact).max(0.0) };
        }
    }

    /// The same problem with the bounds that r itself gives.
    pub fn at(&self, r: &[Vec3]) -> Cow<'_, Self> {
        let mut posed = Cow::Borrowed(self);
        if !self.rolling.is_empty() {
            posed.to_mut().follow(|contact| r[contact].x);
        }
        posed
    }
}
