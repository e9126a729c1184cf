//! The published names. This one table drives decks, the command line, the docs and the conformance test.

use crate::method::Acceleration::{Anderson, Nesterov};
use crate::method::Equation::{AlartCurnier, FischerBurmeister, JeanMoreau, NaturalMap};
use crate::method::Loop::{Aclm, Panagiotopoulos, ProximalPoint, Tresca};
use crate::method::Search::{Armijo, GoldsteinPrice};
use crate::method::StepRule::{Khobotov, SolodovTseng};
use crate::method::{Equation, Local, Method, Search, Shuffle};

/// A method under its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preset {
    pub name: &'static str,
    pub method: Method,
    pub source: &'static str,
    pub summary: &'static str,
}

const OURS: &str = "flexcone";
const TASORA_2021: &str = "Tasora et al. (2021)";
const TASORA_2011: &str = "Tasora and Anitescu (2011)";
const MELANZ: &str = "Melanz et al.";
const HEYN: &str = "Heyn et al. (2013)";
const ACARY: &str = "Acary et al. (2017)";

const fn newton(equation: Equation, search: Option<Search>) -> Method {
    Method::Newton { equation, search }
}

const fn nsgs(local: Local) -> Method {
    Method::GaussSeidel { local, omega: 1.0, shuffle: Shuffle::Never }
}

const LOCAL_AC: Local = Local::Newton(AlartCurnier, None);
const LOCAL_AC_GP: Local = Local::Newton(AlartCurnier, Some(GoldsteinPrice));
const PGS: Method = nsgs(Local::Projection);
const NSGS_UPK: Method = nsgs(Local::FixedPoint);
const FP: Method = Method::FixedPoint(Some(Khobotov));
const EG: Method = Method::Extragradient(Khobotov);
const PG: Method = Method::ProjectedGradient;
const NSN_AC: Method = newton(AlartCurnier, None);
const NSN_AC_GP: Method = newton(AlartCurnier, Some(GoldsteinPrice));
const NSGS_AC: Method = nsgs(LOCAL_AC);

macro_rules! presets {
    ($($name:literal, $source:ident, $summary:literal, $method:expr;)*) => {
        /// Every method by name, family by family.
        pub const PRESETS: &[Preset] = &[$(Preset { name: $name, method: $method, source: $source, summary: $summary }),*];
    };
}

presets! {
    "auto", OURS, "The default: sweeps, ADMM, interior points and Newton take turns", Method::Auto;
    "admm", TASORA_2021, "ADMM", Method::Admm { preconditioned: false, acceleration: None };
    "p-admm", TASORA_2021, "Diagonally preconditioned ADMM", Method::Admm { preconditioned: true, acceleration: None };
    "fadmm", TASORA_2021, "ADMM with Nesterov's acceleration",
        Method::Admm { preconditioned: false, acceleration: Some(Nesterov) };
    "p-fadmm", TASORA_2021, "Preconditioned ADMM with Nesterov's acceleration",
        Method::Admm { preconditioned: true, acceleration: Some(Nesterov) };
    "anderson-admm", OURS, "Preconditioned ADMM with Anderson's acceleration",
        Method::Admm { preconditioned: true, acceleration: Some(Anderson) };

    "jacobi", TASORA_2011, "Projected Jacobi, with omega and lambda", Method::Jacobi;
    "gauss-seidel", TASORA_2011, "Projected Gauss-Seidel, with omega and lambda", PGS;
    "nsgs-ac", ACARY, "Gauss-Seidel; local Newton on Alart-Curnier", NSGS_AC;
    "nsgs-jm", ACARY, "Gauss-Seidel; local Newton on Jean-Moreau", nsgs(Local::Newton(JeanMoreau, None));
    "nsgs-ac-gp", ACARY, "nsgs-ac with the Goldstein-Price search", nsgs(LOCAL_AC_GP);
    "nsgs-jm-gp", ACARY, "nsgs-jm with the Goldstein-Price search",
        nsgs(Local::Newton(JeanMoreau, Some(GoldsteinPrice)));
    "nsgs-ac-gp-shuffled", ACARY, "nsgs-ac-gp in one random order",
        Method::GaussSeidel { local: LOCAL_AC_GP, omega: 1.0, shuffle: Shuffle::Once };
    "nsgs-ac-gp-fully-shuffled", ACARY, "nsgs-ac-gp in a new order for each sweep",
        Method::GaussSeidel { local: LOCAL_AC_GP, omega: 1.0, shuffle: Shuffle::Always };
    "nsgs-fp-ds-one", ACARY, "Gauss-Seidel; one local step of fp-ds", nsgs(Local::OneStep);
    "nsgs-fp-vi-upk", ACARY, "Gauss-Seidel; local fp-vi-upk", NSGS_UPK;
    "nsgs-exact", ACARY, "Gauss-Seidel; each contact solved in closed form", nsgs(Local::Exact);
    "psor-ac", ACARY, "nsgs-ac, over-relaxed by omega",
        Method::GaussSeidel { local: LOCAL_AC, omega: 1.3, shuffle: Shuffle::Never };

    "fp-ds", ACARY, "De Saxce's fixed point, with a fixed step", Method::FixedPoint(None);
    "fp-vi-upk", ACARY, "Fixed point with Khobotov's step rule", FP;
    "fp-vi-upts", ACARY, "Fixed point with Solodov and Tseng's step rule", Method::FixedPoint(Some(SolodovTseng));
    "eg-vi-upk", ACARY, "Extragradient with Khobotov's step rule", EG;
    "eg-vi-upts", ACARY, "Extragradient with Solodov and Tseng's step rule", Method::Extragradient(SolodovTseng);
    "apgd", MELANZ, "Accelerated projected gradient; anti-relaxed under Coulomb's law", Method::Apgd;
    "p-spg-fb", HEYN, "Preconditioned spectral projected gradient with fall-back", Method::Spectral;

    "gpminres", HEYN, "Gradient projection and MINRES; frictionless", Method::Gpminres { preconditioned: false };
    "gpminres-p", HEYN, "gpminres with a factorized preconditioner; frictionless",
        Method::Gpminres { preconditioned: true };
    "kucera", HEYN, "Conjugate gradients with proportioning; frictionless", Method::Kucera;

    "nsn-nm", ACARY, "Newton on the natural map", newton(NaturalMap, None);
    "nsn-ac", ACARY, "Newton on Alart-Curnier", NSN_AC;
    "nsn-jm", ACARY, "Newton on Jean-Moreau", newton(JeanMoreau, None);
    "nsn-fb", ACARY, "Newton on Fischer-Burmeister", newton(FischerBurmeister, None);
    "nsn-nm-gp", ACARY, "nsn-nm with the Goldstein-Price search", newton(NaturalMap, Some(GoldsteinPrice));
    "nsn-ac-gp", ACARY, "nsn-ac with the Goldstein-Price search", NSN_AC_GP;
    "nsn-jm-gp", ACARY, "nsn-jm with the Goldstein-Price search", newton(JeanMoreau, Some(GoldsteinPrice));
    "nsn-fb-gp", ACARY, "nsn-fb with the Goldstein-Price search", newton(FischerBurmeister, Some(GoldsteinPrice));
    "nsn-nm-a", ACARY, "nsn-nm with Armijo's search", newton(NaturalMap, Some(Armijo));
    "nsn-ac-a", ACARY, "nsn-ac with Armijo's search", newton(AlartCurnier, Some(Armijo));
    "nsn-jm-a", ACARY, "nsn-jm with Armijo's search", newton(JeanMoreau, Some(Armijo));
    "nsn-fb-a", ACARY, "nsn-fb with Armijo's search", newton(FischerBurmeister, Some(Armijo));
    "nsn-ac-hybrid", ACARY, "100 iterations of eg-vi-upk, then nsn-ac-a", Method::Hybrid;
    "proximal-newton", OURS, "Newton on Alart-Curnier, with a moving proximal centre", Method::ProximalNewton;

    "ppa-nsn-ac", ACARY, "Proximal point around nsn-ac", Method::Outer(ProximalPoint, &NSN_AC);
    "ppa-nsn-ac-gp", ACARY, "Proximal point around nsn-ac-gp", Method::Outer(ProximalPoint, &NSN_AC_GP);
    "ppa-nsgs-ac", ACARY, "Proximal point around nsgs-ac", Method::Outer(ProximalPoint, &NSGS_AC);
    "pana-pgs-fp-vi-upk", ACARY, "Panagiotopoulos: Gauss-Seidel on the normals, fp-vi-upk on friction",
        Method::Outer(Panagiotopoulos { normal: &PGS }, &FP);
    "pana-pgs-eg-vi-upk", ACARY, "Panagiotopoulos: Gauss-Seidel on the normals, eg-vi-upk on friction",
        Method::Outer(Panagiotopoulos { normal: &PGS }, &EG);
    "pana-pgs-convexqp-pg", ACARY, "Panagiotopoulos: Gauss-Seidel on the normals, projected gradient on friction",
        Method::Outer(Panagiotopoulos { normal: &PGS }, &PG);
    "pana-convexqp-pg", ACARY, "Panagiotopoulos: projected gradient on both",
        Method::Outer(Panagiotopoulos { normal: &PG }, &PG);
    "tresca-nsgs-fp-vi-upk", ACARY, "Tresca's cylinders, solved by nsgs-fp-vi-upk", Method::Outer(Tresca, &NSGS_UPK);
    "tresca-fp-vi-upk", ACARY, "Tresca's cylinders, solved by fp-vi-upk", Method::Outer(Tresca, &FP);
    "tresca-eg-vi-upk", ACARY, "Tresca's cylinders, solved by eg-vi-upk", Method::Outer(Tresca, &EG);
    "tresca-convexqp-pg", ACARY, "Tresca's cylinders, solved by projected gradient", Method::Outer(Tresca, &PG);
    "aclm-nsgs-fp-vi-upk", ACARY, "Convex cone problems, solved by nsgs-fp-vi-upk", Method::Outer(Aclm, &NSGS_UPK);
    "aclm-fp-vi-upk", ACARY, "Convex cone problems, solved by fp-vi-upk", Method::Outer(Aclm, &FP);
    "aclm-eg-vi-upk", ACARY, "Convex cone problems, solved by eg-vi-upk", Method::Outer(Aclm, &EG);
    "aclm-convexqp-pg", ACARY, "Convex cone problems, solved by projected gradient", Method::Outer(Aclm, &PG);
}

impl Preset {
    /// The papers write the names in capitals, so case is ignored.
    pub fn named(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
    }
}
