//! The nonsmooth equations F(r, u) = 0 of one contact, each with an element of its generalized Jacobian.

use crate::cone::{clamp_to_cone, disc_jacobian, onto_disc, tangential_norm};
use crate::method::Equation;
use crate::{Law, Mat3, Set, Vec3};

/// F and its derivatives.
pub(super) struct Linearized {
    pub value: Vec3,
    pub by_velocity: Mat3,
    pub by_impulse: Mat3,
}

/// The weights of the normal and tangential velocity for a contact with this block of N: (111) of Acary et al. (2017).
pub(super) fn split_weights(block: &Mat3) -> Vec3 {
    let (mean, skew) = ((block.m22 + block.m33) / 2.0, (block.m22 - block.m33) / 2.0);
    let tangential = mean + skew.hypot((block.m23 + block.m32) / 2.0);
    let weight = |diagonal: f64| if diagonal > 0.0 { diagonal.recip() } else { 1.0 };
    Vec3::new(weight(block.m11), weight(tangential), weight(tangential))
}

impl Equation {
    /// Only Alart-Curnier and Jean-Moreau can weigh the rows apart; the others take the least weight for all.
    pub(super) fn linearize(self, set: Set, law: Law, r: &Vec3, u: &Vec3, weights: &Vec3) -> Linearized {
        let Set::Cone { friction } = set else { return natural_map(set, r, u, weights.min()) };
        // Two of the equations want û and two want Coulomb's u. Under the relaxed law, the given velocity is û.
        let (up, down) = if law == Law::Coulomb { (friction, 0.0) } else { (0.0, -friction) };
        match self {
            Self::NaturalMap => with_lift(up, u, |u| natural_map(set, r, u, weights.min())),
            Self::AlartCurnier => smoothed_alart_curnier(set, law, r, u, weights, 0.0),
            Self::JeanMoreau => with_lift(down, u, |u| jean_moreau(friction, r, u, weights)),
            Self::FischerBurmeister => with_lift(up, u, |u| fischer_burmeister(friction, r, u, weights.min())),
        }
    }
}

/// An equation of the velocity u + slope |u_T| e_N, as one of u.
#[inline]
fn with_lift(slope: f64, u: &Vec3, equation: impl FnOnce(&Vec3) -> Linearized) -> Linearized {
    let slip = if slope == 0.0 { 0.0 } else { tangential_norm(u) };
    let mut row = equation(&(u + Vec3::x() * (slope * slip)));
    if slip > 0.0 {
        row.by_velocity += row.by_velocity.column(0) * Vec3::new(0.0, u.y, u.z).transpose() * (slope / slip);
    }
    row
}

/// The exact function, with the Jacobian of one whose corners are rounded over `width`.
#[inline]
pub(super) fn smoothed_alart_curnier(set: Set, law: Law, r: &Vec3, u: &Vec3, weights: &Vec3, width: f64) -> Linearized {
    let Set::Cone { friction } = set else { return natural_map(set, r, u, weights.min()) };
    with_lift(if law == Law::Coulomb { 0.0 } else { -friction }, u, |u| {
        let trial = r - u.component_mul(weights);
        let jacobian = rounded_clamp(friction, &trial, width).1;
        let by_velocity = jacobian * Mat3::from_diagonal(weights);
        Linearized { value: r - clamp_to_cone(friction, &trial), by_velocity, by_impulse: Mat3::identity() - jacobian }
    })
}

/// (x + √(x² + 4 width²)) / 2, which is max(0, x) with its corner rounded, and its derivative.
#[inline]
pub(super) fn ramp(x: f64, width: f64) -> (f64, f64) {
    let root = (x * x + 4.0 * width * width).sqrt().max(f64::MIN_POSITIVE);
    let value = if x > 0.0 { (x + root) / 2.0 } else { 2.0 * width * width / (root - x) };
    (value, value / root)
}

/// `clamp_to_cone` and its derivative, with `ramp` in place of max(0, x) throughout.
#[inline]
fn rounded_clamp(friction: f64, p: &Vec3, width: f64) -> (Vec3, Mat3) {
    let ramp = |x: f64| ramp(x, width);
    let ((normal, by_normal), tangential) = (ramp(p.x), tangential_norm(p));
    let radius = friction * normal;
    let ((over, by_over), (under, by_under)) = (ramp(tangential - radius), ramp(-tangential - radius));
    // The length, clamped to ±radius. The second form is the same number, without the cancellation of a fast slip.
    let length = under + if tangential < radius { tangential - over } else { radius - ramp(radius - tangential).0 };
    let by_length = if radius > 0.0 { 1.0 - by_over - by_under } else { 0.0 };
    let (along, shrink) = match tangential > 0.0 {
        true => (Vec3::new(0.0, p.y, p.z) / tangential, (length / tangential).clamp(0.0, 1.0)),
        false => (Vec3::y(), by_length),
    };
    let (around, widening) = (Vec3::x().cross(&along), Vec3::x() + along * (friction * (by_over - by_under)));
    let in_the_plane = along * along.transpose() * by_length + around * around.transpose() * shrink;
    (Vec3::x() * normal + along * length, in_the_plane + widening * Vec3::x().transpose() * by_normal)
}

/// r − Π(r − weight · û)
fn natural_map(set: Set, r: &Vec3, u: &Vec3, weight: f64) -> Linearized {
    let trial = r - u * weight;
    let jacobian = set.projection_jacobian(&trial);
    let value = r - set.project(&trial);
    Linearized { value, by_velocity: jacobian * weight, by_impulse: Mat3::identity() - jacobian }
}

/// As Alart-Curnier, but the disc's radius is μ r_N.
fn jean_moreau(friction: f64, r: &Vec3, u: &Vec3, weights: &Vec3) -> Linearized {
    let (trial, radius) = (r - u.component_mul(weights), friction * r.x.max(0.0));
    let image = onto_disc(radius, &trial) + Vec3::x() * trial.x.max(0.0);
    let (mut by_trial, by_radius) = disc_jacobian(radius, &trial);
    by_trial.m11 = f64::from(trial.x > 0.0);
    let widening = by_radius * Vec3::x().transpose() * (friction * f64::from(r.x > 0.0));
    let by_velocity = by_trial * Mat3::from_diagonal(weights);
    Linearized { value: r - image, by_velocity, by_impulse: Mat3::identity() - by_trial - widening }
}

/// x + y − √(x² + y²) in the Jordan algebra of the Lorentz cone, with x = (μ r_N, r_T) and y = weight · (û_N/μ, u_T).
fn fischer_burmeister(friction: f64, r: &Vec3, u: &Vec3, weight: f64) -> Linearized {
    let (to_x, to_y) = match friction > 0.0 {
        true => (Vec3::new(friction, 1.0, 1.0), Vec3::new(friction.recip(), 1.0, 1.0) * weight),
        false => (Vec3::x(), Vec3::x() * weight),
    };
    let (x, y) = (r.component_mul(&to_x), u.component_mul(&to_y));
    let arrow = |v: &Vec3| Mat3::new(v.x, v.y, v.z, v.y, v.x, 0.0, v.z, 0.0, v.x);
    let square = arrow(&x) * x + arrow(&y) * y;
    let spread = tangential_norm(&square);
    let axis = if spread > 0.0 { Vec3::new(0.0, square.y, square.z) / spread } else { Vec3::y() };
    // The smaller eigenvalue as a sum of squares, since square.x − spread cancels.
    let lesser = |v: &Vec3| (Vec3::new(0.0, v.y, v.z) - axis * v.x).norm_squared();
    let (low, high) = ((lesser(&x) + lesser(&y)).sqrt(), (square.x + spread).sqrt());
    let root = (Vec3::x() * (high + low) + axis * (high - low)) / 2.0;
    // The inverse of arrow(root), from its eigenvectors. On the cone's boundary, the limit from inside.
    let part = |direction: Vec3, eigenvalue: f64| {
        direction * direction.transpose() / (direction.norm_squared() * eigenvalue.max(1e-12 * high))
    };
    let inverse = part(Vec3::x() + axis, high) + part(Vec3::x() - axis, low) + part(Vec3::x().cross(&axis), root.x);
    let slope = |v: &Vec3, map: &Vec3| {
        let share = if high > 0.0 { inverse * arrow(v) } else { Mat3::identity() * 0.5_f64.sqrt() };
        (Mat3::identity() - share) * Mat3::from_diagonal(map)
    };
    // Without friction the tangential rows say r_T = 0.
    let idle = Mat3::from_diagonal(&Vec3::new(0.0, 1.0, 1.0)) * f64::from(friction == 0.0);
    Linearized { value: x + y - root + idle * r, by_velocity: slope(&y, &to_y), by_impulse: slope(&x, &to_x) + idle }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EQUATIONS: [Equation; 4] =
        [Equation::NaturalMap, Equation::AlartCurnier, Equation::JeanMoreau, Equation::FischerBurmeister];

    fn draw(rng: &mut fastrand::Rng, trial: usize) -> (Set, Law, Vec3) {
        let set = match trial % 7 {
            0 => Set::Cone { friction: 0.0 },
            1 => Set::Bilateral,
            2 => Set::Cylinder { low: -0.1, high: 0.2, radius: 0.3 },
            _ => Set::Cone { friction: 0.05 + 1.5 * rng.f64() },
        };
        let (normal, tangential) = (0.2 + rng.f64(), 0.2 + rng.f64());
        (set, if rng.bool() { Law::Coulomb } else { Law::Relaxed }, Vec3::new(normal, tangential, tangential))
    }

    #[test]
    fn every_generalized_jacobian_matches_finite_differences() {
        let rng = &mut fastrand::Rng::with_seed(2);
        for trial in 0..2000 {
            let (set, law, weights) = draw(rng, trial);
            let [r, u, dr, du] = [1.0, 1.0, 1e-7, 1e-7].map(|size| Vec3::from_fn(|_, _| size * (rng.f64() - 0.5)));
            for equation in EQUATIONS {
                let at = |sign: f64| equation.linearize(set, law, &(r + dr * sign), &(u + du * sign), &weights);
                let predicted = at(0.0).by_impulse * dr + at(0.0).by_velocity * du;
                let miss = ((at(1.0).value - at(-1.0).value) / 2.0 - predicted).norm();
                assert!(miss < 1e-13, "{equation:?}, {set:?}, {law:?}: {miss}");
            }
        }
    }

    #[test]
    fn the_smoothed_jacobian_is_that_of_a_map_near_the_exact_one() {
        let rng = &mut fastrand::Rng::with_seed(8);
        for _ in 0..2000 {
            let (friction, width) = (1.5 * rng.f64(), 0.1 * rng.f64());
            let [p, dp] = [1.0, 1e-7].map(|size| Vec3::from_fn(|_, _| size * (rng.f64() - 0.5)));
            let at = |sign: f64| rounded_clamp(friction, &(p + dp * sign), width);
            assert!(((at(1.0).0 - at(-1.0).0) / 2.0 - at(0.0).1 * dp).norm() < 1e-13);
            assert!((at(0.0).0 - clamp_to_cone(friction, &p)).norm() < 3.0 * width);
        }
    }

    #[test]
    fn every_equation_vanishes_where_the_law_holds_and_only_there() {
        let rng = &mut fastrand::Rng::with_seed(3);
        for trial in 0..2000 {
            let (set, law, weights) = draw(rng, trial);
            // Any point is the difference of an impulse and an û that obey the law (Moreau, 1962).
            let point = Vec3::from_fn(|_, _| rng.f64() - 0.5);
            let (r, lifted) = (set.project(&point), set.project(&point) - point);
            let u = lifted - set.lift(law, &lifted);
            for equation in EQUATIONS {
                let row = equation.linearize(set, law, &r, &u, &weights);
                assert!(row.value.norm() < 1e-13, "{equation:?}, {set:?}, {law:?}");
                assert!((row.by_impulse + row.by_velocity).sum().is_finite());
                let wrong = equation.linearize(set, law, &(r + Vec3::x()), &(u + Vec3::x()), &weights);
                assert!(wrong.value.norm() > 1e-4, "{equation:?}, {set:?}, {law:?}");
            }
        }
    }
}
