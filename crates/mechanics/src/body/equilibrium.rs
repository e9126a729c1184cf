//! Newton's method on a solid's nonlinear forces, one correction for each iteration of the step.

use super::def::inertia_tensor;
use super::{Motion, NODES, Solid};
use crate::Vec3;
use crate::constants::{
    DAMPED_RESIDUAL, FLOATING_RESIDUAL, MEASURED_RESIDUAL, NEWTON_RATE, NEWTON_SHARE, PATIENCE, SLIGHT_RESIDUAL,
    SMALL_RESIDUAL, STATIC_STEP, STIFFENED_RATE, STRAIN_NOISE, SUPPORTED_RESIDUAL,
};
use flexcone_sparse::{Error, Symmetry};
use flexcone_support::dot;

/// How a body's forces stand after an iteration, in rising order of concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Equilibrium {
    Met,
    Corrected,
    Diverging,
}

impl Motion<'_> {
    /// Checks the nonlinear equation under the rows' impulse DP (empty if there is none). If it is not met, takes
    /// a Newton step in `free`. `gross` is the sum of the sizes of those impulses, which only a scaled rigid body needs.
    pub fn newton_step(&mut self, contact: &[Vec3], gross: f64) -> Result<Equilibrium, Error> {
        let Some(solid) = &self.def.solid else {
            return if self.is_scaled_rigid() { self.scaled_rigid_step(contact, gross) } else { Ok(Equilibrium::Met) };
        };
        let (residual, unbalanced, energy) = self.imbalance(contact);
        let (response, allowed) = self.response_and_allowance(solid);
        if energy <= allowed && !self.is_cut_short {
            self.unsettled = 0.0;
            return Ok(if self.tighten() { Equilibrium::Corrected } else { Equilibrium::Met });
        }
        if self.retract_flow()? {
            return Ok(Equilibrium::Corrected);
        }
        let has_cut = self.backtrack(contact);
        let (mut residual, unbalanced, energy) =
            if has_cut { self.imbalance(contact) } else { (residual, unbalanced, energy) };
        let rescaled = self.rescale(energy, energy > response, contact);
        // The residual also jumps when contacts change, so the worst of the latest iterations is the one to beat.
        self.residual_energies.truncate(if self.is_cut_short { 0 } else { usize::MAX });
        let latest = self.residual_energies.last_chunk::<PATIENCE>();
        if latest.is_some_and(|latest| latest.iter().all(|earlier| energy > earlier / 4.0)) {
            return Ok(Equilibrium::Diverging);
        }
        self.unsettled = (energy / response).sqrt();
        let small = if self.is_flowing() { SLIGHT_RESIDUAL } else { SMALL_RESIDUAL };
        let keep = self.residual_energies.last().map_or(self.unsettled < small, |last| {
            self.unsettled < SLIGHT_RESIDUAL
                && energy < (if self.stiffened { STIFFENED_RATE } else { NEWTON_RATE }).powi(2) * last
        });
        self.residual_energies.extend((!rescaled).then_some(energy));
        let is_stale = self.is_cut_short || (self.unstrained.is_some() && self.residual_energies.len() > 1);
        if let Some(strains) = (!keep || has_cut || rescaled || is_stale).then(|| self.predicted()).flatten() {
            self.assemble(&strains, Symmetry::Unsymmetric)?;
            self.linearize_stresses(&strains, &mut residual);
        }
        let floats = self.dirichlet_step.is_none();
        self.predict(if floats { self.without_false_torque(residual, &unbalanced) } else { residual });
        Ok(Equilibrium::Corrected)
    }

    /// The residual, the same with the rows' impulse, and the energy of that.
    fn imbalance(&self, contact: &[Vec3]) -> (Vec<Vec3>, Vec<Vec3>, f64) {
        let residual = self.residual();
        let [unbalanced, correction] = self.out_of_balance(residual.clone(), contact, MEASURED_RESIDUAL);
        let energy = dot(&unbalanced, &correction).abs();
        (residual, unbalanced, energy)
    }

    pub fn is_near_equilibrium(&self) -> bool {
        self.unsettled < DAMPED_RESIDUAL
    }

    /// θ times the unbalanced impulses, and the correction of the free unknowns that they call for, for which a
    /// relative error of `enough` would do.
    pub(super) fn out_of_balance(&self, mut unbalanced: Vec<Vec3>, contact: &[Vec3], enough: f64) -> [Vec<Vec3>; 2] {
        unbalanced.iter_mut().zip(contact).for_each(|(sum, impulse)| *sum += impulse * self.weights.implicit);
        let mut correction = unbalanced.clone();
        self.dirichlet().iter().for_each(|dirichlet| dirichlet.confine(&mut correction));
        self.block.solve_to(enough, &mut correction);
        self.dirichlet().iter().for_each(|dirichlet| dirichlet.confine(&mut correction));
        [unbalanced, correction]
    }

    /// The body's elastic response, and the residual that the step may keep. Both are twice an energy.
    fn response_and_allowance(&self, solid: &Solid) -> (f64, f64) {
        let (w, damping) = (&self.mean[NODES..], 2.0 * self.weights.implicit - 1.0);
        let kinetic = dot(w, &solid.elements.mass_times(w));
        let elastic = self.start.shape.elastic_energy + self.end.shape.elastic_energy;
        // A slender body moves with far more energy than its stresses have, and would hide their error under it.
        let kinetic = if solid.outline.is_some() {
            kinetic.min(elastic / (NEWTON_SHARE * NEWTON_SHARE) + self.accuracy * kinetic)
        } else {
            kinetic
        };
        // On supports, w also holds rigid motion, which says nothing of the stresses.
        let damped = if self.dirichlet_step.is_some() { 0.0 } else { DAMPED_RESIDUAL };
        let length = self.def.crossing_time_squared().map_or(0.0, |time| (self.h / STATIC_STEP).powi(2) / time);
        let factor = if self.dirichlet_step.is_none() { FLOATING_RESIDUAL } else { SUPPORTED_RESIDUAL };
        let least = (self.tolerance * factor).min(DAMPED_RESIDUAL);
        let least_share =
            if self.weights.filters() { self.tolerance.max(NEWTON_SHARE * self.accuracy) } else { self.tolerance };
        let squared = |share: f64| least_share.max(share * damping).powi(2);
        let allowed = squared(damped) * kinetic + squared(least.max(damped / (1.0 + length))) * elastic;
        // Rounding shows in the strains, the more as displacements outgrow the elements, and in the rigid velocities.
        let farthest = self.end.state.displacements.iter().map(Vec3::amax).fold(0.0, f64::max);
        let strain = STRAIN_NOISE * (1.0 + farthest * solid.steepness);
        let noise = solid.rounding_energy * strain * strain * (1.0 + solid.elements.most_damping() / self.h)
            + 1e-22 * dot(&self.momenta(&self.free), &self.free).abs();
        (
            if self.dirichlet_step.is_some() { elastic } else { kinetic + elastic },
            allowed + noise + self.settled_energy(),
        )
    }

    /// The equations take torques about the shape at the start, but H can only balance forces that have none about
    /// its own shape. The difference is spread by mass, as for the internal forces, and vanishes with the residual.
    fn without_false_torque(&self, mut residual: Vec<Vec3>, unbalanced: &[Vec3]) -> Vec<Vec3> {
        let start = &self.start.shape;
        let ends = start.points.iter().zip(&self.assembled_at.points);
        let assembled: Vec<Vec3> = ends.map(|(start, end)| start.lerp(end, self.weights.implicit)).collect();
        let shifts = assembled.iter().zip(&start.points).map(|(assembled, start)| assembled - start);
        let torque: Vec3 = shifts.zip(&unbalanced[NODES..]).map(|(shift, force)| shift.cross(force)).sum();
        let angular = inertia_tensor(&start.moments, &assembled).try_inverse().unwrap_or_default() * torque;
        residual[NODES..].iter_mut().zip(&start.moments).for_each(|(force, moment)| *force -= angular.cross(moment));
        residual
    }
}
