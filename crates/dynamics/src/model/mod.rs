//! The model: how users describe it, how it is checked, and its immutable form.

mod bodies;
mod builder;
mod faults;
mod parts;
mod resolve;
mod solver;

pub use builder::ModelBuilder;
pub use faults::{Fault, suggestion};
pub use parts::{Body, ContactPair, Load, Material, Mesh, Probe, Shape};
pub use solver::{Export, SolverOptions};

use crate::Vec3;
use crate::body::{BodyState, Form, Site};
use flexcone_solver::{Law, Solver};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Validated and immutable.
#[derive(Debug)]
pub struct Model {
    pub(crate) step: f64,
    pub(crate) steps: u64,
    pub(crate) theta: f64,
    pub(crate) gravity: Vec3,
    pub(crate) solver: Solver,
    pub(crate) law: Law,
    pub(crate) bodies: Vec<Instance>,
    pub(crate) probes: Vec<Gauge>,
    indices: BTreeMap<String, usize>,
    interface: Interface,
    /// Later ones win.
    overrides: Vec<Override>,
    frame_interval: Option<f64>,
    export: Export,
}

/// One body of the model. The copies of a repeated body share their form.
#[derive(Debug)]
pub(crate) struct Instance {
    pub name: String,
    pub form: Arc<Form>,
    pub start: BodyState,
    pub loads: Vec<Applied>,
    /// The name before `repeat` numbered it.
    family: String,
    material: Option<String>,
    origin: Vec3,
}

/// A load of constant direction, in world axes. With no site, it accelerates the body as a whole.
#[derive(Clone, Debug)]
pub(crate) struct Applied {
    pub force: Vec3,
    pub torque: Vec3,
    pub site: Option<Site>,
}

/// A probe on a body.
#[derive(Debug)]
pub(crate) struct Gauge {
    pub name: String,
    pub body: usize,
    pub site: Site,
}

/// How two bodies meet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interface {
    pub friction: f64,
    pub restitution: f64,
}

#[derive(Debug)]
struct Override {
    /// For each side, the bodies that it covers, in rising order.
    sides: [Vec<usize>; 2],
    friction: Option<f64>,
    restitution: Option<f64>,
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

    /// The time between frames, if the user chose one.
    pub fn frame_interval(&self) -> Option<f64> {
        self.frame_interval
    }

    pub fn export(&self) -> &Export {
        &self.export
    }

    /// Six for each free rigid body, and three for each node of a solid.
    pub fn dofs(&self) -> usize {
        self.bodies().map(|body| if body.kind == "rigid" { 6 } else { 3 * body.nodes }).sum()
    }

    pub fn body_index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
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

    /// The stiffest solid, and the tolerance at which its deformation shows in the error. Above that, the solver cannot
    /// tell how redundant contacts share their load.
    pub fn stress_tolerance(&self) -> Option<(&str, f64)> {
        let solids =
            self.bodies.iter().filter_map(|body| Some((body.name.as_str(), body.form.crossing_time_squared()?)));
        let (name, crossing) = solids.min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((name, 0.01 * crossing / (self.step * self.step)))
    }

    pub(crate) fn interface(&self, [a, b]: [usize; 2]) -> Interface {
        let covers = |rule: &&Override| {
            let holds = |side: usize, body| rule.sides[side].binary_search(&body).is_ok();
            (holds(0, a) && holds(1, b)) || (holds(0, b) && holds(1, a))
        };
        self.overrides.iter().filter(covers).fold(self.interface, |interface, rule| Interface {
            friction: rule.friction.unwrap_or(interface.friction),
            restitution: rule.restitution.unwrap_or(interface.restitution),
        })
    }
}
