//! A body's block of H.
//!
//! With Φ the rigid modes, a solid's block is [Φ I]ᵀ M [Φ I] with stiffness added on w alone. The unknowns hold the
//! rigid modes twice, so springs hold six components of w. They never stretch, since a rigid motion of w costs
//! nothing else, and so they change no result.

use super::def::Solid;
use super::{ANGULAR, DeformedShape, Dirichlet, LINEAR, NODES};
use crate::constants::{MULTIGRID_COST, MULTIGRID_NODES, MULTIGRID_PACE, MULTIGRID_PRECISION};
use crate::{Mat3, Vec3};
use flexcone_element::{Deformations, ElementBlock, Tangent};
use flexcone_sparse::{Analysis, Block, BlockMatrix, Error, Node, Pattern, Symmetry, rough_operations};
use std::sync::{Arc, LazyLock, OnceLock};

/// The pattern of a solid's block, which serves every step and every copy of the body.
#[derive(Debug)]
pub struct Layout {
    pattern: Arc<Pattern>,
    analysis: OnceLock<Result<Arc<Analysis>, Error>>,
    /// The iterations for each digit at which multigrid would cost as much as factors.
    pace: OnceLock<f64>,
    /// Three nodes far apart, held in three, two and one directions.
    pins: [usize; 3],
}

impl Layout {
    /// The first `points` of the `nodes` translate.
    pub fn new(nodes: &[Vec3], points: usize, elements: &ElementBlock) -> Self {
        let row = |row: usize| -> Vec<usize> {
            match row.checked_sub(NODES) {
                None => [row].into_iter().chain(NODES..NODES + nodes.len()).collect(),
                Some(node) => (0..NODES).chain(elements.neighbours(node).iter().map(|other| NODES + other)).collect(),
            }
        };
        let farthest = |distance: &dyn Fn(&Vec3) -> f64| {
            (0..points).max_by(|&a, &b| distance(&nodes[a]).total_cmp(&distance(&nodes[b]))).unwrap_or_default()
        };
        let first = farthest(&|point| point.norm());
        let second = farthest(&|point| (point - nodes[first]).norm());
        let third = farthest(&|point| (point - nodes[first]).cross(&(nodes[second] - nodes[first])).norm());
        let pattern = Arc::new(Pattern::from_rows((0..NODES + nodes.len()).map(row)));
        Self { pattern, analysis: OnceLock::new(), pace: OnceLock::new(), pins: [first, second, third] }
    }

    /// Held unknowns are left out, since they would only fill the factor. One row stays if all are held.
    fn analysis(&self, dirichlet: Option<&Dirichlet>) -> Result<Arc<Analysis>, Error> {
        let pattern = || Arc::clone(&self.pattern);
        let Some(Dirichlet { analysis, freedoms, holds_all_nodes, .. }) = dirichlet.filter(|own| !own.held.is_empty())
        else {
            return self.analysis.get_or_init(|| Analysis::new(pattern()).map(Arc::new)).clone();
        };
        let stays = |&row: &u32| freedoms[row as usize] != Mat3::zeros() || (*holds_all_nodes && row == 0);
        let rows = || Vec::from_iter((0..freedoms.len() as u32).filter(stays));
        analysis.get_or_init(|| Analysis::among(pattern(), &rows()).map(Arc::new)).clone()
    }

    fn pace(&self) -> f64 {
        let blocks = self.pattern.entry_count() as f64;
        *self.pace.get_or_init(|| rough_operations(&self.pattern).unwrap_or(f64::INFINITY) / (MULTIGRID_COST * blocks))
    }
}

impl Solid {
    /// Whether multigrid promises to cost less than factors.
    pub fn is_bulky(&self) -> bool {
        self.outline.is_none() && self.mesh.nodes.len() > MULTIGRID_NODES && self.layout.pace() >= MULTIGRID_PACE
    }
}

pub fn rigid_block(mass: f64, inertia: Mat3) -> Result<Arc<Block>, Error> {
    static ANALYSIS: LazyLock<Result<Arc<Analysis>, Error>> =
        LazyLock::new(|| Analysis::new(Arc::new(Pattern::from_rows([[LINEAR], [ANGULAR]]))).map(Arc::new));
    let analysis = ANALYSIS.clone()?;
    let (pattern, values) = (Arc::clone(analysis.pattern()), vec![Mat3::identity() * mass, inertia]);
    Block::new(BlockMatrix { pattern, values, symmetry: Symmetry::Symmetric }, &analysis).map(Arc::new)
}

/// A solid's block while it is being filled.
pub struct Assembler<'a> {
    solid: &'a Solid,
    start: &'a DeformedShape,
    matrix: BlockMatrix,
}

/// The columns and blocks of one row of H.
pub(super) type BlockRow = Vec<(usize, Mat3)>;

impl<'a> Assembler<'a> {
    /// The rigid modes are those of `start`, and the stiffness is that of a step from there to `end`.
    pub fn new(solid: &'a Solid, start: &'a DeformedShape, end: &Deformations, factors: Tangent) -> Self {
        let pattern = &solid.layout.pattern;
        let mut values = flexcone_support::room_for(pattern.entry_count());
        values.resize(pattern.entry_count(), Mat3::zeros());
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
        solid.elements.add_tangent([&start.deformations, end], factors, &mut rows);
        let symmetric = factors.blend.implicit == 1.0 || *end == start.deformations;
        let symmetry = if symmetric { Symmetry::Symmetric } else { Symmetry::Unsymmetric };
        Self { solid, start, matrix: BlockMatrix { pattern: Arc::clone(pattern), values, symmetry } }
    }

    fn between(&mut self, node: usize, other: usize) -> &mut Mat3 {
        let slot = self.solid.elements.neighbours(node).partition_point(|&neighbour| neighbour < other);
        &mut self.matrix.values[self.matrix.pattern.entries(NODES + node).start + NODES + slot]
    }

    /// The place among its values of the block between two unknowns, if it has one.
    pub(super) fn entry(&self, row: usize, column: usize) -> Option<usize> {
        let pattern = &self.matrix.pattern;
        Some(pattern.entries(row).start + pattern.columns(row).binary_search(&(column as u32)).ok()?)
    }

    pub(super) fn values(&self) -> &[Mat3] {
        &self.matrix.values
    }

    pub(super) fn values_mut(&mut self) -> &mut [Mat3] {
        &mut self.matrix.values
    }

    /// Adds a block between two nodes of one element, or else just what it adds to the matrix's symmetric part.
    pub(crate) fn add(&mut self, node: usize, other: usize, block: Mat3, symmetry: Symmetry) {
        if symmetry == Symmetry::Symmetric {
            *self.between(node, other) += block / 2.0;
            *self.between(other, node) += block.transpose() / 2.0;
        } else {
            *self.between(node, other) += block;
            self.matrix.symmetry = symmetry;
        }
    }

    fn pin(&mut self, node: usize, directions: Mat3) {
        let diagonal = self.between(node, node);
        *diagonal += directions * diagonal.trace();
    }

    /// Holds the rigid modes that the unknowns hold twice, cuts off the held unknowns, and factorizes.
    /// Also returns the rows of the held nodes as they were. A bulky solid gets multigrid, as precise as the solver's
    /// `tolerance` needs.
    pub fn finish(
        mut self,
        dirichlet: Option<&Dirichlet>,
        tolerance: f64,
    ) -> Result<(Arc<Block>, Vec<BlockRow>), Error> {
        let layout @ Layout { pattern, pins, .. } = &self.solid.layout;
        let mut held_rows = Vec::new();
        if let Some(dirichlet) = dirichlet {
            let row = |row: usize| {
                let columns = pattern.columns(row).iter().map(|&column| column as usize);
                columns.zip(self.matrix.values[pattern.entries(row)].iter().copied()).collect()
            };
            held_rows.extend(dirichlet.held.iter().map(|held| row(NODES + held.node)));
            self.pin(pins[0], dirichlet.freedoms[LINEAR]);
            self.confine(&dirichlet.freedoms);
        } else {
            let [a, b, c] = pins.map(|node| self.start.points[node]);
            let (along, across) = ((b - a).normalize(), (b - a).cross(&(c - a)).normalize());
            let held = [Mat3::identity(), Mat3::identity() - along * along.transpose(), across * across.transpose()];
            pins.iter().zip(held).for_each(|(&node, directions)| self.pin(node, directions));
        }
        let analysis = |_: &BlockMatrix| layout.analysis(dirichlet);
        let block = if self.solid.is_bulky() {
            let (nodes, precision) = (self.nodes(), (MULTIGRID_PRECISION * tolerance).max(100.0 * f64::EPSILON));
            Block::with_multigrid(self.matrix, nodes, [precision, layout.pace()], analysis)
        } else {
            Block::with_analysis(self.matrix, analysis)
        };
        Ok((Arc::new(block?), held_rows))
    }

    fn nodes(&self) -> Vec<Node> {
        let (mesh, points) = (&self.solid.mesh, self.start.points.iter().copied().map(Node::Translation));
        let mut nodes: Vec<Node> = [Node::Border; NODES].into_iter().chain(points).collect();
        let midsides = || (0..mesh.cells.len()).flat_map(|element| mesh.midsides(element));
        midsides().for_each(|(node, ends)| nodes[NODES + node] = Node::Midside(ends.map(|end| (NODES + end) as u32)));
        // A node may be a corner of one element, and lie on an edge of another.
        for end in midsides().flat_map(|(_, ends)| ends) {
            nodes[NODES + end] = Node::Translation(self.start.points[end]);
        }
        nodes
    }

    /// P H P for the projectors P, with a diagonal in the held directions that keeps the matrix regular.
    fn confine(&mut self, freedoms: &[Mat3]) {
        let BlockMatrix { pattern, values, .. } = &mut self.matrix;
        let held: Vec<bool> = freedoms.iter().map(|freedom| *freedom != Mat3::identity()).collect();
        for row in 0..pattern.size() {
            for (block, &column) in values[pattern.entries(row)].iter_mut().zip(pattern.columns(row)) {
                let column = column as usize;
                if held[row] || held[column] {
                    let filler = if row == column { block.trace().abs() / 3.0 } else { 0.0 };
                    *block = freedoms[row] * *block * freedoms[column] + (Mat3::identity() - freedoms[row]) * filler;
                }
            }
        }
    }
}
