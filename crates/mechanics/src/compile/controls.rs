//! Changes of the drives and loads between steps. Nothing changes if there is a fault.

use super::conditions;
use super::functions::Functions;
use super::joints::require_coordinate;
use crate::joint::{Drive, Joint, JointState};
use crate::model::{Controls, Model};
use flexcone_spec as spec;
use flexcone_spec::{Checker, Fault};

/// The joint of this name or, for a name without the number of an assembly's copy, that of every copy.
pub(super) fn find_drivable(check: &mut Checker, joints: &[Joint], name: &str) -> Vec<usize> {
    let found: Vec<usize> =
        (0..joints.len()).filter(|&at| joints[at].name == name || joints[at].family == name).collect();
    match found.first() {
        Some(&first) => require_coordinate(check, "joint", name, joints[first].law.kind),
        None => check.unknown("joint", "joint", name, joints.iter().map(|def| def.name.as_str())),
    }
    found
}

pub fn set_drive(
    controls: &mut Controls,
    model: &Model,
    time: f64,
    joint_state: &JointState,
    joint: &str,
    drive: Option<&spec::Drive>,
) -> Result<(), Vec<Fault>> {
    let (drive, joints) = Checker::run(|check| {
        let drive = drive.and_then(|drive| Functions::new(&model.spec, time).drive(&mut check.under("drive"), drive));
        Some((drive, find_drivable(check, &model.mechanism.joints, joint)))
    })?;
    for joint in joints {
        let initial = joint_state.coordinate(&model.mechanism, joint);
        controls.drives[joint] = drive.clone().map(|drive| Drive { initial, ..drive });
    }
    Ok(())
}

pub fn set_loads(controls: &mut Controls, model: &Model, time: f64, loads: &[spec::Load]) -> Result<(), Vec<Fault>> {
    let found =
        Checker::run(|check| Some(conditions::loads(check, &model.bodies, loads, Functions::new(&model.spec, time))))?;
    let on_bodies = controls.loads.insert(model.bodies.iter().map(|_| Vec::new()).collect());
    found.into_iter().for_each(|(body, load)| on_bodies[body].push(load));
    *controls = std::mem::take(controls).with_loads(model);
    Ok(())
}
