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
pub const PLAN: &str = folder::SWEEP_PLAN;
pub const TABLE: &str = "sweep.csv";
pub const SCRIPT: &str = "sweep.sbatch";
pub const SCRIPT_HEAD: &str = "#!/bin/sh\n# Written by flexcone sweep.\n";
/// Cases end on many machines at once, and take turns to write.
const TURNS: &str = ".flexcone-turns";

#[derive(Clone, Serialize, Deserialize)]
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
    /// The folder's earlier plans, each with those of its cases that no later one has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<Sweep>,
    /// What reading the table of cases had to say.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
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

    /// A failed case gets another try, which costs one step: it may only have lacked memory. A running one is waited for.
    pub fn wants_running(self) -> bool {
        matches!(self, Self::Failed | Self::Interrupted | Self::Running | Self::Pending)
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
        let Cases { keys, rows, warnings } = Cases::new(table, lists, &parameter_names(&deck_text))?;
        let mut sweep = Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            deck: absolute(deck),
            overrides: overrides.into(),
            parameters: keys.iter().map(|key| heading(key).into()).collect(),
            keys,
            cases: Vec::new(),
            deck_text,
            earlier: Vec::new(),
            warnings,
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
        Self::read_plan(&folder.join(PLAN))
    }

    pub fn read_plan(path: &Path) -> Result<Self, String> {
        let read = std::fs::read(path).and_then(|bytes| Ok(serde_json::from_slice::<Self>(&bytes)?));
        match read.map_err(|error| format!("{}: cannot read the sweep's plan: {error}", path.display()))? {
            sweep if sweep.format == FORMAT => Ok(sweep),
            Self { version, .. } => Err(format!("{}: this plan needs flexcone {version}", path.display())),
        }
    }

    /// Its earlier plans, and then itself.
    fn plans(&self) -> impl Iterator<Item = &Self> {
        self.earlier.iter().chain([self])
    }

    /// The headings of the values that any of its plans varies.
    fn parameters(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        self.plans().flat_map(|plan| &plan.parameters).filter(|name| seen.insert(*name)).cloned().collect()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a plan is plain data") + "\n"
    }

    /// Keeps those cases of the folder's plans that have begun or are `queued`, and that this one lacks.
    fn inherit(&mut self, folder: &Path, queued: &HashMap<String, Case>) {
        let Ok(mut last) = Self::read(folder) else { return };
        let names: HashSet<String> = self.cases.iter().map(|case| case.name.to_lowercase()).collect();
        self.earlier = std::mem::take(&mut last.earlier).into_iter().chain([last]).collect();
        let counts = |case: &Case| queued.contains_key(&case.name) || case.standing(folder).1.is_some();
        for plan in &mut self.earlier {
            plan.cases.retain(|case| !names.contains(&case.name.to_lowercase()) && counts(case));
        }
        self.earlier.retain(|plan| !plan.cases.is_empty());
    }

    /// Takes the folder, and writes the plan and the table. With `force`, earlier results of its cases are removed.
    /// `queued` are the cases that Slurm holds for this folder, by name.
    pub fn open(&mut self, folder: &Path, force: bool, queued: &HashMap<String, Case>) -> Result<Lock, FolderError> {
        refuse_foreign(folder)?;
        let valid = || self.cases.iter().filter(|case| case.refusal.is_none());
        for case in valid() {
            if queued
                .get(&case.name)
                .is_some_and(|other| (&other.model_sha256, other.steps) != (&case.model_sha256, case.steps))
            {
                let cause =
                    format!("Slurm still holds `{}` with another model or time.end", folder.join(&case.name).display());
                return Err(FolderError::Refused(format!(
                    "{cause}; wait for that job, scancel it, or choose another --out"
                )));
            }
            if force && Lock::is_held(&folder.join(&case.name)) {
                return Err(disk::in_use(&folder.join(&case.name)));
            }
            // A damaged summary has no hash, and leaves the question to the checkpoints.
            let differs = |earlier: Summary| {
                !["", &case.model_sha256].contains(&&*earlier.provenance.model_sha256) || earlier.steps > case.steps
            };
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
        force.then(|| folder::remove_report(folder)).transpose()?;
        self.inherit(folder, queued);
        write(folder, PLAN, || self.to_json())?;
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
