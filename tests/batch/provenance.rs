//! Results say what they were made from.

use crate::DECK;
use crate::folder::Folder;

const PARTS: &str = r#"
[[solid]]
name = "wedge"
material = "rubber"
mesh = { file = "wedge.inp", scale = 0.1 }
position = [0, 0.5, 0.01]

[[rigid]]
name = "chip"
shape = { type = "mesh", file = "chip.obj", scale = 0.1 }
mass = 1
position = [0, -0.5, 0.01]

[[instance]]
name = "robot"
urdf = "robot.urdf"
position = [5, 0, 0]

[[load]]
body = "chip"
force = [{ file = "push.csv" }, 0, 0]
"#;
const TETRAHEDRON: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
const ROBOT: &str = r#"<robot name="r"><link name="base">
<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
<collision><geometry><mesh filename="link.obj"/></geometry></collision></link></robot>"#;
/// Two of them are named only by others.
const FILES: [(&str, &str); 6] = [
    ("wedge.inp", "*INCLUDE, INPUT=nodes.inp\n*ELEMENT, TYPE=C3D4\n1, 1, 2, 3, 4\n"),
    ("nodes.inp", "*NODE\n1, 0, 0, 0\n2, 1, 0, 0\n3, 0, 1, 0\n4, 0, 0, 1\n"),
    ("chip.obj", TETRAHEDRON),
    ("robot.urdf", ROBOT),
    ("link.obj", TETRAHEDRON),
    ("push.csv", "0,0\n1,2\n"),
];

fn folder_with_files() -> Folder {
    let folder = Folder::with_deck([DECK, PARTS].concat());
    FILES.iter().for_each(|(name, text)| folder.write(name, text));
    folder
}

#[test]
fn the_resolved_deck_gives_the_same_results_from_any_folder() {
    let folder = folder_with_files();
    folder.call("run deck.toml --out out --set time.end=0.1 --set parameters.rate=young/1e5").expect(0, &[]);
    folder.call("run out/resolved.toml --out again").expect(0, &[]);
    folder.expect_same_results("again", "out");
    folder.call("run again/resolved.toml --out out --resume --set time.end=0.12").expect(0, &["after step 10"]);
    let summary = folder.summary("again");
    assert!(summary["version"] == env!("CARGO_PKG_VERSION") && summary["parameters"]["rate"] == 10.0);
}

#[test]
fn every_file_that_was_read_is_hashed_and_guarded() {
    let folder = folder_with_files();
    folder.call("run deck.toml --out out --set time.end=0.01").expect(0, &[]);
    let summary = folder.summary("out");
    let inputs = summary["inputs"].as_array().unwrap();
    assert_eq!(inputs.len(), FILES.len(), "{inputs:?}");
    // From `printf '0,0\n1,2\n' | sha256sum`.
    assert!(
        inputs
            .iter()
            .any(|input| input["sha256"] == "2c85b6b55d12cc549552f8498c545989a40105767663845f0d105c3429cc6247")
    );
    for (name, text) in FILES {
        folder.write(name, format!("{text}\n"));
        folder.call("run deck.toml --out out --resume").expect(2, &[&format!("{name} has changed")]);
        folder.write(name, text);
    }
}

#[test]
fn it_matters_which_entry_a_file_belongs_to() {
    let load = |file: &str| format!("[[load]]\nbody = \"ball\"\nforce = [{{ file = \"{file}\" }}, 0, 0]\n");
    let folder = Folder::with_deck([DECK, &load("a.csv"), &load("b.csv"), &load("a.csv")].concat());
    folder.write("a.csv", "0,0\n1,1\n");
    folder.write("b.csv", "0,0\n1,2\n");
    folder.call("run deck.toml --out out --set time.end=0.01").expect(0, &[]);
    folder.call("run deck.toml --out out --resume --set load.2.force.0.file=b.csv").expect(2, &["b.csv has changed"]);
}

#[test]
fn a_probe_is_no_formula_in_a_spreadsheet() {
    let folder = Folder::with_deck(DECK);
    folder
        .call("run deck.toml --out out --set time.end=0.01 --set probe.0.name==A1 --set probe.1.name=b;@c")
        .expect(0, &[]);
    let history = folder.read("out/history.csv");
    assert!(history.contains(",'=A1.x,") && history.contains(",\"b;@c.x\","), "{history}");
}
