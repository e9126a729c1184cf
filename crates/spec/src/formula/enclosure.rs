//! Bounds on a formula and on its rate over a span of time, by automatic differentiation in interval arithmetic.

use super::operation::{Binary, Unary};
use super::{Expression, Interval};
use std::f64::consts::{LOG10_E, PI};

/// The slope of every chord lies in `slope`, so a jump makes it infinite.
#[derive(Clone, Copy, Debug)]
pub struct Enclosure {
    pub value: Interval,
    pub slope: Interval,
}

impl Expression {
    pub fn enclosure(&self, place: &[f64; 3], times: Interval) -> Enclosure {
        match self {
            Self::Number(_) | Self::Place(_) => Enclosure::constant(self.at_place(place, times.low)),
            Self::Time => Enclosure { value: times, slope: Interval::point(1.0) },
            Self::Probe(_, line) => {
                let [first, last] = line.values;
                let rate = if first == last { 0.0 } else { (last - first) / (line.times[1] - line.times[0]) };
                Enclosure { value: times.map(|time| line.at(time)), slope: Interval::between(0.0, rate) }
            }
            Self::Unary(operation, argument) => argument.enclosure(place, times).unary(*operation),
            Self::Binary(operation, arguments) => {
                arguments[0].enclosure(place, times).binary(*operation, arguments[1].enclosure(place, times))
            }
        }
    }
}

impl Enclosure {
    /// How far the formula can stray from its chord over a span of this `length`.
    pub fn deviation(&self, length: f64) -> f64 {
        self.value.width().min(self.slope.width() * length / 4.0)
    }

    pub fn scaled(self, factor: f64) -> Self {
        self.binary(Binary::Multiply, Self::constant(factor))
    }

    fn constant(value: f64) -> Self {
        Self { value: Interval::point(value), slope: Interval::point(0.0) }
    }

    fn is_constant(&self) -> bool {
        self.value.low == self.value.high && self.slope == Interval::point(0.0)
    }

    fn unary(self, operation: Unary) -> Self {
        let (x, one, apply) = (self.value, Interval::point(1.0), |x| operation.apply(x));
        let (positive, unit) = (x.clamp(0.0, f64::INFINITY), x.clamp(-1.0, 1.0));
        let (value, derivative) = match operation {
            _ if self.is_constant() => return Self::constant(apply(x.low)),
            Unary::Negative => (-x, -one),
            Unary::Sin => (x.sin(), x.cos()),
            Unary::Cos => (x.cos(), -x.sin()),
            Unary::Tan if x.cos().straddles_zero() => (Interval::ALL, Interval::ALL),
            Unary::Tan => (x.map(apply), x.cos().powf(-2.0)),
            Unary::Sqrt => (positive.map(apply), Interval::point(0.5) * x.powf(-0.5)),
            Unary::Exp => (x.map(apply), x.map(apply)),
            Unary::Ln => (positive.map(apply), positive.recip()),
            Unary::Log10 => (positive.map(apply), Interval::point(LOG10_E) * positive.recip()),
            Unary::Abs => (x.abs(), x.map(f64::signum)),
            Unary::Step | Unary::Sign | Unary::Floor | Unary::Ceil | Unary::Round => match x.map(apply) {
                value if value.low == value.high => return Self::constant(value.low),
                value => (value, Interval::POSITIVE),
            },
            Unary::Asin => (unit.map(apply), (one - x.powf(2.0)).powf(-0.5)),
            Unary::Acos => (unit.map(apply), -(one - x.powf(2.0)).powf(-0.5)),
            Unary::Atan => (x.map(apply), (one + x.powf(2.0)).recip()),
            Unary::Sinh => (x.map(apply), x.abs().map(f64::cosh)),
            Unary::Cosh => (x.abs().map(apply), x.map(f64::sinh)),
            Unary::Tanh => (x.map(apply), x.abs().map(f64::cosh).powf(-2.0)),
        };
        Self { value, slope: derivative * self.slope }
    }

    fn binary(self, operation: Binary, other: Self) -> Self {
        let (a, b) = (self.value, other.value);
        let (value, slope) = match operation {
            _ if self.is_constant() && other.is_constant() => return Self::constant(operation.apply(a.low, b.low)),
            Binary::Add => (a + b, self.slope + other.slope),
            Binary::Subtract => (a - b, self.slope - other.slope),
            Binary::Multiply => (a * b, self.slope * b + a * other.slope),
            Binary::Divide => return self.binary(Binary::Multiply, other.binary(Binary::Pow, Self::constant(-1.0))),
            Binary::Min | Binary::Max => {
                let value = Interval { low: operation.apply(a.low, b.low), high: operation.apply(a.high, b.high) };
                // Where the two do not overlap, one of them is the result.
                match (a - b).straddles_zero() {
                    true => (value, self.slope.hull(other.slope)),
                    false => return if value == a { self } else { other },
                }
            }
            Binary::Mod => {
                let period = other.unary(Unary::Abs);
                let whole = self.binary(Binary::Divide, period).unary(Unary::Floor).binary(Binary::Multiply, period);
                ((a - whole.value).clamp(0.0, period.value.high), self.slope - whole.slope)
            }
            Binary::Pow if other.is_constant() && b.low < 0.0 && a.straddles_zero() => (a.powf(b.low), Interval::ALL),
            Binary::Pow if other.is_constant() => (a.powf(b.low), b * a.powf(b.low - 1.0) * self.slope),
            Binary::Pow if a.low < 0.0 => (Interval::ALL, Interval::ALL),
            Binary::Pow => return self.unary(Unary::Ln).binary(Binary::Multiply, other).unary(Unary::Exp),
            // The angle jumps on the negative axis.
            Binary::Atan2 if b.low <= 0.0 && a.abs().low == 0.0 && (a.low < 0.0 || b.high >= 0.0) => {
                (Interval::between(-PI, PI), Interval::ALL)
            }
            Binary::Atan2 => {
                let edge = |x: f64| a.map(|y| (y + 0.0).atan2(x));
                let turning = (b * self.slope - a * other.slope) * (a.powf(2.0) + b.powf(2.0)).recip();
                (edge(b.low).hull(edge(b.high)), turning)
            }
        };
        Self { value, slope }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(random: &mut fastrand::Rng, depth: u32) -> Expression {
        let operators = [Binary::Add, Binary::Subtract, Binary::Multiply, Binary::Divide];
        match random.u8(..if depth == 0 { 3 } else { 12 }) {
            0 | 1 => Expression::Time,
            2 => Expression::Number(f64::from(random.i8(-6..=6)) / 2.0),
            3..7 => Expression::Unary(random.choice(Unary::NAMED).unwrap().1, Box::new(drawn(random, depth - 1))),
            kind => Expression::Binary(
                if kind < 10 { random.choice(operators).unwrap() } else { random.choice(Binary::NAMED).unwrap().1 },
                Box::new([drawn(random, depth - 1), drawn(random, depth - 1)]),
            ),
        }
    }

    /// Whether every part has a value, and one that neither rounding nor the sign of a zero changes.
    fn is_moderate(formula: &Expression, time: f64) -> bool {
        formula.at(time).abs() < 1e4
            && match formula {
                Expression::Unary(_, argument) => is_moderate(argument, time),
                Expression::Binary(Binary::Atan2, arguments) if arguments[0].at(time) == 0.0 => false,
                Expression::Binary(_, arguments) => arguments.iter().all(|argument| is_moderate(argument, time)),
                _ => true,
            }
    }

    #[test]
    fn random_formulas_and_their_chords_stay_within_their_enclosures() {
        let (mut random, mut checked) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let (formula, start) = (drawn(&mut random, 3), 8.0 * random.f64() - 4.0);
            let spacing = 0.5_f64.powi(random.i32(1..8));
            let times: [f64; 9] = std::array::from_fn(|at| start + spacing * at as f64);
            if times.iter().all(|&time| is_moderate(&formula, time)) {
                let Enclosure { value, slope } = formula.enclosure(&[0.0; 3], Interval::between(start, times[8]));
                for pair in times.map(|time| formula.at(time)).windows(2) {
                    assert!(Interval::point(pair[1]).beyond(value) < 1e-6, "{formula:?} from {start} by {spacing}");
                    let chord = Interval::point((pair[1] - pair[0]) / spacing);
                    assert!(chord.beyond(slope) < 1e-4, "{formula:?} from {start} by {spacing}");
                }
                checked += usize::from(value.width().is_normal() && slope.width().is_finite());
            }
        }
        assert!(checked > 5000, "{checked}");
    }
}
