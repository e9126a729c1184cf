//! Robots that are read, built and stepped.

use crate::{corner, near, text_stl, write};
use flexcone_analysis::Simulation;
use flexcone_io::read_urdf;
use flexcone_mechanics::compile::compile;
use flexcone_spec::{Instance, InstanceOf, Named, Probe, Robot, Spec, Subject, Time};
use flexcone_support::Vec3;
use std::f64::consts::FRAC_PI_2;
use std::path::Path;
use std::sync::Arc;

const G: f64 = 9.81;
const STEP: f64 = 1e-3;
const WORLD: &str = "<link name='world'/>";

fn link(name: &str, mass: f64, centre: &str, [xx, yy, zz]: [f64; 3]) -> String {
    let inertia = format!("<inertia ixx='{xx}' iyy='{yy}' izz='{zz}' ixy='0' ixz='0' iyz='0'/>");
    format!("<link name='{name}'><inertial><origin {centre}/><mass value='{mass}'/>{inertia}</inertial></link>\n")
}

fn joint(name: &str, kind: &str, [parent, child]: [&str; 2], more: &str) -> String {
    format!("<joint name='{name}' type='{kind}'><parent link='{parent}'/><child link='{child}'/>{more}</joint>\n")
}

/// The robot as the instance `r`, with a probe on each of `joints`, and the notes.
fn load(path: &Path, options: &Robot, joints: &[&str]) -> Result<(Simulation, String), String> {
    let (assembly, notes) =
        read_urdf(&Robot { urdf: path.into(), ..options.clone() }).map_err(|error| error.to_string())?;
    let probe = |&name: &&str| Probe { name: name.into(), subject: Subject::Joint(format!("r.{name}")), at: None };
    let of = InstanceOf::Assembly { assembly: "robot".into() };
    let spec = Spec {
        gravity: [0.0, 0.0, -G],
        time: Some(Time { step: STEP, end: 1.0, ..Time::default() }),
        assembly: Named::from([("robot".into(), assembly)]),
        instance: vec![Instance { name: "r".into(), of, placement: Default::default(), repeat: Vec::new() }],
        probe: joints.iter().map(probe).collect(),
        ..Default::default()
    };
    Ok((Simulation::new(Arc::new(compile(&spec).unwrap())).unwrap(), notes.join("\n")))
}

fn robot(parts: &[&str], joints: &[&str]) -> Result<(Simulation, String), String> {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "robot.urdf", format!("<robot name='r'>\n{}</robot>", parts.concat()));
    load(&path, &Robot::default(), joints)
}

fn advance(simulation: &mut Simulation, steps: usize) {
    (0..steps).for_each(|_| assert!(simulation.step().unwrap().convergence_failure.is_none()));
}

fn value(simulation: &Simulation, column: &str) -> f64 {
    simulation.history_row()[simulation.history_columns().iter().position(|own| own == column).unwrap()]
}

#[test]
fn welded_links_swing_as_one_body_with_their_summed_inertia() {
    // The hinge's frame is turned, so the arm lies along y and swings about -x. Each link's `xx` is about that axis.
    let yaw = format!("rpy='0 0 {FRAC_PI_2}'");
    let parts = [
        WORLD,
        &link("arm", 2.0, &format!("xyz='0.5 0 0' {yaw}"), [0.3, 0.1, 0.35]),
        &link("tip", 1.0, "", [0.02, 0.04, 0.05]),
        &joint("hinge", "continuous", ["world", "arm"], &format!("<origin xyz='0 0 1' {yaw}/><axis xyz='0 2 0'/>")),
        &joint("weld", "fixed", ["arm", "tip"], &format!("<origin xyz='1 0 0' {yaw}/>")),
    ];
    let (mut simulation, notes) = robot(&parts, &["hinge"]).unwrap();
    assert_eq!((simulation.bodies().map(|body| body.name()).collect::<Vec<_>>(), &*notes), (vec!["r.arm"], ""));
    assert!((simulation.body(0).centre() - Vec3::new(0.0, 2.0 / 3.0, 1.0)).norm() < 1e-15);
    advance(&mut simulation, 1);
    near(value(&simulation, "hinge.q") / (STEP * STEP / 2.0), 2.0 * G / (0.32 + 0.5 + 1.0), 1e-3);
}

#[test]
fn a_slider_has_its_damping_friction_limit_and_mimic() {
    let limit = |low: f64, high: f64| format!("<limit lower='{low}' upper='{high}' effort='1' velocity='1'/>");
    let lead = format!("<axis xyz='0 0 -1'/><dynamics damping='100' friction='1.81'/>{}", limit(0.1, 0.12));
    let follow = format!("<mimic joint='lead' multiplier='-2' offset='0.5'/>{}", limit(0.0, 1.0));
    let parts = [
        WORLD,
        &link("a", 1.0, "", [1.0; 3]),
        &link("b", 0.01, "", [0.01; 3]),
        &joint("lead", "prismatic", ["world", "a"], &lead),
        &joint("follow", "prismatic", ["world", "b"], &follow),
    ];
    let (mut simulation, notes) = robot(&parts, &["lead", "follow"]).unwrap();
    assert!(notes.contains("`lead` starts at 0.1") && notes.contains("`follow` starts at 0.3"), "{notes}");
    advance(&mut simulation, 200);
    near(simulation.body(0).velocity().z, -(G - 1.81) / 100.0, 1e-5);
    advance(&mut simulation, 100);
    near(value(&simulation, "lead.q"), 0.02, 1e-7);
    near(simulation.body(1).centre().x, 0.5 - 2.0 * 0.12, 1e-7);
}

#[test]
fn a_point_mass_swings_on_a_massless_gimbal_from_an_undeclared_world() {
    let parts = [
        "<link name='gimbal'/>",
        &link("bob", 2.0, "xyz='0.5 0 0'", [0.0; 3]),
        &joint("yaw", "continuous", ["world", "gimbal"], "<axis xyz='0 0 1'/>"),
        &joint("pitch", "continuous", ["gimbal", "bob"], "<axis xyz='0 1 0'/>"),
    ];
    let (mut simulation, notes) = robot(&parts, &["pitch"]).unwrap();
    assert!(notes.contains("`gimbal` moves but has no mass") && notes.contains("`bob` has no inertia"), "{notes}");
    advance(&mut simulation, 1);
    near(value(&simulation, "pitch.q") / (STEP * STEP / 2.0), G / 0.5, 1e-3);
    advance(&mut simulation, 200);
}

#[test]
fn meshes_are_found_in_packages_and_never_skipped_in_silence() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "kit/meshes/corner.stl", text_stl(&corner()));
    let read = |mesh: &str, options: Robot| {
        let shape = format!("<collision><geometry><mesh filename='{mesh}' scale='1 -2 3'/></geometry></collision>");
        let text = format!("<robot name='r'><link name='base'>{shape}</link></robot>");
        let path = write(folder.path(), "kit/urdf/robot.urdf", text);
        let (simulation, notes) = load(&path, &Robot { fixed_base: true, ..options }, &[])?;
        assert!(simulation.model().warnings.is_empty());
        let size = simulation.model().body_infos().next().unwrap().size;
        Ok::<_, String>((size.unwrap(), notes))
    };
    let whole = Ok((Vec3::new(1.0, 2.0, 3.0), String::new()));
    let elsewhere =
        Robot { packages: Named::from([("other".into(), folder.path().join("kit"))]), ..Default::default() };
    assert_eq!(read("package://kit/meshes/corner.stl", Default::default()), whole);
    assert_eq!(read("../meshes/corner.stl", Default::default()), whole);
    assert_eq!(read("package://other/meshes/corner.stl", elsewhere), whole);
    assert!(
        read("package://other/corner.stl", Default::default()).unwrap_err().contains("give its path in `packages`")
    );
    let refusal = read("package://kit/hand.ply", Default::default()).unwrap_err();
    assert!(["robot.urdf", "link `base`", "hand.ply", "STL or OBJ"].iter().all(|part| refusal.contains(part)));
    let (size, notes) = read("hand.ply", Robot { skip_unreadable_meshes: true, ..Default::default() }).unwrap();
    assert!(size == Vec3::zeros() && notes.contains("left out: hand.ply"), "{notes}");
}

#[test]
fn bad_robots_are_refused_with_the_place() {
    let [a, b] = ["a", "b"].map(|name| link(name, 1.0, "", [1.0; 3]));
    let hinge = |name, links, more| joint(name, "continuous", links, more);
    let cases: [(&[&str], &str); 10] = [
        (&[&a, "<xacro:include filename='x'/>"], "robot.urdf:3: this is a xacro file"),
        (&[&link("a", 1.0, "xyz='${x} 0 0'", [1.0; 3])], "robot.urdf:2: this is a xacro file"),
        (&[&a, &link("b", 1.0, "xyz='1 2'", [1.0; 3])], "robot.urdf:3: link `b`"),
        (&["<link name='a'>"], "not valid XML"),
        (&[&a, &b], "both have no parent"),
        (&[&a, &hinge("j", ["a", "c"], "")], "there is no link `c`"),
        (&[&a, &b, &hinge("j", ["a", "b"], ""), &hinge("k", ["b", "a"], "")], "a loop of joints"),
        (&[&a, &b, &hinge("j", ["a", "b"], "<mimic joint='j'/>")], "round in a circle"),
        (&[&a, &b, &hinge("j", ["a", "b"], "<axis xyz='0 0 0'/>")], "robot.urdf:4: joint `j`: <axis> is zero"),
        (&[&link("a", 1.0, "", [1.0, -1.0, 1.0])], "negative principal moment"),
    ];
    for (parts, expected) in cases {
        let message = robot(parts, &[]).err().unwrap();
        assert!(message.contains("robot.urdf") && message.contains(expected), "{message}");
    }
}

#[test]
fn an_attribute_that_is_not_read_is_named() {
    let hinged = |more: &str| {
        robot(&[WORLD, &link("arm", 1.0, "", [1.0; 3]), &joint("j", "continuous", ["world", "arm"], more)], &[])
            .map(|read| read.1)
    };
    let notes = hinged("<origin xzy='0 0 1'/><dynamics dampning='1'/>").unwrap();
    assert!(notes.contains("`xzy` in <origin> is not read; URDF has xyz") && notes.contains("`dampning`"), "{notes}");
    assert!(hinged("<origin quat_xyzw='1 0 0 0'/>").unwrap_err().contains("version=\"1.1\""));
}
