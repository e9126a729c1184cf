//! The bars: `cargo bench --bench bars [-- NAME]` prints the tables of the docs.

#[path = "shared/memory.rs"]
mod memory;

use flexcone_analysis::Simulation;
use flexcone_io::{Summary, read_deck};
use memory::peak;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

fn start(deck: &str, overrides: &[String]) -> Simulation {
    Simulation::new(Arc::new(read_deck(&Path::new(env!("CARGO_MANIFEST_DIR")).join(deck), overrides).unwrap())).unwrap()
}

fn finish(mut simulation: Simulation) -> (Simulation, Summary) {
    let (mut summary, started) = (Summary::new(&simulation), Instant::now());
    for _ in 0..simulation.model().steps {
        let report = simulation.step().unwrap();
        summary.add(&simulation, &report);
    }
    summary.stepping_seconds = started.elapsed().as_secs_f64();
    (simulation, summary)
}

fn run(young: &str, step: f64, end: f64) -> (Simulation, Summary) {
    let overrides = [format!("materials.bar.young={young}"), format!("time.step={step}"), format!("time.end={end}")];
    finish(start("benches/decks/bars-stiff.toml", &overrides))
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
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

/// The best of fifteen runs, taken in turns.
fn threads() {
    println!("| E (Pa) | Seconds on one thread | On two | Ratio |\n|---|---|---|---|");
    for young in ["2e11", "1e6"] {
        let both = |_| [1, 2].map(|threads| on_threads(threads, || run(young, 0.01, 0.4).1.stepping_seconds));
        let [one, two] = (0..15).map(both).fold([f64::INFINITY; 2], |best, own| [0, 1].map(|at| own[at].min(best[at])));
        println!("| {young} | {one:.2} | {two:.2} | {:.2} |", one / two);
    }
}

/// The five layers start 0.1 mm apart, once and ten times over. The best of three runs.
fn pile() {
    println!(
        "| Bars | Contacts | Unconverged steps | Milliseconds for a step | Peak memory (MB) |\n|---|---|---|---|---|"
    );
    for times in [1, 10] {
        let once = |_| {
            let (simulation, summary) =
                finish(start("benches/decks/bar-pile.toml", &[format!("parameters.times={times}")]));
            (simulation.contact_results().len(), summary)
        };
        let (contacts, summary) =
            (0..3).map(once).min_by(|a, b| a.1.stepping_seconds.total_cmp(&b.1.stepping_seconds)).unwrap();
        let step = 1e3 * summary.stepping_seconds / summary.steps as f64;
        println!("| {} | {contacts} | {} | {step:.0} | {:.0} |", 15 * times, summary.unconverged_steps, peak() / 1e6);
    }
}

fn endurance() {
    println!("| Steps | Unconverged | Peak memory (MB) |\n|---|---|---|");
    let (mut simulation, mut unconverged) = (start("benches/decks/shaker.toml", &[]), 0);
    for step in 1..=100_000 {
        unconverged += usize::from(simulation.step().unwrap().convergence_failure.is_some());
        if [1000, 10_000, 100_000].contains(&step) {
            println!("| {step} | {unconverged} | {:.1} |", peak() / 1e6);
        }
    }
}

fn main() {
    flexcone_support::retain_freed_memory();
    let chosen = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    // The first two report the peak memory of the process, so run each on its own.
    let tables: [(&str, fn()); 5] =
        [("endurance", endurance), ("pile", pile), ("phases", phases), ("stiffness", stiffness), ("threads", threads)];
    for (name, table) in tables {
        if chosen.as_deref().is_none_or(|chosen| chosen == name) {
            on_threads(1, table);
            println!();
        }
    }
}
