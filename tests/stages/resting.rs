//! Rigid bodies that rest on round ones, hang in chains or mesh as gears.

use crate::deck::*;
use std::f64::consts::TAU;

const ROUGH: &str = "gravity = [0, 0, -10]\ncontact.friction = 0.8\n";
const ALONG_Y: &str = "rotation = { axis = [1, 0, 0], degrees = 90 }";

fn stages(modes: usize) -> String {
    format!("stage = [{{ type = 'static', end = 1 }}, {{ type = 'modal', modes = {modes} }}]\n")
}

/// Of 2 kg, 1 m by 0.2 m by 20 mm, across a fixed roller of radius 0.15 m.
fn plank(roller: &str, length: f64) -> String {
    format!(
        "rigid = [{{ name = 'roller', fixed = true, shape = {{ type = '{roller}', radius = 0.15, length = {length} }}, {ALONG_Y} }},
            {{ name = 'plank', mass = 2, shape = {{ type = 'box', size = [1, 0.2, 0.02] }}, position = [0, 0, 0.16] }}]\n"
    )
}

#[test]
fn a_plank_rocks_alike_on_a_roller_that_is_longer_or_shorter_than_it_is_wide() {
    // ω² = g (R − t/2)/((l² + t²)/12 + t²/4)
    let exact = (10.0 * 0.14 / (1.0004_f64 / 12.0 + 1e-4)).sqrt() / TAU;
    for (roller, length) in [("cylinder", 0.1), ("cylinder", 0.5), ("capsule", 0.1), ("capsule", 0.5)] {
        let run = run(&format!("{ROUGH}{}{}", stages(1), plank(roller, length)));
        assert_near(run.simulation.frequencies()[0], exact, 1e-4);
    }
}

#[test]
fn a_torque_rolls_a_plank_until_its_weight_balances_it() {
    let run = run(&format!(
        "{ROUGH}{}{}load = [{{ body = 'plank', torque = [0, '0.028 * t', 0] }}]
        probe = [{{ name = 'end', body = 'plank', at = [0.5, 0, 0.16] }}]",
        stages(1),
        plank("cylinder", 0.5)
    ));
    // The torque is m g (R − t/2) θ, for a small angle.
    assert_near(0.16 - run.value("end.z"), 0.5 * 0.01, 5e-3);
}

#[test]
fn a_ball_on_two_rails_rolls_freely_along_them() {
    let rail = |name: &str, x: f64| {
        format!(
            "{{ name = '{name}', fixed = true, shape = {{ type = 'cylinder', radius = 0.04, length = 2 }}, position = [{x}, 0, 0], {ALONG_Y} }}"
        )
    };
    let run = run(&format!(
        "{ROUGH}{}rigid = [{}, {}, {{ name = 'ball', mass = 1, shape = {{ type = 'sphere', radius = 0.06 }}, position = [0, 0.1, 0.08] }}]",
        stages(1),
        rail("left", -0.06),
        rail("right", 0.06),
    ));
    assert_eq!(run.simulation.frequencies(), [0.0]);
}

#[test]
fn a_ladder_that_slips_as_the_stage_starts_is_said_to_fall() {
    let (sine, cosine) = 30_f64.to_radians().sin_cos();
    let ladder = |friction: f64| {
        format!(
            "gravity = [0, 0, -10]\ncontact.friction = {friction}\nstage = [{{ type = 'static', end = 1 }}]
            rigid = [{FLOOR}, {{ name = 'wall', fixed = true, shape = {{ type = 'plane', normal = [1, 0, 0] }} }},
                {{ name = 'ladder', mass = 5, shape = {{ type = 'box', size = [0.02, 0.4, 2] }}, position = [{}, 0, {}], \
                   rotation = {{ axis = [0, 1, 0], degrees = -30 }} }}]",
            sine + 0.01 * cosine,
            cosine + 0.01 * sine
        )
    };
    // It stands where μ exceeds tan 15°, or 0.268.
    run(&ladder(0.3));
    let warnings = Run::new(&ladder(0.24)).try_finish().unwrap().warnings.concat();
    assert_says(&warnings, &["`ladder` is not held where it starts, and turns by 60°", "more friction"]);
}

#[test]
fn a_hanging_chain_leans_link_by_link_under_a_force_at_its_end() {
    let list = |item: &dyn Fn(usize, f64) -> String| {
        (0..10).map(|link| item(link, -0.1 * link as f64)).collect::<Vec<_>>().join(", ")
    };
    let links = list(&|link, top| {
        format!(
            "{{ name = 'l{link}', mass = 0.1, inertia = [1e-4, 1e-4, 1e-6, 0, 0, 0], position = [0, 0, {}] }}",
            top - 0.05
        )
    });
    let pins = list(&|link, top| {
        let above = link.checked_sub(1).map_or("world".into(), |above| format!("l{above}"));
        format!(
            "{{ name = 'p{link}', type = 'revolute', bodies = ['{above}', 'l{link}'], at = [0, 0, {top}], axis = [0, 1, 0] }}"
        )
    });
    let run = run(&format!(
        "gravity = [0, 0, -10]\nstage = [{{ type = 'static', end = 1 }}]\nrigid = [{links}]\njoint = [{pins}]
        load = [{{ body = 'l9', at = [0, 0, -1], force = ['5 * t', 0, 0] }}]\nprobe = [{{ name = 'end', body = 'l9', at = [0, 0, -1] }}]"
    ));
    // A link's slope is the force over the weight below its middle.
    let exact: f64 = (0..10).map(|below| 0.1 * 5_f64.atan2(below as f64 + 0.5).sin()).sum();
    assert_near(run.value("end.x"), exact, 1e-4);
    assert!(run.increments < 50, "{} increments", run.increments);
}

#[test]
fn gears_pass_a_torque_to_a_spring_though_their_bearings_carry_no_load() {
    let wheel = |name: &str, x: f64| {
        format!("{{ name = '{name}', mass = 1, inertia = [0.01, 0.01, 0.02, 0, 0, 0], position = [{x}, 0, 0] }}")
    };
    let axle = |name: &str, x: f64, rest: &str| {
        format!(
            "{{ name = '{name}_axle', type = 'revolute', bodies = ['world', '{name}'], at = [{x}, 0, 0], axis = [0, 0, 1], {rest} }}"
        )
    };
    for friction in [0.0, 0.3] {
        let run = run(&format!(
            "stage = [{{ type = 'static', step = 0.1, end = 1 }}]\nrigid = [{}, {}]\njoint = [{}, {}]
            coupling = [{{ name = 'mesh', joints = ['pinion_axle', 'wheel_axle'], ratio = -0.25 }}]
            probe = [{{ name = 'out', joint = 'wheel_axle' }}]",
            wheel("pinion", 0.0),
            wheel("wheel", 0.5),
            axle("pinion", 0.0, "drive = { force = '2 * t' }"),
            axle("wheel", 0.5, &format!("spring = {{ stiffness = 50 }}, friction = {friction}")),
        ));
        assert_near(run.value("out.q"), -(8.0 - friction) / 50.0, 1e-5);
    }
}
