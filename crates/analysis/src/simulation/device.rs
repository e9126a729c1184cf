//! Steps that keep a bed of spheres on a GPU. The simulation's own state is then that of the rest of the model, and the
//! whole is fetched only when something asks for it.

use super::Attempt;
use crate::{Failure, Simulation, Watch};
use flexcone_mechanics::bed::{Bed, DeviceError, Gpu, Layout, Output};
use flexcone_mechanics::model::{Procedure, Reading};
use flexcone_mechanics::report::{Report, StepError};
use flexcone_mechanics::step::{Forces, State};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

#[derive(Default)]
pub(crate) struct Device {
    /// Found at the first step, and again once the loads have changed.
    layout: OnceLock<Option<Arc<Layout>>>,
    resident: Option<Resident>,
}

struct Resident {
    bed: Mutex<Bed>,
    output: Output,
    whole: OnceLock<Result<(State, Forces), DeviceError>>,
    /// The latest state that was saved, which stands in if the device is lost.
    saved: Mutex<Vec<u8>>,
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Device").field("has_a_bed", &self.resident.is_some()).finish()
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How a step on the device ended, if it did not fail.
pub(crate) enum Outcome {
    Taken(Report),
    Cancelled,
    /// It is the CPU's to take, and the whole state is back there.
    Declined,
}

impl Simulation {
    /// The name of the adapter that the model asks for, or "cpu".
    pub fn device(&self) -> Result<String, DeviceError> {
        Ok(if self.model.spec.solver.uses_a_gpu() { Gpu::shared()?.name().into() } else { "cpu".into() })
    }

    /// Whether the last step left a bed on the device.
    pub fn has_a_bed_on_the_device(&self) -> bool {
        self.device.resident.is_some()
    }

    /// For a benchmark: the seconds of a sweep of that bed, and the bytes that it moves.
    pub fn time_a_sweep(&mut self, sweeps: u32) -> Option<Result<(f64, usize), DeviceError>> {
        Some(locked(&self.device.resident.as_ref()?.bed).device.time_a_sweep(sweeps))
    }

    /// Brings the bodies and contacts within reach of the methods that read them. They fetch them too, but cannot fail,
    /// and show no bed if the device is lost.
    pub fn fetch(&self) -> Result<(&State, &Forces), DeviceError> {
        let Some(Resident { bed, output, whole, .. }) = &self.device.resident else {
            return Ok((&self.state, &self.forces));
        };
        if whole.get().is_none() {
            // No lock is held while rayon works, since its threads could come back here.
            let lists = locked(bed).download();
            _ = whole.set(lists.map(|lists| lists.joined(&self.model, (&self.state, &self.forces), output)));
        }
        whole.wait().as_ref().map(|(state, forces)| (state, forces)).map_err(|error| *error)
    }

    pub(crate) fn whole(&self) -> (&State, &Forces) {
        self.fetch().unwrap_or((&self.state, &self.forces))
    }

    /// What the last step's bed adds to the history.
    pub(crate) fn bed_output(&self) -> Option<&Output> {
        self.device.resident.as_ref().map(|resident| &resident.output)
    }

    /// The bytes that `encode` makes of the whole state, or else the last that it made.
    pub(crate) fn saved(&self, encode: impl FnOnce(&State, &Forces) -> Vec<u8>) -> Vec<u8> {
        let Some(resident) = &self.device.resident else { return encode(&self.state, &self.forces) };
        if let Ok((state, forces)) = self.fetch() {
            *locked(&resident.saved) = encode(state, forces);
        }
        locked(&resident.saved).clone()
    }

    /// Takes the bed back from the device, for a change that may make it another one.
    pub(crate) fn forget_the_bed(&mut self) {
        if self.leave_the_device().is_ok() {
            (self.device, self.row) = Default::default();
        }
    }

    fn leave_the_device(&mut self) -> Result<(), DeviceError> {
        self.fetch()?;
        if let Some(Ok(whole)) = self.device.resident.take().and_then(|resident| resident.whole.into_inner()) {
            (self.state, self.forces) = whole;
        }
        Ok(())
    }

    fn enter_the_device(&mut self, layout: &Arc<Layout>) -> Result<(), DeviceError> {
        let (bed, saved) = (Bed::upload(Arc::clone(layout), &self.state)?.into(), self.save().into());
        let rest = layout.without_spheres(&self.state);
        let whole =
            (std::mem::replace(&mut self.state, rest), std::mem::replace(&mut self.forces, Forces::zero(&self.model)));
        self.device.resident = Some(Resident { bed, output: Output::default(), whole: Ok(whole).into(), saved });
        Ok(())
    }

    pub(crate) fn step_on_the_device(&mut self, watch: Watch) -> Result<Outcome, Failure> {
        if !self.model.spec.solver.uses_a_gpu() {
            return Ok(Outcome::Declined);
        }
        let outcome = self.try_on_the_device(watch);
        if !matches!(outcome, Ok(Outcome::Taken(_))) {
            self.leave_the_device().map_err(|error| self.device_failure(error))?;
        }
        outcome
    }

    fn device_failure(&self, error: DeviceError) -> Failure {
        Failure { time: self.time(), inverted: Vec::new(), cause: StepError::Device(error) }
    }

    fn try_on_the_device(&mut self, watch: Watch) -> Result<Outcome, Failure> {
        let (model, step) = (Arc::clone(&self.model), self.steps_taken);
        if model.phase_after(step) != model.since || model.stage().procedure != Procedure::Dynamic {
            self.forget_the_bed();
            return Ok(Outcome::Declined);
        }
        // Feedback repeats whole trials. A drive may gain or lose it between steps, so the layout cannot tell.
        if !self.controls.probes(&model).is_empty() {
            return Ok(Outcome::Declined);
        }
        let layout =
            self.device.layout.get_or_init(|| Layout::new(&model, &self.controls, &self.state.bodies).map(Arc::new));
        let Some(layout) = layout.clone().filter(|_| !model.spec.export.wants(step + 1, false)) else {
            return Ok(Outcome::Declined);
        };
        match &self.device.resident {
            Some(resident) if matches!(resident.whole.get(), Some(Err(_))) => return Ok(Outcome::Declined),
            Some(_) => {}
            None if !layout.admits(&self.state, step == 0) => return Ok(Outcome::Declined),
            None => self.enter_the_device(&layout).map_err(|error| self.device_failure(error))?,
        }
        let (mut others, mut report) = (None, Report::default());
        if layout.has_others() {
            let Some(attempt) = self.attempt(&[], watch)? else { return Ok(Outcome::Cancelled) };
            (report, others) = (attempt.report.clone(), Some(attempt));
        }
        let obstacles = layout
            .obstacles([&self.state, others.as_ref().map_or(&self.state, |others| &others.taken.state)], model.step);
        let Some(resident) = &mut self.device.resident else { return Ok(Outcome::Declined) };
        // With nothing else that moves, only these change in the rest.
        let counted = (self.state.ledger, self.state.flows.clone());
        let rest = match &mut others {
            Some(others) => (Some(&self.state), &mut others.taken.state),
            None => (None, &mut self.state),
        };
        let stepped = locked(&resident.bed).step(&model, step, &obstacles, rest, (&mut report, &mut self.phases));
        let Ok(Some(output)) = stepped else {
            (self.state.ledger, self.state.flows) = counted;
            return stepped.map(|_| Outcome::Declined).map_err(|error| self.device_failure(error));
        };
        let before = (std::mem::replace(&mut resident.output, output), std::mem::take(&mut resident.whole));
        if let Some(others) = others {
            let committed = self.commit(Attempt { report, ..others });
            if let Some(resident) = self.device.resident.as_mut().filter(|_| committed.is_err()) {
                locked(&resident.bed).undo();
                (resident.output, resident.whole) = before;
            }
            committed?;
        } else {
            (self.steps_taken, self.report, self.snapshot) = (step + 1, report, None);
            self.row = OnceLock::new();
        }
        // These read every contact, and a row of the history has no way to fail.
        if model.probes.iter().any(|probe| matches!(probe.reading, Reading::Between(..))) {
            self.fetch().map_err(|error| self.device_failure(error))?;
        }
        Ok(Outcome::Taken(self.report.clone()))
    }
}
