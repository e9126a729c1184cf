//! Coulomb's law, and its relaxation.

use crate::scene::*;
use flexcone::{Body, ContactPair, ContactState, ModelBuilder, Shape};

fn sliding_sphere() -> ModelBuilder {
    probed(
        earth(0.01, 1.0).friction(0.2).tolerance(1e-9),
        "ball",
        ball("ball", 1.0, 1.0).position(Z).velocity([2.0, 0.0, 0.0]),
    )
}

#[test]
fn a_sphere_slides_then_rolls_at_five_sevenths_of_its_speed() {
    let record = run(sliding_sphere(), "ball.z ball.vx ball.fz");
    near(record.at("ball.fz", 0.01), G, 1e-6);
    near(record.at("ball.vx", 0.2), 2.0 - 0.2 * G * 0.2, 1e-6);
    near(record.last("ball.vx"), 10.0 / 7.0, 1e-6);
    near(record.last("ball.wy"), 10.0 / 7.0, 1e-6);
    below(record.spread("ball.z"), 1e-8);
    assert!(record.simulation.contacts().map(|contact| contact.state).eq([ContactState::Stick]));
}

#[test]
fn under_the_relaxed_law_the_sphere_takes_off() {
    let impulse = (0.01 * G + 0.2 * 2.0) / (1.0 + 3.5 * 0.2 * 0.2);
    near(run(sliding_sphere().theta(1.0).law("relaxed"), "ball.vz").at("ball.vz", 0.01), impulse - 0.01 * G, 1e-6);
}

/// A flat block on a slope that falls 30 degrees off the x axis.
fn slope(kind: Kind, width: f64, degrees: f64, end: f64) -> ModelBuilder {
    let ((down, normal), (y, x)) = (degrees.to_radians().sin_cos(), 30_f64.to_radians().sin_cos());
    let body = block("block", kind, [width, width, width / 4.0], [4, 4, 1]).position([0.0, 0.0, width / 8.0]);
    probed(earth(0.01, end).friction(0.5).gravity([G * down * x, G * down * y, -G * normal]), "block", body)
}

#[test]
fn a_block_inside_the_friction_cone_does_not_creep() {
    for kind in [Kind::Rigid, Kind::Steel] {
        let record = run(slope(kind, 0.2, 26.0, 5.0).tolerance(1e-8), "block.x block.y");
        below(record.spread("block.x") + record.spread("block.y"), 1e-7);
    }
}

#[test]
fn a_block_of_any_size_slides_straight_down_without_lifting() {
    let speed = G * (28_f64.to_radians().sin() - 0.5 * 28_f64.to_radians().cos());
    for (kind, width, theta) in [
        (Kind::Rigid, 0.2, 1.0),
        (Kind::Rigid, 0.2, 0.5),
        (Kind::Steel, 0.2, 1.0),
        (Kind::Steel, 0.001, 1.0),
        (Kind::Steel, 5.0, 1.0),
    ] {
        let record = run(slope(kind, width, 28.0, 1.0).theta(theta), "block.z");
        near(record.last("block.vx"), speed * 0.75_f64.sqrt(), 3e-4);
        near(record.last("block.vy"), speed * 0.5, 3e-4);
        below(record.highest("block.z") - record.first("block.z"), 5e-6 * width);
        assert!(record.simulation.contacts().all(|contact| contact.state != ContactState::Stick));
    }
}

#[test]
fn a_block_slides_over_seams_and_facets_without_a_bump() {
    for floor in [Kind::Rigid, Kind::Steel] {
        for slider in [Kind::Rigid, Kind::Steel] {
            let tiles =
                block("tile", floor, [0.2, 0.3, 0.1], [3, 4, 1]).position([0.0, 0.0, 0.05]).repeat(3, [0.2, 0.0, 0.0]);
            let body =
                block("box", slider, [0.07, 0.07, 0.03], [2, 2, 1]).position([0.0, 0.0, 0.115]).rotation(Z, 20.0);
            let model =
                earth(0.01, 0.4).friction(1.0).body(tiles).pair(ContactPair::bodies("box", "tile").friction(0.1));
            let record = run(probed(model, "box", body.velocity([1.2, 0.0, 0.0])), "box.z");
            near(record.last("box.vx"), 1.2 - 0.1 * G * 0.4, 1e-3);
            below(record.spread("box.z"), 2e-6);
        }
    }
}

#[test]
fn a_pair_of_bodies_overrides_a_pair_of_materials() {
    let floor = Body::rigid("floor", Shape::plane(Z)).fixed().material("rubber");
    let boxes =
        block("box", Kind::Rigid, [0.1; 3], [1; 3]).position([0.0, 0.0, 0.05]).velocity([2.0, 0.0, 0.0]).repeat(2, Y);
    let model = space(0.01, 0.2).gravity([0.0, 0.0, -G]).friction(0.9).body(floor).body(boxes);
    let model = model
        .pair(ContactPair::bodies("floor", "box[1]").friction(0.1))
        .pair(ContactPair::materials("steel", "rubber").friction(0.3));
    let record = run(model, "");
    for (name, friction) in [("box[0]", 0.3), ("box[1]", 0.1)] {
        near(record.simulation.body(name).unwrap().velocity()[0], 2.0 - friction * G * 0.2, 1e-5);
    }
}

#[test]
fn a_sphere_rolls_off_a_sphere_at_the_classical_angle() {
    // With no slip, it leaves at cos φ = 10/17.
    let dome = Body::rigid("dome", Shape::sphere(0.9)).fixed();
    let model = space(0.001, 2.6).gravity([0.0, 0.0, -G]).friction(1e3).body(dome);
    let record =
        run(probed(model, "ball", ball("ball", 0.1, 1.0).position([0.01, 0.0, 0.9999_f64.sqrt()])), "ball.z ball.fz");
    let last_touch = record.all("ball.fz").iter().rposition(|&force| force != 0.0).unwrap();
    near(record.all("ball.z")[last_touch], 10.0 / 17.0, 0.01);
}
