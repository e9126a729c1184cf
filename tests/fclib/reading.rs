//! What the reader takes, and what it refuses.

use crate::*;

/// Four dofs, so that the last node is not full. The first three are the contact's, and M ties the fourth to the first.
fn global(mass: &[[f64; 4]], storage: i32) -> Sample {
    let jacobian = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]];
    let sample = Sample::new("fclib_global").matrix("M", mass, storage).matrix("H", &jacobian, storage);
    sample.with("vectors/f", &[-4.0, 6.0, 0.0, 3.0]).with("vectors/w", &[-1.0, 0.0, 0.0]).with("vectors/mu", &[0.2])
}

const UPPER: [[f64; 4]; 4] = [[2.0, 0.0, 0.0, 1.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 2.0, 0.0], [0.0, 0.0, 0.0, 2.0]];

#[test]
fn all_three_storages_give_an_unsymmetric_w_the_right_way_round() {
    for storage in [COLUMNS, ROWS, TRIPLETS] {
        let solution = slipping(storage).solve();
        near(solution.impulses(), &[2.0, -1.0, 0.0]);
        near(solution.velocities(), &[0.0, 1.0, 0.0]);
    }
}

#[test]
fn either_triangle_of_m_stands_for_the_whole() {
    let lower: [[f64; 4]; 4] = std::array::from_fn(|i| std::array::from_fn(|j| UPPER[j][i]));
    let whole: [[f64; 4]; 4] = std::array::from_fn(|i| std::array::from_fn(|j| UPPER[i][j].max(lower[i][j])));
    for storage in [COLUMNS, ROWS, TRIPLETS] {
        for mass in [UPPER, lower, whole] {
            let solution = global(&mass, storage).solve();
            near(solution.impulses(), &[7.0, -1.4, 0.0]);
            near(solution.body_velocities(), &[1.0, 2.3, 0.0, 1.0]);
        }
    }
}

#[test]
fn bilateral_blocks_hold_in_both_forms() {
    // Gᵀv + b = 0 sets the fourth velocity to 3.
    let held =
        global(&UPPER, COLUMNS).matrix("G", &[[0.0], [0.0], [0.0], [2.0]], ROWS).with("vectors/b", &[-6.0]).solve();
    near(held.body_velocities(), &[1.0, 2.1, 0.0, 3.0]);
    near(held.impulses(), &[9.0, -1.8, 0.0]);
    near(held.multipliers(), &[2.0]);
    // With λ = (1, −2), V λ is taken out of q, and s makes Vᵀr + R λ + s vanish.
    let mixed = slipping(ROWS)
        .matrix("V", &[[0.5, 0.0], [0.0, 0.25], [0.0, 0.0]], TRIPLETS)
        .matrix("R", &[[2.0, 0.5], [0.5, 1.0]], COLUMNS)
        .with("vectors/q", &[-4.0, 2.0, 0.0])
        .with("vectors/s", &[-2.0, 1.75]);
    near(mixed.solve().impulses(), &[2.0, -1.0, 0.0]);
    near(mixed.solve().multipliers(), &[1.0, -2.0]);
}

#[test]
fn problems_with_no_load_or_no_contact_are_solved() {
    near(slipping(ROWS).with("vectors/q", &[0.0; 3]).solve().impulses(), &[0.0; 3]);
    let free = global(&UPPER, COLUMNS).matrix("H", &[[]; 4], COLUMNS).with("vectors/w", &[]).with("vectors/mu", &[]);
    near(free.solve().body_velocities(), &[-11.0 / 3.0, 3.0, 0.0, 10.0 / 3.0]);
}

#[test]
fn each_fault_of_a_file_is_named_and_nothing_is_written() {
    let local = || slipping(COLUMNS);
    let singular = [[0.0; 4], UPPER[1], UPPER[2], UPPER[3]];
    for (sample, phrase) in [
        (local().with("spacedim", &[2.0]), "2D problem"),
        (Sample { group: "fclib_global_rolling", ..global(&UPPER, ROWS) }, "rolling friction"),
        (local().with("vectors/mu_r", &[0.1]), "rolling friction"),
        (Sample { group: "other", ..local() }, "neither /fclib_local nor /fclib_global"),
        (local().without("vectors/q"), "/fclib_local/vectors/q is missing"),
        (local().without("W/x"), "/fclib_local/W/x is missing"),
        (local().with("vectors/mu", &[0.5, 0.5]), "not 3 for each of the 2"),
        (local().with("vectors/mu", &[-0.5]), "vectors/mu[0] is -0.5"),
        (local().with("vectors/q", &[0.0, f64::NAN, 0.0]), "vectors/q[1] is NaN"),
        (local().with("vectors/q", &[-1e300, 0.0, 0.0]), "overflow"),
        (local().with("W/m", &[2e9]), "2000000000 by 3"),
        (local().with("W/n", &[2e9]), "W/p must hold"),
        (local().with("W/m", &[-3.0]), "negative"),
        (local().with("W/nz", &[-3.0]), "no storage"),
        (local().with("W/nz", &[2e9]), "W/p has 4 entries"),
        (local().with("W/p", &[0.0, 4.0, 2.0, 5.0]), "W/p must hold"),
        (local().with("W/i", &[0.0, 1.0]), "W/i has 2 entries"),
        (local().with("W/i", &[0.0, 1.0, 0.0, 3.0, 2.0]), "entry 3 of /fclib_local/W is at [3, 1]"),
        (local().with("W/x", &[1.0, 0.0, f64::INFINITY, 1.0, 1.0]), "W/x[2] is inf"),
        (local().with("vectors/s", &[1.0]), "/fclib_local/V/m is missing"),
        (global(&UPPER, ROWS).matrix("G", &[[1.0]; 4], ROWS), "vectors/b is missing"),
        (global(&UPPER, ROWS).matrix("G", &[[1.0]; 4], ROWS).with("vectors/b", &[]), "`b` has 0 entries"),
        (global(&UPPER, ROWS).with("vectors/f", &[1.0; 3]), "`f` has 3 entries"),
        (global(&singular, ROWS), "M is singular"),
    ] {
        let folder = Folder::with(&sample.bytes());
        assert_eq!(folder.call("solve problem.hdf5 --json --out out.hdf5", 2, &[FILE, phrase]), "");
        assert!(!folder.path("out.hdf5").exists());
    }
    Folder::with(b"3\n1\n").call("solve problem.hdf5", 2, &["not an HDF5 file"]);
    Folder::with(b"").call("solve absent.hdf5", 2, &["absent.hdf5", "check the path"]);
}

#[test]
fn no_truncated_file_is_taken_and_no_mutated_one_panics() {
    let (whole, mut rng) = (global(&UPPER, TRIPLETS).bytes(), fastrand::Rng::with_seed(1));
    let folder = Folder::with(&whole[..whole.len() / 2]);
    folder.call("solve problem.hdf5", 2, &["truncated"]);
    let read = |bytes: &[u8]| {
        std::fs::write(folder.path(FILE), bytes).unwrap();
        ContactProblem::read(folder.path(FILE))
    };
    (0..whole.len()).step_by(7).for_each(|length| assert!(read(&whole[..length]).is_err(), "{length} bytes"));
    for _ in 0..3000 {
        let mut bytes = whole.clone();
        (0..rng.usize(1..4)).for_each(|_| bytes[rng.usize(..whole.len())] = rng.u8(..));
        if let Ok(solution) = read(&bytes).and_then(|problem| problem.solve(&Solver::new("auto").max_iterations(100))) {
            assert!(solution.error().is_finite() && solution.converged() == (solution.error() <= 1e-8));
        }
    }
}

#[test]
fn a_problem_without_a_solution_is_not_passed_off_by_a_huge_impulse() {
    // Two contacts push one mass opposite ways, and each must open at speed 1.
    let entries = [(0, 0, 1.0), (0, 3, -1.0), (3, 0, -1.0), (3, 3, 1.0)];
    let problem = ContactProblem::local(&entries, &[-1.0, 0.0, 0.0, -1.0, 0.0, 0.0], &[0.0; 2]).unwrap();
    for method in Solver::methods() {
        let solution = problem.solve(&Solver::new(method).max_iterations(600)).unwrap();
        assert!(!solution.converged() && solution.error() > 0.1 && solution.error() <= 1.0, "{method}");
    }
}
