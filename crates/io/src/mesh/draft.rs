//! What a file says, before it is checked and mended.

use super::MeshFile;
use flexcone_mesh::NamedSet;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

pub const SURFACE_ONLY: &str = "the file has no tetrahedra, only a surface or less; mesh its volume (in Gmsh, with \
                                `-3`, and with a Physical Volume if there are other physical groups)";

/// The refusal of a solid cell, which could not be left out without losing part of the body.
pub fn unsupported(cells: impl Display) -> String {
    let remedy = "mesh it again with those alone, and with no hexahedra, prisms or pyramids";
    format!("the mesh has {cells}, and only tetrahedra of 4 or 10 nodes can be used; {remedy}")
}

/// The cells that a mesh may hold. All but tetrahedra serve only to define sets.
#[derive(Clone, Copy, PartialEq)]
pub enum CellShape {
    Point,
    Curve,
    Triangle,
    Polygon,
    Tetrahedron,
}

impl CellShape {
    pub fn dimension(self) -> usize {
        match self {
            Self::Point => 0,
            Self::Curve => 1,
            Self::Triangle | Self::Polygon => 2,
            Self::Tetrahedron => 3,
        }
    }
}

/// What numbered sets of each dimension are called.
pub const DIMENSIONS: [&str; 4] = ["point", "curve", "surface", "volume"];

/// What a cell adds to a set.
#[derive(Clone, Copy)]
pub enum Member<'a> {
    Nodes(&'a [usize]),
    Face([usize; 3]),
    Tetrahedron(usize),
}

/// How a set grows.
pub trait Gather {
    fn add(&mut self, member: Member);
    fn absorb(&mut self, other: &Self);
    /// The number of indices that it holds.
    fn indices(&self) -> usize;
}

impl Gather for NamedSet {
    fn add(&mut self, member: Member) {
        match member {
            Member::Nodes(nodes) => self.nodes.extend(nodes),
            Member::Face(face) => self.faces.push(face),
            Member::Tetrahedron(index) => self.elements.push(index),
        }
    }

    fn absorb(&mut self, other: &Self) {
        self.nodes.extend(&other.nodes);
        self.faces.extend(&other.faces);
        self.elements.extend(&other.elements);
    }

    fn indices(&self) -> usize {
        self.nodes.len() + 3 * self.faces.len() + self.elements.len()
    }
}

/// Sets by their dimension and number.
#[derive(Default)]
pub struct Numbered(pub BTreeMap<(usize, i64), NamedSet>);

impl Numbered {
    pub fn set(&mut self, dimension: usize, number: i64) -> &mut NamedSet {
        self.0.entry((dimension, number)).or_default()
    }
}

#[derive(Default)]
pub struct Draft {
    pub mesh: MeshFile,
    set_by_name: HashMap<String, usize>,
    /// The first tetrahedron of each instance and its name, since instances repeat element numbers.
    pub instances: Vec<(usize, String)>,
}

impl Draft {
    pub fn add_node(&mut self, position: [f64; 3]) -> Result<usize, String> {
        // The bound keeps volumes finite.
        if let Some(wild) = position.iter().find(|value| value.is_nan() || value.abs() > 1e90) {
            return Err(format!("a node has the coordinate {wild:e}; correct it, or export the mesh again"));
        }
        self.mesh.nodes.push(position);
        Ok(self.mesh.nodes.len() - 1)
    }

    /// Adds a node that the file calls `label`. Files joined from pieces repeat the nodes that the pieces share.
    pub fn add_labelled_node(&mut self, labels: &mut Labels, label: usize, position: [f64; 3]) -> Result<(), String> {
        match labels.get(label) {
            None => labels.insert(label, self.add_node(position)?),
            Some(node) if self.mesh.nodes[node] == position => {}
            Some(_) => return Err(format!("node {label} is defined twice, in different places; renumber one of them")),
        }
        Ok(())
    }

    /// Adds a cell whose corners come first in `nodes`, and whose midsides are in VTK's order.
    pub fn add_cell<'a>(&mut self, shape: CellShape, label: usize, nodes: &'a [usize]) -> Result<Member<'a>, String> {
        let (corners, midsides) = match (shape, nodes) {
            (CellShape::Tetrahedron, &[a, b, c, d]) => ([a, b, c, d], None),
            (CellShape::Tetrahedron, &[a, b, c, d, e, f, g, h, i, j]) => ([a, b, c, d], Some([e, f, g, h, i, j])),
            (CellShape::Tetrahedron, _) => return Err(unsupported(format!("tetrahedra of {} nodes", nodes.len()))),
            (CellShape::Triangle, &[a, b, c, ..]) => return Ok(Member::Face([a, b, c])),
            _ => return Ok(Member::Nodes(nodes)),
        };
        let mesh = &mut self.mesh;
        if let Some(first) = mesh.element_labels.first()
            && midsides.is_none() != mesh.midsides.is_empty()
        {
            return Err(format!(
                "elements {first} and {label} mix linear and quadratic tetrahedra; mesh the whole body with one order"
            ));
        }
        mesh.tetrahedra.push(corners);
        mesh.midsides.extend(midsides);
        mesh.element_labels.push(label as u64);
        Ok(Member::Tetrahedron(mesh.tetrahedra.len() - 1))
    }

    /// The set of that name, made if it is new.
    pub fn set(&mut self, name: &str) -> &mut NamedSet {
        let sets = &mut self.mesh.sets;
        let index = *self.set_by_name.entry(name.into()).or_insert(sets.len());
        if index == sets.len() {
            sets.push(NamedSet { name: name.into(), ..NamedSet::default() });
        }
        &mut sets[index]
    }

    /// Adds sets called `volume_1`, `surface_2` and so on. Zero alone is what writers put for no set at all.
    pub fn add_numbered(&mut self, Numbered(sets): Numbered) {
        for (&(dimension, number), set) in &sets {
            if number != 0 || sets.range((dimension, i64::MIN)..=(dimension, i64::MAX)).nth(1).is_some() {
                self.set(&format!("{}_{number}", DIMENSIONS[dimension])).absorb(set);
            }
        }
    }
}

/// Indices by the file's own numbers, which may have gaps and come in any order.
#[derive(Default)]
pub struct Labels {
    /// A table is much faster than hashing, but may only grow with the count of labels.
    small: Vec<Option<usize>>,
    large: HashMap<usize, usize>,
    /// Every label, in the order of insertion.
    all: Vec<usize>,
}

impl Labels {
    pub fn insert(&mut self, label: usize, index: usize) {
        self.all.push(label);
        if label < 4 * self.all.len() {
            self.small.resize(self.small.len().max(label + 1), None);
            self.small[label] = Some(index);
        } else {
            self.large.insert(label, index);
        }
    }

    pub fn get(&self, label: usize) -> Option<usize> {
        self.small.get(label).copied().flatten().or_else(|| self.large.get(&label).copied())
    }

    pub fn all(&self) -> &[usize] {
        &self.all
    }

    /// The node that `element` calls `label`.
    pub fn node_of(&self, element: usize, label: usize) -> Result<usize, String> {
        self.get(label).ok_or_else(|| undefined_node(element, label))
    }
}

pub fn undefined_node(element: usize, node: impl Display) -> String {
    format!("element {element} uses node {node}, which is not defined; add the node, or export the mesh again")
}
