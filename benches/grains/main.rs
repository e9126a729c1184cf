//! The experiments of docs/grains.md and docs/comparisons.md: `cargo bench --bench grains [-- NAME...]` prints their tables.

mod convergence;
mod flows;
#[path = "../shared/memory.rs"]
mod memory;
mod scale;

use flexcone_analysis::Simulation;
use flexcone_io::read_deck;
use flexcone_mechanics::report::Report;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// A simulation, and the history of its steps so far.
struct Run {
    simulation: Simulation,
    rows: Vec<Vec<f64>>,
    unconverged: usize,
    most_contacts: usize,
    seconds: f64,
}

impl Run {
    fn start(deck: &str, overrides: &[&str]) -> Self {
        let overrides: Vec<String> =
            ["time.theta=1"].iter().chain(overrides).map(|&assignment| assignment.into()).collect();
        let model = read_deck(&Path::new(env!("CARGO_MANIFEST_DIR")).join(deck), &overrides).unwrap();
        Self {
            simulation: Simulation::new(Arc::new(model)).unwrap(),
            rows: Vec::new(),
            unconverged: 0,
            most_contacts: 0,
            seconds: 0.0,
        }
    }

    fn whole(deck: &str, overrides: &[&str]) -> Self {
        let mut run = Self::start(deck, overrides);
        (0..run.simulation.model().steps).for_each(|_| _ = run.step());
        run
    }

    fn step(&mut self) -> Report {
        let started = Instant::now();
        let report = self.simulation.step().unwrap();
        self.seconds += started.elapsed().as_secs_f64();
        self.unconverged += usize::from(report.convergence_failure.is_some());
        self.most_contacts = self.most_contacts.max(self.simulation.contact_results().len());
        self.rows.push(self.simulation.history_row().to_vec());
        report
    }

    /// A column of the history, from a time on.
    fn since(&self, column: &str, time: f64) -> Vec<f64> {
        let at = self.simulation.history_columns().iter().position(|name| name == column).unwrap();
        self.rows.iter().filter(|row| row[0] >= time).map(|row| row[at]).collect()
    }

    fn last(&self, column: &str) -> f64 {
        self.since(column, 0.0)[self.rows.len() - 1]
    }

    fn mean(&self, column: &str, since: f64) -> f64 {
        let values = self.since(column, since);
        values.iter().sum::<f64>() / values.len() as f64
    }

    fn highest(&self, column: &str) -> f64 {
        self.since(column, 0.0).into_iter().fold(f64::NEG_INFINITY, f64::max)
    }
}

fn header(columns: &[&str]) {
    println!("| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let experiments: [(&str, fn()); 9] = [
        // These two report the peak memory of the process, so run each on its own.
        ("pebbles", scale::pebbles),
        ("crystal", scale::crystal),
        ("packing", convergence::packing),
        ("wrecking", convergence::wrecking),
        ("cylinder", convergence::cylinder),
        ("filling", flows::filling),
        ("compaction", flows::compaction),
        ("scaling", flows::scaling),
        ("hopper", flows::hopper),
    ];
    for (name, experiment) in experiments {
        if chosen.is_empty() || chosen.iter().any(|choice| choice == name) {
            on_threads(1, experiment);
            println!();
        }
    }
}
