//! Gauss-Seidel sweeps under Anderson acceleration: the opening of `auto`, which settles loose contacts with no factor.

use super::anderson::Anderson;
use super::local::regularized;
use super::{Iterate, Iteration};
use crate::cone::{onto_disc, tangential_norm};
use crate::scaled::Scaled;
use crate::{Error, Law, Mat3, Set, Vec3};
use flexcone_sparse::invert;

/// Sweeps in one iteration, which bear the cost of its extrapolation and its error.
const BATCH: usize = 6;

pub(super) struct Sweeps {
    next: Vec<Vec3>,
    /// Each contact's block of N, inverted, and a step under one over its norm.
    inverses: Vec<(Mat3, f64)>,
    anderson: Anderson,
}

impl Sweeps {
    /// N must be explicit.
    pub fn new(scaled: &Scaled, from: &Iterate) -> Self {
        let prepare = |block: &Mat3| {
            (invert(&regularized(block)).unwrap_or_default(), block.abs().column_sum().max().max(1.0).recip())
        };
        let inverses = scaled.explicit().diagonal.iter().map(prepare).collect();
        Self { next: from.r.clone(), inverses, anderson: Anderson::default() }
    }
}

/// One contact's impulse: exact if it opens or sticks, and otherwise one step nearer to its direction of slip.
#[inline]
fn relax(set: Set, law: Law, block: &Mat3, (inverse, step): &(Mat3, f64), r: &Vec3, u: &Vec3) -> Vec3 {
    let stuck = r - inverse * u;
    let friction = match set {
        Set::Bilateral => return stuck,
        Set::Cone { friction } if law == Law::Coulomb => friction,
        _ => return set.project(&(r - u * *step)),
    };
    let closing = block.row(0).tr_dot(r) - u.x;
    if closing <= 0.0 {
        return Vec3::zeros();
    } else if friction > 0.0 && tangential_norm(&stuck) <= friction * stuck.x {
        return stuck;
    }
    let normal = (r.x - u.x / block.m11.max(f64::EPSILON)).max(0.0);
    let velocity = u + block.column(0) * (normal - r.x);
    onto_disc(friction * normal, &(r - velocity * *step)) + Vec3::x() * normal
}

impl Iteration for Sweeps {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let (Iterate { mut r, mut u }, delassus) = (Iterate::at(scaled, self.next.clone()), scaled.explicit());
        for _ in 0..BATCH {
            for (index, (block, inverse)) in delassus.diagonal.iter().zip(&self.inverses).enumerate() {
                let next = relax(scaled.set(index), scaled.posed.law, block, inverse, &r[index], &u[index]);
                delassus.add_column(index, &(next - r[index]), &mut u);
                r[index] = next;
            }
        }
        self.next = self.anderson.next(&self.next, r.clone());
        Ok(Iterate { r, u })
    }
}
