//! `flexcone run`

use crate::check::{brief, plan, warn_of};
use crate::progress::Progress;
use crate::stop::Stop;
use crate::{Exit, Input, say};
use clap::Args;
use flexcone_analysis::Simulation;
use flexcone_io::{Earlier, Ending, Provenance, Results, Summary, WriteError};
use flexcone_mechanics::report::Report;
use flexcone_support::{counted, listed, retain_freed_memory};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

/// Later unconverged steps are only counted, so that a log stays readable.
const MOST_WARNINGS: u64 = 50;
/// The same for steps with inverted elements.
const MOST_INVERSIONS: u64 = 5;
/// With this many bodies, the freed lists that the heap would keep add much to the peak memory.
const CROWD: usize = 10_000;
/// The last resort for a run that falls short.
pub const ACCEPT: &str = "set solver.unconverged = \"accept\" if approximate results will do";

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: Input,
    /// The folder for the results [default: results/<deck name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on from the folder's last checkpoint, if it has a run. time.end may have been raised
    #[arg(long, conflicts_with = "force")]
    resume: bool,
    /// Replace earlier results in the folder
    #[arg(long)]
    force: bool,
    /// What sweeps large islands and steps beds of spheres, in place of the deck's solver.device [default: cpu]
    #[arg(long, value_parser = ["cpu", "gpu"])]
    device: Option<String>,
    /// Tell why each sub-step was shortened
    #[arg(short, long)]
    verbose: bool,
}

impl Run {
    pub fn run(mut self) -> Result<(), Exit> {
        self.input.overrides.extend(self.device.map(|device| format!("solver.device={device:?}")));
        if self.verbose {
            crate::progress::log_retries();
        }
        let folder =
            self.out.unwrap_or_else(|| Path::new("results").join(self.input.deck.file_stem().unwrap_or_default()));
        let earlier = match (self.resume, self.force) {
            (true, _) => Earlier::Resume,
            (_, true) => Earlier::Replace,
            _ => Earlier::Keep,
        };
        self.input.with_simulation(|simulation, provenance| {
            run(simulation, provenance, &folder, earlier, &Stop::on_signals()?)
        })
    }
}

pub fn run(
    simulation: Simulation,
    provenance: Provenance,
    folder: &Path,
    earlier: Earlier,
    stop: &Stop,
) -> Result<(), Exit> {
    warn_of(simulation.model());
    if simulation.model().bodies.len() < CROWD {
        retain_freed_memory();
    }
    record(simulation, provenance, folder, earlier, stop, false)
}

/// For a process that is another's: it prints nothing, and stops once it is `asked` to. The summary has its warnings.
pub fn run_quietly(
    simulation: Simulation,
    provenance: Provenance,
    folder: &Path,
    earlier: Earlier,
    asked: Arc<AtomicBool>,
) -> Result<(), Exit> {
    record(simulation, provenance, folder, earlier, &Stop::on(asked), true)
}

fn record(
    mut simulation: Simulation,
    provenance: Provenance,
    folder: &Path,
    earlier: Earlier,
    stop: &Stop,
    quiet: bool,
) -> Result<(), Exit> {
    let (model, say) = (simulation.model(), if quiet { |_: &str| {} } else { say });
    let steps = model.steps;
    let bodies = counted(model.body_infos().len(), ["body", "bodies"]);
    let size = format!("{bodies}, {} dofs, {}", model.dofs(), plan(model));
    let device = simulation.device().map_err(Exit::other)?;
    let size = if model.spec.solver.uses_a_gpu() { format!("{size}, on {device}") } else { size };
    let mut results = Results::open(folder, &mut simulation, provenance, earlier)?;
    say(&size);
    results.warnings.iter().for_each(|warning| say(&format!("warning: {warning}")));
    if simulation.steps_taken() > 0 {
        say(&format!("resuming after step {}, at t = {}", simulation.steps_taken(), brief(simulation.time())));
    }
    let unwritten = |error: WriteError| Exit::other(format!("{error}. Then go on with --resume"));
    let mut progress = Progress::new(simulation.steps_taken(), steps, &brief(simulation.time()), quiet);
    let ending = loop {
        if simulation.steps_taken() >= steps {
            break Ending::Done;
        } else if stop.is_asked() {
            break Ending::Interrupted(format!("stopped on request at t = {}", brief(simulation.time())));
        }
        let started = Instant::now();
        let outcome = simulation.step_watched(&mut |time| {
            progress.show(&brief(time));
            if stop.is_asked() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        results.summary.stepping_seconds += started.elapsed().as_secs_f64();
        let report = match outcome {
            Ok(Some(report)) => report,
            Ok(None) => continue,
            Err(failure) if failure.cause.is_of_the_machine() => break Ending::Interrupted(failure.to_string()),
            Err(failure) => break Ending::Failed(failure.to_string()),
        };
        results.summary.add(&simulation, &report);
        for line in warnings(&simulation, &report, &results.summary) {
            line.strip_prefix("warning: ").into_iter().for_each(|warning| results.summary.warn(warning));
            progress.say(&line);
        }
        results.record(&simulation).map_err(unwritten)?;
        progress.advance(simulation.steps_taken(), &brief(simulation.time()));
    };
    drop(progress);
    let ending = match (ending, simulation.fetch()) {
        (Ending::Done, Err(error)) => Ending::Interrupted(error.to_string()),
        (ending, _) => ending,
    };
    let summary = results.finish(&simulation, ending.clone()).map_err(unwritten)?;
    conclude(&simulation, summary, ending, folder, say)
}

fn conclude(
    simulation: &Simulation,
    summary: Summary,
    ending: Ending,
    folder: &Path,
    say: fn(&str),
) -> Result<(), Exit> {
    let Summary { steps, unconverged_steps, stepping_seconds, largest_penetration, .. } = summary;
    let shortfall = format!("{unconverged_steps} of {steps} steps did not converge, so the results are approximate");
    let fails = unconverged_steps > 0 && matches!(ending, Ending::Done) && !simulation.model().accepts_unconverged;
    if unconverged_steps > 0 && !fails {
        say(&format!("warning: {shortfall}"));
    }
    if summary.inverted_steps > 0 {
        let count = summary.inverted_steps;
        say(&format!("warning: {count} of {steps} steps had inverted elements, whose stresses mean nothing"));
    }
    let collection = folder.join("results.pvd");
    let so_far = format!("The results up to then are in {}", collection.display());
    match ending {
        Ending::Failed(cause) => return Err(Exit::numerics(format!("{cause}. {so_far}"))),
        Ending::Interrupted(cause) => return Err(Exit::other(format!("{cause}; go on with --resume. {so_far}"))),
        Ending::Done if fails => {
            return Err(Exit::numerics(format!(
                "{shortfall}. Do as their warnings say (more solver.max_iterations, or a shorter time.step), or \
                 {ACCEPT}. The whole run is in {}",
                collection.display()
            )));
        }
        Ending::Done => {}
    }
    let verdict = match summary.locked_substeps {
        _ if unconverged_steps > 0 => String::new(),
        0 => ", all converged".into(),
        locked => format!(", with the contact law relaxed in {locked} sub-steps"),
    };
    let steps = counted(steps, ["step", "steps"]);
    say(&format!("done: {steps} in {stepping_seconds:.2} s{verdict}; deepest overlap {largest_penetration:.1e}"));
    for (name, values) in [("frequencies", &summary.frequencies), ("load factors", &summary.load_factors)] {
        values
            .iter()
            .filter(|values| !values.is_empty())
            .for_each(|values| say(&format!("{name}: {}", listed(values.iter().map(|&value| brief(value))))));
    }
    say(&format!("open {} in ParaView", collection.display()));
    Ok(())
}

fn warnings(simulation: &Simulation, report: &Report, summary: &Summary) -> Vec<String> {
    let unconverged = summary.unconverged_steps;
    let time = brief(simulation.time());
    let mut lines: Vec<String> = simulation.overlap_warnings().iter().map(|line| format!("warning: {line}")).collect();
    if simulation.snapshot().is_some_and(|snapshot| snapshot.islands.is_empty())
        && simulation.model().spec.export.steps.contains(&(simulation.steps_taken() as usize))
    {
        lines
            .push(format!("note: step {} has no contacts, so there is no problem to export", simulation.steps_taken()));
    }
    let inversions = simulation.inversion_warnings().filter(|_| summary.inverted_steps <= MOST_INVERSIONS);
    let lock = simulation.jam_warning().filter(|_| summary.locked_substeps == report.jammed_substeps);
    lines.extend(inversions.chain(lock.map(String::from)).map(|line| format!("warning: at t = {time}, {line}")));
    lines.extend(simulation.stability_warnings().map(|line| format!("warning: {line}")));
    if let Some(cause) = simulation.convergence_failure().filter(|_| unconverged <= MOST_WARNINGS) {
        lines.push(format!("warning: step {} (t = {time}) did not converge: {cause}", simulation.steps_taken()));
        lines.extend(
            (unconverged == MOST_WARNINGS).then(|| "warning: further unconverged steps are only counted".into()),
        );
    }
    lines
}
