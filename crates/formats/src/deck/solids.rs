//! The keys of a solid, its mesh and its regions.

use super::reader::Table;
use super::schema::{PLACEMENT, placed, with};
use super::tree::Value;
use crate::{MeshFile, MeshSet, read_mesh};
use flexcone_dynamics::{Body, Mesh, MeshData, NamedSet, Region};
use std::path::Path;

impl MeshFile {
    /// The mesh of a solid. Messages call it by `path`.
    pub fn into_mesh(self, path: &Path) -> Mesh {
        let set = |MeshSet { name, nodes, faces, tetrahedra }| NamedSet { name, nodes, faces, tetrahedra };
        let data = MeshData {
            file: path.display().to_string(),
            labels: self.element_labels,
            sets: self.sets.into_iter().map(set).collect(),
            notes: self.notes,
            ..MeshData::new(&self.nodes, self.tetrahedra, self.midsides)
        };
        data.into_mesh()
    }
}

pub(super) fn solid(table: Table) -> Body {
    let own = ["name", "material", "materials", "mesh", "order", "self_contact"];
    let table = table.only(&[&own[..], &PLACEMENT].concat());
    table.expect("mesh", "one such as { file = \"part.msh\" } or { box = [0.3, 0.04, 0.04], cells = [12, 3, 3] }");
    let mesh = with(mesh(table.table("mesh")), table.optional("order"), Mesh::order);
    let body = Body::solid(&table.required::<String>("name"), mesh, &table.required::<String>("material"));
    let body = table.tables("materials").into_iter().fold(body, |body, insert| {
        let insert = insert.only(&["region", "material"]);
        body.material_in(region(&insert), &insert.required::<String>("material"))
    });
    placed(with(body, table.optional("self_contact"), Body::self_contact), &table)
}

fn mesh(table: Table) -> Mesh {
    let table = table.only(&["box", "cells", "file", "scale"]);
    let mesh = if table.one_of(&["box", "file"]) == "box" {
        Mesh::cuboid(
            table.optional("box").unwrap_or_default(),
            if table.has("box") { table.required("cells") } else { [0; 3] },
        )
    } else {
        if table.has("cells") {
            table.complain("cells", "only a `box` has cells; remove this");
        }
        let read = |path: &Path| read_mesh(path).map(|file| file.into_mesh(path));
        let mesh = table
            .file("file")
            .and_then(|path| read(&path).map_err(|error| table.complain("file", &error.to_string())).ok());
        mesh.unwrap_or_else(|| Mesh::linear(&[], &[]))
    };
    with(mesh, table.optional("scale"), Mesh::scale)
}

/// The `region` of a table, which must have one.
pub(super) fn region(table: &Table) -> Region {
    region_at(table, "region")
}

pub(super) fn region_at(table: &Table, key: &str) -> Region {
    const WANTED: &str = "the name of a set in the mesh file, or a box such as { min = [0, 0, 0], max = [1, 1, 1] }";
    table.expect(key, WANTED);
    match table.value(key) {
        Some(Value::Text(name)) => Region::set(name),
        Some(Value::Table(_)) => {
            let bounds = table.table(key).only(&["min", "max"]);
            Region::within(bounds.required("min"), bounds.required("max"))
        }
        _ => {
            table.mistyped(key, WANTED);
            Region::set("")
        }
    }
}
