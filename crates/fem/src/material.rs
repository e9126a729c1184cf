//! Isotropic elasticity in terms of the strain ε = U − I and Biot's stress, which does work on it.

use crate::Mat3;
use crate::logarithm::Logarithm;

/// A change of strain whose square is under this needs no correction to keep the energy.
const SLIGHT: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Law {
    /// μ ε:ε + λ/2 (tr ε)²
    #[default]
    Corotational,
    /// μ/2 (I₁ − 3) − μ ln J + λ/2 (ln J)²
    NeoHookean,
}

/// A law with Lamé's constants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Elastic {
    law: Law,
    lambda: f64,
    mu: f64,
}

/// What an element is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Substance {
    pub density: f64,
    pub elastic: Elastic,
    /// Rayleigh's β, a time.
    pub damping: f64,
}

/// A step from one strain to another. Its stress is that at the fraction θ of the way, plus the stiffness times
/// `viscosity` times the change, less the stiffness times `expected`.
#[derive(Clone, Copy)]
pub(crate) struct Increment<'a> {
    pub strains: [&'a Mat3; 2],
    /// What the turn during the step adds to the change on which the stress works, sym(R̄⁻¹ΔR ε̄).
    pub swirl: Mat3,
    pub theta: f64,
    pub viscosity: f64,
    pub expected: Mat3,
}

/// How a step's stress changes with its end strain: 2 shear · dε + 2c · W dε W + bulk · A (B : dε).
pub(crate) struct Moduli {
    pub shear: f64,
    /// c and W
    pub curved: Option<(f64, Mat3)>,
    pub bulk: f64,
    /// A and B, unless both are the identity.
    pub bulk_axes: Option<[Mat3; 2]>,
    /// The stress that turns with the axes of the end strain.
    pub end_stress: Mat3,
}

impl Elastic {
    pub fn new(law: Law, young: f64, poisson: f64) -> Self {
        let mu = young / (2.0 * (1.0 + poisson));
        Self { law, lambda: 2.0 * mu * poisson / (1.0 - 2.0 * poisson), mu }
    }

    /// The modulus of a pressure wave, λ + 2μ.
    pub(crate) fn constrained_modulus(&self) -> f64 {
        self.lambda + 2.0 * self.mu
    }

    /// a : C : b, with the stiffness C at rest.
    pub(crate) fn product(&self, a: &Mat3, b: &Mat3) -> f64 {
        2.0 * self.mu * a.dot(b) + self.lambda * a.trace() * b.trace()
    }

    /// The energy of a unit volume at rest.
    pub(crate) fn energy(&self, strain: &Mat3) -> f64 {
        let (squares, trace) = (strain.norm_squared(), strain.trace());
        match self.law {
            Law::Corotational => self.mu * squares + 0.5 * self.lambda * trace * trace,
            Law::NeoHookean => {
                let log = Logarithm::new(strain).value;
                // tr ε − ln J cancels in a small strain, where its series is exact to rounding.
                let series = || squares / 2.0 - (strain * strain).dot(strain) / 3.0;
                let gap = if squares < 1e-12 { series() } else { trace - log };
                self.mu * (squares / 2.0 + gap) + 0.5 * self.lambda * log * log
            }
        }
    }

    /// The derivative of the energy.
    pub(crate) fn stress(&self, strain: &Mat3) -> Mat3 {
        match self.law {
            Law::Corotational => strain * (2.0 * self.mu) + Mat3::identity() * (self.lambda * strain.trace()),
            Law::NeoHookean => {
                let log = Logarithm::new(strain);
                (strain - log.excess) * self.mu + log.slope() * (self.lambda * log.value)
            }
        }
    }

    /// At θ = ½ and with no viscosity, its work on the change of strain is the change of energy.
    pub(crate) fn step_stress(&self, increment: Increment) -> Mat3 {
        let Increment { strains: [start, end], swirl, theta, viscosity, expected } = increment;
        let change = end - start;
        if self.law == Law::Corotational {
            return self.stress(&(start + change * (theta + viscosity) - expected));
        }
        let [before, after] = [start, end].map(Logarithm::new);
        let (mean, growth) = (start + change * theta, after.value - before.value);
        let mut excess = after.excess;
        if theta < 1.0 {
            // A discrete gradient of ln J: the slope at the midpoint, plus what that misses along the change.
            let missed = growth - Logarithm::new(&(start + change * 0.5)).slope().dot(&change);
            let path = change + swirl;
            let correction = path * (2.0 * (1.0 - theta) * missed / (path.norm_squared() + SLIGHT));
            excess = Logarithm::new(&mean).excess + correction;
        }
        let slope = excess + Mat3::identity();
        (mean - excess + (change * viscosity - expected) * 2.0) * self.mu
            + slope * (self.lambda * (before.value + (theta + viscosity) * growth - slope.dot(&expected)))
    }

    pub(crate) fn moduli(&self, increment: Increment) -> Moduli {
        let Increment { strains: [start, end], theta, viscosity, .. } = increment;
        let bulk = self.lambda * (theta + viscosity);
        if self.law == Law::Corotational {
            let end_stress = self.step_stress(Increment { theta: 1.0, ..increment });
            return Moduli { shear: self.mu * (theta + viscosity), curved: None, bulk, bulk_axes: None, end_stress };
        }
        let [before, mean, after] = [start, &(start + (end - start) * theta), end].map(Logarithm::new);
        let tension = self.lambda * (before.value + (theta + viscosity) * (after.value - before.value));
        Moduli {
            shear: self.mu * (theta / 2.0 + viscosity),
            curved: Some(((self.mu - tension) * theta / 2.0, mean.curvature)),
            bulk,
            bulk_axes: Some([mean.slope(), after.slope()]),
            end_stress: (end - after.excess + (end - start) * (2.0 * viscosity)) * self.mu + after.slope() * tension,
        }
    }
}

/// The equivalent stress: √(3/2) times the norm of the deviator.
pub fn von_mises(stress: &Mat3) -> f64 {
    1.5_f64.sqrt() * (stress - Mat3::identity() * (stress.trace() / 3.0)).norm()
}
