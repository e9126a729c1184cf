//! Functions of time: as users give them, and ready to evaluate.

mod expression;
mod parameters;
mod quadrature;
mod table;

pub use parameters::Parameters;

use crate::Vec3;
use expression::Expression;
use std::sync::Arc;
use table::Table;

/// A number that may change with time. A constant converts from `f64`, and a formula from `&str`.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    source: Source,
    scale: f64,
}

#[derive(Clone, Debug, PartialEq)]
enum Source {
    Constant(f64),
    Formula(String, Parameters),
    /// The points, and how often they are integrated.
    Table(Arc<[[f64; 2]]>, usize),
}

impl From<f64> for Function {
    fn from(value: f64) -> Self {
        Self { source: Source::Constant(value), scale: 1.0 }
    }
}

impl From<&str> for Function {
    /// A formula in `t`, such as `"10 * min(t, 1)"`. It is checked when the model is built.
    fn from(formula: &str) -> Self {
        Self { source: Source::Formula(formula.into(), Parameters::default()), scale: 1.0 }
    }
}

impl Function {
    /// Straight lines through `[time, value]` points of rising time. The first and last values hold beyond the ends.
    pub fn table(points: &[[f64; 2]]) -> Self {
        Self::integrated_table(points, 0)
    }

    /// The integral of a [`table`](Self::table) from time zero, taken up to two `times`. Twice turns a record of
    /// acceleration into a displacement.
    pub fn integrated_table(points: &[[f64; 2]], times: usize) -> Self {
        Self { source: Source::Table(points.into(), times), scale: 1.0 }
    }

    /// Multiplies its values.
    pub fn scale(self, factor: f64) -> Self {
        Self { scale: self.scale * factor, ..self }
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.scale == 0.0 || self.source == Source::Constant(0.0)
    }

    /// Whether two are sure to have the same values. Spaces in a formula do not count.
    pub(crate) fn agrees(&self, other: &Self) -> bool {
        match [&self.source, &other.source] {
            [Source::Formula(a, _), Source::Formula(b, _)] if a.replace(' ', "") == b.replace(' ', "") => {
                self.scale == other.scale
            }
            _ => self == other || (self.is_zero() && other.is_zero()),
        }
    }

    /// `key` names it in the message of a value that is not finite.
    pub(crate) fn compile(&self, key: String) -> Result<Signal, String> {
        let shape = match &self.source {
            Source::Constant(value) if !(value * self.scale).is_finite() => {
                return Err(format!("must be a finite number, not {}", value * self.scale));
            }
            Source::Constant(value) => Shape::Formula(Expression::Number(*value)),
            Source::Formula(text, parameters) => Shape::Formula(Expression::parse(text, parameters)?),
            Source::Table(points, integrals) => Shape::Table(Table::new(points, *integrals)?),
        };
        Ok(Signal { shape, scale: self.scale, key })
    }
}

impl Default for Function {
    /// Zero.
    fn default() -> Self {
        0.0.into()
    }
}

/// A checked function of time.
#[derive(Clone, Debug)]
pub(crate) struct Signal {
    shape: Shape,
    scale: f64,
    key: String,
}

#[derive(Clone, Debug)]
enum Shape {
    Formula(Expression),
    Table(Table),
}

impl Signal {
    pub fn at(&self, time: f64) -> Result<f64, String> {
        let value = match &self.shape {
            Shape::Formula(expression) => expression.at(time),
            Shape::Table(table) => table.at(time),
        } * self.scale;
        if value.is_finite() {
            Ok(value)
        } else {
            Err(format!("{} is {value} at t = {time}; check that function", self.key))
        }
    }

    pub fn vector([x, y, z]: &[Self; 3], time: f64) -> Result<Vec3, String> {
        Ok(Vec3::new(x.at(time)?, y.at(time)?, z.at(time)?))
    }

    /// The value that stands for a whole sub-step.
    pub fn over(&self, span: Span, sampling: Sampling) -> Result<f64, String> {
        match (sampling, &self.shape) {
            (Sampling::At(fraction), _) => self.at(span.at(fraction)),
            (Sampling::Mean, Shape::Formula(Expression::Number(_))) => self.at(span.end),
            (Sampling::Mean, _) => quadrature::mean(&|time| self.at(time), [span.start, span.end]),
        }
    }

    pub fn vector_over([x, y, z]: &[Self; 3], span: Span, sampling: Sampling) -> Result<Vec3, String> {
        Ok(Vec3::new(x.over(span, sampling)?, y.over(span, sampling)?, z.over(span, sampling)?))
    }

    /// The first time after `time` at which a table has a break point.
    pub fn next_break(&self, time: f64) -> Option<f64> {
        if let Shape::Table(table) = &self.shape { table.next_break(time) } else { None }
    }
}

/// Which value of a function stands for a sub-step.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Sampling {
    /// That at this fraction of it.
    At(f64),
    /// The mean, which gives a load its whole impulse.
    Mean,
}

/// One sub-step. Its end is the next one's start, bit for bit, so that no jump of a function is lost between them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: f64,
    pub end: f64,
    /// The length, free of the rounding of the two times.
    pub h: f64,
}

impl Span {
    pub fn at(&self, fraction: f64) -> f64 {
        self.start * (1.0 - fraction) + self.end * fraction
    }
}
