//! Samples beyond the common formats: the rarer compressors, and a deck that uses every kind of set.

use crate::samples::vtk::{self, Compressor, Layout, ZLIB, xml};
use crate::samples::{Encoding, Format, formats};
use std::io::Write;

const LZ4: Compressor = ("vtkLZ4DataCompressor", lz4_flex::block::compress);
const LZMA: Compressor = ("vtkLZMADataCompressor", |block| {
    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    encoder.write_all(block).unwrap();
    encoder.finish().unwrap()
});

pub fn all_formats() -> Vec<Format> {
    let vtk = |name, write| Format { name, write, sets: vtk::SETS };
    let rare = [
        vtk("VTK 4.2, binary", |cube| vtk::legacy(cube, Encoding::Big, false)),
        vtk("VTK 5.1, text", |cube| vtk::legacy(cube, Encoding::Text, true)),
        vtk("VTU, base64 of zlib", |cube| xml(cube, Layout::Inline, Encoding::Big, 8, Some(ZLIB))),
        vtk("VTU, raw LZ4", |cube| xml(cube, Layout::AppendedRaw, Encoding::Little, 8, Some(LZ4))),
        vtk("VTU, raw LZMA", |cube| xml(cube, Layout::AppendedRaw, Encoding::Little, 4, Some(LZMA))),
    ];
    formats().into_iter().chain(rare).collect()
}

/// Two instances of two tetrahedra, which share the face of nodes 1, 2 and 3.
pub const ASSEMBLY: &str = "*Heading
** A comment
*Part, name=Kite
*Node, nset=Every
1, 0., 0., 0.
2, 1., 0., 0.
3, 0., 1., 0.
4, 0., 0., 1.
9, 0., 0., -1.
*Element, type=C3D4H, elset=Both
1, 1, 2, 3, 4
7, 1, 3, 2, 9
*Nset, nset=Tip
4,
*Nset, nset=Foot
1, 3, 9
*Elset, elset=Foot
7
*Elset, elset=_Skin_S2, internal, generate
1, 7, 6
*Surface, type=ELEMENT, name=Skin
_Skin_S2, S2
*End Part
*Part, name=Unused
*Element, type=C3D8
1, 1, 2, 3, 4, 5, 6, 7, 8
*End Part
*Assembly, name=Rig
*Instance, name=Left, part=Kite
*End Instance
*Instance, name=Right, part=KITE
5., 0., 0.
5., 1., 0., 5., 1., 1., 90.
*End Instance
*Node
1, 9., 9., 9.
*Element, type=CONN3D2
1, 1, Right.4
*Nset, nset=Tip, instance=Right
2
*Nset, nset=Mixed
Left.Tip, Rig.Right.9
*Nset, nset=Under, elset=Left.Foot
*Surface, name=Outside
Right.Both,
*Surface, type=NODE, name=Dots
Mixed, 1.
*Surface, name=Joined, combine=UNION
Outside, Left.Skin
*End Assembly
*Step
*Node Output, nset=Tip
U
*End Step
";
