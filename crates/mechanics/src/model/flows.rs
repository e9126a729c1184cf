//! Sources and sinks, and the parts of space that bodies fill, enter or leave.

use crate::Vec3;
use flexcone_collision::Bounds;
use flexcone_spec as spec;
use nalgebra::{Quaternion, UnitQuaternion};
use std::f64::consts::TAU;

#[derive(Clone, Debug)]
pub struct Flow {
    pub name: String,
    pub zone: Zone,
    /// Those that may pass it, in rising order.
    pub bodies: Vec<usize>,
    pub open: [f64; 2],
    /// A sink has none.
    pub source: Option<Source>,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub rate: f64,
    pub velocity: Vec3,
}

/// A box or an upright cylinder, in world coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Zone {
    pub min: Vec3,
    pub max: Vec3,
    /// That of a cylinder, which fits the box.
    radius: Option<f64>,
}

impl From<spec::Zone> for Zone {
    fn from(zone: spec::Zone) -> Self {
        match zone {
            spec::Zone::Box { min, max } => Self { min: min.into(), max: max.into(), radius: None },
            spec::Zone::Cylinder { base, radius, height } => {
                let (base, across) = (Vec3::from(base), Vec3::new(radius, radius, 0.0));
                Self { min: base - across, max: base + across + Vec3::z() * height, radius: Some(radius) }
            }
        }
    }
}

impl Zone {
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.min, max: self.max }
    }

    /// Whether a point is inside by `margin` or more.
    pub fn holds(&self, point: &Vec3, margin: f64) -> bool {
        let within = |radius: f64| (point - (self.min + self.max) / 2.0).xy().norm() <= radius - margin;
        self.min.add_scalar(margin) <= *point
            && *point <= self.max.add_scalar(-margin)
            && self.radius.is_none_or(within)
    }

    /// Whether the segment between two points meets it. It is clipped to the box, axis by axis.
    pub fn meets(&self, [from, to]: [Vec3; 2]) -> bool {
        let (way, mut shares) = (to - from, [0.0_f64, 1.0]);
        for axis in 0..3 {
            if from[axis].max(to[axis]) < self.min[axis] || from[axis].min(to[axis]) > self.max[axis] {
                return false;
            } else if way[axis] != 0.0 {
                let [low, high] = [self.min, self.max].map(|side| (side[axis] - from[axis]) / way[axis]);
                shares = [shares[0].max(low.min(high)), shares[1].min(low.max(high))];
            }
        }
        let (offset, across) = ((from - (self.min + self.max) / 2.0).xy(), way.xy());
        let nearest = (-offset.dot(&across) / across.norm_squared()).max(shares[0]).min(shares[1]);
        shares[0] <= shares[1] && self.radius.is_none_or(|radius| (offset + across * nearest).norm() <= radius)
    }

    /// One that is inside by `margin`, each as likely as any other.
    pub fn random_point(&self, margin: f64, rng: &mut fastrand::Rng) -> Vec3 {
        let mut offset = ((self.max - self.min) / 2.0).map(|half| (half - margin) * (2.0 * rng.f64() - 1.0));
        if let Some(radius) = self.radius {
            let (distance, (sin, cos)) = ((radius - margin) * rng.f64().sqrt(), (TAU * rng.f64()).sin_cos());
            (offset.x, offset.y) = (distance * cos, distance * sin);
        }
        (self.min + self.max) / 2.0 + offset
    }
}

/// Each rotation is as likely as any other (Shoemake, 1992).
pub fn random_turn(rng: &mut fastrand::Rng) -> UnitQuaternion<f64> {
    let (share, [(a, b), (c, d)]) = (rng.f64(), [(); 2].map(|()| (TAU * rng.f64()).sin_cos()));
    let (first, second) = (share.sqrt(), (1.0 - share).sqrt());
    UnitQuaternion::new_normalize(Quaternion::new(first * a, first * b, second * c, second * d))
}
