use std::path::{Path, PathBuf};

/// Why a file cannot be read. The cause ends with the remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct FileError {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub cause: String,
}

impl FileError {
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.into(), line: None, cause: cause.to_string() }
    }

    pub fn on_line(path: &Path, line: usize, cause: impl ToString) -> Self {
        Self { line: Some(line), ..Self::new(path, cause) }
    }
}
