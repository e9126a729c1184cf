//! Break points for a formula's jumps, kinks and narrow pulses, so that sub-steps follow it as they do a table.

use super::{Shape, Signal};
use crate::constants::{MOST_ENCLOSURES, VISIBLE_ROWS};
use flexcone_spec::{Expression, Interval};

/// The bisections that place a break point: to 1e-11 of the span.
const BISECTIONS: u32 = 37;
/// Bounds the rounding of a formula's value.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// A formula in a step in which it changes too abruptly for samples to show.
pub struct Transient<'a> {
    formula: &'a Expression,
    /// The part of the step in which it acts.
    times: Interval,
    /// How far it may stray from a chord.
    tolerance: f64,
}

impl Signal {
    /// It is one if, within a row of the history, chords of the length `spacing` miss it by over the `accuracy` of its range.
    /// A load that travels would be one at every place that it passes, so formulas of place are left to their means.
    pub fn transient(&self, [start, end]: [f64; 2], spacing: f64, accuracy: f64) -> Option<Transient<'_>> {
        let Shape::Formula(formula) = &self.shape else { return None };
        let times = Interval { low: start.max(self.window.from), high: end.min(self.window.to) };
        if self.scale == 0.0 || times.width() <= 0.0 || !self.uses_time() || self.uses_place() {
            return None;
        }
        let rows = VISIBLE_ROWS as i32 / 2;
        let around = (-rows..=rows).map(|row| formula.at((start + f64::from(row) * (end - start)).max(0.0)));
        let range = around.filter(|value| value.is_finite()).map(Interval::point).reduce(Interval::hull)?;
        let transient = Transient { formula, times, tolerance: ROUNDING * range.abs().high + accuracy * range.width() };
        let miss = transient.largest_miss(spacing)?;
        Some(Transient { tolerance: transient.tolerance.max(accuracy * miss), ..transient })
    }
}

impl Transient<'_> {
    fn deviation(&self, times: Interval) -> f64 {
        self.formula.enclosure(&[0.0; 3], times).deviation(times.width())
    }

    /// The most by which chords of the length `spacing` miss it, within a factor of two, if that is over the tolerance.
    /// It is found by branch and bound (Skelboe, 1974).
    fn largest_miss(&self, spacing: f64) -> Option<f64> {
        let ends = |times: Interval| [times.low, times.high].map(|time| self.formula.at(time));
        // Each part of the step, with the values of its chord at its ends once it has one.
        let (mut open, mut largest) = (vec![(self.times, None::<[f64; 2]>, 0)], None::<f64>);
        for _ in 0..MOST_ENCLOSURES {
            let Some((times, chord, depth)) = open.pop() else { break };
            let miss = chord.map_or(0.0, |[first, last]| {
                let values = ends(times);
                (values[0] - first).abs().max((values[1] - last).abs())
            });
            if miss > largest.unwrap_or(self.tolerance) {
                largest = Some(miss);
            }
            let sought = largest.map_or(self.tolerance, |largest| 2.0 * largest);
            if miss + self.deviation(times) > sought && depth < BISECTIONS {
                let (middle, chord) =
                    (times.low.midpoint(times.high), chord.or_else(|| (times.width() <= spacing).then(|| ends(times))));
                open.push((Interval { low: middle, ..times }, chord.map(|[a, b]| [a.midpoint(b), b]), depth + 1));
                open.push((Interval { high: middle, ..times }, chord.map(|[a, b]| [a, a.midpoint(b)]), depth + 1));
            }
        }
        largest
    }

    /// The furthest time, up to `end`, to which it stays near a chord from `start`.
    fn straight_until(&self, start: f64, end: f64) -> f64 {
        let strays = |end: f64| {
            let times = Interval { low: start.max(self.times.low), high: end.min(self.times.high) };
            times.width() > 0.0 && self.deviation(times) > self.tolerance
        };
        let halved = |[near, far]: [f64; 2], _| match near.midpoint(far) {
            middle if strays(middle) => [near, middle],
            middle => [middle, far],
        };
        if strays(end) { (0..BISECTIONS).fold([start, end], halved)[0] } else { end }
    }
}

/// The times within a span between which all the `transients` are straight. A jump takes less than the time `instant`.
pub fn break_points(transients: &[Transient], [start, end]: [f64; 2], instant: f64) -> impl Iterator<Item = f64> {
    let next = move |&last: &f64| {
        let next = transients.iter().fold(end, |next, transient| transient.straight_until(last + instant, next));
        (next < end - instant).then_some(next)
    };
    std::iter::successors(Some(start), next).skip(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn breaks(formula: &str, span: [f64; 2]) -> Vec<f64> {
        let function = flexcone_spec::Function::Formula(formula.into());
        let signal = Signal::new(&function, &Default::default(), Vec::new()).unwrap();
        let transients = Vec::from_iter(signal.transient(span, (span[1] - span[0]) / 32.0, 1e-3));
        break_points(&transients, span, 1e-9).take(1000).collect()
    }

    #[test]
    fn a_rectangular_pulse_breaks_at_its_two_edges() {
        for formula in ["step(t - 0.3) * step(0.300001 - t)", "t + step(t - 0.3) - step(t - 0.300001)"] {
            let found = breaks(formula, [0.0, 1.0]);
            assert!(found.len() == 2 && (found[0] - 0.3).abs().max((found[1] - 0.300001).abs()) < 1e-10, "{found:?}");
        }
    }

    #[test]
    fn smooth_formulas_and_jumps_at_rows_have_no_break_points() {
        for formula in ["sin(t / 2)", "t * exp(-t / 3)", "min(t, 2) * step(t - 1)", "sin(t)^2 + cos(t)^2", "sqrt(-t)"] {
            (0..20)
                .map(f64::from)
                .for_each(|start| assert!(breaks(formula, [start, start + 1.0]).is_empty(), "{formula}"));
        }
    }
}
