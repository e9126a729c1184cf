//! The choice of method, by name.

/// A way to solve the problem.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// ADMM with steps adapted contact by contact, in turns with proximal Newton.
    #[default]
    Auto,
    /// Algorithms 1 and 2 of Tasora et al. (2021).
    Admm { preconditioned: bool },
    /// Their algorithm 3: ADMM with Nesterov's acceleration and restarts.
    Fadmm { preconditioned: bool },
}

impl Method {
    /// Every method with the name that decks use.
    pub const NAMED: [(&str, Self); 5] = [
        ("auto", Self::Auto),
        ("admm", Self::Admm { preconditioned: false }),
        ("p-admm", Self::Admm { preconditioned: true }),
        ("fadmm", Self::Fadmm { preconditioned: false }),
        ("p-fadmm", Self::Fadmm { preconditioned: true }),
    ];

    pub(crate) fn preconditioned(self) -> bool {
        match self {
            Self::Auto => true,
            Self::Admm { preconditioned } | Self::Fadmm { preconditioned } => preconditioned,
        }
    }
}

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
    /// The bound on the error, which has no unit.
    pub tolerance: f64,
    pub max_iterations: usize,
}

impl Default for Solver {
    fn default() -> Self {
        Self { method: Method::Auto, policy: RhoPolicy::default(), rho: 0.1, tolerance: 1e-6, max_iterations: 2000 }
    }
}
