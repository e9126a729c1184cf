//! The joints' rows for the velocities at the end of a sub-step.

use super::coordinates::halves;
use super::equations::Role;
use super::{ConstraintSet, Drive, JointState, Six};
use crate::body::{CachedState, Linearization};
use crate::signal::Span;
use crate::{StepError, Vec3};
use flexcone_cone::Set;

impl ConstraintSet<'_> {
    /// The same joint rows between the states `ends`, which have the coordinates of `strain`.
    ///
    /// The share of the impulses that is deferred moves from the rows of the start to these, in the velocities of
    /// `ends` and in the `reactions`.
    pub fn at_end(
        &self,
        ends: &mut [CachedState],
        joint_state: &JointState,
        span: Span,
        reactions: &mut [Six],
    ) -> Result<Self, StepError> {
        let (mechanism, span) = (self.mechanism, Span { start: span.end, ..span });
        let mut last = self.with(Self::joints(mechanism, Linearization::at_rest(ends), joint_state, span)?);
        last.continue_passages(self, |index, joint| {
            let def = &mechanism.joints[index];
            let velocities = def.markers.each_ref().map(|marker| marker.body.map(|body| ends[body].velocities()));
            let of_body = |body| velocities[usize::from(def.markers[0].body != Some(body))].as_deref().unwrap_or(&[]);
            joint.twists(def, &of_body)
        })?;
        for (index, (impulse, def)) in self.impulses().into_iter().zip(&mechanism.joints).enumerate() {
            let joint = &self.joints[index];
            let share = joint.weights.map_or(0.0, |weights| weights.deferred());
            let impulse = (impulse + joint.pushing) * share;
            for (side, marker) in def.markers.iter().enumerate().filter(|_| share > 0.0) {
                let [before, after] = [self, &last].map(|constraints| constraints.wrench(index, side, &impulse));
                reactions[index] += (after - before) * side as f64;
                let Some(body) = mechanism.bodies.moving(marker.body) else { continue };
                for (sign, wrench, lever) in
                    [(-1.0, before, joint.kick[side].lever), (1.0, after, last.joints[index].kick[side].lever)]
                {
                    let ([force, torque], end) = (halves(&(wrench * sign)), &mut ends[body]);
                    end.state.velocity += force / end.shape.mass;
                    end.state.angular_momentum += torque + lever.cross(&force);
                }
            }
        }
        Ok(last)
    }

    /// Makes the rows ask for the rates at the end of the sub-step that `iterations` took, given the `unknowns` of `ends`.
    ///
    /// A drive at its cap keeps its impulse and loses its row. So does a spring, unless the scheme filters: its row
    /// then holds its rate to the mean of the step, as firmly as its stiffness would. A damper holds an order of h more
    /// firmly, so its aim follows the trend from the `last` step's mean rates on to the end, which keeps the second order.
    /// In the θ-method, a damper alone keeps its row where it rings: for h d/m > 1/(1 − θ), each step reverses its rate.
    pub fn ask_for_rates<'u>(
        &mut self,
        newton: &Self,
        (drives, last): (&[Option<Drive>], &[Six]),
        span: Span,
        ends: &[CachedState],
        unknowns: impl Fn(usize) -> &'u [Vec3],
    ) -> Result<(), StepError> {
        let (mechanism, h) = (self.mechanism, self.h);
        for (def, joint) in mechanism.joints.iter().zip(&mut self.joints) {
            joint.coasting = joint.twists(def, &unknowns);
            if def.is_moved(mechanism) {
                let ([first, second], twists) = (joint.final_jacobians(def), joint.coasting);
                joint.defect += (joint.final_rates(def, ends, span)? - (first * twists[0] + second * twists[1])) * h;
            }
        }
        self.joints.iter_mut().zip(&newton.joints).for_each(|(joint, earlier)| joint.allowance = earlier.allowance);
        self.bound_friction();
        for joint_row in &mut self.joint_rows {
            // A compliant joint's rows may lose their impulses below.
            joint_row.bearing.take_if(|_| mechanism.joints[joint_row.equation.owner].law.compliance != Six::zeros());
            let (equation, impulse) = (&mut joint_row.equation, joint_row.impulse.x);
            let weights = newton.joints[equation.parts[0].0].weights.filter(|weights| weights.filters());
            if let Some(line) = joint_row.linearized.as_ref().filter(|_| weights.is_some()) {
                mechanism.joints[equation.owner].law.tables.iter().for_each(|tables| line.filter(tables, h, equation));
            }
            let soft = equation.compliance.map(|compliance| f64::from(compliance > 0.0));
            equation.wanted =
                equation.combine(|joint| newton.joints[joint].after - newton.joints[joint].before).component_mul(&soft);
            let trend = equation.wanted - equation.combine(|joint| last[joint] * h).component_mul(&soft);
            if let Some(weights) = weights {
                equation.wanted += trend * if weights.predicts_strain() { equation.viscous / 2.0 } else { 0.0 };
                equation.compliance /= weights.implicit;
            } else {
                let explicit = newton.joints[equation.parts[0].0].weights.map_or(0.0, |own| 1.0 - own.implicit);
                // In smooth motion, the first rate is nearer to the mean than the last step's mean is.
                let first = equation.combine(|joint| newton.joints[joint].rates(&newton.joints[joint].coasting) * h);
                let rings = |row: usize| (first - equation.wanted)[row].abs() > 2.0 * trend[row].abs();
                let kept =
                    Vec3::from_fn(|row, _| soft[row] * f64::from(explicit * equation.viscous > 0.0 && rings(row)));
                (0..3).for_each(|row| equation.parts[0].1.row_mut(row).scale_mut(1.0 - soft[row] + kept[row]));
                equation.compliance =
                    equation.compliance.component_mul(&kept) / equation.viscous.max(f64::MIN_POSITIVE);
                equation.wanted = (equation.wanted + trend * explicit).component_mul(&kept);
                joint_row.impulse -= joint_row.impulse.component_mul(&(soft - kept));
            }
            joint_row.active = match equation.set {
                _ if equation.is_limit() => impulse > 0.0,
                _ if equation.parts[0].1.amax() == 0.0 => false,
                Set::Cylinder { .. } if equation.role == Role::Spring => false,
                Set::Cylinder { high, .. } if equation.role == Role::Drive => impulse.abs() < (1.0 - 1e-6) * high,
                _ => true,
            };
            let is_exact = equation.role == Role::Drive && soft.x == 0.0;
            if let Some(drive) = drives.get(equation.owner).and_then(Option::as_ref).filter(|_| is_exact) {
                equation.wanted.x = drive.final_rate(span)? * h;
            }
        }
        Ok(self.reconcile(true)?)
    }

    /// The rates of a joint row that its free bodies make.
    pub fn rates<'u>(&self, joint_row: usize, unknowns: impl Fn(usize) -> &'u [Vec3]) -> Vec3 {
        let rates = |joint: usize| {
            self.joints[joint].rates(&self.joints[joint].twists(&self.mechanism.joints[joint], &unknowns))
        };
        self.joint_rows[joint_row].equation.combine(rates)
    }

    /// Adds the reactions of a further `impulse` on a joint row.
    pub fn add_reaction(&self, joint_row: usize, impulse: &Vec3, reactions: &mut [Six]) {
        for (joint, weights) in &self.joint_rows[joint_row].equation.parts {
            reactions[*joint] += self.wrench(*joint, 1, &weights.tr_mul(impulse));
        }
    }
}
