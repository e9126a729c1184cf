//! One linear tetrahedron.

use crate::polar::{cofactors, rotation};
use crate::{Elastic, Mat3, Vec3};
use flexcone_geometry::TetMesh;

#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub nodes: [usize; 4],
    /// The gradients of the shape functions at rest.
    pub gradients: [Vec3; 4],
    pub volume: f64,
}

/// An element's deformation gradient, split as F = R (I + ε).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deformation {
    pub(crate) rotation: Mat3,
    pub(crate) strain: Mat3,
}

impl Element {
    pub fn new(mesh: &TetMesh, nodes: [usize; 4]) -> Self {
        let edges = mesh.edge_matrix(&nodes);
        let inverse = cofactors(&edges) / edges.determinant();
        let [b, c, d] = [0, 1, 2].map(|column| inverse.column(column).into_owned());
        Self { nodes, gradients: [-(b + c + d), b, c, d], volume: edges.determinant() / 6.0 }
    }

    pub fn gradient(&self, values: &[Vec3]) -> Mat3 {
        let relative = |corner: usize| values[self.nodes[corner]] - values[self.nodes[0]];
        (1..4).map(|corner| relative(corner) * self.gradients[corner].transpose()).sum()
    }

    /// Works from displacements, not positions, so that the tiny strains of stiff bodies keep their digits.
    pub fn deformation(&self, displacements: &[Vec3]) -> Deformation {
        let gradient = self.gradient(displacements);
        let rotation = rotation(&(Mat3::identity() + gradient));
        let strain = (rotation.tr_mul(&gradient) + (rotation - Mat3::identity())).symmetric_part();
        Deformation { rotation, strain }
    }
}

impl Deformation {
    /// The elastic energy of a unit volume at rest.
    pub(crate) fn energy(&self, material: &Elastic) -> f64 {
        0.5 * material.stress(&self.strain).dot(&self.strain)
    }

    /// The volume over the volume at rest.
    fn volume_ratio(&self) -> f64 {
        (Mat3::identity() + self.strain).determinant()
    }

    /// The elastic Cauchy stress, P Fᵀ / det F.
    pub(crate) fn cauchy(&self, material: &Elastic) -> Mat3 {
        let stress = material.stress(&self.strain) * (Mat3::identity() + self.strain);
        (self.rotation * stress * self.rotation.transpose()).symmetric_part() / self.volume_ratio()
    }

    /// The first Piola stress over a step from `self` to `end`: R̄⁻ᵀ C (ε + weight · Δε), with R̄ = θR⁺ + (1 − θ)R.
    ///
    /// At θ = weight = ½ its work equals the change of energy exactly, however far the element turns. At θ = 1 it is
    /// the stress at the end. Any weight beyond θ is viscosity.
    pub(crate) fn step_stress(&self, end: &Self, material: &Elastic, theta: f64, weight: f64) -> Mat3 {
        self.stress_frame(end, theta) * self.weighted_stress(end, material, weight)
    }

    /// R̄⁻ᵀ
    pub(crate) fn stress_frame(&self, end: &Self, theta: f64) -> Mat3 {
        if theta == 1.0 {
            return end.rotation;
        }
        let blend = self.rotation + (end.rotation - self.rotation) * theta;
        cofactors(&blend) / blend.determinant()
    }

    /// C (ε + weight · Δε), in the element's own axes.
    pub(crate) fn weighted_stress(&self, end: &Self, material: &Elastic, weight: f64) -> Mat3 {
        material.stress(&(self.strain + (end.strain - self.strain) * weight))
    }
}
