//! The default method: weighted ADMM and proximal Newton take turns, each for as long as it makes progress.
//!
//! ADMM's iterations are cheap, and find which contacts are open, stick or slip. Where it comes to a standstill those
//! are usually right, and a step or two of Newton's method finishes the job. Where high friction makes both circle,
//! ADMM with a single step joins in, whose path is another.

use super::admm::Admm;
use super::policy::Adaptation;
use super::proximal::ProximalNewton;
use super::weighted::Weighted;
use super::{Iterate, Iteration};
use crate::method::Acceleration;
use crate::scaled::Scaled;
use crate::{Error, RhoPolicy};

/// ADMM's turn ends after this many iterations that do not halve the least error. Its error rises for a while
/// whenever load shifts between redundant contacts, so it needs patience.
const ADMM_PATIENCE: usize = 150;
/// It also ends after this many iterations in which the error stays within this factor.
const STANDSTILL: (usize, f64) = (20, 1.6);
/// Load is shifting when the least error is under the first of these, and the latest is the second times as large.
const SHIFTING: (f64, f64) = (1e-3, 5.0);
/// Iterations of shifting before a turn of settling, that turn's patience, and the most such turns for each of Newton's.
const SHIFT_WAIT: usize = 20;
const SETTLING_PATIENCE: usize = 5;
const SETTLINGS: u32 = 8;
/// Newton's patience on its first turn. It doubles on each later one.
const NEWTON_PATIENCE: usize = 3;
const FIRST_SIGMA: f64 = 1e-3;
/// From this turn of Newton's on, each is followed by one of the single-step ADMM.
const HARD_ROUND: u32 = 3;

enum Turn {
    Weighted,
    /// ADMM from the latest iterate with its steps reset. While small steps shift load between stiff bodies, most of
    /// the error is impulses outside their cones, which large steps remove at once without undoing the shift.
    Settle(Weighted),
    Newton(ProximalNewton),
    Single(Admm),
}

pub(super) struct Auto {
    weighted: Weighted,
    turn: Turn,
    /// The turns that Newton's method has had.
    round: u32,
    /// The turns of settling so far.
    settled: u32,
    best: (Iterate, f64),
    /// The errors of this turn since the least was last halved, and the value that halves it again.
    errors: Vec<f64>,
    goal: f64,
    latest: Iterate,
}

impl Auto {
    pub fn new(scaled: &Scaled, from: &Iterate) -> Self {
        Self {
            weighted: Weighted::new(scaled, from),
            turn: Turn::Weighted,
            round: 0,
            settled: 0,
            best: (from.clone(), scaled.error(&from.r, &from.u)),
            errors: Vec::new(),
            goal: f64::INFINITY,
            latest: from.clone(),
        }
    }

    fn turn_is_over(&self) -> bool {
        match self.turn {
            Turn::Newton(_) => return self.errors.len() >= NEWTON_PATIENCE << self.round.min(8),
            Turn::Settle(_) => return self.errors.len() >= SETTLING_PATIENCE,
            Turn::Weighted
                if self.weighted.just_reviewed() && self.errors.len() >= SHIFT_WAIT && self.is_shifting_load() =>
            {
                return true;
            }
            _ => {}
        }
        let level =
            |recent: &[f64]| recent.iter().all(|error| recent.iter().all(|other| *error <= STANDSTILL.1 * other));
        self.errors.len() >= ADMM_PATIENCE
            || self.errors.last_chunk::<{ STANDSTILL.0 }>().is_some_and(|recent| level(recent))
    }

    fn is_shifting_load(&self) -> bool {
        self.best.1 < SHIFTING.0 && self.errors.last().is_some_and(|&error| error > SHIFTING.1 * self.best.1)
    }

    fn next_turn(&mut self, scaled: &Scaled) {
        self.round += u32::from(matches!(self.turn, Turn::Newton(_)));
        self.turn = match self.turn {
            Turn::Weighted if self.is_shifting_load() && self.settled < SETTLINGS * (self.round + 1) => {
                self.settled += 1;
                Turn::Settle(Weighted::new(scaled, &self.latest))
            }
            Turn::Settle(_) => Turn::Weighted,
            // The best iterate may sit in a dip that holds no solution, so Newton also starts from where ADMM got to.
            Turn::Weighted if self.round.is_multiple_of(2) => {
                Turn::Newton(ProximalNewton::new(self.best.0.clone(), FIRST_SIGMA))
            }
            Turn::Weighted => Turn::Newton(ProximalNewton::new(self.latest.clone(), FIRST_SIGMA)),
            Turn::Newton(_) if self.round >= HARD_ROUND => {
                let cold = Iterate::cold(scaled);
                let from = if self.round == HARD_ROUND { &cold } else { &self.latest };
                Turn::Single(Admm::new(
                    scaled,
                    from,
                    Adaptation::new(RhoPolicy::Normalized, 0.1),
                    Some(Acceleration::Nesterov),
                ))
            }
            Turn::Newton(_) => Turn::Weighted,
            Turn::Single(_) => {
                self.weighted = Weighted::new(scaled, &self.latest);
                Turn::Weighted
            }
        };
        self.weighted.resume();
        self.goal = if let Turn::Settle(_) = self.turn { f64::INFINITY } else { self.best.1 / 2.0 };
        self.errors.clear();
    }
}

impl Iteration for Auto {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        if self.turn_is_over() {
            self.next_turn(scaled);
        }
        self.latest = match &mut self.turn {
            Turn::Weighted => self.weighted.advance(scaled),
            Turn::Settle(settling) => settling.advance(scaled),
            Turn::Newton(newton) => newton.advance(scaled),
            Turn::Single(admm) => admm.advance(scaled),
        }?;
        let error = scaled.error(&self.latest.r, &self.latest.u);
        if error < self.best.1 {
            self.best = (self.latest.clone(), error);
        }
        if error < self.goal {
            self.goal = error / 2.0;
            self.errors.clear();
        }
        self.errors.push(error);
        Ok(self.latest.clone())
    }
}
