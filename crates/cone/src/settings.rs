//! A method with its settings.

use crate::{Method, Shuffle};

/// How ADMM adapts its step ρ (Tasora et al., 2021, section 5.2).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RhoPolicy {
    Fixed,
    /// Balances the primal and dual residuals, their (42).
    Balanced,
    /// Balances the residuals relative to the iterates, their (43).
    #[default]
    Normalized,
    /// Barzilai-Borwein estimates of curvature (Xu, Figueiredo and Goldstein, 2017).
    Spectral,
}

impl RhoPolicy {
    /// Every policy with the name that decks use.
    pub const NAMED: [(&str, Self); 4] = [
        ("fixed", Self::Fixed),
        ("balanced", Self::Balanced),
        ("normalized", Self::Normalized),
        ("spectral", Self::Spectral),
    ];
}

/// A method and its settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solver {
    pub method: Method,
    /// The policy and first step of the methods with a single ρ, which is that of the scaled problem.
    pub policy: RhoPolicy,
    pub rho: f64,
    /// The step of a sweep, where it is not the method's own, and the share of that step that is taken.
    pub omega: Option<f64>,
    pub lambda: f64,
    pub shuffle: Option<Shuffle>,
    /// Whether the default method may begin with sweeps. They share a load among redundant contacts by their order.
    pub may_sweep: bool,
    /// The bound on the error.
    pub tolerance: f64,
    pub max_iterations: usize,
}

impl Default for Solver {
    fn default() -> Self {
        let (method, policy) = (Method::Auto, RhoPolicy::default());
        Self {
            method,
            policy,
            rho: 0.1,
            omega: None,
            lambda: 1.0,
            shuffle: None,
            may_sweep: true,
            tolerance: 1e-6,
            max_iterations: 2000,
        }
    }
}
