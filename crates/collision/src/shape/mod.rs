//! The shapes of bodies, at rest and at one instant.

pub mod bounds;
pub mod collider;
pub mod faces;
pub mod hull;
pub mod offset;
pub mod opposing;
pub mod polyhedron;
pub mod rest;
pub mod round;
pub mod skin;
pub mod surface;
mod tree;
pub mod triangles;
