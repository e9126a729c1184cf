//! A model in motion.

mod device;

use crate::Watch;
use crate::awake::with_a_thread_awake;
use crate::feedback::Inputs;
use crate::modes::{Shapes, Spectrum};
use crate::stages::{Control, carried_over, take_step};
use crate::step_result::StepResult;
use device::{Device, Outcome};
use flexcone_mechanics::body::Linearization;
use flexcone_mechanics::compile;
use flexcone_mechanics::joint::{ConstraintSet, Mobility};
use flexcone_mechanics::model::{Controls, Model, Procedure};
use flexcone_mechanics::report::{Finding, Inversion, Overlap, Phases, Report, StepError, timed};
use flexcone_mechanics::signal::Span;
use flexcone_mechanics::step::{BodyChange, Feedback, Forces, Misplaced, Snapshot, State, System, Workspaces};
use flexcone_spec::{Drive, Fault, Field, Initial, Load};
use flexcone_support::Vec3;
use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

/// With this many nodes in solids, a step has work for a second thread throughout.
const BUSY_NODES: usize = 1000;

/// Elements get this many steps to recover from inversion, or a tenth of the run if that is longer.
const RECOVERY_STEPS: u64 = 20;

/// Why a model cannot start.
#[derive(Clone, Debug, thiserror::Error)]
pub enum OutOfRange {
    #[error("the position or energy of `{0}` is beyond the range of numbers; choose other units")]
    Body(String),
    #[error("`{0}` is beyond the range of numbers at time zero; choose other units")]
    Column(String),
}

/// Why a step could not be taken at all.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "the step from t = {time} failed: {}{cause}",
    inverted.iter().take(3).map(|inversion| format!("{inversion}, and ")).collect::<String>()
)]
pub struct Failure {
    pub time: f64,
    pub inverted: Vec<Inversion>,
    pub cause: StepError,
}

/// A step that is still to be made the simulation's own.
pub(crate) struct Attempt {
    pub model: Arc<Model>,
    pub taken: StepResult<Control>,
    pub report: Report,
}

/// What gives the probes their accelerations: their velocities before the last step, if it was dynamic, and its length.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Earlier {
    pub velocities: Vec<[Vec3; 2]>,
    pub step: f64,
}

/// What the history reads.
type Exchanged = (Arc<Model>, State, Report, Forces);

#[derive(Debug)]
pub struct Simulation {
    /// In the phase of the last step.
    pub(crate) model: Arc<Model>,
    pub(crate) state: State,
    pub(crate) control: Control,
    pub(crate) controls: Controls,
    pub(crate) steps_taken: u64,
    /// The latest steps in a row that ended with inverted elements.
    pub(crate) steps_inverted: u64,
    /// The last step's report, and its mean forces.
    pub(crate) report: Report,
    pub(crate) forces: Forces,
    pub(crate) earlier: Earlier,
    /// The history's present row, and the place of each column, once they have been asked for.
    pub(crate) row: OnceLock<Vec<f64>>,
    pub(crate) places: OnceLock<HashMap<String, usize>>,
    pub(crate) snapshot: Option<Snapshot>,
    /// Those of all modal and buckling stages so far, and the shapes if the last step found any.
    pub(crate) spectra: Vec<Spectrum>,
    pub(crate) shapes: Shapes,
    pub(crate) workspaces: Workspaces,
    pub(crate) phases: Phases,
    pub(crate) device: Device,
}

impl Simulation {
    /// Starts at time zero. Fails if a body is so fast or so far away that its energy overflows.
    pub fn new(model: Arc<Model>) -> Result<Self, OutOfRange> {
        let states = model.first_states();
        if let Some((body, _)) = model.bodies.iter().zip(&states).find(|(_, cached)| !cached.is_finite()) {
            return Err(OutOfRange::Body(body.name.clone()));
        }
        let state = State::first(&model, states);
        let simulation = Self::in_state(model, state);
        match simulation.first_overflow() {
            Some(column) => Err(OutOfRange::Column(column)),
            None => Ok(simulation),
        }
    }

    fn in_state(model: Arc<Model>, state: State) -> Self {
        Self {
            state,
            controls: Controls::new(&model),
            control: Control::default(),
            steps_taken: 0,
            report: Report::default(),
            steps_inverted: 0,
            forces: Forces::zero(&model),
            earlier: Earlier::default(),
            row: OnceLock::new(),
            places: OnceLock::new(),
            snapshot: None,
            spectra: Vec::new(),
            shapes: Shapes::default(),
            workspaces: Workspaces::default(),
            phases: Phases::default(),
            device: Device::default(),
            model,
        }
    }

    /// Takes one step of the model. On failure the state is as it was.
    pub fn step(&mut self) -> Result<Report, Failure> {
        self.step_watched(&mut |_| ControlFlow::Continue(())).map(Option::unwrap_or_default)
    }

    /// The same with a `watch`. If that cancels the step, there is no report and the state is as it was.
    pub fn step_watched(&mut self, watch: Watch) -> Result<Option<Report>, Failure> {
        let (inputs, stage) = (self.inputs_now(), &self.model.stages[self.model.stage_after(self.steps_taken)]);
        let earlier = match stage.procedure {
            Procedure::Dynamic => Earlier { velocities: self.probed_velocities(), step: stage.step },
            Procedure::Static => Earlier::default(),
            _ => self.earlier.clone(),
        };
        let before = std::mem::replace(&mut self.earlier, earlier);
        let (counted, outcome) = (self.state.flows.clone(), self.step_anywhere(&inputs, watch));
        if !matches!(outcome, Ok(Some(_))) {
            (self.earlier, self.row) = (before, OnceLock::new());
            return outcome;
        }
        let (time, flows) = (self.time(), self.model.flows.iter().zip(counted.iter().zip(&self.state.flows)));
        let blocked = flows.filter(|(_, (before, after))| before.blocked == 0 && after.blocked > 0);
        self.report.findings.extend(blocked.map(|(flow, _)| Finding::Blocked { name: flow.name.clone(), time }));
        Ok(Some(self.report.clone()))
    }

    fn step_anywhere(&mut self, inputs: &[f64], watch: Watch) -> Result<Option<Report>, Failure> {
        match self.step_on_the_device(watch)? {
            Outcome::Taken(report) => return Ok(Some(report)),
            Outcome::Cancelled => return Ok(None),
            Outcome::Declined => {}
        }
        let Some(mut attempt) = self.attempt(inputs, watch)? else { return Ok(None) };
        if attempt.model.stage().procedure == Procedure::Dynamic {
            let end = &mut attempt.taken.state;
            timed(&mut self.phases.update, || end.apply_flows(&attempt.model, self.steps_taken, &self.state));
        }
        self.commit(attempt).map(Some)
    }

    /// All of the step but its sinks and sources. `inputs` are the last values of the probes that are read.
    pub(crate) fn attempt(&mut self, inputs: &[f64], watch: Watch) -> Result<Option<Attempt>, Failure> {
        let since = self.model.phase_after(self.steps_taken);
        let entered = (since != self.model.since).then(|| Arc::new(self.model.in_phase(since, &self.state.bodies)));
        let next = entered.clone().unwrap_or_else(|| Arc::clone(&self.model));
        let starts = entered.is_some() || (self.steps_taken == 0 && next.is_static());
        let fresh = starts.then(|| (carried_over(&self.state, [&self.model, &next]), Control::default()));
        let from = fresh.as_ref().map_or((&self.state, &self.control), |(state, control)| (state, control));
        let (time, model, forces) = (self.time(), &*next, &self.forces);
        let inputs = Inputs::new(model, &self.controls, inputs);
        let held = inputs.as_ref().map(|inputs| inputs.held(&self.controls));
        let read = |state: &State| inputs.as_ref().map_or_else(Vec::new, |inputs| inputs.read(state, forces));
        let feedback = inputs.as_ref().map(|inputs| Feedback { columns: inputs.columns(), read: &read });
        let (controls, feedback) = (held.as_ref().unwrap_or(&self.controls), feedback.as_ref());
        let (workspaces, phases) = (&mut self.workspaces, &mut self.phases);
        let mut system = System { model, controls, feedback, workspaces, phases, report: Report::default() };
        let mut advance = || take_step(&mut system, from, forces, self.steps_taken, watch);
        let busy = self.state.bodies.iter().map(|cached| cached.state.displacements.len()).sum::<usize>() >= BUSY_NODES;
        // Outside the pool, each loop over several bodies would wait for a thread to wake. So the step enters it once.
        let is_outside = self.state.bodies.len() > 1 && rayon::current_thread_index().is_none();
        let advanced = match busy {
            true => with_a_thread_awake(advance),
            false if is_outside => rayon::scope(|_| advance()),
            false => advance(),
        };
        let report = system.report;
        let taken = advanced.map_err(|cause| Failure { time, inverted: report.inverted.clone(), cause })?;
        Ok(taken.map(|taken| Attempt { model: next, taken, report }))
    }

    pub(crate) fn commit(&mut self, Attempt { model: next, taken, mut report }: Attempt) -> Result<Report, Failure> {
        let (time, StepResult { state, control, forces, snapshot, modes }) = (self.time(), taken);
        let failure = |report: &Report, cause| Failure { time, inverted: report.inverted.clone(), cause };
        let snapshot =
            snapshot.filter(|_| next.spec.export.wants(self.steps_taken + 1, report.convergence_failure.is_none()));
        report.inverted = state.inversions(&self.model);
        let steps_inverted = self.allow_inversion(&report.inverted).map_err(|cause| failure(&report, cause))?;
        let before = self.exchange((next, state, report, forces));
        (self.steps_taken, self.row) = (self.steps_taken + 1, OnceLock::new());
        if let Some(column) = self.first_overflow() {
            self.steps_taken -= 1;
            self.exchange(before);
            return Err(Failure { time, inverted: Vec::new(), cause: StepError::Overflow { column } });
        }
        (self.steps_inverted, self.snapshot) = (steps_inverted, snapshot);
        (self.control, self.shapes) = (control, Shapes::default());
        if let Some((spectrum, shapes)) = modes {
            self.spectra.retain(|earlier| earlier.stage != spectrum.stage);
            self.spectra.push(spectrum);
            self.shapes = shapes;
        }
        Ok(self.report.clone())
    }

    /// The steps in a row with inverted elements, this one included; or why they have had their time to recover.
    fn allow_inversion(&self, inverted: &[Inversion]) -> Result<u64, StepError> {
        if inverted.is_empty() {
            return Ok(0);
        }
        let (count, steps) = (self.steps_inverted + 1, self.model.steps);
        match count {
            _ if self.steps_taken + 1 == steps => Err(StepError::Inverted { steps: None }),
            _ if count > RECOVERY_STEPS.max(steps / 10) => Err(StepError::Inverted { steps: Some(count) }),
            _ => Ok(count),
        }
    }

    fn exchange(&mut self, (model, state, report, forces): Exchanged) -> Exchanged {
        use std::mem::replace;
        let Self { model: a, state: b, report: c, forces: d, .. } = self;
        (replace(a, model), replace(b, state), replace(c, report), replace(d, forces))
    }

    /// The first column of the history that is not finite.
    fn first_overflow(&self) -> Option<String> {
        let column = self.history_row().iter().position(|value| !value.is_finite())?;
        Some(self.history_columns().swap_remove(column))
    }

    /// Replaces or removes the drive of a joint, from now on.
    pub fn set_drive(&mut self, joint: &str, drive: Option<&Drive>) -> Result<(), Vec<Fault>> {
        let time = self.time();
        compile::set_drive(&mut self.controls, &self.model, time, &self.state.joint_state, joint, drive)
    }

    /// Replaces all loads, from now on.
    pub fn set_loads(&mut self, loads: Vec<Load>) -> Result<(), Vec<Fault>> {
        self.forget_the_bed();
        let time = self.time();
        compile::set_loads(&mut self.controls, &self.model, time, loads)
    }

    /// Gives bodies and then joints new values. On an error nothing changes.
    pub fn set_state(
        &mut self,
        bodies: &[(usize, BodyChange)],
        joints: &BTreeMap<usize, Initial>,
    ) -> Result<(), Misplaced> {
        self.fetch().map_err(StepError::Device)?;
        self.forget_the_bed();
        let mut state = self.state.changed(&self.model, &self.controls, self.time(), bodies, joints)?;
        if self.steps_taken == 0 {
            (state.ledger.initial, state.ledger.work) = (state.ledger.initial + state.ledger.work, 0.0);
        }
        (self.state, self.forces, self.control) = (state, Forces::zero(&self.model), Control::default());
        (self.earlier, self.row) = Default::default();
        Ok(())
    }

    /// How the joints let the model move from where it is.
    pub fn mobility(&self) -> Result<Mobility, StepError> {
        let h = self.model.first_step();
        let span = Span { start: self.time(), end: self.time() + h, h, share: 1.0 };
        let (about, joints) = (Linearization::at_rest(&self.state.bodies), &self.state.joint_state);
        let constraints =
            ConstraintSet::new(&self.model.mechanism, &self.controls.drives, about, joints, |_| 0.0, span)?;
        Ok(constraints.mobility()?)
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn steps_taken(&self) -> u64 {
        self.steps_taken
    }

    pub fn time(&self) -> f64 {
        self.model.stage().time(self.steps_taken, 0.0)
    }

    /// The contact problem of the last step, if the model exports it.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    pub fn spectra(&self) -> &[Spectrum] {
        &self.spectra
    }

    /// For each mode that the last step found, a view of the present state whose velocities are its shape. Its frames
    /// have no other field.
    pub fn modes(&self) -> impl Iterator<Item = Self> {
        let model = (self.shapes.count() > 0).then(|| {
            let mut model = Model::clone(&self.model);
            model.spec.output.fields = Some(vec![Field::Velocity]);
            Arc::new(model)
        });
        (0..self.shapes.count()).filter_map(move |mode| {
            let view = Self::in_state(model.clone()?, self.shapes.as_velocities(&self.state, mode));
            Some(Self { steps_taken: self.steps_taken, ..view })
        })
    }

    pub fn phases(&self) -> Phases {
        self.phases
    }

    /// The pairs of bodies that overlap by more than rounding could explain, and state no fit. The deepest is first.
    pub fn overlaps(&self) -> Vec<Overlap> {
        let unasked = self.whole().0.manifolds.iter().filter(|near| !self.model.contact.fits.contains_key(&near.pair));
        let deep = unasked.filter(|pair| pair.proximity.excess(true) > pair.scale.noticeable());
        let mut overlaps: Vec<Overlap> = deep.map(|pair| pair.overlap(&self.model)).collect();
        overlaps.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        overlaps
    }
}
