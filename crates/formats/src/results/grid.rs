//! One `.vtu` file, gathered piece by piece and written by vtkio.

use flexcone_dynamics::Vec3;
use std::io;
use vtkio::model::{
    Attribute, Attributes, ByteOrder, CellType, Cells, DataSet, IOBuffer, UnstructuredGridPiece, Version,
    VertexNumbers, Vtk,
};
use vtkio::xml::Compressor;

/// Doubles barely shrink at higher levels, which take several times as long.
const COMPRESSION_LEVEL: u32 = 1;

#[derive(Default)]
pub(super) struct Grid {
    points: Vec<f64>,
    connectivity: Vec<u64>,
    offsets: Vec<u64>,
    types: Vec<CellType>,
}

impl Grid {
    /// Adds points, and cells that number them from zero.
    pub fn add<const N: usize>(&mut self, points: &[Vec3], kind: CellType, cells: &[[usize; N]]) {
        let first = self.points.len() / 3;
        self.points.extend(points.iter().flatten());
        for cell in cells {
            self.connectivity.extend(cell.map(|point| (first + point) as u64));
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
        let mut bytes = Vec::new();
        let file = vtk.try_into_xml_format(Compressor::ZLib, COMPRESSION_LEVEL);
        file.and_then(|file| file.write(&mut bytes)).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(bytes)
    }
}

pub(super) fn vectors(name: &str, values: &[Vec3]) -> Attribute {
    Attribute::vectors(name).with_data(values.iter().flatten().copied().collect::<Vec<f64>>())
}
