//! Bad input exits with 2, says where and what to do, and writes nothing.

use crate::{Call, DECK};

#[track_caller]
fn refused(deck: impl AsRef<[u8]>, arguments: &[&str], phrases: &[&str]) {
    let call = Call::new("run", deck, arguments);
    assert!(!call.expect(2, phrases).folder.path().join("results").exists());
}

#[test]
fn a_misspelt_key_shows_its_line_and_the_nearest_key() {
    let shown =
        ["deck.toml:10:1: materials.steel.yung: unknown key; did you mean `young`?", "10 | yung = 2e11\n     | ^^^^"];
    refused(DECK.replace("young", "yung"), &[], &shown);
}

#[test]
fn each_kind_of_mistake_is_placed_and_explained() {
    let cases: [(&str, &str, &[&str]); 17] = [
        ("format = 1", "format = 99\nnovelty = 1", &[":1:10:", "newer flexcone"]),
        ("format = 1", "", &["format: is missing"]),
        ("step = 0.01", "step = 0", &[":5:8: time.step: must be greater than zero"]),
        ("step = 0.01", "step = \"fine\"", &["must be a number or a formula, not the text"]),
        ("step = 0.01", "step = 0,01", &[":5:", "not valid TOML"]),
        ("step = 0.01", "step = 1e-30", &["lengthen it"]),
        ("end = 0.2", "", &[":4:1: time.end: is missing"]),
        ("density = 7850", "density = nan", &["density: must be a finite number"]),
        ("poisson = 0.3", "poisson = 0.5", &["poisson: must be above -1 and below 0.5"]),
        ("material = \"steel\"", "material = \"stell\"", &["solid.cube.material", "`stell`", "did you mean `steel`"]),
        ("name = \"ground\"", "name = \"cube\"", &["two bodies are named `cube`"]),
        ("[2, 2, 2]", "[100000, 100000, 100000]", &["mesh.cells", "use fewer"]),
        ("[2, 2, 2]", "[2, 2.5, 2]", &["mesh.cells.1: must be a whole number"]),
        ("fixed = true", "mass = 1", &["needs `fixed = true`"]),
        ("[[probe]]", "[probe]", &["as in [[probe]]"]),
        ("body = \"cube\"", "body = \"cube\"\nat = [1, 1, 1]", &["lies outside the solid"]),
        ("[[probe]]", "[[probes]]", &["unknown key", "did you mean `probe`"]),
    ];
    for (right, wrong, phrases) in cases {
        refused(DECK.replacen(right, wrong, 1), &[], phrases);
    }
    refused(DECK.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(), &[], &["deck.toml:", "UTF-8"]);
}

#[test]
fn several_mistakes_are_reported_together() {
    refused(DECK.replace("7850", "-1").replace("end = 0.2", "end = 0"), &[], &["time.end", "steel.density"]);
}

#[test]
fn a_bad_override_is_named() {
    refused(DECK, &["--set", "time.stpe=1"], &["--set time.stpe=1", "did you mean `step`"]);
    refused(DECK, &["--set", "solver.method=fadm"], &["--set solver.method=fadm", "did you mean `fadmm`"]);
    refused(DECK, &["--set", "solid.cub.position=[0,0,1]"], &["did you mean `cube`"]);
    refused(DECK, &["--set", "time.step"], &["KEY=VALUE"]);
    refused(DECK, &["--threads", "0"], &["--threads"]);
}

#[test]
fn accuracy_has_a_range_and_excludes_theta() {
    Call::new("check", DECK, &["--set", "time.accuracy=0.1"]).expect(0, &[]);
    for value in ["0", "-1e-3", "0.11"] {
        refused(DECK, &["--set", &format!("time.accuracy={value}")], &["accuracy: must be above 0 and at most 0.1"]);
    }
    let both = DECK.replace("end = 0.2", "end = 0.2\ntheta = 1\naccuracy = 1e-4");
    refused(both, &[], &["deck.toml:8:12: time.accuracy:", "remove `theta`, or remove `accuracy`"]);
    let built = flexcone::Model::builder(0.1, 1.0).theta(0.5).accuracy(1e-4).unconverged("warn").build();
    let message = built.unwrap_err().to_string();
    assert!(message.contains("time.accuracy: `theta`") && message.contains("solver.unconverged: "), "{message}");
}

#[test]
fn a_tolerance_is_auto_or_a_number() {
    for value in ["atuo", "true", "[1e-6]"] {
        let phrase = "solver.tolerance: must be \"auto\", a number or a formula, not";
        refused(DECK, &["--set", &format!("solver.tolerance={value}")], &[phrase]);
    }
    refused(DECK, &["--set", "solver.tolerance=1 + 1"], &["must be above 0 and below 1, not 2"]);
}

#[test]
fn a_merged_contact_law_is_refused_at_its_key() {
    let deck =
        |all: &str, own: &str| format!("{DECK}[contact]\n{all}\n[[contact.pair]]\nbodies = ['cube', 'ground']\n{own}");
    refused(deck("compliance = 1e-9", "restitution = 0.9"), &[], &["deck.toml:31:15: contact.pair.0.restitution: "]);
    refused(deck("damping = 0.1", "friction = 0.1"), &[], &["deck.toml:28:11: contact.damping: goes with"]);
    Call::new("check", deck("damping = 0.1", "compliance = 1e-9"), &[]).expect(0, &[]);
}

#[test]
fn a_missing_deck_is_named() {
    Call::within(tempfile::tempdir().unwrap(), "run", &[]).expect(2, &["deck.toml: cannot read the deck"]);
}

#[test]
fn damaged_decks_are_refused_or_read_but_never_panic() {
    let original = std::fs::read_to_string(crate::project_file("tests/frozen/deck-format-1.toml")).unwrap();
    let pieces =
        ["0", "-", "1e308", "1e-308", "nan", "[", "]", "{}", "\"", "é", "\n", ".", "true", "99999999999", "=", "#"];
    let (mut rng, file, mut outcomes) = (fastrand::Rng::with_seed(1), tempfile::NamedTempFile::new().unwrap(), [0; 2]);
    for _ in 0..3000 {
        let (mut text, at) = (original.clone(), rng.usize(..original.len() - 4));
        text.replace_range(at..at + rng.usize(..4), pieces[rng.usize(..pieces.len())]);
        std::fs::write(&file, text).unwrap();
        let started = flexcone::Model::from_deck(&file, &[]).and_then(|model| flexcone::Simulation::new(&model));
        outcomes[usize::from(started.is_ok())] += 1;
    }
    assert!(outcomes[0] > 1000 && outcomes[1] > 100, "{outcomes:?}");
}
