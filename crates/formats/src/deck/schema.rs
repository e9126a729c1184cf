//! The keys of deck format 1. Types are checked here, and values by the model's builder.

use super::conditions::{load, probe, support};
use super::contacts::add_contacts;
use super::diagnostics::Complaint;
use super::grains::{sink, source};
use super::joints::{assembly, coupling, instance, joint, named_drive};
use super::output::output;
use super::reader::{Files, Table};
use super::rigid::rigid;
use super::solids::solid;
use super::tree::Node;
use flexcone_dynamics::{Body, Export, Material, ModelBuilder, SolverOptions, suggestion};
use std::cell::RefCell;

const FORMAT: usize = 1;
pub(super) const PLACEMENT: [&str; 5] = ["position", "rotation", "velocity", "angular_velocity", "repeat"];

/// Where there are complaints, the builder holds stand-ins.
pub(super) fn read(root: &Node, files: &Files) -> (ModelBuilder, Vec<Complaint>) {
    let complaints = RefCell::new(Vec::new());
    let top = Table::top(root, files, &complaints);
    if let Some(format) = top.optional::<usize>("format").filter(|&format| format != FORMAT) {
        // Its keys may mean something else, so nothing more is said of it.
        let remedy = if format > FORMAT { "use a newer flexcone" } else { "write `format = 1`" };
        top.complain("format", &format!("this version reads format {FORMAT}, not {format}; {remedy}"));
        return (ModelBuilder::default(), complaints.into_inner());
    }
    let settings = ["format", "parameters", "gravity", "time", "solver", "contact", "materials", "output", "export"];
    let parts = ["rigid", "solid", "joint", "coupling", "drive", "assembly", "instance", "support", "load", "probe"];
    let builder = model(&top.only(&[&settings[..], &parts, &["source", "sink"]].concat()));
    (builder, complaints.into_inner())
}

fn model(top: &Table) -> ModelBuilder {
    top.expect("format", "`format = 1` on the first line");
    top.expect("time", "a [time] table with `step` and `end`");
    let time = top.table("time").only(&["step", "end", "theta", "accuracy"]);
    let (materials, assemblies) = (top.table("materials"), top.table("assembly"));
    let solving = top.table("solver");
    let mut model = ModelBuilder {
        gravity: top.optional("gravity").unwrap_or_default(),
        step: time.required("step"),
        end: time.required("end"),
        theta: time.optional("theta"),
        accuracy: time.optional("accuracy"),
        unconverged: solving.optional("unconverged"),
        solver: solver(solving),
        export: export(top.table("export")),
        materials: materials.keys().into_iter().map(|name| (name.into(), material(materials.table(name)))).collect(),
        bodies: bodies(top),
        joints: top.tables("joint").into_iter().map(joint).collect(),
        couplings: top.tables("coupling").into_iter().map(coupling).collect(),
        drives: top.tables("drive").into_iter().map(named_drive).collect(),
        assemblies: assemblies.keys().into_iter().map(|name| (name.into(), assembly(assemblies.table(name)))).collect(),
        supports: top.tables("support").into_iter().map(support).collect(),
        loads: top.tables("load").into_iter().map(load).collect(),
        probes: top.tables("probe").into_iter().map(probe).collect(),
        flows: top.tables("sink").into_iter().map(sink).chain(top.tables("source").into_iter().map(source)).collect(),
        output: output(top.table("output")),
        ..ModelBuilder::default()
    };
    add_contacts(top.table("contact"), &mut model);
    model.instances = top.tables("instance").into_iter().map(|table| instance(table, &mut model)).collect();
    model
}

fn solver(table: Table) -> SolverOptions {
    let known = ["method", "tolerance", "max_iterations", "rho", "rho_policy", "omega", "lambda", "shuffle"];
    let table = table.only(&[&known[..], &["unconverged"]].concat());
    SolverOptions {
        method: table.optional("method"),
        tolerance: table.number_or_auto("tolerance"),
        max_iterations: table.optional("max_iterations"),
        rho: table.optional("rho"),
        rho_policy: table.optional("rho_policy"),
        omega: table.optional("omega"),
        lambda: table.optional("lambda"),
        shuffle: table.optional("shuffle"),
    }
}

fn export(table: Table) -> Export {
    let table = table.only(&["steps", "every", "unconverged", "matrix_market"]);
    Export {
        steps: table.optional("steps").unwrap_or_default(),
        every: table.optional("every"),
        unconverged: table.optional("unconverged").unwrap_or_default(),
        matrix_market: table.optional("matrix_market").unwrap_or_default(),
    }
}

/// Applies a builder method if its value is given.
pub(super) fn with<T, V>(item: T, value: Option<V>, set: impl FnOnce(T, V) -> T) -> T {
    match value {
        Some(value) => set(item, value),
        None => item,
    }
}

fn material(table: Table) -> Material {
    let table = table.only(&["density", "young", "poisson", "damping", "model"]);
    let damping = table.table("damping").only(&["mass", "stiffness"]);
    let [mass, stiffness] = ["mass", "stiffness"].map(|key| damping.optional(key).unwrap_or_default());
    let material = Material::new(table.required("density")).damping(mass, stiffness);
    let material = match table.optional::<String>("model").as_deref() {
        None | Some("corotational") => material,
        Some("neo-hookean") => material.neo_hookean(),
        Some(model) => {
            let advice = suggestion(model, ["corotational", "neo-hookean"]);
            table.complain("model", &format!("there is no model `{model}`; {advice}"));
            material
        }
    };
    match table.has("young") || table.has("poisson") {
        true => material.elastic(table.required("young"), table.required("poisson")),
        false => material,
    }
}

pub(super) fn rotation(table: &Table) -> Option<([f64; 3], f64)> {
    let rotation = table.table("rotation").only(&["axis", "degrees"]);
    table.has("rotation").then(|| (rotation.required("axis"), rotation.required("degrees")))
}

pub(super) fn placed(body: Body, table: &Table) -> Body {
    let vector = |key| table.optional(key).unwrap_or_default();
    let body =
        body.position(vector("position")).velocity(vector("velocity")).angular_velocity(vector("angular_velocity"));
    let body = with(body, rotation(table), |body, (axis, degrees)| body.rotation(axis, degrees));
    repeats(table).into_iter().fold(body, |body, (count, offset)| body.repeat(count, offset))
}

pub(super) fn repeats(table: &Table) -> Vec<(usize, [f64; 3])> {
    let repeats = table.tables("repeat").into_iter().map(|repeat| repeat.only(&["count", "offset"]));
    repeats.map(|repeat| (repeat.required("count"), repeat.required("offset"))).collect()
}

pub(super) fn bodies(table: &Table) -> Vec<Body> {
    table.tables("rigid").into_iter().map(rigid).chain(table.tables("solid").into_iter().map(solid)).collect()
}
