//! What passes from stage to stage, and stages that make no sense.

use crate::deck::*;
use flexcone::{Body, Joint, Model, Probe, Shape, Simulation, Stage};
use std::f64::consts::TAU;

const PLUCKED: &str = "
    stage = [{ type = 'static', end = 1, step = 0.4 }, { type = 'dynamic', end = 1.25, step = 0.0125 },
        { type = 'modal', modes = 1 }, { type = 'static', end = 2 }, { type = 'dynamic', end = 2.1, step = 0.05, theta = 1 }]
    rigid = [{ name = 'cart', mass = 1, shape = { type = 'sphere', radius = 0.1 } }]
    joint = [{ name = 'rail', type = 'prismatic', bodies = ['world', 'cart'], at = [0, 0, 0], axis = [1, 0, 0], spring = { stiffness = '4 * pi^2' } }]
    load = [{ body = 'cart', force = ['8 * pi^2 * t * step(1 - t)', 0, 0] }]
    probe = [{ name = 'cart', body = 'cart' }]";

#[test]
fn time_the_state_and_the_ledger_run_on() {
    let run = Run::new(PLUCKED).until(0.1);
    assert_near(run.simulation.time(), 1.0 / 3.0, 1e-15);
    let run = run.until(1.0);
    assert_near(run.value("cart.x"), 2.0, 1e-6);
    assert_near(run.value("work"), 2.0 * TAU * TAU, 1e-5);
    let run = run.until(1.25);
    assert_near(run.value("cart.vx"), -2.0 * TAU, 1e-3);
    let run = run.until(2.0);
    assert!(run.value("cart.x").abs() < 1e-6 && run.value("kinetic") == 0.0);
    assert_near(run.simulation.frequencies()[0], 1.0, 1e-6);
    assert_near(run.value("dissipated"), 2.0 * TAU * TAU, 1e-3);
}

#[test]
fn a_checkpoint_after_any_step_goes_on_bit_for_bit() {
    let model = model(PLUCKED).unwrap();
    let mut whole = Simulation::new(&model).unwrap();
    while !whole.is_finished() {
        let mut resumed = Simulation::resume(&model, &whole.checkpoint()).unwrap();
        assert!(whole.step().unwrap().converged() && resumed.step().unwrap().converged());
        assert_eq!(whole.frequencies(), resumed.frequencies());
        for column in ["time", "cart.x", "cart.vx", "dissipated", "iterations"] {
            assert_eq!(whole.value(column).unwrap(), resumed.value(column).unwrap());
        }
    }
    let other = crate::deck::model(&PLUCKED.replace("step = 0.4", "step = 0.2")).unwrap();
    assert_says(&Simulation::resume(&other, &whole.checkpoint()).unwrap_err().to_string(), &["other steps"]);
}

#[test]
fn the_builder_gives_a_stage_its_accuracy_or_its_theta() {
    let run = |model: Model| {
        Run { simulation: Simulation::new(&model).unwrap(), warnings: Vec::new(), increments: 0 }.try_finish().unwrap()
    };
    let built = |stage: Stage| {
        let model = Model::staged([stage])
            .gravity([0.0, 0.0, -10.0])
            .body(Body::rigid("bob", Shape::sphere(0.1)).mass(1.0).position([1.0, 0.0, 0.0]))
            .joint(Joint::new("pin", "revolute", "world", "bob").at([0.0; 3]).axis([0.0, 1.0, 0.0]))
            .probe(Probe::body("bob", "bob"));
        run(model.build().unwrap())
    };
    let read = |key: &str| {
        let deck = format!(
            "gravity = [0, 0, -10]
            stage = [{{ type = 'dynamic', step = 0.1, end = 0.5, {key} }}]
            rigid = [{{ name = 'bob', mass = 1, shape = {{ type = 'sphere', radius = 0.1 }}, position = [1, 0, 0] }}]
            joint = [{{ name = 'pin', type = 'revolute', bodies = ['world', 'bob'], at = [0, 0, 0], axis = [0, 1, 0] }}]
            probe = [{{ name = 'bob', body = 'bob' }}]"
        );
        run(model(&deck).unwrap())
    };
    let default = built(Stage::dynamic(0.1, 0.5)).value("bob.x");
    for (stage, key) in [
        (Stage::dynamic_within(0.1, 0.5, 1e-4), "accuracy = 1e-4"),
        (Stage::theta_method(0.1, 0.5, 0.7), "theta = 0.7"),
    ] {
        let found = built(stage).value("bob.x");
        assert!(found == read(key).value("bob.x") && found != default, "{key}");
    }
}

#[test]
fn stages_that_make_no_sense_are_refused() {
    let cases: [(&str, &[&str]); _] = [
        ("", &["time", "is missing", "[[stage]]"]),
        ("time = { step = 1, end = 1 }\nstage = [{ type = 'static', end = 1 }]", &["keep only one"]),
        (
            "stage = [{ type = 'static', end = 1 }, { type = 'dynamic', step = 0.01, end = 0.2 }]",
            &["end", "later than 1", "runs on"],
        ),
        ("stage = [{ type = 'static', end = -1 }]", &["end", "greater than zero, not -1"]),
        ("stage = [{ type = 'static', end = 1, step = 0 }]", &["step", "greater than zero"]),
        ("stage = [{ type = 'static', end = 1, theta = 1 }]", &["theta", "unknown key"]),
        ("stage = [{ type = 'statik', end = 1 }]", &["did you mean `static`"]),
        ("stage = [{ type = 'modal', modes = 0 }]", &["modes", "from 1 to 500"]),
        ("stage = [{ type = 'modal', modes = 2, end = 1 }]", &["end", "unknown key"]),
        ("stage = [{ type = 'buckling', modes = 1 }]", &["put a static stage first"]),
        ("stage = [{ type = 'dynamic', end = 1 }]", &["step", "is missing"]),
    ];
    for (stages, phrases) in cases {
        let deck =
            format!("{stages}\nrigid = [{{ name = 'ball', mass = 1, shape = {{ type = 'sphere', radius = 1 }} }}]");
        assert_says(&model(&deck).unwrap_err(), &[&["deck.toml"], phrases].concat());
    }
}

#[test]
fn the_bolted_bracket_keeps_a_dent() {
    let model =
        flexcone::Model::from_deck(concat!(env!("CARGO_MANIFEST_DIR"), "/inputs/bolted-bracket.toml"), &[]).unwrap();
    let run = Run { simulation: Simulation::new(&model).unwrap(), warnings: Vec::new(), increments: 0 }.until(1.0);
    assert_near(run.value("thread.fz"), -12000.0, 1e-3);
    let run = run.try_finish().unwrap();
    assert!(run.warnings.is_empty() && run.simulation.frequencies()[0] > 1000.0);
    // The hammer brought 1250. The leg is a hinge 24 wide and 4 thick, whose plastic moment is 24000 or more.
    let turn = (16.0 - run.value("top.x")) / 32.0;
    assert!(turn > 0.01 && turn * 24000.0 < 1250.0, "{turn}");
    assert!(run.value("energy_error").abs() < 0.01 * run.value("work"));
}
