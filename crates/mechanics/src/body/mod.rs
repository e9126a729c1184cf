//! One body, rigid or solid, in a floating frame.
//!
//! A material point is at x = c + R (X + u) and has the velocity V + R (ω × r + w), with r = X + u. The frame follows
//! the mean motion: the elastic velocity w carries no momentum. A rigid body is the case with no u and no w.
//!
//! A step's unknowns are the list (V, ω, w₀, w₁, …) in the axes in which its impulses act. Stiffness acts on w
//! alone, so the mass of a small, stiff body is not lost to rounding beside it. `restraint` tells how supports
//! change this.

mod attachment;
mod balance;
mod bodies;
mod bracing;
mod ending;
mod energy;
mod flight;
mod forces;
mod form;
mod holding;
mod instants;
mod loads;
mod matrix;
mod motion;
mod past;
mod pose;
mod restraint;
mod rotation;
mod unstrained;

pub use attachment::{Attachment, Site};
pub use balance::Balance;
pub use bodies::{Bodies, Catalogue, Instance};
pub use energy::Exchange;
pub use flight::Flight;
pub use form::{Form, Solid};
pub use holding::SupportMotion;
pub use instants::{Instants, Setting};
pub use loads::Applied;
pub use matrix::{Assembly, rigid_block};
pub use motion::Motion;
pub use past::Past;
pub use pose::{BodyState, Configuration, Pose};
pub use restraint::Restraint;

/// The places of V, ω and the first w among a body's unknowns.
pub const LINEAR: usize = 0;
pub const ANGULAR: usize = 1;
pub const NODES: usize = 2;

#[cfg(test)]
pub(crate) mod tests;
