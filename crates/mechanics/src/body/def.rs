//! What stays the same in a body: its boundary, mass and elements, about its centre of mass.

use super::DeformedShape;
use super::matrix::{self, Layout};
use super::unstrained::Kept;
use crate::signal::Signal;
use crate::{Mat3, Vec3};
use flexcone_collision::{Bounds, Collider, Offset, Skeleton, Skin, Surface};
use flexcone_element::structure::{Outline, Structure};
use flexcone_element::{Continuum, ElementBlock, Patch, Recovery};
use flexcone_mesh::{Face, Mesh};
use flexcone_sparse::{Block, Error};
use std::sync::Arc;

#[derive(Debug)]
pub struct BodyDef {
    /// At rest, in the body's axes. The nodes of a solid include the inner ones.
    pub boundary: Collider,
    /// A fixed body has none.
    pub inertia: Option<Inertia>,
    pub solid: Option<Solid>,
}

/// The body's resistance to rigid motion, at rest.
#[derive(Debug)]
pub struct Inertia {
    pub mass: f64,
    pub tensor: Mat3,
    pub block: Arc<Block>,
    /// All copies of a rigid body share it.
    pub shape: Arc<DeformedShape>,
}

#[derive(Debug)]
pub struct Solid {
    /// A beam or a shell has only its nodes here, the first `points` of which translate. The others are its directors.
    pub mesh: Mesh,
    pub points: usize,
    pub elements: ElementBlock,
    /// What contact sees of a beam or a shell.
    pub outline: Option<Outline>,
    pub recovery: Recovery,
    pub boundary: Patch,
    pub nodal_masses: Vec<f64>,
    /// Rayleigh's α: the rate at which the whole body is slowed.
    pub mass_damping: f64,
    /// The energy of a uniform strain of one, and one over the height of an element.
    pub unit_energy: f64,
    pub steepness: f64,
    /// The first again, with that of a unit distortion of any directors. Rounding is relative to it.
    pub rounding_energy: f64,
    /// λ + 2μ, as the mean over its volume.
    pub modulus: f64,
    pub initial: InitialStrains,
    pub layout: Layout,
    pub(super) unstrained: Kept,
}

/// What changes a solid's shape when it is free of stress.
#[derive(Debug, Default)]
pub struct InitialStrains {
    pub temperature: Option<Signal>,
    /// One for each of the continuum's shanks.
    pub preloads: Vec<Preload>,
}

#[derive(Debug)]
pub struct Preload {
    pub force: Signal,
    /// When its length is locked.
    pub until: f64,
    /// The first estimate of the force for a unit of s.
    pub stiffness: f64,
}

impl InitialStrains {
    /// The first break point after `time` of their tables, or the next locking of a bolt.
    pub fn next_break(&self, time: f64) -> Option<f64> {
        let free = self.preloads.iter().filter(|preload| preload.until > time);
        let signals = self.temperature.iter().chain(free.clone().map(|preload| &preload.force));
        signals.filter_map(|signal| signal.next_break(time)).chain(free.map(|preload| preload.until)).reduce(f64::min)
    }
}

impl BodyDef {
    /// Takes the mass and the inertia tensor. With none, the body is fixed.
    pub fn rigid(boundary: Collider, inertia: Option<(f64, Mat3)>) -> Result<Self, Error> {
        let inertia = inertia.map(|(mass, tensor)| Inertia::new(mass, tensor)).transpose()?;
        Ok(Self { boundary, inertia, solid: None })
    }

    /// Moves the mesh's centre of mass to its origin, and also returns where that centre was.
    pub fn solid(mesh: Mesh, continuum: Continuum, mass_damping: f64) -> Result<(Self, Vec3), Error> {
        Self::deformable(mesh, ElementBlock::Continuum(Box::new(continuum)), mass_damping)
    }

    /// The same for a beam or a shell.
    pub fn of_structure(nodes: Vec<Vec3>, structure: Structure, mass_damping: f64) -> Result<(Self, Vec3), Error> {
        Self::deformable(
            Mesh { nodes, cells: Default::default() },
            ElementBlock::Structure(Box::new(structure)),
            mass_damping,
        )
    }

    fn deformable(mut mesh: Mesh, elements: ElementBlock, mass_damping: f64) -> Result<(Self, Vec3), Error> {
        let (nodal_masses, structure) = (elements.nodal_masses(), elements.structure());
        let points = structure.map_or(mesh.nodes.len(), Structure::points);
        let (mass, bounds) = (nodal_masses.iter().sum(), Bounds::around(mesh.nodes[..points].iter().copied()));
        let middle = (bounds.min + bounds.max) / 2.0;
        let offset =
            mesh.nodes.iter().zip(&nodal_masses).map(|(node, part)| (node - middle) * (part / mass)).sum::<Vec3>();
        // A symmetric mesh keeps its exact coordinates.
        let centre =
            middle + offset.zip_map(&(bounds.max - middle), |x, size| if x.abs() < 1e-14 * size { 0.0 } else { x });
        mesh.nodes[..points].iter_mut().for_each(|node| *node -= centre);
        let inertia = Some(Inertia::new(mass, inertia_tensor(&mesh.nodes, &elements.mass_times(&mesh.nodes)))?);
        let outline = structure.map(|structure| structure.outline(&mesh.nodes));
        let boundary = match &outline {
            Some(outline) => offset_surface(outline, &mesh.nodes),
            None => Collider::from(Skin::new(Arc::new(Surface::of_mesh(&mesh)), mesh.nodes.clone())),
        };
        let unit_energy = elements.energy_of_unit_strain();
        let solid = Solid {
            layout: Layout::new(&mesh.nodes, points, &elements),
            initial: InitialStrains::default(),
            unstrained: Kept::default(),
            recovery: elements.continuum().map(Recovery::new).unwrap_or_default(),
            boundary: Patch::new(structure.map_or_else(|| mesh.boundary(), faces)),
            steepness: elements.steepness(),
            rounding_energy: unit_energy + structure.map_or(0.0, Structure::energy_of_unit_distortion),
            modulus: 2.0 * unit_energy / elements.volume(),
            unit_energy,
            mesh,
            points,
            elements,
            outline,
            nodal_masses,
            mass_damping,
        };
        Ok((Self { boundary, inertia, solid: Some(solid) }, centre))
    }

    pub fn structure(&self) -> Option<&Structure> {
        self.solid.as_ref()?.elements.structure()
    }

    /// "solid", "beam", "shell", "rigid" or "fixed".
    pub fn kind(&self) -> &'static str {
        match (self.structure(), &self.solid, &self.inertia) {
            (Some(structure), ..) if structure.is_beam() => "beam",
            (Some(_), ..) => "shell",
            (_, Some(_), _) => "solid",
            (.., Some(_)) => "rigid",
            _ => "fixed",
        }
    }

    /// The boundary of a solid whose nodes are at `point`, in axes that `place` takes to the world's. A shell has the
    /// thickness of `shape`.
    pub(super) fn deformed(
        &self,
        shape: &DeformedShape,
        point: impl Fn(usize) -> Vec3,
        place: impl Fn(Vec3) -> Vec3,
    ) -> Option<Collider> {
        let solid = self.solid.as_ref()?;
        match (&self.boundary, &solid.outline) {
            (Collider::Offset(offset), Some(outline)) => {
                let stretches = solid.elements.structure()?.thickness_stretches(&shape.deformations);
                Some(offset.moved(outline.placed(point).map(place).collect()).thinned(&stretches).into())
            }
            (Collider::Mesh(skin), _) => Some(skin.moved((0..solid.points).map(point).map(place).collect()).into()),
            _ => None,
        }
    }

    pub fn has_initial_strains(&self) -> bool {
        self.solid
            .as_ref()
            .is_some_and(|solid| solid.initial.temperature.is_some() || !solid.initial.preloads.is_empty())
    }

    /// Zero for a fixed body.
    pub fn mass(&self) -> f64 {
        self.inertia.as_ref().map_or(0.0, |inertia| inertia.mass)
    }

    /// The square of the time that a pressure wave takes to cross a solid.
    pub fn crossing_time_squared(&self) -> Option<f64> {
        Some(self.mass() * self.size()?.norm_squared() / (2.0 * self.solid.as_ref()?.unit_energy))
    }

    /// About that of one element of a solid, times the solid's size over the element's.
    pub fn stiffness(&self) -> Option<f64> {
        Some(self.mass() / self.crossing_time_squared()? * self.size()?.norm() * self.solid.as_ref()?.steepness)
    }

    /// The same, or for a beam or a shell that against bending, which is what loads and contacts work against.
    pub fn least_stiffness(&self) -> Option<f64> {
        let bending =
            self.structure().zip(self.size()).map(|(structure, size)| structure.bending_stiffness(size.norm()));
        Some(self.stiffness()?.min(bending.unwrap_or(f64::INFINITY)))
    }

    /// The extent along the body's own axes; `None` with a plane, and zero with no shape.
    pub fn size(&self) -> Option<Vec3> {
        let size = self.boundary.bounds().map_or_else(Vec3::zeros, |bounds| bounds.max - bounds.min);
        self.boundary.planes().next().is_none().then_some(size)
    }
}

fn offset_surface(outline: &Outline, nodes: &[Vec3]) -> Collider {
    let points = Vec::from_iter(outline.placed(|node| nodes[node]));
    let (links, lengths) = (outline.links.clone(), [outline.radius, outline.thickness]);
    let skeleton = Skeleton::new(&points, outline.simplices.clone(), &outline.diagonals, links, lengths);
    Collider::from(Offset::new(Arc::new(skeleton), points))
}

/// Those of a shell, in the order of their keys.
fn faces(structure: &Structure) -> Vec<Face> {
    let cells = structure.cells().iter().filter(|cell| cell.len() > 2);
    let mut faces = Vec::from_iter(cells.map(|cell| Face { corners: cell.iter().copied().collect(), midsides: None }));
    faces.sort_by_cached_key(Face::key);
    faces
}

impl Solid {
    pub fn element_count(&self) -> usize {
        self.elements.structure().map_or(self.mesh.cells.len(), |structure| structure.cells().len())
    }

    /// For each node, the lowest node that elements join it to.
    pub fn components(&self) -> Vec<usize> {
        self.elements.structure().map_or_else(|| self.mesh.components(), Structure::components)
    }

    /// The mean of a field over the body, weighted by mass.
    pub fn mean(&self, values: &[Vec3]) -> Vec3 {
        let sum: Vec3 = values.iter().zip(&self.nodal_masses).map(|(value, mass)| value * *mass).sum();
        sum / self.nodal_masses.iter().sum::<f64>()
    }
}

impl Inertia {
    fn new(mass: f64, tensor: Mat3) -> Result<Self, Error> {
        if !tensor.determinant().is_normal() {
            return Err(Error::NotFinite);
        }
        let shape = Arc::new(DeformedShape::rigid(mass, tensor));
        Ok(Self { mass, tensor, block: matrix::rigid_block(mass, tensor)?, shape })
    }
}

/// The map from ω to Σ `moments` × (ω × `points`): the inertia tensor, given the nodes' positions r and M r.
pub(super) fn inertia_tensor(points: &[Vec3], moments: &[Vec3]) -> Mat3 {
    let second: Mat3 = points.iter().zip(moments).map(|(point, moment)| point * moment.transpose()).sum();
    Mat3::identity() * second.trace() - second
}
