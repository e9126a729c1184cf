//! The joints' part in a sub-step.

use super::attempt::{Attempt, CHUNK};
use super::{Doubt, Stop};
use crate::contact::Row;
use crate::joint::Closure;
use crate::report::timed;
use crate::{Mode, Shortfall, Vec3};
use flexcone_solver::Error;
use rayon::prelude::*;

fn listed(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

impl Attempt<'_, '_> {
    /// Makes the joints' first guess, and gives the bodies the drives' forces and the stiffness of the last step's.
    pub(super) fn engage_joints(&mut self) -> Result<(), Error> {
        if self.stepper.model.joints.is_empty() {
            return Ok(());
        }
        self.linkage.predict(|body| self.motions.initial(body), &self.motions.ends())?;
        let pushed = self.motions.full.par_iter_mut().zip(self.linkage.pushes(&self.state.poses));
        let pushed =
            pushed.filter_map(|(motion, impulses)| Some((motion.as_mut().filter(|_| !impulses.is_empty())?, impulses)));
        pushed.for_each(|(motion, impulses): (_, Vec<Vec3>)| motion.push(impulses));
        self.brace().map(drop)
    }

    /// Returns whether any H had to change, and whether a solid swings too fast on its joints.
    fn brace(&mut self) -> Result<(bool, bool), Error> {
        let stiffnesses = self.linkage.stiffnesses(&self.state.poses);
        let bodies = self.motions.full.par_iter_mut().zip(&stiffnesses);
        let bodies = bodies.filter_map(|(motion, stiffness)| Some((motion.as_mut()?, stiffness)));
        let each: Vec<Result<_, Error>> =
            bodies.map(|(motion, own)| Ok((motion.brace(own)?, motion.is_whipped(own)))).collect();
        each.into_iter()
            .try_fold((false, false), |(changed, whipped), own| own.map(|own| (changed || own.0, whipped || own.1)))
    }

    /// Holds the solved motion against the joints, and prepares the next pass.
    pub(super) fn close_joints(&mut self) -> Result<Closure, Stop> {
        if self.stepper.model.joints.is_empty() {
            return Ok(Closure::Closed);
        }
        let mut seconds = 0.0;
        let (closure, (changed, whipped)) = timed(&mut seconds, || {
            let closure = self.linkage.check(|body| self.motions.mean(body), &self.motions.ends())?;
            Ok::<_, Error>((closure, self.brace()?))
        })?;
        if closure != Closure::Closed {
            timed(&mut seconds, || self.find_drifts());
        }
        self.stepper.phases.update += seconds;
        if closure == Closure::Closed && (whipped || self.linkage.whips()) {
            self.stepper.raise(Doubt::Whipping)?;
        }
        Ok(if changed { closure.max(Closure::Corrected) } else { closure })
    }

    /// Joints follow their bodies' curved paths, so the contacts of those bodies must too. Where friction locks one
    /// against the other, any difference would be forced into the bodies.
    fn find_drifts(&mut self) {
        let (motions, ends, mut jointed) = (&self.motions, self.motions.ends(), vec![false; self.state.poses.len()]);
        self.linkage.active().flat_map(|tie| self.linkage.bodies(tie)).for_each(|body| jointed[body] = true);
        let rows = self.rows.rows.par_iter_mut().with_min_len(CHUNK);
        rows.filter(|row| row.pair.iter().any(|&body| jointed[body]))
            .for_each(|row| row.find_drift(&self.state.poses, &ends, |body| motions.mean(body), self.h));
    }

    /// Whether nothing imposes a motion.
    pub(super) fn is_passive(&self) -> bool {
        !self.linkage.all().any(|tie| self.linkage.imposes(tie))
            && !self.stepper.model.bodies.iter().any(|body| body.carried || body.restraint.is_some())
    }

    /// Takes a failure that so many `halvings` have not cured for friction that locks a contact against a joint.
    pub(super) fn yield_after(&mut self, halvings: u32) {
        let rough = |row: &Row| row.interface.friction > 0.0 && row.mode != Mode::Open;
        self.stepper.yielding |= self.stepper.depth >= halvings
            && self.stepper.model.has_default_solver()
            && self.rows.rows.iter().any(rough);
    }

    /// Stops the run at joints that no motion satisfies. `closed` tells whether the passes settled.
    pub(super) fn require_closed(&mut self, closed: bool) -> Result<(), Stop> {
        let (contradictions, violations) = (self.linkage.contradictions(), self.linkage.violations());
        if closed && !contradictions.is_empty() {
            // Rows also depend on each other at a singular position, but there a shorter step ends the conflict.
            self.stepper.raise(Doubt::Open)?;
            let cause = format!("these joints and couplings contradict each other: {}", listed(&contradictions));
            return Err(Stop::Failed(format!("{cause}; remove a drive or a joint, or give one some `compliance`")));
        } else if violations.is_empty() {
            return Ok(());
        }
        // Joints that impose nothing are satisfied by standing still, so the fault is the solver's.
        let passive = self.is_passive();
        if passive {
            self.stepper.raise(Doubt::Open)?;
        }
        if passive || !self.stepper.model.has_default_solver() {
            return self.stepper.raise(Doubt::Short(Shortfall::Solver));
        }
        self.stepper.raise(Doubt::Open)?;
        let cause = format!("no motion satisfies these joints and couplings: {}", listed(&violations));
        let remedy = "a drive may be pushing against a limit, a fixed body or the end of the mechanism's reach";
        Err(Stop::Failed(format!("{cause}; {remedy}, so change it or give it a `max_force`")))
    }
}
