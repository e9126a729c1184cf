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
