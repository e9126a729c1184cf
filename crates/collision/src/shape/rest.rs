//! What self-contact knows of a surface at rest.

use super::opposing::Patches;
use super::triangles::inward_shifts;
use crate::shape::triangles::area_vector;
use crate::{Anchor, Bounds, Vec3};
use flexcone_mesh::Face;
use std::collections::BTreeMap;

/// A point is behind a surface where the way to it leans inwards by more than this sine.
const BEHIND: f64 = 0.25;
/// No flat face of a drawing lies along this direction.
const ASKEW: Vec3 = Vec3::new(0.356, 0.513, 0.781);

/// The surface at rest, which tells the two faces of one wall from two walls that meet.
#[derive(Debug)]
pub(crate) struct Rest {
    points: Vec<Vec3>,
    normals: Vec<Vec3>,
    components: Vec<usize>,
    /// The mean area of the triangles of each.
    coarseness: BTreeMap<usize, f64>,
    /// Four times volume over area, which no wall that could be crushed exceeds.
    pub girth: f64,
    patches: Patches,
}

impl Rest {
    pub fn new(points: &[Vec3], triangles: &[[usize; 3]], components: Vec<usize>, girth: f64) -> Self {
        let outward = |shift: &Vec3| -shift.try_normalize(0.0).unwrap_or_default();
        let normals = inward_shifts(points, triangles).iter().map(outward).collect();
        let mut sums = BTreeMap::<usize, [f64; 2]>::new();
        for triangle in triangles {
            let [area, count] = sums.entry(components[triangle[0]]).or_default();
            (*area, *count) = (*area + area_vector(&triangle.map(|node| points[node])).norm(), *count + 1.0);
        }
        let coarseness = sums.into_iter().map(|(piece, [area, count])| (piece, area / count)).collect();
        Self {
            points: points.to_vec(),
            normals,
            components,
            coarseness,
            girth,
            patches: Patches::new(points, triangles),
        }
    }

    /// The triangles that may touch, other than those with an ignored node.
    pub fn pairs(
        &self,
        triangles: &[[usize; 3]],
        positions: &[&[Vec3]],
        margin: f64,
        ignored: &dyn Fn(usize) -> bool,
    ) -> Vec<[usize; 2]> {
        let mut pairs = self.patches.opposing(triangles, positions, margin);
        pairs.retain(|pair| !pair.iter().flat_map(|&triangle| triangles[triangle]).any(ignored));
        pairs
    }

    /// Whether two points lie back to back across the material. Elements keep those apart, and a contact between them
    /// would hold a crushed wall inside out.
    pub fn across_a_wall(&self, [first, second]: &[Anchor; 2]) -> bool {
        let through = first.blend(&self.points) - second.blend(&self.points);
        let outward = |anchor: &Anchor| anchor.blend(&self.normals).try_normalize(0.0).unwrap_or_default();
        self.components[first.nodes[0]] == self.components[second.nodes[0]]
            && (1e-6 * self.girth..self.girth).contains(&through.norm())
            && through.dot(&outward(first)).min(-through.dot(&outward(second))) > BEHIND * through.norm()
    }

    /// Of two faces that meet, whether the first has the multipliers. Between two pieces of a mesh the finer has, and
    /// within one piece that which faced a fixed direction more, so that a contact's faces agree.
    pub fn is_slave(&self, faces: [&Face; 2]) -> bool {
        let rank = |face: &Face| {
            let piece = self.components[face.corners[0]];
            (self.coarseness[&piece], piece, face.placed(&self.points).area().normalize().dot(&ASKEW))
        };
        rank(faces[0]) < rank(faces[1])
    }

    /// Whether two sets of nodes are close at rest, in one piece of the mesh. Their cores may cut at a sharp rim.
    pub fn adjoin(&self, first: &[usize], second: &[usize], margin: f64) -> bool {
        let [a, b] = [first, second].map(|nodes| Bounds::around(nodes.iter().map(|&node| self.points[node])));
        self.components[first[0]] == self.components[second[0]] && a.grown(margin).meets(&b)
    }
}
