//! The energy that loads give to one body in a step, and that its own damping takes.

use super::dirichlet_step::DirichletStep;
use super::{ANGULAR, LINEAR, Motion, NODES};
use crate::Vec3;
use flexcone_element::Blend;
use flexcone_support::dot;

#[derive(Clone, Copy, Debug, Default)]
pub struct Exchange {
    /// Of the loads, heat and preloads. That of gravity is in the potential energy.
    pub work: f64,
    /// By Rayleigh's damping, by plastic flow, and by the default scheme's damping of what it does not resolve.
    pub damped: f64,
    /// The parts of that which come of the rate of strain, and of the yield stress.
    pub viscous: f64,
    pub plastic: f64,
    /// Δε : C : Δε and yᵀM y, whose ratio is the square of the phase that the motion goes through in the step.
    pub straining: f64,
    pub moving: f64,
    /// ΔvᵀM Δv of its rigid motion, and of its deformation.
    pub accelerating: [f64; 2],
    /// The geometric stiffness that its joints give it, over its inertia.
    pub geometric_rate: f64,
    /// fᵀM⁻¹f of gravity and the loads, as far as they move the body as a whole.
    pub loading: f64,
    /// A bound on the energy of the jump that its supports' velocities make.
    pub slipping: f64,
    /// The net impulse of those and of the drives by force.
    pub impulse: Vec3,
}

impl Motion<'_> {
    /// The acceleration that gravity and the loads give to the body as a whole.
    pub fn falling(&self) -> f64 {
        let forcing = self.loads.forcing(self.shapes());
        (forcing.spread[LINEAR] + forcing.concentrated[LINEAR] / self.start.shape.mass).norm()
    }

    /// `gravity` is in world axes.
    pub fn exchange(&self, gravity: &Vec3) -> Exchange {
        let (forcing, shape, h, implicit) =
            (self.loads.forcing(self.shapes()), &self.start.shape, self.h, self.weights.implicit);
        let mut spread = vec![Vec3::zeros(); self.mean.len()];
        spread[..NODES].copy_from_slice(&forcing.spread);
        let mut forces = self.momenta(&spread);
        forces.iter_mut().zip(&forcing.concentrated).for_each(|(sum, force)| *sum += force);
        let mut weight = vec![Vec3::zeros(); self.mean.len()];
        weight[LINEAR] = self.kick.axes.tr_mul(gravity);
        let norm = |velocities: &[Vec3]| {
            let (rigid, w) = (dot(&self.momenta(velocities)[..NODES], &velocities[..NODES]), &velocities[NODES..]);
            rigid + self.def.solid.as_ref().map_or(0.0, |solid| dot(w, &solid.elements.mass_times(w)))
        };
        let mut exchange = Exchange {
            work: if self.loads.are_none() {
                0.0
            } else {
                h * (dot(&forces, &self.mean) - dot(&self.momenta(&weight), &self.mean))
            },
            loading: forces[0].norm_squared() / shape.mass + forces[1].dot(&(shape.inverse_inertia * forces[1])),
            impulse: self.kick.axes * (forces[LINEAR] * h + self.pushed.get(LINEAR).copied().unwrap_or_default()),
            geometric_rate: self.geometric.rate,
            ..Exchange::default()
        };
        let (fixed, solid) = (!self.weights.is_adaptive(), self.def.solid.as_ref());
        if !fixed || solid.is_some_and(|solid| solid.mass_damping > 0.0) {
            exchange.moving = norm(&self.mean);
        }
        let jump = || self.mean.iter().zip(&self.initial).map(|(y, v)| (y - v) / implicit).collect::<Vec<_>>();
        if !fixed {
            let jump = jump();
            let elastic = solid.map_or(0.0, |solid| dot(&jump[NODES..], &solid.elements.mass_times(&jump[NODES..])));
            exchange.accelerating = [shape.rigid_norm([jump[LINEAR], jump[ANGULAR]]), elastic];
        }
        let Some(solid) = solid else { return exchange };
        exchange.damped = h * solid.mass_damping * exchange.moving;
        if !fixed || solid.elements.most_damping() > 0.0 {
            let (elements, changes) = (&solid.elements, solid.elements.strain_changes(self.deformations()));
            exchange.viscous = elements.viscous_product(&changes) / h;
            exchange.damped += exchange.viscous;
            if !fixed {
                exchange.straining = elements.strain_product(&changes, &changes);
                exchange.damped += (implicit - 0.5 + self.weights.damping) * exchange.straining
                    - self.weights.damping * elements.strain_product(&changes, &self.expected);
            }
        }
        let (elements, states, blend) = (&solid.elements, self.deformations(), self.blend());
        exchange.work += elements.initial_work(states, blend, &self.expected);
        if solid.elements.is_plastic() {
            // The scheme's stress does a little more or less work than the yield stress. As in an elastic body, the
            // θ-method leaves that in the energy's error, and a static step takes it for an error in the loads' work.
            exchange.plastic = elements.yield_work(states, blend);
            let excess = elements.plastic_work(states, Blend { rate: 0.0, ..blend }, &self.expected) - exchange.plastic;
            exchange.damped += elements.plastic_work(states, blend, &self.expected) - if fixed { excess } else { 0.0 };
            exchange.straining += if self.weights.is_static() { 2.0 * excess.max(0.0) } else { 0.0 };
        }
        let change = || norm(&jump());
        if self.weights.is_static() {
            exchange.damped += change() / 2.0;
        }
        let slips = self.dirichlet_step.iter().flat_map(DirichletStep::slips);
        let slip = slips.map(|slip| slip.1.norm_squared()).fold(0.0, f64::max);
        if slip > 0.0 {
            exchange.slipping = shape.mass * slip + (shape.mass * slip * change()).sqrt();
        }
        exchange
    }
}
