//! Mass scaling in H, for a static step of a body that only its contacts hold.
//!
//! Under its loads alone, steel would go 10¹² times as far in a long step as it is indented, and the contact problem
//! could not tell its pressures. So H takes s M in the place of M. The residual keeps the true mass, so Newton's method
//! still ends at the true solution. Where it converges slowly nothing holds the body, and s falls towards its value there. This is
//! pseudo-transient continuation (Kelley and Keyes, 1998).

use super::{Body, Equilibrium, Motion, NODES, rigid_block};
use crate::Vec3;
use crate::constants::{PATIENCE, SCALE_DECAY, SCALED_CONDITION, SCALED_FORCE, SCALED_RATE, SIZE_ROUNDING};
use flexcone_sparse::Error;
use flexcone_support::dot;

impl Body {
    /// s, for a step of `h` among solids whose elements have this `stiffness`.
    pub fn mass_scale(&self, h: f64, stiffness: f64) -> f64 {
        let is_held = self.dirichlet.as_ref().is_some_and(|dirichlet| dirichlet.is_complete);
        if is_held { 1.0 } else { (h * h * stiffness / (SCALED_CONDITION * self.def.mass())).max(1.0) }
    }
}

impl Motion<'_> {
    /// Lessens s if the `energy` of the residual has fallen too little, or no rows act. Returns whether it did.
    /// A small residual also lingers while contacts come and go, so it gets more iterations than one that `is_large`.
    pub(super) fn rescale(&mut self, energy: f64, is_large: bool, rows: &[Vec3]) -> bool {
        let earlier = self.residual_energies.iter().rev().nth(if is_large { 0 } else { PATIENCE / 2 });
        let slow = earlier.is_some_and(|earlier| energy > SCALED_RATE * SCALED_RATE * earlier);
        let scale = match slow {
            _ if rows.iter().all(|impulse| *impulse == Vec3::zeros()) => self.inertia,
            true => (self.mass_scale / SCALE_DECAY).max(self.inertia),
            false => self.mass_scale,
        };
        let changed = std::mem::replace(&mut self.mass_scale, scale) != scale;
        // Energies in the norms of two matrices do not compare.
        self.residual_energies.truncate(if changed { 0 } else { usize::MAX });
        changed
    }

    /// In a static stage a body may bear no force to judge its residual by. This is that of a correction which is slight
    /// beside its motion, or lost to rounding.
    pub(super) fn settled_energy(&self) -> f64 {
        let shape = &self.start.shape;
        let moving = dot(&self.momenta(&self.mean)[..NODES], &self.mean[..NODES]);
        let rounding = shape.inertia.trace() * (SIZE_ROUNDING / self.h).powi(2);
        if self.inertia > 1.0 { self.mass_scale * (SCALED_FORCE * SCALED_FORCE * moving + rounding) } else { 0.0 }
    }

    pub(super) fn assemble_rigid(&mut self) -> Result<(), Error> {
        let shape = &self.start.shape;
        self.block =
            rigid_block(shape.mass * self.mass_scale, shape.inertia * self.mass_scale + self.geometric.damping)?;
        Ok(())
    }

    pub fn is_scaled_rigid(&self) -> bool {
        self.def.solid.is_none() && self.mass_scale > self.inertia
    }

    /// Newton's step of a rigid body whose mass is scaled. One that is only clamped has no load, so the sum of the sizes
    /// of the rows' impulses, `gross`, counts as one.
    pub(super) fn scaled_rigid_step(&mut self, rows: &[Vec3], gross: f64) -> Result<Equilibrium, Error> {
        let residual = self.residual();
        let [[unbalanced, correction], [loads, response]] =
            [rows, &[]].map(|rows| self.out_of_balance(residual.clone(), rows, 0.0));
        let energy = dot(&unbalanced, &correction);
        let clamping = (self.weights.implicit * gross).powi(2) / (self.start.shape.mass * self.mass_scale);
        let share = (energy / (dot(&loads, &response) + clamping)).sqrt();
        if energy <= self.settled_energy() || share <= SCALED_FORCE {
            return Ok(Equilibrium::Met);
        } else if self.rescale(energy, share > SCALED_RATE, rows) {
            self.assemble_rigid()?;
        } else {
            self.residual_energies.push(energy);
        }
        self.predict(residual);
        Ok(Equilibrium::Corrected)
    }
}
