//! The keys of rigid bodies and their shapes.

use super::reader::Table;
use super::schema::{PLACEMENT, placed, rotation, with};
use flexcone_dynamics::{Body, Shape, suggestion};

pub(super) fn rigid(table: Table) -> Body {
    let table = table.only(&[&["name", "shape", "material", "mass", "fixed"][..], &PLACEMENT].concat(), &["shapes"]);
    table.expect("shape", "one such as { type = \"sphere\", radius = 0.1 }");
    let body = Body::rigid(&table.required::<String>("name"), shape(table.table("shape")));
    let body = with(body, table.optional::<String>("material"), |body, name| body.material(&name));
    let body = with(body, table.optional("mass"), Body::mass);
    placed(if table.optional("fixed") == Some(true) { body.fixed() } else { body }, &table)
}

fn shape(table: Table) -> Shape {
    const KINDS: [(&str, &str); 3] = [("plane", "normal"), ("sphere", "radius"), ("box", "size")];
    let kind: Option<String> = table.optional("type");
    let Some(&(kind, key)) = KINDS.iter().find(|(known, _)| Some(*known) == kind.as_deref()) else {
        match kind {
            Some(kind) => table.complain(
                "type",
                &format!("this version has no shape `{kind}`; {}", suggestion(&kind, KINDS.map(|kind| kind.0))),
            ),
            None => table
                .only(&["type", "normal", "radius", "size", "position", "rotation"], &[])
                .expect("type", "\"plane\", \"sphere\" or \"box\""),
        }
        return Shape::sphere(0.0);
    };
    let table = table.only(&["type", key, "position", "rotation"], &[]);
    let shape = match kind {
        "plane" => Shape::plane(table.required(key)),
        "sphere" => Shape::sphere(table.required(key)),
        _ => Shape::cuboid(table.required(key)),
    };
    let shape = with(shape, table.optional("position"), Shape::position);
    with(shape, rotation(&table), |shape, (axis, degrees)| shape.rotation(axis, degrees))
}
