//! The iterations. Each works on the scaled problem and leaves stopping to the driver.

mod admm;
mod anderson;
mod auto;
mod bounds;
mod equations;
mod exact;
mod gpminres;
mod gradient;
mod interior;
mod kucera;
mod local;
mod lorentz;
mod newton;
mod outer;
mod policy;
mod projection;
mod proximal;
mod search;
mod splitting;
mod sweeps;
mod weighted;

use crate::method::{Equation, Search, StepRule};
use crate::scaled::Scaled;
use crate::{Error, Method, Solver, Vec3};
pub(crate) use anderson::Anderson;
use newton::{Hybrid, Newton};
use projection::Projection;
pub(crate) use splitting::JACOBI_OMEGA;
use splitting::Splitting;

/// The step on bilateral rows, whose dual variable is known to vanish: (44) of Tasora et al. (2021), here on the
/// scaled problem.
pub(crate) const BILATERAL_RHO: f64 = 1e-9;

/// Scaled impulses, and the velocities N r + q that go with them.
#[derive(Clone, Debug)]
pub(crate) struct Iterate {
    pub r: Vec<Vec3>,
    pub u: Vec<Vec3>,
}

impl Iterate {
    pub fn cold(scaled: &Scaled) -> Self {
        Self { r: vec![Vec3::zeros(); scaled.len()], u: scaled.posed.free.clone() }
    }

    fn at(scaled: &Scaled, r: Vec<Vec3>) -> Self {
        Self { u: scaled.velocities(&r), r }
    }

    /// The nearest iterate whose impulses are admissible.
    fn projected(&self, scaled: &Scaled) -> Self {
        let r = scaled.project(&self.r);
        if r == self.r { self.clone() } else { Self::at(scaled, r) }
    }
}

pub(crate) trait Iteration {
    /// Does one solve with the saddle-point matrix, one sweep or one gradient step.
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error>;

    /// The error without units of the last iterate, if the method has measured it.
    fn error(&self) -> Option<f64> {
        None
    }

    /// Says that the tolerance is met, and that only so many iterations are left for further digits.
    fn polish(&mut self, _scaled: &Scaled, _iterations: usize) {}

    /// The step to start the next solve from, for a method that has a single one.
    fn rho(&self) -> Option<f64> {
        None
    }
}

/// `method` is the solver's own, or one inside it.
pub(crate) fn start(
    method: Method,
    solver: &Solver,
    scaled: &mut Scaled,
    from: &Iterate,
) -> Result<Box<dyn Iteration>, Error> {
    Ok(match method {
        Method::Auto => Box::new(auto::Auto::new(scaled, from, solver.may_sweep)),
        Method::Admm { acceleration, .. } => {
            Box::new(admm::Admm::new(scaled, from, policy::Adaptation::new(solver.policy, solver.rho), acceleration))
        }
        Method::Jacobi => Box::new(Splitting::jacobi(scaled, from, solver)),
        Method::GaussSeidel { local, omega, shuffle } => {
            let (omega, shuffle) = (solver.omega.unwrap_or(omega), solver.shuffle.unwrap_or(shuffle));
            Box::new(Splitting::gauss_seidel(scaled, from, local, [omega, solver.lambda], shuffle)?)
        }
        Method::FixedPoint(rule) => Box::new(Projection::new(scaled, from, rule, false)),
        Method::Extragradient(rule) => Box::new(Projection::new(scaled, from, Some(rule), true)),
        Method::ProjectedGradient => Box::new(gradient::Plain::new(scaled, from)),
        Method::Apgd => Box::new(gradient::Accelerated::new(scaled, from)),
        Method::Spectral => Box::new(gradient::Spectral::new(scaled, from)),
        Method::Gpminres { preconditioned } => Box::new(gpminres::Gpminres::new(scaled, from, preconditioned)),
        Method::Kucera => Box::new(kucera::Kucera::new(scaled, from)),
        Method::Newton { equation, search } => Box::new(Newton::new(scaled, from, equation, search)),
        Method::Hybrid => Box::new(Hybrid::new(
            Projection::new(scaled, from, Some(StepRule::Khobotov), true),
            Newton::new(scaled, from, Equation::AlartCurnier, Some(Search::Armijo)),
        )),
        Method::ProximalNewton => Box::new(proximal::ProximalNewton::new(from.clone(), proximal::COLD_SIGMA)),
        Method::Outer(kind, inner) => Box::new(outer::Outer::new(kind, *inner, solver, from)),
    })
}
