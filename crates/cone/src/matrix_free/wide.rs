//! Numbers and vectors of several contacts side by side, which the compiler turns into vector instructions.
//!
//! Each lane is rounded as a scalar would be, so every instruction set gives the same bits.

use crate::Vec3;
use std::ops::{Add, Div, Mul, Sub};

pub(super) const LANES: usize = 4;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Wide(pub [f64; LANES]);

#[derive(Clone, Copy, Default)]
pub(super) struct Wide3(pub [Wide; 3]);

macro_rules! by_lane {
    ($a:expr, $b:expr, |$x:ident, $y:ident| $value:expr) => {{
        let mut lanes = $a.0;
        for (lane, $y) in lanes.iter_mut().zip($b.0) {
            let $x = *lane;
            *lane = $value;
        }
        lanes
    }};
}

macro_rules! operator {
    ($type:ident, $trait:ident, $method:ident) => {
        impl $trait for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(by_lane!(self, other, |a, b| a.$method(b)))
            }
        }
    };
}

operator!(Wide, Add, add);
operator!(Wide, Sub, sub);
operator!(Wide, Mul, mul);
operator!(Wide, Div, div);
operator!(Wide3, Add, add);
operator!(Wide3, Sub, sub);

impl Wide {
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    /// A NaN in `self` gets through, so that the error shows it.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(by_lane!(self, other, |a, b| if b > a { b } else { a }))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(by_lane!(self, self, |a, _same| a.sqrt()))
    }

    /// Zero stays zero.
    #[inline(always)]
    pub fn inverted(self) -> Self {
        Self(by_lane!(self, self, |a, _same| if a == 0.0 { 0.0 } else { a.recip() }))
    }

    /// One where it is, and zero elsewhere.
    #[inline(always)]
    pub fn is_positive(self) -> Self {
        Self(by_lane!(self, self, |a, _same| f64::from(a > 0.0)))
    }

    /// The first three lanes.
    pub fn vector(self) -> Vec3 {
        Vec3::new(self.0[0], self.0[1], self.0[2])
    }

    pub fn sum(self) -> f64 {
        self.0.iter().sum()
    }
}

impl Mul<Wide> for Wide3 {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Wide) -> Self {
        let [x, y, z] = self.0;
        Self([x * factor, y * factor, z * factor])
    }
}

#[inline(always)]
fn transposed([Wide(a), Wide(b), Wide(c), Wide(d)]: [Wide; LANES]) -> [Wide; LANES] {
    let column = |at: usize| Wide([a[at], b[at], c[at], d[at]]);
    [column(0), column(1), column(2), column(3)]
}

impl Wide3 {
    /// From the vector of each lane.
    #[inline(always)]
    pub fn gather(vectors: [Wide; LANES]) -> Self {
        let [x, y, z, _] = transposed(vectors);
        Self([x, y, z])
    }

    /// The vector of each lane.
    #[inline(always)]
    pub fn scatter(self) -> [Wide; LANES] {
        transposed([self.0[0], self.0[1], self.0[2], Wide::default()])
    }

    #[inline(always)]
    pub fn array(&self, lane: usize) -> [f64; 3] {
        [self.0[0].0[lane], self.0[1].0[lane], self.0[2].0[lane]]
    }

    pub fn lane(&self, lane: usize) -> Vec3 {
        self.array(lane).into()
    }

    pub fn set(&mut self, lane: usize, value: Vec3) {
        (0..3).for_each(|axis| self.0[axis].0[lane] = value[axis]);
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Wide {
        let ([x, y, z], [a, b, c]) = (self.0, other.0);
        x * a + y * b + z * c
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let ([x, y, z], [a, b, c]) = (self.0, other.0);
        Self([y * c - z * b, z * a - x * c, x * b - y * a])
    }

    /// Its component along a unit `normal`, and the rest.
    #[inline(always)]
    pub fn split(self, normal: Self) -> (Wide, Self) {
        let along = self.dot(normal);
        (along, self - normal * along)
    }

    #[inline(always)]
    pub fn norm(self) -> Wide {
        self.dot(self).sqrt()
    }

    /// Shortened to `radius` if its `length` is more.
    #[inline(always)]
    pub fn within(self, length: Wide, radius: Wide) -> Self {
        self * (radius / length.max(radius).max(Wide::splat(f64::MIN_POSITIVE)))
    }
}
