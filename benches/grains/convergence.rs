//! The papers' comparisons of methods on one step, each solved from nothing.

use crate::{Run, header};
use flexcone_cone::{Law, Preset, Problem, Solver, WarmStart, Workspace};
use flexcone_support::Vec3;

/// The largest island's problem in the last step of a run.
fn last_problem(deck: &str, steps: usize, overrides: &[&str]) -> Problem {
    let export = format!("export.steps=[{steps}]");
    let mut run = Run::start(deck, &[overrides, &[&export]].concat());
    (0..steps).for_each(|_| _ = run.step());
    let islands = run.simulation.snapshot().unwrap().islands.iter();
    let problem = islands.map(|(problem, _)| problem).max_by_key(|problem| problem.constraints.len()).unwrap();
    println!("{} contacts among {} bodies\n", problem.constraints.len(), problem.blocks.len());
    problem.clone()
}

fn solver(name: &str, max_iterations: usize) -> Solver {
    Solver { method: Preset::named(name).unwrap().method, tolerance: 1e-10, max_iterations, ..Solver::default() }
}

fn error(problem: &Problem, solver: Solver) -> String {
    format!("{:.0e}", solver.solve(problem, &WarmStart::default(), &mut Workspace::default()).unwrap().error)
}

pub fn packing() {
    let problem = Problem { law: Law::Relaxed, ..last_problem("inputs/sphere-packing.toml", 600, &[]) };
    header(&["Method", "ω", "λ", "Error after 10 sweeps", "100", "1,000"]);
    let settings = [(0.2, 1.0), (0.6, 1.0), (1.0, 1.0), (1.0, 0.8), (1.0, 0.4)];
    for (name, (omega, lambda)) in settings.map(|own| ("gauss-seidel", own)).into_iter().chain([("jacobi", (0.2, 1.0))])
    {
        let errors =
            [10, 100, 1000].map(|count| error(&problem, Solver { omega: Some(omega), lambda, ..solver(name, count) }));
        println!("| `{name}` | {omega} | {lambda} | {} |", errors.join(" | "));
    }
}

pub fn wrecking() {
    let problem = Problem { law: Law::Relaxed, ..last_problem("inputs/wrecking-ball.toml", 10, &[]) };
    let row = |name: &str, compliance: f64| {
        let mut problem = problem.clone();
        problem.constraints.iter_mut().for_each(|row| row.compliance = Vec3::x() * (compliance / 0.02_f64.powi(2)));
        let errors = [10, 100, 500].map(|count| error(&problem, solver(name, count)));
        println!("| `{name}` | {compliance:e} | {} |", errors.join(" | "));
    };
    header(&["Method", "Compliance (m/N)", "Error after 10 iterations", "100", "500"]);
    ["jacobi", "gauss-seidel", "apgd", "p-spg-fb", "admm", "p-admm"].into_iter().for_each(|name| row(name, 0.0));
    [1e-9, 1e-8, 1e-7].into_iter().for_each(|compliance| row("p-admm", compliance));
}

pub fn cylinder() {
    let methods = ["jacobi", "p-spg-fb", "kucera", "gpminres", "auto"];
    let of_mass = |mass: u32| {
        let problem = last_problem("inputs/heavy-cylinder.toml", 100, &[&format!("parameters.mass={mass}")]);
        format!("| {mass} | {} |", methods.map(|name| error(&problem, solver(name, 500))).join(" | "))
    };
    let rows = [1000, 4000, 16000].map(of_mass);
    header(&[&["Cylinder (kg): error after 500 iterations"][..], &methods].concat());
    println!("{}", rows.join("\n"));
}
