//! The faces of cells. All that contact knows of their shape is here.

use flexcone_support::Vec3;

/// The most nodes that a face has.
pub const FACE_NODES: usize = 6;

/// One value for each node of a face, the corners first, and then zeros.
pub type Nodal = [f64; FACE_NODES];

/// A place on a face, in its natural coordinates.
pub type Natural = [f64; 2];

const PLACES: [Natural; FACE_NODES] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.5, 0.0], [0.5, 0.5], [0.0, 0.5]];
/// Flat triangles through the corners, and through all nodes.
const WHOLE: &[[usize; 3]] = &[[0, 1, 2]];
const FACETS: &[[usize; 3]] = &[[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]];
/// An edge is straight if its midside node is within this share of its length from its middle.
const STRAIGHT: f64 = 1e-3;

/// A face of a cell, pointing out of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face {
    pub corners: [usize; 3],
    /// The node after each corner.
    pub midsides: Option<[usize; 3]>,
}

impl Face {
    pub const CENTRE: Natural = [1.0 / 3.0; 2];

    pub fn nodes(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        self.corners.into_iter().chain(self.midsides.into_iter().flatten())
    }

    /// The same for any winding.
    pub fn key(mut corners: [usize; 3]) -> [usize; 3] {
        corners.sort_unstable();
        corners
    }

    /// The places of each edge's two corners among the nodes, and the place of its middle on the face.
    pub fn edges(&self) -> impl Iterator<Item = ([usize; 2], Natural)> + use<> {
        (0..3).map(|from| ([from, (from + 1) % 3], PLACES[3 + from]))
    }

    /// Flat triangles through all its nodes.
    pub fn facets(&self) -> Vec<[usize; 3]> {
        let nodes: Vec<usize> = self.nodes().collect();
        let facets = if self.midsides.is_some() { FACETS } else { WHOLE };
        facets.iter().map(|facet| facet.map(|place| nodes[place])).collect()
    }

    /// The shape functions of its corners alone.
    #[inline]
    pub fn corner_shapes(&self, [u, v]: Natural) -> Nodal {
        [1.0 - u - v, u, v, 0.0, 0.0, 0.0]
    }

    /// Bernstein's polynomials, which span the same functions as its shapes and are nowhere negative.
    pub fn bernstein(&self, at: Natural) -> Nodal {
        let linear @ [a, b, c, ..] = self.corner_shapes(at);
        self.midsides.map_or(linear, |_| [a * a, b * b, c * c, 2.0 * a * b, 2.0 * b * c, 2.0 * c * a])
    }

    /// With its nodes at these of the `points`.
    #[inline]
    pub fn placed(&self, points: &[Vec3]) -> PlacedFace {
        let (origin, mut arms) = (points[self.corners[0]], [Vec3::zeros(); FACE_NODES]);
        self.nodes().zip(&mut arms).for_each(|(node, arm)| *arm = points[node] - origin);
        let bends = |([from, to], _): ([usize; 2], _)| {
            let off = arms[3 + from] - (arms[from] + arms[to]) / 2.0;
            off.norm_squared() > STRAIGHT * STRAIGHT * (arms[to] - arms[from]).norm_squared()
        };
        PlacedFace { face: *self, is_curved: self.midsides.is_some() && self.edges().any(bends), origin, arms }
    }
}

/// A face in space.
#[derive(Clone, Copy, Debug)]
pub struct PlacedFace {
    pub face: Face,
    pub is_curved: bool,
    origin: Vec3,
    /// From there to each node, which keeps the digits of a small face far away.
    arms: [Vec3; FACE_NODES],
}

/// A point of such a face.
pub struct FacePoint {
    pub shapes: Nodal,
    pub position: Vec3,
    /// The derivatives of the position by the natural coordinates.
    pub tangents: [Vec3; 2],
}

impl FacePoint {
    /// The outward normal, times the area for each unit of natural area.
    #[inline]
    pub fn area(&self) -> Vec3 {
        self.tangents[0].cross(&self.tangents[1])
    }
}

impl PlacedFace {
    #[inline]
    pub fn at(&self, at: Natural) -> FacePoint {
        let (linear @ [a, b, c, ..], x) = (self.face.corner_shapes(at), &self.arms);
        if self.face.midsides.is_none() {
            return FacePoint { shapes: linear, position: self.origin + (x[1] * b + x[2] * c), tangents: [x[1], x[2]] };
        }
        let corner = |share: f64| share * (2.0 * share - 1.0);
        let shapes = [corner(a), corner(b), corner(c), 4.0 * a * b, 4.0 * b * c, 4.0 * c * a];
        let tangents = [
            x[1] * (4.0 * b - 1.0) + (x[3] * (a - b) + (x[4] - x[5]) * c) * 4.0,
            x[2] * (4.0 * c - 1.0) + (x[5] * (a - c) + (x[4] - x[3]) * b) * 4.0,
        ];
        let arm: Vec3 = x.iter().zip(shapes).skip(1).map(|(arm, shape)| arm * shape).sum();
        FacePoint { shapes, position: self.origin + arm, tangents }
    }

    /// The fewest flat triangles that stand for it, by the natural coordinates and the positions of their corners.
    #[inline]
    pub fn facets(&self) -> impl Iterator<Item = ([Natural; 3], [Vec3; 3])> {
        let corners = |facet: &[usize; 3]| (facet.map(|at| PLACES[at]), facet.map(|at| self.origin + self.arms[at]));
        (if self.is_curved { FACETS } else { WHOLE }).iter().map(corners)
    }

    /// The mean outward normal times the area.
    #[inline]
    pub fn area(&self) -> Vec3 {
        self.at(Face::CENTRE).area() / 2.0
    }
}
