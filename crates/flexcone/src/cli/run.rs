//! `flexcone run`

use crate::check::{brief, warn_of};
use crate::progress::Progress;
use crate::{Exit, overlap_warnings, say};
use flexcone_dynamics::{Report, Shortfall, Simulation};
use flexcone_formats::{Results, Summary};
use std::path::Path;
use std::time::Instant;

/// Later unconverged steps are only counted, so that a log stays readable.
const MOST_WARNINGS: u64 = 50;
/// The same for steps with inverted elements.
const MOST_INVERSIONS: u64 = 5;

pub fn run(mut simulation: Simulation, folder: &Path) -> Result<(), Exit> {
    let model = simulation.model();
    let steps = model.steps();
    warn_of(model);
    say(&format!("{} bodies, {} dofs, {steps} steps of {}", model.bodies().len(), model.dofs(), brief(model.step())));
    let mut results = Results::create(folder, &simulation).map_err(Exit::other)?;
    let (mut summary, mut progress, mut failure) = (Summary::new(&simulation), Progress::new(steps), None);
    let mut touched = false;
    while simulation.steps_taken() < steps && failure.is_none() {
        let started = Instant::now();
        let outcome = simulation.step();
        summary.stepping_seconds += started.elapsed().as_secs_f64();
        match outcome {
            Ok(report) => {
                touched |= !simulation.touches().is_empty();
                summary.add(&simulation, &report);
                warnings(&simulation, &report, &summary).iter().for_each(|line| progress.say(line));
                results.record(&simulation).map_err(Exit::other)?;
                progress.advance(simulation.steps_taken(), &brief(simulation.time()));
            }
            Err(cause) => failure = Some(cause),
        }
    }
    drop(progress);
    summary.close(&simulation, failure.as_ref());
    results.finish(&simulation, &summary).map_err(Exit::other)?;
    let Summary { steps, unconverged_steps, stepping_seconds, largest_penetration, .. } = summary;
    if unconverged_steps > 0 {
        say(&format!("warning: {unconverged_steps} of {steps} steps did not converge, so the results are approximate"));
    }
    if summary.inverted_steps > 0 {
        say(&format!(
            "warning: {} of {steps} steps had inverted elements, whose stresses mean nothing",
            summary.inverted_steps
        ));
    }
    if let Some((solid, needed)) = simulation.model().stress_tolerance()
        && touched
        && needed < simulation.model().tolerance()
    {
        say(&format!(
            "note: `{solid}` is too stiff for this tolerance to fix how its contacts share their load. The motion and \
             net forces hold; for its stresses, use solver.tolerance = 1e{} or a shorter step",
            needed.log10().floor()
        ));
    }
    let collection = folder.join("results.pvd");
    if let Some(failure) = failure {
        return Err(Exit::numerics(format!("{failure}. The results up to then are in {}", collection.display())));
    }
    let verdict = if unconverged_steps == 0 { ", all converged" } else { "" };
    say(&format!("done: {steps} steps in {stepping_seconds:.2} s{verdict}; deepest overlap {largest_penetration:.1e}"));
    say(&format!("open {} in ParaView", collection.display()));
    Ok(())
}

fn warnings(simulation: &Simulation, report: &Report, summary: &Summary) -> Vec<String> {
    let unconverged = summary.unconverged_steps;
    let mut lines = overlap_warnings(
        &report.wedged,
        "and cannot be moved apart, so they stay that way; check their sizes and positions",
    );
    if simulation.snapshot().is_some_and(|snapshot| snapshot.islands.is_empty())
        && simulation.model().export().steps.contains(&(simulation.steps_taken() as usize))
    {
        lines
            .push(format!("note: step {} has no contacts, so there is no problem to export", simulation.steps_taken()));
    }
    for inversion in report.inverted.iter().filter(|_| summary.inverted_steps <= MOST_INVERSIONS) {
        lines.push(format!(
            "warning: at t = {}, {inversion}; the run stops unless they recover",
            brief(simulation.time())
        ));
    }
    if let Some(shortfall) = report.shortfall.filter(|_| unconverged <= MOST_WARNINGS) {
        let cause = match shortfall {
            Shortfall::Solver => format!(
                "its error is {:.1e}, above the tolerance {:e}; use method \"auto\", more solver.max_iterations or a larger solver.tolerance",
                report.error,
                simulation.model().tolerance()
            ),
            Shortfall::Balance => "the forces in solids or joints are out of balance; shorten time.step".into(),
            Shortfall::Geometry => format!(
                "bodies may have passed through each other (overlap {:.1e}); shorten time.step",
                simulation.penetration()
            ),
        };
        lines.push(format!(
            "warning: step {} (t = {}) did not converge: {cause}",
            simulation.steps_taken(),
            brief(simulation.time())
        ));
        lines.extend(
            (unconverged == MOST_WARNINGS).then(|| "warning: further unconverged steps are only counted".into()),
        );
    }
    lines
}
