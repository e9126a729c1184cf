//! Twenty modes of solids of 100,000 dofs, on one thread: `cargo bench --bench modes` prints their cost in
//! factorizations, and fails if one is over five.

use flexcone_analysis::Simulation;
use flexcone_mechanics::linear::{Closed, Linear, Stiffness};
use flexcone_mechanics::model::{Controls, Model};
use flexcone_mechanics::step::State;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

/// A box of quadratic tetrahedra, 0.01 to a cell, which is free or clamped at one end.
fn solid(cells: [usize; 3], clamped: bool) -> Model {
    let size = cells.map(|count| count as f64 / 100.0);
    let support = "support = [{ name = 'wall', body = 'box', region = { min = [-1, -9, -9], max = [1e-6, 9, 9] } }]";
    let deck = format!(
        "format = 1\nstage = [{{ type = 'modal', modes = 20 }}]\n{}
        materials.steel = {{ density = 7850, young = 2e11, poisson = 0.3 }}
        [[solid]]\nname = 'box'\nmaterial = 'steel'\norder = 2\nposition = [{}, 0, 0]
        mesh = {{ box = {size:?}, cells = {cells:?} }}",
        if clamped { support } else { "" },
        size[0] / 2.0
    );
    flexcone_io::parse_deck("box".as_ref(), &deck, &[]).unwrap()
}

/// The time that this thread has run, where the system tells it, so that other work on the machine does not count.
fn seconds_of(work: impl FnOnce()) -> f64 {
    let running =
        || std::fs::read_to_string("/proc/thread-self/schedstat").ok()?.split(' ').next()?.parse::<f64>().ok();
    let (before, started) = (running(), Instant::now());
    work();
    running().zip(before).map_or(started.elapsed().as_secs_f64(), |(after, before)| (after - before) / 1e9)
}

/// The time of a factorization with its ordering, and of the numbers alone.
fn factorizations(model: &Model) -> [f64; 2] {
    let states =
        model.bodies.iter().map(|body| flexcone_mechanics::body::CachedState::new(&body.def, body.start.clone()));
    let (state, closed) = (State::new(model, states.collect()), Closed { is_first: false, solids_stick: false });
    let linear = Linear::new(model, &Controls::new(model), &state, 0.0, closed).unwrap();
    let [mut first, mut second] = [(); 2].map(|()| linear.saddle(|_| 1e6, Stiffness::Tangent));
    let whole = seconds_of(|| assert!(first.factorize(None).unwrap()));
    [whole, seconds_of(|| assert!(second.factorize(Some(first)).unwrap()))]
}

fn main() -> ExitCode {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    println!(
        "| Solid | Dofs | Factorization (s) | Without ordering | Modal stage (s) | Back-solves | Stage over each of the two |"
    );
    println!("|---|---|---|---|---|---|---|");
    let mut holds = true;
    for (name, cells, clamped) in
        [("Clamped cube", [16; 3], true), ("Free cube", [16; 3], false), ("Clamped plate", [44, 27, 3], true)]
    {
        let model = Arc::new(solid(cells, clamped));
        let ([whole, numeric], mut simulation, mut solves) =
            (factorizations(&model), Simulation::new(model).unwrap(), 0);
        let stage = seconds_of(|| {
            let report = simulation.step().unwrap();
            assert!(report.convergence_failure.is_none() && report.findings.is_empty());
            solves = report.iterations;
        });
        let (dofs, ratios) = (simulation.model().dofs(), [whole, numeric].map(|seconds| stage / seconds));
        println!(
            "| {name} | {dofs} | {whole:.2} | {numeric:.2} | {stage:.2} | {solves} | {:.1}, {:.1} |",
            ratios[0], ratios[1]
        );
        holds &= ratios[1] <= 5.0;
    }
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
