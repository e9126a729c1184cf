//! The default method: sweeps, weighted ADMM and two Newton methods take turns, each for as long as it makes progress.
//!
//! Sweeps need no factor, and finish loosely coupled contacts. ADMM's iterations are cheap, and find which contacts are
//! open, stick or slip. Among redundant contacts it is slow in the last digits, which an interior-point method gains at
//! once. Proximal Newton finishes what is left. Where high friction makes all circle, ADMM with a single step joins in,
//! whose path is another.

use super::admm::Admm;
use super::interior::InteriorPoint;
use super::policy::Adaptation;
use super::proximal::ProximalNewton;
use super::sweeps::Sweeps;
use super::weighted::Weighted;
use super::{Iterate, Iteration};
use crate::method::Acceleration;
use crate::scaled::Scaled;
use crate::{Error, RIGID_NODES, RhoPolicy, Set, dot};

/// Sweeps are tried among rigid bodies, if N has at most this many blocks in a row.
const MOST_SWEPT_BLOCKS: usize = 200;
/// They go on while they keep this pace. Past the tolerance, the driver may be using another measure and want more digits.
const SWEEP_PACE: Pace = Pace { window: 3, horizon: 80.0, least_distance: 3.0 };
/// Among rigid bodies, ADMM gives way to the interior-point method once: when it falls behind this pace, with an error
/// below `NEAR_ERROR` and within `NEAR_TOLERANCE` times the tolerance. From further away, that path often turns back.
const ADMM_PACE: Pace = Pace { window: 5, horizon: 15.0, least_distance: 1.0 };
const NEAR_ERROR: f64 = 1e-4;
const NEAR_TOLERANCE: f64 = 100.0;
/// The most work that the residual may do then, over that of the free velocities. Under a heavy body a small error does more.
const NEAR_WORK: f64 = 0.1;
const INTERIOR_PATIENCE: usize = 12;
/// The fewest spare iterations for which sweeps give way to ADMM.
const WORTH_A_FACTOR: usize = 5;
/// ADMM's turn ends after this many iterations that do not halve the least error. Its error rises for a while
/// whenever load shifts between redundant contacts, so it needs patience.
const ADMM_PATIENCE: usize = 150;
/// It also ends after this many iterations in which the error stays within this factor.
const STANDSTILL_ITERATIONS: usize = 20;
const STANDSTILL_FACTOR: f64 = 1.6;
/// Load is shifting when the least error is under the first of these, and the latest is the second times as large.
const SHIFTING_ERROR: f64 = 1e-3;
const SHIFTING_RISE: f64 = 5.0;
/// Iterations of shifting before a turn of settling, that turn's patience, and the most such turns for each of Newton's.
const SHIFT_WAIT: usize = 50;
const SETTLING_PATIENCE: usize = 5;
const SETTLINGS: u32 = 8;
const FIRST_SIGMA: f64 = 3e-4;
/// From this turn of Newton's on, each is followed by one of the single-step ADMM.
const HARD_ROUND: u32 = 3;

/// The rate over the last `window` iterations must cover the distance to the goal in `horizon` more. A distance is the
/// logarithm of a ratio of errors.
struct Pace {
    window: usize,
    horizon: f64,
    least_distance: f64,
}

impl Pace {
    /// `least` has the least error so far, after each iteration.
    fn is_missed(&self, least: &[f64], goal: f64) -> bool {
        let Some([earlier, .., now]) = least.len().checked_sub(self.window + 1).map(|from| &least[from..]) else {
            return false;
        };
        let rate = (earlier / now).ln() / self.window as f64;
        *now == 0.0 || rate * self.horizon < (now / goal).ln().max(self.least_distance)
    }
}

/// How the effort is shared.
struct StoppingRule {
    /// The most iterations of weighted ADMM between two of Newton's turns.
    admm: usize,
    /// Newton's patience on its first turn. It doubles on each later one.
    newton: usize,
}

/// Among rigid bodies a factorization costs a few solves, and among solids dozens.
const RIGID: StoppingRule = StoppingRule { admm: 60, newton: 20 };
const ELASTIC: StoppingRule = StoppingRule { admm: 200, newton: 6 };

enum Turn {
    Sweeps(Sweeps),
    Weighted,
    /// ADMM from the latest iterate with its steps reset. While small steps shift load between stiff bodies, most of
    /// the error is impulses outside their cones, which large steps remove at once without undoing the shift.
    Settle(Weighted),
    Interior(InteriorPoint),
    Newton(ProximalNewton),
    Single(Admm),
}

pub(super) struct Auto {
    pace: StoppingRule,
    /// It starts from the best iterate when it is first needed, and later turns resume it.
    weighted: Option<Weighted>,
    turn: Turn,
    /// The turns that Newton's method has had, and the iterations of weighted ADMM since the last.
    round: u32,
    since_newton: usize,
    /// The turns of settling so far.
    settled: u32,
    may_go_interior: bool,
    best: (Iterate, f64),
    /// The least error at the start and after each iteration.
    least: Vec<f64>,
    /// The errors of this turn since the least was last halved, and the value that halves it again.
    errors: Vec<f64>,
    goal: f64,
    latest: Iterate,
    latest_error: f64,
}

impl Auto {
    pub fn new(scaled: &mut Scaled, from: &Iterate, may_sweep: bool) -> Self {
        let mut blocks = scaled.problem.blocks.iter();
        let rigid = blocks.all(|block| block.nodal_inverses().is_some() || block.size() <= RIGID_NODES);
        // Joints make stiff chains, which ADMM solves at once and sweeps hardly at all.
        let sweepable = may_sweep
            && rigid
            && !scaled.posed.sets.contains(&Set::Bilateral)
            && scaled.make_explicit(Some(MOST_SWEPT_BLOCKS * scaled.len())).is_ok();
        let error = scaled.error(&from.r, &from.u);
        Self {
            pace: if rigid { RIGID } else { ELASTIC },
            weighted: None,
            turn: if sweepable { Turn::Sweeps(Sweeps::new(scaled, from)) } else { Turn::Weighted },
            round: 0,
            since_newton: 0,
            settled: 0,
            may_go_interior: rigid && !scaled.posed.follows(),
            best: (from.clone(), error),
            least: vec![error],
            errors: Vec::new(),
            goal: f64::INFINITY,
            latest: from.clone(),
            latest_error: f64::INFINITY,
        }
    }

    fn turn_is_over(&self, scaled: &Scaled) -> bool {
        match self.turn {
            Turn::Sweeps(_) => return SWEEP_PACE.is_missed(&self.least[1..], scaled.tolerance),
            Turn::Interior(ref interior) => return interior.has_failed || self.errors.len() >= INTERIOR_PATIENCE,
            Turn::Weighted if self.is_near_and_slow(scaled) => return true,
            Turn::Newton(_) => return self.errors.len() >= self.pace.newton << self.round.min(8),
            Turn::Settle(_) => return self.errors.len() >= SETTLING_PATIENCE,
            Turn::Weighted if self.since_newton >= self.pace.admm => return true,
            Turn::Weighted
                if self.weighted.as_ref().is_some_and(Weighted::just_reviewed)
                    && self.errors.len() >= SHIFT_WAIT
                    && self.is_shifting_load() =>
            {
                return true;
            }
            _ => {}
        }
        let level =
            |recent: &[f64]| recent.iter().all(|error| recent.iter().all(|other| *error <= STANDSTILL_FACTOR * other));
        self.errors.len() >= ADMM_PATIENCE
            || self.errors.last_chunk::<{ STANDSTILL_ITERATIONS }>().is_some_and(|recent| level(recent))
    }

    fn is_near_and_slow(&self, scaled: &Scaled) -> bool {
        let ((Iterate { r, .. }, error), tolerance) = (&self.best, scaled.tolerance);
        self.may_go_interior
            && *error < NEAR_ERROR.min(NEAR_TOLERANCE * tolerance)
            && self.since_newton >= ADMM_PACE.window
            && ADMM_PACE.is_missed(&self.least, tolerance)
            && error * dot(r, r) < NEAR_WORK * dot(r, &scaled.posed.free).abs()
    }

    fn is_shifting_load(&self) -> bool {
        self.best.1 < SHIFTING_ERROR && self.errors.last().is_some_and(|&error| error > SHIFTING_RISE * self.best.1)
    }

    fn next_turn(&mut self, scaled: &Scaled) {
        if let Turn::Newton(_) = self.turn {
            (self.round, self.since_newton) = (self.round + 1, 0);
        }
        let may_settle = self.since_newton < self.pace.admm && self.settled < SETTLINGS * (self.round + 1);
        self.turn = match self.turn {
            Turn::Weighted if self.is_near_and_slow(scaled) => {
                self.may_go_interior = false;
                Turn::Interior(InteriorPoint::new(scaled, &self.best.0))
            }
            Turn::Weighted if may_settle && self.is_shifting_load() => {
                self.settled += 1;
                Turn::Settle(Weighted::new(scaled, &self.latest))
            }
            // Newton's matrix has no place for a bound that follows another row.
            Turn::Weighted if scaled.posed.follows() => {
                (self.weighted, self.since_newton) = (Some(Weighted::new(scaled, &self.latest)), 0);
                Turn::Weighted
            }
            // The best iterate may sit in a dip that holds no solution, so Newton also starts from where ADMM got to.
            Turn::Weighted => {
                let from = if self.round.is_multiple_of(2) { &self.best.0 } else { &self.latest };
                Turn::Newton(ProximalNewton::new(from.clone(), FIRST_SIGMA))
            }
            Turn::Newton(_) if self.round >= HARD_ROUND => {
                let from = if self.round == HARD_ROUND { &Iterate::cold(scaled) } else { &self.latest };
                let rho = Adaptation::new(RhoPolicy::Normalized, 0.1);
                Turn::Single(Admm::new(scaled, from, rho, Some(Acceleration::Nesterov)))
            }
            Turn::Single(_) => {
                self.weighted = Some(Weighted::new(scaled, &self.latest));
                Turn::Weighted
            }
            Turn::Sweeps(_) | Turn::Settle(_) | Turn::Interior(_) | Turn::Newton(_) => Turn::Weighted,
        };
        self.weighted.iter_mut().for_each(Weighted::resume);
        let starts_afresh = matches!(self.turn, Turn::Settle(_) | Turn::Interior(_));
        self.goal = if starts_afresh { f64::INFINITY } else { self.best.1 / 2.0 };
        self.errors.clear();
    }
}

impl Iteration for Auto {
    fn error(&self) -> Option<f64> {
        Some(self.latest_error)
    }

    /// What sweeps leave is the smooth error that lets a stack sink, which a few solves with the factor remove.
    /// They also take the last small impulses off the open contacts of an interior point.
    fn polish(&mut self, scaled: &Scaled, iterations: usize) {
        self.may_go_interior = false;
        if matches!(self.turn, Turn::Sweeps(_)) && iterations >= WORTH_A_FACTOR {
            self.next_turn(scaled);
        }
        if matches!(self.turn, Turn::Interior(_)) {
            self.weighted = None;
            self.next_turn(scaled);
        }
    }

    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        if self.turn_is_over(scaled) {
            self.next_turn(scaled);
        }
        let method: &mut dyn Iteration = match &mut self.turn {
            Turn::Sweeps(sweeps) => sweeps,
            Turn::Weighted => {
                self.since_newton += 1;
                self.weighted.get_or_insert_with(|| Weighted::new(scaled, &self.best.0))
            }
            Turn::Settle(settling) => settling,
            Turn::Interior(interior) => interior,
            Turn::Newton(newton) => newton,
            Turn::Single(admm) => admm,
        };
        let latest = method.advance(scaled)?;
        let error = method.error().unwrap_or_else(|| scaled.error(&latest.r, &latest.u));
        (self.latest, self.latest_error) = (latest, error);
        if error < self.best.1 {
            self.best = (self.latest.clone(), error);
        }
        self.least.push(self.best.1);
        if error < self.goal {
            self.goal = error / 2.0;
            self.errors.clear();
        }
        self.errors.push(error);
        Ok(self.latest.clone())
    }
}
