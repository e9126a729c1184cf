//! Formulas, and the named numbers that they may use.

mod enclosure;
mod expression;
mod interval;
mod operation;

pub use enclosure::Enclosure;
pub use expression::{Expression, Line};
pub use interval::Interval;

use expression::is_reserved;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FormulaError {
    #[error("the formula ends where {0} should follow")]
    Unfinished(String),
    #[error("the formula needs {wanted} at its character {column}")]
    Unexpected { wanted: String, column: usize },
    #[error("the formula has more than {0} terms; use a table")]
    TooLong(usize),
    #[error("`{0}` is not a number")]
    BadNumber(String),
    #[error("a formula knows no `{name}`; {advice}")]
    Unknown { name: String, advice: String },
    #[error("only loads, drives and displacements may depend on `t`")]
    UsesTime,
    #[error(
        "only a pressure, or a force on a solid with no `at`, may depend on `x`, `y` or `z`; \
         give a number, or define a parameter of that name"
    )]
    UsesPlace,
    #[error("only loads and drives may read a probe, as `{0}` would")]
    UsesProbe(String),
    #[error("the formula gives {0}; check it and its parameters")]
    NotFinite(f64),
    #[error("a parameter's name has only letters, digits and `_`, and no digit first; rename it")]
    BadName,
    #[error("`{0}` has a meaning of its own in formulas; rename the parameter")]
    Reserved(String),
}

#[derive(Clone, Debug, Default, serde::Deserialize, schemars::JsonSchema)]
pub struct Parameters(BTreeMap<String, f64>);

impl Parameters {
    /// Fails if a formula could not refer to `name`.
    pub fn define(&mut self, name: &str, value: f64) -> Result<(), FormulaError> {
        let starts_well = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
        if !starts_well || !name.chars().all(|next| next.is_alphanumeric() || next == '_') {
            return Err(FormulaError::BadName);
        } else if is_reserved(name) {
            return Err(FormulaError::Reserved(name.into()));
        }
        self.0.insert(name.into(), value);
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, &value)| (name.as_str(), value))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The value of a formula that has no time or place in it.
    pub fn evaluate(&self, formula: &str) -> Result<f64, FormulaError> {
        let expression = Expression::parse(formula, self)?;
        match expression.at(0.0) {
            _ if let Some(column) = expression.probes().first() => Err(FormulaError::UsesProbe(column.to_string())),
            _ if expression.uses_place() => Err(FormulaError::UsesPlace),
            _ if expression.uses_time() => Err(FormulaError::UsesTime),
            value if value.is_finite() => Ok(value),
            value => Err(FormulaError::NotFinite(value)),
        }
    }
}
