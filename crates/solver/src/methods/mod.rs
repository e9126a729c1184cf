//! The iterations. Each works on the scaled problem and leaves stopping to the driver.

mod admm;
mod anderson;
mod auto;
mod newton;
mod policy;
mod weighted;

use crate::scaled::Scaled;
use crate::{Error, Method, Solver, Vec3};
use admm::{Admm, Nesterov};

/// The step on bilateral rows, whose dual variable is known to vanish: (44) of Tasora et al. (2021), here on the
/// scaled problem.
const BILATERAL_RHO: f64 = 1e-9;

/// Scaled impulses, and the velocities N r + q that go with them.
#[derive(Clone, Debug)]
pub(crate) struct Iterate {
    pub r: Vec<Vec3>,
    pub u: Vec<Vec3>,
}

pub(crate) trait Iteration {
    /// Does one solve with the saddle-point matrix.
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error>;

    /// The step to start the next solve from, for a method that has a single one.
    fn rho(&self) -> Option<f64> {
        None
    }
}

pub(crate) fn start(solver: &Solver, scaled: &Scaled, from: &Iterate, rho: f64) -> Box<dyn Iteration> {
    let admm = |nesterov| Box::new(Admm::new(scaled, from, policy::Adaptation::new(solver.policy, rho), nesterov));
    match solver.method {
        Method::Auto => Box::new(auto::Auto::new(scaled, from)),
        Method::Admm { .. } => admm(None),
        Method::Fadmm { .. } => admm(Some(Nesterov::default())),
    }
}
