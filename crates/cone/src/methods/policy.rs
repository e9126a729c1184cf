//! The policies that adapt ADMM's step ρ, and their safeguards (Tasora et al., 2021, section 5.2).

use crate::{RhoPolicy, Vec3, difference, dot, norm};

/// The range of ρ on the scaled problem.
const LEAST_RHO: f64 = 1e-8;
const MOST_RHO: f64 = 1e4;
/// The most that one review changes ρ by.
const LARGEST_FACTOR: f64 = 50.0;
/// A factor closer to one than this is not worth a factorization.
const LEAST_FACTOR: f64 = 2.0;
/// Iterations between reviews.
const FIRST_WAIT: f64 = 5.0;
/// Each change lengthens the wait for the next, so that ρ settles and ADMM's convergence theory applies. The first run
/// of largest changes in one direction is exempt, since ρ is then still on its way from a poor first value.
const WAIT_GROWTH: f64 = 1.5;
/// The spectral policy trusts a curvature only above this correlation.
const LEAST_CORRELATION: f64 = 0.2;

/// One iteration's results: r and u from the linear solve, z and y from the projection after it.
pub(super) struct Progress<'a> {
    pub r: &'a [Vec3],
    pub u: &'a [Vec3],
    pub old_z: &'a [Vec3],
    pub z: &'a [Vec3],
    pub y: &'a [Vec3],
}

pub(super) struct Adaptation {
    value: f64,
    policy: RhoPolicy,
    wait: f64,
    since_review: usize,
    /// The factor of the first change, if it was the largest.
    run: Option<f64>,
    /// r, u, z and y at the last review, for the spectral policy.
    remembered: Option<[Vec<Vec3>; 4]>,
}

impl Adaptation {
    pub fn new(policy: RhoPolicy, value: f64) -> Self {
        Self { value, policy, wait: FIRST_WAIT, since_review: 0, run: None, remembered: None }
    }

    pub fn value(&self) -> f64 {
        self.value
    }

    /// Counts an iteration, and says whether to call `review`.
    pub fn review_due(&mut self) -> bool {
        self.since_review += 1;
        self.since_review as f64 >= self.wait
    }

    /// Returns whether ρ changed.
    pub fn review(&mut self, progress: Progress) -> bool {
        self.since_review = 0;
        let largest = |values: &[Vec3]| values.iter().map(|value| value.amax()).fold(0.0, f64::max);
        let primal = largest(&difference(progress.r, progress.z));
        let dual = self.value * largest(&difference(progress.z, progress.old_z));
        let factor = match self.policy {
            RhoPolicy::Fixed => 1.0,
            RhoPolicy::Balanced => primal / dual,
            // With every contact stuck both the primal residual and y vanish, and a smaller ρ can only help.
            RhoPolicy::Normalized if primal == 0.0 && dual > 0.0 => 0.0,
            RhoPolicy::Normalized => primal / largest(progress.z).max(largest(progress.r)) * largest(progress.y) / dual,
            RhoPolicy::Spectral => self.spectral(&progress).map_or(1.0, |rho| rho / self.value),
        };
        let factor = factor.clamp(LARGEST_FACTOR.recip(), LARGEST_FACTOR);
        let value = (self.value * factor).clamp(LEAST_RHO, MOST_RHO);
        let worthwhile = value > self.value * LEAST_FACTOR || value < self.value / LEAST_FACTOR;
        if worthwhile {
            let largest = factor == LARGEST_FACTOR || factor == LARGEST_FACTOR.recip();
            let on_its_way = self.wait == FIRST_WAIT && largest && *self.run.get_or_insert(factor) == factor;
            (self.value, self.wait) = (value, self.wait * if on_its_way { 1.0 } else { WAIT_GROWTH });
        }
        worthwhile
    }

    /// The geometric mean of the curvatures of the quadratic and of the cones, where they can be measured.
    fn spectral(&mut self, progress: &Progress) -> Option<f64> {
        let now = [progress.r, progress.u, progress.z, progress.y];
        let before = self.remembered.replace(now.map(<[Vec3]>::to_vec))?;
        let [r, u, z, y] = std::array::from_fn(|which| difference(now[which], &before[which]));
        match (curvature(&r, &u), curvature(&z, &y)) {
            (Some(smooth), Some(cones)) => Some((smooth * cones).sqrt()),
            (smooth, cones) => smooth.or(cones),
        }
    }
}

/// The hybrid Barzilai-Borwein estimate from a step and the change of gradient along it.
fn curvature(step: &[Vec3], change: &[Vec3]) -> Option<f64> {
    let product = dot(step, change);
    let (steepest, least_gradient) = (dot(change, change) / product, product / dot(step, step));
    let hybrid = if 2.0 * least_gradient > steepest { least_gradient } else { steepest - least_gradient / 2.0 };
    (product > LEAST_CORRELATION * norm(step) * norm(change)).then_some(hybrid)
}
