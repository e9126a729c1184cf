//! The mass properties of overlapping pieces, against closed forms.

use fastrand::Rng;
use flexcone_collision::*;
use flexcone_support::{Mat3, Vec3};
use nalgebra::{Matrix4, Rotation3};
use std::f64::consts::PI;

fn cuboid(size: [f64; 3], centre: [f64; 3]) -> Collider {
    Collider::from(Skin::rigid(Polyhedron::cuboid(size.into()))).placed(&centre.into(), &Mat3::identity())
}

fn sphere(radius: f64, centre: [f64; 3]) -> Collider {
    Collider::Sphere { centre: centre.into(), radius }
}

fn turned(piece: impl Into<Collider>, turn: Vec3) -> Collider {
    piece.into().placed(&Vec3::zeros(), Rotation3::new(turn).matrix())
}

/// The space between two boxes, as one surface.
fn hollow(outer: f64, inner: f64) -> Collider {
    let [mut shell, cavity] = [outer, inner].map(|side| Polyhedron::cuboid(Vec3::repeat(side)));
    shell.triangles.extend(cavity.triangles.iter().map(|&[a, b, c]| [b, a, c].map(|node| node + shell.points.len())));
    shell.points.extend(cavity.points);
    Skin::rigid(shell).into()
}

/// The same pose for the same seed. Seed 0 changes nothing.
fn posed(collider: &Collider, seed: u64) -> Collider {
    let mut rng = Rng::with_seed(seed);
    let mut vector = || Vec3::from_fn(|_, _| (rng.f64() - 0.5) * 4.0 * seed.min(1) as f64);
    collider.placed(&vector(), Rotation3::new(vector()).matrix())
}

/// ∫ p pᵀ dV with p = (x, 1), which adds over parts.
fn moments(bulk: MassProperties) -> Matrix4<f64> {
    let (inertia, centre) = (bulk.unit_inertia(), bulk.centre.push(1.0));
    let spread = Mat3::identity() * inertia.trace() / 2.0 - inertia;
    (spread.fixed_resize::<4, 4>(0.0) + centre * centre.transpose()) * bulk.volume
}

/// The errors in volume, in the centre over the radius of gyration, and in the inertia about any axis.
fn errors(found: MassProperties, exact: Matrix4<f64>) -> [f64; 3] {
    let (volume, mean) = (exact.m44, exact / exact.m44);
    let centre = mean.column(3).xyz();
    let spread = mean.fixed_view::<3, 3>(0, 0) - centre * centre.transpose();
    let factor = (Mat3::identity() * spread.trace() - spread).cholesky().unwrap().l().try_inverse().unwrap();
    let ratio = factor * found.unit_inertia() * factor.transpose() * (found.volume / volume);
    let inertia = (ratio - Mat3::identity()).symmetric_eigenvalues().amax();
    [(found.volume / volume - 1.0).abs(), (found.centre - centre).norm() / spread.trace().sqrt(), inertia]
}

/// In many poses, the union of `pieces` is the sum of `added` less the sum of `removed`.
#[track_caller]
fn expect(pieces: Vec<Collider>, added: Vec<Collider>, removed: Vec<Collider>, bound: f64) {
    let compound = Collider::Compound(pieces);
    for seed in 0..4 {
        let sum = |parts: &[Collider]| {
            parts.iter().map(|part| moments(MassProperties::of(&posed(part, seed)))).sum::<Matrix4<_>>()
        };
        let errors =
            errors(MassProperties::of_overlapping(&posed(&compound, seed)).unwrap(), sum(&added) - sum(&removed));
        assert!(errors.iter().all(|&error| error <= bound), "pose {seed}: {errors:?}");
    }
}

#[test]
fn two_spheres_lose_their_lens() {
    for (radius, distance) in [(1.0, 0.01), (1.0, 1.0), (1.0, 1.9), (0.5, 0.6), (0.5, 1.2), (0.1, 1.0)] {
        // Discs of radius² r² − s² at x = c + s, on each side of the plane where the spheres meet.
        let plane = (distance * distance + 1.0 - radius * radius) / (2.0 * distance);
        let mut exact = Matrix4::zeros();
        for (r, c, from, to) in [(1.0, 0.0, -1.0, plane), (radius, distance, plane - distance, radius)] {
            let power = |n: i32| (f64::powi(to, n + 1) - f64::powi(from, n + 1)) / f64::from(n + 1);
            let [m0, m1, m2] = [0, 1, 2].map(|n| PI * (r * r * power(n) - power(n + 2)));
            let across = (r * r * m0 - m2) / 4.0;
            exact += Matrix4::from_diagonal(&[m2 + 2.0 * c * m1 + c * c * m0, across, across, m0].into());
            exact.m14 += m1 + c * m0;
        }
        let pair = Collider::Compound(vec![sphere(radius, [distance, 0.0, 0.0]), sphere(1.0, [0.0; 3])]);
        let errors = errors(MassProperties::of_overlapping(&pair).unwrap(), exact);
        assert!(errors.iter().all(|&error| error < 3e-4), "{radius} at {distance}: {errors:?}");
    }
}

#[test]
fn boxes_lose_what_they_share_however_thin_they_are() {
    let mut rng = Rng::with_seed(1);
    for case in 0..24 {
        // Blocks, plates and rods, down to a thickness of 1e-4.
        let thin = [0, 1, 2].map(|axis| if axis < case % 3 { 10_f64.powi(-rng.i32(1..5)) } else { 1.0 });
        let [a, b] = [0, case / 3 % 2].map(|turn| {
            let size = Vec3::from_fn(|axis, _| thin[(axis + turn) % 3] * (0.3 + rng.f64()));
            let min = size.map(|side| -side * rng.f64());
            Bounds { min, max: min + size }
        });
        let solid = |Bounds { min, max }| cuboid((max - min).into(), ((min + max) / 2.0).into());
        let shared = Bounds { min: a.min.sup(&b.min), max: a.max.inf(&b.max) };
        let compound = Collider::Compound(vec![solid(a), solid(b)]);
        for seed in 0..4 {
            let [sum, shared] = [&compound, &solid(shared)].map(|part| MassProperties::of(&posed(part, seed)));
            let found = MassProperties::of_overlapping(&posed(&compound, seed)).unwrap_or(sum);
            // The moments about the origin keep too few digits for the inertia of a thin rod about its own axis.
            let centred = |mut bulk: MassProperties| {
                bulk.centre -= sum.centre;
                bulk
            };
            let errors = errors(centred(found), moments(centred(sum)) - moments(centred(shared)));
            assert!(errors.iter().all(|&error| error < 1e-3), "case {case}, pose {seed}: {errors:?}");
        }
    }
}

#[test]
fn three_crossed_bars_count_their_middle_once() {
    let bars = || [[2.0, 0.4, 0.4], [0.4, 2.0, 0.4], [0.4, 0.4, 2.0]].map(|size| cuboid(size, [0.0; 3])).into();
    expect(bars(), bars(), vec![cuboid([0.4; 3], [0.0; 3]), cuboid([0.4; 3], [0.0; 3])], 3e-4);
}

#[test]
fn crossed_cylinders_and_capsules_lose_a_steinmetz_solid() {
    for (shape, length) in [Round::cylinder, Round::capsule].into_iter().flat_map(|f| [(f, 2.0), (f, 30.0)]) {
        let cross =
            Collider::Compound(vec![shape(1.0, length).into(), turned(shape(1.0, length), Vec3::x() * PI / 2.0)]);
        let shared = Matrix4::from_diagonal(&[16.0 / 15.0, 64.0 / 45.0, 64.0 / 45.0, 16.0 / 3.0].into());
        let errors =
            errors(MassProperties::of_overlapping(&cross).unwrap(), moments(MassProperties::of(&cross)) - shared);
        assert!(errors.iter().all(|&error| error < 3e-4), "{length}: {errors:?}");
    }
}

#[test]
fn thin_discs_wires_and_shells_are_resolved() {
    for (radius, length) in [(1.0, 1e-3), (1e-3, 1.0)] {
        let rod = |share: f64, at: f64| {
            Collider::from(Round::cylinder(radius, share * length))
                .placed(&(Vec3::z() * at * length), &Mat3::identity())
        };
        expect(vec![rod(1.0, 0.0), rod(1.0, 0.4)], vec![rod(1.4, 0.2)], Vec::new(), 1e-3);
    }
    expect(vec![hollow(1.0, 0.996), hollow(0.998, 0.994)], vec![hollow(1.0, 0.994)], Vec::new(), 1e-3);
    let bar = || cuboid([3.0, 0.1, 0.1], [0.0; 3]);
    let walls = [-0.45, 0.45].map(|x| cuboid([0.1; 3], [x, 0.0, 0.0]));
    expect(vec![hollow(1.0, 0.8), bar()], vec![hollow(1.0, 0.8), bar()], walls.into(), 3e-4);
}

#[test]
fn a_mesh_of_thin_wires_is_resolved() {
    let wires = |length: f64| {
        let mut all = Polyhedron { points: Vec::new(), triangles: Vec::new() };
        for (y, z) in [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)] {
            let wire = Polyhedron::cuboid(Vec3::new(length, 3e-3, 3e-3));
            all.triangles.extend(wire.triangles.iter().map(|corners| corners.map(|node| node + all.points.len())));
            all.points.extend(wire.points.iter().map(|point| point + Vec3::new(length / 2.0, y, z)));
        }
        Collider::from(Skin::rigid(all))
    };
    let shifted = wires(1.0).placed(&(Vec3::x() * 0.4), &Mat3::identity());
    expect(vec![wires(1.0), shifted], vec![wires(1.4)], Vec::new(), 1e-3);
}

#[test]
fn a_dense_row_of_spheres_is_a_capsule() {
    // The grooves between them take 0.04² / 12 of the volume.
    let row = (-10..=10).map(|at| sphere(1.0, [0.0, 0.0, 0.04 * f64::from(at)])).collect();
    expect(row, vec![Round::capsule(1.0, 0.8).into()], Vec::new(), 1e-3);
}

fn kinds() -> Vec<Collider> {
    let rounds = [Round::cylinder(0.3, 0.8), Round::capsule(0.2, 0.7)].map(|round| turned(round, Vec3::x()));
    [sphere(0.4, [0.1; 3]), cuboid([0.9, 0.5, 0.01], [0.1; 3]), hollow(0.8, 0.7)].into_iter().chain(rounds).collect()
}

#[test]
fn a_piece_inside_another_and_a_copy_add_nothing() {
    for outer in [sphere(1.0, [0.0; 3]), cuboid([2.0; 3], [0.0; 3]), Round::capsule(1.0, 1.0).into()] {
        expect(kinds().into_iter().chain([posed(&outer, 0)]).collect(), vec![outer], Vec::new(), 1e-12);
    }
    for piece in kinds() {
        expect((0..5).map(|_| posed(&piece, 0)).collect(), vec![piece], Vec::new(), 1e-11);
    }
}

#[test]
fn pieces_that_are_apart_or_only_touch_share_nothing() {
    let compound = Collider::Compound(vec![
        hollow(1.0, 0.8),
        sphere(0.4, [0.0; 3]),
        cuboid([1.0, 0.7, 1e-3], [0.1, 0.0, 0.5005]),
        cuboid([1.0; 3], [1.0, 0.0, 0.0]),
        sphere(0.5, [-1.0, 0.0, 0.0]),
        sphere(0.5, [-2.0, 0.0, 0.0]),
        Collider::from(Round::cylinder(0.3, 1.0)).placed(&-Vec3::z(), &Mat3::identity()),
        Collider::from(Round::capsule(0.2, 1.0)).placed(&(Vec3::y() * 0.7), &Mat3::identity()),
        Collider::Plane { point: Vec3::zeros(), normal: Vec3::z() },
    ]);
    assert!((0..20).all(|seed| MassProperties::of_overlapping(&posed(&compound, seed)).is_none()));
}

#[test]
fn many_pieces_give_their_union_on_any_number_of_threads() {
    let cell = |at: usize| cuboid([1.6; 3], [at % 6, at / 6 % 6, at / 36].map(|index| index as f64));
    let lattice = posed(&Collider::Compound((0..216).map(cell).collect()), 1);
    let [one, two] = [1, 2].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| MassProperties::of_overlapping(&lattice).unwrap())
    });
    assert_eq!(moments(one), moments(two));
    let errors = errors(one, moments(MassProperties::of(&posed(&cuboid([6.6; 3], [2.5; 3]), 1))));
    assert!(errors.iter().all(|&error| error < 1e-3), "{errors:?}");
}

#[test]
fn the_units_do_not_matter() {
    let pair = |unit: f64| {
        MassProperties::of_overlapping(&Collider::Compound(vec![
            cuboid([unit; 3], [0.0; 3]),
            sphere(unit / 2.0, [unit / 3.0; 3]),
        ]))
    };
    for unit in [1e-30, 1e-6, 1e30] {
        let errors = errors(pair(unit).unwrap().scaled(unit.recip()), moments(pair(1.0).unwrap()));
        assert!(errors.iter().all(|&error| error < 1e-9), "{unit}: {errors:?}");
    }
}
