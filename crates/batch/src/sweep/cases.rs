//! The cases of a sweep: every row of a table, with every combination of the listed values.

use super::table::is_own_column;
use flexcone_io::cells::exact;
use flexcone_io::{CsvRow, CsvTable, FileError};
use flexcone_spec::alike;
use std::path::Path;

const MOST_CASES: usize = 10_000;
/// The heading of a table's column of names.
const NAMES: &str = "case";
/// What spreadsheets call a row of sums, in lower case.
const TOTALS: &str =
    "total totals subtotal sum summe gesamt gesamtergebnis ergebnis somme totale totaal suma soma итого";

pub(super) struct Cases {
    /// What `--set` would call each varied value.
    pub keys: Vec<String>,
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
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
            None => Self { keys: Vec::new(), rows: vec![Row::default()], warnings: Vec::new() },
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
        let (mut table, mut warnings) = (CsvTable::read(path, &headings)?, Vec::new());
        sort_out(&mut table, &mut warnings);
        let Some(header) = table.header.as_ref().filter(|_| !table.rows.is_empty()) else {
            let remedy = "give a row of the parameters' names, and under it a row for each case";
            return Err(FileError::new(path, format!("this is no table of cases; {remedy}")));
        };
        if header.cells.iter().any(String::is_empty) {
            return Err(table.fault(header, "a column has no heading; give it a parameter's name, or remove it"));
        }
        require_few(table.rows.len()).map_err(|cause| FileError::new(path, cause))?;
        let names = alike(NAMES, header.cells.iter()).first().copied();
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
        let spelt = |heading: &String| {
            if let [at] = alike(heading, parameters.iter())[..] { key(&parameters[at]) } else { key(heading) }
        };
        Ok(Self { keys: columns().map(|column| spelt(&header.cells[column])).collect(), rows, warnings })
    }
}

/// Takes a name such as `#3` for a case's, leaves out totals, and tells of every row that is in doubt.
fn sort_out(table: &mut CsvTable, warnings: &mut Vec<String>) {
    let is_named = table.header.as_ref().is_some_and(|header| header.cells[0].eq_ignore_ascii_case(NAMES));
    let is_numbered = |row: &CsvRow| row.cells[0].strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok());
    table.rows.extend(table.commented.extract_if(.., |row| is_named && is_numbered(row)));
    table.rows.sort_by_key(|row| row.line);
    let is_total = |row: &mut CsvRow| {
        let label = row.cells[0].trim_end_matches(':').to_lowercase();
        TOTALS.split(' ').any(|word| label.trim_start_matches("grand ") == word)
    };
    let totals: Vec<CsvRow> = table.rows.extract_if(.., is_total).collect();
    let mut warn = |row: &CsvRow, text: &str| warnings.push(table.fault(row, text).to_string());
    totals.iter().for_each(|row| warn(row, "this row of totals is left out; to run it, name it otherwise"));
    let commented = table.commented.iter().filter(|row| is_named && row.has_number());
    commented.for_each(|row| warn(row, "this row starts with #, and is left out; to run it, put its name in quotes"));
    let Some((last, above @ [_, _, ..])) = table.rows.split_last().filter(|_| is_named) else { return };
    let number = |row: &CsvRow, column: usize| table.number(row, column).ok().flatten();
    let is_sum = |column: usize| {
        let (sum, stated) = (above.iter().map(|row| number(row, column)).sum::<Option<f64>>()?, number(last, column)?);
        Some((sum - stated).abs() <= 1e-9 * sum.abs())
    };
    if (1..last.cells.len()).filter_map(is_sum).reduce(|all, next| all && next) == Some(true) {
        warn(last, "this row is the sum of those above it; if it is no case, remove it");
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
