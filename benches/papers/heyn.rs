//! The first system of test problem 2 of Heyn et al. (2013): 1,000 frictionless spheres that have nearly settled.

use crate::{output, plot, solver};
use flexcone_analysis::Simulation;
use flexcone_cone::{Outcome, Solver, Standalone};
use flexcone_io::problems::{Fclib, export};
use flexcone_support::dot;
use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::Duration;

const SPHERES: usize = 1000;
const RADIUS: f64 = 0.1;
/// 6.28 kg each.
const DENSITY: f64 = 1500.0;
/// The paper's cylinder, as a prism of planes.
const BIN_RADIUS: f64 = 2.0;
const WALLS: usize = 36;
const STEP: f64 = 0.01;
const STEPS: usize = 150;

/// Drops the spheres from a loose, jittered lattice, and takes the last step's problem.
fn packing() -> Standalone {
    let mut deck = format!(
        "format = 1\ngravity = [0, 0, -9.81]\ntime = {{ step = {STEP}, end = {} }}\nsolver.tolerance = 1e-4
        export.steps = [{STEPS}]\nmaterials.grain.density = {DENSITY}\n",
        STEP * STEPS as f64
    );
    let mut add = |name: String, position: [f64; 3], keys: String| {
        deck += &format!("[[rigid]]\nname = '{name}'\nposition = {position:?}\n{keys}\n")
    };
    let plane = |normal: [f64; 3]| format!("fixed = true\nshape = {{ type = 'plane', normal = {normal:?} }}");
    add("floor".into(), [0.0; 3], plane([0.0, 0.0, 1.0]));
    for wall in 0..WALLS {
        let (sin, cos) = (TAU * wall as f64 / WALLS as f64).sin_cos();
        add(format!("wall{wall}"), [BIN_RADIUS * cos, BIN_RADIUS * sin, 0.0], plane([-cos, -sin, 0.0]));
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let lattice =
        (0..).map(|site: i32| [site % 17 - 8, site / 17 % 17 - 8, site / 289].map(|at| 2.4 * RADIUS * f64::from(at)));
    for (index, [x, y, z]) in
        lattice.filter(|[x, y, _]| x.hypot(*y) < BIN_RADIUS - 1.3 * RADIUS).take(SPHERES).enumerate()
    {
        let position = [x, y, z + 1.3 * RADIUS].map(|at| at + 0.38 * RADIUS * (rng.f64() - 0.5));
        add(
            format!("sphere{index}"),
            position,
            format!("material = 'grain'\nshape = {{ type = 'sphere', radius = {RADIUS} }}"),
        );
    }
    let model = flexcone_io::parse_deck("packing".as_ref(), &deck, &[]).unwrap();
    let mut simulation = Simulation::new(Arc::new(model)).unwrap();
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
