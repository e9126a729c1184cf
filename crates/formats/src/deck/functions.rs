//! Functions of time: numbers, formulas, and tables in the deck or in a CSV file.

use super::reader::Table;
use super::schema::with;
use super::tree::Value;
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

/// The times in the first column, each with its value. A first row in which nothing is a number names the columns.
fn read_csv(path: &Path, column: Option<Column>) -> Result<Vec<[f64; 2]>, String> {
    let name = path.display();
    let unreadable = |error| format!("{name}: cannot read the file: {error}; check the path");
    // A device or a pipe may never end.
    if !std::fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(format!("{name}: this is not a regular file; give the path of a CSV file"));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim).zip(1..);
    let (lines, numbers): (Vec<&str>, Vec<usize>) =
        lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')).unzip();
    let last = lines.last().ok_or(format!("{name}: the file has no rows; give a time and a value on each line"))?;
    let delimiter = *b";\t,".iter().find(|&&mark| last.contains(char::from(mark))).unwrap_or(&b' ');
    let joined = lines.join("\n");
    let mut options = csv::ReaderBuilder::new();
    options.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(delimiter);
    let (mut points, mut layout) = (Vec::<[f64; 2]>::new(), None);
    for (record, line) in options.from_reader(joined.as_bytes()).records().zip(numbers) {
        let placed = |cause: String| format!("{name}:{line}: {cause}");
        let record = record.map_err(|error| placed(error.to_string()))?;
        let mut fields: Vec<&str> = record.iter().filter(|field| delimiter != b' ' || !field.is_empty()).collect();
        fields.truncate(fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1));
        let heading = layout.is_none() && fields.iter().all(|field| field.parse::<f64>().is_err());
        let (width, index) = match layout {
            Some(layout) => layout,
            None => *layout.insert((fields.len(), choose(column, &fields, heading).map_err(placed)?)),
        };
        if fields.len() != width {
            return Err(placed(format!(
                "this row has {} columns and the first has {width}; give all alike",
                fields.len()
            )));
        } else if heading {
            continue;
        }
        let number = |field: &str| {
            let parsed = field.parse().ok().filter(|number: &f64| number.is_finite());
            parsed.ok_or_else(|| placed(format!("{field:?} is not a finite number; write it as in -1.5e-3")))
        };
        let point = [number(fields[0])?, number(fields[index])?];
        if let Some([earlier, _]) = points.last().filter(|[earlier, _]| *earlier >= point[0]) {
            return Err(placed(format!("the time {} follows {earlier}; the first column must rise", point[0])));
        }
        points.push(point);
    }
    Ok(points)
}

/// The index of the values among the fields of the first row.
fn choose(column: Option<Column>, fields: &[&str], heading: bool) -> Result<usize, String> {
    let count = fields.len();
    match column {
        _ if count < 2 => Err("a row needs a time and a value; part them with a comma".into()),
        None if count == 2 => Ok(1),
        Some(Column::Numbered(number)) if (2..=count).contains(&number) => Ok(number - 1),
        Some(Column::Named(name)) if heading => {
            let unknown = || format!("there is no column `{name}`; {}", suggestion(name, fields[1..].iter().copied()));
            (1..count).find(|&index| fields[index] == name).ok_or_else(unknown)
        }
        _ => Err(format!("choose the values with `column`: a name in the first row, or a number from 2 to {count}")),
    }
}
