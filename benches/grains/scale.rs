//! Time and memory at half a million contacts and at a million.

use crate::{Run, header, memory, on_threads};

const COLUMNS: [&str; 9] = [
    "Spheres",
    "Contacts",
    "Loaded",
    "Threads",
    "Error",
    "Overlap over radius",
    "Seconds for a step",
    "In the solver",
    "Peak bytes for each contact",
];

const CLAMPED: [&str; 2] = ["contact.stabilization=\"clamp\"", "contact.recovery_speed=0.05"];

/// Takes some steps and prints their means.
fn measure(run: &mut Run, steps: u32, radius: f64) {
    let (since, seconds, solver) = (run.simulation.time() + 1e-9, run.seconds, run.simulation.phases().solver);
    (0..steps).for_each(|_| _ = run.step());
    let (contacts, threads) = (run.simulation.contact_results().len(), rayon::current_num_threads());
    println!(
        "| {} | {contacts} | {} | {threads} | {:.1e} | {:.1e} | {:.2} | {:.2} | {:.0} |",
        run.simulation.model().dofs() / 6,
        run.last("contacts"),
        run.mean("error", since),
        run.last("penetration") / radius,
        (run.seconds - seconds) / f64::from(steps),
        (run.simulation.phases().solver - solver) / f64::from(steps),
        memory::peak() / run.most_contacts as f64
    );
}

pub fn pebbles() {
    header(&COLUMNS);
    // The model is built by the threads that step it, as in a run. Other threads would keep heaps of their own.
    on_threads(2, || {
        let mut run = Run::start(
            "inputs/pebble-bed.toml",
            &[&["parameters.pebbles=170000", "solver.max_iterations=6"][..], &CLAMPED].concat(),
        );
        (0..50).for_each(|_| _ = run.step());
        measure(&mut run, 2, 0.03);
    });
}

pub fn crystal() {
    let start = |cells: u32, iterations: u32| {
        let overrides = [format!("parameters.cells={cells}"), format!("solver.max_iterations={iterations}")];
        Run::start(
            "benches/decks/crystal.toml",
            &[&overrides[0], &overrides[1], "solver.tolerance=1e-12", "solver.method=\"gauss-seidel\""],
        )
    };
    // The difference between two budgets leaves out the preparation.
    let sweep = |(cells, threads): (u32, usize)| {
        let [few, many] = [8, 304].map(|sweeps| {
            let mut run = start(cells, sweeps);
            let report = on_threads(threads, || run.step());
            (run.simulation.phases().solver, report.iterations, run.simulation.contact_results().len())
        });
        ((many.0 - few.0) / (many.1 - few.1) as f64, many.2)
    };
    header(&COLUMNS);
    for threads in [1, 2] {
        on_threads(threads, || {
            measure(&mut Run::start("benches/decks/crystal.toml", &["parameters.cells=36"]), 3, 1.0)
        });
    }
    println!();
    header(&["Contacts", "Threads", "Milliseconds for a sweep: median", "Least", "Most"]);
    let cases = [(17, 1), (36, 1), (36, 2)];
    let rounds = [(); 5].map(|()| cases.map(sweep));
    for (at, (_, threads)) in cases.into_iter().enumerate() {
        let mut times = rounds.map(|round| 1e3 * round[at].0);
        times.sort_by(f64::total_cmp);
        println!("| {} | {threads} | {:.1} | {:.1} | {:.1} |", rounds[0][at].1, times[2], times[0], times[4]);
    }
}
