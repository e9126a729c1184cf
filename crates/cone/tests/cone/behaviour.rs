//! What the options of the methods are for.

use crate::*;

#[test]
fn admm_solves_under_every_policy_and_law() {
    for (seed, name) in (0..).zip(["admm", "p-admm", "fadmm", "p-fadmm", "anderson-admm"]) {
        for (_, policy) in RhoPolicy::NAMED {
            for (law, symmetry) in [
                (Law::Coulomb, Symmetry::Symmetric),
                (Law::Relaxed, Symmetry::Symmetric),
                (Law::Coulomb, Symmetry::Unsymmetric),
            ] {
                let problem = random_problem(seed, law, symmetry, 2.0);
                let solution = solve(Solver { policy, ..named(name) }, &problem);
                assert!(solution.converged, "{name}, {policy:?}, {law:?}: {}", solution.error);
                assert_obeys_the_law(&problem, &solution);
                assert!(policy != RhoPolicy::Fixed || solution.factorizations == 1);
            }
        }
    }
}

#[test]
fn the_default_solves_odd_mass_ratios() {
    for seed in 0..60 {
        let problem =
            random_problem(seed, if seed % 3 == 0 { Law::Relaxed } else { Law::Coulomb }, Symmetry::Symmetric, 1e4);
        let solution = solve(Solver::default(), &problem);
        assert!(solution.converged, "seed {seed}: {}", solution.error);
        assert_obeys_the_law(&problem, &solution);
    }
}

#[test]
fn preconditioning_acceleration_and_adaptation_each_save_iterations() {
    // Every other constraint is measured in units that are `unit` times the rest's.
    let total = |name, policy, unit: f64| -> usize {
        let iterations = |seed| {
            let mut problem = random_problem(seed, Law::Relaxed, Symmetry::Symmetric, 1.0);
            for row in problem.constraints.iter_mut().step_by(2) {
                row.terms.iter_mut().for_each(|term| term.jacobian *= unit);
                (row.free_velocity, row.compliance) = (row.free_velocity * unit, row.compliance * unit * unit);
            }
            solve(Solver { policy, rho: 30.0, ..named(name) }, &problem).iterations
        };
        (0..8).map(iterations).sum()
    };
    let [plain, preconditioned] = ["admm", "p-admm"];
    assert!(4 * total(preconditioned, RhoPolicy::Normalized, 30.0) < total(plain, RhoPolicy::Normalized, 30.0));
    let fixed = total(preconditioned, RhoPolicy::Fixed, 1.0);
    assert!(2 * total("p-fadmm", RhoPolicy::Fixed, 1.0) < fixed);
    for policy in [RhoPolicy::Balanced, RhoPolicy::Normalized, RhoPolicy::Spectral] {
        assert!(4 * total(preconditioned, policy, 1.0) < fixed, "{policy:?}");
    }
}

#[test]
fn a_warm_start_and_a_workspace_save_work_and_change_no_result() {
    let solver = named("p-admm");
    let (mut problem, mut workspace) =
        (random_problem(5, Law::Coulomb, Symmetry::Symmetric, 1.0), Workspace::default());
    let cold = solver.solve(&problem, &WarmStart::default(), &mut workspace).unwrap();
    problem.constraints[4].free_velocity *= 1.0001;
    let analyses = workspace.analyses();
    let start = &WarmStart { impulses: cold.impulses, rho: cold.rho };
    let warm = solver.solve(&problem, start, &mut workspace).unwrap();
    assert!(warm.converged && 3 * warm.iterations < 2 * cold.iterations, "{} and {}", warm.iterations, cold.iterations);
    assert_eq!(workspace.analyses(), analyses);
    assert_eq!(warm.impulses, solver.solve(&problem, start, &mut Workspace::default()).unwrap().impulses);
}

#[test]
fn bad_numbers_are_errors_and_running_out_of_iterations_is_a_status() {
    let mut problem = random_problem(2, Law::Coulomb, Symmetry::Symmetric, 1.0);
    let solution = solve(Solver { max_iterations: 3, ..Solver::default() }, &problem);
    assert!(!solution.converged && solution.iterations == 3 && solution.error < 1.0);
    problem.constraints[3].free_velocity.y = f64::NAN;
    assert_eq!(
        Solver::default().solve(&problem, &WarmStart::default(), &mut Workspace::default()),
        Err(flexcone_sparse::Error::NotFinite.into())
    );
}

#[test]
fn sweeps_obey_omega_lambda_and_shuffling() {
    let problem = random_problem(3, Law::Coulomb, Symmetry::Symmetric, 1.0);
    let after_one = |solver| solve(Solver { max_iterations: 1, ..solver }, &problem).impulses;
    // From zero, one Jacobi sweep is proportional to both factors.
    let whole = flat(&after_one(Solver { omega: Some(0.1), ..named("jacobi") }));
    let part = flat(&after_one(Solver { omega: Some(0.05), lambda: 0.5, ..named("jacobi") }));
    assert!(whole.norm() > 0.0 && (part * 4.0 - &whole).norm() < 1e-14);
    assert_eq!(after_one(named("nsgs-ac")), after_one(Solver { omega: Some(1.0), ..named("psor-ac") }));
    let history =
        |shuffle| solve(Solver { shuffle: Some(shuffle), max_iterations: 3, ..named("nsgs-ac-gp") }, &problem).error;
    let [never, once, always] = Shuffle::NAMED.map(|(_, shuffle)| history(shuffle));
    assert!(never != once && once != always && always == history(Shuffle::Always));
}

#[test]
fn jacobi_halves_a_step_that_would_diverge() {
    // Forty copies of one contact need ω < 2/40.
    let mut problem = random_problem(4, Law::Relaxed, Symmetry::Symmetric, 1.0);
    problem.constraints = vec![Constraint { free_velocity: -Vec3::x(), ..problem.constraints[2].clone() }; 40];
    assert!(solve(named("jacobi"), &problem).converged);
}
