//! A mesh of one type of cell.

use crate::{Face, Mat3, ReferenceCell, Shape, TET4, Vec3};
use flexcone_support::UnionFind;
use std::collections::HashMap;

/// The orders in which a path along a cell's edges can take the three axes.
const PATHS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
/// How far outside an element a point may lie, as a fraction of its height. Mesh files round their coordinates.
const OUTSIDE: f64 = 1e-3;

/// Nodes, and cells of positive volume.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    pub nodes: Vec<Vec3>,
    pub cell: &'static ReferenceCell,
    /// The nodes of each element in turn.
    pub connectivity: Vec<usize>,
}

impl Mesh {
    /// A box about the origin, each cell cut into six tetrahedra around a diagonal.
    ///
    /// Neighbouring cells mirror each other, so the mesh favours no diagonal, and even counts keep the box's symmetry.
    pub fn cuboid(size: Vec3, cells: [usize; 3]) -> Self {
        let grid = |[nx, ny, nz]: [usize; 3]| (0..nx * ny * nz).map(move |n| [n % nx, n / nx % ny, n / (nx * ny)]);
        let coordinate =
            |axis: usize, at: usize| size[axis] * (at as f64 - cells[axis] as f64 / 2.0) / cells[axis] as f64;
        let nodes = grid(cells.map(|count| count + 1)).map(|at| Vec3::from_fn(|axis, _| coordinate(axis, at[axis])));
        let index = |[i, j, k]: [usize; 3]| i + (cells[0] + 1) * (j + (cells[1] + 1) * k);
        let mut mesh = Self { nodes: nodes.collect(), cell: &TET4, connectivity: Vec::new() };
        let shapes = (TET4.shapes)(&Vec3::zeros());
        for cell in grid(cells) {
            for path in PATHS {
                let mut corner = cell.map(|at| at + at % 2);
                let mut tet = [index(corner); 4];
                for (step, axis) in path.into_iter().enumerate() {
                    corner[axis] = 2 * cell[axis] + 1 - corner[axis];
                    tet[step + 1] = index(corner);
                }
                if mesh.jacobian(&tet, &shapes).determinant() < 0.0 {
                    tet.swap(1, 2);
                }
                mesh.connectivity.extend(tet);
            }
        }
        mesh
    }

    pub fn is_quadratic(&self) -> bool {
        self.cell == self.cell.quadratic
    }

    /// The nodes of each element.
    pub fn elements(&self) -> std::slice::ChunksExact<'_, usize> {
        self.connectivity.chunks_exact(self.cell.nodes)
    }

    pub fn element(&self, index: usize) -> &[usize] {
        &self.connectivity[index * self.cell.nodes..][..self.cell.nodes]
    }

    pub fn corners(&self, index: usize) -> &[usize] {
        &self.element(index)[..self.cell.linear.nodes]
    }

    /// Each midside node of an element, with the corners at the ends of its edge.
    pub fn midsides(&self, index: usize) -> impl Iterator<Item = (usize, [usize; 2])> {
        let (corners, midsides) = self.element(index).split_at(self.cell.linear.nodes);
        midsides.iter().zip(self.cell.edges).map(|(&middle, ends)| (middle, ends.map(|end| corners[end])))
    }

    /// The derivative of the position by the natural coordinates, where an element's nodes have these `shapes`.
    pub fn jacobian(&self, element: &[usize], shapes: &[Shape]) -> Mat3 {
        let term =
            |(&node, shape): (&usize, &Shape)| (self.nodes[node] - self.nodes[element[0]]) * shape.gradient.transpose();
        element.iter().zip(shapes).map(term).sum()
    }

    /// The volume between the corners, as if no edge were curved.
    pub fn straight_volume(&self) -> f64 {
        let rule = (self.cell.linear.stiffness_rule)();
        let points = self.elements().flat_map(|element| rule.iter().map(move |point| (element, point)));
        points.map(|(element, point)| self.jacobian(element, &point.shapes).determinant() / point.weight.recip()).sum()
    }

    /// Gives a linear mesh a node in the middle of each edge. The others keep their numbers.
    pub fn raise(&mut self) {
        let (mut middles, mut connectivity) = (HashMap::new(), Vec::new());
        for corners in self.connectivity.chunks(self.cell.nodes) {
            connectivity.extend(corners);
            for [a, b] in self.cell.edges.iter().map(|ends| ends.map(|end| corners[end])) {
                connectivity.push(*middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
                    self.nodes.push((self.nodes[a] + self.nodes[b]) / 2.0);
                    self.nodes.len() - 1
                }));
            }
        }
        (self.cell, self.connectivity) = (self.cell.quadratic, connectivity);
    }

    /// The faces of every element, sorted by their keys.
    pub fn faces(&self) -> Vec<Face> {
        let ReferenceCell { edges, faces, linear, .. } = self.cell;
        let middle = |[a, b]: [usize; 2]| {
            linear.nodes + edges.iter().take_while(|&&ends| ends != [a, b] && ends != [b, a]).count()
        };
        let local: Vec<_> = faces.iter().map(|&[a, b, c]| ([a, b, c], [[a, b], [b, c], [c, a]].map(middle))).collect();
        let mut faces = Vec::with_capacity(local.len() * self.elements().len());
        for element in self.elements() {
            faces.extend(local.iter().map(|(corners, midsides)| Face {
                corners: corners.map(|place| element[place]),
                midsides: self.is_quadratic().then(|| midsides.map(|place| element[place])),
            }));
        }
        faces.sort_by_cached_key(|face| Face::key(face.corners));
        faces
    }

    /// The faces that belong to one element only, sorted by their keys.
    pub fn boundary(&self) -> Vec<Face> {
        let faces = self.faces();
        let shared = faces.chunk_by(|a, b| Face::key(a.corners) == Face::key(b.corners));
        shared.filter(|same| same.len() == 1).map(|same| same[0]).collect()
    }

    /// For each node, the lowest node that elements join it to.
    pub fn components(&self) -> Vec<usize> {
        let mut sets = UnionFind::new(self.nodes.len());
        self.elements().for_each(|element| element.iter().for_each(|&node| sets.join(element[0], node)));
        (0..self.nodes.len()).map(|node| sets.root(node)).collect()
    }

    /// The element that holds `point`, and the weights of its nodes there.
    pub fn locate(&self, point: &Vec3) -> Option<(usize, Vec<f64>)> {
        let (inset, origin) = (self.cell.inset, (self.cell.linear.shapes)(&Vec3::zeros()));
        let each = self.elements().enumerate();
        let found = each.filter_map(|(index, element)| Some((index, self.coordinates(element, point, &origin)?)));
        let (index, at) = found.max_by(|a, b| inset(&a.1).total_cmp(&inset(&b.1)))?;
        (inset(&at) > -OUTSIDE).then(|| (index, (self.cell.shapes)(&at).iter().map(|shape| shape.value).collect()))
    }

    /// The natural coordinates of a point in or near an element, by Newton's method from the `origin` of its corners.
    fn coordinates(&self, element: &[usize], point: &Vec3, origin: &[Shape]) -> Option<Vec3> {
        let newton = |shapes: &[Shape]| {
            let miss = element.iter().zip(shapes).map(|(&node, shape)| (point - self.nodes[node]) * shape.value);
            Some(self.jacobian(element, shapes).try_inverse()? * miss.sum::<Vec3>())
        };
        let mut at = newton(origin)?;
        // Four nodes make an affine map.
        if element.len() == 4 {
            return Some(at);
        }
        for _ in 0..20 {
            let change = newton(&(self.cell.shapes)(at.iter().all(|part| part.abs() < 3.0).then_some(&at)?))?;
            at += change;
            if change.norm() < 1e-10 {
                return Some(at);
            }
        }
        None
    }
}
