//! Cylinders, capsules and polyhedra, against places where the answer is known by construction.

use fastrand::Rng;
use flexcone_collision::*;
use flexcone_mesh::Mesh;
use flexcone_support::{Mat3, Vec3};
use nalgebra::Rotation3;

fn direction(rng: &mut Rng) -> Vec3 {
    Vec3::from_fn(|_, _| rng.f64() - 0.5).normalize()
}

/// A shape with a point of its surface at the origin, where its normal is `outward`. The point is on a face, an edge
/// or a corner at random.
fn touching(rng: &mut Rng, kind: usize, outward: &Vec3) -> Collider {
    let size = Vec3::from_fn(|_, _| 0.3 + rng.f64());
    let (mut normal, within) = (direction(rng), direction(rng) * 0.95);
    let (shape, point) = if kind == 0 {
        (0..rng.usize(..3)).for_each(|axis| normal[axis] = 0.0);
        let place =
            |axis: usize| size[axis] / 2.0 * if normal[axis] == 0.0 { within[axis] } else { normal[axis].signum() };
        (Collider::from(Skin::rigid(Polyhedron::cuboid(size))), Vec3::from_fn(|axis, _| place(axis)))
    } else {
        let round =
            [Round::cylinder(size.x, size.y), Round::capsule(size.x, size.y), Round::ball(Vec3::zeros(), size.x)]
                [kind - 1];
        normal =
            normal.component_mul(&[Vec3::repeat(1.0), Vec3::z(), Vec3::new(1.0, 1.0, 0.0)][rng.usize(..3)]).normalize();
        let across = normal.xy().try_normalize(0.0).unwrap_or(within.xy()) * round.radius;
        let along = round.half_length * if normal.z == 0.0 { within.z } else { normal.z.signum() };
        let shape =
            if kind == 3 { Collider::Sphere { centre: Vec3::zeros(), radius: size.x } } else { Collider::from(round) };
        (shape, across.push(along) + normal * round.rounding)
    };
    let axes = Rotation3::new(outward * rng.f64() * 6.0) * Rotation3::rotation_between(&normal, outward).unwrap();
    shape.placed(&-(axes * point), axes.matrix())
}

fn margins(pair: [&Collider; 2]) -> Margins {
    let thickness = pair[0].thickness().min(pair[1].thickness());
    Margins { core_depth: 9e-3 * thickness, reach: 0.05 * thickness }
}

fn shifted(collider: &Collider, shift: Vec3) -> Collider {
    collider.placed(&shift, &Mat3::identity())
}

/// A round body that rests on another of any kind, and the normal between them.
fn resting(seed: u64) -> (Collider, Collider, Vec3) {
    let rng = &mut Rng::with_seed(seed);
    let normal = direction(rng);
    (touching(rng, 1 + seed as usize % 2, &-normal), touching(rng, seed as usize / 2 % 4, &normal), normal)
}

#[test]
fn round_bodies_that_touch_have_a_contact_there_and_none_deeper() {
    let mut wrong = Vec::new();
    for seed in 0..4000 {
        let (first, second, normal) = resting(seed);
        let margins = margins([&first, &second]);
        let allowance = margins.core_depth / 90.0;
        let found = near([&first, &second], margins);
        let least = found.contacts.iter().map(|contact| contact.gap).fold(f64::INFINITY, f64::min);
        let holds = |contact: &Contact| contact.gap < allowance && contact.normal.dot(&normal) > 0.0;
        let agrees = |contact: &Contact| (Collider::gap([&first, &second], contact) - contact.gap).abs() < 1e-12;
        if found.tangled
            || least < -allowance
            || !found.contacts.iter().any(holds)
            || !found.contacts.iter().all(agrees)
        {
            wrong.push((seed, seed % 8, least / allowance));
        }
    }
    assert!(wrong.is_empty(), "{} wrong: {wrong:?}", wrong.len());
}

#[test]
fn a_sweep_finds_a_round_body_that_passes_through_another_and_not_one_that_slides_by() {
    let mut wrong = Vec::new();
    for seed in 0..1000 {
        let (first, second, normal) = resting(seed);
        let depth = margins([&first, &second]).core_depth;
        let crossed = |travel: Vec3| {
            let (start, end) = (shifted(&first, -travel), shifted(&first, travel));
            let found = crossings([&SweptShape::new(&start, &end), &SweptShape::new(&second, &second)], depth);
            found.iter().any(|contact| Collider::gap([&end, &second], contact) < -depth)
        };
        let through = (second.middle() - first.middle()).normalize() * 10.0;
        if !crossed(through) || crossed(normal.cross(&through)) {
            wrong.push((seed, seed % 8, crossed(through)));
        }
    }
    assert!(wrong.is_empty(), "{} wrong: {wrong:?}", wrong.len());
}

#[test]
fn a_hull_has_the_bulk_of_the_box_that_its_points_span() {
    let rng = &mut Rng::with_seed(3);
    for scale in [1e-4, 1.0, 1e4] {
        for _ in 0..30 {
            let (size, axes) = (Vec3::from_fn(|_, _| 0.1 + rng.f64()) * scale, Rotation3::new(direction(rng) * 2.0));
            // A lattice has points within the edges and the faces, which must not spoil the hull.
            let lattice = Mesh::cuboid(size, [2, 3, 2]).nodes;
            let points: Vec<Vec3> = lattice.iter().map(|point| axes * point + Vec3::x() * scale).collect();
            let bulk = MassProperties::of(&Collider::from(Skin::rigid(Polyhedron::hull(&points).unwrap())));
            let moments = Mat3::from_diagonal(&size.map(|side| (size.norm_squared() - side * side) / 12.0));
            assert!((bulk.volume / size.product() - 1.0).abs() < 1e-12, "{bulk:?} for {size:?}");
            assert!((bulk.centre / scale - Vec3::x()).norm() < 1e-12);
            assert!((bulk.unit_inertia() - axes * moments * axes.transpose()).norm() < 1e-12 * scale * scale);
        }
    }
    assert!(Polyhedron::hull(&[Vec3::zeros(), Vec3::x(), Vec3::y(), Vec3::new(1.0, 1.0, 0.0)]).is_none());
}

#[test]
fn fine_facets_have_the_bulk_of_their_round_body() {
    for round in [Round::cylinder(0.3, 0.8), Round::capsule(0.3, 0.8), Round::ball(Vec3::x(), 0.3)] {
        let (points, triangles) = round.facets(200);
        let [exact, faceted] = [Collider::from(round), Collider::from(Skin::rigid(Polyhedron { points, triangles }))]
            .map(|own| MassProperties::of(&own));
        assert!((faceted.volume / exact.volume - 1.0).abs() < 1e-3);
        assert!((faceted.unit_inertia() - exact.unit_inertia()).norm() < 1e-3 * exact.unit_inertia().norm());
    }
}

#[test]
fn mending_welds_and_turns_triangles_but_keeps_a_cavity() {
    let rng = &mut Rng::with_seed(4);
    let shell = |size: f64, x: f64, inwards: bool| {
        let cube = Polyhedron::cuboid(Vec3::repeat(size));
        let corners = |&[a, b, c]: &[usize; 3]| {
            if inwards { [a, c, b] } else { [a, b, c] }.map(|node| cube.points[node] + Vec3::x() * x)
        };
        cube.triangles.iter().map(corners).collect::<Vec<_>>()
    };
    for inside_out in [false, true] {
        // A hollow cube, and beside it a cube that is wound the wrong way.
        let mut facets =
            [shell(2.0, 0.0, inside_out), shell(1.0, 0.0, !inside_out), shell(0.5, 3.0, !inside_out)].concat();
        [0, 5, 14].into_iter().for_each(|facet| facets[facet].swap(0, 1));
        let points: Vec<Vec3> = facets.iter().flatten().map(|point| point + direction(rng) * 1e-7).collect();
        let triangles: Vec<[usize; 3]> =
            (0..facets.len()).map(|facet| [0, 1, 2].map(|corner| 3 * facet + corner)).collect();
        let (mended, turned) = Polyhedron::mended(&points, &triangles);
        assert_eq!((mended.points.len(), mended.open_sides().len(), turned), (24, 0, if inside_out { 21 } else { 15 }));
        assert!((MassProperties::of(&Collider::from(Skin::rigid(mended))).volume - 7.125).abs() < 1e-5);
    }
}
