//! The joints' part in a sub-step.

use super::Stop;
use super::attempt::Attempt;
use super::islands::Island;
use crate::joint::Closure;
use crate::report::timed;
use crate::{Cause, Mode, StepError, Vec3};
use rayon::prelude::*;

impl Attempt<'_, '_> {
    /// Makes the joints' first guess, and gives the bodies the drives' forces and the stiffness of the last step's.
    pub(super) fn engage_joints(&mut self) -> Result<(), StepError> {
        if self.model.mechanism.joints.is_empty() {
            return Ok(());
        }
        self.linkage.predict(|body| self.motions.initial(body), &self.motions.ends(), self.request.span)?;
        let pushed = self.motions.full.par_iter_mut().zip(self.linkage.pushes(self.instants.kick));
        let pushed =
            pushed.filter_map(|(motion, impulses)| Some((motion.as_mut().filter(|_| !impulses.is_empty())?, impulses)));
        pushed.for_each(|(motion, impulses): (_, Vec<Vec3>)| motion.push(impulses));
        self.brace().map(drop)
    }

    /// Returns whether any H had to change, and a solid that swings too fast on its joints.
    fn brace(&mut self) -> Result<(bool, Option<usize>), StepError> {
        let stiffnesses = self.linkage.stiffnesses(self.instants.kick);
        let bodies = self.motions.full.par_iter_mut().zip(&stiffnesses).enumerate();
        let bodies = bodies.filter_map(|(body, (motion, stiffness))| Some((body, motion.as_mut()?, stiffness)));
        let each: Vec<Result<_, StepError>> = bodies
            .map(|(body, motion, own)| Ok((motion.brace(own)?, motion.is_whipped(own).then_some(body))))
            .collect();
        each.into_iter()
            .try_fold((false, None), |(changed, whipped), own| own.map(|own| (changed || own.0, whipped.or(own.1))))
    }

    /// Holds the solved motion against the joints, and prepares the next pass.
    pub(super) fn close_joints(&mut self) -> Result<Closure, Stop> {
        if self.model.mechanism.joints.is_empty() {
            return Ok(Closure::Closed);
        }
        let mut seconds = 0.0;
        let (closure, (changed, whipped), crept) = timed(&mut seconds, || {
            let (mean, ends) = (|body| self.motions.mean(body), self.motions.ends());
            let (closure, crept) = (self.linkage.check(mean, &ends)?, self.rows.find_drifts(&ends, mean, self.h));
            Ok::<_, StepError>((closure, self.brace()?, crept))
        })?;
        self.system.phases.update += seconds;
        if let Some(body) = whipped.or_else(|| self.linkage.whipped()).filter(|_| closure == Closure::Closed) {
            self.diverge(Cause::Swinging, Some(body))?;
        }
        self.closure = if changed || crept { closure.max(Closure::Corrected) } else { closure };
        Ok(self.closure)
    }

    /// Whether nothing imposes a motion on it.
    fn is_passive(&self, island: &Island) -> bool {
        !(island.ties.iter().any(|&tie| self.linkage.imposes(tie))
            || island.rows.iter().any(|&row| self.rows.rows[row].is_carried())
            || island.bodies.iter().any(|&body| self.model.bodies[body].restraint.is_some()))
    }

    /// The bodies of an island whose trouble may be friction that locks a contact against a joint.
    pub(super) fn jammed(&self, cause: Cause, body: Option<usize>) -> Vec<usize> {
        let rough =
            |&row: &usize| self.rows.rows[row].interface.friction > 0.0 && self.rows.rows[row].mode != Mode::Open;
        let island = body.and_then(|body| self.island_of(body)).filter(|island| {
            (cause == Cause::Locking || cause == Cause::Open && self.is_passive(island))
                && self.model.has_default_solver()
                && island.rows.iter().any(rough)
        });
        island.map_or_else(Vec::new, |island| island.bodies.clone())
    }

    /// Stops the run at joints that no motion satisfies.
    pub(super) fn require_closed(&mut self) -> Result<(), Stop> {
        let (contradictions, violations) = (self.linkage.contradictions(), self.linkage.violations());
        if self.closure == Closure::Closed && !contradictions.is_empty() {
            // Rows also depend on each other at a singular position, but there a shorter step ends the conflict.
            self.diverge(Cause::Singular, self.linkage.body(contradictions[0]))?;
            return Err(StepError::Contradiction(self.linkage.names(contradictions.into_iter())).into());
        }
        let Some(&first) = violations.first() else { return Ok(()) };
        let body = self.linkage.body(first);
        // Joints that impose nothing are satisfied by standing still, so the fault is the solver's.
        let island = |tie: usize| self.linkage.body(tie).and_then(|body| self.island_of(body));
        let driven = |&tie: &usize| !island(tie).is_some_and(|island| self.is_passive(island));
        let driven: Vec<usize> = violations.into_iter().filter(driven).collect();
        if driven.is_empty() {
            self.diverge(Cause::Open, body)?;
        }
        if driven.is_empty() || !self.model.has_default_solver() {
            return self.diverge(Cause::Solver, body);
        }
        self.diverge(Cause::Open, self.linkage.body(driven[0]))?;
        Err(StepError::Unsatisfiable(self.linkage.names(driven.into_iter())).into())
    }
}
