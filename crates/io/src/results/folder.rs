//! Whose the files in a results folder are.

use super::{RESOLVED, Summary, checkpoints, collection, frames, history, problems, summary};
use crate::deck::RESOLVED_HEAD;
use crate::disk::{self, FolderError, Lock, WriteError};
use std::path::Path;

pub const SWEEP_PLAN: &str = "sweep.json";

/// The files beside the summary, and how each starts.
const HEADS: [(&str, &str); 3] =
    [(history::FILE, history::HEAD), (collection::FILE, collection::HEAD), (RESOLVED, RESOLVED_HEAD)];

/// Locks the folder, and returns the summary of the results in it, if it has any.
pub(super) fn claim(folder: &Path) -> Result<(Lock, Option<Summary>), FolderError> {
    // A refusal should not even leave a lock file.
    look_into(folder)?;
    let lock = Lock::take(folder)?;
    Ok((lock, inspect(folder)?))
}

/// [`inspect`] without the lock, which leaves what a live run is writing unjudged.
pub fn look_into(folder: &Path) -> Result<Option<Summary>, FolderError> {
    if Lock::is_held(folder) { Ok(Summary::read(folder)) } else { inspect(folder) }
}

/// Refuses a folder in which we would replace a file that we did not write. A run writes its summary first, so
/// without one nothing there is ours.
fn inspect(folder: &Path) -> Result<Option<Summary>, FolderError> {
    let plan = std::fs::read(folder.join(SWEEP_PLAN)).unwrap_or_default();
    if serde_json::from_slice::<serde_json::Value>(&plan).is_ok_and(|plan| plan["deck_text"].is_string()) {
        return Err(FolderError::Refused(format!("{} holds a sweep; choose another --out", folder.display())));
    }
    let earlier = Summary::read(folder);
    let mut named = HEADS.iter().map(|(name, head)| (folder.join(name), head)).filter(|(path, _)| disk::exists(path));
    let foreign = if earlier.is_some() {
        named.find(|(path, head)| !disk::starts_with(path, head)).map(|(path, _)| path)
    } else {
        let numbered = [frames::files, checkpoints::files, problems::files].into_iter().flat_map(|list| list(folder));
        let summary = Some(folder.join(summary::FILE)).filter(|path| disk::exists(path));
        summary.into_iter().chain(named.map(|(path, _)| path)).chain(numbered.map(|(_, path)| path)).next()
    };
    foreign.map_or(Ok(earlier), |path| Err(in_the_way(&path)))
}

pub fn in_the_way(path: &Path) -> FolderError {
    let remedy = "move it, or choose another --out";
    FolderError::Refused(format!("{} is in the way, and is not known to be flexcone's own; {remedy}", path.display()))
}

/// Removes the results in a folder, and nothing else. The summary goes last, so a kill leaves them known as ours.
pub fn clear(folder: &Path) -> Result<(), FolderError> {
    let (_lock, earlier) = claim(folder)?;
    // With no steps to its name, what a kill leaves of it is started afresh.
    earlier.into_iter().try_for_each(|earlier| summary::write(folder, &earlier.disowned().to_json()))?;
    remove_after(folder, None)?;
    HEADS.iter().try_for_each(|(name, _)| disk::remove(&folder.join(name)))?;
    frames::files(folder).iter().try_for_each(|(_, file)| disk::remove(file))?;
    Ok(disk::remove(&folder.join(summary::FILE))?)
}

/// Removes the checkpoints and problems after `step`, or all of them.
pub(super) fn remove_after(folder: &Path, step: Option<u64>) -> Result<(), WriteError> {
    let files = checkpoints::files(folder).into_iter().chain(problems::files(folder));
    files.filter(|(number, _)| Some(*number) > step).try_for_each(|(_, file)| disk::remove(&file))
}
