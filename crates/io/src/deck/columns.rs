//! A function of time from two columns of a CSV file.

use crate::{CsvRow, CsvTable, FileError};
use flexcone_spec::{Column, TimeColumn, alike, suggestion};
use std::path::Path;

/// Words in a heading, in lower case: for time, for a count of rows, and for units of time other than the second.
const TIME: &str = "t time times elapsed timestamp zeit temps tiempo tempo tijd tid czas čas время 时间 時間";
const COUNTER: &str = "scan sample samples index idx row no nr num number count step frame line zeile";
const UNITS: &str = "ms msec µs μs us ns min h hr";

/// The times, each with its value. `end` is that of the run.
pub(super) fn read_points(
    path: &Path,
    column: Option<&Column>,
    time: &TimeColumn,
    end: f64,
    notes: &mut Vec<String>,
) -> Result<Vec<[f64; 2]>, FileError> {
    let names = column.into_iter().chain(&time.column).filter_map(|column| match column {
        Column::Named(name) => Some(name.as_str()),
        Column::Numbered(_) => None,
    });
    let table = CsvTable::read(path, &Vec::from_iter(names))?;
    let Some(first) = table.header.as_ref().or(table.rows.first()) else { return Ok(Vec::new()) };
    // A row of units may follow the header.
    let units = table
        .rows
        .first()
        .filter(|row| table.rows.len() > 1 && table.header.is_some() && !row.has_number() && !row.is_data());
    let columns =
        Columns { table: &table, units, rows: &table.rows[usize::from(units.is_some())..], count: first.cells.len() };
    let [times, values] = columns.choose(time.column.as_ref(), column).map_err(|cause| table.fault(first, &cause))?;
    let mut points = Vec::<[f64; 2]>::new();
    for row in columns.rows {
        let number = |column: usize| {
            let cause = || format!("{:?} is not a finite number; write it as in -1.5e-3", row.cells[column]);
            table.number(row, column)?.ok_or_else(|| table.fault(row, &cause()))
        };
        let point = [number(times)?, number(values)?];
        if let Some([earlier, _]) = points.last().filter(|[earlier, _]| *earlier >= point[0]) {
            return Err(table.fault(row, &format!("the time {} follows {earlier}; the times must rise", point[0])));
        }
        points.push(point);
    }
    if let Some(unit) = columns.word(times, UNITS).filter(|_| time.scale.is_none()) {
        let remedy = "to convert them give `time.scale` beside `file`, and to keep them, `time.scale = 1`";
        notes.push(
            table
                .fault(first, &format!("the times seem to be in {unit}, and are taken as they are; {remedy}"))
                .to_string(),
        );
    }
    let stated = points.first().map(|point| point[0]);
    points.iter_mut().for_each(|point| point[0] = (point[0] - time.origin) * time.scale.unwrap_or(1.0));
    if let Some(stated) = stated.filter(|_| points[0][0] >= end) {
        let cause = format!("the first time, {stated}, comes after the run's end, so the first value holds throughout");
        let remedy = format!("to start there, give `time.origin = {stated}` beside `file`");
        notes.push(table.fault(&columns.rows[0], &format!("{cause}; {remedy}")).to_string());
    }
    Ok(points)
}

struct Columns<'a> {
    table: &'a CsvTable,
    units: Option<&'a CsvRow>,
    rows: &'a [CsvRow],
    count: usize,
}

impl Columns<'_> {
    /// The first of `words` that the heading or the unit of a column has.
    fn word(&self, column: usize, words: &'static str) -> Option<&'static str> {
        let rows = self.table.header.iter().chain(&self.table.above).chain(self.units);
        let text = rows
            .filter_map(|row| row.cells.get(column))
            .fold(String::new(), |text, cell| text + " " + &cell.to_lowercase());
        words.split(' ').find(|word| text.split(|next: char| !next.is_alphabetic()).any(|own| own == *word))
    }

    /// The places of the times and of the values.
    fn choose(&self, time: Option<&Column>, column: Option<&Column>) -> Result<[usize; 2], String> {
        if self.count < 2 {
            return Err("a row needs a time and a value; part them with a comma".into());
        }
        let times = time.map_or(Ok(0), |time| self.find(time))?;
        let values = match column {
            Some(column) => self.find(column)?,
            None if self.count == 2 => 1 - times,
            None => return Err(self.wanted()),
        };
        let doubt = if values == times {
            Some("the values' column is that of the times".into())
        } else {
            time.map_or_else(|| self.doubt(values), |_| None)
        };
        let remedy = "put the times first, or name their column as `time.column` beside `file`";
        doubt.map_or(Ok([times, values]), |doubt| Err(format!("{doubt}; {remedy}")))
    }

    fn wanted(&self) -> String {
        format!("choose the values with `column`: a name in the header, or a number from 2 to {}", self.count)
    }

    fn find(&self, column: &Column) -> Result<usize, String> {
        match (column, &self.table.header) {
            (&Column::Numbered(number), _) if (1..=self.count).contains(&number) => Ok(number - 1),
            (Column::Named(name), Some(header)) => match alike(name, header.cells.iter())[..] {
                [index] => Ok(index),
                [] => {
                    let guessed = ". The file is not in UTF-8, so its letters were guessed; save it as \"CSV UTF-8\"";
                    let advice = suggestion(name, &header.cells) + if self.table.is_guessed { guessed } else { "" };
                    Err(format!("there is no column `{name}`; {advice}"))
                }
                _ => Err(format!("several columns are named `{name}`; choose one by its number")),
            },
            _ => Err(self.wanted()),
        }
    }

    /// Why the first column may not hold the times.
    fn doubt(&self, values: usize) -> Option<String> {
        if self.word(0, TIME).is_some() && self.word(0, COUNTER).is_none() {
            return None;
        }
        let heading = self.table.header.as_ref().map(|header| header.cells[0].as_str());
        let numbers = |column: usize| self.rows.iter().map(move |row| self.table.number(row, column).ok().flatten());
        let rises = |column: usize| {
            numbers(column).all(|number| number.is_some()) && numbers(column).is_sorted_by(|a, b| a < b)
        };
        let counts = numbers(0).all(|number| number.is_some_and(|number| number.fract() == 0.0));
        let first =
            heading.map_or("the first column".into(), |heading| format!("the first column is `{heading}`, and"));
        match () {
            () if heading == Some("") => Some("the first column has no heading, so it may only count the rows".into()),
            () if (1..self.count).any(|column| self.word(column, TIME).is_some() && rises(column)) => {
                Some(format!("{first} a later one seems to hold the times"))
            }
            () if counts
                && (self.word(0, COUNTER).is_some()
                    || self.rows.len() > 2 && (1..self.count).any(|column| column != values && rises(column))) =>
            {
                Some(format!("{first} may only count the rows"))
            }
            () => None,
        }
    }
}
