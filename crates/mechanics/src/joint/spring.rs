//! Springs and dampers whose forces are tables, and Newton's method on them.
//!
//! At θ = ½ a spring acts with its mean force over the way that it goes, which keeps energy across the corners of its table
//! (a discrete gradient: Gonzalez, 1996). The scheme's further weight goes to the force at the end, which is a damping
//! ν k Δg with the stiffness k of that way. Of the last step's, it leaves out ν √(k k⁻) Δg⁻. With s = √k Δg its work is then
//! ν (s − s⁻) s, as for a linear spring, so it never hands back more than it has taken.

use super::equations::{Elasticity, Equation, Role};
use super::{ConstraintSet, JointState};
use crate::constants::LOOSEST;
use flexcone_cone::Set;

/// Straight lines through two points or more, of which the first and the last go on without end.
#[derive(Debug)]
pub struct Characteristic(Vec<[f64; 2]>);

impl Characteristic {
    /// The points rise in their first part.
    pub fn new(points: Vec<[f64; 2]>) -> Self {
        Self(points)
    }

    pub fn linear(slope: f64) -> Self {
        Self(vec![[0.0; 2], [1.0, slope]])
    }

    fn piece(&self, x: f64) -> usize {
        self.0.partition_point(|point| point[0] <= x).clamp(1, self.0.len() - 1) - 1
    }

    fn slope_of(&self, piece: usize) -> f64 {
        let [[a, first], [b, last]] = [self.0[piece], self.0[piece + 1]];
        (last - first) / (b - a)
    }

    pub fn slope(&self, x: f64) -> f64 {
        self.slope_of(self.piece(x))
    }

    pub fn steepest(&self) -> f64 {
        (0..self.0.len() - 1).map(|piece| self.slope_of(piece).abs()).fold(0.0, f64::max)
    }

    pub fn at(&self, x: f64) -> f64 {
        // From the nearer point, so that small values keep their digits.
        let piece = self.piece(x);
        let [from, value] = self.0[piece + usize::from(self.0[piece + 1][0] - x < x - self.0[piece][0])];
        value + self.slope_of(piece) * (x - from)
    }

    /// Between two places.
    pub fn mean(&self, [a, b]: [f64; 2]) -> f64 {
        let (low, high) = (a.min(b), a.max(b));
        let corners = &self.0[self.piece(low) + 1..self.piece(high) + 1];
        if corners.is_empty() {
            return self.at((a + b) / 2.0);
        }
        let ends = || corners.iter().map(|point| point[0]);
        let pieces = [low].into_iter().chain(ends()).zip(ends().chain([high]));
        pieces.map(|(from, to)| self.at((from + to) / 2.0) * (to - from)).sum::<f64>() / (high - low)
    }

    /// The largest slope between two places.
    pub fn stiffest(&self, [a, b]: [f64; 2]) -> f64 {
        (self.piece(a.min(b))..=self.piece(a.max(b))).map(|piece| self.slope_of(piece)).fold(0.0, f64::max)
    }

    /// How far it gets from the straight line between two places.
    pub fn departure(&self, [a, b]: [f64; 2]) -> f64 {
        let corners = &self.0[self.piece(a.min(b)) + 1..self.piece(a.max(b)) + 1];
        let line = |x: f64| self.at(a) + (self.at(b) - self.at(a)) * (x - a) / (b - a);
        corners.iter().map(|&[x, value]| (value - line(x)).abs()).fold(0.0, f64::max)
    }

    /// The k with which the force at the end of a `change` exceeds its mean by k `change`/2.
    fn stiffness(&self, start: f64, change: f64) -> f64 {
        let end = start + change;
        match self.piece(start) == self.piece(end) {
            true => self.slope(end),
            false => 2.0 * (self.at(end) - self.mean([start, end])) / change,
        }
    }
}

/// The forces with which it resists its extension from rest, and its rate.
#[derive(Debug)]
pub struct TabulatedSpring {
    pub elastic: Characteristic,
    pub viscous: Characteristic,
}

/// The force of such a spring in one sub-step, as a straight line in Δg.
#[derive(Clone)]
pub(super) struct Linearized {
    /// The extension at the start, the weight of the force at the end, k⁻, and ν s⁻.
    start: f64,
    late: f64,
    earlier: f64,
    expected: f64,
    /// The Δg that it is taken at, with the force and its slope there.
    at: f64,
    force: f64,
    slope: f64,
    /// The last move of that place, and the longest that the next may be.
    moved: f64,
    reach: f64,
}

impl Linearized {
    /// With its slope.
    fn force(&self, TabulatedSpring { elastic, viscous }: &TabulatedSpring, change: f64, h: f64) -> [f64; 2] {
        let end = self.start + change;
        let (mean, last, slope) = (elastic.mean([self.start, end]), elastic.at(end), elastic.slope(end));
        let stiffness = elastic.stiffness(self.start, change);
        let root = stiffness.max(0.0).sqrt();
        let of_root = if root > 0.0 && slope != stiffness { (slope - stiffness) / (change * root) } else { 0.0 };
        let blend = |mean: f64, last: f64| mean + self.late * (last - mean);
        [
            blend(mean, last) - self.expected * root + viscous.at(change / h),
            blend(stiffness / 2.0, slope) - self.expected * of_root + viscous.slope(change / h) / h,
        ]
    }

    /// Makes its row as firm as the least stiffness of this step and the last, for the velocities at the end. A rate that
    /// a corner has just changed is no vibration, and holding it to the step's mean would create energy.
    pub fn filter(&self, TabulatedSpring { elastic, viscous }: &TabulatedSpring, h: f64, equation: &mut Equation) {
        let least = self.earlier.min(elastic.stiffness(self.start, self.at)).min(elastic.slope(self.start + self.at));
        let damping = viscous.slope(self.at / h) / h;
        let slope = (1.0 + self.late) / 2.0 * least + damping;
        if slope > 0.0 && equation.set == Set::Bilateral {
            (equation.compliance.x, equation.viscous) = ((h * h * slope).recip(), (damping / slope).clamp(0.0, 1.0));
        } else {
            equation.set = Set::Cylinder { low: 0.0, high: 0.0, radius: 0.0 };
        }
    }

    /// A force that does not rise is taken as it is, by a row whose bounds leave it no other.
    fn pose(&mut self, tables: &TabulatedSpring, h: f64, equation: &mut Equation) {
        let [force, slope] = self.force(tables, self.at, h);
        (self.force, self.slope) = (force, slope.max(0.0));
        equation.viscous =
            if slope > 0.0 { (tables.viscous.slope(self.at / h) / (h * slope)).clamp(0.0, 1.0) } else { 0.0 };
        (equation.set, equation.compliance.x, equation.wanted.x) = match slope > 0.0 {
            true => (Set::Bilateral, (h * h * slope).recip(), self.at - force / slope),
            false => (Set::Cylinder { low: -force * h, high: -force * h, radius: 0.0 }, 0.0, 0.0),
        };
    }
}

impl ConstraintSet<'_> {
    /// At the rates of the last step.
    pub(super) fn linearize_springs(&mut self, joint_state: &JointState) {
        let h = self.h;
        for joint_row in self.joint_rows.iter_mut().filter(|joint_row| joint_row.equation.role == Role::Spring) {
            let index = joint_row.equation.owner;
            let (law, joint, rates) =
                (&self.mechanism.joints[index].law, &self.joints[index], &joint_state.rates[index]);
            let Some((tables, coordinate)) = law.tables.as_ref().zip(law.kind.coordinate()) else { continue };
            let Elasticity { reach, foresight, .. } = joint.elasticity(rates, h).1;
            let (start, at) = (joint.before[coordinate] - law.spring[2], rates[coordinate] * h);
            let (late, earlier) = (2.0 * reach / h - 1.0, tables.elastic.stiffness(start - at, at));
            let expected = foresight * earlier.max(0.0).sqrt() * at;
            let mut linearized = Linearized {
                start,
                late,
                earlier,
                expected,
                at,
                force: 0.0,
                slope: 0.0,
                moved: 0.0,
                reach: f64::INFINITY,
            };
            linearized.pose(tables, h, &mut joint_row.equation);
            joint_row.linearized = Some(Box::new(linearized));
        }
    }

    /// Takes each anew where the last iteration left it with a wrong force. Returns whether there was any.
    pub(super) fn correct_springs(&mut self) -> bool {
        let (h, mut corrected) = (self.h, false);
        for joint_row in &mut self.joint_rows {
            let Some(line) = &mut joint_row.linearized else { continue };
            let index = joint_row.equation.owner;
            let (law, joint) = (&self.mechanism.joints[index].law, &self.joints[index]);
            let Some((tables, at)) = law.tables.as_ref().zip(law.kind.coordinate()) else { continue };
            let change = joint.after[at] - joint.before[at];
            let ([force, slope], wanted) = (line.force(tables, change, h), change - line.at);
            let allowed = LOOSEST * force.abs() + slope.abs().max(line.slope) * joint.allowance[at];
            if (force - line.force - line.slope * wanted).abs() > allowed {
                // Newton's method would jump to and fro across a steep piece. Each turn back halves its reach, as in bisection.
                if wanted * line.moved < 0.0 {
                    line.reach = line.moved.abs() / 2.0;
                }
                let moved = wanted.clamp(-line.reach, line.reach);
                line.reach *= if wanted * line.moved > 0.0 { 1.5 } else { 1.0 };
                (line.at, line.moved, corrected) = (line.at + moved, moved, true);
                line.pose(tables, h, &mut joint_row.equation);
            }
        }
        corrected
    }
}
