//! The equation of motion of one body: its momenta and forces at the present y.

use super::dirichlet_step::DirichletStep;
use super::{ANGULAR, LINEAR, Motion, NODES, Solid};
use crate::Vec3;

impl Motion<'_> {
    /// The momenta of a motion in mean axes.
    pub(super) fn momenta(&self, y: &[Vec3]) -> Vec<Vec3> {
        let shape = &self.start.shape;
        let mut momenta = vec![y[LINEAR] * shape.mass, shape.inertia * y[ANGULAR]];
        if let Some(solid) = &self.def.solid {
            let nodes = solid.elements.mass_times(&y[NODES..]).into_iter().zip(&solid.nodal_masses).zip(&shape.moments);
            momenta
                .extend(nodes.map(|((elastic, mass), moment)| elastic + y[LINEAR] * *mass + y[ANGULAR].cross(moment)));
        }
        momenta
    }

    /// θh f(y) − θM(v⁺ − v)
    pub(super) fn residual(&self) -> Vec<Vec3> {
        let (reach, forcing) = (self.weights.implicit * self.h, self.loads.forcing(self.shapes()));
        let mass_damping = reach * self.def.solid.as_ref().map_or(0.0, |solid| solid.mass_damping);
        let mut lag: Vec<Vec3> =
            self.initial.iter().zip(&self.mean).map(|(v, y)| (v - y) * self.inertia - y * mass_damping).collect();
        lag.iter_mut().zip(&forcing.spread).for_each(|(lag, acceleration)| *lag += acceleration * reach);
        self.dirichlet_step.iter().flat_map(DirichletStep::slips).for_each(|(unknown, slip)| lag[unknown] += slip);
        let mut residual = self.momenta(&lag);
        residual.iter_mut().zip(&forcing.concentrated).for_each(|(sum, force)| *sum += force * reach);
        residual.iter_mut().zip(&self.pushed).for_each(|(sum, impulse)| *sum += impulse * self.weights.implicit);
        residual[ANGULAR] += self.geometric_impulse();
        self.add_rocking_forces(&mut residual);
        if let Some(solid) = &self.def.solid {
            let mut forces = solid.elements.step_forces(self.deformations(), self.blend(), &self.expected);
            if self.dirichlet_step.is_none() {
                self.add_frame_forces(solid, &mut forces);
            }
            residual[NODES..].iter_mut().zip(forces).for_each(|(sum, force)| *sum += force * reach);
        }
        residual
    }

    /// Adds centrifugal and Coriolis forces to the nodes' internal ones, and removes any net force or torque.
    fn add_frame_forces(&self, solid: &Solid, forces: &mut [Vec3]) {
        let ([start, end], implicit) = (self.shapes(), self.weights.implicit);
        let inverse_inertia = start.inverse_inertia * (1.0 - implicit) + end.inverse_inertia * implicit;
        // The angular momentum, in the axes that the body has after the share θ of the step.
        let momentum = start.inertia * self.mean[ANGULAR];
        let spin =
            inverse_inertia * momentum.lerp(&self.end.axes.tr_mul(&(self.kick.axes * momentum)), 2.0 * implicit - 1.0);
        let flow = solid.elements.mass_times(&self.mean[NODES..]);
        for (node, force) in forces.iter_mut().enumerate() {
            let moment = start.moments[node].lerp(&end.moments[node], implicit);
            *force -= spin.cross(&(spin.cross(&moment) + flow[node] * 2.0));
        }
        let linear = forces.iter().sum::<Vec3>() / start.mass;
        let angular = start.inverse_inertia
            * forces.iter().zip(&start.points).map(|(force, point)| point.cross(force)).sum::<Vec3>();
        for ((force, mass), moment) in forces.iter_mut().zip(&solid.nodal_masses).zip(&start.moments) {
            *force -= linear * *mass + angular.cross(moment);
        }
    }
}
