//! The fifteen bars on one thread: `cargo bench --bench bars [-- phases | stiffness]` prints the tables of the docs.

use flexcone_dynamics::Simulation;
use flexcone_formats::{Summary, read_deck};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

fn run(young: &str, step: f64, end: f64) -> (Simulation, Summary) {
    let deck = Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs/bars-stiff.toml");
    let overrides = [format!("materials.bar.young={young}"), format!("time.step={step}"), format!("time.end={end}")];
    let mut simulation = Simulation::new(Arc::new(read_deck(&deck, &overrides).unwrap())).unwrap();
    let (mut summary, started) = (Summary::new(&simulation), Instant::now());
    for _ in 0..simulation.model().steps() {
        let report = simulation.step().unwrap();
        summary.add(&simulation, &report);
    }
    summary.stepping_seconds = started.elapsed().as_secs_f64();
    (simulation, summary)
}

fn phases() {
    println!("Milliseconds for a step, over 40 steps of 0.01 s\n");
    println!("| E (Pa) | Assembly | Collision | Solver | Update | Total |\n|---|---|---|---|---|---|");
    for young in ["2e11", "1e6"] {
        let (simulation, summary) = run(young, 0.01, 0.4);
        let seconds =
            simulation.phases().named().map(|(_, seconds)| seconds).into_iter().chain([summary.stepping_seconds]);
        let cells: Vec<String> =
            seconds.map(|seconds| format!("{:.0}", 1e3 * seconds / summary.steps as f64)).collect();
        println!("| {young} | {} |", cells.join(" | "));
    }
}

fn stiffness() {
    println!("Totals over 40 steps of 0.05 s\n");
    println!(
        "| E (Pa) | Unconverged steps | Iterations | Factorizations | Deepest overlap (m) | Seconds |\n|---|---|---|---|---|---|"
    );
    for young in ["1e6", "1e7", "1e8", "1e9", "1e10", "2e11"] {
        let Summary { unconverged_steps, iterations, factorizations, largest_penetration, stepping_seconds, .. } =
            run(young, 0.05, 2.0).1;
        println!(
            "| {young} | {unconverged_steps} | {iterations} | {factorizations} | {largest_penetration:.1e} | {stepping_seconds:.1} |"
        );
    }
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let chosen = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    for (name, table) in [("phases", phases as fn()), ("stiffness", stiffness)] {
        if chosen.as_deref().is_none_or(|chosen| chosen == name) {
            table();
            println!();
        }
    }
}
