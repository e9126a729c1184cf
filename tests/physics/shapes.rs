//! Cylinders, capsules, hulls, compounds and concave surfaces, and bodies that state their inertia.

use crate::scene::*;
use flexcone::{Body, Load, Model, ModelBuilder, Shape};
use std::f64::consts::PI;

/// One along y.
fn wheel(radius: f64, length: f64) -> Shape {
    Shape::cylinder(radius, length).rotation(X, 90.0)
}

fn fixed(name: &str, shape: Shape) -> Body {
    Body::rigid(name, shape).fixed()
}

/// A fixed box whose top is the plane z = 0.
fn slab(size: [f64; 3]) -> Body {
    fixed("slab", Shape::cuboid(size)).position([0.0, 0.0, -size[2] / 2.0])
}

fn falling(step: f64, end: f64) -> ModelBuilder {
    space(step, end).gravity([0.0, 0.0, -G])
}

fn fault(body: Body) -> String {
    Model::builder(1.0, 1.0).body(body).build().unwrap_err().to_string()
}

#[test]
fn a_wheel_rolls_smoothly_on_a_plane_and_on_a_box_and_needs_no_sub_steps() {
    let (radius, length) = (0.1, 0.4);
    // The inertia about the axis over m r²: a capsule's is the mean of its cylinder's and its ball's.
    let capsule = (0.5 * length + 0.4 * 4.0 / 3.0 * radius) / (length + 4.0 / 3.0 * radius);
    for (shape, inertia) in [(wheel(radius, length), 0.5), (Shape::capsule(radius, length).rotation(X, 90.0), capsule)]
    {
        for floor in [fixed("slab", Shape::plane(Z)), slab([40.0, 2.0, 1.0])] {
            let body =
                Body::rigid("wheel", shape.clone()).mass(5.0).position([-5.0, 0.0, radius]).velocity([6.0, 0.0, 0.0]);
            let mut record = run(probed(falling(0.02, 2.0).friction(0.3).body(floor), "wheel", body), "wheel.z");
            near(record.last("wheel.vx"), 6.0 / (1.0 + inertia), 1e-5);
            near(record.last("wheel.y"), 0.0, 1e-5);
            below(record.spread("wheel.z"), 1e-6);
            assert_eq!(record.simulation.step().unwrap().substeps(), 1);
        }
    }
}

#[test]
fn a_standing_cylinder_topples_when_its_weight_passes_its_rim() {
    for (slope, topples) in [(0.49, false), (0.51, true)] {
        // The pull is between two of the points that the cap stands on.
        let gravity = [G * slope * (PI / 12.0).cos(), G * slope * (PI / 12.0).sin(), -G];
        let can = Body::rigid("can", Shape::cylinder(0.05, 0.2)).mass(1.0).position([0.0, 0.0, 0.1]);
        let record = run(probed(earth(0.005, 1.0).gravity(gravity).friction(1.0), "can", can), "");
        let moved = record.last("can.x").hypot(record.last("can.y"));
        assert!(if topples { moved > 0.05 } else { moved < 1e-4 }, "{slope}: {moved}");
    }
}

#[test]
fn a_cylinder_rests_across_two_edges_with_the_forces_of_a_groove() {
    let (radius, half_gap) = (0.1_f64, 0.06_f64);
    let height = (radius * radius - half_gap * half_gap).sqrt();
    // The first pair is shorter than the cylinder, the second flush with it, and the third longer.
    for width in [0.2, 0.4, 0.8] {
        let kerb = |name, side: f64| {
            fixed(name, Shape::cuboid([0.2, width, 0.2])).position([side * (0.1 + half_gap), 0.0, -0.1])
        };
        let body = Body::rigid("wheel", wheel(radius, 0.4)).mass(1.0).position([0.0, 0.0, height + 0.02]);
        let record = run(
            probed(probed(falling(0.005, 0.3), "left", kerb("left", -1.0)).body(kerb("right", 1.0)), "wheel", body),
            "",
        );
        near(record.last("wheel.z"), height, 2e-5);
        near(record.last("left.fx"), -G / 2.0 * half_gap / height, 1e-2);
    }
}

#[test]
fn round_bodies_stack_on_each_other() {
    let free = |name: &str, shape: Shape, position| Body::rigid(name, shape).mass(1.0).position(position);
    let log = || Shape::capsule(0.02, 0.1).rotation(Y, 90.0);
    let model = earth(0.005, 0.5)
        .friction(0.5)
        .body(free("drum", Shape::cylinder(0.2, 0.1), [0.0, 0.0, 0.05]))
        .body(free("lid", Shape::cylinder(0.2, 0.1), [0.05, 0.02, 0.151]))
        .body(free("left", wheel(0.03, 0.5), [0.01, 0.0, 0.232]))
        .body(free("right", wheel(0.03, 0.2), [0.09, 0.0, 0.232]));
    let record = run(probed(model, "log", free("log", log(), [0.05, 0.0, 0.283])), "");
    near(record.last("log.z"), 0.28, 1e-5);
    near(record.last("log.x"), 0.05, 1e-4);
    near(record.last("ground.fz"), -5.0 * G, 1e-3);
}

#[test]
fn a_cylinder_rolls_over_a_solid() {
    let pad = block("pad", Kind::Steel, [0.6, 0.3, 0.05], [4, 2, 1]).position([0.0, 0.0, 0.025]);
    let body = Body::rigid("wheel", wheel(0.05, 0.2)).mass(1.0).position([-0.2, 0.0, 0.1]).velocity([0.9, 0.0, 0.0]);
    let record = run(probed(earth(0.005, 0.5).friction(0.4).body(pad), "wheel", body), "wheel.z");
    near(record.last("wheel.vx"), 0.6, 1e-3);
    below(record.spread("wheel.z"), 1e-5);
}

fn any_shape(rng: &mut fastrand::Rng, kind: u64) -> Vec<Shape> {
    let [a, b] = [0; 2].map(|_| 0.03 + 0.07 * rng.f64());
    match kind % 4 {
        0 => vec![Shape::cylinder(a, 2.0 * b)],
        1 => vec![Shape::capsule(a / 2.0, b)],
        2 => vec![Shape::convex(&[0; 12].map(|_| [0; 3].map(|_| 0.16 * (rng.f64() - 0.5))))],
        _ => vec![
            Shape::cuboid([a, a, b]),
            Shape::sphere(a / 2.0).position([a, 0.0, 0.0]),
            wheel(b / 2.0, a).position([0.0, a, 0.0]),
        ],
    }
}

#[test]
fn no_shape_tunnels_through_a_thin_plate() {
    for seed in 0..12 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let shot = Body::compound("shot", any_shape(rng, seed)).mass(1.0).position([0.0, 0.0, 0.5]);
        let shot = shot.rotation([rng.f64(), rng.f64(), 0.1], 180.0 * rng.f64()).velocity([1.0, 0.0, -100.0]);
        let record =
            run(probed(space(0.01, 0.03).friction(0.3).body(slab([20.0, 20.0, 0.002])), "shot", shot), "shot.z");
        assert!(record.lowest("shot.z") > 0.0, "{seed}");
    }
}

#[test]
fn heaps_of_mixed_shapes_gain_no_energy_and_do_not_overlap() {
    for seed in 0..6 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut model = falling(0.005, 0.8).friction(0.4).body(slab([4.0, 4.0, 0.2]));
        for level in 0..4 {
            let kind = rng.u64(..4);
            let body = Body::compound(&format!("part{level}"), any_shape(rng, kind)).material("rubber");
            let body = body.position([0.03 * rng.f64(), 0.03 * rng.f64(), 0.16 + 0.32 * f64::from(level)]);
            model = model.body(body.rotation([rng.f64(), rng.f64(), 0.1], 180.0 * rng.f64()));
        }
        let record = run(model, "");
        below(record.highest("energy"), record.at("energy", 0.0) * (1.0 + 1e-9));
        below(record.highest("penetration"), 1e-4);
    }
}

#[test]
fn a_cylinder_that_starts_sunk_in_a_box_is_lifted_out_without_speed() {
    let body = Body::rigid("wheel", wheel(0.1, 0.2)).mass(1.0).position([0.0, 0.0, 0.07]);
    let record = run(probed(falling(0.01, 0.1).body(slab([2.0, 2.0, 1.0])), "wheel", body), "");
    near(record.last("wheel.z"), 0.1, 1e-5);
    near(record.last("wheel.vz"), 0.0, 1e-5);
}

#[test]
fn a_compound_turns_as_the_inertia_of_its_pieces_says() {
    // Two unit cubes, at the origin and at (2, 2, 0), of mass 1 each.
    let cubes = Body::compound("part", [Shape::cuboid([1.0; 3]), Shape::cuboid([1.0; 3]).position([2.0, 2.0, 0.0])]);
    let own = 1.0 / 3.0;
    let stated = Body::compound("part", [])
        .inertia([own + 2.0, own + 2.0, own + 4.0, -2.0, 0.0, 0.0])
        .centre_of_mass([1.0, 1.0, 0.0]);
    for body in [cubes, stated] {
        let body = body.mass(2.0).rotation(Z, 90.0).angular_velocity(Y);
        let record = run(probed(space(0.01, 0.1), "part", body), "");
        for (column, expected) in [("part.x", -1.0), ("part.y", 1.0), ("lx", 2.0), ("ly", own + 2.0)] {
            near(record.last(column), expected, 1e-12);
        }
    }
}

#[test]
fn overlapping_shapes_weigh_as_their_union_in_bodies_assemblies_and_fills() {
    let cross = "material = 'water', shapes = [{ type = 'box', size = [0.2, 0.02, 0.1] }, { type = 'box', size = [0.02, 0.2, 0.1] }]";
    let deck = format!(
        "format = 1\ntime = {{ step = 1, end = 1 }}\nmaterials.water.density = 1000
        rigid = [{{ name = 'one', {cross} }}, {{ name = 'grain', {cross}, fill = {{ spare = 20, scale = [0.5, 2] }} }}]
        assembly.kit.rigid = [{{ name = 'part', {cross} }}]
        instance = [{{ name = 'copy', assembly = 'kit', position = [1, 0, 0] }}]"
    );
    let now = flexcone_io::parse_deck("deck".as_ref(), &deck, &[]).unwrap();
    let released = flexcone_mechanics::compile::in_first_format(&now.spec).unwrap();
    for (model, litres, tolerance) in [(now, 0.76, 1e-4), (released, 0.8, 1e-12)] {
        assert_eq!(model.bodies.len(), 22);
        model
            .body_infos()
            .for_each(|body| near(body.mass.unwrap() * (0.2 / body.size.unwrap().x).powi(3), litres, tolerance));
    }
}

#[test]
fn a_table_shares_its_load_by_the_lever_rule_in_a_corner_of_planes() {
    let leg = |x: f64| Shape::capsule(0.02, 0.4).rotation(X, 90.0).position([x, 0.0, 0.02]);
    let table =
        Body::compound("table", [leg(-0.3), leg(0.3), Shape::cuboid([0.8, 0.4, 0.02]).position([0.0, 0.0, 0.05])]);
    let corner = Body::compound("corner", [Shape::plane(Z), Shape::plane([-1.0, 0.0, 0.0]).position([0.4, 0.0, 0.0])]);
    let model = probed(falling(0.01, 0.2), "corner", corner.fixed())
        .body(table.mass(2.0))
        .body(Body::compound("mark", []).fixed());
    let record = run(model.load(Load::force("table", [3.0, 0.0, 0.0])), "");
    near(record.last("corner.fx"), 3.0, 1e-4);
    near(record.last("corner.fz"), -2.0 * G, 1e-4);
}

/// Four faces that slope at 45° down to the origin.
const FUNNEL: ([[f64; 3]; 5], [[usize; 3]; 4]) = (
    [[0.0; 3], [1.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [-1.0, -1.0, 1.0], [1.0, -1.0, 1.0]],
    [[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]],
);

#[test]
fn an_open_surface_holds_a_ball_if_it_is_fixed_and_is_refused_if_it_is_free() {
    let funnel = || Body::rigid("funnel", Shape::mesh(&FUNNEL.0, &FUNNEL.1));
    let model = falling(0.01, 1.5).friction(0.1).body(funnel().fixed());
    let record = run(probed(model, "ball", ball("ball", 0.1, 1.0).position([0.1, 0.05, 0.5])), "");
    near(record.last("ball.z"), 0.1 * 2.0_f64.sqrt(), 1e-5);
    assert!(fault(funnel().mass(1.0)).contains("rigid.0.shape.file: the surface is open along 4 edges"));
}

#[test]
fn faults_name_their_keys() {
    let flat = Shape::convex(&[X, Y, Z, [-1.0, 1.0, 1.0]]);
    let bare = || Body::compound("part", []).mass(1.0);
    for (body, expected) in [
        (Body::compound("part", [Shape::sphere(1.0), flat]).mass(1.0), "shapes.1.points: enclose no volume"),
        (Body::rigid("part", Shape::capsule(1.0, -1.0)).mass(1.0), "shape.length: must be greater than zero"),
        (Body::rigid("part", Shape::mesh(&[X, Y, Z], &[[0, 1, 3]])).fixed(), "names a point that it lacks"),
        (Body::rigid("part", Shape::mesh(&[], &[])).fixed(), "encloses no volume"),
        (bare(), "shape: is missing"),
        (bare().inertia([1.0, 1.0, 1.0, 2.0, 0.0, 0.0]), "inertia: must have three positive principal moments"),
        (ball("part", 1.0, 1.0).centre_of_mass(X), "centre_of_mass: needs the `inertia`"),
    ] {
        let message = fault(body);
        assert!(message.contains(expected), "{message}");
    }
}
