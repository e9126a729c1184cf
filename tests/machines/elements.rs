//! Screws, curves, bearings, spinning and extrusions.

use crate::deck::*;
use crate::{assert_within, cart};
use std::f64::consts::{PI, TAU};

const FALL: &str = "gravity = [0, 0, -10]\n";

fn nut(keys: &str) -> String {
    format!(
        "{FALL}time = {{ step = 0.01, end = 1 }}
        rigid = [{{ name = 'nut', mass = 3, inertia = [0.02, 0.02, 0.001, 0, 0, 0] }}]
        joint = [{{ name = 'thread', type = 'screw', bodies = ['world', 'nut'], at = [0, 0, 0], axis = [0, 0, 1], {keys} }}]
        probe = [{{ name = 'thread', joint = 'thread' }}, {{ name = 'nut', body = 'nut' }}]"
    )
}

#[test]
fn a_nut_runs_down_its_screw() {
    for lead in [0.05, -0.05] {
        let (end, advance) = (run(&nut(&format!("lead = {lead}"))), lead / TAU);
        assert_near(end.value("nut.z"), -5.0 / (1.0 + 0.001 / (3.0 * advance * advance)), 1e-5);
        assert_near(end.value("thread.q") * advance, end.value("nut.z"), 1e-8);
    }
}

#[test]
fn a_power_screw_takes_the_torques_of_a_square_thread_and_locks_below_its_friction_angle() {
    let (radius, slope) = (0.01, 0.05 / (TAU * 0.01));
    for way in [1.0, -1.0] {
        let end =
            run(&nut(&format!("lead = 0.05, bearing = {{ friction = 0.2, radius = 0.01 }}, drive.velocity = {way}")));
        assert_near(end.value("thread.effort"), 30.0 * radius * (slope + way * 0.2) / (1.0 - way * 0.2 * slope), 1e-5);
    }
    let fall = |friction: f64| {
        run(&nut(&format!("lead = 0.05, bearing = {{ friction = {friction}, radius = 0.01 }}"))).value("nut.z")
    };
    assert!(fall(1.01 * slope).abs() < 1e-7 && fall(0.99 * slope) < -1e-3);
}

#[test]
fn a_slide_is_a_block_on_a_slope_and_jams_as_a_drawer_does() {
    let end = run(&format!(
        "gravity = [6, 4.8, -6.4]\ntime = {{ step = 0.01, end = 1 }}\n{}",
        cart("friction = 1, bearing.friction = 0.5")
    ));
    assert_near(end.value("rail.q"), (6.0 - 0.5 * 8.0 - 0.5) / 2.0, 1e-5);
    assert_near(end.value("dissipated"), 9.0 * 0.75, 1e-4);
    // A push at the arm a loads each end of the guide by F a / L, so it jams beyond a = L / 2μ.
    for (arm, expected) in [(0.1, 2.5), (0.19, 0.25), (0.21, 0.0)] {
        let load = format!("load = [{{ body = 'cart', force = [20, 0, 0], at = [0, {arm}, 0] }}]");
        let end = run(&format!(
            "time = {{ step = 0.01, end = 1 }}\n{}{load}",
            cart("bearing = { friction = 0.5, length = 0.2 }")
        ));
        assert_within(end.value("rail.q"), expected, 1e-4);
    }
}

#[test]
fn an_unbalanced_rotor_is_slowed_by_its_own_load_to_second_order() {
    // I ω' = −μ r |F|, with |F| = m e √(ω⁴ + ω'²), so that ω' = −c ω².
    let ratio: f64 = 0.3 * 0.05 * 2.0 * 0.1 / (0.008 + 0.02);
    let exact = 10.0 / (1.0 + 10.0 * ratio / (1.0 - ratio * ratio).sqrt());
    let error = |step: f64| {
        let end = run(&format!(
            "time = {{ step = {step}, end = 1, theta = 0.5 }}\nsolver.tolerance = 1e-10
            rigid = [{{ name = 'rotor', mass = 2, shape = {{ type = 'sphere', radius = 0.1 }}, position = [0.1, 0, 0] }}]
            joint = [{{ name = 'pin', type = 'revolute', bodies = ['world', 'rotor'], at = [0, 0, 0], axis = [0, 0, 1], \
             bearing = {{ friction = 0.3, radius = 0.05 }}, initial.velocity = 10 }}]
            probe = [{{ name = 'pin', joint = 'pin' }}]"
        ));
        (end.value("pin.rate") / exact - 1.0).abs()
    };
    let errors = [error(0.01), error(0.005)];
    assert!(errors[0] < 1e-3 && errors[1] < errors[0] / 3.5, "{errors:?}");
}

#[test]
fn a_thrust_bearing_stops_a_flywheel() {
    let keys = "bearing = { friction = 0.1, radius = 0.01, thrust_radius = 0.002 }, initial.velocity = 3";
    let end = run(&nut(keys).replace("'screw'", "'revolute'"));
    assert_near(end.value("thread.q"), 9.0 / (2.0 * 0.1 * 0.002 * 30.0 / 0.001), 1e-3);
    assert_within(end.value("thread.rate"), 0.0, 1e-7);
}

fn bead(curve: impl Fn(f64) -> [f64; 3], at: f64, keys: &str) -> String {
    let (points, at) = (Vec::from_iter((0..=200).map(|point| curve(f64::from(point) / 200.0))), curve(at));
    format!(
        "rigid = [{{ name = 'bead', mass = 2, shape = {{ type = 'sphere', radius = 0.01 }}, position = {at:?} }}]
        joint = [{{ name = 'wire', type = 'point-on-curve', bodies = ['world', 'bead'], at = {at:?}, points = {points:?}, {keys} }}]
        probe = [{{ name = 'wire', joint = 'wire' }}, {{ name = 'bead', body = 'bead' }}]"
    )
}

#[test]
fn a_bead_on_a_cycloid_reaches_the_bottom_in_the_same_time_from_anywhere() {
    let cycloid = |share: f64| [5.0 * share - 2.5].map(|angle| [angle + angle.sin(), 0.0, 1.0 - angle.cos()])[0];
    let quarter = PI * 0.1_f64.sqrt();
    for start in [0.5, 3.0] {
        let time = format!("{FALL}time = {{ step = {}, end = {quarter} }}\n", quarter / 50.0);
        let end = run(&(time + &bead(cycloid, 0.5, &format!("initial.position = {start}"))));
        assert_within(end.value("wire.q"), 0.0, 1e-3 * start);
        assert_near(end.value("wire.rate"), -start * 2.5_f64.sqrt(), 1e-3);
    }
}

#[test]
fn a_bead_counts_its_laps_of_a_rough_hoop_and_stops_at_the_end_of_a_wire() {
    // v' = −μ v²/R, so that s = R/μ ln(1 + μ v t/R).
    let hoop = |share: f64| [(TAU * share).cos(), (TAU * share).sin(), 0.0];
    let end = run(&format!(
        "time = {{ step = 0.01, end = 2 }}\n{}",
        bead(hoop, 0.3, "initial.velocity = 20, bearing.friction = 0.1")
    ));
    assert_near(end.value("wire.q"), 10.0 * 5_f64.ln(), 1e-3);
    assert_near(end.value("bead.x").hypot(end.value("bead.y")), 1.0, 1e-7);
    let helix = |share: f64| [(TAU * share).cos(), (TAU * share).sin(), -share];
    let end = run(&format!("{FALL}time = {{ step = 0.02, end = 4 }}\n{}", bead(helix, 0.0, "friction = 0")));
    assert_near(end.value("wire.q"), TAU.hypot(1.0), 1e-6);
    assert_near(end.value("wire.fz"), 20.0, 1e-5);
}

#[test]
fn spinning_balls_slow_evenly_and_stop_whether_factorized_or_swept() {
    let ball = "name = 'ball', mass = 1, shape = { type = 'sphere', radius = 0.1 }, position = [0, 0, 0.1], angular_velocity = [0, 0, 10]";
    // Thirty in a row touch each other, and make one island.
    for (copies, name) in [("", "ball"), (", repeat = [{ count = 30, offset = [0.2, 0, 0] }]", "ball[7]")] {
        let deck = format!(
            "{FALL}time = {{ step = 0.01, end = 3 }}\ncontact.spinning_resistance = 0.002\nrigid = [{FLOOR}, {{ {ball}{copies} }}]
            probe = [{{ name = 'ball', body = '{name}' }}]"
        );
        let half_way = Run::new(&deck).until(1.0);
        assert_near(half_way.value("ball.wz"), 10.0 - 0.002 * 10.0 / 0.004, 1e-5);
        let end = half_way.until(3.0);
        assert_within(end.value("ball.wz"), 0.0, 1e-6);
        assert_within(end.value("energy_error") / end.value("dissipated"), 0.0, 1e-3);
    }
}

#[test]
fn an_extrusion_has_the_mass_of_its_profile_less_its_holes() {
    let profile = "[[0, 0], [0, 3], [1, 3], [1, 1], [4, 1], [4, 0], [0, 0]], holes = [[[2, 0.25], [3, 0.25], [3, 0.75], [2, 0.75]]]";
    let shape = |profile: &str| {
        format!(
            "time = {{ step = 1, end = 1 }}\n{STEEL}rigid = [{{ name = 'part', material = 'steel', shape = {{ type = 'extrusion', length = 2, profile = {profile} }} }}]"
        )
    };
    let start = run(&shape(profile));
    let part = start.simulation.body("part").unwrap();
    assert_near(part.mass(), 7850.0 * 2.0 * 5.5, 1e-12);
    assert_near(part.position()[0], (4.0 * 2.0 + 2.0 * 0.5 - 0.5 * 2.5) / 5.5, 1e-12);
    for (profile, phrase) in [
        ("[[0, 0], [1, 1], [1, 0], [0, 1]]", "crosses"),
        ("[[0, 0], [1, 0]]", "three corners"),
        ("[[0, 0], [1, 0], [2, 0]]", "no area"),
        ("[[0, 0], [1, 0], [0, nan]]", "not finite"),
        ("[[0, 0], [1, 0], [0, 1]], holes = [[[5, 5], [6, 5], [5, 6]]]", "hole 0 is not within"),
    ] {
        assert_says(&model(&shape(profile)).unwrap_err(), &["deck.toml", phrase]);
    }
}

#[test]
fn a_cam_lifts_its_follower_by_its_profile() {
    // A circle of radius 0.05 whose centre is 0.02 from the shaft, under a flat follower. Its facets lie within 7e-6 of it.
    let profile = Vec::from_iter(
        (0..200).map(|at| TAU * f64::from(at) / 200.0).map(|angle| [0.02 + 0.05 * angle.cos(), 0.05 * angle.sin()]),
    );
    let mut run = Run::new(&format!(
        "gravity = [0, -10, 0]\ntime = {{ step = 0.02, end = 1 }}
        rigid = [{{ name = 'cam', mass = 1, shape = {{ type = 'extrusion', length = 0.02, profile = {profile:?} }} }},
            {{ name = 'follower', mass = 1, shape = {{ type = 'box', size = [0.1, 0.02, 0.03] }}, position = [0, 0.06, 0] }}]
        joint = [{{ name = 'shaft', type = 'revolute', bodies = ['world', 'cam'], at = [0, 0, 0], axis = [0, 0, 1], drive.position = '3 * t^2' }},
            {{ name = 'guide', type = 'prismatic', bodies = ['world', 'follower'], at = [0, 0.06, 0], axis = [0, 1, 0] }}]
        probe = [{{ name = 'guide', joint = 'guide' }}]"
    ));
    while !run.simulation.is_finished() {
        run.try_step().unwrap();
        assert_within(run.value("guide.q"), 0.02 * (3.0 * run.simulation.time().powi(2)).sin(), 2e-5);
    }
}

#[test]
fn elements_that_make_no_sense_are_refused() {
    let line = |share: f64| [share, 0.0, 0.0];
    for (deck, phrases) in [
        (nut("friction = 0"), &["lead", "is missing"][..]),
        (nut("lead = 0"), &["lead", "other than zero"]),
        (nut("lead = 1, bearing.friction = 0.1"), &["radius", "is missing"]),
        (nut("lead = 1, points = [[0, 0, 0], [1, 0, 0]]"), &["points", "means nothing"]),
        (
            format!("time = {{ step = 1, end = 1 }}\n{}", bead(line, 2.0, "friction = 0")),
            &["at", "away from the curve"],
        ),
        (
            format!(
                "time = {{ step = 1, end = 1 }}\n{}",
                bead(|share| line((share - 0.5).abs() + 0.1 * share), 0.0, "friction = 0")
            ),
            &["over 90°"],
        ),
        (
            format!("time = {{ step = 1, end = 1 }}\n{}", bead(|share| line(share.min(0.5)), 0.0, "friction = 0")),
            &["are the same"],
        ),
    ] {
        assert_says(&model(&deck).unwrap_err(), phrases);
    }
}

#[test]
fn a_snatch_that_no_sub_step_resolves_keeps_its_energy_or_says_so() {
    // A heavy block on a rod falls past the dead centre of a light crank.
    let mut run = Run::new(
        "time = { step = 0.05, end = 0.5 }
        materials.stiff = { density = 200, young = 4e10, poisson = 0.3 }
        rigid = [{ name = 'crank', mass = 0.02, shape = { type = 'sphere', radius = 0.6 } }]
        solid = [{ name = 'block', material = 'stiff', mesh = { box = [1.5, 1.5, 2], cells = [1, 1, 1] }, order = 2, \
            position = [0.5, 0, 5], velocity = [0, 0, 8] }]
        joint = [{ name = 'pin', type = 'revolute', bodies = ['world', 'crank'], at = [1, 0, 0], axis = [0, 1, 0] },
            { name = 'rod', type = 'distance', bodies = ['crank', 'block'], at = [0, 0, 0], second_at = [0.5, 0, 5], \
            region = { min = [-9, -9, -9], max = [9, 9, 9] } }]",
    );
    let first = run.value("energy");
    while !run.simulation.is_finished() {
        if let Err(warnings) = run.try_step() {
            return assert!(warnings.contains("energy that nothing accounts for"), "{warnings}");
        }
        assert_within(run.value("energy_error"), 0.0, 5e-3 * first);
    }
}
