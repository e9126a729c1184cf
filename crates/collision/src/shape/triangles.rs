//! Edges, areas, normals and volume of closed lists of triangles.

use crate::{Mat3, Vec3};

/// An edge, and the third corners of the triangles on its left and right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub ends: [usize; 2],
    pub wings: [usize; 2],
    /// Whether it is convex at rest. Other edges can only touch after the body has bent.
    pub crease: bool,
}

/// The outward normal times twice the area.
pub(crate) fn area_vector([a, b, c]: &[Vec3; 3]) -> Vec3 {
    (b - a).cross(&(c - a))
}

/// For each vertex, the shift that lowers all its faces by about one.
pub(crate) fn inward_shifts(points: &[Vec3], triangles: &[[usize; 3]]) -> Vec<Vec3> {
    let mut sums = vec![(Mat3::zeros(), Vec3::zeros()); points.len()];
    for triangle in triangles {
        let normal = area_vector(&triangle.map(|node| points[node])).try_normalize(0.0).unwrap_or_default();
        // The ridge term keeps the shift finite on flat faces and at spikes.
        let weight = normal * normal.transpose() + Mat3::identity() * 0.02;
        for &node in triangle {
            sums[node].0 += weight;
            sums[node].1 -= normal;
        }
    }
    sums.iter().map(|(matrix, rhs)| matrix.try_inverse().unwrap_or_default() * rhs).collect()
}

/// Of a closed surface; negative if it is inside out.
pub(crate) fn volume(points: &[Vec3], triangles: &[[usize; 3]]) -> f64 {
    let cone = |triangle: &[usize; 3]| {
        let [a, b, c] = triangle.map(|node| points[node] - points[triangles[0][0]]);
        a.cross(&b).dot(&c) / 6.0
    };
    triangles.iter().map(cone).sum()
}
