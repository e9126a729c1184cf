//! What joints do to a body apart from their rows: known impulses, the turn to its end, and geometric stiffness.
//!
//! A light link under heavy tension swings far faster than a step. Its stiffness K enters H in two parts. The share
//! 1 − θ is the derivative of the rows, which the passes move with the body, so it changes no result. The share 2θ − 1
//! damps, as implicit Euler does, but only what the step cannot resolve (after Andrews, Teichmann and Kry, 2017).

use super::{ANGULAR, LINEAR, Motion, rigid_block};
use crate::{Mat3, Vec3};
use flexcone_solver::{Block, Error};
use nalgebra::SymmetricEigen;
use std::sync::Arc;

/// θh²K over the inertia: below the first of these it is left out, and above the second it is damped.
const RESOLVED: (f64, f64) = (0.1, 1.0);
/// H is made anew when the stiffness has outgrown it by this factor.
const OUTGROWN: f64 = 1.5;

#[derive(Default)]
pub(super) struct Bracing {
    /// The largest ratio of θh²K to the inertia that H allows for.
    ratio: f64,
    pub damping: Mat3,
}

impl Motion<'_> {
    /// Adds impulses on the unknowns, which stay the same through the passes.
    pub fn push(&mut self, impulses: Vec<Vec3>) {
        self.pushed = impulses;
        self.predict(self.residual());
    }

    /// From the body's axes at the end to those at the start, or nothing at θ = 1, where no row is taken at the end.
    pub fn end_turn(&self) -> Mat3 {
        if self.theta < 1.0 { self.start.axes.tr_mul(&self.end.axes) } else { Mat3::identity() }
    }

    /// H for a change of the velocities at the end, in the body's axes there.
    pub fn end_block(&self) -> Arc<Block> {
        let bare = self.form.inertia.as_ref().filter(|_| self.form.solid.is_none() && self.theta < 1.0);
        Arc::clone(bare.map_or(&self.block, |inertia| &inertia.block))
    }

    /// y with such a change. In the start's axes, a slender body's inertia would turn a swing into a fast twist.
    pub fn with_end_response(&self, response: Vec<Vec3>) -> Vec<Vec3> {
        let (mut change, turn, shape) = (self.in_mean_axes(response), self.end_turn(), &self.start.shape);
        change[LINEAR] = turn * change[LINEAR];
        change[ANGULAR] = shape.inverse_inertia * (turn * (shape.inertia * change[ANGULAR]));
        self.mean.iter().zip(change).map(|(mean, change)| mean + change).collect()
    }

    /// Whether `stiffness`, which is θh²K, swings a solid faster than the step resolves. Solids are not braced.
    pub fn is_whipped(&self, stiffness: &Mat3) -> bool {
        self.form.solid.is_some()
            && self.holding.is_none()
            && (self.start.shape.inverse_inertia * stiffness).trace() > 4.0 * RESOLVED.1
    }

    /// Allows for `stiffness`, which is θh²K, in the next pass. Returns whether H had to change.
    pub fn brace(&mut self, stiffness: &Mat3) -> Result<bool, Error> {
        let shape = &self.start.shape;
        let slight = (shape.inverse_inertia * stiffness).norm() < RESOLVED.0;
        let mut changed = false;
        if let Some(factor) = shape.inertia.cholesky().filter(|_| self.form.solid.is_none() && !slight) {
            let (root, theta) = (factor.l(), self.theta);
            let inverse = root.try_inverse().ok_or(Error::Singular)?;
            let modes = SymmetricEigen::try_new(inverse * stiffness * inverse.transpose(), 1e-12, 100)
                .ok_or(Error::NotFinite)?;
            let (ratio, shapes) = (modes.eigenvalues.max(), root * modes.eigenvectors);
            changed = 1.0 + ratio > OUTGROWN * (1.0 + self.bracing.ratio);
            if changed {
                let part = |above: f64| {
                    shapes
                        * Mat3::from_diagonal(&modes.eigenvalues.map(|own| (own - above).max(0.0)))
                        * shapes.transpose()
                };
                self.bracing = Bracing { ratio, damping: part(RESOLVED.1) * (2.0 * theta - 1.0) };
                self.block = rigid_block(shape.mass, shape.inertia + part(0.0) * (1.0 - theta) + self.bracing.damping)?;
            }
        }
        if self.bracing.ratio > 0.0 {
            self.predict(self.residual());
        }
        Ok(changed)
    }
}
