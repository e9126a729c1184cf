//! The mean of a function over an interval, by adaptive Simpson quadrature (Lyness, 1969).

use crate::StepError;
use crate::constants::{QUADRATURE_DEPTH, QUADRATURE_PANELS, QUADRATURE_TOLERANCE};

type Integrand<'a> = &'a dyn Fn(f64) -> Result<f64, StepError>;

/// The function is not asked for at the ends, so a jump there counts on the right side.
pub(super) fn mean(function: Integrand, [start, end]: [f64; 2]) -> Result<f64, StepError> {
    let inset = 1e-9 * (end - start);
    let time = |at: usize| start + (end - start) * at as f64 / (2 * QUADRATURE_PANELS) as f64;
    let value = |at: usize| function(time(at).clamp(start + inset, end - inset));
    let values = (0..=2 * QUADRATURE_PANELS).map(value).collect::<Result<Vec<f64>, _>>()?;
    let allowed = QUADRATURE_TOLERANCE * values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    let panel = |at: usize| {
        refined(function, [time(at), time(at + 2)], [values[at], values[at + 1], values[at + 2]], allowed, 0)
    };
    Ok((0..QUADRATURE_PANELS).map(|at| panel(2 * at)).sum::<Result<f64, _>>()? / QUADRATURE_PANELS as f64)
}

/// The mean over one panel, given the values at its ends and its middle.
fn refined(
    function: Integrand,
    [from, to]: [f64; 2],
    [a, c, e]: [f64; 3],
    allowed: f64,
    depth: u32,
) -> Result<f64, StepError> {
    let middle = (from + to) / 2.0;
    let (b, d) = (function((from + middle) / 2.0)?, function((middle + to) / 2.0)?);
    let (coarse, fine) = (c + (a + e - 2.0 * c) / 6.0, c + (a + e + 4.0 * (b + d) - 10.0 * c) / 12.0);
    let allowed = allowed.max(QUADRATURE_TOLERANCE * b.abs().max(d.abs()));
    if (fine - coarse).abs() <= allowed || depth == QUADRATURE_DEPTH {
        return Ok(fine);
    }
    // A half counts for half, so it may err by twice as much.
    let half = |times, values| refined(function, times, values, 2.0 * allowed, depth + 1);
    Ok((half([from, middle], [a, b, c])? + half([middle, to], [c, d, e])?) / 2.0)
}

#[cfg(test)]
mod tests {
    use super::mean;

    #[test]
    fn finds_the_means_of_waves_jumps_and_narrow_pulses() {
        let of = |function: fn(f64) -> f64| mean(&|time| Ok(function(time)), [0.0, 1.0]).unwrap();
        assert!((of(|t| (40.0 * t).sin()) - (1.0 - 40_f64.cos()) / 40.0).abs() < 1e-6);
        assert!((of(|t| f64::from(t > 0.3)) - 0.7).abs() < 1e-5);
        assert_eq!(of(|t| f64::from(t > 0.0 && t < 1.0)), 1.0);
        let pulse = of(|t| (-((t - 0.4321) / 0.003).powi(2)).exp());
        assert!((pulse / (0.003 * std::f64::consts::PI.sqrt()) - 1.0).abs() < 1e-4, "{pulse}");
    }
}
