//! From the settled passes to the trial.

use super::account::Books;
use super::attempt::Attempt;
use super::passes::Outcome;
use super::{Impulses, Ledger, Memory, State, Stop, Trial};
use crate::body::{Motion, Pose};
use crate::contact::{Neighbours, Touch};
use crate::joint::Strain;
use crate::model::Model;
use crate::report::timed;
use crate::signal::Span;
use crate::{Cause, Vec3};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The end of a sub-step. Its positions are final, and the projection still changes its velocities.
pub(super) struct Ending {
    pub poses: Vec<Pose>,
    pub neighbours: Vec<Neighbours>,
    pub strain: Strain,
    /// One for each row.
    pub touches: Vec<Touch>,
    pub impulses: Impulses,
    pub books: Books,
}

/// The impulses of one body's supports.
pub(super) type Reactions = BTreeMap<usize, Vec3>;

impl Ending {
    /// Returns their work.
    pub fn add_reactions(&mut self, model: &Model, span: Span, reactions: Reactions) -> f64 {
        let work = support_work(model, span, &reactions);
        reactions.into_iter().for_each(|(support, own)| *self.impulses.supports.entry(support).or_default() += own);
        work
    }
}

pub(super) fn support_work(model: &Model, span: Span, reactions: &Reactions) -> f64 {
    // The passes have asked for the same displacements, so they have values.
    let at = |support: usize, time: f64| model.supports[support].at(time).unwrap_or_default();
    reactions.iter().map(|(&support, own)| own.dot(&(at(support, span.end) - at(support, span.start))) / span.h).sum()
}

impl<'a> Attempt<'a, '_> {
    pub(super) fn finish(mut self, (neighbours, deepest): Outcome) -> Result<Trial, Stop> {
        self.update_islands();
        self.require_closed()?;
        if let Some(pair) = self.rows.driven {
            let [first, second] = pair.map(|body| self.model.bodies[body].name.clone());
            return Err(crate::StepError::Crushed(first, second).into());
        }
        let (mut error, mut seconds) = (self.require_solved()?, 0.0);
        let mut end = timed(&mut seconds, || self.conclude(neighbours));
        self.project(&mut end)?;
        error = error.max(self.require_solved()?);
        timed(&mut seconds, || self.close_books(&mut end));
        self.system.phases.update += seconds;
        Ok(self.into_trial(end, deepest, error))
    }

    /// Returns the largest error of the latest solves.
    fn require_solved(&mut self) -> Result<f64, Stop> {
        let residuals = self.residuals.clone();
        for own in residuals.iter().filter(|own| own.error > own.asked) {
            let cause = match self.island_of(own.body) {
                _ if own.swept || !self.model.contact.stabilization.bounds_overlap() => Cause::Budget,
                _ if own.is_wedged => Cause::Locking,
                Some(island) if !island.ties.is_empty() && !island.rows.is_empty() => Cause::Locking,
                _ => Cause::Solver,
            };
            self.diverge(cause, Some(own.body))?;
        }
        Ok(residuals.iter().map(|own| own.error).fold(0.0, f64::max))
    }

    fn conclude(&mut self, neighbours: Vec<Neighbours>) -> Ending {
        let reactions = |(body, (motion, load)): (usize, (&mut Option<Box<Motion<'a>>>, &Vec<Vec3>))| {
            let mut reactions = Reactions::new();
            motion.as_mut()?.conclude(load, &mut reactions);
            Some((body, reactions))
        };
        let reactions: Vec<_> =
            self.motions.full.par_iter_mut().zip(&self.loads).enumerate().filter_map(reactions).collect();
        let poses = self.motions.take_ends();
        let mut end = Ending {
            books: self.open_books(&poses),
            touches: self.rows.touches(&poses, self.h),
            strain: self.linkage.strain(),
            impulses: Impulses { joints: self.linkage.reactions(), ..Impulses::default() },
            poses,
            neighbours,
        };
        for (body, reactions) in reactions {
            let work = end.add_reactions(self.model, self.request.span, reactions);
            end.books.of(body).work += work;
        }
        end
    }

    fn into_trial(self, end: Ending, deepest: f64, error: f64) -> Trial {
        let (Ending { poses, mut neighbours, strain, touches, impulses, books }, state) = (end, self.state);
        neighbours.retain_mut(|neighbours| {
            neighbours.crossings.clear();
            !neighbours.proximity.contacts.is_empty()
        });
        let still_wedged = |neighbours: &&Neighbours| {
            state.wedged.binary_search(&neighbours.pair).is_ok()
                && neighbours.proximity.depth() > neighbours.scale.noticeable()
        };
        let accounts = books.accounts;
        let past = |(body, motion): (usize, &Option<Box<Motion>>)| Some((body, motion.as_ref()?.past()?));
        let struck = accounts.iter().filter(|account| account.is_struck);
        let state = State {
            wedged: neighbours.iter().filter(still_wedged).map(|neighbours| neighbours.pair).collect(),
            stored: self.rows.rows.iter().map(|row| row.interface.energy(row.remaining())).sum(),
            flows: state.flows.clone(),
            ledger: accounts.iter().fold(state.ledger, |sum, own| Ledger {
                work: sum.work + own.work,
                dissipated: sum.dissipated + own.dissipated + own.damped,
                ..sum
            }),
            memory: Memory {
                length: self.h,
                pasts: self.motions.full.par_iter().enumerate().filter_map(past).collect(),
                struck: struck.flat_map(|account| account.bodies.iter().copied()).collect(),
            },
            rhos: self.rhos,
            steady: self.steady,
            poses,
            neighbours,
            deepest,
            touches,
            strain,
        };
        Trial {
            state,
            accounts,
            impulses,
            error,
            troubles: self.troubles,
            locked: self.locked,
            snapshot: self.snapshot,
        }
    }
}
