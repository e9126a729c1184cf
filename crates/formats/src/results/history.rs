//! `history.csv`

use super::{WriteError, writing};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

pub(super) struct History {
    path: PathBuf,
    file: File,
}

impl History {
    pub fn create(folder: &Path, columns: &[String]) -> Result<Self, WriteError> {
        let path = folder.join("history.csv");
        let mut history = Self { file: writing(&path, |path| File::create(path))?, path };
        let quoted = |name: &String| {
            if name.contains([',', '"']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.clone() }
        };
        history.write_line(columns.iter().map(quoted))?;
        Ok(history)
    }

    pub fn append(&mut self, values: &[f64]) -> Result<(), WriteError> {
        self.write_line(values.iter().map(|&value| exact(value)))
    }

    /// One write for each line, so that a reader never sees half of one.
    fn write_line(&mut self, fields: impl Iterator<Item = String>) -> Result<(), WriteError> {
        let line = fields.collect::<Vec<_>>().join(",") + "\n";
        writing(&self.path, |_| self.file.write_all(line.as_bytes()))
    }
}

/// The shortest text that reads back as the same number.
pub(super) fn exact(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1e-4..1e15 => value.to_string(),
        _ => format!("{value:e}"),
    }
}
