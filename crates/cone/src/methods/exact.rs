//! One contact in closed form: it is open, it sticks, or it slips in a direction that is a root of a quartic
//! (Bonnefon and Daviet, 2011).

use super::local::{Contact, regularized};
use crate::{Law, Mat3, Mode, Set, Vec3};
use flexcone_sparse::invert;

const ROOT_STEPS: usize = 100;

impl Contact {
    /// None if it has no solution, as in Painlevé's paradox, or if its set is no cone.
    pub(super) fn exact(&self) -> Option<Vec3> {
        let free = self.velocity(&Vec3::zeros());
        if matches!(self.set, Set::Cone { .. })
            && self.set.mode(&-(free + self.set.lift(self.law, &free))) == Mode::Open
        {
            return Some(Vec3::zeros());
        }
        let stuck = invert(&regularized(&self.block)).map(|inverse| self.r - inverse * self.u);
        match (self.set, stuck.filter(|stuck| self.set.mode(stuck) == Mode::Stick)) {
            (_, Some(stuck)) => Some(stuck),
            (Set::Cone { friction }, None) => self.slipping(friction, &free),
            _ => None,
        }
    }

    /// With t a unit tangent, r = r_N (1, μt) and u = κ (μ or 0, −t). So N (1, μt), (μ or 0, −t) and q lie in a plane.
    fn slipping(&self, friction: f64, free: &Vec3) -> Option<Vec3> {
        if friction == 0.0 {
            return (self.block.m11 > 0.0).then(|| Vec3::x() * (-free.x / self.block.m11));
        }
        let lift = if self.law == Law::Relaxed { friction } else { 0.0 };
        let mut solutions = Vec::new();
        // Each half of the circle is (1, ±cos, sin) ∝ (1 + τ², ±(1 − τ²), 2τ) for τ from −1 to 1.
        for side in [1.0, -1.0] {
            let powers = Mat3::new(1.0, 0.0, 1.0, side, 0.0, -side, 0.0, 2.0, 0.0);
            let impulse = Mat3::from_diagonal(&Vec3::new(1.0, friction, friction)) * powers;
            let (response, velocity) =
                (self.block * impulse, Mat3::from_diagonal(&Vec3::new(lift, -1.0, -1.0)) * powers);
            let mut quartic = [0.0; 5];
            for (i, j) in (0..9).map(|pair| (pair / 3, pair % 3)) {
                quartic[i + j] += response.column(i).cross(&velocity.column(j)).dot(free);
            }
            for root in roots(&quartic) {
                let monomials = Vec3::new(1.0, root, root * root);
                let (a, e) = (response * monomials, velocity * monomials);
                let normal = a.cross(&e) / -a.cross(&e).norm_squared();
                let (size, speed) = (free.cross(&e).dot(&normal), free.cross(&a).dot(&normal));
                if size >= 0.0 && speed >= -1e-12 * free.norm() {
                    solutions.push(impulse * monomials * size);
                }
            }
        }
        solutions.into_iter().min_by(|a, b| (a - self.r).norm().total_cmp(&(b - self.r).norm()))
    }
}

/// The roots, in rising order, that a polynomial has from a little below −1 to a little above 1.
/// Those of its derivative bracket them.
fn roots(coefficients: &[f64]) -> Vec<f64> {
    const END: f64 = 1.01;
    if coefficients.len() < 2 {
        return Vec::new();
    }
    let derivative: Vec<f64> = (1..coefficients.len()).map(|power| power as f64 * coefficients[power]).collect();
    let at = |coefficients: &[f64], x: f64| coefficients.iter().rev().fold(0.0, |sum, next| sum * x + next);
    let ends: Vec<f64> = [-END].into_iter().chain(roots(&derivative)).chain([END]).collect();
    let refine = |bracket: &[f64]| {
        let (mut low, mut high, rising) = (bracket[0], bracket[1], at(coefficients, bracket[1]) > 0.0);
        let mut x = (low + high) / 2.0;
        for _ in 0..ROOT_STEPS {
            let value = at(coefficients, x);
            *(if (value > 0.0) == rising { &mut high } else { &mut low }) = x;
            let newton = x - value / at(&derivative, x);
            let next = if (low..=high).contains(&newton) { newton } else { (low + high) / 2.0 };
            if (std::mem::replace(&mut x, next) - next).abs() <= 2.0 * f64::EPSILON {
                break;
            }
        }
        x
    };
    let changes_sign = |bracket: &&[f64]| (at(coefficients, bracket[0]) > 0.0) != (at(coefficients, bracket[1]) > 0.0);
    ends.windows(2).filter(changes_sign).map(refine).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_positive_block_has_a_solution_that_obeys_the_law() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut slips = 0;
        for trial in 0..3000 {
            let root = Mat3::from_fn(|_, _| rng.f64() - 0.5);
            let block =
                if trial % 5 == 0 { Mat3::identity() } else { root * root.transpose() + Mat3::identity() * 0.01 };
            let set = Set::Cone { friction: if trial % 11 == 0 { 0.0 } else { 1.5 * rng.f64() } };
            let law = if trial % 2 == 0 { Law::Coulomb } else { Law::Relaxed };
            // Some slip exactly along an axis, where the two halves of the circle meet.
            let u = Vec3::new(rng.f64() - 0.8, (rng.f64() - 0.5) * f64::from(trial % 3 > 0), rng.f64() - 0.5);
            let contact = Contact { set, law, block, r: Vec3::zeros(), u };
            let r = contact.exact().unwrap();
            assert!((r - contact.step(&r, 1.0)).norm() < 1e-10, "trial {trial}");
            slips += usize::from(r != Vec3::zeros() && contact.velocity(&r).norm() > 1e-6);
        }
        assert!(slips > 1000);
    }
}
