//! Joints, drives and assemblies. `flexcone` exports these types, so their methods are public for good.

use super::{Body, Region};
use crate::Function;

/// A joint, a spring or a bushing between two bodies. Points and axes are those at time zero.
#[derive(Clone, Debug)]
pub struct Joint {
    pub(super) name: String,
    pub(super) kind: String,
    pub(super) bodies: [String; 2],
    pub(super) at: Option<[f64; 3]>,
    pub(super) second_at: Option<[f64; 3]>,
    pub(super) axis: Option<[f64; 3]>,
    pub(super) arms: Option<[[f64; 3]; 2]>,
    pub(super) regions: [Option<Region>; 2],
    pub(super) limits: Option<[f64; 2]>,
    pub(super) friction: Option<f64>,
    pub(super) spring: Option<[f64; 3]>,
    pub(super) compliance: Option<([[f64; 2]; 2], f64)>,
    pub(super) drive: Option<Drive>,
    pub(super) displacement: Option<[Function; 3]>,
    pub(super) rotation: Option<[Function; 3]>,
}

impl Joint {
    /// `kind` is a joint's `type` in a deck, such as `"revolute"`. The name `"world"` stands for the fixed ground.
    pub fn new(name: &str, kind: &str, first: &str, second: &str) -> Self {
        Self {
            name: name.into(),
            kind: kind.into(),
            bodies: [first.into(), second.into()],
            at: None,
            second_at: None,
            axis: None,
            arms: None,
            regions: [None, None],
            limits: None,
            friction: None,
            spring: None,
            compliance: None,
            drive: None,
            displacement: None,
            rotation: None,
        }
    }

    /// The joint's point.
    pub fn at(self, point: [f64; 3]) -> Self {
        Self { at: Some(point), ..self }
    }

    /// The point on the second body, for a `"distance"` or a `"spring"`.
    pub fn second_at(self, point: [f64; 3]) -> Self {
        Self { second_at: Some(point), ..self }
    }

    /// The joint's axis; for a planar joint, the normal of the plane.
    pub fn axis(self, axis: [f64; 3]) -> Self {
        Self { axis: Some(axis), ..self }
    }

    /// The arms of a universal joint's cross, on the first and the second body. Shafts at an angle need these.
    pub fn arms(self, first: [f64; 3], second: [f64; 3]) -> Self {
        Self { arms: Some([first, second]), ..self }
    }

    /// The part of a solid that the joint holds. It serves each body that is a solid.
    pub fn region(mut self, region: Region) -> Self {
        self.regions[0] = Some(region);
        self
    }

    /// Another region for the second body.
    pub fn second_region(mut self, region: Region) -> Self {
        self.regions[1] = Some(region);
        self
    }

    /// The range of the coordinate, which is zero at the start. Either end may be infinite.
    pub fn limits(self, low: f64, high: f64) -> Self {
        Self { limits: Some([low, high]), ..self }
    }

    /// Dry friction: the force or torque that it takes to move the coordinate.
    pub fn friction(self, force: f64) -> Self {
        Self { friction: Some(force), ..self }
    }

    /// A force or torque of −`stiffness` · (q − `rest`) − `damping` · q̇ on the coordinate q.
    pub fn spring(self, stiffness: f64, damping: f64, rest: f64) -> Self {
        Self { spring: Some([stiffness, damping, rest]), ..self }
    }

    /// Lets what the joint holds give way, by so much length for a force and angle for a torque, each along the axis
    /// and across it. `damping` is a time: the viscosity over the stiffness.
    pub fn compliance(self, linear: [f64; 2], angular: [f64; 2], damping: f64) -> Self {
        Self { compliance: Some(([linear, angular], damping)), ..self }
    }

    /// Drives the coordinate.
    pub fn drive(self, drive: Drive) -> Self {
        Self { drive: Some(drive), ..self }
    }

    /// How a `"trajectory"` moves its point, in axes that start as the world's and move with the first body.
    pub fn displacement(self, displacement: [impl Into<Function>; 3]) -> Self {
        Self { displacement: Some(displacement.map(Into::into)), ..self }
    }

    /// How a `"trajectory"` turns about its point: the axis times the angle in radians, in the same axes.
    pub fn rotation(self, rotation: [impl Into<Function>; 3]) -> Self {
        Self { rotation: Some(rotation.map(Into::into)), ..self }
    }
}

/// What a drive's function gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Position,
    Velocity,
    Force,
}

/// An actuator on a joint's coordinate.
#[derive(Clone, Debug)]
pub struct Drive {
    pub(super) command: Command,
    pub(super) function: Function,
    pub(super) max_force: Option<f64>,
}

impl Drive {
    /// Imposes the coordinate. A value that differs from the present one is reached evenly over one step.
    pub fn position(position: impl Into<Function>) -> Self {
        Self { command: Command::Position, function: position.into(), max_force: None }
    }

    /// Imposes its rate.
    pub fn velocity(velocity: impl Into<Function>) -> Self {
        Self { command: Command::Velocity, ..Self::position(velocity) }
    }

    /// Applies a force or torque along it.
    pub fn force(force: impl Into<Function>) -> Self {
        Self { command: Command::Force, ..Self::position(force) }
    }

    /// Caps the force or torque. The coordinate then falls behind where the cap is too low.
    pub fn max_force(self, force: f64) -> Self {
        Self { max_force: Some(force), ..self }
    }
}

/// Ties the coordinates of two joints, as gears or a rack and pinion do.
#[derive(Clone, Debug)]
pub struct Coupling {
    pub(super) name: String,
    pub(super) joints: [String; 2],
    pub(super) ratio: f64,
}

impl Coupling {
    /// The follower's coordinate is `ratio` times the leader's.
    pub fn new(name: &str, leader: &str, follower: &str, ratio: f64) -> Self {
        Self { name: name.into(), joints: [leader.into(), follower.into()], ratio }
    }
}

/// Bodies and joints that are defined once, in axes of their own, and placed any number of times.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    pub(super) bodies: Vec<Body>,
    pub(super) joints: Vec<Joint>,
    pub(super) couplings: Vec<Coupling>,
    pub(super) ignores_itself: bool,
}

impl Assembly {
    /// An empty assembly.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a body.
    pub fn body(mut self, body: Body) -> Self {
        self.bodies.push(body);
        self
    }

    /// Adds a joint between its own bodies, or to `"world"`.
    pub fn joint(mut self, joint: Joint) -> Self {
        self.joints.push(joint);
        self
    }

    /// Adds a coupling of its own joints.
    pub fn coupling(mut self, coupling: Coupling) -> Self {
        self.couplings.push(coupling);
        self
    }

    /// Whether the bodies of one copy collide with each other, as they do by default unless a joint ties them.
    pub fn self_contact(self, self_contact: bool) -> Self {
        Self { ignores_itself: !self_contact, ..self }
    }
}

/// An assembly in its place. Its parts are named `name.part`, or `name[0].part` and so on if it is repeated.
#[derive(Clone, Debug)]
pub struct AssemblyInstance {
    pub(super) name: String,
    pub(super) assembly: String,
    pub(super) position: [f64; 3],
    pub(super) rotation: Option<([f64; 3], f64)>,
    pub(super) repeats: Vec<(usize, [f64; 3])>,
}

impl AssemblyInstance {
    /// Places the named assembly at the origin.
    pub fn new(name: &str, assembly: &str) -> Self {
        Self { name: name.into(), assembly: assembly.into(), position: [0.0; 3], rotation: None, repeats: Vec::new() }
    }

    /// Places the assembly's origin.
    pub fn position(self, position: [f64; 3]) -> Self {
        Self { position, ..self }
    }

    /// Turns it about its origin, by the right-hand rule.
    pub fn rotation(self, axis: [f64; 3], degrees: f64) -> Self {
        Self { rotation: Some((axis, degrees)), ..self }
    }

    /// Makes a row of copies. Further calls repeat the whole row.
    pub fn repeat(mut self, count: usize, offset: [f64; 3]) -> Self {
        self.repeats.push((count, offset));
        self
    }
}
