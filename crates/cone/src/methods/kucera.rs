//! Kučera's method for frictionless problems, as Heyn et al. (2013) give it in section 4.4, with Γ = 1.

use super::bounds::{free_mask, masked, releasing};
use super::projection::descend;
use super::{Iterate, Iteration};
use crate::scaled::Scaled;
use crate::{Error, Set, Vec3, difference, dot, shifted};

pub(super) struct Kucera {
    current: Iterate,
    /// The conjugate direction, while the chain is unbroken.
    direction: Option<Vec<Vec3>>,
}

impl Kucera {
    pub fn new(scaled: &Scaled, from: &Iterate) -> Self {
        Self { current: from.projected(scaled), direction: None }
    }
}

impl Iteration for Kucera {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let (Iterate { r, u }, step) = (&self.current, scaled.norm().recip());
        let mask = free_mask(scaled, r);
        let (free, boundary) = (masked(u, &mask), releasing(u, &mask));
        let reduced = difference(r, &scaled.project(&shifted(r, -step, &free)));
        let direction = self.direction.take().unwrap_or(free);
        if step * dot(&boundary, u) > dot(&reduced, u) {
            // Proportioning releases unknowns from their bounds.
            self.current = descend(scaled, r, step, &boundary);
            return Ok(self.current.clone());
        }
        let product = scaled.times(&direction);
        let curvature = dot(&direction, &product);
        let conjugate = if curvature > 0.0 { dot(u, &direction) / curvature } else { f64::INFINITY };
        let bounded = (0..r.len()).filter(|&index| scaled.set(index) != Set::Bilateral && direction[index].x > 0.0);
        let feasible = bounded.map(|index| r[index].x / direction[index].x).fold(f64::INFINITY, f64::min);
        let length = Some(conjugate.min(feasible)).filter(|length| length.is_finite()).unwrap_or(0.0);
        let moved = Iterate { r: shifted(r, -length, &direction), u: shifted(u, -length, &product) };
        let free = masked(&moved.u, &mask);
        self.current = if conjugate < feasible {
            self.direction = Some(shifted(&free, -dot(&free, &product) / curvature, &direction));
            moved
        } else {
            // Expansion adds unknowns to the active set.
            descend(scaled, &moved.r, step, &free)
        };
        Ok(self.current.clone())
    }
}
