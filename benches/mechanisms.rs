//! The arm and the forklifts on one thread: `cargo bench --bench mechanisms [-- arm | fleet]` prints the tables of the docs.

use flexcone_analysis::Simulation;
use flexcone_cone::{Preset, Set, Solver, WarmStart, Workspace};
use flexcone_io::{parse_deck, read_deck};
use flexcone_mechanics::model::Model;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

fn deck(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(name)
}

/// The paper's scheme, and one more override.
fn fixed(further: String) -> [String; 3] {
    ["time.theta=1".into(), "solver.tolerance=1e-6".into(), further]
}

fn start(model: Model) -> Simulation {
    Simulation::new(Arc::new(model)).unwrap()
}

/// The median and the largest.
fn spread(mut counts: Vec<usize>) -> String {
    counts.sort_unstable();
    format!("{} | {}", counts[counts.len() / 2], counts[counts.len() - 1])
}

fn arm() {
    let text = std::fs::read_to_string(deck("robot-arm.toml")).unwrap();
    let without_boxes: Vec<&str> = text.split("\n\n").filter(|table| !table.contains("name = \"box\"")).collect();
    let methods = [("auto", 1e-3), ("p-admm", 1e-3), ("auto", 1e-6), ("p-admm", 1e-6)];
    let (mut gap, mut cold) = (0.0_f64, methods.map(|_| Vec::new()));
    println!("| Count | Median | Largest |\n|---|---|---|");
    for (label, text) in [("Without the boxes", without_boxes.join("\n\n")), ("With the boxes", text.clone())] {
        let mut simulation = start(parse_deck(Path::new("arm"), &text, &fixed("export.every=1".into())).unwrap());
        let (mut iterations, mut factorizations) = (Vec::new(), Vec::new());
        for _ in 0..simulation.model().steps {
            let report = simulation.step().unwrap();
            assert!(report.convergence_failure.is_none());
            iterations.push(report.iterations);
            factorizations.push(report.factorizations);
            gap = simulation.joints().map(|joint| joint.gap).fold(gap, f64::max);
            for (problem, _) in &simulation.snapshot().unwrap().islands {
                let joints = problem.constraints.iter().filter(|row| row.set == Set::Bilateral).count();
                for (&(name, tolerance), counts) in
                    methods.iter().zip(&mut cold).filter(|_| (1..problem.constraints.len()).contains(&joints))
                {
                    let solver = Solver { method: Preset::named(name).unwrap().method, tolerance, ..Solver::default() };
                    counts.push(
                        solver.solve(problem, &WarmStart::default(), &mut Workspace::default()).unwrap().iterations,
                    );
                }
            }
        }
        println!("| {label}: iterations in a step | {} |", spread(iterations));
        println!("| {label}: factorizations in a step | {} |", spread(factorizations));
    }
    for ((name, tolerance), counts) in methods.iter().zip(cold) {
        println!("| The arm among boxes: one solve from nothing by `{name}` to {tolerance:e} | {} |", spread(counts));
    }
    println!("\nThe widest gap of any joint is {gap:.1e}");
}

fn fleet() {
    println!("| Trucks | Steps | Contacts | Milliseconds for a step | For each truck |\n|---|---|---|---|---|");
    for (side, steps) in [(1, 1400), (1, 10), (20, 10), (40, 10)] {
        let rows = format!(
            "instance.truck.repeat=[{{ count = {side}, offset = [0, 6, 0] }}, {{ count = {side}, offset = [10, 0, 0] }}]"
        );
        let mut simulation = start(read_deck(&deck("forklift.toml"), &fixed(rows)).unwrap());
        let started = Instant::now();
        (0..steps).for_each(|_| assert!(simulation.step().unwrap().convergence_failure.is_none()));
        let (trucks, each) = (side * side, 1e3 * started.elapsed().as_secs_f64() / f64::from(steps));
        println!(
            "| {trucks} | {steps} | {} | {each:.1} | {:.2} |",
            simulation.contact_results().len(),
            each / f64::from(trucks)
        );
    }
}

fn main() {
    flexcone_support::retain_freed_memory();
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (name, bench) in [("arm", arm as fn()), ("fleet", fleet)] {
        if chosen.is_empty() || chosen.iter().any(|choice| choice == name) {
            pool.install(bench);
        }
    }
}
