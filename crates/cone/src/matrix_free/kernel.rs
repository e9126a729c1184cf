//! The loops over one tile's contacts. They are compiled for each vector instruction set, and chosen at run time.

use super::wide::{LANES, Wide, Wide3};
use super::{Mass, Twist};
use crate::{Law, Mode};
use flexcone_sparse::dispatch_narrow;
use flexcone_support::blank;

/// Contacts side by side. Vectors are in world axes, so no tangents are stored.
#[derive(Clone, Default)]
pub(super) struct Batch {
    /// The places of the first bodies and of the second, from the start of the tile.
    pub bodies: [[u32; LANES]; 2],
    pub normal: Wide3,
    pub levers: [Wide3; 2],
    pub friction: Wide,
    pub compliance: Wide,
    pub normal_step: Wide,
    pub rows: Rows,
}

/// Three rows: those of a contact, or those that resist its rolling.
#[derive(Clone, Default)]
pub(super) struct Rows {
    pub free: Wide3,
    /// The step across the normal.
    pub step: Wide,
    /// s: the mean diagonal of N.
    pub scale: Wide,
    pub impulse: Wide3,
    /// The impulse one sweep ago. Before the first, the part of it that q leaves out.
    pub previous: Wide3,
}

#[derive(Clone, Default)]
pub(super) struct Rolling {
    /// The largest torques against rolling and against spinning, over the normal force.
    pub arms: [Wide; 2],
    pub rows: Rows,
}

pub(super) struct Tile<'a> {
    pub batches: &'a mut [Batch],
    /// One for each batch, or none.
    pub rolling: &'a mut [Rolling],
}

/// All tiles in one allocation, which the system takes back whole.
pub(super) struct Tiles {
    batches: Vec<Batch>,
    rolling: Vec<Rolling>,
    lengths: Vec<usize>,
}

impl Tiles {
    pub fn new(lengths: Vec<usize>, rolls: bool) -> Self {
        let count = lengths.iter().sum();
        Self { batches: blank(count), rolling: blank(if rolls { count } else { 0 }), lengths }
    }

    pub fn roll(&self) -> bool {
        !self.rolling.is_empty()
    }

    pub fn split(&mut self) -> Vec<Tile<'_>> {
        let (mut batches, mut rolling) = (&mut self.batches[..], &mut self.rolling[..]);
        let tile = |&length: &usize| Tile {
            batches: batches.split_off_mut(..length).unwrap_or_default(),
            rolling: rolling.split_off_mut(..length).unwrap_or_default(),
        };
        self.lengths.iter().map(tile).collect()
    }
}

/// How a step is brought back into the cone.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    /// The normal part first, and then friction within the disc that it allows (Alart and Curnier, 1991).
    Clamp,
    /// The nearest point in the metric of the two steps, after the step along û.
    Project(Law),
}

/// Sums over contacts of s times a squared impulse.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// Of a sweep's own change, or of the residual.
    pub change: f64,
    /// A sweep's change times the whole move since the last one; or, with the residual, the impulse squared.
    pub other: f64,
}

impl std::iter::Sum for Sums {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self { change: a.change + b.change, other: a.other + b.other })
    }
}

struct Sweeping<'a>(Tile<'a>, SweepRule, &'a mut [Twist], Option<&'a [Twist]>, &'a [Mass]);
struct Measuring<'a>(&'a Tile<'a>, Law, &'a [Twist]);

impl pulp::WithSimd for Sweeping<'_> {
    type Output = Sums;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Sums {
        let Self(tile, sweep, twists, frozen, masses) = self;
        let (momentum, mut sums) = (Wide::splat(sweep.momentum), [Wide::default(); 2]);
        for (at, batch) in tile.batches.iter_mut().enumerate() {
            let from = batch.rows.extrapolated(momentum);
            let u = batch.velocity(frozen.unwrap_or(twists), from);
            let (normal, next) = stepped(batch, sweep.rule, [batch.normal_step, batch.rows.step], from, u);
            let next = sweep.blend(from, next);
            batch.push(twists, masses, next - from);
            batch.rows.accept(next, next - from, &mut sums);
            if let Some(Rolling { arms, rows }) = tile.rolling.get_mut(at) {
                let from = rows.extrapolated(momentum);
                let bounds = [arms[0] * normal, arms[1] * normal];
                let next = sweep.blend(from, batch.rolled(frozen.unwrap_or(twists), rows, rows.step, from, bounds));
                batch.twist(twists, masses, next - from);
                rows.accept(next, next - from, &mut sums);
            }
        }
        Sums { change: sums[0].sum(), other: sums[1].sum() }
    }
}

impl pulp::WithSimd for Measuring<'_> {
    type Output = Sums;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Sums {
        let (Self(tile, law, twists), mut sums) = (self, [Wide::default(); 2]);
        for (at, batch) in tile.batches.iter().enumerate() {
            let impulse = batch.rows.impulse;
            let u = batch.velocity(twists, impulse) * batch.rows.scale.inverted();
            batch.rows.measure(stepped(batch, Rule::Project(law), [Wide::splat(1.0); 2], impulse, u).1, &mut sums);
            if let Some(Rolling { arms, rows }) = tile.rolling.get(at) {
                let normal = impulse.dot(batch.normal).max(Wide::default());
                let bounds = [arms[0] * normal, arms[1] * normal];
                rows.measure(batch.rolled(twists, rows, rows.scale.inverted(), rows.impulse, bounds), &mut sums);
            }
        }
        Sums { change: sums[0].sum(), other: sums[1].sum() }
    }
}

#[inline(always)]
fn gather(twists: &[Twist], [a, b, c, d]: [u32; LANES], part: usize) -> Wide3 {
    let [a, b, c, d] = [&twists[a as usize], &twists[b as usize], &twists[c as usize], &twists[d as usize]];
    Wide3::gather([a.0[part], b.0[part], c.0[part], d.0[part]])
}

/// The point of the cone for a step from `impulse` against the velocity `u`.
#[inline(always)]
fn stepped(batch: &Batch, rule: Rule, [along, across]: [Wide; 2], impulse: Wide3, u: Wide3) -> (Wide, Wide3) {
    let (friction, zero) = (batch.friction, Wide::default());
    let ((normal, tangential), (closing, sliding)) = (impulse.split(batch.normal), u.split(batch.normal));
    let lift = if rule == Rule::Project(Law::Coulomb) { friction * sliding.norm() } else { zero };
    let (mut normal, tangential) = (normal - along * (closing + lift), tangential - sliding * across);
    let length = tangential.norm();
    if rule != Rule::Clamp {
        let weight = along * friction;
        let mantle = (across * normal + weight * length) * (across + weight * friction).inverted();
        normal = normal.max(mantle);
    }
    let normal = normal.max(zero);
    (normal, batch.normal * normal + tangential.within(length, friction * normal))
}

impl Batch {
    /// u = Dᵀv + Cγ + q
    #[inline(always)]
    fn velocity(&self, twists: &[Twist], impulse: Wide3) -> Wide3 {
        let [first, second] = self.bodies;
        let moved = gather(twists, first, 0) + gather(twists, first, 1).cross(self.levers[0])
            - (gather(twists, second, 0) + gather(twists, second, 1).cross(self.levers[1]));
        self.rows.free + moved + self.normal * (self.compliance * impulse.dot(self.normal))
    }

    /// The torque within its bounds across and about the normal, for a step against the rate of turning.
    #[inline(always)]
    fn rolled(&self, twists: &[Twist], rows: &Rows, step: Wide, torque: Wide3, [radius, most]: [Wide; 2]) -> Wide3 {
        let rate = rows.free + gather(twists, self.bodies[0], 1) - gather(twists, self.bodies[1], 1);
        let ((about, across), zero) = ((torque - rate * step).split(self.normal), Wide::default());
        let clamped = zero - (zero - about.max(zero - most)).max(zero - most);
        across.within(across.norm(), radius) + self.normal * clamped
    }

    /// v += M⁻¹Dγ
    #[inline(always)]
    pub fn push(&self, twists: &mut [Twist], masses: &[Mass], impulse: Wide3) {
        let back = Wide3::default() - impulse;
        let torques = [self.levers[0].cross(impulse), self.levers[1].cross(back)];
        for (lane, impulse) in impulse.scatter().into_iter().enumerate() {
            for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
                let body = self.bodies[side][lane] as usize;
                let (twist, mass) = (&mut twists[body], &masses[body]);
                twist.0[0] = twist.0[0] + impulse * Wide::splat(sign * mass.inverse());
                twist.turn(mass, torques[side].array(lane));
            }
        }
    }

    #[inline(always)]
    pub fn twist(&self, twists: &mut [Twist], masses: &[Mass], torque: Wide3) {
        for lane in 0..LANES {
            let (first, second) = (self.bodies[0][lane] as usize, self.bodies[1][lane] as usize);
            twists[first].turn(&masses[first], torque.array(lane));
            twists[second].turn(&masses[second], (Wide3::default() - torque).array(lane));
        }
    }

    /// What each contact does, by where its impulse lies in its cone.
    pub fn modes(&self) -> [Mode; LANES] {
        let (normal, tangential) = self.rows.impulse.split(self.normal);
        let (sliding, most) = (tangential.norm(), self.friction * normal);
        std::array::from_fn(|lane| match normal.0[lane] > 0.0 {
            false => Mode::Open,
            true if sliding.0[lane] < (1.0 - 1e-9) * most.0[lane] => Mode::Stick,
            true => Mode::Slip,
        })
    }
}

impl Rows {
    /// The impulse carried on by the share `momentum` of its last move.
    #[inline(always)]
    fn extrapolated(&self, momentum: Wide) -> Wide3 {
        self.impulse + (self.impulse - self.previous) * momentum
    }

    #[inline(always)]
    fn measure(&self, projected: Wide3, sums: &mut [Wide; 2]) {
        let miss = self.impulse - projected;
        *sums = [sums[0] + self.scale * miss.dot(miss), sums[1] + self.scale * self.impulse.dot(self.impulse)];
    }

    /// Takes `change` from the extrapolated impulse, and adds to the sweep's sums.
    #[inline(always)]
    fn accept(&mut self, next: Wide3, change: Wide3, sums: &mut [Wide; 2]) {
        *sums = [sums[0] + self.scale * change.dot(change), sums[1] + self.scale * change.dot(next - self.impulse)];
        (self.previous, self.impulse) = (self.impulse, next);
    }
}

/// One sweep's settings.
#[derive(Clone, Copy)]
pub(super) struct SweepRule {
    pub rule: Rule,
    pub momentum: f64,
    /// λ: the share of each step that is taken.
    pub share: f64,
}

impl SweepRule {
    #[inline(always)]
    fn blend(&self, from: Wide3, to: Wide3) -> Wide3 {
        if self.share == 1.0 { to } else { from + (to - from) * Wide::splat(self.share) }
    }
}

impl Tile<'_> {
    /// Steps each contact in turn. It sees the velocities `frozen` if there are any, and else the latest.
    pub fn sweep(self, sweep: SweepRule, twists: &mut [Twist], frozen: Option<&[Twist]>, masses: &[Mass]) -> Sums {
        dispatch_narrow(Sweeping(self, sweep, twists, frozen, masses))
    }

    /// |r − Π(r − û)|² and |r|², in the variables of the error that has no unit.
    pub fn residual(&self, law: Law, twists: &[Twist]) -> Sums {
        dispatch_narrow(Measuring(self, law, twists))
    }

    /// |Π(−q)|², in the same variables.
    pub fn closing(&self) -> f64 {
        let of_batch = |batch: &Batch| {
            let ones = [Wide::splat(1.0); 2];
            let (_, closing) = stepped(batch, Rule::Project(Law::Relaxed), ones, Wide3::default(), batch.rows.free);
            (closing.dot(closing) * batch.rows.scale.inverted()).sum()
        };
        self.batches.iter().map(of_batch).sum()
    }
}
