//! From text to rows of cells.

use super::numbers::{is_number, loosely};
use crate::FileError;
use std::path::Path;

const MOST_ROWS: usize = 2_000_000;
/// That of a spreadsheet.
const MOST_COLUMNS: usize = 16_384;
const MOST_CELLS: usize = 12_000_000;
/// The last lines, and the letters of each, that decide the delimiter.
const SAMPLE: usize = 1000;
/// What a spreadsheet leaves in a cell whose formula failed. A row that starts so is no comment.
const FAILED_CELLS: [&str; 6] = ["#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NUM!", "#NAME?"];

#[derive(Clone)]
pub struct CsvRow {
    /// In the file, counted from one.
    pub line: usize,
    /// Trimmed, and without their quotes.
    pub cells: Vec<String>,
}

impl CsvRow {
    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| loosely(cell).is_some())
    }

    pub(super) fn holds_any(&self, headings: &[&str]) -> bool {
        headings.iter().any(|heading| !flexcone_spec::alike(heading, self.cells.iter()).is_empty())
    }

    /// Whether it starts with a number, or all of its cells start as one does, as in `0 s, 5 N`.
    pub fn is_data(&self) -> bool {
        let mut cells = self.cells.iter().filter(|cell| !cell.is_empty());
        let starts =
            |cell: &String| cell.trim_start_matches(['-', '+', '.']).starts_with(|first: char| first.is_ascii_digit());
        cells.clone().next().is_some_and(|cell| is_number(cell)) || (self.filled() > 1 && cells.all(starts))
    }

    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Up to its last cell that is not empty.
    pub(super) fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// The rows that hold anything.
pub(super) struct Rows {
    pub rows: Vec<CsvRow>,
    /// The lines that start with `#`, which their first cells keep.
    pub comments: Vec<CsvRow>,
    pub delimiter: u8,
}

pub(super) fn split(path: &Path, text: &str) -> Result<Rows, FileError> {
    let text = text.trim_end_matches('\x1a').replace("\r\n", "\n").replace('\r', "\n");
    // Excel's way to state the delimiter.
    let stated = text.lines().next().and_then(|line| line.trim_matches('"').strip_prefix("sep=")?.bytes().next());
    let is_comment = |line: &str| line.starts_with('#') && !FAILED_CELLS.iter().any(|cell| line.starts_with(cell));
    // Each of the two texts has a blank in the place of the other's lines. A quote in a comment opens nothing.
    let [mut kept, mut comments] = [String::with_capacity(text.len()), String::new()];
    for (index, line) in text.lines().enumerate() {
        match is_comment(line.trim_start()) {
            true => comments += &line.replace('"', ""),
            false if index == 0 && stated.is_some() => {}
            false => kept += line,
        }
        [&mut kept, &mut comments].into_iter().for_each(|text| text.push('\n'));
    }
    let delimiter = stated.filter(u8::is_ascii).unwrap_or_else(|| delimiter(&kept));
    Ok(Rows { rows: cells(path, &kept, delimiter)?, comments: cells(path, &comments, delimiter)?, delimiter })
}

fn cells(path: &Path, text: &str, delimiter: u8) -> Result<Vec<CsvRow>, FileError> {
    let (mut rows, mut count) = (0, 0);
    for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.is_empty()) {
        let width = text.split(char::from(delimiter)).filter(|cell| delimiter != b' ' || !cell.is_empty()).count();
        (rows, count) = (rows + 1, count + width);
        if width > MOST_COLUMNS || rows > MOST_ROWS || count > MOST_CELLS {
            let limits = format!("{MOST_ROWS} rows, {MOST_COLUMNS} columns and {MOST_CELLS} cells");
            return Err(FileError::on_line(path, line, format!("a table may have {limits}; thin it out")));
        }
    }
    let mut options = csv::ReaderBuilder::new();
    options.has_headers(false).flexible(true).delimiter(delimiter);
    let mut rows = Vec::new();
    for record in options.from_reader(text.as_bytes()).records() {
        let record = record.map_err(|error| FileError::new(path, format!("{error}; save it as \"CSV UTF-8\"")))?;
        // The reader places a record at the end of the one before, above any blank lines.
        let line = record.position().map_or(0, |at| {
            at.line() as usize + text.as_bytes()[at.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count()
        });
        // After a space, the reader takes quotes for text.
        let unquoted = |cell: &str| cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).map(String::from);
        let cells = record.iter().map(str::trim).filter(|cell| delimiter != b' ' || !cell.is_empty());
        let row = CsvRow { line, cells: cells.map(|cell| unquoted(cell).unwrap_or_else(|| cell.into())).collect() };
        rows.extend((row.filled() > 0).then_some(row));
    }
    Ok(rows)
}

/// The first mark that sets a number apart in most lines, since titles, headings and notes may hold any.
fn delimiter(text: &str) -> u8 {
    let lines = text.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(SAMPLE);
    let unquoted = |line: &str| {
        let parts = line[..line.floor_char_boundary(SAMPLE)].split('"').enumerate();
        parts
            .map(|(at, part)| {
                if at % 2 == 0 {
                    part
                } else if is_number(part) {
                    "0"
                } else {
                    ""
                }
            })
            .collect::<String>()
            .replace(",\t", ",")
    };
    let lines: Vec<String> = lines.map(unquoted).collect();
    let choice = |marks: &[u8], fits: fn(&str) -> bool| {
        let parts = |line: &String, mark: char| line.contains(mark) && line.split(mark).map(str::trim).any(fits);
        let votes: Vec<usize> =
            marks.iter().map(|&mark| lines.iter().filter(|line| parts(line, mark.into())).count()).collect();
        let most = votes.iter().max()?;
        votes.iter().position(|votes| 2 * votes > *most).map(|at| marks[at])
    };
    choice(b";\t|, ", is_number).or_else(|| choice(b";\t|,", |_| true)).unwrap_or(b' ')
}
