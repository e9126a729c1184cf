//! Jacobi and Gauss-Seidel sweeps (Tasora and Anitescu, 2011; Acary et al., 2017, algorithm 7).

use super::local::{Contact, mean_diagonal};
use super::{Iterate, Iteration};
use crate::method::{Local, Shuffle};
use crate::scaled::Scaled;
use crate::{Error, Mat3, STABLE_STEP, Solver, Vec3, difference, dot};

/// Tasora and Anitescu's choice.
pub(crate) const JACOBI_OMEGA: f64 = 0.2;
/// Sweeps update u contact by contact, so its rounding builds up. It is computed anew after this many.
const REFRESH: usize = 64;

pub(super) struct Splitting {
    current: Iterate,
    /// None for Jacobi.
    local: Option<Local>,
    omega: f64,
    lambda: f64,
    order: Vec<usize>,
    /// Draws an order for each sweep.
    shuffler: Option<fastrand::Rng>,
    sweeps: usize,
}

impl Splitting {
    pub fn jacobi(scaled: &Scaled, from: &Iterate, solver: &Solver) -> Self {
        let (omega, lambda) = (solver.omega.unwrap_or(JACOBI_OMEGA), solver.lambda);
        let (current, order) = (from.clone(), (0..scaled.len()).collect());
        Self { current, local: None, omega, lambda, order, shuffler: None, sweeps: 0 }
    }

    pub fn gauss_seidel(
        scaled: &mut Scaled,
        from: &Iterate,
        local: Local,
        [omega, lambda]: [f64; 2],
        shuffle: Shuffle,
    ) -> Result<Self, Error> {
        scaled.make_explicit(None)?;
        let (mut rng, mut order) = (fastrand::Rng::with_seed(0x5eed), Vec::from_iter(0..scaled.len()));
        if shuffle == Shuffle::Once {
            rng.shuffle(&mut order);
        }
        let shuffler = (shuffle == Shuffle::Always).then_some(rng);
        Ok(Self { current: from.clone(), local: Some(local), omega, lambda, order, shuffler, sweeps: 0 })
    }
}

impl Iteration for Splitting {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        if let Some(rng) = &mut self.shuffler {
            rng.shuffle(&mut self.order);
        }
        let before = self.local.is_none().then(|| self.current.clone());
        let (Iterate { r, u }, shift) = (&mut self.current, scaled.posed.shift);
        let (mut curvature, mut inertia) = (0.0, 0.0);
        for &index in &self.order {
            let block = self.local.map_or(&scaled.diagonal, |_| &scaled.explicit().diagonal)[index];
            let (set, block) = (scaled.set(index), block + Mat3::identity() * shift);
            let contact = Contact { set, law: scaled.posed.law, block: block / self.omega, r: r[index], u: u[index] };
            let change: Vec3 = (contact.solve(self.local.unwrap_or(Local::Projection)) - r[index]) * self.lambda;
            r[index] += change;
            inertia += change.norm_squared() * mean_diagonal(set, &block);
            if self.local.is_some() {
                scaled.explicit().add_column(index, &change, u);
                u[index] += change * shift;
                curvature += change.dot(&(block * change));
            }
        }
        self.sweeps += 1;
        if self.local.is_none() || self.sweeps.is_multiple_of(REFRESH) {
            *u = scaled.velocities(r);
        }
        if let Some(before) = before {
            curvature = dot(&difference(r, &before.r), &difference(u, &before.u));
        }
        // Changes at the level of rounding say nothing about stability.
        let telling = inertia > (1e3 * f64::EPSILON).powi(2) * dot(r, r);
        let projects = matches!(self.local, None | Some(Local::Projection));
        // Tasora and Anitescu's assumption A3 holds while a projected sweep's curvature is under twice its inverse step.
        if projects && telling && self.omega * self.lambda * curvature > STABLE_STEP * inertia {
            self.omega /= 2.0;
        }
        Ok(self.current.clone())
    }
}
