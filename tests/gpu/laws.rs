//! Each law of contact, where the motion is unique and so must be that of the CPU.

use crate::{device, finish, finish_on_the_device, start, value};

/// Spheres that slide, spheres that land, and pairs that strike each other in flight.
const DECK: &str = r#"format = 1
gravity = [0, 0, -10]
time = { step = 0.01, end = 0.2 }
solver = { tolerance = 1e-10 }
contact = { friction = 0.5 }
rigid = [
  { name = "slider", mass = 2, shape = { type = "sphere", radius = 0.1 }, position = [0, 0, 0.1], velocity = [1, 0, 0], angular_velocity = [0, 0, 3], repeat = [{ count = 30, offset = [0, 1, 0] }] },
  { name = "ground", fixed = true, shape = { type = "plane", normal = [0, 0, 1] } },
  { name = "lander", mass = 1, shape = { type = "sphere", radius = 0.05 }, position = [2, 0, 0.083], velocity = [0, 0.3, -0.5], angular_velocity = [80, 0, 0], repeat = [{ count = 30, offset = [0, 1, 0] }] },
  { name = "shot", mass = 1, shape = { type = "sphere", radius = 0.1 }, position = [4, 0, 5], velocity = [3, 0, 0], repeat = [{ count = 30, offset = [0, 1, 0] }] },
  { name = "target", mass = 3, shape = { type = "sphere", radius = 0.2 }, position = [4.52, 0, 5], repeat = [{ count = 30, offset = [0, 1, 0] }] },
]
probe = [{ name = "ground", body = "ground" }, { name = "slider", body = "slider[3]" }, { name = "target", body = "target[0]" }]
"#;

#[track_caller]
fn compare(deck: &str, settings: &[&str]) {
    let [mut cpu, mut gpu] = ["cpu", "gpu"].map(|device| start(deck, device, settings));
    let (columns, (expected, _), found) = (cpu.history_columns(), finish(&mut cpu), finish_on_the_device(&mut gpu));
    for (expected, found) in expected.iter().zip(&found) {
        for ((column, a), b) in columns.iter().zip(expected).zip(found) {
            let is_effort = ["iterations", "factorizations", "contacts"].contains(&column.as_str());
            assert!(
                is_effort || (a - b).abs() < 1e-6 * (1.0 + a.abs()),
                "{settings:?}, t = {}: {column} is {b}, not {a}",
                found[0]
            );
        }
    }
    for (a, b) in cpu.bodies().zip(gpu.bodies()) {
        let motion =
            (a.centre() - b.centre()).norm() + (a.velocity() - b.velocity()).norm() + (a.axes() - b.axes()).norm();
        assert!(motion + (a.contact_force() - b.contact_force()).norm() < 1e-5, "{settings:?}: {}", a.name());
    }
}

#[test]
fn a_sliding_sphere_ends_up_rolling_at_five_sevenths_of_its_speed() {
    let Some(_device) = device("a sphere that slides and then rolls") else { return };
    let mut simulation = start(DECK, "gpu", &[]);
    finish_on_the_device(&mut simulation);
    assert!((value(&simulation, "slider.vx") - 5.0 / 7.0).abs() < 1e-9);
    assert!((value(&simulation, "slider.wy") - 50.0 / 7.0).abs() < 1e-8);
    assert!((value(&simulation, "ground.fz") + 30.0 * 30.0).abs() < 1e-6);
    assert!((value(&simulation, "target.vx") - 0.75).abs() < 1e-9);
    assert_eq!(
        value(&simulation, "contacts") as usize,
        simulation.contact_results().iter().filter(|result| result.force.norm() > 0.0).count()
    );
}

#[test]
fn each_law_gives_the_history_of_the_cpu() {
    let Some(_device) = device("the laws of contact against the CPU") else { return };
    let laws: [&[&str]; 11] = [
        &[],
        &["time.theta=1"],
        &["contact.rolling_resistance=0.01"],
        &["contact.cohesion=4"],
        &["contact.restitution=0.7"],
        &["contact.restitution=0.7", "contact.cohesion=4"],
        &["sink=[{ name = \"sieve\", region = { min = [-99, -99, 4.9], max = [99, 99, 4.9001] } }]"],
        &["contact.compliance=1e-5", "contact.damping=0.02"],
        &["contact.compliance=1e-5", "contact.damping=0.02", "time.theta=1"],
        &["contact.law=\"relaxed\""],
        &["contact.pair=[{ bodies = [\"slider\", \"ground\"], friction = 0.1 }]"],
    ];
    laws.iter().for_each(|settings| compare(DECK, settings));
}

#[test]
fn each_method_gives_the_history_of_the_cpu() {
    let Some(_device) = device("the methods against the CPU") else { return };
    for method in ["gauss-seidel", "jacobi", "apgd"] {
        compare(DECK, &[&format!("solver.method={method:?}"), "solver.omega=1", "time.end=0.1"]);
    }
}

#[test]
fn a_light_island_is_solved_as_closely_beside_a_heavy_one_as_alone() {
    let Some(_device) = device("islands that are judged apart") else { return };
    let deck = r#"format = 1
    gravity = [0, 0, -10]
    time = { step = 0.01, end = 0.01 }
    rigid = [
      { name = "ground", fixed = true, shape = { type = "plane", normal = [0, 0, 1] } },
      { name = "column", mass = 1, shape = { type = "sphere", radius = 1 }, position = [0, 0, 1], repeat = [{ count = 12, offset = [0, 0, 2] }] },
      { name = "shot", mass = 20, shape = { type = "sphere", radius = 1 }, position = [5, 0, 1], velocity = [0, 0, -50], repeat = [{ count = 100, offset = [3, 0, 0] }] },
    ]
    probe = [{ name = "top", body = "column[11]" }]"#;
    let mut simulation = start(deck, "gpu", &[]);
    finish_on_the_device(&mut simulation);
    // It would fall at 0.1. The column's impulses have the norm 2.55 and its rows the scale 5.3, which bounds the sum of
    // their twelve velocities.
    assert!(value(&simulation, "top.vz").abs() < 1e-3 * 2.55 * 5.3 * 12_f64.sqrt());
}

#[test]
fn a_budget_that_runs_out_is_reported() {
    let Some(_device) = device("a budget of sweeps") else { return };
    let mut simulation = start(DECK, "gpu", &["solver.method=\"jacobi\"", "solver.max_iterations=2"]);
    let report = simulation.step().unwrap();
    assert!(report.convergence_failure.is_some() && report.error > 1e-3 && simulation.has_a_bed_on_the_device());
}
