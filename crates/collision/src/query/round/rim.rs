//! Where a circle comes nearest to a line.

use super::around;
use crate::Vec3;
use std::f64::consts::TAU;

const SAMPLES: usize = 16;

/// A line, in axes in which the circle is the unit circle about z.
pub(super) struct Line {
    pub point: Vec3,
    /// Of unit length.
    pub direction: Vec3,
}

impl Line {
    /// The first two derivatives of half the squared distance, by the angle on the circle.
    fn slopes(&self, angle: f64) -> (f64, f64) {
        let radial = around(angle);
        let tangent = Vec3::z().cross(&radial);
        let across = |vector: Vec3| vector - self.direction * self.direction.dot(&vector);
        let apart = across(radial - self.point);
        (apart.dot(&tangent), across(tangent).norm_squared() - apart.dot(&radial))
    }

    /// The angles at which the distance has a minimum. There are at most two.
    pub fn nearest_angles(&self) -> impl Iterator<Item = f64> {
        // The two minima of a short chord lie on either side of the line's foot, so a sample is put there.
        let foot = self.point - self.direction * self.direction.dot(&self.point);
        let middle = foot.y.atan2(foot.x);
        let angles = (0..SAMPLES).map(|sample| TAU * sample as f64 / SAMPLES as f64).skip(1);
        let angles: Vec<f64> = [-1e-3, 1e-3].into_iter().chain(angles).chain([TAU - 1e-3]).collect();
        let slopes: Vec<f64> = angles.iter().map(|angle| self.slopes(middle + angle).0).collect();
        let brackets = (1..angles.len()).filter(move |&at| slopes[at - 1] < 0.0 && slopes[at] >= 0.0);
        brackets.map(move |at| self.minimum_between(middle + angles[at - 1], middle + angles[at]))
    }

    /// The minimum within `range` of an angle, if there is one.
    pub fn minimum_near(&self, angle: f64, range: f64) -> Option<f64> {
        let (low, high) = (angle - range, angle + range);
        (self.slopes(low).0 < 0.0 && self.slopes(high).0 > 0.0).then(|| self.minimum_between(low, high))
    }

    /// Newton's method, kept within its bracket.
    fn minimum_between(&self, mut low: f64, mut high: f64) -> f64 {
        let mut angle = (low + high) / 2.0;
        for _ in 0..50 {
            let (slope, curvature) = self.slopes(angle);
            *(if slope < 0.0 { &mut low } else { &mut high }) = angle;
            let newton = angle - slope / curvature;
            if (newton - angle).abs() < 1e-13 {
                return newton;
            }
            angle = if low < newton && newton < high { newton } else { (low + high) / 2.0 };
        }
        angle
    }
}
