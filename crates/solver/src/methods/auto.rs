//! The default method: accelerated ADMM while its cheap iterations pay, then proximal Newton.

use super::admm::{Acceleration, Admm};
use super::anderson::Anderson;
use super::newton::Newton;
use super::rho::Rho;
use super::{Iterate, Iteration};
use crate::scaled::Scaled;
use crate::{Error, RhoPolicy};

const ADMM_ITERATIONS: usize = 200;
const NEWTON_ITERATIONS: usize = 400;
const FIRST_SIGMA: f64 = 0.01;

pub(super) struct Auto {
    admm: Admm,
    newton: Option<Newton>,
    /// ADMM's best iterate and its error.
    best: (Iterate, f64),
    iterations: usize,
}

impl Auto {
    pub fn new(scaled: &Scaled, from: &Iterate, policy: RhoPolicy, rho: f64) -> Self {
        let admm = Admm::new(scaled, from, Rho::cautious(policy, rho), Acceleration::Anderson(Anderson::default()));
        Self { admm, newton: None, best: (from.clone(), scaled.error(&from.r, &from.u)), iterations: 0 }
    }
}

impl Iteration for Auto {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Option<Iterate>, Error> {
        self.iterations += 1;
        if self.iterations > ADMM_ITERATIONS + NEWTON_ITERATIONS {
            return Ok(None);
        }
        if self.iterations > ADMM_ITERATIONS {
            let newton = self.newton.get_or_insert_with(|| Newton::new(self.best.0.clone(), FIRST_SIGMA));
            return newton.advance(scaled).map(Some);
        }
        let iterate = self.admm.advance(scaled)?;
        if let Some(iterate) = &iterate {
            let error = scaled.error(&iterate.r, &iterate.u);
            if error < self.best.1 {
                self.best = (iterate.clone(), error);
            }
        }
        Ok(iterate)
    }

    fn rho(&self) -> f64 {
        self.admm.rho()
    }
}
