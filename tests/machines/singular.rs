//! Loaded four-bars that are driven through the position in which they lie flat.

use crate::assert_within;
use crate::deck::*;
use faer::c64 as Point;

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
        for (speed, step) in [(6.28, 0.01), (6.28, 0.05), (0.31, 0.01), (0.31, 0.1), (6.28, 1e-4), (0.1, 1e-3)] {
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
