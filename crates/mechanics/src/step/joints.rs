//! The joints' part in a sub-step.

use super::Stop;
use super::islands::Island;
use super::trial::TrialStep;
use crate::joint::Closure;
use crate::report::timed;
use crate::{Mode, Rejection, StepError, Vec3};
use flexcone_cone::Set;
use rayon::prelude::*;
use std::collections::BTreeMap;

impl TrialStep<'_, '_> {
    /// Makes the joints' first guess, and gives the bodies the drives' forces and the stiffness of the last step's.
    pub(super) fn engage_joints(&mut self) -> Result<(), StepError> {
        if self.model.mechanism.joints.is_empty() {
            return Ok(());
        }
        let memory = &self.state.memory;
        // In smooth motion the guess errs as in the last sub-step, by its acceleration times ωh³.
        let growth = Some(self.h / memory.length).filter(|growth| *growth <= 2.0 && memory.struck.is_empty());
        let error =
            |joint: usize| memory.defect_errors.get(joint).zip(growth).map(|(error, growth)| error * growth.powi(3));
        let (initial, error) = (|body| self.motions.initial(body), |joint| error(joint).unwrap_or_default());
        self.constraints.predict(initial, &self.motions.ends(), error)?;
        let pushed = self
            .motions
            .full
            .par_iter_mut()
            .with_min_len(self.model.bodies.per_task)
            .zip(self.constraints.pushes(self.about.kick));
        let pushed =
            pushed.filter_map(|(motion, impulses)| Some((motion.as_mut().filter(|_| !impulses.is_empty())?, impulses)));
        pushed.for_each(|(motion, impulses): (_, Vec<Vec3>)| motion.push(impulses));
        self.anchor()?;
        self.stiffen().map(drop)
    }

    /// In a static stage, tells each beam and shell of the rows that hold it to the ground.
    fn anchor(&mut self) -> Result<(), StepError> {
        let (model, mut anchors) = (self.model, BTreeMap::<usize, Vec<_>>::new());
        for joint_row in self.constraints.active().filter(|_| model.is_static()) {
            let Some(body) = self.constraints.body(joint_row) else { continue };
            if model.bodies[body].def.structure().is_some() && self.constraints.bodies(joint_row).count() == 1 {
                let row = self.constraints.constraint(joint_row, &[body], |body| self.motions.free(body));
                let holds = matches!(row.set, Set::Bilateral) && row.compliance == Vec3::zeros();
                anchors.entry(body).or_default().extend(holds.then_some(row.terms));
            }
        }
        for (body, rows) in anchors {
            self.motions.full[body].as_mut().map_or(Ok(()), |motion| motion.anchor(rows))?;
        }
        Ok(())
    }

    /// Returns whether any H had to change, and a solid that swings too fast on its joints.
    fn stiffen(&mut self) -> Result<(bool, Option<usize>), StepError> {
        let stiffnesses = self.constraints.stiffnesses(self.about.kick);
        let bodies =
            self.motions.full.par_iter_mut().with_min_len(self.model.bodies.per_task).zip(&stiffnesses).enumerate();
        let bodies = bodies.filter_map(|(body, (motion, stiffness))| Some((body, motion.as_mut()?, stiffness)));
        let each: Vec<Result<_, StepError>> = bodies
            .map(|(body, motion, stiffness)| {
                Ok((motion.stiffen(stiffness)?, motion.is_unresolved(stiffness).then_some(body)))
            })
            .collect();
        each.into_iter().try_fold((false, None), |(changed, unresolved), next| {
            next.map(|next| (changed || next.0, unresolved.or(next.1)))
        })
    }

    /// Holds the solved motion against the joints, and prepares the next iteration.
    pub(super) fn close_joints(&mut self) -> Result<Closure, Stop> {
        if self.model.mechanism.joints.is_empty() {
            return Ok(Closure::Closed);
        }
        let mut seconds = 0.0;
        let (closure, (changed, unresolved), crept) = timed(&mut seconds, || {
            let (mean, ends) = (|body| self.motions.mean(body), self.motions.ends());
            let closure = self.constraints.check(|body| self.motions.solved(body), &ends)?;
            let crept = self.rows.find_drifts(&ends, mean, self.h);
            Ok::<_, StepError>((closure, self.stiffen()?, crept))
        })?;
        self.system.phases.update += seconds;
        let swings = closure == Closure::Closed && !self.model.is_static();
        if let Some(body) = unresolved.or_else(|| self.constraints.unresolved()).filter(|_| swings) {
            self.diverge(Rejection::GeometricStiffness, Some(body))?;
        }
        self.closure = if changed || crept { closure.max(Closure::Corrected) } else { closure };
        Ok(self.closure)
    }

    /// Whether nothing imposes a motion on it.
    fn is_passive(&self, island: &Island) -> bool {
        !(island.joint_rows.iter().any(|&joint_row| self.constraints.imposes(joint_row))
            || island.rows.iter().any(|&row| self.rows.rows[row].is_kinematic())
            || island.bodies.iter().any(|&body| self.model.bodies[body].has_supports()))
    }

    /// The bodies of an island whose trouble may be friction that locks a contact against a joint.
    pub(super) fn jammed(&self, cause: Rejection, body: Option<usize>) -> Vec<usize> {
        let rough =
            |&row: &usize| self.rows.rows[row].interface.friction > 0.0 && self.rows.rows[row].mode != Mode::Open;
        let island = body.and_then(|body| self.island_of(body)).filter(|island| {
            (cause == Rejection::Jam || cause == Rejection::Open && self.is_passive(island))
                && self.model.has_default_solver()
                && island.rows.iter().any(rough)
        });
        island.map_or_else(Vec::new, |island| island.bodies.clone())
    }

    /// Stops the run at joints that no motion satisfies.
    pub(super) fn require_closed(&mut self) -> Result<(), Stop> {
        let (contradictions, violations) = (self.constraints.contradictions(), self.constraints.violations());
        if self.closure == Closure::Closed && !contradictions.is_empty() {
            // Rows also depend on each other at a singular position, but there a shorter step ends the conflict.
            self.diverge(Rejection::Singular, self.constraints.body(contradictions[0]))?;
            return Err(StepError::Contradiction(self.constraints.names(contradictions.into_iter())).into());
        }
        let Some(&first) = violations.first() else { return Ok(()) };
        let body = self.constraints.body(first);
        // Joints that impose nothing are satisfied by standing still, so the fault is the solver's.
        let island = |joint_row: usize| self.constraints.body(joint_row).and_then(|body| self.island_of(body));
        let driven = |&joint_row: &usize| !island(joint_row).is_some_and(|island| self.is_passive(island));
        let driven: Vec<usize> = violations.into_iter().filter(driven).collect();
        if driven.is_empty() {
            self.diverge(Rejection::Open, body)?;
        }
        if driven.is_empty() || !self.model.has_default_solver() {
            return self.diverge(Rejection::Solver, body);
        }
        self.diverge(Rejection::Open, self.constraints.body(driven[0]))?;
        Err(StepError::Unsatisfiable(self.constraints.names(driven.into_iter())).into())
    }
}
