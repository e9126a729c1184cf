//! Isoparametric tetrahedra at rest: their points of integration and their mass.

use crate::polar::cofactors;
use crate::{Mat3, Vec3, quadrature};
use flexcone_geometry::{Basis, TetMesh};

/// An element is flat where its Jacobian's determinant is under this fraction of the cube of its norm.
const FLAT: f64 = 1e-14;

/// The shape functions at each point of a rule, and the volume that the point stands for in the unit tetrahedron.
struct Tabulated(Vec<(Vec<Basis<4>>, f64)>);

impl Tabulated {
    fn new(mesh: &TetMesh, rule: fn(bool) -> quadrature::Rule<4>) -> Self {
        let quadratic = mesh.is_quadratic();
        Self(rule(quadratic).into_iter().map(|(at, weight)| (Basis::all(at, quadratic), weight / 6.0)).collect())
    }

    /// Each point's volume in an element, and its shape gradients.
    fn sample(&self, mesh: &TetMesh, element: usize) -> Vec<(f64, Vec<Vec3>)> {
        let point = |(basis, weight): &(Vec<Basis<4>>, f64)| {
            let jacobian = mesh.jacobian(element, basis);
            let inverse = cofactors(&jacobian) / jacobian.determinant();
            let gradients = basis.iter().map(|shape| inverse * Vec3::from_fn(|axis, _| shape.slope(axis)));
            (weight * jacobian.determinant(), gradients.collect())
        };
        self.0.iter().map(point).collect()
    }
}

/// The elements that are flat, or turned inside out by their midside nodes, at a point of integration.
pub fn degenerate_elements(mesh: &TetMesh) -> Vec<usize> {
    let rules = [quadrature::for_stiffness, quadrature::for_mass].map(|rule| Tabulated::new(mesh, rule));
    let sound = |element: usize| {
        let mut jacobians = rules.iter().flat_map(|rule| &rule.0).map(|(basis, _)| mesh.jacobian(element, basis));
        jacobians.all(|jacobian| (jacobian / jacobian.norm()).determinant() > FLAT)
    };
    (0..mesh.tets.len()).filter(|&element| !sound(element)).collect()
}

/// All elements of a mesh, in flat arrays. Points of integration are numbered element by element.
#[derive(Debug, Default)]
pub(crate) struct Elements {
    /// The nodes and the points of one element.
    pub width: usize,
    pub points: usize,
    nodes: Vec<usize>,
    gradients: Vec<Vec3>,
    pub volumes: Vec<f64>,
}

impl Elements {
    /// Also hands each element's ∫ N_a N_b to `on_mass`, row by row. That matrix is positive, since the weights are.
    pub fn new(mesh: &TetMesh, mut on_mass: impl FnMut(usize, &[f64])) -> Self {
        let [stiffness, mass] =
            [quadrature::for_stiffness, quadrature::for_mass].map(|rule| Tabulated::new(mesh, rule));
        let width = stiffness.0[0].0.len();
        let mut elements = Self { width, points: stiffness.0.len(), ..Self::default() };
        for element in 0..mesh.tets.len() {
            let (mut points, fine) = (stiffness.sample(mesh, element), mass.sample(mesh, element));
            if mesh.is_quadratic() {
                match_integrals(&mut points, &fine);
            }
            let entry = |at: usize| -> f64 {
                let values = mass.0.iter().map(|(basis, _)| basis[at / width].value * basis[at % width].value);
                values.zip(&fine).map(|(value, (volume, _))| value * volume).sum()
            };
            on_mass(element, &(0..width * width).map(entry).collect::<Vec<f64>>());
            elements.nodes.extend(mesh.element(element));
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

/// Four points miss ∫ 1 and ∫ ∇N on a curved element. With both mended, it carries a uniform stress exactly.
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
