//! Surfaces of triangles from STL and OBJ files. The model's builder welds and mends them.

use crate::{FileError, text};
use flexcone_mesh::SurfaceData;
use std::io::Cursor;
use std::path::Path;

const LARGEST_MIB: u64 = 1024;
/// Splitting a face takes up to the cube of its corners.
const MOST_CORNERS: u32 = 2000;
/// A binary STL file is a header, a count, and a record for each triangle.
const STL_HEADER: usize = 80;
const STL_RECORD: usize = 50;

type Triangles = (Vec<[f64; 3]>, Vec<[usize; 3]>);
type Reader = fn(Vec<u8>) -> Result<Triangles, String>;

fn reader(path: &Path) -> Result<Reader, String> {
    match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("stl") => Ok(stl),
        Some("obj") => Ok(obj),
        Some(other) => Err(format!("surfaces in the `.{other}` format cannot be read; convert it to STL or OBJ")),
        None => Err("the name has no extension to tell its format; end it in `.stl` or `.obj`".into()),
    }
}

/// Refuses a file whose name shows a format that cannot be read, without looking for it.
pub fn check_format(path: &Path) -> Result<(), FileError> {
    reader(path).map(|_| ()).map_err(|cause| FileError::new(path, cause))
}

pub fn read_surface(path: &Path) -> Result<SurfaceData, FileError> {
    let file = path.display().to_string();
    let read = reader(path).and_then(|reader| reader(text::load(path, "a surface file", LARGEST_MIB)?));
    match read {
        Ok((_, triangles)) if triangles.is_empty() => {
            Err(FileError::new(path, "has no faces; export it as a surface mesh"))
        }
        Ok((points, triangles)) => Ok(SurfaceData { file, points, triangles }),
        Err(cause) => Err(FileError::new(path, cause)),
    }
}

/// The text with LF line ends, and its coordinates in the form that the readers take.
fn plain(bytes: &[u8]) -> String {
    let mut plain = String::with_capacity(bytes.len());
    for line in text::decode(bytes).replace("\r\n", "\n").split(['\n', '\r']) {
        for word in line.split_whitespace() {
            // Spaces part the numbers, so a comma in one is its decimal mark.
            let unusual = word.contains(['d', 'D', ',', '−']) || word.len() > 4 && word.parse::<f64>().is_err();
            match unusual.then(|| text::real(&word.replacen(',', ".", 1))).flatten() {
                Some(number) => plain += &format!("{number:e} "),
                None => plain.extend([word, " "]),
            }
        }
        plain.push('\n');
    }
    plain
}

fn stl(mut bytes: Vec<u8>) -> Result<Triangles, String> {
    let count = bytes.get(STL_HEADER..).and_then(|rest| rest.first_chunk()).map(|count| u32::from_le_bytes(*count));
    let whole = count.is_some_and(|count| bytes.len() >= STL_HEADER + 4 + STL_RECORD * count as usize);
    let mut points = Vec::new();
    let mut add = |solid: &[u8]| {
        let complain = |error, count: usize| format!("facet {}: {error}; export the STL file again", count / 3 + 1);
        let mut cursor = Cursor::new(solid);
        for facet in stl_io::create_stl_reader(&mut cursor).map_err(|error| complain(error, points.len()))? {
            let corners = facet.map_err(|error| complain(error, points.len()))?.vertices;
            points.extend(corners.map(|corner| corner.0.map(f64::from)));
        }
        Ok::<(), String>(())
    };
    if whole {
        // Many binary files start with "solid", which would pass for text.
        bytes[..STL_HEADER].fill(0);
        add(&bytes)?;
    } else {
        let text = plain(&bytes).to_lowercase();
        let text = text.trim();
        if !text.starts_with("solid") || text.contains('\0') {
            return Err("is neither STL text nor a whole binary STL file; export it again".into());
        }
        // The reader takes one solid at a time, and needs it to have a name.
        let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        for solid in lines.split_inclusive(|line| line.starts_with("endsolid")) {
            let body = &solid[usize::from(solid[0].starts_with("solid"))..];
            add(format!("solid part\n{}", body.join("\n")).as_bytes())?;
        }
    }
    let triangles = (0..points.len() / 3).map(|facet| [0, 1, 2].map(|corner| 3 * facet + corner)).collect();
    Ok((points, triangles))
}

fn obj(bytes: Vec<u8>) -> Result<Triangles, String> {
    let options = tobj::LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
    let (models, _) =
        tobj::load_obj_buf(&mut plain(&bytes).as_bytes(), &options, |_| Err(tobj::LoadError::OpenFileFailed))
            .map_err(|error| format!("is not a valid OBJ file ({error}); export it again"))?;
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    for tobj::Model { mesh, .. } in models {
        if let Some(corners) = mesh.face_arities.iter().find(|&&corners| corners > MOST_CORNERS) {
            return Err(format!("a face has {corners} corners, and may have {MOST_CORNERS}; export it as triangles"));
        }
        let nodes: Vec<usize> = mesh.indices.iter().map(|&index| points.len() + index as usize).collect();
        points.extend(mesh.positions.as_chunks::<3>().0);
        let mut sizes = mesh.face_arities.iter().map(|&size| size as usize);
        let mut rest = &nodes[..];
        while let Some((face, others)) = rest.split_at_checked(sizes.next().unwrap_or(3)) {
            cut_ears(&points, face.to_vec(), &mut triangles);
            rest = others;
        }
    }
    Ok((points, triangles))
}

/// Splits a face into triangles. A fan would cover the notch of a concave one.
fn cut_ears(points: &[[f64; 3]], mut face: Vec<usize>, triangles: &mut Vec<[usize; 3]>) {
    let area = |corners: [usize; 3]| {
        let [a, b, c] = corners.map(|node| flexcone_support::Vec3::from(points[node]));
        (b - a).cross(&(c - a))
    };
    let normal: flexcone_support::Vec3 = face.windows(2).map(|side| area([face[0], side[0], side[1]])).sum();
    while face.len() >= 3 {
        let corner = |at: usize| [0, 1, 2].map(|step| face[(at + step) % face.len()]);
        let is_ear = |&at: &usize| {
            let [a, b, c] = corner(at);
            let inside =
                |node| [[a, b], [b, c], [c, a]].iter().all(|&[from, to]| area([from, to, node]).dot(&normal) >= 0.0);
            area([a, b, c]).dot(&normal) > 0.0 && face.iter().all(|&node| [a, b, c].contains(&node) || !inside(node))
        };
        let ear = (0..face.len()).find(is_ear).unwrap_or_default();
        triangles.push(corner(ear));
        face.remove((ear + 1) % face.len());
    }
}
