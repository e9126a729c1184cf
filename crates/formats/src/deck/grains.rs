//! The keys of fills, sources and sinks.

use super::reader::Table;
use super::schema::with;
use flexcone_dynamics::{Fill, Flow, Zone};

fn zone(parent: &Table) -> Zone {
    parent.expect("region", "a box { min, max } or an upright cylinder { base, radius, height }");
    let table = parent.table("region").only(&["min", "max", "base", "radius", "height"]);
    if ["base", "radius", "height"].iter().all(|key| !table.has(key)) {
        return Zone::cuboid(table.required("min"), table.required("max"));
    }
    for key in ["min", "max"].into_iter().filter(|key| table.has(key)) {
        table.complain(key, "belongs to a box, and this is a cylinder; remove it");
    }
    Zone::cylinder(table.required("base"), table.required("radius"), table.required("height"))
}

pub(super) fn fill(table: Table) -> Fill {
    let table = table.only(&["count", "region", "spare", "scale", "grading", "seed"]);
    let spare = table.optional("spare");
    let fill = match spare.is_none() || table.has("count") || table.has("region") {
        true => Fill::new(zone(&table), table.required("count")).spare(spare.unwrap_or(0)),
        false => Fill::spares(spare.unwrap_or(0)),
    };
    if table.has("scale") {
        table.one_of(&["scale", "grading"]);
    }
    let fill = with(fill, table.optional::<[f64; 2]>("scale"), |fill, [low, high]| fill.scale(low, high));
    let fill = with(fill, table.optional::<Vec<[f64; 2]>>("grading"), |fill, curve| fill.grading(&curve));
    with(fill, table.optional::<usize>("seed"), |fill, seed| fill.seed(seed as u64))
}

pub(super) fn sink(table: Table) -> Flow {
    let table = table.only(&["name", "region", "body", "open"]);
    let sink = Flow::sink(&table.required::<String>("name"), zone(&table));
    opened(with(sink, table.optional::<String>("body"), |sink, body| sink.only(&body)), &table)
}

pub(super) fn source(table: Table) -> Flow {
    let table = table.only(&["name", "region", "body", "rate", "velocity", "open"]);
    let [name, body] = ["name", "body"].map(|key| table.required::<String>(key));
    let source = Flow::source(&name, zone(&table), &body, table.required("rate"));
    opened(with(source, table.optional("velocity"), Flow::velocity), &table)
}

fn opened(flow: Flow, table: &Table) -> Flow {
    with(flow, table.optional::<[f64; 2]>("open"), |flow, [from, to]| flow.open(from, to))
}
