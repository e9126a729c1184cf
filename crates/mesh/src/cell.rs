//! A type of cell as one table. Nodes are in VTK's order: the corners, and then one on each edge.

use crate::Vec3;

/// One shape function at one point, and its gradient in natural coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub value: f64,
    pub gradient: Vec3,
}

pub struct IntegrationPoint {
    /// The volume that it stands for, in natural coordinates.
    pub weight: f64,
    pub shapes: Vec<Shape>,
}

pub struct ReferenceCell {
    pub nodes: usize,
    /// The same shape with corners alone, and with a node on each edge.
    pub linear: &'static Self,
    pub quadratic: &'static Self,
    /// How many fill a unit cube.
    pub per_cube: f64,
    /// The corners at the ends of each edge, and those of each face, wound to point outwards.
    pub edges: &'static [[usize; 2]],
    pub faces: &'static [[usize; 3]],
    pub shapes: fn(&Vec3) -> Vec<Shape>,
    /// How far inside a point is, as a fraction of the cell's height.
    pub inset: fn(&Vec3) -> f64,
    /// Exact for the stiffness and the mass of a straight cell, with positive weights.
    pub stiffness_rule: fn() -> Vec<IntegrationPoint>,
    pub mass_rule: fn() -> Vec<IntegrationPoint>,
    /// The weight of a point of the stiffness rule in the value at a node.
    pub extrapolation: fn(node: usize, point: usize) -> f64,
    /// Its type in each format, and for each node its place in Gmsh's list.
    pub vtk: u8,
    pub gmsh: i64,
    pub gmsh_order: &'static [usize],
}

impl PartialEq for ReferenceCell {
    fn eq(&self, other: &Self) -> bool {
        self.vtk == other.vtk
    }
}

impl std::fmt::Debug for ReferenceCell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "VTK cell {}", self.vtk)
    }
}
