//! Functions of three variables with their first and second derivatives, and the angles that strains are made of.

use crate::{Mat3, Vec3};
use std::ops::{Add, Mul, Sub};

/// Below this, the series of atanh(√z)/√z is summed, since its closed derivatives lose their digits.
const SERIES: f64 = 1e-2;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Jet {
    pub value: f64,
    pub gradient: Vec3,
    pub hessian: Mat3,
}

impl Jet {
    #[inline]
    pub fn variable(axis: usize, value: f64) -> Self {
        Self { value, gradient: Vec3::ith(axis, 1.0), hessian: Mat3::zeros() }
    }

    /// A function of it, given by its value and two derivatives.
    #[inline]
    pub fn chain(self, [value, slope, curvature]: [f64; 3]) -> Self {
        let hessian = self.hessian * slope + self.gradient * self.gradient.transpose() * curvature;
        Self { value, gradient: self.gradient * slope, hessian }
    }

    /// √(1 + x) − 1, which keeps the digits of a small x.
    #[inline]
    pub fn root_excess(self) -> Self {
        let root = (1.0 + self.value).max(f64::EPSILON).sqrt();
        self.chain([self.value / (1.0 + root), 0.5 / root, -0.25 / (root * root * root)])
    }

    /// 1/(`offset` + x)
    #[inline]
    pub fn reciprocal(self, offset: f64) -> Self {
        let inverse = (offset + self.value).recip();
        self.chain([inverse, -inverse * inverse, 2.0 * inverse * inverse * inverse])
    }

    /// ln(1 + x)
    pub fn ln_1p(self) -> Self {
        let value = self.value.max(f64::EPSILON - 1.0);
        self.chain([value.ln_1p(), (1.0 + value).recip(), -(1.0 + value).powi(-2)])
    }

    /// atanh(√x)/√x
    pub fn atanh_ratio(self) -> Self {
        let z = self.value.min(1.0 - 1e-12);
        if z < SERIES {
            return self.chain(series(z));
        }
        let value = z.sqrt().atanh() / z.sqrt();
        let slope = ((1.0 - z).recip() - value) / (2.0 * z);
        self.chain([value, slope, ((1.0 - z).powi(-2) - 3.0 * slope) / (2.0 * z)])
    }
}

/// Σ zⁿ/(2n + 1) and its derivatives, by Horner's rule.
#[inline]
fn series(z: f64) -> [f64; 3] {
    const TERMS: [f64; 8] = [1.0 / 15.0, 1.0 / 13.0, 1.0 / 11.0, 1.0 / 9.0, 1.0 / 7.0, 0.2, 1.0 / 3.0, 1.0];
    TERMS.iter().fold([0.0; 3], |[value, slope, curvature], term| {
        [value * z + term, slope * z + value, curvature * z + 2.0 * slope]
    })
}

/// The angle φ between the vector (p, c) and the third axis, as a vector along p.
///
/// It is Padé's approximant of 2 atan u, with u = tan(φ/2), which errs by 0.05% at 60° and 0.8% at 90°. Unlike the angle
/// it has no bound at half a turn, where its direction is lost, so no finite energy gets there.
#[inline(always)]
pub(super) fn tilt(first: f64, second: f64, c: f64) -> [Jet; 2] {
    let vector = Vec3::new(first, second, c);
    let length = vector.norm().max(f64::EPSILON);
    let (unit, mut factor) = (vector / length, Jet::default());
    let curvature = (Mat3::identity() - unit * unit.transpose()) / length;
    // The angle over |p| is 8/(9 (ρ + c)) + 25/(9 (4ρ + c)), where ρ is the length.
    for (weight, times) in [(8.0 / 9.0, 1.0), (25.0 / 9.0, 4.0)] {
        let (inverse, slope) = ((times * length + c).max(f64::EPSILON).recip(), unit * times + Vec3::z());
        let square = weight * inverse * inverse;
        factor.value += weight * inverse;
        factor.gradient -= slope * square;
        factor.hessian += slope * slope.transpose() * (2.0 * square * inverse) - curvature * (times * square);
    }
    [Jet::variable(0, first) * factor, Jet::variable(1, second) * factor]
}

/// ρ (1 − cos φ), for the same vector of the length ρ.
#[inline(always)]
pub(super) fn versine(first: f64, second: f64, c: f64) -> Jet {
    let vector = Vec3::new(first, second, c);
    let length = vector.norm().max(f64::EPSILON);
    let (unit, value) = (vector / length, (first * first + second * second) / (length + c).max(f64::EPSILON));
    let gradient = Vec3::new(unit.x, unit.y, -value / length);
    Jet { value, gradient, hessian: (Mat3::identity() - unit * unit.transpose()) / length }
}

/// atan2 of the first two variables.
#[inline]
pub(super) fn angle(sine: f64, cosine: f64) -> Jet {
    let inverse = (sine * sine + cosine * cosine).max(f64::EPSILON).recip();
    let (a, b) = (2.0 * sine * cosine * inverse * inverse, (sine * sine - cosine * cosine) * inverse * inverse);
    let hessian = Mat3::new(-a, b, 0.0, b, a, 0.0, 0.0, 0.0, 0.0);
    Jet { value: sine.atan2(cosine), gradient: Vec3::new(cosine, -sine, 0.0) * inverse, hessian }
}

impl Add for Jet {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let (gradient, hessian) = (self.gradient + other.gradient, self.hessian + other.hessian);
        Self { value: self.value + other.value, gradient, hessian }
    }
}

impl Sub for Jet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Jet {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self { value: self.value * factor, gradient: self.gradient * factor, hessian: self.hessian * factor }
    }
}

impl Mul for Jet {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let mixed = self.gradient * other.gradient.transpose();
        Self {
            value: self.value * other.value,
            gradient: self.gradient * other.value + other.gradient * self.value,
            hessian: self.hessian * other.value + other.hessian * self.value + mixed + mixed.transpose(),
        }
    }
}
