//! What a long dynamic step may not lose: creep, plastic set, and the turning of a load.

use crate::deck::*;

/// A cube of 0.1 from the origin, of the material `m` and with these further keys, and a probe on its far corner.
fn cube(keys: &str) -> String {
    format!(
        "solid = [{{ name = 'cube', material = 'm', mesh = {{ box = [0.1, 0.1, 0.1], cells = [1, 1, 1], element = 'hexahedron' }}, \
         position = [0.05, 0.05, 0.05]{keys} }}]\nprobe = [{{ name = 'top', body = 'cube', at = [0.1, 0.1, 0.1] }}, {{ name = 'cube', body = 'cube' }}]\n"
    )
}

fn face(axis: usize, place: f64) -> String {
    let [mut min, mut max] = [[-1.0; 3], [1.0; 3]];
    (min[axis], max[axis]) = (place - 1e-6, place + 1e-6);
    format!("{{ min = {min:?}, max = {max:?} }}")
}

/// Rollers on the three faces through the origin.
fn rollers() -> String {
    let roller =
        |(axis, name)| format!("{{ name = '{name}', body = 'cube', region = {}, axes = '{name}' }}", face(axis, 0.0));
    format!("support = [{}]\n", [(0, "x"), (1, "y"), (2, "z")].map(roller).join(", "))
}

#[test]
fn a_viscous_solid_creeps_at_its_true_rate() {
    for step in [1.0, 0.1, 0.01] {
        let run = run(&format!(
            "time = {{ step = {step}, end = 1 }}
            materials.m = {{ density = 1000, young = 1e7, poisson = 0, damping = {{ stiffness = 1 }} }}
            load = [{{ body = 'cube', region = {}, force = [0, 0, 100] }}]\n{}{}",
            face(2, 0.1),
            cube(""),
            rollers()
        ));
        // A time of relaxation of one row is beyond what the accuracy is for.
        assert_near(run.value("top.z") - 0.1, 1e-4 * (1.0 - (-1.0_f64).exp()), if step < 1.0 { 3e-3 } else { 1e-2 });
    }
}

#[test]
fn a_hammer_leaves_the_dent_that_its_energy_pays_for() {
    for step in [1e-3_f64, 1e-2, 0.1, 1.0] {
        let run = run(&format!(
            "stage = [{{ type = 'dynamic', step = {step}, end = {} }}]
            materials.m = {{ density = 7850, young = 2e11, poisson = 0.3, plastic = [[2e8, 0]] }}
            rigid = [{{ name = 'hammer', mass = 1e4, shape = {{ type = 'box', size = [0.3, 0.3, 0.1] }}, \
             position = [0.05, 0.05, 0.151], velocity = [0, 0, -1] }}]\n{}{}",
            step.max(0.02),
            cube(""),
            rollers()
        ));
        // σ V ε is the energy less the elastic σ² V/2E.
        assert_near((0.1 / run.value("top.z")).ln(), (5000.0 - 100.0) / 2e5, 0.03);
    }
}

#[test]
fn a_struck_cantilever_keeps_its_set() {
    let set = |step: f64| {
        let deck = format!(
            "stage = [{{ type = 'dynamic', step = {step}, end = {} }}, {{ type = 'static', end = 2 }}]
            materials.m = {{ density = 7850, young = 2e11, poisson = 0.3, plastic = [[2e8, 0]] }}
            solid = [{{ name = 'beam', material = 'm', mesh = {{ box = [1, 0.05, 0.05], cells = [10, 1, 2], element = 'hexahedron' }}, \
             position = [0.5, 0, 0], velocity = [0, 0, 10] }}]
            support = [{{ name = 'wall', body = 'beam', region = {ROOT} }}]\nprobe = [{{ name = 'tip', body = 'beam', at = [1, 0, 0] }}]",
            step.max(0.04)
        );
        run(&deck).value("tip.z")
    };
    let resolved = set(0.002);
    assert!(resolved > 0.05);
    [0.2, 1.0].into_iter().for_each(|step| assert_near(set(step), resolved, 0.06));
}

#[test]
fn a_pressure_on_a_spinning_solid_turns_with_it() {
    for step in [1, 5, 10] {
        let run = run(&format!(
            "time = {{ step = {step}, end = 10 }}\nmaterials.m = {{ density = 7850, young = 2e11, poisson = 0 }}
            load = [{{ body = 'cube', region = {}, pressure = 785 }}]\n{}",
            face(0, 0.0),
            cube(", angular_velocity = [0, 0, 6.283185307]")
        ));
        // a t/ω
        assert_near(run.value("cube.y") - 0.05, 10.0 / std::f64::consts::TAU, 5e-3);
    }
}
