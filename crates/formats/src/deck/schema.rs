//! The keys of deck format 1. Types are checked here, and values by the model's builder.

use super::diagnostics::Complaint;
use super::reader::Table;
use super::tree::Node;
use flexcone_dynamics::{
    Body, ContactPair, Export, Load, Material, Mesh, ModelBuilder, Probe, Shape, SolverOptions, suggestion,
};
use std::cell::RefCell;

const FORMAT: usize = 1;
const PLACEMENT: [&str; 5] = ["position", "rotation", "velocity", "angular_velocity", "repeat"];

pub(super) fn read(root: &Node) -> Result<ModelBuilder, Vec<Complaint>> {
    let complaints = RefCell::new(Vec::new());
    let top = Table::top(root, &complaints);
    if let Some(format) = top.optional::<usize>("format").filter(|&format| format != FORMAT) {
        // Its keys may mean something else, so nothing more is said of it.
        let remedy = if format > FORMAT { "use a newer flexcone" } else { "write `format = 1`" };
        top.complain("format", &format!("this version reads format {FORMAT}, not {format}; {remedy}"));
        return Err(complaints.into_inner());
    }
    let known = [
        "format",
        "gravity",
        "time",
        "solver",
        "contact",
        "materials",
        "rigid",
        "solid",
        "load",
        "probe",
        "output",
        "export",
    ];
    let builder = model(&top.only(&known, &["support", "joint"]));
    let complaints = complaints.into_inner();
    if complaints.is_empty() { Ok(builder) } else { Err(complaints) }
}

fn model(top: &Table) -> ModelBuilder {
    top.expect("format", "`format = 1` on the first line");
    top.expect("time", "a [time] table with `step` and `end`");
    let time = top.table("time").only(&["step", "end", "theta"], &[]);
    let contact = top.table("contact").only(&["friction", "restitution", "law", "pair"], &[]);
    let materials = top.table("materials");
    ModelBuilder {
        gravity: top.optional("gravity").unwrap_or_default(),
        step: time.required("step"),
        end: time.required("end"),
        theta: time.optional("theta"),
        solver: solver(top.table("solver")),
        export: export(top.table("export")),
        friction: contact.optional("friction").unwrap_or_default(),
        restitution: contact.optional("restitution").unwrap_or_default(),
        law: contact.optional("law"),
        pairs: contact.tables("pair").into_iter().map(pair).collect(),
        materials: materials.keys().into_iter().map(|name| (name.into(), material(materials.table(name)))).collect(),
        bodies: top.tables("rigid").into_iter().map(rigid).chain(top.tables("solid").into_iter().map(solid)).collect(),
        loads: top.tables("load").into_iter().map(load).collect(),
        probes: top.tables("probe").into_iter().map(probe).collect(),
        frame_interval: top.table("output").only(&["every"], &[]).optional("every"),
    }
}

fn solver(table: Table) -> SolverOptions {
    let known = ["method", "tolerance", "max_iterations", "rho", "rho_policy", "omega", "lambda", "shuffle"];
    let table = table.only(&known, &[]);
    SolverOptions {
        method: table.optional("method"),
        tolerance: table.optional("tolerance"),
        max_iterations: table.optional("max_iterations"),
        rho: table.optional("rho"),
        rho_policy: table.optional("rho_policy"),
        omega: table.optional("omega"),
        lambda: table.optional("lambda"),
        shuffle: table.optional("shuffle"),
    }
}

fn export(table: Table) -> Export {
    let table = table.only(&["steps", "every", "unconverged", "matrix_market"], &[]);
    Export {
        steps: table.optional("steps").unwrap_or_default(),
        every: table.optional("every"),
        unconverged: table.optional("unconverged").unwrap_or_default(),
        matrix_market: table.optional("matrix_market").unwrap_or_default(),
    }
}

/// Applies a builder method if its value is given.
fn with<T, V>(item: T, value: Option<V>, set: impl FnOnce(T, V) -> T) -> T {
    match value {
        Some(value) => set(item, value),
        None => item,
    }
}

fn pair(table: Table) -> ContactPair {
    let table = table.only(&["bodies", "materials", "friction", "restitution"], &[]);
    let of_bodies = table.either("bodies", "materials");
    let [first, second]: [String; 2] =
        table.optional(if of_bodies { "bodies" } else { "materials" }).unwrap_or_default();
    let pair = if of_bodies { ContactPair::bodies(&first, &second) } else { ContactPair::materials(&first, &second) };
    let pair = with(pair, table.optional("friction"), ContactPair::friction);
    with(pair, table.optional("restitution"), ContactPair::restitution)
}

fn material(table: Table) -> Material {
    let table = table.only(&["density", "young", "poisson", "damping", "model"], &[]);
    if let Some(model) = table.optional::<String>("model").filter(|model| model != "corotational") {
        table.complain("model", &format!("this version has no model `{model}`; use \"corotational\""));
    }
    let damping = table.table("damping").only(&["mass", "stiffness"], &[]);
    let [mass, stiffness] = ["mass", "stiffness"].map(|key| damping.optional(key).unwrap_or_default());
    let material = Material::new(table.required("density")).damping(mass, stiffness);
    match table.has("young") || table.has("poisson") {
        true => material.elastic(table.required("young"), table.required("poisson")),
        false => material,
    }
}

fn rigid(table: Table) -> Body {
    let table = table.only(&[&["name", "shape", "material", "mass", "fixed"][..], &PLACEMENT].concat(), &["shapes"]);
    table.expect("shape", "one such as { type = \"sphere\", radius = 0.1 }");
    let body = Body::rigid(&table.required::<String>("name"), shape(table.table("shape")));
    let body = with(body, table.optional::<String>("material"), |body, name| body.material(&name));
    let body = with(body, table.optional("mass"), Body::mass);
    placed(if table.optional("fixed") == Some(true) { body.fixed() } else { body }, &table)
}

fn shape(table: Table) -> Shape {
    const KINDS: [(&str, &str); 3] = [("plane", "normal"), ("sphere", "radius"), ("box", "size")];
    let kind: Option<String> = table.optional("type");
    let Some(&(kind, key)) = KINDS.iter().find(|(known, _)| Some(*known) == kind.as_deref()) else {
        match kind {
            Some(kind) => table.complain(
                "type",
                &format!("this version has no shape `{kind}`; {}", suggestion(&kind, KINDS.map(|kind| kind.0))),
            ),
            None => table
                .only(&["type", "normal", "radius", "size", "position", "rotation"], &[])
                .expect("type", "\"plane\", \"sphere\" or \"box\""),
        }
        return Shape::sphere(0.0);
    };
    let table = table.only(&["type", key, "position", "rotation"], &[]);
    let shape = match kind {
        "plane" => Shape::plane(table.required(key)),
        "sphere" => Shape::sphere(table.required(key)),
        _ => Shape::cuboid(table.required(key)),
    };
    let shape = with(shape, table.optional("position"), Shape::position);
    with(shape, rotation(&table), |shape, (axis, degrees)| shape.rotation(axis, degrees))
}

fn solid(table: Table) -> Body {
    let table = table.only(&[&["name", "material", "mesh", "order"][..], &PLACEMENT].concat(), &[]);
    if table.optional::<usize>("order").is_some_and(|order| order != 1) {
        table.complain("order", "this version has linear tetrahedra only; use 1");
    }
    table.expect("mesh", "one such as { box = [0.3, 0.04, 0.04], cells = [12, 3, 3] }");
    let mesh = table.table("mesh").only(&["box", "cells"], &["file", "scale"]);
    let mesh = Mesh::cuboid(mesh.required("box"), mesh.required("cells"));
    placed(Body::solid(&table.required::<String>("name"), mesh, &table.required::<String>("material")), &table)
}

fn rotation(table: &Table) -> Option<([f64; 3], f64)> {
    let rotation = table.table("rotation").only(&["axis", "degrees"], &[]);
    table.has("rotation").then(|| (rotation.required("axis"), rotation.required("degrees")))
}

fn placed(body: Body, table: &Table) -> Body {
    let vector = |key| table.optional(key).unwrap_or_default();
    let body =
        body.position(vector("position")).velocity(vector("velocity")).angular_velocity(vector("angular_velocity"));
    let body = with(body, rotation(table), |body, (axis, degrees)| body.rotation(axis, degrees));
    table.tables("repeat").into_iter().fold(body, |body, repeat| {
        let repeat = repeat.only(&["count", "offset"], &[]);
        body.repeat(repeat.required("count"), repeat.required("offset"))
    })
}

fn load(table: Table) -> Load {
    let table = table.only(&["body", "force", "torque", "at"], &["pressure", "region"]);
    let body: String = table.required("body");
    let load = match table.either("force", "torque") {
        true => Load::force(&body, table.optional("force").unwrap_or_default()),
        false => Load::torque(&body, table.required("torque")),
    };
    with(load, table.optional("at"), Load::at)
}

fn probe(table: Table) -> Probe {
    let table = table.only(&["name", "body", "at"], &["joint", "support"]);
    with(
        Probe::body(&table.required::<String>("name"), &table.required::<String>("body")),
        table.optional("at"),
        Probe::at,
    )
}
