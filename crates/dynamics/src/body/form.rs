//! What stays the same in a body: its boundary, mass and elements, about its centre of mass.

use super::matrix::{self, Layout};
use crate::{Mat3, TetMesh, Vec3};
use flexcone_fem::{Continuum, Elastic};
use flexcone_geometry::{Bounds, Shape, Surface};
use flexcone_solver::{Block, Error};
use std::sync::Arc;

#[derive(Debug)]
pub(crate) struct Form {
    pub boundary: Boundary,
    /// A fixed body has none.
    pub inertia: Option<Inertia>,
    pub solid: Option<Solid>,
}

#[derive(Debug)]
pub(crate) enum Boundary {
    Plane {
        normal: Vec3,
    },
    Sphere {
        radius: f64,
    },
    /// `nodes` are at rest. Those of a solid include the inner ones.
    Mesh {
        surface: Arc<Surface>,
        nodes: Vec<Vec3>,
    },
}

/// The body's resistance to rigid motion, at rest.
#[derive(Debug)]
pub(crate) struct Inertia {
    pub mass: f64,
    pub tensor: Mat3,
    pub block: Arc<Block>,
}

/// Rayleigh's coefficients: C = mass · M + stiffness · K.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Damping {
    pub mass: f64,
    pub stiffness: f64,
}

#[derive(Debug)]
pub(crate) struct Solid {
    pub mesh: TetMesh,
    pub continuum: Continuum,
    pub nodal_masses: Vec<f64>,
    pub damping: Damping,
    pub layout: Layout,
}

impl Form {
    /// With no mass, the body is fixed.
    pub fn rigid(shape: Shape, mass: Option<f64>) -> Result<Self, Error> {
        let boundary = match shape {
            Shape::Plane { normal } => Boundary::Plane { normal: (normal / normal.amax()).normalize() },
            Shape::Sphere { radius } => Boundary::Sphere { radius },
            Shape::Cuboid { size } => {
                let mesh = TetMesh::cuboid(size, [1; 3]);
                Boundary::Mesh { surface: Arc::new(Surface::of_mesh(&mesh).rigid()), nodes: mesh.nodes }
            }
        };
        let inertia = mass.map(|mass| Inertia::new(mass, shape.unit_inertia() * mass)).transpose()?;
        Ok(Self { boundary, inertia, solid: None })
    }

    /// The mesh's centre of mass must be its origin.
    pub fn solid(mesh: TetMesh, density: f64, material: Elastic, damping: Damping) -> Result<Self, Error> {
        let continuum = Continuum::new(&mesh, density, material);
        let nodal_masses = continuum.nodal_masses();
        let tensor = inertia_tensor(&mesh.nodes, &continuum.mass_times(&mesh.nodes));
        Ok(Self {
            boundary: Boundary::Mesh { surface: Arc::new(Surface::of_mesh(&mesh)), nodes: mesh.nodes.clone() },
            inertia: Some(Inertia::new(nodal_masses.iter().sum(), tensor)?),
            solid: Some(Solid { layout: Layout::new(&mesh, &continuum), mesh, continuum, nodal_masses, damping }),
        })
    }

    /// Zero for a fixed body.
    pub fn mass(&self) -> f64 {
        self.inertia.as_ref().map_or(0.0, |inertia| inertia.mass)
    }

    /// The square of the time that a pressure wave takes to cross a solid.
    pub fn crossing_time_squared(&self) -> Option<f64> {
        Some(self.mass() * self.size()?.norm_squared() / (2.0 * self.solid.as_ref()?.continuum.energy_of_strain(1.0)))
    }

    /// The extent along the body's own axes.
    pub fn size(&self) -> Option<Vec3> {
        match &self.boundary {
            Boundary::Plane { .. } => None,
            Boundary::Sphere { radius } => Some(Vec3::repeat(2.0 * radius)),
            Boundary::Mesh { nodes, .. } => {
                Some(Bounds::around(nodes.iter().copied())).map(|bounds| bounds.max - bounds.min)
            }
        }
    }
}

impl Inertia {
    fn new(mass: f64, tensor: Mat3) -> Result<Self, Error> {
        if !tensor.determinant().is_normal() {
            return Err(Error::NotFinite);
        }
        Ok(Self { mass, tensor, block: matrix::rigid_block(mass, tensor)? })
    }
}

/// The map from ω to Σ `moments` × (ω × `points`): the inertia tensor, given the nodes' positions r and M r.
pub(super) fn inertia_tensor(points: &[Vec3], moments: &[Vec3]) -> Mat3 {
    let second: Mat3 = points.iter().zip(moments).map(|(point, moment)| point * moment.transpose()).sum();
    Mat3::identity() * second.trace() - second
}
