//! The stages of a run, and the model as it stands in each phase of them.

use super::Model;
use crate::body::{CachedState, Dirichlet};
use crate::contact::ContactModel;
use crate::signal::Window;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Procedure {
    Dynamic,
    Static,
    /// Each has one step, which takes no time and finds this many modes.
    Modal(usize),
    Buckling(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage {
    pub procedure: Procedure,
    pub start: f64,
    pub end: f64,
    pub step: f64,
    /// The steps of the run before it, and its own.
    pub before: u64,
    pub steps: u64,
    pub theta: Option<f64>,
    pub accuracy: f64,
}

impl Stage {
    /// The time after this many steps of the run, and a `share` of the next.
    pub fn time(&self, steps: u64, share: f64) -> f64 {
        match (steps - self.before) as f64 + share {
            own if own == self.steps as f64 => self.end,
            own => self.start + own * self.step,
        }
    }

    pub fn finds_modes(&self) -> bool {
        matches!(self.procedure, Procedure::Modal(_) | Procedure::Buckling(_))
    }

    /// Whether its last step is the one after this many of the run.
    pub fn ends_after(&self, steps: u64) -> bool {
        steps + 1 == self.before + self.steps
    }
}

impl Model {
    pub fn stage(&self) -> &Stage {
        &self.stages[self.stage]
    }

    pub fn is_static(&self) -> bool {
        self.stage().procedure == Procedure::Static
    }

    /// The stage of the step that follows this many. The last goes on past its end.
    pub fn stage_after(&self, steps: u64) -> usize {
        self.stages.partition_point(|stage| stage.before <= steps) - 1
    }

    /// The steps before the phase that the step after this many is in.
    pub fn phase_after(&self, steps: u64) -> u64 {
        self.changes.range(..=steps).next_back().copied().unwrap_or(0)
    }

    pub fn starts_phase_at(&self, time: f64) -> bool {
        time == self.stage().time(self.since, 0.0)
    }

    /// Whether stresses are let go at this `time`: a prestress at zero, or those of a joint, a tie or a support that ends.
    pub fn lets_go_at(&self, time: f64) -> bool {
        let mut windows = self.mechanism.windows.iter().chain(self.supports.iter().map(|support| &support.window));
        time == 0.0 || self.starts_phase_at(time) && windows.any(|window| window.steps[1] == self.since)
    }

    /// The same model in the phase that follows this many steps. Supports and joints take hold of the bodies in `states`.
    pub fn in_phase(&self, since: u64, states: &[CachedState]) -> Self {
        let stage = self.stage_after(since);
        let Stage { step, theta, accuracy, .. } = self.stages[stage];
        let mut model = Self { stage, since, step, theta, accuracy, ..self.clone() };
        let mut timed = self.supports.iter().filter(|support| support.window != Window::ALWAYS);
        for body in BTreeSet::from_iter(timed.clone().map(|support| support.body)) {
            let (member, own) = (&mut Arc::make_mut(&mut model.bodies).list[body], self.supports.iter().enumerate());
            let own = own.filter(|(_, support)| support.body == body);
            member.dirichlet =
                member.def.solid.as_ref().and_then(|solid| Dirichlet::new(solid, &states[body].axes, own, since));
        }
        if model.is_static() != self.is_static() || timed.next().is_some() {
            let is_static = model.is_static();
            Arc::make_mut(&mut model.bodies).list.iter_mut().for_each(|body| body.suit_axes(is_static));
        }
        (model.mechanism.bodies, model.mechanism.since) = (Arc::clone(&model.bodies), since);
        for joint in 0..model.mechanism.joints.len() {
            if model.mechanism.takes_hold(joint) {
                model.mechanism.joints[joint].set_seat(self.mechanism.joints[joint].seat_in(states));
            }
        }
        Self { contact: ContactModel { accuracy, ..model.contact }.around(&model.mechanism), ..model }
    }
}
