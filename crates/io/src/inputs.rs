//! Which files a deck drew on. Meshes and robots name further files, so the readers note each one as they load it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::cell::RefCell;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    pub file: String,
    pub sha256: String,
}

thread_local! {
    static JOURNAL: RefCell<Option<Vec<Input>>> = const { RefCell::new(None) };
}

/// Runs `work`, and lists the files that it loaded on this thread, in their order.
pub fn tracked<T>(work: impl FnOnce() -> T) -> (T, Vec<Input>) {
    let outer = JOURNAL.replace(Some(Vec::new()));
    let result = work();
    (result, JOURNAL.replace(outer).unwrap_or_default())
}

/// Reads a whole file, and notes it.
pub fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let bytes = std::fs::read(path)?;
    JOURNAL.with_borrow_mut(|journal| {
        journal.iter_mut().for_each(|inputs| inputs.push(Input { file: absolute(path), sha256: sha256(&bytes) }));
    });
    Ok(bytes)
}

pub fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

/// In hexadecimal, as `sha256sum` prints it.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
