//! Proximal semismooth Newton: Newton's method on the problem with velocities u + σ(r − r_c), recentred as it converges.
//!
//! The shift σ keeps the matrix regular among redundant contacts. Exact friction uses the function of Alart and
//! Curnier (1991), and the relaxed law the natural map.

use super::Iterate;
use crate::cone::tangential_norm;
use crate::scaled::Scaled;
use crate::{Error, Law, Mat3, Set, Vec3, difference, norm, shifted};

const SIGMA_LIMITS: (f64, f64) = (1e-9, 1e3);
/// The centre moves once the residual has fallen by this factor.
const RECENTRE_AT: f64 = 0.3;
const INNER_STEPS: usize = 12;
const HALVINGS: i32 = 12;
/// A step must beat the worst of this many recent residuals.
const SEARCH_MEMORY: usize = 5;

pub(super) struct Newton {
    current: Iterate,
    centre: Iterate,
    sigma: f64,
    /// |F| at the centre and after each inner step.
    residuals: Vec<f64>,
}

/// F and its derivatives by the shifted velocity and by the impulse.
struct Linearized {
    value: Vec3,
    by_velocity: Mat3,
    by_impulse: Mat3,
}

impl Newton {
    pub fn new(from: Iterate, sigma: f64) -> Self {
        Self { centre: from.clone(), current: from, sigma, residuals: Vec::new() }
    }

    pub fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let rows: Vec<Linearized> = self.linearize(scaled, &self.current).collect();
        let values: Vec<Vec3> = rows.iter().map(|row| -row.value).collect();
        if self.residuals.is_empty() {
            self.residuals.push(norm(&values));
        }
        let left: Vec<Mat3> = rows.iter().map(|row| row.by_velocity).collect();
        let shift: Vec<Mat3> = rows.iter().map(|row| row.by_velocity * self.sigma + row.by_impulse).collect();
        let moved = match scaled.factorize(Some(&left), &shift) {
            Ok(()) => self.search(scaled, &scaled.solve(&values)),
            Err(Error::Singular) => false,
            Err(error) => return Err(error),
        };
        let reached = self.current.clone();
        let (steps, first, last) =
            (self.residuals.len() - 1, self.residuals[0], self.residuals[self.residuals.len() - 1]);
        if moved && last <= RECENTRE_AT * first {
            self.recentre(match steps {
                1 => 1.0 / 9.0,
                2..=4 => 1.0 / 3.0,
                _ => 1.0,
            });
        } else if !moved || steps >= INNER_STEPS {
            if last >= first {
                self.current = self.centre.clone();
            }
            self.recentre(4.0);
        }
        Ok(reached)
    }

    fn recentre(&mut self, factor: f64) {
        self.centre = self.current.clone();
        self.sigma = (self.sigma * factor).clamp(SIGMA_LIMITS.0, SIGMA_LIMITS.1);
        self.residuals.clear();
    }

    /// A nonmonotone Armijo search. Returns whether it moved.
    fn search(&mut self, scaled: &Scaled, direction: &[Vec3]) -> bool {
        let velocity_change =
            difference(&scaled.velocities(&shifted(&self.current.r, 1.0, direction)), &self.current.u);
        let bound = self.residuals.iter().rev().take(SEARCH_MEMORY).copied().fold(0.0, f64::max);
        for length in (0..=HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
            let r = shifted(&self.current.r, length, direction);
            let trial = Iterate { r, u: shifted(&self.current.u, length, &velocity_change) };
            let residual = self.linearize(scaled, &trial).map(|row| row.value.norm_squared()).sum::<f64>().sqrt();
            if residual <= (1.0 - 1e-4 * length) * bound {
                self.current = trial;
                self.residuals.push(residual);
                return true;
            }
        }
        false
    }

    fn linearize<'a>(&'a self, scaled: &'a Scaled, at: &'a Iterate) -> impl Iterator<Item = Linearized> {
        let weight = self.sigma.sqrt().recip();
        (0..scaled.len()).map(move |index| {
            let r = at.r[index];
            let velocity = at.u[index] + (r - self.centre.r[index]) * self.sigma;
            linearize(scaled.set(index), scaled.problem.law, &r, &velocity, weight)
        })
    }
}

/// F = r − P(r − weight · u), where P depends on the law.
fn linearize(set: Set, law: Law, r: &Vec3, u: &Vec3, weight: f64) -> Linearized {
    let trial = r - u * weight;
    let (image, jacobian) = match (set, law) {
        (Set::Cone { friction }, Law::Coulomb) => alart_curnier(friction, &trial),
        _ => (set.project(&trial), set.projection_jacobian(&trial)),
    };
    Linearized { value: r - image, by_velocity: jacobian * weight, by_impulse: Mat3::identity() - jacobian }
}

/// Clamps the normal part at zero and the tangential part to the disc that this allows; with the derivative.
fn alart_curnier(friction: f64, trial: &Vec3) -> (Vec3, Mat3) {
    let (radius, tangential) = (friction * trial.x, tangential_norm(trial));
    if trial.x <= 0.0 {
        (Vec3::zeros(), Mat3::zeros())
    } else if friction == 0.0 {
        (Vec3::x() * trial.x, Mat3::from_diagonal(&Vec3::x()))
    } else if tangential <= radius {
        (*trial, Mat3::identity())
    } else {
        let ray = Vec3::new(1.0, friction * trial.y / tangential, friction * trial.z / tangential);
        let around = Vec3::new(0.0, -trial.z, trial.y) / tangential;
        (ray * trial.x, ray * Vec3::x().transpose() + around * around.transpose() * (radius / tangential))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derivatives_match_finite_differences() {
        let mut rng = fastrand::Rng::with_seed(2);
        for trial in 0..1000 {
            let set = Set::Cone { friction: if trial % 7 == 0 { 0.0 } else { rng.f64() } };
            let law = if trial % 2 == 0 { Law::Coulomb } else { Law::Relaxed };
            let [r, u, dr, du] = [1.0, 1.0, 1e-7, 1e-7].map(|size| Vec3::from_fn(|_, _| size * (rng.f64() - 0.5)));
            let at = |sign: f64| linearize(set, law, &(r + dr * sign), &(u + du * sign), 0.7);
            let predicted = at(0.0).by_impulse * dr + at(0.0).by_velocity * du;
            assert!(((at(1.0).value - at(-1.0).value) / 2.0 - predicted).norm() < 1e-13);
        }
    }
}
