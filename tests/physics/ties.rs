//! Bonded surfaces.

use crate::parts::*;
use crate::scene::*;
use flexcone::{Body, Load, Mesh, ModelBuilder, Probe, Shape, Support, Tie};

const STRESS: f64 = 42.0;

fn pulled(model: ModelBuilder, bodies: &[&str], top: f64) -> Record {
    let model = quartered(model, bodies).support(rollers(bodies[0], 2, 0.0));
    run(model.load(Load::pressure(bodies[bodies.len() - 1], plane(2, top), -STRESS)), "")
}

#[test]
fn a_uniform_tension_passes_between_any_two_meshes_and_across_a_gap() {
    for (orders, gap) in [([1, 1], 0.0), ([2, 2], 0.0), ([1, 2], 0.0), ([2, 1], 0.0), ([2, 2], 0.5), ([1, 1], -0.1)] {
        let model = statics(2).body(brick("lower", [0.0, 5.0], 4, orders[0])).body(brick(
            "upper",
            [5.0 + gap, 10.0],
            3,
            orders[1],
        ));
        let tie = Tie::new("weld", "lower", "upper");
        let model =
            model.tie(if gap == 0.0 { tie } else { tie.tolerance(0.6) }).probe(Probe::bodies("weld", "lower", "upper"));
        let record = pulled(model, &["lower", "upper"], 10.0);
        near(record.last("weld.fz"), -100.0 * STRESS, 0.1 * STRESS);
        near(record.last("weld.area"), 100.0, 1e-6);
        assert_eq!(record.last("contacts"), 0.0);
        assert_uniform(&record, &["lower", "upper"], STRESS);
    }
}

#[test]
fn it_passes_between_two_pieces_of_one_mesh() {
    for order in [1, 2] {
        let piece =
            |low: f64, across: usize| irregular([0.0, 0.0, low], [10.0, 10.0, low + 5.0], [across, across, 2], 1);
        let part = Body::solid("part", joined(&[piece(0.0, 3), piece(5.0, 4)]).order(order), "steel");
        assert_uniform(
            &pulled(statics(2).body(part).tie(Tie::new("weld", "part", "part")), &["part"], 10.0),
            &["part"],
            STRESS,
        );
    }
}

fn bar(name: &str, from: f64, cells: [usize; 3]) -> Body {
    Body::solid(name, joined(&[irregular([from, 0.0, 0.0], [from + 100.0, 10.0, 10.0], cells, 2)]).order(2), "steel")
}

#[test]
fn a_tie_to_a_rigid_body_is_a_clamp_and_tied_halves_bend_as_one() {
    let deflection = |model: ModelBuilder| {
        let model = model
            .body(bar("root", 0.0, [10, 2, 2]))
            .body(bar("end", 100.0, [7, 3, 1]))
            .tie(Tie::new("weld", "root", "end"));
        let model = model.load(Load::force("end", [0.0, 0.0, -10.0]).region(plane(0, 200.0)));
        let model = model.probe(Probe::bodies("weld", "root", "end").at([100.0, 5.0, 5.0]));
        let record = run(model.probe(Probe::body("tip", "end").at([200.0, 5.0, 5.0])), "tip.z");
        near(record.last("weld.my"), -1000.0, 1.0);
        record.change("tip.z")
    };
    let held = deflection(statics(2).support(Support::new("wall", "root", plane(0, 0.0))));
    near(held, -10.0 * 200_f64.powi(3) / (3.0 * YOUNG * 1e4 / 12.0), 0.01 * held.abs());
    let tie = || Tie::new("wall", "wall", "root");
    for (shape, tie) in [
        (Shape::plane(X), tie()),
        (Shape::cuboid([2.0, 50.0, 50.0]).position([-1.0, 0.0, 0.0]), tie()),
        (Shape::sphere(1.0).position([-9.0, 0.0, 0.0]), tie().region(plane(0, 0.0))),
    ] {
        near(deflection(statics(2).body(Body::rigid("wall", shape).fixed()).tie(tie)), held, 1e-4 * held.abs());
    }
}

#[test]
fn tied_bodies_tumble_as_one_and_keep_their_momentum_and_energy() {
    let spin = [3.0, 8.0, 5.0];
    let moving = |body: Body, x: f64| {
        body.position([x, 0.0, 0.0]).angular_velocity(spin).velocity([0.0, spin[2] * x, -spin[1] * x])
    };
    let half = |name: &str, cells, x| moving(Body::solid(name, Mesh::cuboid([0.1; 3], [cells; 3]), "steel"), x);
    let model = space(0.01, 0.5).body(half("left", 2, -0.1)).body(half("middle", 3, 0.0));
    let model = model.body(moving(block("right", Kind::Rigid, [0.1; 3], [1; 3]), 0.1));
    let model = model.tie(Tie::new("one", "left", "middle")).tie(Tie::new("two", "right", "middle"));
    let record = run(model.probe(Probe::body("a", "left")).probe(Probe::body("b", "right")), "px ly lz");
    below(record.spread("px"), 1e-9);
    ["ly", "lz", "energy"].iter().for_each(|column| below(record.spread(column), 2e-3 * record.first(column)));
    let apart =
        ["x", "y", "z"].map(|axis| (record.last(&format!("a.{axis}")) - record.last(&format!("b.{axis}"))).powi(2));
    near(apart.iter().sum::<f64>().sqrt(), 0.2, 1e-7);
}

#[test]
fn curved_faces_are_bonded_all_round_at_either_order() {
    for order in [1, 2] {
        let model = statics(2).body(ring("shaft", [10.0, 20.0], 32, order)).body(ring("hub", [20.0, 40.0], 24, order));
        let model = model.tie(Tie::new("weld", "shaft", "hub")).probe(Probe::bodies("weld", "hub", "shaft"));
        let model = model.support(Support::new("bore", "shaft", flexcone::Region::set("bore")));
        let record = run(model.load(Load::torque("hub", [0.0, 0.0, 1e4]).region(flexcone::Region::set("rim"))), "");
        near(record.last("weld.area"), std::f64::consts::TAU * 80.0, 1.0);
        near(record.last("weld.mz"), 1e4, 10.0);
        assert_eq!(record.last("contacts"), 0.0);
    }
}

#[test]
fn mistakes_in_ties_are_explained() {
    let model = |gap: f64| statics(1).body(brick("a", [0.0, 5.0], 2, 1)).body(brick("b", [5.0 + gap, 9.0], 3, 1));
    let (tie, ball) = (|| Tie::new("weld", "a", "b"), |name: &str| Body::rigid(name, Shape::sphere(1.0)).fixed());
    assert_refused(model(0.05).tie(tie()), "no faces that touch at the start");
    assert_refused(model(0.0).tie(tie().region(plane(2, 0.0)).region(plane(2, 5.0))), "no faces that touch");
    assert_refused(model(0.0).tie(tie().region(plane(2, 5.0))), "two regions");
    assert_refused(model(0.0).tie(tie().region(plane(2, 5.0)).region(plane(2, 0.0))), "on `b`: the box holds no node");
    assert_refused(model(0.0).tie(tie().tolerance(0.0)), "tolerance");
    assert_refused(model(0.0).tie(tie()).tie(tie()), "weld");
    assert_refused(model(0.0).tie(Tie::new("weld", "a", "c")), "no body `c`");
    assert_refused(model(0.0).body(ball("c")).body(ball("d")).tie(Tie::new("weld", "c", "d")), "fixed joint");
}
