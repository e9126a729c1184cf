//! Nothing passes through anything, at any step.

use crate::scene::*;
use flexcone::{Body, Shape};

fn projectiles() -> [Body; 4] {
    let cube = |kind| block("shot", kind, [0.02; 3], [2; 3]);
    [ball("shot", 0.01, 0.05), cube(Kind::Rigid), cube(Kind::Steel), cube(Kind::Steel).rotation([1.0, 2.0, 0.0], 35.0)]
}

#[test]
fn a_thin_plate_stops_what_covers_a_thousand_times_its_thickness_in_a_step() {
    for shot in projectiles() {
        let plate = Body::rigid("plate", Shape::cuboid([20.0, 20.0, 0.001])).fixed();
        let model = space(0.01, 0.05).friction(0.3).body(plate);
        let record = run(probed(model, "shot", shot.position([0.1, 0.0, 1.5]).velocity([0.0, 0.0, -100.0])), "shot.z");
        below(0.0105 - 1e-5, record.lowest("shot.z"));
        below(record.highest("energy"), (1.0 + 1e-9) * record.first("energy"));
    }
}

#[test]
fn a_free_solid_sheet_is_carried_along() {
    for shot in projectiles() {
        let model =
            probed(space(0.01, 0.04).friction(0.3), "sheet", block("sheet", Kind::Steel, [0.5, 0.5, 0.002], [4, 4, 1]));
        let record = run(probed(model, "shot", shot.position([0.0, 0.0, 0.45]).velocity([0.0, 0.0, -30.0])), "pz");
        below(record.last("sheet.z"), record.last("shot.z"));
        below(record.last("sheet.vz"), -0.1);
        below(record.spread("pz"), 1e-12);
    }
}

#[test]
fn thin_rods_that_meet_edge_to_edge_do_not_cross() {
    for kind in [Kind::Rigid, Kind::Steel] {
        // No vertex comes near a face: the rods are long single cells, turned to present their edges.
        let model =
            probed(space(0.02, 0.1), "lower", block("lower", kind, [1.0, 0.01, 0.01], [1; 3]).rotation(X, 45.0));
        let upper = block("upper", kind, [0.01, 1.0, 0.01], [1; 3])
            .rotation(Y, 45.0)
            .position([0.0, 0.0, 0.5])
            .velocity([0.0, 0.0, -20.0]);
        let record = run(probed(model, "upper", upper), "");
        below(record.last("lower.z") + 0.009, record.last("upper.z"));
        near(record.last("lower.vz"), -10.0, 0.1);
    }
}

#[test]
fn a_fast_blade_hits_what_lies_between_its_start_and_its_end() {
    let blade = block("blade", Kind::Rigid, [1.0, 0.01, 0.05], [1; 3]).angular_velocity([0.0, 0.0, 60.0]);
    let record =
        run(probed(space(0.05, 0.05).body(blade), "ball", ball("ball", 0.01, 0.001).position([0.0, 0.4, 0.0])), "");
    below(20.0, record.last("ball.vx").hypot(record.last("ball.vy")));
}

#[test]
fn bodies_that_fall_together_land_as_a_stack_in_one_step() {
    for kind in [Kind::Rigid, Kind::Steel] {
        let plates =
            block("plate", kind, [0.2, 0.2, 0.01], [2, 2, 1]).position([0.0, 0.0, 1.0]).repeat(6, [0.002, 0.001, 0.02]);
        let record = run(earth(0.5, 2.0).friction(0.5).body(plates), "");
        for level in 0..6 {
            let plate = record.simulation.body(&format!("plate[{level}]")).unwrap();
            near(plate.position()[2], 0.005 + 0.01 * f64::from(level), 2e-5);
        }
    }
}

#[test]
fn a_loose_tolerance_lets_nothing_sink() {
    let boxes =
        block("box", Kind::Rigid, [0.1, 0.1, 0.01], [1; 3]).position([0.0, 0.0, 0.3]).repeat(5, [0.01, 0.0, 0.05]);
    below(run(earth(0.05, 3.0).friction(0.5).tolerance(0.05).body(boxes), "").highest("penetration"), 5e-5);
}
