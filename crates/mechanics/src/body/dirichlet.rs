//! Dirichlet conditions: a solid on supports.
//!
//! Its held unknowns are cut out of its block of H, and are no rows of D. So supports are exact at any tolerance, share
//! their load truly however stiff the body is, and cost the contact solver nothing.
//!
//! Its axes do not turn: ω is zero in a step, and w holds any turning. V keeps the directions that no support holds.
//! A beam or a shell is stepped so even with no supports, and so is a hyperelastic solid in a static stage.
//! Between steps its state is split as that of any other body.

use super::def::inertia_tensor;
use super::{ANGULAR, Body, BodyDef, BodyState, CachedState, DeformedShape, HeldNode, LINEAR, NODES, Solid, Support};
use crate::{Mat3, Vec3};
use flexcone_sparse::{Analysis, Error};
use nalgebra::{Matrix3x6, Matrix6, Vector6};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// The square of the share by which supports may resist a rigid motion that counts as free.
const UNHELD: f64 = 1e-12;

#[derive(Clone, Debug)]
pub struct Dirichlet {
    /// For each unknown, the projector on the directions in which it is free, in the body's axes.
    pub freedoms: Arc<[Mat3]>,
    pub(super) held: Vec<HeldNode>,
    /// The nodes that translate.
    pub(super) points: usize,
    /// Whether it leaves no rigid motion.
    pub is_complete: bool,
    /// Whether it leaves no deformation either, and so makes the solid a rigid tool.
    pub holds_all_nodes: bool,
    /// That of its block without the unknowns that are held in all directions.
    pub(super) analysis: Arc<OnceLock<Result<Arc<Analysis>, Error>>>,
}

impl Dirichlet {
    /// Of those of a solid's numbered `supports` that act in the step after this many, if any do. `axes` turns its axes
    /// into the world's. Where supports share a node and a direction, the first takes the reaction.
    pub fn new<'a>(
        solid: &Solid,
        axes: &Mat3,
        supports: impl Iterator<Item = (usize, &'a Support)>,
        steps: u64,
    ) -> Option<Self> {
        let mut held = BTreeMap::new();
        for (index, support) in supports.filter(|(_, own)| own.window.holds_step(steps)) {
            for (node, directions) in support.nodes.iter() {
                let held = held.entry(*node).or_insert_with(|| HeldNode::new(*node));
                (0..3)
                    .filter(|&axis| support.holds[axis])
                    .for_each(|axis| _ = held.hold([index, axis], directions.column(axis).into()));
            }
        }
        (!held.is_empty() || solid.outline.is_some()).then(|| Self::holding(solid, axes, held.into_values().collect()))
    }

    fn holding(solid: &Solid, axes: &Mat3, held: Vec<HeldNode>) -> Self {
        let mut freedoms = vec![Mat3::identity(); NODES + solid.mesh.nodes.len()];
        (freedoms[LINEAR], freedoms[ANGULAR]) = (
            axes.tr_mul(&free_of_all(&held[..held.partition_point(|held| held.node < solid.points)])) * axes,
            Mat3::zeros(),
        );
        held.iter().for_each(|held| freedoms[NODES + held.node] = axes.tr_mul(&held.freedom()) * axes);
        let (pieces, mut nodes) = (solid.components(), Vec::from_iter(0..solid.mesh.nodes.len()));
        nodes.sort_by_key(|&node| pieces[node]);
        let mut pieces = nodes.chunk_by(|&a, &b| pieces[a] == pieces[b]);
        let is_complete = pieces.all(|nodes| holds_all_rigid_motion(solid, nodes, &freedoms));
        let holds_all_nodes = freedoms[NODES..].iter().all(|freedom| *freedom == Mat3::zeros());
        Self {
            is_complete,
            holds_all_nodes,
            freedoms: freedoms.into(),
            held,
            points: solid.points,
            analysis: Arc::default(),
        }
    }

    pub(super) fn without_supports(def: &BodyDef) -> Option<Self> {
        Self::new(def.solid.as_ref()?, &Mat3::identity(), std::iter::empty(), 0)
    }

    /// Each as often as it holds a node along an axis.
    pub fn supports(&self) -> impl Iterator<Item = usize> {
        self.held.iter().flat_map(|held| &held.holders).map(|[support, _]| *support)
    }

    /// Drops the held parts.
    pub(super) fn confine(&self, unknowns: &mut [Vec3]) {
        for unknown in (0..NODES).chain(self.held.iter().map(|held| NODES + held.node)) {
            unknowns[unknown] = self.freedoms[unknown] * unknowns[unknown];
        }
    }

    /// A state's velocities as the unknowns of a step.
    pub(super) fn velocities(&self, cached: &CachedState) -> Vec<Vec3> {
        let mut unknowns = cached.velocities();
        let (drift, spin) = (self.freedoms[LINEAR] * unknowns[LINEAR], unknowns[ANGULAR]);
        let rest = unknowns[LINEAR] - drift;
        for (node, (w, point)) in unknowns[NODES..].iter_mut().zip(&cached.shape.points).enumerate() {
            *w += if node < self.points { rest + spin.cross(point) } else { spin.cross(point) };
        }
        unknowns[..NODES].copy_from_slice(&[drift, Vec3::zeros()]);
        unknowns
    }

    /// Takes out of the nodes' velocities `w` the rigid motion that its supports leave free, this `share` of the way
    /// between two `shapes`. With it goes all the momentum that has no support to go to.
    pub(super) fn remove_free_motion(
        &self,
        solid: &Solid,
        [start, end]: [&DeformedShape; 2],
        share: f64,
        w: &mut [Vec3],
    ) {
        if self.is_complete {
            return;
        }
        let between =
            |first: &[Vec3], last: &[Vec3]| Vec::from_iter(first.iter().zip(last).map(|(a, b)| a.lerp(b, share)));
        let (points, moments) = (between(&start.points, &end.points), between(&start.moments, &end.moments));
        // Turns are in units of the radius of gyration, and momenta in those of the mass.
        let inertia = inertia_tensor(&moments, &points) / start.mass;
        let size = inertia.trace().sqrt();
        let modes = |node: usize| rigid_modes(&(points[node] / size), node < self.points);
        let resistance = |held: &HeldNode| {
            let modes = modes(held.node).normalize();
            modes.tr_mul(&((Mat3::identity() - self.freedoms[NODES + held.node]) * modes))
        };
        let gram: Matrix6<f64> = self.held.iter().map(resistance).sum();
        let eigen = gram.symmetric_eigen();
        let is_free = eigen.eigenvalues.map(|value| f64::from(value <= UNHELD * gram.trace()));
        let (free, mut mass) = (eigen.eigenvectors * Matrix6::from_diagonal(&is_free), Matrix6::identity());
        mass.fixed_view_mut::<3, 3>(3, 3).copy_from(&(inertia / inertia.trace()));
        let angular: Vec3 = moments.iter().zip(&*w).map(|(moment, w)| moment.cross(w) / (start.mass * size)).sum();
        let momenta = Vector6::from_iterator(solid.mean(w).iter().chain(&angular).copied());
        let reduced = free.tr_mul(&(mass * free)) + Matrix6::from_diagonal(&is_free.map(|is| 1.0 - is));
        let Some(shares) = reduced.lu().solve(&free.tr_mul(&momenta)) else { return };
        let motion = free * shares;
        w.iter_mut().enumerate().for_each(|(node, w)| *w -= self.freedoms[NODES + node] * (modes(node) * motion));
    }

    /// Moves the momentum of w into V, as far as V is free.
    pub(super) fn in_mean_axes(&self, solid: &Solid, mut unknowns: Vec<Vec3>) -> Vec<Vec3> {
        let drift = self.freedoms[LINEAR] * solid.mean(&unknowns[NODES..]);
        unknowns[NODES..].iter_mut().take(solid.points).for_each(|w| *w -= drift);
        unknowns[LINEAR] += drift;
        unknowns
    }

    /// Where the velocities `unknowns` take a supported solid in the time `h`. A list of two moves it as a whole.
    pub fn moved(solid: &Solid, cached: &CachedState, unknowns: &[Vec3], h: f64) -> BodyState {
        let (mut state, mean) = (cached.state.clone(), solid.mean(&unknowns[NODES..]));
        state.centre += cached.axes * (unknowns[LINEAR] + mean) * h;
        for (node, (u, w)) in state.displacements.iter_mut().zip(&unknowns[NODES..]).enumerate() {
            *u += if node < solid.points { (w - mean) * h } else { w * h };
        }
        state
    }
}

impl Body {
    /// Stops the axes of a hyperelastic solid from turning in a stage that `is_static`, and frees them in any other.
    ///
    /// The H of a floating solid takes w about three pinned nodes, and its equations about the mean axes. The two differ by
    /// the stress over the modulus, which in squeezed rubber is enough to stop Newton's method.
    pub fn suit_axes(&mut self, is_static: bool) {
        let is_free = self.dirichlet.as_ref().is_none_or(|dirichlet| dirichlet.held.is_empty());
        if let Some(solid) = self.def.solid.as_ref().filter(|solid| is_free && solid.elements.is_hyperelastic()) {
            self.dirichlet = is_static.then(|| Dirichlet::holding(solid, &Mat3::identity(), Vec::new()));
        }
    }
}

/// How a translation and a turn move a point, or else a director, at this `arm`.
fn rigid_modes(arm: &Vec3, is_point: bool) -> Matrix3x6<f64> {
    Matrix3x6::from_fn(
        |row, mode| {
            if mode < 3 { f64::from(is_point && row == mode) } else { -arm.cross_matrix()[(row, mode - 3)] }
        },
    )
}

/// The projector on the directions that are free at every node, in world axes. One in doubt counts as held, since w
/// can carry any motion.
fn free_of_all(held: &[HeldNode]) -> Mat3 {
    let (mut free, mut left) = (Mat3::identity(), 3);
    for direction in held.iter().flat_map(|held| held.directions.column_iter()) {
        // Twice, since the first leaves its rounding.
        if let Some(new) = (free * (free * direction)).try_normalize(1e-12) {
            (free, left) = (free - new * new.transpose(), left - 1);
        }
        if left == 0 {
            return Mat3::zeros();
        }
    }
    free
}

/// Whether the held parts of the six rigid modes of some `nodes` are independent.
fn holds_all_rigid_motion(solid: &Solid, nodes: &[usize], freedoms: &[Mat3]) -> bool {
    let size = solid.mesh.nodes.iter().map(Vec3::norm).fold(0.0, f64::max);
    let gram = |node: usize| {
        let (place, is_point) = (solid.mesh.nodes[node], node < solid.points);
        let arm = if is_point { place / size } else { place.normalize() };
        let modes = rigid_modes(&arm, is_point);
        modes.tr_mul(&((Mat3::identity() - freedoms[NODES + node]) * modes))
    };
    let gram: Matrix6<f64> = nodes.iter().map(|&node| gram(node)).sum();
    (gram - Matrix6::identity() * (UNHELD * gram.trace())).cholesky().is_some()
}
