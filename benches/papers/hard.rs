//! Steps exported from stacks, walls and stiff solids, each solved from nothing to FCLIB's 1e-8.

use crate::{output, project_path, solver};
use flexcone_analysis::Simulation;
use flexcone_io::problems::{Fclib, export};
use flexcone_io::read_deck;
use std::sync::Arc;

const BARS: &[&str] = &["time.step=0.01", "time.end=0.4", "export.every=5"];
const DECKS: [(&str, &[&str]); 6] = [
    ("benches/decks/box-stack.toml", &[]),
    ("benches/decks/wall.toml", &[]),
    ("benches/decks/tower.toml", &[]),
    ("benches/decks/groove.toml", &[]),
    ("benches/decks/steel-stack.toml", &[]),
    ("benches/decks/bars-stiff.toml", BARS),
];

pub fn run() {
    std::fs::create_dir_all(output("hard")).unwrap();
    println!("| Deck | Most contacts | Solved | Median seconds | Most seconds |\n|---|---|---|---|---|");
    for (deck, overrides) in DECKS {
        let overrides: Vec<String> = overrides.iter().map(|&assignment| assignment.into()).collect();
        let path = project_path(deck);
        let mut simulation = Simulation::new(Arc::new(read_deck(&path, &overrides).unwrap())).unwrap();
        let (mut contacts, mut solved, mut seconds) = (0, 0, Vec::new());
        for step in 1..=simulation.model().steps {
            simulation.step().unwrap();
            let Some(snapshot) = simulation.snapshot().filter(|snapshot| !snapshot.islands.is_empty()) else {
                continue;
            };
            let stem = output(&format!("hard/{}-{step:03}", path.file_stem().unwrap().display()));
            export(snapshot, &stem, deck, false).unwrap();
            let file = Fclib::read(&stem.with_added_extension("hdf5")).unwrap();
            let outcome = file.problem.solve(&solver("auto", 20_000), None).unwrap();
            (contacts, solved) = (contacts.max(file.contacts), solved + usize::from(outcome.converged));
            seconds.push(outcome.seconds);
        }
        seconds.sort_by(f64::total_cmp);
        let (count, median) = (seconds.len(), seconds[seconds.len() / 2]);
        println!("| `{deck}` | {contacts} | {solved} of {count} | {median:.3} | {:.3} |", seconds[count - 1]);
    }
}
