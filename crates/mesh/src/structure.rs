//! Meshes of lines and of surfaces, for beams and shells.

use crate::{NamedSet, Vec3};
use flexcone_support::UnionFind;
use std::collections::BTreeMap;
use std::f64::consts::TAU;

/// The part of a beam's contact surface that goes with one element.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The number of its segments or triangles, and two vertices along it.
    pub simplices: usize,
    pub along: [usize; 2],
    /// Whether it follows on from the link before.
    pub follows: bool,
    /// The points, at the two ends of its run, within a section's width of which it lies. There it meets other runs.
    pub junctions: [Option<usize>; 2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StructureData {
    /// The file's name; empty for a mesh that was made in code.
    pub file: String,
    pub nodes: Vec<Vec3>,
    /// The two ends of each line, or the three or four corners of each face.
    pub cells: Vec<Vec<usize>>,
    /// The file's number for each cell. Without them, cells are counted from zero.
    pub labels: Vec<u64>,
    pub sets: Vec<NamedSet>,
    /// What the reader mended or left out.
    pub notes: Vec<String>,
}

/// VTK's type of a line, a triangle or a quadrilateral, by its number of corners.
pub fn vtk_type(corners: usize) -> u8 {
    [3, 5, 9][corners - 2]
}

impl StructureData {
    /// One line from each point to the next, with the sets `start` and `end`.
    pub fn polyline(points: &[Vec3], closed: bool) -> Self {
        let count = points.len();
        let cells = (0..count - usize::from(!closed)).map(|from| vec![from, (from + 1) % count]).collect();
        let sets = [("start", 0), ("end", if closed { 0 } else { count - 1 })].map(|(name, node)| set(name, [node]));
        Self { nodes: points.into(), cells, sets: sets.into(), ..Self::default() }
    }

    /// About the origin in the xy plane, facing along z, with the set `edges`.
    pub fn rectangle(size: [f64; 2], cells: [usize; 2]) -> Self {
        let coordinate =
            |axis: usize, at: usize| size[axis] * (at as f64 - cells[axis] as f64 / 2.0) / cells[axis] as f64;
        Self::grid(cells, false, |i, j| Vec3::new(coordinate(0, i), coordinate(1, j), 0.0))
    }

    /// About the origin along z, facing outwards, with the sets `edges`, `bottom` and `top`. `cells` go round and along.
    pub fn cylinder(radius: f64, length: f64, cells: [usize; 2]) -> Self {
        let place = |i: usize, j: usize| {
            let (sin, cos) = (TAU * i as f64 / cells[0] as f64).sin_cos();
            Vec3::new(radius * cos, radius * sin, length * (j as f64 / cells[1] as f64 - 0.5))
        };
        let mut mesh = Self::grid(cells, true, place);
        let ring = |name: &str, j: usize| set(name, j * cells[0]..(j + 1) * cells[0]);
        mesh.sets.extend([ring("bottom", 0), ring("top", cells[1])]);
        mesh
    }

    fn grid([nx, ny]: [usize; 2], wraps: bool, place: impl Fn(usize, usize) -> Vec3) -> Self {
        let width = nx + usize::from(!wraps);
        let (node, places) =
            (|i: usize, j: usize| i % width + width * j, (0..width * (ny + 1)).map(|n| (n % width, n / width)));
        let quadrilateral = |(i, j)| vec![node(i, j), node(i + 1, j), node(i + 1, j + 1), node(i, j + 1)];
        let rim = places.clone().filter(|&(i, j)| j == 0 || j == ny || !wraps && (i == 0 || i == nx));
        Self {
            nodes: places.map(|(i, j)| place(i, j)).collect(),
            cells: (0..nx * ny).map(|n| quadrilateral((n % nx, n / nx))).collect(),
            sets: vec![set("edges", rim.map(|(i, j)| node(i, j)))],
            ..Self::default()
        }
    }

    pub fn label(&self, cell: usize) -> u64 {
        self.labels.get(cell).copied().unwrap_or(cell as u64)
    }

    /// Divides its lines into `count` in all, so that the longest is as short as it can be. The nodes keep their numbers.
    pub fn divide(&mut self, count: usize) {
        let lengths = Vec::from_iter(self.cells.iter().map(|ends| (self.nodes[ends[1]] - self.nodes[ends[0]]).norm()));
        let mut parts = vec![1_usize; lengths.len()];
        // Positive numbers are in the order of their bits.
        let mut longest: std::collections::BinaryHeap<_> =
            lengths.iter().enumerate().map(|(line, length)| (length.to_bits(), std::cmp::Reverse(line))).collect();
        for _ in lengths.len()..count {
            let Some((_, std::cmp::Reverse(line))) = longest.pop() else { break };
            parts[line] += 1;
            longest.push(((lengths[line] / parts[line] as f64).to_bits(), std::cmp::Reverse(line)));
        }
        let (labels, mut inner) = (std::mem::take(&mut self.labels), Vec::new());
        for (line, ends) in std::mem::take(&mut self.cells).into_iter().enumerate() {
            let ([from, to], first) = ([self.nodes[ends[0]], self.nodes[ends[1]]], self.nodes.len());
            self.nodes.extend((1..parts[line]).map(|part| from + (to - from) * (part as f64 / parts[line] as f64)));
            let chain = Vec::from_iter([ends[0]].into_iter().chain(first..self.nodes.len()).chain([ends[1]]));
            self.cells.extend(chain.windows(2).map(Vec::from));
            self.labels.extend(labels.get(line).into_iter().flat_map(|label| vec![*label; parts[line]]));
            inner.push((ends, first..self.nodes.len()));
        }
        // A set of lines gains their new nodes, and a set of points does not.
        for set in &mut self.sets {
            set.nodes.extend(std::mem::take(&mut set.elements).into_iter().flat_map(|line| inner[line].1.clone()));
        }
    }

    /// Numbers the nodes of a divided polyline from its start to its end.
    pub fn number_along(&mut self) {
        let (mut numbers, count) = (vec![0; self.nodes.len()], self.nodes.len());
        let order = Vec::from_iter(
            self.cells.iter().map(|ends| ends[0]).chain(self.cells.last().map(|ends| ends[1])).take(count),
        );
        order.iter().enumerate().for_each(|(number, &node)| numbers[node] = number);
        self.nodes = order.iter().map(|&node| self.nodes[node]).collect();
        let lists = self.cells.iter_mut().chain(self.sets.iter_mut().map(|set| &mut set.nodes));
        lists.flatten().for_each(|node| *node = numbers[*node]);
    }

    /// The faces along each edge, under its ends in rising order, each with whether it runs that way.
    pub fn edges(&self) -> BTreeMap<[usize; 2], Vec<(usize, bool)>> {
        let mut edges = BTreeMap::<_, Vec<_>>::new();
        for (cell, corners) in self.cells.iter().enumerate() {
            for (at, &from) in corners.iter().enumerate().take(if corners.len() == 2 { 1 } else { 4 }) {
                let to = corners[(at + 1) % corners.len()];
                edges.entry([from.min(to), from.max(to)]).or_default().push((cell, from < to));
            }
        }
        edges
    }

    /// Turns faces over so that those of each sheet agree with most of it, and returns how many it turned.
    pub fn orient(&mut self) -> usize {
        // Each face is here twice: as it is, and turned over.
        let (count, mut sides) = (self.cells.len(), UnionFind::new(2 * self.cells.len()));
        for faces in self.edges().into_values() {
            let [(a, first), (b, second)] = faces[..] else { continue };
            let turned = usize::from(first == second);
            (0..2).for_each(|side| sides.join(2 * a + side, 2 * b + (side ^ turned)));
        }
        let mut votes = vec![0; 2 * count];
        (0..count).for_each(|cell| votes[sides.root(2 * cell)] += 1);
        let mut rank = |side: usize| (votes[sides.root(side)], std::cmp::Reverse(sides.root(side)));
        let turned = Vec::from_iter((0..count).filter(|cell| rank(2 * cell) < rank(2 * cell + 1)));
        turned.iter().for_each(|&cell| self.cells[cell][1..].reverse());
        turned.len()
    }

    /// For each node, the lowest node that cells join it to.
    pub fn components(&self) -> Vec<usize> {
        let mut sets = UnionFind::new(self.nodes.len());
        self.cells.iter().for_each(|cell| cell.iter().for_each(|&node| sets.join(cell[0], node)));
        (0..self.nodes.len()).map(|node| sets.root(node)).collect()
    }
}

fn set(name: &str, nodes: impl IntoIterator<Item = usize>) -> NamedSet {
    NamedSet { name: name.into(), nodes: nodes.into_iter().collect(), ..NamedSet::default() }
}
