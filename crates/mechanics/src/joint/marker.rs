//! The frame that a joint has on one body, and how the body's unknowns move it.

use crate::body::{ANGULAR, CachedState, LINEAR, NODES, nearest_rotation};
use crate::{Mat3, Vec3};
use flexcone_collision::mean;
use nalgebra::{Matrix6x3, Rotation3};
use std::sync::Arc;

/// The angle within which Newton's method starts a fit by itself, and its most iterations.
const NEAR_FIT: f64 = 0.1;
const FIT_ITERATIONS: usize = 20;

/// A point and axes, in the world or in a body.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub point: Vec3,
    pub axes: Mat3,
}

impl Frame {
    /// A frame given within this one, in the axes that this one is given in.
    pub fn carry(&self, inner: &Self) -> Self {
        Self { point: self.point + self.axes * inner.point, axes: self.axes * inner.axes }
    }

    pub fn of(cached: &CachedState) -> Self {
        Self { point: cached.state.centre, axes: cached.axes }
    }
}

/// Nodes of a solid whose mean translation and rotation a joint follows. They stay free to deform, so the joint
/// spreads its load over them and stiffens nothing.
#[derive(Debug)]
pub struct Patch {
    /// Each node with its share of the patch, and the first moment of that share about `centre`, at rest.
    nodes: Vec<(usize, f64, Vec3)>,
    /// Σ moment · offsetᵀ at rest.
    second: Mat3,
    centre: Vec3,
    /// The nodes from this one on are directors, which no translation moves.
    points: usize,
}

/// A patch as it is now, in the body's axes.
struct Fit {
    centre: Vec3,
    rotation: Mat3,
    /// From Σ (R moment) × w to the patch's rate of turning.
    response: Mat3,
}

impl Patch {
    /// The shares sum to one, and their `moments` are about the origin of `rest`.
    /// `None` if the nodes lie on a line, and so have no rotation about it.
    pub fn new(shares: &[(usize, f64)], moments: &[Vec3], rest: &[Vec3]) -> Option<Self> {
        let centre: Vec3 = moments.iter().sum();
        let nodes: Vec<_> =
            shares.iter().zip(moments).map(|(&(node, share), moment)| (node, share, moment - centre * share)).collect();
        let second: Mat3 = nodes.iter().map(|(node, _, moment)| moment * (rest[*node] - centre).transpose()).sum();
        let spread = (Mat3::identity() - second / second.trace()).determinant();
        let second = (second + second.transpose()) / 2.0;
        (shares.len() > 2 && spread > 1e-8).then_some(Self { nodes, second, centre, points: usize::MAX })
    }

    /// The mean of some nodes by any weights. It turns with those of them that are `turning`, or else with the body.
    pub fn weighted(weights: &[(usize, f64)], turning: &[usize], rest: &[Vec3]) -> Self {
        let middle = turning.iter().map(|&node| rest[node]).sum::<Vec3>() / turning.len() as f64;
        let moment = |node: usize| if turning.contains(&node) { rest[node] - middle } else { Vec3::zeros() };
        let second = turning.iter().map(|&node| moment(node) * moment(node).transpose()).sum();
        let nodes = weights.iter().map(|&(node, weight)| (node, weight, moment(node))).collect();
        Self { nodes, second, centre: mean(weights, rest), points: usize::MAX }
    }

    /// The same on a beam or a shell. It turns with the nodes of the `arms`, each of which has a weight and an offset.
    pub fn with_directors(weights: &[(usize, f64)], arms: &[(usize, f64, Vec3)], rest: &[Vec3], points: usize) -> Self {
        let mut nodes = Vec::from_iter(weights.iter().map(|&(node, weight)| (node, weight, Vec3::zeros())));
        nodes.extend(arms.iter().map(|&(node, weight, arm)| (node, 0.0, arm * weight)));
        let second = arms.iter().map(|(_, weight, arm)| arm * arm.transpose() * *weight).sum();
        Self { nodes, second, centre: weights.iter().map(|&(node, weight)| rest[node] * weight).sum(), points }
    }

    /// The rotation R with Σ (R moment) × (present offset) = 0.
    fn fit(&self, displacements: &[Vec3]) -> Fit {
        let shift: Vec3 = self.nodes.iter().map(|&(node, share, _)| displacements[node] * share).sum();
        if self.second == Mat3::zeros() {
            return Fit { centre: self.centre + shift, rotation: Mat3::identity(), response: Mat3::zeros() };
        }
        let moved = |node: usize| if node < self.points { displacements[node] - shift } else { displacements[node] };
        let strain: Mat3 = self.nodes.iter().map(|(node, _, moment)| moment * moved(*node).transpose()).sum();
        let correlation = self.second + strain;
        let (mut rotation, mut response) = (Mat3::identity(), Mat3::zeros());
        for round in 0..FIT_ITERATIONS {
            let turned = rotation * correlation;
            let torque = Vec3::new(turned.m23 - turned.m32, turned.m31 - turned.m13, turned.m12 - turned.m21);
            let stiffness = Mat3::identity() * turned.trace() - turned;
            response = stiffness.try_inverse().unwrap_or_default();
            let step = response * torque;
            // Newton's method would also settle half a turn off, where the stiffness is not positive.
            if round == 0 && !(step.norm() < NEAR_FIT && stiffness.symmetric_part().cholesky().is_some()) {
                rotation = nearest_rotation(correlation.transpose()).to_rotation_matrix().into();
                continue;
            }
            rotation = Rotation3::new(step) * rotation;
            if step.norm() < 1e-13 {
                break;
            }
        }
        Fit { centre: self.centre + shift, rotation, response }
    }
}

/// One side of a joint.
#[derive(Clone, Debug)]
pub struct Marker {
    /// `None` for the world.
    pub body: Option<usize>,
    /// At rest, about the body's centre of mass and in its axes.
    pub rest: Frame,
    pub patch: Option<Arc<Patch>>,
}

/// A marker at one state.
#[derive(Clone, Debug)]
pub struct Placed {
    pub frame: Frame,
    /// From the body's centre of mass to the point.
    pub lever: Vec3,
}

/// For each unknown that moves a marker, the derivative of its velocity and angular velocity, in world axes.
pub(super) type Basis = Vec<(usize, Matrix6x3<f64>)>;

fn stacked(linear: Mat3, angular: Mat3) -> Matrix6x3<f64> {
    Matrix6x3::from_fn(|row, column| if row < 3 { linear[(row, column)] } else { angular[(row - 3, column)] })
}

impl Marker {
    fn in_body(&self, cached: &CachedState) -> (Frame, Option<Fit>) {
        let Some(patch) = &self.patch else { return (self.rest, None) };
        let fit = patch.fit(&cached.state.displacements);
        let about_centre = Frame { point: self.rest.point - patch.centre, ..self.rest };
        (Frame { point: fit.centre, axes: fit.rotation }.carry(&about_centre), Some(fit))
    }

    /// `state` gives that of any body.
    pub fn place<'a>(&self, cached: impl Fn(usize) -> &'a CachedState) -> Placed {
        let Some(cached) = self.body.map(cached) else { return Placed { frame: self.rest, lever: Vec3::zeros() } };
        let local = self.in_body(cached).0;
        Placed { frame: Frame::of(cached).carry(&local), lever: cached.axes * local.point }
    }

    /// From the centre of its patch to its point, in world axes.
    pub(super) fn arm(&self, cached: &CachedState) -> Vec3 {
        let (local, fit) = self.in_body(cached);
        fit.map_or_else(Vec3::zeros, |fit| cached.axes * (local.point - fit.centre))
    }

    pub(super) fn basis(&self, cached: &CachedState) -> Basis {
        let ((local, fit), axes) = (self.in_body(cached), cached.axes);
        let mut basis =
            vec![(LINEAR, stacked(axes, Mat3::zeros())), (ANGULAR, stacked(axes * -local.point.cross_matrix(), axes))];
        if let Some((patch, fit)) = self.patch.as_ref().zip(fit) {
            let arm = (local.point - fit.centre).cross_matrix();
            basis.extend(patch.nodes.iter().map(|(node, weight, moment)| {
                let turning = fit.response * (fit.rotation * moment).cross_matrix();
                (NODES + node, stacked(axes * (Mat3::identity() * *weight - arm * turning), axes * turning))
            }));
        }
        basis
    }
}
