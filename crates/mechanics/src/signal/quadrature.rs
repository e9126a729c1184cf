//! The mean of a function over an interval, by adaptive Simpson quadrature (Lyness, 1969). A panel is also divided where
//! interval arithmetic leaves room for a pulse between its samples.

use crate::StepError;
use crate::constants::{MOST_ENCLOSURES, QUADRATURE_DEPTH, QUADRATURE_PANELS, QUADRATURE_TOLERANCE};
use flexcone_spec::{Enclosure, Interval};

type Values<'a> = &'a dyn Fn(f64) -> Result<f64, StepError>;
type Enclosures<'a> = &'a dyn Fn(Interval) -> Enclosure;

pub(super) struct Integrand<'a> {
    value: Values<'a>,
    enclosure: Option<Enclosures<'a>>,
    enclosures_left: usize,
}

/// The errors that a panel may have: by Simpson's rule, and by what lies beyond its samples.
#[derive(Clone, Copy)]
struct Tolerances {
    rule: f64,
    unseen: f64,
}

impl<'a> Integrand<'a> {
    pub fn new(value: Values<'a>, enclosure: Option<Enclosures<'a>>) -> Self {
        Self { value, enclosure, enclosures_left: MOST_ENCLOSURES }
    }

    /// The function is not asked for at the ends, so a jump there counts on the right side.
    pub fn mean(mut self, [start, end]: [f64; 2]) -> Result<f64, StepError> {
        let inset = 1e-9 * (end - start);
        let inside = Interval::between(start + inset, end - inset);
        self.enclosure = self.enclosure.filter(|enclosure| enclosure(inside).slope.straddles_zero());
        let time = |at: usize| start + (end - start) * at as f64 / (2 * QUADRATURE_PANELS) as f64;
        let value = |at: usize| (self.value)(time(at).clamp(inside.low, inside.high));
        let values = (0..=2 * QUADRATURE_PANELS).map(value).collect::<Result<Vec<f64>, _>>()?;
        let rule = QUADRATURE_TOLERANCE * values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        let mut panel = |at: usize| {
            let values = [values[at], values[at + 1], values[at + 2]];
            self.refined([time(at), time(at + 2)], values, Tolerances { rule, unseen: 0.0 }, 0)
        };
        Ok((0..QUADRATURE_PANELS).map(|at| panel(2 * at)).sum::<Result<f64, _>>()? / QUADRATURE_PANELS as f64)
    }

    /// How far it may go beyond its `samples` in a panel.
    fn unseen(&mut self, times: Interval, samples: [f64; 5]) -> f64 {
        self.enclosures_left = self.enclosures_left.saturating_sub(1);
        let enclosure = self.enclosure.filter(|_| self.enclosures_left > 0).map(|enclosure| enclosure(times));
        let sampled = samples.map(Interval::point).into_iter().reduce(Interval::hull);
        let turning = enclosure.filter(|enclosure| enclosure.slope.straddles_zero()).zip(sampled);
        turning
            .map_or(0.0, |(enclosure, sampled)| enclosure.value.beyond(sampled).min(enclosure.deviation(times.width())))
    }

    /// The mean over one panel, given the values at its ends and its middle.
    fn refined(
        &mut self,
        [from, to]: [f64; 2],
        [a, c, e]: [f64; 3],
        inherited: Tolerances,
        depth: u32,
    ) -> Result<f64, StepError> {
        let middle = (from + to) / 2.0;
        let (b, d) = ((self.value)((from + middle) / 2.0)?, (self.value)((middle + to) / 2.0)?);
        let (coarse, fine) = (c + (a + e - 2.0 * c) / 6.0, c + (a + e + 4.0 * (b + d) - 10.0 * c) / 12.0);
        let rule = inherited.rule.max(QUADRATURE_TOLERANCE * b.abs().max(d.abs()));
        let room = self.unseen(Interval::between(from, to), [a, b, c, d, e]);
        // Where terms cancel, the samples give no scale.
        let unseen = inherited.unseen.max(if room.is_finite() { QUADRATURE_TOLERANCE * room } else { 0.0 });
        if ((fine - coarse).abs() <= rule && room <= rule.max(unseen)) || depth == QUADRATURE_DEPTH {
            return Ok(fine);
        }
        // A half counts for half, so it may err by twice as much.
        let halves = Tolerances { rule: 2.0 * rule, unseen: 2.0 * unseen };
        let mut half = |times, values| self.refined(times, values, halves, depth + 1);
        Ok((half([from, middle], [a, b, c])? + half([middle, to], [c, d, e])?) / 2.0)
    }
}

#[cfg(test)]
mod tests {
    use crate::signal::{Sampling, Signal, Span};

    fn mean(formula: &str) -> f64 {
        let function = flexcone_spec::Function::Formula(formula.into());
        let signal = Signal::new(&function, &Default::default(), Vec::new()).unwrap();
        signal.over(Span { start: 0.0, end: 1.0, h: 1.0, share: 1.0 }, Sampling::Mean).unwrap()
    }

    #[test]
    fn finds_the_means_of_waves_jumps_and_narrow_pulses() {
        assert!((mean("sin(40 * t)") - (1.0 - 40_f64.cos()) / 40.0).abs() < 1e-6);
        assert!((mean("step(t - 0.3)") - 0.7).abs() < 1e-5);
        assert_eq!(mean("1 - step(-t) - step(t - 1)"), 1.0);
        assert_eq!([mean("sin(t) - sin(t)"), mean("sign(t - t)")], [0.0; 2]);
        for width in [3e-3, 1e-4, 1e-6] {
            let pulse = mean(&format!("exp(-((t - 0.4321) / {width})^2)"));
            assert!((pulse / (width * std::f64::consts::PI.sqrt()) - 1.0).abs() < 1e-4, "{pulse}");
        }
    }
}
