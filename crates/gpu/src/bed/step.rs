//! One step of a bed: find the contacts, solve, hold the motion against the geometry, and solve again.

use super::solve::Unknowns;
use super::{Bed, Contact, Corners, Sphere};
use crate::Result;
use std::time::Instant;

/// Bits of a survey's variant.
const WRITES: usize = 4;
const MESHES: usize = 8;

/// How a step went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    pub solves: usize,
    pub iterations: usize,
    /// The largest of the islands' errors in the last solve.
    pub error: f64,
    /// The deepest overlap at its end.
    pub deepest: f64,
    pub dissipated: f64,
    /// The elastic energy of compliant contacts.
    pub stored: f64,
    /// The wall time of finding contacts and of solving.
    pub collision_seconds: f64,
    pub solver_seconds: f64,
}

/// Which paths the spheres are given. The numbers are those of the kernels.
#[derive(Clone, Copy)]
enum Paths {
    AtRest,
    Unhindered,
    Solved,
}

struct Survey {
    /// Those of its kernel.
    variant: usize,
    words: [usize; 2],
    /// Whether the motion must be solved again.
    unsound: bool,
    /// The deepest hard overlap at the start, over the thickness; and the deepest overlap at the end.
    penetration: f64,
    deepest: f64,
}

impl Bed {
    /// `None` if the step needs what only the CPU has: a sphere comes near one of the `obstacles` or nearly into a
    /// mesh, or sweeps or iterations do not settle. Then, and on an error, the state is as it was.
    pub fn step(&mut self, obstacles: &[Corners]) -> Result<Option<Step>> {
        self.stream.upload("obstacles", obstacles)?;
        self.obstacles = obstacles.len();
        self.stream.reserve::<Contact>("contacts", 0)?;
        self.stream.reserve::<u32>("starts", self.spheres + 1)?;
        self.stream.copy::<Sphere>("spheres", "saved", self.spheres)?;
        let step = self.try_step();
        if let Ok(Some(_)) = step {
            self.exchange_contacts()
        } else {
            self.stream.swap("spheres", "saved")
        }
        // What is left must be enough to fetch the state.
        step.inspect_err(|_| self.stream.release(&["found", "geometry", "rows", "rolling", "terms"]))
    }

    /// Takes back the step that has just been taken, and all that was put since.
    pub fn undo(&mut self) {
        self.exchange_contacts();
        self.stream.swap("spheres", "saved");
    }

    fn exchange_contacts(&mut self) {
        self.stream.swap("contacts", "remembered");
        self.stream.swap("starts", "remembered_starts");
        std::mem::swap(&mut self.contacts, &mut self.remembered);
    }

    fn try_step(&mut self) -> Result<Option<Step>> {
        let mut step = Step::default();
        let Some(mut survey) = self.survey(Paths::Unhindered, 0, &mut step)? else { return Ok(None) };
        if survey.penetration > self.settings.separation.limit {
            let separated =
                if self.separate(&mut step)? { self.survey(Paths::Unhindered, 0, &mut step)? } else { None };
            let Some(again) = separated else { return Ok(None) };
            survey = again;
        }
        for iteration in 0..self.settings.iterations {
            self.list(&survey, &mut step)?;
            let Some((error, sweeper)) = self.solve(Unknowns::Velocities, &mut step)? else { break };
            let Some(check) = self.survey(Paths::Solved, iteration, &mut step)? else { break };
            (survey, step.solves) = (check, step.solves + 1);
            if !survey.unsound {
                (step.error, step.deepest) = (error, survey.deepest);
                return Ok(self.finish(sweeper, &mut step)?.then_some(step));
            }
        }
        Ok(None)
    }

    /// Moves the spheres apart, with no change to their velocities. Returns whether that was enough.
    fn separate(&mut self, step: &mut Step) -> Result<bool> {
        let separation = self.settings.separation;
        for left in (0..=separation.iterations).rev() {
            let Some(survey) = self.survey(Paths::AtRest, 0, step)? else { break };
            if survey.penetration <= separation.aim || left == 0 {
                return Ok(survey.penetration <= separation.limit);
            }
            self.list(&survey, step)?;
            if self.solve(Unknowns::Displacements, step)?.is_none() {
                break;
            }
            self.stream.run("shift_spheres", self.spheres, &[]);
        }
        Ok(false)
    }

    /// Counts the contacts along these paths. `None` if the step is beyond the device.
    fn survey(&mut self, paths: Paths, iteration: usize, step: &mut Step) -> Result<Option<Survey>> {
        let (stream, started, words) = (&mut self.stream, Instant::now(), [iteration, self.obstacles]);
        let variant = paths as usize + if self.has_meshes { MESHES } else { 0 };
        stream.clear::<u32>("buckets", self.buckets)?;
        stream.clear::<u32>("levels", 1)?;
        stream.reserve_counts(self.spheres + 1)?;
        stream.reserve::<Contact>("found", 0)?;
        stream.run("find_paths", self.spheres, &[paths as usize]);
        stream.run("fill_grids", self.spheres, &[]);
        stream.run_variant("survey_spheres", variant, self.spheres, &words);
        let [unsound, beyond, penetration, deepest] = stream.total(self.spheres, 2)?;
        step.collision_seconds += started.elapsed().as_secs_f64();
        Ok((beyond == 0.0).then_some(Survey { variant, words, unsound: unsound > 0.0, penetration, deepest }))
    }

    /// Makes those that the latest survey counted the contacts to solve.
    fn list(&mut self, survey: &Survey, step: &mut Step) -> Result<()> {
        let (stream, started) = (&mut self.stream, Instant::now());
        stream.scan(self.spheres + 1);
        self.contacts = stream.item::<u32>("counts", self.spheres)? as usize;
        stream.reserve::<Contact>("found", self.contacts)?;
        stream.run_variant("survey_spheres", survey.variant + WRITES, self.spheres, &survey.words);
        stream.swap("found", "contacts");
        stream.copy::<u32>("counts", "starts", self.spheres + 1)?;
        stream.wait()?;
        step.collision_seconds += started.elapsed().as_secs_f64();
        Ok(())
    }
}
