//! The rules that choose the length of a step, shared by the methods for one contact and for all.

use crate::method::{Search, StepRule};

/// A search that has not ended after this many trials goes on with its last length.
const MOST_TRIALS: usize = 20;
/// The least and the greatest slope that Goldstein and Price accept, as fractions of the first.
const LEAST_SLOPE: f64 = 0.1;
const MOST_SLOPE: f64 = 0.9;
const EXTRAPOLATION: f64 = 4.0;
const ARMIJO_SLOPE: f64 = 1e-4;

/// Algorithm 3 of Acary et al. (2017): the step shrinks by ν while its ratio is above L, and grows if it is below L_min.
const NU: f64 = 2.0 / 3.0;
const LEAST_RATIO: f64 = 0.3;
const MOST_RATIO: f64 = 0.9;
/// Along the null space of N the ratio is zero, and the step would grow without end.
const LONGEST_STEP: f64 = 1e6;

/// The length of a Newton step. `merit` is |F|² along it, which starts at `first` with the slope −2 `first`.
pub(super) fn newton_length(search: Option<Search>, first: f64, merit: impl Fn(f64) -> f64) -> f64 {
    let (least, greatest) = match search {
        None => return 1.0,
        Some(Search::GoldsteinPrice) => (LEAST_SLOPE, MOST_SLOPE),
        Some(Search::Armijo) => (ARMIJO_SLOPE, f64::INFINITY),
    };
    let (mut short, mut long, mut length) = (0.0, None, 1.0);
    for _ in 0..MOST_TRIALS {
        let slope = (first - merit(length)) / (2.0 * first * length);
        if slope > greatest {
            short = length;
        } else if slope >= least {
            break;
        } else {
            long = Some(length);
        }
        length = long.map_or(EXTRAPOLATION * length, |long| (short + long) / 2.0);
    }
    length
}

/// Products of a predictor's change of r and its change of û.
pub(super) struct Secant {
    pub impulse: f64,
    pub mixed: f64,
    pub velocity: f64,
}

impl StepRule {
    /// Returns the accepted predictor and its step, and leaves in `step` the one to try next time.
    pub(super) fn adapt<T>(self, step: &mut f64, predict: impl Fn(f64) -> (T, Secant)) -> (T, f64) {
        loop {
            let (used, (predictor, secant)) = (*step, predict(*step));
            let ratio = match self {
                Self::Khobotov => used * (secant.velocity / secant.impulse).sqrt(),
                Self::SolodovTseng => used * secant.mixed / secant.impulse,
            };
            if ratio > MOST_RATIO && secant.impulse > 0.0 && used > f64::EPSILON {
                *step *= NU;
                continue;
            } else if ratio < LEAST_RATIO {
                *step = (used / NU).min(LONGEST_STEP);
            }
            return (predictor, used);
        }
    }
}
