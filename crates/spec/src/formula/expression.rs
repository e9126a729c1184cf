//! Formulas in `t`, `x`, `y`, `z` and the columns of probes, with the precedence of mathematics: `-t^2` is −(t²), and
//! `2^3^2` is 2⁹.
//!
//! The exmex crate binds a sign tighter than a power, which would silently turn `exp(-t^2)` into exp(t²).

use super::operation::{Binary, Unary};
use super::{FormulaError, Parameters};
use crate::suggestion;
use std::sync::Arc;

/// Keeps the recursion far from the end of the stack.
const MOST_OPERATIONS: usize = 400;

/// Whether formulas give `name` a meaning of their own.
pub(super) fn is_reserved(name: &str) -> bool {
    built_in_names().chain(["e"]).any(|known| known == name)
}

fn built_in_names<'a>() -> impl Iterator<Item = &'a str> {
    ["t", "pi"].into_iter().chain(Binary::NAMED.map(|entry| entry.0)).chain(Unary::NAMED.map(|entry| entry.0))
}

/// A value that changes evenly between two times, and is constant beyond them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    pub times: [f64; 2],
    pub values: [f64; 2],
}

impl Line {
    pub(super) fn at(&self, time: f64) -> f64 {
        let Self { times: [start, end], values: [first, last] } = *self;
        if time >= end { last } else { first + (last - first) * ((time - start) / (end - start)).max(0.0) }
    }
}

#[derive(Clone, Debug)]
pub enum Expression {
    Number(f64),
    Time,
    /// A coordinate, by its axis.
    Place(usize),
    /// A column of the history, such as `tip.z`, and what it is taken to be.
    Probe(Arc<str>, Line),
    Unary(Unary, Box<Self>),
    Binary(Binary, Box<[Self; 2]>),
}

impl Expression {
    pub fn parse(text: &str, parameters: &Parameters) -> Result<Self, FormulaError> {
        let mut parser = Parser { text, rest: text, parameters, operations: 0 };
        let expression = parser.sum()?;
        if parser.rest.trim().is_empty() { Ok(expression) } else { Err(parser.expected("an operator such as `*`")) }
    }

    fn any(&self, is_sought: fn(&Self) -> bool) -> bool {
        match self {
            Self::Unary(_, argument) => argument.any(is_sought),
            Self::Binary(_, arguments) => arguments.iter().any(|argument| argument.any(is_sought)),
            leaf => is_sought(leaf),
        }
    }

    pub fn uses_time(&self) -> bool {
        self.any(|leaf| matches!(leaf, Self::Time | Self::Probe(..)))
    }

    pub fn uses_place(&self) -> bool {
        self.any(|leaf| matches!(leaf, Self::Place(_)))
    }

    /// The columns that it reads.
    pub fn probes(&self) -> Vec<&str> {
        match self {
            Self::Probe(column, _) => vec![column],
            Self::Unary(_, argument) => argument.probes(),
            Self::Binary(_, arguments) => arguments.iter().flat_map(Self::probes).collect(),
            _ => Vec::new(),
        }
    }

    /// Gives each of those its value.
    pub fn read(&mut self, value: &dyn Fn(&str) -> Line) {
        match self {
            Self::Probe(column, line) => *line = value(column),
            Self::Unary(_, argument) => argument.read(value),
            Self::Binary(_, arguments) => arguments.iter_mut().for_each(|argument| argument.read(value)),
            _ => {}
        }
    }

    pub fn at(&self, time: f64) -> f64 {
        self.at_place(&[0.0; 3], time)
    }

    pub fn at_place(&self, place: &[f64; 3], time: f64) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Time => time,
            Self::Place(axis) => place[*axis],
            Self::Probe(_, line) => line.at(time),
            Self::Unary(operation, argument) => operation.apply(argument.at_place(place, time)),
            Self::Binary(operation, arguments) => {
                operation.apply(arguments[0].at_place(place, time), arguments[1].at_place(place, time))
            }
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    parameters: &'a Parameters,
    operations: usize,
}

type Parsed = Result<Expression, FormulaError>;

impl<'a> Parser<'a> {
    fn expected(&self, wanted: &str) -> FormulaError {
        match self.rest.trim_start() {
            "" => FormulaError::Unfinished(wanted.into()),
            rest => {
                let column = 1 + self.text[..self.text.len() - rest.len()].chars().count();
                FormulaError::Unexpected { wanted: wanted.into(), column }
            }
        }
    }

    fn takes(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn needs(&mut self, symbol: &str) -> Result<(), FormulaError> {
        if self.takes(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn chain(&mut self, operators: [(&str, Binary); 2], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let mut left = operand(self)?;
        while let Some((_, operation)) = operators.into_iter().find(|(symbol, _)| self.takes(symbol)) {
            left = Expression::Binary(operation, Box::new([left, operand(self)?]));
        }
        Ok(left)
    }

    fn sum(&mut self) -> Parsed {
        self.chain([("+", Binary::Add), ("-", Binary::Subtract)], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.chain([("*", Binary::Multiply), ("/", Binary::Divide)], Self::signed)
    }

    fn signed(&mut self) -> Parsed {
        self.operations += 1;
        if self.operations > MOST_OPERATIONS {
            return Err(FormulaError::TooLong(MOST_OPERATIONS));
        } else if self.takes("-") {
            return Ok(Expression::Unary(Unary::Negative, Box::new(self.signed()?)));
        } else if self.takes("+") {
            return self.signed();
        }
        let base = self.atom()?;
        if self.takes("^") || self.takes("**") {
            return Ok(Expression::Binary(Binary::Pow, Box::new([base, self.signed()?])));
        }
        Ok(base)
    }

    fn word(&mut self, belongs: impl Fn(&str, char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let length =
            rest.char_indices().find(|&(at, next)| !belongs(&rest[..at], next)).map_or(rest.len(), |end| end.0);
        self.rest = &rest[length..];
        &rest[..length]
    }

    fn name(&mut self) -> &'a str {
        self.word(|before, next| next.is_alphanumeric() || next == '_' || (next == '.' && !before.is_empty()))
    }

    /// What recurs is kept apart from `leaf`, whose frame on the stack is large.
    fn atom(&mut self) -> Parsed {
        if self.takes("(") {
            let inner = self.sum()?;
            return self.needs(")").map(|()| inner);
        }
        let (before, name) = (self.rest, self.name());
        if Unary::NAMED.iter().any(|entry| entry.0 == name) || Binary::NAMED.iter().any(|entry| entry.0 == name) {
            return self.call(name);
        }
        self.rest = before;
        self.leaf()
    }

    fn leaf(&mut self) -> Parsed {
        let number = self.word(|before, next| match next {
            'e' | 'E' => !before.is_empty(),
            '+' | '-' => before.ends_with(['e', 'E']),
            _ => next.is_ascii_digit() || next == '.',
        });
        if !number.is_empty() {
            return number.parse().map(Expression::Number).map_err(|_| FormulaError::BadNumber(number.into()));
        }
        match self.name() {
            "" if self.takes("'") => {
                let column = self.word(|_, next| next != '\'');
                self.needs("'").map(|()| Expression::Probe(column.into(), Line::default()))
            }
            column if column.contains('.') => Ok(Expression::Probe(column.into(), Line::default())),
            "" => Err(self.expected("a number, `t`, a function or `(`")),
            "t" => Ok(Expression::Time),
            "pi" => Ok(Expression::Number(std::f64::consts::PI)),
            "e" => Ok(Expression::Number(std::f64::consts::E)),
            name => {
                let axis = ["x", "y", "z"].iter().position(|axis| *axis == name).map(Expression::Place);
                self.parameters.get(name).map(Expression::Number).or(axis).ok_or_else(|| {
                    let known = self.parameters.names().chain(built_in_names());
                    FormulaError::Unknown { name: name.into(), advice: suggestion(name, known) }
                })
            }
        }
    }

    fn call(&mut self, name: &str) -> Parsed {
        let unary = Unary::NAMED.iter().copied().find(|(known, _)| *known == name);
        let binary = Binary::NAMED.iter().copied().find(|(known, _)| *known == name);
        self.needs("(")?;
        let mut result = self.sum()?;
        if let Some((_, operation)) = unary {
            result = Expression::Unary(operation, Box::new(result));
        } else if let Some((_, operation)) = binary {
            self.needs(",")?;
            result = Expression::Binary(operation, Box::new([result, self.sum()?]));
            while matches!(name, "min" | "max") && self.takes(",") {
                result = Expression::Binary(operation, Box::new([result, self.sum()?]));
            }
        }
        self.needs(")").map(|()| result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Parsed {
        Expression::parse(text, &Parameters::default())
    }

    #[test]
    fn formulas_follow_the_rules_of_mathematics() {
        let cases = [
            ("-t^2", -9.0),
            ("2^t^2", 512.0),
            ("2**-1 * t", 1.5),
            ("10 - t - 2 + 1", 6.0),
            ("12 / t / 2 * 4", 8.0),
            ("-5.5e-1*min(t / 20, 1)", -0.55 * 0.15),
            ("max(0, min(t - 1, 5), 1) * .5E+1", 10.0),
            (" cos(pi * t) + log(e) + step(t - 3) + mod(-t, 2) ", 2.0),
        ];
        for (text, value) in cases {
            assert!((parse(text).unwrap().at(3.0) - value).abs() < 1e-14, "{text}");
        }
        assert!(parse("min(sqrt(-t), 1)").unwrap().at(1.0).is_nan());
    }

    #[test]
    fn mistakes_are_placed_and_nothing_panics() {
        let deep = "(".repeat(100_000);
        let cases = [("2t", "character 2"), ("sine(t)", "`sin`"), ("min(t)", "`,`"), ("1 +", "ends"), (&deep, "terms")];
        for (text, phrase) in cases {
            assert!(parse(text).unwrap_err().to_string().contains(phrase), "{phrase}");
        }
        let pieces = ["t", "1e", "-", "(", ")", "é", "min", ",", "^", " ", "."];
        let texts =
            (0..pieces.len().pow(4)).map(|code| [1, 11, 121, 1331].map(|unit| pieces[code / unit % 11]).concat());
        assert!(texts.filter(|text| parse(text).is_ok()).count() > 10);
    }
}
