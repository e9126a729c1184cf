//! Tables as spreadsheets, instruments and people save them. What could be read in two ways is refused.

mod numbers;
mod rows;

pub use rows::CsvRow;

use crate::{FileError, text};
use numbers::{Marks, is_grouped, loosely};
use rows::{Rows, split};
use std::path::{Path, PathBuf};

const LARGEST_MIB: u64 = 64;

/// Rows of one width, without the title above them.
pub struct CsvTable {
    file: PathBuf,
    pub header: Option<CsvRow>,
    /// The row just above the header, which has the names where the header has the units.
    pub above: Option<CsvRow>,
    pub rows: Vec<CsvRow>,
    /// The comments below the header that are as wide as it, each with its `#`.
    pub commented: Vec<CsvRow>,
    /// Whether its letters were guessed from a code page.
    pub is_guessed: bool,
    marks: Marks,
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
        let Rows { mut rows, mut comments, delimiter } = split(path, &text)?;
        // NumPy writes its header as a comment.
        if let Some(first) = rows.first().filter(|first| first.is_data())
            && let Some(comment) = comments.iter().rfind(|comment| comment.line < first.line)
        {
            let mut header = comment.clone();
            header.cells[0] = header.cells[0].trim_start_matches(['#', ' ']).into();
            header.cells.drain(..usize::from(header.cells[0].is_empty() && delimiter == b' '));
            // Between spaces, any remark of as many words would do.
            let is_header = header.holds_any(headings) || delimiter != b' ' && header.width() > 1;
            if is_header && header.width() == first.width() && !header.has_number() {
                rows.insert(0, header);
            }
        }
        let mut top: Vec<CsvRow> =
            find_header(&rows, headings).map_or_else(Vec::new, |start| rows.drain(..=start).collect());
        // One word above wider rows is a title.
        let is_title =
            |row: &CsvRow| row.filled() < 2 && !row.holds_any(headings) && rows.iter().any(|row| row.filled() > 1);
        let header = top.pop().filter(|row| !is_title(row));
        let is_wide = |row: &CsvRow| header.as_ref().is_some_and(|header| row.width() == header.width());
        comments.retain(|row| is_wide(row) && header.iter().all(|header| header.line < row.line));
        let mut marks = Marks::of(rows.iter().flat_map(|row| row.cells.iter().map(|cell| (row.line, cell))));
        // Only where commas may be decimal marks do spreadsheets part cells otherwise, and thousands with points.
        marks.point_is_decimal |= !b";\t".contains(&delimiter);
        let (above, is_guessed) =
            (top.pop().filter(is_wide), !bytes.starts_with(b"\xff\xfe") && str::from_utf8(&bytes).is_err());
        let mut table = Self { file: path.into(), header, above, rows, commented: comments, is_guessed, marks };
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
            Marks { point_is_decimal: false, .. } if cell.contains('.') && loosely(cell).is_some() => {
                let cause = format!("{cell:?} may have a decimal point or a separator of thousands");
                return Err(
                    self.fault(row, &format!("{cause}; leave the thousands unmarked, or part the cells with commas"))
                );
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
        for row in self.header.iter_mut().chain(&mut self.above).chain(&mut self.rows).chain(&mut self.commented) {
            row.cells.truncate(width);
            row.cells.drain(..margin);
        }
        Ok(())
    }
}

/// Text that a spreadsheet would run as a formula is written after an apostrophe. This takes it off again.
pub fn unguarded(cell: &str) -> String {
    cell.strip_prefix('\'').filter(|rest| rest.trim_start().starts_with(['=', '+', '-', '@'])).unwrap_or(cell).into()
}

fn find_header(rows: &[CsvRow], headings: &[&str]) -> Option<usize> {
    let numbers = rows.iter().position(CsvRow::is_data);
    let above = &rows[..numbers.unwrap_or(rows.len())];
    // A title may mention a heading, but is seldom as wide as the table.
    let width = rows.iter().skip(1).map(CsvRow::width).max().unwrap_or(0);
    let named = |wide: bool| above.iter().position(|row| row.holds_any(headings) && (!wide || row.width() == width));
    named(true).or_else(|| named(false)).or_else(|| match numbers {
        Some(_) => above.iter().rposition(|row| !row.has_number()),
        None => above.iter().position(|row| !row.has_number() && row.width() >= width),
    })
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
            "# t,Höhe\n0,1.234\n0.5,-0.002\n",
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
