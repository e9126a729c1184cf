//! A body's boundary in world axes at one instant.

use crate::{Anchor, Bounds, Contact, Skin, Vec3};

#[derive(Debug)]
pub enum Collider {
    /// A half-space, which does not move; the normal points out of it.
    Plane {
        point: Vec3,
        normal: Vec3,
    },
    Sphere {
        centre: Vec3,
        radius: f64,
    },
    Mesh(Skin),
}

impl Collider {
    /// The length that contact tolerances are fractions of.
    pub fn thickness(&self) -> f64 {
        match self {
            Self::Plane { .. } => f64::INFINITY,
            Self::Sphere { radius, .. } => *radius,
            Self::Mesh(skin) => skin.surface.thickness(),
        }
    }

    /// A plane has none.
    pub fn bounds(&self) -> Option<Bounds> {
        match self {
            Self::Plane { .. } => None,
            Self::Sphere { centre, radius } => Some(Bounds::around([*centre]).grown(*radius)),
            Self::Mesh(skin) => Some(skin.bounds),
        }
    }

    /// The point of the boundary at `anchor`, or on a sphere the one whose normal is `outward`.
    pub fn point(&self, anchor: &Anchor, outward: &Vec3) -> Vec3 {
        match self {
            Self::Plane { point, .. } => *point,
            Self::Sphere { centre, radius } => centre + outward * *radius,
            Self::Mesh(skin) => anchor.blend(&skin.points),
        }
    }

    /// The gap of a contact that was found at another instant, along its own normal.
    pub fn gap(pair: [&Self; 2], contact: &Contact) -> f64 {
        let [first, second] = &contact.anchors;
        contact.normal.dot(&(pair[0].point(first, &-contact.normal) - pair[1].point(second, &contact.normal)))
    }
}
