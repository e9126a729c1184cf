//! Long steps give the static answer, however nonlinear.

use crate::scene::*;
use flexcone::{Body, Load, Material, Mesh, Model, Probe, Region, Simulation};
use std::f64::consts::PI;

fn steel(poisson: f64) -> Material {
    Material::new(7850.0).elastic(2e11, poisson)
}

/// A unit cube of rubber on three planes of symmetry, with the probe `corner`.
fn rubber_cube(model: flexcone::ModelBuilder, order: usize) -> flexcone::ModelBuilder {
    let cube = Body::solid("part", Mesh::cuboid([1.0; 3], [2; 3]).order(order), "part").position([0.5; 3]);
    let model = model.material("part", Material::new(1000.0).elastic(1e6, 0.45).neo_hookean()).body(cube);
    let model = model.probe(Probe::body("corner", "part").at([1.0; 3]));
    (0..3).fold(model, |model, axis| {
        let name = &"xyz"[axis..=axis];
        held(model, name, plane(axis, 0.0), |support| support.axes(name))
    })
}

/// The sideways stretch and the Cauchy stress of that rubber, stretched along one axis and free along the others.
fn uniaxial(stretch: f64) -> (f64, f64) {
    let (mu, lambda) = (1e6 / 2.9, 0.45e6 / (1.45 * 0.1));
    let stress = |own: f64, side: f64| {
        (mu * (own * own - 1.0) + lambda * (stretch * side * side).ln()) / (stretch * side * side)
    };
    let (low, _) = (0..60).fold((0.1, 5.0), |(low, high), _| {
        let middle = (low + high) / 2.0;
        if stress(middle, middle) < 0.0 { (middle, high) } else { (low, middle) }
    });
    (low, stress(stretch, low))
}

#[test]
fn a_cantilever_has_the_deflection_stress_and_reaction_of_beam_theory() {
    let model = cantilever(space(100.0, 100.0), steel(0.0), [1.0, 0.05, 0.05], [10, 1, 1]);
    let model = model.probe(Probe::body("fibre", "part").at([0.5, 0.0, 0.025]));
    let record = run(model.load(Load::force("part", [0.0, 0.0, -100.0]).region(plane(0, 1.0))), "");
    near(record.last("tip.z") / -3.2e-4, 1.0, 0.005);
    near(record.last("fibre.sxx") / 2.4e6, 1.0, 0.01);
    near(record.last("wall.fz"), 100.0, 1e-5);
}

#[test]
fn one_step_bends_a_slender_beam_to_the_elastica() {
    // P L² / EI = 2 (Mattiasson, 1981).
    let model = cantilever(space(100.0, 100.0), steel(0.0), [1.0, 0.02, 0.02], [25, 1, 1]);
    let record = run(model.load(Load::force("part", [0.0, 0.0, -16e3 / 3.0]).region(plane(0, 1.0))), "");
    near(record.last("tip.z"), -0.49346, 0.002);
    near(record.last("tip.x"), 0.83936, 0.002);
}

#[test]
fn a_torque_on_its_end_rolls_a_beam_into_a_half_circle() {
    let model = cantilever(space(1.0, 16.0), steel(0.0), [1.0, 0.02, 0.02], [40, 1, 1]);
    let load = Load::torque("part", ["0", "pi * 2e11 * 0.02^4 / 12 * t / 16", "0"]).region(plane(0, 1.0));
    let record = run(model.load(load), "");
    near(record.last("tip.z"), -2.0 / PI, 0.01);
    near(record.last("tip.x"), 0.0, 0.01);
}

#[test]
fn one_step_squeezes_or_stretches_rubber_to_the_closed_form() {
    for (order, stretch) in [(1, 0.4), (2, 0.7), (2, 3.0)] {
        let model = rubber_cube(space(1e3, 1e3), order);
        let model =
            held(model, "press", plane(2, 1.0), |press| press.axes("z").displacement([0.0, 0.0, stretch - 1.0]));
        let (record, (side, stress)) = (run(model, ""), uniaxial(stretch));
        near(record.last("corner.x") / side, 1.0, 1e-4);
        near(record.last("corner.szz") / stress, 1.0, 5e-4);
        near(record.last("press.fz") / (stress * side * side), 1.0, 1e-4);
        near(record.last("z.fz") / record.last("press.fz"), -1.0, 1e-8);
    }
}

#[test]
fn a_pressure_grows_with_the_face_that_it_presses() {
    let (side, stress) = uniaxial(0.8);
    let record = run(rubber_cube(space(1e3, 1e3), 2).load(Load::pressure("part", plane(2, 1.0), -stress)), "");
    near(record.last("corner.z"), 0.8, 1e-4);
    near(record.last("z.fz") / (stress * side * side), -1.0, 2e-4);
}

#[test]
fn a_pressure_turns_with_the_beam_that_it_bends() {
    let model = cantilever(space(100.0, 200.0), steel(0.0), [1.0, 0.02, 0.02], [20, 1, 1]);
    let model = model.probe(Probe::body("edge", "part").at([1.0, 0.0, 0.01]));
    let record = run(model.load(Load::pressure("part", plane(2, 0.01), "4e3 * t")), "");
    // On any curve, the net force of a pressure is that on its chord.
    below(record.last("tip.z"), -0.5);
    near(record.last("wall.fz") / (16e3 * record.last("edge.x")), 1.0, 2e-3);
    near(record.last("wall.fx") / (16e3 * (0.01 - record.last("edge.z"))), 1.0, 2e-3);
}

#[test]
fn a_ball_on_a_plane_has_the_force_and_pressure_of_hertz() {
    let deck = concat!(env!("CARGO_MANIFEST_DIR"), "/inputs/hertz.toml");
    let mut simulation = Simulation::new(&Model::from_deck(deck, &["time.step=2"]).unwrap()).unwrap();
    assert!(simulation.step().unwrap().converged());
    let (modulus, approach) = (2e11 / 0.91, 1e-4_f64);
    near(-4.0 * simulation.value("ground.fz").unwrap() / (4.0 / 3.0 * modulus * approach.powf(1.5)), 1.0, 0.03);
    let pressures: Vec<f64> =
        simulation.body("ball").unwrap().nodes().iter().map(|node| node.contact_pressure).collect();
    near(highest(&pressures) / (2.0 / PI * modulus * approach.sqrt()), 1.0, 0.1);
}

#[test]
fn elements_that_stay_inverted_stop_the_run_and_are_named() {
    // Every node is held. A cube with free ones may tumble through itself, and recover upside down.
    let cube = Body::solid("part", Mesh::cuboid([1.0; 3], [2, 2, 1]), "part").position([0.5; 3]);
    let model = space(1.0, 3.0).material("part", Material::new(1000.0).elastic(1e6, 0.3).neo_hookean()).body(cube);
    let model = held(model, "base", plane(2, 0.0), |base| base);
    let model = held(model, "press", plane(2, 1.0), |press| press.displacement([0.0, 0.0, -1.2]));
    let mut simulation = Simulation::new(&model.build().unwrap()).unwrap();
    assert!(simulation.step().unwrap().inverted().any(|(body, elements)| body == "part" && !elements.is_empty()));
    _ = simulation.step().unwrap();
    let message = simulation.step().unwrap_err().to_string();
    assert!(
        message.contains("these elements of `part` are inverted: ") && message.contains("not recovered"),
        "{message}"
    );
    assert!(simulation.body("part").unwrap().nodes().iter().all(|node| node.von_mises.is_finite()));
}

#[test]
fn elements_that_a_support_inverts_recover_when_it_returns() {
    for (material, cells, depth) in [(Material::new(1000.0), 2, "1.3"), (Material::new(1000.0).neo_hookean(), 1, "1.1")]
    {
        let cube = Body::solid("part", Mesh::cuboid([1.0; 3], [2, 2, cells]), "part");
        let model = space(1.0, 12.0).material("part", material.elastic(1e6, 0.3)).body(cube);
        let (top, push) = ([0.0, 0.0, 0.5], format!("-{depth} * max(0, 1 - abs(t - 4) / 4)"));
        let model = held(model, "base", plane(2, -0.5), |base| base);
        let model = held(model, "press", Region::within(top, top), |press| press.displacement(["0", "0", &push]));
        let (mut simulation, mut inverted) = (Simulation::new(&model.build().unwrap()).unwrap(), 0);
        while !simulation.is_finished() {
            inverted += simulation.step().unwrap().inverted().count();
        }
        assert!(inverted > 0);
        below(simulation.value("elastic").unwrap(), 1e-6);
    }
}
