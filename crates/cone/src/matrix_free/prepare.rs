//! From a contact to its lane of a batch: its block of N, and the steps that this allows.

use super::kernel::{Batch, Rolling, Rule};
use super::wide::{Wide, Wide3};
use super::{Mass, Point};
use crate::method::{Local, Shuffle};
use crate::methods::JACOBI_OMEGA;
use crate::{Law, Method, Solver};

/// Simultaneous steps are stable below twice the inverse of a bound on N.
pub const STABLE_STEP: f64 = 1.9;

/// The methods that have a matrix-free form.
#[derive(Clone, Copy, PartialEq)]
pub enum SweepScheme {
    /// Gauss-Seidel with a normal and a tangential step, and with momentum.
    Auto,
    GaussSeidel {
        omega: f64,
    },
    Jacobi {
        omega: f64,
    },
    Apgd,
}

impl SweepScheme {
    pub fn of(solver: &Solver) -> Option<Self> {
        let shuffled = solver.shuffle.is_some_and(|shuffle| shuffle != Shuffle::Never);
        match solver.method {
            Method::Auto => Some(Self::Auto),
            Method::GaussSeidel { local: Local::Projection, omega, .. } if !shuffled => {
                Some(Self::GaussSeidel { omega: solver.omega.unwrap_or(omega) })
            }
            Method::Jacobi => Some(Self::Jacobi { omega: solver.omega.unwrap_or(JACOBI_OMEGA) }),
            Method::Apgd => Some(Self::Apgd),
            _ => None,
        }
    }

    pub(super) fn rule(self, law: Law) -> Rule {
        if self == Self::Auto && law == Law::Coulomb { Rule::Clamp } else { Rule::Project(law) }
    }

    pub fn is_simultaneous(self) -> bool {
        matches!(self, Self::Jacobi { .. } | Self::Apgd)
    }

    /// The step of a method that has a single one, for a block with a mean diagonal of one and this largest eigenvalue.
    #[inline(always)]
    fn step(self, largest: Wide) -> Wide {
        match self {
            Self::GaussSeidel { omega } | Self::Jacobi { omega } => {
                Wide::splat(omega.recip()).max(largest / Wide::splat(STABLE_STEP)).inverted()
            }
            Self::Auto | Self::Apgd => largest.inverted(),
        }
    }
}

/// A symmetric 3×3 block in each lane, by columns.
#[derive(Clone, Copy, Default)]
struct Blocks([Wide3; 3]);

impl Blocks {
    #[inline(always)]
    fn times(&self, Wide3([x, y, z]): Wide3) -> Wide3 {
        self.0[0] * x + self.0[1] * y + self.0[2] * z
    }

    #[inline(always)]
    fn trace(&self) -> Wide {
        self.0[0].0[0] + self.0[1].0[1] + self.0[2].0[2]
    }

    /// Adds the `other` times a `factor`.
    #[inline(always)]
    fn add(&mut self, other: &Self, factor: Wide) {
        let ([a, b, c], [x, y, z]) = (self.0, other.0);
        self.0 = [a + x * factor, b + y * factor, c + z * factor];
    }

    /// 1/m − [r]× I⁻¹ [r]× at the `lever` r, where these are I⁻¹.
    #[inline(always)]
    fn at(&self, lever: Wide3, inverse_mass: Wide) -> Self {
        let ([x, y, z], zero) = (lever.0, Wide::default());
        let arms = [Wide3([zero, z, zero - y]), Wide3([zero - z, zero, x]), Wide3([y, zero - x, zero])];
        let mut columns = [Wide3::default(); 3];
        for (axis, column) in columns.iter_mut().enumerate() {
            *column = self.times(arms[axis]).cross(lever);
            column.0[axis] = column.0[axis] + inverse_mass;
        }
        Self(columns)
    }

    /// Times a `factor`: its diagonal along a unit `normal`, its largest eigenvalue across that, and the coupling of the two.
    #[inline(always)]
    fn parts(&self, factor: Wide, normal: Wide3) -> [Wide; 3] {
        let (half, mut scaled) = (Wide::splat(0.5), Self::default());
        scaled.add(self, factor);
        let ((along, rest), [x, y, z]) = (scaled.times(normal).split(normal), scaled.0);
        let (coupling, mean) = (rest.dot(rest), (scaled.trace() - along) * half);
        let squares = (x.dot(x) + y.dot(y) + z.dot(z) - along * along) * half - coupling;
        [along, mean + (squares - mean * mean).max(Wide::default()).sqrt(), coupling.sqrt()]
    }
}

/// A bound on the eigenvalues of a block with these `parts`.
#[inline(always)]
fn largest([along, across, coupling]: [Wide; 3]) -> Wide {
    let (mean, spread) = ((along + across) * Wide::splat(0.5), (along - across) * Wide::splat(0.5));
    mean + (coupling * coupling + spread * spread).sqrt()
}

/// Copies a contact into a lane.
#[inline]
pub(super) fn fill(batch: &mut Batch, rolling: Option<&mut Rolling>, lane: usize, point: &Point) {
    batch.normal.set(lane, point.normal);
    batch.levers.iter_mut().zip(point.levers).for_each(|(levers, lever)| levers.set(lane, lever));
    (batch.friction.0[lane], batch.compliance.0[lane]) = (point.friction, point.compliance);
    // The unknown is γ + cohesion · n, which lies in the cone.
    batch.rows.free.set(lane, point.free_velocity - point.normal * (point.compliance * point.cohesion));
    batch.rows.impulse.set(lane, point.impulse + point.normal * point.cohesion);
    let share = f64::from(!point.counted);
    batch.rows.previous.set(lane, point.impulse * share);
    if let Some(Rolling { arms, rows }) = rolling.filter(|_| point.rolling > 0.0 || point.spinning > 0.0) {
        (arms[0].0[lane], arms[1].0[lane]) = (point.rolling, point.spinning);
        rows.free.set(lane, point.free_spin);
        rows.impulse.set(lane, point.torque);
        rows.previous.set(lane, point.torque * share);
    }
}

/// Gives a filled batch its scales and steps. An empty lane has no mass, and gets none.
pub(super) struct Scaling<'a> {
    pub scheme: SweepScheme,
    pub batch: &'a mut Batch,
    pub rolling: Option<&'a mut Rolling>,
    pub masses: &'a [Mass],
    /// Among how many rows simultaneous methods split the mass on each side (Tonge et al., 2012).
    pub sharers: [Wide; 2],
}

impl pulp::WithSimd for Scaling<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let (Self { scheme, batch, rolling, masses, sharers }, third) = (self, Wide::splat(1.0 / 3.0));
        let (normal, mut trace, mut turning) = (batch.normal, batch.compliance, [Blocks::default(); 2]);
        let soft = normal * batch.compliance;
        let mut shared = Blocks([soft * normal.0[0], soft * normal.0[1], soft * normal.0[2]]);
        for side in 0..2 {
            let [a, b, c, d] = batch.bodies[side];
            let [a, b, c, d] = [&masses[a as usize], &masses[b as usize], &masses[c as usize], &masses[d as usize]];
            for axis in 0..3 {
                turning[side].0[axis] = Wide3::gather([a.0[axis], b.0[axis], c.0[axis], d.0[axis]]);
            }
            let own = turning[side].at(batch.levers[side], Wide([a.inverse(), b.inverse(), c.inverse(), d.inverse()]));
            trace = trace + own.trace();
            shared.add(&own, sharers[side]);
        }
        batch.rows.scale = trace * third;
        let inverse = batch.rows.scale.inverted();
        let parts @ [along, across, coupling] = shared.parts(inverse, normal);
        let steps = if scheme == SweepScheme::Auto {
            let overlap = Wide::splat(1.0) + coupling * (along * across).sqrt().inverted();
            [(overlap * along).inverted(), (overlap * across).inverted()]
        } else {
            [scheme.step(largest(parts)); 2]
        };
        (batch.normal_step, batch.rows.step) = (steps[0] * inverse, steps[1] * inverse);
        let Some(Rolling { arms, rows }) = rolling else { return };
        let (one, mut whole, mut shared) = (Wide::splat(1.0), turning[0], Blocks::default());
        whole.add(&turning[1], one);
        (0..2).for_each(|side| shared.add(&turning[side], sharers[side]));
        let (spins, resists) = (arms[1].is_positive(), (arms[0] + arms[1]).is_positive());
        rows.scale = (whole.trace() - (one - spins) * whole.times(normal).dot(normal)) * third * resists;
        let parts = shared.parts(rows.scale.inverted(), normal);
        rows.step = scheme.step(spins * largest(parts) + (one - spins) * parts[1]) * rows.scale.inverted();
    }
}
