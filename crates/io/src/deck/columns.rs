//! A function of time from two columns of a CSV file.

use crate::{CsvTable, FileError};
use flexcone_spec::{Column, suggestion};
use std::path::Path;

/// The times in the first column, each with its value.
pub(super) fn read_points(path: &Path, column: Option<&Column>) -> Result<Vec<[f64; 2]>, FileError> {
    let heading = if let Some(Column::Named(name)) = column { Some(name.as_str()) } else { None };
    let table = CsvTable::read(path, heading.as_slice())?;
    let Some(first) = table.header.as_ref().or(table.rows.first()) else { return Ok(Vec::new()) };
    let index = choose(column, &first.cells, table.header.is_some()).map_err(|cause| table.fault(first, &cause))?;
    let mut points = Vec::<[f64; 2]>::new();
    // A row of units may follow the header.
    let units = table.rows.len() > 1 && table.header.is_some() && !table.rows[0].has_number();
    for row in &table.rows[usize::from(units)..] {
        let number = |column: usize| {
            let cause = || format!("{:?} is not a finite number; write it as in -1.5e-3", row.cells[column]);
            table.number(row, column)?.ok_or_else(|| table.fault(row, &cause()))
        };
        let point = [number(0)?, number(index)?];
        if let Some([earlier, _]) = points.last().filter(|[earlier, _]| *earlier >= point[0]) {
            let cause = format!("the time {} follows {earlier}; the first column must rise", point[0]);
            return Err(table.fault(row, &cause));
        }
        points.push(point);
    }
    Ok(points)
}

/// The index of the values among the cells of the first row.
fn choose(column: Option<&Column>, cells: &[String], is_header: bool) -> Result<usize, String> {
    let count = cells.len();
    let is_time = |cell: &String| {
        let word = cell.split(|next: char| !next.is_alphabetic()).next().unwrap_or_default();
        word == "t" || word.eq_ignore_ascii_case("time")
    };
    match column {
        _ if count < 2 => Err("a row needs a time and a value; part them with a comma".into()),
        _ if is_header && cells[0].is_empty() => {
            Err("the first column has no heading, so it may only count the rows; put the times first".into())
        }
        _ if is_header && !is_time(&cells[0]) && cells.iter().any(is_time) => Err(format!(
            "the first column is `{}`, and a later one seems to hold the times; put the times first",
            cells[0]
        )),
        None if count == 2 => Ok(1),
        Some(&Column::Numbered(number)) if (2..=count).contains(&number) => Ok(number - 1),
        Some(Column::Named(name)) if is_header => {
            match (1..count).filter(|&index| cells[index] == *name).collect::<Vec<_>>()[..] {
                [index] => Ok(index),
                [] if cells[0] == *name => Err(format!("`{name}` is the first column; put the times first")),
                [] => {
                    let advice = suggestion(name, cells[1..].iter());
                    Err(format!("there is no column `{name}`; {advice}"))
                }
                _ => Err(format!("several columns are named `{name}`; choose one by its number")),
            }
        }
        _ => Err(format!("choose the values with `column`: a name in the header, or a number from 2 to {count}")),
    }
}
