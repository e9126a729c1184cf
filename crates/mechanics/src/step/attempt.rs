//! A sub-step while it is being tried.

use super::islands::{Island, islands};
use super::motions::Motions;
use super::{Request, Rhos, Snapshot, State, Stop, System};
use crate::body::Instants;
use crate::contact::{Pair, Rows};
use crate::joint::{Closure, Linkage};
use crate::model::Model;
use crate::report::timed;
use crate::{Cause, Vec3};

/// How the last solve of one island went.
#[derive(Clone, Copy)]
pub(super) struct Residual {
    pub body: usize,
    pub error: f64,
    /// The island's tolerance, and that of this solve.
    pub asked: f64,
    pub aimed: f64,
    /// Whether the error is that of sweeps, which a shorter step would not lessen.
    pub swept: bool,
    /// The gap or overlap that it leaves, over the most that a step may keep.
    pub misfit: f64,
    pub is_wedged: bool,
}

pub(super) struct Attempt<'a, 's> {
    pub system: &'a mut System<'s>,
    pub model: &'a Model,
    pub state: &'a State,
    pub request: &'a Request<'a>,
    pub instants: Instants<'a>,
    pub h: f64,
    pub motions: Motions<'a>,
    pub rows: Rows<'a>,
    pub linkage: Linkage<'a>,
    /// Those of the last pass, and whether rows have come or gone since.
    pub islands: Vec<Island>,
    pub outdated: bool,
    pub residuals: Vec<Residual>,
    pub closure: Closure,
    /// DP on each body that has a full motion; empty where there is no contact.
    pub loads: Vec<Vec<Vec3>>,
    pub rhos: Rhos,
    /// Whether no pass so far has changed the rows or the forces.
    pub steady: bool,
    pub troubles: Vec<Cause>,
    pub locked: bool,
    pub snapshot: Option<Snapshot>,
}

impl<'a, 's> Attempt<'a, 's> {
    /// Lets each body give its block of H and its free velocity, and builds the rows with their warm start.
    pub fn start(
        system: &'a mut System<'s>,
        state: &'a State,
        request: &'a Request<'a>,
        instants: Instants<'a>,
    ) -> Result<Self, Stop> {
        let (model, controls, h, memory) = (system.model, system.controls, request.span.h, &state.memory);
        // The impulses of an impact do not grow with the next step.
        let duration = |body: usize| if memory.struck.contains(&body) { h.min(memory.length) } else { h };
        let (motions, linkage) = timed(&mut system.phases.assembly, || {
            let linkage =
                Linkage::new(&model.mechanism, &controls.drives, instants, &state.strain, duration, request.span)?;
            Ok::<_, Stop>((Motions::new(model, controls, instants, memory, request)?, linkage))
        })?;
        let rows = timed(&mut system.phases.collision, || {
            let (shorter, free) = (|pair: Pair| duration(pair[0]).min(duration(pair[1])), |body| motions.free(body));
            Rows::at_start(&model.contact, instants, &state.neighbours, &state.touches, shorter, free, request.span)
        });
        system.workspaces.motion.forget_values();
        system.workspaces.impact.forget_values();
        let mut attempt = Self {
            system,
            model,
            state,
            request,
            instants,
            h,
            motions,
            rows,
            linkage,
            islands: Vec::new(),
            outdated: false,
            residuals: Vec::new(),
            closure: Closure::Closed,
            loads: Vec::new(),
            rhos: state.rhos.clone(),
            steady: true,
            troubles: Vec::new(),
            locked: false,
            snapshot: None,
        };
        let mut seconds = 0.0;
        timed(&mut seconds, || attempt.engage_joints())?;
        attempt.system.phases.assembly += seconds;
        Ok(attempt)
    }

    /// Gives up the trial, or where no shorter step is left goes on and notes the `cause`.
    pub fn diverge(&mut self, cause: Cause, body: Option<usize>) -> Result<(), Stop> {
        if (self.request.may_shorten)(cause) {
            self.update_islands();
            return Err(Stop::Diverged { cause, body, jammed: self.jammed(cause, body) });
        }
        self.troubles.push(cause);
        Ok(())
    }

    pub fn update_islands(&mut self) {
        if std::mem::take(&mut self.outdated) {
            self.islands = islands(self.model.bodies.len(), &self.rows.rows, 0..self.rows.rows.len(), &self.linkage);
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
            self.loads.iter_mut().zip(self.model.bodies.iter()).filter(|(_, body)| body.restraint.is_some());
        supported.for_each(|(load, _)| load.clear());
        self.rows.rows.iter().for_each(|row| row.load_supported(&row.impulse, self.instants.kick, &mut self.loads));
        self.linkage.load_supported(self.instants.kick, &mut self.loads);
    }
}
