//! Events within a long step that are no impacts, against closed forms.

use crate::deck::*;
use crate::{assert_within, cart};

const G: f64 = 9.81;
const EARTH: &str = "gravity = [0, 0, -9.81]\n";
const STEPS: [f64; 3] = [0.1, 0.05, 0.01];

/// The body `b` of unit mass with these further keys, among the `others`.
fn scene(step: f64, end: f64, body: &str, others: &str) -> String {
    format!(
        "{EARTH}time = {{ step = {step}, end = {end} }}\nprobe = [{{ name = 'b', body = 'b' }}]
        rigid = [{{ name = 'b', mass = 1, {body} }}, {others}]\n"
    )
}

fn ball(radius: f64, position: [f64; 3], velocity: [f64; 3]) -> String {
    format!("shape = {{ type = 'sphere', radius = {radius} }}, position = {position:?}, velocity = {velocity:?}")
}

/// A fixed block with its top at z = 0, from x = `from` to 2 further.
fn table(name: &str, from: f64) -> String {
    format!(
        "{{ name = '{name}', fixed = true, shape = {{ type = 'box', size = [2, 2, 2] }}, position = [{}, 0, -1] }}",
        from + 1.0
    )
}

#[test]
fn a_ball_falls_from_the_moment_that_it_leaves_an_edge() {
    for (step, start) in STEPS.into_iter().flat_map(|step| [0.41, 0.5, 0.59].map(|start| (step, start))) {
        let run = run(&scene(step, 0.5, &ball(0.02, [-start, 0.0, 0.02], [2.0, 0.0, 0.0]), &table("table", -2.0)));
        assert_near(0.02 - run.value("b.z"), G * (0.5 - start / 2.0).powi(2) / 2.0, 2e-3);
    }
}

#[test]
fn a_ball_falls_into_a_gap_that_one_step_would_take_it_across() {
    let tables = format!("{}, {}", table("near", -2.0), table("far", 0.15));
    for step in STEPS {
        let run = run(&scene(step, 0.5, &ball(0.01, [-0.42, 0.0, 0.01], [2.0, 0.0, 0.0]), &tables));
        assert_near(run.value("b.x"), 0.14, 1e-4);
        assert_near(0.01 - run.value("b.z"), G * 0.29 * 0.29 / 2.0, 2e-3);
    }
}

#[test]
fn the_apex_of_a_throw_strikes_a_ceiling_or_a_limit_between_two_rows() {
    let (speed, height) = (4.43, 0.995);
    let strikes = (speed - f64::sqrt(speed * speed - 2.0 * G * height)) / G;
    let last = height - G * (1.0 - strikes).powi(2) / 2.0;
    let ceiling =
        "{ name = 'roof', fixed = true, shape = { type = 'plane', normal = [0, 0, -1] }, position = [0, 0, 1.095] }";
    assert_within(run(&scene(0.1, 1.0, &ball(0.1, [0.0; 3], [0.0, 0.0, speed]), ceiling)).value("b.z"), last, 1e-3);
    let rail = cart(&format!("limits = [-inf, {height}], initial = {{ velocity = {speed} }}"));
    assert_within(
        run(&format!("gravity = [-{G}, 0, 0]\ntime = {{ step = 0.1, end = 1 }}\n{rail}")).value("rail.q"),
        last,
        1e-3,
    );
}

#[test]
fn friction_stops_a_box_or_a_slider_at_the_true_distance() {
    for (step, speed) in STEPS.into_iter().flat_map(|step| [0.3, 0.5, 1.0].map(|speed| (step, speed))) {
        let body = format!(
            "shape = {{ type = 'box', size = [0.2, 0.2, 0.2] }}, position = [0, 0, 0.1], velocity = [{speed}, 0, 0]"
        );
        let sliding = run(&format!("contact = {{ friction = 0.7 }}\n{}", scene(step, 0.5, &body, FLOOR)));
        assert_within(sliding.value("b.x"), speed * speed / (1.4 * G), 2e-4);
        let rail = cart(&format!("friction = 14, initial = {{ velocity = {speed} }}"));
        let braked = run(&format!("time = {{ step = {step}, end = 0.5 }}\n{rail}"));
        assert_within(braked.value("rail.q"), speed * speed / 14.0, 2e-4);
    }
}

#[test]
fn a_damper_stops_a_cart_within_a_step_at_the_true_distance() {
    for (step, damping) in [(0.1, 100.0), (0.1, 400.0), (1.0, 200.0), (1.0, 400.0)] {
        let rail = cart(&format!("spring = {{ damping = {damping} }}, initial = {{ velocity = 5 }}"));
        assert_near(run(&format!("time = {{ step = {step}, end = 2 }}\n{rail}")).value("rail.q"), 10.0 / damping, 0.01);
    }
}

#[test]
fn a_servo_or_a_one_way_damper_stops_a_cart_and_does_not_send_it_back() {
    for keys in ["drive = { velocity = 0, damping = 400 }", "spring = { damping_force = [[-1, -1], [0, 0], [1, 400]] }"]
    {
        for step in [1.0, 0.5, 0.1] {
            let rail = cart(&format!("{keys}, initial = {{ velocity = 5 }}"));
            assert_within(run(&format!("time = {{ step = {step}, end = 1 }}\n{rail}")).value("rail.q"), 0.025, 1e-3);
        }
    }
}

#[test]
fn a_cart_rebounds_from_a_detent_that_one_step_would_take_it_across() {
    let rail = cart(
        "spring = { force = [[-1, 0], [0.3, 0], [0.35, 40], [0.4, 0], [0.45, -40], [0.5, 0], [9, 0]] }, initial = { velocity = 1 }",
    );
    for step in [1.0, 0.5, 0.1] {
        // It turns at the first peak, after a quarter period at ω = 20.
        let run = run(&format!("time = {{ step = {step}, end = 2 }}\n{rail}"));
        assert_within(run.value("rail.q"), 0.3 - (2.0 - 0.3 - std::f64::consts::PI / 20.0), 3e-3);
    }
}

#[test]
fn rolling_and_spinning_resistance_stop_a_ball_within_a_step() {
    let resting = ball(0.1, [0.0, 0.0, 0.1], [0.3, 0.0, 0.0]) + ", angular_velocity = [0, 3, 0]";
    let rolling =
        run(&format!("contact = {{ friction = 1, rolling_resistance = 0.01 }}\n{}", scene(1.0, 1.0, &resting, FLOOR)));
    assert_near(rolling.value("b.x"), 1.4 * 0.09 * 0.1 / (0.02 * G), 2e-3);
    let top = ball(0.1, [0.0, 0.0, 0.1], [0.0; 3]) + ", angular_velocity = [0, 0, 4]";
    let spinning =
        run(&format!("contact = {{ friction = 1, spinning_resistance = 0.005 }}\n{}", scene(1.0, 1.0, &top, FLOOR)));
    assert_near(2.0 * spinning.value("b.qz").asin(), 0.004 * 16.0 / (0.01 * G), 2e-3);
}

#[test]
fn a_rising_force_lifts_a_ball_once_it_passes_the_weight() {
    for step in [0.25, 0.1] {
        let pulled = scene(step, 2.0, &ball(0.1, [0.0, 0.0, 0.1], [0.0; 3]), FLOOR);
        let run = run(&format!("load = [{{ body = 'b', force = [0, 0, '7 * t'] }}]\n{pulled}"));
        assert_near(run.value("b.z") - 0.1, 7.0 / 6.0 * (2.0 - G / 7.0).powi(3), 5e-3);
    }
}

#[test]
fn a_box_that_slides_off_a_table_gets_the_same_spin_at_any_step() {
    let body = "shape = { type = 'box', size = [0.2, 0.2, 0.1] }, position = [-1.1, 0, 0.05], velocity = [2, 0, 0]";
    let spin = |step: f64| run(&scene(step, 1.0, body, &table("table", -2.0))).value("b.wy");
    let resolved = spin(0.002);
    [1.0, 0.5, 0.25, 0.125].into_iter().for_each(|step| assert_near(spin(step), resolved, 0.02));
}

#[test]
fn a_servo_leaves_its_cap_when_its_law_says_so() {
    let feedback = "force = '20 - 200 * rail.q - 4 * rail.rate', max_force = 4";
    let gains = "position = 1, stiffness = 4000, damping = 200, max_force = 10";
    for (drive, [target, stiffness, damping, cap]) in
        [(gains, [1.0, 4e3, 200.0, 10.0]), (feedback, [0.1, 200.0, 4.0, 4.0])]
    {
        let (mut position, mut rate) = (0.0, 0.0);
        for _ in 0..2_000_000 {
            rate += 1e-6 * f64::clamp(stiffness * (target - position) - damping * rate, -cap, cap) / 2.0;
            position += 1e-6 * rate;
        }
        for step in STEPS {
            let run = run(&format!("time = {{ step = {step}, end = 2 }}\n{}", cart(&format!("drive = {{ {drive} }}"))));
            assert_within(run.value("rail.rate"), rate, 5e-3);
            assert_within(run.value("rail.q"), position, 5e-3);
        }
    }
}

#[test]
fn a_capped_position_drive_swings_about_its_target() {
    // At 10 m/s² either way, it passes the target at 0.2 after 0.2 s, and has a period of 0.8 s.
    let rail = cart("drive = { position = 0.2, max_force = 20 }");
    for step in [0.1, 0.01] {
        let run = run(&format!("time = {{ step = {step}, end = 1.2 }}\n{rail}"));
        assert_within(run.value("rail.q"), 0.4, 4e-3);
    }
}

#[test]
fn a_vibratory_conveyor_feeds_at_the_rate_of_coulombs_law() {
    let (rate, [along, up]) = (40.0 * std::f64::consts::PI, [8e-4, 3e-4]);
    let (mut place, mut speed) = (0.0, 0.0);
    for time in (0..1_000_000).map(|at| (f64::from(at) + 0.5) * 1e-6) {
        let most = 1e-6 * 0.4 * (G + up * rate * rate * (rate * time).cos());
        speed += (along * rate * (rate * time).sin() - speed).clamp(-most, most);
        place += 1e-6 * speed;
    }
    let path = [along, 0.0, up].map(|stroke| format!("{stroke} * (1 - cos({rate} * t))"));
    let body = "shape = { type = 'box', size = [0.1, 0.1, 0.05] }, position = [0, 0, 0.025]";
    let run = run(&format!(
        "contact = {{ friction = 0.4 }}
        joint = [{{ name = 'shaker', type = 'trajectory', bodies = ['world', 'floor'], at = [0, 0, 0], displacement = {path:?} }}]\n{}",
        scene(0.005, 1.0, body, FLOOR)
    ));
    assert_near(run.value("b.x"), place, 0.02);
}

#[test]
fn a_compliant_contact_bounces_however_long_the_step() {
    for step in STEPS {
        let drop = scene(step, 0.8, &ball(0.1, [0.0, 0.0, 1.1], [0.0; 3]), FLOOR);
        assert_near(run(&format!("contact = {{ compliance = 1e-5 }}\n{drop}")).value("energy"), 1.1 * G, 5e-3);
    }
}

#[test]
fn a_plank_on_opposed_rollers_swings_and_does_not_yaw() {
    let roller = |name: &str, x: f64| {
        let shape = "{ type = 'cylinder', radius = 0.05, length = 1, rotation = { axis = [1, 0, 0], degrees = 90 } }";
        let place = format!("[{x}, 0, 0]");
        [
            format!("{{ name = '{name}', fixed = true, shape = {shape}, position = {place} }}"),
            format!(
                "{{ name = '{name}_path', type = 'trajectory', bodies = ['world', '{name}'], at = {place}, rotation = [0, '{} * t', 0] }}",
                -100.0 * x
            ),
        ]
    };
    let ([left, left_path], [right, right_path]) = (roller("left", -0.3), roller("right", 0.3));
    let plank = "shape = { type = 'box', size = [1.2, 0.2, 0.02] }, position = [0.1, 0, 0.06]";
    for step in [0.1, 0.01] {
        let scene = scene(step, 2.0, plank, &format!("{left}, {right}"));
        let run = run(&format!("contact = {{ friction = 0.3 }}\njoint = [{left_path}, {right_path}]\n{scene}"));
        // The friction's moment about the centre, 0.01 above it, shifts the load too.
        assert_near(run.value("b.x"), 0.1 * (2.0 * f64::sqrt(0.3 * G / (0.3 - 0.3 * 0.01))).cos(), 2e-3);
        assert_within(run.value("b.wz"), 0.0, 1e-6);
    }
}

#[test]
fn an_impact_leaves_no_force_between_a_guide_and_the_floor_that_repeats_it() {
    let guide = |body: &str, x: f64, keys: &str| {
        format!(
            "{{ name = '{body}', type = 'prismatic', bodies = ['world', '{body}'], at = [{x}, 0, 0.03], axis = [1, 0, 0]{keys} }}"
        )
    };
    let block = "shape = { type = 'box', size = [0.1, 0.1, 0.06] }, position = [0, 0, 0.03]";
    let ram = "{ name = 'ram', mass = 0.2, shape = { type = 'box', size = [0.04, 0.04, 0.04] }, position = [-0.12, 0, 0.03] }";
    let joints = [guide("b", 0.0, ""), guide("ram", -0.12, ", drive = { velocity = 0.5 }")].join(", ");
    for step in [0.0625, 0.05, 0.02, 0.01] {
        let scene = scene(step, 1.0, block, &format!("{ram}, {FLOOR}"));
        assert!(run(&format!("contact.friction = 0.4\njoint = [{joints}]\n{scene}")).value("b.fz") < 1.01 * G);
    }
}
