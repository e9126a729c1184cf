//! The contact problems that a deck exports.

use crate::disk::{self, WriteError, writing};
use crate::problems::export;
use flexcone_analysis::Simulation;
use flexcone_mechanics::step::Snapshot;
use std::path::{Path, PathBuf};

const FOLDER: &str = "problems";

/// The files that are named as our problems are, each with its step.
pub(super) fn files(results: &Path) -> Vec<(u64, PathBuf)> {
    disk::numbered_files(&results.join(FOLDER), |name| {
        let matrix = || {
            let (stem, part) = name.strip_suffix(".mtx")?.rsplit_once('-')?;
            ["M", "H", "G", "f", "w", "b", "mu"].contains(&part).then_some(stem)
        };
        disk::padded_number(name.strip_suffix(".hdf5").or_else(matrix)?.strip_prefix("step-")?, 6)
    })
}

/// The last step's problem, if the deck asks for it and it has any contacts.
pub(super) fn wanted(simulation: &Simulation) -> Option<&Snapshot> {
    simulation.snapshot().filter(|snapshot| !snapshot.islands.is_empty())
}

pub(super) fn write(results: &Path, simulation: &Simulation, snapshot: &Snapshot) -> Result<(), WriteError> {
    let (folder, step) = (results.join(FOLDER), simulation.steps_taken());
    writing(&folder, |folder| std::fs::create_dir_all(folder))?;
    let title = format!("Step {step}, to t = {}", simulation.time());
    let matrix_market = simulation.model().spec.export.matrix_market;
    writing(&folder.join(format!("step-{step:06}")), |stem| export(snapshot, stem, &title, matrix_market))
}
