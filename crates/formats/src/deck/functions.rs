//! Functions of time: numbers, formulas, and tables in the deck or in a CSV file.

use super::reader::Table;
use super::schema::with;
use super::tree::Value;
use crate::CsvTable;
use flexcone_dynamics::{Function, suggestion};
use std::path::Path;

/// Zero if the key is absent.
pub(super) fn function(table: &Table, key: &str) -> Function {
    match table.value(key) {
        Some(Value::Number(number)) => (*number).into(),
        Some(Value::Text(formula)) => table.formula(formula),
        Some(Value::Table(_)) => tabulated(table.table(key)),
        _ => {
            table.mistyped(key, "a number, a formula such as \"10 * min(t, 1)\", or { table = [[0, 0], [1, 10]] }");
            Function::default()
        }
    }
}

pub(super) fn vector(table: &Table, key: &str) -> [Function; 3] {
    if !matches!(table.value(key), Some(Value::List(items)) if items.len() == 3) {
        table.mistyped(key, "three numbers or functions of time, as in [0, 0, \"10 * t\"]");
        return Default::default();
    }
    ["0", "1", "2"].map(|axis| function(&table.list(key), axis))
}

fn tabulated(table: Table) -> Function {
    let table = table.only(&["table", "file", "column", "scale", "integrate"]);
    let points = if table.one_of(&["table", "file"]) == "table" {
        if table.has("column") {
            table.complain("column", "only a `file` has columns; remove this");
        }
        table.optional("table")
    } else {
        let column = match table.value("column") {
            Some(Value::Text(name)) => Some(Column::Named(name)),
            _ => table.optional("column").map(Column::Numbered),
        };
        table.file("file").and_then(|path| read_csv(&path, column).map_err(|cause| table.complain("file", &cause)).ok())
    };
    let function = Function::integrated_table(&points.unwrap_or_default(), table.optional("integrate").unwrap_or(0));
    with(function, table.optional("scale"), Function::scale)
}

#[derive(Clone, Copy)]
enum Column<'a> {
    Named(&'a str),
    /// Counted from one.
    Numbered(usize),
}

/// The times in the first column, each with its value.
fn read_csv(path: &Path, column: Option<Column>) -> Result<Vec<[f64; 2]>, String> {
    let heading = if let Some(Column::Named(name)) = column { Some(name) } else { None };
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
fn choose(column: Option<Column>, cells: &[String], is_header: bool) -> Result<usize, String> {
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
        Some(Column::Numbered(number)) if (2..=count).contains(&number) => Ok(number - 1),
        Some(Column::Named(name)) if is_header => {
            match (1..count).filter(|&index| cells[index] == name).collect::<Vec<_>>()[..] {
                [index] => Ok(index),
                [] if cells[0] == name => Err(format!("`{name}` is the first column; put the times first")),
                [] => {
                    let advice = suggestion(name, cells[1..].iter().map(String::as_str));
                    Err(format!("there is no column `{name}`; {advice}"))
                }
                _ => Err(format!("several columns are named `{name}`; choose one by its number")),
            }
        }
        _ => Err(format!("choose the values with `column`: a name in the header, or a number from 2 to {count}")),
    }
}
