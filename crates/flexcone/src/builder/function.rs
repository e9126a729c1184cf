//! Functions of time.

use flexcone_spec::{self as spec, Points, Table};

/// A number that may change with time. A constant converts from `f64`, and a formula from `&str`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function(pub(crate) spec::Function);

impl Function {
    /// Straight lines through `[time, value]` points of rising time. The first and last values hold beyond the ends.
    pub fn table(points: &[[f64; 2]]) -> Self {
        Self::integrated_table(points, 0)
    }

    /// The integral of a [`table`](Self::table) from time zero, taken up to two `times`. Twice turns a record of
    /// acceleration into a displacement.
    pub fn integrated_table(points: &[[f64; 2]], times: usize) -> Self {
        let points = Points::Listed { table: points.into() };
        Self(spec::Function::Table(Table { points, scale: None, integrate: times }))
    }

    /// Multiplies its values.
    pub fn scale(self, factor: f64) -> Self {
        Self(spec::Function::Scaled(Box::new(self.0), factor))
    }
}

impl From<f64> for Function {
    fn from(value: f64) -> Self {
        Self(spec::Function::Constant(value))
    }
}

impl From<&str> for Function {
    /// A formula in `t`, such as `"10 * min(t, 1)"`. It is checked when the model is built.
    fn from(formula: &str) -> Self {
        Self(spec::Function::Formula(formula.into()))
    }
}

pub(super) fn vector(functions: [impl Into<Function>; 3]) -> [spec::Function; 3] {
    functions.map(|function| function.into().0)
}
