//! One solve of a bed's contacts. All islands are swept together, and each stops at its own tolerance.

use super::{Bed, Step};
use crate::Result;
use crate::lists::{Entry, RUN};
use crate::stream::Stream;
use crate::sweeper::{Size, Sweeper, Twist};
use flexcone_cone::{Law, Method, Solver, StoppingRule, Sweeps};
use std::time::Instant;

/// Rounds of colouring between two looks at whether any contact still waits.
const ROUNDS: usize = 16;
/// What it costs to hand a step to the CPU, in sweeps of the device. It is the default budget of `auto`.
const HANDOVER_COST: f64 = 16_000.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unknowns {
    Velocities,
    /// Those that remove overlap, with no friction.
    Displacements,
}

struct BedSweeps<'a> {
    stream: &'a mut Stream,
    sweeper: &'a mut Sweeper,
    may_hand_over: bool,
}

impl Sweeps for BedSweeps<'_> {
    fn sweep(&mut self) {
        self.sweeper.sweep(self.stream);
    }

    fn factorized_cost(&self) -> Option<f64> {
        self.may_hand_over.then_some(HANDOVER_COST)
    }
}

impl Stream {
    /// Runs `share` for each sphere, and then `conclude` for each island with the total of its spheres' shares.
    fn by_island(&mut self, spheres: usize, share: &'static str, conclude: &'static str) {
        self.run(share, spheres, &[]);
        for apart in std::iter::successors(Some(1), |apart| Some(apart * RUN)).take_while(|&apart| apart < spheres) {
            self.run("fold_shares", spheres.div_ceil(apart * RUN), &[spheres, apart]);
        }
        self.run(conclude, spheres, &[]);
    }
}

impl Bed {
    /// Returns the largest of the islands' errors, or `None` if sweeps will not do.
    pub(super) fn solve(&mut self, unknowns: Unknowns, step: &mut Step) -> Result<Option<(f64, Sweeper)>> {
        let started = Instant::now();
        let (solver, mut sweeper) = self.pose(unknowns)?;
        let error = self.sweep(&solver, &mut sweeper, step)?;
        sweeper.run(&mut self.stream, "adopt_impulses", &[]);
        step.solver_seconds += started.elapsed().as_secs_f64();
        Ok(error.map(|error| (error, sweeper)))
    }

    fn sweep(&mut self, solver: &Solver, sweeper: &mut Sweeper, step: &mut Step) -> Result<Option<f64>> {
        let (spheres, contacts, stream) = (self.spheres, self.contacts, &mut self.stream);
        let mut sweeps = BedSweeps { stream, sweeper, may_hand_over: solver.method == Method::Auto };
        let (mut stopping, mut error, mut penetration) = (StoppingRule::new(&sweeps, solver), 0.0, 0.0);
        while contacts > 0 && stopping.advance(&mut sweeps) {
            sweeps.sweeper.run(sweeps.stream, "measure", &[]);
            sweeps.stream.by_island(spheres, "share_terms", "judge_islands");
            sweeps.stream.run("retire_islands", spheres, &[]);
            let size;
            [size, error, penetration, _] = sweeps.stream.total(spheres, 1)?;
            if !size.is_finite() {
                return Ok(None);
            }
            stopping.record(error.max(penetration * solver.tolerance));
        }
        step.iterations += stopping.iterations();
        let is_hopeless = stopping.prefers_a_factor() || (penetration > 1.0 && error <= solver.tolerance);
        Ok((!is_hopeless).then_some(error))
    }

    fn pose(&mut self, unknowns: Unknowns) -> Result<(Solver, Sweeper)> {
        let (spheres, contacts, displaces) = (self.spheres, self.contacts, unknowns == Unknowns::Displacements);
        let (solver, law) = match displaces {
            true => (Solver { tolerance: self.settings.separation.tolerance, ..Solver::default() }, Law::Coulomb),
            false => (self.settings.solver, self.settings.law),
        };
        self.stream.upload("tolerance", &[solver.tolerance])?;
        self.find_islands()?;
        let colours = self.colour()?;
        let (stream, size) =
            (&mut self.stream, Size { bodies: spheres, contacts, rolls: self.rolls && !displaces, spheres: true });
        let mut sweeper = Sweeper::new(stream, &solver, law, size, &colours)?;
        stream.reserve::<u32>("slots", contacts)?;
        stream.by_island(spheres, "share_closing", "open_islands");
        sweeper.run(stream, "pose", &[usize::from(displaces)]);
        sweeper.prepare(stream)?;
        stream.by_island(spheres, "share_terms", "find_floors");
        Ok((solver, sweeper))
    }

    /// Lists the spheres by island in `members`.
    fn find_islands(&mut self) -> Result<()> {
        let stream = &mut self.stream;
        stream.reserve::<Entry>("ends", self.contacts)?;
        stream.reserve::<Entry>("entries", self.spheres)?;
        stream.run("part_spheres", self.spheres, &[]);
        stream.run("join", self.contacts, &[]);
        stream.run("label_spheres", self.spheres, &[]);
        stream.sort(self.spheres, self.spheres)?;
        stream.copy::<Entry>("entries", "members", self.spheres)
    }

    /// Lists the contacts by colour in `entries`. Returns where each colour starts, and then their number.
    fn colour(&mut self) -> Result<Vec<u32>> {
        let (stream, contacts) = (&mut self.stream, self.contacts);
        stream.reserve::<Entry>("entries", contacts)?;
        stream.clear::<[u32; 6]>("palettes", self.spheres)?;
        stream.clear::<u32>("colouring", 2)?;
        let (mut rounds, mut waited, mut count) = (0, 0, 0);
        while contacts > 0 && waited as usize + 1 >= rounds {
            (rounds..rounds + ROUNDS).for_each(|round| stream.run("colour_round", contacts, &[round]));
            ([waited, count], rounds) = (stream.item::<[u32; 2]>("colouring", 0)?, rounds + ROUNDS);
        }
        stream.sort(contacts, count as usize)?;
        stream.clear::<u32>("colours", count as usize + 1)?;
        stream.run("find_colours", contacts, &[]);
        stream.read("colours", 0..count as usize + 1)
    }

    /// Books the energy of the last solve, lets its impacts rebound, and moves the spheres. Returns whether sweeps did.
    pub(super) fn finish(&mut self, mut sweeper: Sweeper, step: &mut Step) -> Result<bool> {
        let (spheres, solver, started) = (self.spheres, self.settings.solver, Instant::now());
        self.stream.copy::<Twist>("twists", "moving", spheres)?;
        self.stream.by_island(spheres, "share_work", "book_islands");
        let rebound;
        [step.dissipated, step.stored, rebound, _] = self.stream.total(spheres, 2)?;
        if rebound > 0.0 {
            self.stream.run("pose_rebounds", self.contacts, &[]);
            sweeper.restart(&mut self.stream)?;
            let Some(error) = self.sweep(&solver, &mut sweeper, step)? else { return Ok(false) };
            self.stream.by_island(spheres, "share_gains", "limit_rebounds");
            sweeper.run_by_body(&mut self.stream, "adopt_rebounds", &[]);
            (step.error, step.dissipated) =
                (step.error.max(error), step.dissipated - self.stream.total(spheres, 1)?[0]);
        }
        self.stream.run("move_spheres", spheres, &[]);
        step.solver_seconds += started.elapsed().as_secs_f64();
        Ok(true)
    }

    /// For a benchmark, after a step: the seconds that a sweep of its contacts takes, and the bytes that it moves.
    pub fn time_a_sweep(&mut self, sweeps: u32) -> Result<(f64, usize)> {
        self.stream.copy::<super::Contact>("remembered", "contacts", self.remembered)?;
        self.stream.copy::<u32>("remembered_starts", "starts", self.spheres + 1)?;
        self.contacts = self.remembered;
        let (_, mut sweeper) = self.pose(Unknowns::Velocities)?;
        let ends = self.stream.read::<u32>("degrees", 0..self.spheres)?.into_iter().map(|count| count as usize).sum();
        let started = Instant::now();
        (0..sweeps).for_each(|_| sweeper.sweep(&mut self.stream));
        self.stream.wait()?;
        Ok((started.elapsed().as_secs_f64() / f64::from(sweeps), sweeper.traffic(ends)))
    }
}
