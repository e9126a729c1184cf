//! Events on a joint's own coordinate within a sub-step: friction or a damper stops it, it gives way, its drive meets or
//! leaves its cap, it passes a corner of a table, or it grazes a limit. Each is judged by the error that it leaves in that coordinate within a step.

use super::constraint_set::JointRow;
use super::equations::{Equation, Role};
use super::{Command, ConstraintSet, Drive, JointState};
use crate::body::CachedState;
use crate::constants::{AT_BOUND, BOUNCING_BEND, COASTING_ERROR, NOTICEABLE_IMPACT, STILLNESS};
use crate::integrator::giving_way;
use crate::signal::Span;
use crate::{StepError, Vec3};
use flexcone_cone::Set;
use std::cell::LazyCell;
use std::f64::consts::PI;

/// The rate of a coordinate in a sub-step.
#[derive(Clone, Copy)]
struct Rate {
    first: f64,
    mean: f64,
}

impl Rate {
    /// Whether it passes this `target`, at a constant acceleration.
    fn passes(self, target: f64) -> bool {
        (self.first - target) * (2.0 * self.mean - self.first - target) <= 0.0
    }

    /// A bound on its error if the force that is asked for at the two `ends` meets or leaves the `cap` in between.
    fn error_at_cap(self, ends: [f64; 2], cap: f64) -> f64 {
        let jump = (ends[0].clamp(-cap, cap) - ends[1].clamp(-cap, cap)).abs();
        if ends.iter().any(|end| end.abs() > cap) { (self.mean - self.first).abs() * jump / cap } else { 0.0 }
    }
}

impl ConstraintSet<'_> {
    /// A body of each joint whose event leaves an error of more than the `accuracy` of its size. The sub-step
    /// before had the length `last`.
    pub fn events<'u>(
        &self,
        drives: &[Option<Drive>],
        start: &JointState,
        (initial, ends): (impl Fn(usize) -> &'u [Vec3], &[CachedState]),
        (span, last): (Span, f64),
        accuracy: f64,
    ) -> Result<Vec<usize>, StepError> {
        let (mechanism, mut errors) = (self.mechanism, Vec::new());
        let change = |joint: usize| self.joints[joint].after - self.joints[joint].before;
        let acting = |(_, joint_row): &(usize, &JointRow)| {
            !matches!(joint_row.equation.role, Role::Position | Role::Rotation | Role::Coupling)
        };
        for (index, joint_row @ JointRow { equation, .. }) in self.joint_rows.iter().enumerate().filter(acting) {
            let (owner, earlier) = (equation.owner, start.forces[equation.slot(mechanism)].x * self.h);
            let rate = Rate { first: self.rates(index, &initial).x, mean: equation.combine(change).x / self.h };
            let of_motion = error(joint_row, drives[owner].as_ref(), rate, earlier, span)?;
            // A drive that has fallen behind its position turns its force as it passes that.
            let is_position = equation.role == Role::Drive
                && drives[owner].as_ref().is_some_and(|drive| drive.command == Command::Position);
            if let Set::Cylinder { high, .. } = equation.set
                && is_position
                && equation.compliance.x == 0.0
                && earlier.abs().max(joint_row.impulse.x.abs()) >= AT_BOUND * high
            {
                let jump = (joint_row.impulse.x - earlier).abs() * self.mobility_of(equation);
                errors.push((owner, jump * span.h / span.share / NOTICEABLE_IMPACT));
            }
            errors.push((owner, of_motion.max(self.error_of_force(joint_row, rate, earlier, ends, (span, last))?)));
        }
        for (index, (def, drive)) in mechanism.named().iter().zip(drives).enumerate() {
            let Some(drive) = drive.as_ref().filter(|drive| drive.command == Command::Force) else { continue };
            let Some((cap, at)) = drive.max_force.zip(def.law.kind.coordinate()) else { continue };
            let joint = &self.joints[index];
            let rate = Rate { first: joint.rates(&joint.twists(def, &initial))[at], mean: change(index)[at] / self.h };
            // A jump at either end is outside the sub-step.
            let [first, last] = [1e-6, 1.0 - 1e-6].map(|share| drive.signal.at(span.at(share)));
            errors.push((index, rate.error_at_cap([first?, last?], cap) * span.h / span.share));
        }
        let body = |(joint, error): (usize, f64)| {
            let def = &mechanism.joints[joint];
            let body = def.markers.iter().find_map(|marker| mechanism.bodies.moving(marker.body));
            body.filter(|_| error > accuracy * def.law.size() && mechanism.acts(joint))
        };
        Ok(errors.into_iter().filter_map(body).collect())
    }

    /// That of a joint row whose damper is stiff, whose table bends, or which is about to give way.
    fn error_of_force(
        &self,
        joint_row: &JointRow,
        rate: Rate,
        earlier: f64,
        ends: &[CachedState],
        (span, last): (Span, f64),
    ) -> Result<f64, StepError> {
        let (JointRow { equation, impulse, .. }, Rate { first, mean }) = (joint_row, rate);
        let (joint, law) = (&self.joints[equation.owner], &self.mechanism.joints[equation.owner].law);
        let (h, step, mobility) = (span.h, span.h / span.share, LazyCell::new(|| self.mobility_of(equation)));
        let mut error = 0.0;
        if equation.viscous > 0.0 {
            // h d/m: the share of the rate that the damper takes in the sub-step.
            let decay = equation.viscous / equation.compliance.x * *mobility;
            error += COASTING_ERROR * (mean - first).abs() * h * (4.0 * decay).min(1.0) / NOTICEABLE_IMPACT;
        }
        if let Some((tables, at)) =
            law.tables.as_ref().zip(law.kind.coordinate()).filter(|_| equation.role == Role::Spring)
        {
            // A spring keeps its energy across a corner, so only the position errs. A damper leaves a wrong rate.
            let elastic = tables.elastic.departure([joint.before[at], joint.after[at]].map(|g| g - law.spring[2]));
            let rate = joint.final_rates(&self.mechanism.joints[equation.owner], ends, span)?[at];
            let slopes = [first, mean, rate].map(|rate| tables.viscous.slope(rate));
            let bend = (slopes[1] - slopes[0]).abs() + (slopes[2] - slopes[1]).abs();
            error += (elastic * h * *mobility / 4.0).min(mean.abs()) * h;
            error += (bend * h * *mobility / 8.0).min(1.0) * (rate - first).abs() * step;
        }
        let margins = match equation.set {
            _ if !joint.weights.is_some_and(|weights| weights.predicts_strain()) => return Ok(error),
            Set::Cone { .. } => [earlier, impulse.x],
            Set::Cylinder { high, .. } if equation.role != Role::Spring && equation.compliance.x == 0.0 => {
                [earlier, impulse.x].map(|impulse| AT_BOUND * high - impulse.abs())
            }
            _ => return Ok(error),
        };
        Ok(match giving_way(margins, h, last) {
            0.0 => error,
            impulse => error + impulse * *mobility * step,
        })
    }

    /// A body and the angular frequency of each spring whose swing passes a corner of its table. Such a bounce is no vibration
    /// that may be damped, unless it is over within the `shortest` sub-step.
    pub fn bounces<'u>(&self, initial: impl Fn(usize) -> &'u [Vec3], shortest: f64) -> Vec<(usize, f64)> {
        let of_row = |(index, JointRow { equation, linearized, .. }): (usize, &JointRow)| {
            let (joint, law) = linearized
                .as_ref()
                .map(|_| (&self.joints[equation.owner], &self.mechanism.joints[equation.owner].law))?;
            let (table, at) = (&law.tables.as_ref()?.elastic, law.kind.coordinate()?);
            let ends = [joint.before[at], joint.after[at]].map(|g| g - law.spring[2]);
            let (stiffness, first, mean) =
                (table.stiffest(ends), self.rates(index, &initial).x, (ends[1] - ends[0]) / self.h);
            let frequency = (stiffness * self.mobility_of(equation)).sqrt();
            // It swings about the place at which its acceleration would be zero.
            let offset = 2.0 * (mean - first) / (self.h * frequency * frequency);
            let (middle, swing) =
                ((ends[0] + ends[1]) / 2.0 + offset, offset.hypot(first.abs().max(mean.abs()) / frequency));
            let bends =
                |middle: f64| table.departure([middle - swing, middle + swing]) > BOUNCING_BEND * stiffness * swing;
            let matters = swing > STILLNESS * law.size() && frequency > 0.0 && frequency * shortest < PI;
            Some((self.body(index).filter(|_| matters && (bends(middle) || bends(ends[1])))?, frequency))
        };
        self.joint_rows.iter().enumerate().filter_map(of_row).collect()
    }

    /// The rate that a unit impulse on an equation's first row would give its bodies, were they rigid and free.
    fn mobility_of(&self, equation: &Equation) -> f64 {
        let (joint, weights) = &equation.parts[0];
        let of_side = |side: usize| {
            let body = self.mechanism.bodies.moving(self.mechanism.joints[*joint].markers[side].body)?;
            let inverses = self.mechanism.bodies[body].def.inertia.as_ref()?.block.nodal_inverses()?;
            let row = weights.row(0) * self.joints[*joint].jacobians[side];
            let parts = self.joints[*joint].bases[side].iter().map(|(_, motion)| row * motion).zip(inverses);
            Some(parts.map(|(part, inverse)| (part * inverse).dot(&part)).sum::<f64>())
        };
        (0..2).filter_map(of_side).sum()
    }
}

/// That of one joint row, whose force in the last sub-step would make the impulse `earlier` in this one.
fn error(joint_row: &JointRow, drive: Option<&Drive>, rate: Rate, earlier: f64, span: Span) -> Result<f64, StepError> {
    let (JointRow { equation, impulse, .. }, Rate { first, mean }) = (joint_row, rate);
    let (h, step, wanted) = (span.h, span.h / span.share, equation.wanted.x / span.h);
    Ok(match (equation.role, equation.set, drive) {
        (Role::Friction, ..) if rate.passes(0.0) => first.abs() * step,
        (Role::Drive, Set::Cylinder { high, .. }, Some(drive)) if drive.has_gains() => {
            // The impulse that the gains ask for in the middle, and its change from there to either end.
            let asked = (wanted - mean) / equation.compliance.x;
            let drift = drive.stiffness * h * (mean - drive.rate(span.start, h)?) / 2.0;
            let change = h * (drift + drive.damping * (mean - first));
            rate.error_at_cap([asked + change, asked - change], high) * step
        }
        (Role::Drive, Set::Cylinder { high, .. }, Some(drive)) if drive.command == Command::Velocity => {
            let is_capped = impulse.x.abs().max(earlier.abs()) >= AT_BOUND * high || span.start == drive.since;
            if is_capped && rate.passes(wanted) { (first - wanted).abs() * h / 2.0 } else { 0.0 }
        }
        // The gap is a parabola in time, and is least where its rate is zero.
        (Role::Lower | Role::Upper, ..) if first < 0.0 && rate.passes(0.0) && impulse.x == 0.0 => {
            h * (wanted + first * first / (4.0 * (mean - first))) / NOTICEABLE_IMPACT
        }
        _ => 0.0,
    })
}
