//! What Newton's method needs in a plastic solid: a first tangent that foresees the flow, and a line search.
//!
//! The tangent of a point falls a hundredfold as it yields. An elastic first iteration spreads the strain over points that
//! will unload, and a plastic one overshoots in those that do.

use super::{Motion, NODES};
use crate::Vec3;
use flexcone_element::Deformations;
use flexcone_sparse::{Error, Symmetry};
use flexcone_support::dot;

/// A correction is cut back until the force along it is within this share of the first (Crisfield, 1991).
const SLACK: f64 = 0.5;
const MOST_CUTS: usize = 6;
/// No cut leaves less than this share of the interval.
const DEEPEST_CUT: f64 = 0.1;

impl Motion<'_> {
    /// Begins the step with the last one's tangent, and returns true, unless it is plain that the flow stops. Where rows
    /// hold the body, only the first iteration tells.
    pub(super) fn resume_flow(&mut self) -> Result<bool, Error> {
        let Some(flowing) = self.start.shape.deformations.flowing() else { return Ok(false) };
        self.assemble(&flowing, Symmetry::Symmetric)?;
        self.predict(self.residual());
        let is_held = self.start.state.internal.as_ref().is_some_and(|internal| internal.is_held);
        self.has_resumed = is_held || self.flows_on(&self.free);
        Ok(self.has_resumed)
    }

    fn flows_on(&self, mean: &[Vec3]) -> bool {
        let start = &self.start.shape.deformations;
        self.def.solid.as_ref().is_some_and(|solid| solid.elements.flow_along(start, &mean[NODES..]) > 0.0)
    }

    /// If the first iteration took that tangent and unloads, begins again with the elastic one and returns true.
    pub(crate) fn retract_flow(&mut self) -> Result<bool, Error> {
        if !std::mem::take(&mut self.has_resumed) || self.flows_on(&self.mean) {
            return Ok(false);
        }
        (self.mean, self.end) = (self.base.clone(), self.start.clone());
        self.assemble_at_start()?;
        self.predict(self.residual());
        Ok(true)
    }

    /// Notes for the next step whether any of the `rows`' impulses bear on a plastic solid.
    pub(super) fn note_rows(&mut self, rows: &[Vec3]) {
        if !self.base_residual.is_empty() && rows.iter().any(|impulse| *impulse != Vec3::zeros()) {
            self.internal.is_held = true;
            self.end.state.internal = self.kept_internal();
        }
    }

    /// The state at the end, with the strains that the present linearization predicts.
    pub(super) fn predicted(&self) -> Option<Deformations> {
        let change: Vec<Vec3> = self.mean.iter().zip(&self.base).map(|(y, base)| (y - base) * self.h).collect();
        let (reached, from) = (&self.end.shape.deformations, &self.base_shape.deformations);
        Some(self.def.solid.as_ref()?.elements.with_linear_strains(reached, from, &change[NODES..]))
    }

    /// Whether any point yields in the present iteration.
    pub(super) fn is_flowing(&self) -> bool {
        self.def.solid.as_ref().is_some_and(|solid| solid.elements.yield_work(self.deformations(), self.blend()) > 0.0)
    }

    /// If the last correction has overshot under the rows' impulse DP, moves back along it and returns true. That only
    /// moves the point about which the next iteration is linearized.
    pub(super) fn backtrack(&mut self, contact: &[Vec3]) -> bool {
        let Some(solid) = self.def.solid.as_ref().filter(|_| !self.base_residual.is_empty()) else { return false };
        let change: Vec<Vec3> = self.mean.iter().zip(&self.base).map(|(y, base)| y - base).collect();
        let mut free = change.clone();
        self.dirichlet().iter().for_each(|dirichlet| dirichlet.confine(&mut free));
        let pushed = dot(&change, contact) * self.weights.implicit;
        let first = dot(&change, &self.base_residual) + pushed;
        // A correction that moves the supports must be taken whole.
        if first <= 0.0 || dot(&free, &free) < (1.0 - 1e-12) * dot(&change, &change) {
            return false;
        }
        // The false strains of a turn are no reason to cut, so the stresses are the predicted ones.
        let along = |motion: &Self| {
            let work = |end: &Deformations| {
                let forces =
                    solid.elements.step_forces([motion.deformations()[0], end], motion.blend(), &motion.expected);
                dot(&change[NODES..], &forces) * motion.weights.implicit * motion.h
            };
            let shift = motion.predicted().map_or(0.0, |predicted| work(&predicted) - work(motion.deformations()[1]));
            dot(&change, &motion.residual()) + pushed + shift
        };
        let [mut low, mut high] = [[0.0, first], [1.0, along(self)]];
        if high[1] >= -SLACK * first {
            return false;
        }
        for _ in 0..MOST_CUTS {
            // A force that is not a number, as in an inverted cell, takes the deepest cut.
            let cut = (low[1] / (low[1] - high[1])).max(DEEPEST_CUT);
            let share = low[0] + (high[0] - low[0]) * cut.min(1.0 - DEEPEST_CUT);
            self.advance(self.base.iter().zip(&change).map(|(base, change)| base + change * share).collect());
            let force = along(self);
            if force.abs() <= SLACK * first {
                break;
            }
            *(if force > 0.0 { &mut low } else { &mut high }) = [share, force];
        }
        true
    }
}
