//! The families of methods and their options, as plain data.

use crate::{Error, Problem, Set, Symmetry};

/// A way to solve the problem. Numbers of algorithms and equations are those of Acary et al. (2017).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Method {
    #[default]
    Auto,
    Admm {
        preconditioned: bool,
        acceleration: Option<Acceleration>,
    },
    Jacobi,
    /// Algorithm 7. The solver's own ω and shuffling, if it has any, replace these.
    GaussSeidel {
        local: Local,
        omega: f64,
        shuffle: Shuffle,
    },
    /// Algorithm 1, with a fixed step if it has no rule.
    FixedPoint(Option<StepRule>),
    /// Algorithm 2.
    Extragradient(StepRule),
    /// Algorithm 9.
    ProjectedGradient,
    Apgd,
    Spectral,
    Gpminres {
        preconditioned: bool,
    },
    Kucera,
    /// Algorithm 4.
    Newton {
        equation: Equation,
        search: Option<Search>,
    },
    Hybrid,
    ProximalNewton,
    /// A loop, and the method for its sub-problems.
    Outer(Loop, &'static Method),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acceleration {
    Nesterov,
    Anderson,
}

/// How a sweep treats one contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Local {
    /// One projected step of ω over the mean diagonal.
    Projection,
    /// One projected step of ω over the block's norm.
    OneStep,
    FixedPoint,
    Newton(Equation, Option<Search>),
    Exact,
}

/// When a sweep draws a new order of the contacts. The draws are seeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shuffle {
    #[default]
    Never,
    Once,
    Always,
}

impl Shuffle {
    pub const NAMED: [(&str, Self); 3] = [("never", Self::Never), ("once", Self::Once), ("always", Self::Always)];
}

/// The estimate of the local Lipschitz constant in algorithm 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepRule {
    /// (101)
    Khobotov,
    /// (102)
    SolodovTseng,
}

/// A function of r and u that vanishes where a contact obeys its law.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Equation {
    /// (51)
    NaturalMap,
    /// (63)
    AlartCurnier,
    /// (61)
    JeanMoreau,
    /// (79)
    FischerBurmeister,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// Algorithm 5.
    GoldsteinPrice,
    /// Algorithm 6.
    Armijo,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loop {
    /// Algorithm 8.
    ProximalPoint,
    /// Algorithm 10, with the method for the normal impulses.
    Panagiotopoulos { normal: &'static Method },
    /// Algorithm 11.
    Tresca,
    /// Algorithm 12.
    Aclm,
}

impl Method {
    pub fn family(self) -> &'static str {
        match self {
            Self::Auto => "default",
            Self::Admm { .. } => "ADMM",
            Self::Jacobi | Self::GaussSeidel { .. } => "splitting",
            Self::FixedPoint(_) | Self::Extragradient(_) | Self::ProjectedGradient | Self::Apgd | Self::Spectral => {
                "projection"
            }
            Self::Gpminres { .. } | Self::Kucera => "Krylov",
            Self::Newton { .. } | Self::Hybrid | Self::ProximalNewton => "Newton",
            Self::Outer(..) => "outer loop",
        }
    }

    /// Why the method cannot take a problem with friction, if it cannot.
    pub fn refusal_of_friction(self) -> Option<&'static str> {
        matches!(self, Self::Gpminres { .. } | Self::Kucera)
            .then_some("solves frictionless problems only; use `auto`, or `p-spg-fb` from the same paper")
    }

    pub(crate) fn check(self, problem: &Problem) -> Result<(), Error> {
        let Some(refusal) = self.refusal_of_friction() else { return Ok(()) };
        let frictionless = |set: Set| set == Set::Bilateral || set == Set::Cone { friction: 0.0 };
        if !problem.constraints.iter().all(|constraint| frictionless(constraint.set)) {
            Err(Error::Unsuitable(refusal))
        } else if problem.symmetry() == Symmetry::Unsymmetric {
            Err(Error::Unsuitable("needs a symmetric matrix; use `auto` or `nsgs-ac`"))
        } else {
            Ok(())
        }
    }

    /// Whether each constraint gets its own scale. The others run as published, on one scale for all.
    pub(crate) fn preconditioned(self) -> bool {
        match self {
            Self::Auto | Self::Spectral | Self::ProximalNewton => true,
            Self::Admm { preconditioned, .. } => preconditioned,
            _ => false,
        }
    }
}
