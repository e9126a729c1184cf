//! A model in motion.

use crate::body::Pose;
use crate::step::{Snapshot, State, Stepper, Workspaces};
use crate::{Failure, Model, Overlap, Phases, Report, Vec3};
use std::sync::Arc;

#[derive(Debug)]
pub struct Simulation {
    pub(crate) model: Arc<Model>,
    pub(crate) state: State,
    steps_taken: u64,
    /// The last step's account, and its mean contact force on each body.
    pub(crate) report: Report,
    pub(crate) forces: Vec<Vec3>,
    snapshot: Option<Snapshot>,
    workspaces: Workspaces,
    phases: Phases,
}

impl Simulation {
    /// Starts at time zero. Fails if a body is so fast or so far away that its energy overflows.
    pub fn new(model: Arc<Model>) -> Result<Self, String> {
        let poses: Vec<Pose> = model.bodies.iter().map(|body| Pose::new(&body.form, body.start.clone())).collect();
        if let Some((body, _)) = model.bodies.iter().zip(&poses).find(|(body, pose)| !pose.is_finite(&body.form)) {
            return Err(format!(
                "the position or energy of `{}` is beyond the range of numbers; choose other units",
                body.name
            ));
        }
        let simulation = Self {
            state: State::new(&model, poses),
            steps_taken: 0,
            report: Report::default(),
            forces: vec![Vec3::zeros(); model.bodies.len()],
            snapshot: None,
            workspaces: Workspaces::default(),
            phases: Phases::default(),
            model,
        };
        match simulation.first_overflow() {
            Some(column) => Err(format!("`{column}` is beyond the range of numbers at time zero; choose other units")),
            None => Ok(simulation),
        }
    }

    /// Takes one step of the model. On failure the state is as it was.
    pub fn step(&mut self) -> Result<Report, Failure> {
        let time = self.time();
        let mut stepper = Stepper::new(&self.model, &mut self.workspaces, &mut self.phases);
        let wanted = |converged| self.model.export().wants(self.steps_taken + 1, converged);
        stepper.snapshot = wanted(false).then(Snapshot::default);
        let state = stepper.step(&self.state, self.steps_taken == 0).map_err(|cause| Failure { time, cause })?;
        let forces = stepper.impulses.iter().map(|impulse| impulse / self.model.step).collect();
        let report = stepper.report;
        let snapshot = stepper.snapshot.filter(|_| wanted(report.shortfall.is_none()));
        let before = self.exchange((state, report, forces));
        if let Some(column) = self.first_overflow() {
            self.exchange(before);
            return Err(Failure { time, cause: format!("`{column}` is not finite") });
        }
        (self.steps_taken, self.snapshot) = (self.steps_taken + 1, snapshot);
        Ok(self.report.clone())
    }

    fn exchange(&mut self, (state, report, forces): (State, Report, Vec<Vec3>)) -> (State, Report, Vec<Vec3>) {
        use std::mem::replace;
        (replace(&mut self.state, state), replace(&mut self.report, report), replace(&mut self.forces, forces))
    }

    /// The first column of the history that is not finite.
    fn first_overflow(&self) -> Option<String> {
        let column = self.history_row().iter().position(|value| !value.is_finite())?;
        Some(self.history_columns().swap_remove(column))
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn steps_taken(&self) -> u64 {
        self.steps_taken
    }

    pub fn time(&self) -> f64 {
        self.steps_taken as f64 * self.model.step
    }

    /// The contact problem of the last step, if the model exports it.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    pub fn phases(&self) -> Phases {
        self.phases
    }

    /// The pairs of bodies that overlap by more than rounding could explain, deepest first.
    pub fn overlaps(&self) -> Vec<Overlap> {
        let deep = self.state.neighbours.iter().filter(|pair| pair.proximity.depth() > pair.scale.noticeable());
        let mut overlaps: Vec<Overlap> = deep.map(|pair| pair.overlap(&self.model)).collect();
        overlaps.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        overlaps
    }
}
