//! Interval arithmetic (Moore, 1966), without directed rounding.

use std::f64::consts::{PI, TAU};
use std::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub(super) const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub(super) const POSITIVE: Self = Self { low: 0.0, high: f64::INFINITY };

    pub fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    pub fn between(a: f64, b: f64) -> Self {
        Self { low: a.min(b), high: a.max(b) }
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Whether it has numbers of both signs.
    pub fn straddles_zero(self) -> bool {
        self.low < 0.0 && self.high > 0.0
    }

    /// How far it reaches out of the `other`.
    pub fn beyond(self, other: Self) -> f64 {
        (self.high - other.high).max(other.low - self.low)
    }

    /// Its image under a monotonic function.
    pub(super) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::between(function(self.low), function(self.high))
    }

    pub(super) fn clamp(self, low: f64, high: f64) -> Self {
        self.map(|x| x.max(low).min(high))
    }

    pub fn abs(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low) }
    }

    pub(super) fn recip(self) -> Self {
        match self {
            _ if self.straddles_zero() => Self::ALL,
            _ if self.low < 0.0 => -(-self).recip(),
            _ => self.map(|x| x.abs().recip()),
        }
    }

    pub(super) fn powf(self, exponent: f64) -> Self {
        let base = match exponent.rem_euclid(2.0) {
            _ if exponent < 0.0 => return self.powf(-exponent).recip(),
            0.0 => self.abs(),
            1.0 => self,
            _ => self.clamp(0.0, f64::INFINITY),
        };
        base.map(|x| x.powf(exponent))
    }

    pub(super) fn cos(self) -> Self {
        let (ends, reaches) =
            (self.map(f64::cos), |angle: f64| ((self.low - angle) / TAU).ceil() <= (self.high - angle) / TAU);
        Self { low: if reaches(PI) { -1.0 } else { ends.low }, high: if reaches(0.0) { 1.0 } else { ends.high } }
    }

    pub(super) fn sin(self) -> Self {
        (self - Self::point(PI / 2.0)).cos()
    }
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Add for Interval {
    type Output = Self;

    /// Overflows of both signs bound nothing.
    fn add(self, other: Self) -> Self {
        Self { low: (self.low + other.low).max(f64::NEG_INFINITY), high: (self.high + other.high).min(f64::INFINITY) }
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    /// Zero times an infinite bound is zero.
    fn mul(self, other: Self) -> Self {
        let times = |a: f64| other.map(|b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b });
        times(self.low).hull(times(self.high))
    }
}
