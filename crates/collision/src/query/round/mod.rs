//! Contact of cylinders and capsules.

mod bearing;
mod mesh;
mod pair;
mod parting;
mod rim;

pub(crate) use mesh::{cross_mesh, near_mesh};
pub(crate) use pair::{cross_round, near_round};
pub(crate) use parting::Convex;

pub use bearing::bearing;

use crate::shape::round::{FEET, LYING, Round, Spot, around, aside};
