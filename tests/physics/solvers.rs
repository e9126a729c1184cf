//! The contact solvers on real scenes.

use crate::rigid::sphere_stack;
use crate::scene::*;
use flexcone::{Body, Material, Mesh, ModelBuilder, Simulation};

/// Six bars in three crossed layers.
fn small_pile(young: f64) -> ModelBuilder {
    let mut model =
        earth(0.05, 1.0).friction(0.3).material("bar", Material::new(1000.0).elastic(young, 0.3).damping(0.0, 0.01));
    for (layer, degrees) in [0.0_f64, 75.0, 20.0].into_iter().enumerate() {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let bar = Body::solid(&format!("layer{layer}"), Mesh::cuboid([0.3, 0.04, 0.04], [8, 2, 2]), "bar")
            .rotation(Z, degrees);
        model = model.body(
            bar.position([0.07 * sin, -0.07 * cos, 0.1 + 0.1 * layer as f64]).repeat(2, [-0.14 * sin, 0.14 * cos, 0.0]),
        );
    }
    model
}

#[test]
fn stiff_bars_need_at_most_twice_the_iterations_of_soft_ones() {
    let iterations = [1e6, 1e7, 1e8, 1e9, 1e10, 2e11].map(|young| {
        let record = run(small_pile(young), "iterations");
        near(record.last("ground.fz"), -6.0 * 0.48 * G, 0.01);
        near(record.simulation.body("layer2[0]").unwrap().position()[2], 0.1, 1e-5 + 2e3 / young);
        below(record.highest("energy"), 1.0001 * record.first("energy"));
        below(record.last("penetration"), 2e-5);
        record.all("iterations").iter().sum::<f64>()
    });
    assert!(iterations[5] <= 2.0 * iterations[0], "{iterations:?}");
}

#[test]
fn at_a_tight_tolerance_the_stress_in_a_steel_pile_is_that_in_a_plastic_one() {
    // Under given loads, linear elastic stress does not depend on the modulus.
    let [plastic, steel] = [1e9, 2e11].map(|young| {
        let record = run(small_pile(young).tolerance(1e-9), "");
        let nodes = ["layer0[0]", "layer1[0]", "layer2[1]"].map(|name| record.simulation.body(name).unwrap().nodes());
        nodes.iter().flatten().map(|node| node.von_mises).collect::<Vec<f64>>()
    });
    let difference: f64 = plastic.iter().zip(&steel).map(|(a, b)| (a - b).powi(2)).sum();
    below((difference / plastic.iter().map(|a| a * a).sum::<f64>()).sqrt(), 0.15);
}

#[test]
fn every_method_and_policy_finds_the_weight_of_the_stack() {
    for method in ["auto", "admm", "p-admm", "fadmm", "p-fadmm"] {
        for policy in ["fixed", "balanced", "normalized", "spectral"] {
            let model = sphere_stack(0.02).tolerance(1e-11).method(method).rho_policy(policy);
            let record = run(if policy == "fixed" { model.rho(1e-4) } else { model }, "");
            near(record.last("ground.fz"), -10190.0 * G, 1.0);
        }
    }
}

#[test]
fn the_papers_methods_agree_with_the_default_on_a_sliding_soft_block() {
    let slide = |method| {
        let body = block("box", Kind::Rubber, [0.1, 0.1, 0.05], [2, 2, 1])
            .position([0.0, 0.0, 0.025])
            .velocity([1.0, 0.5, 0.0]);
        run(probed(earth(0.01, 0.1).friction(0.4).method(method), "box", body), "").last("box.vx")
    };
    for method in ["admm", "p-admm", "fadmm", "p-fadmm"] {
        near(slide(method), slide("auto"), 1e-4);
    }
}

#[test]
fn a_warm_start_makes_a_resting_scene_nearly_free() {
    let record = run(
        probed(
            earth(0.01, 0.5).theta(1.0).friction(0.5),
            "box",
            block("box", Kind::Rigid, [0.1; 3], [1; 3]).position([0.0, 0.0, 0.05]),
        ),
        "iterations",
    );
    below(record.all("iterations")[2..].iter().sum(), 49.0);
}

#[test]
fn a_pile_at_rest_is_stepped_whole() {
    let mut simulation = run(small_pile(2e11), "").simulation;
    assert!((0..10).all(|_| simulation.step().unwrap().substeps() == 1));
}

#[test]
fn a_step_that_runs_out_of_iterations_says_so() {
    let mut simulation = Simulation::new(&sphere_stack(1.0).method("admm").max_iterations(2).build().unwrap()).unwrap();
    let report = simulation.step().unwrap();
    assert!(!report.converged() && report.error() > 1e-9);
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let state = |threads| {
        let large = block("large", Kind::Rubber, [0.2; 3], [6; 3]).position([1.0, 0.0, 0.11]);
        let mut simulation = Simulation::new(&small_pile(1e7).body(large).build().unwrap()).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let reports: Vec<String> =
            pool.install(|| (0..6).map(|_| format!("{:?}", simulation.step().unwrap())).collect());
        (reports, ["large", "layer2[1]"].map(|name| simulation.body(name).unwrap().nodes()))
    };
    assert!(state(1) == state(3));
}
