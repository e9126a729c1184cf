//! Rolling resistance, cohesion, compliance and stabilization, against closed forms. Each holds for a single body,
//! which is factorized, and for a crowd, which is swept.

use crate::scene::*;
use flexcone::{Body, ContactPair, Load, ModelBuilder, Probe, Shape, Simulation};

/// A row of balls along y that share one island, though none presses on the next, with the probe `ball`.
fn balls(model: ModelBuilder, count: usize, change: impl FnOnce(Body) -> Body) -> ModelBuilder {
    let row = change(ball("ball", 0.1, 2.0).position([0.0, 0.0, 0.1])).repeat(count, [0.0, 0.2005, 0.0]);
    model.body(row).probe(Probe::body("ball", "ball[0]")).tolerance(1e-9)
}

const COUNTS: [usize; 2] = [1, 300];

#[test]
fn rolling_resistance_slows_a_ball_evenly_and_then_holds_it() {
    for (count, theta) in [(1, 1.0), (1, 0.5), (300, 1.0), (300, 0.5)] {
        let model = earth(0.02, 2.0).theta(theta).friction(0.5).rolling_resistance(0.01);
        let record =
            run(balls(model, count, |ball| ball.velocity(X).angular_velocity([0.0, 10.0, 0.0])), "ball.vx ball.x");
        // (m + I/r²) a = −m g b / r
        near(record.at("ball.vx", 1.0), 1.0 - G * 0.1 / 1.4, 1e-6);
        near(record.last("ball.x"), record.at("ball.x", 1.6), 1e-7);
    }
}

#[test]
fn rolling_resistance_holds_a_cylinder_on_a_slope_up_to_its_limit() {
    for (slope, acceleration) in [(0.09, 0.0), (0.13, 0.03 * G / 1.5)] {
        let roller =
            Body::rigid("roller", Shape::cylinder(0.1, 0.4)).mass(3.0).rotation(X, 90.0).position([0.0, 0.0, 0.1]);
        let model = earth(0.01, 0.5).gravity([slope * G, 0.0, -G]).friction(0.5);
        let model = model.pair(ContactPair::bodies("roller", "ground").rolling_resistance(0.01));
        near(run(probed(model, "roller", roller), "").last("roller.vx"), 0.5 * acceleration, 1e-5);
    }
}

#[test]
fn cohesion_bears_a_pull_up_to_its_strength() {
    for count in COUNTS {
        let hanging = |cohesion| balls(earth(0.01, 0.2).gravity([0.0, 0.0, G]).cohesion(cohesion), count, |ball| ball);
        let held = run(hanging(2.1 * G), "");
        near(held.last("ball.z"), 0.1, 1e-9);
        near(held.last("ball.fz"), -2.0 * G, 1e-6);
        let torn = run(hanging(1.5 * G), "ball.vz");
        // Cohesion acts over its reach of 1e-4, and on grains that start at rest for the whole step.
        let (lasts, tolerance) = if count == 1 { (f64::sqrt(2e-4 / (0.25 * G)), 2e-4) } else { (0.01, 1e-9) };
        near(torn.at("ball.vz", 0.01), G * (0.01 - 0.75 * lasts), tolerance);
        near(torn.last("ball.vz") - torn.at("ball.vz", 0.1), 0.1 * G, 1e-9);
    }
}

#[test]
fn cohesion_takes_only_its_work_from_bodies_that_part() {
    for count in COUNTS {
        // In a whole step it would take 2.5. Over its reach of 1e-4 it takes v² = 0.05.
        let parting = balls(earth(0.01, 0.1).gravity([0.0; 3]).cohesion(500.0), count, |ball| ball.velocity(Z));
        near(run(parting, "").last("ball.vz"), f64::sqrt(0.95), 1e-6);
    }
}

#[test]
fn cohesion_is_that_of_the_pair_and_adds_to_friction() {
    for kind in [Kind::Rigid, Kind::Steel] {
        let cube = block("cube", kind, [0.1; 3], [2; 3]).position([0.0, 0.0, 0.05]);
        let model = earth(0.01, 0.2).friction(0.2).cohesion(50.0).load(Load::force("cube", [30.0, 0.0, 0.0]));
        near(run(probed(model, "cube", cube), "").last("cube.fx"), -0.2 * (7.85 * G + 50.0), 1e-3);
    }
}

#[test]
fn a_compliant_contact_is_a_spring_that_keeps_or_damps_energy() {
    let (compliance, sink) = (1e-4, 2.0 * G * 1e-4);
    for count in COUNTS {
        let period = std::f64::consts::TAU * f64::sqrt(2.0 * compliance);
        let swinging = earth(period / 100.0, period).theta(0.5).compliance(compliance, 0.0);
        let record = run(balls(swinging, count, |ball| ball), "ball.z");
        near(record.lowest("ball.z"), 0.1 - 2.0 * sink, 1e-3 * sink);
        near(record.last("ball.z"), 0.1, 1e-3 * sink);
        below(record.spread("energy"), 1e-4 * count as f64 * 2.0 * G * sink);
        let settled = run(balls(earth(0.01, 0.5).compliance(compliance, 0.02), count, |ball| ball), "");
        near(settled.last("penetration"), sink, 1e-6 * sink);
        near(settled.last("elastic"), count as f64 * G * sink, 1e-5 * count as f64 * G * sink);
    }
}

#[test]
fn a_box_sinks_into_a_compliant_box_by_its_weight_over_four_corners() {
    let table = Body::rigid("table", Shape::cuboid([1.0; 3])).fixed().position([0.0, 0.0, 0.5]);
    let cube = block("cube", Kind::Rigid, [0.1; 3], [1; 3]).position([0.1, 0.2, 1.05]);
    for compliance in [1e-6, 1e-4] {
        let model = probed(earth(0.01, 1.0).compliance(compliance, 0.05).body(table.clone()), "cube", cube.clone());
        near(1.05 - run(model, "").last("cube.z"), 7.85 * G * compliance / 4.0, 1e-2 * compliance);
    }
}

#[test]
fn a_box_that_spins_on_a_compliant_one_keeps_the_law_at_each_new_point() {
    // Its corners pass over the rim, so that it rests on four points and on eight in turn.
    let table = Body::rigid("table", Shape::cuboid([0.12, 0.12, 1.0])).fixed().position([0.0, 0.0, 0.5]);
    let cube =
        block("cube", Kind::Rigid, [0.1; 3], [1; 3]).position([0.0, 0.0, 1.05]).angular_velocity([0.0, 0.0, 0.5]);
    let model = earth(0.01, 3.2).friction(0.0).compliance(2e-5, 0.02).body(table);
    let mut simulation = Simulation::new(&model.body(cube).build().unwrap()).unwrap();
    for (time, points) in [(0.4, 4.0), (1.6, 8.0), (3.1, 4.0)] {
        simulation.advance_to(time).unwrap();
        near(1.05 - simulation.body("cube").unwrap().position()[2], 7.85 * G * 2e-5 / points, 2e-6);
    }
}

#[test]
fn each_stabilization_treats_overlap_in_its_own_way() {
    // A ball settles 2 mm into soft ground, which then turns hard.
    let model = || earth(0.01, 1.0).theta(1.0).body(ball("ball", 0.1, 1.0).position([0.0, 0.0, 0.1]));
    let mut soft = Simulation::new(&model().compliance(2e-3 / G, 0.01).build().unwrap()).unwrap();
    (0..200).for_each(|_| assert!(soft.step().unwrap().converged()));
    let hardened = |model: ModelBuilder| {
        let mut hard = Simulation::resume(&model.build().unwrap(), &soft.checkpoint()).unwrap();
        assert!(hard.step().unwrap().converged());
        (hard.value("penetration").unwrap(), hard.body("ball").unwrap().velocity()[2])
    };
    for (model, overlap, speed) in [
        (model().stabilization("gap"), 0.0, 0.2),
        (model().stabilization("clamp").recovery_speed(0.05), 1.5e-3, 0.05),
        (model().stabilization("post"), 0.0, 0.0),
    ] {
        let (left, gained) = hardened(model);
        near(left, overlap, 1e-6);
        near(gained, speed, 1e-6);
    }
}
