//! The results folder, written as the run goes. Every file is whole after each call.

mod blocks;
mod collection;
mod frames;
mod grid;
mod history;
mod outlines;
mod problems;
mod summary;

pub use summary::Summary;

use flexcone_dynamics::Simulation;
use frames::Frames;
use history::History;
use std::path::{Path, PathBuf};

/// A file that could not be written.
#[derive(Debug)]
pub struct WriteError {
    path: PathBuf,
    source: std::io::Error,
}

impl std::fmt::Display for WriteError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "cannot write {}: {}; check the space and the permissions, or choose another --out",
            self.path.display(),
            self.source
        )
    }
}

impl std::error::Error for WriteError {}

/// Names the file in the error of an operation on it.
pub(crate) fn writing<T>(path: &Path, operation: impl FnOnce(&Path) -> std::io::Result<T>) -> Result<T, WriteError> {
    operation(path).map_err(|source| WriteError { path: path.into(), source })
}

pub struct Results {
    folder: PathBuf,
    history: History,
    frames: Frames,
}

impl Results {
    /// Replaces any earlier results in `folder`, and records time zero.
    pub fn create(folder: &Path, simulation: &Simulation) -> Result<Self, WriteError> {
        writing(folder, |folder| std::fs::create_dir_all(folder))?;
        Summary::new(simulation).write(folder)?;
        problems::clear(folder)?;
        let history = History::create(folder, &simulation.history_columns())?;
        let mut results = Self { folder: folder.into(), history, frames: Frames::create(folder, simulation)? };
        results.record(simulation)?;
        Ok(results)
    }

    /// Adds the history's row, and a frame and the step's problem if they are due.
    pub fn record(&mut self, simulation: &Simulation) -> Result<(), WriteError> {
        self.history.append(&simulation.history_row())?;
        problems::write(&self.folder, simulation)?;
        if self.frames.is_due(simulation) { self.frames.write(simulation) } else { Ok(()) }
    }

    /// Adds a frame of the last state, however the run ended, and the summary.
    pub fn finish(mut self, simulation: &Simulation, summary: &Summary) -> Result<(), WriteError> {
        self.frames.write(simulation)?;
        summary.write(&self.folder)
    }
}
