//! Sums over the elements of a body.
//!
//! Each node gathers from its elements in a fixed order, so the sums run in parallel and keep their bits.

use crate::element::Elements;
use crate::tangent::Linearized;
use crate::{Blend, Deformation, Mat3, Material, Tangent, Vec3};
use flexcone_mesh::Mesh;
use rayon::prelude::*;

/// The fewest points or nodes that are worth a task of their own.
const GRAIN: usize = 512;

/// What one node's rows of the matrices hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeRow {
    /// The nodes that share an element with it, itself included, in rising order.
    neighbours: Vec<usize>,
    /// The consistent mass between it and each neighbour.
    masses: Vec<f64>,
    /// Each element that holds it, and its place among that element's nodes.
    pub incidences: Vec<(usize, usize)>,
    /// For each of those in turn, where its nodes stand among the neighbours.
    slots: Vec<u32>,
}

/// A meshed elastic body at rest, with the pattern of its matrices.
#[derive(Debug)]
pub struct Continuum {
    pub(crate) elements: Elements,
    pub(crate) rows: Vec<NodeRow>,
    materials: Vec<Material>,
    /// The material of each element.
    pub(crate) assignment: Vec<usize>,
}

impl Continuum {
    /// `assignment` gives each element one of the `materials`. No element may be degenerate.
    pub fn new(mesh: &Mesh, materials: Vec<Material>, assignment: Vec<usize>) -> Self {
        let mut rows = vec![NodeRow::default(); mesh.nodes.len()];
        for (element, nodes) in mesh.elements().enumerate() {
            nodes.iter().enumerate().for_each(|(place, &node)| rows[node].incidences.push((element, place)));
        }
        for NodeRow { neighbours, masses, incidences, .. } in &mut rows {
            neighbours.extend(incidences.iter().flat_map(|&(element, _)| mesh.element(element)));
            neighbours.sort_unstable();
            neighbours.dedup();
            neighbours.shrink_to_fit();
            masses.resize(neighbours.len(), 0.0);
        }
        let elements = Elements::new(mesh, |element, products| {
            let (density, mut products) = (materials[assignment[element]].density, products.iter());
            for &node in mesh.element(element) {
                let NodeRow { neighbours, masses, slots, .. } = &mut rows[node];
                for (&other, product) in mesh.element(element).iter().zip(&mut products) {
                    let slot = neighbours.partition_point(|&neighbour| neighbour < other);
                    masses[slot] += density * product;
                    slots.push(slot as u32);
                }
            }
        });
        Self { elements, rows, materials, assignment }
    }

    /// The columns of a node's block row, in rising order.
    pub fn neighbours(&self, node: usize) -> &[usize] {
        &self.rows[node].neighbours
    }

    /// The material of each element.
    pub fn assignment(&self) -> &[usize] {
        &self.assignment
    }

    /// The materials of the elements around a node, with repeats.
    pub fn materials_at(&self, node: usize) -> impl Iterator<Item = usize> {
        self.rows[node].incidences.iter().map(|&(element, _)| self.assignment[element])
    }

    /// The row sums of M. They are negative at the corners of quadratic elements, though M itself is positive.
    pub fn nodal_masses(&self) -> Vec<f64> {
        self.rows.iter().map(|row| row.masses.iter().sum()).collect()
    }

    /// M v
    pub fn mass_times(&self, v: &[Vec3]) -> Vec<Vec3> {
        self.by_node(|row| row.neighbours.iter().zip(&row.masses).map(|(&node, &mass)| v[node] * mass).sum())
    }

    /// The deformation at each point of integration.
    pub fn deformations(&self, displacements: &[Vec3]) -> Vec<Deformation> {
        self.by_point(|point| Deformation::new(&self.elements.gradient(point, displacements)))
    }

    /// Gives `reached` the strains that a linearization at `from` predicts after the displacements `change`.
    ///
    /// A Newton step that turns stiff elements also stretches them, falsely. A tangent that leaves this stress out
    /// converges from much further away.
    pub fn with_linear_strains(
        &self,
        reached: &[Deformation],
        from: &[Deformation],
        change: &[Vec3],
    ) -> Vec<Deformation> {
        self.by_point(|point| {
            let stretch = from[point].rotation.tr_mul(&self.elements.gradient(point, change)).symmetric_part();
            Deformation { strain: from[point].strain + stretch, ..reached[point] }
        })
    }

    /// The elastic energy.
    pub fn energy(&self, deformations: &[Deformation]) -> f64 {
        self.integral(|point| self.material(point).law.energy(&deformations[point].strain))
    }

    /// The energy of a uniform strain of one, for judging time scales and what is rounding error.
    pub fn energy_of_unit_strain(&self) -> f64 {
        self.integral(|point| 0.5 * (self.material(point).lame.lambda + 2.0 * self.material(point).lame.mu))
    }

    /// One over the height of an element: the root of the mean square of the shape gradients.
    pub fn steepness(&self) -> f64 {
        let squares = |point| self.elements.gradients(point).iter().map(Vec3::norm_squared).sum::<f64>();
        (self.integral(squares) / self.volume() / self.elements.width as f64).sqrt()
    }

    /// The largest of the materials' β.
    pub fn most_damping(&self) -> f64 {
        self.materials.iter().map(|material| material.damping).fold(0.0, f64::max)
    }

    pub fn volume(&self) -> f64 {
        self.integral(|_| 1.0)
    }

    /// The elements that are inside out, at any of their points.
    pub fn inverted(&self, deformations: &[Deformation]) -> Vec<usize> {
        let inverted = |&element: &usize| {
            deformations[self.elements.points_of(element)].iter().any(|point| point.volume_ratio() <= 0.0)
        };
        (0..self.elements.count()).filter(inverted).collect()
    }

    /// The change of strain at each point over a step.
    pub fn strain_changes(&self, [start, end]: [&[Deformation]; 2]) -> Vec<Mat3> {
        self.by_point(|point| end[point].strain - start[point].strain)
    }

    /// The integral of a : C : b, with the stiffness C at rest. An empty list is zero.
    pub fn strain_product(&self, a: &[Mat3], b: &[Mat3]) -> f64 {
        let product = |point: usize| self.material(point).lame.product(&a[point], &b[point]);
        if a.is_empty() || b.is_empty() { 0.0 } else { self.integral(product) }
    }

    /// The integral of β Δε : C : Δε, which is the step times the work of Rayleigh's viscous stress.
    pub fn viscous_product(&self, changes: &[Mat3]) -> f64 {
        self.integral(|point| {
            let Material { lame, damping, .. } = self.material(point);
            damping * lame.product(&changes[point], &changes[point])
        })
    }

    /// The mean internal force on each node over a step. `expected` is the p of [`Blend`], or empty for zero.
    pub fn step_forces(&self, [start, end]: [&[Deformation]; 2], blend: Blend, expected: &[Mat3]) -> Vec<Vec3> {
        let stresses = self.by_point(|point| {
            let expected = expected.get(point).copied().unwrap_or_default();
            start[point].step_stress(&end[point], self.material(point), blend, expected) * self.elements.volumes[point]
        });
        let force = |&(element, place): &(usize, usize)| -> Vec3 {
            self.elements.points_of(element).map(|point| -stresses[point] * self.elements.gradients(point)[place]).sum()
        };
        self.by_node(|row| row.incidences.iter().map(force).sum())
    }

    /// Adds a tangent matrix to `rows`, each of which starts with one block for each of the node's neighbours.
    ///
    /// It is symmetric unless θ < 1 and elements deform between `start` and `end`.
    pub fn add_tangent(&self, [start, end]: [&[Deformation]; 2], factors: Tangent, rows: &mut [&mut [Mat3]]) {
        let linearized = self.by_point(|point| {
            Linearized::new([&start[point], &end[point]], self.material(point), factors, self.elements.volumes[point])
        });
        rows.par_iter_mut().zip(&self.rows).with_min_len(GRAIN).for_each(|(blocks, row)| {
            for (&(element, place), slots) in row.incidences.iter().zip(row.slots.chunks(self.elements.width)) {
                for point in self.elements.points_of(element) {
                    let gradients = self.elements.gradients(point);
                    for (&slot, block) in slots.iter().zip(linearized[point].row(&gradients[place], gradients)) {
                        blocks[slot as usize] += block;
                    }
                }
            }
            for (block, mass) in blocks.iter_mut().zip(&row.masses) {
                *block += Mat3::identity() * (factors.mass * mass);
            }
        });
    }

    pub(crate) fn material(&self, point: usize) -> &Material {
        &self.materials[self.assignment[point / self.elements.points]]
    }

    fn integral(&self, value: impl Fn(usize) -> f64) -> f64 {
        self.elements.volumes.iter().enumerate().map(|(point, volume)| volume * value(point)).sum()
    }

    pub(crate) fn by_point<T: Send>(&self, value: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
        (0..self.elements.volumes.len()).into_par_iter().with_min_len(GRAIN).map(value).collect()
    }

    fn by_node<T: Send>(&self, value: impl Fn(&NodeRow) -> T + Sync + Send) -> Vec<T> {
        self.rows.par_iter().with_min_len(GRAIN).map(value).collect()
    }
}
