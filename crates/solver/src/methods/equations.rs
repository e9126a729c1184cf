//! The nonsmooth equations F(r, u) = 0 of one contact, each with an element of its generalized Jacobian.

use crate::cone::{alart_curnier, disc_jacobian, onto_disc, tangential_norm};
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
        // Two of the equations want Coulomb's u and two want û. Under the relaxed law, the given velocity is û.
        let sign = match (self, law) {
            (Self::NaturalMap | Self::FischerBurmeister, Law::Coulomb) => friction,
            (Self::AlartCurnier | Self::JeanMoreau, Law::Relaxed) => -friction,
            _ => 0.0,
        };
        let slip = tangential_norm(u);
        let velocity = u + Vec3::x() * (sign * slip);
        let mut row = match self {
            Self::NaturalMap => natural_map(set, r, &velocity, weights.min()),
            Self::AlartCurnier => {
                let (image, jacobian) = alart_curnier(friction, &(r - velocity.component_mul(weights)));
                let by_velocity = jacobian * Mat3::from_diagonal(weights);
                Linearized { value: r - image, by_velocity, by_impulse: Mat3::identity() - jacobian }
            }
            Self::JeanMoreau => jean_moreau(friction, r, &velocity, weights),
            Self::FischerBurmeister => fischer_burmeister(friction, r, &velocity, weights.min()),
        };
        if sign != 0.0 && slip > 0.0 {
            row.by_velocity += row.by_velocity.column(0) * Vec3::new(0.0, u.y, u.z).transpose() * (sign / slip);
        }
        row
    }
}

/// r − Π(r − weight · û)
fn natural_map(set: Set, r: &Vec3, u: &Vec3, weight: f64) -> Linearized {
    let trial = r - u * weight;
    let jacobian = set.projection_jacobian(&trial);
    Linearized {
        value: r - set.project(&trial),
        by_velocity: jacobian * weight,
        by_impulse: Mat3::identity() - jacobian,
    }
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
