//! One body, rigid or solid, in a floating frame. Beams and shells count as solids.
//!
//! A material point is at x = c + R (X + u) and has the velocity V + R (ω × r + w), with r = X + u. The frame follows
//! the mean motion: the elastic velocity w carries no momentum. A rigid body is the case with no u and no w.
//!
//! A step's unknowns are the list (V, ω, w₀, w₁, …) in the axes in which its impulses act. Stiffness acts on w
//! alone, so the mass of a small, stiff body is not lost to rounding beside it. `restraint` tells how supports
//! change this.

mod attachment;
mod bodies;
mod def;
mod dirichlet;
mod dirichlet_step;
mod distributed;
mod ending;
mod energy;
mod equilibrium;
mod forces;
mod free_rigid;
mod geometric_stiffness;
mod history;
mod initial;
mod linear_spring;
mod linearization;
mod loads;
mod mass_scaling;
mod matrix;
mod motion;
mod rocking;
mod rotation;
mod state;
mod structure;
mod support;
mod unstrained;
mod yielding;

pub use attachment::{Attachment, MaterialPoint};
pub use bodies::{Bodies, Body, Labels};
pub use def::{BodyDef, InitialStrains, Preload, Solid};
pub use dirichlet::Dirichlet;
pub use dirichlet_step::Reactions;
pub use distributed::{Distributed, Measure, Pressure};
pub use energy::Exchange;
pub use equilibrium::Equilibrium;
pub use free_rigid::FreeRigid;
pub use history::StepHistory;
pub use linear_spring::{LinearSpring, NUDGE, Twelve};
pub use linearization::{Linearization, Setting};
pub use loads::Load;
pub(crate) use loads::axial_stiffness;
pub use matrix::{Assembler, rigid_block};
pub use motion::Motion;
pub use rocking::Rocking;
pub(crate) use rotation::nearest_rotation;
pub use state::{BodyState, CachedState, DeformedShape};
pub use support::{HeldNode, Support};

/// The places of V, ω and the first w among a body's unknowns.
pub const LINEAR: usize = 0;
pub const ANGULAR: usize = 1;
pub const NODES: usize = 2;

#[cfg(test)]
pub(crate) mod tests;
