//! The default scheme: its order, its control of the error, and its ledger.

use crate::joints::{ORIGIN, rod};
use crate::scene::*;
use flexcone::{Body, Drive, Function, Joint, Load, Material, Mesh, ModelBuilder, Probe, Shape, Simulation};
use std::f64::consts::TAU;

fn double_pendulum(step: f64) -> ModelBuilder {
    let link = |name, x| Body::rigid(name, Shape::cuboid([0.5, 0.02, 0.02])).mass(1.0).position([x, 0.0, 0.0]);
    probed(space(step, 0.8).gravity([0.0, 0.0, -G]).body(link("upper", 0.25)), "b", link("b", 0.75))
        .joint(Joint::new("shoulder", "revolute", "world", "upper").at(ORIGIN).axis(Y))
        .joint(Joint::new("elbow", "revolute", "upper", "b").at([0.5, 0.0, 0.0]).axis(Y))
}

/// A crank swings a bar that bends by a tenth of its length.
fn flexible_arm(step: f64) -> ModelBuilder {
    let bar = Body::solid("b", Mesh::cuboid([0.5, 0.05, 0.05], [3, 1, 1]).order(2), "soft").position([0.25, 0.0, 0.0]);
    let hinge = Joint::new("hinge", "revolute", "world", "b").at(ORIGIN).axis(Z).region(plane(0, 0.0));
    let model = space(step, 0.8).material("soft", Material::new(1000.0).elastic(2e6, 0.3)).body(bar);
    model.joint(hinge.drive(Drive::position("sin(2 * t)^4"))).probe(Probe::body("b", "b").at([0.5, 0.0, 0.0]))
}

/// A cylinder whose centre of mass is off its axis rolls on the ground.
fn eccentric_wheel(step: f64) -> ModelBuilder {
    let wheel = Body::rigid("b", Shape::cylinder(0.1, 0.05)).mass(1.0).centre_of_mass([0.04, 0.0, 0.0]);
    let wheel = wheel.inertia([0.003, 0.003, 0.005, 0.0, 0.0, 0.0]).rotation(X, 90.0).position([0.0, 0.0, 0.1]);
    probed(earth(step, 0.8).friction(1.0), "b", wheel)
}

fn place(model: ModelBuilder) -> [f64; 3] {
    let record = run(model, "");
    ["b.x", "b.y", "b.z"].map(|column| record.last(column))
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}

/// The loosest accuracy shortens no step, so that the steps are fixed.
#[test]
fn it_is_of_second_order_with_joints_solids_and_rolling() {
    for (name, model) in
        [("joints", double_pendulum as fn(_) -> _), ("solid", flexible_arm), ("rolling", eccentric_wheel)]
    {
        let places = [4e-3, 2e-3, 1e-3].map(|step| place(model(step).accuracy(0.1).tolerance(1e-10)));
        let order = (distance(places[0], places[1]) / distance(places[1], places[2])).log2();
        assert!((1.8..2.3).contains(&order), "{name}: {order}");
    }
}

#[test]
fn the_error_falls_with_the_accuracy() {
    for model in [double_pendulum, eccentric_wheel] {
        let exact = place(model(2e-4).tolerance(1e-10));
        let errors = [1e-2, 1e-3, 1e-4].map(|accuracy| distance(place(model(0.04).accuracy(accuracy)), exact));
        assert!(errors[1] < errors[0] / 4.0 && errors[2] < errors[1] / 4.0 && errors[1] < 3e-3, "{errors:?}");
    }
}

fn oscillator(step: f64, end: f64, rate: f64) -> ModelBuilder {
    let slide = Joint::new("j", "prismatic", "world", "b").at(ORIGIN).axis(X).spring(rate * rate, 0.0, 1.0);
    probed(space(step, end), "b", ball("b", 0.1, 1.0)).joint(slide)
}

#[test]
fn a_motion_of_ten_rows_keeps_its_phase_and_a_far_faster_one_is_damped() {
    let slow = run(oscillator(0.1, 3.0, TAU), "b.x");
    for (time, x) in slow.all("time").iter().zip(slow.all("b.x")) {
        near(*x, 1.0 - (TAU * time).cos(), 1e-3 * (1.0 + TAU * time));
    }
    for rate in [300.0, 1e3, 1e5] {
        let fast = run(oscillator(0.1, 1.0, rate), "b.x");
        below(fast.highest("energy"), fast.first("energy") * (1.0 + 1e-12));
        fast.all("b.x")[3..].iter().for_each(|&x| near(x, 1.0, 1e-3));
    }
}

#[test]
fn a_pulse_between_two_rows_is_not_lost() {
    let table = Function::table(&[[0.0, 0.0], [0.031, 0.0], [0.032, 1e3], [0.033, 0.0]]);
    let formulas = [
        "564.1895835 * exp(-((t - 0.032) / 1e-3)^2)",
        "564189.5835 * exp(-((t - 0.032) / 1e-6)^2)",
        "1e7 * step(t - 0.032) * step(0.0320001 - t)",
        "5e4 * (tanh((t - 0.031995) / 1e-6) - tanh((t - 0.032005) / 1e-6))",
    ];
    for pulse in formulas.map(Function::from).into_iter().chain([table]) {
        let load = Load::force("b", [pulse, 0.0.into(), 0.0.into()]);
        let record = run(probed(space(0.1, 0.3), "b", ball("b", 0.1, 1.0)).load(load), "work");
        near(record.last("b.vx"), 1.0, 1e-5);
        near(record.last("b.x"), 0.3 - 0.032, 1e-5);
        near(record.last("work"), 0.5, 1e-5);
    }
}

#[test]
fn a_narrow_pulse_that_varies_with_place_gives_its_impulse() {
    let bar = block("b", Kind::Steel, [1.0, 0.1, 0.1], [4, 1, 1]);
    let load = Load::force("b", ["7.85e6 * (1 + x) * step(t - 0.0321) * step(0.03211 - t)", "0", "0"]);
    near(run(probed(space(0.1, 0.2), "b", bar).load(load), "").last("b.vx"), 1.0, 1e-3);
}

#[test]
fn a_pulse_wakes_a_body_that_has_been_resting_in_static_steps() {
    let pulse = "max(0, 1 - abs(t - 0.513) / 0.001)";
    let slide = Joint::new("slide", "prismatic", "world", "b").at(ORIGIN).axis(X).spring(1.0, 0.0, 0.0);
    let model = || probed(space(0.01, 1.0), "b", ball("b", 0.1, 1e-2));
    let by_load = model().joint(slide.clone()).load(Load::force("b", [pulse, "0", "0"]));
    for model in [by_load, model().joint(slide.drive(Drive::force(pulse)))] {
        // An impulse of 1e-3 gives the amplitude J/(mω).
        near(run(model, "b.x").highest("b.x"), 0.01, 2e-5);
    }
}

#[test]
fn a_shaking_that_is_too_fast_for_the_history_still_moves_a_block_down_a_slope() {
    let drift = |step: f64| {
        let table = Body::rigid("table", Shape::cuboid([1.0, 1.0, 0.1])).mass(10.0).position([0.0, 0.0, -0.05]);
        let block = Body::rigid("b", Shape::cuboid([0.1, 0.1, 0.02])).mass(1.0).position([0.0, 0.0, 0.01]);
        let rail = Joint::new("rail", "prismatic", "world", "table").at(ORIGIN).axis(X);
        let model = probed(space(step, 0.4).gravity([0.5, 0.0, -G]).friction(0.3).body(table), "b", block);
        run(model.joint(rail.drive(Drive::position("1e-4 * (1 - cos(100 * pi * t))"))), "b.x").last("b.x")
    };
    // In a step of two periods the table ends where it began.
    let resolved = drift(2e-4);
    [0.01, 0.04].into_iter().for_each(|step| near(drift(step), resolved, 0.01 * resolved));
}

#[test]
fn a_bump_of_the_ground_between_two_rows_throws_a_ball() {
    let table = Body::rigid("table", Shape::cuboid([1.0, 1.0, 0.1])).mass(10.0).position([0.0, 0.0, -0.05]);
    let rail = Joint::new("rail", "prismatic", "world", "table").at(ORIGIN).axis(Z);
    for bump in ["0.01 * exp(-((t - 0.15) / 0.01)^2)", "1e-5 * exp(-((t - 0.1234) / 1e-5)^2)"] {
        let model = space(0.1, 0.2).body(table.clone()).joint(rail.clone().drive(Drive::position(bump)));
        let record = run(probed(model, "b", ball("b", 0.1, 1.0).position([0.0, 0.0, 0.1])), "");
        // It keeps the table's highest speed.
        near(record.last("b.vz"), (2.0 / 1_f64.exp()).sqrt(), 5e-3);
    }
}

#[test]
fn a_load_that_is_gone_by_the_first_row_still_gives_its_impulse() {
    for pulse in ["step(0.02 - t)".into(), Function::table(&[[0.0, 1.0], [0.04, 0.0]])] {
        let slide = Joint::new("slide", "prismatic", "world", "b").at(ORIGIN).axis(X).spring(1.0, 0.0, 0.0);
        let model = probed(space(0.1, 2.0), "b", ball("b", 0.1, 1.0)).joint(slide);
        near(run(model.load(Load::force("b", [pulse, 0.0.into(), 0.0.into()])), "b.x").highest("b.x"), 0.02, 1e-4);
    }
}

#[test]
fn an_unbalanced_rotor_keeps_its_speed_at_ten_turns_in_a_step() {
    let rotor =
        ball("b", 0.05, 1.0).position([0.1, 0.0, 0.0]).velocity([0.0, 31.4, 0.0]).angular_velocity([0.0, 0.0, 314.0]);
    let model = space(0.2, 0.4).body(rotor).joint(Joint::new("pin", "revolute", "world", "b").at(ORIGIN).axis(Z));
    let record = run(model.probe(Probe::joint("pin", "pin")), "");
    near(record.last("pin.rate"), 314.0, 0.1);
    near(record.last("pin.q"), 0.4 * 314.0, 0.3);
}

#[test]
fn an_impact_is_located_within_its_step() {
    let model = probed(earth(0.1, 0.7).restitution(0.8), "b", ball("b", 0.1, 1.0).position([0.0, 0.0, 1.1]));
    let (landing, record) = ((2.0 / G).sqrt(), run(model, "dissipated"));
    let flight = 0.7 - landing;
    near(record.last("b.z"), 0.1 + 0.8 * G * landing * flight - G * flight * flight / 2.0, 5e-4);
    near(record.last("dissipated"), 0.36 * G, 1e-6);
}

#[test]
fn the_ledger_has_the_work_of_a_load_and_the_heat_of_friction() {
    let block = block("b", Kind::Rigid, [0.2; 3], [1; 3]).position([0.0, 0.0, 0.1]);
    let (weight, model) = (7850.0 * 0.008 * G, probed(earth(0.05, 1.0).friction(0.2), "b", block));
    let record = run(model.load(Load::force("b", [0.3 * weight, 0.0, 0.0])), "energy_error");
    near(record.last("b.x"), 0.05 * G, 1e-6);
    near(record.last("work"), 0.3 * weight * 0.05 * G, 1e-3);
    near(record.last("dissipated"), 0.2 * weight * 0.05 * G, 1e-3);
    below(record.spread("energy_error"), 1e-3);
}

#[test]
fn a_pendulum_keeps_its_energy_over_many_swings() {
    let model = probed(space(0.05, 30.0).gravity([0.0, 0.0, -G]), "b", rod("b", 1.0, 2.0).position([0.5, 0.0, 0.0]));
    let record = run(model.joint(Joint::new("j", "revolute", "world", "b").at(ORIGIN).axis(Y)), "kinetic dissipated");
    below(record.spread("energy"), 2e-3 * record.highest("kinetic"));
    near(record.last("dissipated"), 0.0, 1e-4 * record.highest("kinetic"));
}

#[test]
fn a_wheel_that_rolls_dissipates_nothing() {
    let record = run(eccentric_wheel(0.02), "kinetic dissipated");
    below(record.last("dissipated"), 1e-5 * record.highest("kinetic"));
}

/// It has a period of 14 rows, on a frame that is 3e5 times as heavy and is slowly loaded, or on a flywheel.
#[test]
fn a_light_pendulum_on_a_heavy_body_swings_as_it_does_alone() {
    let swing = |carrier: ModelBuilder, hinge: Joint| {
        let bob = ball("bob", 1e-3, 1e-3).position([1.002, 0.0, -0.02]);
        let model = carrier.body(bob).joint(hinge.at([1.0, 0.0, 0.0]).axis(Y)).probe(Probe::joint("hinge", "hinge"));
        run(model, "hinge.q").all("hinge.q").to_vec()
    };
    let (empty, hinge) = (|| space(0.02, 1.0).gravity([0.0, 0.0, -G]), |on| Joint::new("hinge", "revolute", on, "bob"));
    let alone = swing(empty().accuracy(1e-5), hinge("world"));
    let frame = cantilever(empty(), Material::new(7850.0).elastic(2e11, 0.3), [1.0, 0.2, 0.2], [4, 1, 1]);
    let frame = frame.load(Load::force("part", ["0", "0", "-1e4 * t"]).region(plane(0, 1.0)));
    let wheel = ball("wheel", 1.0, 1e5).position([1.0, 0.0, 1.5]).angular_velocity([0.0, 0.0, 0.1]);
    let wheel = empty().body(wheel).joint(Joint::new("axle", "revolute", "world", "wheel").at([1.0, 0.0, 1.5]).axis(Z));
    for carried in [swing(frame, hinge("part").region(plane(0, 1.0))), swing(wheel, hinge("wheel"))] {
        // The accuracy, for each of 22 radians of an amplitude of 0.1.
        carried.iter().zip(&alone).for_each(|(&found, &expected)| near(found, expected, 1e-3 * 22.0 * 0.1));
    }
}

#[test]
fn a_distant_swing_that_divides_the_step_changes_no_static_force() {
    let beam = cantilever(space(1.0, 2.0), Material::new(7850.0).elastic(2e11, 0.3), [0.1, 0.01, 0.01], [4, 1, 1]);
    let beam = beam.load(Load::force("part", ["0", "0", "-10 * t"]).region(plane(0, 0.1)));
    let wheel = ball("wheel", 0.1, 1.0).position([0.0, 5.0, 0.0]);
    let axle = Joint::new("axle", "revolute", "world", "wheel").at([0.0, 5.0, 0.0]).axis(Z).spring(1e-3, 0.0, 1.0);
    near(run(beam.body(wheel).joint(axle), "").last("wall.fz"), 20.0, 1e-4);
}

#[test]
fn contacts_and_bodies_give_the_forces_of_the_same_interval() {
    let model = earth(0.1, 1.0).restitution(0.5).body(ball("b", 0.1, 1.0).position([0.0, 0.0, 0.3]));
    let (mut simulation, mut divided) = (Simulation::new(&model.build().unwrap()).unwrap(), 0);
    while !simulation.is_finished() {
        divided += usize::from(simulation.step().unwrap().substeps() > 1);
        let sum: f64 = simulation.contacts().map(|contact| contact.force[2]).sum();
        near(sum, simulation.body("b").unwrap().contact_force()[2], 1e-9);
    }
    assert!(divided >= 3);
}

#[test]
fn a_standing_cylinder_rests_up_to_its_toppling_load() {
    for degrees in [4.0, 15.0, 41.0_f64] {
        let pushed = |share: f64| {
            let (sine, cosine) = degrees.to_radians().sin_cos();
            let cylinder = Body::rigid("b", Shape::cylinder(0.1, 0.4)).mass(1.0).position([0.0, 0.0, 0.2]);
            let load = Load::force("b", [cosine, sine, 0.0].map(|part| part * share * G / 2.0));
            run(probed(earth(0.01, 1.0).friction(1.0), "b", cylinder).load(load), "kinetic")
        };
        let (standing, toppling) = (pushed(0.997), pushed(1.003));
        below(standing.last("b.x").hypot(standing.last("b.y")), 1e-6);
        below(standing.highest("kinetic"), 1e-10);
        below(1e-2, toppling.last("b.x").hypot(toppling.last("b.y")));
    }
}

#[test]
fn the_library_hears_the_warnings() {
    let model = earth(0.01, 1.0).body(ball("b", 0.1, 1.0).position([0.0, 0.0, 0.09]));
    let mut simulation = Simulation::new(&model.build().unwrap()).unwrap();
    assert!(simulation.step().unwrap().warnings().any(|line| line.contains("`ground` and `b` overlap by 1.000e-2")));
    assert_eq!(simulation.step().unwrap().warnings().count(), 0);
}
