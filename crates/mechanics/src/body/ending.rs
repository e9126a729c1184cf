//! A body's velocities at the end of a step, and what it hands to the next.

use super::dirichlet_step::DirichletStep;
use super::{ANGULAR, CachedState, LINEAR, Motion, NODES, Reactions, StepHistory};
use crate::Vec3;
use flexcone_sparse::Block;
use flexcone_support::dot;
use std::sync::Arc;

/// The filter's bound is met exactly by the fastest modes, and H may be a little unsymmetric.
const FILTER_MARGIN: f64 = 2.0;

impl Motion<'_> {
    /// v⁺ = v + (y − v)/θ on each unknown. A held node ends with its support's own velocity.
    fn extrapolated(&self) -> Vec<Vec3> {
        let implicit = self.weights.implicit;
        let mut last: Vec<Vec3> = self.initial.iter().zip(&self.mean).map(|(v, y)| v + (y - v) / implicit).collect();
        let slips = self.dirichlet_step.iter().flat_map(DirichletStep::slips);
        slips.for_each(|(unknown, slip)| last[unknown] -= slip / implicit);
        last
    }

    pub(super) fn extrapolate_velocities(&mut self) {
        let (mut w, implicit) = (self.extrapolated().split_off(NODES), self.weights.implicit);
        let change = |unknown: usize| (self.mean[unknown] - self.initial[unknown]) / implicit;
        let [linear, angular] = self.end.shape.extract_rigid(self.def, &mut w, &self.end.shape);
        let (start, axes) = (self.start, self.kick.axes);
        // The geometric stiffness acts once, and has no share at the end.
        let stiffening = self.geometric_impulse() * (self.weights.deferred() / implicit);
        (self.end.state.velocity, self.end.state.angular_momentum) = match self.dirichlet_step {
            Some(_) => {
                (axes * (self.initial[LINEAR] + change(LINEAR) + linear), axes * (self.end.shape.inertia * angular))
            }
            None => (
                start.state.velocity + axes * change(LINEAR),
                start.state.angular_momentum + axes * (start.shape.inertia * change(ANGULAR) - stiffening),
            ),
        };
        self.end.state.elastic_velocities = w;
    }

    /// Closes the iterations, under the rows' final DP. Adds the supports' impulses to `reactions`.
    pub fn conclude(&mut self, rows: &[Vec3], reactions: &mut Reactions) {
        self.note_rows(rows);
        if let Some(dirichlet_step) = &self.dirichlet_step {
            let [unbalanced, correction] = self.out_of_balance(self.residual(), rows, 0.0);
            dirichlet_step.react([&unbalanced, &correction], &(self.start.axes / self.weights.implicit), reactions);
        } else if self.weights.extrapolates() {
            // The unknowns take torques about the shape at the start, and the nodes have moved since.
            let on = |node: usize, list: &[Vec3]| list.get(NODES + node).copied().unwrap_or_default();
            let torque = |(node, (w, force)): (usize, (&Vec3, &Vec3))| {
                w.cross(&(force * self.h + on(node, rows) + on(node, &self.pushed)))
            };
            let torque: Vec3 = self.mean[NODES..].iter().zip(self.loads.on_nodes()).enumerate().map(torque).sum();
            self.end.state.angular_momentum += self.kick.axes * torque * (self.weights.lead * self.h);
        }
    }

    pub fn filters(&self) -> bool {
        self.weights.filters() && self.past.is_some_and(|past| !past.mean.is_empty())
    }

    /// Where its axes do not turn, w holds motion as a whole, which is no vibration. `share` is that of the step.
    fn remove_free_motion(&self, share: f64, w: &mut [Vec3]) {
        if let Some((dirichlet, solid)) = self.dirichlet().zip(self.def.solid.as_ref()) {
            dirichlet.remove_free_motion(solid, self.shapes(), share, w);
        }
    }

    /// The part of the mean velocities w that the filter follows.
    fn vibration(&self) -> Vec<Vec3> {
        let mut w = self.mean[NODES..].to_vec();
        self.remove_free_motion(0.5, &mut w);
        w
    }

    /// Takes out of `end` the velocity of vibration that the step does not resolve: v⁺ changes by −Φ(2Φ − I)(v⁺ − ṽ),
    /// where Φ = I − H⁻¹M, and ṽ follows from the mean velocities of this step and the last.
    ///
    /// For a mode of the midpoint rule, ṽ exceeds v⁺ while ωh < 2, which is where Φ < ½. So Φ alone would amplify the
    /// modes that the strain's damping does not reach, such as those of a taut string.
    ///
    /// With a positive stiffness, the change is smaller than v⁺ − ṽ. A body that buckles may have none, and is left alone.
    pub fn filter(&self, end: &mut CachedState) -> Reactions {
        let mut reactions = Reactions::new();
        let Some(past) = self.past.filter(|_| self.filters()) else { return reactions };
        let reach = self.h / (self.h + past.length);
        let mut excess = self.extrapolated();
        excess[..NODES].fill(Vec3::zeros());
        self.remove_free_motion(1.0, &mut excess[NODES..]);
        for ((excess, y), earlier) in excess[NODES..].iter_mut().zip(self.vibration()).zip(&past.mean) {
            *excess -= y + (y - earlier) * reach;
        }
        let square = |velocities: &[Vec3]| dot(&self.momenta(velocities), velocities);
        let most = FILTER_MARGIN * square(&excess);
        let first = self.without_unresolved(excess.clone(), &mut Reactions::new());
        excess.iter_mut().zip(first).for_each(|(excess, change)| *excess = change * -2.0 - *excess);
        let change = self.without_unresolved(excess, &mut reactions);
        if square(&change) > most {
            return Reactions::new();
        }
        self.add_velocities(end, change);
        reactions
    }

    /// The change −Φ `excess`, which moves no body as a whole.
    fn without_unresolved(&self, mut excess: Vec<Vec3>, reactions: &mut Reactions) -> Vec<Vec3> {
        let mut excess = match self.dirichlet() {
            Some(dirichlet) => {
                // The held nodes must keep their velocities.
                dirichlet.confine(&mut excess);
                excess
            }
            None => self.start.shape.in_mean_axes(self.def, excess, &self.start.shape),
        };
        excess[..NODES].fill(Vec3::zeros());
        let impulses = self.momenta(&excess);
        let mut kept = impulses.clone();
        self.dirichlet().iter().for_each(|dirichlet| dirichlet.confine(&mut kept));
        self.block.solve(&mut kept);
        self.react(&impulses, &kept, reactions);
        let mut change = self.in_mean_axes(kept);
        change.iter_mut().zip(&excess).for_each(|(change, excess)| *change -= excess);
        if let Some(dirichlet) = self.dirichlet().filter(|dirichlet| !dirichlet.is_complete) {
            let drift = std::mem::take(&mut change[LINEAR]);
            change[NODES..][..dirichlet.points].iter_mut().for_each(|w| *w += drift);
            self.remove_free_motion(1.0, &mut change[NODES..]);
        } else if self.dirichlet_step.is_none() {
            change[..NODES].fill(Vec3::zeros());
        }
        change
    }

    /// H for a change of the velocities at the end. That of a solid spreads it, as its stiffness would within a step.
    pub fn end_block(&self) -> Arc<Block> {
        let bare = self.def.inertia.as_ref().filter(|_| self.def.solid.is_none());
        Arc::clone(bare.map_or(&self.block, |inertia| &inertia.block))
    }

    /// The velocities of `end` as unknowns.
    pub fn end_unknowns(&self, end: &CachedState) -> Vec<Vec3> {
        self.dirichlet().map_or_else(|| end.velocities(), |dirichlet| dirichlet.velocities(end))
    }

    /// Adds to `end` the `response` H⁻¹DP to `impulses` in its axes.
    pub fn strike(&self, end: &mut CachedState, [impulses, response]: [&[Vec3]; 2], reactions: &mut Reactions) {
        self.react(impulses, response, reactions);
        self.add_velocities(end, self.in_mean_axes(response.into()));
    }

    fn react(&self, impulses: &[Vec3], response: &[Vec3], reactions: &mut Reactions) {
        self.dirichlet_step
            .iter()
            .for_each(|dirichlet_step| dirichlet_step.react([impulses, response], &self.start.axes, reactions));
    }

    fn add_velocities(&self, end: &mut CachedState, mut change: Vec<Vec3>) {
        let [linear, angular] = end.shape.extract_rigid(self.def, &mut change[NODES..], &end.shape);
        end.state.elastic_velocities.iter_mut().zip(&change[NODES..]).for_each(|(w, change)| *w += change);
        let (velocity, spin) = match self.dirichlet_step {
            Some(_) => (change[LINEAR] + linear, end.shape.inertia * angular),
            None => (change[LINEAR], self.start.shape.inertia * change[ANGULAR]),
        };
        end.state.velocity += end.axes * velocity;
        end.state.angular_momentum += end.axes * spin;
    }

    /// What the next step needs to know of this one, if anything.
    pub fn past(&self) -> Option<StepHistory> {
        let (weights, spin) = (self.weights, self.drifting_spin(&self.mean));
        let mut past =
            StepHistory { spin: self.past.map_or(spin, |past| (past.spin + spin) / 2.0), ..StepHistory::default() };
        if let Some(solid) = self.def.solid.as_ref().filter(|_| weights.is_adaptive()) {
            (past.length, past.mean, past.window) = (self.h, self.vibration(), self.h);
            if let Some(earlier) = self.past.filter(|_| weights.predicts_strain()) {
                let changes = solid.elements.strain_changes(self.deformations());
                (past.strain_rates, past.window) = earlier.strain_rates_after(changes, self.h, weights.damping);
            }
        }
        (weights.extrapolates() || !past.mean.is_empty()).then_some(past)
    }
}
