//! The connectivity of a closed triangle surface, which stays the same as the body moves.

use crate::bounds::Tree;
use crate::{Bounds, TetMesh, Vec3};

/// An edge that turns by more than this at rest (the sine of the angle) is a crease of the shape.
const CREASE: f64 = 0.05;

/// An edge, and the third corners of the triangles on its left and right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub ends: [usize; 2],
    pub wings: [usize; 2],
    /// Whether it is convex at rest. Other edges can only touch after the body has bent.
    pub crease: bool,
}

/// Outward triangles over a body's nodes. Each vertex and edge belongs to one triangle, so a search over
/// triangles meets it once.
#[derive(Debug)]
pub struct Surface {
    triangles: Vec<[usize; 3]>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) own_vertices: Vec<Vec<usize>>,
    pub(crate) own_edges: Vec<Vec<usize>>,
    /// For each node, those joined to it by an edge; none for an inner node.
    pub(crate) neighbours: Vec<Vec<usize>>,
    /// The hierarchy over the triangles at rest.
    pub(crate) tree: Tree,
    thickness: f64,
}

impl Surface {
    /// The boundary of a mesh.
    pub fn of_mesh(mesh: &TetMesh) -> Self {
        let (nodes, triangles) = (&mesh.nodes, mesh.boundary());
        let mut sides = Vec::new();
        let mut own_vertices = vec![Vec::new(); triangles.len()];
        let mut neighbours = vec![Vec::new(); nodes.len()];
        for (index, &[a, b, c]) in triangles.iter().enumerate() {
            for [from, to, wing] in [[a, b, c], [b, c, a], [c, a, b]] {
                if neighbours[from].is_empty() {
                    own_vertices[index].push(from);
                }
                neighbours[from].push(to);
                sides.push(([from.min(to), from.max(to)], from > to, wing, index));
            }
        }
        sides.sort_unstable();
        let (mut edges, mut own_edges) = (Vec::new(), vec![Vec::new(); triangles.len()]);
        let mut shortest = f64::INFINITY;
        for pair in sides.chunks_exact(2) {
            let (ends, wings) = (pair[0].0, [pair[0].2, pair[1].2]);
            let [along, left, right] = [ends[1], wings[0], wings[1]].map(|node| nodes[node] - nodes[ends[0]]);
            let (left, right) = (along.cross(&left).normalize(), right.cross(&along).normalize());
            let turn = left.cross(&right).dot(&along) / along.norm();
            own_edges[pair[0].3].push(edges.len());
            edges.push(Edge { ends, wings, crease: turn > CREASE || (turn > 0.0 && left.dot(&right) < 0.0) });
            shortest = shortest.min(along.norm());
        }
        let volume: f64 = mesh.tets.iter().map(|tet| mesh.edge_matrix(tet).determinant() / 6.0).sum();
        let area: f64 =
            triangles.iter().map(|corners| area_vector(&corners.map(|node| nodes[node])).norm() / 2.0).sum();
        let thickness = (4.0 * volume / area).min(10.0 * shortest);
        let tree = Tree::new(triangles.iter().map(|corners| Bounds::around(corners.map(|node| nodes[node]))));
        Self { triangles, edges, own_vertices, own_edges, neighbours, tree, thickness }
    }

    /// The same for a body that cannot bend, whose creases are the only edges that can touch.
    pub fn rigid(mut self) -> Self {
        self.own_edges.iter_mut().for_each(|owned| owned.retain(|&edge| self.edges[edge].crease));
        self
    }

    pub fn triangles(&self) -> &[[usize; 3]] {
        &self.triangles
    }

    /// The length that contact tolerances are fractions of: four times volume over area, or less on a fine mesh.
    pub fn thickness(&self) -> f64 {
        self.thickness
    }

    pub(crate) fn vertices(&self) -> impl Iterator<Item = usize> {
        (0..self.neighbours.len()).filter(|&node| !self.neighbours[node].is_empty())
    }
}

/// The outward normal times twice the area.
pub(crate) fn area_vector([a, b, c]: &[Vec3; 3]) -> Vec3 {
    (b - a).cross(&(c - a))
}
