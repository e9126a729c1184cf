//! The shapes of rigid bodies, in their own axes.

use crate::{Mat3, Vec3};
use std::f64::consts::PI;

/// A primitive about its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A half-space; the normal points out of the solid side.
    Plane {
        normal: Vec3,
    },
    Sphere {
        radius: f64,
    },
    Cuboid {
        size: Vec3,
    },
}

impl Shape {
    pub fn volume(&self) -> f64 {
        match self {
            Self::Plane { .. } => f64::INFINITY,
            Self::Sphere { radius } => 4.0 / 3.0 * PI * radius.powi(3),
            Self::Cuboid { size } => size.product(),
        }
    }

    /// The inertia about the origin for a unit mass, spread evenly.
    pub fn unit_inertia(&self) -> Mat3 {
        Mat3::from_diagonal(&match self {
            Self::Plane { .. } => Vec3::repeat(f64::INFINITY),
            Self::Sphere { radius } => Vec3::repeat(0.4 * radius * radius),
            Self::Cuboid { size } => size.map(|side| (size.norm_squared() - side * side) / 12.0),
        })
    }
}
