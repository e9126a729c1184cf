//! Drives, couplings, trajectories and controllers.

use crate::joints::{ORIGIN, rod, with_joint};
use crate::scene::*;
use flexcone::{
    Assembly, AssemblyInstance, Body, Coupling, Drive, Error, Joint, Load, ModelBuilder, Probe, Shape, Simulation,
};

/// A wheel of unit inertia on the joint `j`.
fn wheel(model: ModelBuilder, edit: impl FnOnce(Joint) -> Joint) -> ModelBuilder {
    with_joint(probed(model, "b", ball("b", 1.0, 2.5)), "revolute", ["world", "b"], |joint| {
        edit(joint.at(ORIGIN).axis(Z))
    })
}

fn failure(model: ModelBuilder) -> String {
    let mut simulation = Simulation::new(&model.build().unwrap()).unwrap();
    while !simulation.is_finished() {
        if let Err(error) = simulation.step() {
            assert!(matches!(error, Error::Numerics(_)));
            return error.to_string();
        }
    }
    panic!("the run ended");
}

#[test]
fn the_three_kinds_of_drive_give_the_same_motion_and_torque_over_many_turns() {
    for drive in [Drive::position("3 * t^2"), Drive::velocity("6 * t"), Drive::force(6.0)] {
        let record = run(wheel(space(0.01, 3.0).theta(0.5), |joint| joint.drive(drive)), "j.q j.mz b.wz");
        near(record.last("j.q"), 27.0, 1e-6);
        near(record.last("b.wz"), 18.0, 1e-5);
        record.all("j.mz")[1..].iter().for_each(|&torque| near(torque, 6.0, 1e-3));
    }
}

#[test]
fn a_sudden_drive_leaves_no_ringing_and_a_capped_one_falls_behind() {
    let sudden = run(wheel(space(0.01, 0.1).theta(0.5), |joint| joint.drive(Drive::velocity(2.0))), "b.wz");
    sudden.all("b.wz")[1..].iter().for_each(|&rate| near(rate, 2.0, 1e-7));
    let capped = run(wheel(space(0.01, 1.0), |joint| joint.drive(Drive::velocity(2.0).max_force(4.0))), "b.wz j.mz");
    near(capped.all("b.wz")[25], 1.0, 1e-5);
    near(capped.highest("j.mz"), 4.0, 1e-4);
    near(capped.last("b.wz"), 2.0, 1e-6);
    let stalled = wheel(space(0.01, 1.0), |joint| joint.limits(-1.0, 0.2).drive(Drive::position("t").max_force(4.0)));
    near(run(stalled, "j.q").last("j.q"), 0.2, 1e-7);
}

#[test]
fn a_rack_adds_its_mass_to_the_inertia_of_its_pinion() {
    let model = wheel(space(0.01, 1.0).theta(0.5), |joint| joint.drive(Drive::force(3.0)))
        .body(ball("rack", 0.1, 8.0).position([0.0, 5.0, 0.0]))
        .joint(Joint::new("slide", "prismatic", "world", "rack").at([0.0, 5.0, 0.0]).axis(X))
        .coupling(Coupling::new("teeth", "j", "slide", -0.5))
        .probe(Probe::joint("slide", "slide"));
    let record = run(model, "j.q slide.q");
    near(record.last("j.q"), 0.5, 1e-7);
    near(record.last("slide.q"), -0.25, 1e-7);
}

#[test]
fn a_trajectory_moves_a_body_within_one_that_turns() {
    for theta in [0.5, 1.0] {
        let model = probed(
            wheel(space(0.01, 1.0).theta(theta).tolerance(1e-8), |joint| joint.drive(Drive::position("t^2"))),
            "c",
            rod("c", 0.1, 1.0).position([2.0, 0.0, 0.0]),
        );
        let path = Joint::new("path", "trajectory", "b", "c")
            .at([2.0, 0.0, 0.0])
            .displacement(["t^2", "0", "0"])
            .rotation(["0", "0", "2 * t^2"]);
        let record = run(model.joint(path), "c.x c.y c.wz c.vx");
        near(record.last("c.x"), 3.0 * 1_f64.cos(), 1e-7);
        near(record.last("c.y"), 3.0 * 1_f64.sin(), 1e-7);
        near(record.last("c.wz"), 6.0, if theta == 0.5 { 1e-4 } else { 0.031 });
        near(record.last("c.vx"), 2.0 * 1_f64.cos() - 6.0 * 1_f64.sin(), if theta == 0.5 { 1e-3 } else { 0.1 });
    }
}

#[test]
fn a_shaken_table_carries_a_block_until_friction_gives_way() {
    for (theta, acceleration, wanted) in [(1.0, 3.0, 3.0), (1.0, 8.0, 0.5 * G), (0.5, 3.0, 3.0), (0.5, 8.0, 0.5 * G)] {
        let table = Joint::new("table", "trajectory", "world", "ground").at(ORIGIN);
        let table = table.displacement([format!("{acceleration} / 2 * t^2").as_str(), "0", "0"]);
        let body = block("b", Kind::Rigid, [0.2, 0.2, 0.05], [1; 3]).position([0.0, 0.0, 0.025]);
        let record = run(probed(earth(0.01, 1.0).theta(theta).friction(0.5).joint(table), "b", body), "b.vx ground.x");
        near(record.last("b.vx") - record.all("b.vx")[50], 0.5 * wanted, 1e-4);
        near(record.last("ground.x"), acceleration / 2.0, 1e-12);
    }
}

#[test]
fn a_fixed_piston_and_a_turning_paddle_do_not_pass_through_a_ball() {
    let piston = Body::rigid("piston", Shape::cuboid([0.01, 1.0, 1.0])).fixed();
    let stroke = || Joint::new("stroke", "trajectory", "world", "piston").at([0.0, -1.0, 0.0]);
    let scene = |joint| {
        probed(space(0.05, 0.1).body(piston.clone()).joint(joint), "b", ball("b", 0.01, 1.0).position([0.3, 0.0, 0.0]))
    };
    let record = run(scene(stroke().displacement(["20 * t", "0", "0"])), "b.x b.vx");
    near(record.last("b.x"), 2.015, 1e-5);
    near(record.last("b.vx"), 20.0, 1e-3);
    below(5.0, run(scene(stroke().rotation(["0", "0", "-8 * t"])), "b.vx").last("b.vx"));
}

#[test]
fn contradictions_stop_the_run_and_are_named() {
    let second = Joint::new("twin", "revolute", "world", "b")
        .at([0.0, 0.0, 0.5])
        .axis(Z)
        .drive(Drive::velocity("1 + max(t - 0.5, 0)"));
    let message = failure(wheel(space(0.01, 1.0), |joint| joint.drive(Drive::position("t"))).joint(second));
    assert!(message.contains("t = 0.5 ") && message.contains("contradict each other: `j`, `twin`"), "{message}");
    let message = failure(wheel(space(0.01, 1.0), |joint| joint.limits(-1.0, 0.205).drive(Drive::position("t"))));
    assert!(message.contains("t = 0.2 ") && message.contains("`j`") && message.contains("max_force"), "{message}");
    // A slider on a rod of length 1 cannot leave its circle.
    let tether = Joint::new("tether", "distance", "world", "b").at([-0.6, -0.8, 0.0]).second_at(ORIGIN);
    let model = space(0.01, 1.0).body(ball("b", 0.1, 1.0)).body(ball("cart", 0.1, 1.0).position(Z)).joint(tether);
    let model = model.joint(Joint::new("across", "prismatic", "cart", "b").at(ORIGIN).axis(Y));
    let message =
        failure(with_joint(model, "prismatic", ["world", "cart"], |j| j.at(Z).axis(X).drive(Drive::position("t"))));
    assert!(message.contains("`tether`") && (message.contains("t = 0.4") || message.contains("t = 0.39")), "{message}");
}

#[test]
fn drives_and_loads_can_be_changed_between_steps() {
    let mut simulation = Simulation::new(&wheel(space(0.1, 1.0), |joint| joint).build().unwrap()).unwrap();
    let step = |simulation: &mut Simulation| {
        assert!(simulation.step().unwrap().converged());
        ["j.q", "b.wz"].map(|column| simulation.value(column).unwrap())
    };
    simulation.set_drive("j", Some(Drive::position(0.1))).unwrap();
    near(step(&mut simulation)[0], 0.1, 1e-9);
    simulation.set_drive("j", None).unwrap();
    near(step(&mut simulation)[0], 0.2, 1e-9);
    simulation.set_loads(&[Load::torque("b", [0.0, 0.0, 10.0])]).unwrap();
    near(step(&mut simulation)[1], 2.0, 1e-9);
    assert!(simulation.set_drive("k", None).unwrap_err().to_string().contains("no joint `k`"));
    assert!(
        simulation.set_loads(&[Load::torque("c", Z)]).is_err()
            && simulation.set_drive("j", Some(Drive::force("1 +"))).is_err()
    );
    near(step(&mut simulation)[1], 3.0, 1e-9);
}

#[test]
fn the_copies_of_an_assembly_move_alike_in_their_own_axes() {
    let pendulum = Assembly::new()
        .body(rod("upper", 0.5, 1.0).position([0.25, 0.0, 0.0]))
        .body(rod("lower", 0.5, 1.0).position([0.75, 0.0, 0.0]))
        .joint(Joint::new("top", "revolute", "world", "upper").at(ORIGIN).axis(Y))
        .joint(Joint::new("knee", "revolute", "upper", "lower").at([0.5, 0.0, 0.0]).axis(Y));
    let model = space(0.01, 0.5)
        .gravity([0.0, 0.0, -G])
        .assembly("pendulum", pendulum)
        .instance(AssemblyInstance::new("one", "pendulum"))
        .instance(
            AssemblyInstance::new("row", "pendulum")
                .position([5.0, 0.0, 0.0])
                .rotation(Z, 90.0)
                .repeat(3, [3.0, 0.0, 0.0]),
        )
        .probe(Probe::body("a", "one.lower"))
        .probe(Probe::body("b", "row[2].lower"));
    let record = run(model, "a.x a.z b.x b.y b.z");
    below(record.last("a.z"), -0.5);
    [("b.x", 11.0), ("b.y", record.last("a.x")), ("b.z", record.last("a.z"))]
        .iter()
        .for_each(|(column, wanted)| near(record.last(column), *wanted, 1e-7));
}
