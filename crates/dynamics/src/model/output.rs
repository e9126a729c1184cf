//! What a run writes, and how often.

use super::faults::Checker;

#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The time between frames.
    pub every: Option<f64>,
    /// The simulated time between checkpoints.
    pub checkpoint: Option<f64>,
    /// What frames hold beside the bodies' shapes; everything by default.
    pub fields: Option<Vec<Field>>,
    /// By default, their number decides.
    pub spheres: Option<Spheres>,
}

/// Something that frames can leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Displacement,
    Velocity,
    AngularVelocity,
    Stress,
    VonMises,
    ContactPressure,
    Contacts,
    Joints,
}

impl Field {
    pub const NAMED: [(&str, Self); 8] = [
        ("displacement", Self::Displacement),
        ("velocity", Self::Velocity),
        ("angular_velocity", Self::AngularVelocity),
        ("stress", Self::Stress),
        ("von_mises", Self::VonMises),
        ("contact_pressure", Self::ContactPressure),
        ("contacts", Self::Contacts),
        ("joints", Self::Joints),
    ];
}

/// How frames show spheres.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spheres {
    Points,
    Triangles,
}

impl Spheres {
    pub const NAMED: [(&str, Self); 2] = [("points", Self::Points), ("triangles", Self::Triangles)];
}

impl Output {
    pub fn has(&self, field: Field) -> bool {
        self.fields.as_ref().is_none_or(|fields| fields.contains(&field))
    }

    pub(super) fn checked(&self, check: &mut Checker) -> Self {
        for (key, interval) in [("every", self.every), ("checkpoint", self.checkpoint)] {
            interval.map(|interval| check.positive(key, interval));
        }
        self.clone()
    }
}
