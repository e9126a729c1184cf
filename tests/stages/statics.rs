//! Static stages.

use crate::deck::*;
use flexcone::ContactState;

const STATIC: &str = "stage = [{ type = 'static', end = 1 }]\n";

fn block(lift: f64) -> String {
    format!(
        "{STEEL}solid = [{{ name = 'block', material = 'steel', mesh = {{ box = [0.1, 0.1, 0.04], cells = [2, 2, 1] }}, \
         order = 2, position = [0, 0, {}] }}]
        probe = [{{ name = 'floor', body = 'floor' }}, {{ name = 'block', body = 'block' }}]\n",
        0.02 + lift
    )
}

#[test]
fn a_cantilever_follows_the_elastica_whatever_its_density_and_damping() {
    // At P L²/EI = 2 the tip sinks by 0.49346 L and draws in by 0.16064 L (Mattiasson, 1981).
    let load = 2.0 * 2e11 * 0.02_f64.powi(4) / 12.0;
    let deck = format!(
        "{STATIC}{}load = [{{ body = 'beam', region = {TIP}, force = [0, 0, '-{load} * t'] }}]
        probe = [{{ name = 'tip', body = 'beam', at = [1, 0, 0] }}, {{ name = 'wall', support = 'wall' }}]",
        cantilever([0.02; 2], 24)
    );
    let light = run(&deck);
    assert_near(light.value("tip.z"), -0.49346, 3e-3);
    assert_near(1.0 - light.value("tip.x"), 0.16064, 5e-3);
    assert_near(light.value("wall.fz"), load, 1e-6);
    assert!(light.value("kinetic") == 0.0 && light.value("energy_error").abs() < 1e-3 * light.value("elastic"));
    let heavy = run(&deck.replace("density = 7850", "density = 1e12, damping = { mass = 100, stiffness = 10 }"));
    assert_near(heavy.value("tip.z"), light.value("tip.z"), 1e-6);
}

#[test]
fn a_block_crosses_a_gap_and_is_held_by_contact_alone_under_any_load() {
    for load in [1e-2, 1e4, 1e7] {
        let top = "region = { min = [-1, -1, 0.0409], max = [1, 1, 0.0411] }";
        let run = run(&format!(
            "{STATIC}rigid = [{FLOOR}]\n{}load = [{{ body = 'block', {top}, force = [0, 0, '-{load} * t'] }}]",
            block(1e-3)
        ));
        assert_near(run.value("floor.fz"), -load, 1e-5);
        let nodes = run.simulation.body("block").unwrap().nodes();
        nodes.iter().for_each(|node| assert_near(node.stress[2][2], -100.0 * load, 5e-3));
    }
}

#[test]
fn a_block_that_slips_is_named_with_the_time_at_which_it_does() {
    let deck = |friction: f64| {
        format!(
            "{STATIC}contact.friction = {friction}\nrigid = [{FLOOR}]\n{}
            load = [{{ body = 'block', force = ['80 * t', 0, -100] }}]",
            block(0.0)
        )
    };
    let message = failure(&deck(0.5));
    assert_says(&message, &["`block`", "limit point"]);
    assert!((limit_time(&message) - 0.625).abs() < 2e-3, "{message}");
    assert_says(&failure(&deck(0.0)), &["nothing holds `block`"]);
    assert_near(run(&deck(0.9)).value("floor.fx"), 80.0, 1e-5);
}

#[test]
fn friction_carries_a_block_along_and_resists_one_that_is_dragged() {
    let belt =
        "{ name = 'floor', fixed = true, shape = { type = 'box', size = [1, 1, 0.1] }, position = [0, 0, -0.05] }";
    let carried = run(&format!(
        "{STATIC}gravity = [0, 0, -10]\ncontact.friction = 0.05\nrigid = [{belt}]\n{}
        joint = [{{ name = 'drive', type = 'trajectory', bodies = ['world', 'floor'], at = [0, 0, 0], displacement = ['2 * t', 0, 0] }}]",
        block(0.0)
    ));
    assert_near(carried.value("block.x"), 2.0, 1e-6);
    let dragged = run(&format!(
        "{STATIC}gravity = [0, 0, -10]\ncontact.friction = 0.3
        rigid = [{FLOOR}, {{ name = 'box', mass = 2, shape = {{ type = 'box', size = [1, 1, 0.2] }}, position = [0, 0, 0.1] }},
            {{ name = 'hand', mass = 1, shape = {{ type = 'sphere', radius = 0.01 }}, position = [2, 0, 0.05] }}]
        joint = [{{ name = 'rail', type = 'prismatic', bodies = ['world', 'hand'], at = [2, 0, 0.05], axis = [1, 0, 0], drive = {{ velocity = 3 }} }},
            {{ name = 'rope', type = 'spring', bodies = ['hand', 'box'], at = [2, 0, 0.05], second_at = [0.5, 0, 0.05], spring = {{ stiffness = 50, damping = 1e3 }} }}]
        probe = [{{ name = 'box', body = 'box' }}]"
    ));
    assert_near(dragged.value("box.x"), 3.0 - 6.0 / 50.0, 1e-5);
    assert_near(dragged.value("box.fx"), -6.0, 1e-5);
    assert_near(dragged.value("dissipated"), 6.0 * (3.0 - 6.0 / 50.0), 0.02);
    assert_eq!(dragged.simulation.contacts().filter(|contact| contact.state == ContactState::Slip).count(), 4);
}

#[test]
fn bodies_that_only_geometry_holds_find_their_places() {
    let (loads, probe) = ("gravity = [0, 0, -10]\n", "probe = [{ name = 'bob', body = 'bob' }]\n");
    let side = |force: f64| format!("load = [{{ body = 'bob', force = ['{force} * t', 0, 0] }}]\n");
    let ball =
        "rigid = [{ name = 'bob', mass = 3, shape = { type = 'sphere', radius = 0.05 }, position = [0, 1, 0] }]\n";
    let joints = [
        "{ name = 'pin', type = 'spherical', bodies = ['world', 'bob'], at = [0, 0, 0] }",
        "{ name = 'rope', type = 'distance', bodies = ['world', 'bob'], at = [0, 0, 0], second_at = [0, 1, 0] }",
    ];
    for joint in joints {
        let run = run(&format!("{STATIC}{loads}{probe}{ball}{}joint = [{joint}]", side(40.0)));
        assert_near(run.value("bob.x"), 0.8, 1e-4);
        assert_near(run.value("bob.z"), -0.6, 1e-4);
    }
    let steel = run(&format!(
        "{STATIC}{loads}{probe}{}{}joint = [{{ name = 'pin', type = 'revolute', bodies = ['world', 'bob'], at = [0, 0, 0], \
         axis = [0, 1, 0], region = {ROOT} }}]",
        beam([0.1; 2], 2).replace("'beam'", "'bob'"),
        side(785.0 * 4.0 / 3.0),
    ));
    assert_near(steel.value("bob.x"), 0.4, 2e-4);
}

#[test]
fn a_drive_turns_a_linkage_against_a_spring_by_virtual_work() {
    // A slider-crank with a crank of 1 and a rod of 3, turned to 450°, where the slider moves as the crank's pin does.
    let link = |name: &str, x: f64| {
        format!("{{ name = '{name}', mass = 1, shape = {{ type = 'sphere', radius = 0.1 }}, position = [{x}, 0, 0] }}")
    };
    let pin = |name: &str, bodies: &str, x: f64| {
        format!("{{ name = '{name}', type = 'revolute', bodies = {bodies}, at = [{x}, 0, 0], axis = [0, 0, 1]")
    };
    let run = run(&format!(
        "{STATIC}rigid = [{}, {}, {}]
        joint = [{}, drive = {{ position = '2.5 * pi * t' }} }}, {} }}, {} }},
            {{ name = 'rail', type = 'prismatic', bodies = ['world', 'slider'], at = [4, 0, 0], axis = [1, 0, 0], spring = {{ stiffness = 7 }} }}]
        probe = [{{ name = 'motor', joint = 'motor' }}, {{ name = 'rail', joint = 'rail' }}]",
        link("crank", 0.5), link("rod", 2.5), link("slider", 4.0),
        pin("motor", "['world', 'crank']", 0.0), pin("a", "['crank', 'rod']", 1.0), pin("b", "['rod', 'slider']", 4.0),
    ));
    assert_near(run.value("rail.q"), 8_f64.sqrt() - 4.0, 1e-8);
    assert_near(run.value("motor.mz"), 7.0 * (4.0 - 8_f64.sqrt()), 1e-5);
}

#[test]
fn a_tied_beam_bends_as_one_and_a_floating_one_on_a_joint_as_a_clamped_one() {
    let tail = format!(
        "load = [{{ body = 'beam', region = {TIP}, force = [0, 0, '-10 * t'] }}]\nprobe = [{{ name = 'tip', body = 'beam', at = [1, 0, 0] }}]"
    );
    let holds = [
        format!("joint = [{{ name = 'clamp', type = 'fixed', bodies = ['world', 'beam'], at = [0, 0, 0], region = {ROOT} }}]"),
        "rigid = [{ name = 'wall', fixed = true, shape = { type = 'box', size = [0.2, 0.2, 0.2] }, position = [-0.1, 0, 0] }]
        tie = [{ name = 'glue', bodies = ['wall', 'beam'] }]".into(),
    ];
    for hold in holds {
        let run = run(&format!("{STATIC}{}{hold}\n{tail}", beam([0.02; 2], 16)));
        assert_near(run.value("tip.z"), -10.0 / (3.0 * 2e11 * 0.02_f64.powi(4) / 12.0), 3e-3);
    }
}

#[test]
fn a_truss_snaps_through_at_its_limit_load() {
    // A spring from (1, 0) to a slider at the height z = 0.5. It bears at most k (l₀^⅔ − 1)^(3/2).
    let run = Run::new(&format!(
        "{STATIC}rigid = [{{ name = 'apex', mass = 1, shape = {{ type = 'sphere', radius = 0.05 }}, position = [0, 0, 0.5] }}]
        joint = [{{ name = 'rail', type = 'prismatic', bodies = ['world', 'apex'], at = [0, 0, 0.5], axis = [0, 0, 1] }},
            {{ name = 'bar', type = 'spring', bodies = ['world', 'apex'], at = [1, 0, 0], second_at = [0, 0, 0.5], spring = {{ stiffness = 100 }} }}]
        load = [{{ body = 'apex', force = [0, 0, '-3 * t'] }}]\nprobe = [{{ name = 'apex', body = 'apex' }}]"
    ));
    let run = run.try_finish().unwrap();
    let (z, [warning]) = (run.value("apex.z"), &run.warnings[..]) else { panic!("{:?}", run.warnings) };
    assert_says(warning, &["`apex`", "snaps through"]);
    assert_near(3.0 * limit_time(warning), 100.0 * (1.25_f64.cbrt() - 1.0).powf(1.5), 3e-3);
    assert_near(100.0 * z * (1.25_f64.sqrt() / z.hypot(1.0) - 1.0), 3.0, 1e-5);
    assert!(z < -0.5);
}

#[test]
fn rubber_that_only_platens_hold_is_squeezed_in_a_few_increments() {
    for (element, stretch) in [("hexahedron", 0.7), ("tetrahedron", 0.7), ("hexahedron", 0.4)] {
        let squeezed = Run::new(&format!(
            "stage = [{{ type = 'static', end = 1 }}]
            materials.rubber = {{ density = 1000, model = 'mooney-rivlin', c10 = 4e5, c01 = 1e5, bulk = 1e10 }}
            solid = [{{ name = 'pad', material = 'rubber', position = [0, 0, 0.5], mesh = {{ box = [1, 1, 1], cells = [2, 2, 2], element = '{element}' }} }}]
            rigid = [{FLOOR}, {{ name = 'ram', fixed = true, shape = {{ type = 'box', size = [4, 4, 0.2] }}, position = [0, 0, 1.1] }}]
            joint = [{{ name = 'path', type = 'trajectory', bodies = ['world', 'ram'], at = [0, 0, 1], displacement = [0, 0, '({stretch} - 1) * t'] }}]
            probe = [{{ name = 'ram', bodies = ['ram', 'pad'] }}]"
        ));
        let squeezed = squeezed.try_finish().unwrap();
        assert_near(
            squeezed.value("ram.fz"),
            2.0 * (stretch - 1.0 / (stretch * stretch)) * (4e5 + 1e5 / stretch),
            1e-3,
        );
        assert!(squeezed.increments <= 6, "{} increments", squeezed.increments);
    }
}

#[test]
fn a_flat_sheet_that_only_stiffens_does_not_snap() {
    // A load from zero makes the deflection grow as its cube root.
    run(&format!(
        "{STEEL}stage = [{{ type = 'static', end = 1 }}]
        shell = [{{ name = 'sheet', material = 'steel', thickness = 1e-4, mesh = {{ rectangle = [1, 1], cells = [6, 6] }} }}]
        support = [{{ name = 'rim', body = 'sheet', region = 'edges' }}]
        load = [{{ body = 'sheet', pressure = '1e3 * t' }}]"
    ));
}

#[test]
fn the_stresses_of_a_static_stage_do_not_depend_on_a_stated_tolerance() {
    let weight = "{ name = 'weight', mass = 5, shape = { type = 'box', size = [0.05, 0.05, 0.05] }, \
                  position = [0.01, 0, 0.065] }";
    let elastic = |tolerance: f64| {
        let settings = format!("gravity = [0, 0, -9.81]\ncontact.friction = 0.3\nsolver.tolerance = {tolerance}\n");
        run(&format!("{STATIC}{settings}rigid = [{FLOOR}, {weight}]\n{}", block(0.0))).value("elastic")
    };
    [1e-2, 1e-3].into_iter().for_each(|tolerance| assert_near(elastic(tolerance), elastic(1e-6), 1e-3));
}

/// Each step moves the block by a fraction of the travel over which it keeps its contacts.
#[test]
fn a_gap_that_closes_in_tiny_steps_gives_hookes_force() {
    let top = "region = { min = [-1, -1, 0.0399], max = [1, 1, 0.0401] }";
    let mut run = Run::new(&format!(
        "stage = [{{ type = 'static', end = 1, step = 0.01 }}]\nrigid = [{FLOOR}]\n{}
        support = [{{ name = 'top', body = 'block', {top}, axes = 'z', displacement = [0, 0, '-4e-7 * t'] }}]",
        block(2e-7)
    ));
    while !run.simulation.is_finished() {
        run.try_step().unwrap();
        let strain = (4e-7 * run.simulation.time() - 2e-7).max(0.0) / 0.04;
        assert!((run.value("floor.fz") + 2e11 * 0.01 * strain).abs() < 10.0, "at t = {}", run.simulation.time());
    }
    assert_near(run.value("floor.fz"), -1e4, 1e-3);
}

#[test]
fn a_solve_that_falls_short_leaves_no_overlap_in_a_step_that_converges() {
    for (iterations, degrees) in [(3, 3), (3, 9), (6, 9), (20, 9), (2000, 9)] {
        let outcome = Run::new(&format!(
            "{STATIC}gravity = [0, 0, -9.81]
            contact = {{ friction = 0.5 }}
            solver = {{ max_iterations = {iterations} }}
            materials.m = {{ density = 1000, young = 1e8, poisson = 0.3 }}
            rigid = [{FLOOR}, {{ name = 'lid', mass = 1e4, shape = {{ type = 'box', size = [1, 1, 0.2] }}, \
                position = [0, 0, 1.2], rotation = {{ axis = [1, 0, 0], degrees = {degrees} }} }}]
            solid = [{{ name = 'block', material = 'm', mesh = {{ box = [1, 1, 0.5], cells = [1, 1, 1] }}, \
                position = [0, 0, 0.4] }}]"
        ))
        .try_finish();
        assert!(outcome.map_or(iterations < 2000, |run| run.value("penetration") < 3e-4), "{iterations}");
    }
}

#[test]
fn a_bent_strip_springs_back_elastically_when_its_drive_lets_go() {
    let shell = "shell = [{ thickness = 0.001, mesh = { rectangle = [0.05, 0.01], cells = [10, 1] }";
    let solid = "solid = [{ order = 2, mesh = { box = [0.05, 0.01, 0.001], cells = [10, 1, 2] }";
    for (body, clamped) in [(shell, true), (solid, false)] {
        let run = Run::new(&format!(
            "stage = [{{ type = 'static', end = 1, step = 0.1 }}, {{ type = 'static', end = 2 }}]
            materials.m = {{ density = 7850, young = 2e11, poisson = 0, plastic = [[2.5e8, 0]] }}
            {body}, name = 's', material = 'm', position = [0.025, 0, 0] }}]
            rigid = [{{ name = 'grip', mass = 0.01, shape = {{ type = 'sphere', radius = 0.001 }}, position = [0.051, 0, 0] }}]
            support = [{{ name = 'wall', body = 's', region = {ROOT}, clamped = {clamped} }}]
            joint = [{{ name = 'f', type = 'fixed', bodies = ['s', 'grip'], at = [0.05, 0, 0], region = {{ min = [0.0499, -1, -1], max = [1, 1, 1] }} }},
                {{ name = 't', type = 'torsion', bodies = ['world', 'grip'], at = [0.05, 0, 0], axis = [0, 1, 0], active = [0, 1], drive = {{ position = '0.4 * t' }} }}]
            probe = [{{ name = 't', joint = 't' }}, {{ name = 'grip', body = 'grip' }}]"
        ))
        .until(1.0);
        let moment = run.value("t.effort");
        let run = run.until(2.0);
        // It turns back by M L/EI.
        assert_near(0.4 - 2.0 * run.value("grip.qy").asin(), moment * 0.05 / (2e11 * 1e-11 / 12.0), 0.01);
        assert_eq!(run.warnings, Vec::<String>::new());
    }
}

#[test]
fn a_billet_between_smooth_platens_takes_its_flow_stress_in_any_number_of_steps() {
    for step in [1.0, 0.5, 0.25] {
        let run = run(&format!(
            "stage = [{{ type = 'static', end = 1, step = {step} }}]\ncontact.friction = 0
            materials.m = {{ density = 7850, young = 2e11, poisson = 0.3, plastic = [[2.5e8, 0], [7.5e8, 1]] }}
            solid = [{{ name = 's', material = 'm', mesh = {{ box = [0.01, 0.01, 0.02], cells = [2, 2, 2] }}, position = [0, 0, 0.01] }}]
            rigid = [{FLOOR}, {{ name = 'ram', mass = 1, shape = {{ type = 'box', size = [0.05, 0.05, 0.01] }}, position = [0, 0, 0.025] }}]
            joint = [{{ name = 'j', type = 'prismatic', bodies = ['world', 'ram'], at = [0, 0, 0.025], axis = [0, 0, -1], drive = {{ position = '0.008 * t' }} }}]
            probe = [{{ name = 'floor', body = 'floor' }}]"
        ));
        // The Kirchhoff stress is τ = σ₀ + H(ε − τ/E), and the force τ A₀/λ.
        let stress = (2.5e8 - 5e8 * 0.6_f64.ln()) / (1.0 + 5e8 / 2e11);
        assert_near(-run.value("floor.fz"), stress * 1e-4 / 0.6, 1e-4);
    }
}

#[test]
fn a_yielded_cantilever_that_drops_its_load_does_not_snap() {
    let bar = cantilever([0.2, 0.02], 10).replace("poisson = 0", "poisson = 0.3, plastic = [[2.5e8, 0], [3e8, 0.1]]");
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 1, step = 0.1 }}, {{ type = 'static', end = 2 }}]\n{bar}
        load = [{{ body = 'beam', region = {TIP}, force = [0, 0, {{ table = [[0, 0], [1, -5600], [1.5, -5600], [1.5001, 0]] }}] }}]
        probe = [{{ name = 'tip', body = 'beam', at = [1, 0, 0] }}]"
    ));
    assert!(run.value("tip.z") < 0.0 && run.value("dissipated") > 0.0 && run.value("elastic") > 0.0);
}

#[test]
fn a_stretched_cube_that_may_turn_about_its_axis_is_stable() {
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 1, step = 0.25 }}, {{ type = 'modal', modes = 3 }}]
        materials.m = {{ density = 1000, young = 1e6, poisson = 0.45, model = 'neo-hookean' }}
        solid = [{{ name = 's', material = 'm', mesh = {{ box = [1, 1, 1], cells = [1, 1, 1] }}, position = [0.5, 0, 0] }}]
        support = [{{ name = 'a', body = 's', region = {ROOT}, axes = 'x' }},
            {{ name = 'b', body = 's', region = {TIP}, axes = 'x', displacement = ['t', 0, 0] }}]"
    ));
    assert_eq!(run.simulation.frequencies(), [0.0; 3]);
}

#[test]
fn a_bar_yields_under_a_peak_of_its_load_that_lies_within_a_step() {
    let loads = ["'3e8 * min(t, 2 - t)', 0, 0]", "'3e8 * (2 - t)', 0, 0], active = [1, 2]"];
    for (stage, load) in [("static", loads[0]), ("static", loads[1]), ("dynamic", loads[0])] {
        let bar = beam([1.0; 2], 1).replace("poisson = 0", "poisson = 0, plastic = [[2.5e8, 0], [2.25e9, 0.01]]");
        let run = run(&format!(
            "stage = [{{ type = '{stage}', end = 2, step = 2 }}]\n{bar}support = [{{ name = 'wall', body = 'beam', region = {ROOT}, axes = 'x' }}]
            load = [{{ body = 'beam', region = {TIP}, force = [{load} }}]
            probe = [{{ name = 'tip', body = 'beam', at = [1, 0, 0] }}]"
        ));
        assert_near(run.value("tip.x") - 1.0, 5e7 / 2e11, 0.03);
    }
}

#[test]
fn a_strip_that_slips_out_from_between_smooth_rollers_is_named() {
    let roller = |name: &str, x: f64, z: f64, rest: &str| {
        format!(
            "{{ name = '{name}', shape = {{ type = 'cylinder', radius = 5, length = 20 }}, position = [{x}, 0, {z}], \
             rotation = {{ axis = [1, 0, 0], degrees = 90 }}, {rest} }}"
        )
    };
    let rollers = [
        roller("l", -40.0, -7.0, "fixed = true"),
        roller("r", 40.0, -7.0, "fixed = true"),
        roller("u", 0.0, 7.0, "mass = 1e-4"),
    ];
    let run = Run::new(&format!(
        "stage = [{{ type = 'static', end = 1, step = 0.05 }}]\nmaterials.s = {{ density = 7.85e-9, young = 2e5, poisson = 0.3 }}
        shell = [{{ name = 'b', material = 's', thickness = 4, mesh = {{ rectangle = [100, 4], cells = [20, 1] }} }}]
        rigid = [{}]\nprobe = [{{ name = 'j', joint = 'j' }}]
        joint = [{{ name = 'j', type = 'prismatic', bodies = ['world', 'u'], at = [0, 0, 7], axis = [0, 0, -1], drive = {{ position = '0.5 * t' }} }}]",
        rollers.join(", ")
    ))
    .try_finish()
    .unwrap();
    // Its equilibrium is unstable, so rounding decides whether it stays, under the force 48 EI δ/L³.
    match run.value("j.effort") > 1.0 {
        true => assert_near(run.value("j.effort"), 200.0, 0.03),
        false => assert_says(&run.warnings.concat(), &["`b` slips out"]),
    }
}

#[test]
fn a_crank_that_is_turned_once_takes_the_work_of_its_bearing_alone() {
    for friction in [0.0, 0.1] {
        let run = run(&format!(
            "gravity = [0, 0, -9.81]\nstage = [{{ type = 'static', end = 1, step = 0.01 }}]
            rigid = [{{ name = 'crank', mass = 1, inertia = [0.01, 0.01, 0.01, 0, 0, 0], position = [0.1, 0, 0] }}]
            joint = [{{ name = 'axle', type = 'revolute', bodies = ['world', 'crank'], at = [0, 0, 0], axis = [0, 1, 0], \
              drive = {{ position = '2 * pi * t' }}, bearing = {{ friction = {friction}, radius = 0.1 }} }}]"
        ));
        // Its potential energy swings by 2.
        let exact = friction * 0.1 * 9.81 * std::f64::consts::TAU;
        assert!(
            ["work", "dissipated"].iter().all(|column| (run.value(column) - exact).abs() < 5e-3),
            "{}",
            run.value("work")
        );
    }
}
