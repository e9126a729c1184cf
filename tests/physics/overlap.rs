//! Overlap at the start is measured, and removed with no velocity.

use crate::scene::*;
use flexcone::{Body, Material, Mesh, Shape};

#[test]
fn any_two_bodies_part_without_speed() {
    let make = |name: &str, which: usize| match which {
        0 => ball(name, 0.1, 5.0),
        _ => block(name, [Kind::Rigid, Kind::Steel, Kind::Rubber][which - 1], [0.2; 3], [2; 3]),
    };
    for (first, second) in (0..4).flat_map(|first| (first..4).map(move |second| (first, second))) {
        for depth in [1e-5, 0.02, 0.15] {
            let model = space(0.01, 0.03).friction(0.5).body(make("a", first)).body(make("b", second).position([
                0.0,
                0.0,
                0.2 - depth,
            ]));
            let record = run(model, "");
            near(record.first("penetration"), depth, 1e-6 * depth);
            below(record.at("penetration", 0.01), 1e-7);
            below(record.highest("energy"), 1e-9);
            let [a, b] = ["a", "b"].map(|name| record.simulation.body(name).unwrap().position()[2]);
            near(b - a, 0.2, 1e-3);
        }
    }
}

#[test]
fn a_body_sunk_in_the_ground_comes_up_with_what_stands_on_it() {
    for kind in [Kind::Rigid, Kind::Steel] {
        let model =
            earth(0.01, 0.3).friction(0.5).body(block("box", kind, [0.2; 3], [2; 3]).position([0.0, 0.0, 0.07]));
        let record = run(probed(model, "ball", ball("ball", 0.05, 1.0).position([0.0, 0.0, 0.22])), "ball.z kinetic");
        near(record.first("penetration"), 0.03, 1e-12);
        near(record.highest("ball.z"), 0.25, 1e-5);
        below(record.highest("kinetic"), 1e-6);
    }
}

#[test]
fn a_body_wholly_inside_another_leaves_by_the_nearest_face() {
    let wall = Body::rigid("wall", Shape::cuboid([1.0; 3])).fixed();
    for body in [ball("body", 0.05, 1.0), block("body", Kind::Steel, [0.1; 3], [2; 3])] {
        let record = run(probed(space(0.01, 0.02).body(wall.clone()), "body", body.position([0.1, 0.3, 0.0])), "");
        near(record.first("penetration"), 0.25, 1e-6);
        near(record.last("body.y"), 0.55, 1e-4);
        below(record.highest("energy"), 1e-9);
    }
}

fn vice(body: Body) -> flexcone::ModelBuilder {
    let jaw = |name: &str, side: f64| {
        Body::rigid(name, Shape::plane([-side, 0.0, 0.0])).fixed().position([0.049 * side, 0.0, 0.0])
    };
    probed(space(0.01, 0.2).body(jaw("left", -1.0)).body(body), "right", jaw("right", 1.0))
}

#[test]
fn a_press_fit_squeezes_a_solid() {
    let model = vice(Body::solid("plug", Mesh::cuboid([0.1; 3], [2; 3]), "foam"));
    let record = run(model.material("foam", Material::new(100.0).elastic(1e6, 0.0)), "");
    near(record.last("right.fx"), 1e6 * 0.01 * 0.02, 0.1);
    below(record.last("penetration"), 1e-7);
}

#[test]
fn a_wedged_rigid_body_keeps_its_overlap_and_the_run_goes_on() {
    let record = run(
        probed(
            vice(ball("ball", 0.05, 1.0).velocity(Y)).gravity([-1.0, 0.0, 0.0]),
            "other",
            ball("other", 0.01, 1.0).position(Z),
        ),
        "",
    );
    near(record.last("penetration"), 0.001, 1e-6);
    near(record.simulation.body("ball").unwrap().position()[1], 0.2, 1e-9);
}
