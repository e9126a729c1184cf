//! A body's block of H.
//!
//! With Φ the rigid modes, a solid's block is [Φ I]ᵀ M [Φ I] with stiffness added on w alone. The unknowns hold the
//! rigid modes twice, so springs tie down six components of w. They never stretch, since a rigid motion of w costs
//! nothing else, and so they change no result.

use super::form::Solid;
use super::{ANGULAR, Configuration, LINEAR, NODES};
use crate::{Mat3, TetMesh, Vec3};
use flexcone_fem::{Continuum, Deformation, Tangent};
use flexcone_solver::{Analysis, Block, BlockMatrix, Error, Pattern, Symmetry};
use std::sync::{Arc, LazyLock, OnceLock};

/// The pattern of a solid's block, which serves every step and every copy of the body.
#[derive(Debug)]
pub(crate) struct Layout {
    pattern: Arc<Pattern>,
    analysis: OnceLock<Result<Arc<Analysis>, Error>>,
    /// Three nodes far apart, held in three, two and one directions.
    pins: [usize; 3],
}

impl Layout {
    pub fn new(mesh: &TetMesh, continuum: &Continuum) -> Self {
        let nodes = &mesh.nodes;
        let row = |row: usize| -> Vec<usize> {
            match row.checked_sub(NODES) {
                None => [row].into_iter().chain(NODES..NODES + nodes.len()).collect(),
                Some(node) => (0..NODES).chain(continuum.neighbours(node).iter().map(|other| NODES + other)).collect(),
            }
        };
        let farthest = |distance: &dyn Fn(&Vec3) -> f64| {
            (0..nodes.len()).max_by(|&a, &b| distance(&nodes[a]).total_cmp(&distance(&nodes[b]))).unwrap_or_default()
        };
        let first = farthest(&|point| point.norm());
        let second = farthest(&|point| (point - nodes[first]).norm());
        let third = farthest(&|point| (point - nodes[first]).cross(&(nodes[second] - nodes[first])).norm());
        let pattern = Arc::new(Pattern::from_rows((0..NODES + nodes.len()).map(row)));
        Self { pattern, analysis: OnceLock::new(), pins: [first, second, third] }
    }
}

pub(crate) fn rigid_block(mass: f64, inertia: Mat3) -> Result<Arc<Block>, Error> {
    static ANALYSIS: LazyLock<Result<Arc<Analysis>, Error>> =
        LazyLock::new(|| Analysis::new(Arc::new(Pattern::from_rows([[LINEAR], [ANGULAR]]))).map(Arc::new));
    let analysis = ANALYSIS.clone()?;
    let (pattern, values) = (Arc::clone(analysis.pattern()), vec![Mat3::identity() * mass, inertia]);
    Block::new(BlockMatrix { pattern, values, symmetry: Symmetry::Symmetric }, &analysis).map(Arc::new)
}

/// The rigid modes are those of `start`, and the stiffness is that of a step from there to `end`.
pub(crate) fn elastic_block(
    solid: &Solid,
    start: &Configuration,
    end: &[Deformation],
    factors: Tangent,
) -> Result<Arc<Block>, Error> {
    let Layout { pattern, analysis, pins } = &solid.layout;
    let mut values = vec![Mat3::zeros(); pattern.entry_count()];
    let (linear, rest) = values.split_at_mut(pattern.entries(LINEAR).len());
    let (angular, mut rest) = rest.split_at_mut(linear.len());
    linear[0] = Mat3::identity() * (factors.mass * start.mass);
    angular[0] = start.inertia * factors.mass;
    let mut rows = Vec::with_capacity(start.moments.len());
    for (node, (mass, moment)) in solid.nodal_masses.iter().zip(&start.moments).enumerate() {
        let row;
        (row, rest) = rest.split_at_mut(pattern.entries(NODES + node).len());
        (linear[1 + node], angular[1 + node]) =
            (Mat3::identity() * (factors.mass * mass), moment.cross_matrix() * factors.mass);
        (row[LINEAR], row[ANGULAR]) = (linear[1 + node], -angular[1 + node]);
        rows.push(&mut row[NODES..]);
    }
    solid.continuum.add_tangent([&start.deformations, end], factors, &mut rows);
    let [a, b, c] = pins.map(|node| start.points[node]);
    let (along, across) = ((b - a).normalize(), (b - a).cross(&(c - a)).normalize());
    let held = [Mat3::identity(), Mat3::identity() - along * along.transpose(), across * across.transpose()];
    for (&node, directions) in pins.iter().zip(held) {
        let diagonal = &mut rows[node][solid.continuum.neighbours(node).partition_point(|&other| other < node)];
        *diagonal += directions * diagonal.trace();
    }
    let symmetry = if factors.blend.theta == 1.0 || end == start.deformations {
        Symmetry::Symmetric
    } else {
        Symmetry::Unsymmetric
    };
    let analysis = analysis.get_or_init(|| Analysis::new(Arc::clone(pattern)).map(Arc::new)).clone()?;
    Block::new(BlockMatrix { pattern: Arc::clone(pattern), values, symmetry }, &analysis).map(Arc::new)
}
