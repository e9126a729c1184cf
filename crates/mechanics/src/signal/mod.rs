//! Functions of time, ready to evaluate, and the span of time that a sub-step covers.

mod breaks;
mod frequency;
mod quadrature;
mod table;
mod window;

pub use breaks::{Transient, break_points};
pub use window::Window;

use crate::{StepError, Vec3};
use flexcone_spec::{Expression, FormulaError, Function, Line, Parameters, Points};
use quadrature::Integrand;
use table::Table;

/// Why a function cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum FunctionError {
    #[error(transparent)]
    Formula(#[from] FormulaError),
    #[error("must be a finite number, not {0}")]
    NotFinite(f64),
    #[error("a table can be integrated once or twice, no more")]
    Integrals,
    #[error("row {0} of the table is not two finite numbers")]
    Row(usize),
    #[error("the times of a table must rise, but {later} follows {earlier} in row {row}")]
    Falling { earlier: f64, later: f64, row: usize },
    #[error("the table is empty; give pairs of a time and a value")]
    Empty,
}

/// A checked function of time, and for some loads of place.
#[derive(Clone, Debug)]
pub struct Signal {
    shape: Shape,
    scale: f64,
    /// Those that lead to it in the deck.
    pub keys: Vec<String>,
    /// It is zero outside.
    window: Window,
}

#[derive(Clone, Debug)]
enum Shape {
    Formula(Expression),
    Table(Table),
}

impl Signal {
    pub fn new(function: &Function, parameters: &Parameters, keys: Vec<String>) -> Result<Self, FunctionError> {
        let (shape, scale) = match function {
            Function::Constant(value) if !value.is_finite() => return Err(FunctionError::NotFinite(*value)),
            Function::Constant(value) => (Shape::Formula(Expression::Number(*value)), 1.0),
            Function::Formula(text) => {
                let folded = parameters.evaluate(text).map(Expression::Number);
                (Shape::Formula(folded.or_else(|_| Expression::parse(text, parameters))?), 1.0)
            }
            Function::Table(table) => {
                let points = if let Points::Listed { table } = &table.points { &table[..] } else { &[] };
                (Shape::Table(Table::new(points, table.integrate)?), table.scale.unwrap_or(1.0))
            }
            Function::Scaled(inner, factor) => {
                Self::new(inner, parameters, Vec::new()).map(|inner| (inner.shape, inner.scale * factor))?
            }
        };
        Ok(Self { shape, scale, keys, window: Window::ALWAYS })
    }

    pub fn within(self, window: Window) -> Self {
        Self { window, ..self }
    }

    /// Its value, if that is sure never to change.
    pub fn constant(&self) -> Option<f64> {
        let Shape::Formula(Expression::Number(value)) = self.shape else { return (self.scale == 0.0).then_some(0.0) };
        Some(value * self.scale)
    }

    fn uses_time(&self) -> bool {
        !matches!(&self.shape, Shape::Formula(expression) if !expression.uses_time())
    }

    pub fn uses_place(&self) -> bool {
        matches!(&self.shape, Shape::Formula(expression) if expression.uses_place())
    }

    /// The columns of probes that it reads.
    pub fn probes(&self) -> Vec<&str> {
        if let Shape::Formula(expression) = &self.shape { expression.probes() } else { Vec::new() }
    }

    /// Gives each of those its value.
    pub fn read(&mut self, value: &dyn Fn(&str) -> Line) {
        if let Shape::Formula(expression) = &mut self.shape {
            expression.read(value);
        }
    }

    pub fn at(&self, time: f64) -> Result<f64, StepError> {
        self.at_place(&Vec3::zeros(), time)
    }

    pub fn at_place(&self, place: &Vec3, time: f64) -> Result<f64, StepError> {
        let value = match &self.shape {
            _ if !self.window.holds_time(time) => 0.0,
            Shape::Formula(expression) => expression.at_place(place.as_ref(), time),
            Shape::Table(table) => table.at(time),
        } * self.scale;
        if value.is_finite() { Ok(value) } else { Err(StepError::Function { key: self.keys.join("."), value, time }) }
    }

    pub fn vector([x, y, z]: &[Self; 3], time: f64) -> Result<Vec3, StepError> {
        Ok(Vec3::new(x.at(time)?, y.at(time)?, z.at(time)?))
    }

    /// The same, with the value at the time `since` reached evenly over the time `ramp`.
    pub fn ramped(signals: &[Self; 3], time: f64, [since, ramp]: [f64; 2]) -> Result<Vec3, StepError> {
        let wanted = Self::vector(signals, time)?;
        Ok(if time - since < ramp {
            wanted - Self::vector(signals, since)? * (1.0 - (time - since) / ramp)
        } else {
            wanted
        })
    }

    /// The value that stands for a whole sub-step.
    pub fn over(&self, span: Span, sampling: Sampling) -> Result<f64, StepError> {
        self.over_at_place(&Vec3::zeros(), span, sampling)
    }

    pub fn over_at_place(&self, place: &Vec3, span: Span, sampling: Sampling) -> Result<f64, StepError> {
        let value = |time| self.at_place(place, time);
        match (sampling, &self.shape) {
            (Sampling::At(fraction), _) => self.at_place(place, span.at(fraction)),
            (Sampling::Mean, _) if span.start < self.window.from || span.end > self.window.to => {
                let [start, end] = [span.start, span.end].map(|time| time.clamp(self.window.from, self.window.to));
                let mean = if end > start {
                    self.over_at_place(place, Span { start, end, ..span }, sampling)?
                } else {
                    return Ok(0.0);
                };
                Ok(mean * (end - start) / (span.end - span.start))
            }
            (Sampling::Mean, Shape::Formula(expression)) if !expression.uses_time() => self.at_place(place, span.end),
            // In feedback, large terms cancel, which would make the bounds useless.
            (Sampling::Mean, Shape::Formula(expression)) if expression.probes().is_empty() => {
                let enclosure = |times| expression.enclosure(place.as_ref(), times).scaled(self.scale);
                Integrand::new(&value, Some(&enclosure)).mean([span.start, span.end])
            }
            (Sampling::Mean, _) => Integrand::new(&value, None).mean([span.start, span.end]),
        }
    }

    /// Whether its sum over the `places` has a pulse within the span, which its values at the ends do not show: its mean
    /// is not between those, and Simpson's rule misses it, as it would not at the peak of a slow wave.
    pub fn has_pulse(&self, places: &[Vec3], span: Span, accuracy: f64) -> Result<bool, StepError> {
        if !self.uses_time() {
            return Ok(false);
        }
        let places = if self.uses_place() { places } else { &[Vec3::zeros()] };
        let sum =
            |sampling| places.iter().map(|place| self.over_at_place(place, span, sampling)).sum::<Result<f64, _>>();
        let [first, middle, last] = [0.0, 0.5, 1.0].map(|at| sum(Sampling::At(at)));
        // Before time zero nothing was loaded.
        let (first, middle, last, mean) =
            (if span.start == 0.0 { 0.0 } else { first? }, middle?, last?, sum(Sampling::Mean)?);
        let beyond = (mean - first.max(last)).max(first.min(last) - mean);
        let missed = (mean - (first + 4.0 * middle + last) / 6.0).abs();
        Ok(beyond.min(missed) > accuracy * first.abs().max(last.abs()))
    }

    pub fn vector_over([x, y, z]: &[Self; 3], span: Span, sampling: Sampling) -> Result<Vec3, StepError> {
        Ok(Vec3::new(x.over(span, sampling)?, y.over(span, sampling)?, z.over(span, sampling)?))
    }

    /// The place among the `times` at which it first turns back by more than the `accuracy`; or its integral, if it
    /// `is_rate`.
    pub fn reversal(&self, times: &[f64], is_rate: bool, accuracy: f64) -> Option<usize> {
        if !self.uses_time() || self.uses_place() {
            return None;
        }
        let mut values = times.iter().map(|&time| self.at(time).ok()).collect::<Option<Vec<f64>>>()?;
        if is_rate {
            (1..values.len()).for_each(|at| values[at] += values[at - 1]);
        }
        let least = accuracy * values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        let direction = values.iter().map(|value| value - values[0]).find(|change| change.abs() > least)?.signum();
        let mut peak = 0;
        for (at, value) in values.iter().enumerate() {
            match direction * (value - values[peak]) {
                rise if rise > 0.0 => peak = at,
                rise if rise < -least && peak > 0 => return Some(peak),
                _ => {}
            }
        }
        None
    }

    /// The first time after `time` at which a table has a break point, or its window an edge.
    pub fn next_break(&self, time: f64) -> Option<f64> {
        let corner = if let Shape::Table(table) = &self.shape { table.next_break(time) } else { None };
        let edges = [self.window.from, self.window.to].into_iter().filter(|edge| *edge > time && edge.is_finite());
        corner.filter(|&corner| self.window.holds_time(corner)).into_iter().chain(edges).reduce(f64::min)
    }
}

/// Which value of a function stands for a sub-step.
#[derive(Clone, Copy, Debug)]
pub enum Sampling {
    /// That at this fraction of it.
    At(f64),
    /// The mean, which gives a load its whole impulse.
    Mean,
}

/// One sub-step. Its end is the next one's start, bit for bit, so that no jump of a function is lost between them.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: f64,
    pub end: f64,
    /// The length, free of the rounding of the two times. In a static stage it is a far longer pseudo-time.
    pub h: f64,
    /// Its share of the whole step.
    pub share: f64,
}

impl Span {
    pub fn instant(time: f64) -> Self {
        Self { start: time, end: time, h: 0.0, share: 0.0 }
    }

    /// The true time that passes.
    pub fn elapsed(&self) -> f64 {
        if self.h > 2.0 * (self.end - self.start) { self.end - self.start } else { self.h }
    }

    pub fn at(&self, fraction: f64) -> f64 {
        self.start * (1.0 - fraction) + self.end * fraction
    }
}
