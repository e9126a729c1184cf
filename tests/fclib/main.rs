//! FCLIB files through the command line and the library. The files are written here, as other programs write them.

mod commands;
mod exports;
mod reading;

use flexcone::{ContactProblem, Solution, Solver};
use hdf5_pure::{FileBuilder, GroupBuilder};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

const COLUMNS: i32 = -1;
const ROWS: i32 = -2;
const TRIPLETS: i32 = 0;

/// The arrays of one top group, by path.
#[derive(Clone)]
struct Sample {
    group: &'static str,
    arrays: BTreeMap<String, Vec<f64>>,
}

impl Sample {
    fn new(group: &'static str) -> Self {
        Self { group, arrays: BTreeMap::new() }.with("spacedim", &[3.0])
    }

    fn with(mut self, path: &str, values: &[f64]) -> Self {
        self.arrays.insert(path.into(), values.into());
        self
    }

    fn without(mut self, path: &str) -> Self {
        self.arrays.retain(|key, _| !key.starts_with(path));
        self
    }

    /// With spare capacity at the end, and in triplets with each entry given as two halves.
    fn matrix<const N: usize>(self, name: &str, rows: &[[f64; N]], storage: i32) -> Self {
        let all = (0..rows.len() * N).map(|at| (at / N, at % N, rows[at / N][at % N])).filter(|entry| entry.2 != 0.0);
        let mut entries: Vec<_> = all.map(|(i, j, x)| if storage == ROWS { (i, j, x) } else { (j, i, x) }).collect();
        entries.sort_by_key(|entry| entry.0);
        let starts =
            (0..=if storage == ROWS { rows.len() } else { N }).map(|line| entries.partition_point(|e| e.0 < line));
        let mut p: Vec<f64> = starts.map(|start| start as f64).collect();
        if storage == TRIPLETS {
            entries = entries.iter().chain(entries.iter().rev()).map(|&(j, i, x)| (j, i, x / 2.0)).collect();
            p = entries.iter().map(|entry| entry.0 as f64).collect();
        }
        let count = if storage == TRIPLETS { entries.len() as f64 } else { storage.into() };
        let (i, x): (Vec<f64>, Vec<f64>) = entries.iter().map(|e| (e.1 as f64, e.2)).chain([(-7.0, f64::NAN)]).unzip();
        let sizes = [("m", rows.len() as f64), ("n", N as f64), ("nz", count), ("nzmax", x.len() as f64)];
        let arrays = sizes.map(|(key, size)| (key, vec![size])).into_iter().chain([("p", p), ("i", i), ("x", x)]);
        arrays.fold(self, |sample, (key, values)| sample.with(&format!("{name}/{key}"), &values))
    }

    fn bytes(&self) -> Vec<u8> {
        let mut file = FileBuilder::new();
        let mut top = file.create_group(self.group);
        let mut groups = BTreeMap::<&str, GroupBuilder>::new();
        for (path, values) in &self.arrays {
            let (group, name) = match path.split_once('/') {
                Some((group, name)) => (groups.entry(group).or_insert_with(|| top.create_group(group)), name),
                None => (&mut top, path.as_str()),
            };
            if name == "x" || path.starts_with("vectors") {
                group.create_dataset(name).with_f64_data(values);
            } else {
                group.create_dataset(name).with_i32_data(&values.iter().map(|&value| value as i32).collect::<Vec<_>>());
            }
        }
        groups.into_values().for_each(|group| top.add_group(group.finish()));
        file.add_group(top.finish());
        file.finish().unwrap()
    }

    fn solve(&self) -> Solution {
        let folder = Folder::with(&self.bytes());
        let solution =
            ContactProblem::read(folder.path(FILE)).unwrap().solve(&Solver::new("auto").tolerance(1e-12)).unwrap();
        assert!(solution.converged());
        solution
    }
}

/// An unsymmetric W, with which r = (2, −1, 0) gives u = (0, 1, 0): slip at μ = 0.5.
fn slipping(storage: i32) -> Sample {
    let delassus = [[2.0, 0.5, 0.0], [0.25, 1.0, 0.0], [0.0, 0.0, 3.0]];
    Sample::new("fclib_local")
        .matrix("W", &delassus, storage)
        .with("vectors/q", &[-3.5, 1.5, 0.0])
        .with("vectors/mu", &[0.5])
}

const FILE: &str = "problem.hdf5";

/// A folder to run the program in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(problem: &[u8]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        std::fs::write(folder.path(FILE), problem).unwrap();
        folder
    }

    fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(file)
    }

    fn text(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    fn numbers(&self, file: &str, dataset: &str) -> Vec<f64> {
        hdf5_pure::File::open(self.path(file)).unwrap().dataset(dataset).unwrap().read_f64().unwrap()
    }

    /// Checks the exit status and the messages, and returns standard output.
    #[track_caller]
    fn call(&self, arguments: &str, status: i32, phrases: &[&str]) -> String {
        let mut program = Command::new(env!("CARGO_BIN_EXE_flexcone"));
        let output = program.current_dir(&self.0).args(arguments.split_whitespace()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{stderr}");
        phrases.iter().for_each(|phrase| assert!(stderr.contains(phrase), "no {phrase:?} in:\n{stderr}"));
        stdout
    }

    #[track_caller]
    fn json(&self, arguments: &str, status: i32) -> serde_json::Value {
        serde_json::from_str(&self.call(&format!("{arguments} --json"), status, &[])).unwrap()
    }
}

#[track_caller]
fn near(found: &[f64], wanted: &[f64]) {
    let close = found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-7);
    assert!(close, "{found:?} is not {wanted:?}");
}
