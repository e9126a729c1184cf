//! Surfaces of triangles from STL, OBJ and Collada files. Only points and faces are read, so nothing else can be at fault.

mod collada;
mod obj;
mod polygons;
mod stl;

use crate::{FileError, text};
use flexcone_mesh::SurfaceData;
use polygons::{Fault, Polygons};
use std::path::Path;

const LARGEST_MIB: u64 = 1024;

type Reader = fn(&[u8]) -> Result<Polygons, Fault>;

pub(crate) fn reader(path: &Path) -> Result<Reader, FileError> {
    let cause = match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("stl") => return Ok(stl::read),
        Some("obj") => return Ok(obj::read),
        Some("dae") => return Ok(collada::read),
        Some(other) => format!("surfaces in the `.{other}` format cannot be read; convert it to STL or OBJ"),
        None => "the name has no extension to tell its format; end it in `.stl`, `.obj` or `.dae`".into(),
    };
    Err(FileError::new(path, cause))
}

pub fn read_surface(path: &Path) -> Result<SurfaceData, FileError> {
    let read = reader(path)?;
    let bytes = text::load(path, "a surface file", LARGEST_MIB).map_err(|cause| FileError::new(path, cause))?;
    match read(&bytes).map_err(|(line, cause)| FileError { path: path.into(), line, cause })? {
        surface if surface.triangles.is_empty() => {
            Err(FileError::new(path, "has no faces; export it as a surface mesh"))
        }
        Polygons { points, triangles } => Ok(SurfaceData { file: path.display().to_string(), points, triangles }),
    }
}
