//! Projected gradient methods for ½ rᵀN r + (q + s)ᵀr. Under Coulomb's law, s = û − u is renewed in every iteration.
//!
//! Their tests use changes of the objective, gᵀΔr + ½ ΔrᵀΔu, which stay accurate long after its values stop differing.

use super::projection::descend;
use super::{Iterate, Iteration};
use crate::scaled::Scaled;
use crate::{Error, Vec3, difference, dot, norm, shifted};
use std::collections::VecDeque;

/// The fraction of the first-order decrease that a step must keep.
const SUFFICIENT: f64 = 1e-4;
const MOST_HALVINGS: usize = 60;
/// APGD lowers its Lipschitz estimate by this factor in each iteration.
const LIPSCHITZ_DECAY: f64 = 0.9;
const LEAST_STEP: f64 = 1e-9;
const MOST_STEP: f64 = 1e9;
/// The spectral method's step must beat the worst of this many objectives (Grippo, Lampariello and Lucidi, 1986).
const SEARCH_MEMORY: usize = 10;

/// Halves `step` until the projected step along −`direction` decreases the objective enough.
/// Returns the iterate with the decrease.
pub(super) fn projected_search(
    scaled: &Scaled,
    from: &Iterate,
    gradient: &[Vec3],
    direction: &[Vec3],
    step: &mut f64,
) -> (Iterate, f64) {
    for _ in 0..MOST_HALVINGS {
        let next = descend(scaled, &from.r, *step, direction);
        let change = difference(&next.r, &from.r);
        let linear = dot(gradient, &change);
        let decrease = -linear - dot(&change, &difference(&next.u, &from.u)) / 2.0;
        if decrease >= (-SUFFICIENT * linear).max(0.0) {
            return (next, decrease);
        }
        *step /= 2.0;
    }
    (from.clone(), 0.0)
}

/// Algorithm 9 of Acary et al. (2017). Each search starts from twice the last step.
pub(super) struct Plain {
    current: Iterate,
    step: f64,
}

impl Plain {
    pub fn new(scaled: &Scaled, from: &Iterate) -> Self {
        Self { current: from.projected(scaled), step: 0.0 }
    }
}

impl Iteration for Plain {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let gradient = scaled.lifted(&self.current.u);
        self.step = (2.0 * self.step).max(scaled.norm().recip()).min(MOST_STEP);
        self.current = projected_search(scaled, &self.current, &gradient, &gradient, &mut self.step).0;
        Ok(self.current.clone())
    }
}

/// APGD with an adaptive step and gradient restarts (Melanz, Mazhar and Negrut). The driver is its fall-back.
pub(super) struct Accelerated {
    current: Iterate,
    /// The extrapolated point y.
    ahead: Iterate,
    theta: f64,
    lipschitz: f64,
}

impl Accelerated {
    pub fn new(scaled: &Scaled, from: &Iterate) -> Self {
        let (current, ones) = (from.projected(scaled), vec![Vec3::repeat(1.0); scaled.len()]);
        Self { ahead: current.clone(), current, theta: 1.0, lipschitz: norm(&scaled.times(&ones)) / norm(&ones) }
    }
}

impl Iteration for Accelerated {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let lifted = |index: usize| self.ahead.u[index] + scaled.lift(index, &self.current.u[index]);
        let gradient: Vec<Vec3> = (0..scaled.len()).map(lifted).collect();
        self.lipschitz = self.lipschitz.max(MOST_STEP.recip());
        let next = loop {
            let next = descend(scaled, &self.ahead.r, self.lipschitz.recip(), &gradient);
            let change = difference(&next.r, &self.ahead.r);
            let too_curved = dot(&change, &difference(&next.u, &self.ahead.u)) > self.lipschitz * dot(&change, &change);
            if !too_curved || self.lipschitz > LEAST_STEP.recip() {
                break next;
            }
            self.lipschitz *= 2.0;
        };
        let (dr, du) = (difference(&next.r, &self.current.r), difference(&next.u, &self.current.u));
        let theta = self.theta * ((self.theta * self.theta + 4.0).sqrt() - self.theta) / 2.0;
        let momentum = self.theta * (1.0 - self.theta) / (self.theta * self.theta + theta);
        let (theta, momentum) = if dot(&gradient, &dr) > 0.0 { (1.0, 0.0) } else { (theta, momentum) };
        self.ahead = Iterate { r: shifted(&next.r, momentum, &dr), u: shifted(&next.u, momentum, &du) };
        (self.current, self.theta, self.lipschitz) = (next, theta, self.lipschitz * LIPSCHITZ_DECAY);
        Ok(self.current.clone())
    }
}

/// P-SPG-FB (Heyn et al., 2013). The problem's scaling is its preconditioner, and the driver its fall-back.
pub(super) struct Spectral {
    current: Iterate,
    step: f64,
    /// The two Barzilai-Borwein steps alternate.
    odd: bool,
    /// Recent objectives, less the present one.
    excesses: VecDeque<f64>,
}

impl Spectral {
    pub fn new(scaled: &Scaled, from: &Iterate) -> Self {
        Self { current: from.projected(scaled), step: 1.0, odd: false, excesses: VecDeque::new() }
    }
}

impl Iteration for Spectral {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let (Iterate { r, u }, gradient) = (&self.current, scaled.lifted(&self.current.u));
        let target = descend(scaled, r, self.step, &gradient);
        let (dr, du) = (difference(&target.r, r), difference(&target.u, u));
        let (slope, curvature) = (dot(&gradient, &dr).min(0.0), dot(&dr, &du));
        let allowed = self.excesses.iter().copied().fold(0.0, f64::max);
        let overshoots = slope + curvature / 2.0 > allowed + SUFFICIENT * slope;
        // The objective is quadratic along the step, so one interpolation finds its least value.
        let length = if overshoots { -slope / curvature } else { 1.0 };
        let change = length * (slope + length * curvature / 2.0);
        self.excesses.truncate(SEARCH_MEMORY - 1);
        self.excesses.push_front(0.0);
        self.excesses.iter_mut().for_each(|excess| *excess -= change);
        let spectral = if self.odd { dot(&dr, &dr) / curvature } else { curvature / dot(&du, &du) };
        self.step = if curvature > 0.0 { spectral.clamp(LEAST_STEP, MOST_STEP) } else { 1.0 };
        self.odd = !self.odd;
        self.current =
            if overshoots { Iterate { r: shifted(r, length, &dr), u: shifted(u, length, &du) } } else { target };
        Ok(self.current.clone())
    }
}
