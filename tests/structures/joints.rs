use crate::deck::{G, GRAVITY, STATIC, WALL, YOUNG, assert_near, beam, circle, plane, run};
use std::f64::consts::{PI, TAU};

/// From x = 0 to 1, with long cells.
const STRIP: &str = "shell = [{ name = 'strip', material = 'plain', thickness = 0.01, position = [0.5, 0, 0], \
    mesh = { rectangle = [1, 0.02], cells = [16, 1] } }]";

#[test]
fn a_pendulum_on_an_arm_has_its_frequency() {
    let bar = "solid = [{ name = 'beam', material = 'steel', position = [0.5, 0, 0], \
        mesh = { box = [1, 0.02, 0.02], cells = [4, 1, 1], element = 'hexahedron' } }]";
    for body in [&beam(4, &circle(0.01)), bar] {
        let run = run(&format!(
            "gravity = [{G}, 0, 0]\nstage = [{{ type = 'static', end = 1 }}, {{ type = 'modal', modes = 1 }}]\n{body}
            joint = [{{ name = 'j', type = 'revolute', bodies = ['world', 'beam'], at = [-0.5, 0, 0], axis = [0, 1, 0], region = {} }}]",
            plane(0, 0.0)
        ));
        assert_near(run.0.frequencies()[0], (G / (1.0 + 1.0 / 12.0)).sqrt() / TAU, 1e-3);
    }
}

#[test]
fn a_rigid_extension_lowers_a_buckling_load_wherever_its_joint_is() {
    for x in [1.0, 1.5] {
        let run = run(&format!(
            "stage = [{{ type = 'static', end = 1 }}, {{ type = 'buckling', modes = 1 }}]\n{}\nsupport = [{WALL}]
            rigid = [{{ name = 'end', mass = 1, inertia = [1, 1, 1, 0, 0, 0], position = [1.5, 0, 0] }}]
            joint = [{{ name = 'j', type = 'fixed', bodies = ['beam', 'end'], at = [{x}, 0, 0], region = 'end' }}]
            load = [{{ body = 'end', force = [-100, 0, 0] }}]",
            beam(16, &circle(0.01))
        ));
        // kL tan kL = L/a = 2
        assert_near(100.0 * run.0.load_factors()[0], 1.076_874_f64.powi(2) * YOUNG * PI * 1e-8 / 4.0, 2e-3);
    }
}

#[test]
fn a_hinge_on_a_shell_counts_its_whole_swing() {
    let run = run(&format!(
        "{GRAVITY}\ntime = {{ step = 0.05, end = 0.95 }}\n{STRIP}
        joint = [{{ name = 'j', type = 'revolute', bodies = ['world', 'strip'], at = [0, 0, 0], axis = [0, 1, 0] }}]
        probe = [{{ name = 'j', joint = 'j' }}, {{ name = 'centre', body = 'strip' }}]"
    ));
    assert!(run.value("j.q") > 3.0);
    run.expect("j.q", (-run.value("centre.z")).atan2(run.value("centre.x")), 2e-3);
}

#[test]
fn a_fixed_joint_holds_a_shell_at_its_edge() {
    let run = run(&format!(
        "{STATIC}\n{STRIP}\njoint = [{{ name = 'j', type = 'fixed', bodies = ['world', 'strip'], at = [0, 0, 0] }}]
        load = [{{ body = 'strip', region = {}, force = [0, 0, 1] }}]
        probe = [{{ name = 'tip', body = 'strip', at = [1, 0, 0] }}]",
        plane(0, 1.0)
    ));
    run.expect("tip.z", 1.0 / (3.0 * YOUNG * 0.02e-6 / 12.0), 5e-3);
}
