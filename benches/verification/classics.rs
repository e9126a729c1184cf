//! Hertz's contact, and the first frequency of a cantilever.

use crate::{Table, plane, run};
use flexcone::{Body, Material, Mesh, Model, Probe, Support};
use std::f64::consts::PI;

fn hertz(table: &mut Table) {
    let model = Model::from_deck(concat!(env!("CARGO_MANIFEST_DIR"), "/inputs/hertz.toml"), &[]).unwrap();
    let (end, modulus, approach) = (run(&model, |_| {}), 2e11 / (1.0 - 0.3 * 0.3), 1e-4_f64);
    let force = -4.0 * end.value("ground.fz").unwrap();
    table.compare("Hertz: force (N)", force, 4.0 / 3.0 * modulus * approach.powf(1.5), 0.03);
    let peak = end.body("ball").unwrap().nodes().iter().map(|node| node.contact_pressure).fold(0.0, f64::max);
    table.compare("Hertz: peak pressure (Pa)", peak, 2.0 / PI * modulus * approach.sqrt(), 0.1);
}

/// Gravity sets the beam swinging about its sag, and a little damping takes out the higher modes.
fn cantilever(table: &mut Table) {
    let expected = 1.875_104_f64.powi(2) / (2.0 * PI) * (2e11 * 0.04 * 0.04 / (12.0 * 7850.0_f64)).sqrt();
    let beam = Body::solid("beam", Mesh::cuboid([1.0, 0.04, 0.04], [20, 2, 2]).order(2), "steel");
    let model = Model::builder(0.01 / expected, 3.6 / expected)
        .theta(0.5)
        .gravity([0.0, 0.0, -0.01])
        .material("steel", Material::new(7850.0).elastic(2e11, 0.3).damping(0.0, 1e-4))
        .body(beam.position([0.5, 0.0, 0.0]))
        .support(Support::new("wall", "beam", plane(0, 0.0)))
        .probe(Probe::body("tip", "beam").at([1.0, 0.0, 0.0]));
    let (mut last, mut turns) = ([0.0; 2], Vec::new());
    run(&model.build().unwrap(), |now| {
        let next = [now.time(), now.value("tip.vz").unwrap()];
        if last[1] < 0.0 && next[1] >= 0.0 {
            turns.push(last[0] + (next[0] - last[0]) * last[1] / (last[1] - next[1]));
        }
        last = next;
    });
    table.compare("Cantilever: first frequency (Hz)", 2.0 / (turns[3] - turns[1]), expected, 0.01);
}

pub fn table() -> Table {
    let mut table = Table::new(&["Quantity", "flexcone", "Theory", "Difference", "Bound"]);
    hertz(&mut table);
    cantilever(&mut table);
    table
}
