//! Writing files so that neither a crash nor a full disk leaves half of one.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const LOCK: &str = ".flexcone-lock";
/// Long enough for a look at the lock to pass, or for a killed run to be cleared away.
const LOCK_TRIES: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(25);

/// A file that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {source}; {}", path.display(), remedy(source))]
pub struct WriteError {
    path: PathBuf,
    source: io::Error,
}

fn remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "make room on the disk, or move the folder to another"
        }
        io::ErrorKind::FileTooLarge => "raise the limit on the size of files",
        _ => "check the space and the permissions, or choose another --out",
    }
}

/// Why a folder could not be taken for results.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// What is there forbids it, and nothing was changed.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// Names the file in the error of an operation on it.
pub fn writing<T>(path: &Path, operation: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, WriteError> {
    operation(path).map_err(|source| WriteError { path: path.into(), source })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Survives {
    /// The end of the process.
    Kill,
    /// That of the machine too, which takes a wait for the disk.
    PowerCut,
}

/// At every moment the file is either as it was or as it should be. Only one process at a time may write in its folder.
pub fn replace(
    path: &Path,
    survives: Survives,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), WriteError> {
    let draft = path.with_file_name(".flexcone-draft");
    let outcome = writing(path, |path| {
        let mut file = File::create(&draft)?;
        fill(&mut file)?;
        if survives == Survives::PowerCut {
            file.sync_all()?;
        }
        drop(file);
        std::fs::rename(&draft, path)
    });
    match path.parent() {
        _ if outcome.is_err() => _ = std::fs::remove_file(&draft),
        Some(folder) if survives == Survives::PowerCut => sync_folder(folder),
        _ => {}
    }
    outcome
}

pub fn replace_with(path: &Path, survives: Survives, contents: impl AsRef<[u8]>) -> Result<(), WriteError> {
    replace(path, survives, |file| file.write_all(contents.as_ref()))
}

/// Not every system can do this, and those that cannot do not need it.
pub fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// It is no error if the file is gone already.
pub fn remove(path: &Path) -> Result<(), WriteError> {
    writing(path, |path| match std::fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    })
}

/// The files in a folder whose names hold a number, by that number. A folder that cannot be listed has none.
pub fn numbered_files(folder: &Path, number: impl Fn(&str) -> Option<u64>) -> Vec<(u64, PathBuf)> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.filter_map(|entry| Some((number(entry.file_name().to_str()?)?, entry.path()))).collect();
    files.sort();
    files
}

/// The number that `text` spells if it is padded with zeros to `width`, as our file names are.
pub fn padded_number(text: &str, width: usize) -> Option<u64> {
    text.parse().ok().filter(|number| format!("{number:0width$}") == text)
}

pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether a file starts with `head`, or was cut off within it.
pub fn starts_with(path: &Path, head: &str) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(head.len() as u64).read_to_end(&mut start)).is_ok()
        && head.as_bytes().starts_with(&start)
}

/// The sole right to write in a folder. The system takes it back when the process ends, however that happens.
pub struct Lock {
    _file: File,
    /// Why the file system keeps no locks, if it does not.
    pub unenforced: Option<String>,
}

impl Lock {
    /// Makes the folder if need be.
    pub fn take(folder: &Path) -> Result<Self, FolderError> {
        writing(folder, |folder| std::fs::create_dir_all(folder))?;
        let file = open(&folder.join(LOCK))?;
        for _ in 0..LOCK_TRIES {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
                outcome => {
                    let unenforced = outcome.err().map(|error| {
                        format!("cannot lock {}: {error}; see to it that no other run writes there", folder.display())
                    });
                    return Ok(Self { _file: file, unenforced });
                }
            }
        }
        Err(in_use(folder))
    }

    /// Waits for the lock on `path`.
    pub fn wait_for(path: &Path) -> Result<Self, WriteError> {
        let file = open(path)?;
        Ok(Self { unenforced: file.lock().err().map(|error| error.to_string()), _file: file })
    }

    pub fn is_held(folder: &Path) -> bool {
        File::open(folder.join(LOCK)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

pub fn in_use(folder: &Path) -> FolderError {
    let remedy = "wait for it, stop it, or choose another --out";
    FolderError::Refused(format!("another flexcone is writing in {}; {remedy}", folder.display()))
}

fn open(path: &Path) -> Result<File, WriteError> {
    writing(path, |path| File::options().write(true).create(true).truncate(false).open(path))
}
