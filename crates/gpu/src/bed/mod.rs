//! A bed of spheres among fixed planes and meshes, whose state stays on the device from step to step.

mod records;
mod solve;
mod step;
#[cfg(test)]
mod tests;
mod tree;

pub use records::{Contact, Corners, Grain, Interface, NONE, Rules, Sphere, Triangle, WALL, Wall};
pub use step::Step;

use crate::lists::Four;
use crate::stream::Stream;
use crate::sweeper::Twist;
use crate::{Gpu, Result};
use flexcone_cone::{Law, Solver};
use flexcone_support::Vec3;
use records::Settings;
use std::sync::Arc;

/// The finest cells, in least radii. They hold a sphere of about that size that moves by most of a radius in a step.
const CELL: f64 = 3.0;

/// How a step is taken.
#[derive(Clone, Copy)]
pub struct StepSettings {
    pub rules: Rules,
    pub solver: Solver,
    pub law: Law,
    /// Whether a solve that leaves deep overlap is taken further.
    pub bounds_overlap: bool,
    /// Whether a compliant contact counts only its damper's work as dissipated.
    pub books_dampers: bool,
    /// The most solves of a step, and those after which rows may be loosened.
    pub iterations: usize,
    pub relaxing_iterations: usize,
    pub separation: Separation,
}

/// How overlap is removed before a step, by moving the spheres.
#[derive(Clone, Copy)]
pub struct Separation {
    /// The overlap at which it starts and that at which it ends, over the thickness.
    pub limit: f64,
    pub aim: f64,
    pub tolerance: f64,
    pub iterations: usize,
}

/// What stays the same during a run.
pub struct Scene {
    pub settings: StepSettings,
    pub grains: Vec<Grain>,
    /// For each kind, those with all kinds.
    pub interfaces: Vec<Interface>,
    /// The planes come first.
    pub walls: Vec<Wall>,
    pub planes: usize,
    pub triangles: Vec<Triangle>,
}

/// Sums over the spheres that are present.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub kinetic: f64,
    pub potential: f64,
    pub momentum: Vec3,
    /// About the origin.
    pub angular_momentum: Vec3,
    /// The contacts that bear load.
    pub loaded: usize,
}

pub struct Bed {
    stream: Stream,
    settings: StepSettings,
    rolls: bool,
    has_meshes: bool,
    spheres: usize,
    buckets: usize,
    /// The contacts of the last step, and those of the last solve or else of the step before.
    remembered: usize,
    contacts: usize,
    obstacles: usize,
}

impl Bed {
    /// `contacts` are in the order of their spheres.
    pub fn new(gpu: Arc<Gpu>, scene: &Scene, spheres: &[Sphere], contacts: &[Contact]) -> Result<Self> {
        let (mut stream, count, settings) = (Stream::new(gpu)?, spheres.len(), scene.settings);
        let (nodes, buckets) = (tree::tree(&scene.triangles), (2 * count).next_power_of_two());
        let uniform = Settings {
            rules: settings.rules,
            cell: CELL * scene.grains.iter().map(|grain| grain.radius).fold(f64::INFINITY, f64::min),
            bounds_overlap: settings.bounds_overlap.into(),
            books_dampers: settings.books_dampers.into(),
            relaxed: (settings.law == Law::Relaxed).into(),
            relaxing_iterations: settings.relaxing_iterations as u32,
            kinds: scene.interfaces.len().isqrt() as u32,
            planes: scene.planes as u32,
            nodes: nodes.len() as u32,
            buckets: buckets as u32,
            padding: [0.0; 3],
        };
        stream.upload("settings", &[uniform])?;
        stream.upload("grains", &scene.grains)?;
        stream.upload("laws", &scene.interfaces)?;
        stream.upload("walls", &scene.walls)?;
        stream.upload("triangles", &scene.triangles)?;
        stream.upload("nodes", &nodes)?;
        stream.upload("spheres", spheres)?;
        stream.upload("remembered", contacts)?;
        let mut starts = vec![0_u32; count + 1];
        contacts.iter().for_each(|contact| starts[contact.sphere as usize + 1] += 1);
        (0..count).for_each(|sphere| starts[sphere + 1] += starts[sphere]);
        stream.upload("remembered_starts", &starts)?;
        for list in ["links", "degrees", "parents"] {
            stream.reserve::<u32>(list, count)?;
        }
        for list in ["totals", "shares"] {
            stream.reserve::<Four>(list, count)?;
        }
        for list in ["twists", "paths"] {
            stream.reserve::<Twist>(list, count)?;
        }
        stream.reserve::<[i32; 4]>("cells", count)?;
        stream.reserve::<[f64; 7]>("islands", count)?;
        stream.reserve::<u8>("inertias", 0)?;
        let rolls = scene.interfaces.iter().any(|interface| interface.rolling_resistance > 0.0);
        Ok(Self {
            stream,
            settings,
            rolls,
            has_meshes: !nodes.is_empty(),
            spheres: count,
            buckets,
            remembered: contacts.len(),
            contacts: 0,
            obstacles: 0,
        })
    }

    pub fn totals(&mut self) -> Result<Totals> {
        let totals = self.tally("tally_spheres", &[0, 1, 2])?;
        let vector = |at: usize| Vec3::from_column_slice(&totals[at][..3]);
        let (kinetic, potential, loaded) = (totals[0][3], totals[1][3], totals[2][0] as usize);
        Ok(Totals { kinetic, potential, momentum: vector(0), angular_momentum: vector(1), loaded })
    }

    /// The net force of the last step's contacts on each of these spheres, or with `WALL` of these fixed bodies.
    pub fn forces_on(&mut self, bodies: &[u32]) -> Result<Vec<Vec3>> {
        let totals = self.tally("tally_force", bodies)?;
        Ok(totals.iter().map(|total| Vec3::from_column_slice(&total[..3])).collect())
    }

    fn tally(&mut self, kernel: &'static str, words: &[u32]) -> Result<Vec<Four>> {
        self.stream.reserve::<Four>("results", words.len())?;
        for (result, &word) in words.iter().enumerate() {
            self.stream.run(kernel, self.spheres, &[word as usize]);
            self.stream.reduce(self.spheres, 4, result);
        }
        self.stream.read("results", 0..words.len())
    }

    /// The spheres that are present and came within reach of a box in the last step, and perhaps a few more, in their order.
    /// Each is given as at the start of that step, and as it is.
    pub fn pick(&mut self, zone: Corners) -> Result<Vec<[Sphere; 2]>> {
        let stream = &mut self.stream;
        stream.upload("zone", &zone)?;
        stream.reserve_counts(self.spheres + 1)?;
        stream.reserve::<Sphere>("picked", 0)?;
        stream.run("pick", self.spheres, &[0]);
        stream.scan(self.spheres + 1);
        let count = stream.item::<u32>("counts", self.spheres)? as usize;
        stream.reserve::<[Sphere; 2]>("picked", count)?;
        stream.run("pick", if count > 0 { self.spheres } else { 0 }, &[1]);
        stream.read("picked", 0..count)
    }

    /// Replaces some spheres. Those that are absent lose their contacts.
    pub fn put(&mut self, spheres: &[Sphere]) -> Result<()> {
        self.stream.upload("picked", spheres)?;
        self.stream.run("put", spheres.len(), &[]);
        if spheres.iter().any(|sphere| sphere.present == 0) {
            self.stream.run("forget_the_absent", self.remembered, &[]);
        }
        Ok(())
    }

    pub fn sphere(&mut self, index: usize) -> Result<Sphere> {
        self.stream.item("spheres", index)
    }

    /// All spheres, and the contacts of the last step.
    pub fn download(&mut self) -> Result<(Vec<Sphere>, Vec<Contact>)> {
        Ok((self.stream.read("spheres", 0..self.spheres)?, self.stream.read("remembered", 0..self.remembered)?))
    }
}
