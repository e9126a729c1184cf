//! Newton's law of restitution, and the conservation of momentum.

use crate::scene::*;
use flexcone::{Body, Material, Mesh};

#[test]
fn a_dropped_body_rises_to_the_square_of_the_restitution_and_comes_to_rest() {
    let cube = |kind| block("body", kind, [0.2; 3], [2; 3]);
    for (body, theta) in [
        (ball("body", 0.1, 1.0), 1.0),
        (ball("body", 0.1, 1.0), 0.5),
        (cube(Kind::Rigid), 1.0),
        (cube(Kind::Steel), 1.0),
    ] {
        let record = run(
            probed(earth(0.001, 2.0).theta(theta).restitution(0.5), "body", body.position([0.0, 0.0, 1.1])),
            "body.z",
        );
        near(highest(&record.between("body.z", 0.46, 0.9)), 0.1 + 0.25, 0.005);
        near(highest(&record.between("body.z", 0.92, 1.1)), 0.1 + 0.0625, 0.005);
        // The steel cube is squeezed by 2e-6 as it lands.
        near(record.lowest("body.z"), 0.1, 3e-6);
        near(record.last("body.vz"), 0.0, 1e-5);
    }
}

#[test]
fn with_no_restitution_nothing_bounces_at_any_theta() {
    for theta in [0.5, 0.7, 1.0] {
        let record = run(
            probed(earth(0.01, 1.0).theta(theta), "ball", ball("ball", 0.1, 1.0).position([0.0, 0.0, 1.1])),
            "ball.z ball.vz",
        );
        below(record.highest("ball.vz"), 1e-6);
        near(record.lowest("ball.z"), 0.1, 1e-7);
        near(record.last("ground.fz"), -G, 1e-5);
    }
}

#[test]
fn two_balls_part_as_newton_says_at_any_step() {
    for (step, restitution) in [(0.001, 1.0), (0.3, 1.0), (0.3, 0.4), (0.3, 0.0)] {
        let model =
            probed(space(step, 0.9).restitution(restitution), "a", ball("a", 0.1, 1.0).velocity([4.0, 0.0, 0.0]));
        let record = run(probed(model, "b", ball("b", 0.1, 3.0).position(X)), "");
        near(record.last("a.vx"), 1.0 - 3.0 * restitution, 1e-5);
        near(record.last("b.vx"), 1.0 + restitution, 1e-5);
    }
}

#[test]
fn a_glancing_blow_acts_along_the_line_of_centres_and_a_near_miss_does_nothing() {
    for (offset, sideways) in [(0.1, 10.0 * 0.5 * 0.75_f64.sqrt()), (0.201, 0.0)] {
        let model = probed(
            space(0.1, 0.3).restitution(1.0),
            "a",
            ball("a", 0.1, 1.0).position([-1.5, offset, 0.0]).velocity([10.0, 0.0, 0.0]),
        );
        let record = run(model.body(ball("b", 0.1, 1.0)), "");
        near(record.last("a.vy"), sideways, 1e-4);
        below(record.spread("energy"), 1e-3);
    }
}

#[test]
fn a_ball_that_hits_a_soft_block_keeps_the_momentum() {
    let model = space(0.001, 0.2)
        .friction(0.3)
        .body(ball("ball", 0.05, 1.0).position([-0.2, 0.05, 0.0]).velocity([2.0, 0.0, 0.0]));
    let record = run(probed(model, "block", block("block", Kind::Rubber, [0.2; 3], [3; 3])), "px lz");
    below(record.spread("px"), 1e-12);
    below(record.spread("lz"), 1e-3);
    below(record.highest("energy"), 2.0 + 1e-9);
    below(0.2, record.last("block.vx"));
}

#[test]
fn an_elastic_bar_rebounds_by_its_own_wave() {
    // Contact lasts 2L/c at the force ρcAv.
    let bar = Body::solid("bar", Mesh::cuboid([0.1, 0.1, 1.0], [1, 1, 50]), "bar")
        .position([0.0, 0.0, 0.5])
        .velocity([0.0, 0.0, -1.0]);
    let model = earth(1e-5, 3e-3).gravity([0.0; 3]).theta(0.5).material("bar", Material::new(1000.0).elastic(1e9, 0.0));
    let record = run(probed(model, "bar", bar), "ground.fz bar.vz");
    let forces = record.between("ground.fz", 2e-4, 1.8e-3);
    near(forces.iter().sum::<f64>() / forces.len() as f64, -1e4, 200.0);
    near(record.at("bar.vz", 1e-3), 0.0, 0.03);
    near(record.last("bar.vz"), 1.0, 0.05);
    below(record.highest("energy"), (1.0 + 1e-6) * record.first("energy"));
}

#[test]
fn a_rough_elastic_box_that_lands_on_a_corner_gains_no_energy() {
    let body =
        block("box", Kind::Rigid, [0.4, 0.1, 0.05], [1; 3]).position([0.0, 0.0, 0.5]).rotation([1.0, 2.0, 0.5], 50.0);
    let record = run(earth(0.002, 3.0).restitution(1.0).friction(1.2).body(body.velocity([-2.0, 0.5, 0.0])), "");
    let gains = record.all("energy").windows(2).map(|pair| pair[1] - pair[0]);
    below(gains.fold(0.0, f64::max), 1e-6 * record.first("energy"));
}

#[test]
fn a_soft_cube_that_an_impact_turns_inside_out_gains_no_energy_and_recovers() {
    let cube = block("cube", Kind::Rubber, [0.2; 3], [2; 3]).position([0.0, 0.0, 0.2]).rotation([1.0, 0.3, 0.0], 20.0);
    let model = earth(0.002, 0.1).body(cube.velocity([0.0, 0.0, -45.0])).build().unwrap();
    let (mut simulation, mut inverted) = (flexcone::Simulation::new(&model).unwrap(), 0);
    let first = simulation.value("energy").unwrap();
    while !simulation.is_finished() {
        inverted += simulation.step().unwrap().inverted().count();
        below(simulation.value("energy").unwrap(), first);
    }
    assert!(inverted > 0);
}
