//! A scratch folder with a deck in it, and calls of the program there.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_flexcone");

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub status: Option<i32>,
    pub stderr: String,
}

/// A call that has not ended. A failing test does not leave it behind.
pub struct Running(Child, tempfile::NamedTempFile);

/// The deadline only keeps a broken program from hanging the tests.
#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(300), "it never came about");
        std::thread::sleep(Duration::from_millis(1));
    }
}

impl Folder {
    pub fn with_deck(deck: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("deck.toml", deck);
        folder
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    #[track_caller]
    pub fn summary(&self, out: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(&format!("{out}/summary.json"))).unwrap()
    }

    /// The steps in a history so far.
    pub fn steps(&self, out: &str) -> usize {
        let history = std::fs::read(self.path(out).join("history.csv")).unwrap_or_default();
        history.iter().filter(|&&byte| byte == b'\n').count().saturating_sub(2)
    }

    /// All files under `out`, by their paths from there.
    pub fn files(&self, out: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in std::fs::read_dir(self.path(out)).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                let inner = self.files(&format!("{out}/{name}"));
                files.extend(inner.into_iter().map(|(file, bytes)| (format!("{name}/{file}"), bytes)));
            } else {
                files.insert(name, std::fs::read(entry.path()).unwrap());
            }
        }
        files
    }

    /// Compares all but the files that hold timings or settings.
    #[track_caller]
    pub fn expect_same_results(&self, out: &str, reference: &str) {
        let [ours, theirs] = [out, reference].map(|out| {
            let mut files = self.files(out);
            files.retain(|name, _| {
                name.contains("frames/") || [".csv", ".pvd", ".hdf5"].iter().any(|end| name.ends_with(end))
            });
            files
        });
        assert_eq!(Vec::from_iter(ours.keys()), Vec::from_iter(theirs.keys()));
        assert!(ours.len() > 3);
        ours.iter().for_each(|(name, bytes)| assert!(*bytes == theirs[name], "{name} differs"));
        for total in ["status", "steps", "substeps", "iterations", "factorizations", "largest_error"] {
            assert_eq!(self.summary(out)[total], self.summary(reference)[total], "{total}");
        }
    }

    /// The collection, if there is one yet, is closed and names only whole files.
    #[track_caller]
    pub fn expect_valid_collection(&self, out: &str) {
        let Ok(text) = std::fs::read_to_string(self.path(out).join("results.pvd")) else { return };
        assert!(text.starts_with("<?xml") && text.ends_with("</Collection>\n</VTKFile>\n"), "{text}");
        for entry in text.lines().filter(|line| line.starts_with("<DataSet")) {
            assert!(self.read(&format!("{out}/{}", entry.split('"').nth(7).unwrap())).ends_with("</VTKFile>\n"));
        }
    }

    /// `arguments` are parted by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    pub fn call(&self, arguments: &str) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    pub fn start(&self, arguments: &str) -> Running {
        let log = tempfile::NamedTempFile::new().unwrap();
        Running(self.command(arguments).stderr(File::create(&log).unwrap()).spawn().unwrap(), log)
    }
}

impl Running {
    /// Waits for something that it is to bring about before it ends.
    #[track_caller]
    pub fn until(mut self, holds: impl Fn() -> bool) -> Self {
        wait_until(|| {
            assert!(self.0.try_wait().unwrap().is_none(), "{}", std::fs::read_to_string(&self.1).unwrap());
            holds()
        });
        self
    }

    pub fn stop(mut self, signal: &str) -> Outcome {
        let kill = format!("kill -s {signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        Outcome { status: self.0.wait().unwrap().code(), stderr: std::fs::read_to_string(&self.1).unwrap() }
    }
}

impl Drop for Running {
    /// With SIGKILL.
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        Self { status: output.status.code(), stderr: String::from_utf8(output.stderr).unwrap() }
    }
}

impl Outcome {
    #[track_caller]
    pub fn expect(&self, status: i32, phrases: &[&str]) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in:\n{}", self.stderr);
        }
        self
    }
}
