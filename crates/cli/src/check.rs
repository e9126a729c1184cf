//! `flexcone check`

use crate::table::{aligned, count};
use crate::{Exit, print};
use flexcone_analysis::Simulation;
use flexcone_mechanics::joint::Mobility;
use flexcone_mechanics::model::{BodyInfo, Model};
use flexcone_support::counted;
use serde_json::json;

const MOST_ROWS: usize = 200;

pub fn check(simulation: &Simulation, as_json: bool) -> Result<(), Exit> {
    warn_of(simulation.model());
    let mobility = simulation.mobility().map_err(Exit::bad_input)?;
    if as_json {
        return print(&format!("{:#}", json(simulation, &mobility)));
    }
    let jointed = simulation.model().joint_names().len() > 0;
    print((table(simulation.model()) + &if jointed { describe(&mobility) } else { String::new() }).trim_end())
}

fn describe(Mobility { freedoms, driven, redundant, indeterminate }: &Mobility) -> String {
    const SHOWN: usize = 20;
    let mut text =
        format!("Degrees of freedom, with solids counted as rigid: {freedoms}, of which drives impose {driven}.\n");
    if *redundant > 0 {
        let names: Vec<String> = indeterminate.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
        let more = if indeterminate.len() > SHOWN { " and more (see --json)" } else { "" };
        text += &format!("Redundant rows: {redundant}. The reactions of {}{more} are not unique.", names.join(", "));
    }
    text
}

pub fn warn_of(model: &Model) {
    model.warnings.iter().for_each(|warning| crate::say(&format!("warning: {warning}")));
}

fn json(simulation: &Simulation, mobility: &Mobility) -> serde_json::Value {
    let body = |BodyInfo { name, kind, size, mass, nodes, elements }| {
        let size = size.map(<[f64; 3]>::from);
        json!({ "name": name, "kind": kind, "size": size, "mass": mass, "nodes": nodes, "elements": elements, "tetrahedra": elements })
    };
    let model = simulation.model();
    let overlaps: Vec<_> =
        simulation.overlaps().iter().map(|pair| json!({ "bodies": pair.bodies, "depth": pair.depth })).collect();
    json!({
        "steps": model.steps, "dofs": model.dofs(), "bodies": model.body_infos().map(body).collect::<Vec<_>>(),
        "overlaps": overlaps, "warnings": model.warnings, "joints": model.joint_names().collect::<Vec<_>>(),
        "freedoms": mobility.freedoms, "driven": mobility.driven, "redundant_rows": mobility.redundant,
        "indeterminate": mobility.indeterminate, "memory_bytes": model.memory() as u64,
    })
}

/// Six significant digits, with no trailing zeros.
pub fn brief(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

/// The steps of a run, in words.
pub fn plan(model: &Model) -> String {
    let steps = counted(model.steps, ["step", "steps"]);
    match model.stages.len() {
        1 if model.step > 0.0 => format!("{steps} of {}", brief(model.step)),
        stages => format!("{steps} in {}", counted(stages, ["stage", "stages"])),
    }
}

/// Two significant digits.
fn size(bytes: f64) -> String {
    let rounded: f64 = format!("{bytes:.1e}").parse().unwrap_or(bytes);
    if rounded < 1e9 { format!("{} MB", brief(rounded / 1e6)) } else { format!("{} GB", brief(rounded / 1e9)) }
}

fn table(model: &Model) -> String {
    let row = |BodyInfo { name, kind, size, mass, nodes, elements }| {
        let size = size.map_or("endless".into(), |size| <[f64; 3]>::from(size).map(brief).join(" x "));
        [name.into(), kind.into(), size, mass.map_or("-".into(), brief), count(nodes), count(elements)]
    };
    let header = ["body", "kind", "size", "mass", "nodes", "elements"];
    let rows = aligned(header, model.body_infos().take(MOST_ROWS).map(row));
    let more = model.body_infos().len().saturating_sub(MOST_ROWS);
    let more = if more > 0 { format!("and {more} more bodies (see --json)\n") } else { String::new() };
    let totals = format!("The deck is valid: {} dofs, {}.\n", model.dofs(), plan(model));
    let memory = format!("A run needs roughly {} of memory.\n", size(model.memory()));
    format!("{rows}\n{more}{totals}{memory}")
}
