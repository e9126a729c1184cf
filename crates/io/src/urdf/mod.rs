//! Robots from URDF files, as assemblies of rigid bodies and joints.

mod bodies;
mod joints;
mod ranges;
mod shapes;
mod text;
mod tree;

use crate::FileError;
use flexcone_spec::{Assembly, Parts, Placement, Robot, Rotation};
use nalgebra::{Isometry3, UnitQuaternion};
use tree::Tree;

/// Reads a robot in the frame of its root link. The notes tell what had to be changed or left out.
pub fn read_urdf(options: &Robot) -> Result<(Assembly, Vec<String>), FileError> {
    let (path, mut notes, mut lines) = (&options.urdf, Vec::new(), text::Lines::default());
    let assembly = assemble(options, &mut notes, &mut lines).map_err(|cause| lines.place(path, &cause))?;
    Ok((assembly, notes.iter().map(|note| lines.place(path, note).to_string()).collect()))
}

fn assemble(options: &Robot, notes: &mut Vec<String>, lines: &mut text::Lines) -> Result<Assembly, String> {
    let robot = text::parse(&options.urdf, notes, lines)?;
    let ranges = ranges::ranges(&robot.joints, notes)?;
    let tree = Tree::new(&robot, &ranges.iter().map(|range| range.start).collect::<Vec<_>>())?;
    let mut parts = Parts { rigid: bodies::bodies(&tree, options, notes)?, ..Parts::default() };
    joints::add(&mut parts, &tree, &ranges, notes)?;
    Ok(Assembly { parts, self_contact: Some(options.self_contact) })
}

/// `place` names the element in an error.
fn frame(pose: &urdf_rs::Pose, place: &str) -> Result<Isometry3<f64>, String> {
    finite(pose.xyz.iter().chain(&*pose.rpy), place, "origin")?;
    let [roll, pitch, yaw] = *pose.rpy;
    Ok(Isometry3::from_parts((*pose.xyz).into(), UnitQuaternion::from_euler_angles(roll, pitch, yaw)))
}

fn placement(frame: &Isometry3<f64>) -> Placement {
    let turn = frame.rotation.axis_angle();
    let (axis, degrees) = turn.map_or(([0.0, 0.0, 1.0], 0.0), |(axis, angle)| ((*axis).into(), angle.to_degrees()));
    Placement { position: frame.translation.into(), rotation: Some(Rotation { axis, degrees }) }
}

fn finite<'a>(values: impl IntoIterator<Item = &'a f64>, place: &str, element: &str) -> Result<(), String> {
    let wrong = values.into_iter().find(|value| !value.is_finite());
    wrong.map_or(Ok(()), |value| Err(format!("{place}: <{element}> holds {value}; give finite numbers")))
}
