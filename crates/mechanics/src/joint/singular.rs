//! A closed loop that passes a singular position, as a parallelogram does when it lies flat.
//!
//! There a singular value σ of its rows goes through zero, and two branches of its motion cross. The rows of the start
//! then say little about the end, so the loop is closed by Gauss-Newton steps on the rows of the end. These converge on the
//! nearest branch. Where σ is too small for the rows to bear a load, the impulses act along those of a little further on or back,
//! whose span tends to the same limit. Ratios of σ are taken from det(N + ρ), to which rows that always repeat each other
//! give a constant factor (a test function: Allgower and Georg, 1990).

use super::step::JointStep;
use super::{ConstraintSet, Mechanism, Six};
use crate::Vec3;
use crate::constants::{
    OFF_BRANCH, SINGULAR_APPROACH, SINGULAR_GAIN, SINGULAR_OFFSET, SLOWEST_LOOP_RATE, SLOWEST_RATE,
};
use flexcone_cone::{Dependencies, Error};
use nalgebra::Matrix6;

/// Those of a joint's two sides.
type Jacobians = [Matrix6<f64>; 2];

/// A loop near a singular position, during one sub-step.
#[derive(Clone, Copy)]
pub(super) struct Passage {
    /// ln σ at the start, but for a constant, and its latest change to the end.
    start: f64,
    change: f64,
    /// The largest angle through which one of its bodies turns.
    turn: f64,
    /// The last two Gauss-Newton steps over their allowance, the latest last.
    steps: [f64; 2],
}

impl Passage {
    /// Whether a further iteration would bring it nearer to its branch. Rounding, over σ, sets a floor.
    pub fn is_closing(&self) -> bool {
        self.steps[1] > 1.0 && self.steps[1] < SLOWEST_RATE * self.steps[0]
    }

    /// Whether a long sub-step ends so near the singular position that its first guess cannot tell the branches apart, or
    /// starts so near that its forces are far from their mean. Joints that are not `closed` feign a larger σ.
    pub fn is_too_long(&self, closed: bool) -> bool {
        let shrinking = if closed { -self.change.abs() } else { self.change };
        shrinking < SINGULAR_APPROACH.ln() && self.turn > SINGULAR_OFFSET / 2.0
    }
}

impl ConstraintSet<'_> {
    /// The joints of a loop.
    pub(super) fn members(&self, index: usize) -> Vec<usize> {
        let parts = self.loops[index].iter().flat_map(|&joint_row| &self.joint_rows[joint_row].equation.parts);
        let mut members = Vec::from_iter(parts.map(|part| part.0));
        members.sort_unstable();
        members.dedup();
        members
    }

    /// The rows of a loop once its joints have gone on by a `share` of the motion that they have in `moved`.
    fn ahead(&self, index: usize, moved: &[JointStep], share: f64) -> Result<Dependencies, Error> {
        let jacobians = |joint: usize| jacobians_ahead(self.mechanism, joint, [&self.joints, moved], share);
        self.dependencies_of(index, jacobians)
    }

    /// The Jacobians of a loop's joints a `share` of their motion further on, if it is much further from a singular position so
    /// far on and back, and a branch leads there. None does from a taut chain, whose rows must stay as they are to hold its tension.
    fn displaced(&self, index: usize, moved: &[JointStep], share: f64) -> Result<Vec<(usize, Jacobians)>, Error> {
        let (ahead, behind) = (self.ahead(index, moved, share)?, self.ahead(index, moved, -share)?);
        let (around, members) = (ahead.log_volume().midpoint(behind.log_volume()), self.members(index));
        if around - self.dependencies(index)?.log_volume() < SINGULAR_GAIN.ln() {
            return Ok(Vec::new());
        }
        let frames =
            |joint: usize, share: f64| self.joints[joint].carried_on(&moved[joint], share).map(|placed| placed.frame);
        let at = |joint: usize, share: f64| {
            self.mechanism.joints[joint].law.coordinates(frames(joint, share).each_ref(), &self.joints[joint].after)
        };
        // Going straight opens the joints by the square of the way. On a branch, it takes as little to close them again.
        let opening = |joint: usize| (at(joint, share) + at(joint, -share)) / 2.0 - at(joint, 0.0);
        let closing = ahead.least_motion(&self.rigid(index, |joint_row| joint_row.equation.combine(opening)));
        let way = |&joint: &usize| (frames(joint, share)[1].point - frames(joint, 0.0)[1].point).norm();
        let is_on_branch = longest(&closing) < OFF_BRANCH * members.iter().map(way).fold(0.0, f64::max);
        let members = members.into_iter().filter(|_| is_on_branch);
        Ok(members.map(|joint| (joint, jacobians_ahead(self.mechanism, joint, [&self.joints, moved], share))).collect())
    }

    /// Finds the loops whose σ the latest motion changes by more than the plain iterations can follow.
    /// A loop is looked at again only if it turns much further, as from rest. Returns their joints.
    pub(super) fn find_passages(&mut self) -> Result<Vec<usize>, Error> {
        let mut passing = Vec::new();
        for index in 0..self.loops.len() {
            let members = self.members(index);
            let turn = members.iter().map(|&joint| self.joints[joint].turn()).fold(0.0, f64::max);
            if self.passages[index].is_some() || turn < f64::EPSILON.sqrt().max(2.0 * self.turns[index]) {
                continue;
            }
            self.turns[index] = turn;
            let start = self.dependencies(index)?.log_volume();
            let change = self.ahead(index, &self.joints, (SINGULAR_OFFSET / turn).max(1.0))?.log_volume() - start;
            if change.abs() < SLOWEST_LOOP_RATE.ln_1p() {
                continue;
            }
            for (joint, jacobians) in self.displaced(index, &self.joints, SINGULAR_OFFSET / turn)? {
                self.joints[joint].displace(jacobians, self.h);
            }
            self.passages[index] = Some(Passage { start, change: 0.0, turn, steps: [f64::INFINITY; 2] });
            passing.extend(members);
        }
        Ok(passing)
    }

    /// Takes over the passages of the sub-step that ends where these rows stand. `twists` gives the motion of a joint's
    /// markers, from which the velocities at the end are sought.
    pub(super) fn continue_passages(
        &mut self,
        newton: &Self,
        twists: impl Fn(usize, &JointStep) -> [Six; 2],
    ) -> Result<(), Error> {
        for (index, passage) in newton.passages.iter().enumerate().filter_map(|(index, one)| Some((index, (*one)?))) {
            self.passages[index] = Some(passage);
            for joint in self.members(index) {
                self.joints[joint].latest = twists(joint, &self.joints[joint]);
            }
            // Back, since the next sub-step's are further on. The errors of the two impulses at this instant then cancel.
            for (joint, jacobians) in self.displaced(index, &newton.joints, -SINGULAR_OFFSET / passage.turn)? {
                self.joints[joint].displace(jacobians, self.h);
            }
        }
        Ok(())
    }

    /// Makes a passing loop's rows ask for its latest motion and one Gauss-Newton step. Where σ is all but zero, that is none.
    pub(super) fn aim_at_branch(&mut self, index: usize) -> Result<(), Error> {
        let Some(passage) = self.passages[index] else { return Ok(()) };
        let (joints, members) = (&self.joints, self.members(index));
        let end = self.dependencies_of(index, |joint| joints[joint].final_jacobians(&self.mechanism.joints[joint]))?;
        let latest = |joint: usize| joints[joint].rates(&joints[joint].latest);
        let misses = self.rigid(index, |joint_row| self.offset(joint_row) + joint_row.equation.combine(latest));
        let step = end.least_motion(&misses);
        let each = misses.iter().zip(self.dependencies[index].rates(&step)).zip(end.conflict(&misses));
        for (&joint_row, ((miss, rate), conflict)) in self.loops[index].iter().zip(each) {
            (self.joint_rows[joint_row].waived, self.joint_rows[joint_row].conflict) = (miss - rate, conflict);
        }
        let allowance = members.iter().map(|&joint| self.joints[joint].allowance.x).fold(0.0, f64::max);
        let length = self.h * longest(&step);
        let (change, steps) = (end.log_volume() - passage.start, [passage.steps[1], length / allowance]);
        self.passages[index] = Some(Passage { change, steps, ..passage });
        Ok(())
    }
}

fn jacobians_ahead(mechanism: &Mechanism, joint: usize, [own, moved]: [&[JointStep]; 2], share: f64) -> Jacobians {
    own[joint].jacobians_at(&mechanism.joints[joint], &own[joint].carried_on(&moved[joint], share))
}

fn longest(motion: &[Vec<Vec3>]) -> f64 {
    motion.iter().flatten().map(Vec3::amax).fold(0.0, f64::max)
}
