//! The problem of one contact while the others are held, and the local solvers of a sweep.

use super::equations::split_weights;
use super::search::{Secant, newton_length};
use crate::method::{Equation, Local, Search, StepRule};
use crate::{Law, Mat3, Set, Vec3};

/// Relative to the contact's own impulse and velocity.
const TOLERANCE: f64 = 1e-14;
const NEWTON_STEPS: usize = 20;
const FIXED_POINT_STEPS: usize = 100;
/// Added to a block, relative to its trace, so that rows of zeros take no part.
const REGULARIZATION: f64 = 1e-14;

/// At the impulse x, its velocity is u + block · (x − r).
pub(super) struct Contact {
    pub set: Set,
    pub law: Law,
    pub block: Mat3,
    pub r: Vec3,
    pub u: Vec3,
}

/// Over the rows that can carry an impulse.
pub(super) fn mean_diagonal(set: Set, block: &Mat3) -> f64 {
    let mean = match set {
        Set::Cone { friction: 0.0 } | Set::Cylinder { radius: 0.0, .. } => block.m11,
        _ => block.trace() / 3.0,
    };
    if mean > 0.0 { mean } else { 1.0 }
}

pub(super) fn regularized(block: &Mat3) -> Mat3 {
    block + Mat3::identity() * (REGULARIZATION * block.trace())
}

impl Contact {
    pub fn solve(&self, local: Local) -> Vec3 {
        match local {
            Local::Projection => self.step(&self.r, mean_diagonal(self.set, &self.block).recip()),
            Local::OneStep => self.step(&self.r, self.safe_step()),
            Local::FixedPoint => self.fixed_point(),
            Local::Newton(equation, search) => self.newton(equation, search),
            Local::Exact => self.exact().unwrap_or_else(|| self.fixed_point()),
        }
    }

    pub fn velocity(&self, x: &Vec3) -> Vec3 {
        self.u + self.block * (x - self.r)
    }

    fn lifted(&self, x: &Vec3) -> Vec3 {
        let u = self.velocity(x);
        u + self.set.lift(self.law, &u)
    }

    /// The inverse of a bound on the block's largest eigenvalue.
    pub fn safe_step(&self) -> f64 {
        Some(self.block.abs().column_sum().max()).filter(|bound| *bound > 0.0).map_or(1.0, f64::recip)
    }

    /// Π(x − length · û)
    pub fn step(&self, x: &Vec3, length: f64) -> Vec3 {
        self.set.project(&(x - self.lifted(x) * length))
    }

    fn fixed_point(&self) -> Vec3 {
        let (mut x, mut length) = (self.r, self.safe_step());
        for _ in 0..FIXED_POINT_STEPS {
            let lifted = self.lifted(&x);
            let predict = |length: f64| {
                let next = self.set.project(&(x - lifted * length));
                let (dr, du) = (next - x, self.lifted(&next) - lifted);
                (next, Secant { impulse: dr.norm_squared(), mixed: dr.dot(&du), velocity: du.norm_squared() })
            };
            let next = StepRule::Khobotov.adapt(&mut length, predict).0;
            if (std::mem::replace(&mut x, next) - next).norm() <= TOLERANCE * next.norm() {
                break;
            }
        }
        x
    }

    /// Where Newton's method circles or meets a singular Jacobian, the contact gets one projected step.
    fn newton(&self, equation: Equation, search: Option<Search>) -> Vec3 {
        let (weights, block) = (split_weights(&self.block), regularized(&self.block));
        let at = |x: &Vec3| equation.linearize(self.set, self.law, x, &self.velocity(x), &weights);
        let (mut x, size) = (self.r, self.r.norm() + self.u.component_mul(&weights).norm());
        for _ in 0..NEWTON_STEPS {
            let row = at(&x);
            if row.value.norm() <= TOLERANCE * (size + x.norm()) {
                return x;
            }
            let Some(inverse) = (row.by_velocity * block + row.by_impulse).try_inverse() else { break };
            let direction = -inverse * row.value;
            let merit = |length: f64| at(&(x + direction * length)).value.norm_squared();
            x += direction * newton_length(search, row.value.norm_squared(), merit);
        }
        self.step(&self.r, self.safe_step())
    }
}
