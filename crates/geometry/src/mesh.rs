//! Meshes of linear or quadratic tetrahedra.

use crate::{Basis, EDGES, Mat3, Vec3};
use std::collections::HashMap;

/// The corners of each face of a positive tetrahedron, wound to point outwards, and the edges between them.
const FACES: [[[usize; 3]; 2]; 4] =
    [[[0, 2, 1], [2, 1, 0]], [[0, 1, 3], [0, 4, 3]], [[0, 3, 2], [3, 5, 2]], [[1, 2, 3], [1, 5, 4]]];
/// The orders in which a path along a cell's edges can take the three axes.
const PATHS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
/// How far outside an element a point may lie, as a fraction of its height. Mesh files round their coordinates.
const OUTSIDE: f64 = 1e-3;

/// Nodes, and tetrahedra of positive volume.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TetMesh {
    pub nodes: Vec<Vec3>,
    pub tets: Vec<[usize; 4]>,
    /// The node on each of a tetrahedron's `EDGES`; empty in a linear mesh.
    pub midsides: Vec<[usize; 6]>,
}

/// A face of a tetrahedron, pointing out of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face {
    pub corners: [usize; 3],
    /// The node after each corner.
    pub midsides: Option<[usize; 3]>,
}

impl Face {
    pub fn nodes(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        self.corners.into_iter().chain(self.midsides.into_iter().flatten())
    }

    /// The same for any winding.
    pub fn key(mut corners: [usize; 3]) -> [usize; 3] {
        corners.sort_unstable();
        corners
    }

    /// Flat triangles through all its nodes.
    pub(crate) fn facets(&self) -> Vec<[usize; 3]> {
        let [a, b, c] = self.corners;
        match self.midsides {
            None => vec![self.corners],
            Some([ab, bc, ca]) => vec![[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]],
        }
    }
}

impl TetMesh {
    /// A box about the origin, each cell cut into six tetrahedra around a diagonal.
    ///
    /// Neighbouring cells mirror each other, so the mesh favours no diagonal, and even counts keep the box's symmetry.
    pub fn cuboid(size: Vec3, cells: [usize; 3]) -> Self {
        let grid = |[nx, ny, nz]: [usize; 3]| (0..nx * ny * nz).map(move |n| [n % nx, n / nx % ny, n / (nx * ny)]);
        let coordinate =
            |axis: usize, at: usize| size[axis] * (at as f64 - cells[axis] as f64 / 2.0) / cells[axis] as f64;
        let nodes = grid(cells.map(|count| count + 1)).map(|at| Vec3::from_fn(|axis, _| coordinate(axis, at[axis])));
        let index = |[i, j, k]: [usize; 3]| i + (cells[0] + 1) * (j + (cells[1] + 1) * k);
        let mut mesh = Self { nodes: nodes.collect(), tets: Vec::new(), midsides: Vec::new() };
        for cell in grid(cells) {
            for path in PATHS {
                let mut corner = cell.map(|at| at + at % 2);
                let mut tet = [index(corner); 4];
                for (step, axis) in path.into_iter().enumerate() {
                    corner[axis] = 2 * cell[axis] + 1 - corner[axis];
                    tet[step + 1] = index(corner);
                }
                if mesh.edge_matrix(&tet).determinant() < 0.0 {
                    tet.swap(1, 2);
                }
                mesh.tets.push(tet);
            }
        }
        mesh
    }

    /// The three edges from a tetrahedron's first node, as columns. The determinant is six times the volume.
    pub fn edge_matrix(&self, tet: &[usize; 4]) -> Mat3 {
        Mat3::from_columns(&[1, 2, 3].map(|corner| self.nodes[tet[corner]] - self.nodes[tet[0]]))
    }

    pub fn is_quadratic(&self) -> bool {
        !self.midsides.is_empty()
    }

    /// The four or ten nodes of a tetrahedron.
    pub fn element(&self, index: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        self.tets[index].into_iter().chain(self.midsides.get(index).copied().into_iter().flatten())
    }

    /// The derivative of an element's position along its three edges from the first corner.
    pub fn jacobian(&self, index: usize, basis: &[Basis<4>]) -> Mat3 {
        let origin = self.nodes[self.tets[index][0]];
        let term = |(node, shape): (usize, &Basis<4>)| {
            (self.nodes[node] - origin) * Vec3::from_fn(|axis, _| shape.slope(axis)).transpose()
        };
        self.element(index).zip(basis).map(term).sum()
    }

    /// Gives a linear mesh a node in the middle of each edge. The others keep their numbers.
    pub fn raise(&mut self) {
        let (nodes, mut middles) = (&mut self.nodes, HashMap::new());
        let mut middle = |a: usize, b: usize| {
            *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
                nodes.push((nodes[a] + nodes[b]) / 2.0);
                nodes.len() - 1
            })
        };
        self.midsides = self.tets.iter().map(|tet| EDGES.map(|[a, b]| middle(tet[a], tet[b]))).collect();
    }

    /// The four faces of every tetrahedron, sorted by their keys.
    pub fn faces(&self) -> Vec<Face> {
        let of_element = |(index, tet): (usize, &[usize; 4])| {
            FACES.map(|[corners, edges]| Face {
                corners: corners.map(|corner| tet[corner]),
                midsides: self.midsides.get(index).map(|midsides| edges.map(|edge| midsides[edge])),
            })
        };
        let mut faces: Vec<Face> = self.tets.iter().enumerate().flat_map(of_element).collect();
        faces.sort_by_cached_key(|face| Face::key(face.corners));
        faces
    }

    /// The faces that belong to one tetrahedron only, sorted by their keys.
    pub fn boundary(&self) -> Vec<Face> {
        let faces = self.faces();
        let shared = faces.chunk_by(|a, b| Face::key(a.corners) == Face::key(b.corners));
        shared.filter(|same| same.len() == 1).map(|same| same[0]).collect()
    }

    /// For each node, the lowest node that elements join it to.
    pub(crate) fn components(&self) -> Vec<usize> {
        let mut parents: Vec<usize> = (0..self.nodes.len()).collect();
        let root = |parents: &mut [usize], mut node: usize| {
            while parents[node] != node {
                parents[node] = parents[parents[node]];
                node = parents[node];
            }
            node
        };
        for (index, tet) in self.tets.iter().enumerate() {
            for node in self.element(index) {
                let [a, b] = [tet[0], node].map(|node| root(&mut parents, node));
                parents[a.max(b)] = a.min(b);
            }
        }
        (0..self.nodes.len()).map(|node| root(&mut parents, node)).collect()
    }

    /// The element that holds `point`, and the weights of its nodes there.
    pub fn locate(&self, point: &Vec3) -> Option<(usize, Vec<f64>)> {
        let least = |at: &[f64; 4]| at.iter().copied().fold(f64::INFINITY, f64::min);
        let found = (0..self.tets.len()).filter_map(|index| Some((index, self.coordinates(index, point)?)));
        let (index, at) = found.max_by(|a, b| least(&a.1).total_cmp(&least(&b.1)))?;
        let weights = Basis::all(at, self.is_quadratic()).iter().map(|shape| shape.value).collect();
        (least(&at) > -OUTSIDE).then_some((index, weights))
    }

    /// The barycentric coordinates of a point in or near an element, by Newton's method where it is curved.
    fn coordinates(&self, index: usize, point: &Vec3) -> Option<[f64; 4]> {
        let whole = |tail: Vec3| [1.0 - tail.sum(), tail.x, tail.y, tail.z];
        let tet = &self.tets[index];
        let mut tail = self.edge_matrix(tet).try_inverse()? * (point - self.nodes[tet[0]]);
        if !self.is_quadratic() {
            return Some(whole(tail));
        }
        for _ in 0..20 {
            if !tail.iter().all(|part| part.abs() < 3.0) {
                break;
            }
            let basis = Basis::all(whole(tail), true);
            let miss: Vec3 =
                self.element(index).zip(&basis).map(|(node, shape)| (point - self.nodes[node]) * shape.value).sum();
            let change = self.jacobian(index, &basis).try_inverse()? * miss;
            tail += change;
            if change.norm() < 1e-10 {
                return Some(whole(tail));
            }
        }
        None
    }
}
