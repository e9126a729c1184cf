//! The legacy `.vtk` format, as text or big-endian binary, with either layout of cells.

use super::scalar::Scalar;
use super::{Piece, index, other_data_set};
use crate::mesh::FileError;
use crate::mesh::allowance::Allowance;
use crate::mesh::draft::Draft;
use crate::mesh::scan::{self, DAMAGED, Encoding, Scanner, quoted};

pub fn is_legacy(mut scan: Scanner) -> bool {
    scan.accept("#") && scan.accept("vtk") && scan.accept("DataFile")
}

/// What the arrays being read belong to.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    DataSet,
    Points,
    Cells,
}

struct Reader<'a> {
    scan: Scanner<'a>,
    piece: Piece,
    owner: Owner,
    /// The count of the owner's points or cells.
    items: usize,
}

pub fn read_legacy(mut scan: Scanner) -> Result<Draft, FileError> {
    let (path, mut allowance) = (scan.path, Allowance::for_file(scan.rest().len()));
    scan.word();
    let _version = scan.line();
    // The title may be blank, missing, or the very word that follows it.
    let mut untitled = scan.clone();
    if !((untitled.accept("ASCII") || untitled.accept("BINARY")) && untitled.accept("DATASET")) {
        scan.line();
    }
    let binary = scan.accept("BINARY");
    if !binary {
        scan.expect("ASCII")?;
    }
    scan.expect("DATASET")?;
    let data_set = scan::text(scan.needed_word()?);
    if !data_set.eq_ignore_ascii_case("UNSTRUCTURED_GRID") {
        return Err(scan.fault(other_data_set(&data_set)));
    }
    scan.encoding = if binary { Encoding::BigEndian } else { Encoding::Text };
    let mut reader = Reader { scan, piece: Piece::default(), owner: Owner::DataSet, items: 0 };
    while let Some(keyword) = reader.scan.word() {
        reader.section(keyword)?;
    }
    let mut draft = Draft::default();
    reader.piece.add_to(&mut draft, 0, &mut allowance).map_err(|cause| FileError::new(path, cause))?;
    Ok(draft)
}

impl Reader<'_> {
    fn section(&mut self, keyword: &[u8]) -> Result<(), FileError> {
        match keyword.to_ascii_uppercase().as_slice() {
            b"POINTS" => {
                let count = self.count()?.saturating_mul(3);
                self.piece.points = self.typed_values(count)?;
            }
            b"CELLS" => self.cells()?,
            b"CELL_TYPES" => {
                let count = self.count()?;
                self.piece.types = self.values(count, Scalar::INT)?;
            }
            b"POINT_DATA" => (self.owner, self.items) = (Owner::Points, self.count()?),
            b"CELL_DATA" => (self.owner, self.items) = (Owner::Cells, self.count()?),
            b"METADATA" => self.skip_metadata(),
            b"FIELD" => self.field()?,
            b"SCALARS" => {
                let (name, kind) = (self.word()?, self.word()?);
                let on_this_line = self.scan.clone().line().is_some_and(|rest| !rest.trim_ascii().is_empty());
                let components = if on_this_line { self.count()? } else { 1 };
                if self.scan.accept("LOOKUP_TABLE") {
                    self.word()?;
                }
                self.array(&name, &kind, components, self.items)?;
            }
            b"VECTORS" | b"NORMALS" => self.skip_attribute(3)?,
            b"TENSORS" => self.skip_attribute(9)?,
            b"TENSORS6" => self.skip_attribute(6)?,
            b"GLOBAL_IDS" | b"PEDIGREE_IDS" | b"EDGE_FLAGS" => self.skip_attribute(1)?,
            b"TEXTURE_COORDINATES" => {
                let (_name, components, kind) = (self.word()?, self.count()?, self.word()?);
                self.skip_values(&kind, self.items.saturating_mul(components))?;
            }
            colours @ (b"COLOR_SCALARS" | b"LOOKUP_TABLE") => {
                let (_name, count) = (self.word()?, self.count()?);
                let repeats = if colours == b"LOOKUP_TABLE" { 4 } else { self.items };
                self.skip_values("unsigned_char", count.saturating_mul(repeats))?;
            }
            _ => {
                let cause = format!("expected a keyword, but found {}; correct the count before it", quoted(keyword));
                return Err(self.scan.fault(format!("{cause}, or export the mesh again")));
            }
        }
        Ok(())
    }

    fn word(&mut self) -> Result<String, FileError> {
        self.scan.needed_word().map(scan::text)
    }

    /// A count in a header, which is text even in a binary file.
    fn count(&mut self) -> Result<usize, FileError> {
        scan::natural(self.scan.needed_word()?).map_err(|cause| self.scan.fault(cause))
    }

    fn scalar(&self, kind: &str) -> Result<Scalar, FileError> {
        Scalar::named(kind).map_err(|cause| self.scan.fault(cause))
    }

    fn typed_values(&mut self, count: usize) -> Result<Vec<f64>, FileError> {
        let kind = self.word()?;
        self.values(count, self.scalar(&kind)?)
    }

    fn values(&mut self, count: usize, scalar: Scalar) -> Result<Vec<f64>, FileError> {
        if self.scan.encoding == Encoding::Text {
            return (0..count).map(|_| self.scan.real(scalar.width)).collect();
        }
        self.scan.line();
        Ok(scalar.decode(self.scan.take(count.saturating_mul(scalar.width))?, Encoding::BigEndian))
    }

    fn cells(&mut self) -> Result<(), FileError> {
        let (count, size) = (self.count()?, self.count()?);
        if self.scan.accept("OFFSETS") {
            self.piece.ends = self.typed_values(count)?.into_iter().skip(1).collect();
            if self.scan.accept("METADATA") {
                self.skip_metadata();
            }
            self.scan.expect("CONNECTIVITY")?;
            self.piece.connectivity = self.typed_values(size)?;
            return Ok(());
        }
        let values = self.values(size, Scalar::INT)?;
        let mut rest = values.as_slice();
        for _ in 0..count {
            let cell = rest.split_first().and_then(|(&nodes, tail)| tail.split_at_checked(index(nodes)?));
            let (nodes, tail) =
                cell.ok_or_else(|| self.scan.fault(format!("the cells overrun their list; {DAMAGED}")))?;
            self.piece.connectivity.extend(nodes);
            self.piece.ends.push(self.piece.connectivity.len() as f64);
            rest = tail;
        }
        Ok(())
    }

    /// Metadata end at a blank line, but a component with no name has a blank line too.
    fn skip_metadata(&mut self) {
        self.scan.line();
        let mut in_names = false;
        while let Some(line) = self.scan.line().map(<[u8]>::trim_ascii) {
            in_names = line == b"COMPONENT_NAMES" || in_names && !line.starts_with(b"INFORMATION");
            let next = self.scan.clone().line().unwrap_or(b"end").trim_ascii();
            // A name is one word, since its spaces are escaped, and every header has several.
            let names_go_on = in_names && (!next.contains(&b' ') || next.starts_with(b"INFORMATION "));
            if line.is_empty() && !names_go_on {
                break;
            }
        }
    }

    fn field(&mut self) -> Result<(), FileError> {
        let (_name, arrays) = (self.word()?, self.count()?);
        for _ in 0..arrays {
            if self.scan.accept("NULL_ARRAY") {
                continue;
            }
            let (name, components, items, kind) = (self.word()?, self.count()?, self.count()?, self.word()?);
            self.array(&name, &kind, components, items)?;
            if self.scan.accept("METADATA") {
                self.skip_metadata();
            }
        }
        Ok(())
    }

    /// Keeps an array that can define sets, and passes over any other.
    fn array(&mut self, name: &str, kind: &str, components: usize, items: usize) -> Result<(), FileError> {
        let scalar = Scalar::named(kind).ok().filter(|scalar| scalar.is_integer());
        let Some(scalar) = scalar.filter(|_| components == 1 && self.owner != Owner::DataSet) else {
            return self.skip_values(kind, components.saturating_mul(items));
        };
        let array = (crate::text::unescape(name), self.values(items, scalar)?);
        let Piece { cell_arrays, point_arrays, .. } = &mut self.piece;
        if self.owner == Owner::Cells { cell_arrays } else { point_arrays }.push(array);
        Ok(())
    }

    fn skip_attribute(&mut self, components: usize) -> Result<(), FileError> {
        let (_name, kind) = (self.word()?, self.word()?);
        self.skip_values(&kind, self.items.saturating_mul(components))
    }

    fn skip_values(&mut self, kind: &str, count: usize) -> Result<(), FileError> {
        let binary = self.scan.encoding != Encoding::Text;
        let kind = kind.to_ascii_lowercase();
        if binary || kind.ends_with("string") {
            self.scan.line();
        }
        match kind.as_str() {
            "string" | "utf8_string" => (0..count).try_for_each(|_| self.skip_string(binary)),
            "bit" => self.scan.skip(if binary { count.div_ceil(8) } else { count }, 1),
            _ => self.scan.skip(count, self.scalar(&kind)?.width),
        }
    }

    fn skip_string(&mut self, binary: bool) -> Result<(), FileError> {
        let first = self.scan.clone().take(1)?[0];
        if !binary {
            self.scan.line();
            return Ok(());
        }
        // The top two bits give the width of the length.
        let width = 8 >> (first >> 6);
        let length = Encoding::BigEndian.unsigned(self.scan.take(width)?) & u64::MAX >> (66 - 8 * width);
        self.scan.take(length as usize).map(drop)
    }
}
