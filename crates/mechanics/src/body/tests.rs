use super::*;
use crate::Vec3;
use crate::integrator::{Method, Weights};
use crate::signal::Span;
use flexcone_element::{Blend, Continuum, Tangent};
use flexcone_material::{Material, Model};
use flexcone_mesh::Mesh;
use nalgebra::UnitQuaternion;
use std::sync::Arc;

/// A soft unit cube of unit mass, at rest.
pub fn cube() -> (BodyDef, BodyState) {
    let mesh = Mesh::cuboid(Vec3::repeat(1.0), [1; 3]);
    let continuum = Continuum::new(&mesh, vec![Material::new(Model::Corotational, 1.0, 100.0, 0.3, 0.0)], vec![0; 6]);
    let def = BodyDef::solid(mesh, continuum, 0.0).unwrap().0;
    let state = BodyState::new(&def, Vec3::zeros(), UnitQuaternion::identity(), Vec3::zeros(), Vec3::zeros());
    (def, state)
}

#[test]
fn a_free_turn_keeps_the_energy_about_the_unstable_axis() {
    let (inertia, momentum) = (crate::Mat3::from_diagonal(&Vec3::new(1.0, 2.0, 3.0)), Vec3::new(0.01, 20.0, 0.01));
    let after = rotation::free_turn(&inertia, momentum, 1.5, 1e-3).inverse() * momentum;
    let energy = |momentum: Vec3| momentum.dot(&momentum.component_div(&inertia.diagonal()));
    assert!(after.y < 19.0 && (energy(after) / energy(momentum) - 1.0).abs() < 1e-10);
}

#[test]
fn a_spinning_solid_falls_on_its_parabola_and_keeps_its_energy_and_angular_momentum() {
    let ((def, _), gravity, h) = (cube(), -Vec3::z(), 0.02);
    let start = BodyState::new(&def, Vec3::zeros(), UnitQuaternion::identity(), Vec3::x(), Vec3::new(1.0, 2.0, 3.0));
    let body = Body::new("cube", Arc::new(def), start, Labels::default(), Vec3::zeros());
    let (mut cached, weights) =
        (CachedState::new(&body.def, body.start.clone()), Weights::new(Method::Fixed, 0.5, false));
    let energy = |cached: &CachedState| cached.energies(&body.def, &gravity).iter().sum::<f64>();
    let (first, span) = (energy(&cached), Span { h, ..Span::instant(0.0) });
    for _ in 0..50 {
        let kick = &cached.drifted(&body.def, h / 2.0, false, cached.free_turn(h / 2.0, 1e-3));
        let setting = Setting {
            start: &cached,
            kick,
            past: None,
            weights,
            span,
            gravity,
            tolerance: 1e-9,
            accuracy: 1e-3,
            inertia: 1.0,
            mass_scale: 1.0,
        };
        let mut motion = Motion::new(&body, &[], &[], Vec::new(), setting).unwrap().unwrap();
        assert!((0..20).any(|_| {
            motion.advance(motion.with_response(&[]));
            motion.newton_step(&[], 0.0).unwrap() == Equilibrium::Met
        }));
        cached = motion.end;
    }
    assert!((cached.state.centre - Vec3::new(1.0, 0.0, -0.5)).norm() < 1e-9 && cached.shape.elastic_energy > 0.0);
    assert!((cached.state.angular_momentum - body.start.angular_momentum).norm() < 1e-9);
    assert!((energy(&cached) / first - 1.0).abs() < 1e-4);
}

#[test]
fn a_bulky_solid_gets_multigrid_which_keeps_the_digits_of_its_strain_beside_its_rigid_motion() {
    let steel = |cells: [usize; 3]| {
        let mut mesh = Mesh::cuboid(cells.map(|count| count as f64 / 100.0).into(), cells);
        mesh.raise();
        let (material, count) = (Material::new(Model::Corotational, 7850.0, 2e11, 0.3, 0.0), mesh.cells.len());
        let continuum = Continuum::new(&mesh, vec![material], vec![0; count]);
        BodyDef::solid(mesh, continuum, 0.0).unwrap().0
    };
    assert!(!steel([200, 3, 3]).solid.unwrap().is_bulky());
    let def = steel([13; 3]);
    let solid = def.solid.as_ref().unwrap();
    let shape = DeformedShape::new(&def, &vec![Vec3::zeros(); solid.points]);
    let blend = Blend { implicit: 1.0, rate: 0.0, damping: 0.0 };
    let factors = Tangent { mass: 1.0, stiffness: 1.0, blend, tension_only: false };
    let (block, _) = Assembler::new(solid, &shape, &shape.deformations, factors).finish(None, 1e-6).unwrap();
    assert!(block.multigrid().is_some() && block.is_positive());
    // An impulse on one node, over a second.
    let mut load = vec![Vec3::zeros(); block.size()];
    (load[LINEAR], load[ANGULAR], load[NODES + 40]) = (Vec3::x(), shape.points[40].cross(&Vec3::x()), Vec3::x());
    let mut motion = load.clone();
    block.solve(&mut motion);
    assert!(motion[NODES + 40].norm() < 1e-6 * motion[LINEAR].norm());
    assert!(block.matrix().times(&motion).iter().zip(&load).all(|(found, load)| (found - load).norm() < 1e-6));
}
