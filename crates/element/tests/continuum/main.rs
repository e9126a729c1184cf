//! Forces, tangents, mass and stress against finite differences and closed forms, for every material and element.

mod elements;
mod faces;
mod tangents;

use flexcone_element::{Blend, Continuum, Recovery, Tangent};
use flexcone_material::{LAWS, Material};
use flexcone_mesh::Mesh;
use flexcone_support::{Mat3, Vec3};
use nalgebra::Rotation3;

const YOUNG: f64 = 1e3;
const POISSON: f64 = 0.3;
const EULER: Blend = Blend { implicit: 1.0, rate: 0.0, damping: 0.0 };
const STIFFNESS: Tangent = Tangent { mass: 0.0, stiffness: 1.0, blend: EULER, tension_only: false };
const KINDS: [Kind; 3] = [Kind::Linear, Kind::Quadratic, Kind::Curved];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Linear,
    Quadratic,
    Curved,
}

/// A box of 1 × 2 × 1.5 and mass 12. The curved one keeps that outline, and bends its inner edges.
fn mesh(kind: Kind) -> Mesh {
    let size = Vec3::new(1.0, 2.0, 1.5);
    let mut mesh = Mesh::cuboid(size, [2, 3, 2]);
    if kind != Kind::Linear {
        mesh.raise();
    }
    let mut rng = fastrand::Rng::with_seed(0);
    for node in mesh.nodes.iter_mut().filter(|node| kind == Kind::Curved && node.abs() < size * 0.499) {
        *node += Vec3::from_fn(|_, _| 0.04 * (rng.f64() - 0.5));
    }
    mesh
}

fn material(law: &str, young: f64) -> Material {
    Material::new(LAWS.iter().find(|(name, _)| *name == law).unwrap().1, 4.0, young, POISSON, 1.0)
}

#[derive(Debug)]
struct Sample {
    name: (Kind, &'static str),
    mesh: Mesh,
    continuum: Continuum,
}

fn samples() -> impl Iterator<Item = Sample> {
    KINDS.into_iter().flat_map(|kind| LAWS.iter().map(move |(law, _)| Sample::new(kind, law)))
}

impl Sample {
    fn new(kind: Kind, law: &'static str) -> Self {
        let mesh = mesh(kind);
        let continuum = Continuum::new(&mesh, vec![material(law, YOUNG)], vec![0; mesh.elements().len()]);
        Self { name: (kind, law), mesh, continuum }
    }

    /// The displacements of x ↦ map · (x + noise). A noise of one is about the distance between nodes.
    fn mapped(&self, map: Mat3, noise: f64, seed: u64) -> Vec<Vec3> {
        let (mut rng, noise) =
            (fastrand::Rng::with_seed(seed), noise / if self.mesh.is_quadratic() { 4.0 } else { 1.0 });
        let moved = |node: &Vec3| map * (node + Vec3::from_fn(|_, _| noise * (rng.f64() - 0.5))) - node;
        self.mesh.nodes.iter().map(moved).collect()
    }

    fn energy(&self, u: &[Vec3]) -> f64 {
        self.continuum.energy(&self.continuum.deformations(u))
    }

    fn forces(&self, [from, to]: [&[Vec3]; 2], blend: Blend) -> Vec<Vec3> {
        self.continuum.step_forces([&self.continuum.deformations(from), &self.continuum.deformations(to)], blend, &[])
    }

    fn stresses(&self, u: &[Vec3]) -> Vec<Mat3> {
        Recovery::new(&self.continuum).stresses(&self.continuum, &self.continuum.deformations(u))
    }

    fn tangent_times(&self, [from, u]: [&[Vec3]; 2], factors: Tangent, v: &[Vec3]) -> Vec<Vec3> {
        let continuum = &self.continuum;
        let mut rows: Vec<Vec<Mat3>> =
            (0..u.len()).map(|node| vec![Mat3::zeros(); continuum.neighbours(node).len()]).collect();
        continuum.add_tangent(
            [&continuum.deformations(from), &continuum.deformations(u)],
            factors,
            &mut rows.iter_mut().map(|row| &mut row[..]).collect::<Vec<_>>(),
        );
        let product = |(node, row): (usize, &Vec<Mat3>)| {
            row.iter().zip(continuum.neighbours(node)).map(|(block, &other)| block * v[other]).sum()
        };
        rows.iter().enumerate().map(product).collect()
    }
}

fn turn(angle: f64) -> Mat3 {
    Rotation3::new(Vec3::new(1.0, -2.0, 0.5).normalize() * angle).into_inner()
}

fn along(from: &[Vec3], direction: &[Vec3], length: f64) -> Vec<Vec3> {
    from.iter().zip(direction).map(|(from, direction)| from + direction * length).collect()
}

fn dot(a: &[Vec3], b: &[Vec3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(b)).sum()
}

/// The distance between two fields, over the size of the second.
fn misfit(found: &[Vec3], expected: &[Vec3]) -> f64 {
    let defect = along(found, expected, -1.0);
    (dot(&defect, &defect) / dot(expected, expected)).sqrt()
}
