//! A scratch folder with a deck in it, and calls of the program there.

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub status: Option<i32>,
    pub stderr: String,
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

    /// `arguments` are parted by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flexcone"));
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    pub fn call(&self, arguments: &str) -> Outcome {
        self.command(arguments).output().unwrap().into()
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
