//! J2 plasticity at finite strain: F = Fₑ Fₚ, Hencky's elasticity, and a return in the principal axes (Simo, 1992).
//!
//! Tensors are in the axes that turn with the point. The logarithmic strain e is taken less the mean volumetric strain,
//! which [`Bulk`](crate::Bulk) bears. So the stress τ = s + q I holds only the pressure's difference q from its mean.
//! That must give way in flow, or the element would lock: the yield function is (3/2) s:s + (3/N) q² − σ², under which
//! it flows as if its bulk modulus were N times the shear modulus. In a uniform state, and as the mesh is refined, q
//! vanishes and this is the function of von Mises.

use crate::principal::principal;
use crate::{Hardening, Lame, Mat3, Vec3};

/// N
const FLOWING_BULK: f64 = 20.0;
/// A stress within this share of the yield stress is elastic, so a step starts with the elastic tangent.
const ROUNDING: f64 = 1e-9;
/// The least square of a stretch. A point that an iteration crushes further must still give finite numbers.
const CRUSHED: f64 = 1e-8;
/// The share of the secant stiffness that a positive tangent keeps along the flow.
const LEAST_TANGENT: f64 = 1e-3;
const MOST_ITERATIONS: usize = 100;

/// The internal variables of one point.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Flow {
    /// Cₚ⁻¹ − I. In a shell, its diagonal is the plastic strain.
    metric: Mat3,
    /// The accumulated equivalent plastic strain.
    pub strain: f64,
}

impl Flow {
    /// In a shell, the plastic strain of the thickness, which keeps the volume.
    pub fn thickness_strain(&self) -> f64 {
        -self.metric.m11
    }

    /// The one that leaves a point with this `strain` free of stress, where the mean of ln J is `volumetric`.
    pub fn relaxed(self, strain: &Mat3, volumetric: f64) -> Self {
        let inverse = (Mat3::identity() + strain).try_inverse().unwrap_or_default();
        Self { metric: inverse * inverse * (2.0 * volumetric / 3.0).exp() - Mat3::identity(), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Plasticity {
    pub lame: Lame,
    pub hardening: Hardening,
}

/// The state of a point at the end of a step, by implicit Euler, and its consistent tangent.
pub struct Return {
    pub flow: Flow,
    /// The elastic part of e, and the step's plastic part.
    pub elastic: Mat3,
    pub plastic: Mat3,
    /// The axes of the trial bₑ = U Cₚ⁻¹ U, its principal values, and U Cₚ⁻¹.
    axes: Mat3,
    squares: Vec3,
    pulled: Mat3,
    /// dτ = secant : de + softening · normal (normal : de)
    secant: Lame,
    softening: f64,
    normal: Mat3,
}

impl Plasticity {
    /// Takes the point from `before` to this `strain`, U − I, where the mean of ln J is `volumetric`.
    pub fn respond(&self, strain: &Mat3, volumetric: f64, before: &Flow) -> Return {
        let (mu, bulk, stretch) = (self.lame.mu, self.lame.bulk(), Mat3::identity() + strain);
        let pulled = stretch * before.metric;
        let (excess, axes) = principal(&(strain * 2.0 + strain * strain + pulled * stretch).symmetric_part());
        let excess = excess.map(|value| value.max(CRUSHED - 1.0));
        let (trial, squares) = (excess.map(|value| value.ln_1p() / 2.0 - volumetric / 3.0), excess.add_scalar(1.0));
        let (deviator, mean) = (trial.add_scalar(-trial.mean()), trial.mean());
        let tensor = |values: Vec3| axes * Mat3::from_diagonal(&values) * axes.transpose();
        // The two parts of the trial stress in the yield function, and the rates at which plastic strain relieves them.
        let parts = [6.0 * mu * mu * deviator.norm_squared(), 3.0 / FLOWING_BULK * (3.0 * bulk * mean).powi(2)];
        let rates = [3.0 * mu, 3.0 * bulk / FLOWING_BULK];
        let (flow, pulled, plastic, normal) = (*before, pulled + stretch, Mat3::zeros(), Mat3::zeros());
        let (elastic, secant) = (tensor(trial), self.lame);
        let unyielded = Return { flow, elastic, plastic, axes, squares, pulled, secant, softening: 0.0, normal };
        let Some(step) = self.plastic_strain(parts, rates, before.strain) else { return unyielded };
        let (stress, slope) = self.hardening.at(before.strain + step);
        let [a, b] = rates.map(|rate| stress + rate * step);
        let plastic = (deviator * (rates[0] * step / a)).add_scalar(mean * rates[1] * step / b);
        let inverse = stretch.try_inverse().unwrap_or_default();
        let relieved = tensor(squares.zip_map(&plastic, |square, plastic| square * (-2.0 * plastic).exp_m1()));
        let metric = before.metric + (inverse * relieved * inverse).symmetric_part();
        let resistance = parts[0] * (slope + rates[0]) / a.powi(3) + parts[1] * (slope + rates[1]) / b.powi(3);
        Return {
            flow: Flow { metric, strain: before.strain + step },
            elastic: tensor(trial - plastic),
            plastic: tensor(plastic),
            secant: Lame::with_bulk(mu * stress / a, bulk * stress / b),
            softening: (slope * step - stress) / resistance,
            normal: tensor(
                (deviator * (2.0 * mu * rates[0] / (a * a))).add_scalar(3.0 * bulk * mean * rates[1] / (b * b)),
            ),
            ..unyielded
        }
    }

    /// The γ at which Σ part / (σ + rate γ)² = 1, if it is over one at first. The root of its inverse is all but linear.
    fn plastic_strain(&self, parts: [f64; 2], rates: [f64; 2], before: f64) -> Option<f64> {
        let limit = self.hardening.at(before).0 * (1.0 + ROUNDING);
        (parts[0] + parts[1] > limit * limit).then_some(())?;
        let (mut step, mut low, mut high) = (0.0, 0.0, f64::INFINITY);
        for _ in 0..MOST_ITERATIONS {
            let (stress, slope) = self.hardening.at(before + step);
            let term = |at: usize| parts[at] / (stress + rates[at] * step).powi(2);
            let fall = |at: usize| term(at) * (slope + rates[at]) / (stress + rates[at] * step);
            let (sum, root) = (term(0) + term(1), (term(0) + term(1)).sqrt());
            if (root - 1.0).abs() < 8.0 * f64::EPSILON {
                break;
            }
            *(if root > 1.0 { &mut low } else { &mut high }) = step;
            let newton = step + (root - 1.0) * sum / (fall(0) + fall(1));
            step = if low <= newton && newton <= high { newton } else { (low + high) / 2.0 };
        }
        Some(step)
    }
}

impl Return {
    /// The map from a change of U to that of the trial e.
    pub fn straining(&self) -> impl Fn(&Mat3) -> Mat3 {
        // The divided differences of ½ ln b.
        let divided = Mat3::from_fn(|i, j| {
            let gap = self.squares[i] / self.squares[j] - 1.0;
            (if gap == 0.0 { 1.0 } else { gap.ln_1p() / gap }) / (2.0 * self.squares[j])
        });
        move |change| {
            let squared = (self.pulled * change).symmetric_part() * 2.0;
            self.axes * (self.axes.tr_mul(&squared) * self.axes).component_mul(&divided) * self.axes.transpose()
        }
    }

    /// Makes the tangent positive even where there is no hardening.
    pub fn stiffen(&mut self) {
        self.softening *= 1.0 - LEAST_TANGENT;
    }

    /// The change of τ for one of the trial e.
    pub fn stress_change(&self, change: &Mat3) -> Mat3 {
        self.secant.stress(change) + self.normal * (self.softening * self.normal.dot(change))
    }
}

/// The same return where the stress across a shell is zero, with an additive logarithmic strain (Simo and Taylor, 1986).
///
/// Strains are (ε₁₁ + ε₂₂, ε₁₁ − ε₂₂, 2ε₁₂), and stresses the half sum, the half difference and σ₁₂. Both the stiffness
/// and the yield function are then diagonal.
impl Plasticity {
    /// The state after a step from `before`, the elastic strain, and the consistent tangent, made positive if `stiffened`.
    pub fn respond_in_plane(&self, strain: &Vec3, before: &Flow, stiffened: bool) -> (Flow, Vec3, Mat3) {
        let (moduli, elastic) = (self.lame.in_plane(), strain - before.metric.diagonal());
        let (trial, weights) = (moduli.component_mul(&elastic), Vec3::new(1.0, 3.0, 3.0));
        let (parts, rates) = ([trial.x * trial.x, 3.0 * trial.yz().norm_squared()], moduli.component_mul(&weights));
        let Some(step) = self.plastic_strain(parts, [rates.x, rates.y], before.strain) else {
            return (*before, elastic, Mat3::from_diagonal(&moduli));
        };
        let (stress, slope) = self.hardening.at(before.strain + step);
        let sums = (rates * step).add_scalar(stress);
        let (kept, normal) =
            (sums.map(|sum| stress / sum), (rates.component_mul(&trial)).zip_map(&sums, |a, b| a / (b * b)));
        let resistance = parts[0] * (slope + rates.x) / sums.x.powi(3) + parts[1] * (slope + rates.y) / sums.y.powi(3);
        let softening = (slope * step - stress) / resistance * if stiffened { 1.0 - LEAST_TANGENT } else { 1.0 };
        let elastic = elastic.component_mul(&kept);
        let flow = Flow { metric: Mat3::from_diagonal(&(strain - elastic)), strain: before.strain + step };
        (flow, elastic, Mat3::from_diagonal(&moduli.component_mul(&kept)) + normal * normal.transpose() * softening)
    }
}
