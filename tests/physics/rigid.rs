//! Rigid bodies under loads, in free rotation and in stacks.

use crate::scene::*;
use flexcone::{Body, Load, ModelBuilder, Probe, Shape};

#[test]
fn free_fall_follows_the_theta_method() {
    for theta in [0.5, 0.75, 1.0] {
        let record =
            run(probed(earth(0.1, 1.0).theta(theta), "ball", ball("ball", 1.0, 2.0).position([0.0, 0.0, 20.0])), "");
        near(record.last("ball.vz"), -G, 1e-12);
        near(record.last("ball.z"), 20.0 - G / 2.0 - (theta - 0.5) * G * 0.1, 1e-12);
    }
}

#[test]
fn forces_and_torques_give_their_momenta_to_any_kind_of_body() {
    for kind in [Kind::Rigid, Kind::Steel, Kind::Rubber] {
        let body = block("box", kind, [0.1, 0.2, 0.3], [1, 2, 2]).rotation([1.0, 2.0, 3.0], 40.0);
        let model = space(0.01, 0.5)
            .body(body)
            .load(Load::force("box", [2.0, 0.0, 0.0]))
            .load(Load::torque("box", [0.1, 0.2, -0.3]));
        let record = run(model, "");
        for (column, expected) in [("px", 1.0), ("py", 0.0), ("lx", 0.05), ("ly", 0.1), ("lz", -0.15)] {
            near(record.last(column), expected, 1e-12);
        }
    }
}

#[test]
fn a_force_at_a_point_does_work_along_that_points_path() {
    for kind in [Kind::Rigid, Kind::Steel] {
        let corner = [0.05, 0.1, 0.0];
        let model = space(0.002, 1.0).theta(0.5).body(block("box", kind, [0.1, 0.2, 0.1], [1, 2, 2]));
        let record = run(
            model.load(Load::force("box", [10.0, 0.0, 0.0]).at(corner)).probe(Probe::body("p", "box").at(corner)),
            "p.x p.wz",
        );
        below(record.lowest("p.wz"), -3.0);
        near(record.change("energy") / (10.0 * record.change("p.x")), 1.0, 1e-4);
    }
}

#[test]
fn a_brick_flips_about_its_middle_axis_and_keeps_its_invariants() {
    for (theta, step) in [(0.5, 0.002), (1.0, 0.1)] {
        let brick = Body::rigid("brick", Shape::cuboid([0.1, 0.2, 0.4])).mass(1.0).angular_velocity([0.1, 5.0, 0.0]);
        let record = run(
            space(step, 5.0).theta(theta).body(brick).probe(Probe::body("side", "brick").at([0.0, 0.1, 0.0])),
            "lx ly side.y",
        );
        below(record.lowest("side.y"), -0.09);
        below(record.spread("energy") + record.spread("lx") + record.spread("ly"), 1e-11);
    }
}

#[test]
fn a_symmetric_body_precesses_at_eulers_rate() {
    // The axis of symmetry circles L at the rate |L| / I₁.
    let (across, along) = ((0.01 + 0.09) / 12.0, 0.02 / 12.0);
    let rod = Body::rigid("rod", Shape::cuboid([0.1, 0.1, 0.3])).mass(1.0).angular_velocity([3.0, 0.0, 20.0]);
    let half_turn = std::f64::consts::PI * across / f64::hypot(3.0 * across, 20.0 * along);
    let record = run(space(half_turn / 400.0, half_turn).body(rod).probe(Probe::body("tip", "rod").at(Z)), "");
    let tilt = f64::atan2(3.0 * across, 20.0 * along);
    near(record.last("tip.x"), (2.0 * tilt).sin(), 1e-4);
    near(record.last("tip.z"), (2.0 * tilt).cos(), 1e-4);
}

/// Test 1 of Tasora et al. (2021): twenty spheres, the tenth a thousand times heavier.
pub fn sphere_stack(end: f64) -> ModelBuilder {
    let column = |name: &str, mass: f64, z: f64, count| ball(name, 0.5, mass).position([0.0, 0.0, z]).repeat(count, Z);
    let model = earth(0.01, end).friction(0.4).tolerance(1e-9).probe(Probe::body("top", "upper[9]"));
    model.body(column("lower", 10.0, 0.5, 9)).body(column("heavy", 1e4, 9.5, 1)).body(column("upper", 10.0, 10.5, 10))
}

#[test]
fn a_stack_with_odd_masses_rests_and_weighs_the_same_at_every_step() {
    let record = run(sphere_stack(0.1), "top.z ground.fz");
    below(record.spread("top.z"), 1e-7);
    record.all("ground.fz")[1..].iter().for_each(|&force| near(force, -10190.0 * G, 0.01));
}

#[test]
fn pulling_the_heavy_sphere_lifts_those_above_it() {
    let record = run(sphere_stack(0.5).load(Load::force("heavy[0]", [0.0, 0.0, 196000.0])), "");
    near(record.last("top.vz"), (196000.0 / 10100.0 - G) * 0.5, 1e-6);
    near(record.last("ground.fz"), -90.0 * G, 0.01);
}

#[test]
fn flush_boxes_stack_whatever_they_are_made_of() {
    for kinds in [[Kind::Rigid; 3], [Kind::Steel; 3], [Kind::Steel, Kind::Rigid, Kind::Steel]] {
        let mut model = earth(0.02, 0.5).friction(0.4).probe(Probe::body("top", "2"));
        for (level, kind) in kinds.into_iter().enumerate() {
            let body = block(&level.to_string(), kind, [0.2; 3], [2 + level % 2; 3]);
            model = model.body(body.position([0.0, 0.0, 0.1 + 0.2 * level as f64]));
        }
        let record = run(model, "top.x top.z");
        below(record.spread("top.x") + record.spread("top.z"), 1e-6);
        near(record.last("ground.fz"), -3.0 * 62.8 * G, 0.05);
    }
}

#[test]
fn a_box_stays_on_a_ledge_only_if_its_centre_is_over_it() {
    for kind in [Kind::Rigid, Kind::Steel] {
        for (overhang, stays) in [(-0.002, true), (0.002, false)] {
            let ledge = Body::rigid("ledge", Shape::cuboid([1.0; 3])).fixed().position([-0.5, 0.0, 0.5]);
            let body = block("box", kind, [0.3, 0.1, 0.05], [3, 1, 1]).position([overhang, 0.0, 1.025]);
            let record = run(probed(earth(0.01, 1.5).friction(0.5).body(ledge), "box", body), "box.z");
            assert_eq!(record.spread("box.z") < 1e-6, stays);
            assert_eq!(record.last("box.z") < 0.5, !stays);
        }
    }
}

#[test]
fn a_shape_can_sit_off_its_bodys_origin() {
    let shape = Shape::cuboid([0.2, 0.4, 0.6]).position(X).rotation(X, 90.0);
    let body = Body::rigid("box", shape).mass(1.0).rotation(Z, 90.0).position([0.0, 0.0, 0.2]);
    let record = run(probed(earth(0.01, 0.2), "box", body), "");
    near(record.last("box.y"), 1.0, 1e-9);
    near(record.last("box.z"), 0.2, 1e-8);
    near(record.last("ground.fz"), -G, 1e-4);
}
