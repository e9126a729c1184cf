//! The closest point on the true faces of a solid.

use super::sphere::nearest;
use crate::{Bounds, Skin, Vec3};
use flexcone_mesh::{Face, FacePoint};
use nalgebra::Matrix3x2;

/// Enough for the Gauss-Newton method on any face that is near the point.
const ITERATIONS: usize = 8;

pub struct ClosestPoint {
    pub face: Face,
    pub on_face: FacePoint,
}

impl Skin {
    /// `None` if no triangle comes within `reach` of the `point`, along each axis.
    pub fn closest_point(&self, point: &Vec3, reach: f64) -> Option<ClosestPoint> {
        let triangles = self.tree().meeting(&Bounds::around([*point]).grown(reach)).into_iter();
        let each = triangles.map(|triangle| (triangle, nearest(point, &self.corners(triangle))));
        let distance = |&(triangle, (place, _)): &(usize, (Vec3, _))| ((point - place).norm(), triangle);
        let (triangle, (place, _)) =
            each.min_by(|a, b| distance(a).partial_cmp(&distance(b)).unwrap_or(std::cmp::Ordering::Equal))?;
        let face = self.face(self.parent(triangle));
        // The triangle's point is within the face, where the given one may not be.
        let natural = (0..ITERATIONS).fold([1.0 / 3.0; 2], |at, _| {
            let FacePoint { position, tangents, .. } = face.at(at);
            let slopes = Matrix3x2::from_columns(&tangents);
            let step = slopes.tr_mul(&slopes).try_inverse().unwrap_or_default() * slopes.tr_mul(&(place - position));
            [at[0] + step.x, at[1] + step.y]
        });
        Some(ClosestPoint { face: face.face, on_face: face.at(natural) })
    }
}

impl ClosestPoint {
    /// Those on the nodes of its face.
    pub fn weights(&self) -> impl Iterator<Item = (usize, f64)> + use<> {
        self.face.nodes().zip(self.on_face.shapes)
    }
}
