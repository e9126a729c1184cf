//! The first system of test problem 2 of Heyn et al. (2013): 1,000 frictionless spheres that have nearly settled.

use crate::{output, plot, solver};
use flexcone_dynamics::{Body, Export, Material, ModelBuilder, Shape, Simulation, SolverOptions};
use flexcone_formats::problems::{Fclib, export};
use flexcone_solver::{Outcome, Solver, Standalone, dot};
use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::Duration;

const SPHERES: usize = 1000;
const RADIUS: f64 = 0.1;
/// 6.28 kg each.
const DENSITY: f64 = 1500.0;
/// The paper's cylinder, as a prism of planes.
const BIN: (f64, usize) = (2.0, 36);
const STEP: f64 = 0.01;
const STEPS: usize = 150;

/// Drops the spheres from a loose, jittered lattice, and takes the last step's problem.
fn packing() -> Standalone {
    let mut bodies = vec![Body::rigid("floor", Shape::plane([0.0, 0.0, 1.0])).fixed()];
    for wall in 0..BIN.1 {
        let (sin, cos) = (TAU * wall as f64 / BIN.1 as f64).sin_cos();
        let plane = Body::rigid(&format!("wall{wall}"), Shape::plane([-cos, -sin, 0.0]));
        bodies.push(plane.fixed().position([BIN.0 * cos, BIN.0 * sin, 0.0]));
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let lattice =
        (0..).map(|site: i32| [site % 17 - 8, site / 17 % 17 - 8, site / 289].map(|at| 2.4 * RADIUS * f64::from(at)));
    for (index, [x, y, z]) in lattice.filter(|[x, y, _]| x.hypot(*y) < BIN.0 - 1.3 * RADIUS).take(SPHERES).enumerate() {
        let position = [x, y, z + 1.3 * RADIUS].map(|at| at + 0.38 * RADIUS * (rng.f64() - 0.5));
        bodies.push(Body::rigid(&format!("sphere{index}"), Shape::sphere(RADIUS)).material("grain").position(position));
    }
    let model = ModelBuilder {
        gravity: [0.0, 0.0, -9.81],
        step: STEP,
        end: STEP * STEPS as f64,
        solver: SolverOptions { tolerance: Some(1e-4), ..Default::default() },
        export: Export { steps: vec![STEPS], ..Default::default() },
        materials: vec![("grain".into(), Material::new(DENSITY))],
        bodies,
        ..Default::default()
    };
    let mut simulation = Simulation::new(Arc::new(model.build().unwrap())).unwrap();
    (0..STEPS).for_each(|_| _ = simulation.step().unwrap());
    export(simulation.snapshot().unwrap(), &output("packing"), "A frictionless packing", false).unwrap();
    Fclib::read(&output("packing.hdf5")).unwrap().problem
}

pub fn run() {
    let problem = packing();
    let free = problem.solve(&Solver::default(), Some(Duration::ZERO)).unwrap().velocities;
    // ½ γᵀN γ + qᵀγ
    let objective =
        |outcome: &Outcome| (dot(&outcome.impulses, &outcome.velocities) + dot(&outcome.impulses, &free)) / 2.0;
    let solve = |name, iterations| problem.solve(&solver(name, iterations), None).unwrap();
    let exact = problem.solve(&Solver { tolerance: 1e-11, ..solver("auto", 5000) }, None).unwrap();
    let (least, loaded) = (objective(&exact), exact.impulses.iter().filter(|impulse| impulse.x > 0.0).count());
    println!(
        "{} contacts, {loaded} loaded; the objective is {least:.6} at an error of {:.0e}\n",
        free.len(),
        exact.error
    );
    println!("| Method | Iterations | Objective above the least, relative | Error | Seconds |\n|---|---|---|---|---|");
    let mut longest: Vec<(&str, Outcome)> = Vec::new();
    for (name, budgets) in [
        ("auto", &[1000][..]),
        ("jacobi", &[1000, 10_000, 43_000]),
        ("gpminres", &[1000, 10_000]),
        ("gpminres-p", &[200]),
        ("p-spg-fb", &[1000, 10_000]),
        ("kucera", &[1000, 10_000]),
    ] {
        let mut outcomes: Vec<Outcome> = budgets.iter().map(|&iterations| solve(name, iterations)).collect();
        outcomes.dedup_by_key(|outcome| outcome.iterations);
        for outcome @ Outcome { iterations, error, seconds, .. } in &outcomes {
            let excess = (1.0 - objective(outcome) / least).abs();
            println!("| {name} | {iterations} | {excess:.0e} | {error:.0e} | {seconds:.2} |");
        }
        longest.extend(outcomes.pop().map(|outcome| (name, outcome)));
    }
    plot("heyn.svg", "1,000 frictionless spheres", &longest);
}
