//! Meshes of linear tetrahedra.

use crate::{Mat3, Vec3};

/// The faces of a positive tetrahedron, wound to point outwards.
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
/// The orders in which a path along a cell's edges can take the three axes.
const PATHS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

/// Nodes, and tetrahedra of positive volume.
#[derive(Clone, Debug, PartialEq)]
pub struct TetMesh {
    pub nodes: Vec<Vec3>,
    pub tets: Vec<[usize; 4]>,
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
        let mut mesh = Self { nodes: nodes.collect(), tets: Vec::new() };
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

    /// The faces that belong to one tetrahedron only, pointing outwards.
    pub fn boundary(&self) -> Vec<[usize; 3]> {
        let keyed = |face: [usize; 3]| {
            let mut key = face;
            key.sort_unstable();
            (key, face)
        };
        let mut faces: Vec<_> =
            self.tets.iter().flat_map(|tet| FACES.map(|face| keyed(face.map(|c| tet[c])))).collect();
        faces.sort_unstable();
        faces.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1).map(|same| same[0].1).collect()
    }

    /// The nodes and weights that interpolate at `point`; `None` if it lies outside by more than a millionth of an element.
    pub fn locate(&self, point: &Vec3) -> Option<([usize; 4], [f64; 4])> {
        let weights = |tet: &[usize; 4]| {
            let tail = self.edge_matrix(tet).try_inverse()? * (point - self.nodes[tet[0]]);
            Some((*tet, [1.0 - tail.sum(), tail.x, tail.y, tail.z]))
        };
        let least = |weights: &[f64; 4]| weights.iter().copied().fold(f64::INFINITY, f64::min);
        let best = self.tets.iter().filter_map(weights).max_by(|a, b| least(&a.1).total_cmp(&least(&b.1)));
        best.filter(|(_, weights)| least(weights) > -1e-6)
    }
}
