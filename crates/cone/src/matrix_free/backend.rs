//! What the driver of a matrix-free solve asks of the hardware that sweeps. A back end is made by uploading a problem.

use crate::{Mode, Vec3};

/// What a contact carries.
#[derive(Clone, Copy, Debug)]
pub struct ContactImpulse {
    /// With the cohesion added along the normal.
    pub impulse: Vec3,
    pub torque: Vec3,
    pub mode: Mode,
}

pub trait SweepBackend {
    /// Updates every contact once.
    fn sweep(&mut self);

    /// The error that has no unit.
    fn residual(&mut self) -> f64;

    /// How the impulses change a body's velocity and angular velocity.
    fn response(&self, body: usize) -> [Vec3; 2];

    /// Adds the effect of other impulses to that.
    fn add_response(&mut self, body: usize, change: [Vec3; 2]);

    /// Hands each contact's index and result to `read`.
    fn download(self, read: impl FnMut(usize, ContactImpulse));

    /// What a factorized solve would cost, in sweeps, if one may take over.
    fn factorized_cost(&self) -> Option<f64>;
}
