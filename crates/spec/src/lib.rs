//! A model as users describe it, before any check. Decks and the library's builder both fill it.
//!
//! Each field is the deck key of its name, and its comment is the key's description in the JSON Schema. A `title`
//! completes "must be" in messages. What serde skips has no key: it was read from a file, or made in code.

mod body;
mod conditions;
mod contact;
mod faults;
mod formula;
mod function;
mod grains;
mod joint;
mod joint_type;
pub mod schema;
mod settings;
mod shape;
mod stage;
mod structure;

pub use body::{
    Body, Damping, Element, Insert, ListedSet, Material, MaterialModel, Mesh, MeshSource, Preload, Region, Rigid, Solid,
};
pub use conditions::{Action, Cylinder, Load, Probe, Subject, Support, Tie};
pub use contact::{Contact, ContactLaw, ContactPair, Sides};
pub use faults::{Checker, Fault, alike, suggestion};
pub use formula::{Enclosure, Expression, FormulaError, Interval, Line, Parameters};
pub use function::{Column, Function, Points, Table, TimeColumn};
pub use grains::{Fill, Flow, Sink, Source, Zone};
pub use joint::{Assembly, Command, Compliance, Coupling, Directional, Drive, Instance, InstanceOf, Joint};
pub use joint::{Bearing, Initial, JointDrive, JointInitial, Parts, Robot, Spring};
pub use joint_type::{ABOUT, ALONG, JointType};
pub use settings::{Export, Field, Output, Solver, Spheres, Time, Tolerance};
pub use shape::{Placement, Repeat, Rotation, Shape, ShapeType};
pub use stage::Stage;
pub use structure::{Beam, BeamMesh, BeamSource, Section, Shell, ShellMesh, ShellSource};

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Spec {
    /// The version of the deck's format
    #[schemars(title = "`format = 1` on the first line")]
    pub format: usize,
    /// Numbers that formulas may use, and that sweeps vary
    #[serde(default)]
    pub parameters: Parameters,
    /// An acceleration
    #[serde(default)]
    pub gravity: [f64; 3],
    pub time: Option<Time>,
    /// Analyses that follow each other, in place of [time]
    #[serde(default)]
    pub stage: Vec<Stage>,
    #[serde(default)]
    pub solver: Solver,
    #[serde(default)]
    pub contact: Contact,
    /// Materials by name
    #[serde(default)]
    pub materials: Named<Material>,
    #[serde(default)]
    pub output: Output,
    #[serde(default)]
    pub export: Export,
    #[serde(flatten)]
    pub parts: Parts,
    /// Drives of joints, by name
    #[serde(default)]
    pub drive: Vec<JointDrive>,
    /// Coordinates and rates of joints at time zero, by name
    #[serde(default)]
    pub initial: Vec<JointInitial>,
    /// Parts in axes of their own, by name
    #[serde(default)]
    pub assembly: Named<Assembly>,
    /// Placed assemblies and robots
    #[serde(default)]
    pub instance: Vec<Instance>,
    /// Held regions of solids, beams and shells
    #[serde(default)]
    pub support: Vec<Support>,
    /// Bonded surfaces
    #[serde(default)]
    pub tie: Vec<Tie>,
    /// Forces, torques and pressures
    #[serde(default)]
    pub load: Vec<Load>,
    /// What the history follows
    #[serde(default)]
    pub probe: Vec<Probe>,
    /// Where bodies leave
    #[serde(default)]
    pub sink: Vec<Flow<Sink>>,
    /// Where spare bodies enter
    #[serde(default)]
    pub source: Vec<Flow<Source>>,
    /// The folder that the deck was written in. A file that is not found from the deck's own is sought from there
    pub written_in: Option<std::path::PathBuf>,
    /// What reading its files had to say.
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl Spec {
    /// The time at which the run ends, as stated.
    pub fn end(&self) -> f64 {
        self.stage.iter().filter_map(Stage::end).chain(self.time.iter().map(|time| time.end)).fold(0.0, f64::max)
    }
}

/// A table whose keys are the user's, in their order.
pub type Named<T> = indexmap::IndexMap<String, T>;

/// The names of a choice, for the schema.
fn names<T>(named: &[(&'static str, T)]) -> Vec<&'static str> {
    named.iter().map(|(name, _)| *name).collect()
}
