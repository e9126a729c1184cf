//! One free body during one step of the θ-method.
//!
//! The unknown y is the mean velocity θv⁺ + (1 − θ)v. It satisfies M(y − v) = θh f(y) + Dγ, so a solved impulse γ is θ
//! times the true one. The frame then turns with the body's angular momentum, so a rigid turn of any size strains
//! nothing. H linearizes f, and further passes remove what that leaves out.

use super::form::{Solid, inertia_tensor};
use super::rotation::free_turn;
use super::{ANGULAR, BodyState, Configuration, Form, LINEAR, NODES, Pose, elastic_block};
use crate::model::{Instance, Model};
use crate::{Mat3, Vec3};
use flexcone_fem::{Blend, Deformation, Tangent};
use flexcone_solver::{Block, Error, dot};
use std::sync::Arc;

/// The unbalanced force that a step may keep at θ = 1, relative to the body's elastic response. It is far below the
/// scheme's own error, and the next step makes up for it. It shrinks with the numerical damping towards θ = ½.
const DAMPED_IMBALANCE: f64 = 0.05;
/// A first correction keeps H if the imbalance is below this. All others assemble it anew.
const SMALL_IMBALANCE: f64 = 0.3;
/// Strains this small are rounding error.
const STRAIN_NOISE: f64 = 2e-15;
/// Newton's method is given up if this many passes do not halve the imbalance.
const PATIENCE: usize = 4;

/// How a body's forces stand after a pass, in rising order of concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Balance {
    Met,
    Corrected,
    Diverging,
}

pub(crate) struct Motion<'a> {
    form: &'a Form,
    pub start: &'a Pose,
    h: f64,
    theta: f64,
    tolerance: f64,
    /// v
    pub initial: Vec<Vec3>,
    /// The acceleration of the whole body by gravity, forces and torques that are spread by mass.
    spread: [Vec3; 2],
    /// The generalized force of the loads at points.
    concentrated: Vec<Vec3>,
    pub block: Arc<Block>,
    /// The shape at which H was assembled, and the y and shape about which f was linearized.
    assembled_at: Arc<Configuration>,
    base: Vec<Vec3>,
    base_shape: Arc<Configuration>,
    /// y without contact, in the present linearization.
    pub free: Vec<Vec3>,
    /// y in mean axes, and where it leads.
    pub mean: Vec<Vec3>,
    pub end: Pose,
    /// The energy of the imbalance at each correction so far.
    imbalances: Vec<f64>,
    /// h² times the stiffness that loads at points give to turning, over the inertia.
    pub load_stiffness: f64,
}

impl<'a> Motion<'a> {
    /// `None` for a fixed body.
    pub fn new(model: &Model, body: &'a Instance, start: &'a Pose, h: f64) -> Result<Option<Self>, Error> {
        let Some(inertia) = &body.form.inertia else { return Ok(None) };
        let (initial, theta) = (start.velocities(), model.theta);
        // The first guess keeps the shape, which is safe however stiff the body is.
        let mut mean = initial.clone();
        mean[NODES..].fill(Vec3::zeros());
        let mut motion = Self {
            form: &body.form,
            start,
            h,
            theta,
            tolerance: model.solver.tolerance.max(DAMPED_IMBALANCE * (2.0 * theta - 1.0)),
            spread: [start.axes.tr_mul(&model.gravity), Vec3::zeros()],
            concentrated: vec![Vec3::zeros(); initial.len()],
            initial,
            block: Arc::clone(&inertia.block),
            assembled_at: Arc::clone(&start.shape),
            base: Vec::new(),
            base_shape: Arc::clone(&start.shape),
            free: Vec::new(),
            mean,
            end: start.clone(),
            imbalances: Vec::new(),
            load_stiffness: 0.0,
        };
        motion.apply_loads(body);
        motion.assemble(&start.shape.deformations)?;
        motion.predict(motion.residual());
        Ok(Some(motion))
    }

    fn apply_loads(&mut self, body: &Instance) {
        let mut stiffness = Mat3::zeros();
        for load in &body.loads {
            let force = self.start.axes.tr_mul(&load.force);
            self.spread[ANGULAR] += self.start.shape.inverse_inertia * self.start.axes.tr_mul(&load.torque);
            let Some(site) = &load.site else {
                self.spread[LINEAR] += force / self.start.shape.mass;
                continue;
            };
            let attachment = site.attachment(self.start);
            for (unknown, jacobian) in attachment.jacobian() {
                self.concentrated[unknown] += jacobian.tr_mul(&force);
            }
            // The lever turns during the step; at θ = ½ this makes the torque second order.
            let turned = self.initial[ANGULAR].cross(&attachment.lever) * ((1.0 - self.theta) * self.h);
            self.spread[ANGULAR] += self.start.shape.inverse_inertia * turned.cross(&force);
            stiffness += force.cross_matrix() * attachment.lever.cross_matrix();
        }
        // The trace of the square sums the squared eigenvalues.
        self.load_stiffness =
            self.h * self.h * (self.start.shape.inverse_inertia * stiffness).pow(2).trace().abs().sqrt();
    }

    /// H = (1 + θhα) M + θh (θh + β) K + θ²h² K_g, at the present end of the step.
    fn assemble(&mut self, end: &[Deformation]) -> Result<(), Error> {
        if let Some(solid) = &self.form.solid {
            let (mass, blend) = (1.0 + self.theta * self.h * solid.damping.mass, self.blend(solid));
            let block = |tension_only| {
                let factors = Tangent { mass, stiffness: self.theta * self.h * self.h, blend, tension_only };
                elastic_block(solid, &self.start.shape, end, factors)
            };
            self.assembled_at = Arc::clone(&self.end.shape);
            self.block = match block(false) {
                Ok(exact) if exact.is_positive() => exact,
                _ => block(true)?,
            };
        }
        Ok(())
    }

    fn blend(&self, solid: &Solid) -> Blend {
        Blend { theta: self.theta, viscosity: solid.damping.stiffness / self.h }
    }

    fn predict(&mut self, mut residual: Vec<Vec3>) {
        self.block.solve(&mut residual);
        (self.base, self.base_shape) = (self.mean.clone(), Arc::clone(&self.end.shape));
        self.free = self.mean.iter().zip(&residual).map(|(y, change)| y + change).collect();
    }

    /// The momenta of a motion in mean axes.
    fn momenta(&self, y: &[Vec3]) -> Vec<Vec3> {
        let shape = &self.start.shape;
        let mut momenta = vec![y[LINEAR] * shape.mass, shape.inertia * y[ANGULAR]];
        if let Some(solid) = &self.form.solid {
            let nodes =
                solid.continuum.mass_times(&y[NODES..]).into_iter().zip(&solid.nodal_masses).zip(&shape.moments);
            momenta.extend(nodes.map(|((own, mass), moment)| own + y[LINEAR] * *mass + y[ANGULAR].cross(moment)));
        }
        momenta
    }

    /// θh f(y) − M(y − v), at the present y.
    fn residual(&self) -> Vec<Vec3> {
        let reach = self.theta * self.h;
        let drag = reach * self.form.solid.as_ref().map_or(0.0, |solid| solid.damping.mass);
        let mut lag: Vec<Vec3> = self.initial.iter().zip(&self.mean).map(|(v, y)| v - y - y * drag).collect();
        lag.iter_mut().zip(&self.spread).for_each(|(lag, acceleration)| *lag += acceleration * reach);
        let mut residual = self.momenta(&lag);
        residual.iter_mut().zip(&self.concentrated).for_each(|(sum, force)| *sum += force * reach);
        if let Some(solid) = &self.form.solid {
            residual[NODES..]
                .iter_mut()
                .zip(self.internal_forces(solid))
                .for_each(|(sum, force)| *sum += force * reach);
        }
        residual
    }

    /// Elastic, viscous, centrifugal and Coriolis forces on the nodes, less any net force or torque.
    fn internal_forces(&self, solid: &Solid) -> Vec<Vec3> {
        let (start, end, theta) = (&self.start.shape, &self.end.shape, self.theta);
        let mut forces = solid.continuum.step_forces([&start.deformations, &end.deformations], self.blend(solid));
        let inverse_inertia = start.inverse_inertia * (1.0 - theta) + end.inverse_inertia * theta;
        let spin = self.start.axes * (start.inertia * self.mean[ANGULAR]);
        let [before, after] = [self.start, &self.end].map(|pose| inverse_inertia * pose.axes.tr_mul(&spin));
        let flow = solid.continuum.mass_times(&self.mean[NODES..]);
        for (node, force) in forces.iter_mut().enumerate() {
            let moment = start.moments[node].lerp(&end.moments[node], theta);
            let centripetal = before.cross(&before.cross(&moment)).lerp(&after.cross(&after.cross(&moment)), theta);
            *force -= centripetal + before.lerp(&after, theta).cross(&flow[node]) * 2.0;
        }
        let linear = forces.iter().sum::<Vec3>() / start.mass;
        let angular = start.inverse_inertia
            * forces.iter().zip(&start.points).map(|(force, point)| point.cross(force)).sum::<Vec3>();
        for ((force, mass), moment) in forces.iter_mut().zip(&solid.nodal_masses).zip(&start.moments) {
            *force -= linear * *mass + angular.cross(moment);
        }
        forces
    }

    /// y with the contacts' share H⁻¹Dγ (empty if there is none), in mean axes.
    pub fn with_response(&self, response: &[Vec3]) -> Vec<Vec3> {
        let mut change: Vec<Vec3> = self.free.iter().zip(&self.base).map(|(free, base)| free - base).collect();
        change.iter_mut().zip(response).for_each(|(change, response)| *change += response);
        let change = self.start.shape.in_mean_axes(self.form, change, &self.assembled_at);
        self.base.iter().zip(change).map(|(base, change)| base + change).collect()
    }

    /// Moves the body with the mean velocity y.
    pub fn advance(&mut self, mean: Vec<Vec3>) {
        let (start, h) = (&self.start.state, self.h);
        let displacements: Vec<Vec3> = start.displacements.iter().zip(&mean[NODES..]).map(|(u, w)| u + w * h).collect();
        let shape = match self.form.solid {
            Some(_) => Arc::new(Configuration::new(self.form, &displacements)),
            None => Arc::clone(&self.start.shape),
        };
        let inertia = (self.start.shape.inertia + shape.inertia) / 2.0;
        let mut rotation = start.rotation * free_turn(&inertia, self.start.shape.inertia * mean[ANGULAR], h);
        rotation.renormalize();
        let velocity = start.velocity + self.start.axes * (mean[LINEAR] - self.initial[LINEAR]);
        let state = BodyState {
            centre: start.centre + velocity * h,
            rotation,
            displacements,
            elastic_velocities: Vec::new(),
            ..*start
        };
        self.end = Pose::with_shape(self.form, state, shape);
        self.set_end_velocities(&mean);
        self.mean = mean;
    }

    /// v⁺ = v + (y − v)/θ, leaving the position alone.
    pub fn set_end_velocities(&mut self, mean: &[Vec3]) {
        let change = |unknown: usize| (mean[unknown] - self.initial[unknown]) / self.theta;
        let (start, end) = (self.start, &mut self.end);
        end.state.velocity = start.state.velocity + start.axes * change(LINEAR);
        end.state.spin = start.state.spin + start.axes * (start.shape.inertia * change(ANGULAR));
        end.state.elastic_velocities =
            (NODES..mean.len()).map(|unknown| self.initial[unknown] + change(unknown)).collect();
        end.shape.extract_rigid(self.form, &mut end.state.elastic_velocities, &end.shape);
    }

    /// Checks the nonlinear equation under the contacts' impulse Dγ (empty if there is none). If it is not met, takes
    /// a Newton step in `free`.
    pub fn rebalance(&mut self, contact: &[Vec3]) -> Result<Balance, Error> {
        let Some(solid) = &self.form.solid else { return Ok(Balance::Met) };
        let residual = self.residual();
        let mut unbalanced = residual.clone();
        unbalanced.iter_mut().zip(contact).for_each(|(sum, impulse)| *sum += impulse);
        let mut correction = unbalanced.clone();
        self.block.solve(&mut correction);
        // Both are twice an energy. The second term of the noise is that of the rigid velocities' last digits.
        let (w, elastic) = (&self.mean[NODES..], self.start.shape.elastic_energy + self.end.shape.elastic_energy);
        let response = dot(w, &solid.continuum.mass_times(w)) + elastic;
        let noise = solid.continuum.energy_of_strain(STRAIN_NOISE) * (1.0 + self.blend(solid).viscosity)
            + 1e-22 * dot(&self.momenta(&self.free), &self.free).abs();
        let energy = dot(&unbalanced, &correction).abs();
        if energy <= self.tolerance.powi(2) * response + noise {
            return Ok(Balance::Met);
        }
        if self.imbalances.iter().rev().nth(PATIENCE).is_some_and(|&earlier| energy > earlier / 4.0) {
            return Ok(Balance::Diverging);
        }
        self.imbalances.push(energy);
        if self.imbalances.len() > 1 || energy > SMALL_IMBALANCE.powi(2) * response {
            let change: Vec<Vec3> = w.iter().zip(&self.base[NODES..]).map(|(w, base)| (w - base) * self.h).collect();
            self.assemble(&solid.continuum.with_linear_strains(
                &self.end.shape.deformations,
                &self.base_shape.deformations,
                &change,
            ))?;
        }
        self.predict(self.without_false_torque(residual, &unbalanced));
        Ok(Balance::Corrected)
    }

    /// The equations take torques about the shape at the start, but H can only balance forces that have none about
    /// its own shape. The difference is spread by mass, as in `internal_forces`, and vanishes with the imbalance.
    fn without_false_torque(&self, mut residual: Vec<Vec3>, unbalanced: &[Vec3]) -> Vec<Vec3> {
        let start = &self.start.shape;
        let own: Vec<Vec3> = start
            .points
            .iter()
            .zip(&self.assembled_at.points)
            .map(|(start, end)| start.lerp(end, self.theta))
            .collect();
        let shifts = own.iter().zip(&start.points).map(|(own, start)| own - start);
        let torque: Vec3 = shifts.zip(&unbalanced[NODES..]).map(|(shift, force)| shift.cross(force)).sum();
        let angular = inertia_tensor(&start.moments, &own).try_inverse().unwrap_or_default() * torque;
        residual[NODES..].iter_mut().zip(&start.moments).for_each(|(force, moment)| *force -= angular.cross(moment));
        residual
    }

    /// The angle that the body turns through.
    pub fn turn(&self) -> f64 {
        self.h * self.mean[ANGULAR].norm()
    }

    /// The kinetic energy at the end if nothing were dissipated.
    pub fn kinetic_budget(&self) -> f64 {
        let shape = &self.start.shape;
        let spread = shape.mass * self.spread[LINEAR].dot(&self.mean[LINEAR])
            + (shape.inertia * self.spread[ANGULAR]).dot(&self.mean[ANGULAR]);
        let work = self.h * (spread + dot(&self.concentrated, &self.mean));
        self.start.kinetic_energy(self.form) + shape.elastic_energy - self.end.shape.elastic_energy + work
    }

    pub fn end_kinetic_energy(&self) -> f64 {
        self.end.kinetic_energy(self.form)
    }

    pub fn is_finite(&self) -> bool {
        self.end.is_finite(self.form)
    }
}
