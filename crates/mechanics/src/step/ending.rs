//! From the settled iterations to the trial.

use super::energy_balance::EnergyBalances;
use super::newton::Outcome;
use super::trial::TrialStep;
use super::{Impulses, Ledger, Memory, State, Stop, Trial};
use crate::body::{CachedState, Motion, Reactions};
use crate::contact::{ContactResult, Manifold};
use crate::joint::JointState;
use crate::model::Model;
use crate::report::timed;
use crate::signal::Span;
use crate::{Rejection, Vec3};
use rayon::prelude::*;

/// The end of a sub-step. Its positions are final, and the projection still changes its velocities.
pub(super) struct Ending {
    pub states: Vec<CachedState>,
    pub manifolds: Vec<Manifold>,
    pub joint_state: JointState,
    /// One for each row.
    pub contact_results: Vec<ContactResult>,
    pub impulses: Impulses,
    pub energy: EnergyBalances,
}

impl Ending {
    /// Returns their work.
    pub fn add_reactions(&mut self, model: &Model, span: Span, reactions: Reactions) -> f64 {
        let work = support_work(model, span, &reactions);
        reactions
            .into_iter()
            .for_each(|(support, impulse)| *self.impulses.supports.entry(support).or_default() += impulse);
        work
    }
}

pub(super) fn support_work(model: &Model, span: Span, reactions: &Reactions) -> f64 {
    // The iterations have asked for the same displacements, so they have values.
    let at = |support: usize, time: f64| model.supports[support].at(time).unwrap_or_default();
    let travel = |support: usize| at(support, span.end) - at(support, span.start);
    reactions.iter().map(|(&support, impulse)| impulse.dot(&travel(support)) / span.h).sum()
}

impl<'a> TrialStep<'a, '_> {
    pub(super) fn finish(mut self, (manifolds, deepest): Outcome) -> Result<Trial, Stop> {
        self.update_islands();
        self.require_closed()?;
        if let Some(pair) = self.rows.driven {
            let [first, second] = pair.map(|body| self.model.bodies[body].name.clone());
            return Err(crate::StepError::Crushed(first, second).into());
        }
        let (mut error, mut seconds) = (self.require_solved()?, 0.0);
        let mut end = timed(&mut seconds, || self.conclude(manifolds));
        self.note_pulses(&mut end.energy)?;
        self.project(&mut end)?;
        error = error.max(self.require_solved()?);
        timed(&mut seconds, || self.close_balances(&mut end));
        if let Some(locked) = end.energy.balances.iter().find(|balance| balance.has_run_off(self.h)) {
            self.diverge(Rejection::Jam, Some(locked.bodies[0]))?;
        }
        timed(&mut seconds, || self.note_events(&mut end))?;
        self.system.phases.update += seconds;
        Ok(self.into_trial(end, deepest, error))
    }

    /// Returns the largest error of the latest solves.
    fn require_solved(&mut self) -> Result<f64, Stop> {
        let residuals = self.residuals.clone();
        for residual in residuals.iter().filter(|residual| residual.error > residual.asked) {
            let cause = match self.island_of(residual.body) {
                _ if residual.iterative || !self.model.contact.stabilization.bounds_overlap() => Rejection::Budget,
                _ if residual.is_self_locked => Rejection::Jam,
                Some(island) if !island.joint_rows.is_empty() && !island.rows.is_empty() => Rejection::Jam,
                _ => Rejection::Solver,
            };
            self.diverge(cause, Some(residual.body))?;
        }
        Ok(residuals.iter().map(|residual| residual.error).fold(0.0, f64::max))
    }

    fn conclude(&mut self, manifolds: Vec<Manifold>) -> Ending {
        let reactions = |(body, (motion, load)): (usize, (&mut Option<Box<Motion<'a>>>, &Vec<Vec3>))| {
            let mut reactions = Reactions::new();
            motion.as_mut()?.conclude(load, &mut reactions);
            Some((body, reactions))
        };
        let reactions: Vec<_> = self
            .motions
            .full
            .par_iter_mut()
            .with_min_len(self.model.bodies.per_task)
            .zip(&self.loads)
            .enumerate()
            .filter_map(reactions)
            .collect();
        for row in self.rows.rows.iter_mut().filter(|row| !row.is_hard()) {
            row.settle(row.gap_law(&self.state.bodies, || self.request.scheme.between(row.pair), self.h), self.h);
        }
        let states = self.motions.take_ends();
        let mut end = Ending {
            energy: self.open_balances(&states),
            contact_results: self.rows.contact_results(&states, self.h),
            joint_state: self.constraints.joint_state(),
            impulses: Impulses {
                joints: self.constraints.reactions(),
                drives: self.constraints.efforts(),
                ..Impulses::default()
            },
            states,
            manifolds,
        };
        for (body, reactions) in reactions {
            let work = end.add_reactions(self.model, self.request.span, reactions);
            end.energy.of(body).work += work;
        }
        end
    }

    fn into_trial(self, end: Ending, deepest: f64, error: f64) -> Trial {
        let (Ending { states, mut manifolds, joint_state, contact_results, impulses, energy }, state) =
            (end, self.state);
        manifolds.retain_mut(|manifold| {
            manifold.crossings.clear();
            !manifold.proximity.contacts.is_empty()
        });
        let still_interferes = |manifold: &&Manifold| {
            state.interferences.binary_search(&manifold.pair).is_ok()
                && manifold.proximity.excess(true) > manifold.scale.noticeable()
        };
        let balances = energy.balances;
        let past = |(body, motion): (usize, &Option<Box<Motion>>)| Some((body, motion.as_ref()?.past()?));
        let struck = balances.iter().filter(|balance| balance.is_struck);
        let mut slips = state.slips.clone();
        self.rows.add_slips(&mut slips);
        // A spring whose contact has ended rings out.
        let springs = state.contact_results.iter().filter(|result| result.deflection > 0.0);
        let stored: f64 = springs.map(|result| result.interface(&self.model.contact).energy(-result.deflection)).sum();
        let inherited: f64 = self.rows.rows.iter().map(|row| row.interface.energy(row.first_gap)).sum();
        let ledger = Ledger { dissipated: state.ledger.dissipated + (stored - inherited).max(0.0), ..state.ledger };
        let state = State {
            slips,
            interferences: manifolds.iter().filter(still_interferes).map(|manifold| manifold.pair).collect(),
            stored: self.rows.rows.iter().map(|row| row.interface.energy(row.remaining())).sum(),
            flows: state.flows.clone(),
            ledger: balances.iter().fold(ledger, |sum, island| Ledger {
                work: sum.work + island.work,
                dissipated: sum.dissipated + island.dissipated + island.damped,
                ..sum
            }),
            memory: Memory {
                defect_errors: self.constraints.defect_errors(),
                length: self.h,
                pasts: self
                    .motions
                    .full
                    .par_iter()
                    .with_min_len(self.model.bodies.per_task)
                    .enumerate()
                    .filter_map(past)
                    .collect(),
                struck: struck.flat_map(|balance| balance.bodies.iter().copied()).collect(),
            },
            rhos: self.rhos,
            steady: self.steady,
            bodies: states,
            manifolds,
            deepest,
            contact_results,
            joint_state,
        };
        let has_softened = |&body: &usize| self.motions.full[body].as_ref().is_some_and(|motion| motion.has_softened);
        let softened = (0..state.bodies.len()).filter(has_softened).collect();
        let Self { troubles, has_jammed, snapshot, .. } = self;
        Trial { state, balances, impulses, error, troubles, has_jammed, softened, snapshot }
    }
}
