//! The plane that best parts two convex things, and the moment at which a motion leaves none.

use super::Round;
use crate::Vec3;
use crate::shape::bounds::{from_parry, to_parry};
use parry3d_f64::math::{Pose, Vector};
use parry3d_f64::query::details::contact_support_map_support_map;
use parry3d_f64::shape::SupportMap;

const MOST_ADVANCES: usize = 64;

pub(crate) trait Convex {
    /// Its farthest point along a unit direction.
    fn support(&self, direction: &Vec3) -> Vec3;

    /// How far its extents may rise above a straight line in time, on its way to `end`.
    fn bulge(&self, end: &Self) -> f64;
}

impl Convex for Round {
    fn support(&self, direction: &Vec3) -> Vec3 {
        self.end(self.axis().dot(direction).signum()) + self.radial(direction) * self.radius + direction * self.rounding
    }

    fn bulge(&self, end: &Self) -> f64 {
        (self.half_length + self.radius) * (end.axis() - self.axis()).norm_squared() / 8.0
    }
}

impl Convex for [Vec3; 3] {
    fn support(&self, direction: &Vec3) -> Vec3 {
        self.iter().fold(self[0], |best, corner| if (corner - best).dot(direction) > 0.0 { *corner } else { best })
    }

    fn bulge(&self, _: &Self) -> f64 {
        0.0
    }
}

/// The distance by which `first` clears `second` along the unit `normal`.
pub(super) fn separation(first: &Round, second: &impl Convex, normal: &Vec3) -> f64 {
    normal.dot(&(first.centre - second.support(normal))) - first.extent(normal)
}

/// Moved and scaled to unit size, because parry's tolerances are absolute.
struct Scaled<'a> {
    convex: &'a dyn Fn(&Vec3) -> Vec3,
    origin: Vec3,
    scale: f64,
}

impl SupportMap for Scaled<'_> {
    fn local_support_point(&self, direction: Vector) -> Vector {
        let direction = from_parry(direction).try_normalize(0.0).unwrap_or_else(Vec3::x);
        to_parry(&(((self.convex)(&direction) - self.origin) / self.scale))
    }
}

/// The direction of greatest separation, by GJK or in overlap by EPA, and a point between the two there.
pub(super) fn nearest(first: &Round, second: &impl Convex) -> Option<(Vec3, Vec3)> {
    let (origin, scale) = (first.centre, first.half_length + first.radius + first.rounding);
    let one = Scaled { convex: &|direction| first.support(direction), origin, scale };
    let other = Scaled { convex: &|direction| second.support(direction), origin, scale };
    let found = contact_support_map_support_map(&Pose::IDENTITY, &one, &other, f64::MAX)?;
    let normal = from_parry(found.normal2).try_normalize(0.0).filter(|normal| normal.sum().is_finite())?;
    Some((normal, origin + from_parry(found.point1 + found.point2) * (scale / 2.0)))
}

/// The best of some unit directions, with its separation.
pub(super) fn best(first: &Round, second: &impl Convex, normals: impl IntoIterator<Item = Vec3>) -> (Vec3, f64) {
    let measured = normals.into_iter().map(|normal| (normal, separation(first, second, &normal)));
    measured.fold((Vec3::z(), f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best })
}

/// The time from 0 to 1 at which two things first come within `margin`, by conservative advancement.
/// `parting` gives a unit direction that parts them well.
pub(super) fn arrival<C: Convex>(
    at: impl Fn(f64) -> (Round, C),
    parting: impl Fn(&Round, &C) -> Vec3,
    margin: f64,
) -> Option<f64> {
    let (last, mut time) = (at(1.0), 0.0);
    for _ in 0..MOST_ADVANCES {
        let (first, second) = at(time);
        let normal = parting(&first, &second);
        let now = separation(&first, &second, &normal);
        if now <= margin {
            break;
        }
        // The separation stays above its chord, less a parabola whose height is the bulge.
        let fall = now - separation(&last.0, &last.1, &normal) + 4.0 * (first.bulge(&last.0) + second.bulge(&last.1));
        if fall <= now {
            return None;
        }
        time += (1.0 - time) * now / fall;
    }
    Some(time)
}
