//! The frames: when one is due, and its files.

use super::blocks::Blocks;
use super::collection::Collection;
use super::{WriteError, writing};
use flexcone_dynamics::Simulation;
use std::io;
use std::path::{Path, PathBuf};

const FOLDER: &str = "frames";
const DEFAULT_FRAMES: u64 = 100;

pub(super) struct Frames {
    folder: PathBuf,
    collection: Collection,
    blocks: Blocks,
    steps_per_frame: f64,
    written: usize,
    last_step: Option<u64>,
}

impl Frames {
    pub fn create(folder: &Path, simulation: &Simulation) -> Result<Self, WriteError> {
        let model = simulation.model();
        let collection = Collection::create(folder)?;
        writing(&folder.join(FOLDER), clear)?;
        let default = model.steps().div_ceil(DEFAULT_FRAMES) as f64;
        Ok(Self {
            folder: folder.into(),
            collection,
            blocks: Blocks::new(simulation),
            steps_per_frame: model.output().every.map_or(default, |every| every / model.step()).max(1.0),
            written: 0,
            last_step: None,
        })
    }

    /// A frame is due at the first step that reaches each multiple of the interval.
    pub fn is_due(&self, simulation: &Simulation) -> bool {
        simulation.steps_taken() as f64 >= self.written as f64 * self.steps_per_frame * (1.0 - 1e-12)
    }

    /// Does nothing if this step has its frame. The files are listed only once they are whole.
    pub fn write(&mut self, simulation: &Simulation) -> Result<(), WriteError> {
        if self.last_step.replace(simulation.steps_taken()) == Some(simulation.steps_taken()) {
            return Ok(());
        }
        let mut files = Vec::new();
        for (name, grid) in self.blocks.gather(simulation) {
            let file = format!("{FOLDER}/{name}_{:05}.vtu", self.written);
            writing(&self.folder.join(&file), |path| grid.write(std::fs::File::create(path)?))?;
            files.push((name, file));
        }
        self.written += 1;
        self.collection.append(simulation.time(), &files)
    }
}

/// Makes the folder, and removes the frames of an earlier run but nothing else.
fn clear(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let named = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".vtu")?.split_once('_'));
        if named
            .is_some_and(|(part, number)| Blocks::is_name(part) && number.len() >= 5 && number.parse::<u64>().is_ok())
        {
            std::fs::remove_file(path)?;
        }
    }
    Ok(())
}
