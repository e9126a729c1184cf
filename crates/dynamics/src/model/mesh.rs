//! The tetrahedra of a solid, as users give them, and their change of order.

use flexcone_geometry::{EDGES, Face, TetMesh};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The tetrahedra of a solid. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Mesh {
    pub(super) source: Source,
    pub(super) scale: f64,
    pub(super) order: Option<usize>,
    /// Those that were added in code.
    pub(super) sets: Vec<NamedSet>,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Cuboid { size: [f64; 3], cells: [usize; 3] },
    Listed(Arc<MeshData>),
}

/// A mesh in full, as a file gives it.
#[derive(Clone, Debug, Default)]
pub struct MeshData {
    /// The file's name; empty for a mesh that was made in code.
    pub file: String,
    pub mesh: TetMesh,
    /// The file's number for each tetrahedron. Without them, elements are counted from zero.
    pub labels: Vec<u64>,
    pub sets: Vec<NamedSet>,
    /// What the reader mended or left out.
    pub notes: Vec<String>,
}

/// A named part of a mesh.
#[derive(Clone, Debug, Default)]
pub struct NamedSet {
    pub name: String,
    /// Sorted.
    pub nodes: Vec<usize>,
    pub faces: Vec<[usize; 3]>,
    pub tetrahedra: Vec<usize>,
}

impl Mesh {
    fn new(source: Source) -> Self {
        Self { source, scale: 1.0, order: None, sets: Vec::new() }
    }

    /// A box centred on its origin, with nodes at the corners of its cells and six tetrahedra in each.
    pub fn cuboid(size: [f64; 3], cells: [usize; 3]) -> Self {
        Self::new(Source::Cuboid { size, cells })
    }

    /// Linear tetrahedra. Each lists its nodes so that the first three wind counterclockwise, seen from the fourth.
    pub fn linear(nodes: &[[f64; 3]], tetrahedra: &[[usize; 4]]) -> Self {
        MeshData::new(nodes, tetrahedra.to_vec(), Vec::new()).into_mesh()
    }

    /// Quadratic tetrahedra: the corners as for [`linear`](Self::linear), and then the nodes on the edges 01, 12, 20,
    /// 03, 13 and 23, which may be curved.
    pub fn quadratic(nodes: &[[f64; 3]], tetrahedra: &[[usize; 10]]) -> Self {
        let split = |&[a, b, c, d, ref midsides @ ..]: &[usize; 10]| ([a, b, c, d], *midsides);
        let (corners, midsides) = tetrahedra.iter().map(split).unzip();
        MeshData::new(nodes, corners, midsides).into_mesh()
    }

    /// Names some of its nodes, counted from zero, for [`Region::set`](crate::Region::set). A box has no numbers.
    pub fn set(mut self, name: &str, nodes: &[usize]) -> Self {
        let nodes = nodes.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
        self.sets.push(NamedSet { name: name.into(), nodes, ..NamedSet::default() });
        self
    }

    /// Multiplies its coordinates, as from millimetres to metres.
    pub fn scale(self, factor: f64) -> Self {
        Self { scale: self.scale * factor, ..self }
    }

    /// 2 gives a linear mesh a node in the middle of each edge, and 1 keeps only the corners of a quadratic one.
    pub fn order(self, order: usize) -> Self {
        Self { order: Some(order), ..self }
    }

    /// Its size in linear tetrahedra, of which a quadratic one counts as eight.
    pub(super) fn weight(&self) -> f64 {
        let (count, quadratic) = match &self.source {
            Source::Cuboid { cells, .. } => (cells.iter().map(|&count| count as f64).product::<f64>() * 6.0, false),
            Source::Listed(data) => (data.mesh.tets.len() as f64, data.mesh.is_quadratic()),
        };
        if self.order.map_or(quadratic, |order| order == 2) { 8.0 * count } else { count }
    }

    /// The mesh at its scale and order. Its numbers must be in range.
    pub(super) fn realize(&self) -> MeshData {
        let mut data = match &self.source {
            &Source::Cuboid { size, cells } => {
                MeshData { mesh: TetMesh::cuboid(size.into(), cells), ..Default::default() }
            }
            Source::Listed(data) => MeshData::clone(data),
        };
        data.sets.retain(|set| self.sets.iter().all(|added| added.name != set.name));
        data.sets.extend_from_slice(&self.sets);
        data.mesh.nodes.iter_mut().for_each(|node| *node *= self.scale);
        match (self.order, data.mesh.is_quadratic()) {
            (Some(2), false) => data.raise(),
            (Some(1), true) => data.lower(),
            _ => {}
        }
        data
    }
}

impl MeshData {
    pub fn new(nodes: &[[f64; 3]], tets: Vec<[usize; 4]>, midsides: Vec<[usize; 6]>) -> Self {
        Self {
            mesh: TetMesh { nodes: nodes.iter().map(|&node| node.into()).collect(), tets, midsides },
            ..Self::default()
        }
    }

    pub fn into_mesh(self) -> Mesh {
        Mesh::new(Source::Listed(Arc::new(self)))
    }

    fn raise(&mut self) {
        let corners = self.mesh.nodes.len();
        self.mesh.raise();
        let boundary = if self.sets.is_empty() { Vec::new() } else { self.mesh.boundary() };
        for set in &mut self.sets {
            let midsides = set.midsides(&self.mesh, corners, &boundary);
            set.nodes.extend(midsides);
        }
    }

    fn lower(&mut self) {
        let kept: Vec<usize> = self.mesh.tets.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
        let number = |node: usize| kept.partition_point(|&other| other < node);
        self.mesh = TetMesh {
            nodes: kept.iter().map(|&node| self.mesh.nodes[node]).collect(),
            tets: self.mesh.tets.iter().map(|tet| tet.map(number)).collect(),
            midsides: Vec::new(),
        };
        for set in &mut self.sets {
            set.nodes = set.nodes.iter().filter_map(|node| kept.binary_search(node).ok()).collect();
            set.faces.iter_mut().for_each(|face| *face = face.map(number));
        }
    }
}

impl NamedSet {
    /// The new nodes of a raised mesh that belong to the set: those on edges within it, not on chords between its nodes.
    fn midsides(&self, mesh: &TetMesh, corners: usize, boundary: &[Face]) -> BTreeSet<usize> {
        let mut member = vec![false; corners];
        self.nodes.iter().for_each(|&node| member[node] = true);
        let (mut on_boundary, mut covered) = (vec![false; mesh.nodes.len()], vec![false; corners]);
        boundary.iter().flat_map(Face::nodes).for_each(|node| on_boundary[node] = true);
        let whole = |nodes: &[usize]| nodes.iter().all(|&node| member[node]);
        let (mut spans, everything) = (BTreeSet::new(), self.nodes.len() == corners);
        let mut span = |nodes: &[usize]| {
            nodes.iter().for_each(|&node| covered[node] = true);
            spans.extend(nodes.iter().flat_map(|&a| nodes.iter().map(move |&b| [a, b])));
        };
        self.faces.iter().for_each(|face| span(face));
        self.tetrahedra.iter().map(|&index| &mesh.tets[index]).filter(|tet| whole(*tet)).for_each(|tet| span(tet));
        if self.faces.is_empty() && self.tetrahedra.iter().all(|&index| !whole(&mesh.tets[index])) {
            boundary.iter().filter(|face| whole(&face.corners)).for_each(|face| span(&face.corners));
        }
        let belongs = |&(middle, [a, b]): &(usize, [usize; 2])| {
            // An edge of no face or element of the set belongs if it runs along a line of it, or into the interior.
            let loose = !(covered[a] && covered[b]) && (on_boundary[middle] || !(on_boundary[a] && on_boundary[b]));
            whole(&[a, b]) && (everything || loose || spans.contains(&[a, b]))
        };
        let edges = mesh.tets.iter().zip(&mesh.midsides).flat_map(|(tet, midsides)| {
            midsides.iter().zip(EDGES).map(|(&middle, ends)| (middle, ends.map(|end| tet[end])))
        });
        edges.filter(belongs).map(|(middle, _)| middle).collect()
    }
}
