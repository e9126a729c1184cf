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

#[test]
fn a_ball_that_rolls_between_plates_keeps_its_preload_however_many_the_steps() {
    let face = |z: f64| format!("{{ min = [-99, -99, {}], max = [99, 99, {}] }}", z - 0.01, z + 0.01);
    // It starts at x, and rolls on by 8 after t = 1.
    let pressing = |x: f64, end: f64, step: f64| {
        let lid = format!("position = [{}, 0, 9]", 2.0 * x);
        let plates = [bar("bed", [40, 8, 8], "position = [0, 0, -9]"), bar("lid", [40, 8, 8], &lid)];
        let run = run(&format!(
            "stage = [{{ type = 'static', end = {end}, step = {step} }}]\n{PLAIN}\nsolid = [{}]
            rigid = [{{ name = 'ball', material = 'plain', shape = {{ type = 'sphere', radius = 5 }}, position = [{x}, 1, 0] }}]
            support = [{{ name = 'bed', body = 'bed', region = {} }},
              {{ name = 'lid', body = 'lid', region = {}, displacement = ['16 * max(t - 1, 0)', 0, '-0.002 * min(t, 1)'] }}]
            probe = [{{ name = 'lid', support = 'lid' }}]",
            plates.join(", "),
            face(-13.0),
            face(13.0)
        ));
        run.value("lid.fz")
    };
    [0.25, 0.01].into_iter().for_each(|step| assert_near(pressing(0.0, 2.0, step), pressing(8.0, 1.0, 1.0), 0.01));
}

/// A spring of stiffness 1 pushes the apex of a shallow truss at a speed of 20.
fn truss(time: &str) -> Run {
    let light = |name: &str, z: u32| {
        format!("{{ name = '{name}', mass = 1e-6, inertia = [1e-4, 1e-4, 1e-4, 0, 0, 0], position = [0, 0, {z}] }}")
    };
    run(&format!(
        "{time}\nrigid = [{}, {}]\nprobe = [{{ name = 'apex', body = 'apex' }}]
        joint = [
          {{ name = 'guide', type = 'prismatic', bodies = ['world', 'apex'], at = [0, 0, 10], axis = [0, 0, 1], spring = {{ damping = 2e-3 }} }},
          {{ name = 'strut', type = 'spring', bodies = ['world', 'apex'], at = [100, 0, 0], second_at = [0, 0, 10], spring = {{ stiffness = 1000 }} }},
          {{ name = 'drive', type = 'prismatic', bodies = ['world', 'ram'], at = [0, 0, 100], axis = [0, 0, 1], drive = {{ position = '-20 * t' }} }},
          {{ name = 'push', type = 'spring', bodies = ['apex', 'ram'], at = [0, 0, 10], second_at = [0, 0, 100], spring = {{ stiffness = 1 }} }}]",
        light("apex", 10),
        light("ram", 100)
    ))
}

#[test]
fn a_truss_snaps_at_its_limit_point_and_dissipates_what_it_releases() {
    // With its apex at z, the strut pushes up by F. The ram has then gone by 10 − z + F.
    let squeeze = |z: f64| 100.0_f64.hypot(10.0) - 100.0_f64.hypot(z);
    let force = |z: f64| 1000.0 * squeeze(z) * z / 100.0_f64.hypot(z);
    let (travel, energy) = (|z: f64| 10.0 - z + force(z), |z: f64| 500.0 * squeeze(z).powi(2) + force(z).powi(2) / 2.0);
    let heights = || (0..25_000).map(|at| 10.0 - f64::from(at) / 1e3);
    let limit = heights().find(|&z| travel(z - 1e-3) < travel(z)).unwrap();
    let beyond = |gone: f64| heights().find(|&z| z < 0.0 && travel(z) >= gone).unwrap();
    for time in ["time = { step = 0.1, end = 1.3 }", "stage = [{ type = 'static', end = 1.3, step = 0.01 }]"] {
        let run = truss(time);
        assert_near(run.value("apex.z"), beyond(26.0), 1e-3);
        // The damper delays the snap, which adds a little.
        assert_near(run.value("dissipated"), energy(limit) - energy(beyond(travel(limit))), 0.05);
    }
}

#[test]
fn a_tie_that_lets_go_leaves_its_work_as_dissipated() {
    let bars = [bar("low", [8, 8, 16], "position = [0, 0, -8]"), bar("high", [8, 8, 16], "position = [0, 0, 8]")];
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 2, step = 0.25 }}]\n{PLAIN}\nsolid = [{}]
        tie = [{{ name = 'glue', bodies = ['low', 'high'], active = [0, 1] }}]
        support = [{{ name = 'foot', body = 'low', region = {{ min = [-9, -9, -17], max = [9, 9, -15] }} }},
          {{ name = 'grip', body = 'high', region = {{ min = [-9, -9, 15], max = [9, 9, 17] }}, displacement = [0, 0, '0.01 * t'] }}]",
        bars.join(", ")
    ));
    ["work", "dissipated"].into_iter().for_each(|column| assert_near(run.value(column), 4e5 * 1e-4 / 2.0, 1e-2));
}
