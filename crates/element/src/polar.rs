//! The rotation in a deformation gradient, F = R U.

use crate::Mat3;
use flexcone_support::cofactors;

/// The rotation nearest to `f`. Where `f` is inverted, U takes the negative stretch, so the element pushes back out.
#[inline(always)]
pub(crate) fn rotation(f: &Mat3) -> Mat3 {
    // Newton's iteration (Higham, 1986) squares the distance from a rotation each time.
    let mut r = *f;
    for _ in 0..12 {
        let cofactors = cofactors(&r);
        let determinant = cofactors.column(0).dot(&r.column(0));
        if determinant < 1e-2 {
            break;
        }
        let next = r * 0.5 + cofactors * (0.5 / determinant);
        if (next - r).norm_squared() < 1e-17 {
            return next;
        }
        r = next;
    }
    by_singular_values(f).unwrap_or_else(Mat3::identity)
}

#[cold]
fn by_singular_values(f: &Mat3) -> Option<Mat3> {
    if !f.sum().is_finite() {
        return None;
    }
    let svd = f.try_svd(true, true, f64::EPSILON, 200)?;
    let (mut left, right) = (svd.u?, svd.v_t?);
    if (left * right).determinant() < 0.0 {
        left.column_mut(2).neg_mut();
    }
    Some(left * right)
}
