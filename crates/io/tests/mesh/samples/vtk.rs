//! VTK's files.

use super::{Cube, Encoding, Files, Out};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::io::Write;

pub const SETS: [&str; 3] = ["part_1", "part_2", "part_surface_3"];

fn types(cube: &Cube) -> impl Iterator<Item = usize> {
    let codes = [(3, 5), (4, 10), (6, 22), (10, 24)];
    cube.cells().map(move |(_, cell)| codes.iter().find(|(nodes, _)| *nodes == cell.len()).unwrap().1)
}

fn connectivity(cube: &Cube) -> impl Iterator<Item = usize> {
    cube.cells().flat_map(|(_, cell)| cell.iter().copied())
}

fn ends(cube: &Cube) -> impl Iterator<Item = usize> {
    cube.cells().scan(0, |end, (_, cell)| {
        *end += cell.len();
        Some(*end)
    })
}

pub fn legacy(cube: &Cube, encoding: Encoding, with_offsets: bool) -> Files {
    let (mut out, cells, size) = (Out(Vec::new(), encoding), cube.cells().count(), connectivity(cube).count());
    out.line(format!("# vtk DataFile Version {}\n", if with_offsets { "5.1" } else { "4.2" }));
    out.line(if encoding == Encoding::Text { "ASCII" } else { "BINARY" });
    out.line("DATASET UNSTRUCTURED_GRID\nFIELD FieldData 1\nTimeValue 1 1 double");
    out.reals(&[0.5]).line(format!("\nPOINTS {} double", cube.nodes.len()));
    cube.nodes.iter().for_each(|position| out.reals(position).end_row());
    out.line("\nMETADATA\nCOMPONENT_NAMES\n\ny\n\nINFORMATION 0\n");
    if with_offsets {
        out.line(format!("CELLS {} {size}\nOFFSETS vtktypeint64", cells + 1));
        out.integers(8, [0]).integers(8, ends(cube)).line("\nCONNECTIVITY vtktypeint32");
        out.integers(4, connectivity(cube));
    } else {
        out.line(format!("CELLS {cells} {}", cells + size));
        cube.cells().for_each(|(_, cell)| out.integers(4, [cell.len()]).integers(4, cell.iter().copied()).end_row());
    }
    out.line(format!("\nCELL_TYPES {cells}"));
    out.integers(4, types(cube)).line(format!("\nCELL_DATA {cells}\nSCALARS part short\nLOOKUP_TABLE default"));
    out.integers(2, cube.cells().map(|(group, _)| group)).line("");
    vec![("vtk", out.0)]
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Inline,
    AppendedRaw,
    AppendedBase64,
}

/// VTK's name for a compressor, and its work on one block.
pub type Compressor = (&'static str, fn(&[u8]) -> Vec<u8>);

pub const ZLIB: Compressor = ("vtkZLibDataCompressor", |block| {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(block).unwrap();
    encoder.finish().unwrap()
});

/// An array's header and its data.
fn pack(data: Vec<u8>, encoding: Encoding, header_width: usize, compressor: Option<Compressor>) -> [Vec<u8>; 2] {
    let mut header = Out(Vec::new(), encoding);
    let Some((_, compress)) = compressor else {
        header.integers(header_width, [data.len()]);
        return [header.0, data];
    };
    // Even a small array has several blocks.
    let size = (data.len() / 3).clamp(1, 1 << 15);
    let blocks: Vec<_> = data.chunks(size).map(compress).collect();
    header.integers(header_width, [blocks.len(), size, data.len() % size]);
    header.integers(header_width, blocks.iter().map(Vec::len));
    [header.0, blocks.concat()]
}

pub fn xml(
    cube: &Cube,
    layout: Layout,
    encoding: Encoding,
    header_width: usize,
    compressor: Option<Compressor>,
) -> Files {
    let mut appended = Vec::new();
    let mut array = |name: &str, kind: &str, fill: &dyn Fn(&mut Out) -> &mut Out| {
        let mut data = Out(Vec::new(), encoding);
        fill(&mut data);
        let start = format!(
            "<DataArray Name='{name}' type='{kind}' NumberOfComponents='{}'",
            if name == "xyz" { 3 } else { 1 }
        );
        if encoding == Encoding::Text {
            return format!("{start} format='ascii'>\n{}\n</DataArray>\n", String::from_utf8(data.0).unwrap());
        }
        let (parts, offset) = (pack(data.0, encoding, header_width, compressor), appended.len());
        let base64 = || match compressor {
            Some(_) => parts.iter().map(|part| BASE64_STANDARD.encode(part)).collect(),
            None => BASE64_STANDARD.encode(parts.concat()),
        };
        match layout {
            Layout::Inline => return format!("{start} format='binary'>\n  {}\n</DataArray>\n", base64()),
            Layout::AppendedRaw => appended.extend(parts.concat()),
            Layout::AppendedBase64 => appended.extend(base64().bytes()),
        }
        format!("{start} format='appended' offset='{offset}'/>\n")
    };
    let parts = array("part", "Int32", &|out| out.integers(4, cube.cells().map(|(group, _)| group)));
    let points = array("xyz", "Float64", &|out| out.reals(cube.nodes.as_flattened()));
    let cells = array("connectivity", "Int64", &|out| out.integers(8, connectivity(cube)))
        + &array("offsets", "UInt32", &|out| out.integers(4, ends(cube)))
        + &array("types", "UInt8", &|out| out.integers(1, types(cube)));
    let mut out = Out(Vec::new(), encoding);
    out.line(format!(
        "<?xml version='1.0'?>\n<VTKFile type='UnstructuredGrid' byte_order='{}Endian' header_type='UInt{}'{}>\n\
         <UnstructuredGrid>\n<Piece NumberOfPoints='{}' NumberOfCells='{}'>\n<CellData>\n{parts}</CellData>\n\
         <Points>\n{points}</Points>\n<Cells>\n{cells}</Cells>\n</Piece>\n</UnstructuredGrid>",
        if encoding == Encoding::Big { "Big" } else { "Little" },
        8 * header_width,
        compressor.map_or(String::new(), |(name, _)| format!(" compressor='{name}'")),
        cube.nodes.len(),
        cube.cells().count(),
    ));
    if layout != Layout::Inline {
        out.line(format!("<AppendedData encoding='{}'>", if layout == Layout::AppendedRaw { "raw" } else { "base64" }));
        out.0.extend(b" _".iter().chain(&appended).chain(b"\n</AppendedData>\n"));
    }
    out.line("</VTKFile>");
    vec![("vtu", out.0)]
}
