//! Beams and shells at long steps, against closed forms and rigid bodies.

use crate::deck::{FLOOR, G, GRAVITY, WALL, assert_near, beam, circle, run};

const PROBE: &str = "probe = [{ name = 'b', body = 'b' }]";

/// The body `b` as a beam and as a shell: a strip of 0.2 by 0.05 by 0.01, with these further keys.
fn strips(keys: &str) -> [String; 2] {
    let section = "section = { type = 'rectangle', size = [0.05, 0.01], up = [0, 0, 1] }";
    [
        ("beam", format!("points = [[-0.1, 0, 0], [0.1, 0, 0]], elements = 4, {section}")),
        ("shell", "thickness = 0.01, mesh = { rectangle = [0.2, 0.05], cells = [4, 1] }".into()),
    ]
    .map(|(kind, form)| format!("{kind} = [{{ name = 'b', material = 'steel', {form}, {keys} }}]"))
}

#[test]
fn the_apex_of_a_throw_strikes_a_ceiling_between_two_rows() {
    let roof =
        "{ name = 'roof', fixed = true, shape = { type = 'plane', normal = [0, 0, -1] }, position = [0, 0, 0.705] }";
    let strikes = (4.0 - f64::sqrt(16.0 - 1.4 * G)) / G;
    for strip in strips("velocity = [0, 0, 4]") {
        let run = run(&format!("{GRAVITY}\ntime = {{ step = 1, end = 1 }}\nrigid = [{roof}]\n{strip}\n{PROBE}"));
        // It falls from rest, and the impact is placed within a tenth of the step.
        assert!((run.value("b.vz") / G + 1.0 - strikes).abs() < 0.1, "{}", run.value("b.vz"));
    }
}

#[test]
fn a_strip_tips_off_a_table_as_a_rigid_one_does() {
    let table =
        "{ name = 'table', fixed = true, shape = { type = 'box', size = [2, 1, 0.2] }, position = [-1, 0, -0.1] }";
    let (keys, shape) =
        ("position = [-0.5, 0, 0.005], velocity = [1, 0, 0]", "{ type = 'box', size = [0.2, 0.05, 0.01] }");
    let slide =
        |step: f64, bodies: &str| run(&format!("{GRAVITY}\ntime = {{ step = {step}, end = 1 }}\n{bodies}\n{PROBE}"));
    let rigid =
        slide(0.01, &format!("rigid = [{table}, {{ name = 'b', material = 'steel', shape = {shape}, {keys} }}]"));
    for strip in strips(keys) {
        let run = slide(0.5, &format!("rigid = [{table}]\n{strip}"));
        run.expect("b.z", rigid.value("b.z"), 0.01);
        run.expect("b.wy", rigid.value("b.wy"), 0.03);
    }
}

#[test]
fn friction_turns_round_with_a_strip_that_is_thrown_up_a_slope() {
    // It slows at 5 + μg and returns at 5 − μg.
    let (up, down) = (5.0 + 0.2 * G, 5.0 - 0.2 * G);
    for strip in strips("position = [0, 0, 0.005], velocity = [3, 0, 0]") {
        let run = run(&format!(
            "gravity = [-5, 0, -{G}]\ntime = {{ step = 1, end = 1 }}\ncontact.friction = 0.2\nrigid = [{FLOOR}]\n{strip}\n{PROBE}"
        ));
        run.expect("b.x", 4.5 / up - down * (1.0 - 3.0 / up).powi(2) / 2.0, 0.1);
    }
}

#[test]
fn a_resonance_of_several_periods_in_a_step_converges() {
    let shaken = |step: f64| {
        let (beam, material) = (beam(6, &circle(0.005)).replace("steel", "damped"), "young = 2e11, poisson = 0.3");
        run(&format!(
            "materials.damped = {{ density = 7850, {material}, damping = {{ mass = 1 }} }}\n{beam}\nsupport = [{WALL}]
            time = {{ step = {step}, end = 2 }}\nload = [{{ body = 'beam', at = [1, 0, 0], force = [0, 0, '0.05 * sin(44.37 * t)'] }}]"
        ))
    };
    assert_near(shaken(0.5).value("energy"), shaken(0.05).value("energy"), 0.01);
}

#[test]
fn the_straightening_of_a_kink_is_no_work_of_a_support() {
    let driven = |step: f64| {
        let section =
            "type = 'general', area = 7.85e-5, second_moments = [1e-12, 1e-12], torsion = 2e-12, radius = 0.005";
        run(&format!(
            "{GRAVITY}\ntime = {{ step = {step}, end = 0.3 }}
            materials.drag = {{ density = 7850, young = 2e11, poisson = 0.3, damping = {{ mass = 20 }} }}
            beam = [{{ name = 'b', material = 'drag', section = {{ {section} }}, elements = 16, straight = true, \
              points = [[0, 0, 0], [0.5, 0, -0.3], [1, 0, 0]] }}]
            support = [{{ name = 'held', body = 'b', region = 'start' }},
              {{ name = 'driven', body = 'b', region = 'end', displacement = [0, '0.2 * (1 - cos(6 * t))', 0] }}]"
        ))
    };
    assert_near(driven(0.15).value("work"), driven(0.01).value("work"), 0.05);
}
