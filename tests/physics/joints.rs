//! Joints against closed forms and conservation laws.

use crate::scene::*;
use flexcone::{Body, Drive, Joint, Material, Mesh, ModelBuilder, Probe, Region, Shape, Simulation, Support};
use std::f64::consts::PI;

pub const ORIGIN: [f64; 3] = [0.0; 3];

/// Adds a joint and a probe of the name `j`.
pub fn with_joint(
    model: ModelBuilder,
    kind: &str,
    bodies: [&str; 2],
    edit: impl FnOnce(Joint) -> Joint,
) -> ModelBuilder {
    model.joint(edit(Joint::new("j", kind, bodies[0], bodies[1]))).probe(Probe::joint("j", "j"))
}

pub fn rod(name: &str, length: f64, mass: f64) -> Body {
    Body::rigid(name, Shape::cuboid([length, 0.02, 0.02])).mass(mass)
}

fn falling(step: f64, end: f64) -> ModelBuilder {
    space(step, end).gravity([0.0, 0.0, -G])
}

#[test]
fn each_kind_of_joint_leaves_exactly_its_own_freedoms() {
    // The bits are vx, vy, vz, wx, wy, wz, with the axis along x.
    for (kind, free) in [
        ("fixed", "000000"),
        ("revolute", "000100"),
        ("prismatic", "100000"),
        ("cylindrical", "100100"),
        ("spherical", "000111"),
        ("universal", "000011"),
        ("planar", "011100"),
        ("distance", "011111"),
    ] {
        let body = ball("b", 0.1, 2.0).velocity([1.0; 3]).angular_velocity([1.0; 3]);
        let place =
            |joint: Joint| if kind == "distance" { joint.at(X).second_at(ORIGIN) } else { joint.at(ORIGIN).axis(X) };
        let columns = "b.vx b.vy b.vz b.wx b.wy b.wz";
        let record = run(with_joint(probed(space(1e-5, 1e-5), "b", body), kind, ["world", "b"], place), columns);
        columns
            .split(' ')
            .zip(free.chars())
            .for_each(|(column, bit)| near(record.last(column), f64::from(bit == '1'), 1e-4));
    }
}

#[test]
fn a_pendulum_keeps_its_energy_and_its_pin_at_large_steps() {
    for (theta, step, energy) in [(0.5, 0.005, 2e-3), (1.0, 0.01, 0.4), (1.0, 0.05, 2.0)] {
        let model = probed(falling(step, 5.0).theta(theta), "b", rod("b", 1.0, 2.0).position([0.5, 0.0, 0.0]));
        let record = run(with_joint(model, "revolute", ["world", "b"], |j| j.at(ORIGIN).axis(Y)), "b.x b.z j.q");
        record.all("energy").iter().for_each(|&now| near(now, 0.0, energy));
        // Joints close to 1e-6 of a step's motion, and the rod moves at up to 4 m/s.
        record.all("b.x").iter().zip(record.all("b.z")).for_each(|(x, z)| near(x.hypot(*z), 0.5, 4e-6 * step));
        near(record.highest("j.q"), PI, 0.02);
    }
}

#[test]
fn seeded_free_chains_keep_their_momenta_and_at_half_their_energy() {
    let kinds = ["fixed", "revolute", "prismatic", "cylindrical", "spherical", "universal", "planar", "distance"];
    for seed in 0..16 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut draw = |size: f64| [(); 3].map(|()| size * (rng.f64() - 0.5));
        let theta = if seed % 2 == 0 { 0.5 } else { 1.0 };
        let mut model = space(0.005, 0.5).theta(theta);
        for link in 0..4 {
            let (name, x) = (format!("b{link}"), f64::from(link));
            let body = Body::rigid(&name, Shape::cuboid([0.3, 0.2, 0.1])).mass(1.0 + x).position([x, 0.0, 0.0]);
            model = model.body(body.velocity(draw(1.0)).angular_velocity(draw(4.0)));
            if link > 0 {
                let kind = kinds[(seed as usize / 2 + link as usize) % kinds.len()];
                let joint = Joint::new(&name, kind, &format!("b{}", link - 1), &name).at([x - 0.5, 0.1, 0.0]);
                model = model.joint(if kind == "distance" {
                    joint.second_at([x, 0.0, 0.1])
                } else {
                    joint.axis(draw(1.0))
                });
            }
        }
        let record = run(model, "px py pz lx ly lz");
        ["px", "py", "pz"].iter().for_each(|column| near(record.last(column), record.first(column), 1e-10));
        ["lx", "ly", "lz"].iter().for_each(|column| near(record.last(column), record.first(column), 1e-4));
        // The first step takes out what the joints forbid.
        let kept = record.all("energy")[1];
        below(kept, record.first("energy"));
        near(record.last("energy"), kept, kept * if theta == 0.5 { 1e-4 } else { 0.05 });
    }
}

#[test]
fn a_cardan_shaft_turns_unevenly_by_the_closed_form() {
    let (sin, cos) = 0.5_f64.sin_cos();
    let model = space(0.01, 1.0)
        .body(ball("in", 0.1, 1.0).position([-0.5, 0.0, 0.0]))
        .body(ball("out", 0.1, 1.0).position([0.5 * cos, 0.5 * sin, 0.0]))
        .joint(Joint::new("motor", "revolute", "world", "in").at(ORIGIN).axis(X).drive(Drive::position("t")))
        .joint(Joint::new("cross", "universal", "in", "out").at(ORIGIN).arms(Z, [-sin, cos, 0.0]));
    let record = run(with_joint(model, "revolute", ["world", "out"], |j| j.at(ORIGIN).axis([cos, sin, 0.0])), "j.q");
    near(record.last("j.q").tan(), 1_f64.tan() * cos, 1e-7);
}

#[test]
fn a_tilted_overconstrained_linkage_follows_its_kinematics_with_the_least_reactions() {
    for theta in [0.5, 1.0] {
        let slider_crank = flexcone::Assembly::new()
            .body(rod("crank", 0.1, 0.1).position([0.05, 0.0, 0.0]))
            .body(rod("rod", 0.3, 0.3).position([0.25, 0.0, 0.0]))
            .body(ball("slider", 0.02, 50.0).position([0.4, 0.0, 0.0]))
            .joint(Joint::new("motor", "revolute", "world", "crank").at(ORIGIN).axis(Z))
            .joint(Joint::new("pin", "revolute", "crank", "rod").at([0.1, 0.0, 0.0]).axis(Z))
            .joint(Joint::new("wrist", "revolute", "rod", "slider").at([0.4, 0.0, 0.0]).axis(Z))
            .joint(Joint::new("guide", "prismatic", "world", "slider").at([0.4, 0.0, 0.0]).axis(X));
        let model =
            falling(0.01, 3.0).theta(theta).assembly("a", slider_crank).drive("m.motor", Drive::position("pi * t^2"));
        let model = model.instance(flexcone::AssemblyInstance::new("m", "a").rotation([1.0, 2.0, 3.0], 50.0));
        let record = run(model.probe(Probe::joint("g", "m.guide")), "g.q g.mx g.my g.mz iterations factorizations");
        for (t, q) in record.all("time").iter().zip(record.all("g.q")) {
            let (sin, cos) = (PI * t * t).sin_cos();
            near(*q, 0.1 * cos + (0.09 - 0.01 * sin * sin).sqrt() - 0.4, 1e-7);
        }
        // Self-stress would grow without bound. The links' own weight gives torques of about one.
        ["g.mx", "g.my", "g.mz"]
            .iter()
            .flat_map(|column| record.all(column))
            .for_each(|torque| below(torque.abs(), 100.0));
        // A step takes a second factorization only where the geometric stiffness outgrows H.
        let single = record.all("factorizations")[1..=100].iter().filter(|&&count| count == 1.0).count();
        assert!(theta < 1.0 || single > 90, "{single}");
    }
}

#[test]
fn links_of_a_gram_carry_a_swinging_tonne_at_ordinary_steps() {
    for (theta, end) in [(1.0, 2.0), (0.5, 0.55)] {
        let link = Body::rigid("link", Shape::cuboid([0.005, 0.005, 0.19])).mass(1e-3).position([0.0, 0.0, -0.1]);
        let load = ball("load", 0.05, 1000.0).position([0.0, 0.0, -1.0]).velocity([1.0, 0.3, 0.0]);
        let mut model = probed(falling(0.01, end).theta(theta), "load", load).body(link.repeat(5, [0.0, 0.0, -0.2]));
        let names = ["world", "link[0]", "link[1]", "link[2]", "link[3]", "link[4]", "load"];
        for (index, pair) in names.windows(2).enumerate() {
            model = model.joint(Joint::new(pair[1], "spherical", pair[0], pair[1]).at([0.0, 0.0, -0.2 * index as f64]));
        }
        let mut record = run(model, "load.x load.y load.z");
        assert!(theta < 1.0 || record.simulation.step().unwrap().substeps() == 1);
        for step in 0..record.all("time").len() {
            near(["load.x", "load.y", "load.z"].map(|axis| record.all(axis)[step].powi(2)).iter().sum(), 1.0, 1e-5);
        }
        near(record.highest("load.x"), 1.0 / G.sqrt(), 0.02);
        below(record.highest("energy"), record.first("energy") + 1.0);
    }
}

#[test]
fn slender_links_that_turn_across_gravity_keep_their_energy_and_do_not_twist() {
    for (kind, theta) in [(Kind::Rigid, 0.5), (Kind::Rigid, 0.75), (Kind::Steel, 0.5)] {
        let bar = block("b", kind, [1.0, 0.02, 0.02], [6, 1, 1]).position([0.5, 0.0, 0.0]);
        let model = probed(
            falling(0.01, 0.5).theta(theta),
            "b",
            bar.velocity([0.0, 2.5, 0.0]).angular_velocity([0.0, 0.0, 5.0]),
        );
        let hold = |j: Joint| if kind == Kind::Rigid { j } else { j.region(end_face(0.0)) };
        let record = run(with_joint(model, "revolute", ["world", "b"], |j| hold(j.at(ORIGIN).axis(Z))), "j.q b.wx");
        below(record.highest("energy"), 1.001 * record.first("energy"));
        near(record.last("j.q"), 2.5, if theta == 0.5 { 2e-3 } else { 0.05 });
        record.all("b.wx").iter().for_each(|rate| below(rate.abs(), if kind == Kind::Rigid { 1e-4 } else { 0.1 }));
    }
}

#[test]
fn a_parallelogram_passes_its_flat_positions_and_stays_one() {
    for (theta, step, speed) in [(1.0, 0.005, 10.0), (0.5, 0.01, 6.0), (1.0, 0.001, 2.0 * PI), (0.5, 0.001, 2.0 * PI)] {
        let crank = |name, x| rod(name, 0.3, 1.0).position([x, 0.15, 0.0]).rotation(Z, 90.0);
        let hinge = |name, [first, second]: [&str; 2], at| Joint::new(name, "revolute", first, second).at(at).axis(Z);
        let model = space(step, 1.0)
            .theta(theta)
            .body(crank("left", 0.0))
            .body(crank("right", 1.0))
            .body(rod("coupler", 1.0, 1.0).position([0.5, 0.3, 0.0]))
            .joint(hinge("motor", ["world", "left"], ORIGIN).drive(Drive::velocity(speed)))
            .joint(hinge("a", ["left", "coupler"], [0.0, 0.3, 0.0]))
            .joint(hinge("b", ["coupler", "right"], [1.0, 0.3, 0.0]));
        let record = run(with_joint(model, "revolute", ["world", "right"], |j| j.at(X).axis(Z)), "j.q");
        record.all("time").iter().zip(record.all("j.q")).for_each(|(t, q)| near(*q, speed * t, 1e-3));
    }
}

#[test]
fn limits_stop_without_a_bounce_and_let_go() {
    for theta in [0.5, 1.0] {
        let model = probed(falling(0.01, 2.0).theta(theta), "b", ball("b", 0.1, 2.0).velocity([0.0, 0.0, 5.0]));
        let record = run(
            with_joint(model, "prismatic", ["world", "b"], |j| j.at(ORIGIN).axis(Z).limits(-0.2, 0.3)),
            "j.q j.fz b.vz",
        );
        near(record.highest("j.q"), 0.3, 1e-7);
        near(record.last("j.q"), -0.2, 1e-7);
        near(record.last("b.vz"), 0.0, 1e-6);
        near(record.last("j.fz"), 2.0 * G, 1e-4);
    }
}

#[test]
fn dry_friction_holds_below_its_force_and_brakes_above_it() {
    for theta in [0.5, 1.0] {
        let hanging = |friction| {
            let model = probed(falling(0.01, 1.0).theta(theta), "b", ball("b", 0.1, 2.0));
            run(with_joint(model, "prismatic", ["world", "b"], |j| j.at(ORIGIN).axis(Z).friction(friction)), "j.q b.vz")
        };
        near(hanging(20.0).last("j.q"), 0.0, 1e-7);
        near(hanging(10.0).last("b.vz"), 5.0 - G, 1e-5);
    }
}

#[test]
fn springs_ring_and_decay_by_their_closed_forms_however_stiff() {
    let shaken = |kind, edit: &dyn Fn(Joint) -> Joint| {
        let body = ball("b", 1.0, 2.5).velocity(X).angular_velocity(X);
        run(with_joint(probed(space(0.001, 1.0).theta(0.5), "b", body), kind, ["world", "b"], edit), "j.q b.x j.fx")
    };
    // With m = 2.5 and I = 1, each has ω = 5 and a rate of decay of 1.
    let exact = (-1_f64).exp() * 24_f64.sqrt().sin() / 24_f64.sqrt();
    near(
        shaken("spring", &|j| j.at([-3.0, 0.0, 0.0]).second_at(ORIGIN).spring(62.5, 5.0, 0.0)).last("j.q"),
        exact,
        1e-6,
    );
    near(shaken("torsion", &|j| j.axis(X).spring(25.0, 2.0, 0.0)).last("j.q"), exact, 1e-6);
    near(
        shaken("bushing", &|j| j.at(ORIGIN).axis(X).compliance([1.0 / 62.5, 1.0], [1.0; 2], 0.08)).last("b.x"),
        exact,
        1e-6,
    );
    let undamped = shaken("prismatic", &|j| j.at(ORIGIN).axis(X).spring(1e3, 0.0, 0.1));
    near(undamped.last("energy"), 1.25 + 5.0, 1e-6);
    let model = probed(falling(0.05, 1.0), "b", ball("b", 0.1, 2.0));
    let stiff =
        run(with_joint(model, "fixed", ["world", "b"], |j| j.at(ORIGIN).compliance([1e-9; 2], [0.0; 2], 0.0)), "b.z");
    near(stiff.last("b.z"), -2e-9 * G, 1e-13);
}

#[test]
fn a_rope_goes_slack_and_a_joint_keeps_its_bodies_from_colliding() {
    let model =
        probed(falling(0.01, 2.0), "b", ball("b", 0.1, 2.0).position([0.0, 0.0, -1.0]).velocity([0.0, 0.0, 2.0]));
    let rope = |j: Joint| j.at(ORIGIN).second_at([0.0, 0.0, -1.0]).limits(f64::NEG_INFINITY, 0.0);
    let record = run(with_joint(model, "spring", ["world", "b"], rope), "b.z j.fz");
    near(record.highest("b.z"), -1.0 + 2.0 / G, 0.02);
    near(record.last("j.fz"), 2.0 * G, 1e-4);
    let nested = space(0.01, 0.1).body(ball("a", 0.1, 1.0)).body(ball("b", 0.1, 1.0).position([0.05, 0.0, 0.0]));
    assert_eq!(run(with_joint(nested, "spherical", ["a", "b"], |j| j.at(ORIGIN)), "contacts").highest("contacts"), 0.0);
}

#[test]
fn an_impact_and_the_removal_of_overlap_keep_the_joints_whole() {
    let arm = || rod("arm", 1.0, 3.0).position([0.5, 0.0, 0.0]);
    let pinned =
        |model| with_joint(probed(model, "arm", arm()), "revolute", ["world", "arm"], |j| j.at(ORIGIN).axis(Z));
    let shot = ball("ball", 0.02, 1.0).position([0.9, -0.05, 0.0]).velocity(Y);
    let record = run(pinned(probed(space(0.001, 0.05).restitution(1.0), "ball", shot)), "lz arm.wz");
    near(record.last("arm.wz"), 2.0 * 0.9 / (1.0001 + 0.81), 2e-3);
    near(record.last("lz"), 0.9, 1e-6);
    let wedge = Body::rigid("post", Shape::sphere(0.05)).fixed().position([0.9, -0.02, 0.0]);
    let record = run(pinned(space(0.01, 0.05).body(wedge)), "arm.x arm.y");
    near(record.last("arm.x").hypot(record.last("arm.y")), 0.5, 1e-8);
    below(record.last("penetration"), 1e-6);
    below(record.highest("energy"), 1e-10);
}

fn end_face(x: f64) -> Region {
    Region::within([x - 1e-6, -1.0, -1.0], [x + 1e-6, 1.0, 1.0])
}

#[test]
fn beams_joined_to_the_world_each_other_and_a_weight_bend_as_one_cantilever() {
    for supported in [false, true] {
        let beam = |name, x| {
            Body::solid(name, Mesh::cuboid([0.5, 0.04, 0.04], [6, 1, 1]).order(2), "light").position([x, 0.0, 0.0])
        };
        let model = falling(0.05, 2.0).material("light", Material::new(1.0).elastic(1e10, 0.0).damping(0.0, 0.05));
        let model =
            probed(model, "weight", ball("weight", 0.01, 1.0).position(X)).body(beam("a", 0.25)).body(beam("b", 0.75));
        let model = model
            .joint(Joint::new("splice", "fixed", "a", "b").at([0.5, 0.0, 0.0]).region(end_face(0.5)))
            .joint(Joint::new("hook", "fixed", "b", "weight").at(X).region(end_face(1.0)));
        let (model, column) = match supported {
            true => {
                (model.support(Support::new("wall", "a", end_face(0.0))).probe(Probe::support("j", "wall")), "j.fz")
            }
            false => (with_joint(model, "fixed", ["world", "a"], |j| j.at(ORIGIN).region(end_face(0.0))), "j.my"),
        };
        let record = run(model, &format!("weight.z {column}"));
        near(record.last("weight.z") / (-G / (3.0 * 1e10 * 0.04_f64.powi(4) / 12.0)), 1.0, 0.01);
        near(record.last(column), if supported { 1.0016 * G } else { -1.0008 * G }, 1e-3);
    }
}

#[test]
fn the_number_of_threads_changes_no_bit_of_a_mechanism() {
    let model = flexcone::Model::from_deck(concat!(env!("CARGO_MANIFEST_DIR"), "/inputs/robot-arm.toml"), &[]).unwrap();
    let [one, three] = [1, 3].map(|threads| {
        let (pool, mut simulation) =
            (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), Simulation::new(&model).unwrap());
        pool.install(|| (0..30).for_each(|_| assert!(simulation.step().unwrap().converged())));
        ["elbow.q", "elbow.my", "path.fz", "energy"].map(|column| simulation.value(column).unwrap())
    });
    assert_eq!(one, three);
}
