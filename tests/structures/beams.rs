use crate::deck::{DENSITY, G, GRAVITY, Run, STATIC, WALL, YOUNG, assert_near, beam, circle, model, run};
use flexcone::{Body, Load, Material, Model, Probe, Region, Section, Stage, Support};
use std::f64::consts::{PI, TAU};

const SHEAR: f64 = YOUNG / 2.6;

fn second_moment(radius: f64) -> f64 {
    PI * radius.powi(4) / 4.0
}

#[test]
fn one_element_gives_timoshenkos_deflection_from_a_stout_shaft_to_a_wire() {
    for radius in [0.2, 0.01, 1e-4] {
        let (bending, area) = (YOUNG * second_moment(radius), PI * radius * radius);
        let force = 1e-4 * bending;
        let run = run(&format!(
            "{STATIC}\n{}\nsupport = [{WALL}]
            load = [{{ body = 'beam', at = [1, 0, 0], force = [0, 0, {force:e}] }}]
            probe = [{{ name = 'tip', body = 'beam', at = [1, 0, 0] }}]",
            beam(1, &circle(radius))
        ));
        // Cowper's coefficient.
        run.expect("tip.z", force * (1.0 / (3.0 * bending) + 8.8 / 7.8 / (SHEAR * area)), 1e-3);
    }
}

#[test]
fn section_forces_and_surface_stresses_are_those_of_statics() {
    let section = "type = 'tube', radius = 0.05, thickness = 0.01";
    let run = run(&format!(
        "{STATIC}\n{}\nsupport = [{WALL}]
        load = [{{ body = 'beam', at = [1, 0, 0], force = [300, 0, 20] }}, {{ body = 'beam', at = [1, 0, 0], torque = [7, 0, 0] }}]
        probe = [{{ name = 'cut', body = 'beam', at = [0.3, 0, 0] }}]",
        beam(4, section)
    ));
    let (area, moment) = (PI * (0.05_f64.powi(2) - 0.04_f64.powi(2)), second_moment(0.05) - second_moment(0.04));
    run.expect("cut.axial", 300.0, 1e-3);
    run.expect("cut.torque", 7.0, 1e-3);
    assert_near(run.value("cut.shear1").hypot(run.value("cut.shear2")), 20.0, 1e-3);
    assert_near(run.value("cut.bending1").hypot(run.value("cut.bending2")), 14.0, 1e-3);
    run.expect("cut.sxx", 300.0 / area + 14.0 * 0.05 / moment, 0.01);
}

#[test]
fn the_builder_rolls_a_strip_up_twice() {
    let (torque, tip) = (2.0 * TAU * YOUNG * 0.02 * 1e-9 / 12.0, [1.0, 0.0, 0.0]);
    let strip = Body::beam("strip", &[[0.0; 3], tip], 40, Section::rectangle([0.02, 0.001], [0.0, 0.0, 1.0]), "steel");
    let model = Model::staged([Stage::statics(0.25, 1.0)])
        .material("steel", Material::new(DENSITY).elastic(YOUNG, 0.3))
        .body(strip.self_contact(false))
        .support(Support::new("wall", "strip", Region::set("start")).clamped())
        .load(Load::torque("strip", ["0", &format!("{torque} * t"), "0"]).at(tip))
        .probe(Probe::body("tip", "strip").at(tip));
    let run = Run::watched(&model.build().unwrap(), |_| {});
    assert!(run.value("tip.x").hypot(run.value("tip.z")) < 1e-3);
    run.expect("elastic", torque * TAU, 1e-3);
}

#[test]
fn a_cantilever_rings_and_buckles_as_euler_says() {
    let stages =
        "stage = [{ type = 'modal', modes = 4 }, { type = 'static', end = 1 }, { type = 'buckling', modes = 1 }]";
    let load = "load = [{ body = 'beam', at = [1, 0, 0], force = ['-t', 0, 0] }]";
    let run = run(&format!("{stages}\n{}\nsupport = [{WALL}]\n{load}", beam(20, &circle(0.002))));
    for (mode, root) in [(0, 1.875_104_f64), (1, 1.875_104), (2, 4.694_091)] {
        assert_near(run.0.frequencies()[mode], root * root / TAU * 0.001 * (YOUNG / DENSITY).sqrt(), 2e-3);
    }
    assert_near(run.0.load_factors()[0], PI * PI / 4.0 * YOUNG * second_moment(0.002), 2e-3);
}

#[test]
fn one_element_bows_enough_to_buckle_at_eulers_load() {
    let stages = "stage = [{ type = 'static', end = 1 }, { type = 'buckling', modes = 1 }]";
    let load = "load = [{ body = 'beam', at = [1, 0, 0], force = ['-t', 0, 0] }]";
    let run = run(&format!("{stages}\n{}\nsupport = [{WALL}]\n{load}", beam(1, &circle(0.002))));
    assert_near(run.0.load_factors()[0], PI * PI / 4.0 * YOUNG * second_moment(0.002), 5e-3);
}

#[test]
fn a_pretension_tunes_a_string() {
    let string = beam(40, &circle(1e-4)).replace("elements", "pretension = 20, elements");
    let ends = "{ name = 'a', body = 'beam', region = 'start', clamped = true }, { name = 'b', body = 'beam', region = 'end' }";
    let run = run(&format!(
        "stage = [{{ type = 'static', end = 1 }}, {{ type = 'modal', modes = 1 }}]\n{string}\nsupport = [{ends}]
        probe = [{{ name = 'b', support = 'b' }}]"
    ));
    run.expect("b.fx", 20.0, 1e-6);
    assert_near(run.0.frequencies()[0], (20.0 / (DENSITY * PI * 1e-8)).sqrt() / 2.0, 0.01);
}

/// Its tension is its only stiffness, so the scheme's damping of strain does not reach its waves.
#[test]
fn a_struck_string_never_has_more_energy_than_it_was_given() {
    let deck = "time = { step = 0.01, end = 2 }
        materials.rope = { density = 1100, young = 1e9, poisson = 0.3 }
        beam = [{ name = 'b', material = 'rope', points = [[0, 0, 0], [1, 0, 0]], elements = 30, pretension = 10, \
         section = { type = 'general', area = 3e-5, second_moments = [1e-14, 1e-14], torsion = 1e-14 } }]
        support = [{ name = 'near', body = 'b', region = 'start' }, { name = 'far', body = 'b', region = 'end' }]
        load = [{ body = 'b', at = [0.3, 0, 0], force = [0, 0, 'max(0, 0.1 - abs(50 * t - 0.1))'] }]";
    Run::watched(&model(deck, &[]).unwrap(), |run| {
        let (given, lost) = (run.value("work"), run.value("dissipated"));
        assert!(given > 0.0 && lost >= 0.0 && run.value("kinetic") <= given, "{given} and {lost} at {}", run.0.time());
    });
}

#[test]
fn a_limp_cable_falls_into_a_catenary() {
    // Of the parameter a = 0.5, over a span of 1.
    let (length, weight) = (1_f64.sinh(), 1000.0 * PI * 1e-8 * G);
    let drop = (length * length - 1.0).sqrt() / 2.0;
    let run = run(&format!(
        "{STATIC}\n{GRAVITY}
        beam = [{{ name = 'cable', material = 'soft', points = [[0, 0, 0], [0.5, 0, -{drop}], [1, 0, 0]], elements = 60, \
         straight = true, section = {{ {} }} }}]
        support = [{{ name = 'a', body = 'cable', region = 'start' }}, {{ name = 'b', body = 'cable', region = 'end' }}]
        probe = [{{ name = 'b', support = 'b' }}, {{ name = 'low', body = 'cable', at = [0.5, 0, -{drop}] }}]",
        circle(1e-4)
    ));
    run.expect("b.fx", 0.5 * weight, 5e-3);
    run.expect("low.z", 0.5 * (1.0 - 1_f64.cosh()), 5e-3);
}

#[test]
fn a_closed_ring_is_squeezed_as_castigliano_says() {
    let points =
        Vec::from_iter((0..64).map(|at| TAU * f64::from(at) / 64.0).map(|angle| [angle.cos(), angle.sin(), 0.0]));
    let run = run(&format!(
        "{STATIC}
        beam = [{{ name = 'beam', material = 'steel', points = {points:?}, closed = true, elements = 64, section = {{ {} }} }}]
        support = [{WALL}]
        load = [{{ body = 'beam', at = [-1, 0, 0], force = [1, 0, 0] }}]
        probe = [{{ name = 'far', body = 'beam', at = [-1, 0, 0] }}]",
        circle(0.01)
    ));
    assert_near(run.value("far.x") + 1.0, (PI / 4.0 - 2.0 / PI) / (YOUNG * second_moment(0.01)), 5e-3);
}

#[test]
fn a_tumbling_beam_keeps_its_momenta_and_its_energy() {
    let mut random = fastrand::Rng::with_seed(18);
    for _ in 0..3 {
        let mut vector = |size: f64| [(); 3].map(|()| size * (random.f64() - 0.5));
        let (points, spin) = ([vector(1.0), vector(1.0), vector(1.0)], vector(20.0));
        let deck = format!(
            "time = {{ step = 0.002, end = 0.3 }}
            materials.rubber = {{ density = 1000, young = 1e8, poisson = 0.3 }}
            beam = [{{ name = 'beam', material = 'rubber', points = {points:?}, elements = 10, section = {{ {} }}, \
             velocity = [1, 0, 0], angular_velocity = {spin:?} }}]",
            circle(0.02)
        );

        let (mut first, mut strained) = (None, 0.0_f64);
        Run::watched(&model(&deck, &[]).unwrap(), |run| {
            let now = ["px", "lx", "ly", "lz"].map(|column| run.value(column));
            let (first, energy) = *first.get_or_insert((now, run.value("energy")));
            let size = first.iter().map(|part| part * part).sum::<f64>().sqrt();
            assert!(first.iter().zip(now).all(|(first, now)| (first - now).abs() < 3e-4 * size), "{first:?} {now:?}");
            run.expect("px", first[0], 1e-10);
            assert!(run.value("energy_error").abs() < 2e-3 * energy);
            strained = strained.max(run.value("elastic") / energy);
        });
        assert!(strained > 1e-4);
    }
}

#[test]
fn a_stiff_beam_on_a_hinge_swings_with_its_bob_as_a_pendulum() {
    let mass = DENSITY * PI * 1e-4;
    let run = run(&format!(
        "{GRAVITY}\ntime = {{ step = 0.01, end = 0.3 }}\n{}
        rigid = [{{ name = 'bob', shape = {{ type = 'sphere', radius = 0.05 }}, mass = 1, position = [1, 0, 0] }}]
        joint = [
          {{ name = 'hinge', type = 'revolute', bodies = ['world', 'beam'], at = [0, 0, 0], axis = [0, 1, 0] }},
          {{ name = 'weld', type = 'fixed', bodies = ['beam', 'bob'], at = [1, 0, 0] }},
        ]
        probe = [{{ name = 'hinge', joint = 'hinge' }}, {{ name = 'bob', body = 'bob' }}]",
        beam(6, &circle(0.01)).replace("'steel'", "'hard'")
            + "\nmaterials.hard = { density = 7850, young = 2e13, poisson = 0.3 }"
    ));
    let speed = (2.0 * G * (mass / 2.0 + 1.0) * run.value("hinge.q").sin() / (mass / 3.0 + 1.001)).sqrt();
    assert!(run.value("hinge.q") > 0.5);
    run.expect("bob.wy", speed, 5e-3);
}

#[test]
fn a_shaft_coasts_however_fast_it_spins() {
    let ends =
        "support = [{ name = 'a', body = 'beam', region = 'start' }, { name = 'b', body = 'beam', region = 'end' }]";
    let hinge =
        "joint = [{ name = 'a', type = 'revolute', bodies = ['world', 'beam'], at = [0, 0, 0], axis = [1, 0, 0] }]";
    for (held, spin) in [("", 300.0), ("", 1000.0), (ends, 300.0), (hinge, 300.0)] {
        let shaft = beam(4, &circle(0.01)).replace("elements", &format!("angular_velocity = [{spin}, 0, 0], elements"));
        let run = run(&format!(
            "time = {{ step = 0.01, end = 0.5 }}\nprobe = [{{ name = 'shaft', body = 'beam' }}]\n{shaft}\n{held}"
        ));
        run.expect("shaft.wx", spin, 1e-3);
        run.expect("kinetic", DENSITY * PI * 1e-8 / 4.0 * spin * spin, 1e-3);
    }
}

#[test]
fn a_joint_twists_a_wire_far_in_one_step() {
    let torque = 1.5 * YOUNG / 2.6 * 2.0 * second_moment(0.001);
    for (kind, share) in [("static", 1e-3), ("dynamic", 5e-3)] {
        let run = run(&format!(
            "stage = [{{ type = '{kind}', end = 1, step = 1 }}]\n{}\nsupport = [{WALL}]
            joint = [{{ name = 'j', type = 'revolute', bodies = ['world', 'beam'], at = [1, 0, 0], axis = [1, 0, 0], \
             drive = {{ force = '{torque} * t' }} }}]
            probe = [{{ name = 'j', joint = 'j' }}]",
            beam(20, &circle(0.001))
        ));
        run.expect("j.q", 1.5, share);
    }
}
