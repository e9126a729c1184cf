//! Modal and buckling stages, and unstable equilibria.

use crate::deck::*;
use std::f64::consts::{PI, TAU};

/// EI and ρA of a square `beam` of 20 mm.
const RIGIDITY: f64 = 2e11 * 0.02 * 0.02 * 0.02 * 0.02 / 12.0;
const LINE_MASS: f64 = 7850.0 * 0.02 * 0.02;
const EULER: f64 = PI * PI * RIGIDITY;

fn modal(count: usize) -> String {
    format!("stage = [{{ type = 'modal', modes = {count} }}]\n")
}

fn loaded(then: &str, count: usize) -> String {
    format!("stage = [{{ type = 'static', end = 1 }}, {{ type = '{then}', modes = {count} }}]\n")
}

/// That of a beam whose mode has this βL.
fn bending(root: f64) -> f64 {
    root * root / TAU * (RIGIDITY / LINE_MASS).sqrt()
}

fn pushed(force: f64) -> String {
    format!("load = [{{ body = 'beam', region = {TIP}, force = ['-{force} * t', 0, 0] }}]\n")
}

#[test]
fn a_free_beam_has_six_zeros_and_then_pairs_of_bending_modes() {
    let run = run(&(modal(10) + &beam([0.02; 2], 24)));
    let (rigid, elastic) = run.simulation.frequencies().split_at(6);
    assert_eq!(rigid, [0.0; 6]);
    elastic
        .iter()
        .zip([4.7300, 4.7300, 7.8532, 7.8532])
        .for_each(|(&value, root)| assert_near(value, bending(root), 6e-3));
}

#[test]
fn a_cantilever_rings_alike_on_a_support_a_joint_a_tie_and_rough_contact() {
    let wall = "rigid = [{ name = 'wall', fixed = true, shape = { type = 'box', size = [0.2, 0.2, 0.2] }, position = [-0.1, 0, 0] }]\n";
    let decks = [
        modal(4) + &cantilever([0.02; 2], 24),
        format!(
            "{}{}joint = [{{ name = 'clamp', type = 'fixed', bodies = ['beam', 'world'], at = [0, 0, 0], region = {ROOT} }}]",
            modal(4),
            beam([0.02; 2], 24)
        ),
        format!("{}{}{wall}tie = [{{ name = 'glue', bodies = ['wall', 'beam'] }}]", modal(4), beam([0.02; 2], 24)),
        format!("{}{}{wall}contact.friction = 0.5\n{}", loaded("modal", 4), beam([0.02; 2], 24), pushed(1.0)),
    ];
    for deck in decks {
        let run = run(&deck);
        let roots = [1.8751, 1.8751, 4.6941, 4.6941];
        run.simulation
            .frequencies()
            .iter()
            .zip(roots)
            .for_each(|(&value, root)| assert_near(value, bending(root), 4e-3));
        // The first mode bends by 0.3395 in the middle, where its tip does by one.
        let (nodes, shapes) =
            (run.simulation.body("beam").unwrap().nodes(), run.simulation.mode_shapes("beam").unwrap());
        let middle = nodes.iter().position(|node| (node.position[0] - 0.5).abs() < 1e-6).unwrap();
        assert_near(shapes[0][middle][1].hypot(shapes[0][middle][2]), 0.3395, 3e-3);
    }
}

#[test]
fn an_axial_load_tunes_a_pinned_beam_and_buckles_it() {
    let pins = format!(
        "joint = [{{ name = 'foot', type = 'revolute', bodies = ['world', 'beam'], at = [0, 0, 0], axis = [0, 1, 0], region = {ROOT} }}]
        support = [{{ name = 'rail', body = 'beam', region = {TIP}, axes = 'yz' }}]\n{}",
        beam([0.02; 2], 24)
    );
    for share in [-3.0, 0.5] {
        let run = run(&format!("{}{pins}{}", loaded("modal", 1), pushed(share * EULER)).replace("--", ""));
        assert_near(run.simulation.frequencies()[0], bending(PI) * (1.0 - share).sqrt(), 4e-3);
    }
    // About its other axis the foot is clamped.
    let run = run(&format!("{}{pins}{}", loaded("buckling", 3), pushed(1.0)));
    run.simulation
        .load_factors()
        .iter()
        .zip([1.0, 2.0457, 4.0])
        .for_each(|(&value, share)| assert_near(value, share * EULER, 6e-3));
}

#[test]
fn a_column_buckles_under_its_weight_and_never_in_tension() {
    // Greenhill's q L³/EI = 7.837.
    let standing = run(&format!("gravity = [-10, 0, 0]\n{}{}", loaded("buckling", 2), cantilever([0.02; 2], 24)));
    assert_near(standing.simulation.load_factors()[1], 7.837 * RIGIDITY / (10.0 * LINE_MASS), 3e-3);
    let hanging = Run::new(&format!("gravity = [10, 0, 0]\n{}{}", loaded("buckling", 2), cantilever([0.02; 2], 8)));
    let hanging = hanging.try_finish().unwrap();
    assert!(hanging.simulation.load_factors().is_empty());
    assert_says(&hanging.warnings[0], &["only 0 of the 2 load factors"]);
}

#[test]
fn a_straight_column_beyond_its_load_is_reported_and_a_bent_one_follows_the_elastica() {
    let column = format!(
        "{}{}probe = [{{ name = 'tip', body = 'beam', at = [1, 0, 0] }}]\n",
        loaded("buckling", 1),
        cantilever([0.04, 0.02], 24)
    );
    // The tip of the elastica turns by 60° at 1.1517 times Euler's load, and is then 0.5932 L to the side.
    let load = 1.1517 * 2.0 * EULER / 4.0;
    let straight = Run::new(&(column.clone() + &pushed(load))).try_finish().unwrap();
    assert_says(&straight.warnings.concat(), &["unstable", "`beam`"]);
    assert_near(straight.simulation.load_factors()[0], 1.0 / 1.1517, 4e-3);
    let bent = Run::new(&(column + &pushed(load).replace("0, 0]", "0, 't']"))).until(1.0);
    assert_eq!(bent.warnings, Vec::<String>::new());
    assert_near(bent.value("tip.z"), 0.5932, 0.015);
}

#[test]
fn gravity_gives_pendulums_and_rocking_bodies_their_frequencies() {
    let bob = |name: &str, z: f64| {
        format!("{{ name = '{name}', mass = 2, shape = {{ type = 'sphere', radius = 0.1 }}, position = [0, 0, {z}] }}")
    };
    let hung = |joints: &str, bodies: &str, count: usize| {
        Run::new(&format!("gravity = [0, 0, -10]\n{}rigid = [{bodies}]\njoint = [{joints}]", loaded("modal", count)))
            .try_finish()
            .unwrap()
    };
    let hinge = "{ name = 'pin', type = 'revolute', bodies = ['world', 'a'], at = [0, 0, 0], axis = [0, 1, 0] }";
    let single = hung(hinge, &bob("a", -1.0), 3);
    assert_near(single.simulation.frequencies()[0], (10.0 / 1.004_f64).sqrt() / TAU, 1e-5);
    assert_says(&single.warnings.concat(), &["only 1 of the 3 frequencies"]);
    let upright = hung(hinge, &bob("a", 1.0), 1);
    assert_near(upright.simulation.frequencies()[0], -(10.0 / 1.004_f64).sqrt() / TAU, 1e-5);
    assert_says(&upright.warnings[0], &["unstable", "`a`"]);
    // Two point masses on ropes swing at ω² = (2 ∓ √2) g/l, both ways, and spin freely.
    let ropes =
        "{ name = 'upper', type = 'distance', bodies = ['world', 'a'], at = [0, 0, 0], second_at = [0, 0, -1] },
        { name = 'lower', type = 'distance', bodies = ['a', 'b'], at = [0, 0, -1], second_at = [0, 0, -2] }";
    let double = hung(ropes, &format!("{}, {}", bob("a", -1.0), bob("b", -2.0)), 10);
    let (spins, swings) = double.simulation.frequencies().split_at(6);
    assert_eq!((spins, swings.len()), (&[0.0; 6][..], 4));
    swings
        .iter()
        .zip([-1.0, -1.0, 1.0, 1.0])
        .for_each(|(&value, sign)| assert_near(value, (10.0 * (2.0 + sign * 2_f64.sqrt())).sqrt() / TAU, 1e-5));
    // A ball with its centre of mass e below its middle rolls at ω² = m g e/(I + m (r − e)²), and on ice at m g e/I.
    for (friction, zeros, inertia) in [(0.5, 1, 0.01 + 2.0 * 0.07 * 0.07), (0.0, 3, 0.01)] {
        let run = run(&format!(
            "gravity = [0, 0, -10]\ncontact.friction = {friction}\n{}rigid = [{FLOOR}, {{ name = 'ball', mass = 2, inertia = [0.01, 0.01, 0.01, 0, 0, 0], \
             centre_of_mass = [0, 0, -0.03], shape = {{ type = 'sphere', radius = 0.1 }}, position = [0, 0, 0.1] }}]",
            loaded("modal", zeros + 2)
        ));
        assert_eq!(run.simulation.frequencies()[zeros - 1], 0.0);
        assert_near(run.simulation.frequencies()[zeros], (0.6_f64 / inertia).sqrt() / TAU, 1e-5);
    }
}

#[test]
fn a_rigid_link_on_a_torsion_spring_buckles_at_its_stiffness_over_its_length() {
    let run = run(&format!(
        "{}rigid = [{{ name = 'link', mass = 1, shape = {{ type = 'box', size = [0.1, 0.1, 2] }}, position = [0, 0, 1] }}]
        joint = [{{ name = 'foot', type = 'revolute', bodies = ['world', 'link'], at = [0, 0, 0], axis = [1, 0, 0], spring = {{ stiffness = 300 }} }}]
        load = [{{ body = 'link', at = [0, 0, 2], force = [0, 0, -10] }}]",
        loaded("buckling", 1)
    ));
    assert_near(run.simulation.load_factors()[0], 15.0, 1e-5);
}

#[test]
fn a_heavy_tip_on_a_beam_and_a_ball_on_a_ball() {
    let run = run(&format!(
        "{}{}rigid = [{{ name = 'tip', mass = 100, shape = {{ type = 'sphere', radius = 0.001 }}, position = [1, 0, 0] }}]
        joint = [{{ name = 'weld', type = 'fixed', bodies = ['beam', 'tip'], at = [1, 0, 0], region = {TIP} }}]",
        modal(1), cantilever([0.02; 2], 24)
    ));
    assert_near(
        run.simulation.frequencies()[0],
        (3.0 * RIGIDITY / (100.0 + 33.0 / 140.0 * LINE_MASS)).sqrt() / TAU,
        2e-3,
    );
    // It rolls off at the rate √(5g/7(R + r)).
    let top = Run::new(&format!(
        "gravity = [0, 0, -10]\ncontact.friction = 0.5\n{}rigid = [{{ name = 'dome', fixed = true, shape = {{ type = 'sphere', radius = 0.4 }} }},
            {{ name = 'ball', mass = 1, shape = {{ type = 'sphere', radius = 0.1 }}, position = [0, 0, 0.5] }}]",
        loaded("modal", 1)
    ));
    assert_near(top.try_finish().unwrap().simulation.frequencies()[0], -(50.0_f64 / 3.5).sqrt() / TAU, 1e-5);
}

#[test]
fn a_rigid_body_that_is_held_apart_from_a_solid_adds_no_mode() {
    let alone = format!("stage = [{{ type = 'modal', modes = 8 }}]\n{}", cantilever([0.03, 0.02], 6));
    let expected = run(&alone).simulation.frequencies().to_vec();
    for mass in [1e-4, 1e4] {
        let beside = run(&format!(
            "{alone}rigid = [{{ name = 'ball', mass = {mass}, shape = {{ type = 'sphere', radius = 0.1 }}, position = [0, 0, 1] }}]
            joint = [{{ name = 'latch', type = 'fixed', bodies = ['world', 'ball'], at = [0, 0, 1] }}]"
        ));
        assert_eq!(beside.simulation.frequencies().len(), 8);
        beside
            .simulation
            .frequencies()
            .iter()
            .zip(&expected)
            .for_each(|(found, alone)| assert_near(*found, *alone, 1e-6));
    }
}

#[test]
fn a_free_ring_under_pressure_keeps_its_rigid_modes_apart() {
    let ring = |kind: &str, count: usize, pressure: f64| {
        run(&format!(
            "{STEEL}{}load = [{{ body = 'ring', pressure = '{pressure} * t' }}]
            shell = [{{ name = 'ring', material = 'steel', thickness = 0.005, mesh = {{ cylinder = [0.5, 0.02], cells = [64, 1] }} }}]",
            loaded(kind, count)
        ))
    };
    // p = 3EI/R³ for each unit of width
    let critical = 3.0 * 2e11 * 0.005_f64.powi(3) / 12.0 / 0.125;
    assert_near(ring("buckling", 1, 1e3).simulation.load_factors()[0], critical / 1e3, 0.01);
    // ω² = (36/5) EI/(ρAR⁴) (1 − p/p_c)
    let inflated = ring("modal", 7, -critical).simulation.frequencies().to_vec();
    assert_near(inflated[6], (7.2 * 2e11 * 0.005_f64.powi(2) / 12.0 / 7850.0 / 0.0625 * 2.0).sqrt() / TAU, 0.01);
    assert!(inflated[..6].iter().all(|rigid| rigid.abs() < 1e-2 * inflated[6]), "{inflated:?}");
}

fn rod(name: &str, from: f64) -> String {
    let line = format!("points = [[{from}, 0, 0], [{}, 0, 0]], elements = 40", from + 1.0);
    format!("{{ name = '{name}', material = 'steel', {line}, section = {{ type = 'circle', radius = 0.01 }} }}")
}

#[test]
fn a_free_column_turns_under_any_load_and_bends_under_eulers() {
    let column = Run::new(&format!(
        "{STEEL}{}beam = [{}]
        load = [{{ body = 'a', at = [0, 0, 0], force = ['1e3 * t', 0, 0] }}, {{ body = 'a', at = [1, 0, 0], force = ['-1e3 * t', 0, 0] }}]",
        loaded("buckling", 3),
        rod("a", 0.0)
    ));
    let factors = column.try_finish().unwrap().simulation.load_factors().to_vec();
    assert_eq!(factors[..2], [0.0; 2]);
    assert_near(factors[2], PI.powi(3) * 2e11 * 1e-8 / 4.0 / 1e3, 2e-3);
}

#[test]
fn two_free_rods_on_a_hinge_have_seven_rigid_modes() {
    let pair = run(&format!(
        "{STEEL}stage = [{{ type = 'modal', modes = 8 }}]\nbeam = [{}, {}]
        joint = [{{ name = 'hinge', type = 'revolute', bodies = ['a', 'b'], at = [1, 0, 0], axis = [0, 0, 1] }}]",
        rod("a", 0.0),
        rod("b", 1.0)
    ));
    assert_eq!(pair.simulation.frequencies()[..7], [0.0; 7]);
    // Across the hinge it is one free rod.
    assert_near(pair.simulation.frequencies()[7], 22.373 / 4.0 * 0.005 * (2e11_f64 / 7850.0).sqrt() / TAU, 2e-3);
}

#[test]
fn a_rope_on_a_pin_spins_freely_and_swings_as_a_chain() {
    let rope = run(&format!(
        "gravity = [0, 0, -9.81]\nmaterials.nylon = {{ density = 1100, young = 1e9, poisson = 0.3 }}\n{}
        beam = [{{ name = 'rope', material = 'nylon', points = [[0, 0, 0], [0, 0, -5]], elements = 10, section = {{ type = 'circle', radius = 1e-3 }} }}]
        support = [{{ name = 'pin', body = 'rope', region = 'start' }}]",
        loaded("modal", 2)
    ));
    assert_eq!(rope.simulation.frequencies()[0], 0.0);
    // The first zero of J₀
    assert_near(rope.simulation.frequencies()[1], 2.4048 / 2.0 * (9.81_f64 / 5.0).sqrt() / TAU, 2e-3);
}

#[test]
fn a_free_ball_beside_a_free_rod_adds_only_zeros() {
    let ball = "rigid = [{ name = 'ball', mass = 1, shape = { type = 'sphere', radius = 0.1 }, position = [0, 0, 1] }]";
    let both = run(&format!("{STEEL}stage = [{{ type = 'modal', modes = 16 }}]\nbeam = [{}]\n{ball}", rod("a", 0.0)));
    assert_eq!(both.simulation.frequencies()[..12], [0.0; 12]);
    let exact = 22.373 * 0.005 * (2e11_f64 / 7850.0).sqrt() / TAU;
    assert_near(both.simulation.frequencies()[12], exact, 2e-3);
    // So few elements leave no mode near the free motions.
    let coarse = rod("a", 0.0).replace("40", "3");
    let coarse = run(&format!("{STEEL}stage = [{{ type = 'modal', modes = 16 }}]\nbeam = [{coarse}]\n{ball}"));
    assert_near(coarse.simulation.frequencies()[12], exact, 0.06);
}

#[test]
fn a_spinning_blade_flaps_and_lags_as_wright_says() {
    // At Ω = 5 √(EI/ρAL⁴) it flaps at 6.4495 of that unit (Wright et al., 1982), and lags at the root of the squares' difference.
    let unit = 0.001 * (2e11_f64 / 7850.0).sqrt();
    let run = run(&format!(
        "stage = [{{ type = 'dynamic', end = 0.4, step = 0.01 }}, {{ type = 'modal', modes = 2 }}]
        materials.damped = {{ density = 7850, young = 2e11, poisson = 0.3, damping = {{ stiffness = 1e-2 }} }}
        beam = [{{ name = 'blade', material = 'damped', points = [[0, 0, 0], [1, 0, 0]], elements = 16, \
         section = {{ type = 'circle', radius = 0.002 }} }}]
        joint = [{{ name = 'hub', type = 'revolute', bodies = ['world', 'blade'], at = [0, 0, 0], axis = [0, 0, 1], \
         initial = {{ velocity = {0} }}, drive = {{ velocity = {0} }} }}]",
        5.0 * unit
    ));
    assert_near(run.simulation.frequencies()[0], (6.4495_f64.powi(2) - 25.0).sqrt() * unit / TAU, 5e-3);
    assert_near(run.simulation.frequencies()[1], 6.4495 * unit / TAU, 5e-3);
}

#[test]
fn a_sleeping_top_whirls_if_it_spins_fast_enough_and_falls_if_not() {
    // About the pivot A = 1.1 and C = 0.15, and m g l = 10. It whirls at (Cn ± √(C²n² − 4A m g l))/2A, less n in its own axes.
    let top = |spin: f64| {
        let run = Run::new(&format!(
            "gravity = [0, 0, -10]\nstage = [{{ type = 'dynamic', end = 0.01, step = 0.01 }}, {{ type = 'modal', modes = 3 }}]
            rigid = [{{ name = 'top', mass = 1, inertia = [0.1, 0.1, 0.15, 0, 0, 0], position = [0, 0, 1], \
             angular_velocity = [0, 0, {spin}] }}]
            joint = [{{ name = 'tip', type = 'spherical', bodies = ['world', 'top'], at = [0, 0, 0] }}]"
        ));
        run.try_finish().unwrap()
    };
    let (fast, root) = (top(100.0), (225.0_f64 - 44.0).sqrt());
    assert_eq!(fast.simulation.frequencies()[0], 0.0);
    assert_near(fast.simulation.frequencies()[1], (100.0 - (15.0 + root) / 2.2) / TAU, 1e-3);
    assert_near(fast.simulation.frequencies()[2], (100.0 - (15.0 - root) / 2.2) / TAU, 1e-3);
    assert_near(top(20.0).simulation.frequencies()[0], -(44.0_f64 - 9.0).sqrt() / 2.2 / TAU, 1e-3);
}

#[test]
fn joined_bodies_that_spin_apart_have_no_modes() {
    let deck = "stage = [{ type = 'dynamic', end = 1, step = 1 }, { type = 'modal', modes = 3 }]
        rigid = [{ name = 'frame', mass = 1, inertia = [1, 1, 1, 0, 0, 0] },
          { name = 'wheel', mass = 1, inertia = [1, 1, 2, 0, 0, 0], angular_velocity = [0, 0, 50] }]
        joint = [{ name = 'axle', type = 'revolute', bodies = ['frame', 'wheel'], at = [0, 0, 0], axis = [0, 0, 1] }]";
    assert!(failure(deck).contains("spin at different rates"));
}

#[test]
fn a_conical_pendulum_nods_at_its_own_rate_beside_a_flywheel() {
    // About the pivot A = 4 and C = 0.05. It circles at Ω² = m g l/((A − C) cos θ), and nods at Ω √(sin² θ + (2 − C/A)² cos² θ).
    let (spin, [sine, cosine]) = ((120.0_f64 / 3.95).sqrt(), [0.75_f64.sqrt(), 0.5]);
    let run = run(&format!(
        "gravity = [0, 0, -10]\nstage = [{{ type = 'dynamic', end = 0.01, step = 0.001 }}, {{ type = 'modal', modes = 4 }}]
        rigid = [{{ name = 'rod', mass = 12, inertia = [1, 1, 0.05, 0, 0, 0], position = [{0}, 0, {1}], \
         rotation = {{ axis = [0, 1, 0], degrees = -60 }}, velocity = [0, {2}, 0], angular_velocity = [0, 0, {spin}] }},
          {{ name = 'wheel', mass = 1, inertia = [1, 1, 2, 0, 0, 0], position = [9, 0, 0], angular_velocity = [0, 0, 1000] }}]
        joint = [{{ name = 'top', type = 'spherical', bodies = ['world', 'rod'], at = [0, 0, 0] }},
          {{ name = 'axle', type = 'revolute', bodies = ['world', 'wheel'], at = [9, 0, 0], axis = [0, 0, 1] }}]",
        sine / 2.0,
        -cosine / 2.0,
        spin * sine / 2.0
    ));
    assert_eq!(run.simulation.frequencies()[..3], [0.0; 3]);
    assert_near(run.simulation.frequencies()[3], spin * sine.hypot(1.9875 * cosine) / TAU, 1e-3);
}

fn on_its_start(clamped: bool, force: f64, stages: &str) -> Run {
    let deck = format!(
        "{STEEL}{stages}beam = [{}]\nsupport = [{{ name = 's', body = 'a', region = 'start', clamped = {clamped} }}]
        load = [{{ body = 'a', region = 'end', force = [-{force}, 0, -1] }}]",
        rod("a", 0.0)
    );
    Run::new(&deck).try_finish().unwrap()
}

#[test]
fn a_column_whose_clamp_was_forgotten_is_said_to_swing_round() {
    let warnings = on_its_start(false, 100.0, "stage = [{ type = 'static', end = 1 }]\n").warnings.concat();
    assert_says(&warnings, &["`a` is not held where it starts, and turns by 179°", "`clamped = true`"]);
}

#[test]
fn load_factors_come_with_a_warning_once_the_column_has_buckled() {
    let euler = PI.powi(3) * 2e11 * 1e-8 / 16.0;
    let straight = on_its_start(true, 0.9 * euler, &loaded("buckling", 1));
    assert_near(straight.simulation.load_factors()[0], 1.0 / 0.9, 2e-3);
    assert!(straight.warnings.is_empty());
    for load in [1.02, 2.0] {
        let bent = on_its_start(true, load * euler, &loaded("buckling", 1));
        assert_says(&bent.warnings.concat(), &["`a` is deformed by", "may have buckled already"]);
    }
}

#[test]
fn a_first_stage_takes_no_stiffness_from_a_pressure_whose_stress_it_lacks() {
    for pressure in [1e7, -1e7] {
        let load = format!("load = [{{ body = 'beam', region = {TIP}, pressure = {pressure} }}]\n");
        assert_near(
            run(&(modal(1) + &cantilever([0.02; 2], 24) + &load)).simulation.frequencies()[0],
            bending(1.875_104),
            2e-3,
        );
    }
}
