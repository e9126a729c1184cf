//! Forces, tangents, mass and stress against finite differences and closed forms.

use flexcone_fem::{Blend, Continuum, Elastic, Tangent, von_mises};
use flexcone_geometry::{Mat3, TetMesh, Vec3};
use nalgebra::Rotation3;

const YOUNG: f64 = 1e3;
const EULER: Blend = Blend { theta: 1.0, viscosity: 0.0 };
const STIFFNESS: Tangent = Tangent { mass: 0.0, stiffness: 1.0, blend: EULER, tension_only: false };

fn body() -> (TetMesh, Continuum) {
    let mesh = TetMesh::cuboid(Vec3::new(1.0, 2.0, 1.5), [2, 3, 2]);
    let continuum = Continuum::new(&mesh, 4.0, Elastic::new(YOUNG, 0.3));
    (mesh, continuum)
}

/// The displacements of x ↦ map · (x + noise).
fn mapped(mesh: &TetMesh, map: Mat3, noise: f64, seed: u64) -> Vec<Vec3> {
    let mut rng = fastrand::Rng::with_seed(seed);
    mesh.nodes.iter().map(|node| map * (node + Vec3::from_fn(|_, _| noise * (rng.f64() - 0.5))) - node).collect()
}

fn turn(angle: f64) -> Mat3 {
    Rotation3::new(Vec3::new(1.0, -2.0, 0.5).normalize() * angle).into_inner()
}

fn along(from: &[Vec3], direction: &[Vec3], length: f64) -> Vec<Vec3> {
    from.iter().zip(direction).map(|(from, direction)| from + direction * length).collect()
}

fn dot(a: &[Vec3], b: &[Vec3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(b)).sum()
}

fn energy(continuum: &Continuum, u: &[Vec3]) -> f64 {
    continuum.energy(&continuum.deformations(u))
}

fn forces(continuum: &Continuum, u: &[Vec3]) -> Vec<Vec3> {
    let deformations = continuum.deformations(u);
    continuum.step_forces([&deformations; 2], EULER)
}

fn tangent_times(continuum: &Continuum, [from, u]: [&[Vec3]; 2], factors: Tangent, v: &[Vec3]) -> Vec<Vec3> {
    let mut rows: Vec<Vec<Mat3>> =
        (0..u.len()).map(|node| vec![Mat3::zeros(); continuum.neighbours(node).len()]).collect();
    continuum.add_tangent(
        [&continuum.deformations(from), &continuum.deformations(u)],
        factors,
        &mut rows.iter_mut().map(|row| &mut row[..]).collect::<Vec<_>>(),
    );
    let product = |(node, row): (usize, &Vec<Mat3>)| {
        row.iter().zip(continuum.neighbours(node)).map(|(block, &other)| block * v[other]).sum()
    };
    rows.iter().enumerate().map(product).collect()
}

#[test]
fn forces_are_the_gradient_of_the_energy_even_where_elements_invert() {
    let (mesh, continuum) = body();
    for (seed, noise) in [(1, 0.01), (2, 0.3), (3, 1.0)] {
        let (u, direction) = (mapped(&mesh, turn(2.0), noise, seed), mapped(&mesh, Mat3::identity(), 1.0, seed + 10));
        let slope = (energy(&continuum, &along(&u, &direction, 1e-6))
            - energy(&continuum, &along(&u, &direction, -1e-6)))
            / 2e-6;
        assert!((dot(&forces(&continuum, &u), &direction) / slope + 1.0).abs() < 1e-6, "noise {noise}");
    }
}

#[test]
fn a_rigid_turn_makes_no_stress_and_the_tangent_there_is_exact() {
    let (mesh, continuum) = body();
    let (u, direction) = (mapped(&mesh, turn(3.0), 0.0, 0), mapped(&mesh, Mat3::identity(), 1.0, 4));
    assert!(continuum.nodal_stresses(&continuum.deformations(&u)).iter().all(|stress| stress.norm() < 1e-14 * YOUNG));
    let [ahead, behind] = [1e-6, -1e-6].map(|length| forces(&continuum, &along(&u, &direction, length)));
    let product = tangent_times(&continuum, [&u; 2], Tangent { stiffness: 2e-6, ..STIFFNESS }, &direction);
    let defect = along(&along(&ahead, &behind, -1.0), &product, 1.0);
    assert!(dot(&defect, &defect).sqrt() < 1e-7 * dot(&product, &product).sqrt());
}

#[test]
fn the_tangent_of_a_stressed_and_turning_step_errs_only_by_the_square_of_the_strain() {
    let (mesh, continuum) = body();
    let (from, to, direction) =
        (mapped(&mesh, turn(0.3), 1e-3, 7), mapped(&mesh, turn(0.9), 1e-3, 8), mapped(&mesh, Mat3::identity(), 1.0, 9));
    for theta in [0.5, 0.8, 1.0] {
        let blend = Blend { theta, viscosity: 0.0 };
        let at = |length| {
            continuum.step_forces(
                [&continuum.deformations(&from), &continuum.deformations(&along(&to, &direction, length))],
                blend,
            )
        };
        let product =
            tangent_times(&continuum, [&from, &to], Tangent { stiffness: 2e-6, blend, ..STIFFNESS }, &direction);
        let defect = along(&along(&at(1e-6), &at(-1e-6), -1.0), &product, 1.0);
        assert!(dot(&defect, &defect).sqrt() < 2e-6 * dot(&product, &product).sqrt(), "theta {theta}");
    }
}

#[test]
fn the_midpoint_forces_do_exactly_the_work_of_a_large_step_and_viscosity_only_dissipates() {
    let (mesh, continuum) = body();
    let (from, to) = (mapped(&mesh, turn(0.3), 0.2, 5), mapped(&mesh, turn(1.4), 0.2, 6));
    let work = |viscosity| {
        dot(
            &continuum.step_forces(
                [&continuum.deformations(&from), &continuum.deformations(&to)],
                Blend { theta: 0.5, viscosity },
            ),
            &along(&to, &from, -1.0),
        )
    };
    assert!((work(0.0) + energy(&continuum, &to) - energy(&continuum, &from)).abs() < 1e-12 * YOUNG);
    assert!(work(0.1) < work(0.0));
}

#[test]
fn uniaxial_stretch_gives_the_true_stress_and_the_stiffness_of_a_taut_string() {
    let (mesh, continuum) = body();
    let stretch = Mat3::from_diagonal(&Vec3::new(1.1, 0.97, 0.97));
    let (axis, expected) = (turn(1.0) * Vec3::x(), 0.1 * YOUNG / (0.97 * 0.97));
    for stress in continuum.nodal_stresses(&continuum.deformations(&mapped(&mesh, turn(1.0) * stretch, 0.0, 0))) {
        assert!((stress - axis * axis.transpose() * expected).norm() < 1e-10);
        assert!((von_mises(&stress) - expected).abs() < 1e-10);
    }
    // Against a turn, tension stiffens as in a string and compression softens, unless it is left out.
    let sway: Vec<Vec3> = mesh.nodes.iter().map(|node| Vec3::z().cross(node)).collect();
    for (strain, tension_only, expected) in
        [(0.1, false, 0.1), (0.1, true, 0.1), (-0.1, false, -0.1), (-0.1, true, 0.0)]
    {
        let u = mapped(&mesh, Mat3::identity() + Mat3::from_diagonal(&Vec3::new(1.0, -0.3, -0.3)) * strain, 0.0, 0);
        let product = tangent_times(&continuum, [&u; 2], Tangent { tension_only, ..STIFFNESS }, &sway);
        assert!((dot(&product, &sway) - expected * YOUNG * 3.0).abs() < 1e-9);
    }
}

#[test]
fn the_mass_matrix_has_the_exact_mass_and_inertia() {
    let (mesh, continuum) = body();
    assert!((continuum.nodal_masses().iter().sum::<f64>() - 12.0).abs() < 1e-12);
    let spin: Vec<Vec3> = mesh.nodes.iter().map(|node| Vec3::z().cross(node)).collect();
    let rest = vec![Vec3::zeros(); spin.len()];
    for momenta in
        [continuum.mass_times(&spin), tangent_times(&continuum, [&rest; 2], Tangent { mass: 1.0, ..STIFFNESS }, &spin)]
    {
        assert!((dot(&momenta, &spin) - 5.0).abs() < 1e-10);
    }
}
