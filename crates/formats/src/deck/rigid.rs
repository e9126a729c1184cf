//! The keys of a rigid body and its shapes.

use super::grains::fill;
use super::reader::Table;
use super::schema::{PLACEMENT, placed, rotation, with};
use crate::read_surface;
use flexcone_dynamics::{Body, Shape, suggestion};

/// Each type of shape, and its own keys.
pub(super) const KINDS: [(&str, &[&str]); 7] = [
    ("plane", &["normal"]),
    ("sphere", &["radius"]),
    ("box", &["size"]),
    ("cylinder", &["radius", "length"]),
    ("capsule", &["radius", "length"]),
    ("convex", &["points"]),
    ("mesh", &["file", "scale"]),
];
const COMMON: [&str; 3] = ["type", "position", "rotation"];

pub(super) fn rigid(table: Table) -> Body {
    let own = ["name", "shape", "shapes", "material", "mass", "inertia", "centre_of_mass", "fixed", "fill"];
    let table = table.only(&[&own[..], &PLACEMENT].concat());
    let name: String = table.required("name");
    let body = if table.has("shape") && table.one_of(&["shape", "shapes"]) == "shape" {
        Body::rigid(&name, shape(table.table("shape")))
    } else {
        Body::compound(&name, table.tables("shapes").into_iter().map(shape))
    };
    let body = with(body, table.optional::<String>("material"), |body, name| body.material(&name));
    let body = with(body, table.optional("mass"), Body::mass);
    let body = with(body, table.optional("inertia"), Body::inertia);
    let body = with(body, table.optional("centre_of_mass"), Body::centre_of_mass);
    let body = with(body, table.has("fill").then(|| fill(table.table("fill"))), Body::fill);
    placed(if table.optional("fixed") == Some(true) { body.fixed() } else { body }, &table)
}

fn shape(table: Table) -> Shape {
    let (kind, names): (Option<String>, _) = (table.optional("type"), KINDS.map(|(name, _)| name));
    let Some(&(kind, keys)) = KINDS.iter().find(|(known, _)| Some(*known) == kind.as_deref()) else {
        match kind {
            Some(kind) => table.complain("type", &format!("there is no shape `{kind}`; {}", suggestion(&kind, names))),
            None => {
                let known = [&COMMON[..], &["normal", "radius", "size", "length", "points", "file", "scale"]].concat();
                table.only(&known).expect("type", &format!("one of {}", names.join(", ")));
            }
        }
        return Shape::sphere(0.0);
    };
    let table = table.only(&[&COMMON, keys].concat());
    let shape = match kind {
        "plane" => Shape::plane(table.required("normal")),
        "sphere" => Shape::sphere(table.required("radius")),
        "box" => Shape::cuboid(table.required("size")),
        "cylinder" => Shape::cylinder(table.required("radius"), table.required("length")),
        "capsule" => Shape::capsule(table.required("radius"), table.required("length")),
        "convex" => Shape::convex(&table.required::<Vec<[f64; 3]>>("points")),
        _ => mesh(&table),
    };
    let shape = with(shape, table.optional("position"), Shape::position);
    with(shape, rotation(&table), |shape, (axis, degrees)| shape.rotation(axis, degrees))
}

fn mesh(table: &Table) -> Shape {
    table.expect("file", "the path of an STL or OBJ file");
    let scale: f64 = table.optional("scale").unwrap_or(1.0);
    if !(scale > 0.0 && scale.is_finite()) {
        table.complain("scale", &format!("must be greater than zero and finite, not {scale}"));
    }
    let surface =
        table.file("file").and_then(|path| read_surface(&path).map_err(|error| table.complain("file", &error)).ok());
    surface.unwrap_or_default().scaled([scale; 3]).into_shape()
}
