//! Joints: more rows of D.
//!
//! A joint's six coordinates are those of a frame on its second body in a frame on its first.

mod assembly;
mod bearing;
mod constraint_set;
mod coordinates;
mod curve;
mod drive;
mod ending;
mod energy;
mod equations;
mod events;
mod impulses;
mod kinematic;
mod linear_springs;
mod marker;
mod mobility;
mod seat;
mod singular;
mod spring;
mod state;
mod step;

pub use assembly::{Groups, Unassembled};
pub use bearing::Bearing;
pub use constraint_set::{Closure, ConstraintSet};
pub use coordinates::Six;
pub use curve::Curve;
pub use drive::{Command, Drive, Trajectory};
pub use kinematic::KinematicBody;
pub use marker::{Frame, Marker, Patch};
pub use mobility::Loops;
pub use mobility::Mobility;
pub use seat::Seat;
pub use spring::{Characteristic, TabulatedSpring};
pub use state::JointState;

use crate::body::Bodies;
use crate::signal::Window;
use flexcone_spec::{ABOUT, ALONG, Initial, JointType};
use std::sync::Arc;

/// The joints and couplings of a model.
#[derive(Clone, Debug)]
pub struct Mechanism {
    pub bodies: Arc<Bodies>,
    /// Those of the deck, and then those of the ties.
    pub joints: Vec<Joint>,
    /// When each acts, and the steps before the present phase of the run.
    pub windows: Vec<Window>,
    pub since: u64,
    pub ties: Vec<Tie>,
    pub couplings: Vec<Coupling>,
    pub loops: Loops,
    /// The solver's.
    pub tolerance: f64,
}

/// Two bonded surfaces. Each of its multipliers is a spherical joint between two means of nodes.
#[derive(Clone, Debug)]
pub struct Tie {
    pub bodies: [usize; 2],
    pub joints: std::ops::Range<usize>,
    pub area: f64,
    pub window: Window,
    /// The side and the number of each node that it bonds, and how far the surfaces overlap.
    pub nodes: Vec<(usize, usize)>,
    pub overlap: f64,
}

impl Mechanism {
    /// Whether a joint has rows now.
    pub fn acts(&self, joint: usize) -> bool {
        self.windows[joint].holds_step(self.since)
    }

    /// Whether it begins to, after the start of the run.
    pub fn takes_hold(&self, joint: usize) -> bool {
        self.since > 0 && self.windows[joint].steps[0] == self.since
    }

    /// The joints that the deck names.
    pub fn named(&self) -> &[Joint] {
        &self.joints[..self.ties.first().map_or(self.joints.len(), |tie| tie.joints.start)]
    }

    /// The fixed bodies that trajectories move, each with its joint.
    pub fn kinematic_bodies(&self) -> impl Iterator<Item = (usize, &Joint)> {
        let carrying = self.joints.iter().filter(|joint| joint.is_kinematic);
        carrying.filter_map(|joint| Some((joint.markers[1].body?, joint)))
    }
}

/// What the copies of a joint share.
#[derive(Clone, Debug)]
pub struct JointLaw {
    pub kind: JointType,
    /// The distance between its two points at the start.
    pub span: f64,
    /// The size of its bodies, which turns angles into lengths.
    pub length: f64,
    pub limits: [f64; 2],
    /// The `max_force` of a drive that gives none.
    pub effort: Option<f64>,
    pub friction: f64,
    pub bearing: Option<Bearing>,
    /// Stiffness, damping and the coordinate at rest. With tables, the first is the steepest slope.
    pub spring: [f64; 3],
    pub tables: Option<Arc<TabulatedSpring>>,
    /// How far a screw advances for each radian.
    pub advance: f64,
    pub curve: Option<Arc<Curve>>,
    /// Of each held coordinate, and their time of relaxation.
    pub compliance: Six,
    pub relaxation: f64,
    pub trajectory: Option<Trajectory>,
}

impl JointLaw {
    /// With no limits, friction, springs or compliance.
    pub fn ideal(kind: JointType, length: f64) -> Self {
        Self {
            kind,
            span: 0.0,
            length,
            limits: [f64::NEG_INFINITY, f64::INFINITY],
            effort: None,
            friction: 0.0,
            bearing: None,
            spring: [0.0; 3],
            tables: None,
            advance: 0.0,
            curve: None,
            compliance: Six::zeros(),
            relaxation: 0.0,
            trajectory: None,
        }
    }

    pub fn held(&self) -> Six {
        self.kind.held().into()
    }

    /// That of its own coordinate: a radian, or its length.
    fn size(&self) -> f64 {
        if self.kind.coordinate() == Some(ABOUT) { 1.0 } else { self.length }
    }
}

/// A joint of the model.
#[derive(Clone, Debug)]
pub struct Joint {
    pub name: String,
    /// The name without the number of its assembly's copy.
    pub family: String,
    pub law: Arc<JointLaw>,
    pub markers: [Marker; 2],
    pub drive: Option<Drive>,
    pub initial: Initial,
    /// Whether it is a trajectory that carries a fixed body, and so needs no rows.
    pub is_kinematic: bool,
}

impl Joint {
    /// Whether a trajectory moves one of its frames.
    fn is_moved(&self, mechanism: &Mechanism) -> bool {
        self.law.trajectory.is_some()
            || self.markers.iter().filter_map(|marker| marker.body).any(|body| mechanism.bodies[body].kinematic)
    }
}

/// A coupling of the model: the second joint's coordinate is `ratio` times the first's.
#[derive(Clone, Debug)]
pub struct Coupling {
    pub name: String,
    pub joints: [usize; 2],
    pub ratio: f64,
}
