//! Materials: stress from the strain ε = U − I, as Biot's stress, which does work on it.

mod corotational;
mod law;
mod neo_hookean;

pub use law::{Increment, Lame, Law, Moduli};

use flexcone_support::Mat3;
use std::sync::Arc;

/// Makes a law from its constants at rest.
pub type Constructor = fn(Lame) -> Arc<dyn Law>;

/// Each law by its name in a deck, the default first.
pub const LAWS: &[(&str, Constructor)] = &[
    ("corotational", |lame| Arc::new(corotational::Corotational(lame))),
    ("neo-hookean", |lame| Arc::new(neo_hookean::NeoHookean(lame))),
];

/// What an element is made of.
#[derive(Clone, Debug)]
pub struct Material {
    pub density: f64,
    pub lame: Lame,
    pub law: Arc<dyn Law>,
    /// Rayleigh's β, a time.
    pub damping: f64,
}

impl Material {
    pub fn new(law: Constructor, density: f64, young: f64, poisson: f64, damping: f64) -> Self {
        let mu = young / (2.0 * (1.0 + poisson));
        let lame = Lame { lambda: 2.0 * mu * poisson / (1.0 - 2.0 * poisson), mu };
        Self { density, lame, law: law(lame), damping }
    }
}

/// The equivalent stress: √(3/2) times the norm of the deviator.
pub fn von_mises(stress: &Mat3) -> f64 {
    1.5_f64.sqrt() * (stress - Mat3::identity() * (stress.trace() / 3.0)).norm()
}
