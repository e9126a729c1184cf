//! Cylinders and capsules, as exact surfaces.

use crate::{Anchor, Bounds, Mat3, Part, Vec3};
use nalgebra::Rotation3;
use std::f64::consts::{FRAC_PI_2, TAU};

/// The sine within which a cap, or the line of a side, counts as lying on what it touches.
pub(crate) const LYING: f64 = 0.35;
/// The points of its rim that a cap stands on, besides the lowest.
pub(crate) const FEET: usize = 12;
/// A tilt, as a sine, that is too small to have a direction.
pub(crate) const UPRIGHT: f64 = 1e-9;
/// A normal this near to the radial one, as a sine, may be taken for it.
const ON_THE_MANTLE: f64 = 1e-2;

/// A feature of one body, its anchor and its place.
pub(crate) type Spot = (Part, Anchor, Vec3);

/// All points within `rounding` of a cylinder along the third of `axes`. A cylinder has no rounding, and a capsule
/// no radius.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Round {
    pub centre: Vec3,
    pub axes: Mat3,
    pub half_length: f64,
    pub radius: f64,
    pub rounding: f64,
}

impl Round {
    pub fn cylinder(radius: f64, length: f64) -> Self {
        Self { centre: Vec3::zeros(), axes: Mat3::identity(), half_length: length / 2.0, radius, rounding: 0.0 }
    }

    /// `length` is that between the centres of its ends.
    pub fn capsule(radius: f64, length: f64) -> Self {
        Self { rounding: radius, ..Self::cylinder(0.0, length) }
    }

    pub fn ball(centre: Vec3, radius: f64) -> Self {
        Self { centre, ..Self::capsule(radius, 0.0) }
    }

    pub fn axis(&self) -> Vec3 {
        self.axes.column(2).into()
    }

    pub(crate) fn has_rims(&self) -> bool {
        self.radius > 0.0
    }

    /// Four times volume over area for a cylinder, and the radius for a capsule.
    pub(crate) fn thickness(&self) -> f64 {
        4.0 * self.radius * self.half_length / (2.0 * self.half_length + self.radius) + self.rounding
    }

    /// How far it extends from its centre along a unit direction.
    pub(crate) fn extent(&self, direction: &Vec3) -> f64 {
        let local = self.axes.tr_mul(direction);
        self.half_length * local.z.abs() + self.radius * local.xy().norm() + self.rounding
    }

    pub(crate) fn bounds(&self) -> Bounds {
        let extents = Vec3::from_fn(|axis, _| self.extent(&Vec3::ith(axis, 1.0)));
        Bounds { min: self.centre - extents, max: self.centre + extents }
    }

    /// The unit vector across the axis that is nearest to `direction`.
    pub(crate) fn radial(&self, direction: &Vec3) -> Vec3 {
        let local = self.axes.tr_mul(direction);
        self.axes * Vec3::new(local.x, local.y, 0.0).try_normalize(0.0).unwrap_or_else(Vec3::x)
    }

    pub(crate) fn local(&self, point: &Vec3) -> Vec3 {
        self.axes.tr_mul(&(point - self.centre))
    }

    /// The centre of the end with this sign.
    pub(crate) fn end(&self, sign: f64) -> Vec3 {
        self.centre + self.axis() * (sign * self.half_length)
    }

    /// The point of the surface at `anchor`, where the normal is `outward`.
    pub(crate) fn point(&self, anchor: &Anchor, outward: &Vec3) -> Vec3 {
        let rolled = if anchor.rolls { self.radial(outward) * self.radius } else { Vec3::zeros() };
        self.centre + self.axes * Vec3::from(anchor.weights) + rolled + outward * self.rounding
    }

    /// The point at `station` along the axis that faces `outward`, however the body spins.
    pub(crate) fn rolling(&self, part: Part, station: f64, outward: &Vec3) -> Spot {
        let anchor = Anchor { weights: [0.0, 0.0, station], rolls: true, ..Anchor::default() };
        (part, anchor, self.point(&anchor, outward))
    }

    /// The point of a cap that is nearest to the `local` one. It turns with the body.
    pub(crate) fn on_cap(&self, part: Part, sign: f64, local: &Vec3) -> Spot {
        let across = local.xy().cap_magnitude(self.radius);
        let anchor = Anchor { weights: [across.x, across.y, sign * self.half_length], ..Anchor::default() };
        (part, anchor, self.point(&anchor, &Vec3::zeros()))
    }

    /// Whether a cap lies on a surface that is in the direction `outward`.
    pub(crate) fn stands(&self, outward: &Vec3) -> bool {
        self.has_rims() && self.axes.tr_mul(outward).xy().norm() < LYING
    }

    /// The points on which it would rest on a plane in the direction `down`.
    pub(crate) fn feet(&self, down: &Vec3) -> Vec<Spot> {
        let local = self.axes.tr_mul(down);
        if !self.stands(down) {
            let ends = [(0, -1.0), (1, 1.0)].into_iter().filter(|(_, sign)| sign * local.z > -LYING);
            return ends.map(|(end, sign)| self.rolling(Part::Vertex(end), sign * self.half_length, down)).collect();
        }
        let lowest = Vec3::new(local.x, local.y, 0.0).try_normalize(UPRIGHT);
        let around = (0..FEET).map(|foot| around(TAU * foot as f64 / FEET as f64));
        let first = if local.z > 0.0 { 2 } else { 3 + FEET };
        let foot =
            |(part, radial): (usize, Vec3)| self.on_cap(Part::Vertex(part), local.z.signum(), &(radial * self.radius));
        (first..).zip(around.chain(lowest)).map(foot).collect()
    }

    /// The point that faces `outward` and lies over `point` along that direction, or as near to that as it can.
    pub(crate) fn over(&self, part: Part, point: &Vec3, outward: &Vec3) -> Spot {
        let (local, direction) = (self.local(point), self.axes.tr_mul(outward));
        let sign = direction.z.signum();
        if self.stands(outward) {
            return self.on_cap(part, sign, &(local + direction * ((sign * self.half_length - local.z) / direction.z)));
        }
        let station = if direction.z.abs() < LYING {
            let from_line = self.local(&(point - self.rolling(part, 0.0, outward).2 + self.centre));
            (from_line.z - from_line.dot(&direction) * direction.z) / (1.0 - direction.z * direction.z)
        } else {
            sign * self.half_length
        };
        self.rolling(part, station.clamp(-self.half_length, self.half_length), outward)
    }

    /// Its normal at the point of its surface that is nearest to `point`.
    pub(crate) fn normal_towards(&self, point: &Vec3) -> Vec3 {
        let local = self.local(point);
        let (beyond_cap, beyond_side) = (local.z.abs() - self.half_length, local.xy().norm() - self.radius);
        let (cap, side) = (self.axis() * local.z.signum(), self.radial(&(point - self.centre)));
        let outside = (cap * beyond_cap.max(0.0) + side * beyond_side.max(0.0)).try_normalize(0.0);
        outside.unwrap_or(if self.has_rims() && beyond_cap > beyond_side { cap } else { side })
    }

    /// The same, unless it is a cylinder that touches with this `normal` at a rim.
    pub(crate) fn normal_off_the_rims(&self, point: &Vec3, normal: &Vec3) -> Option<Vec3> {
        match self.has_rims() {
            true => (normal.dot(&self.axis()).abs() < ON_THE_MANTLE).then(|| self.radial(&(point - self.centre))),
            false => Some(self.normal_towards(point)),
        }
    }

    /// The same with its surface moved inwards.
    pub(crate) fn core(&self, depth: f64) -> Self {
        match self.has_rims() {
            true => Self { radius: self.radius - depth, half_length: self.half_length - depth, ..*self },
            false => Self { rounding: self.rounding - depth, ..*self },
        }
    }

    /// Part of the way to `end`. Its spin about its own axis moves no surface, and is left out.
    pub(crate) fn towards(&self, end: &Self, time: f64) -> Self {
        let turn = Rotation3::rotation_between(&self.axis(), &self.axis().lerp(&end.axis(), time));
        let axes = turn.filter(|turn| turn.matrix().sum().is_finite()).map_or(self.axes, |turn| turn * self.axes);
        Self { centre: self.centre.lerp(&end.centre, time), axes, ..*self }
    }

    /// Points of its surface, and outward triangles between them. `sectors` is a multiple of four.
    pub fn facets(&self, sectors: usize) -> (Vec<Vec3>, Vec<[usize; 3]>) {
        let rings = if self.has_rims() { 1 } else { sectors / 4 };
        let ring = |sign: f64, ring: usize| {
            let (sin, cos) = (FRAC_PI_2 * ring as f64 / rings as f64).sin_cos();
            (self.radius + self.rounding * cos, sign * (self.half_length + self.rounding * sin))
        };
        let lower = (usize::from(self.half_length == 0.0)..rings).rev().map(|index| ring(-1.0, index));
        let profile: Vec<(f64, f64)> = lower.chain((0..rings).map(|index| ring(1.0, index))).collect();
        let mut points = [-1.0, 1.0].map(|sign| Vec3::z() * (sign * (self.half_length + self.rounding))).to_vec();
        let mut triangles = Vec::new();
        for (level, &(radius, height)) in profile.iter().enumerate() {
            for sector in 0..sectors {
                points.push(around(TAU * sector as f64 / sectors as f64) * radius + Vec3::z() * height);
                let [here, next] = [sector, (sector + 1) % sectors].map(|sector| 2 + level * sectors + sector);
                let above = if level + 1 == profile.len() { 1 } else { next + sectors };
                let below = if level == 0 { 0 } else { here - sectors };
                triangles.extend([[here, next, above], [next, here, below]]);
            }
        }
        (points.iter().map(|point| self.centre + self.axes * point).collect(), triangles)
    }
}

/// The unit vector at this angle about z.
pub(crate) fn around(angle: f64) -> Vec3 {
    Vec3::new(angle.cos(), angle.sin(), 0.0)
}

/// How far apart two points are across a unit direction.
pub(crate) fn aside(first: &Vec3, second: &Vec3, direction: &Vec3) -> f64 {
    (first - second).cross(direction).norm()
}
