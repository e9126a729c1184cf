//! Tables for the terminal.

/// One long name should not stretch every row.
const WIDEST: usize = 60;

/// Columns that are aligned on the left, with no line end after the last row.
pub fn aligned<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = [header.map(String::from)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(0, usize::max).min(WIDEST);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
    rows.iter().map(line).map(|line: String| line.trim_end().to_string()).collect::<Vec<_>>().join("\n")
}

pub fn count(count: usize) -> String {
    if count == 0 { "-".into() } else { count.to_string() }
}
