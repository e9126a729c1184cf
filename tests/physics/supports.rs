//! Solids on supports, in motion and in contact.

use crate::scene::*;
use flexcone::{Body, Function, Load, Material, Mesh, Probe, Region, Simulation};
use std::f64::consts::PI;

fn cube(material: &str, side: f64) -> Body {
    Body::solid("part", Mesh::cuboid([side; 3], [2; 3]), material).position([0.0, 0.0, side / 2.0])
}

#[test]
fn a_cantilever_swings_at_its_first_frequency_and_keeps_its_energy() {
    let omega = 1.875_104_f64.powi(2) * (2e11 * 0.03 * 0.03 / (12.0 * 7850.0_f64)).sqrt();
    let model = space(2.0 * PI / omega / 60.0, 4.0 * PI / omega).theta(0.5).gravity([0.0, 0.0, -G]);
    let record =
        run(cantilever(model, Material::new(7850.0).elastic(2e11, 0.0), [1.0, 0.03, 0.03], [8, 1, 1]), "tip.z elastic");
    let (heights, sag) = (record.all("tip.z"), record.lowest("tip.z") / 2.0);
    let crossing = |from: usize| {
        let at = (from..).find(|&at| heights[at + 1] < sag).unwrap();
        at as f64 + (heights[at] - sag) / (heights[at] - heights[at + 1])
    };
    near((crossing(60) - crossing(0)) / 60.0, 1.0, 0.01);
    below(record.spread("energy") / record.highest("elastic"), 1e-5);
}

#[test]
fn a_shaken_steel_block_follows_its_base_and_loads_it_by_its_inertia() {
    let record = [[0.0, 0.0], [0.1, 2.0], [1.0, 2.0]];
    for theta in [0.5, 1.0] {
        let shake = [Function::integrated_table(&record, 2).scale(G), 0.0.into(), 0.0.into()];
        let model = space(0.01, 0.3).theta(theta).body(cube("steel", 0.1).rotation(Z, 30.0));
        let model =
            held(model.probe(Probe::body("part", "part")), "base", plane(2, 0.0), |base| base.displacement(shake));
        let record = run(model, "base.fx");
        near(record.last("part.x"), G * (0.01 / 3.0 + 0.1 * 0.2 + 0.04), 1e-8);
        near((record.at("base.fx", 0.29) + record.last("base.fx")) / (4.0 * G * 7.85), 1.0, 1e-3);
        near(0.01 * record.all("base.fx").iter().sum::<f64>(), record.last("px"), 1e-7);
    }
}

#[test]
fn a_kink_in_a_supports_motion_leaves_no_swing_in_its_velocity() {
    let model = space(0.01, 0.2).theta(0.5).body(cube("rubber", 0.1)).probe(Probe::body("foot", "part").at([0.0; 3]));
    let record =
        run(held(model, "base", plane(2, 0.0), |base| base.displacement(["min(t, 0.1)", "0", "0"])), "foot.vx");
    record.between("foot.vx", 0.01, 0.1).iter().for_each(|&speed| near(speed, 1.0, 1e-10));
    record.between("foot.vx", 0.11, 0.2).iter().for_each(|&speed| near(speed, 0.0, 1e-10));
}

#[test]
fn redundant_supports_share_the_load_on_steel_truly_at_the_default_tolerance() {
    let steel = Material::new(7850.0).elastic(2e11, 0.0);
    let model = cantilever(space(0.01, 0.1).gravity([-G, 0.0, 0.0]), steel, [0.4, 0.1, 0.1], [4, 1, 1]);
    let model = held(model, "far", plane(0, 0.4), |far| far.axes("x"));
    let record = run(model.load(Load::force("part", [-400.0, 0.0, 0.0]).region(plane(0, 0.1))), "");
    near(record.last("far.fx") - 31.4 * G / 2.0, 100.0, 1e-4);
    near(record.last("wall.fx") - 31.4 * G / 2.0, 300.0, 1e-4);
}

#[test]
fn a_tiny_steel_block_keeps_its_mass_along_the_axis_that_is_left_free() {
    let model = space(0.05, 1.0).gravity([0.0, 0.0, -G]).body(cube("steel", 1e-3)).probe(Probe::body("part", "part"));
    let record = run(held(model, "rail", plane(0, 5e-4), |rail| rail.axes("xy")), "");
    near(record.last("part.vz"), -G, 1e-9);
}

#[test]
fn a_steel_bar_swings_on_a_hinge_line_with_its_energy_and_no_false_stress() {
    let bar = Body::solid("part", Mesh::cuboid([1.0, 0.05, 0.05], [6, 1, 2]), "steel").position([0.5, 0.0, 0.0]);
    let model = space(0.01, 0.48).theta(0.5).gravity([0.0, 0.0, -G]).body(bar).probe(Probe::body("part", "part"));
    let record = run(
        held(model, "hinge", Region::within([-1e-9, -1.0, -1e-9], [1e-9, 1.0, 1e-9]), |hinge| hinge),
        "elastic hinge.fz",
    );
    // A quarter swing from the horizontal takes K(1/√2) √(2L / 3g) = 0.4833 s, and ends with 5/2 of the weight.
    near(record.last("part.x"), 0.5 * (3.0 * G).sqrt() * 0.0035, 1e-3);
    near(record.last("hinge.fz") / (19.625 * G), 2.5, 0.03);
    below(record.spread("energy"), 1e-3);
    below(record.highest("elastic"), 1e-3);
}

#[test]
fn a_ball_loads_a_support_through_contact() {
    let model = space(0.02, 2.0).gravity([0.0, 0.0, -G]).friction(0.5).body(cube("rubber", 0.1));
    let model = probed(model, "ball", ball("ball", 0.05, 2.0).position([0.0, 0.0, 0.16]));
    let record = run(held(model, "base", plane(2, 0.0), |base| base), "pz ball.vz");
    // The ball still rocks in its dent.
    let rate = |column: &str| record.all(column).last_chunk().map(|[before, last]| (last - before) / 0.02).unwrap();
    near(record.last("base.fz"), 3.0 * G + rate("pz"), 1e-4);
    near(record.last("ball.fz"), 2.0 * (G + rate("ball.vz")), 1e-4);
}

#[test]
fn a_support_carries_what_the_ground_under_it_would_but_may_not_drive_into_it() {
    let model = |sink: f64| {
        held(earth(0.02, 0.4).body(cube("rubber", 0.1)), "base", plane(2, 0.0), |base| {
            base.displacement([0.0, 0.0, sink])
        })
    };
    let record = run(model(0.0), "");
    near(record.last("base.fz"), G, 1e-6);
    near(record.last("ground.fz"), 0.0, 0.0);
    let message = Simulation::new(&model(-0.01).build().unwrap()).unwrap().step().unwrap_err().to_string();
    assert!(message.contains("supports drive `ground` and `part` into each other"), "{message}");
}

#[test]
fn a_block_that_is_pressed_and_dragged_by_its_top_meets_coulombs_friction() {
    let drag = ["0.01 * max(t - 1, 0)", "0", "-1e-3"];
    let model = earth(1.0, 4.0).gravity([0.0; 3]).friction(0.2);
    let pad =
        Body::solid("part", Mesh::cuboid([0.1, 0.1, 0.02], [3, 3, 1]).order(2), "rubber").position([0.0, 0.0, 0.01]);
    let record = run(held(model.body(pad), "top", plane(2, 0.02), |top| top.displacement(drag)), "");
    near(record.last("top.fx") / record.last("top.fz"), -0.2, 1e-4);
    near(record.last("ground.fz") / record.last("top.fz"), 1.0, 1e-6);
}

#[test]
fn a_paddle_on_a_moving_support_returns_a_ball_by_newtons_law() {
    for (theta, restitution) in [(1.0, 0.8), (0.5, 0.5)] {
        let model = space(0.01, 0.2).theta(theta).restitution(restitution).body(cube("steel", 0.1).velocity(Z));
        let model = probed(model, "ball", ball("ball", 0.05, 2.0).position([0.01, 0.02, 0.223]));
        let record = run(held(model, "arm", plane(2, 0.0), |arm| arm.displacement(["0", "0", "t"])), "arm.fz pz");
        near(record.last("ball.vz"), 1.0 + restitution, 1e-3);
        near(0.01 * record.all("arm.fz").iter().sum::<f64>(), record.change("pz"), 1e-6);
    }
}
