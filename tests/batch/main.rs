//! Work that nobody watches: parameters, runs that are stopped and resumed, and sweeps.

mod folder;
mod parameters;
mod state;

use std::path::{Path, PathBuf};

fn project_file(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
