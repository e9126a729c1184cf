//! The keys of supports, loads and probes.

use super::functions::{function, vector};
use super::reader::Table;
use super::schema::with;
use super::solids::region;
use flexcone_dynamics::{Load, Probe, Support};

pub(super) fn support(table: Table) -> Support {
    let table = table.only(&["name", "body", "region", "axes", "displacement"]);
    let [name, body]: [String; 2] = ["name", "body"].map(|key| table.required(key));
    let support = Support::new(&name, &body, region(&table)).displacement(vector(&table, "displacement"));
    with(support, table.optional::<String>("axes"), |support, axes| support.axes(&axes))
}

pub(super) fn load(table: Table) -> Load {
    let table = table.only(&["body", "force", "torque", "pressure", "at", "region"]);
    let (body, spread) = (table.required::<String>("body"), || table.has("region").then(|| region(&table)));
    let load = match table.one_of(&["force", "torque", "pressure"]) {
        "force" => with(Load::force(&body, vector(&table, "force")), spread(), Load::region),
        "torque" => with(Load::torque(&body, vector(&table, "torque")), spread(), Load::region),
        _ => Load::pressure(&body, region(&table), function(&table, "pressure")),
    };
    with(load, table.optional("at"), Load::at)
}

pub(super) fn probe(table: Table) -> Probe {
    let table = table.only(&["name", "body", "support", "joint", "at"]);
    let (name, kind) = (table.required::<String>("name"), table.one_of(&["body", "support", "joint"]));
    let subject: String = table.optional(kind).unwrap_or_default();
    let probe = match kind {
        "body" => Probe::body(&name, &subject),
        "support" => Probe::support(&name, &subject),
        _ => Probe::joint(&name, &subject),
    };
    with(probe, table.optional("at"), Probe::at)
}
