//! What every preset must do.

use crate::*;
use std::time::Duration;

fn presets() -> impl Iterator<Item = (&'static str, Solver)> {
    let solver = |method| Solver { method, tolerance: 1e-10, max_iterations: 50_000, ..Solver::default() };
    PRESETS.iter().map(move |preset| (preset.name, solver(preset.method)))
}

fn row(set: Set, terms: &[(usize, f64)], free_velocity: Vec3) -> Constraint {
    let terms = terms.iter().map(|&(node, sign)| Term { block: 0, node, jacobian: Mat3::identity() * sign }).collect();
    Constraint { set, terms, compliance: Vec3::zeros(), free_velocity, noise: 0.0 }
}

/// Particles with their masses and velocities, as a global problem and as the local one.
fn both_forms(particles: &[(f64, Vec3)], constraints: Vec<Constraint>, law: Law) -> [Standalone; 2] {
    let mass = (0..3 * particles.len()).map(|dof| (dof, dof, particles[dof / 3].0));
    let bodies =
        (BlockMatrix::from_entries(particles.len(), mass), particles.iter().map(|(mass, v)| v * *mass).collect());
    let (mut local, mut entries) = (constraints.clone(), Vec::new());
    for (i, own) in local.iter_mut().enumerate() {
        for a in std::mem::take(&mut own.terms) {
            own.free_velocity += a.jacobian * particles[a.node].1;
            for (j, b) in constraints.iter().enumerate().flat_map(|(j, other)| other.terms.iter().map(move |b| (j, b)))
            {
                let block = a.jacobian * b.jacobian.transpose() * (f64::from(a.node == b.node) / particles[a.node].0);
                entries.extend((0..9).map(|k| (3 * i + k % 3, 3 * j + k / 3, block[k])));
            }
        }
    }
    let delassus = Some(BlockMatrix::from_entries(local.len(), entries.iter().copied()));
    [
        Standalone { bodies: Some(bodies), constraints, delassus: None, law },
        Standalone { bodies: None, constraints: local, delassus, law },
    ]
}

/// Problems with the impulses that solve them. The first axis is up.
fn known_answers() -> Vec<(&'static str, [Standalone; 2], Vec<Vec3>)> {
    let (cone, v, zero) = (|friction| Set::Cone { friction }, Vec3::new, Vec3::zeros());
    let landing = |speed, friction, law| both_forms(&[(2.0, speed)], vec![row(cone(friction), &[(0, 1.0)], zero)], law);
    let stack = |friction, top: Vec3| {
        let rows = [&[(0, 1.0)][..], &[(1, 1.0), (0, -1.0)], &[(2, 1.0), (1, -1.0)]];
        let particles = [(1.0, -Vec3::x()), (3.0, -Vec3::x()), (2.0, top)];
        both_forms(&particles, rows.map(|terms| row(cone(friction), terms, zero)).to_vec(), Law::Coulomb)
    };
    let towed = |friction| {
        let rows = vec![row(cone(friction), &[(0, 1.0)], zero), row(Set::Bilateral, &[(1, 1.0), (0, -1.0)], zero)];
        both_forms(&[(1.0, v(-1.0, 0.0, 0.0)), (3.0, v(-1.0, 4.0, 0.0))], rows, Law::Coulomb)
    };
    vec![
        ("take-off", landing(v(0.1, 3.0, 4.0), 0.5, Law::Coulomb), vec![zero]),
        ("stick", landing(v(-1.0, 0.3, -0.2), 0.5, Law::Coulomb), vec![v(2.0, -0.6, 0.4)]),
        ("slip", landing(v(-1.0, 3.0, 4.0), 0.5, Law::Coulomb), vec![v(2.0, -0.6, -0.8)]),
        // The relaxed law lifts: r_N = m (μ|v_T| − v_N) / (1 + μ²).
        ("relaxed slip", landing(v(-1.0, 3.0, 4.0), 0.5, Law::Relaxed), vec![v(5.6, -1.68, -2.24)]),
        ("frictionless", landing(v(-1.0, 3.0, 4.0), 0.0, Law::Relaxed), vec![v(2.0, 0.0, 0.0)]),
        ("stack", stack(0.0, -Vec3::x()), vec![v(6.0, 0.0, 0.0), v(5.0, 0.0, 0.0), v(2.0, 0.0, 0.0)]),
        ("lid lifts", stack(0.0, Vec3::x()), vec![v(4.0, 0.0, 0.0), v(3.0, 0.0, 0.0), zero]),
        ("lid slides", stack(0.3, v(-1.0, 0.0, 2.0)), vec![v(6.0, 0.0, -0.6), v(5.0, 0.0, -0.6), v(2.0, 0.0, -0.6)]),
        ("joint", towed(0.0), vec![v(4.0, 0.0, 0.0), v(3.0, -3.0, 0.0)]),
        ("joint and slip", towed(0.5), vec![v(4.0, -2.0, 0.0), v(3.0, -4.5, 0.0)]),
    ]
}

fn has_friction(constraints: &[Constraint]) -> bool {
    constraints.iter().any(|row| matches!(row.set, Set::Cone { friction } if friction > 0.0))
}

#[test]
fn every_preset_finds_the_known_answers_or_says_why_it_cannot() {
    let mut failures = Vec::new();
    for (name, solver) in presets() {
        for (case, forms, answer) in known_answers() {
            for problem in forms {
                let outcome = problem.solve(&solver, None);
                if solver.method.refusal_of_friction().is_some() && has_friction(&problem.constraints) {
                    let message = outcome.unwrap_err().to_string();
                    assert!(message.contains("frictionless") && message.contains("`auto`"), "{message}");
                    continue;
                }
                let Outcome { converged, impulses, error, .. } = outcome.unwrap();
                if !converged || (flat(&impulses) - flat(&answer)).amax() > 1e-7 {
                    failures.push(format!("{name} on {case}: error {error:e}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

/// A random problem that the method can take.
fn suitable(solver: &Solver, seed: u64, law: Law) -> Problem {
    let mut problem = random_problem(seed, law, Symmetry::Symmetric, 1.0);
    if solver.method.refusal_of_friction().is_some() {
        problem.constraints[1..].iter_mut().for_each(|row| row.set = Set::Cone { friction: 0.0 });
    }
    problem
}

#[test]
fn every_preset_obeys_both_laws_among_elastic_bodies() {
    let mut failures = Vec::new();
    for (name, solver) in presets() {
        for (seed, law) in [(1, Law::Coulomb), (2, Law::Relaxed)] {
            let problem = suitable(&solver, seed, law);
            match solve(solver, &problem) {
                solution if solution.converged => assert_obeys_the_law(&problem, &solution),
                solution => failures.push(format!("{name}, {law:?}: error {:e}", solution.error)),
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn every_preset_stops_at_its_limits_with_its_best_iterate() {
    for (name, solver) in presets() {
        let friction = if solver.method.refusal_of_friction().is_some() { 0.0 } else { 0.4 };
        let rng = &mut fastrand::Rng::with_seed(6);
        let constraint = |q: &Vec3| row(Set::Cone { friction }, &[], q - Vec3::x() * 0.3);
        let constraints = random_vectors(rng, 40).iter().map(constraint).collect();
        let delassus = Some(random_matrix(rng, 40, 20, Symmetry::Symmetric));
        let problem = Standalone { bodies: None, constraints, delassus, law: Law::Coulomb };
        let strict = Solver { tolerance: 1e-30, ..solver };
        let mut least = f64::INFINITY;
        for max_iterations in [1, 2, 3, 5, 8] {
            let outcome = problem.solve(&Solver { max_iterations, ..strict }, None).unwrap();
            assert!(!outcome.converged && outcome.iterations == max_iterations, "{name}");
            // The last step of a solve moves the impulses into their cones, if that costs no accuracy.
            let reached = outcome.history.iter().map(|sample| sample.error).fold(f64::INFINITY, f64::min);
            assert!(outcome.error <= 1.001 * reached + 1e-14, "{name}");
            let before_cleaning = outcome.history[outcome.history.len() - 2].error;
            assert!(before_cleaning <= least, "{name}");
            least = before_cleaning;
        }
        let late = problem.solve(&strict, Some(Duration::ZERO)).unwrap();
        assert!(!late.converged && late.iterations == 0, "{name}");
    }
}

#[test]
fn the_units_of_mass_and_speed_change_no_bit() {
    let mut rng = fastrand::Rng::with_seed(7);
    for (name, solver) in presets() {
        // Powers of four scale without rounding, under square roots too.
        let [mass, speed] = [(); 2].map(|()| 4_f64.powi(rng.i32(-20..20)));
        let problem = suitable(&solver, rng.u64(..), Law::Coulomb);
        let mut other = problem.clone();
        for block in &mut other.blocks {
            let values = block.matrix().values.iter().map(|value| value * mass).collect();
            *block = factorized(BlockMatrix { values, ..block.matrix().clone() });
        }
        for row in &mut other.constraints {
            (row.free_velocity, row.compliance) = (row.free_velocity * speed, row.compliance / mass);
        }
        let [own, other] = [&problem, &other].map(|problem| solve(Solver { max_iterations: 150, ..solver }, problem));
        assert_eq!((own.iterations, own.error), (other.iterations, other.error), "{name}");
        assert_eq!(flat(&own.impulses) * (mass * speed), flat(&other.impulses), "{name}");
    }
}

#[test]
fn the_krylov_methods_refuse_an_unsymmetric_matrix() {
    let mut problem = random_problem(1, Law::Coulomb, Symmetry::Unsymmetric, 1.0);
    problem.constraints.iter_mut().for_each(|row| row.set = Set::Cone { friction: 0.0 });
    let refusal = named("kucera").solve(&problem, &WarmStart::default(), &mut Workspace::default()).unwrap_err();
    assert!(refusal.to_string().contains("symmetric"));
}
