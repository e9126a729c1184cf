//! The true faces of a solid, for which the triangles of its surface only stand, and their Lagrange multipliers.

use crate::{Anchor, Vec3};
use flexcone_mesh::{Face, Mesh, Natural};
use flexcone_support::UnionFind;
use std::collections::BTreeMap;

/// Two faces belong to one smooth part of a surface if their normals at the edge between them exceed this cosine.
pub const SMOOTH_COSINE: f64 = 0.8;
/// The share of an edge's length by which rounding may bend it.
const ROUNDING: f64 = 1e-9;
/// The most corners of a face.
const CORNERS: usize = 4;

#[derive(Debug)]
struct Chord {
    face: usize,
    middle: Natural,
    /// From its middle to the true face, at rest.
    bulge: Vec3,
}

#[derive(Debug)]
pub struct Faces {
    /// In the order of their keys.
    pub list: Vec<Face>,
    /// The face of each triangle.
    pub(crate) parents: Vec<usize>,
    /// Of each face's corners. A corner has one for each smooth part around it, since each has its own traction.
    pub(crate) multipliers: Vec<[usize; CORNERS]>,
    /// The node of each multiplier.
    pub(crate) nodes: Vec<usize>,
    /// For each node, its own multipliers, or those at the ends of its edge.
    around: Vec<Vec<usize>>,
    /// The sides of the triangles of quadratic faces and of quadrilaterals, by their ends.
    chords: BTreeMap<[usize; 2], Chord>,
    /// The farthest that the triangles stand out of the true faces.
    pub(crate) concavity: f64,
    /// For each face, about how far it may lie from the smooth surface that was meshed.
    pub sags: Vec<f64>,
}

impl Faces {
    pub(crate) fn new(mesh: &Mesh, list: Vec<Face>) -> Self {
        let (mut sets, mut sags, mut sides) =
            (UnionFind::new(CORNERS * list.len()), vec![0.0_f64; list.len()], Vec::new());
        for (index, face) in list.iter().enumerate() {
            for (places, middle) in face.edges() {
                let mut ends = places.map(|place| (face.corners[place], CORNERS * index + place));
                ends.sort_unstable();
                let normal = face.placed(&mesh.nodes).at(middle).area().normalize();
                sides.push((ends.map(|end| end.0), ends.map(|end| end.1), normal));
            }
        }
        sides.sort_by_key(|side| side.0);
        for around in sides.chunk_by(|a, b| a.0 == b.0) {
            let [(_, first, normal), (_, second, other)] = around else { continue };
            if normal.dot(other) > SMOOTH_COSINE {
                (0..2).for_each(|end| sets.join(first[end], second[end]));
                // A chord of the length l, which turns by φ from one to the next, lies lφ/8 within its arc.
                for face in [first[0] / CORNERS, second[0] / CORNERS] {
                    let ends = list[face].edges().map(|(ends, _)| ends.map(|end| mesh.nodes[list[face].corners[end]]));
                    let longest = ends.map(|[a, b]| (a - b).norm()).fold(0.0, f64::max);
                    sags[face] = sags[face].max(longest * (normal - other).norm() / 8.0);
                }
            }
        }
        let (mut multipliers, mut nodes) = (vec![[0; CORNERS]; list.len()], Vec::new());
        for corner in (0..CORNERS * list.len()).filter(|corner| corner % CORNERS < list[corner / CORNERS].corners.len())
        {
            let root = sets.root(corner);
            multipliers[corner / CORNERS][corner % CORNERS] =
                if root == corner { nodes.len() } else { multipliers[root / CORNERS][root % CORNERS] };
            nodes.extend((root == corner).then_some(list[corner / CORNERS].corners[corner % CORNERS]));
        }
        let (around, chords) = (vec![Vec::new(); mesh.nodes.len()], BTreeMap::new());
        let parents = list.iter().enumerate().flat_map(|(index, face)| vec![index; face.facets().len()]).collect();
        let mut faces = Self { list, parents, multipliers, nodes, around, chords, concavity: 0.0, sags };
        (0..faces.list.len()).for_each(|face| faces.note(face, &mesh.nodes));
        faces
    }

    /// Enters a face in `around` and `chords`.
    fn note(&mut self, index: usize, points: &[Vec3]) {
        let (face, multipliers) = (self.list[index], self.multipliers[index]);
        let corners = (0..face.corners.len()).map(|place| (face.corners[place], [place; 2]));
        for (node, ends) in corners.chain(face.midsides.into_iter().flatten().zip(face.edges().map(|edge| edge.0))) {
            for multiplier in ends.map(|end| multipliers[end]) {
                if !self.around[node].contains(&multiplier) {
                    self.around[node].push(multiplier);
                }
            }
        }
        let mut placed = face.placed(points);
        placed.is_curved = face.midsides.is_some();
        let may_bulge = placed.is_curved || face.is_quadrilateral();
        for (nodes, (places, corners)) in face.facets().into_iter().zip(placed.facets()).filter(|_| may_bulge) {
            for [from, to] in [[0, 1], [1, 2], [2, 0]] {
                let middle = placed.natural([0, 1].map(|axis| (places[from][axis] + places[to][axis]) / 2.0)).0;
                let (point, length) = (placed.at(middle), (corners[from] - corners[to]).norm());
                let bulge = point.position - (corners[from] + corners[to]) / 2.0;
                let bulge = if bulge.norm() > ROUNDING * length { bulge } else { Vec3::zeros() };
                self.chords.insert(
                    [nodes[from].min(nodes[to]), nodes[from].max(nodes[to])],
                    Chord { face: index, middle, bulge },
                );
                // In the middle of a triangle, its three sides add up to 4/3 of one.
                self.concavity = self.concavity.max(-4.0 / 3.0 * bulge.dot(&point.area().normalize()));
            }
        }
    }

    /// From a point of a triangle to that of the true face, in the body's axes: at rest, and with the nodes at `points`.
    pub fn bulges(&self, Anchor { nodes, weights, .. }: &Anchor, points: &[Vec3]) -> [Vec3; 2] {
        let mut sums = [Vec3::zeros(); 2];
        for [from, to] in [[0, 1], [1, 2], [2, 0]].into_iter().filter(|&[from, to]| weights[from] * weights[to] != 0.0)
        {
            let (ends @ [a, b], share) =
                ([nodes[from].min(nodes[to]), nodes[from].max(nodes[to])], 4.0 * weights[from] * weights[to]);
            if let Some(Chord { face, middle, bulge }) = self.chords.get(&ends) {
                let now = self.list[*face].placed(points).at(*middle).position - (points[a] + points[b]) / 2.0;
                sums = [sums[0] + bulge * share, sums[1] + now * share];
            }
        }
        sums
    }

    /// The multipliers that bear the traction near a point. Some may come twice.
    pub fn multipliers_near(&self, anchor: &Anchor) -> impl Iterator<Item = usize> {
        anchor.terms().flat_map(|(node, _)| &self.around[node]).copied()
    }
}
