//! One solid of over 100,000 dofs in contact, on one thread: `cargo bench --bench large [-- CELLS]` prints the time of
//! each phase and the peak memory.

use flexcone_dynamics::{Body, Material, Mesh, ModelBuilder, Shape, Simulation};
use std::sync::Arc;
use std::time::Instant;

/// A cube of quadratic tetrahedra, whose factor fills in as much as any solid's does. It lands flat, and slides.
fn cube(cells: usize) -> ModelBuilder {
    let cube = Body::solid("cube", Mesh::cuboid([0.1; 3], [cells; 3]).order(2), "steel");
    ModelBuilder {
        gravity: [0.0, 0.0, -9.81],
        step: 1e-5,
        end: 2e-5,
        friction: 0.3,
        materials: vec![("steel".into(), Material::new(7850.0).elastic(2e11, 0.3))],
        bodies: vec![
            Body::rigid("ground", Shape::plane([0.0, 0.0, 1.0])).fixed(),
            cube.position([0.0, 0.0, 0.05]).velocity([2.0, 0.0, -1.0]),
        ],
        ..ModelBuilder::default()
    }
}

/// In gigabytes, where the system tells it.
fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next())?;
    Some(kibibytes.parse::<f64>().ok()? * 1024e-9)
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let cells = std::env::args().skip(1).find_map(|argument| argument.parse().ok()).unwrap_or(16);
    let started = Instant::now();
    let mut simulation = Simulation::new(Arc::new(cube(cells).build().unwrap())).unwrap();
    println!(
        "{} dofs, set up in {:.1} s. Seconds for each step:\n",
        simulation.model().dofs(),
        started.elapsed().as_secs_f64()
    );
    println!(
        "| Step | Contacts | Iterations | Factorizations | Assembly | Collision | Solver | Update | Total | Peak GB |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|");
    for step in 1..=simulation.model().steps() {
        let (before, started) = (simulation.phases().named(), Instant::now());
        let report = simulation.step().unwrap();
        assert_eq!(report.shortfall, None);
        let phases = simulation.phases().named().into_iter().zip(before).map(|(now, before)| now.1 - before.1);
        let seconds: Vec<String> =
            phases.chain([started.elapsed().as_secs_f64()]).map(|own| format!("{own:.2}")).collect();
        let memory = peak_memory().map_or("unknown".into(), |peak| format!("{peak:.2}"));
        let counts =
            [simulation.touches().len(), report.iterations, report.factorizations].map(|count| count.to_string());
        println!("| {step} | {} | {} | {memory} |", counts.join(" | "), seconds.join(" | "));
    }
}
