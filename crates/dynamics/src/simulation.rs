//! A model in motion.

use crate::analysis::{Controller, Covered, Pace};
use crate::body::{Instants, Pose};
use crate::function::Span;
use crate::joint::{Linkage, Mobility};
use crate::model::Controls;
use crate::report::out_of_range;
use crate::step::{Forces, Snapshot, State, System, Workspaces, with_a_thread_awake};
use crate::{Drive, Fault, Load};
use crate::{Failure, Inversion, Model, Overlap, Phases, Report, Watch};
use std::ops::ControlFlow;
use std::sync::Arc;

/// With this many bodies, the freed lists that the heap would keep add much to the peak memory.
const CROWD: usize = 10_000;

/// With this many nodes in solids, a step has work for a second thread throughout.
const BUSY_NODES: usize = 1000;

/// Elements get this many steps to recover from inversion, or one over this of the run if that is longer.
const RECOVERY: (u64, u64) = (20, 10);

#[derive(Debug)]
pub struct Simulation {
    pub(crate) model: Arc<Model>,
    pub(crate) state: State,
    pub(crate) pace: Pace,
    pub(crate) controls: Controls,
    pub(crate) steps_taken: u64,
    /// The latest steps in a row that ended with inverted elements.
    pub(crate) steps_inverted: u64,
    /// The last step's account, and its mean forces.
    pub(crate) report: Report,
    pub(crate) forces: Forces,
    pub(crate) snapshot: Option<Snapshot>,
    pub(crate) workspaces: Workspaces,
    pub(crate) phases: Phases,
}

impl Simulation {
    /// Starts at time zero. Fails if a body is so fast or so far away that its energy overflows.
    pub fn new(model: Arc<Model>) -> Result<Self, String> {
        if model.bodies.len() < CROWD {
            flexcone_heap::retain_freed_memory();
        }
        let poses: Vec<Pose> = model.bodies.iter().map(|body| Pose::new(&body.form, body.start.clone())).collect();
        if let Some((body, _)) = model.bodies.iter().zip(&poses).find(|(_, pose)| !pose.is_finite()) {
            return Err(format!(
                "the position or energy of `{}` is beyond the range of numbers; choose other units",
                body.name
            ));
        }
        let simulation = Self {
            state: State::new(&model, poses),
            controls: Controls::new(&model),
            pace: Pace::default(),
            steps_taken: 0,
            report: Report::default(),
            steps_inverted: 0,
            forces: Forces::zero(&model),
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
        self.step_watched(&mut |_| ControlFlow::Continue(())).map(Option::unwrap_or_default)
    }

    /// The same with a `watch`. If that cancels the step, there is no report and the state is as it was.
    pub fn step_watched(&mut self, watch: Watch) -> Result<Option<Report>, Failure> {
        let (time, model, controls) = (self.time(), &*self.model, &self.controls);
        let (workspaces, phases) = (&mut self.workspaces, &mut self.phases);
        let mut system = System { model, controls, workspaces, phases, report: Report::default() };
        let wanted = |converged| model.export().wants(self.steps_taken + 1, converged);
        let controller = Controller::new(&mut system, &self.pace, self.steps_taken, watch);
        let cover = || controller.cover(&self.state, wanted(false));
        let busy = self.state.poses.iter().map(|pose| pose.state.displacements.len()).sum::<usize>() >= BUSY_NODES;
        let covered =
            if busy { with_a_thread_awake(cover) } else { cover() }.map_err(|cause| Failure { time, cause })?;
        let Some(Covered { state, pace, forces, snapshot }) = covered else { return Ok(None) };
        let mut report = system.report;
        let snapshot = snapshot.filter(|_| wanted(report.shortfall.is_none()));
        report.inverted = state.inversions(&self.model);
        let steps_inverted = self.allow_inversion(&report.inverted).map_err(|cause| Failure { time, cause })?;
        let before = self.exchange((state, report, forces));
        if let Some(column) = self.first_overflow() {
            self.exchange(before);
            return Err(Failure { time, cause: out_of_range(format!("`{column}` is not finite")) });
        }
        (self.steps_taken, self.steps_inverted, self.snapshot) = (self.steps_taken + 1, steps_inverted, snapshot);
        self.pace = pace;
        Ok(Some(self.report.clone()))
    }

    /// The steps in a row with inverted elements, this one included; or why they have had their time to recover.
    fn allow_inversion(&self, inverted: &[Inversion]) -> Result<u64, String> {
        if inverted.is_empty() {
            return Ok(0);
        }
        let (count, steps) = (self.steps_inverted + 1, self.model.steps());
        let deadline = match count {
            _ if self.steps_taken + 1 == steps => "by the end".into(),
            _ if count > RECOVERY.0.max(steps / RECOVERY.1) => format!("in {count} steps"),
            _ => return Ok(count),
        };
        let named = inverted.iter().take(3).map(Inversion::to_string).collect::<Vec<_>>().join("; ");
        let remedy = "lessen the load or the prescribed motion, refine the mesh there, or use model = \"neo-hookean\"";
        Err(format!("{named}. They have not recovered {deadline}; {remedy}"))
    }

    fn exchange(&mut self, (state, report, forces): (State, Report, Forces)) -> (State, Report, Forces) {
        use std::mem::replace;
        (replace(&mut self.state, state), replace(&mut self.report, report), replace(&mut self.forces, forces))
    }

    /// The first column of the history that is not finite.
    fn first_overflow(&self) -> Option<String> {
        let column = self.history_row().iter().position(|value| !value.is_finite())?;
        Some(self.history_columns().swap_remove(column))
    }

    /// Replaces or removes the drive of a joint, from now on.
    pub fn set_drive(&mut self, joint: &str, drive: Option<&Drive>) -> Result<(), Vec<Fault>> {
        self.controls.set_drive(&self.model, (self.time(), &self.state.strain), joint, drive)
    }

    /// Replaces all loads, from now on.
    pub fn set_loads(&mut self, loads: &[Load]) -> Result<(), Vec<Fault>> {
        self.controls.set_loads(&self.model, self.time(), loads)
    }

    /// How the joints let the model move from where it is.
    pub fn mobility(&self) -> Result<Mobility, String> {
        let span = Span { start: self.time(), end: self.time() + self.model.step, h: self.model.step };
        let linkage = Linkage::new(
            &self.model,
            &self.controls.drives,
            Instants::at_rest(&self.state.poses),
            (&self.state.strain, |_| 0.0),
            span,
        )?;
        linkage.mobility().map_err(out_of_range)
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
