//! `results.pvd`: ParaView's list of the frames and their times.

use super::history::exact;
use super::{WriteError, writing};
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const HEAD: &str = "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n";
const TAIL: &str = "</Collection>\n</VTKFile>\n";

pub(super) struct Collection {
    path: PathBuf,
    file: File,
}

impl Collection {
    pub fn create(folder: &Path) -> Result<Self, WriteError> {
        let path = folder.join("results.pvd");
        let mut file = writing(&path, |path| File::create(path))?;
        writing(&path, |_| file.write_all([HEAD, TAIL].concat().as_bytes()))?;
        Ok(Self { path, file })
    }

    /// Lists the parts of one frame, each by its name and file. One write replaces the closing tags and renews them.
    pub fn append(&mut self, time: f64, parts: &[(&str, String)]) -> Result<(), WriteError> {
        let entry = |(part, (name, file)): (usize, &(&str, String))| {
            format!("<DataSet timestep=\"{}\" part=\"{part}\" name=\"{name}\" file=\"{file}\"/>\n", exact(time))
        };
        let text = parts.iter().enumerate().map(entry).collect::<String>() + TAIL;
        writing(&self.path, |_| {
            self.file.seek(SeekFrom::End(-(TAIL.len() as i64)))?;
            self.file.write_all(text.as_bytes())
        })
    }
}
