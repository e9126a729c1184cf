//! Deformation, stress and energy of solids.

use crate::scene::*;
use flexcone::{Body, Load, Material, Mesh, ModelBuilder, Probe};
use std::f64::consts::PI;

fn with_bar(
    model: ModelBuilder,
    material: Material,
    bar: impl FnOnce(Body) -> Body,
    size: [f64; 3],
    cells: [usize; 3],
) -> ModelBuilder {
    probed(model.material("bar", material), "bar", bar(Body::solid("bar", Mesh::cuboid(size, cells), "bar")))
}

#[test]
fn a_column_shortens_under_its_weight_and_carries_it_as_stress() {
    for young in [1e7, 2e11] {
        let material = Material::new(1000.0).elastic(young, 0.0).damping(0.0, 0.01);
        let model = earth(0.02, 1.0).friction(0.5).tolerance(1e-9).probe(Probe::body("top", "bar").at(Z));
        let model = model.probe(Probe::body("middle", "bar").at([0.0, 0.0, 0.5]));
        let record =
            run(with_bar(model, material, |bar| bar.position([0.0, 0.0, 0.5]), [0.2, 0.2, 1.0], [2, 2, 10]), "top.z");
        near(-record.change("top.z") / (1000.0 * G / (2.0 * young)), 1.0, 0.01);
        near(record.last("middle.szz") / (1000.0 * G / 2.0), -1.0, 0.01);
        near(record.last("ground.fz"), -40.0 * G, 1e-3);
    }
}

#[test]
fn a_steel_bar_that_tumbles_at_a_large_step_keeps_its_spin_and_shows_only_its_true_stress() {
    for (step, rate) in [(0.05, 5.0), (0.05, 40.0)] {
        let model = space(step, 2.0).probe(Probe::body("tip", "bar").at([0.15, 0.0, 0.0]));
        let material = Material::new(7850.0).elastic(2e11, 0.0).damping(0.0, 0.01);
        let record = run(
            with_bar(model, material, |bar| bar.angular_velocity([0.0, rate, 0.0]), [0.3, 0.02, 0.02], [12, 2, 2]),
            "ly",
        );
        near(record.first("ly"), rate * 0.942 * (0.09 + 0.0004) / 12.0, 1e-12);
        near(record.last("ly") / record.first("ly"), 1.0, 1e-12);
        near(record.last("energy") / record.first("energy"), 1.0, 1e-6);
        // Stretching raises its inertia by ρω²L²/5E, which slows it.
        let angle = 2.0 * rate / (1.0 + 7850.0 * rate * rate * 0.09 / 1e12);
        near(record.last("tip.x"), 0.15 * angle.cos(), 1e-6);
        // The centrifugal stress peaks in the middle, at ρω²L²/8.
        let stresses: Vec<f64> =
            record.simulation.body("bar").unwrap().nodes().iter().map(|node| node.von_mises).collect();
        near(highest(&stresses) / (7850.0 * rate * rate * 0.09 / 8.0), 1.0, 0.03);
    }
}

/// At the default tolerance the bar uses its block of H at rest. At 1e-12 its strain of 1e-7 is too much for that.
#[test]
fn the_block_at_rest_serves_a_bar_that_is_as_good_as_unstrained() {
    let [shared, own] = [1e-6, 1e-12].map(|tolerance| {
        let end = [0.15, 0.0, 0.0];
        let model = space(0.01, 0.3).tolerance(tolerance).probe(Probe::body("tip", "bar").at(end));
        let (model, steel) = (model.load(Load::force("bar", [0.0, 0.0, 0.3]).at(end)), Material::new(7850.0));
        let spun = |bar: Body| bar.angular_velocity([1.0, 5.0, 2.0]);
        run(with_bar(model, steel.elastic(2e11, 0.3), spun, [0.3, 0.02, 0.02], [12, 2, 2]), "")
    });
    for column in ["tip.x", "tip.y", "tip.z", "lx", "ly", "lz", "elastic"] {
        near(shared.last(column) / own.last(column), 1.0, 1e-5);
    }
}

#[test]
fn the_midpoint_rule_keeps_the_energy_of_a_body_that_tumbles_and_wobbles() {
    for young in [1e5, 2e11] {
        let material = Material::new(1000.0).elastic(young, 0.3);
        let record = run(
            with_bar(
                space(0.01, 3.0).theta(0.5),
                material,
                |bar| bar.angular_velocity([3.0, 9.0, 1.0]),
                [0.4, 0.1, 0.05],
                [4, 2, 1],
            ),
            "",
        );
        below(record.spread("energy") / record.first("energy"), 1e-4);
    }
}

#[test]
fn a_slender_steel_strip_bends_far_with_no_false_energy() {
    for theta in [0.5, 1.0] {
        let [left, right] = [[-0.5, 0.0, 0.0], [0.5, 0.0, 0.0]];
        let model = space(0.005, if theta == 1.0 { 0.1 } else { 0.04 })
            .theta(theta)
            .probe(Probe::body("end", "bar").at(right))
            .probe(Probe::body("other", "bar").at(left));
        let model = model
            .probe(Probe::body("middle", "bar").at([0.0; 3]))
            .load(Load::force("bar", [0.0, 0.0, -8e3]).at([0.0; 3]));
        let model = model
            .load(Load::force("bar", [0.0, 0.0, 4e3]).at(left))
            .load(Load::force("bar", [0.0, 0.0, 4e3]).at(right));
        let record = run(
            with_bar(model, Material::new(7850.0).elastic(2e11, 0.3), |bar| bar, [1.0, 0.02, 0.01], [24, 1, 2]),
            "end.z other.z middle.z",
        );
        below(0.02, record.highest("end.z") - record.lowest("middle.z"));
        let work = 4e3 * (record.last("end.z") + record.last("other.z") - 2.0 * record.last("middle.z"));
        // A sudden load does twice the work that it stores, and implicit Euler damps the rest away.
        near(
            record.last("energy") / work,
            if theta == 1.0 { 0.5 } else { 1.0 },
            if theta == 1.0 { 0.05 } else { 1e-3 },
        );
    }
}

#[test]
fn a_rod_rings_at_its_frequency_and_decays_by_rayleighs_law() {
    // Opposite forces on the ends excite the first axial mode, ω = πc/L; the higher ones die sooner.
    let (omega, alpha, beta) = (PI * 100.0, 4.0, 2e-4);
    let period = 2.0 * PI / omega;
    let mut model = space(period / 100.0, 6.0 * period).theta(0.5).probe(Probe::body("end", "bar").at([0.5, 0.0, 0.0]));
    for x in [-0.5, 0.5] {
        model = model.load(Load::force("bar", [x, 0.0, 0.0]).at([x, 0.0, 0.0]));
    }
    let material = Material::new(1000.0).elastic(1e7, 0.0).damping(alpha, beta);
    let record = run(with_bar(model, material, |bar| bar, [1.0, 0.02, 0.02], [40, 2, 2]), "end.vx");
    let speeds = record.all("end.vx");
    let swing = |cycle: usize| speeds[100 * cycle + 25] - speeds[100 * cycle + 75];
    near((swing(3) / swing(5)).ln() / (2.0 * period), (alpha + beta * omega * omega) / 2.0, 0.2);
    near(speeds[500] / swing(5), 0.0, 0.02);
}

#[test]
fn mass_damping_slows_the_whole_body() {
    let material = Material::new(1000.0).elastic(1e7, 0.3).damping(2.0, 0.0);
    let record = run(with_bar(space(0.01, 1.0).theta(0.5), material, |bar| bar.velocity(X), [0.1; 3], [1; 3]), "");
    near(record.last("bar.vx"), (-2.0_f64).exp(), 1e-4);
}

#[test]
fn blocks_whose_meshes_do_not_match_pass_on_a_uniform_pressure() {
    let foam =
        |name: &str, cells, z| Body::solid(name, Mesh::cuboid([0.1; 3], [cells; 3]), "foam").position([0.0, 0.0, z]);
    let model =
        earth(0.02, 0.4).gravity([0.0; 3]).material("foam", Material::new(100.0).elastic(1e6, 0.0).damping(0.0, 0.01));
    let model = model.friction(0.5).body(foam("lower", 3, 0.05)).body(foam("upper", 2, 0.15));
    let model = model.body(block("plate", Kind::Rigid, [0.2, 0.2, 0.002], [1; 3]).position([0.0, 0.0, 0.201]));
    let record = run(model.load(Load::force("plate", [0.0, 0.0, -100.0])), "");
    for name in ["lower", "upper"] {
        record.simulation.body(name).unwrap().nodes().iter().for_each(|node| near(node.stress[2][2], -1e4, 300.0));
    }
}
