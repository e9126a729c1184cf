//! The frequency of a formula's waves and pulses.

use super::{Shape, Signal};
use crate::Vec3;
use crate::constants::{PULSE_SAMPLES, VISIBLE_ROWS};
use std::f64::consts::TAU;

/// The span is sampled at so many times, which multiples of the golden ratio keep out of step with any wave.
const SAMPLES: usize = 7;
const GOLDEN: f64 = 0.618_033_988_749_895;
/// The spacing of the finite differences, as a share of the span. It resolves 50 periods.
const SPACING: f64 = 1.0 / 128.0;
/// Bounds the rounding of a fourth difference, whose weights sum to 16.
const ROUNDING: f64 = 64.0 * f64::EPSILON;
/// Within one row, a visible wave passes its values at both ends by half this share of its range, or less.
const PULSE_HEIGHT: f64 = (TAU / VISIBLE_ROWS) * (TAU / VISIBLE_ROWS) / 8.0;

impl Signal {
    /// The angular frequency of a wave or a pulse within one row of the history. It is zero for a table, whose break points
    /// end sub-steps, and wherever the formula has no value.
    pub fn frequency(&self, place: &Vec3, span: [f64; 2]) -> f64 {
        if !matches!(&self.shape, Shape::Formula(expression) if expression.uses_time()) {
            return 0.0;
        }
        let value = |time: f64| self.at_place(place, time).unwrap_or(f64::NAN);
        // A load that travels is a pulse at every place that it passes.
        of_wave(value, span).max(if self.uses_place() { 0.0 } else { of_pulse(value, span) })
    }
}

/// That of the wave with the same range and curvature, if the function goes well beyond its values at both ends.
fn of_pulse(value: impl Fn(f64) -> f64, [start, end]: [f64; 2]) -> f64 {
    let spacing = (end - start) / PULSE_SAMPLES as f64;
    let values: [f64; PULSE_SAMPLES + 1] = std::array::from_fn(|at| value(start + at as f64 * spacing));
    let widened = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
    let ends = widened([values[0]; 2], values[PULSE_SAMPLES]);
    let [low, high] = values.into_iter().fold(ends, widened);
    let height = (high - ends[1]).max(ends[0] - low);
    if height <= ROUNDING * low.abs().max(high.abs()) {
        return 0.0;
    }
    let rows = VISIBLE_ROWS as i32 / 2;
    let around = (-rows..=rows).map(|row| value(start + f64::from(row) * (end - start)));
    let [low, high] = around.fold([low, high], widened);
    let bend = values.windows(3).map(|three| (three[0] + three[2] - 2.0 * three[1]).abs()).fold(0.0, f64::max);
    if height > PULSE_HEIGHT * (high - low) { (2.0 * bend / (high - low)).sqrt() / spacing } else { 0.0 }
}

/// ω, where ω² = −f⁗/f″, which is exact for a wave on a ramp. The median over the span ignores kinks and jumps.
fn of_wave(value: impl Fn(f64) -> f64, [start, end]: [f64; 2]) -> f64 {
    let spacing = SPACING * (end - start);
    let mut squares: [f64; SAMPLES] = std::array::from_fn(|at| {
        let first = start + (GOLDEN * (at + 1) as f64).fract() * (end - start);
        let [a, b, c, d, e] = std::array::from_fn(|at| value(first + at as f64 * spacing));
        let (second, fourth) = (b + d - 2.0 * c, a + e - 4.0 * (b + d) + 6.0 * c);
        let noise = ROUNDING * (a.abs().max(e.abs()) + ((e - a) * first / spacing).abs());
        if second.abs().min(fourth.abs()) > noise { -fourth / second } else { 0.0 }
    });
    squares.sort_by(f64::total_cmp);
    squares[SAMPLES / 2].max(0.0).sqrt() / spacing
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frequency(formula: &str, span: [f64; 2]) -> f64 {
        Signal::new(&flexcone_spec::Function::Formula(formula.into()), &Default::default(), Vec::new())
            .unwrap()
            .frequency(&Vec3::zeros(), span)
    }

    #[test]
    fn a_bump_has_the_frequency_of_its_curvature() {
        // f″ = −2/w² at the top of a range of one.
        assert!((frequency("exp(-((t - 0.05) / 0.01)^2)", [0.0, 0.1]) / 200.0 - 1.0).abs() < 0.05);
    }

    #[test]
    fn a_wave_has_its_frequency_on_any_ramp_and_nothing_else_has_one() {
        for start in [0.0, 0.3, 1000.0] {
            for wave in ["sin(100 * t)", "3 + 2 * t + 0.001 * cos(100 * t)"] {
                assert!((frequency(wave, [start, start + 0.1]) / 100.0 - 1.0).abs() < 0.01, "{wave} at {start}");
            }
            for other in ["t^3", "min(t, 0.35)", "exp(-100 * t)", "1e6 + sin(t / 100)", "sqrt(-t)"] {
                assert!(frequency(other, [start, start + 0.1]) < 0.1, "{other} at {start}");
            }
        }
    }
}
