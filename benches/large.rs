//! One solid of over 100,000 dofs in contact, on one thread: `cargo bench --bench large [-- CELLS]` prints the time of
//! each phase of a step and the peak memory.

#[path = "shared/memory.rs"]
mod memory;

use flexcone_dynamics::{Body, ContactOptions, Material, Mesh, ModelBuilder, Shape, Simulation};
use std::sync::Arc;
use std::time::Instant;

/// A cube of quadratic tetrahedra, whose factor fills in more than a thin part's. It lands flat, and slides.
fn cube(cells: usize) -> ModelBuilder {
    let cube = Body::solid("cube", Mesh::cuboid([0.1; 3], [cells; 3]).order(2), "steel");
    ModelBuilder {
        gravity: [0.0, 0.0, -9.81],
        step: 1e-5,
        end: 1e-5,
        contact: ContactOptions { friction: Some(0.3), ..ContactOptions::default() },
        materials: vec![("steel".into(), Material::new(7850.0).elastic(2e11, 0.3))],
        bodies: vec![
            Body::rigid("ground", Shape::plane([0.0, 0.0, 1.0])).fixed(),
            cube.position([0.0, 0.0, 0.05]).velocity([2.0, 0.0, -1.0]),
        ],
        ..ModelBuilder::default()
    }
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let cells = std::env::args().skip(1).find_map(|argument| argument.parse().ok()).unwrap_or(16);
    let started = Instant::now();
    let mut simulation = Simulation::new(Arc::new(cube(cells).build().unwrap())).unwrap();
    let (set_up, started) = (started.elapsed().as_secs_f64(), Instant::now());
    let report = simulation.step().unwrap();
    assert_eq!(report.shortfall, None);
    let phases = simulation.phases().named().map(|(_, seconds)| seconds);
    let seconds = [set_up].into_iter().chain(phases).chain([started.elapsed().as_secs_f64()]);
    println!(
        "{} dofs, {} contacts, {} iterations, {} factorizations of the saddle-point matrix. Seconds:\n",
        simulation.model().dofs(),
        simulation.touches().len(),
        report.iterations,
        report.factorizations
    );
    println!(
        "| Set-up | Assembly | Collision | Solver | Update | Step | Peak memory (GB) |\n|---|---|---|---|---|---|---|"
    );
    let cells: Vec<String> = seconds.chain([memory::peak() / 1e9]).map(|value| format!("{value:.2}")).collect();
    println!("| {} |", cells.join(" | "));
}
