//! The cases of a sweep: every row of a table, with every combination of the listed values.

use super::table::is_own_column;
use flexcone_io::cells::exact;
use flexcone_io::{CsvTable, FileError};
use std::path::Path;

const MOST_CASES: usize = 10_000;
/// The heading of a table's column of names.
const NAMES: &str = "case";

pub(super) struct Cases {
    /// What `--set` would call each varied value.
    pub keys: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Default)]
pub(super) struct Row {
    /// The table's name for it.
    pub label: Option<String>,
    pub values: Vec<String>,
}

impl Cases {
    /// `parameters` are the deck's, by which a table's header is told from its title.
    pub fn new(table: Option<&Path>, lists: &[String], parameters: &[String]) -> Result<Self, String> {
        let mut cases = match table {
            Some(path) => Self::read(path, parameters).map_err(|error| error.to_string())?,
            None => Self { keys: Vec::new(), rows: vec![Row::default()] },
        };
        for list in lists {
            let malformed = || format!("--vary {list}: write it as NAME=VALUE,VALUE, such as young=1e6,2e11");
            let (name, values) = list.split_once('=').ok_or_else(malformed)?;
            let values = split_list(values);
            if name.trim().is_empty() || values.contains(&"") {
                return Err(malformed());
            }
            require_few(cases.rows.len().saturating_mul(values.len()))?;
            let extended = |row: &Row, value: &str| {
                let number = value.parse().ok().filter(|number: &f64| number.is_finite());
                let value = number.map_or(value.into(), shortest);
                Row { label: row.label.clone(), values: [&row.values[..], &[value]].concat() }
            };
            cases.rows = cases.rows.iter().flat_map(|row| values.iter().map(|value| extended(row, value))).collect();
            cases.keys.push(key(name.trim()));
        }
        match (1..cases.keys.len()).find(|&at| cases.keys[..at].contains(&cases.keys[at])) {
            Some(at) => Err(format!("`{}` is varied twice; keep one of them", heading(&cases.keys[at]))),
            None => Ok(cases),
        }
    }

    fn read(path: &Path, parameters: &[String]) -> Result<Self, FileError> {
        let headings: Vec<&str> = parameters.iter().map(String::as_str).chain([NAMES]).collect();
        let table = CsvTable::read(path, &headings)?;
        let Some(header) = table.header.as_ref().filter(|_| !table.rows.is_empty()) else {
            let remedy = "give a row of the parameters' names, and under it a row for each case";
            return Err(FileError::new(path, format!("this is no table of cases; {remedy}")));
        };
        if header.cells.iter().any(String::is_empty) {
            return Err(table.fault(header, "a column has no heading; give it a parameter's name, or remove it"));
        }
        require_few(table.rows.len()).map_err(|cause| FileError::new(path, cause))?;
        let names = header.cells.iter().position(|cell| cell == NAMES);
        let columns = || (0..header.cells.len()).filter(|&column| Some(column) != names);
        let mut rows = Vec::new();
        for row in &table.rows {
            let value = |column: usize| match (table.number(row, column)?, row.cells[column].as_str()) {
                (Some(number), _) => Ok(shortest(number)),
                (None, "") => Err(table.fault(row, &format!("`{}` has no value; give one", header.cells[column]))),
                (None, text) => Ok(text.to_string()),
            };
            let label = names.map(|column| row.cells[column].clone()).filter(|label| !label.is_empty());
            rows.push(Row { label, values: columns().map(value).collect::<Result<_, _>>()? });
        }
        Ok(Self { keys: columns().map(|column| key(&header.cells[column])).collect(), rows })
    }
}

fn require_few(count: usize) -> Result<(), String> {
    match count {
        ..=MOST_CASES => Ok(()),
        _ => Err(format!("this makes {count} cases or more, and a sweep may have {MOST_CASES}; split it up")),
    }
}

/// A plain name is a parameter's, and any other is a key of the deck.
fn key(name: &str) -> String {
    if name.contains(['.', '[']) { name.into() } else { format!("parameters.{name}") }
}

/// What the table and the names of cases call a key.
pub(super) fn heading(key: &str) -> &str {
    key.strip_prefix("parameters.").filter(|name| !is_own_column(name)).unwrap_or(key)
}

/// One spelling for each number, so that a case keeps its name however its values were written.
fn shortest(number: f64) -> String {
    let (plain, exponential) = (exact(number), format!("{number:e}"));
    if exponential.len() + 1 < plain.len() { exponential } else { plain }
}

/// Splits at the commas that are outside brackets and quotes.
fn split_list(list: &str) -> Vec<&str> {
    let (mut depth, mut quoted) = (0_i32, false);
    let is_separator = |next: char| {
        match next {
            '"' => quoted = !quoted,
            '[' | '(' | '{' if !quoted => depth += 1,
            ']' | ')' | '}' if !quoted => depth -= 1,
            _ => {}
        }
        next == ',' && depth == 0 && !quoted
    };
    list.split(is_separator).map(str::trim).collect()
}
