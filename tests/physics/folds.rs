//! Solids that touch themselves, and concave solids that overlap others.

use crate::scene::*;
use flexcone::{Body, ContactPair, Load, Material, Mesh, ModelBuilder, Probe, Region};

/// A rubber fork `part` with two prongs along x, 0.01 apart, the lower of which is held from below.
fn fork(model: ModelBuilder, order: usize, self_contact: bool) -> ModelBuilder {
    let (nodes, tetrahedra) = carved(0.01, [8, 1, 3], |[x, _, z]| x > 0 && z == 1);
    let fork = Body::solid("part", Mesh::linear(&nodes, &tetrahedra).order(order), "rubber").self_contact(self_contact);
    let model = model.body(fork).probe(Probe::body("tip", "part").at([0.08, 0.005, 0.02]));
    held(model, "base", plane(2, 0.0), |base| base)
}

fn pinch(force: f64) -> Load {
    Load::force("part", [0.0, 0.0, -force]).region(Region::within([0.069, -1.0, 0.029], [1.0; 3]))
}

#[test]
fn a_prong_stops_on_the_other_at_any_step_unless_self_contact_is_off() {
    for (step, order, fixed) in [(1.0, 1, false), (1.0, 2, false), (1.0, 2, true), (0.002, 1, true)] {
        let model = space(step, (3.0 * step).max(0.1)).friction(0.3);
        let record = run(fork(if fixed { model.theta(1.0) } else { model }, order, true).load(pinch(3.0)), "tip.z");
        below(0.009, record.lowest("tip.z"));
        // The lower prong yields by about F / Ea under the tip.
        below(record.last("tip.z"), 0.01);
        below(record.highest("penetration"), 2e-5);
        assert!(record.simulation.contacts().any(|contact| contact.bodies == ["part"; 2] && contact.force != [0.0; 3]));
        assert_eq!(record.last("tip.fz"), 0.0);
    }
    below(run(fork(space(1.0, 3.0), 2, false).load(pinch(3.0)), "").last("tip.z"), 0.0);
}

#[test]
fn a_free_fork_that_claps_shut_as_it_spins_gains_no_momentum_or_energy() {
    let (nodes, tetrahedra) = carved(0.01, [8, 1, 3], |[x, _, z]| x > 0 && z == 1);
    let fork = Body::solid("part", Mesh::linear(&nodes, &tetrahedra), "rubber").angular_velocity([0.0, 0.0, 20.0]);
    let model = space(0.002, 0.1).pair(ContactPair::bodies("part", "part").friction(0.5)).body(fork);
    let clap = |z: f64, sign: &str| {
        let force = format!("{sign}4 * step(0.02 - t)");
        Load::force("part", ["0", "0", &force]).at([0.08, 0.005, z])
    };
    let record = run(model.load(clap(0.03, "-")).load(clap(0.0, "")), "contacts pz");
    below(0.0, record.highest("contacts"));
    below(highest(&record.between("energy", 0.022, 0.1)), record.at("energy", 0.02));
    below(record.spread("pz"), 1e-12);
    below(record.highest("penetration"), 1e-4);
}

/// A convex body is searched for contacts with itself only once it is distorted.
#[test]
fn a_straight_strip_that_flops_over_meets_itself() {
    let strip = Body::solid("part", Mesh::cuboid([0.2, 0.01, 0.005], [20, 1, 1]).order(2), "gel");
    let model = space(0.005, 0.5).gravity([-G, 0.0, 0.5]).material("gel", Material::new(1000.0).elastic(2e4, 0.3));
    let root = Region::within([-1.0; 3], [-0.019, 1.0, 1.0]);
    let record = run(held(model.body(strip), "root", root, |root| root), "contacts");
    below(0.0, record.highest("contacts"));
    below(record.highest("penetration"), 1e-4);
}

#[test]
fn two_pieces_of_one_mesh_with_coincident_nodes_rest_on_each_other() {
    let (mut nodes, mut tetrahedra) = carved(0.05, [2; 3], |_| false);
    tetrahedra.extend(tetrahedra.clone().iter().map(|tet| tet.map(|node| node + nodes.len())));
    nodes.extend(nodes.clone().iter().map(|&[x, y, z]| [x, y, z + 0.1]));
    let model = earth(0.02, 0.6).friction(0.5).body(Body::solid("stack", Mesh::linear(&nodes, &tetrahedra), "rubber"));
    let record = run(model, "");
    let between = record.simulation.contacts().filter(|contact| contact.bodies == ["stack"; 2]);
    near(between.map(|contact| contact.force[2].abs()).sum(), G, 1e-3);
    near(record.last("ground.fz"), -2.0 * G, 1e-3);
}

#[test]
fn a_box_that_is_sunk_in_the_floor_of_a_cup_stays_in_the_cup() {
    let (nodes, tetrahedra) = carved(0.1, [5, 5, 3], |[x, y, z]| (1..4).contains(&x) && (1..4).contains(&y) && z > 0);
    let model = space(0.01, 0.02).body(Body::solid("part", Mesh::linear(&nodes, &tetrahedra), "steel"));
    let model = probed(model, "box", block("box", Kind::Rigid, [0.1; 3], [1; 3]).position([0.26, 0.24, 0.12]));
    let record = run(held(model, "base", plane(2, 0.0), |base| base), "");
    near(record.first("penetration"), 0.03, 1e-12);
    near(record.last("box.z"), 0.15, 1e-5);
    below(record.highest("energy"), 1e-9);
}

#[test]
fn a_ring_on_a_peg_that_is_too_thick_is_stretched_and_stays_on() {
    let (nodes, tetrahedra) = carved(0.01, [4, 4, 1], |[x, y, _]| (1..3).contains(&x) && (1..3).contains(&y));
    let ring = Body::solid("ring", Mesh::linear(&nodes, &tetrahedra), "foam").position([-0.02, -0.02, 0.0]);
    let model = space(0.01, 0.1).friction(0.3).material("foam", Material::new(100.0).elastic(1e6, 0.3));
    let peg = Body::rigid("peg", flexcone::Shape::cuboid([0.021, 0.021, 0.1])).fixed();
    let record = run(probed(model.body(peg), "ring", ring), "");
    near(record.last("ring.z"), 0.005, 1e-3);
    below(record.last("penetration"), 2e-5);
    below(1e-4, record.last("elastic"));
}
