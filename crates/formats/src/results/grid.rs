//! One `.vtu` file, gathered piece by piece and written by vtkio.

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use flexcone_dynamics::Vec3;
use std::io::{self, Write};
use vtkio::model::{
    Attribute, Attributes, ByteOrder, CellType, Cells, DataSet, IOBuffer, UnstructuredGridPiece, Version,
    VertexNumbers, Vtk,
};
use vtkio::xml::Compressor;

/// The bytes in one compressed block.
const BLOCK: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Grid {
    points: Vec<f64>,
    connectivity: Vec<u64>,
    offsets: Vec<u64>,
    types: Vec<CellType>,
}

impl Grid {
    /// Adds points, and cells that number them from zero.
    pub fn add(&mut self, points: &[Vec3], kind: CellType, cells: impl IntoIterator<Item: AsRef<[usize]>>) {
        let first = self.points.len() / 3;
        self.points.extend(points.iter().flatten());
        for cell in cells {
            self.connectivity.extend(cell.as_ref().iter().map(|point| (first + point) as u64));
            self.offsets.push(self.connectivity.len() as u64);
            self.types.push(kind);
        }
    }

    pub fn encode(self, point: Vec<Attribute>, cell: Vec<Attribute>) -> io::Result<Vec<u8>> {
        let cell_verts = VertexNumbers::XML { connectivity: self.connectivity, offsets: self.offsets };
        let cells = Cells { cell_verts, types: self.types };
        let piece =
            UnstructuredGridPiece { points: IOBuffer::F64(self.points), cells, data: Attributes { point, cell } };
        let (version, data) = (Version::new_xml(1, 0), DataSet::inline(piece));
        let vtk = Vtk { version, title: String::new(), byte_order: ByteOrder::LittleEndian, data, file_path: None };
        let mut file =
            vtk.try_into_xml_format(Compressor::None, 0).map_err(|error| io::Error::other(error.to_string()))?;
        file.compressor = Compressor::ZLib;
        // vtkio leaves out counts of zero, which VTK requires.
        compress_arrays(&file.to_string().replacen("<Piece>", "<Piece NumberOfPoints=\"0\" NumberOfCells=\"0\">", 1))
    }
}

/// Replaces the plain data of each array with zlib blocks.
///
/// vtkio's own compression is a hundred times slower, since it feeds the encoder one number at a time, and it writes
/// a block too many for an array that is empty or fills its last block.
fn compress_arrays(xml: &str) -> io::Result<Vec<u8>> {
    const CLOSING_TAG: &str = "</DataArray>";
    let mut out = String::with_capacity(xml.len());
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    for piece in xml.split_inclusive(CLOSING_TAG) {
        let Some((markup, text)) = piece.strip_suffix(CLOSING_TAG).and_then(|piece| piece.rsplit_once('>')) else {
            out += piece;
            continue;
        };
        let plain = BASE64_STANDARD.decode(text.trim()).map_err(io::Error::other)?;
        let data = &plain[size_of::<u64>()..];
        let (mut header, mut blocks) = (vec![data.len().div_ceil(BLOCK), BLOCK, data.len() % BLOCK], Vec::new());
        for block in data.chunks(BLOCK) {
            encoder.write_all(block)?;
            let compressed = encoder.reset(Vec::new())?;
            header.push(compressed.len());
            blocks.extend(compressed);
        }
        let header: Vec<u8> = header.into_iter().flat_map(|size| (size as u64).to_le_bytes()).collect();
        out.extend([markup, ">", &BASE64_STANDARD.encode(header), &BASE64_STANDARD.encode(blocks), CLOSING_TAG]);
    }
    Ok(out.into_bytes())
}

pub(super) fn vectors(name: &str, values: &[Vec3]) -> Attribute {
    Attribute::vectors(name).with_data(values.iter().flatten().copied().collect::<Vec<f64>>())
}
