//! Files as users' tools write them: the clean result, or a message that names the cause.

use crate::folder::{Folder, Outcome};
use flexcone::{Model, Simulation};

const HEAD: &str = "format = 1\ntime = { step = 0.05, end = 2, theta = 0.5 }\nmaterials.m = { density = 6, young = 1e9, poisson = 0 }\n";

/// A deck of `HEAD` and `body`, beside one file.
fn with(file: &str, bytes: impl AsRef<[u8]>, body: &str) -> Folder {
    let folder = Folder::with_deck(format!("{HEAD}{body}"));
    folder.write(file, bytes);
    folder
}

fn check(folder: &Folder) -> Outcome {
    folder.call("check deck.toml")
}

fn start(folder: &Folder) -> Simulation {
    Simulation::new(&Model::from_deck(folder.path("deck.toml"), &[]).unwrap()).unwrap()
}

fn finish(folder: &Folder) -> Simulation {
    let mut simulation = start(folder);
    while !simulation.is_finished() {
        assert!(simulation.step().unwrap().converged());
    }
    simulation
}

#[track_caller]
fn assert_mass(folder: &Folder, mass: f64) {
    let found = start(folder).body("a").unwrap().mass();
    assert!((found - mass).abs() < 1e-6 * mass, "{found}");
}

fn table(bytes: impl AsRef<[u8]>, keys: &str) -> Folder {
    let ball = "rigid = [{ name = 'a', mass = 1, shape = { type = 'sphere', radius = 1 } }]";
    with("a.csv", bytes, &format!("{ball}\nload = [{{ body = 'a', force = [{{ file = 'a.csv'{keys} }}, 0, 0] }}]\n"))
}

#[test]
fn load_tables_give_the_clean_impulse() {
    let russian = b"\xc2\xf0\xe5\xec\xff;\xd1\xe8\xeb\xe0\n0;0\n1;1500\n2;500\n";
    let tables: [(&[u8], &str); 10] = [
        (b"# t,F,G\n0,0,1\n1,1500,1\n2,500,1\n", ", column = 'F'"),
        (b"# t F\n0 0\n1 1500\n2 500\n", ", column = 'F'"),
        (b"t,F,note\n0,0,\n1,1500,\n2,500,ends; 2\n", ", column = 'f'"),
        (b"Station, 42\nZeit;Kraft\ns;N\n\n0,0;0\n1,0;1500,0\n2,0;500\n", ""),
        (b"Scan,Elapsed Time (s),F\n1,0,0\n2,1,1500\n3,2,500\n", ", column = 'F', time.column = 2"),
        (b"t (ms),F\n7000,0\n8000,1500\n9000,500\n", ", time = { origin = 7000, scale = 1e-3 }"),
        ("t,Ho\u{308}he\n0,0\n1,1500\n2,500\n".as_bytes(), ", column = 'Höhe'"),
        (b"t,t\xeate [\xb5m]\n0,0\n1,1500\n2,500\n", ", column = 'tête [µm]'"),
        (russian, ", column = 'Сила'"),
        (b"t\tF\n0.000\t0.000\n1.000\t1500.000\n2.000\t500.000\n", ""),
    ];
    for (bytes, keys) in tables {
        let folder = table(bytes, keys);
        assert!((finish(&folder).value("px").unwrap() - 1750.0).abs() < 1e-9, "{}", bytes.escape_ascii());
        assert_eq!(check(&folder).expect(0, &[]).stderr, "");
    }
}

#[test]
fn load_tables_that_could_mean_something_else_are_named() {
    let tables = [
        ("Scan,Elapsed Time (s),F\n1,0,0\n2,1,15\n3,2,5\n", ", column = 'F'", 2, "a.csv:1: the first column is `Scan`"),
        ("Sorszám;Idő;Erő\n1;0;0\n2;1;15\n3;2;5\n", ", column = 3", 2, "may only count the rows"),
        ("Nr;Kraft\n1;0\n2;15\n3;5\n", "", 2, "may only count the rows"),
        ("Zeit;Kraft\n0;0\n1;1.500\n2;500\n", "", 2, "a.csv:3: \"1.500\" may have a decimal point or"),
        ("t,F\n0 s,0 N\n1,1500\n2,500\n", "", 2, "a.csv:2: \"0 s\" is not a finite number"),
        ("t,F\n0,0\n1,1500\nTotal,1500\n", "", 2, "a.csv:4: \"Total\""),
        ("time,F\n1714557600,0\n1714557601,1500\n", "", 0, "a.csv:2: the first time, 1714557600, comes after"),
        ("t,F\nms,N\n0,0\n1000,1500\n", "", 0, "seem to be in ms"),
    ];
    for (text, keys, status, phrase) in tables {
        check(&table(text, keys)).expect(status, &[phrase]);
    }
    check(&table(b"czas;si\xb3a\n0;0\n1;1\n", ", column = 'siła'")).expect(2, &["not in UTF-8"]);
}

fn surface(file: &str, text: impl AsRef<[u8]>) -> Folder {
    with(
        file,
        text,
        &format!("rigid = [{{ name = 'a', material = 'm', shape = {{ type = 'mesh', file = '{file}' }} }}]"),
    )
}

const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n";

#[test]
fn only_the_points_and_faces_of_an_obj_file_count() {
    let unused = "mtllib C:\\parts\\\nvt 0.5\nvn -nan(ind) 0 0\nusemtl\nv nan 0 0\nl 1 2 3 4 1\n";
    let faces = "f 1/1/1 3//1 2 # the base\nf 1 2 \\\n 4\nf -4 -3 -2\nf 1 4 3\n";
    assert_mass(&surface("a.obj", format!("{CORNERS}{unused}{faces}")), 1.0);
    for (more, phrase) in [
        ("f 1 3 2\nf 1 2 4\nf 1 4 3\nl 2 3 4\n", "is open along 3 edges"),
        ("f 1 3 9\n", "a.obj:5: the face uses vertex 9 of 4"),
        ("v 1 x 0\nf 1 2 5\n", "a.obj:5: expected a finite number, but found `x`"),
        ("f 1 2\n3\n", "a.obj:6: the line starts with a number"),
        ("surf 0 1 0 1 1 2 3 4\n", "a.obj:5: free-form"),
    ] {
        check(&surface("a.obj", format!("{CORNERS}{more}"))).expect(2, &[phrase]);
    }
}

#[test]
fn only_the_corners_of_an_stl_file_count() {
    let facet = |corners: [usize; 3]| {
        let corners = corners.map(|at| CORNERS.lines().nth(at).unwrap().replace('v', "vertex")).join("\n");
        format!("facet normal nan nan nan\nouter loop\n{corners}\nendloop\nendfacet\n")
    };
    let text = "solid a\ncolor 1 0 0\n".to_string() + &[[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]].map(facet).concat();
    for end in ["end solid\n", "", "ENDSOLID a"] {
        assert_mass(&surface("a.stl", format!("{text}{end}")), 1.0);
    }
    check(&surface("a.stl", &text[..text.len() - 18])).expect(2, &["a.stl:24: the file ends within this facet"]);
}

/// A unit corner of a cube, in centimetres, under these nodes.
fn collada(primitives: &str, nodes: &str) -> String {
    format!(
        "<COLLADA xmlns='http://www.collada.org/2005/11/COLLADASchema'><asset><unit meter='0.01'/></asset>
<library_geometries><geometry id='g'><mesh>
<source id='p'><float_array>0 0 0 100 0 0 0 100 0 0 0 100</float_array></source>
<source id='n'><float_array>-1.#IND00</float_array></source>
<vertices id='v'><input semantic='POSITION' source='#p'/></vertices>{primitives}</mesh></geometry></library_geometries>
<library_nodes><node id='part'><instance_geometry url='#g'/></node></library_nodes>
<library_visual_scenes><visual_scene id='s'>{nodes}</visual_scene></library_visual_scenes></COLLADA>"
    )
}

#[test]
fn a_collada_file_gives_its_scene_in_metres() {
    let input = "<input semantic='VERTEX' source='#v' offset='0'/>";
    let normals = "<input semantic='NORMAL' source='#n' offset='1'/>";
    let primitives = [
        format!("<triangles>{input}{normals}<p>0 9 2 9 1 9 0 9 1 9 3 9 1 9 2 9 3 9 0 9 3 9 2 9</p></triangles>"),
        format!("<polylist>{input}<vcount>3 3 3 3</vcount><p>0 2 1 0 1 3 1 2 3 0 3 2</p></polylist>"),
        format!("<trifans>{input}<p>0 2 1 3 2</p></trifans><polygons>{input}<p>1 2 3</p></polygons>"),
        format!("<tristrips>{input}<p>0 2 1 3 0 2</p></tristrips><lines>{input}<p>0 1</p></lines>"),
    ];
    let turned = "<translate>100 0 0</translate><rotate>0 0 1 90</rotate>";
    let nodes = format!("<node>{turned}<node><scale>2 1 -1</scale><instance_node url='#part'/></node></node>");
    for primitives in &primitives {
        let folder = surface("a.dae", collada(primitives, &nodes));
        assert_mass(&folder, 2.0);
        let centre = start(&folder).body("a").unwrap().position();
        assert!(
            centre.iter().zip([0.75, 0.5, -0.25]).all(|(found, exact)| (found - exact).abs() < 1e-12),
            "{centre:?}"
        );
        assert_eq!(check(&folder).stderr, "");
    }
    let circle = "<node id='loop'><instance_node url='#loop'/><instance_node url='#loop'/></node>";
    check(&surface("a.dae", collada(&primitives[0], circle))).expect(2, &["a.dae:7:", "holds itself"]);
}

const NODES: &str = "*NODE\n1,0,0,0\n2,1,0,0\n3,0,1,0\n4,0,0,1\n5,0,0,-1\n";
const ELEMENTS: [&str; 2] = ["*ELEMENT,TYPE=C3D4\n1,1,2,3,4\n", "2,1,3,2,5\n"];

fn solid(text: impl AsRef<[u8]>, region: &str) -> Folder {
    let support = format!("support = [{{ name = 's', body = 'a', region = '{region}' }}]");
    with(
        "a.inp",
        text,
        &format!(
            "solid = [{{ name = 'a', material = 'm', mesh.file = 'a.inp' }}]\n{}",
            if region.is_empty() { "" } else { &support }
        ),
    )
}

#[test]
fn no_part_of_an_abaqus_deck_is_lost_in_silence() {
    let ([first, second], whole) = (ELEMENTS, format!("{NODES}{}", ELEMENTS.concat()));
    for (text, status, phrase) in [
        (format!("{NODES}{first}* lower half, by hand\n{second}"), 2, "a.inp:10: these data follow `* lower half`"),
        (format!("{NODES}{first}*ELEMNT,TYPE=C3D4\n{second}"), 2, "a.inp:9: there is no keyword `*ELEMNT`"),
        (format!("{NODES}{first}*ELMNT,TYPE=C3D4\n{second}"), 2, "which is no known keyword"),
        (format!("{whole}*NSET,NSET=A\n1\n*more\n2\n"), 2, "`*more` (a.inp:12)"),
        (
            format!("{whole}*Boundary\n1,1,3\n*Mpc\npin,1,2\n*Node Print\nU\n"),
            0,
            "not *Boundary (a.inp:10), *Mpc (a.inp:12);",
        ),
        (format!("{whole}*Tie,name=t\na,b\n"), 0, "left out the *TIE `t`, since there is no surface `a`"),
        (format!("{whole}*Tie,name=t\na\n"), 2, "a.inp:11: a *TIE bonds two surfaces"),
        (
            format!("{whole}*SURFACE,NAME=a\n1,S2\n*SURFACE,NAME=b\n2,S3\n*Tie,name=t\na,b\n"),
            0,
            "`t` in the mesh of `a` bonds nothing",
        ),
        (format!("{NODES}6,5,0,0\n7,6,0,0\n8,5,1,0\n{first}2,6,8,7,5\n"), 0, "`a` is in 2 separate pieces"),
    ] {
        check(&solid(text, "")).expect(status, &[&phrase.replace("`* ", "`*")]);
    }
    let instance = |name: &str, shift: u8| format!("*INSTANCE,NAME={name},PART=P\n{shift},0,0\n*END INSTANCE\n");
    let part = format!(
        "*PART,NAME=P\n{whole}*NSET,NSET=top\n4\n*END PART\n{}{}",
        instance("\"Bolt M8.1-1\"", 0),
        instance("B", 5)
    );
    let folder = solid(format!("{part}*DISPLAY BODY,INSTANCE=b\n*NSET,NSET=held\n\"Bolt M8.1-1\".top\n"), "held");
    check(&folder).expect(0, &["left out the instance `B`, which is a *DISPLAY BODY"]);
    assert_mass(&folder, 2.0);
    check(&solid(format!("{part}*DISPLAY BODY,INSTANCE=b\n"), "Bolt M8.1-1.top")).expect(0, &[]);
}

#[test]
fn a_tie_in_a_mesh_file_holds_one_instance_on_the_other() {
    let part = "*PART,NAME=P\n*NODE\n1,0,0,0\n2,1,0,0\n3,0,1,0\n4,0,0,1\n*ELEMENT,TYPE=C3D4\n1,1,2,3,4\n\
                *NSET,NSET=far\n4\n*SURFACE,NAME=base\n1,S1\n*END PART\n";
    let instances =
        "*INSTANCE,NAME=A,PART=P\n*END INSTANCE\n*INSTANCE,NAME=B,PART=P\n0,0,0\n0,0,0,1,1,0,180\n*END INSTANCE\n";
    let folder = solid(format!("{part}{instances}*Tie, name=glue, adjust=yes\nassembly.a.BASE, B.base\n"), "A");
    assert_eq!(check(&folder).stderr.matches("separate pieces").count(), 0);
    let options = ["gravity=[0,0,-1]", "probe=[{name='s',support='s'}]", "time={step=100,end=200}"];
    let mut simulation =
        flexcone::Simulation::new(&flexcone::Model::from_deck(folder.path("deck.toml"), &options).unwrap()).unwrap();
    (0..2).for_each(|_| assert!(simulation.step().unwrap().converged()));
    assert!((simulation.value("s.fz").unwrap() / simulation.body("a").unwrap().mass() - 1.0).abs() < 1e-3);
}

#[test]
fn sets_have_the_names_that_their_tools_show() {
    let whole = format!("{NODES}{}", ELEMENTS.concat());
    let sets = "*NSET,NSET=MY TOP\n4\n*NSET,NSET=MYTOP\n5\n*NSET,NSET=held\nmytop\n*NSET,NSET=\"M YTOP\"\n1\n";
    let folder = solid(format!("{whole}{sets}"), "held");
    check(&folder).expect(0, &[]);
    assert_eq!(flexcone_io::read_mesh(&folder.path("a.inp")).unwrap().sets[1].nodes, [3, 4]);
    check(&solid([whole.as_bytes(), b"*NSET,NSET=C\x9cur\x96\x80\n4\n"].concat(), "Cœur–€")).expect(0, &[]);
    let grid = "# vtk DataFile Version 3.0\n\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 4 float\n0 0 0 1 0 0 0 1 0 0 0 1\nCELLS 1 5\n4 0 1 2 3\n\
    CELL_TYPES 1\n10\nCELL_DATA 1\nSCALARS Fl%C3%A4che%20A int\n7\n";
    folder.write("a.vtk", grid);
    assert_eq!(flexcone_io::read_mesh(&folder.path("a.vtk")).unwrap().sets[0].name, "Fläche A_7");
}

#[test]
fn a_file_of_another_kind_is_told_what_it_is() {
    let folder = solid(NODES, "");
    folder.call("run a.inp").expect(2, &["a.inp: this is a mesh, not a deck"]);
    folder.write("a.pvtu", "<VTKFile type='PUnstructuredGrid'></VTKFile>");
    folder.call("mesh a.pvtu").expect(2, &["only lists the files of its pieces"]);
    let deck = format!("\u{feff}{HEAD}rigid = [{{ name = 'ä', mass = 1, shape = {{ type = 'sphere', radius = 1 }} }}]");
    folder.write("deck.toml", deck.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    assert!(start(&folder).body("ä").is_ok());
    folder.call(&format!("solve {}", crate::project_file("tests/fclib/compressed-hdf5-2.h5").display())).expect(0, &[]);
}

/// Three links in a chain of two joints, `lead` and `follow`. The first and the last overlap.
fn robot(lead: &str, follow: &str, shape: &str, keys: &str) -> Folder {
    let inertial = "<inertial><mass value='1'/><inertia ixx='1' iyy='1' izz='1' ixy='0' ixz='0' iyz='0'/></inertial>";
    let link = |name: &str| {
        format!("<link name='{name}'>{inertial}<collision><geometry>{shape}</geometry></collision></link>")
    };
    let joint = |name: &str, parent: char, child: char, more: &str| {
        format!("<joint name='{name}' type='revolute'><parent link='{parent}'/><child link='{child}'/>{more}</joint>")
    };
    let parts = [link("a"), link("b"), link("c"), joint("lead", 'a', 'b', lead), joint("follow", 'b', 'c', follow)];
    let probes = "probe = [{ name = 'lead', joint = 'r.lead' }]";
    with(
        "pkg/a.urdf",
        format!("<robot name='r'>\n{}\n</robot>", parts.join("\n")),
        &format!("{probes}\n[[instance]]\nname = 'r'\nurdf = 'pkg/a.urdf'\nfixed_base = true\n{keys}"),
    )
}

const BALL: &str = "<sphere radius='0.1'/>";
const LIMIT: &str = "<limit lower='0' upper='0.8' effort='0' velocity='0'/>";
const DRIVE: &str = "[[drive]]\njoint = 'r.lead'\nposition = 't / 4'\n";

#[test]
fn a_robot_moves_as_its_file_means() {
    let mimic = |multiplier: i8| format!("{LIMIT}<mimic joint='lead' multiplier='{multiplier}'/>");
    for (multiplier, phrase) in [(-1, "a.urdf:6: joint `follow` has limits that contradict"), (0, "mimics no motion")] {
        let folder = robot(LIMIT, &mimic(multiplier), BALL, DRIVE);
        check(&folder).expect(0, &[phrase]);
        assert!((finish(&folder).value("lead.q").unwrap() - 0.5).abs() < 1e-6);
    }
    check(&robot(&LIMIT.replace("'0' upper", "'0.8' upper"), &mimic(1), BALL, "")).expect(0, &["mimics no motion"]);
    // A torque of 0.1 turns an inertia of 2 by 0.1 in 2 s.
    let weak = LIMIT.replace("effort='0' velocity='0'", "effort='0.1' velocity='9'");
    for (cap, angle) in [("", 0.1), ("max_force = 0.2", 0.2)] {
        let folder = robot(&weak, &mimic(0), BALL, &format!("{DRIVE}{cap}"));
        check(&folder).expect(0, &["do not heed the `velocity` limits of `r.lead`"]);
        assert!((finish(&folder).value("lead.q").unwrap() - angle).abs() < 1e-5);
    }
    for (keys, overlaps) in [("", false), ("self_contact = true", true)] {
        assert_eq!(
            check(&robot(LIMIT, LIMIT, BALL, keys)).expect(0, &[]).stderr.contains("`r.a` and `r.c` overlap"),
            overlaps
        );
    }
}

#[test]
fn a_robot_finds_its_meshes_however_their_paths_are_written() {
    let open = "<triangles><input semantic='VERTEX' source='#v'/><p>0 2 1 0 1 3 0 3 2</p></triangles>";
    for path in ["package://pkg//m/a b.dae", "model://pkg/m/a%20b.dae", "m\\a b.dae"] {
        let folder = robot(LIMIT, LIMIT, &format!("<mesh filename='{path}'/>"), "");
        check(&folder).expect(2, &["a.urdf:2: link `a`"]);
        folder.write("pkg/m/a b.dae", collada(open, "<node><instance_geometry url='#g'/></node>"));
        check(&folder).expect(0, &["made a wall"]);
    }
}
