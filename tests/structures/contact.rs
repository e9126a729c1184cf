use crate::deck::{FLOOR, G, GRAVITY, Run, assert_near, circle, model, plane, run};
use std::f64::consts::{PI, TAU};

/// Each is named `top`, has its middle at `z`, reaches 0.004 below that, and is 0.2 long along x.
fn structures(z: f64, keys: &str) -> [String; 4] {
    let body = format!("name = 'top'\nmaterial = 'soft'\nposition = [0, 0, {z}]\n{keys}");
    let beam = |section: &str| {
        format!("[[beam]]\n{body}\npoints = [[-0.1, 0, 0], [0.1, 0, 0]]\nelements = 7\nsection = {{ {section} }}\n")
    };
    [
        beam(&circle(0.004)),
        beam("type = 'rectangle', size = [0.012, 0.008], up = [0, 0, 1]"),
        beam("type = 'rectangle', size = [0.05, 0.008], up = [0, 0, 1]"),
        format!("[[shell]]\n{body}\nthickness = 0.008\nmesh = {{ rectangle = [0.2, 0.05], cells = [5, 2] }}\n"),
    ]
}

/// Each holds still, with its top at z = 0 under x = ±0.06.
fn bases() -> Vec<String> {
    let twice = |z: f64| format!("position = [-0.06, 0, {z}]\nrepeat = [{{ count = 2, offset = [0.12, 0, 0] }}]\n");
    let rigid = |shape: &str, z: f64| {
        format!(
            "[[rigid]]\nname = 'base'\nfixed = true\nshape = {{ {shape} }}\nrotation = {{ axis = [1, 0, 0], degrees = 90 }}\n{}",
            twice(z)
        )
    };
    let held = "[[support]]\nname = 'held'\nbody = 'base'\n";
    vec![
        format!("rigid = [{FLOOR}]\n"),
        rigid("type = 'box', size = [0.02, 0.02, 0.1]", -0.01),
        rigid("type = 'cylinder', radius = 0.01, length = 0.1", -0.01),
        rigid("type = 'capsule', radius = 0.01, length = 0.1", -0.01),
        format!(
            "[[solid]]\nname = 'base'\nmaterial = 'steel'\nposition = [0, 0, -0.01]
            mesh = {{ box = [0.15, 0.1, 0.02], cells = [2, 2, 1] }}\n{held}region = {}\n",
            plane(2, -0.02)
        ),
        format!(
            "[[shell]]\nname = 'base'\nmaterial = 'steel'\nthickness = 0.01\nposition = [0, 0, -0.005]
            mesh = {{ rectangle = [0.15, 0.1], cells = [3, 3] }}\n{held}region = 'edges'\n"
        ),
        format!(
            "[[beam]]\nname = 'base'\nmaterial = 'steel'\nsection = {{ {} }}\nelements = 9\nposition = [0, 0, -0.005]
            points = [[-0.06, -0.05, 0], [-0.06, 0.05, 0], [0.06, 0.05, 0], [0.06, -0.05, 0]]\n{held}region = {}\nclamped = true\n",
            circle(0.005), plane(1, -0.05)
        ),
    ]
}

#[test]
fn each_kind_comes_to_rest_on_each_other_at_its_true_thickness() {
    for (base, top) in bases().iter().flat_map(|base| structures(0.005, "").map(|top| (base, top))) {
        let deck = format!(
            "{GRAVITY}\ntime = {{ step = 0.01, end = 0.15 }}\ncontact = {{ friction = 0.3 }}
            probe = [{{ name = 'top', body = 'top', at = [0.06, 0, 0.005] }}]\n{base}{top}"
        );
        eprintln!("{deck}");
        let run = run(&deck);
        run.expect("top.z", 0.004, 5e-3);
        run.expect("top.fz", run.0.body("top").unwrap().mass() * G, 0.01);
    }
}

#[test]
fn none_tunnels_at_a_hundred_thicknesses_in_a_step() {
    for (base, top) in bases().iter().flat_map(|base| structures(0.1, "velocity = [0, 0, -8]").map(|top| (base, top))) {
        let deck =
            format!("time = {{ step = 0.1, end = 0.1 }}\nprobe = [{{ name = 'top', body = 'top' }}]\n{base}{top}");
        eprintln!("{deck}");
        assert!(run(&deck).value("top.z") > 0.0);
    }
}

#[test]
fn a_fast_ball_does_not_pass_a_thin_sheet_or_a_wire() {
    let sheet = "shell = [{ name = 'net', material = 'steel', thickness = 2e-4, mesh = { rectangle = [0.2, 0.2], cells = [6, 6] } }]
        support = [{ name = 'rim', body = 'net', region = 'edges' }]";
    let wire = "beam = [{ name = 'net', material = 'steel', points = [[-0.1, 0, 0], [0.1, 0, 0]], elements = 7, \
         section = { type = 'circle', radius = 2e-4 } }]
        support = [{ name = 'a', body = 'net', region = 'start' }, { name = 'b', body = 'net', region = 'end' }]";
    for net in [sheet, wire] {
        let run = run(&format!(
            "time = {{ step = 0.01, end = 0.02 }}\n{net}\nprobe = [{{ name = 'ball', body = 'ball' }}]
            rigid = [{{ name = 'ball', shape = {{ type = 'sphere', radius = 0.002 }}, mass = 1e-4, position = [0.01, 0, 0.1], velocity = [0, 0, -30] }}]"
        ));
        assert!(run.value("ball.z") > 0.0 && run.value("ball.vz") > -1.0, "{net}");
    }
}

#[test]
fn a_rod_rolls_and_a_sheet_slides_down_a_slope_as_rigid_bodies_do() {
    let [rod, .., sheet] = structures(0.004, "");
    for (top, friction, acceleration) in [(&rod, 0.5, 2.0), (&rod, 0.05, 2.5), (&sheet, 0.2, 1.0)] {
        let run = run(&format!(
            "gravity = [0, 3, -10]\ntime = {{ step = 0.005, end = 0.2 }}\ncontact = {{ friction = {friction} }}
            rigid = [{FLOOR}]\nprobe = [{{ name = 'top', body = 'top' }}]\n{top}"
        ));
        run.expect("top.vy", 0.2 * acceleration, 5e-3);
    }
}

#[test]
fn a_rope_drawn_over_a_post_follows_euler_and_eytelwein() {
    let (count, friction) = (30, 0.25);
    let radius = 0.0505 / (PI / 2.0 / f64::from(count)).cos();
    let arc = (0..=count)
        .map(|at| PI * f64::from(at) / f64::from(count))
        .map(|angle| [-radius * angle.cos(), radius * angle.sin(), 0.0]);
    let points = Vec::from_iter([[-radius, -0.05, 0.0]].into_iter().chain(arc).chain([[radius, -0.05, 0.0]]));
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 2, step = 0.25 }}]\ncontact = {{ friction = {friction} }}
        rigid = [{{ name = 'post', fixed = true, shape = {{ type = 'cylinder', radius = 0.05, length = 0.1 }} }}]
        beam = [{{ name = 'rope', material = 'soft', points = {points:?}, elements = 50, straight = true, section = {{ {} }} }}]
        support = [{{ name = 'hand', body = 'rope', region = 'end', displacement = [0, '-0.01 * max(t - 1, 0)', 0] }}]
        load = [{{ body = 'rope', at = {:?}, force = [0, -1, 0] }}]
        probe = [{{ name = 'hand', support = 'hand' }}]",
        circle(5e-4),
        points[0]
    ));
    run.expect("hand.fy", -(friction * PI).exp(), 0.03);
}

#[test]
fn a_strip_that_is_rolled_up_meets_itself() {
    let torque = 1.3 * TAU * 1e8 * PI * 0.002_f64.powi(4) / 4.0;
    let deck = format!(
        "stage = [{{ type = 'static', end = 1, step = 0.05 }}]
        beam = [{{ name = 'beam', material = 'soft', points = [[-0.3, 0, 0], [0, 0, 0], [1, 0, 0]], elements = 39, section = {{ {} }} }}]
        support = [
          {{ name = 'wall', body = 'beam', region = {{ min = [-1, -1, -1], max = [1e-6, 1, 1] }}, clamped = true }},
          {{ name = 'flat', body = 'beam', region = {{ min = [0.01, -1, -1], max = [2, 1, 1] }}, axes = 'y' }},
        ]
        load = [{{ body = 'beam', at = [1, 0, 0], torque = [0, '{torque} * t', 0] }}]",
        circle(0.002)
    );
    let run = Run::watched(&model(&deck, &[]).unwrap(), |run| {
        // The end is a half ball about the point one radius before it.
        let [.., before, tip] = run.points("beam")[..] else { unreachable!() };
        assert!(run.0.time() < 0.5 || (tip + (before - tip).normalize() * 0.002).z < -0.00399);
    });
    assert!(run.value("contacts") > 0.0);
}

#[test]
fn the_members_of_an_acute_joint_do_not_push_each_other() {
    let deck = format!(
        "time = {{ step = 0.01, end = 0.01 }}
        beam = [{{ name = 'v', material = 'steel', points = [[1, 0.1, 5], [0, 0, 5], [1, -0.1, 5]], elements = 20, section = {{ {} }} }}]
        shell = [{{ name = 'w', material = 'steel', thickness = 0.04, mesh = {{ file = 'w.inp' }} }}]",
        circle(0.02)
    );
    let nodes = (0..10_i32)
        .map(|at| (at, f64::from(at / 2 - 2)))
        .map(|(at, x)| format!("{}, {}, {}, {}\n", at + 1, 0.1 * x.abs(), at % 2, 0.01 * x));
    let faces = (1..8).step_by(2).map(|a| format!("{a}, {a}, {}, {}, {}\n", a + 2, a + 3, a + 1));
    let mesh = format!("*NODE\n{}*ELEMENT, TYPE=S4\n{}", String::from_iter(nodes), String::from_iter(faces));
    let run = Run::watched(&model(&deck, &[("w.inp", &mesh)]).unwrap(), |_| {});
    assert!(run.value("energy") < 1e-12 && run.value("contacts") == 0.0);
}

#[test]
fn the_examples_lift_and_drive() {
    let example = |name: &str, end: &str| {
        let path = format!("{}/inputs/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        Run::watched(&flexcone::Model::from_deck(path, &[&format!("time.end={end}")]).unwrap(), |_| {})
    };
    let crane = example("crane", "1");
    crane.expect("winch.fz", -255.0 * G, 0.04);
    assert_near(crane.value("load.z") + 0.6, 0.15, 0.03);
    let belt = example("belt-drive", "0.1");
    assert!((0.97..1.0).contains(&(belt.value("brake.q") / belt.value("motor.q"))));
}

#[test]
fn a_belt_drive_takes_no_less_torque_than_its_brake() {
    let deck = concat!(env!("CARGO_MANIFEST_DIR"), "/inputs/belt-drive.toml");
    let overrides = ["time.step=0.01", "time.end=0.2", "joint.motor.drive.velocity='20 * min(t / 0.03, 1)'"];
    let mut torques = Vec::new();
    let run = Run::watched(&flexcone::Model::from_deck(deck, &overrides).unwrap(), |run| {
        torques.push(run.value("motor.effort"));
    });
    // The belt's own losses are a few per cent.
    let torque = torques[8..].iter().sum::<f64>() / 12.0;
    assert!((2.0..2.1).contains(&torque), "{torque}");
    assert!(run.value("energy_error").abs() < 1e-3 * run.value("work"));
}

/// A limp rope from a winch over a fixed drum, with a `force` on its end.
fn over_a_drum(head: &str, elements: usize, force: &str) -> String {
    let arc =
        (0..=32).map(|at| f64::from(at) * PI / 32.0).map(|angle| [-0.0532 * angle.cos(), 0.0, 0.0532 * angle.sin()]);
    let points = Vec::from_iter([[-0.0532, 0.0, -0.3]].into_iter().chain(arc).chain([[0.0532, 0.0, -0.3]]));
    format!(
        "{head}\nmaterials.rope = {{ density = 1100, young = 1e9, poisson = 0.3 }}
        rigid = [{{ name = 'drum', fixed = true, shape = {{ type = 'cylinder', radius = 0.05, length = 0.2 }}, \
         rotation = {{ axis = [1, 0, 0], degrees = 90 }} }}]
        beam = [{{ name = 'b', material = 'rope', points = {points:?}, straight = true, elements = {elements}, \
         section = {{ type = 'general', area = 2.83e-5, second_moments = [1e-13, 1e-13], torsion = 1e-13 }} }}]
        support = [{{ name = 'winch', body = 'b', region = 'start' }}]
        load = [{{ body = 'b', region = 'end', force = {force} }}]
        probe = [{{ name = 'top', body = 'b', at = [0, 0, 0.0532] }}]"
    )
}

/// Its tension falls from 100 to 100 exp(−μπ) round the drum, and it rolls sideways as a string that is free at one end.
#[test]
fn a_limp_rope_on_a_rough_drum_is_stable_and_sways_between_the_frequencies_of_its_two_tensions() {
    let head = "stage = [{ type = 'static', end = 1 }, { type = 'modal', modes = 1 }]\ncontact.friction = 0.3";
    let run = run(&over_a_drum(head, 50, "[0, 0, -100]"));
    let string = |tension: f64| (tension / 1100.0 / 2.83e-5).sqrt() / (4.0 * (0.6 + 0.0532 * PI));
    let frequency = run.0.frequencies()[0];
    assert!((string(100.0 * (-0.3 * PI).exp())..string(100.0)).contains(&frequency), "{frequency}");
}

/// Each of its elements could rock on the drum far faster than a sub-step.
#[test]
fn a_taut_rope_on_a_drum_keeps_its_tensions_when_it_is_nudged() {
    let head =
        "stage = [{ type = 'static', end = 1 }, { type = 'dynamic', step = 0.001, end = 1.1 }]\ncontact.friction = 0.3";
    let mut tensions = Vec::new();
    let deck = over_a_drum(head, 70, "[0, 'max(0, 0.1 * (t - 1))', -100]");
    Run::watched(&model(&deck, &[]).unwrap(), |run| tensions.push(run.value("top.axial")));
    assert_near(tensions[0], 100.0 * (-0.15 * PI).exp(), 0.02);
    assert_near(tensions[100], tensions[0], 1e-3);
}

#[test]
fn a_rod_rolls_downhill_however_long_the_step() {
    let run = run(&format!(
        "time = {{ step = 0.25, end = 0.5 }}\ngravity = [3, 0, -9]\ncontact.friction = 0.5\nrigid = [{FLOOR}]
        beam = [{{ name = 'rod', material = 'steel', points = [[0, 0, 0.01], [0, 0.2, 0.01]], elements = 2, section = {{ {} }} }}]
        probe = [{{ name = 'rod', body = 'rod' }}]",
        circle(0.01)
    ));
    run.expect("rod.vx", 3.0 / 1.5 * 0.5, 2e-3);
}

#[test]
fn a_long_increment_does_not_throw_a_strip_from_between_smooth_rollers() {
    let roller = |name: &str, x: f64, z: f64, rest: &str| {
        format!(
            "{{ name = '{name}', shape = {{ type = 'cylinder', radius = 0.02, length = 0.2 }}, position = [{x}, 0, {z}], \
             rotation = {{ axis = [1, 0, 0], degrees = 90 }}, {rest} }}"
        )
    };
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 1 }}]\nrigid = [{}, {}, {}]\nprobe = [{{ name = 'j', joint = 'j' }}]
        shell = [{{ name = 'strip', material = 'plain', thickness = 0.01, mesh = {{ rectangle = [1.2, 0.04], cells = [24, 2] }} }}]
        joint = [{{ name = 'j', type = 'prismatic', bodies = ['world', 'punch'], at = [0, 0, 0], axis = [0, 0, -1], \
         drive = {{ position = '0.001 * t' }} }}]",
        roller("left", -0.5, -0.025, "fixed = true"),
        roller("right", 0.5, -0.025, "fixed = true"),
        roller("punch", 0.0, 0.025, "mass = 1")
    ));
    // 48 EI δ/L³
    run.expect("j.effort", 32.0, 0.01);
}
