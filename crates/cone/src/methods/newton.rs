//! The nonsmooth Newton methods of Acary et al. (2017), section 5.

use super::equations::{Linearized, split_weights};
use super::projection::Projection;
use super::search::newton_length;
use super::{Iterate, Iteration};
use crate::method::{Equation, Search};
use crate::scaled::Scaled;
use crate::{Error, Mat3, Vec3, shifted};

/// Added to N in the Jacobian alone. The LU factor does not pivot, and redundant contacts would stop it at a zero.
const REGULARIZATION: f64 = 1e-10;
/// The hybrid's iterations of the extragradient method.
const HEAD_START: usize = 100;

pub(super) struct Newton {
    current: Iterate,
    equation: Equation,
    search: Option<Search>,
    weights: Vec<Vec3>,
}

/// Solves (∂F/∂u (N + shift) + ∂F/∂r) Δr = −F, and returns Δr with N Δr.
pub(super) fn direction(scaled: &mut Scaled, rows: &[Linearized], shift: f64) -> Result<Iterate, Error> {
    let left: Vec<Mat3> = rows.iter().map(|row| row.by_velocity).collect();
    let added: Vec<Mat3> = rows.iter().map(|row| row.by_velocity * shift + row.by_impulse).collect();
    scaled.factorize(Some(&left), &added)?;
    let r = scaled.solve(&rows.iter().map(|row| -row.value).collect::<Vec<_>>());
    Ok(Iterate { u: scaled.times(&r), r })
}

impl Newton {
    pub fn new(scaled: &Scaled, from: &Iterate, equation: Equation, search: Option<Search>) -> Self {
        let weights = |block: &Mat3| match equation {
            Equation::AlartCurnier | Equation::JeanMoreau => {
                split_weights(&(block + Mat3::identity() * scaled.posed.shift))
            }
            Equation::NaturalMap | Equation::FischerBurmeister => Vec3::repeat(scaled.norm().recip()),
        };
        Self { current: from.clone(), equation, search, weights: scaled.diagonal.iter().map(weights).collect() }
    }

    fn row(&self, scaled: &Scaled, index: usize, r: &Vec3, u: &Vec3) -> Linearized {
        self.equation.linearize(scaled.set(index), scaled.posed.law, r, u, &self.weights[index])
    }
}

impl Iteration for Newton {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let Iterate { r, u } = &self.current;
        let rows: Vec<Linearized> = (0..scaled.len()).map(|i| self.row(scaled, i, &r[i], &u[i])).collect();
        let step = direction(scaled, &rows, REGULARIZATION)?;
        let merit = |length: f64| {
            let row = |i: usize| self.row(scaled, i, &(r[i] + step.r[i] * length), &(u[i] + step.u[i] * length));
            (0..scaled.len()).map(|index| row(index).value.norm_squared()).sum()
        };
        let length = newton_length(self.search, rows.iter().map(|row| row.value.norm_squared()).sum(), merit);
        self.current = Iterate::at(scaled, shifted(r, length, &step.r));
        Ok(self.current.clone())
    }
}

/// Newton's method from where a first-order one got to.
pub(super) struct Hybrid {
    first: Projection,
    newton: Newton,
    left: usize,
}

impl Hybrid {
    pub fn new(first: Projection, newton: Newton) -> Self {
        Self { first, newton, left: HEAD_START }
    }
}

impl Iteration for Hybrid {
    fn advance(&mut self, scaled: &mut Scaled) -> Result<Iterate, Error> {
        let Some(left) = self.left.checked_sub(1) else { return self.newton.advance(scaled) };
        (self.left, self.newton.current) = (left, self.first.advance(scaled)?);
        Ok(self.newton.current.clone())
    }
}
