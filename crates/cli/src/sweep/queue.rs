//! The jobs that were submitted for a sweep's folder, and the cases that Slurm still holds of them.

use flexcone_batch::sweep::{Case, Sweep};
use flexcone_io::disk::{WriteError, writing};
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::process::Command;

/// Slurm's default `MaxArraySize` allows this many. Task i takes every case whose index leaves the remainder i.
pub const TASKS: usize = 1000;

pub const LOGS: &str = "slurm";
/// A line for each job: its number and its plan.
const JOBS: &str = "slurm/jobs.txt";

/// `answer` is that of sbatch, whose first number is the job's.
pub fn record(folder: &Path, answer: &str, plan: &str) -> Result<(), WriteError> {
    let Some(job) = answer.split([' ', ';', '\n']).find_map(|word| word.parse::<u64>().ok()) else { return Ok(()) };
    let open = |path: &Path| std::fs::File::options().create(true).append(true).open(path);
    writing(&folder.join(JOBS), |path| open(path)?.write_all(format!("{job} {plan}\n").as_bytes()))
}

/// Those that wait or run, by name. Where squeue gives no answer there are none, since a case that is submitted twice
/// still runs once.
pub fn cases(folder: &Path) -> HashMap<String, Case> {
    let (record, mut cases) = (std::fs::read_to_string(folder.join(JOBS)).unwrap_or_default(), HashMap::new());
    for (job, plan) in record.lines().filter_map(|line| line.split_once(' ')) {
        let options =
            ["--noheader", "--array", "--format=%K", "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED,REQUEUED"];
        let tasks =
            Command::new("squeue").args(options).arg(format!("--jobs={job}")).output().map(|output| output.stdout);
        let tasks: Vec<usize> =
            String::from_utf8_lossy(&tasks.unwrap_or_default()).split_whitespace().flat_map(str::parse).collect();
        let Some(Ok(sweep)) = (!tasks.is_empty()).then(|| Sweep::read_plan(&folder.join(plan))) else { continue };
        let held = tasks.iter().flat_map(|&task| sweep.cases.iter().skip(task).step_by(TASKS));
        cases.extend(held.map(|case| (case.name.clone(), case.clone())));
    }
    cases
}
