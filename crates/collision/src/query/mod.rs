//! The narrow phase, and continuous collision detection (CCD).

mod buried;
pub mod ccd;
pub mod closest;
mod cubic;
mod features;
mod meshes;
pub mod mortar;
pub mod offset;
mod overlap;
pub mod proximity;
pub mod round;
pub mod self_contact;
mod separating_axis;
mod sphere;
