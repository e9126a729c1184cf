//! The experiments of docs/comparisons.md: `cargo bench --bench papers [-- tasora | heyn | hard]`.
//! Each prints its table, and writes its plots and problems under `results/papers`.

mod hard;
mod heyn;
mod tasora;

use flexcone_batch::comparison::{Axis, Curve, Plot};
use flexcone_cone::{Outcome, Preset, Solver};
use std::path::{Path, PathBuf};

fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn output(name: &str) -> PathBuf {
    let folder = project_path("results/papers");
    std::fs::create_dir_all(&folder).unwrap();
    folder.join(name)
}

fn solver(name: &str, max_iterations: usize) -> Solver {
    Solver { method: Preset::named(name).unwrap().method, tolerance: 1e-8, max_iterations, ..Solver::default() }
}

fn plot(file: &str, title: &str, runs: &[(&str, Outcome)]) {
    let curve = |(name, outcome): &(&str, Outcome)| Curve::of_history(name, &outcome.history, |at| at.iteration as f64);
    let curves = runs.iter().map(curve).collect();
    Plot { title, x: Axis::Log("iterations"), y: Axis::Log("least error so far"), curves }
        .write(&output(file))
        .unwrap();
}

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let experiments: [(&str, fn()); 3] = [("tasora", tasora::run), ("heyn", heyn::run), ("hard", hard::run)];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (name, experiment) in experiments {
        if chosen.is_empty() || chosen.iter().any(|choice| choice == name) {
            pool.install(experiment);
            println!();
        }
    }
}
