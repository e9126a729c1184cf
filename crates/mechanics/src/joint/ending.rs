//! The joints' rows for the velocities at the end of a sub-step.

use super::coordinates::halves;
use super::links::Role;
use super::{Control, Linkage, Six, Strain};
use crate::body::{Instants, Pose};
use crate::signal::Span;
use crate::{StepError, Vec3};
use flexcone_cone::Set;

impl Linkage<'_> {
    /// The same ties between the poses `ends`, which have the coordinates of `strain`.
    ///
    /// The share of the impulses that is deferred moves from the rows of the start to these, in the velocities of
    /// `ends` and in the `reactions`.
    pub fn at_end(
        &self,
        ends: &mut [Pose],
        strain: &Strain,
        span: Span,
        reactions: &mut [Six],
    ) -> Result<Self, StepError> {
        let (mechanism, span) = (self.mechanism, Span { start: span.end, ..span });
        let last = self.with(Self::joints(mechanism, Instants::at_rest(ends), strain, span)?);
        for (index, (impulse, pin)) in self.impulses().into_iter().zip(&mechanism.joints).enumerate() {
            let joint = &self.joints[index];
            let share = joint.weights.map_or(0.0, |weights| weights.deferred());
            let impulse = (impulse + joint.pushing) * share;
            for (side, mount) in pin.mounts.iter().enumerate().filter(|_| share > 0.0) {
                let [before, after] = [self, &last].map(|linkage| linkage.wrench(index, side, &impulse));
                reactions[index] += (after - before) * side as f64;
                let Some(body) = mechanism.bodies.moving(mount.body) else { continue };
                for (sign, wrench, lever) in
                    [(-1.0, before, joint.kick[side].lever), (1.0, after, last.joints[index].kick[side].lever)]
                {
                    let ([force, torque], end) = (halves(&(wrench * sign)), &mut ends[body]);
                    end.state.velocity += force / end.shape.mass;
                    end.state.spin += torque + lever.cross(&force);
                }
            }
        }
        Ok(last)
    }

    /// Makes the rows ask for the rates at the end of the sub-step that `passes` took, given the `unknowns` of `ends`.
    ///
    /// A drive at its cap keeps its impulse and loses its row. So does a spring, unless the scheme filters: its row
    /// then holds its rate to the mean of the step, as firmly as its stiffness would.
    pub fn ask_for_rates<'u>(
        &mut self,
        passes: &Self,
        drives: &[Option<Control>],
        span: Span,
        ends: &[Pose],
        unknowns: impl Fn(usize) -> &'u [Vec3],
    ) -> Result<(), StepError> {
        let (mechanism, h) = (self.mechanism, self.h);
        for (pin, joint) in mechanism.joints.iter().zip(&mut self.joints) {
            joint.coasting = joint.twists(pin, &unknowns);
            if pin.is_moved(mechanism) {
                joint.defect = (joint.final_rates(pin, ends, span)? - joint.rates(&joint.coasting)) * h;
            }
        }
        self.joints.iter_mut().zip(&passes.joints).for_each(|(joint, earlier)| joint.allowance = earlier.allowance);
        for tie in &mut self.ties {
            let (link, impulse) = (&mut tie.link, tie.impulse.x);
            let weights = passes.joints[link.parts[0].0].weights.filter(|weights| weights.filters());
            let soft = link.compliance.map(|compliance| f64::from(compliance > 0.0));
            link.wanted =
                link.combine(|joint| passes.joints[joint].after - passes.joints[joint].before).component_mul(&soft);
            match weights {
                Some(weights) => link.compliance /= weights.theta,
                None => {
                    (0..3).for_each(|row| link.parts[0].1.row_mut(row).scale_mut(1.0 - soft[row]));
                    (link.compliance, link.wanted) = Default::default();
                    tie.impulse -= tie.impulse.component_mul(&soft);
                }
            }
            tie.active = match link.set {
                _ if link.is_limit() => impulse > 0.0,
                Set::Cylinder { high, .. } if link.role == Role::Drive => impulse.abs() < (1.0 - 1e-6) * high,
                _ => link.parts[0].1.amax() > 0.0,
            };
            if let Some(drive) = drives.get(link.owner).and_then(Option::as_ref).filter(|_| link.role == Role::Drive) {
                link.wanted.x = drive.final_rate(span)? * h;
            }
        }
        Ok(self.reconcile(true)?)
    }

    /// The rates of a tie's rows that its free bodies make.
    pub fn rates<'u>(&self, tie: usize, unknowns: impl Fn(usize) -> &'u [Vec3]) -> Vec3 {
        let rates = |joint: usize| {
            self.joints[joint].rates(&self.joints[joint].twists(&self.mechanism.joints[joint], &unknowns))
        };
        self.ties[tie].link.combine(rates)
    }

    /// Adds the reactions of a further `impulse` on a tie.
    pub fn add_reaction(&self, tie: usize, impulse: &Vec3, reactions: &mut [Six]) {
        for (joint, weights) in &self.ties[tie].link.parts {
            reactions[*joint] += self.wrench(*joint, 1, &weights.tr_mul(impulse));
        }
    }
}
