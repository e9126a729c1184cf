//! Gravity and the loads on one body during one step, in the axes in which its impulses act.

use super::{
    ANGULAR, Assembler, Attachment, DeformedShape, Distributed, LINEAR, MaterialPoint, NODES, Pressure, Setting,
};
use crate::signal::{Sampling, Signal, Span};
use crate::{Mat3, StepError, Vec3};
use flexcone_element::Patch;
use flexcone_element::structure::Couple;
use flexcone_sparse::Symmetry;
use std::cell::LazyCell;

/// A load of the model. Forces and torques are in world axes; with no place, they accelerate the body as a whole.
#[derive(Clone, Debug)]
pub enum Load {
    Force([Signal; 3], Option<MaterialPoint>),
    Torque([Signal; 3], Option<Patch>),
    /// A torque on a part of a beam or a shell.
    Moment([Signal; 3], Couple),
    Pressure(Pressure),
    Distributed(Distributed),
}

impl Load {
    pub fn signals(&self) -> &[Signal] {
        match self {
            Self::Force(signals, _)
            | Self::Torque(signals, _)
            | Self::Moment(signals, _)
            | Self::Distributed(Distributed { signals, .. }) => signals,
            Self::Pressure(pressure) => std::slice::from_ref(&pressure.signal),
        }
    }

    pub fn signals_mut(&mut self) -> &mut [Signal] {
        match self {
            Self::Force(signals, _)
            | Self::Torque(signals, _)
            | Self::Moment(signals, _)
            | Self::Distributed(Distributed { signals, .. }) => signals,
            Self::Pressure(pressure) => std::slice::from_mut(&mut pressure.signal),
        }
    }

    /// Where its signals are sampled, if they vary from place to place.
    pub fn places(&self) -> &[Vec3] {
        match self {
            Self::Pressure(Pressure { places, .. }) | Self::Distributed(Distributed { places, .. }) => places,
            _ => &[],
        }
    }

    /// Its size as a force, on a body of this shape and `radius`.
    pub fn magnitude(&self, time: f64, shape: &DeformedShape, radius: f64) -> Result<f64, StepError> {
        let (span, sampling) = (Span::instant(time), Sampling::At(1.0));
        Ok(match self {
            Self::Force(signals, _) => Signal::vector(signals, time)?.norm(),
            Self::Torque(signals, _) | Self::Moment(signals, _) => Signal::vector(signals, time)?.norm() / radius,
            Self::Pressure(pressure) => {
                let sum: f64 = pressure.over(span, sampling)?.into_iter().map(f64::abs).sum();
                sum / pressure.places.len() as f64 * pressure.patch.area(&shape.points)
            }
            Self::Distributed(force) => force.over(span, sampling)?.iter().map(Vec3::norm).sum(),
        })
    }
}

/// Forces on a body's unknowns.
#[derive(Clone)]
pub(super) struct Forcing {
    /// The linear and angular acceleration of the whole body, by what is spread by mass.
    pub spread: [Vec3; 2],
    /// The generalized force of the rest.
    pub concentrated: Vec<Vec3>,
}

/// That which a force gives to a body's turning by its part along its lever. The rest would couple a slender link's swing
/// to its twist.
pub(crate) fn axial_stiffness(force: &Vec3, lever: &Vec3) -> Mat3 {
    let along = lever.try_normalize(0.0).unwrap_or_default();
    (Mat3::identity() - along * along.transpose()) * force.dot(lever)
}

pub(super) struct Loads<'a> {
    /// What does not depend on the shape.
    dead: Forcing,
    pressures: Vec<(&'a Patch, Vec<f64>)>,
    torques: Vec<(&'a Patch, Vec3)>,
    moments: Vec<(&'a Couple, Vec3)>,
    /// Not on supports, where the frame does not turn.
    floats: bool,
    none: bool,
    implicit: f64,
    /// h² times the stiffness that forces at points give to turning, over the inertia.
    pub stiffness: f64,
    /// The same as a matrix, of their parts along their levers, and not over the inertia.
    pub axial: Mat3,
}

impl<'a> Loads<'a> {
    pub fn new(
        loads: &'a [Load],
        floats: bool,
        Setting { start, kick, weights, span, gravity, .. }: Setting,
    ) -> Result<Self, StepError> {
        let (shape, axes) = (&start.shape, &kick.axes);
        let local = |signals| Signal::vector_over(signals, span, weights.sampling).map(|world| axes.tr_mul(&world));
        // A point load acts where its point is after the share 1 − θ of the step.
        let turn = start.angular_velocity() * (weights.deferred() * span.h);
        let concentrated = vec![Vec3::zeros(); NODES + shape.points.len()];
        let mut dead = Forcing { spread: [axes.tr_mul(&gravity), Vec3::zeros()], concentrated };
        let (mut pressures, mut torques, mut moments, mut stiffness) =
            (Vec::new(), Vec::new(), Vec::new(), Mat3::zeros());
        let mut axial = Mat3::zeros();
        let mut push = |dead: &mut Forcing, force: Vec3, attachment: Attachment| {
            for (unknown, jacobian) in attachment.jacobian() {
                dead.concentrated[unknown] += jacobian.tr_mul(&force);
            }
            if floats {
                dead.spread[ANGULAR] += shape.inverse_inertia * turn.cross(&attachment.lever).cross(&force);
                stiffness += force.cross_matrix() * attachment.lever.cross_matrix();
                axial += axial_stiffness(&force, &attachment.lever) * (span.h * span.h);
            }
        };
        for load in loads {
            match load {
                Load::Pressure(pressure) => pressures.push((&pressure.patch, pressure.over(span, weights.sampling)?)),
                Load::Torque(signals, Some(patch)) => torques.push((patch, local(signals)?)),
                Load::Moment(signals, couple) => moments.push((couple, local(signals)?)),
                Load::Torque(signals, None) => dead.spread[ANGULAR] += shape.inverse_inertia * local(signals)?,
                Load::Force(signals, None) => dead.spread[LINEAR] += local(signals)? / shape.mass,
                Load::Force(signals, Some(site)) => push(&mut dead, local(signals)?, site.attachment(start)),
                Load::Distributed(distributed) => {
                    let forces = distributed.over(span, weights.sampling)?.into_iter().enumerate();
                    for (node, force) in forces.filter(|(_, force)| *force != Vec3::zeros()) {
                        let attachment = Attachment::new(shape.points[node], vec![(node, 1.0)]);
                        push(&mut dead, axes.tr_mul(&force), attachment);
                    }
                }
            }
        }
        // The trace of the square sums the squared eigenvalues.
        let stiffness = span.h * span.h * (shape.inverse_inertia * stiffness).pow(2).trace().abs().sqrt();
        Ok(Self {
            dead,
            pressures,
            torques,
            moments,
            floats,
            none: loads.is_empty(),
            implicit: weights.implicit,
            stiffness,
            axial,
        })
    }

    /// The forces that do not depend on the shape, on each node.
    pub fn on_nodes(&self) -> &[Vec3] {
        &self.dead.concentrated[NODES..]
    }

    /// Whether there is only gravity.
    pub fn are_none(&self) -> bool {
        self.none
    }

    /// Whether none follows the surface.
    pub fn are_dead(&self) -> bool {
        self.pressures.is_empty() && self.torques.is_empty() && self.moments.is_empty()
    }

    fn mean_points(&self, [start, end]: [&DeformedShape; 2]) -> Vec<Vec3> {
        start.points.iter().zip(&end.points).map(|(start, end)| start.lerp(end, self.implicit)).collect()
    }

    /// All the loads over a step between two shapes.
    pub fn forcing(&self, shapes @ [start, _]: [&DeformedShape; 2]) -> Forcing {
        let mut forcing = self.dead.clone();
        if self.are_dead() {
            return forcing;
        }
        let points = self.mean_points(shapes);
        let wrench = |forces: &[Vec3], points: &[Vec3]| -> [Vec3; 2] {
            [forces.iter().sum(), points.iter().zip(forces).map(|(point, force)| point.cross(force)).sum()]
        };
        let mut forces = vec![Vec3::zeros(); points.len()];
        self.pressures.iter().for_each(|(patch, pressure)| patch.add_pressure(&points, pressure, &mut forces));
        self.torques.iter().for_each(|(patch, torque)| patch.add_torque(&points, torque, &mut forces));
        let generalized = wrench(&forces, &start.points);
        // These have no net force, and their body has no ω.
        self.moments.iter().for_each(|(couple, torque)| couple.add_torque(&points, torque, &mut forces));
        if self.floats {
            // The unknowns take torques about the shape at the start. A pressure all round must still turn nothing.
            let torque = wrench(&forces, &points)[ANGULAR] - generalized[ANGULAR];
            forcing.spread[ANGULAR] += start.inverse_inertia * torque;
        }
        forcing.concentrated.iter_mut().zip(generalized.iter().chain(&forces)).for_each(|(sum, force)| *sum += force);
        forcing
    }

    /// Adds `factor` times the stiffness of the loads that follow the surface.
    pub fn add_stiffness(&self, matrix: &mut Assembler, shapes: [&DeformedShape; 2], factor: f64, symmetry: Symmetry) {
        let (points, factor) = (LazyCell::new(|| self.mean_points(shapes)), factor * self.implicit);
        let mut add = |node, other, block| matrix.add(node, other, block, symmetry);
        for (patch, values) in self.pressures.iter().filter(|(_, values)| values.iter().any(|value| *value != 0.0)) {
            patch.pressure_stiffness(&points, &Vec::from_iter(values.iter().map(|value| value * factor)), &mut add);
        }
        for (patch, torque) in self.torques.iter().filter(|(_, torque)| *torque != Vec3::zeros()) {
            patch.torque_stiffness(&points, &(torque * factor), &mut add);
        }
        for (couple, torque) in self.moments.iter().filter(|(_, torque)| *torque != Vec3::zeros()) {
            couple.torque_stiffness(&points, &(torque * factor), &mut add);
        }
    }
}
