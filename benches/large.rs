//! One solid of over 100,000 dofs in contact, on one thread: `cargo bench --bench large [-- CELLS]` prints the time of
//! each phase of a step and the peak memory.

#[path = "shared/memory.rs"]
mod memory;

use flexcone_analysis::Simulation;
use flexcone_mechanics::model::Model;
use std::sync::Arc;
use std::time::Instant;

/// A cube of quadratic tetrahedra, whose factor fills in more than a thin part's. It lands flat, and slides.
fn cube(cells: usize) -> Model {
    let deck = format!(
        "format = 1\ngravity = [0, 0, -9.81]\ntime = {{ step = 1e-5, end = 1e-5, theta = 1 }}
        contact.friction = 0.3
        materials.steel = {{ density = 7850, young = 2e11, poisson = 0.3 }}
        rigid = [{{ name = 'ground', fixed = true, shape = {{ type = 'plane', normal = [0, 0, 1] }} }}]
        [[solid]]\nname = 'cube'\nmaterial = 'steel'\norder = 2\nposition = [0, 0, 0.05]\nvelocity = [2, 0, -1]
        mesh = {{ box = [0.1, 0.1, 0.1], cells = {:?} }}",
        [cells; 3]
    );
    flexcone_io::parse_deck("cube".as_ref(), &deck, &[]).unwrap()
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let cells = std::env::args().skip(1).find_map(|argument| argument.parse().ok()).unwrap_or(16);
    let started = Instant::now();
    let mut simulation = Simulation::new(Arc::new(cube(cells))).unwrap();
    let (set_up, started) = (started.elapsed().as_secs_f64(), Instant::now());
    let report = simulation.step().unwrap();
    assert_eq!(report.convergence_failure, None);
    let phases = simulation.phases().named().map(|(_, seconds)| seconds);
    let seconds = [set_up].into_iter().chain(phases).chain([started.elapsed().as_secs_f64()]);
    println!(
        "{} dofs, {} contacts, {} iterations, {} factorizations of the saddle-point matrix. Seconds:\n",
        simulation.model().dofs(),
        simulation.contact_results().len(),
        report.iterations,
        report.factorizations
    );
    println!(
        "| Set-up | Assembly | Collision | Solver | Update | Step | Peak memory (GB) |\n|---|---|---|---|---|---|---|"
    );
    let cells: Vec<String> = seconds.chain([memory::peak() / 1e9]).map(|value| format!("{value:.2}")).collect();
    println!("| {} |", cells.join(" | "));
}
