//! The collision shapes of links, and the files of their meshes.

use super::finite;
use crate::FileError;
use crate::surface::{read_surface, reader};
use flexcone_spec::{Robot, ShapeType};
use std::path::{Path, PathBuf};
use urdf_rs::Geometry;

/// `None` for one that is left out, with a note. `place` names the link.
pub(super) fn shape(
    robot: &Robot,
    geometry: &Geometry,
    place: &str,
    notes: &mut Vec<String>,
) -> Result<Option<ShapeType>, String> {
    let (shape, lengths) = match *geometry {
        Geometry::Box { size } => (ShapeType::Box { size: *size }, size.to_vec()),
        Geometry::Cylinder { radius, length } => (ShapeType::Cylinder { radius, length }, vec![radius, length]),
        Geometry::Capsule { radius, length } if length != 0.0 => {
            (ShapeType::Capsule { radius, length }, vec![radius, length])
        }
        Geometry::Sphere { radius } | Geometry::Capsule { radius, .. } => (ShapeType::Sphere { radius }, vec![radius]),
        Geometry::Mesh { ref filename, scale } => {
            let scale = scale.map_or([1.0; 3], |scale| *scale);
            finite(&scale, place, "mesh")?;
            let read = reader(Path::new(filename)).and_then(|_| read_surface(&find(robot, filename)?));
            return match read.map(|surface| surface.scaled(scale)) {
                Ok(surface) => Ok(Some(surface.into())),
                Err(error) if robot.skip_unreadable_meshes => {
                    notes.push(format!("{place}: a collision mesh is left out: {error}"));
                    Ok(None)
                }
                Err(error) => Err(format!("{place}: {error}, or set `skip_unreadable_meshes` to go without it")),
            };
        }
    };
    finite(&lengths, place, "geometry")?;
    if lengths.iter().any(|&length| length < 0.0) {
        return Err(format!("{place}: a collision shape has a negative size; give a positive one"));
    } else if lengths.contains(&0.0) {
        notes.push(format!("{place}: a collision shape of size zero is left out"));
        return Ok(None);
    }
    Ok(Some(shape))
}

/// A name may be written as a URL or as Windows does, but a file that has that very name wins.
fn find(robot: &Robot, name: &str) -> Result<PathBuf, FileError> {
    let plain = crate::text::unescape(name.trim()).replace('\\', "/");
    locate(robot, name).ok().filter(|path| path.exists()).map_or_else(|| locate(robot, &plain), Ok)
}

fn locate(robot: &Robot, name: &str) -> Result<PathBuf, FileError> {
    let Some(within) = name.strip_prefix("package://").or(name.strip_prefix("model://")) else {
        return Ok(robot.urdf.with_file_name("").join(name.strip_prefix("file://").unwrap_or(name)));
    };
    let (package, file) = within.trim_start_matches('/').split_once('/').unwrap_or((within, ""));
    let file = file.trim_start_matches('/');
    let given = robot.packages.get(package).cloned();
    let nearby = || {
        let path = robot.urdf.canonicalize().ok()?;
        let folders = path.ancestors().skip(1).map(|folder| folder.join(package)).filter(|folder| folder.is_dir());
        // A package often holds a folder of its own name, so the one with the file wins.
        folders.min_by_key(|folder| !folder.join(file).exists())
    };
    let lost = format!("no folder `{package}` is beside or above the robot's file; give its path in `packages`");
    let folder = given.or_else(nearby).ok_or_else(|| FileError::new(name.as_ref(), lost))?;
    Ok(folder.join(file))
}
