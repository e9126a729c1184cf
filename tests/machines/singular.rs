//! Loaded four-bars that are driven through the position in which they lie flat.

use crate::assert_within;
use crate::deck::*;
use faer::c64 as Point;
use std::f64::consts::TAU;

const GRAVITY: Point = Point::new(3.0, -9.81);

/// The lengths of crank, coupler and rocker, on a base of one. Each link has a mass of one.
struct FourBar([f64; 3]);

impl FourBar {
    /// On the branch that goes smoothly through the crank's `angle` zero.
    fn hinges(&self, angle: f64) -> [Point; 4] {
        let [crank, coupler, rocker] = self.0;
        let pin = Point::from_polar(crank, angle);
        let (diagonal, turn) = (1.0 - pin).to_polar();
        // By the half-angle formula, which keeps its digits in a flat triangle.
        let excess = 4.0 * crank * (angle / 2.0).sin().powi(2) / (diagonal + 1.0 - crank);
        let opening = 2.0 * (excess * (diagonal + rocker + coupler) / (4.0 * diagonal * rocker)).sqrt().asin();
        [0.0.into(), pin, 1.0 + Point::from_polar(rocker, turn + opening.copysign(angle)), 1.0.into()]
    }

    fn energy(&self, angle: f64, speed: f64) -> f64 {
        let [before, now, after] = [-1e-5, 0.0, 1e-5].map(|offset| self.hinges(angle + offset));
        let velocity = |hinge: usize| (after[hinge] - before[hinge]) * (speed / 2e-5);
        let of_link = |link: usize| {
            let (length, [first, second]) = (self.0[link], [link, link + 1].map(velocity));
            let turning = (length * length + 1e-4) / 24.0 * (second - first).norm_sqr() / (length * length);
            (first + second).norm_sqr() / 8.0 + turning - (GRAVITY.conj() * (now[link] + now[link + 1])).re / 2.0
        };
        (0..3).map(of_link).sum()
    }

    /// The links lie in planes apart, as real ones must.
    fn deck(&self, angle: f64, speed: f64, time: &str) -> String {
        let hinges = self.hinges(angle);
        let link = |link: usize| {
            let (middle, turn) = ((hinges[link] + hinges[link + 1]) / 2.0, (hinges[link + 1] - hinges[link]).arg());
            format!(
                "{{ name = 'b{link}', mass = 1, shape = {{ type = 'box', size = [{}, 0.01, 0.01] }}, position = {:?}, \
                 rotation = {{ axis = [0, 0, 1], degrees = {:?} }} }}",
                self.0[link],
                [middle.re, middle.im, 0.1 * link as f64],
                turn.to_degrees()
            )
        };
        let joint = |at: usize| {
            let bodies = [["world", "b0"], ["b0", "b1"], ["b1", "b2"], ["world", "b2"]][at];
            let drive = if at == 0 { format!(", drive = {{ velocity = {speed} }}") } else { String::new() };
            let point = [hinges[at].re, hinges[at].im, 0.0];
            format!(
                "{{ name = 'j{at}', type = 'revolute', bodies = {bodies:?}, at = {point:?}, axis = [0, 0, 1]{drive} }}"
            )
        };
        format!(
            "gravity = [{}, {}, 0]\ntime = {{ {time} }}\nrigid = [{}]\njoint = [{}]
            probe = [{{ name = 'motor', joint = 'j0' }}, {{ name = 'rocker', joint = 'j3' }}]",
            GRAVITY.re,
            GRAVITY.im,
            [0, 1, 2].map(link).join(", "),
            [0, 1, 2, 3].map(joint).join(", ")
        )
    }
}

#[test]
fn a_loaded_four_bar_keeps_its_branch_and_its_effort_through_its_flat_position() {
    for bar in [FourBar([0.3, 1.0, 0.3]), FourBar([0.3, 1.2, 0.5])] {
        for (speed, step) in [(TAU, 0.01), (TAU, 0.05), (0.31, 0.01), (0.31, 0.1), (TAU, 1e-4), (0.1, 1e-3)] {
            for (offset, theta) in
                [0.0, 1e-6, 1e-4, -4e-4, -2e-3].into_iter().flat_map(|at| [(at, ""), (at, ", theta = 0.5")])
            {
                // One row is at that offset from the flat position.
                let (turn, rocker) = (speed * step, |angle: f64| (bar.hinges(angle)[2] - 1.0).arg());
                let before = (0.4_f64 / turn).clamp(2.0, 20.0).round();
                let first = offset - before * turn;
                let rows = 2 * before as u32;
                let time = format!("step = {step}, end = {}{theta}", f64::from(rows) * step);
                let mut run = Run::new(&bar.deck(first, speed, &time));
                for row in 1..=rows {
                    run.try_step().unwrap();
                    let angle = first + f64::from(row) * turn;
                    assert_within(run.value("rocker.q"), rocker(angle) - rocker(first), 1e-5);
                    // The first row has the impulse of the start. The efforts are about 6.
                    let effort = (bar.energy(angle, speed) - bar.energy(angle - turn, speed)) / turn;
                    assert!(
                        row == 1 || (run.value("motor.effort") - effort).abs() < 0.06,
                        "{time}, {offset}, row {row}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_free_parallelogram_on_a_moving_base_dissipates_nothing() {
    let (cosine, sine) = (1.0_f64.cos(), 1.0_f64.sin());
    let body = |name: &str, mass: f64, x: f64, z: f64| {
        format!(
            "{{ name = '{name}', mass = {mass}, inertia = [0.1, 0.1, 0.1, 0, 0, 0], position = {:?} }}",
            [x, 0.0, z]
        )
    };
    let hinge = |bodies: [&str; 2], x: f64, z: f64| {
        let name = bodies.concat();
        format!(
            "{{ name = '{name}', type = 'revolute', bodies = {bodies:?}, at = {:?}, axis = [0, 1, 0] }}",
            [x, 0.0, z]
        )
    };
    let bodies = [
        body("base", 10.0, 0.0, 0.0),
        body("a", 1.0, cosine / 2.0, sine / 2.0),
        body("b", 1.0, 2.0 + cosine / 2.0, sine / 2.0),
        body("top", 2.0, 1.0 + cosine, sine),
    ];
    let hinges = [
        hinge(["base", "a"], 0.0, 0.0),
        hinge(["base", "b"], 2.0, 0.0),
        hinge(["a", "top"], cosine, sine),
        hinge(["b", "top"], 2.0 + cosine, sine),
    ];
    let swing = |step: f64| {
        let run = run(&format!(
            "gravity = [0, 0, -9.81]\ntime = {{ step = {step}, end = 2 }}\nrigid = [{}]
            joint = [{}, {{ name = 'path', type = 'trajectory', bodies = ['world', 'base'], at = [0, 0, 0], \
              displacement = ['0.1 * (1 - cos(5 * t))', 0, 0], rotation = [0, '0.2 * (1 - cos(2 * t))', 't * t / 3'] }}]
            probe = [{{ name = 'a', joint = 'basea' }}, {{ name = 'b', joint = 'baseb' }}]",
            bodies.join(", "),
            hinges.join(", ")
        ));
        // Its kinetic energy reaches about 60.
        assert_within(run.value("dissipated"), 0.0, 1e-3 * 60.0);
        assert_within(run.value("a.q"), run.value("b.q"), 1e-6);
        run.value("a.q")
    };
    let resolved = swing(0.01);
    [0.5, 0.2, 0.1, 0.05].into_iter().for_each(|step| assert_within(swing(step), resolved, 0.01));
}

#[test]
fn a_slider_crank_that_friction_locks_is_not_forced_through() {
    // With equal links, the slider's guide bears a force that grows without bound as it passes the crank's axle.
    let (x, z) = (1.0_f64.cos(), 1.0_f64.sin());
    let body = |name: &str, at: [f64; 3]| {
        format!("{{ name = '{name}', mass = 1, inertia = [0.08, 0.08, 0.08, 0, 0, 0], position = {at:?} }}")
    };
    let joint = |bodies: [&str; 2], at: [f64; 3], keys: &str| {
        format!("{{ name = '{}', bodies = {bodies:?}, at = {at:?}, {keys} }}", bodies.concat())
    };
    let (hinge, end) = ("type = 'revolute', axis = [0, 1, 0]", [2.0 * x, 0.0, 0.0]);
    let bodies = [body("crank", [x / 2.0, 0.0, z / 2.0]), body("rod", [1.5 * x, 0.0, z / 2.0]), body("slider", end)];
    let joints = [
        joint(["world", "crank"], [0.0; 3], &format!("{hinge}, drive = {{ velocity = -5 }}")),
        joint(["crank", "rod"], [x, 0.0, z], hinge),
        joint(["rod", "slider"], end, hinge),
        joint(["world", "slider"], end, "type = 'prismatic', axis = [1, 0, 0], bearing = { friction = 0.1 }"),
    ];
    let (bodies, joints) = (bodies.join(", "), joints.join(", "));
    let message = failure(&format!(
        "gravity = [0, 0, -9.81]\ntime = {{ step = 0.1, end = 0.3 }}\nrigid = [{bodies}]\njoint = [{joints}]"
    ));
    assert!(message.contains("no motion satisfies") || message.contains("did not converge"), "{message}");
}

#[test]
fn a_chain_that_is_all_but_taut_keeps_its_energy() {
    for (links, slope) in [(3_u32, -1e-3), (6, 2e-3), (6, -1e-3)] {
        // A V, or an arch, of links of 0.1.
        let pin = |at: u32| [0.1 * f64::from(at), 0.0, -0.1 * slope * f64::from(at.min(links - at))];
        let name = |at: u32| if at == 0 || at > links { "world".into() } else { format!("link{at}") };
        let link = |at: u32| {
            let middle = [0, 1, 2].map(|axis| (pin(at - 1)[axis] + pin(at)[axis]) / 2.0);
            format!(
                "{{ name = '{}', mass = 0.1, inertia = [1e-5, 8e-5, 8e-5, 0, 0, 0], position = {middle:?} }}",
                name(at)
            )
        };
        let joint = |at: u32| {
            format!(
                "{{ name = 'pin{at}', type = 'spherical', bodies = {:?}, at = {:?} }}",
                [name(at), name(at + 1)],
                pin(at)
            )
        };
        let mut run = Run::new(&format!(
            "gravity = [0, 0, -9.81]\ntime = {{ step = 0.01, end = 0.1 }}\nrigid = [{}]\njoint = [{}]",
            Vec::from_iter((1..=links).map(link)).join(", "),
            Vec::from_iter((0..=links).map(joint)).join(", ")
        ));
        let first = run.value("energy");
        run = run.try_finish().unwrap();
        assert_near(run.value("energy"), first, 0.02);
    }
}

#[test]
fn a_free_parallelogram_keeps_its_energy_through_its_flat_position() {
    for offset in [0.0, 2e-4, -4e-4] {
        let deck = FourBar([0.3, 1.0, 0.3]).deck(offset - 0.02, 5.0, "step = 2e-4, end = 8e-3, theta = 0.5");
        let mut run = Run::new(&deck.replace("drive =", "initial ="));
        let (first, kinetic) = (run.value("energy"), run.value("kinetic"));
        run = run.try_finish().unwrap();
        assert_within(run.value("energy"), first, 2e-6 * kinetic);
    }
}
