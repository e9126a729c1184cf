use crate::deck::{STATIC, YOUNG, assert_near, circle, plane, run};
use std::f64::consts::PI;

const TIE: &str = "tie = [{ name = 'glue', bodies = ['a', 'b'] }]";

/// A cantilever of the bodies `a`, clamped at x = 0, and `b`, with a unit force on its end at x = 1.
fn deflection(bodies: &str, clamped: bool) -> f64 {
    let run = run(&format!(
        "{STATIC}\n{TIE}\n{bodies}
        support = [{{ name = 'wall', body = 'a', region = {}, clamped = {clamped} }}]
        load = [{{ body = 'b', region = {}, force = [0, 0, 1] }}]
        probe = [{{ name = 'tip', body = 'b', at = [1, 0, 0] }}]",
        plane(0, 0.0),
        plane(0, 1.0)
    ));
    run.value("tip.z")
}

fn half(name: &str, x: f64, cells: [usize; 2]) -> String {
    format!(
        "{{ name = '{name}', material = 'plain', thickness = 0.01, position = [{x}, 0, 0], \
         mesh = {{ rectangle = [0.5, 0.1], cells = {cells:?} }} }}"
    )
}

#[test]
fn ties_carry_the_moment_from_end_to_end() {
    let rod = |name: &str, from: f64| {
        let line = format!("points = [[{from}, 0, 0], [{}, 0, 0]], elements = 3", from + 0.5);
        format!("{{ name = '{name}', material = 'plain', {line}, section = {{ {} }} }}", circle(0.005))
    };
    let block = "solid = [{ name = 'a', material = 'plain', position = [0.25, 0, 0], order = 2, \
                 mesh = { box = [0.5, 0.1, 0.01], cells = [10, 2, 1], element = 'hexahedron' } }]";
    let strip = 0.1 * 1e-6 / 12.0;
    for (bodies, clamped, second_moment) in [
        (format!("beam = [{}, {}]", rod("a", 0.0), rod("b", 0.5)), true, PI * 0.005_f64.powi(4) / 4.0),
        (format!("shell = [{}, {}]", half("a", 0.25, [10, 2]), half("b", 0.75, [12, 4])), true, strip),
        (format!("{block}\nshell = [{}]", half("b", 0.75, [10, 4])), false, strip),
    ] {
        let found = deflection(&bodies, clamped) * 3.0 * YOUNG * second_moment;
        assert!((found - 1.0).abs() < 0.01, "{found} for {bodies}");
    }
}

#[test]
fn a_rib_tied_under_a_plate_stiffens_it_by_the_parallel_axes() {
    let run = run(&format!(
        "{STATIC}\n{TIE}
        shell = [{{ name = 'a', material = 'plain', thickness = 0.004, position = [0.5, 0, 0], mesh = {{ rectangle = [1, 0.04], cells = [40, 2] }} }}]
        beam = [{{ name = 'b', material = 'plain', points = [[0, 0, -0.007], [1, 0, -0.007]], elements = 40, \
         section = {{ type = 'rectangle', size = [0.01, 0.01], up = [0, 0, 1] }} }}]
        support = [{{ name = 'a', body = 'a', region = {}, clamped = true }}, {{ name = 'b', body = 'b', region = 'start', clamped = true }}]
        load = [{{ body = 'a', region = {}, force = [0, 0, 1] }}]
        probe = [{{ name = 'tip', body = 'a', at = [1, 0, 0] }}]",
        plane(0, 0.0),
        plane(0, 1.0)
    ));
    let second_moment = (0.04 * 0.004_f64.powi(3) + 1e-8) / 12.0 + 0.007 * 0.007 / (1.0 / 1.6e-4 + 1e4);
    run.expect("tip.z", 1.0 / (3.0 * YOUNG * second_moment), 0.02);
}

#[test]
fn a_rope_that_is_tied_to_a_drum_winds_onto_it() {
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 1 }}, {{ type = 'static', end = 2, step = 0.1 }}]
        rigid = [{{ name = 'a', mass = 1, shape = {{ type = 'cylinder', radius = 0.05, length = 0.1 }} }}]
        beam = [{{ name = 'b', material = 'soft', points = [[0, 0.051, 0], [0.3, 0.051, 0]], elements = 40, section = {{ {} }} }}]
        tie = [{{ name = 'glue', bodies = ['a', 'b'], regions = ['start'] }}]
        joint = [{{ name = 'axle', type = 'revolute', bodies = ['world', 'a'], at = [0, 0, 0], axis = [0, 0, 1], \
         drive = {{ position = '3 * max(t - 1, 0)' }} }}]
        load = [{{ body = 'b', at = [0.3, 0.051, 0], force = ['0.2 * min(t, 1)', 0, 0] }}]
        probe = [{{ name = 'end', body = 'b', at = [0.3, 0.051, 0] }}, {{ name = 'axle', joint = 'axle' }}]",
        circle(0.001)
    ));
    run.expect("end.x", 0.3 - 3.0 * 0.051, 0.02);
    assert!(run.points("b").iter().all(|point| point.xy().norm() > 0.05099));
}

#[test]
fn a_tie_may_end_on_a_plane_of_symmetry() {
    let held = |body: &str| {
        format!("{{ name = '{body}', body = '{body}', region = {}, axes = 'x', symmetry = true }}", plane(0, 0.0))
    };
    let run = run(&format!(
        "{STATIC}\n{TIE}\nshell = [{}, {}]
        support = [{}, {}, {{ name = 'end', body = 'a', region = {}, axes = 'yz' }}]
        load = [{{ body = 'b', region = {}, force = [0, 0, 1] }}]
        probe = [{{ name = 'middle', body = 'a', at = [0, 0, 0] }}]",
        half("a", 0.25, [20, 1]),
        half("b", 0.25, [20, 2]).replace(", 0, 0]", ", 0, 0.01]"),
        held("a"),
        held("b"),
        plane(0, 0.5),
        plane(0, 0.0)
    ));
    run.expect("middle.z", 0.125 / (3.0 * YOUNG * 0.1 * 8e-6 / 12.0), 0.02);
}

#[test]
fn a_late_tie_shares_what_a_bent_beam_has_stored_on_any_mesh() {
    for (elements, bodies) in [(10, "'a', 'b'"), (80, "'a', 'b'"), (80, "'b', 'a'")] {
        let rod = |name: &str, y: f64| {
            let line = format!("points = [[0, {y}, 0], [1, {y}, 0]], elements = {elements}");
            format!("{{ name = '{name}', material = 'steel', {line}, section = {{ {} }} }}", circle(0.01))
        };
        let clamp = |name: &str| format!("{{ name = '{name}', body = '{name}', region = 'start', clamped = true }}");
        let run = run(&format!(
            "stage = [{{ type = 'static', end = 2, step = 1 }}]\nbeam = [{}, {}]\nsupport = [{}, {}]
            tie = [{{ name = 'glue', bodies = [{bodies}], active = [1, inf] }}]
            load = [{{ body = 'a', at = [1, 0, 0], force = [0, 0, 10], active = [0, 1] }}]
            probe = [{{ name = 'tip', body = 'a', at = [1, 0, 0] }}]",
            rod("a", 0.0),
            rod("b", 0.02),
            clamp("a"),
            clamp("b")
        ));
        let rigidity = YOUNG * PI * 1e-8 / 4.0;
        run.expect("tip.z", 10.0 / (3.0 * rigidity) / 2.0, 0.01);
        // Half of the slope P L²/2EI is left, and the quaternion has half of that.
        run.expect("tip.qy", -10.0 / (2.0 * rigidity) / 4.0, 0.01);
    }
}

#[test]
fn a_tie_takes_a_rectangle_by_its_true_side() {
    for (size @ [_, height], gap, touches) in
        [([0.01, 0.03], 0.0, true), ([0.01, 0.012], 0.0, true), ([0.03, 0.01], 1e-3, false)]
    {
        let z = 0.0025 + height / 2.0 + gap;
        let deck = format!(
            "{STATIC}\n{TIE}
            shell = [{{ name = 'a', material = 'steel', thickness = 0.005, mesh = {{ rectangle = [1, 0.05], cells = [4, 2] }} }}]
            beam = [{{ name = 'b', material = 'steel', points = [[-0.5, 0, {z}], [0.5, 0, {z}]], elements = 4, \
            section = {{ type = 'rectangle', size = {size:?}, up = [0, 0, 1] }} }}]"
        );
        assert_eq!(crate::deck::model(&deck, &[]).is_ok(), touches, "{size:?}");
    }
}

fn brick(name: &str, size: [f64; 3], cells: [usize; 3], position: [f64; 3], order: u8) -> String {
    format!(
        "{{ name = '{name}', material = 'plain', position = {position:?}, order = {order}, \
         mesh = {{ box = {size:?}, cells = {cells:?}, element = 'hexahedron' }} }}"
    )
}

fn bar(name: &str, size: [f64; 2], from: [f64; 3], elements: usize) -> String {
    format!(
        "{{ name = '{name}', material = 'plain', points = [{from:?}, [1, 0, {}]], elements = {elements}, \
         section = {{ type = 'rectangle', size = {size:?}, up = [0, 0, 1] }} }}",
        from[2]
    )
}

/// From x = 0 to 1, 0.1 wide and 0.01 thick.
fn strip(name: &str, z: f64, cells: [usize; 2]) -> String {
    half(name, 0.5, cells).replace("[0.5, 0.1]", "[1, 0.1]").replace(", 0, 0]", &format!(", 0, {z}]"))
}

#[test]
fn an_end_or_an_edge_passes_its_moment_to_a_solid_of_any_mesh() {
    for (cells, order) in [(1, 1), (3, 1), (8, 1), (3, 2)] {
        let block = brick("a", [0.5, 0.1, 0.01], [10, cells, cells], [0.25, 0.0, 0.0], order);
        let beam = format!("beam = [{}]", bar("b", [0.1, 0.01], [0.5, 0.0, 0.0], 4));
        for rest in [beam, format!("shell = [{}]", half("b", 0.75, [10, 2]))] {
            let found = deflection(&format!("solid = [{block}]\n{rest}"), false);
            assert_near(found, 1.0 / (3.0 * YOUNG * 0.1e-6 / 12.0), 0.005);
        }
    }
}

/// The deflection of layers from x = 0 to 1 that are `tied`, times 3E.
fn compliance(bodies: &str, tied: &[[&str; 2]]) -> f64 {
    let ties = tied.iter().map(|pair| format!("{{ name = '{}', bodies = {pair:?} }}", pair.concat()));
    let clamp = |name| {
        let clamped = !bodies.contains(&format!("name = '{name}', material = 'plain', position"));
        format!("{{ name = '{name}', body = '{name}', region = {}, clamped = {clamped} }}", plane(0, 0.0))
    };
    let names = std::collections::BTreeSet::from_iter(tied.as_flattened());
    let run = run(&format!(
        "{STATIC}\n{bodies}\ntie = [{}]\nsupport = [{}]
        load = [{{ body = 'b', region = {}, force = [0, 0, 1] }}]
        probe = [{{ name = 'tip', body = 'b', at = [1, 0, 0] }}]",
        Vec::from_iter(ties).join(", "),
        Vec::from_iter(names.into_iter().map(clamp)).join(", "),
        plane(0, 1.0)
    ));
    run.value("tip.z") * 3.0 * YOUNG
}

#[test]
fn a_skin_or_a_rib_does_not_lock_what_it_is_tied_to() {
    let solid = |order| format!("solid = [{}]", brick("a", [1.0, 0.1, 0.01], [20, 2, 1], [0.5, 0.0, -0.01], order));
    let plate = format!("shell = [{}]", strip("a", -0.01, [20, 2]));
    for count in [13, 20, 30, 40] {
        let (skin, rib) = (strip("b", 0.0, [count, 3]), bar("b", [0.025, 0.01], [0.0; 3], count));
        for base in [solid(1), solid(2), plate.clone()] {
            let skinned = match base.strip_prefix("shell = [") {
                Some(rest) => format!("shell = [{skin}, {rest}"),
                None => format!("{base}\nshell = [{skin}]"),
            };
            assert_near(compliance(&skinned, &[["a", "b"]]), 12.0 / 8e-7, 0.02);
            let second_moment = 0.125e-6 / 12.0 + 1e-6 / (10.0 + 40.0);
            assert_near(compliance(&format!("{base}\nbeam = [{rib}]"), &[["a", "b"]]), 1.0 / second_moment, 0.02);
        }
    }
}

#[test]
fn a_generous_tolerance_changes_nothing() {
    let block = brick("a", [0.5, 0.1, 0.01], [10, 4, 8], [0.25, 0.0, 0.0], 1);
    let run = run(&format!(
        "{STATIC}\ntie = [{{ name = 'glue', bodies = ['a', 'b'], tolerance = 0.04 }}]\nsolid = [{block}]\nshell = [{}]
        support = [{{ name = 'wall', body = 'a', region = {} }}]
        load = [{{ body = 'b', region = {}, torque = [0, 1, 0] }}]",
        half("b", 0.75, [5, 2]),
        plane(0, 0.0),
        plane(0, 1.0)
    ));
    run.expect("elastic", 1.0 / (2.0 * YOUNG * 0.1e-6 / 12.0), 5e-3);
}

#[test]
fn a_shell_is_bonded_on_both_of_its_sides() {
    let [below, above] =
        [("a", -0.01), ("c", 0.01)].map(|(name, z)| brick(name, [1.0, 0.1, 0.01], [10, 1, 1], [0.5, 0.0, z], 2));
    let layers = format!("solid = [{below}, {above}]\nshell = [{}]", strip("b", 0.0, [20, 2]));
    assert_near(compliance(&layers, &[["a", "b"], ["b", "c"]]), 12.0 / 27e-7, 0.01);
}

#[test]
fn a_pressure_passes_through_a_skin_unchanged() {
    for (cells, element) in [([7, 5], "hexahedron"), ([2, 2], "hexahedron"), ([12, 12], "tetrahedron")] {
        let block = brick("a", [0.1, 0.1, 0.05], [3, 3, 2], [0.0, 0.0, -0.0255], 1).replace("hexahedron", element);
        let run = run(&format!(
            "{STATIC}\n{TIE}\nsolid = [{block}]
            shell = [{{ name = 'b', material = 'plain', thickness = 1e-3, mesh = {{ rectangle = [0.1, 0.1], cells = {cells:?} }} }}]
            support = [{{ name = 'floor', body = 'a', region = {} }}]
            load = [{{ body = 'b', pressure = 1e5 }}]
            probe = [{{ name = 'top', body = 'b', at = [0.013, 0.021, 0] }}]",
            plane(2, -0.0505)
        ));
        run.expect("top.z", -1e5 * 0.05 / YOUNG, 0.01);
    }
}

#[test]
fn a_web_turns_with_the_plate_that_it_stands_on() {
    for x in [0.25, 0.5] {
        let web = half("b", 0.0, [20, 4])
            .replace("[0, 0, 0]", &format!("[{x}, 0, 0.255], rotation = {{ axis = [0, 1, 0], degrees = 90 }}"));
        let run = run(&format!(
            "{STATIC}\n{TIE}\nshell = [{}, {web}]
            support = [{{ name = 'wall', body = 'a', region = {}, clamped = true }}]
            load = [{{ body = 'b', region = {}, force = [1, 0, 0] }}]
            probe = [{{ name = 'top', body = 'b', at = [{x}, 0, 0.505] }}]",
            half("a", 0.25, [10, 2]),
            plane(0, 0.0),
            plane(2, 0.505)
        ));
        assert_near(run.value("top.x") - x, (0.125 / 3.0 + 0.505 * 0.505 * x) / (YOUNG * 0.1e-6 / 12.0), 0.01);
    }
}

#[test]
fn a_web_is_bonded_all_along_a_finer_plate() {
    let run = run(&format!(
        "{STATIC}\n{TIE}
        shell = [
            {{ name = 'a', material = 'plain', thickness = 0.01, mesh = {{ rectangle = [0.2, 0.2], cells = [10, 10] }}, \
              rotation = {{ axis = [0, 0, 1], degrees = 30 }}, position = [0, 0, -0.005] }},
            {{ name = 'b', material = 'plain', thickness = 0.004, mesh = {{ rectangle = [0.1, 0.2], cells = [3, 4] }}, \
              rotation = {{ axis = [1, 0, 0], degrees = 90 }}, position = [0, 0, 0.1] }},
        ]
        support = [{{ name = 'floor', body = 'a', region = {}, clamped = true }}]
        load = [{{ body = 'b', region = {}, force = [0, 0, 1000] }}]",
        plane(2, -0.005),
        plane(2, 0.2)
    ));
    run.expect("elastic", 1e6 * 0.2 / (2.0 * YOUNG * 4e-4), 1e-3);
}

#[test]
fn the_facets_of_a_tied_sleeve_strain_nothing() {
    let sleeve = |name: &str, radius: f64, around: usize| {
        format!(
            "{{ name = '{name}', material = 'steel', thickness = 0.002, mesh = {{ cylinder = [{radius}, 0.05], cells = [{around}, 2] }} }}"
        )
    };
    let run = run(&format!(
        "{STATIC}\n{TIE}\nshell = [{}, {}]\nsupport = [{{ name = 'foot', body = 'a', region = 'bottom' }}]",
        sleeve("a", 0.05, 36),
        sleeve("b", 0.052, 48)
    ));
    assert!(run.value("elastic") < 1e-15 && run.value("contacts") == 0.0);
}

#[test]
fn a_knee_of_any_angle_is_as_stiff_as_one_piece() {
    let (side, section) = (0.5_f64.sqrt(), "type = 'rectangle', size = [0.1, 0.01], up = [0, 0, 1]");
    let (middle, tip) = ([0.5 + side / 4.0, 0.0, side / 4.0], [0.5 + side / 2.0, 0.0, side / 2.0]);
    let rod = |name: &str, points: [[f64; 3]; 2]| {
        format!(
            "{{ name = '{name}', material = 'plain', points = {points:?}, elements = 2, section = {{ {section} }} }}"
        )
    };
    let bent = format!("{middle:?}, rotation = {{ axis = [0, 1, 0], degrees = -45 }}");
    for bodies in [
        format!("beam = [{}, {}]", rod("a", [[0.0; 3], [0.5, 0.0, 0.0]]), rod("b", [[0.5, 0.0, 0.0], tip])),
        format!("shell = [{}, {}]", half("a", 0.25, [6, 2]), half("b", 0.0, [6, 2]).replace("[0, 0, 0]", &bent)),
    ] {
        let run = run(&format!(
            "{STATIC}\n{TIE}\n{bodies}
            support = [{{ name = 'wall', body = 'a', region = {}, clamped = true }}]
            load = [{{ body = 'b', region = {}, torque = [0, 1, 0] }}]",
            plane(0, 0.0),
            plane(2, tip[2])
        ));
        run.expect("elastic", 1.0 / (2.0 * YOUNG * 0.1e-6 / 12.0), 0.01);
    }
}
