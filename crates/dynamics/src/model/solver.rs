//! The choice of solver and of the problems to export, as users state them.

use super::Fault;
use super::faults::Checker;
use flexcone_solver::{Law, PRESETS, Preset, RhoPolicy, Shuffle, Solver};

pub(super) const LAWS: [(&str, Law); 2] = [("coulomb", Law::Coulomb), ("relaxed", Law::Relaxed)];

/// Whether a run with a step that fell short counts as done.
pub(super) const UNCONVERGED: [(&str, bool); 2] = [("fail", false), ("accept", true)];

/// The keys of a deck's `[solver]` that are also the flags of `solve`. `None` takes the default.
#[derive(Clone, Debug, Default)]
pub struct SolverOptions {
    pub method: Option<String>,
    pub tolerance: Option<f64>,
    pub max_iterations: Option<usize>,
    pub rho: Option<f64>,
    pub rho_policy: Option<String>,
    pub omega: Option<f64>,
    pub lambda: Option<f64>,
    pub shuffle: Option<String>,
}

impl SolverOptions {
    /// For a problem from a file: the tolerance defaults to FCLIB's usual 1e-8, and the iterations have no limit.
    pub fn for_standalone(&self, law: Option<&str>) -> Result<(Solver, Law), Vec<Fault>> {
        let mut faults = Vec::new();
        let check = &mut Checker::new(&mut faults);
        let solver = self.resolve(check, Solver { tolerance: 1e-8, max_iterations: usize::MAX, ..Solver::default() });
        let law = check.choice("law", law, &LAWS);
        if faults.is_empty() { Ok((solver, law)) } else { Err(faults) }
    }

    pub(super) fn resolve(&self, check: &mut Checker, default: Solver) -> Solver {
        let (tolerance, rho) = (self.tolerance.unwrap_or(default.tolerance), self.rho.unwrap_or(default.rho));
        let lambda = self.lambda.unwrap_or(default.lambda);
        check.require("max_iterations", self.max_iterations != Some(0), "must be at least 1");
        let preset = self.method.as_deref().and_then(|name| {
            let preset = Preset::named(name);
            if preset.is_none() {
                let advice = super::suggestion(name, PRESETS.iter().map(|preset| preset.name));
                check.fault("method", format!("there is no method `{name}`; {advice} (`flexcone methods` lists all)"));
            }
            preset
        });
        Solver {
            method: preset.map_or(default.method, |preset| preset.method),
            policy: check.choice("rho_policy", self.rho_policy.as_deref(), &RhoPolicy::NAMED),
            rho: check.number("rho", rho, (1e-8..=1e4).contains(&rho), "from 1e-8 to 1e4"),
            omega: self
                .omega
                .map(|omega| check.number("omega", omega, omega > 0.0 && omega < 2.0, "above 0 and below 2")),
            lambda: check.number("lambda", lambda, lambda > 0.0 && lambda <= 1.0, "above 0 and at most 1"),
            shuffle: self.shuffle.as_deref().map(|name| check.choice("shuffle", Some(name), &Shuffle::NAMED)),
            tolerance: check.number("tolerance", tolerance, tolerance > 0.0 && tolerance < 1.0, "above 0 and below 1"),
            max_iterations: self.max_iterations.unwrap_or(default.max_iterations),
        }
    }
}

/// The keys of a deck's `[export]`: the steps whose contact problems are written, and how.
#[derive(Clone, Debug, Default)]
pub struct Export {
    /// Counted from one.
    pub steps: Vec<usize>,
    pub every: Option<usize>,
    pub unconverged: bool,
    pub matrix_market: bool,
}

impl Export {
    pub(super) fn check(&self, check: &mut Checker, last: u64) {
        if let Some(step) = self.steps.iter().find(|&&step| step == 0 || step as u64 > last) {
            check.fault("steps", format!("there is no step {step}; this run has steps 1 to {last}"));
        }
        check.require("every", self.every != Some(0), "must be at least 1");
        let chosen = !self.steps.is_empty() || self.every.is_some() || self.unconverged;
        check.require("matrix_market", chosen || !self.matrix_market, "needs `steps`, `every` or `unconverged = true`");
    }

    pub fn wants(&self, step: u64, converged: bool) -> bool {
        self.steps.contains(&(step as usize))
            || self.every.is_some_and(|every| step.is_multiple_of(every as u64))
            || (self.unconverged && !converged)
    }
}
