//! Joints in decks: what `check` says of them, what is refused, and what is written.

use crate::{Call, project_file};

fn frozen() -> String {
    std::fs::read_to_string(project_file("tests/frozen/deck-format-1-joints.toml")).unwrap()
}

#[test]
fn the_frozen_deck_of_joints_runs_and_its_frames_list_them() {
    let call = Call::new("run", frozen(), &[]);
    call.expect(0, &["all converged"]);
    let last = |column| *call.column(column).last().unwrap();
    assert!((last("output.q") + 0.05).abs() < 1e-7 && (last("jack.fz") - 30.0).abs() < 1e-3);
    assert_eq!(call.summary()["joints"][3], "gearbox[1].output");
    let frame = call.read("frames/joints_00010.vtu");
    assert!(["NumberOfPoints=\"9\"", "torque", "coordinate"].iter().all(|word| frame.contains(word)));
}

#[test]
fn check_counts_the_freedoms_and_names_the_joints_of_an_overconstrained_loop() {
    let deck = std::fs::read(project_file("inputs/robot-arm.toml")).unwrap();
    let report: serde_json::Value = serde_json::from_str(&Call::new("check", &deck, &["--json"]).stdout).unwrap();
    // The trajectory takes the arm's six, which leaves those of fifteen boxes.
    assert!(report["freedoms"] == 90 && report["driven"] == 0 && report["redundant_rows"] == 2);
    assert_eq!(
        report["indeterminate"],
        serde_json::json!(["arm.shoulder", "arm.barrel_pin", "arm.piston_pin", "arm.slide"])
    );
    // Each gearbox has one, the weights 6, 2 and 1, and the hinged bars 7. A capped drive imposes nothing.
    let table = Call::new("check", frozen(), &[]).stdout;
    assert!(table.contains("rigid: 18, of which drives impose 2.") && !table.contains("Redundant"), "{table}");
}

#[test]
fn each_fault_of_a_joint_is_named_with_its_remedy() {
    for (assignment, phrase) in [
        ("joint.jack.type=slider", "`prismatic`"),
        ("joint.jack.bodies=['world', 'wieght[2]']", "did you mean `weight[2]`"),
        ("joint.jack.bodies=['world', 'table']", "neither can move"),
        ("joint.jack.bodies=['weight[2]', 'weight[2]']", "two different bodies"),
        ("joint.jack.bodies=['world', 'bar[0]']", "`bar[0]` is a solid"),
        ("joint.jack.name=coil", "two joints are named"),
        ("joint.jack.axis=[0, 0, 0]", "must not be zero"),
        ("joint.jack.limits=[0.1, 0.2]", "a range around zero"),
        ("joint.jack.friction=-1", "zero or more"),
        ("joint.jack.drive.force=1", "keep only one"),
        ("joint.jack.drive.velocity='2 * x'", "joint.jack.drive.velocity"),
        ("joint.jack.second_at=[0, 0, 1]", "means nothing to this prismatic joint"),
        ("joint.jack.type=spherical", "no single coordinate"),
        ("joint.coil.type=revolute", "is missing; this revolute joint needs it"),
        ("joint.cardan.arms=[[1, 0, 0], [1, 1, 0]]", "right angles"),
        ("joint.hinge.region.max=[0.41, -1, -0.04]", "lie on one line"),
        ("assembly.gears.coupling.teeth.joints=['input', 'ouptut']", "did you mean `output`"),
        ("assembly.gears.rigid.small.mass=0", "assembly.gears.rigid.small.mass"),
        ("instance.gearbox.assembly=gear", "did you mean `gears`"),
        ("instance.gearbox.repeat=[{ count = 100000000, offset = [1, 0, 0] }]", "use fewer"),
        ("drive.0.joint=cardan", "no single coordinate"),
        ("probe.jack.joint=shaker", "no reaction"),
    ] {
        Call::new("check", frozen(), &["--set", assignment]).expect(2, &[phrase]);
    }
}

#[test]
fn drives_that_contradict_each_other_end_the_run_with_whole_results() {
    let call = Call::new("run", frozen() + "\n[[drive]]\njoint = \"gearbox[1].output\"\nposition = \"t\"\n", &[]);
    call.expect(3, &["contradict each other", "`gearbox[1].input`, `gearbox[1].output`, `gearbox[1].teeth`"]);
    assert_eq!(call.summary()["status"], "failed");
}
