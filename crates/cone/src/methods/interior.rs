//! A primal-dual interior-point method with Mehrotra's (1992) predictor and corrector, from a warm start.
//!
//! Each bound on an impulse is a point x = A r + b of the Lorentz cone. Its multiplier y is a part of the velocity, and
//! the iterates follow x ∘ y = κ to zero. A contact has two: the normal impulse, and the disc (μ r_N, r_T), whose
//! multiplier is the slip (|u_T|, u_T). Coulomb's law leaves out the lift μ|u_T| that the second would add to u_N (Howell
//! et al., 2022). So the matrix is unsymmetric, and the path can turn back. A proximal term carries the steps past that.

use super::equations::ramp;
use super::lorentz::{inverse_reach, product, quotient, scaling};
use super::{BILATERAL_RHO, Iterate, Iteration};
use crate::cone::tangential_norm;
use crate::scaled::Scaled;
use crate::{Error, Law, Mat3, Set, Vec3, difference, norm, shifted};

/// The first √κ over the residual of a mean contact. It leaves room to shift load between redundant ones.
const MARGIN: f64 = 100.0;
/// The least first √κ over a mean impulse. The determinant of a point would be lost to rounding at a hundredth of it.
const LEAST_WIDTH: f64 = 1e-6;
/// The share of the way to the boundary that a step goes.
const TO_BOUNDARY: f64 = 0.99;
/// After a step that is shorter than the first, σ rises; after one that is longer than the second, it falls.
const SHORT_STEP: f64 = 0.5;
const LONG_STEP: f64 = 0.8;
const SIGMA_RISE: f64 = 10.0;
const SIGMA_FALL: f64 = 0.3;
/// The range of a σ that has risen, over the error.
const SIGMA_RANGE: [f64; 2] = [3.0, 1e3];
/// The compliance of a row whose impulse is given.
const GIVEN: f64 = 1e30;

struct Bound {
    constraint: usize,
    /// A, and the matrix that takes y to its part of the velocity.
    map: Mat3,
    to_velocity: Mat3,
    x: Vec3,
    y: Vec3,
}

struct Direction {
    r: Vec<Vec3>,
    /// Those of x and y, for each bound.
    bounds: Vec<[Vec3; 2]>,
    /// The multiple at which it leaves a cone.
    reach: f64,
}

pub(super) struct InteriorPoint {
    current: Iterate,
    bounds: Vec<Bound>,
    /// The diagonal that holds the given impulses.
    given: Vec<Vec3>,
    sigma: f64,
    error: f64,
    /// Whether rounding has ended it.
    pub has_failed: bool,
}

/// The length of an impulse on the path at κ = `width`², in a disc of this `radius`, where r − u has the length `trial`.
/// It solves |y| = κ |x| / (radius² − |x|²), with the rounded excess of `trial` for |y|.
fn within(trial: f64, radius: f64, width: f64) -> f64 {
    let (slip, kappa) = (2.0 * radius * ramp(trial - radius, width).0, width * width);
    trial.min(radius * slip / (kappa + slip.hypot(kappa)))
}

impl InteriorPoint {
    pub fn new(scaled: &Scaled, from: &Iterate) -> Self {
        let error = scaled.error(&from.r, &from.u);
        let mean = norm(&from.r).max(scaled.error_norm.floor) / (scaled.len() as f64).sqrt();
        let width = mean * (MARGIN * error).clamp(LEAST_WIDTH, 1.0);
        let (mut r, mut bounds) = (difference(&from.r, &from.u), Vec::new());
        let mut given = vec![Vec3::zeros(); r.len()];
        for (constraint, (r, given)) in r.iter_mut().zip(&mut given).enumerate() {
            let mut add = |map: Mat3, lifts: bool, x: Vec3| {
                let mut to_velocity = map.transpose();
                to_velocity.m11 *= f64::from(lifts);
                bounds.push(Bound { constraint, map, to_velocity, x, y: quotient(&(Vec3::x() * width * width), &x) });
            };
            let (friction, radius) = match scaled.set(constraint) {
                Set::Bilateral => {
                    *r = from.r[constraint];
                    continue;
                }
                Set::Cone { friction } => {
                    r.x = ramp(r.x, width).0;
                    add(Mat3::from_diagonal(&Vec3::x()), true, Vec3::x() * r.x);
                    (friction, friction * r.x)
                }
                Set::Cylinder { low, high, radius } if low < high => {
                    let (middle, half) = ((high + low) / 2.0, (high - low) / 2.0);
                    let offset = within((r.x - middle).abs(), half, width).copysign(r.x - middle);
                    r.x = middle + offset;
                    add(Vec3::y() * Vec3::x().transpose(), false, Vec3::new(half, offset, 0.0));
                    (0.0, radius)
                }
                Set::Cylinder { low, radius, .. } => {
                    (r.x, given.x) = (low, GIVEN);
                    (0.0, radius)
                }
            };
            if radius > 0.0 {
                let trial = tangential_norm(r);
                let share = if trial > 0.0 { within(trial, radius, width) / trial } else { 0.0 };
                (r.y, r.z) = (share * r.y, share * r.z);
                let map = Mat3::from_diagonal(&Vec3::new(friction, 1.0, 1.0));
                add(map, scaled.posed.law == Law::Relaxed, Vec3::new(radius, r.y, r.z));
            } else {
                (r.y, r.z, given.y, given.z) = (0.0, 0.0, GIVEN, GIVEN);
            }
        }
        Self { current: Iterate::at(scaled, r), bounds, given, sigma: 0.0, error, has_failed: false }
    }

    /// Factorizes N + σ + Σ `to_velocity` W² A, and returns each W with its inverse.
    fn linearize(&self, scaled: &mut Scaled) -> Result<Vec<[Mat3; 2]>, Error> {
        let scalings: Vec<[Mat3; 2]> = self.bounds.iter().map(|bound| scaling(&bound.x, &bound.y)).collect();
        let shift = |given: &Vec3| Mat3::from_diagonal(&given.add_scalar(BILATERAL_RHO + self.sigma));
        let mut added: Vec<Mat3> = self.given.iter().map(shift).collect();
        for (bound, [forth, _]) in self.bounds.iter().zip(&scalings) {
            added[bound.constraint] += (bound.to_velocity * forth) * (forth * bound.map);
        }
        scaled.factorize(Some(&vec![Mat3::identity(); added.len()]), &added)?;
        Ok(scalings)
    }

    /// Newton's step towards W x ∘ W⁻¹y = `target`.
    fn direction(&self, scaled: &Scaled, scalings: &[[Mat3; 2]], target: impl Fn(usize) -> Vec3) -> Direction {
        let mut rhs: Vec<Vec3> = self.current.u.iter().map(|u| -u).collect();
        // Where each y would go if its x stayed.
        let aim = |(at, (bound, [forth, _])): (usize, (&Bound, &[Mat3; 2]))| {
            let y = forth * quotient(&target(at), &(forth * bound.x));
            rhs[bound.constraint] += bound.to_velocity * y;
            y
        };
        let aims: Vec<Vec3> = self.bounds.iter().zip(scalings).enumerate().map(aim).collect();
        let (r, mut inverse) = (scaled.solve(&rhs), f64::MIN_POSITIVE);
        let of_bound = |((bound, [forth, _]), aim): ((&Bound, &[Mat3; 2]), Vec3)| {
            let x = bound.map * r[bound.constraint];
            let y = aim - bound.y - forth * (forth * x);
            inverse = inverse.max(inverse_reach(&bound.x, &x)).max(inverse_reach(&bound.y, &y));
            [x, y]
        };
        let bounds = self.bounds.iter().zip(scalings).zip(aims).map(of_bound).collect();
        Direction { r, bounds, reach: inverse.recip() }
    }

    /// The mean of x · y after this `length` of a direction.
    fn gap(&self, direction: &Direction, length: f64) -> f64 {
        let each = self.bounds.iter().zip(&direction.bounds);
        let sum: f64 = each.map(|(bound, [x, y])| (bound.x + x * length).dot(&(bound.y + y * length))).sum();
        sum / self.bounds.len() as f64
    }

    /// Takes a step, and returns where the whole predictor leads.
    fn step(&mut self, scaled: &Scaled, scalings: &[[Mat3; 2]]) -> Iterate {
        let predictor = self.direction(scaled, scalings, |_| Vec3::zeros());
        let predicted = Iterate::at(scaled, shifted(&self.current.r, 1.0, &predictor.r));
        let [gap, least] = [0.0, predictor.reach.min(1.0)].map(|length| self.gap(&predictor, length));
        let kappa = gap * (least / gap).min(1.0).powi(3);
        let corrector = self.direction(scaled, scalings, |at| {
            let ([x, y], [forth, back]) = (&predictor.bounds[at], &scalings[at]);
            Vec3::x() * kappa - product(&(forth * x), &(back * y))
        });
        let length = (TO_BOUNDARY * corrector.reach).min(1.0);
        for (bound, [x, y]) in self.bounds.iter_mut().zip(&corrector.bounds) {
            (bound.x, bound.y) = (bound.x + x * length, bound.y + y * length);
        }
        self.current = Iterate::at(scaled, shifted(&self.current.r, length, &corrector.r));
        if length < SHORT_STEP {
            self.sigma = (SIGMA_RISE * self.sigma).max(SIGMA_RANGE[0] * self.error).min(SIGMA_RANGE[1] * self.error);
        } else if length > LONG_STEP {
            self.sigma *= SIGMA_FALL;
        }
        predicted
    }
}

impl Iteration for InteriorPoint {
    fn error(&self) -> Option<f64> {
        Some(self.error)
    }

    /// The whole predictor leaves the cones, but is often the nearer to a solution.
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let mut reached = vec![self.current.clone()];
        match self.linearize(scaled) {
            Ok(scalings) => reached.extend([self.step(scaled, &scalings), self.current.clone()]),
            Err(Error::Numerics(flexcone_sparse::Error::Singular)) => self.has_failed = true,
            Err(error) => return Err(error),
        }
        let errors: Vec<f64> = reached.iter().map(|iterate| scaled.error(&iterate.r, &iterate.u)).collect();
        let best = (1..errors.len()).fold(0, |best, next| if errors[next] < errors[best] { next } else { best });
        self.has_failed |= errors.iter().any(|error| !error.is_finite());
        self.error = errors[best];
        Ok(reached.swap_remove(best))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BlockMatrix, Constraint, Problem, Workspace};

    #[test]
    fn it_solves_coupled_rows_of_every_kind_of_set_under_both_laws() {
        let mut rng = fastrand::Rng::with_seed(6);
        let sets = [
            Set::Cone { friction: 0.0 },
            Set::Cone { friction: 0.3 },
            Set::Cone { friction: 0.5 },
            Set::Bilateral,
            Set::Cylinder { low: -0.1, high: 0.2, radius: 0.1 },
            Set::Cylinder { low: 0.1, high: 0.1, radius: 0.0 },
        ];
        for law in [Law::Coulomb, Law::Relaxed].repeat(50) {
            let root = nalgebra::DMatrix::from_fn(18, 36, |_, _| rng.f64() - 0.5);
            let dense = &root * root.transpose();
            let delassus = Some(BlockMatrix::from_entries(6, (0..324).map(|at| (at % 18, at / 18, dense[at]))));
            let rows = sets.map(|set| {
                let free_velocity = Vec3::from_fn(|_, _| rng.f64() - 0.6);
                Constraint { set, terms: Vec::new(), compliance: Vec3::zeros(), free_velocity, noise: 0.0 }
            });
            let (problem, mut workspace) =
                (Problem { delassus, ..Problem::new(Vec::new(), rows.into(), law) }, Workspace::default());
            let mut scaled = Scaled::new(&problem, &mut workspace, true, 1e-6);
            let mut method = InteriorPoint::new(&scaled, &Iterate::cold(&scaled));
            let mut errors = (0..20).map(|_| method.advance(&mut scaled).map(|_| method.error).unwrap());
            assert!(errors.any(|error| error < 1e-7), "{law:?}");
        }
    }
}
