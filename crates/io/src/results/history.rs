//! `history.csv`

use crate::cells::{exact, text_cell};
use crate::disk::{WriteError, writing};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

pub const FILE: &str = "history.csv";
pub(super) const HEAD: &str = "time,kinetic,potential,elastic,";

/// How far the file has been written, and with what.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Mark {
    length: u64,
    checksum: u32,
}

impl Mark {
    fn pass(&mut self, bytes: &[u8]) {
        let mut sum = crc32fast::Hasher::new_with_initial(self.checksum);
        sum.update(bytes);
        *self = Self { length: self.length + bytes.len() as u64, checksum: sum.finalize() };
    }

    /// Whether the history in `folder` is still the same up to here.
    pub fn holds_in(&self, folder: &Path) -> bool {
        let reread = || -> io::Result<Self> {
            let (mut file, mut mark) =
                (BufReader::new(File::open(folder.join(FILE))?.take(self.length)), Self::default());
            while let bytes @ [_, ..] = file.fill_buf()? {
                let count = bytes.len();
                mark.pass(bytes);
                file.consume(count);
            }
            Ok(mark)
        };
        reread().is_ok_and(|mark| (mark.length, mark.checksum) == (self.length, self.checksum))
    }
}

pub(super) struct History {
    path: PathBuf,
    file: File,
    mark: Mark,
}

impl History {
    /// Drops whatever follows `mark`, and gives an empty file its header.
    pub fn open(folder: &Path, mark: Mark, columns: &[String]) -> Result<Self, WriteError> {
        let path = folder.join(FILE);
        writing(&path, |path| {
            File::options().write(true).create(true).truncate(false).open(path)?.set_len(mark.length)
        })?;
        let mut history = Self { file: writing(&path, |path| File::options().append(true).open(path))?, path, mark };
        if mark.length == 0 {
            history.write_line(columns.iter().map(|name| text_cell(name)))?;
        }
        Ok(history)
    }

    pub fn append(&mut self, values: &[f64]) -> Result<(), WriteError> {
        self.write_line(values.iter().map(|&value| exact(value)))
    }

    /// One write for each line, so that a reader never sees half of one. What a full disk cuts off is taken back.
    fn write_line(&mut self, fields: impl Iterator<Item = String>) -> Result<(), WriteError> {
        let line = fields.collect::<Vec<_>>().join(",") + "\n";
        writing(&self.path, |_| {
            self.file.write_all(line.as_bytes()).inspect_err(|_| _ = self.file.set_len(self.mark.length))
        })?;
        self.mark.pass(line.as_bytes());
        Ok(())
    }

    /// Waits until the rows are on the disk.
    pub fn secure(&mut self) -> Result<Mark, WriteError> {
        writing(&self.path, |_| self.file.sync_data()).map(|()| self.mark)
    }
}

/// The steps that have a whole row.
pub(super) fn steps(folder: &Path) -> u64 {
    let bytes =
        File::open(folder.join(FILE)).into_iter().flat_map(|file| BufReader::new(file).bytes().map_while(Result::ok));
    (bytes.filter(|&byte| byte == b'\n').count() as u64).saturating_sub(2)
}
