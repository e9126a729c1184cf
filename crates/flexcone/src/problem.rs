use crate::Error;
use flexcone_io::problems::{Fclib, Sparse};
use flexcone_mechanics::compile::standalone_solver;
use flexcone_spec::{self as spec, Tolerance};
use std::path::Path;
use std::time::Duration;

/// One frictional contact problem, apart from any model.
///
/// ```
/// use flexcone::{ContactProblem, Solver};
///
/// // A unit mass that lands at speed 1 and slides at speed 2, with friction 0.5.
/// let identity = [(0, 0, 1.0), (1, 1, 1.0), (2, 2, 1.0)];
/// let problem = ContactProblem::local(&identity, &[-1.0, 2.0, 0.0], &[0.5])?;
/// let solution = problem.solve(&Solver::new("nsgs-exact"))?;
/// assert!(solution.converged() && (solution.velocities()[1] - 1.5).abs() < 1e-8);
/// # Ok::<(), flexcone::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ContactProblem(Fclib);

impl ContactProblem {
    /// Reads a local or global 3D problem in the FCLIB format.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Fclib::read(path.as_ref()).map(Self).map_err(Error::input)
    }

    /// The problem u = W r + q, from W's entries (row, column, value), q, and each contact's friction.
    /// A contact has three rows, the normal one first.
    pub fn local(delassus: &[(usize, usize, f64)], free: &[f64], friction: &[f64]) -> Result<Self, Error> {
        let delassus = Sparse { shape: [free.len(); 2], entries: delassus.into() };
        Fclib::local(&delassus, free, friction).map(Self).map_err(Error::Input)
    }

    /// Chooses the friction law: `"coulomb"`, the default, or its convex relaxation `"relaxed"`.
    pub fn with_law(mut self, name: &str) -> Result<Self, Error> {
        self.0.problem.law = standalone_solver(&spec::Solver::default(), Some(name)).map_err(Error::from_faults)?.1;
        Ok(self)
    }

    /// The number of contacts.
    pub fn contacts(&self) -> usize {
        self.0.contacts
    }

    /// Starts from zero impulses, and returns the best iterate. Missing the tolerance is no error.
    pub fn solve(&self, solver: &Solver) -> Result<Solution, Error> {
        let (settings, _) = standalone_solver(&solver.options, None).map_err(Error::from_faults)?;
        let outcome = self.0.problem.solve(&settings, solver.time_limit);
        let outcome = outcome.map_err(|error| Error::Input(error.about_a_file()))?;
        let (converged, error, iterations) = (outcome.converged, outcome.error, outcome.iterations);
        Ok(Solution { vectors: self.0.unpack(&outcome), converged, error, iterations })
    }

    /// Writes the problem and a solution of it as an FCLIB file.
    pub fn write(&self, path: impl AsRef<Path>, solution: &Solution) -> std::io::Result<()> {
        self.0.write(path.as_ref(), solution.vectors.each_ref().map(Vec::as_slice))
    }
}

/// A method for a [`ContactProblem`], with its settings. [`ContactProblem::solve`] checks them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Solver {
    options: spec::Solver,
    time_limit: Option<Duration>,
}

impl Solver {
    /// `method` is one of [`methods`](Self::methods), such as `"auto"`.
    pub fn new(method: &str) -> Self {
        let options = spec::Solver { method: Some(method.into()), max_iterations: Some(100_000), ..Default::default() };
        Self { options, time_limit: None }
    }

    /// The name of every method, as `flexcone methods` lists them.
    pub fn methods() -> impl Iterator<Item = &'static str> {
        flexcone_cone::PRESETS.iter().map(|preset| preset.name)
    }

    setters! { this:
        /// The bound on FCLIB's error, (131) of Acary et al. (2017). The default is 1e-8.
        tolerance(tolerance: f64) => this.options.tolerance = Some(Tolerance::Fixed(tolerance));
        /// The default is 100,000.
        max_iterations(count: usize) => this.options.max_iterations = Some(count);
        /// No iteration starts after this long. By default there is no limit, and so results do not depend on the machine.
        time_limit(limit: Duration) => this.time_limit = Some(limit);
        /// As [`ModelBuilder::rho`](crate::ModelBuilder::rho).
        rho(rho: f64) => this.options.rho = Some(rho);
        /// As [`ModelBuilder::rho_policy`](crate::ModelBuilder::rho_policy).
        rho_policy(name: &str) => this.options.rho_policy = Some(name.into());
        /// As [`ModelBuilder::omega`](crate::ModelBuilder::omega).
        omega(omega: f64) => this.options.omega = Some(omega);
        /// As [`ModelBuilder::lambda`](crate::ModelBuilder::lambda).
        lambda(lambda: f64) => this.options.lambda = Some(lambda);
        /// As [`ModelBuilder::shuffle`](crate::ModelBuilder::shuffle).
        shuffle(when: &str) => this.options.shuffle = Some(when.into());
    }
}

/// The best iterate of a solve.
#[derive(Clone, Debug, PartialEq)]
#[must_use = "a solve may not have converged"]
pub struct Solution {
    /// FCLIB's r, u, v and l.
    vectors: [Vec<f64>; 4],
    converged: bool,
    error: f64,
    iterations: usize,
}

impl Solution {
    /// Whether the error is within the tolerance.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// FCLIB's error, computed from the impulses alone.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// Linear solves, sweeps or gradient steps, as the method takes them.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// r: three for each contact.
    pub fn impulses(&self) -> &[f64] {
        &self.vectors[0]
    }

    /// u: three for each contact.
    pub fn velocities(&self) -> &[f64] {
        &self.vectors[1]
    }

    /// v: one for each row of M. A local problem has none.
    pub fn body_velocities(&self) -> &[f64] {
        &self.vectors[2]
    }

    /// λ: one for each bilateral row.
    pub fn multipliers(&self) -> &[f64] {
        &self.vectors[3]
    }
}
