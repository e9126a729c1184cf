//! STL and OBJ files as the shapes of a deck.

use crate::{corner, near, text_stl, write};
use flexcone_mechanics::model::Model;

/// A deck of one body of density one, whose shape is this file at twice its size.
fn model(name: &str, contents: impl AsRef<[u8]>) -> Result<Model, String> {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), name, contents);
    let deck = format!(
        "format = 1\n[time]\nstep = 1\nend = 1\n[materials.unit]\ndensity = 1\n[[rigid]]\nname = 'part'\n\
         material = 'unit'\nshapes = [{{ type = 'mesh', file = '{name}', scale = 2 }}]"
    );
    flexcone_io::parse_deck(&folder.path().join("deck.toml"), &deck, &[]).map_err(|error| error.to_string())
}

fn volume(model: &Model) -> f64 {
    model.body_infos().next().unwrap().mass.unwrap() / 8.0
}

fn binary_stl() -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid of a binary file\n").into_bytes();
    bytes.extend(4_u32.to_le_bytes());
    for facet in corner() {
        bytes.extend([0.0; 3].iter().chain(facet.as_flattened()).flat_map(|part: &f32| part.to_le_bytes()));
        bytes.extend([0; 2]);
    }
    bytes
}

#[test]
fn stl_is_read_as_text_in_several_solids_as_binary_and_inside_out() {
    let halves = text_stl(&corner()[..2]) + &text_stl(&corner()[2..]).to_uppercase();
    let reversed = text_stl(&corner().map(|[a, b, c]| [a, c, b]));
    for (contents, warnings) in [(halves.into_bytes(), 0), (binary_stl(), 0), (reversed.into_bytes(), 1)] {
        let model = model("part.STL", contents).unwrap();
        near(volume(&model), 1.0 / 6.0, 1e-15);
        assert_eq!(model.warnings.len(), warnings);
    }
}

#[test]
fn obj_faces_may_be_concave() {
    let outline = [[2, 0], [2, 1], [1, 1], [1, 2], [0, 2], [0, 0]];
    let level = |z: i32| outline.map(|[x, y]| format!("v {x} {y} {z}\n")).concat();
    let walls: String = (1..=6).map(|at| format!("f {at} {} {} {}\n", at % 6 + 1, at % 6 + 7, at + 6)).collect();
    let text = format!("mtllib none.mtl\n{}{}f 6 5 4 3 2 1\nf 7 8 9 10 11 12\no walls\n{walls}", level(0), level(1));
    near(volume(&model("ell.obj", &text).unwrap()), 3.0, 1e-14);
    let folder = tempfile::tempdir().unwrap();
    let surface = flexcone_io::read_surface(&write(folder.path(), "ell.obj", text)).unwrap();
    let area = |corners: &[usize; 3]| {
        let [a, b, c] = corners.map(|node| flexcone_support::Vec3::from(surface.points[node]));
        (b - a).cross(&(c - a)).norm() / 2.0
    };
    near(surface.triangles.iter().map(area).sum(), 14.0, 1e-14);
}

#[test]
fn bad_surfaces_are_refused_by_name() {
    for (name, contents, expected) in [
        ("open.stl", text_stl(&corner()[1..]).into_bytes(), "is open along 3 edges"),
        ("cut.stl", binary_stl()[..200].to_vec(), "nor a whole binary STL file"),
        (
            "typo.stl",
            text_stl(&corner()).replace("vertex 0 0 1", "vertex 0 0").into_bytes(),
            "typo.stl:13: a point needs three numbers",
        ),
        ("far.obj", b"v 0 0 0\nf 1 2 3\n".to_vec(), "far.obj:2: the face uses vertex 2 of 1"),
        ("empty.obj", Vec::new(), "has no faces"),
        ("part.ply", Vec::new(), "convert it to STL or OBJ"),
    ] {
        let message = model(name, contents).unwrap_err();
        assert!(message.contains(name) && message.contains(expected), "{message}");
    }
}
