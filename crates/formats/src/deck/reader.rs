//! Typed access to the tables of a deck. A wrong or missing value is noted and reading goes on, to report all at once.

use super::diagnostics::Complaint;
use super::parameters::{self, evaluated};
use super::tree::{Node, Value};
use flexcone_dynamics::{Function, Parameters, suggestion};
use std::cell::RefCell;
use std::path::{Path, PathBuf};

/// A type that a deck's value can have.
pub(super) trait Readable: Sized + Default {
    /// Completes "must be".
    const WANTED: &'static str;

    fn read(node: &Node) -> Option<Self>;
}

macro_rules! readable {
    ($type:ty, $wanted:literal, $pattern:pat => $value:expr) => {
        impl Readable for $type {
            const WANTED: &'static str = $wanted;

            fn read(node: &Node) -> Option<Self> {
                let $pattern = &node.value else { return None };
                $value
            }
        }
    };
}

fn each<T: Readable, const N: usize>(items: &[Node]) -> Option<[T; N]> {
    items.iter().map(T::read).collect::<Option<Vec<T>>>()?.try_into().ok()
}

readable!(f64, "a number", Value::Number(number) => Some(*number));
readable!(usize, "a whole number, not negative", Value::Number(n) => (n.fract() == 0.0 && *n >= 0.0).then_some(*n as usize));
readable!(bool, "true or false", Value::Flag(flag) => Some(*flag));
readable!(String, "text in quotes", Value::Text(text) => Some(text.clone()));
readable!([f64; 3], "three numbers, as in [0, 0, 1]", Value::List(items) => each(items));
readable!([f64; 2], "two numbers, as in [-1, 1]", Value::List(items) => each(items));
readable!([[f64; 3]; 2], "two directions, as in [[0, 1, 0], [0, 0, 1]]", Value::List(items) => each(items));
readable!([usize; 3], "three whole numbers, as in [8, 2, 2]", Value::List(items) => each(items));
readable!(Vec<usize>, "a list of whole numbers, as in [1, 20]", Value::List(items) => items.iter().map(usize::read).collect());
readable!(Vec<[f64; 2]>, "pairs of a time and a value, as in [[0, 0], [1, 10]]", Value::List(rows) => rows.iter().map(|row| {
    let Value::List(pair) = &row.value else { return None };
    each(pair)
}).collect());
readable!([f64; 6], "six numbers, in the order xx, yy, zz, xy, yz, xz", Value::List(items) => each(items));
readable!(Vec<[f64; 3]>, "a list of points, as in [[0, 0, 0], [1, 0, 0]]", Value::List(items) => items.iter().map(Readable::read).collect());
readable!([String; 2], "two names, as in [\"a\", \"b\"]", Value::List(items) => each(items));

/// The files that a deck names.
pub(super) struct Files<'a> {
    /// The deck's, which their paths start from.
    pub folder: &'a Path,
    /// Each with the keys that lead to its name.
    pub named: RefCell<Vec<(Vec<String>, PathBuf)>>,
}

/// A table of the deck. One that is absent reads as empty.
pub(super) struct Table<'a> {
    root: &'a Node,
    files: &'a Files<'a>,
    node: Option<&'a Node>,
    path: Vec<String>,
    parameters: Parameters,
    complaints: &'a RefCell<Vec<Complaint>>,
    /// Missing keys go unreported once the table is missing, or has a stray key that may be one of them misspelt.
    excused: bool,
}

impl<'a> Table<'a> {
    pub fn top(root: &'a Node, files: &'a Files, complaints: &'a RefCell<Vec<Complaint>>) -> Self {
        let parameters = parameters::read(root, &mut complaints.borrow_mut());
        Self { root, files, node: Some(root), path: Vec::new(), parameters, complaints, excused: false }
    }

    fn path_to(&self, key: &str) -> Vec<String> {
        self.path.iter().cloned().chain([key.to_string()]).collect()
    }

    pub fn complain(&self, key: &str, message: &str) {
        self.complaints.borrow_mut().push(Complaint::about(self.root, &self.path_to(key), message));
    }

    pub fn keys(&self) -> Vec<&'a str> {
        match self.node.map(|node| &node.value) {
            Some(Value::Table(entries)) => entries.iter().map(|entry| entry.key.as_str()).collect(),
            _ => Vec::new(),
        }
    }

    /// Refuses every key that is not `known`.
    pub fn only(mut self, known: &[&str]) -> Self {
        let Some(Value::Table(entries)) = self.node.map(|node| &node.value) else { return self };
        for entry in entries.iter().filter(|entry| !known.contains(&entry.key.as_str())) {
            let message = format!("unknown key; {}", suggestion(&entry.key, known.iter().copied()));
            let complaint = Complaint::about(self.root, &self.path_to(&entry.key), &message);
            self.complaints.borrow_mut().push(Complaint { origin: entry.origin.clone(), ..complaint });
            self.excused = true;
        }
        self
    }

    pub fn has(&self, key: &str) -> bool {
        self.node.is_some_and(|node| node.child(key).is_some())
    }

    pub fn value(&self, key: &str) -> Option<&'a Value> {
        Some(&self.node?.child(key)?.value)
    }

    /// The file that `key` names.
    pub fn file(&self, key: &str) -> Option<PathBuf> {
        let path = self.files.folder.join(self.optional::<String>(key)?);
        self.files.named.borrow_mut().push((self.path_to(key), path.clone()));
        Some(path)
    }

    /// Notes that a value is of the wrong kind. `wanted` completes "must be".
    pub fn mistyped(&self, key: &str, wanted: &str) {
        if let Some(node) = self.node.and_then(|node| node.child(key)) {
            self.complain(key, &format!("must be {wanted}, not {}", node.describe()));
        }
    }

    /// A list, whose keys are its indices.
    pub fn list(&self, key: &str) -> Self {
        let node = self.node.and_then(|node| node.child(key));
        Self { node, path: self.path_to(key), parameters: self.parameters.clone(), ..*self }
    }

    pub fn optional<T: Readable>(&self, key: &str) -> Option<T> {
        let node = self.node?.child(key)?;
        T::read(node).or_else(|| self.computed(key, node))
    }

    /// `None` for the word `auto`. Any other text is a formula.
    pub fn number_or_auto(&self, key: &str) -> Option<f64> {
        let node = self.node?.child(key)?;
        let cause = match &node.value {
            Value::Number(number) => return Some(*number),
            Value::Text(word) if word == "auto" => return None,
            Value::Text(formula) => match self.parameters.evaluate(formula) {
                Ok(number) => return Some(number),
                Err(cause) => format!(": {cause}"),
            },
            _ => String::new(),
        };
        self.complain(key, &format!("must be \"auto\", a number or a formula, not {}{cause}", node.describe()));
        None
    }

    /// Reads a value that may have formulas in the place of its numbers.
    fn computed<T: Readable>(&self, key: &str, node: &Node) -> Option<T> {
        let mut mistakes = Vec::new();
        let numbers = evaluated(node, &self.parameters, &mut mistakes);
        let value = T::read(&numbers);
        match (&value, &node.value) {
            (None, Value::Text(formula)) if mistakes.is_empty() => {
                self.complain(key, &format!("must be {}, but {formula:?} is {}", T::WANTED, numbers.describe()));
            }
            (None, _) => self.mistyped(key, T::WANTED),
            (Some(_), _) => self.complaints.borrow_mut().extend(mistakes.iter().map(|(indices, message)| {
                Complaint::about(self.root, &[&self.path_to(key)[..], indices].concat(), message)
            })),
        }
        value.filter(|_| mistakes.is_empty())
    }

    /// A formula that may use the time and the deck's parameters.
    pub fn formula(&self, text: &str) -> Function {
        self.parameters.function(text)
    }

    /// Notes that a key is missing; `wanted` says what to give.
    pub fn expect(&self, key: &str, wanted: &str) {
        if !self.has(key) && !self.excused {
            self.complain(key, &format!("is missing; give {wanted}"));
        }
    }

    pub fn required<T: Readable>(&self, key: &str) -> T {
        self.expect(key, T::WANTED);
        self.optional(key).unwrap_or_default()
    }

    /// Which of some keys that exclude each other is there; the first if none is.
    pub fn one_of<'k>(&self, keys: &[&'k str]) -> &'k str {
        let (given, quoted): (Vec<&str>, Vec<String>) = (
            keys.iter().copied().filter(|key| self.has(key)).collect(),
            keys.iter().map(|key| format!("`{key}`")).collect(),
        );
        match given[..] {
            [] => self.expect(keys[0], &quoted.join(" or ")),
            [first, second, ..] => self.complain(second, &format!("keep only one of `{first}` and `{second}`")),
            _ => {}
        }
        given.first().unwrap_or(&keys[0])
    }

    pub fn table(&self, key: &str) -> Self {
        let child = self.node.and_then(|node| node.child(key));
        let node = child.filter(|child| matches!(child.value, Value::Table(_)));
        if let (Some(child), None) = (child, node) {
            self.complain(key, &format!("must be a table, as in {{ key = value }}, not {}", child.describe()));
        }
        Self { node, excused: node.is_none(), ..self.list(key) }
    }

    pub fn tables(&self, key: &str) -> Vec<Self> {
        let Some(node) = self.node.and_then(|node| node.child(key)) else { return Vec::new() };
        let Value::List(items) = &node.value else {
            self.complain(
                key,
                &format!("must be a list of tables, as in [[{key}]] or [{{ ... }}], not {}", node.describe()),
            );
            return Vec::new();
        };
        let list = self.list(key);
        (0..items.len()).map(|index| list.table(&index.to_string())).collect()
    }
}
