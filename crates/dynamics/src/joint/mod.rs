//! Joints: more rows of D.
//!
//! Every joint has the same six coordinates, three of position and three of rotation, of a frame on its second body in
//! a frame on its first. A kind of joint is a choice of which to hold, and of the one that drives and limits act on.

mod control;
mod coordinates;
mod ending;
mod energy;
mod impulses;
mod linkage;
mod links;
mod mobility;
mod mount;
mod moving;
mod strain;

pub(crate) use control::{Control, Trajectory};
pub(crate) use coordinates::Six;
pub(crate) use linkage::{Closure, Linkage};
pub(crate) use mobility::Loops;
pub use mobility::Mobility;
pub(crate) use mount::{Frame, Mount, Patch};
pub(crate) use strain::Strain;

use crate::model::Model;
use std::sync::Arc;

/// The places among the coordinates of the motions along and about the axis.
pub(crate) const ALONG: usize = 0;
pub(crate) const ABOUT: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Fixed,
    Revolute,
    Prismatic,
    Cylindrical,
    Spherical,
    Universal,
    Planar,
    Distance,
    Trajectory,
    Spring,
    Torsion,
    Bushing,
}

impl Kind {
    pub const NAMED: [(&str, Self); 12] = [
        ("fixed", Self::Fixed),
        ("revolute", Self::Revolute),
        ("prismatic", Self::Prismatic),
        ("cylindrical", Self::Cylindrical),
        ("spherical", Self::Spherical),
        ("universal", Self::Universal),
        ("planar", Self::Planar),
        ("distance", Self::Distance),
        ("trajectory", Self::Trajectory),
        ("spring", Self::Spring),
        ("torsion", Self::Torsion),
        ("bushing", Self::Bushing),
    ];

    /// One for each coordinate that it holds at zero.
    pub fn held(self) -> Six {
        let held = match self {
            Self::Fixed | Self::Trajectory | Self::Bushing => [1, 1, 1, 1, 1, 1],
            Self::Revolute => [1, 1, 1, 0, 1, 1],
            Self::Prismatic => [0, 1, 1, 1, 1, 1],
            Self::Cylindrical => [0, 1, 1, 0, 1, 1],
            Self::Spherical => [1, 1, 1, 0, 0, 0],
            Self::Universal => [1, 1, 1, 1, 0, 0],
            Self::Planar => [1, 0, 0, 0, 1, 1],
            Self::Distance => [1, 0, 0, 0, 0, 0],
            Self::Spring | Self::Torsion => [0; 6],
        };
        held.map(f64::from).into()
    }

    /// Its own coordinate, if it has a single one.
    pub fn coordinate(self) -> Option<usize> {
        match self {
            Self::Prismatic | Self::Spring => Some(ALONG),
            Self::Revolute | Self::Torsion => Some(ABOUT),
            _ => None,
        }
    }

    /// Whether it treats one direction apart from the others, which the deck must then give.
    pub fn has_axis(self) -> bool {
        matches!(
            self,
            Self::Revolute | Self::Prismatic | Self::Cylindrical | Self::Planar | Self::Torsion | Self::Universal
        )
    }

    /// Whether it joins two points apart. Its first coordinate is then the change of their distance.
    pub fn spans(self) -> bool {
        matches!(self, Self::Distance | Self::Spring)
    }

    /// Springs leave their bodies to collide.
    pub fn excludes_contact(self) -> bool {
        !matches!(self, Self::Spring | Self::Torsion)
    }
}

/// What the copies of a joint share.
#[derive(Debug)]
pub(crate) struct Design {
    pub kind: Kind,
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

/// A joint of the model.
#[derive(Clone, Debug)]
pub(crate) struct Pin {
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
    fn is_moved(&self, model: &Model) -> bool {
        self.design.trajectory.is_some()
            || self.mounts.iter().filter_map(|mount| mount.body).any(|body| model.bodies[body].carried)
    }
}

/// A coupling of the model: the second joint's coordinate is `ratio` times the first's.
#[derive(Clone, Debug)]
pub(crate) struct Gear {
    pub name: String,
    pub joints: [usize; 2],
    pub ratio: f64,
}
