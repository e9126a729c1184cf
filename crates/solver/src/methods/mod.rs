//! The iterations. Each works on the scaled problem and leaves stopping to the driver.

mod admm;
mod anderson;
mod auto;
mod newton;
mod rho;

use crate::scaled::Scaled;
use crate::{Error, Method, Solver, Vec3};
use admm::{Acceleration, Admm};

/// Scaled impulses, and the velocities N r + q that go with them.
#[derive(Clone, Debug)]
pub(crate) struct Iterate {
    pub r: Vec<Vec3>,
    pub u: Vec<Vec3>,
}

pub(crate) trait Iteration {
    /// Does one solve with the saddle-point matrix. `None` means that the method can go no further.
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Option<Iterate>, Error>;

    /// ADMM's present step.
    fn rho(&self) -> f64;
}

pub(crate) fn start(solver: &Solver, scaled: &Scaled, from: &Iterate, rho: f64) -> Box<dyn Iteration> {
    let admm = |acceleration| Box::new(Admm::new(scaled, from, rho::Rho::paper(solver.policy, rho), acceleration));
    match solver.method {
        Method::Auto => Box::new(auto::Auto::new(scaled, from, solver.policy, rho)),
        Method::Admm { .. } => admm(Acceleration::None),
        Method::Fadmm { .. } => admm(Acceleration::nesterov()),
    }
}
