//! A meshed cube, written in every format. The import benchmark uses it too.

mod meshers;
pub mod vtk;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

const EDGES: [[usize; 2]; 6] = [[0, 1], [1, 2], [2, 0], [0, 3], [1, 3], [2, 3]];
/// A quadratic cube is bent by adding this much of y², z² and x² to x, y and z.
pub const BEND: f64 = 0.25;

#[derive(Clone)]
pub struct Cube {
    pub nodes: Vec<[f64; 3]>,
    /// Corners, then any midside nodes in VTK's order. The first half are region 1, and the rest region 2.
    pub tetrahedra: Vec<Vec<usize>>,
    /// The triangles at z = 0, which are surface 3. They point inwards.
    pub base: Vec<Vec<usize>>,
}

impl Cube {
    /// The unit cube, with six tetrahedra in each cell.
    pub fn new(cells: [usize; 3], order: usize) -> Self {
        let grid = |[nx, ny, nz]: [usize; 3]| (0..nx * ny * nz).map(move |n| [n % nx, n / nx % ny, n / (nx * ny)]);
        let position = |at: [usize; 3]| [0, 1, 2].map(|axis| at[axis] as f64 / cells[axis] as f64);
        let nodes = grid(cells.map(|count| count + 1)).map(position).collect();
        let [x, y, z] = [1, cells[0] + 1, (cells[0] + 1) * (cells[1] + 1)];
        let mut cube = Self { nodes, tetrahedra: Vec::new(), base: Vec::new() };
        for [i, j, k] in grid(cells) {
            let at = |steps: &[usize]| steps.iter().map(|step| i * x + j * y + k * z + step).collect();
            let ring = [x, x + y, y, y + z, z, z + x, x];
            cube.tetrahedra.extend(ring.windows(2).map(|pair| at(&[0, pair[0], pair[1], x + y + z])));
            if k == 0 {
                cube.base.extend([at(&[0, x, x + y]), at(&[0, x + y, y])]);
            }
        }
        if order == 2 {
            cube.add_midsides();
            cube.nodes
                .iter_mut()
                .for_each(|at| *at = [0, 1, 2].map(|axis| at[axis] + BEND * at[(axis + 1) % 3].powi(2)));
        }
        cube
    }

    fn add_midsides(&mut self) {
        let mut on_edge = HashMap::new();
        for cell in self.tetrahedra.iter_mut().chain(&mut self.base) {
            for edge in &EDGES[..if cell.len() == 4 { 6 } else { 3 }] {
                let [a, b] = edge.map(|corner| cell[corner]);
                cell.push(*on_edge.entry([a.min(b), a.max(b)]).or_insert_with(|| {
                    self.nodes.push([0, 1, 2].map(|axis| (self.nodes[a][axis] + self.nodes[b][axis]) / 2.0));
                    self.nodes.len() - 1
                }));
            }
        }
    }

    /// Regions 1 and 2 and surface 3, each with its number.
    fn groups(&self) -> [(usize, &[Vec<usize>]); 3] {
        let (lower, upper) = self.tetrahedra.split_at(self.tetrahedra.len() / 2);
        [(1, lower), (2, upper), (3, &self.base)]
    }

    /// Every cell with the number of its group.
    fn cells(&self) -> impl Iterator<Item = (usize, &[usize])> {
        self.groups().into_iter().flat_map(|(group, cells)| cells.iter().map(move |cell| (group, cell.as_slice())))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    Little,
    Big,
}

/// A file being written, whose numbers are in one encoding.
struct Out(Vec<u8>, Encoding);

impl Out {
    fn line(&mut self, text: impl AsRef<str>) {
        self.0.extend(text.as_ref().bytes().chain([b'\n']));
    }

    fn number(&mut self, value: impl ToString, little_endian: &[u8]) {
        match self.1 {
            Encoding::Text => self.0.extend(value.to_string().bytes().chain([b' '])),
            Encoding::Little => self.0.extend(little_endian),
            Encoding::Big => self.0.extend(little_endian.iter().rev()),
        }
    }

    fn integers(&mut self, width: usize, values: impl IntoIterator<Item = usize>) -> &mut Self {
        values.into_iter().for_each(|value| self.number(value, &(value as u64).to_le_bytes()[..width]));
        self
    }

    fn reals(&mut self, values: &[f64]) -> &mut Self {
        values.iter().for_each(|value| self.number(value, &value.to_le_bytes()));
        self
    }

    fn end_row(&mut self) {
        self.0.extend((self.1 == Encoding::Text).then_some(b'\n'));
    }
}

/// The extensions and contents of a mesh's files. The first is the one to open.
pub type Files = Vec<(&'static str, Vec<u8>)>;

pub struct Format {
    pub name: &'static str,
    pub write: fn(&Cube) -> Files,
    /// What the reader calls regions 1 and 2 and surface 3.
    pub sets: [&'static str; 3],
}

pub fn formats() -> Vec<Format> {
    use Encoding::{Big, Little, Text};
    use meshers::{abaqus, gmsh2, gmsh4, medit, meshb, tetgen};
    use vtk::{Layout, ZLIB, legacy, xml};
    let gmsh = |name, write| Format { name, write, sets: ["lower", "volume_2", "the base"] };
    let numbered = |name, write| Format { name, write, sets: ["volume_1", "volume_2", "surface_3"] };
    let vtk = |name, write| Format { name, write, sets: vtk::SETS };
    vec![
        gmsh("Gmsh 2.2, text", |cube| gmsh2(cube, Text)),
        gmsh("Gmsh 2.2, binary", |cube| gmsh2(cube, Big)),
        gmsh("Gmsh 4.1, text", |cube| gmsh4(cube, Text)),
        gmsh("Gmsh 4.1, binary", |cube| gmsh4(cube, Little)),
        Format { name: "Abaqus", write: abaqus, sets: ["Set-1", "Set-2", "Set-3"] },
        numbered("TetGen", tetgen),
        numbered("Medit, text", medit),
        numbered("Medit, binary", meshb),
        vtk("VTK 4.2, text", |cube| legacy(cube, Text, false)),
        vtk("VTK 5.1, binary", |cube| legacy(cube, Big, true)),
        vtk("VTU, text", |cube| xml(cube, Layout::Inline, Text, 4, None)),
        vtk("VTU, base64", |cube| xml(cube, Layout::Inline, Big, 4, None)),
        vtk("VTU, raw appended", |cube| xml(cube, Layout::AppendedRaw, Little, 8, None)),
        vtk("VTU, appended base64 of zlib", |cube| xml(cube, Layout::AppendedBase64, Little, 4, Some(ZLIB))),
    ]
}

/// Returns the path to open.
pub fn save(folder: &Path, files: &Files) -> PathBuf {
    let path = |extension| folder.join("sample").with_extension(extension);
    for (extension, bytes) in files {
        // Some file systems flush a file that is overwritten, which is slow.
        _ = std::fs::remove_file(path(extension));
        std::fs::write(path(extension), bytes).unwrap();
    }
    path(&files[0].0)
}
