//! Robots from URDF files, as assemblies of rigid bodies and joints.

mod bodies;
mod joints;
mod shapes;
mod text;
mod tree;

use flexcone_dynamics::Assembly;
use nalgebra::{Isometry3, UnitQuaternion};
use std::path::{Path, PathBuf};
use tree::Tree;

#[derive(Clone, Debug, Default)]
pub struct UrdfOptions {
    /// The folder of each name in a `package://` path.
    pub packages: Vec<(String, PathBuf)>,
    /// Whether the root link is held in place.
    pub fixed_base: bool,
    /// Whether a collision mesh that cannot be read is left out with a note, and is no error.
    pub skip_unreadable_meshes: bool,
}

/// Reads a robot in the frame of its root link. The notes tell what had to be changed or left out.
pub fn read_urdf(path: &Path, options: &UrdfOptions) -> Result<(Assembly, Vec<String>), String> {
    let mut notes = Vec::new();
    let named = |text: String| format!("{}: {text}", path.display());
    let assembly = assemble(path, options, &mut notes).map_err(named)?;
    Ok((assembly, notes.into_iter().map(named).collect()))
}

fn assemble(path: &Path, options: &UrdfOptions, notes: &mut Vec<String>) -> Result<Assembly, String> {
    let robot = text::parse(path, notes)?;
    let starts = joints::starts(&robot.joints, notes)?;
    let tree = Tree::new(&robot, &starts)?;
    let bodies = bodies::bodies(&tree, &shapes::Library { path, options }, notes)?;
    let assembly = bodies.into_iter().fold(Assembly::new().self_contact(false), Assembly::body);
    joints::add(assembly, &tree, &starts, notes)
}

/// `place` names the element in an error.
fn frame(pose: &urdf_rs::Pose, place: &str) -> Result<Isometry3<f64>, String> {
    finite(pose.xyz.iter().chain(&*pose.rpy), place, "origin")?;
    let [roll, pitch, yaw] = *pose.rpy;
    Ok(Isometry3::from_parts((*pose.xyz).into(), UnitQuaternion::from_euler_angles(roll, pitch, yaw)))
}

/// The axis and the degrees of a rotation.
fn turn(rotation: &UnitQuaternion<f64>) -> ([f64; 3], f64) {
    rotation.axis_angle().map_or(([0.0, 0.0, 1.0], 0.0), |(axis, angle)| ((*axis).into(), angle.to_degrees()))
}

fn finite<'a>(values: impl IntoIterator<Item = &'a f64>, place: &str, element: &str) -> Result<(), String> {
    let wrong = values.into_iter().find(|value| !value.is_finite());
    wrong.map_or(Ok(()), |value| Err(format!("{place}: <{element}> holds {value}; give finite numbers")))
}
