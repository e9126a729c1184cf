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
    // Each gearbox has one, the weights 6, 6 and 1, and the hinged bars 7. Compliant joints and capped drives hold nothing.
    let table = Call::new("check", frozen(), &[]).stdout;
    assert!(table.contains("rigid: 22, of which drives impose 2.") && !table.contains("Redundant"), "{table}");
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

#[test]
fn a_deck_places_a_urdf_robot_and_drives_its_joints_by_name() {
    let link = |name: &str| {
        let inertia = "<inertia ixx='0.1' iyy='0.1' izz='0.1' ixy='0' iyz='0' ixz='0'/>";
        format!("<link name='{name}'><inertial><origin xyz='0.5 0 0'/><mass value='2'/>{inertia}</inertial></link>")
    };
    let hinge = |name: &str, [parent, child]: [&str; 2], more: &str| {
        let links = format!("<parent link='{parent}'/><child link='{child}'/>");
        format!("<joint name='{name}' type='continuous'>{links}<origin xyz='1 0 0'/><axis xyz='0 1 0'/>{more}</joint>")
    };
    let joints = hinge("shoulder", ["base", "upper"], "")
        + &hinge("elbow", ["upper", "lower"], "<mimic joint='shoulder' multiplier='-1'/>");
    let deck = "format = 1\ngravity = [0, 0, -10]\ntime = { step = 0.01, end = 1 }\n\
        instance = [{ name = 'r', urdf = 'arm.urdf', fixed_base = true, position = [0, 0, 3] }]\n\
        drive = [{ joint = 'r.shoulder', position = 'min(t, 0.5)' }]\n\
        probe = [{ name = 'hand', body = 'r.lower' }, { name = 'elbow', joint = 'r.elbow' }]\n";
    Call::new("check", deck, &[]).expect(2, &["instance.r.urdf", "arm.urdf"]);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("deck.toml"), deck).unwrap();
    let robot = format!("<robot name='arm'><link name='base'/>{}{}{joints}</robot>", link("upper"), link("lower"));
    std::fs::write(folder.path().join("arm.urdf"), robot).unwrap();
    let call = Call::within(folder, "run", &[]);
    call.expect(0, &["all converged"]);
    for (column, wanted) in [("elbow.q", -0.5), ("hand.z", 3.0 - 0.5_f64.sin()), ("elbow.my", -10.0)] {
        assert!((call.column(column).last().unwrap() - wanted).abs() < 1e-4, "{column}");
    }
}

/// A pendulum's bob meets the floor at a slope of 0.31, so friction above that would jam any rebound.
#[test]
fn an_impact_that_friction_locks_is_plastic_and_the_run_says_so() {
    let deck = "format = 1\ngravity = [0, 0, -10]\ntime = { step = 0.001, end = 0.6 }\n\
        contact = { friction = 0, restitution = 0.5 }\n\
        rigid = [{ name = 'floor', shape = { type = 'plane', normal = [0, 0, 1] }, fixed = true },\n\
        { name = 'bob', shape = { type = 'sphere', radius = 0.05 }, mass = 1, position = [1, 0, 1] }]\n\
        joint = [{ name = 'pin', type = 'revolute', bodies = ['world', 'bob'], at = [0, 0, 1], axis = [0, 1, 0] }]\n\
        probe = [{ name = 'bob', body = 'bob' }]\n";
    for theta in ["time.theta=1", "time.theta=0.5"] {
        for (friction, rebound) in [("contact.friction=0.1", 0.5), ("contact.friction=0.8", 0.0)] {
            let call = Call::new("run", deck, &["--set", theta, "--set", friction]);
            call.expect(0, &[if rebound > 0.0 { "all converged" } else { "with the contact law relaxed" }]);
            assert_eq!(call.summary()["status"], if rebound > 0.0 { "converged" } else { "relaxed" });
            let speeds = call.column("bob.vx");
            let [before, after] = [f64::min, f64::max].map(|pick| speeds.iter().copied().fold(0.0, pick));
            assert!((after / before + rebound).abs() < 0.01, "{theta}, {friction}: {before} and {after}");
            assert_eq!(call.stderr.matches("taken as plastic").count(), usize::from(rebound == 0.0));
            assert_eq!(call.summary()["locked_substeps"] == 0, rebound > 0.0);
        }
    }
}

#[test]
fn a_joint_that_is_placed_in_millimetres_is_warned_of() {
    let link = |name: &str, x: f64| {
        format!(
            "{{ name = '{name}', shape = {{ type = 'box', size = [0.4, 0.1, 0.1] }}, mass = 1, position = [{x}, 0, 0] }}"
        )
    };
    for at in [0.4, 400.0] {
        let deck = format!(
            "format = 1\ntime = {{ step = 1, end = 1 }}\nrigid = [{}, {}]\n\
             joint = [{{ name = 'pin', type = 'spherical', bodies = ['a', 'b'], at = [{at}, 0, 0] }}]\n",
            link("a", 0.2),
            link("b", 0.6)
        );
        let call = Call::new("run", deck, &[]);
        call.expect(0, &["2 bodies, 12 dofs, 1 step of 1"]);
        assert_eq!(call.stderr.contains("`pin` is 1883 times its bodies' radii away"), at > 1.0);
    }
}
