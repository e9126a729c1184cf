//! The table of a sweep, and each case's share of the page.

use super::run::{Run, SUMMARY, Share};
use flexcone_io::FileError;
use flexcone_io::csv_table::{CsvTable, unguarded};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::HashSet;
use std::path::Path;

pub const DESCRIPTION: &str = "sweep.json";
const TABLE: &str = "sweep.csv";
/// The cases that have plots, and those among them that have a 3D view. Both are spread evenly over the sweep.
const MOST_PLOTTED: usize = 96;
const MOST_DRAWN: usize = 12;
const MOST_CASES: usize = 10_000;
const MOST_CELLS: usize = 500_000;

#[derive(Deserialize)]
struct Plan {
    parameters: Vec<String>,
    #[serde(default)]
    earlier: Vec<Plan>,
}

#[derive(Serialize)]
pub struct SweepPage {
    parameters: Vec<String>,
    columns: Vec<String>,
    /// In the order of the runs.
    rows: Vec<Vec<Value>>,
    notes: Vec<String>,
}

impl SweepPage {
    pub fn read(folder: &Path) -> Result<(Self, Vec<Run>), FileError> {
        let plan: Plan = super::read_json(&folder.join(DESCRIPTION))?;
        let (all, mut seen) = (plan.earlier.iter().chain([&plan]).flat_map(|plan| &plan.parameters), HashSet::new());
        let parameters = all.filter(|name| seen.insert(*name)).cloned().collect();
        let path = folder.join(TABLE);
        if !path.exists() {
            return Err(FileError::new(&path, "the sweep has no table yet; run the sweep again to gather it"));
        }
        let table = CsvTable::read(&path, &["case"])?;
        let mut columns: Vec<String> =
            table.header.iter().flat_map(|header| &header.cells).map(|cell| unguarded(cell)).collect();
        let count = table.rows.len();
        if columns.first().is_none_or(|first| first != "case") {
            let remedy = "run the sweep again to gather it";
            return Err(FileError::new(&path, format!("the first column is not `case`; {remedy}")));
        } else if count > MOST_CASES {
            let cause = format!("a report holds {MOST_CASES} cases, not {count}");
            return Err(FileError::new(&path, format!("{cause}; report single ones")));
        }
        let (mut notes, most_columns) = (Vec::new(), MOST_CELLS / count.max(1));
        if columns.len() > most_columns {
            notes
                .push(format!("The table shows the first {most_columns} of the {} columns of {TABLE}.", columns.len()));
            columns.truncate(most_columns);
        }
        let plotted = spread(count, MOST_PLOTTED);
        let drawn: Vec<usize> = spread(plotted.len(), MOST_DRAWN).into_iter().map(|place| plotted[place]).collect();
        let (mut rows, mut runs) = (Vec::new(), Vec::new());
        for (index, row) in table.rows.iter().enumerate() {
            let cell = |column: usize| match table.number(row, column) {
                Ok(Some(number)) if column > 0 => Value::from(number),
                _ => unguarded(&row.cells[column]).into(),
            };
            rows.push((0..columns.len()).map(cell).collect());
            let part = |whole: usize, among: &[usize]| if among.contains(&index) { whole / among.len() } else { 0 };
            let share =
                Share { numbers: part(Share::WHOLE.numbers, &plotted), bytes: part(Share::WHOLE.bytes, &drawn) };
            let name = unguarded(&row.cells[0]);
            runs.push(match folder.join(&name) {
                own if own.join(SUMMARY).exists() => {
                    Run::read(&own, &name, share).unwrap_or_else(|cause| Run::missing(&name, true, &cause.to_string()))
                }
                _ if row.cells.iter().any(|cell| cell == "pending" || cell == "running") => {
                    Run::missing(&name, false, "the case has not started.")
                }
                _ => {
                    Run::missing(&name, true, "the case was refused, or its folder is gone. See its row of the table.")
                }
            });
        }
        Ok((Self { parameters, columns, rows, notes }, runs))
    }
}

/// At most `most` evenly spaced places among `count`, with the first and the last.
pub fn spread(count: usize, most: usize) -> Vec<usize> {
    let taken = count.min(most);
    (0..taken).map(|place| place * (count - 1) / (taken - 1).max(1)).collect()
}
