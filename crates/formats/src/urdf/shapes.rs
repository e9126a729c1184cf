//! The collision shapes of links, and the files of their meshes.

use super::{UrdfOptions, finite};
use crate::surface::{check_format, read_surface};
use flexcone_dynamics::Shape;
use std::path::{Path, PathBuf};
use urdf_rs::Geometry;

/// Where meshes are found.
pub(super) struct Library<'a> {
    /// The robot's.
    pub path: &'a Path,
    pub options: &'a UrdfOptions,
}

impl Library<'_> {
    /// `None` for one that is left out, with a note. `place` names the link.
    pub fn shape(&self, geometry: &Geometry, place: &str, notes: &mut Vec<String>) -> Result<Option<Shape>, String> {
        let (shape, lengths) = match *geometry {
            Geometry::Box { size } => (Shape::cuboid(*size), size.to_vec()),
            Geometry::Cylinder { radius, length } => (Shape::cylinder(radius, length), vec![radius, length]),
            Geometry::Capsule { radius, length } if length != 0.0 => {
                (Shape::capsule(radius, length), vec![radius, length])
            }
            Geometry::Sphere { radius } | Geometry::Capsule { radius, .. } => (Shape::sphere(radius), vec![radius]),
            Geometry::Mesh { ref filename, scale } => {
                let scale = scale.map_or([1.0; 3], |scale| *scale);
                finite(&scale, place, "mesh")?;
                let read = check_format(Path::new(filename)).and_then(|()| read_surface(&self.find(filename)?));
                return match read.map(|surface| surface.scaled(scale)) {
                    Ok(surface) => Ok(Some(surface.into_shape())),
                    Err(error) if self.options.skip_unreadable_meshes => {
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

    fn find(&self, name: &str) -> Result<PathBuf, String> {
        let Some(within) = name.strip_prefix("package://") else {
            return Ok(self.path.with_file_name("").join(name.strip_prefix("file://").unwrap_or(name)));
        };
        let (package, file) = within.split_once('/').unwrap_or((within, ""));
        let given = self.options.packages.iter().find(|(known, _)| known == package).map(|(_, folder)| folder.clone());
        let nearby = || {
            let path = self.path.canonicalize().ok()?;
            let folders = path.ancestors().skip(1).map(|folder| folder.join(package)).filter(|folder| folder.is_dir());
            // A package often holds a folder of its own name, so the one with the file wins.
            folders.min_by_key(|folder| !folder.join(file).exists())
        };
        let folder = given.or_else(nearby).ok_or_else(|| {
            format!("{name}: no folder `{package}` is beside or above the robot's file; give its path in `packages`")
        })?;
        Ok(folder.join(file))
    }
}
