//! Input as people write it: all its errors at once, its likely slips, and its limits.

use crate::{Call, DECK, project_file};

/// The first line of each complaint, without the deck's name.
fn complaints(call: &Call) -> Vec<&str> {
    call.expect(2, &[]).stderr.lines().filter_map(|line| Some(line.split_once("deck.toml:")?.1)).collect()
}

#[track_caller]
fn assert_complaints(deck: &str, expected: &[&str]) {
    let call = Call::new("check", deck, &[]);
    let found = complaints(&call);
    let agree = found.len() == expected.len() && found.iter().zip(expected).all(|(own, part)| own.contains(part));
    assert!(agree, "{}", call.stderr);
}

fn with_file(name: &str, bytes: impl AsRef<[u8]>, deck: &str) -> Call {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    std::fs::write(folder.path().join("deck.toml"), deck).unwrap();
    Call::within(folder, "check", &[])
}

fn with_mesh(name: &str, bytes: impl AsRef<[u8]>, keys: &str) -> Call {
    let deck = DECK.replace("box = [0.1, 0.1, 0.1], cells = [2, 2, 2]", &format!("file = \"{name}\"{keys}"));
    with_file(name, bytes, &deck)
}

fn tetrahedron(side: &str, height: &str) -> String {
    format!(
        "*NODE\n1, 0, 0, 0\n2, {side}, 0, 0\n3, 0, {side}, 0\n4, 0, 0, {height}\n*ELEMENT, TYPE=C3D4\n7, 1, 2, 3, 4\n"
    )
}

#[test]
fn a_key_in_the_wrong_table_is_told_its_place() {
    let misplaced = |keys: &str| DECK.replace("step = 0.01", &format!("step = 0.01\n{keys}"));
    assert_complaints(&misplaced("gravity = [0, 0, -1]"), &["time.gravity: unknown key; it belongs at the top"]);
    assert_complaints(&DECK.replace("young = 2e11", "young = 2e11\nstiffness = 1"), &["it belongs inside `damping`"]);
    let deck = format!("{DECK}[parameters]\nspeed = 1\n");
    Call::new("check", &deck, &["--set", "speed=2"]).expect(2, &["the parameter is `parameters.speed`"]);
}

#[test]
fn errors_of_every_stage_come_at_once_and_none_follows_from_another() {
    let more = "[[rigid]]\nname = \"ball\"\nshape = { type = \"spere\", radius = 1 }\nmass = 1\n\
                [[joint]]\nname = \"pin\"\ntype = \"spherical\"\nbodies = [\"world\", \"ball\"]\nat = [0, 0, 0]\n\
                [[probe]]\nname = \"pin\"\njoint = \"pin\"\n\
                [[load]]\nbody = \"ball\"\nforce = [0, 0, 1]\n\
                [[load]]\nbody = \"cub\"\nforce = [0, 0, 1]\n";
    let deck = DECK.replace("step = 0.01", "step = -1").replace("7850", "0").replace("young", "yung") + more;
    let expected = [
        "5:8: time.step: must be greater than zero",
        "9:11: materials.steel.density: must be greater than zero",
        "10:1: materials.steel.yung: unknown key",
        "rigid.ball.shape.type: there is no shape `spere`",
        "43:8: load.1.body: there is no body `cub`; did you mean `cube`",
    ];
    assert_complaints(&deck, &expected);
    assert_complaints(&DECK.replace("[materials.", "[material."), &["material: unknown key"]);
    assert_complaints(&DECK.replace("name = \"cube\"\nmaterial", "nme = \"cube\"\nmaterial"), &["nme: unknown key"]);
}

#[test]
fn each_line_that_is_not_toml_is_told_its_cause() {
    let slips = [
        ("step = 0.01", "step = 0,01", "with a decimal point"),
        ("end = 0.2", "end = .2", "a digit on each side"),
        ("young = 2e11", "young = 2.0D+11", "write an exponent with e"),
        ("poisson = 0.3", "poisson = 3/10", "in quotes"),
        ("name = \"ground\"", "name = “ground”", "straight quotes"),
        ("material = \"steel\"", "material = \"C:\\meshes\"", "with / in the place of \\"),
    ];
    let deck = slips.iter().fold(DECK.to_string(), |deck, (right, wrong, _)| deck.replace(right, wrong));
    assert_complaints(&deck, &slips.map(|(.., advice)| advice));
}

#[test]
fn a_mesh_may_be_utf_16_with_fortran_exponents_under_any_name() {
    let clean = with_mesh("a.inp", tetrahedron("0.1", "0.2"), "");
    let saved = format!("\u{feff}{}", tetrahedron("1.0D-1", "0.2+000").replace('\n', "\r\n"));
    let saved: Vec<u8> = saved.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(with_mesh("pièce n° 1.INP", saved, "").expect(0, &[]).stdout, clean.expect(0, &[]).stdout);

    let surface = |x: &str, end: &str| {
        let text = format!("v 0 0 0|v {x} 0 0|v 0 {x} 0|v 0 0 {x}|f 1 3 2|f 1 2 4|f 2 3 4|f 1 4 3|").replace('|', end);
        let body = "[[rigid]]\nname = \"a\"\nmaterial = \"steel\"\nposition = [1, 0, 1]\n";
        with_file("a.obj", text, &format!("{DECK}{body}shape = {{ type = \"mesh\", file = \"a.obj\" }}\n"))
    };
    for (x, end) in [("0,25", "\r\n"), ("2.5D-1", "\r")] {
        assert_eq!(surface(x, end).expect(0, &[]).stdout, surface("0.25", "\n").stdout);
    }
}

#[test]
fn likely_slips_are_warned_of_and_sound_decks_are_not() {
    with_mesh("a.inp", tetrahedron("80", "80"), "").expect(0, &["warning: `cube` is 80 long", "`scale = 1e-3`"]);
    with_mesh("a.inp", tetrahedron("1", "1e-3"), "").expect(0, &["1 sliver tetrahedron (element 7)"]);
    Call::new("check", DECK.replace("-10]", "-9810]"), &[]).expect(0, &["gravity seems to be in mm/s²"]);
    Call::new("check", DECK.replace("7850", "7.85e-9"), &[]).expect(0, &["density of `steel` in t/mm³"]);
    Call::new("check", DECK.replace("2e11", "210"), &[]).expect(0, &["`cube` is too soft to bear its own weight"]);
    let millimetres = DECK.replace("-10]", "-9810]").replace("7850", "7.85e-9").replace("2e11", "2e5");
    let millimetres = millimetres.replace("box = [0.1, 0.1, 0.1], cells = [2, 2, 2]", "file = \"a.inp\"");
    let part = tetrahedron("80", "80");
    for sound in [with_mesh("a.inp", &part, ", scale = 1"), with_file("a.inp", &part, &millimetres)] {
        assert!(!sound.expect(0, &[]).stderr.contains("seems"), "{}", sound.stderr);
    }
}

#[test]
fn the_memory_estimate_grows_faster_than_a_solid() {
    let memory = |cells: usize| {
        let call = Call::new("check", DECK, &["--json", "--set", &format!("solid.cube.mesh.cells={:?}", [cells; 3])]);
        serde_json::from_str::<serde_json::Value>(&call.stdout).unwrap()["memory_bytes"].as_f64().unwrap()
    };
    let [empty, small, large] = [1, 8, 16].map(memory);
    assert!(small > empty && large - empty > 8.0 * (small - empty), "{empty} {small} {large}");
    assert!(Call::new("check", DECK, &[]).stdout.contains(" MB of memory"));
}

#[test]
fn what_is_beyond_the_limits_is_refused() {
    let nested = format!("gravity = {}{}", "[".repeat(100_000), "]".repeat(100_000));
    Call::new("check", DECK.replace("gravity = [0, 0, -10]", &nested), &[]).expect(2, &["deck.toml:2:"]);
    let formula = format!("time.end='{}1{}'", "(".repeat(50_000), ")".repeat(50_000));
    assert!(Call::new("check", DECK, &["--set", &formula]).expect(2, &["time.end"]).stderr.len() < 2000);
    let copies = "solid.cube.repeat=[{count=1e6,offset=[1,0,0]},{count=1e6,offset=[0,1,0]}]";
    Call::new("check", DECK, &["--set", copies]).expect(2, &["makes 1e12 bodies"]);

    let load = "[[load]]\nbody = \"cube\"\nforce = [0, 0, { file = \"a.csv\" }]\n";
    let call = with_file("a.csv", "0,1\n", &format!("{DECK}{load}"));
    let file = std::fs::File::options().write(true).open(call.expect(0, &[]).folder.path().join("a.csv"));
    file.unwrap().set_len(65 << 20).unwrap();
    Call::within(call.folder, "check", &[]).expect(2, &["a.csv: the file has 65 MiB, and a CSV file may have 64"]);
}

#[test]
fn damaged_formulas_are_refused_or_read_but_never_panic() {
    let original = "-2.5e-1 * sin(pi * t / a)^2 + min(t, 1, atan2(a, 3)) - step(mod(t, .5))";
    let pieces = ["", "(", ")", ",", "^", "-", "e", "1e308", "0", "t", "a", "é", "min", " ", ".", "/0", "²", "**"];
    let (mut rng, file, mut outcomes) = (fastrand::Rng::with_seed(3), tempfile::NamedTempFile::new().unwrap(), [0; 2]);
    let deck = "format = 1\n[parameters]\na = 2\n[time]\nstep = 1\nend = 1\n\
                [[rigid]]\nname = 'a'\nmass = 1\nshape = { type = 'sphere', radius = 1 }\n";
    for trial in 0..3000 {
        let mut formula =
            if trial % 2 == 0 { original.into() } else { original.replace("* t", "").replace("(t", "(a") };
        for _ in 0..rng.usize(1..3) {
            let start = formula.floor_char_boundary(rng.usize(..formula.len()));
            formula.replace_range(
                start..formula.floor_char_boundary(start + rng.usize(..4)),
                pieces[rng.usize(..pieces.len())],
            );
        }
        let key = if trial % 2 == 0 { "[[load]]\nbody = 'a'\nforce" } else { "velocity" };
        std::fs::write(&file, format!("{deck}{key} = [0, 0, '{formula}']\n")).unwrap();
        let stepped =
            flexcone::Model::from_deck(&file, &[]).and_then(|model| flexcone::Simulation::new(&model)?.step());
        outcomes[usize::from(stepped.is_ok())] += 1;
    }
    assert!(outcomes[0] > 1000 && outcomes[1] > 100, "{outcomes:?}");
}

#[test]
fn decks_with_several_lines_lost_or_misplaced_are_refused_or_read_but_never_panic() {
    let original = std::fs::read_to_string(project_file("tests/frozen/deck-format-1-joints.toml")).unwrap();
    let (mut rng, file, mut outcomes) = (fastrand::Rng::with_seed(4), tempfile::NamedTempFile::new().unwrap(), [0; 2]);
    for _ in 0..1000 {
        let mut lines: Vec<String> = original.lines().map(String::from).collect();
        for _ in 0..rng.usize(1..5) {
            let [at, other] = [(); 2].map(|()| rng.usize(..lines.len()));
            lines[at] = match (lines[at].split_once('='), lines[other].split_once('=')) {
                (Some((key, _)), Some((_, value))) => format!("{key}={value}"),
                _ => String::new(),
            };
        }
        std::fs::write(&file, lines.join("\n")).unwrap();
        outcomes[usize::from(flexcone::Model::from_deck(&file, &[]).is_ok())] += 1;
    }
    assert!(outcomes[0] > 500 && outcomes[1] > 20, "{outcomes:?}");
}
