//! The drives and loads that a simulation has now. They start as the model's, and may be changed between steps.

use super::faults::Checker;
use super::joints::{control, require_coordinate};
use super::{Drive, Fault, Load, Model, attach};
use crate::body::Applied;
use crate::joint::{Control, Pin, Strain};

#[derive(Debug, Default)]
pub(crate) struct Controls {
    /// One for each joint.
    pub drives: Vec<Option<Control>>,
    /// Those on each body, once they are no longer the model's.
    loads: Option<Vec<Vec<Applied>>>,
    /// The bodies that have any.
    loaded: Vec<usize>,
}

/// The joint of this name or, for a name without the number of an assembly's copy, that of every copy.
pub(super) fn find_drivable(check: &mut Checker, joints: &[Pin], name: &str) -> Vec<usize> {
    let found: Vec<usize> =
        (0..joints.len()).filter(|&at| joints[at].name == name || joints[at].family == name).collect();
    match found.first() {
        Some(&first) => require_coordinate(check, "joint", name, joints[first].design.kind),
        None => check.unknown("joint", "joint", name, joints.iter().map(|pin| pin.name.as_str())),
    }
    found
}

fn checked<T>(work: impl FnOnce(&mut Checker) -> T) -> Result<T, Vec<Fault>> {
    let mut faults = Vec::new();
    let result = work(&mut Checker::new(&mut faults));
    if faults.is_empty() { Ok(result) } else { Err(faults) }
}

impl Controls {
    pub fn new(model: &Model) -> Self {
        Self { drives: model.joints.iter().map(|pin| pin.drive.clone()).collect(), loads: None, loaded: Vec::new() }
            .with_loads(model)
    }

    pub fn loads<'a>(&'a self, model: &'a Model, body: usize) -> &'a [Applied] {
        self.loads.as_ref().map_or(&model.bodies[body].loads, |loads| &loads[body])
    }

    /// The first break point after `time` of any table that drives the model.
    pub fn next_break(&self, model: &Model, time: f64) -> Option<f64> {
        let loads = self.loaded.iter().flat_map(|&body| self.loads(model, body)).flat_map(|load| match load {
            Applied::Force(signals, _) | Applied::Torque(signals, _) => &signals[..],
            Applied::Pressure(signal, _) => std::slice::from_ref(signal),
        });
        let drives = self.drives.iter().flatten().map(|drive| &*drive.signal);
        let trajectories = model.joints.iter().filter_map(|pin| pin.design.trajectory.as_ref());
        let paths = trajectories.flat_map(|own| own.displacement.iter().chain(&own.rotation));
        let supports = model.supports.iter().flat_map(|mount| &mount.displacement);
        loads.chain(drives).chain(paths).chain(supports).filter_map(|signal| signal.next_break(time)).reduce(f64::min)
    }

    fn with_loads(mut self, model: &Model) -> Self {
        self.loaded = (0..model.bodies.len()).filter(|&body| !self.loads(model, body).is_empty()).collect();
        self
    }

    /// Nothing changes if there is a fault.
    pub fn set_drive(
        &mut self,
        model: &Model,
        (time, strain): (f64, &Strain),
        joint: &str,
        drive: Option<&Drive>,
    ) -> Result<(), Vec<Fault>> {
        let (joints, control) = checked(|check| {
            let control = drive
                .and_then(|drive| control(&mut check.under("drive"), drive, time + model.first_sample(), (time, 0.0)));
            (find_drivable(check, &model.joints, joint), control)
        })?;
        for joint in joints {
            let since = (time, strain.coordinate(model, joint));
            self.drives[joint] = control.clone().map(|control| Control { since, ..control });
        }
        Ok(())
    }

    /// Nothing changes if there is a fault.
    pub fn set_loads(&mut self, model: &Model, time: f64, loads: &[Load]) -> Result<(), Vec<Fault>> {
        self.loads = Some(checked(|check| {
            let mut on_bodies: Vec<Vec<Applied>> = model.bodies.iter().map(|_| Vec::new()).collect();
            for (index, load) in loads.iter().enumerate() {
                let found =
                    attach::load(&mut check.under("load").under(index), model, load, time + model.first_sample());
                found.into_iter().for_each(|(body, applied)| on_bodies[body].push(applied));
            }
            on_bodies
        })?);
        *self = std::mem::take(self).with_loads(model);
        Ok(())
    }
}
