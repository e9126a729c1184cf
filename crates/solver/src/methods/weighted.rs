//! ADMM with its own normal and tangential step for every contact, under Anderson acceleration.
//!
//! No single ρ suits a pile of stiff bodies: closed rows want one below the bodies' elastic compliance, and open or
//! sliding rows one above their rigid compliance, a million times more. So whenever progress slows, each step moves
//! towards |velocity| / |impulse| of its own rows, as the scaling of an interior-point method does.
//!
//! With Θ the diagonal of steps, the state is t = Θ^½ z + Θ^(−½) y, and z and y come from projecting it. Exact
//! friction projects as Alart and Curnier (1991) do, normal part first, and so needs no anti-relaxation term.

use super::anderson::Anderson;
use super::{BILATERAL_RHO, Iterate, Iteration};
use crate::cone::{clamp_to_cone, tangential_norm};
use crate::scaled::Scaled;
use crate::{Error, Law, Mat3, Set, Vec3, difference, norm};

const STEP_LIMITS: (f64, f64) = (1e-7, 1e2);
/// Small steps make contacts slow to change state, so they wait until the error is small or progress has stalled:
/// the least step follows the error by this factor, and falls by the next at each review.
const FLOOR_OVER_ERROR: f64 = 30.0;
const FLOOR_DECAY: f64 = 0.3;
/// The range of the tangential step over the normal one.
const ANISOTROPY_LIMITS: (f64, f64) = (1e-2, 1e4);
/// The most that one review changes a step by.
const LARGEST_FACTOR: f64 = 30.0;
/// Iterations between reviews. A factorization costs about twice as much.
const LEAST_WAIT: usize = 10;
/// Progress is slow if the residual falls by less than this factor in this many iterations.
const SLOW: (f64, usize) = (0.4, 5);

pub(super) struct Weighted {
    t: Vec<Vec3>,
    /// The diagonal of Θ^½.
    roots: Vec<Vec3>,
    anderson: Anderson,
    /// The least residual so far, after each iteration since the last review.
    residuals: Vec<f64>,
    factorized: bool,
    /// The least step for now.
    floor: f64,
}

/// The set that Θ^½ γ lies in.
fn stretched(set: Set, roots: &Vec3) -> Set {
    match set {
        Set::Cone { friction } => Set::Cone { friction: friction * roots.y / roots.x },
        Set::Cylinder { low, high, radius } => {
            Set::Cylinder { low: low * roots.x, high: high * roots.x, radius: radius * roots.y }
        }
        Set::Bilateral => set,
    }
}

impl Weighted {
    /// Steps start from one, adjusted to how each contact starts. Those of an earlier solve would be too extreme.
    pub fn new(scaled: &Scaled, from: &Iterate) -> Self {
        let rows = 0..scaled.len();
        let start = |index: usize| match scaled.set(index) {
            Set::Bilateral => (from.r[index] * BILATERAL_RHO.sqrt(), Vec3::repeat(BILATERAL_RHO.sqrt())),
            _ => (from.r[index] - from.u[index], Vec3::repeat(1.0)),
        };
        let (t, roots): (Vec<Vec3>, Vec<Vec3>) = rows.clone().map(start).unzip();
        let floor = (FLOOR_OVER_ERROR * scaled.error(&from.r, &from.u)).clamp(STEP_LIMITS.0, 1.0);
        let mut method = Self {
            t: t.clone(),
            roots,
            anderson: Anderson::default(),
            residuals: Vec::new(),
            factorized: false,
            floor,
        };
        let defect = |i: usize| from.r[i].component_mul(&method.roots[i]) - method.project(scaled, i, &t[i]);
        let noise = norm(&rows.clone().map(defect).collect::<Vec<_>>()) / (t.len() as f64).sqrt();
        rows.for_each(|index| method.review(scaled, index, &t[index], noise));
        method
    }

    fn project(&self, scaled: &Scaled, index: usize, t: &Vec3) -> Vec3 {
        match (stretched(scaled.set(index), &self.roots[index]), scaled.posed.law) {
            (Set::Cone { friction }, Law::Coulomb) => clamp_to_cone(friction, t),
            (set, _) => set.project(t),
        }
    }

    /// Changes one contact's steps, keeping its z and y. `before` is its last t, and parts under `noise` say nothing.
    fn review(&mut self, scaled: &Scaled, index: usize, before: &Vec3, noise: f64) {
        let (t, roots) = (self.t[index], self.roots[index]);
        let z = self.project(scaled, index, &t);
        // How far the normal impulse is from its bounds, and the radius of the tangential one.
        let (room, grip) = match stretched(scaled.set(index), &roots) {
            Set::Cone { friction } => (z.x, friction * z.x),
            Set::Cylinder { low, high, radius } => ((z.x - low).min(high - z.x), radius),
            Set::Bilateral => return,
        };
        let (y, dz) = (t - z, z - self.project(scaled, index, before));
        let dy = t - before - dz;
        let ratio = |above: f64, below: f64| (above + noise) / (below + noise).max(f64::MIN_POSITIVE);
        let limited = |factor: f64| factor.clamp(LARGEST_FACTOR.recip(), LARGEST_FACTOR);
        // The second ratio balances the rows' own residuals. It alone may lower the step of a row that moves,
        // since a slow slide needs as large a step as a fast one.
        let factor = |y: f64, z: f64, dy: f64, dz: f64| {
            limited(limited(ratio(y, z)).max(if y > 0.0 { 1.0 } else { 0.0 }) * ratio(dy, dz))
        };
        let normal =
            (roots.x.powi(2) * factor(y.x.abs(), room, dy.x.abs(), dz.x.abs())).clamp(self.floor, STEP_LIMITS.1);
        let tangential =
            roots.y.powi(2) * factor(tangential_norm(&y), grip, tangential_norm(&dy), tangential_norm(&dz));
        let tangential = tangential
            .clamp(self.floor, STEP_LIMITS.1)
            .clamp(normal * ANISOTROPY_LIMITS.0, normal * ANISOTROPY_LIMITS.1);
        self.roots[index] = Vec3::new(normal, tangential, tangential).map(f64::sqrt);
        let change = self.roots[index].component_div(&roots);
        self.t[index] = z.component_mul(&change) + y.component_div(&change);
    }

    /// Records a residual. A review waits a while for an iterate that is about the best, not a failed extrapolation.
    fn review_due(&mut self, residual: f64) -> bool {
        let least = self.residuals.last().map_or(residual, |last| last.min(residual));
        self.residuals.push(least);
        let count = self.residuals.len();
        count >= LEAST_WAIT
            && least > SLOW.0 * self.residuals[count - 1 - SLOW.1]
            && (residual <= 1.5 * least || count >= 4 * LEAST_WAIT)
    }

    pub fn just_reviewed(&self) -> bool {
        self.residuals.is_empty()
    }

    /// Says that another method has used the factor.
    pub fn resume(&mut self) {
        self.factorized = false;
    }
}

impl Iteration for Weighted {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let steps: Vec<Vec3> = self.roots.iter().map(|root| root.component_mul(root)).collect();
        if !std::mem::replace(&mut self.factorized, true) {
            scaled.factorize(None, &steps.iter().map(Mat3::from_diagonal).collect::<Vec<_>>())?;
        }
        if !scaled.posed.rolling.is_empty() {
            let normal = |i: usize| self.project(scaled, i, &self.t[i]).x / self.roots[i].x;
            let normals: Vec<f64> = (0..scaled.len()).map(normal).collect();
            scaled.posed.follow(|contact| normals[contact]);
        }
        let rows = 0..scaled.len();
        let y: Vec<Vec3> = rows.clone().map(|i| self.t[i] - self.project(scaled, i, &self.t[i])).collect();
        let pull: Vec<Vec3> = rows.clone().map(|i| (self.t[i] - y[i] * 2.0).component_mul(&self.roots[i])).collect();
        let r = scaled.solve(&difference(&pull, &scaled.posed.free));
        let u: Vec<Vec3> = rows.clone().map(|i| pull[i] - r[i].component_mul(&steps[i])).collect();
        let image: Vec<Vec3> = rows.clone().map(|i| r[i].component_mul(&self.roots[i]) + y[i]).collect();
        let residual = norm(&difference(&image, &self.t));
        self.floor = self.floor.min(FLOOR_OVER_ERROR * scaled.error(&r, &u)).max(STEP_LIMITS.0);
        if self.review_due(residual) {
            self.floor = (self.floor * FLOOR_DECAY).max(STEP_LIMITS.0);
            let before = std::mem::replace(&mut self.t, image);
            rows.for_each(|index| self.review(scaled, index, &before[index], residual / (before.len() as f64).sqrt()));
            (self.anderson, self.residuals, self.factorized) = (Anderson::default(), Vec::new(), false);
        } else {
            self.t = self.anderson.next(&self.t, image);
        }
        Ok(Iterate { r, u })
    }
}
