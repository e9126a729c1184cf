//! The frequency at which a formula oscillates.

use super::{Shape, Signal};
use crate::Vec3;

/// The span is sampled at so many times, which multiples of the golden ratio keep out of step with any wave.
const SAMPLES: usize = 7;
const GOLDEN: f64 = 0.618_033_988_749_895;
/// The spacing of the finite differences, as a share of the span. It resolves 50 periods.
const SPACING: f64 = 1.0 / 128.0;
/// Bounds the rounding of a fourth difference, whose weights sum to 16.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

impl Signal {
    /// ω, where ω² = −f⁗/f″, which is exact for a wave on a ramp. The median over the span ignores kinks and jumps.
    /// It is zero for a table, whose break points end sub-steps, and wherever the formula has no value.
    pub fn frequency(&self, place: &Vec3, [start, end]: [f64; 2]) -> f64 {
        if !matches!(&self.shape, Shape::Formula(expression) if expression.uses_time()) {
            return 0.0;
        }
        let spacing = SPACING * (end - start);
        let mut squares: [f64; SAMPLES] = std::array::from_fn(|at| {
            let first = start + (GOLDEN * (at + 1) as f64).fract() * (end - start);
            let value = |at: usize| self.at_place(place, first + at as f64 * spacing).unwrap_or(f64::NAN);
            let [a, b, c, d, e] = std::array::from_fn(value);
            let (second, fourth) = (b + d - 2.0 * c, a + e - 4.0 * (b + d) + 6.0 * c);
            let noise = ROUNDING * (a.abs().max(e.abs()) + ((e - a) * first / spacing).abs());
            if second.abs().min(fourth.abs()) > noise { -fourth / second } else { 0.0 }
        });
        squares.sort_by(f64::total_cmp);
        squares[SAMPLES / 2].max(0.0).sqrt() / spacing
    }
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
    fn a_wave_has_its_frequency_on_any_ramp_and_nothing_else_has_one() {
        for start in [0.0, 0.3, 1000.0] {
            for wave in ["sin(100 * t)", "3 + 2 * t + 0.001 * cos(100 * t)", "abs(sin(100 * t))"] {
                assert!((frequency(wave, [start, start + 0.1]) / 100.0 - 1.0).abs() < 0.01, "{wave} at {start}");
            }
            for other in ["t^3", "min(t, 0.35)", "exp(-100 * t)", "1e6 + sin(t / 100)", "sqrt(-t)"] {
                assert!(frequency(other, [start, start + 0.1]) < 0.1, "{other} at {start}");
            }
        }
    }
}
