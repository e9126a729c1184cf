//! Loads, supports and probes. `flexcone` exports these types, so their methods are public for good.

use super::Region;
use crate::Function;

/// A force, a torque or a pressure on a body. Each number may be a [`Function`] of time.
#[derive(Clone, Debug)]
pub struct Load {
    pub(super) body: String,
    pub(super) action: Action,
    pub(super) at: Option<[f64; 3]>,
    pub(super) region: Option<Region>,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    Force([Function; 3]),
    Torque([Function; 3]),
    Pressure(Function),
}

impl Load {
    fn new(body: &str, action: Action) -> Self {
        Self { body: body.into(), action, at: None, region: None }
    }

    /// A force in world axes, through the centre of mass. On a solid it is spread by mass, like gravity.
    pub fn force(body: &str, force: [impl Into<Function>; 3]) -> Self {
        Self::new(body, Action::Force(force.map(Into::into)))
    }

    /// A torque in world axes. On a solid it is spread so as to turn the body as a whole.
    pub fn torque(body: &str, torque: [impl Into<Function>; 3]) -> Self {
        Self::new(body, Action::Torque(torque.map(Into::into)))
    }

    /// A pressure that pushes on the faces of a solid's region, and follows them as they turn and stretch.
    pub fn pressure(body: &str, region: Region, pressure: impl Into<Function>) -> Self {
        Self::new(body, Action::Pressure(pressure.into())).region(region)
    }

    /// Applies a force at the material point that starts here.
    pub fn at(self, point: [f64; 3]) -> Self {
        Self { at: Some(point), ..self }
    }

    /// Spreads a force or a torque over the faces of a solid's region, by area. A region with no faces shares a force
    /// equally among its nodes.
    pub fn region(self, region: Region) -> Self {
        Self { region: Some(region), ..self }
    }
}

/// Holds the nodes of a solid's region in place, or moves them.
#[derive(Clone, Debug)]
pub struct Support {
    pub(super) name: String,
    pub(super) body: String,
    pub(super) region: Region,
    pub(super) axes: String,
    pub(super) displacement: [Function; 3],
}

impl Support {
    /// Holds the region still along all three axes.
    pub fn new(name: &str, body: &str, region: Region) -> Self {
        Self { name: name.into(), body: body.into(), region, axes: "xyz".into(), displacement: Default::default() }
    }

    /// Holds only some of the world's axes, such as `"z"` or `"xy"`.
    pub fn axes(self, axes: &str) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// Moves the region from where it starts, in world axes. Each number may be a [`Function`] of time.
    pub fn displacement(self, displacement: [impl Into<Function>; 3]) -> Self {
        Self { displacement: displacement.map(Into::into), ..self }
    }
}

/// A request for columns in the history.
#[derive(Clone, Debug)]
pub struct Probe {
    pub(super) name: String,
    pub(super) subject: Subject,
    pub(super) at: Option<[f64; 3]>,
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Body(String),
    Support(String),
    Joint(String),
}

impl Probe {
    /// Follows a body's centre of mass, or a fixed body's origin.
    pub fn body(name: &str, body: &str) -> Self {
        Self { name: name.into(), subject: Subject::Body(body.into()), at: None }
    }

    /// Records the force of a support on its body.
    pub fn support(name: &str, support: &str) -> Self {
        Self { name: name.into(), subject: Subject::Support(support.into()), at: None }
    }

    /// Records a joint's coordinate, and its force and torque on its second body.
    pub fn joint(name: &str, joint: &str) -> Self {
        Self { name: name.into(), subject: Subject::Joint(joint.into()), at: None }
    }

    /// Follows the material point of the body that starts here. On a solid, this adds the stress.
    pub fn at(self, point: [f64; 3]) -> Self {
        Self { at: Some(point), ..self }
    }
}
