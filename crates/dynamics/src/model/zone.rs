//! A part of space that bodies fill, enter or leave.

use super::faults::Checker;
use crate::Vec3;
use flexcone_geometry::Bounds;
use nalgebra::{Quaternion, UnitQuaternion};
use std::f64::consts::TAU;

/// A box or an upright cylinder, in world coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Zone {
    min: Vec3,
    max: Vec3,
    /// That of a cylinder, which fits the box.
    radius: Option<f64>,
}

impl Zone {
    /// A box between two corners.
    pub fn cuboid(min: [f64; 3], max: [f64; 3]) -> Self {
        Self { min: min.into(), max: max.into(), radius: None }
    }

    /// A cylinder that rises along z from the centre of its `base`.
    pub fn cylinder(base: [f64; 3], radius: f64, height: f64) -> Self {
        let base = Vec3::from(base);
        Self {
            min: base - Vec3::new(radius, radius, 0.0),
            max: base + Vec3::new(radius, radius, height),
            radius: Some(radius),
        }
    }

    /// It must have room for a ball of the radius `margin`.
    pub(super) fn check(&self, check: &mut Checker, margin: f64) {
        let size = self.max - self.min;
        if !(self.min.iter().chain(&self.max).all(|part| part.abs() < 1e100) && size.min() > 0.0) {
            check.fault(
                "region",
                "must be finite, with `max` above `min`, or with a `radius` and a `height` above zero",
            );
        } else if size.min() < 2.0 * margin {
            let cause = format!("is {:.3e} across, and the largest body may need {:.3e}", size.min(), 2.0 * margin);
            check.fault("region", format!("{cause}; make it larger"));
        }
    }

    pub(crate) fn bounds(&self) -> Bounds {
        Bounds { min: self.min, max: self.max }
    }

    /// Whether a point is inside by `margin` or more.
    pub(crate) fn holds(&self, point: &Vec3, margin: f64) -> bool {
        let within = |radius: f64| (point - (self.min + self.max) / 2.0).xy().norm() <= radius - margin;
        self.min.add_scalar(margin) <= *point
            && *point <= self.max.add_scalar(-margin)
            && self.radius.is_none_or(within)
    }

    /// One that is inside by `margin`, each as likely as any other.
    pub(crate) fn random_point(&self, margin: f64, rng: &mut fastrand::Rng) -> Vec3 {
        let mut offset = ((self.max - self.min) / 2.0).map(|half| (half - margin) * (2.0 * rng.f64() - 1.0));
        if let Some(radius) = self.radius {
            let (distance, (sin, cos)) = ((radius - margin) * rng.f64().sqrt(), (TAU * rng.f64()).sin_cos());
            (offset.x, offset.y) = (distance * cos, distance * sin);
        }
        (self.min + self.max) / 2.0 + offset
    }
}

/// Each rotation is as likely as any other (Shoemake, 1992).
pub(crate) fn random_turn(rng: &mut fastrand::Rng) -> UnitQuaternion<f64> {
    let (share, [(a, b), (c, d)]) = (rng.f64(), [(); 2].map(|()| (TAU * rng.f64()).sin_cos()));
    let (first, second) = (share.sqrt(), (1.0 - share).sqrt());
    UnitQuaternion::new_normalize(Quaternion::new(first * a, first * b, second * c, second * d))
}
