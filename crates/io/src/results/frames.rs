//! The files of the frames, and their entries in the collection.

use super::blocks::{Blocks, FIXED};
use super::collection::Collection;
use super::grid::Grid;
use crate::disk::{self, Survives, WriteError, writing};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::path::{Path, PathBuf};

const FOLDER: &str = "frames";

/// A frame that has been written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Frame {
    time: f64,
    /// The name of each block, and the length of its file.
    parts: Vec<(String, u64)>,
}

pub(super) struct Frames {
    folder: PathBuf,
    collection: Collection,
    written: Vec<Frame>,
    /// The files that may not have reached the disk yet.
    fresh: Vec<PathBuf>,
}

fn file_name(block: &str, number: usize) -> String {
    format!("{FOLDER}/{block}_{:05}.vtu", if block == FIXED { 0 } else { number })
}

/// The files that are named as our frames are, each with its frame's number.
pub(super) fn files(results: &Path) -> Vec<(u64, PathBuf)> {
    disk::numbered_files(&results.join(FOLDER), |name| {
        let (block, number) = name.strip_suffix(".vtu")?.rsplit_once('_')?;
        disk::padded_number(number, 5).filter(|_| Blocks::is_name(block))
    })
}

impl Frames {
    /// Keeps the frames that are `written`, and removes any others. Also returns how many of the first are lost: they
    /// may have been deleted to make room, which is no reason to give up a run.
    pub fn open(folder: &Path, written: Vec<Frame>) -> Result<(Self, usize), WriteError> {
        let (mut collection, mut lost) = (Collection::new(folder), 0);
        for (number, frame) in written.iter().enumerate() {
            let is_whole = |(block, length): &(String, u64)| {
                folder.join(file_name(block, number)).metadata().is_ok_and(|file| file.len() == *length)
            };
            if frame.parts.iter().all(is_whole) { list(&mut collection, number, frame) } else { lost += 1 }
        }
        // The collection must not name a file that is gone.
        collection.publish()?;
        writing(&folder.join(FOLDER), |folder| std::fs::create_dir_all(folder))?;
        let mut later = files(folder).into_iter().filter(|(number, _)| *number >= written.len() as u64);
        later.try_for_each(|(_, file)| disk::remove(&file))?;
        Ok((Self { folder: folder.into(), collection, written, fresh: Vec::new() }, lost))
    }

    /// The files are listed only once they are all whole.
    pub fn write(&mut self, time: f64, grids: &[(&str, Option<Grid>)]) -> Result<(), WriteError> {
        let mut frame = Frame { time, parts: Vec::new() };
        for (block, grid) in grids {
            let path = self.folder.join(file_name(block, self.written.len()));
            if let Some(grid) = grid {
                disk::replace(&path, Survives::Kill, |file| grid.write(file))?;
                self.fresh.push(path.clone());
            }
            frame.parts.push((block.to_string(), writing(&path, |path| path.metadata())?.len()));
        }
        list(&mut self.collection, self.written.len(), &frame);
        self.written.push(frame);
        self.keep_up()
    }

    pub fn keep_up(&mut self) -> Result<(), WriteError> {
        self.collection.keep_up()
    }

    /// Waits until all frames are on the disk and in the collection.
    pub fn secure(&mut self) -> Result<&[Frame], WriteError> {
        for path in self.fresh.drain(..).filter(|path| disk::exists(path)) {
            writing(&path, |path| File::options().write(true).open(path)?.sync_data())?;
        }
        disk::sync_folder(&self.folder.join(FOLDER));
        self.collection.publish().map(|()| &self.written[..])
    }
}

fn list(collection: &mut Collection, number: usize, frame: &Frame) {
    for (part, (block, _)) in frame.parts.iter().enumerate() {
        collection.add(frame.time, part, block, &file_name(block, number));
    }
}
