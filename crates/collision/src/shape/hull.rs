//! The faces and creases of a rigid convex polyhedron with few faces, such as a brick.

use super::triangles::{Edge, area_vector};
use crate::Vec3;

/// Beyond this many triangles, a hierarchy is quicker than trying every face.
const MOST_TRIANGLES: usize = 64;

#[derive(Debug)]
pub(crate) struct Hull {
    pub vertices: Vec<usize>,
    pub faces: Vec<Polygon>,
    /// Each crease, and the faces on its two sides.
    pub creases: Vec<(usize, [usize; 2])>,
}

#[derive(Debug, Default)]
pub(crate) struct Polygon {
    pub triangles: Vec<usize>,
    pub vertices: Vec<usize>,
}

impl Hull {
    /// `None` unless the convex surface is small.
    pub fn new(triangles: &[[usize; 3]], edges: &[Edge], vertices: Vec<usize>, nodes: &[Vec3]) -> Option<Self> {
        let triangles = Some(triangles).filter(|all| all.len() <= MOST_TRIANGLES)?;
        let (mut faces, mut normals) = (Vec::<Polygon>::new(), Vec::<Vec3>::new());
        for (triangle, corners) in triangles.iter().enumerate() {
            let normal = area_vector(&corners.map(|node| nodes[node])).try_normalize(0.0)?;
            let face = normals.iter().position(|other| (other - normal).norm() < 1e-5).unwrap_or_else(|| {
                normals.push(normal);
                faces.push(Polygon::default());
                faces.len() - 1
            });
            faces[face].triangles.push(triangle);
            faces[face].vertices.extend(corners);
        }
        let sides = |edge: usize| {
            let holds = |&face: &usize| edges[edge].ends.iter().all(|end| faces[face].vertices.contains(end));
            Some((edge, (0..faces.len()).filter(holds).collect::<Vec<_>>().try_into().ok()?))
        };
        let creases = (0..edges.len()).filter(|&edge| edges[edge].crease).map(sides).collect::<Option<_>>()?;
        Some(Self { vertices, faces, creases })
    }

    pub fn normals(&self, corners: impl Fn(usize) -> [Vec3; 3]) -> Box<[Vec3]> {
        self.faces.iter().map(|face| area_vector(&corners(face.triangles[0])).normalize()).collect()
    }
}
