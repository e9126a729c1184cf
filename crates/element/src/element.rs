//! Isoparametric elements at rest: their points of integration and their mass.

use crate::{Mat3, Vec3};
use flexcone_mesh::{IntegrationPoint, Mesh, ReferenceCell};
use flexcone_support::cofactors;

/// An element is flat where its Jacobian's determinant is under this fraction of the cube of its norm.
const FLAT: f64 = 1e-14;

/// Each point's volume in an element, and its shape gradients.
fn sample(rule: &[IntegrationPoint], mesh: &Mesh, element: &[usize]) -> Vec<(f64, Vec<Vec3>)> {
    let point = |IntegrationPoint { weight, shapes }: &IntegrationPoint| {
        let jacobian = mesh.jacobian(element, shapes);
        let inverse = cofactors(&jacobian) / jacobian.determinant();
        (weight * jacobian.determinant(), shapes.iter().map(|shape| inverse * shape.gradient).collect())
    };
    rule.iter().map(point).collect()
}

/// The elements that are flat, or turned inside out by their midside nodes, at a point of integration.
pub fn degenerate_elements(mesh: &Mesh) -> Vec<usize> {
    let rules = [(mesh.cell.stiffness_rule)(), (mesh.cell.mass_rule)()];
    let sound = |element: usize| {
        let mut jacobians = rules.iter().flatten().map(|point| mesh.jacobian(mesh.element(element), &point.shapes));
        jacobians.all(|jacobian| (jacobian / jacobian.norm()).determinant() > FLAT)
    };
    (0..mesh.elements().len()).filter(|&element| !sound(element)).collect()
}

/// All elements of a mesh, in flat arrays. Points of integration are numbered element by element.
#[derive(Debug)]
pub(crate) struct Elements {
    pub cell: &'static ReferenceCell,
    /// The nodes and the points of one element.
    pub width: usize,
    pub points: usize,
    nodes: Vec<usize>,
    gradients: Vec<Vec3>,
    pub volumes: Vec<f64>,
}

impl Elements {
    /// Also hands each element's ∫ N_a N_b to `on_mass`, row by row. That matrix is positive, since the weights are.
    pub fn new(mesh: &Mesh, mut on_mass: impl FnMut(usize, &[f64])) -> Self {
        let (cell, stiffness, mass) = (mesh.cell, (mesh.cell.stiffness_rule)(), (mesh.cell.mass_rule)());
        let (width, nodes, points) = (cell.nodes, mesh.connectivity.clone(), stiffness.len());
        let mut elements = Self { cell, width, points, nodes, gradients: Vec::new(), volumes: Vec::new() };
        for (element, nodes) in mesh.elements().enumerate() {
            let (mut points, fine) = (sample(&stiffness, mesh, nodes), sample(&mass, mesh, nodes));
            if mesh.is_quadratic() {
                match_integrals(&mut points, &fine);
            }
            let entry = |at: usize| -> f64 {
                let values = mass.iter().map(|point| point.shapes[at / width].value * point.shapes[at % width].value);
                values.zip(&fine).map(|(value, (volume, _))| value * volume).sum()
            };
            on_mass(element, &(0..width * width).map(entry).collect::<Vec<f64>>());
            for (volume, gradients) in points {
                elements.volumes.push(volume);
                elements.gradients.extend(gradients);
            }
        }
        elements
    }

    pub fn count(&self) -> usize {
        self.nodes.len() / self.width
    }

    pub fn nodes(&self, element: usize) -> &[usize] {
        &self.nodes[element * self.width..][..self.width]
    }

    pub fn points_of(&self, element: usize) -> std::ops::Range<usize> {
        element * self.points..(element + 1) * self.points
    }

    /// The gradients of the shape functions at a point.
    pub fn gradients(&self, point: usize) -> &[Vec3] {
        &self.gradients[point * self.width..][..self.width]
    }

    /// The gradient of a field at a point. Differences are taken first, so a shift of the whole field costs no digits.
    pub fn gradient(&self, point: usize, values: &[Vec3]) -> Mat3 {
        let nodes = self.nodes(point / self.points);
        let terms = nodes.iter().zip(self.gradients(point)).skip(1);
        terms.map(|(&node, gradient)| (values[node] - values[nodes[0]]) * gradient.transpose()).sum()
    }
}

/// The stiffness rule misses ∫ 1 and ∫ ∇N on a curved element. With both mended, it carries a uniform stress exactly.
fn match_integrals(points: &mut [(f64, Vec<Vec3>)], exact: &[(f64, Vec<Vec3>)]) {
    let total = |points: &[(f64, Vec<Vec3>)]| points.iter().map(|(volume, _)| volume).sum::<f64>();
    let (volume, scale) = (total(exact), total(exact) / total(points));
    points.iter_mut().for_each(|(volume, _)| *volume *= scale);
    for node in 0..points[0].1.len() {
        let integral = |points: &[(f64, Vec<Vec3>)]| {
            points.iter().map(|(volume, gradients)| gradients[node] * *volume).sum::<Vec3>()
        };
        let shift = (integral(exact) - integral(points)) / volume;
        points.iter_mut().for_each(|(_, gradients)| gradients[node] += shift);
    }
}
