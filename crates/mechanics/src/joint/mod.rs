//! Joints: more rows of D.
//!
//! A joint's six coordinates are those of a frame on its second body in a frame on its first.

mod control;
mod coordinates;
mod ending;
mod energy;
mod impulses;
mod kinematic;
mod linkage;
mod links;
mod mobility;
mod mount;
mod moving;
mod strain;

pub use control::{Command, Control, Trajectory};
pub use coordinates::Six;
pub use kinematic::Carried;
pub use linkage::{Closure, Linkage};
pub use mobility::Loops;
pub use mobility::Mobility;
pub use mount::{Frame, Mount, Patch};
pub use strain::Strain;

use crate::body::Bodies;
use flexcone_spec::{ABOUT, ALONG, JointType};
use std::sync::Arc;

/// The joints and couplings of a model.
#[derive(Debug)]
pub struct Mechanism {
    pub bodies: Arc<Bodies>,
    pub joints: Vec<Pin>,
    pub couplings: Vec<Gear>,
    pub loops: Loops,
    /// The solver's.
    pub tolerance: f64,
}

impl Mechanism {
    /// The fixed bodies that trajectories move, each with its joint.
    pub fn carriers(&self) -> impl Iterator<Item = (usize, &Pin)> {
        let carrying = self.joints.iter().filter(|pin| pin.carries);
        carrying.filter_map(|pin| Some((pin.mounts[1].body?, pin)))
    }
}

/// What the copies of a joint share.
#[derive(Debug)]
pub struct Design {
    pub kind: JointType,
    /// The distance between its two points at the start.
    pub span: f64,
    /// The size of its bodies, which turns angles into lengths.
    pub length: f64,
    pub limits: [f64; 2],
    pub friction: f64,
    /// Stiffness, damping and the coordinate at rest.
    pub spring: [f64; 3],
    /// Of each held coordinate, and their time of relaxation.
    pub compliance: Six,
    pub relaxation: f64,
    pub trajectory: Option<Trajectory>,
}

impl Design {
    pub fn held(&self) -> Six {
        self.kind.held().into()
    }
}

/// A joint of the model.
#[derive(Clone, Debug)]
pub struct Pin {
    pub name: String,
    /// The name without the number of its assembly's copy.
    pub family: String,
    pub design: Arc<Design>,
    pub mounts: [Mount; 2],
    pub drive: Option<Control>,
    /// Whether it is a trajectory that carries a fixed body, and so needs no rows.
    pub carries: bool,
}

impl Pin {
    /// Whether a trajectory moves one of its frames.
    fn is_moved(&self, mechanism: &Mechanism) -> bool {
        self.design.trajectory.is_some()
            || self.mounts.iter().filter_map(|mount| mount.body).any(|body| mechanism.bodies[body].carried)
    }
}

/// A coupling of the model: the second joint's coordinate is `ratio` times the first's.
#[derive(Clone, Debug)]
pub struct Gear {
    pub name: String,
    pub joints: [usize; 2],
    pub ratio: f64,
}
