//! A program written against the first release. It must compile and pass, unchanged, against every later one.

use flexcone::{Body, ContactProblem, ContactState, Drive, Error, Joint, Material, Mesh, Model, Probe, Shape};
use flexcone::{Simulation, Solver};

fn model() -> Result<Model, Error> {
    Model::builder(0.01, 0.5)
        .gravity([0.0, 0.0, -10.0])
        .friction(0.5)
        .tolerance(1e-8)
        .material("rubber", Material::new(1000.0).elastic(1e7, 0.3))
        .body(Body::rigid("ground", Shape::plane([0.0, 0.0, 1.0])).fixed())
        .body(Body::solid("cube", Mesh::cuboid([0.1; 3], [2; 3]), "rubber").position([0.0, 0.0, 0.05]))
        .body(Body::rigid("cart", Shape::cuboid([0.1; 3])).mass(2.0).position([1.0, 0.0, 1.0]))
        .joint(Joint::new("rail", "prismatic", "world", "cart").at([1.0, 0.0, 1.0]).axis([1.0, 0.0, 0.0]))
        .probe(Probe::joint("rail", "rail"))
        .build()
}

#[test]
fn it_builds_steps_controls_and_resumes_a_model() -> Result<(), Error> {
    let model = model()?;
    assert_eq!((model.dofs(), model.body_names().count()), (87, 3));
    let mut simulation = Simulation::new(&model)?;
    simulation.set_drive("rail", Some(Drive::velocity(0.2)))?;
    while !simulation.is_finished() {
        let report = simulation.step()?;
        assert!(report.converged() && report.error() <= 1e-8 && report.substeps() >= 1);
    }
    assert!((simulation.time() - 0.5).abs() < 1e-12 && (simulation.value("rail.q")? - 0.1).abs() < 1e-6);
    let cube = simulation.body("cube")?;
    assert!((cube.mass() - 1.0).abs() < 1e-12 && (cube.contact_force()[2] - 10.0).abs() < 1e-3);
    assert!(cube.nodes().iter().any(|node| node.contact_pressure > 0.0 && node.von_mises > 0.0));
    assert!(simulation.contacts().any(|contact| contact.state == ContactState::Stick));
    let resumed = Simulation::resume(&model, &simulation.checkpoint())?;
    assert_eq!(resumed.body("cart")?.position(), simulation.body("cart")?.position());
    assert!(matches!(simulation.body("nothing"), Err(Error::Input(_))));
    Ok(())
}

#[test]
fn it_solves_a_problem_by_a_named_method() -> Result<(), Error> {
    let problem = ContactProblem::local(&[(0, 0, 1.0), (1, 1, 1.0), (2, 2, 1.0)], &[-1.0, 2.0, 0.0], &[0.5])?;
    let solution = problem.solve(&Solver::new("p-admm").tolerance(1e-10).max_iterations(1000))?;
    assert!(solution.converged() && Solver::methods().any(|name| name == "auto"));
    assert!((solution.impulses()[1] + 0.5).abs() < 1e-8 && (solution.velocities()[1] - 1.5).abs() < 1e-8);
    Ok(())
}
