//! Shafts in hubs, on curved faces that do not match, against Lamé's solution in plane stress.

use crate::parts::*;
use crate::scene::*;
use flexcone::{Body, ContactPair, ContactState, Drive, Joint, ModelBuilder, Probe, Region, Shape, Support};
use flexcone_support::Vec3;
use std::f64::consts::TAU;

const INTERFERENCE: f64 = 0.02;
/// Between rings from 10 to 20 and from 20 to 40.
const PRESSURE: f64 = YOUNG * INTERFERENCE / 20.0 / (5.0 / 3.0 + 5.0 / 3.0);

/// The shaft's radius exceeds the bore's by `excess`.
fn rings(steps: usize, excess: f64, order: usize) -> ModelBuilder {
    let model =
        statics(steps).body(ring("shaft", [10.0, 20.0 + excess], 40, order)).body(ring("hub", [20.0, 40.0], 28, order));
    model.probe(Probe::bodies("fit", "shaft", "hub"))
}

fn fit() -> ContactPair {
    ContactPair::bodies("shaft", "hub")
}

fn mean_pressure(record: &Record, body: &str, scatter: f64) -> f64 {
    let on = nodes(record, &[body]).into_iter().filter(|(start, _)| (start.xy().norm() - 20.0).abs() < 0.2);
    let pressures: Vec<f64> = on.map(|(_, node)| node.contact_pressure).collect();
    let mean = pressures.iter().sum::<f64>() / pressures.len() as f64;
    pressures.iter().for_each(|pressure| near(*pressure, mean, scatter * mean));
    mean
}

#[test]
fn a_press_fit_has_the_pressure_of_lame_and_throws_nothing() {
    let meshed = rings(2, INTERFERENCE, 2);
    for model in [
        meshed,
        rings(2, 0.0, 2).pair(fit().interference(INTERFERENCE)),
        rings(2, -0.05, 2).pair(fit().interference(INTERFERENCE)),
    ] {
        let record = run(model.friction(0.1), "kinetic");
        ["shaft", "hub"].iter().for_each(|body| near(mean_pressure(&record, body, 0.03), PRESSURE, 0.02 * PRESSURE));
        near(record.last("fit.area"), TAU * 20.0 * 4.0, 4.0);
        below(record.highest("kinetic"), 1e-9 * record.last("elastic"));
        for (start, node) in nodes(&record, &["shaft", "hub"]) {
            below(start.xy().normalize().perp(&Vec3::from(node.displacement).xy()).abs(), 0.05 * INTERFERENCE);
        }
    }
}

/// The facets of these meshes miss the circle by six times the interference.
#[test]
fn a_stated_interference_holds_on_linear_meshes() {
    let record = run(rings(2, 0.0, 1).friction(0.1).pair(fit().interference(INTERFERENCE)), "");
    // Nearly all of the 80 multipliers bear load, and not just the corners of the facets.
    near(record.last("contacts"), 76.0, 4.0);
    near(mean_pressure(&record, "shaft", 1.0), PRESSURE, 0.1 * PRESSURE);
}

#[test]
fn a_rigid_pin_presses_on_the_true_bore() {
    let pin = Body::rigid("pin", Shape::cylinder(20.0 + INTERFERENCE, 30.0)).fixed();
    let model = statics(2).body(pin).body(ring("hub", [20.0, 40.0], 32, 2)).support(rollers("hub", 2, 0.0));
    let expected = YOUNG * INTERFERENCE / 20.0 / (5.0 / 3.0 + 0.3);
    let hold = |model: ModelBuilder, axis: usize| model.support(rollers("hub", axis, 0.0));
    near(mean_pressure(&run([0, 1].into_iter().fold(model, hold), ""), "hub", 0.03), expected, 0.015 * expected);
}

#[test]
fn a_clearance_gives_no_force_and_shows_as_the_gap() {
    for model in [rings(2, -0.002, 2), rings(2, 0.05, 2).pair(fit().clearance(0.002))] {
        let record = run(model, "");
        assert_eq!([record.last("elastic"), record.last("contacts"), record.highest("penetration")], [0.0; 3]);
        let on =
            nodes(&record, &["shaft", "hub"]).into_iter().filter(|(start, _)| (start.xy().norm() - 20.0).abs() < 0.2);
        on.for_each(|(_, node)| near(node.contact_gap, 0.002, 3e-4));
    }
}

#[test]
fn a_shaft_turns_in_its_hub_at_the_torque_of_its_friction() {
    for friction in [0.0, 0.15] {
        let hold = Joint::new("hold", "fixed", "world", "hub").at([0.0, 0.0, 2.0]).region(Region::set("rim"));
        let turn =
            Joint::new("turn", "revolute", "world", "shaft").at([0.0, 0.0, 2.0]).axis(Z).region(Region::set("bore"));
        let model = rings(3, INTERFERENCE, 2)
            .friction(friction)
            .joint(hold)
            .joint(turn.drive(Drive::position("0.02 * max(t - 1, 0)")));
        let record = run(model.probe(Probe::joint("turn", "turn")), "fit.mz turn.mz");
        let unit = PRESSURE * TAU * 20.0 * 20.0 * 4.0;
        for column in ["fit.mz", "turn.mz"] {
            near(record.last(column) / unit, friction, 0.003);
        }
        near(mean_pressure(&record, "shaft", 0.05), PRESSURE, 0.02 * PRESSURE);
        for (_, node) in nodes(&record, &["shaft"]).iter().filter(|(_, node)| node.contact_pressure > 0.0) {
            assert_eq!(node.contact_state, ContactState::Slip);
            near(node.contact_slip, 0.8, 0.02);
        }
    }
}

#[test]
fn mistakes_in_fits_are_explained() {
    let model = || rings(1, 0.0, 1).support(Support::new("all", "hub", everywhere()));
    assert_refused(model().pair(fit().clearance(0.01).interference(0.01)), "keep only one");
    assert_refused(model().pair(fit().clearance(-0.01)), "clearance");
    assert_refused(model().pair(fit().interference(3.0)), "nearer to their true sizes");
    assert_refused(model().pair(ContactPair::materials("steel", "steel").clearance(0.01)), "two `bodies`");
    assert_refused(rings(1, -3.0, 1).pair(fit().clearance(0.01)), "no faces that lie on each other");
    assert_refused(model().probe(Probe::bodies("self", "hub", "hub")), "two different bodies");
}
