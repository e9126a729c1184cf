//! A body's state, and what follows from it.

use super::def::inertia_tensor;
use super::rotation::{free_turn, nearest_rotation};
use super::{ANGULAR, BodyDef, LINEAR, NODES, Solid};
use crate::{Mat3, Vec3};
use flexcone_collision::Collider;
use flexcone_element::{Deformations, Internal};
use flexcone_support::dot;
use nalgebra::UnitQuaternion;
use std::sync::Arc;

/// Beyond this, products of coordinates overflow.
const FARTHEST: f64 = 1e100;

/// All that must be kept of a body from one step to the next.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct BodyState {
    /// c: the centre of mass.
    pub centre: Vec3,
    pub rotation: UnitQuaternion<f64>,
    pub velocity: Vec3,
    /// L: the angular momentum about c, in world axes.
    pub angular_momentum: Vec3,
    /// u and w, in the body's axes; empty for a rigid body.
    pub displacements: Vec<Vec3>,
    pub elastic_velocities: Vec<Vec3>,
    /// Not while it waits for a source to bring it in.
    pub present: bool,
    /// Those of a solid, where it has any. Checkpoints hold them apart.
    #[serde(skip)]
    pub internal: Option<Arc<Internal>>,
}

impl BodyState {
    /// An undeformed body in rigid motion.
    pub fn new(
        def: &BodyDef,
        centre: Vec3,
        rotation: UnitQuaternion<f64>,
        velocity: Vec3,
        angular_velocity: Vec3,
    ) -> Self {
        let tensor = def.inertia.as_ref().map_or_else(Mat3::zeros, |inertia| inertia.tensor);
        let angular_momentum = rotation * (tensor * (rotation.inverse() * angular_velocity));
        let zeros = vec![Vec3::zeros(); def.solid.as_ref().map_or(0, |solid| solid.mesh.nodes.len())];
        let (displacements, elastic_velocities) = (zeros.clone(), zeros);
        Self {
            centre,
            rotation,
            velocity,
            angular_momentum,
            displacements,
            elastic_velocities,
            present: true,
            internal: None,
        }
    }
}

/// The body's present shape and distribution of mass, in its own axes. The lists are empty for a rigid body.
#[derive(Clone, Debug, Default)]
pub struct DeformedShape {
    pub mass: f64,
    pub inertia: Mat3,
    pub inverse_inertia: Mat3,
    /// r = X + u
    pub points: Vec<Vec3>,
    /// M r
    pub moments: Vec<Vec3>,
    pub deformations: Deformations,
    /// The largest of their distortions.
    pub distortion: f64,
    pub elastic_energy: f64,
}

impl DeformedShape {
    /// vᵀM v of a rigid motion, whose angular part is in its axes.
    pub fn rigid_norm(&self, [linear, angular]: [Vec3; 2]) -> f64 {
        self.mass * linear.norm_squared() + angular.dot(&(self.inertia * angular))
    }

    pub fn new(def: &BodyDef, displacements: &[Vec3]) -> Self {
        Self::from_internal(def, displacements, None)
    }

    pub fn from_internal(def: &BodyDef, displacements: &[Vec3], internal: Option<&Internal>) -> Self {
        let Some(rest) = &def.inertia else { return Self::default() };
        let Some(solid) = &def.solid else { return Self::rigid(rest.mass, rest.tensor) };
        let points: Vec<Vec3> = solid.mesh.nodes.iter().zip(displacements).map(|(rest, u)| rest + u).collect();
        let (moments, deformations) = (
            solid.elements.mass_times(&points),
            solid.elements.deformations_from(internal.unwrap_or(&Internal::default()), displacements),
        );
        let rigid = Self::rigid(rest.mass, inertia_tensor(&points, &moments));
        let distortion = solid.elements.distortion(&deformations);
        let elastic_energy = solid.elements.energy(&deformations);
        Self { points, moments, deformations, distortion, elastic_energy, ..rigid }
    }

    /// The elements that are inside out.
    pub fn inverted(&self, solid: &Solid) -> Vec<usize> {
        if self.distortion < 1.0 { Vec::new() } else { solid.elements.inverted(&self.deformations) }
    }

    pub fn rigid(mass: f64, inertia: Mat3) -> Self {
        let inverse_inertia = inertia.try_inverse().unwrap_or(Mat3::repeat(f64::NAN));
        Self { mass, inertia, inverse_inertia, ..Self::default() }
    }

    /// Takes the momentum out of the nodal velocities `w` by subtracting a rigid motion of the shape `of`.
    /// Returns that motion's velocity and angular velocity.
    pub fn extract_rigid(&self, def: &BodyDef, w: &mut [Vec3], of: &Self) -> [Vec3; 2] {
        let Some(solid) = &def.solid else { return [Vec3::zeros(); 2] };
        let linear = solid.mean(w);
        let momentum: Vec3 = w.iter().zip(&self.moments).map(|(w, moment)| moment.cross(w)).sum();
        let angular =
            inertia_tensor(&of.points, &self.moments).try_inverse().unwrap_or(self.inverse_inertia) * momentum;
        let (points, directors) = w.split_at_mut(solid.points.min(w.len()));
        points.iter_mut().zip(&of.points).for_each(|(w, point)| *w -= linear + angular.cross(point));
        directors
            .iter_mut()
            .zip(of.points.iter().skip(points.len()))
            .for_each(|(w, director)| *w -= angular.cross(director));
        [linear, angular]
    }

    /// Moves all the momentum of `unknowns` into V and ω, and leaves the strain rates of the shape `of` as they are.
    pub fn in_mean_axes(&self, def: &BodyDef, mut unknowns: Vec<Vec3>, of: &Self) -> Vec<Vec3> {
        let [linear, angular] = self.extract_rigid(def, &mut unknowns[NODES..], of);
        unknowns[LINEAR] += linear;
        unknowns[ANGULAR] += angular;
        unknowns
    }
}

/// A state with what the step derives from it.
#[derive(Clone, Debug)]
pub struct CachedState {
    pub state: BodyState,
    pub axes: Mat3,
    pub shape: Arc<DeformedShape>,
    pub collider: Arc<Collider>,
}

impl CachedState {
    pub fn new(def: &BodyDef, state: BodyState) -> Self {
        let shape = match def.inertia.as_ref().filter(|_| def.solid.is_none()) {
            Some(inertia) => Arc::clone(&inertia.shape),
            None => Arc::new(DeformedShape::from_internal(def, &state.displacements, state.internal.as_deref())),
        };
        Self::with_shape(def, state, shape)
    }

    pub fn with_shape(def: &BodyDef, state: BodyState, shape: Arc<DeformedShape>) -> Self {
        let (centre, axes) = (state.centre, state.rotation.to_rotation_matrix().into_inner());
        let deformed = || def.deformed(&shape, |node| shape.points[node], |point| centre + axes * point);
        let collider = match state.present {
            true => deformed().unwrap_or_else(|| def.boundary.placed(&centre, &axes)),
            false => Collider::Compound(Vec::new()),
        };
        Self { state, axes, shape, collider: Arc::new(collider) }
    }

    /// Where its present velocities take it in a time, to first order. Its `shape` stays, and so does the `state` of
    /// its motion. A `supported` solid's axes do not turn.
    pub fn drifted(&self, def: &BodyDef, duration: f64, supported: bool, turn: UnitQuaternion<f64>) -> Self {
        let (mut state, spin) = (self.state.clone(), if supported { self.angular_velocity() } else { Vec3::zeros() });
        state.centre += state.velocity * duration;
        state.rotation *= if supported { UnitQuaternion::identity() } else { turn };
        for ((u, w), point) in state.displacements.iter_mut().zip(&state.elastic_velocities).zip(&self.shape.points) {
            *u += (w + spin.cross(point)) * duration;
        }
        let axes = state.rotation.to_rotation_matrix().into_inner();
        let moved = |solid: &Solid| {
            let node = |node: usize| solid.mesh.nodes[node] + state.displacements[node];
            def.deformed(&self.shape, node, |point| state.centre + axes * point)
        };
        let Some(collider) = def.solid.as_ref().and_then(moved).map(Arc::new) else {
            return Self::with_shape(def, state, Arc::clone(&self.shape));
        };
        Self { state, axes, shape: Arc::clone(&self.shape), collider }
    }

    /// The turn of its axes in a time without torque, to this accuracy.
    pub fn free_turn(&self, duration: f64, accuracy: f64) -> UnitQuaternion<f64> {
        free_turn(&self.shape.inertia, self.axes.tr_mul(&self.state.angular_momentum), duration, accuracy)
    }

    /// That of its axes. Those of a beam or a shell never turn, so it has the rotation that fits its mass best.
    pub fn mean_rotation(&self, def: &BodyDef) -> UnitQuaternion<f64> {
        def.solid
            .as_ref()
            .filter(|_| def.structure().is_some())
            .map_or(self.state.rotation, |own| self.fitted_rotation(own))
    }

    /// The rotation that fits a solid's mass best, whether or not its axes have turned with it.
    pub(super) fn fitted_rotation(&self, solid: &Solid) -> UnitQuaternion<f64> {
        let products = self.shape.moments.iter().zip(&solid.mesh.nodes).map(|(moment, rest)| moment * rest.transpose());
        self.state.rotation * nearest_rotation(products.sum())
    }

    /// The root mean square of its displacement from the rigid motion that fits best, over its radius of gyration.
    pub fn relative_deformation(&self, def: &BodyDef) -> f64 {
        let Some(solid) = &def.solid else { return 0.0 };
        let (turn, rest) = (self.state.rotation.inverse() * self.fitted_rotation(solid), &solid.mesh.nodes);
        let mut misfits = Vec::from_iter(self.shape.points.iter().zip(rest).map(|(point, rest)| point - turn * rest));
        let shift = solid.mean(&misfits);
        misfits[..solid.points].iter_mut().for_each(|misfit| *misfit -= shift);
        let square = |nodes: &[Vec3]| flexcone_support::dot(nodes, &solid.elements.mass_times(nodes));
        (square(&misfits) / square(rest)).sqrt()
    }

    /// ω, in the body's axes.
    pub fn angular_velocity(&self) -> Vec3 {
        self.shape.inverse_inertia * self.axes.tr_mul(&self.state.angular_momentum)
    }

    /// (V, ω, w₀, w₁, …)
    pub fn velocities(&self) -> Vec<Vec3> {
        let rigid = [self.axes.tr_mul(&self.state.velocity), self.angular_velocity()];
        rigid.iter().chain(&self.state.elastic_velocities).copied().collect()
    }

    /// The velocity of the material at a point in the world, where these nodes carry it.
    pub fn velocity_at(&self, point: &Vec3, nodes: &[(usize, f64)]) -> Vec3 {
        let elastic: Vec3 = nodes.iter().map(|&(node, weight)| self.state.elastic_velocities[node] * weight).sum();
        self.state.velocity
            + (self.axes * self.angular_velocity()).cross(&(point - self.state.centre))
            + self.axes * elastic
    }

    /// The largest |w|.
    pub fn fastest_deformation(&self) -> f64 {
        self.state.elastic_velocities.iter().map(Vec3::norm_squared).fold(0.0, f64::max).sqrt()
    }

    /// The fastest rate at which the body turns, or any director of a beam or a shell.
    pub fn fastest_turning(&self, def: &BodyDef) -> f64 {
        let (spin, first) =
            (self.angular_velocity(), def.structure().map_or(usize::MAX, |structure| structure.points()));
        let directors = self.shape.points.iter().zip(&self.state.elastic_velocities).skip(first);
        directors.map(|(director, w)| w.norm() / director.norm()).fold(spin.norm(), f64::max)
    }

    pub fn kinetic_energy(&self, def: &BodyDef) -> f64 {
        let BodyState { velocity, angular_momentum, elastic_velocities: w, .. } = &self.state;
        let elastic = def.solid.as_ref().map_or(0.0, |solid| dot(w, &solid.elements.mass_times(w)));
        0.5 * (self.shape.mass * velocity.norm_squared()
            + self.angular_velocity().dot(&self.axes.tr_mul(angular_momentum))
            + elastic)
    }

    /// Its kinetic, potential and elastic energy.
    pub fn energies(&self, def: &BodyDef, gravity: &Vec3) -> [f64; 3] {
        [self.kinetic_energy(def), -def.mass() * gravity.dot(&self.state.centre), self.shape.elastic_energy]
    }

    /// Whether the body's energies and place can be reported and computed with.
    pub fn is_finite(&self) -> bool {
        let BodyState { velocity, angular_momentum, elastic_velocities: w, .. } = &self.state;
        let turning = self.angular_velocity().dot(&self.axes.tr_mul(angular_momentum));
        // At least twice the kinetic energy.
        let kinetic = self.shape.mass * (velocity.norm_squared() + dot(w, w)) + turning;
        let sum = kinetic + self.shape.elastic_energy + self.axes.sum();
        sum.is_finite() && self.state.displacements.iter().chain([&self.state.centre]).all(|x| x.norm() < FARTHEST)
    }
}
