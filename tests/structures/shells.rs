use crate::deck::{DENSITY, FLOOR, GRAVITY, Run, STATIC, YOUNG, assert_near, plane, run};
use flexcone::{Body, Load, Material, Model, Probe, Region, ShellMesh, Stage, Support};
use std::f64::consts::{PI, TAU};

/// From x = 0 to 1, and 0.1 wide.
fn strip(material: &str, thickness: f64, cells: usize) -> String {
    format!(
        "shell = [{{ name = 'strip', material = '{material}', thickness = {thickness}, position = [0.5, 0, 0], \
         mesh = {{ rectangle = [1, 0.1], cells = [{cells}, 1] }}, self_contact = false }}]
        support = [{{ name = 'wall', body = 'strip', region = {}, clamped = true }}]\n",
        plane(0, 0.0)
    )
}

/// A unit square whose inner nodes are moved at random within a `scatter` of a cell, with the set `edges`.
fn square(cells: usize, triangles: bool, scatter: f64) -> ShellMesh {
    let (mut random, side) = (fastrand::Rng::with_seed(18), cells + 1);
    let on_edge = |node: &usize| [node % side, node / side].iter().any(|at| at % cells == 0);
    let mut place = |node: usize| {
        let mut part = |at: usize| {
            (at as f64 + if on_edge(&node) { 0.0 } else { scatter * (random.f64() - 0.5) }) / cells as f64 - 0.5
        };
        [part(node % side), part(node / side), 0.0]
    };
    let faces = (0..cells * cells).map(|cell| cell % cells + cell / cells * side).flat_map(|a| {
        let [b, c, d] = [a + 1, a + 1 + side, a + side];
        if triangles { vec![vec![a, b, c], vec![a, c, d]] } else { vec![vec![a, b, c, d]] }
    });
    let edges = Vec::from_iter((0..side * side).filter(on_edge));
    ShellMesh::faces(&Vec::from_iter((0..side * side).map(&mut place)), &Vec::from_iter(faces), &[("edges", &edges)])
}

#[test]
fn a_clamped_plate_locks_at_no_thickness() {
    let cases = [(1e-2, 0.0), (1e-2, 0.3), (1e-4, 0.3)].into_iter().flat_map(|case| [(case, false), (case, true)]);
    for ((thickness, scatter), triangles) in cases {
        let pressure = thickness * YOUNG * f64::powi(thickness, 3) / 12.0 / 0.91;
        let model = Model::staged([Stage::statics(1.0, 1.0)])
            .material("steel", Material::new(DENSITY).elastic(YOUNG, 0.3))
            .body(Body::shell("plate", square(24, triangles, scatter), thickness, "steel"))
            .support(Support::new("rim", "plate", Region::set("edges")).clamped())
            .load(Load::shell_pressure("plate", pressure))
            .probe(Probe::body("centre", "plate").at([0.0; 3]))
            .probe(Probe::body("edge", "plate").at([0.5, 0.0, 0.0]));
        let run = Run::watched(&model.build().unwrap(), |_| {});
        // Timoshenko and Woinowsky-Krieger (1959), table 35.
        run.expect("centre.z", -0.001265 * thickness, 0.02);
        run.expect("centre.mxx", -0.0229 * pressure, 0.03);
        run.expect("edge.mxx", 0.0513 * pressure, if scatter == 0.0 && !triangles { 0.06 } else { 0.08 });
        assert_near(run.value("centre.sxx").abs(), 6.0 * 0.0229 * pressure / thickness / thickness, 0.03);
    }
}

#[test]
fn a_thick_strip_shears_too() {
    let run = run(&format!(
        "{STATIC}\n{}load = [{{ body = 'strip', region = {}, force = [0, 0, 1000] }}]
        probe = [{{ name = 'tip', body = 'strip', at = [1, 0, 0] }}, {{ name = 'cut', body = 'strip', at = [0.5, 0, 0] }}]",
        strip("plain", 0.3, 20),
        plane(0, 1.0)
    ));
    run.expect("tip.z", 1000.0 / YOUNG * (4.0 / (0.1 * 0.027) + 2.4 / 0.03), 5e-3);
    run.expect("cut.shearx", 1e4, 1e-3);
    run.expect("cut.mxx", -5e3, 1e-3);
}

#[test]
fn a_torque_rolls_a_strip_into_a_ring() {
    let torque = TAU * YOUNG * 0.1 * 1e-9 / 12.0;
    let run = run(&format!(
        "{STATIC}\n{}load = [{{ body = 'strip', region = {}, torque = [0, '{torque} * t', 0] }}]
        probe = [{{ name = 'tip', body = 'strip', at = [1, 0, 0] }}, {{ name = 'half', body = 'strip', at = [0.5, 0, 0] }}]",
        strip("plain", 0.001, 24),
        plane(0, 1.0)
    ));
    assert!(run.value("tip.x").hypot(run.value("tip.z")) < 1e-3);
    run.expect("half.z", -1.0 / PI, 5e-3);
}

#[test]
fn a_pressure_stretches_a_tube_by_the_boiler_formula() {
    let run = run(&format!(
        "{STATIC}
        shell = [{{ name = 'tube', material = 'steel', thickness = 0.01, mesh = {{ cylinder = [1, 1], cells = [48, 2] }} }}]
        support = [{{ name = 'foot', body = 'tube', region = 'bottom', axes = 'tz', cylinder = {{ at = [0, 0, 0], axis = [0, 0, 1] }} }}]
        load = [{{ body = 'tube', pressure = -1e5 }}]
        probe = [{{ name = 'wall', body = 'tube', at = [1, 0, 0] }}]"
    ));
    run.expect("wall.nyy", 1e5, 0.01);
    assert_near(run.value("wall.x") - 1.0, 1e7 / YOUNG, 0.01);
}

#[test]
fn a_supported_plate_rings_and_buckles_as_navier_and_bryan_say() {
    let run = run(&format!(
        "stage = [{{ type = 'modal', modes = 1 }}, {{ type = 'static', end = 1 }}, {{ type = 'buckling', modes = 1 }}]
        shell = [{{ name = 'plate', material = 'steel', thickness = 0.002, mesh = {{ rectangle = [1, 1], cells = [20, 20] }} }}]
        support = [
          {{ name = 'rim', body = 'plate', region = 'edges', axes = 'z' }},
          {{ name = 'back', body = 'plate', region = {}, axes = 'x' }},
          {{ name = 'side', body = 'plate', region = {}, axes = 'y' }},
        ]
        load = [{{ body = 'plate', region = {}, force = ['-t', 0, 0] }}]",
        plane(0, -0.5),
        plane(1, 0.0),
        plane(0, 0.5)
    ));
    let rigidity = YOUNG * 8e-9 / 12.0 / 0.91;
    assert_near(run.0.frequencies()[0], PI * (rigidity / DENSITY / 0.002).sqrt(), 0.01);
    assert_near(run.0.load_factors()[0], 4.0 * PI * PI * rigidity, 0.01);
}

#[test]
fn a_strip_bent_far_has_the_plastic_moment_and_springs_back() {
    let (thickness, stress) = (0.02, 2e7);
    let run = |end: f64| {
        run(&format!(
            "stage = [{{ type = 'static', end = 1, step = 0.1 }}, {{ type = 'static', end = {end} }}]
            materials.mild = {{ density = 7850, young = 2e11, poisson = 0, plastic = [[{stress}, 0]] }}\n{}
            joint = [{{ name = 'hand', type = 'planar', bodies = ['world', 'strip'], at = [1, 0, 0], axis = [0, 1, 0], region = {} }}]
            load = [{{ body = 'strip', region = {1}, torque = [0, '{} * min(t, 2 - t)', 0] }}]
            probe = [{{ name = 'cut', body = 'strip', at = [0.5, 0, 0] }}]",
            strip("mild", thickness, 4),
            plane(0, 1.0),
            0.95 * stress * 0.1 * thickness * thickness / 4.0,
        ))
    };
    let (loaded, unloaded) = (run(1.000001), run(2.0));
    // The surface is at yield, and the elastic stress of the moment is taken from that.
    assert_near(loaded.0.body("strip").unwrap().nodes()[2].von_mises, stress, 1e-3);
    assert_near(unloaded.value("cut.sxx").abs(), 1.425 * stress - loaded.value("cut.sxx").abs(), 0.02);
    assert!(unloaded.value("cut.z") < -1e-4 && unloaded.value("dissipated") > 0.0);
}

#[test]
fn a_sheet_yields_in_tension_at_the_true_stress() {
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 1, step = 0.1 }}]
        materials.mild = {{ density = 7850, young = 2e11, poisson = 0.3, plastic = [[2e8, 0], [6e8, 0.4]] }}
        shell = [{{ name = 'sheet', material = 'mild', thickness = 0.01, mesh = {{ rectangle = [1, 0.5], cells = [2, 2] }} }}]
        support = [
          {{ name = 'flat', body = 'sheet', region = 'edges', axes = 'z' }},
          {{ name = 'back', body = 'sheet', region = {}, axes = 'x' }},
          {{ name = 'side', body = 'sheet', region = {}, axes = 'y' }},
          {{ name = 'pull', body = 'sheet', region = {}, axes = 'x', displacement = ['0.1 * t', 0, 0] }},
        ]
        probe = [{{ name = 'pull', support = 'pull' }}, {{ name = 'middle', body = 'sheet', at = [0, 0, 0] }}]",
        plane(0, -0.5),
        plane(1, 0.0),
        plane(0, 0.5)
    ));
    let stress = (2e8 + 1e9 * 1.1_f64.ln()) / (1.0 + 1e9 / YOUNG);
    run.expect("pull.fx", stress * 0.005 / 1.1, 5e-3);
    run.expect("middle.sxx", stress, 5e-3);
}

#[test]
fn a_sheet_that_is_drawn_out_thins_between_a_floor_and_a_lid() {
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 1, step = 0.1 }}]\n{GRAVITY}
        materials.mild = {{ density = 7850, young = 2e11, poisson = 0.3, plastic = [[2e8, 0], [6e8, 0.4]] }}
        rigid = [{FLOOR}, {{ name = 'lid', mass = 10, shape = {{ type = 'box', size = [0.3, 0.2, 0.1] }}, position = [0, 0, 0.06] }}]
        shell = [{{ name = 'sheet', material = 'mild', thickness = 0.01, mesh = {{ rectangle = [1, 0.5], cells = [2, 2] }}, \
            position = [0, 0, 0.005] }}]
        support = [
          {{ name = 'back', body = 'sheet', region = {}, axes = 'x', displacement = ['-0.15 * t', 0, 0] }},
          {{ name = 'side', body = 'sheet', region = {}, axes = 'y' }},
          {{ name = 'pull', body = 'sheet', region = {}, axes = 'x', displacement = ['0.15 * t', 0, 0] }},
        ]
        probe = [{{ name = 'lid', body = 'lid' }}]",
        plane(0, -0.5),
        plane(1, 0.0),
        plane(0, 0.5)
    ));
    // Half of the plastic strain is in the thickness.
    let stress = (2e8 + 1e9 * 1.3_f64.ln()) / (1.0 + 1e9 / YOUNG);
    assert_near(run.value("lid.z") - 0.05, 0.01 * (-(1.3_f64.ln() - stress / YOUNG) / 2.0).exp(), 1e-3);
}

#[test]
fn a_tee_of_three_plates_bends_as_one_section() {
    // A flange of 0.1 at z = 0, and a web of 0.1 under it.
    let (rim, cells, thickness) = ([[-0.05, 0.0], [0.0, 0.0], [0.05, 0.0], [0.0, -0.05], [0.0, -0.1]], 20, 0.004);
    let nodes = Vec::from_iter((0..=cells).flat_map(|at| rim.map(|[y, z]| [0.1 * at as f64, y, z])));
    let faces = (0..cells)
        .flat_map(|at| [[0, 1], [1, 2], [1, 3], [3, 4]].map(|[a, b]| [a, b, b + 5, a + 5].map(|node| node + 5 * at)));
    let end = |x: f64| Region::within([x - 1e-6, -1.0, -1.0], [x + 1e-6, 1.0, 1.0]);
    let model = Model::staged([Stage::statics(1.0, 1.0)])
        .material("steel", Material::new(DENSITY).elastic(YOUNG, 0.0))
        .body(Body::shell("tee", ShellMesh::faces(&nodes, &Vec::from_iter(faces), &[]), thickness, "steel"))
        .support(Support::new("wall", "tee", end(0.0)).clamped())
        .load(Load::force("tee", [0.0, 0.0, 10.0]).region(end(2.0)))
        .probe(Probe::body("tip", "tee").at([2.0, 0.0, 0.0]));
    let moment = thickness * 0.1 * (0.01 / 12.0 + 2.0 * 0.025 * 0.025);
    let deflection = 10.0 / YOUNG * (8.0 / (3.0 * moment) + 2.0 * 2.4 / (0.1 * thickness));
    Run::watched(&model.build().unwrap(), |_| {}).expect("tip.z", deflection, 0.01);
}

#[test]
fn a_door_starts_at_the_angle_and_the_rate_of_its_hinge() {
    let run = run(&format!(
        "time = {{ step = 0.01, end = 0.1 }}
        shell = [{{ name = 'door', material = 'steel', thickness = 0.01, mesh = {{ rectangle = [0.4, 0.2], cells = [4, 2] }}, position = [0.2, 0, 0] }}]
        joint = [{{ name = 'hinge', type = 'revolute', bodies = ['world', 'door'], at = [0, 0, 0], axis = [0, 1, 0], region = {}, \
         initial = {{ position = 0.5, velocity = 2 }} }}]
        probe = [{{ name = 'edge', body = 'door', at = [0.4, 0, 0] }}]",
        plane(0, 0.0)
    ));
    run.expect("edge.z", -0.4 * 0.7_f64.sin(), 1e-3);
    run.expect("edge.wy", 2.0, 1e-2);
}
