//! ADMM on the saddle-point matrix (Tasora et al., 2021), plain or accelerated.
//!
//! The state is t = z + y/ρ, from which z = Π(t) and y = ρ(t − z). One iteration is
//!
//! ```text
//! (N + Θ) r = Θz − y − q − μ|y_T| e_N,    t ← r + Θ⁻¹y.
//! ```
//!
//! At the solution y = −û, so μ|y_T| is the anti-relaxation term, renewed in every iteration.

use super::anderson::Anderson;
use super::policy::{Adaptation, Progress};
use super::{BILATERAL_RHO, Iterate, Iteration};
use crate::method::Acceleration;
use crate::scaled::Scaled;
use crate::{Error, Mat3, Set, Vec3, difference, norm, shifted};

/// FADMM restarts unless its combined residual falls by this factor.
const RESTART_FACTOR: f64 = 0.999;

/// FADMM's acceleration, with the misprints of algorithm 3 mended: it extrapolates beyond the last two plain
/// iterates, and its combined residual |Δy|²/ρ + ρ|Δz|² is squared. That is ρ|Δt|² up to a cross term.
struct Nesterov {
    alpha: f64,
    combined_residual: f64,
    previous: Vec<Vec3>,
}

impl Default for Nesterov {
    fn default() -> Self {
        Self { alpha: 1.0, combined_residual: f64::INFINITY, previous: Vec::new() }
    }
}

impl Nesterov {
    /// The point to iterate from, given the last one and its image.
    fn next(&mut self, t: &[Vec3], image: Vec<Vec3>) -> Vec<Vec3> {
        let residual = norm(&difference(&image, t)).powi(2);
        let mut next = image.clone();
        if residual < RESTART_FACTOR * self.combined_residual {
            let grown = 0.5 + (0.25 + self.alpha * self.alpha).sqrt();
            if self.alpha > 1.0 {
                next = shifted(&image, (self.alpha - 1.0) / grown, &difference(&image, &self.previous));
            }
            (self.alpha, self.combined_residual) = (grown, residual);
        } else {
            (self.alpha, self.combined_residual) = (1.0, self.combined_residual / RESTART_FACTOR);
        }
        self.previous = image;
        next
    }
}

enum Accelerator {
    None,
    Nesterov(Nesterov),
    Anderson(Anderson),
}

impl Accelerator {
    fn new(kind: Option<Acceleration>) -> Self {
        match kind {
            None => Self::None,
            Some(Acceleration::Nesterov) => Self::Nesterov(Nesterov::default()),
            Some(Acceleration::Anderson) => Self::Anderson(Anderson::default()),
        }
    }
}

pub(super) struct Admm {
    t: Vec<Vec3>,
    rho: Adaptation,
    acceleration: Option<Acceleration>,
    accelerator: Accelerator,
    factorized: bool,
}

impl Admm {
    /// Algorithm 2's warm start: z = r and y = −û.
    pub fn new(scaled: &Scaled, from: &Iterate, rho: Adaptation, acceleration: Option<Acceleration>) -> Self {
        let start = |(index, (r, u)): (usize, (&Vec3, &Vec3))| {
            let set = scaled.set(index);
            // Only the part of −û in the polar cone can be a dual variable; the rest would be magnified by 1/ρ.
            let y = -(u + scaled.lift(index, u));
            set.project(r) + (y - set.project(&y)) / rho.value()
        };
        let t = from.r.iter().zip(&from.u).enumerate().map(start).collect();
        Self { t, rho, acceleration, accelerator: Accelerator::new(acceleration), factorized: false }
    }

    fn theta(&self, set: Set) -> f64 {
        if set == Set::Bilateral { BILATERAL_RHO } else { self.rho.value() }
    }

    /// Splits t into z and y. On bilateral rows y is zero.
    fn split(&self, scaled: &Scaled, t: &[Vec3]) -> (Vec<Vec3>, Vec<Vec3>) {
        let z = scaled.project(t);
        let y = t.iter().zip(&z).map(|(t, z)| (t - z) * self.rho.value()).collect();
        (z, y)
    }
}

impl Iteration for Admm {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let rows = 0..scaled.len();
        if !self.factorized {
            let shift: Vec<Mat3> = rows.clone().map(|i| Mat3::identity() * self.theta(scaled.set(i))).collect();
            scaled.factorize(None, &shift)?;
            self.factorized = true;
        }
        let (z, y) = self.split(scaled, &self.t);
        let cohesion: Vec<Vec3> =
            rows.clone().map(|i| z[i] * self.theta(scaled.set(i)) - y[i] - scaled.lift(i, &y[i])).collect();
        let r = scaled.solve(&difference(&cohesion, &scaled.posed.free));
        let u: Vec<Vec3> = rows.map(|i| cohesion[i] - r[i] * self.theta(scaled.set(i))).collect();
        let image = shifted(&r, self.rho.value().recip(), &y);
        if self.rho.review_due() {
            let (new_z, new_y) = self.split(scaled, &image);
            if self.rho.review(Progress { r: &r, u: &u, old_z: &z, z: &new_z, y: &new_y }) {
                self.t = shifted(&new_z, self.rho.value().recip(), &new_y);
                self.accelerator = Accelerator::new(self.acceleration);
                self.factorized = false;
                return Ok(Iterate { r, u });
            }
        }
        self.t = match &mut self.accelerator {
            Accelerator::None => image,
            Accelerator::Nesterov(nesterov) => nesterov.next(&self.t, image),
            Accelerator::Anderson(anderson) => anderson.next(&self.t, image),
        };
        Ok(Iterate { r, u })
    }

    fn rho(&self) -> Option<f64> {
        Some(self.rho.value())
    }
}
