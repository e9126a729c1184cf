//! The contact problems that a deck exports.

use super::{WriteError, writing};
use crate::problems::export;
use flexcone_dynamics::Simulation;
use std::io;
use std::path::Path;

const FOLDER: &str = "problems";

/// Removes the problems of an earlier run, and nothing else.
pub(super) fn clear(results: &Path) -> Result<(), WriteError> {
    let is_ours = |name: &str| {
        let rest = name.strip_prefix("step-").map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let parts = ["M", "H", "G", "f", "w", "b", "mu"];
        rest.is_some_and(|rest| rest == ".hdf5" || parts.iter().any(|part| rest == format!("-{part}.mtx")))
    };
    writing(&results.join(FOLDER), |folder| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().collect::<io::Result<Vec<_>>>()?;
        let mut ours = entries.iter().filter(|entry| entry.file_name().to_str().is_some_and(is_ours));
        ours.try_for_each(|entry| std::fs::remove_file(entry.path()))
    })
}

/// Writes the last step's problem, if the deck asks for it and it has any contacts.
pub(super) fn write(results: &Path, simulation: &Simulation) -> Result<(), WriteError> {
    let Some(snapshot) = simulation.snapshot().filter(|snapshot| !snapshot.islands.is_empty()) else { return Ok(()) };
    let (folder, step) = (results.join(FOLDER), simulation.steps_taken());
    writing(&folder, |folder| std::fs::create_dir_all(folder))?;
    let title = format!("Step {step}, to t = {}", simulation.time());
    let matrix_market = simulation.model().export().matrix_market;
    writing(&folder.join(format!("step-{step:06}")), |stem| export(snapshot, stem, &title, matrix_market))
}
