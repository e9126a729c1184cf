//! The law that two bodies get from the model, from pairs of materials and from pairs of bodies.

use crate::scene::*;
use flexcone::{Assembly, AssemblyInstance, Body, ContactPair, Joint, Mesh, ModelBuilder, Region, Shape};

/// The ground, a ball of steel and one of rubber.
fn scene() -> ModelBuilder {
    let made_of = |material: &str| Body::rigid(material, Shape::sphere(0.1)).material(material);
    earth(0.01, 0.5).body(made_of("steel").position([0.0, 0.0, 0.1])).body(made_of("rubber").position(Z))
}

fn bouncing(first: &str, second: &str) -> ContactPair {
    ContactPair::bodies(first, second).restitution(0.9)
}

#[track_caller]
fn refused(model: ModelBuilder, phrases: &[&str]) {
    let message = model.build().unwrap_err().to_string();
    assert!(message.lines().count() == 1 && phrases.iter().all(|phrase| message.contains(phrase)), "{message}");
}

#[test]
fn restitution_and_compliance_from_different_tables_are_refused_at_the_table_that_wins() {
    let soft = || ContactPair::materials("rubber", "steel").compliance(1e-9, 0.0);
    refused(
        scene().compliance(1e-9, 0.0).pair(bouncing("ground", "steel")),
        &["contact.pair.0.restitution: `ground` and `steel` also get contact.compliance = 1e-9", "`compliance = 0`"],
    );
    refused(scene().restitution(0.5).pair(soft()), &["contact.pair.0.compliance: ", "`restitution = 0`"]);
    refused(scene().pair(bouncing("steel", "rubber")).pair(soft()), &["pair.0.restitution: ", "pair.1.compliance"]);
}

#[test]
fn a_table_that_wins_may_set_either_to_zero() {
    let soft = || ContactPair::materials("rubber", "steel").compliance(1e-9, 0.0);
    scene().compliance(1e-9, 0.1).pair(bouncing("ground", "steel").compliance(0.0, 0.0)).build().unwrap();
    scene().restitution(0.5).pair(soft().restitution(0.0)).build().unwrap();
    scene().restitution(0.5).pair(bouncing("steel", "rubber").restitution(0.0)).pair(soft()).build().unwrap();
    scene().pair(bouncing("ground", "steel")).pair(soft()).build().unwrap();
}

#[test]
fn only_bodies_that_can_touch_count() {
    let soft = || scene().compliance(1e-9, 0.0);
    let among_steel = || ContactPair::materials("steel", "steel").restitution(0.9);
    soft().pair(among_steel()).build().unwrap();
    let row = Body::rigid("row", Shape::sphere(0.1)).repeat(50_000, X).position(Y);
    refused(soft().body(row.clone().material("steel")).pair(among_steel()), &["`steel` and `row[0]`"]);
    soft().body(row.fixed()).pair(bouncing("row", "row")).pair(bouncing("row", "ground")).build().unwrap();
    let hinge = Joint::new("hinge", "revolute", "steel", "rubber").at(Z).axis(X);
    soft().joint(hinge).pair(bouncing("rubber", "steel")).build().unwrap();
    let point = Body::compound("point", []).mass(1.0).inertia([1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
    soft().body(point).pair(bouncing("point", "ground")).build().unwrap();
    let kit = Assembly::new().body(ball("a", 0.1, 1.0)).body(ball("b", 0.1, 1.0).position(X)).self_contact(false);
    let copies = |count| AssemblyInstance::new("kit", "kit").repeat(count, Y);
    let kits = |count| soft().assembly("kit", kit.clone()).instance(copies(count)).pair(bouncing("kit.a", "kit.b"));
    kits(1).build().unwrap();
    refused(kits(2), &["`kit[0].a` and `kit[1].b`"]);
}

#[test]
fn a_solid_meets_itself_and_others_with_the_materials_of_its_surface() {
    let cube = || Body::solid("cube", Mesh::cuboid([0.3; 3], [3; 3]), "rubber");
    let soft = |cube: Body| earth(0.01, 0.5).compliance(1e-9, 0.0).body(cube);
    refused(soft(cube()).pair(bouncing("cube", "cube")), &["`cube` and `cube`"]);
    soft(cube().self_contact(false)).pair(bouncing("cube", "cube")).build().unwrap();
    let cored = |reach: f64| {
        let cube = cube().material_in(Region::within([-0.051; 3], [reach; 3]), "steel");
        soft(cube).pair(ContactPair::materials("steel", "rubber").restitution(0.9))
    };
    cored(0.051).build().unwrap();
    refused(cored(0.151), &["contact.pair.0.restitution: "]);
}

#[test]
fn damping_acts_on_the_compliance_of_another_table_and_needs_one() {
    let damped = || ContactPair::bodies("ground", "steel").damping(0.02);
    let forces = |pair| run(scene().compliance(1e-6, 0.0).pair(pair), "ground.fz").all("ground.fz").to_vec();
    assert_eq!(forces(damped()), forces(damped().compliance(1e-6, 0.02)));
    assert_ne!(forces(damped()), forces(damped().damping(0.0)));
    refused(scene().pair(damped()), &["contact.pair.0.damping: goes with `compliance`"]);
    let elsewhere = ContactPair::materials("steel", "rubber").compliance(1e-6, 0.0);
    refused(scene().pair(elsewhere.clone()).pair(damped()), &["contact.pair.1.damping: "]);
    scene().pair(ContactPair::bodies("rubber", "steel").damping(0.02)).pair(elsewhere).build().unwrap();
}
