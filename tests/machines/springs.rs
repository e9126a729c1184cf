//! Springs and dampers of tables.

use crate::deck::*;
use crate::{assert_within, cart};
use std::f64::consts::PI;

#[test]
fn a_straight_table_is_a_linear_spring() {
    for time in ["", ", theta = 1", ", theta = 0.5"] {
        let end = |spring: &str| {
            run(&format!(
                "time = {{ step = 0.02, end = 1{time} }}\n{}",
                cart(&format!("initial.velocity = 1, spring = {{ rest = 0.1, {spring} }}"))
            ))
        };
        let tables = end("force = [[0, 0], [0.01, 2], [0.03, 6]], damping_force = [[-1, -3], [2, 6]]");
        assert_near(tables.value("rail.q"), end("stiffness = 200, damping = 3").value("rail.q"), 1e-6);
    }
}

#[test]
fn dampers_in_joints_and_in_contacts_are_of_second_order() {
    // Each is a unit mass with k = 100 and c = 2, which starts 0.1 from rest.
    let ball = "{ name = 'cart', mass = 1, shape = { type = 'sphere', radius = 1 }, position = [0, 0, 1] }";
    let joint = |keys: &str| {
        format!("rigid = [{ball}]\njoint = [{{ name = 'mount', bodies = ['world', 'cart'], at = [0, 0, 1], {keys} }}]")
    };
    for mount in [
        joint("type = 'prismatic', axis = [0, 0, 1], spring = { stiffness = 100, damping = 2 }"),
        joint("type = 'fixed', compliance = { linear = 0.01, damping = 0.02 }"),
        format!("contact = {{ compliance = 0.01, damping = 0.02 }}\nrigid = [{FLOOR}, {ball}]"),
    ] {
        let errors = [1e-3, 1e-3 / 16.0].map(|accuracy| {
            let time = format!("gravity = [0, 0, -10]\ntime = {{ step = 0.05, end = 1, accuracy = {accuracy} }}");
            let end = run(&format!("{time}\nprobe = [{{ name = 'cart', body = 'cart' }}]\n{mount}"));
            (end.value("cart.vz") + 10.0 * (-1_f64).exp() * 99_f64.sqrt().sin() / 99_f64.sqrt()).abs()
        });
        assert!(errors[1] < errors[0] / 10.0, "{mount}: {errors:?}");
    }
}

#[test]
fn the_damper_of_a_pendulum_with_a_small_bob_is_of_second_order_at_a_fixed_step() {
    // I = 1, k = 10 and d = 0.4, in a small swing.
    let errors = [0.02, 0.005].map(|step| {
        let end = run(&format!(
            "gravity = [0, 0, -10]\ntime = {{ step = {step}, end = 1, theta = 0.5 }}
            rigid = [{{ name = 'bob', mass = 1, shape = {{ type = 'sphere', radius = 1e-3 }}, position = [0, 0, -1] }}]
            joint = [{{ name = 'pin', type = 'revolute', bodies = ['world', 'bob'], at = [0, 0, 0], axis = [0, 1, 0], \
             initial.velocity = 1e-3, spring = {{ stiffness = 0, damping = 0.4 }} }}]
            probe = [{{ name = 'pin', joint = 'pin' }}]"
        ));
        (end.value("pin.q") - 1e-3 * (-0.2_f64).exp() * 9.96_f64.sqrt().sin() / 9.96_f64.sqrt()).abs()
    });
    assert!(errors[1] < errors[0] / 12.0, "{errors:?}");
}

#[test]
fn a_stiff_damper_reaches_its_terminal_speed_at_a_fixed_step_too() {
    // The trapezoidal rule alone would reverse the first speed in every step.
    for theta in [0.5, 0.7] {
        let keys = "initial.velocity = 1, spring = { stiffness = 0, damping = 1e5 }";
        let end =
            run(&format!("gravity = [10, 0, 0]\ntime = {{ step = 0.01, end = 0.1, theta = {theta} }}\n{}", cart(keys)));
        assert_near(end.value("rail.rate"), 2.0 * 10.0 / 1e5, 1e-4);
    }
}

#[test]
fn a_mass_with_backlash_has_its_period_and_keeps_its_energy() {
    // It crosses the gap twice at speed 1, and swings once at 10 rad/s.
    let (period, keys) =
        (0.4 + PI / 5.0, "initial.velocity = 1, spring.force = [[-1.1, -200], [-0.1, 0], [0.1, 0], [1.1, 200]]");
    let end = run(&format!("time = {{ step = {}, end = {period} }}\n{}", period / 50.0, cart(keys)));
    assert_within(end.value("rail.q"), 0.0, 2e-3);
    assert_near(end.value("rail.rate"), 1.0, 2e-3);
    let end = run(&format!("time = {{ step = 0.13, end = 20, theta = 0.5 }}\n{}", cart(keys)));
    assert_near(end.value("energy"), 1.0, 1e-4);
}

#[test]
fn a_damper_with_a_relief_valve_stops_a_mass_as_friction_would() {
    let keys = "initial.velocity = 3, spring.damping_force = [[-1, -8], [-1e-4, -8], [1e-4, 8], [1, 8]]";
    for time in ["", ", theta = 1"] {
        let end = run(&format!("time = {{ step = 0.002, end = 1{time} }}\n{}", cart(keys)));
        assert_near(end.value("rail.q"), 9.0 / 8.0, 3e-3);
        assert_within(end.value("rail.rate"), 0.0, 1e-6);
    }
}

#[test]
fn a_progressive_spring_rests_on_its_table_and_rings_at_its_slope() {
    let stages = "gravity = [100, 0, 0]\nstage = [{ type = 'static', end = 1 }, { type = 'modal', modes = 1 }]\n";
    let end = run(&(stages.to_string() + &cart("spring.force = [[0, 0], [0.1, 50], [0.2, 400]]")));
    assert_near(end.value("rail.q"), 0.1 + 150.0 / 3500.0, 1e-5);
    assert_near(end.value("elastic"), 2.5 + 125.0 * 150.0 / 3500.0, 1e-5);
    assert_near(end.simulation.frequencies()[0], 1750_f64.sqrt() / (2.0 * PI), 1e-4);
}

#[test]
fn random_tables_converge_and_never_give_energy() {
    // The step resolves the first half of them, whose ledger must then balance, and few of the rest.
    for seed in 0..60 {
        let (rng, stiffness) = (&mut fastrand::Rng::with_seed(seed), if seed < 30 { 10.0 } else { 1e4 });
        let mut table = |size: f64, scale: f64| {
            let mut side = |sign: f64| {
                let rows = (0..3).scan([0.0; 2], |row, _| {
                    let width = size * 10_f64.powf(-2.0 * rng.f64());
                    *row = [row[0] + sign * width, row[1] + sign * width * scale * 10_f64.powf(4.0 * rng.f64() - 2.0)];
                    Some(*row)
                });
                rows.collect::<Vec<_>>()
            };
            Vec::from_iter(side(-1.0).into_iter().rev().chain([[0.0; 2]]).chain(side(1.0)))
        };
        let keys = format!(
            "initial.velocity = 2, spring = {{ force = {:?}, damping_force = {:?} }}",
            table(0.2, stiffness),
            table(1.0, 1.0)
        );
        let mut run = Run::new(&format!("time = {{ step = 0.02, end = 1 }}\n{}", cart(&keys)));
        while !run.simulation.is_finished() {
            run.try_step().unwrap_or_else(|cause| panic!("seed {seed}: {cause}"));
            let [energy, error] = ["energy", "energy_error"].map(|column| run.value(column) / 4.0);
            assert!(energy < 1.002 && (seed >= 30 || error.abs() < 1e-2), "seed {seed}: {energy}, {error}\n{keys}");
        }
    }
}

#[test]
fn tables_that_make_no_sense_are_refused() {
    for (spring, phrase) in [
        ("force = [[0, 0]]", "two rows"),
        ("force = [[0, 0], [1, 1], [1, 2]]", "row 3"),
        ("force = [[0, 0], [1, 1]], stiffness = 1", "keep only one"),
        ("damping_force = [[0, 1], [1, 2]]", "would give energy"),
        ("damping_force = [[0, 0], [1, 2], [2, 1]]", "would give energy"),
    ] {
        let deck = format!("time = {{ step = 1, end = 1 }}\n{}", cart(&format!("spring = {{ {spring} }}")));
        assert_says(&model(&deck).unwrap_err(), &["deck.toml", "rail.spring", phrase]);
    }
}

#[test]
fn a_bounce_that_the_step_does_not_resolve_gives_no_energy() {
    for step in [0.004, 0.0125, 0.02, 0.025, 0.04, 0.3] {
        let keys = "initial.velocity = 1, spring.force = [[-0.2, -2e5], [-0.1, 0], [0.1, 0], [0.2, 2e5]]";
        for end in [1.2, 3.0] {
            let energy = run(&format!("time = {{ step = {step}, end = {end} }}\n{}", cart(keys))).value("energy");
            assert!(energy <= 1.001, "{energy} at a step of {step}");
        }
    }
}
