//! Light rigid bodies that pass large forces between steel solids, in millimetres and tonnes.

use crate::deck::*;

const PLAIN: &str = "contact.friction = 0.1\nmaterials.plain = { density = 7.85e-9, young = 2e5, poisson = 0 }";

fn bar(name: &str, size: [u32; 3], keys: &str) -> String {
    let cells = size.map(|length| length.div_ceil(8).min(5));
    format!(
        "{{ name = '{name}', material = 'plain', mesh = {{ box = {size:?}, cells = {cells:?}, element = 'hexahedron' }}, {keys} }}"
    )
}

fn plate(name: &str, size: [u32; 3], keys: &str) -> String {
    format!("{{ name = '{name}', material = 'plain', shape = {{ type = 'box', size = {size:?} }}, {keys} }}")
}

/// A bolt is tightened to 1e4 by t = 1. It draws a rigid head down on two posts, with a loose washer on each.
fn bolted(time: &str) -> Run {
    let preload = "preload = [{ region = { min = [-9, -9, -5.1], max = [9, 9, 5.1] }, axis = [0, 0, 1], force = '1e4 * t', until = 1 }]";
    let solids = [
        bar("bolt", [8, 8, 40], preload),
        bar("left", [8, 8, 38], "position = [-10, 0, -1]"),
        bar("right", [8, 8, 38], "position = [10, 0, -1]"),
    ];
    let plates = [
        plate("base", [30, 30, 4], "fixed = true, position = [0, 0, -22]"),
        plate("head", [30, 30, 4], "position = [0, 0, 22]"),
        plate("washer", [9, 9, 2], "position = [-10, 0, 19], repeat = [{ count = 2, offset = [20, 0, 0] }]"),
    ];
    run(&format!(
        "{time}\n{PLAIN}\nsolid = [{}]\nrigid = [{}]
        tie = [{{ name = 'foot', bodies = ['bolt', 'base'] }}, {{ name = 'top', bodies = ['bolt', 'head'] }}]
        probe = [{{ name = 'post', bodies = ['washer[0]', 'head'] }}]",
        solids.join(", "),
        plates.join(", ")
    ))
}

#[test]
fn a_head_and_washers_that_are_only_clamped_pass_on_the_preload() {
    let rest = "stage = [{ type = 'static', end = 1 }, { type = 'dynamic', end = 1.2, step = 0.1 }]";
    for run in [rest, "time = { step = 0.25, end = 1.5 }"].map(bolted) {
        assert_near(run.value("post.fz"), 5e3, 2e-3);
        assert_near(run.value("work"), run.value("elastic"), 1e-3);
    }
}

#[test]
fn a_bolt_that_is_tightened_under_a_small_pull_takes_it_up() {
    let run = bolted("stage = [{ type = 'static', end = 1 }]\nload = [{ body = 'head', force = [0, 0, 100] }]");
    assert_near(run.value("post.fz"), 4950.0, 2e-3);
}

#[test]
fn a_platen_that_lets_go_in_one_step_gets_its_work_back() {
    let (block, base) = (
        bar("block", [8, 8, 40], "position = [0, 0, 0]"),
        plate("base", [30, 30, 4], "fixed = true, position = [0, 0, -22]"),
    );
    let platen = plate("platen", [30, 30, 4], "position = [0, 0, 22]");
    for time in ["stage = [{ type = 'static', end = 1 }, { type = 'static', end = 2 }]", "time = { step = 1, end = 2 }"]
    {
        let run = run(&format!(
            "{time}\n{PLAIN}\nsolid = [{block}]\nrigid = [{base}, {platen}]
            joint = [{{ name = 'ram', type = 'prismatic', bodies = ['world', 'platen'], at = [0, 0, 22], axis = [0, 0, 1], \
              drive = {{ position = '-0.05 * min(t, 2 - t)' }} }}]"
        ));
        // It stores 400.
        assert!(run.value("work").abs().max(run.value("dissipated")) < 0.4, "{time}: {}", run.value("work"));
    }
}

#[test]
fn a_slow_toggle_presses_with_the_levers_that_it_has() {
    // Two links of 100 start at the angle θ₀, and press a bar of stiffness k with F = 200 k (cos θ − cos θ₀).
    let ([first, last], stiffness) = ([0.07_f64, 0.05], 2e5 * 64.0 / 40.0);
    let (x, z, force) = (100.0 * first.cos(), 100.0 * first.sin(), 200.0 * stiffness * (last.cos() - first.cos()));
    let link = |name: &str, x: f64| {
        format!(
            "{{ name = '{name}', mass = 1e-4, inertia = [0.01, 0.1, 0.1, 0, 0, 0], position = [{x}, 0, {}] }}",
            z / 2.0
        )
    };
    let joint = |kind: &str, bodies: [&str; 2], at: [f64; 3], keys: &str| {
        format!("{{ name = '{}', type = '{kind}', bodies = {bodies:?}, at = {at:?}, {keys} }}", bodies.concat())
    };
    let (hinge, end) = ("axis = [0, 1, 0]", [2.0 * x, 0.0, 0.0]);
    let joints = [
        joint(
            "revolute",
            ["world", "a"],
            [0.0; 3],
            &format!("{hinge}, drive = {{ force = '{} * t' }}", 200.0 * force * last.sin()),
        ),
        joint("revolute", ["a", "b"], [x, 0.0, z], hinge),
        joint("revolute", ["b", "ram"], end, hinge),
        joint("prismatic", ["world", "ram"], end, "axis = [1, 0, 0]"),
    ];
    let bodies = [
        link("a", x / 2.0),
        link("b", 1.5 * x),
        plate("ram", [10, 20, 20], &format!("position = {end:?}")),
        plate("stop", [10, 20, 20], &format!("fixed = true, position = [{}, 0, 0]", 2.0 * x + 50.0)),
    ];
    let run = run(&format!(
        "time = {{ step = 0.1, end = 1 }}\n{PLAIN}\nsolid = [{}]\nrigid = [{}]\njoint = [{}]",
        bar("bar", [40, 8, 8], &format!("position = [{}, 0, 0]", 2.0 * x + 25.0)),
        bodies.join(", "),
        joints.join(", ")
    ));
    assert_near((2.0 * stiffness * run.value("elastic")).sqrt(), force, 0.015);
}
