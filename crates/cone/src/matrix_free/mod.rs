//! Contacts among rigid bodies, solved with no matrix in time and memory that grow as the contacts do (Tasora and
//! Anitescu, 2011). Each step of a contact reads and updates its two bodies' velocities.

mod backend;
mod kernel;
mod layout;
mod prepare;
mod stopping;
mod wide;

pub use backend::{ContactImpulse, DeviceError, SweepBackend, Sweeps};
pub use prepare::{STABLE_STEP, SweepScheme};
pub use stopping::{StoppingRule, factorized_cost};

use crate::{Error, Law, Mat3, Solver, Vec3};
use flexcone_sparse::dispatch_narrow;
use flexcone_support::blank;
use kernel::{Sums, SweepRule, Tile, Tiles};
use layout::{EMPTY, Layout};
use prepare::Scaling;
use rayon::prelude::*;
use stopping::cost_at_width;
use wide::{LANES, Wide};

/// Stands for any body that impulses do not move.
pub const FIXED: u32 = u32::MAX;
/// Bodies in one task of a loop over them.
const CHUNK: usize = 4096;

/// M⁻¹ of a rigid body, in world axes: the columns of the inverse inertia, and under the first the inverse mass.
#[derive(Clone, Copy, Default)]
pub struct Mass([Wide; 3]);

impl Mass {
    pub fn new(inverse: f64, inverse_inertia: &Mat3) -> Self {
        let mut columns = inverse_inertia.symmetric_part().data.0.map(|[x, y, z]| Wide([x, y, z, 0.0]));
        columns[0].0[3] = inverse;
        Self(columns)
    }

    #[inline(always)]
    pub fn inverse(&self) -> f64 {
        self.0[0].0[3]
    }

    pub fn inverse_inertia(&self) -> Mat3 {
        Mat3::from_columns(&self.0.map(Wide::vector))
    }
}

/// The change of a body's velocity and angular velocity. Each is padded to a whole vector register.
#[derive(Clone, Copy, Default)]
struct Twist([Wide; 2]);

impl Twist {
    #[inline(always)]
    fn turn(&mut self, Mass([a, b, c]): &Mass, [x, y, z]: [f64; 3]) {
        self.0[1] = self.0[1] + (*a * Wide::splat(x) + *b * Wide::splat(y) + *c * Wide::splat(z));
    }
}

/// One contact, in world axes. Velocities are those of the first body relative to the second, and impulses act on
/// the first.
#[derive(Clone, Debug, Default)]
pub struct Point {
    pub normal: Vec3,
    /// From each body's centre of mass.
    pub levers: [Vec3; 2],
    pub friction: f64,
    /// The largest torques against rolling and against spinning, over the normal force.
    pub rolling: f64,
    pub spinning: f64,
    /// C, along the normal.
    pub compliance: f64,
    /// The impulse with which the bodies may pull on each other.
    pub cohesion: f64,
    /// q, and the same for the angular velocities.
    pub free_velocity: Vec3,
    pub free_spin: Vec3,
    /// How much of q may be rounding error.
    pub noise: f64,
    /// The warm start.
    pub impulse: Vec3,
    pub torque: Vec3,
    /// Whether q holds the effect of the warm start, so that responses are those to its change.
    pub counted: bool,
}

/// A problem of rigid bodies in contact, with its present iterate.
pub struct CpuSweeps {
    scheme: SweepScheme,
    law: Law,
    share: f64,
    layout: Layout,
    tiles: Tiles,
    masses: Vec<Mass>,
    /// M⁻¹Dγ: now, one sweep ago if the scheme has momentum, and as a simultaneous sweep sees it.
    twists: Vec<Twist>,
    previous: Vec<Twist>,
    frozen: Vec<Twist>,
    /// The least denominator of the error.
    floor: f64,
    momentum: Momentum,
}

/// Nesterov's momentum. Half of it goes when a sweep turns against it (O'Donoghue and Candès, 2015) or moves further
/// than the last.
#[derive(Default)]
struct Momentum {
    sweeps: f64,
    last_change: f64,
}

impl Momentum {
    fn beta(&self) -> f64 {
        self.sweeps / (self.sweeps + 3.0)
    }

    fn follow(&mut self, Sums { change, other: agreement }: Sums) {
        self.sweeps = if agreement > 0.0 && change < self.last_change { self.sweeps + 1.0 } else { 0.5 * self.sweeps };
        self.last_change = change;
    }
}

impl CpuSweeps {
    /// Whether the solver's method has a matrix-free form.
    pub fn suits(solver: &Solver) -> bool {
        SweepScheme::of(solver).is_some()
    }

    /// `pairs` has each contact's bodies, as indices below `bodies` or as `FIXED`. `rolls` tells whether any contact
    /// resists rolling. A method that `suits` refuses is taken as `auto`.
    pub fn upload(
        solver: &Solver,
        law: Law,
        bodies: usize,
        mass: impl Fn(usize) -> Mass,
        pairs: &[[u32; 2]],
        rolls: bool,
        point: impl Fn(usize) -> Point + Sync,
    ) -> Self {
        let (scheme, layout) = (SweepScheme::of(solver).unwrap_or(SweepScheme::Auto), Layout::new(bodies, pairs));
        let places = layout.starts[layout.starts.len() - 1];
        let (mut masses, mut sharers) = (blank::<Mass>(places), Vec::new());
        layout.places.iter().enumerate().for_each(|(body, &place)| masses[place as usize] = mass(body));
        if scheme.is_simultaneous() {
            sharers.resize(bodies, 0.0);
            let free = pairs.iter().flatten().filter(|&&body| body != FIXED);
            free.for_each(|&body| sharers[body as usize] += if rolls { 2.0 } else { 1.0 });
        }
        let mut tiles = Tiles::new(layout.batches.iter().map(Vec::len).collect(), rolls);
        let fill = |((tile, contacts), &start): ((Tile, &Vec<[u32; LANES]>), &usize)| {
            let mut noise = 0.0;
            for (at, (batch, contacts)) in tile.batches.iter_mut().zip(contacts).enumerate() {
                let (mut noises, mut shares) = (Wide::default(), [Wide::splat(1.0); 2]);
                for (lane, &contact) in contacts.iter().enumerate().filter(|(_, contact)| **contact != EMPTY) {
                    let (pair, point) = (pairs[contact as usize], point(contact as usize));
                    for (side, body) in pair.into_iter().enumerate().filter(|(_, body)| *body != FIXED) {
                        batch.bodies[side][lane] = layout.places[body as usize] - start as u32;
                        shares[side].0[lane] = sharers.get(body as usize).copied().unwrap_or(1.0);
                    }
                    prepare::fill(batch, tile.rolling.get_mut(at), lane, &point);
                    noises.0[lane] = point.noise;
                }
                let (rolling, masses) = (tile.rolling.get_mut(at), &masses[start..]);
                dispatch_narrow(Scaling { scheme, batch, rolling, masses, sharers: shares });
                noise += (noises * noises * batch.rows.scale.inverted()).sum();
            }
            Sums { change: tile.closing(), other: noise }
        };
        let sums: Vec<Sums> =
            tiles.split().into_par_iter().zip(&layout.batches).zip(&layout.starts).map(fill).collect();
        let Sums { change: closing, other: noise } = sums.into_iter().sum();
        let unless = |absent: bool| blank(if absent { 0 } else { places });
        let mut sweeps = Self {
            law,
            share: if scheme == SweepScheme::Auto || scheme == SweepScheme::Apgd { 1.0 } else { solver.lambda },
            twists: unless(false),
            previous: unless(!matches!(scheme, SweepScheme::Auto | SweepScheme::Apgd)),
            frozen: unless(!scheme.is_simultaneous()),
            floor: closing.sqrt().max(noise.sqrt() / solver.tolerance).max(f64::MIN_POSITIVE),
            momentum: Momentum::default(),
            scheme,
            layout,
            tiles,
            masses,
        };
        sweeps.by_colour(|tile, twists, _, masses| {
            tile.batches.iter().for_each(|batch| batch.push(twists, masses, batch.rows.previous));
            let rolling = tile.batches.iter().zip(&*tile.rolling);
            rolling.for_each(|(batch, resisting)| batch.twist(twists, masses, resisting.rows.previous));
            Sums::default()
        });
        sweeps
    }

    /// Visits the even tiles and then the odd ones, each with the bodies that its contacts can reach.
    fn by_colour(&mut self, visit: impl Fn(Tile, &mut [Twist], Option<&[Twist]>, &[Mass]) -> Sums + Sync) -> Sums {
        let (starts, last) = (&self.layout.starts, self.layout.batches.len());
        let run = |(start, tile, twists): (usize, Tile, &mut [Twist])| {
            visit(tile, twists, self.frozen.get(start..).filter(|rest| !rest.is_empty()), &self.masses[start..])
        };
        let mut sums = Vec::with_capacity(last);
        for colour in 0..last.min(2) {
            let mut rest = &mut self.twists[starts[colour]..];
            let windows = self.tiles.split().into_iter().enumerate().skip(colour).step_by(2).map(|(index, tile)| {
                let length = starts[last.min(index + 2)] - starts[index];
                (starts[index], tile, rest.split_off_mut(..length).expect("the tiles cover the places"))
            });
            if last - colour <= 2 {
                sums.extend(windows.map(run));
            } else {
                sums.par_extend(windows.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(run));
            }
        }
        sums.into_iter().sum()
    }
}

impl Sweeps for CpuSweeps {
    fn sweep(&mut self) {
        let momentum = self.momentum.beta();
        let factor = Wide::splat(momentum);
        let extrapolate = |(now, previous): (&mut [Twist], &mut [Twist])| {
            for (now, previous) in now.iter_mut().zip(previous) {
                let moved = [0, 1].map(|part| now.0[part] + (now.0[part] - previous.0[part]) * factor);
                *previous = std::mem::replace(now, Twist(moved));
            }
        };
        if self.previous.len() <= CHUNK {
            extrapolate((&mut self.twists, &mut self.previous));
        } else {
            self.twists.par_chunks_mut(CHUNK).zip(self.previous.par_chunks_mut(CHUNK)).for_each(extrapolate);
        }
        let chunks = self.frozen.par_chunks_mut(CHUNK).zip(self.twists.par_chunks(CHUNK));
        chunks.for_each(|(to, from)| to.copy_from_slice(from));
        let sweep = SweepRule { rule: self.scheme.rule(self.law), momentum, share: self.share };
        let sums = self.by_colour(|tile, twists, frozen, masses| tile.sweep(sweep, twists, frozen, masses));
        if !self.previous.is_empty() {
            self.momentum.follow(sums);
        }
    }

    fn factorized_cost(&self) -> Option<f64> {
        let contacts = self.layout.batches.iter().map(|batches| batches.as_flattened().len()).sum();
        let cost = || cost_at_width(self.layout.places.len(), contacts, self.layout.width, self.tiles.roll());
        (self.scheme == SweepScheme::Auto).then(cost).flatten()
    }
}

impl SweepBackend for CpuSweeps {
    fn residual(&mut self) -> Result<f64, Error> {
        let of_tile = |(tile, &start): (Tile, &usize)| tile.residual(self.law, &self.twists[start..]);
        let sums: Vec<Sums> = self.tiles.split().into_par_iter().zip(&self.layout.starts).map(of_tile).collect();
        let Sums { change: residual, other: size } = sums.into_iter().sum();
        Ok(residual.sqrt() / size.sqrt().max(self.floor))
    }

    fn responses(&mut self) -> Result<impl Fn(usize) -> [Vec3; 2] + Sync, Error> {
        Ok(|body: usize| self.twists[self.layout.places[body] as usize].0.map(Wide::vector))
    }

    fn add_responses(&mut self, changes: &[(usize, [Vec3; 2])]) -> Result<(), Error> {
        for &(body, change) in changes {
            let place = self.layout.places[body] as usize;
            for twist in [self.twists.get_mut(place), self.previous.get_mut(place)].into_iter().flatten() {
                twist.0 = [0, 1].map(|part| twist.0[part] + Wide(change[part].push(0.0).into()));
            }
        }
        Ok(())
    }

    fn download(mut self, mut read: impl FnMut(usize, ContactImpulse)) -> Result<(), Error> {
        for (Tile { batches, rolling }, contacts) in self.tiles.split().into_iter().zip(self.layout.batches) {
            for (at, (batch, contacts)) in batches.iter().zip(contacts).enumerate() {
                let (modes, torques) =
                    (batch.modes(), rolling.get(at).map(|resisting| resisting.rows.impulse).unwrap_or_default());
                for lane in (0..LANES).filter(|&lane| contacts[lane] != EMPTY) {
                    let (impulse, torque) = (batch.rows.impulse.lane(lane), torques.lane(lane));
                    read(contacts[lane] as usize, ContactImpulse { impulse, torque, mode: modes[lane] });
                }
            }
        }
        Ok(())
    }
}
