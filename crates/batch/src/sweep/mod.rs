//! A sweep's folder: its plan in `sweep.json`, a folder of results for each case, and the table of them all.

mod cases;
mod names;
mod table;

use cases::{Cases, Row, heading};
use flexcone_analysis::Simulation;
use flexcone_io::deck::{load_deck, parameter_names, resolve_deck};
use flexcone_io::disk::{self, FolderError, Lock, Survives, WriteError};
use flexcone_io::inputs::absolute;
use flexcone_io::results::{Status, folder};
use flexcone_io::{Provenance, Summary};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const FORMAT: u32 = 1;
const PLAN: &str = folder::SWEEP_PLAN;
pub const TABLE: &str = "sweep.csv";
pub const SCRIPT: &str = "sweep.sbatch";
pub const SCRIPT_HEAD: &str = "#!/bin/sh\n# Written by flexcone sweep.\n";
/// Cases end on many machines at once, and take turns to write.
const TURNS: &str = ".flexcone-turns";

#[derive(Serialize, Deserialize)]
pub struct Sweep {
    format: u32,
    version: String,
    deck: String,
    overrides: Vec<String>,
    /// The headings of the varied values, and what `--set` calls them.
    parameters: Vec<String>,
    keys: Vec<String>,
    pub cases: Vec<Case>,
    /// Cases run from this, so the deck may be edited while they wait.
    deck_text: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    values: Vec<String>,
    steps: u64,
    model_sha256: String,
    /// Whether it counts as done though a step falls short. That is no part of the model, and may change on a rerun.
    #[serde(default)]
    pub accepts_unconverged: bool,
    /// Why the deck is not valid with these values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Converged,
    Relaxed,
    Unconverged,
    Failed,
    Invalid,
    Interrupted,
    Running,
    Pending,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::Relaxed => "relaxed",
            Self::Unconverged => "unconverged",
            Self::Failed => "failed",
            Self::Invalid => "invalid",
            Self::Interrupted => "interrupted",
            Self::Running => "running",
            Self::Pending => "pending",
        }
    }

    /// A failed case gets another try, which costs one step: it may only have lacked memory.
    pub fn wants_running(self) -> bool {
        matches!(self, Self::Failed | Self::Interrupted | Self::Pending)
    }
}

impl Case {
    /// Where it stands, and its summary if it has one.
    pub fn standing(&self, sweep: &Path) -> (Standing, Option<Summary>) {
        let folder = sweep.join(&self.name);
        // In this order, a run that ends meanwhile is not taken for one that was killed.
        let held = Lock::is_held(&folder);
        let summary = Summary::read(&folder).filter(|summary| summary.provenance.model_sha256 == self.model_sha256);
        let standing = match summary.as_ref().map(|summary| (summary.status, summary.steps == self.steps)) {
            _ if self.refusal.is_some() => return (Standing::Invalid, None),
            Some((Status::Converged, true)) => Standing::Converged,
            Some((Status::Relaxed, true)) => Standing::Relaxed,
            Some((Status::Unconverged, true)) => Standing::Unconverged,
            _ if held => Standing::Running,
            Some((Status::Failed, _)) => Standing::Failed,
            Some(_) => Standing::Interrupted,
            None => Standing::Pending,
        };
        (standing, summary)
    }
}

impl Sweep {
    /// Lays out the cases of a `table` and of `lists` such as `young=1e6,2e11`, and checks the deck with each.
    pub fn plan(deck: &Path, overrides: &[String], table: Option<&Path>, lists: &[String]) -> Result<Self, String> {
        let deck_text = load_deck(deck).map_err(|error| error.to_string())?;
        let Cases { keys, rows } = Cases::new(table, lists, &parameter_names(&deck_text))?;
        let mut sweep = Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            deck: absolute(deck),
            overrides: overrides.into(),
            parameters: keys.iter().map(|key| heading(key).into()).collect(),
            keys,
            cases: Vec::new(),
            deck_text,
        };
        let mut cases: Vec<Case> = rows.into_iter().map(|row| sweep.case(row, lists.len())).collect();
        // Some file systems know no capitals.
        let mut names = HashSet::new();
        if let Some(twin) = cases.iter().find(|case| !names.insert(case.name.to_lowercase())) {
            return Err(format!("two cases are named `{}`; remove one, or rename it in a `case` column", twin.name));
        }
        cases.par_iter_mut().for_each(|case| match sweep.build(case) {
            Ok((simulation, provenance)) => {
                (case.steps, case.model_sha256) = (simulation.model().steps, provenance.model_sha256);
                case.accepts_unconverged = simulation.model().accepts_unconverged;
            }
            Err(refusal) => case.refusal = Some(refusal),
        });
        if cases.iter().all(|case| case.refusal.is_some()) {
            return Err(cases.swap_remove(0).refusal.unwrap_or_default());
        }
        sweep.cases = cases;
        Ok(sweep)
    }

    /// A case is named for its values, not its place, so adding others does not move it. A label stands for all but
    /// the last `listed` values.
    fn case(&self, Row { label, values }: Row, listed: usize) -> Case {
        let labelled = if label.is_some() { values.len() - listed } else { 0 };
        let pairs = self.parameters.iter().zip(&values).skip(labelled).map(|(name, value)| format!("{name}={value}"));
        let name = names::folder_name(&label.into_iter().chain(pairs).collect::<Vec<_>>().join("_"));
        Case { name, values, ..Case::default() }
    }

    fn build(&self, case: &Case) -> Result<(Simulation, Provenance), String> {
        let varied = self.keys.iter().zip(&case.values).map(|(key, value)| format!("{key}={value}"));
        let overrides: Vec<String> = self.overrides.iter().cloned().chain(varied).collect();
        let (model, provenance) =
            resolve_deck(Path::new(&self.deck), &self.deck_text, &overrides).map_err(|error| error.to_string())?;
        Ok((Simulation::new(Arc::new(model)).map_err(|cause| format!("{}: {cause}", self.deck))?, provenance))
    }

    /// Two cases that will give the same results, as when the deck makes no use of a parameter.
    pub fn twins(&self) -> Option<[&str; 2]> {
        let (mut seen, mut valid) = (HashMap::new(), self.cases.iter().filter(|case| case.refusal.is_none()));
        valid.find_map(|case| Some([seen.insert((&case.model_sha256, case.steps), case.name.as_str())?, &case.name]))
    }

    /// A case at time zero, as it was planned.
    pub fn start(&self, case: &Case) -> Result<(Simulation, Provenance), String> {
        let (simulation, provenance) = self.build(case)?;
        if provenance.model_sha256 != case.model_sha256 {
            let deck = &self.deck;
            return Err(format!("a file that {deck} names has changed since the sweep began; run the sweep again"));
        }
        Ok((simulation, provenance))
    }

    pub fn read(folder: &Path) -> Result<Self, String> {
        let path = folder.join(PLAN);
        let read = std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice::<Self>(&bytes)?));
        match read.map_err(|error| format!("{}: cannot read the sweep's plan: {error}", path.display()))? {
            sweep if sweep.format == FORMAT => Ok(sweep),
            Self { version, .. } => Err(format!("{}: this plan needs flexcone {version}", path.display())),
        }
    }

    /// Takes the folder, and writes the plan and the table. With `force`, earlier results of its cases are removed.
    pub fn open(&self, folder: &Path, force: bool) -> Result<Lock, FolderError> {
        refuse_foreign(folder)?;
        let valid = || self.cases.iter().filter(|case| case.refusal.is_none());
        for case in valid() {
            if force && Lock::is_held(&folder.join(&case.name)) {
                return Err(disk::in_use(&folder.join(&case.name)));
            }
            let differs =
                |earlier: Summary| earlier.provenance.model_sha256 != case.model_sha256 || earlier.steps > case.steps;
            if folder::look_into(&folder.join(&case.name))?.is_some_and(differs) && !force {
                return Err(FolderError::Refused(format!(
                    "{} holds results of another model, or of a later time.end; remove that folder, run all cases \
                     again with --force, or choose another --out",
                    folder.join(&case.name).display()
                )));
            }
        }
        let lock = Lock::take(folder)?;
        let stale = valid().map(|case| folder.join(&case.name)).filter(|path| force && disk::exists(path));
        stale.into_iter().try_for_each(|path| folder::clear(&path))?;
        write(folder, PLAN, || serde_json::to_string_pretty(self).expect("a plan is plain data") + "\n")?;
        self.write_table(folder)?;
        Ok(lock)
    }

    /// Gathers the table from the cases' folders as they are now, and returns its path.
    pub fn write_table(&self, folder: &Path) -> Result<PathBuf, WriteError> {
        // A job that is left from an earlier plan must not bring that plan's table back.
        write(folder, TABLE, || table::gather(Self::read(folder).as_ref().unwrap_or(self), folder))
    }
}

/// Replaces one of the sweep's own files, with what `contents` gives once it is our turn.
pub fn write(folder: &Path, name: &str, contents: impl FnOnce() -> String) -> Result<PathBuf, WriteError> {
    let (_turn, path) = (Lock::wait_for(&folder.join(TURNS))?, folder.join(name));
    disk::replace_with(&path, Survives::PowerCut, contents()).map(|()| path)
}

fn refuse_foreign(folder: &Path) -> Result<(), FolderError> {
    let planned = Sweep::read(folder).is_ok();
    let is_foreign = |(path, head): &(PathBuf, &str)| disk::exists(path) && !(planned && disk::starts_with(path, head));
    let ours = [(PLAN, ""), (TABLE, table::HEAD), (SCRIPT, SCRIPT_HEAD)].map(|(name, head)| (folder.join(name), head));
    match ours.into_iter().find(is_foreign) {
        Some((path, _)) => Err(folder::in_the_way(&path)),
        None if Summary::read(folder).is_some() => Err(FolderError::Refused(format!(
            "{} holds a single run's results; choose another --out",
            folder.display()
        ))),
        None => Ok(()),
    }
}
