//! Isoparametric elements at rest: their points of integration and their mass.

use crate::{Mat3, Vec3};
use flexcone_mesh::{Cells, IntegrationPoint, Mesh, PerKind, ReferenceCell, TET4};
use flexcone_support::cofactors;
use std::ops::Range;

/// An element is flat where its Jacobian's determinant is under this fraction of the cube of its norm.
const FLAT: f64 = 1e-14;

/// Each point's volume in an element, and its shape gradients.
type Samples = Vec<(f64, Vec<Vec3>)>;

fn sample(rule: &[IntegrationPoint], mesh: &Mesh, element: &[usize]) -> Samples {
    let point = |IntegrationPoint { weight, shapes, .. }: &IntegrationPoint| {
        let jacobian = mesh.jacobian(element, shapes);
        let inverse = cofactors(&jacobian) / jacobian.determinant();
        (weight * jacobian.determinant(), shapes.iter().map(|shape| inverse * shape.gradient).collect())
    };
    rule.iter().map(point).collect()
}

/// Those for the stiffness and the mass.
fn rules(mesh: &Mesh) -> PerKind<[Vec<IntegrationPoint>; 2]> {
    PerKind::new(&mesh.cells, |kind| [(kind.stiffness_rule)(), (kind.mass_rule)()])
}

/// The elements that are flat or inside out at a point of integration.
pub fn degenerate_elements(mesh: &Mesh) -> Vec<usize> {
    let rules = rules(mesh);
    let sound = |element: usize| {
        let points = rules[mesh.cells.kind(element)].iter().flatten();
        let mut jacobians = points.map(|point| mesh.jacobian(mesh.element(element), &point.shapes));
        jacobians.all(|jacobian| (jacobian / jacobian.norm()).determinant() > FLAT)
    };
    (0..mesh.elements().len()).filter(|&element| !sound(element)).collect()
}

/// Where a point's gradients are: first those of its element's nodes, and then those of its incompatible modes.
#[derive(Clone, Copy, Debug)]
struct Point {
    element: u32,
    nodes: u8,
    modes: u8,
    start: usize,
}

/// All elements of a mesh, in flat arrays. Points of integration are numbered element by element.
#[derive(Debug)]
pub(crate) struct Elements {
    pub cells: Cells,
    /// The first point of each, and last their count.
    firsts: Vec<usize>,
    points: Vec<Point>,
    gradients: Vec<Vec3>,
    pub volumes: Vec<f64>,
}

impl Elements {
    /// Also hands each element's ∫ N_a N_b to `on_mass`, row by row. That matrix is positive, since the weights are.
    pub fn new(mesh: &Mesh, mut on_mass: impl FnMut(usize, &[f64])) -> Self {
        let (rules, (points, gradients, volumes)) = (rules(mesh), Default::default());
        let mut elements = Self { cells: mesh.cells.clone(), firsts: vec![0], points, gradients, volumes };
        for (element, (kind, nodes)) in mesh.cells.iter().enumerate() {
            let ([stiffness, mass], width) = (&rules[kind], kind.nodes);
            let (mut points, fine) = (sample(stiffness, mesh, nodes), sample(mass, mesh, nodes));
            if *kind != TET4 {
                match_integrals(&mut points, &fine);
                add_modes(&mut points, kind, stiffness, |point| mesh.jacobian(nodes, &point.shapes));
            }
            let entry = |at: usize| -> f64 {
                let values = mass.iter().map(|point| point.shapes[at / width].value * point.shapes[at % width].value);
                values.zip(&fine).map(|(value, (volume, _))| value * volume).sum()
            };
            on_mass(element, &(0..width * width).map(entry).collect::<Vec<f64>>());
            for (volume, gradients) in points {
                let (modes, start) = ((gradients.len() - width) as u8, elements.gradients.len());
                elements.points.push(Point { element: element as u32, nodes: width as u8, modes, start });
                elements.volumes.push(volume);
                elements.gradients.extend(gradients);
            }
            elements.firsts.push(elements.points.len());
        }
        elements.gradients.shrink_to_fit();
        elements
    }

    pub fn count(&self) -> usize {
        self.cells.len()
    }

    #[inline]
    pub fn nodes(&self, element: usize) -> &[usize] {
        self.cells.nodes(element)
    }

    #[inline]
    pub fn points_of(&self, element: usize) -> Range<usize> {
        self.firsts[element]..self.firsts[element + 1]
    }

    #[inline]
    pub fn element_of(&self, point: usize) -> usize {
        self.points[point].element as usize
    }

    /// The gradients of the shape functions at a point.
    #[inline]
    pub fn gradients(&self, point: usize) -> &[Vec3] {
        let Point { nodes, start, .. } = self.points[point];
        &self.gradients[start..][..usize::from(nodes)]
    }

    /// The same, and then those of the incompatible modes.
    pub fn all_gradients(&self, point: usize) -> &[Vec3] {
        let Point { nodes, modes, start, .. } = self.points[point];
        &self.gradients[start..][..usize::from(nodes + modes)]
    }

    pub fn mode_gradients(&self, point: usize) -> &[Vec3] {
        &self.all_gradients(point)[usize::from(self.points[point].nodes)..]
    }

    /// The gradient of a field at a point. Differences are taken first, so a shift of the whole field costs no digits.
    #[inline(always)]
    pub fn gradient(&self, point: usize, values: &[Vec3]) -> Mat3 {
        let nodes = self.nodes(self.element_of(point));
        let terms = nodes.iter().zip(self.gradients(point)).skip(1);
        terms.map(|(&node, gradient)| (values[node] - values[nodes[0]]) * gradient.transpose()).sum()
    }
}

fn total(points: &Samples) -> f64 {
    points.iter().map(|(volume, _)| volume).sum()
}

fn integral(points: &Samples, place: usize) -> Vec3 {
    points.iter().map(|(volume, gradients)| gradients[place] * *volume).sum()
}

/// The stiffness rule misses ∫ 1 and ∫ ∇N on a curved element. With both mended, it carries a uniform stress exactly.
fn match_integrals(points: &mut Samples, exact: &Samples) {
    let (volume, scale) = (total(exact), total(exact) / total(points));
    points.iter_mut().for_each(|(volume, _)| *volume *= scale);
    for node in 0..points[0].1.len() {
        let shift = (integral(exact, node) - integral(points, node)) / volume;
        points.iter_mut().for_each(|(_, gradients)| gradients[node] += shift);
    }
}

/// The modes' gradients take the element's mean Jacobian and have no mean, so a uniform stress does no work on them.
fn add_modes(
    points: &mut Samples,
    kind: &ReferenceCell,
    rule: &[IntegrationPoint],
    jacobian: impl Fn(&IntegrationPoint) -> Mat3,
) {
    let natural: f64 = rule.iter().map(|point| point.weight).sum();
    let mean = cofactors(&rule.iter().map(|point| jacobian(point) * (point.weight / natural)).sum());
    for ((volume, gradients), point) in points.iter_mut().zip(rule) {
        gradients.extend((kind.modes)(&point.at).iter().map(|gradient| mean * gradient * (point.weight / *volume)));
    }
    for mode in kind.nodes..points[0].1.len() {
        let shift = integral(points, mode) / total(points);
        points.iter_mut().for_each(|(_, gradients)| gradients[mode] -= shift);
    }
}
