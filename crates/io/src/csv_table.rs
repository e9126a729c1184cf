//! Tables as spreadsheets, instruments and people save them. What could be read in two ways is refused.

use crate::{FileError, text};
use std::path::{Path, PathBuf};

const LARGEST_MIB: u64 = 64;
const MOST_ROWS: usize = 2_000_000;
/// What a spreadsheet leaves in a cell whose formula failed. A row that starts so is no comment.
const FAILED_CELLS: [&str; 6] = ["#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NUM!", "#NAME?"];

/// Rows of one width, without the title above them.
pub struct CsvTable {
    file: PathBuf,
    pub header: Option<CsvRow>,
    pub rows: Vec<CsvRow>,
    marks: Marks,
}

pub struct CsvRow {
    /// In the file, counted from one.
    pub line: usize,
    /// Trimmed, and without their quotes.
    pub cells: Vec<String>,
}

impl CsvTable {
    /// The header is the first row that holds one of `headings`. Failing that, it is the last row of words above the
    /// numbers, if there is one.
    pub fn read(path: &Path, headings: &[&str]) -> Result<Self, FileError> {
        let bytes = text::load(path, "a CSV file", LARGEST_MIB).map_err(|cause| FileError::new(path, cause))?;
        let text = text::decode(&bytes);
        if text.contains('\0') {
            return Err(FileError::new(path, "this is not text in a known encoding; save it as \"CSV UTF-8\""));
        }
        let mut rows = split(&text).map_err(|cause| FileError::new(path, cause))?;
        let start = find_header(&rows, headings);
        let mut header = start.and_then(|start| rows.drain(..=start).next_back());
        // One word above wider rows is a title.
        header.take_if(|row| row.filled() < 2 && !row.holds_any(headings) && rows.iter().any(|row| row.filled() > 1));
        let mut table = Self { file: path.into(), marks: Marks::of(&rows), header, rows };
        table.square()?;
        Ok(table)
    }

    pub fn fault(&self, row: &CsvRow, cause: &str) -> FileError {
        FileError::on_line(&self.file, row.line, cause)
    }

    /// `None` if the cell holds text. It is an error if the cell could be either of two numbers.
    pub fn number(&self, row: &CsvRow, column: usize) -> Result<Option<f64>, FileError> {
        let cell = &row.cells[column];
        let doubt = match self.marks {
            _ if is_grouped(cell) => "groups its thousands".into(),
            Marks { comma: Some(comma), point: Some(point), .. } if cell.contains([',', '.']) => {
                format!("is in doubt, since line {comma} has a comma in a number and line {point} a point")
            }
            Marks { comma_is_decimal: false, .. } if cell.contains(',') => {
                "may have a decimal comma or a separator of thousands".into()
            }
            _ => return Ok(loosely(cell)),
        };
        if loosely(cell).is_none() && !is_grouped(cell) {
            return Ok(None);
        }
        Err(self.fault(row, &format!("{cell:?} {doubt}; write all numbers with a decimal point, as in 1234.5")))
    }

    /// Drops the empty columns at both sides, and refuses a row of another width than the first.
    fn square(&mut self) -> Result<(), FileError> {
        let all = || self.header.iter().chain(&self.rows);
        let first = all().next().ok_or_else(|| FileError::new(&self.file, "the file has no rows; check the path"))?;
        let margin = all().filter_map(|row| row.cells.iter().position(|cell| !cell.is_empty())).min().unwrap_or(0);
        let width = first.width();
        if let Some(row) = all().find(|row| row.width() > width || row.cells.len() < width) {
            let (cells, usual) = (row.width() - margin, width - margin);
            let hint =
                if cells > usual { ", and part them with semicolons if numbers have decimal commas" } else { "" };
            let cause =
                format!("this row has {cells} columns and line {} has {usual}; give all alike{hint}", first.line);
            return Err(self.fault(row, &cause));
        }
        for row in self.header.iter_mut().chain(&mut self.rows) {
            row.cells.truncate(width);
            row.cells.drain(..margin);
        }
        Ok(())
    }
}

impl CsvRow {
    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| loosely(cell).is_some())
    }

    fn holds_any(&self, headings: &[&str]) -> bool {
        self.cells.iter().any(|cell| headings.contains(&cell.as_str()))
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Up to its last cell that is not empty.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// Text that a spreadsheet would run as a formula is written after an apostrophe. This takes it off again.
pub fn unguarded(cell: &str) -> String {
    cell.strip_prefix('\'').filter(|rest| rest.trim_start().starts_with(['=', '+', '-', '@'])).unwrap_or(cell).into()
}

fn find_header(rows: &[CsvRow], headings: &[&str]) -> Option<usize> {
    let leads_with_number = |row: &CsvRow| {
        row.cells.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| loosely(cell).is_some() || is_grouped(cell))
    };
    let numbers = rows.iter().position(leads_with_number);
    let above = &rows[..numbers.unwrap_or(rows.len())];
    // A title may mention a heading, but is seldom as wide as the table.
    let width = rows.iter().skip(1).map(CsvRow::width).max().unwrap_or(0);
    let named = |wide: bool| above.iter().position(|row| row.holds_any(headings) && (!wide || row.width() == width));
    named(true).or_else(|| named(false)).or_else(|| match numbers {
        Some(_) => above.iter().rposition(|row| !row.has_number()),
        None => above.iter().position(|row| !row.has_number() && row.width() >= width),
    })
}

/// The rows that hold anything, less comments.
fn split(text: &str) -> Result<Vec<CsvRow>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // Excel's way to state the delimiter.
    let stated = text.lines().next().and_then(|line| line.trim_matches('"').strip_prefix("sep=")?.bytes().next());
    let is_comment = |line: &str| line.starts_with('#') && !FAILED_CELLS.iter().any(|cell| line.starts_with(cell));
    let mut kept = String::with_capacity(text.len());
    for (index, line) in text.trim_end_matches('\x1a').lines().enumerate() {
        let dropped = is_comment(line.trim_start()) || (index == 0 && stated.is_some());
        kept.extend([if dropped { "" } else { line }, "\n"]);
    }
    let delimiter = stated.filter(u8::is_ascii).unwrap_or_else(|| delimiter(&kept));
    let mut options = csv::ReaderBuilder::new();
    options.has_headers(false).flexible(true).delimiter(delimiter);
    let mut rows = Vec::new();
    for record in options.from_reader(kept.as_bytes()).records() {
        let record = record.map_err(|error| format!("{error}; save the table as \"CSV UTF-8\""))?;
        // The reader places a record at the end of the one before, above any blank lines.
        let line = record.position().map_or(0, |at| {
            at.line() as usize + kept.bytes().skip(at.byte() as usize).take_while(|&byte| byte == b'\n').count()
        });
        // After a space, the reader takes quotes for text.
        let unquoted = |cell: &str| cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).map(String::from);
        let cells = record.iter().map(str::trim).filter(|cell| delimiter != b' ' || !cell.is_empty());
        let row = CsvRow { line, cells: cells.map(|cell| unquoted(cell).unwrap_or_else(|| cell.into())).collect() };
        rows.extend((row.filled() > 0).then_some(row));
        if rows.len() > MOST_ROWS {
            return Err(format!("a table may have {MOST_ROWS} rows; thin it out"));
        }
    }
    Ok(rows)
}

/// That of the last row of numbers, since titles and headings may hold any mark.
fn delimiter(text: &str) -> u8 {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let numeric = |line: &&str| line.trim_start_matches(['"', '-', '+', '.', ',', ';']).starts_with(char::is_numeric);
    let sample = lines().rfind(numeric).or_else(|| lines().next_back()).unwrap_or_default();
    let unquoted = sample.split('"').step_by(2).collect::<String>().replace(",\t", ",");
    *b";\t|,".iter().find(|&&mark| unquoted.contains(char::from(mark))).unwrap_or(&b' ')
}

/// The number with either decimal mark.
fn loosely(cell: &str) -> Option<f64> {
    text::real(cell).or_else(|| text::real(&cell.replacen(',', ".", 1))).filter(|number| number.is_finite())
}

/// Whether it is a number such as 1,234.5 or 1 234 567.
fn is_grouped(cell: &str) -> bool {
    let groups: Vec<&str> = cell.trim_start_matches('-').split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    let digits = |group: &&str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit());
    groups.len() > 1 && groups.iter().all(digits) && groups[1].len() == 3 && loosely(cell).is_none()
}

/// The marks that a table's numbers hold.
#[derive(Clone, Copy, Default)]
struct Marks {
    /// The first line that has each.
    comma: Option<usize>,
    point: Option<usize>,
    /// Whether some comma stands where a separator of thousands could not.
    comma_is_decimal: bool,
}

impl Marks {
    fn of(rows: &[CsvRow]) -> Self {
        let mut marks = Self::default();
        for (line, cell) in rows.iter().flat_map(|row| row.cells.iter().map(move |cell| (row.line, cell))) {
            match cell.trim_start_matches(['-', '+', '−']).split_once([',', '.']) {
                Some(_) if loosely(cell).is_none() => {}
                Some((whole, fraction)) if cell.contains(',') => {
                    marks.comma.get_or_insert(line);
                    let thousands = (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3;
                    marks.comma_is_decimal |= !(thousands && fraction.bytes().all(|byte| byte.is_ascii_digit()));
                }
                Some(_) => _ = marks.point.get_or_insert(line),
                None => {}
            }
        }
        marks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The headings, and each cell as a number or else as text.
    fn read(bytes: impl AsRef<[u8]>, headings: &[&str]) -> Result<String, FileError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let table = CsvTable::read(file.path(), headings)?;
        let mut lines = vec![table.header.as_ref().map_or("-".into(), |header| header.cells.join("|"))];
        for row in &table.rows {
            let cell = |at: usize| Ok(table.number(row, at)?.map_or(row.cells[at].clone(), |value| value.to_string()));
            lines.push((0..row.cells.len()).map(cell).collect::<Result<Vec<_>, FileError>>()?.join("|"));
        }
        Ok(lines.join(" "))
    }

    #[test]
    fn every_way_to_save_a_table_gives_the_same_cells() {
        let clean = "t,Höhe\n0,1.234\n0.5,-0.002\n";
        let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            clean,
            "\u{feff}\"t\";\"Höhe\"\r\n0;1,234\r\n;\r\n0,5;-2,0E-03;\r\n",
            "Shake table, run 4\nStation,42\n\nt\tHöhe\r0\t1.234D0\r5d-1\t−0.002",
            "sep=;\nTitle;;\n;t;Höhe\n;0;1.234\n# a note\n;.5;-.002\n\x1a",
            "t, \"Höhe\"\n0,\"1,234\"\n\"0,5\",\"-0,002\"\n",
            "  t    Höhe\n  0  +1.234+000\n  0.5 -0.2-002\n",
        ];
        let latin = b"t,H\xf6he\n0,1.234\n0.5,-0.002\n";
        for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..], latin]) {
            for headings in [&[][..], &["Höhe"]] {
                assert_eq!(read(bytes, headings).unwrap(), "t|Höhe 0|1.234 0.5|-0.002", "{}", text::decode(bytes));
            }
        }
    }

    #[test]
    fn a_table_may_hold_text_or_have_no_header() {
        assert_eq!(read("Title\n0,1\n", &[]).unwrap(), "- 0|1");
        assert_eq!(read("Solvers\nmethod\nadmm\npgs\n", &["method"]).unwrap(), "method admm pgs");
        assert_eq!(read("young\ncase;young\na, b;1,5\nc;\n", &["young"]).unwrap(), "case|young a, b|1.5 c|");
    }

    #[test]
    fn what_could_be_read_in_two_ways_is_refused_with_its_line() {
        let cases = [
            ("t;x\n\n\n0;1,234\n", ":4: \"1,234\" may have a decimal comma or a separator of thousands"),
            ("t;x\n0,5;1\n1;1.234\n", "line 2 has a comma in a number and line 3 a point"),
            ("t;x\n0;1.234,5\n", ":2: \"1.234,5\" groups its thousands"),
            ("t,x\n0,1,5\n1,2,5\n", ":2: this row has 3 columns and line 1 has 2"),
            ("t,x\n0,1\n#N/A\n", ":3: this row has 1 columns"),
            ("PK\x03\x04\0\0", "CSV UTF-8"),
        ];
        for (text, phrase) in cases {
            let message = read(text, &[]).unwrap_err().to_string();
            assert!(message.contains(phrase), "{message}");
        }
    }
}
