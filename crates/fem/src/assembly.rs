//! Sums over the elements of a body.
//!
//! Each node gathers from its elements in a fixed order, so the sums run in parallel and keep their bits.

use crate::element::Element;
use crate::{Blend, Deformation, Elastic, Mat3, Tangent, Vec3};
use flexcone_geometry::TetMesh;
use rayon::prelude::*;

/// The fewest elements or nodes that are worth a task of their own.
const GRAIN: usize = 512;

/// An element that holds a node.
#[derive(Clone, Copy, Debug)]
struct Incidence {
    element: usize,
    corner: usize,
    /// Where the element's four nodes stand among this node's neighbours.
    slots: [usize; 4],
}

/// What one node's rows of the matrices hold.
#[derive(Clone, Debug, Default)]
struct Row {
    /// The nodes that share an element with it, itself included, in rising order.
    neighbours: Vec<usize>,
    /// The consistent mass between it and each neighbour.
    masses: Vec<f64>,
    incidences: Vec<Incidence>,
}

/// A meshed elastic body at rest, with the pattern of its matrices.
#[derive(Debug)]
pub struct Continuum {
    elements: Vec<Element>,
    rows: Vec<Row>,
    material: Elastic,
}

impl Continuum {
    pub fn new(mesh: &TetMesh, density: f64, material: Elastic) -> Self {
        let elements: Vec<Element> = mesh.tets.iter().map(|&nodes| Element::new(mesh, nodes)).collect();
        let mut rows = vec![Row::default(); mesh.nodes.len()];
        for (index, element) in elements.iter().enumerate() {
            for (corner, &node) in element.nodes.iter().enumerate() {
                rows[node].incidences.push(Incidence { element: index, corner, slots: [0; 4] });
            }
        }
        for Row { neighbours, masses, incidences } in &mut rows {
            neighbours.extend(incidences.iter().flat_map(|incidence| elements[incidence.element].nodes));
            neighbours.sort_unstable();
            neighbours.dedup();
            neighbours.shrink_to_fit();
            masses.resize(neighbours.len(), 0.0);
            for incidence in incidences {
                let element = &elements[incidence.element];
                incidence.slots = element.nodes.map(|node| neighbours.partition_point(|&other| other < node));
                // ∫ ρ N_a N_b = ρV (1 + δ_ab) / 20
                for slot in incidence.slots.into_iter().chain([incidence.slots[incidence.corner]]) {
                    masses[slot] += density * element.volume / 20.0;
                }
            }
        }
        Self { elements, rows, material }
    }

    /// The columns of a node's block row, in rising order.
    pub fn neighbours(&self, node: usize) -> &[usize] {
        &self.rows[node].neighbours
    }

    /// The row sums of M.
    pub fn nodal_masses(&self) -> Vec<f64> {
        self.rows.iter().map(|row| row.masses.iter().sum()).collect()
    }

    /// M v
    pub fn mass_times(&self, v: &[Vec3]) -> Vec<Vec3> {
        self.by_node(|row| row.neighbours.iter().zip(&row.masses).map(|(&node, &mass)| v[node] * mass).sum())
    }

    /// The deformation of each element.
    pub fn deformations(&self, displacements: &[Vec3]) -> Vec<Deformation> {
        self.by_element(|_, element| element.deformation(displacements))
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
        self.by_element(|index, element| {
            let strain = from[index].strain + from[index].rotation.tr_mul(&element.gradient(change)).symmetric_part();
            Deformation { strain, ..reached[index] }
        })
    }

    /// The elastic energy.
    pub fn energy(&self, deformations: &[Deformation]) -> f64 {
        self.elements
            .iter()
            .zip(deformations)
            .map(|(element, state)| element.volume * state.energy(&self.material))
            .sum()
    }

    /// The energy of a uniform strain of this size, for judging what is rounding error.
    pub fn energy_of_strain(&self, strain: f64) -> f64 {
        let volume: f64 = self.elements.iter().map(|element| element.volume).sum();
        0.5 * self.material.constrained_modulus() * strain * strain * volume
    }

    /// The mean internal force on each node over a step.
    pub fn step_forces(&self, [start, end]: [&[Deformation]; 2], Blend { theta, viscosity }: Blend) -> Vec<Vec3> {
        let stresses = self.by_element(|index, element| {
            start[index].step_stress(&end[index], &self.material, theta, theta + viscosity) * element.volume
        });
        let force = |at: &Incidence| -stresses[at.element] * self.elements[at.element].gradients[at.corner];
        self.by_node(|row| row.incidences.iter().map(force).sum())
    }

    /// Adds a tangent matrix to `rows`, each of which starts with one block for each of the node's neighbours.
    ///
    /// The geometric part of K is exact to within the strain. It is symmetric unless θ < 1 and elements turn between `start` and `end`.
    pub fn add_tangent(&self, [start, end]: [&[Deformation]; 2], factors: Tangent, rows: &mut [&mut [Mat3]]) {
        let linearized =
            self.by_element(|index, element| element.linearize([&start[index], &end[index]], &self.material, factors));
        rows.par_iter_mut().zip(&self.rows).with_min_len(GRAIN).for_each(|(blocks, row)| {
            for &Incidence { element, corner, slots } in &row.incidences {
                for (slot, block) in slots.into_iter().zip(linearized[element].row(corner, &self.material)) {
                    blocks[slot] += block;
                }
            }
            for (block, mass) in blocks.iter_mut().zip(&row.masses) {
                *block += Mat3::identity() * (factors.mass * mass);
            }
        });
    }

    /// The elastic Cauchy stress at each node: the mean of its elements', weighted by volume.
    pub fn nodal_stresses(&self, deformations: &[Deformation]) -> Vec<Mat3> {
        let stresses = self.by_element(|index, element| deformations[index].cauchy(&self.material) * element.volume);
        self.by_node(|row| {
            let volume: f64 = row.incidences.iter().map(|at| self.elements[at.element].volume).sum();
            row.incidences.iter().map(|at| stresses[at.element]).sum::<Mat3>() / volume
        })
    }

    fn by_element<T: Send>(&self, value: impl Fn(usize, &Element) -> T + Sync) -> Vec<T> {
        self.elements.par_iter().enumerate().with_min_len(GRAIN).map(|(index, element)| value(index, element)).collect()
    }

    fn by_node<T: Send>(&self, value: impl Fn(&Row) -> T + Sync + Send) -> Vec<T> {
        self.rows.par_iter().with_min_len(GRAIN).map(value).collect()
    }
}
