//! Frictionless problems as the active-set methods see them: normal impulses bounded by zero, and bilateral ones free.

use crate::scaled::Scaled;
use crate::{Set, Vec3};

/// One for each unknown that is off its bound, and zero for the rest.
pub(super) fn free_mask(scaled: &Scaled, r: &[Vec3]) -> Vec<Vec3> {
    let mask = |(r, set): (&Vec3, &Set)| match set {
        Set::Bilateral => Vec3::repeat(1.0),
        _ => Vec3::x() * f64::from(r.x > 0.0),
    };
    r.iter().zip(&scaled.posed.sets).map(mask).collect()
}

pub(super) fn masked(values: &[Vec3], mask: &[Vec3]) -> Vec<Vec3> {
    values.iter().zip(mask).map(|(value, mask)| value.component_mul(mask)).collect()
}

/// The part of the gradient that would lift unknowns off their bounds.
pub(super) fn releasing(gradient: &[Vec3], mask: &[Vec3]) -> Vec<Vec3> {
    gradient.iter().zip(mask).map(|(gradient, mask)| Vec3::x() * ((1.0 - mask.x) * gradient.x.min(0.0))).collect()
}
