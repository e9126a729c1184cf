//! The default method: weighted ADMM and proximal Newton take turns, each for as long as it makes progress.
//!
//! ADMM's iterations are cheap, and find which contacts are open, stick or slip. Where it comes to a standstill those
//! are usually right, and a step or two of Newton's method finishes the job.

use super::newton::Newton;
use super::weighted::Weighted;
use super::{Iterate, Iteration};
use crate::scaled::Scaled;
use crate::{Error, Rho};

/// ADMM's turn ends after this many iterations that do not halve the least error. Its error rises for a while
/// whenever load shifts between redundant contacts, so it needs patience.
const ADMM_PATIENCE: usize = 150;
/// It also ends after this many iterations in which the error stays within this factor.
const STANDSTILL: (usize, f64) = (20, 1.6);
/// Newton's patience on its first turn. It doubles on each later one.
const NEWTON_PATIENCE: usize = 4;
const FIRST_SIGMA: f64 = 1e-3;

pub(super) struct Auto {
    admm: Weighted,
    /// Kept between turns, unless ADMM has found a better start.
    newton: Option<Newton>,
    newtons_turn: bool,
    newton_patience: usize,
    best: (Iterate, f64),
    /// The errors of this turn since the least was last halved, and the value that halves it again.
    errors: Vec<f64>,
    goal: f64,
}

impl Auto {
    pub fn new(scaled: &Scaled, from: &Iterate, hints: &[Option<Rho>]) -> Self {
        Self {
            admm: Weighted::new(scaled, from, hints),
            newton: None,
            newtons_turn: false,
            newton_patience: NEWTON_PATIENCE,
            best: (from.clone(), scaled.error(&from.r, &from.u)),
            errors: Vec::new(),
            goal: f64::INFINITY,
        }
    }

    fn turn_is_over(&self) -> bool {
        if self.newtons_turn {
            return self.errors.len() >= self.newton_patience;
        }
        let level =
            |recent: &[f64]| recent.iter().all(|error| recent.iter().all(|other| *error <= STANDSTILL.1 * other));
        self.errors.len() >= ADMM_PATIENCE
            || self.errors.last_chunk::<{ STANDSTILL.0 }>().is_some_and(|recent| level(recent))
    }
}

impl Iteration for Auto {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        if self.turn_is_over() {
            if self.newtons_turn {
                self.newton_patience *= 2;
                self.admm.resume();
            }
            self.newtons_turn = !self.newtons_turn;
            self.errors.clear();
        }
        let iterate = match self.newtons_turn {
            true => self.newton.get_or_insert_with(|| Newton::new(self.best.0.clone(), FIRST_SIGMA)).advance(scaled)?,
            false => self.admm.advance(scaled)?,
        };
        let error = scaled.error(&iterate.r, &iterate.u);
        if error < self.best.1 {
            self.best = (iterate.clone(), error);
        }
        if error < self.goal {
            self.goal = error / 2.0;
            self.errors.clear();
            self.newton.take_if(|_| !self.newtons_turn);
        }
        self.errors.push(error);
        Ok(iterate)
    }

    fn rho(&self, index: usize) -> Rho {
        self.admm.rho(index)
    }
}
