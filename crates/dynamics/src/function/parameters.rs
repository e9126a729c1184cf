//! Named numbers that formulas may use.

use super::expression::{Expression, is_reserved};
use super::{Function, Source};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Cloning is cheap, so each formula keeps its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameters(Arc<BTreeMap<String, f64>>);

impl Parameters {
    /// Fails if a formula could not refer to `name`.
    pub fn define(&mut self, name: &str, value: f64) -> Result<(), String> {
        let starts_well = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
        if !starts_well || !name.chars().all(|next| next.is_alphanumeric() || next == '_') {
            return Err("a parameter's name has only letters, digits and `_`, and no digit first; rename it".into());
        } else if is_reserved(name) {
            return Err(format!("`{name}` has a meaning of its own in formulas; rename the parameter"));
        }
        Arc::make_mut(&mut self.0).insert(name.into(), value);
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

    /// The value of a formula that has no time in it.
    pub fn evaluate(&self, formula: &str) -> Result<f64, String> {
        let expression = Expression::parse(formula, self)?;
        match expression.at(0.0) {
            _ if expression.uses_time() => Err("only loads, drives and displacements may depend on `t`".into()),
            value if value.is_finite() => Ok(value),
            value => Err(format!("the formula gives {value}; check it and its parameters")),
        }
    }

    /// A formula that may have time in it. One that has none is the same as its value.
    pub fn function(&self, formula: &str) -> Function {
        let varying = |_| Function { source: Source::Formula(formula.into(), self.clone()), scale: 1.0 };
        self.evaluate(formula).map_or_else(varying, Function::from)
    }
}
