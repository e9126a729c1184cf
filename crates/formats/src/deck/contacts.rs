//! The keys of `[contact]` and its pairs.

use super::reader::Table;
use flexcone_dynamics::{ContactOptions, ContactPair, ModelBuilder};

const OPTIONS: [&str; 6] = ["friction", "restitution", "rolling_resistance", "cohesion", "compliance", "damping"];

pub(super) fn add_contacts(table: Table, model: &mut ModelBuilder) {
    let table = table.only(&[&OPTIONS[..], &["law", "stabilization", "recovery_speed", "pair"]].concat());
    model.contact = options(&table);
    model.law = table.optional("law");
    model.stabilization = table.optional("stabilization");
    model.recovery_speed = table.optional("recovery_speed");
    model.pairs = table.tables("pair").into_iter().map(pair).collect();
}

fn options(table: &Table) -> ContactOptions {
    let [friction, restitution, rolling_resistance, cohesion, compliance, damping] =
        OPTIONS.map(|key| table.optional(key));
    ContactOptions { friction, restitution, rolling_resistance, cohesion, compliance, damping }
}

fn pair(table: Table) -> ContactPair {
    let table = table.only(&[&["bodies", "materials"][..], &OPTIONS].concat());
    let of_bodies = table.one_of(&["bodies", "materials"]) == "bodies";
    let [first, second]: [String; 2] =
        table.optional(if of_bodies { "bodies" } else { "materials" }).unwrap_or_default();
    let pair = if of_bodies { ContactPair::bodies(&first, &second) } else { ContactPair::materials(&first, &second) };
    options(&table).given_to(pair)
}
