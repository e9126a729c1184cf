//! The sparse factors, held against sprs.

use crate::*;

#[test]
fn both_factorizations_invert_their_matrices() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (nodes, links) in [(1, 0), (2, 2), (7, 0), (30, 3), (200, 2), (150, 12), (700, 30)] {
        for symmetry in [Symmetry::Symmetric, Symmetry::Unsymmetric] {
            let block = factorized(random_matrix(&mut rng, nodes, links, symmetry));
            let rhs = random_vectors(&mut rng, nodes);
            let mut x = rhs.clone();
            block.solve(&mut x);
            let mut residual = -flat(&rhs);
            sprs::prod::mul_acc_mat_vec_csr(
                to_sprs(block.matrix()).view(),
                flat(&x).as_slice(),
                residual.as_mut_slice(),
            );
            assert!(residual.amax() < 1e-12, "{nodes} nodes, {symmetry:?}");
        }
    }
}

#[test]
fn a_factor_has_the_same_bits_on_any_number_of_threads() {
    let solved = |threads: usize| {
        let rng = &mut fastrand::Rng::with_seed(2);
        let (matrix, mut x) = (random_matrix(rng, 900, 4, Symmetry::Unsymmetric), random_vectors(rng, 900));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| factorized(matrix)).solve(&mut x);
        x
    };
    assert!(solved(1) == solved(2) && solved(1) == solved(5));
}

/// Three solids and a rigid body, with `size` times 23 contacts.
fn patches(rng: &mut fastrand::Rng, symmetry: Symmetry, size: usize) -> Problem {
    let mut blocks = [170, 160, 180].map(|nodes| factorized(random_matrix(rng, nodes, 12, symmetry))).to_vec();
    blocks.push(factorized(random_matrix(rng, 2, 0, symmetry)));
    let patches: [(&[usize], usize); 5] = [(&[0], 5), (&[0, 1], 6), (&[1, 2], 1), (&[2, 3], 2), (&[0, 2], 9)];
    let mut constraints = Vec::new();
    for bodies in patches.into_iter().flat_map(|(bodies, count)| std::iter::repeat_n(bodies, count * size)) {
        let term =
            |&block: &usize| Term { block, node: rng.usize(..blocks[block].size()), jacobian: random_block(rng) };
        let terms = Term::merged(bodies.iter().chain(bodies).map(term).collect());
        let (set, free_velocity) = (Set::Cone { friction: 0.3 }, random_vectors(rng, 1)[0] - Vec3::x() * 0.2);
        constraints.push(Constraint { set, terms, compliance: Vec3::x() * 0.01, free_velocity, noise: 0.0 });
    }
    Problem::new(blocks, constraints, Law::Coulomb)
}

#[test]
fn solids_that_touch_in_patches_are_solved_through_their_own_factors() {
    for (seed, symmetry) in [(3, Symmetry::Symmetric), (4, Symmetry::Unsymmetric)] {
        let problem = patches(&mut fastrand::Rng::with_seed(seed), symmetry, 1);
        for name in ["p-admm", "proximal-newton"] {
            let mut workspace = Workspace::default();
            let solver = Solver { tolerance: 1e-10, ..named(name) };
            assert_obeys_the_law(&problem, &solver.solve(&problem, &WarmStart::default(), &mut workspace).unwrap());
            assert_eq!(workspace.analyses(), 1, "{name} must not even order the whole matrix");
        }
    }
}

/// The first factor leaves out every contact that the warm start leaves unloaded.
#[test]
fn contacts_that_are_omitted_from_the_factor_come_back_when_they_close() {
    for (seed, symmetry) in [(5, Symmetry::Symmetric), (6, Symmetry::Unsymmetric)] {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (problem, solver) = (patches(rng, symmetry, 2), Solver { tolerance: 1e-10, ..Solver::default() });
        let (truth, mut workspace) = (solve(named("proximal-newton"), &problem), Workspace::default());
        assert_obeys_the_law(&problem, &truth);
        for kept in [0.1, 0.5, 0.9] {
            let impulses = truth.impulses.iter().map(|impulse| impulse * f64::from(rng.f64() < kept)).collect();
            let found = solver.solve(&problem, &WarmStart { impulses, rho: None }, &mut workspace).unwrap();
            for (found, truth) in [(&found.impulses, &truth.impulses), (&found.velocities, &truth.velocities)] {
                assert!((flat(found) - flat(truth)).amax() < 1e-7 * flat(truth).amax(), "{symmetry:?}, {kept}");
            }
        }
    }
}

/// Each rigid body hangs from one of the `reach` before it. The last row repeats the first.
fn linkage(rng: &mut fastrand::Rng, bodies: usize, reach: usize) -> Problem {
    let body = |_| {
        let (mut matrix, mass) = (random_matrix(rng, 2, 0, Symmetry::Symmetric), 10_f64.powf(2.0 * rng.f64()));
        matrix.values.iter_mut().for_each(|block| *block *= mass);
        factorized(matrix)
    };
    let blocks = (0..bodies).map(body).collect();
    let joint = |body: usize| {
        let ends = [body, body - rng.usize(body.min(1)..=reach.min(body))];
        let term =
            |at: usize| Term { block: ends[at / 2], node: at % 2, jacobian: Mat3::identity() + random_block(rng) };
        let terms = Term::merged((0..4).map(term).collect());
        let (compliance, free_velocity) = (Vec3::y() * 0.1 * (body % 2) as f64, random_vectors(rng, 1)[0]);
        Constraint { set: Set::Bilateral, terms, compliance, free_velocity, noise: 0.0 }
    };
    let mut constraints: Vec<_> = (0..bodies).map(joint).collect();
    constraints.push(constraints[0].clone());
    Problem::new(blocks, constraints, Law::Coulomb)
}

#[test]
fn joints_among_rigid_bodies_need_no_analysis_while_their_envelope_is_narrow() {
    for (seed, bodies, reach, analyses) in [(1, 1, 1, 0), (2, 5, 4, 0), (3, 60, 3, 0), (4, 60, 59, 1)] {
        let (problem, mut workspace) =
            (linkage(&mut fastrand::Rng::with_seed(seed), bodies, reach), Workspace::default());
        let solver = Solver { tolerance: 1e-10, ..Solver::default() };
        let [first, again] = [(); 2].map(|()| solver.solve(&problem, &WarmStart::default(), &mut workspace).unwrap());
        assert_obeys_the_law(&problem, &first);
        assert!((first.impulses[0] - first.impulses[bodies]).norm() < 1e-5 * first.impulses[0].norm(), "least norm");
        assert_eq!((workspace.analyses(), first.factorizations, again.factorizations), (analyses, 1, 0));
        assert_eq!(first.impulses, again.impulses);
    }
}
