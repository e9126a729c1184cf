//! Events on a joint's own coordinate within a sub-step: friction or a damper stops it, its drive meets or leaves its cap, or
//! it grazes a limit. Each is judged by the error that it leaves in that coordinate within a step.

use super::constraint_set::JointRow;
use super::equations::{Equation, Role};
use super::{ABOUT, Command, ConstraintSet, Drive, JointState};
use crate::constants::{AT_BOUND, COASTING_ERROR, NOTICEABLE_IMPACT};
use crate::signal::Span;
use crate::{StepError, Vec3};
use flexcone_cone::Set;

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
    /// A body of each joint whose event leaves an error of more than the `accuracy` of its size.
    pub fn events<'u>(
        &self,
        drives: &[Option<Drive>],
        start: &JointState,
        initial: impl Fn(usize) -> &'u [Vec3],
        span: Span,
        accuracy: f64,
    ) -> Result<Vec<usize>, StepError> {
        let (mechanism, mut errors) = (self.mechanism, Vec::new());
        let change = |joint: usize| self.joints[joint].after - self.joints[joint].before;
        for (index, joint_row) in self.joint_rows.iter().enumerate() {
            let equation = &joint_row.equation;
            let rate = || Rate { first: self.rates(index, &initial).x, mean: equation.combine(change).x / self.h };
            if equation.role == Role::Spring && equation.viscous > 0.0 {
                // h d/m: the share of the rate that the damper takes in the sub-step.
                let (Rate { first, mean }, decay) =
                    (rate(), equation.viscous / equation.compliance.x * self.mobility_of(equation));
                let coasting = COASTING_ERROR * (mean - first).abs() * self.h * (4.0 * decay).min(1.0);
                errors.push((equation.owner, coasting / NOTICEABLE_IMPACT));
            } else if equation.set != Set::Bilateral {
                let earlier = start.forces[equation.slot(mechanism)].x * self.h;
                errors
                    .push((equation.owner, error(joint_row, drives[equation.owner].as_ref(), rate(), earlier, span)?));
            }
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
            let size = if def.law.kind.coordinate() == Some(ABOUT) { 1.0 } else { def.law.length };
            let body = def.markers.iter().find_map(|marker| mechanism.bodies.moving(marker.body));
            body.filter(|_| error > accuracy * size && mechanism.acts(joint))
        };
        Ok(errors.into_iter().filter_map(body).collect())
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
