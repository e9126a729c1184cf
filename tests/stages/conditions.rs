//! What comes and goes during a run, and supports along axes of their own.

use crate::deck::*;
use flexcone::Simulation;

const BALL: &str =
    "rigid = [{ name = 'ball', mass = 2, shape = { type = 'sphere', radius = 0.1 }, position = [1, 0, 0] }]
    probe = [{ name = 'ball', body = 'ball' }]\n";

/// Also from a checkpoint after each step, which must give the same.
fn resumed(text: &str) -> Run {
    let (model, mut run) = (model(text).unwrap(), Run::new(text));
    while !run.simulation.is_finished() {
        let mut twin = Simulation::resume(&model, &run.simulation.checkpoint()).unwrap();
        run.try_step().unwrap();
        assert!(twin.step().unwrap().converged());
        ["energy", "pz", "ly", "work"]
            .iter()
            .for_each(|column| assert_eq!(twin.value(column).unwrap(), run.value(column)));
    }
    run
}

#[test]
fn a_load_gives_the_impulse_of_its_window() {
    let run = run(&format!(
        "time = {{ step = 0.1, end = 1 }}\n{BALL}load = [{{ body = 'ball', force = ['6 * sqrt(t - 0.23)', 0, 8], active = [0.23, 0.48] }}]"
    ));
    assert_near(run.value("px"), 0.5, 1e-4);
    assert_near(run.value("pz"), 2.0, 1e-12);
}

#[test]
fn a_joint_lets_go_and_another_catches_the_body_where_it_is() {
    // It hangs, falls for 0.3, and is then caught by a rail across its path, along which a drive takes it.
    let run = resumed(&format!(
        "gravity = [0, 0, -10]\ntime = {{ step = 0.1, end = 1 }}\n{BALL}
        joint = [{{ name = 'hook', type = 'fixed', bodies = ['world', 'ball'], at = [1, 0, 0], active = [0, 0.2] }},
            {{ name = 'rail', type = 'prismatic', bodies = ['world', 'ball'], at = [1, 0, 0], axis = [1, 0, 0], drive = {{ position = 't - 0.5' }}, active = [0.5, inf] }}]"
    ));
    assert_near(run.value("ball.z"), -0.45, 1e-9);
    assert_near(run.value("ball.x"), 1.5, 1e-9);
}

#[test]
fn a_support_takes_hold_where_the_nodes_are_and_lets_go() {
    // A force bends the beam, a prop holds it there while the force goes, and then the prop goes too.
    let deck = format!(
        "stage = [{{ type = 'static', end = 3, step = 1 }}]\n{}
        support = [{{ name = 'wall', body = 'beam', region = {ROOT} }}, {{ name = 'prop', body = 'beam', region = {TIP}, axes = 'z', active = [1, 2] }}]
        load = [{{ body = 'beam', region = {TIP}, force = [0, 0, -10], active = [0, 1] }}]
        probe = [{{ name = 'tip', body = 'beam', at = [1, 0, 0] }}, {{ name = 'prop', support = 'prop' }}]",
        beam([0.02; 2], 8)
    );
    let run = Run::new(&deck).until(1.0);
    let (bent, run) = (run.value("tip.z"), run.until(2.0));
    assert!(bent < -1e-3);
    assert_near(run.value("tip.z"), bent, 1e-9);
    assert_near(run.value("prop.fz"), -10.0, 1e-4);
    let run = resumed(&deck);
    assert!(run.value("tip.z").abs() < -1e-4 * bent && run.value("prop.fz") == 0.0);
}

#[test]
fn a_support_catches_a_solid_that_has_turned() {
    let run = resumed(&format!(
        "stage = [{{ type = 'dynamic', end = 0.5, step = 0.1 }}, {{ type = 'static', end = 1.5, step = 0.5 }}]\n{}
        support = [{{ name = 'hand', body = 'beam', region = {ROOT}, displacement = [0, 0, '0.1 * (t - 0.5)'], active = [0.5, 9] }}]
        probe = [{{ name = 'tip', body = 'beam', at = [1, 0, 0] }}]",
        beam([0.1; 2], 2).replace("order", "angular_velocity = [0, 'pi', 0], order")
    ));
    assert_near(run.value("tip.x"), 0.5, 1e-4);
    assert_near(run.value("tip.z"), -0.4, 1e-4);
}

#[test]
fn a_tie_holds_and_then_leaves_its_faces_to_contact() {
    let deck = format!(
        "gravity = [0, 0, -10]\nstage = [{{ type = 'static', end = 2, step = 1 }}]\n{STEEL}contact.friction = 0.5
        rigid = [{{ name = 'table', fixed = true, shape = {{ type = 'box', size = [1, 1, 0.1] }}, position = [0, 0, -0.05] }}]
        solid = [{{ name = 'block', material = 'steel', mesh = {{ box = [0.1, 0.1, 0.1], cells = [2, 2, 2] }}, position = [0, 0, 0.05] }}]
        tie = [{{ name = 'glue', bodies = ['table', 'block'], active = [0, 1] }}]
        load = [{{ body = 'block', force = [0, 0, 500], active = [0, 1] }}]
        probe = [{{ name = 'between', bodies = ['table', 'block'] }}]"
    );
    let tied = Run::new(&deck).until(1.0);
    assert_near(tied.value("between.fz"), 78.5 - 500.0, 1e-5);
    let resting = resumed(&deck);
    assert_near(resting.value("between.fz"), 78.5, 1e-5);
    assert!(tied.value("contacts") == 0.0 && resting.value("contacts") > 0.0);
}

#[test]
fn rollers_on_a_slope_push_only_along_its_normal() {
    // A bar at 30°, on rollers that hold its foot along its own axis, and its two sides across it.
    let turned = "rotation = { axis = [0, 0, 1], degrees = 30 }";
    let end = |sign: f64| {
        let [x, y] = [sign * 0.5 * 0.75_f64.sqrt(), sign * 0.25];
        format!("{{ min = [{}, {}, -1], max = [{}, {}, 1] }}", x - 0.051, y - 0.09, x + 0.051, y + 0.09)
    };
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 1 }}]\n{STEEL}
        solid = [{{ name = 'bar', material = 'steel', mesh = {{ box = [1, 0.2, 0.2], cells = [2, 2, 2] }}, {turned} }}]
        support = [{{ name = 'foot', body = 'bar', region = {}, axes = 'x', {turned} }},
            {{ name = 'head', body = 'bar', region = {}, axes = 'x', displacement = ['1e-5 * t', 0, 0], {turned} }},
            {{ name = 'bed', body = 'bar', region = {{ min = [-1, -1, -1], max = [1, 1, -0.099] }}, axes = 'z' }}]
        probe = [{{ name = 'head', support = 'head' }}]",
        end(-1.0),
        end(1.0)
    ));
    assert_near(run.value("head.fx"), 2e11 * 0.04 * 1e-5, 1e-4);
    assert_near(run.value("work"), 2e11 * 0.04 * 1e-10 / 2.0, 1e-3);
    for node in run.simulation.body("bar").unwrap().nodes() {
        assert_near(node.von_mises, 2e6, 1e-4);
        assert_near(node.stress[0][0], 1.5e6, 1e-4);
    }
}

#[test]
fn a_cylindrical_support_twists_a_bar_and_shares_nodes_with_a_plane_one() {
    // Each corner of the end moves 1e-5 round the axis. Their distances from it stay free.
    let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 1 }}]\n{STEEL}
        solid = [{{ name = 'beam', material = 'steel', mesh = {{ box = [1, 0.2, 0.2], cells = [2, 1, 1] }}, position = [0.5, 0, 0] }}]
        support = [{{ name = 'wall', body = 'beam', region = {ROOT} }}, {{ name = 'plane', body = 'beam', region = {TIP}, axes = 'x' }},
            {{ name = 'chuck', body = 'beam', region = {TIP}, cylinder = {{ axis = [1, 0, 0] }}, axes = 'tz', displacement = [0, '1e-5 * t', 0] }}]
        probe = [{{ name = 'chuck', support = 'chuck' }}]"
    ));
    let nodes = run.simulation.body("beam").unwrap().nodes();
    for [y, z] in corners {
        let node = nodes
            .iter()
            .find(|node| node.position[0] > 0.9 && node.position[1] * y > 0.0 && node.position[2] * z > 0.0)
            .unwrap();
        assert_near((node.displacement[2] * y - node.displacement[1] * z) / 2_f64.sqrt(), 1e-5, 1e-9);
    }
    assert_near(run.value("chuck.fy") * 1e-5 / 2.0, run.value("elastic"), 1e-3);
}

#[test]
fn windows_and_axes_that_make_no_sense_are_refused() {
    let support = |keys: &str| format!("support = [{{ name = 's', body = 'beam', region = {ROOT}, {keys} }}]");
    let pair = |keys: &str| {
        support(&format!("displacement = [0, 't', 0] }}, {{ name = 'other', body = 'beam', region = {ROOT}, {keys}"))
    };
    let cases: [(String, &[&str]); _] = [
        (support("active = [0.5, 0.2]"), &["active", "the second later"]),
        (support("active = [0, 0.33]"), &["active", "where a step does", "0.3", "0.4"]),
        (support("axes = 'r'"), &["axes", "need a `cylinder`"]),
        (support("axes = 'x', cylinder = { axis = [1, 0, 0] }"), &["r, t and z"]),
        (support("axes = 'r', cylinder = { axis = [1, 0, 0] }"), &["nodes on the cylinder's axis"]),
        (support("cylinder = { axis = [0, 0, 0] }"), &["cylinder.axis", "must not be zero"]),
        (support("cylinder = { axis = [1, 0, 0] }, rotation = { axis = [1, 0, 0], degrees = 1 }"), &["keep only one"]),
        (pair("axes = 'y', rotation = { axis = [1, 0, 0], degrees = 45 }"), &["shares nodes with `s`"]),
        ("load = [{ body = 'beam', force = [1, 0, 0], active = [-1, 1] }]".into(), &["active", "0 or more"]),
    ];
    for (keys, phrases) in cases {
        assert_says(
            &model(&format!("time = {{ step = 0.1, end = 1 }}\n{}{keys}", beam([0.1; 2], 1))).unwrap_err(),
            phrases,
        );
    }
}

#[test]
fn a_solid_that_its_supports_turn_has_that_orientation() {
    let turned = run(&format!(
        "stage = [{{ type = 'static', end = 1, step = 0.25 }}]\n{}probe = [{{ name = 'beam', body = 'beam' }}]
        support = [
          {{ name = 'root', body = 'beam', region = {{ min = [-1e-6, -1, -1e-6], max = [1e-6, 1, 1e-6] }} }},
          {{ name = 'tip', body = 'beam', region = {{ min = [0.999999, -1, -1e-6], max = [2, 1, 1e-6] }}, axes = 'z', displacement = [0, 0, '0.5 * t'] }},
        ]",
        beam([0.1, 0.1], 4)
    ));
    assert_near(turned.value("beam.qy"), -(15.0_f64.to_radians().sin()), 1e-5);
}

/// A bar of 0.3 and a block on its middle, with these further keys, which a tie bonds from a time on.
fn tied_late(keys: &str, from: f64) -> String {
    let solid = |name: &str, length: f64, cells: usize, height: f64| {
        format!(
            "name = '{name}', material = 'm', position = [0.15, 0, {height}], \
             mesh = {{ box = [{length}, 0.1, 0.1], cells = [{cells}, 2, 2], element = 'hexahedron' }}"
        )
    };
    format!(
        "materials.m = {{ density = 1000, young = 1e7, poisson = 0 }}\nsolid = [{{ {} }}, {{ {}{keys} }}]
        tie = [{{ name = 'glue', bodies = ['bar', 'block'], active = [{from}, inf] }}]\n",
        solid("bar", 0.3, 6, 0.05),
        solid("block", 0.1, 2, 0.15)
    )
}

#[test]
fn a_tie_that_takes_hold_after_a_slide_balances_moments() {
    let top = "{ min = [-1, -1, 0.199], max = [1, 1, 1] }";
    let pulled = run(&format!(
        "stage = [{{ type = 'static', end = 1 }}, {{ type = 'static', end = 2 }}]
        support = [{{ name = 'left', body = 'bar', region = {{ min = [-1, -1, -1], max = [1e-6, 1, 1e-6] }} }},
          {{ name = 'right', body = 'bar', region = {{ min = [0.299, -1, -1], max = [1, 1, 1e-6] }}, axes = 'yz' }},
          {{ name = 'hand', body = 'block', region = {top}, displacement = ['0.05 * t', 0, 0], active = [0, 1] }}]
        load = [{{ body = 'block', region = {top}, force = [0, 0, 3], active = [1, 2] }}]
        probe = [{{ name = 'right', support = 'right' }}]\n{}",
        tied_late("", 1.0)
    ));
    assert_near(pulled.value("right.fz"), -2.0, 1e-3);
    let free = run(&format!("time = {{ step = 0.01, end = 0.1 }}\n{}", tied_late(", velocity = [0.5, 0, 0]", 0.01)));
    assert_near(free.value("ly"), 0.5 * 0.15, 1e-3);
}
