//! Beds with other bodies, and islands that are no beds.

use crate::{device, finish, finish_on_the_device, start, value};

/// Three layers of 64 spheres in a box, each in the hollows of the one below.
fn bed(others: &str, tables: &str) -> String {
    let layer = |at: usize| {
        let (shift, height) = (1.0 + (at % 2) as f64, 1.0 + at as f64 * 2_f64.sqrt());
        format!(
            r#"{{ name = "layer{at}", mass = 1, shape = {{ type = "sphere", radius = 1 }}, position = [{shift}, {shift}, {height}], repeat = [{{ count = 8, offset = [2, 0, 0] }}, {{ count = 8, offset = [0, 2, 0] }}] }},"#
        )
    };
    format!(
        r#"format = 1
        gravity = [0, 0, -10]
        time = {{ step = 0.05, end = 1 }}
        contact = {{ friction = 0.5 }}
        rigid = [
          {{ name = "box", fixed = true, shapes = [{{ type = "plane", normal = [0, 0, 1] }}, {{ type = "plane", normal = [1, 0, 0] }}, {{ type = "plane", normal = [0, 1, 0] }}, {{ type = "plane", normal = [-1, 0, 0], position = [17, 0, 0] }}, {{ type = "plane", normal = [0, -1, 0], position = [0, 17, 0] }}] }},
          {}
          {others}
        ]
        probe = [{{ name = "box", body = "box" }}, {{ name = "other", body = "other" }}, {{ name = "pair", bodies = ["layer0", "box"] }}]
        {tables}"#,
        (0..3).map(layer).collect::<String>()
    )
}

#[test]
fn a_pendulum_beside_a_bed_swings_as_on_the_cpu() {
    let Some(_device) = device("a pendulum beside a bed") else { return };
    let bob = r#"{ name = "other", mass = 1, shape = { type = "box", size = [1, 1, 1] }, position = [10, 8, 20] },"#;
    let deck = bed(
        bob,
        r#"joint = [{ name = "pin", type = "revolute", bodies = ["world", "other"], at = [8, 8, 20], axis = [0, 1, 0] }]"#,
    );
    let [mut cpu, mut gpu] = ["cpu", "gpu"].map(|device| start(&deck, device, &[]));
    finish(&mut cpu);
    finish_on_the_device(&mut gpu);
    let [expected, found] = [&cpu, &gpu].map(|run| ["other.x", "other.z"].map(|column| value(run, column)));
    assert!(found[0] < 8.0 && (0..2).all(|at| (expected[at] - found[at]).abs() < 1e-12), "{expected:?} and {found:?}");
    assert!((value(&gpu, "box.fz") / -1920.0 - 1.0).abs() < 0.01 && value(&gpu, "pair.fz") < -1500.0);
    assert!((value(&gpu, "energy") / value(&cpu, "energy") - 1.0).abs() < 1e-3);
}

#[test]
fn a_drive_that_reads_a_probe_takes_the_bed_off_the_device_while_it_is_set() {
    let Some(_device) = device("feedback beside a bed") else { return };
    let cart = r#"{ name = "other", mass = 1, shape = { type = "box", size = [1, 1, 1] }, position = [10, 8, 20] },"#;
    let rail = r#"joint = [{ name = "rail", type = "prismatic", bodies = ["world", "other"], at = [10, 8, 20], axis = [1, 0, 0] }]"#;
    let spring = serde_json::from_str(r#"{ "force": "4 * (9 - other.x)" }"#).unwrap();
    let [expected, found] = ["cpu", "gpu"].map(|device| {
        let mut simulation = start(&bed(cart, rail), device, &[]);
        for drive in [None, Some(&spring), None] {
            simulation.set_drive("rail", drive).unwrap();
            simulation.step().unwrap();
            assert_eq!(simulation.has_a_bed_on_the_device(), device == "gpu" && drive.is_none());
        }
        value(&simulation, "other.vx")
    });
    assert!((expected + 0.2).abs() < 2e-3 && (found - expected).abs() < 1e-12, "{expected} and {found}");
}

#[test]
fn a_slab_that_lands_on_a_bed_is_carried_by_it() {
    let Some(_device) = device("a slab that lands on a bed") else { return };
    let slab = r#"{ name = "other", mass = 20, shape = { type = "box", size = [9, 9, 1] }, position = [8, 8, 5.9] },"#;
    let mut simulation = start(&bed(slab, ""), "gpu", &[]);
    let (_, resident) = finish(&mut simulation);
    assert!(resident[0] && !resident[19], "{resident:?}");
    assert!((value(&simulation, "other.z") - (2.5 + 8_f64.sqrt())).abs() < 0.02);
    assert!((value(&simulation, "box.fz") / -2120.0 - 1.0).abs() < 0.01);
}

#[test]
fn a_driven_piston_presses_on_a_bed_through_its_joint() {
    let Some(_device) = device("a joint in a bed") else { return };
    let piston = format!(
        r#"{{ name = "other", mass = 5, shape = {{ type = "box", size = [3, 3, 1] }}, position = [8, 8, {}] }},"#,
        2.5 + 8_f64.sqrt()
    );
    let guide = r#"joint = [{ name = "guide", type = "prismatic", bodies = ["world", "other"], at = [8, 8, 6], axis = [0, 0, -1], drive = { force = 50 } }]"#;
    // Only `auto` would turn to a factor of the whole island.
    let mut simulation = start(
        &bed(&piston, guide),
        "gpu",
        &["time.end=0.25", "solver.method=\"gauss-seidel\"", "contact.rolling_resistance=0.01"],
    );
    finish(&mut simulation);
    assert!(
        (value(&simulation, "other.fz") / 100.0 - 1.0).abs() < 0.02
            && (value(&simulation, "box.fz") / -2020.0 - 1.0).abs() < 0.01
    );
}
