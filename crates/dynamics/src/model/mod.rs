//! The model: how users describe it, how it is checked, and its immutable form.

mod assemblies;
mod attach;
mod bodies;
mod builder;
mod conditions;
mod contacts;
mod controls;
mod faults;
mod fill;
mod gates;
mod groups;
mod joints;
mod mechanism;
mod merged_laws;
mod mesh;
mod outlook;
mod output;
mod parts;
mod regions;
mod resolve;
mod rigid;
mod shapes;
mod solids;
mod solver;
mod zone;

pub use builder::ModelBuilder;
pub use conditions::{Load, Probe, Support};
pub use contacts::{ContactOptions, ContactPair};
pub(crate) use contacts::{Interface, Stabilization};
pub(crate) use controls::Controls;
pub use faults::{Fault, suggestion};
pub use fill::Fill;
pub use gates::Flow;
pub(crate) use gates::{Feed, Gate};
pub(crate) use mechanism::Command;
pub use mechanism::{Assembly, AssemblyInstance, Coupling, Drive, Joint};
pub use mesh::{Mesh, MeshData, NamedSet};
pub use output::{Field, Output, Spheres};
pub use parts::{Body, Material};
pub use regions::Region;
pub use shapes::{Shape, SurfaceData};
pub use solver::{Export, SolverOptions};
pub use zone::Zone;
pub(crate) use zone::random_turn;

use crate::Vec3;
use crate::body::{Applied, BodyState, Form, Restraint, Site};
use crate::contact::Role;
use crate::function::Signal;
use crate::joint::{Gear, Loops, Pin, Trajectory};
use contacts::Override;
use flexcone_solver::{Law, Solver};
use groups::Groups;
use solids::Catalogue;
use std::sync::Arc;

/// Validated and immutable.
#[derive(Debug)]
pub struct Model {
    pub(crate) step: f64,
    pub(crate) steps: u64,
    /// That of the fixed-step method, if the deck asks for it.
    pub(crate) theta: Option<f64>,
    accuracy: f64,
    /// Whether each island gets the tolerance that it needs, and not the solver's.
    pub(crate) chooses_tolerance: bool,
    pub(crate) gravity: Vec3,
    pub(crate) solver: Solver,
    pub(crate) law: Law,
    pub(crate) bodies: Vec<Instance>,
    pub(crate) supports: Vec<Mount>,
    pub(crate) joints: Vec<Pin>,
    pub(crate) couplings: Vec<Gear>,
    pub(crate) loops: Loops,
    /// The pairs of bodies that share a joint, in rising order.
    jointed: Vec<[usize; 2]>,
    pub(crate) probes: Vec<Gauge>,
    pub(crate) gates: Vec<Gate>,
    pub(crate) stabilization: Stabilization,
    /// The factor by which a loose tolerance in the deck lets bodies overlap further.
    laxity: f64,
    /// These repeat what the bodies say, in lists that stay in the cache.
    pub(crate) roles: Vec<Role>,
    loose: Vec<bool>,
    pub(crate) groups: Groups,
    has_groups: bool,
    /// The bodies in the order of their names.
    by_name: Vec<usize>,
    interface: Arc<Interface>,
    /// Later ones win.
    overrides: Vec<Override>,
    output: Output,
    export: Export,
    accepts_unconverged: bool,
    materials: Vec<String>,
    warnings: Vec<String>,
    /// What it was built from.
    pub(crate) source: ModelBuilder,
}

/// One body of the model. The copies of a repeated body share their form.
#[derive(Debug)]
pub(crate) struct Instance {
    pub name: String,
    pub form: Arc<Form>,
    pub start: BodyState,
    pub loads: Vec<Applied>,
    pub restraint: Option<Restraint>,
    pub touches_itself: bool,
    /// Whether it is a fixed body that a trajectory moves.
    pub carried: bool,
    /// Bodies of one group do not collide.
    group: Option<usize>,
    pub catalogue: Arc<Catalogue>,
    /// The name before `repeat` numbered it.
    family: Arc<str>,
    origin: Vec3,
}

impl Instance {
    /// The same body elsewhere, with no loads or supports.
    fn copy(&self, name: String, origin: Vec3, start: BodyState) -> Self {
        let (form, catalogue, family) = (self.form.clone(), self.catalogue.clone(), self.family.clone());
        Self { name, origin, start, form, catalogue, family, loads: Vec::new(), restraint: None, ..*self }
    }
}

/// The motion of a support. Its body's `Restraint` tells which nodes it holds.
#[derive(Debug)]
pub(crate) struct Mount {
    displacement: [Signal; 3],
}

impl Mount {
    /// In world axes. What is asked for at time zero is reached evenly over the first step.
    pub fn displacement(&self, time: f64, step: f64) -> Result<Vec3, String> {
        let wanted = Signal::vector(&self.displacement, time)?;
        if time >= step {
            Ok(wanted)
        } else {
            Ok(wanted - Signal::vector(&self.displacement, 0.0)? * (1.0 - time / step))
        }
    }
}

/// A probe.
#[derive(Debug)]
pub(crate) struct Gauge {
    pub name: String,
    pub reading: Reading,
}

#[derive(Debug)]
pub(crate) enum Reading {
    /// A body, and a point of it.
    Point(usize, Site),
    /// The force of a support.
    Reaction(usize),
    /// The coordinate and the reaction of a joint.
    Joint(usize),
}

/// What `check` prints of a body.
#[derive(Clone, Debug)]
pub struct BodyInfo<'a> {
    pub name: &'a str,
    /// "solid", "rigid" or "fixed".
    pub kind: &'static str,
    /// Its extent along its own axes; a plane has none.
    pub size: Option<Vec3>,
    /// A fixed body has none.
    pub mass: Option<f64>,
    pub nodes: usize,
    pub tetrahedra: usize,
}

impl Model {
    pub fn step(&self) -> f64 {
        self.step
    }

    /// The fewest whole steps that reach the end time.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn tolerance(&self) -> f64 {
        self.solver.tolerance
    }

    /// The relative bound on the error in time. The fixed-step method has the default, for its guards.
    pub(crate) fn accuracy(&self) -> f64 {
        self.accuracy
    }

    /// How far into a step loads are first asked for.
    pub(crate) fn first_sample(&self) -> f64 {
        self.theta.unwrap_or(1.0) * self.step
    }

    /// Whether the solver is the strongest one, so that a failure says something about the problem.
    pub(crate) fn has_default_solver(&self) -> bool {
        let default = Solver::default();
        self.solver.method == default.method && self.solver.max_iterations >= default.max_iterations
    }

    /// Whether it has the defaults of a run that began with checkpoints of format 1.
    pub fn has_first_format(&self) -> bool {
        self.source.first_format
    }

    /// Whether a run with a step that fell short counts as done.
    pub fn accepts_unconverged(&self) -> bool {
        self.accepts_unconverged
    }

    pub fn output(&self) -> &Output {
        &self.output
    }

    pub fn export(&self) -> &Export {
        &self.export
    }

    /// The names of the materials.
    pub fn materials(&self) -> &[String] {
        &self.materials
    }

    /// What was mended in its meshes, and where its elements will lock.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Six for each free rigid body, and three for each node of a solid.
    pub fn dofs(&self) -> usize {
        self.bodies().map(|body| if body.kind == "rigid" { 6 } else { 3 * body.nodes }).sum()
    }

    pub fn body_index(&self, name: &str) -> Option<usize> {
        let at = self.by_name.binary_search_by_key(&name, |&body| &self.bodies[body].name).ok()?;
        Some(self.by_name[at])
    }

    pub fn bodies(&self) -> impl ExactSizeIterator<Item = BodyInfo<'_>> {
        self.bodies.iter().map(|body| {
            let (form, mesh) = (&body.form, body.form.solid.as_ref().map(|solid| &solid.mesh));
            BodyInfo {
                name: &body.name,
                kind: match (mesh, &form.inertia) {
                    (Some(_), _) => "solid",
                    (None, Some(_)) => "rigid",
                    (None, None) => "fixed",
                },
                size: form.size(),
                mass: form.inertia.as_ref().map(|inertia| inertia.mass),
                nodes: mesh.map_or(0, |mesh| mesh.nodes.len()),
                tetrahedra: mesh.map_or(0, |mesh| mesh.tets.len()),
            }
        })
    }

    pub fn joint_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.joints.iter().map(|pin| pin.name.as_str())
    }

    /// The body, if there is one and it has unknowns.
    pub(crate) fn moving(&self, body: Option<usize>) -> Option<usize> {
        body.filter(|&body| self.bodies[body].form.inertia.is_some())
    }

    /// Whether anything in it can store elastic energy.
    pub(crate) fn is_elastic(&self) -> bool {
        self.bodies.iter().any(|body| body.form.solid.is_some())
            || self.joints.iter().any(|pin| pin.design.stiffness().max() > 0.0)
            || self.interface.compliance > 0.0
            || self.overrides.iter().any(|own| own.options.compliance.is_some_and(|compliance| compliance > 0.0))
    }

    /// The fixed bodies that trajectories move, each with its joint.
    pub(crate) fn carriers(&self) -> impl Iterator<Item = (usize, (&Pin, &Trajectory))> {
        let carrying = self.joints.iter().filter(|pin| pin.carries);
        carrying.filter_map(|pin| Some((pin.mounts[1].body?, (pin, pin.design.trajectory.as_ref()?))))
    }

    /// Whether a body is rigid and free, and has no joints.
    pub(crate) fn is_loose(&self, body: usize) -> bool {
        self.loose[body]
    }

    /// Whether both are balls, or a ball and walls.
    pub(crate) fn are_balls(&self, pair: [usize; 2]) -> bool {
        pair.iter().all(|&body| self.roles[body] != Role::Other)
    }

    /// For two different bodies, the lower index first.
    pub(crate) fn may_collide(&self, pair: [usize; 2]) -> bool {
        let [first, second] = pair.map(|body| &self.bodies[body]);
        let any_free = || first.form.inertia.is_some() || second.form.inertia.is_some();
        (self.loose[pair[0]] || self.loose[pair[1]] || (any_free() && self.jointed.binary_search(&pair).is_err()))
            && (!self.has_groups || first.group.is_none() || first.group != second.group)
    }
}
