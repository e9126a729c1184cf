//! Loads that change with time, and loads on the faces of free solids.

use crate::scene::*;
use flexcone::{Body, Function, Load, Material, Mesh, Probe, Region, Simulation};

#[test]
fn formulas_and_tables_give_their_impulse() {
    let force = ["6 * t".into(), Function::table(&[[0.2, 0.0], [0.4, 10.0], [0.6, 0.0]]), 4.0.into()];
    let model = probed(space(0.01, 1.0).theta(0.5), "ball", ball("ball", 0.1, 2.0));
    let record = run(model.load(Load::force("ball", force)), "");
    for (column, impulse) in [("px", 3.0), ("py", 2.0), ("pz", 4.0)] {
        near(record.last(column), impulse, 1e-12);
    }
}

#[test]
fn a_formula_that_stops_being_finite_stops_the_run_and_is_named() {
    let model = space(0.5, 2.0).body(ball("ball", 0.1, 2.0)).load(Load::force("ball", ["0", "sqrt(0.7 - t)", "0"]));
    let mut simulation = Simulation::new(&model.build().unwrap()).unwrap();
    assert!(simulation.step().is_ok());
    let message = simulation.step().unwrap_err().to_string();
    assert!(message.contains("`load.0.force.1` is NaN at t = 0.7"), "{message}");
}

#[test]
fn a_pressure_all_round_shrinks_a_slender_free_bar_and_neither_moves_nor_buckles_it() {
    let bar = Body::solid("bar", Mesh::cuboid([1.0, 0.02, 0.02], [10, 1, 1]).order(2), "part")
        .rotation([1.0, 2.0, 3.0], 40.0);
    let model = space(0.5, 2.0).material("part", Material::new(1000.0).elastic(1e7, 0.3).neo_hookean()).body(bar);
    let model = model.probe(Probe::body("middle", "bar").at([0.0; 3]));
    let record = run(model.load(Load::pressure("bar", Region::within([-1.0; 3], [1.0; 3]), 1e6)), "");
    ["middle.sxx", "middle.syy", "middle.szz"].iter().for_each(|column| near(record.last(column), -1e6, 100.0));
    ["px", "py", "pz", "lx", "ly", "lz"].iter().for_each(|column| near(record.last(column), 0.0, 1e-9));
}

#[test]
fn a_pressure_on_one_face_of_a_spinning_block_turns_with_it() {
    let block = block("block", Kind::Steel, [0.1; 3], [2; 3]).angular_velocity([0.0, 0.0, std::f64::consts::PI]);
    let model = probed(space(0.01, 1.0).theta(0.5), "block", block);
    let record = run(model.load(Load::pressure("block", plane(0, -0.05), 100.0)), "");
    near(record.last("px"), 0.0, 1e-4);
    near(record.last("py"), 2.0 / std::f64::consts::PI, 2e-4);
}

#[test]
fn quadratic_blocks_whose_meshes_do_not_match_pass_on_a_pressure_and_show_it() {
    let foam = |name: &str, cells, z| {
        Body::solid(name, Mesh::cuboid([0.1; 3], [cells; 3]).order(2), "foam").position([0.0, 0.0, z])
    };
    let model = earth(0.05, 0.3).gravity([0.0; 3]).material("foam", Material::new(100.0).elastic(1e6, 0.0));
    let model = model.friction(0.5).body(foam("lower", 3, 0.05)).body(foam("upper", 2, 0.15));
    let model = model.probe(Probe::body("middle", "lower").at([0.0, 0.0, 0.05]));
    let record = run(model.load(Load::force("upper", [0.0, 0.0, -100.0]).region(plane(2, 0.2))), "");
    near(record.last("middle.szz"), -1e4, 10.0);
    for node in record.simulation.body("lower").unwrap().nodes() {
        let touching = node.position[2] < 1e-3 || node.position[2] > 0.098;
        near(node.contact_pressure, if touching { 1e4 } else { 0.0 }, 10.0);
    }
}
