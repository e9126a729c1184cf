//! A sub-step while it is being tried.

use super::islands::{Island, islands};
use super::motions::Motions;
use super::{Request, Rhos, Snapshot, State, Stop, System};
use crate::body::Linearization;
use crate::constants::{COLD_GROWTH, RECOVERY, SHORT_SUBSTEP};
use crate::contact::{ContactSet, Pair};
use crate::joint::{Closure, ConstraintSet};
use crate::model::Model;
use crate::report::timed;
use crate::{Rejection, Vec3};
use std::collections::BTreeSet;

/// How the last solve of one island went.
#[derive(Clone, Copy)]
pub(super) struct Residual {
    pub body: usize,
    pub error: f64,
    /// The island's tolerance, and that of this solve.
    pub asked: f64,
    pub aimed: f64,
    /// Whether the error is that of sweeps, which a shorter step would not lessen.
    pub iterative: bool,
    /// The gap or overlap that it leaves, over the most that a step may keep.
    pub gap_error: f64,
    pub is_self_locked: bool,
}

pub(super) struct TrialStep<'a, 's> {
    pub system: &'a mut System<'s>,
    pub model: &'a Model,
    pub state: &'a State,
    pub request: &'a Request<'a>,
    pub about: Linearization<'a>,
    pub h: f64,
    pub motions: Motions<'a>,
    pub rows: ContactSet<'a>,
    pub constraints: ConstraintSet<'a>,
    /// Those of the last iteration, and whether rows have come or gone since.
    pub islands: Vec<Island>,
    pub outdated: bool,
    pub residuals: Vec<Residual>,
    pub closure: Closure,
    /// DP on each body that has a full motion; empty where there is no contact.
    pub loads: Vec<Vec<Vec3>>,
    pub rhos: Rhos,
    /// Whether no iteration so far has changed the rows or the forces.
    pub steady: bool,
    pub troubles: Vec<(Rejection, Option<usize>)>,
    pub has_jammed: bool,
    pub snapshot: Option<Snapshot>,
}

impl<'a, 's> TrialStep<'a, 's> {
    /// Lets each body give its block of H and its free velocity, and builds the rows with their warm start.
    pub fn start(
        system: &'a mut System<'s>,
        state: &'a State,
        request: &'a Request<'a>,
        about: Linearization<'a>,
    ) -> Result<Self, Stop> {
        let (model, controls, h, memory) = (system.model, system.controls, request.span.h, &state.memory);
        let cold = cold_linkages(model, state, h);
        let duration =
            |body: usize| if cold.contains(&model.bodies.mechanisms[body]) { 0.0 } else { memory.duration(body, h) };
        let (drives, span) = (&controls.drives, request.span);
        let (motions, constraints) = timed(&mut system.phases.assembly, || {
            let constraints = ConstraintSet::new(&model.mechanism, drives, about, &state.joint_state, duration, span)?;
            Ok::<_, Stop>((Motions::new(model, controls, about, state, request)?, constraints))
        })?;
        let rows = timed(&mut system.phases.collision, || {
            let (shorter, free) = (|pair: Pair| duration(pair[0]).min(duration(pair[1])), |body| motions.free(body));
            let (last, list) = ((&state.manifolds[..], &state.contact_results[..]), &mut system.workspaces.neighbours);
            ContactSet::at_start(&model.contact, about, last, shorter, free, span, Some(list))
        });
        system.workspaces.motion.forget_values();
        system.workspaces.impact.forget_values();
        let mut trial = Self {
            system,
            model,
            state,
            request,
            about,
            h,
            motions,
            rows,
            constraints,
            islands: Vec::new(),
            outdated: false,
            residuals: Vec::new(),
            closure: Closure::Closed,
            loads: Vec::new(),
            rhos: state.rhos.clone(),
            steady: true,
            troubles: Vec::new(),
            has_jammed: false,
            snapshot: None,
        };
        let mut seconds = 0.0;
        timed(&mut seconds, || trial.engage_joints())?;
        trial.engage_springs();
        trial.system.phases.assembly += seconds;
        Ok(trial)
    }

    /// Lets compliant contacts take up the overlap that they did not inherit: little by little, but all of it in a first
    /// step, which has nothing to inherit, where there is no inertia to throw, and among soft grains, whose solves are loose.
    fn engage_springs(&mut self) {
        let (model, h, results) = (self.model, self.h, &self.state.contact_results);
        let is_first = self.state.memory.length == 0.0 && results.iter().all(|result| result.deflection == 0.0);
        let falling = |body: usize| self.motions.falling(body);
        for row in self.rows.rows.iter_mut().filter(|row| !row.is_hard()) {
            let has_grain = row.pair.iter().any(|&body| model.bodies.is_grain(body));
            if is_first || model.is_static() || (has_grain && !row.is_faster_than(&self.state.bodies, h)) {
                row.deflect(f64::INFINITY);
            } else if self.state.interferences.binary_search(&row.pair).is_err() {
                // A wedged body cannot give way, so a sub-step's push adds no more than its weight to the spring's force.
                let time = h.min(row.time_squared(&self.state.bodies) / (RECOVERY * h));
                let pace = time * row.free_bodies().map(falling).fold(0.0, f64::max);
                row.recover(h * model.contact.stabilization.recovery(row.overlap / h, pace));
            }
        }
    }

    /// Gives up the trial, or where no shorter step is left goes on and notes the `cause`.
    pub fn diverge(&mut self, cause: Rejection, body: Option<usize>) -> Result<(), Stop> {
        if (self.request.may_shorten)(cause, body) {
            self.update_islands();
            return Err(Stop::Diverged { cause, body, jammed: self.jammed(cause, body) });
        }
        self.troubles.push((cause, body));
        Ok(())
    }

    pub fn update_islands(&mut self) {
        if std::mem::take(&mut self.outdated) {
            self.islands =
                islands(self.model.bodies.len(), &self.rows.rows, 0..self.rows.rows.len(), &self.constraints);
        }
    }

    pub fn island_of(&self, body: usize) -> Option<&Island> {
        self.islands.iter().find(|island| island.bodies.binary_search(&body).is_ok())
    }

    /// Gives each solid on supports its whole DP. The solver knows only the part on the free unknowns.
    pub fn load_supported(&mut self) {
        if self.model.supports.is_empty() {
            return;
        }
        let supported =
            self.loads.iter_mut().zip(self.model.bodies.iter()).filter(|(_, body)| body.dirichlet.is_some());
        supported.for_each(|(load, _)| load.clear());
        self.rows.rows.iter().for_each(|row| row.load_supported(&row.impulse, self.about.kick, &mut self.loads));
        self.constraints.load_supported(self.about.kick, &mut self.loads);
    }
}

/// The linkages that get no warm start. A contact that repeats a joint's row may press against it with any force, and the
/// solver keeps the one that it is given. That of a short sub-step, which is rounding or an impact, must not grow with `h`.
fn cold_linkages(model: &Model, state: &State, h: f64) -> BTreeSet<usize> {
    let last = state.memory.length;
    let grows = h > COLD_GROWTH * last && last < SHORT_SUBSTEP * model.step && !model.mechanism.joints.is_empty();
    let results = if grows && !model.is_static() { &state.contact_results[..] } else { &[] };
    let bodies = results.iter().filter(|result| result.is_loaded()).flat_map(|result| result.bodies);
    bodies.filter(|&body| model.bodies.linkages[body]).map(|body| model.bodies.mechanisms[body]).collect()
}
