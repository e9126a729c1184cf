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
mod bracing;
mod carried;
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

pub(crate) use attachment::{Attachment, Site};
pub(crate) use balance::Balance;
pub(crate) use carried::Carried;
pub(crate) use energy::Exchange;
pub(crate) use flight::Flight;
pub(crate) use form::{Form, Solid};
pub(crate) use instants::Instants;
pub(crate) use loads::Applied;
pub(crate) use matrix::{Assembly, rigid_block};
pub(crate) use motion::{Motion, Setting};
pub(crate) use past::Past;
pub(crate) use pose::{BodyState, Configuration, Pose};
pub(crate) use restraint::Restraint;

/// The places of V, ω and the first w among a body's unknowns.
pub(crate) const LINEAR: usize = 0;
pub(crate) const ANGULAR: usize = 1;
pub(crate) const NODES: usize = 2;
