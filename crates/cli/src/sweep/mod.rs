//! `flexcone sweep`

mod crew;
mod queue;
mod slurm;

use crate::stop::Stop;
use crate::{Exit, Threads, run, say, warn_of_first_overlaps};
use clap::{ArgGroup, Args, Subcommand};
use crew::Crew;
use flexcone_batch::sweep::{Case, PLAN, Standing, Sweep};
use flexcone_io::Earlier;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Later invalid cases are only counted.
const MOST_REFUSALS: usize = 5;

#[derive(Subcommand)]
pub enum Command {
    /// Run a deck for many values of its parameters, and gather one table
    Sweep(Options),
    /// Run one case of a planned sweep, until it ends or standard input does
    #[command(hide = true)]
    SweepCase { folder: PathBuf, plan: PathBuf, name: String, threads: u16 },
    /// Run one Slurm task's share of a planned sweep
    #[command(hide = true)]
    SweepTask {
        folder: PathBuf,
        task: usize,
        #[arg(default_value = PLAN)]
        plan: PathBuf,
    },
}

#[derive(Args)]
#[command(group(ArgGroup::new("cases").args(["vary", "table"]).required(true).multiple(true)))]
pub struct Options {
    /// The deck, a TOML file
    deck: PathBuf,
    /// A parameter or a key of the deck, and its values, as in young=1e6,2e11. Several make a grid
    #[arg(long, value_name = "NAME=VALUES")]
    vary: Vec<String>,
    /// A CSV file with a column for each parameter and a row for each case
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Override a value of the deck in all cases
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// The folder for the table and the cases [default: results/<deck name>-sweep]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The most cases that run at once [default: as many as the cores, or Slurm, allow]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// The threads of each case, which never change the results [default: a share of the cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Run all cases from the start, and replace their earlier results
    #[arg(long)]
    force: bool,
    /// Submit the cases as a Slurm job array
    #[arg(long)]
    slurm: bool,
    /// Options for sbatch, as in -- --partition=long --time=8:00:00
    #[arg(last = true, requires = "slurm", value_name = "SBATCH OPTIONS")]
    sbatch: Vec<String>,
}

impl Command {
    pub fn run(self) -> Result<(), Exit> {
        match self {
            Self::Sweep(options) => options.run(),
            Self::SweepCase { folder, plan, name, threads } => {
                Threads { threads: Some(threads) }.install(|| run_case(&folder, &plan, &name))
            }
            Self::SweepTask { folder, task, plan } => slurm::run_task(&folder, &plan, task),
        }
    }
}

impl Options {
    fn run(self) -> Result<(), Exit> {
        let stem = self.deck.file_stem().unwrap_or_default().to_string_lossy();
        let folder = self.out.clone().unwrap_or_else(|| Path::new("results").join(format!("{stem}-sweep")));
        // Each thread holds one model. A login node has many cores, but is not ours alone.
        let planners = if self.slurm { Some(2) } else { self.jobs };
        let mut sweep = Threads { threads: planners }.install(|| {
            Sweep::plan(&self.deck, &self.overrides, self.table.as_deref(), &self.vary).map_err(Exit::bad_input)
        })?;
        let stop = Stop::on_signals()?;
        let queued = queue::cases(&folder);
        let lock = sweep.open(&folder, self.force, &queued)?;
        lock.unenforced.iter().chain(&sweep.warnings).for_each(|warning| say(&format!("warning: {warning}")));
        let refusals = sweep.cases.iter().filter_map(|case| Some((&case.name, case.refusal.as_ref()?)));
        for (name, refusal) in refusals.take(MOST_REFUSALS) {
            say(&format!("warning: the case `{name}` is invalid, and is left out: {refusal}"));
        }
        if let Some([first, second]) = sweep.twins() {
            say(&format!(
                "warning: `{first}` and `{second}` are the same model; see that the deck uses what is varied"
            ));
        }
        let unfinished = (0..sweep.cases.len()).filter(|&case| sweep.cases[case].standing(&folder).0.wants_running());
        let (held, due): (Vec<usize>, Vec<usize>) =
            unfinished.partition(|&case| self.slurm && queued.contains_key(&sweep.cases[case].name));
        let held_by_slurm = if held.is_empty() { String::new() } else { format!(", {} in Slurm's queue", held.len()) };
        say(&format!("{} cases, {} to run{held_by_slurm}", sweep.cases.len(), due.len()));
        if self.slurm && !due.is_empty() {
            return slurm::submit(&self, &sweep, &folder, &due);
        } else if !held.is_empty() {
            return Ok(());
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = self.jobs.map_or(cores / self.threads.map_or(1, usize::from), usize::from).min(due.len()).max(1);
        let threads = self.threads.map_or(cores / jobs, usize::from).max(1);
        let due: Vec<&Case> = due.into_iter().map(|case| &sweep.cases[case]).collect();
        Crew { sweep: &sweep, folder: &folder, plan: PLAN.as_ref(), jobs, threads }.work(&due, &stop)?;
        conclude(&sweep, &folder, sweep.cases.iter())
    }
}

/// `plan` is a file in the sweep's folder.
fn run_case(folder: &Path, plan: &Path, name: &str) -> Result<(), Exit> {
    let stop = Stop::on_signals()?.and_on_end_of_input();
    let sweep = Sweep::read_plan(&folder.join(plan)).map_err(Exit::bad_input)?;
    let case = sweep.cases.iter().find(|case| case.name == name);
    let case = case.ok_or_else(|| Exit::bad_input(format!("the sweep no longer has a case `{name}`")))?;
    let (simulation, provenance) = sweep.start(case).map_err(Exit::bad_input)?;
    // Another process may have the case: one of a killed sweep that is writing its checkpoint, or a task of Slurm.
    while !stop.is_asked() && case.standing(folder).0 == Standing::Running {
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    if stop.is_asked() || !case.standing(folder).0.wants_running() {
        return Ok(());
    }
    drop(sweep);
    warn_of_first_overlaps(&simulation);
    run::run(simulation, provenance, &folder.join(name), Earlier::Resume, &stop)
}

/// Writes the table, and tells how `cases` stand.
fn conclude<'a>(sweep: &Sweep, folder: &Path, cases: impl Iterator<Item = &'a Case>) -> Result<(), Exit> {
    let table = sweep.write_table(folder).map_err(Exit::other)?;
    let mut counts = BTreeMap::<Standing, usize>::new();
    let mut falls_short = false;
    for case in cases {
        let standing = case.standing(folder).0;
        *counts.entry(standing).or_default() += 1;
        falls_short |= standing == Standing::Unconverged && !case.accepts_unconverged;
    }
    let tally: Vec<String> = counts.iter().map(|(standing, count)| format!("{count} {}", standing.name())).collect();
    let line = format!("{}; the table is {}", tally.join(", "), table.display());
    match counts.keys().next_back() {
        Some(Standing::Unconverged) if falls_short => Err(Exit::numerics(format!(
            "{line}. The log.txt of each unconverged case names the steps that did not converge, and the remedy; or {}",
            run::ACCEPT
        ))),
        None | Some(Standing::Converged | Standing::Relaxed | Standing::Unconverged) => {
            say(&format!("done: {line}"));
            Ok(())
        }
        Some(Standing::Failed) => Err(Exit::numerics(line)),
        Some(Standing::Invalid) => Err(Exit::other(line)),
        Some(_) => Err(Exit::other(format!("{line}. Run the sweep again, without --force, to go on"))),
    }
}
