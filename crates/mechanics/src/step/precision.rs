//! How closely each iteration of the Newton loop solves, and whether the last one was close enough.

use super::islands::Island;
use super::task::{Effect, Solved};
use super::trial::{Residual, TrialStep};
use super::{CHUNK, Stop};
use crate::body::LINEAR;
use crate::constants::{
    CORE_DEPTH, FINEST_TOLERANCE, MOST_TIGHTENING, ROUGH_TOLERANCE, SCALED_CONDITION, SELF_LOCKING, SWEEP_RESTARTS,
    TIGHTENING_MARGIN,
};
use crate::contact::ContactRow;
use crate::{Mode, Rejection};
use flexcone_cone::Law;
use rayon::prelude::*;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

/// How closely the next iteration solves.
#[derive(Default)]
pub(super) struct Precision {
    /// While rows or forces may still change.
    pub rough: bool,
    /// The tolerances that were tightened to keep the solver's error from showing as overlap, by first bodies.
    tightened: BTreeMap<usize, f64>,
    stalls: usize,
    /// The first bodies of the islands that friction has made self-locking, where no overlap can be pushed out.
    self_locked: BTreeSet<usize>,
}

impl Precision {
    pub fn new(rough: bool) -> Self {
        Self { rough, ..Self::default() }
    }

    /// Whether sweeps that stall may still start afresh.
    pub fn may_stall(&self) -> bool {
        self.stalls < SWEEP_RESTARTS
    }

    pub fn is_self_locked(&self, island: &Island) -> bool {
        self.self_locked.contains(&island.bodies[0])
    }

    fn wanted(&self, body: usize, asked: f64) -> f64 {
        self.tightened.get(&body).map_or(asked, |tightened| tightened.min(asked))
    }
}

impl TrialStep<'_, '_> {
    /// The tolerance of the next solve of an island whose results need `asked`, and whose gaps close at the speed `closing`.
    pub(super) fn aimed_tolerance(&self, island: &Island, precision: &Precision, asked: f64, closing: f64) -> f64 {
        let wanted = precision.wanted(island.bodies[0], asked);
        if !precision.rough {
            return wanted;
        }
        // The solver's error is a share of the free motion, and must not carry surfaces through each other.
        let thicknesses = island.bodies.iter().map(|&body| self.about.kick[body].collider.thickness());
        let crossing =
            CORE_DEPTH * thicknesses.fold(f64::INFINITY, f64::min) / (closing * self.h).max(f64::MIN_POSITIVE);
        // The forces that a rough solve leaves on a scaled mass would pass for slow convergence.
        let is_scaled = island.bodies.iter().any(|&body| self.motions.mass_scale(body) > 1.0);
        let rough = if is_scaled { ROUGH_TOLERANCE / SCALED_CONDITION.sqrt() } else { ROUGH_TOLERANCE };
        wanted.max(rough.min(crossing))
    }

    /// After an iteration that changed nothing: whether some island needs a closer solve.
    pub(super) fn refine(&mut self, precision: &mut Precision) -> Result<bool, Stop> {
        let (mut again, mut stalled, mut penetrating) = (false, false, None);
        for &Residual { body, error, asked, aimed, iterative, gap_error, is_self_locked } in &self.residuals {
            let (penetrates, wanted) =
                (self.model.contact.stabilization.bounds_overlap() && gap_error > 1.0, precision.wanted(body, asked));
            let may_stall = iterative && precision.may_stall();
            if is_self_locked && precision.self_locked.insert(body) {
                again = true;
            } else if penetrates && error <= wanted && wanted > FINEST_TOLERANCE {
                precision
                    .tightened
                    .insert(body, (error / (TIGHTENING_MARGIN * gap_error).min(MOST_TIGHTENING)).max(FINEST_TOLERANCE));
                again = true;
            } else if aimed < asked && may_stall && error > wanted && (penetrates || error > asked) {
                stalled = true;
            } else if error > wanted && aimed > wanted {
                again = true;
            } else if penetrates && (error <= asked || self.model.is_static() && !iterative) {
                // Later trials make up for the forces of a static one that fell short, but would keep its overlap.
                penetrating = Some(body);
            }
        }
        (precision.rough, precision.stalls) = (false, precision.stalls + usize::from(stalled));
        if !(again || stalled) && penetrating.is_some() {
            self.diverge(Rejection::Geometry, penetrating)?;
        }
        Ok(again || stalled)
    }

    /// How a solve went, once the bodies have moved by it.
    pub(super) fn residual(&self, island: &Island, solved: &Solved) -> Residual {
        let each = island
            .rows
            .par_iter()
            .with_min_len(CHUNK)
            .map(|&row| self.rows.rows[row].penetration_ratio(&self.model.contact));
        Residual {
            gap_error: each.reduce(|| 0.0, f64::max).max(self.pushing_gap_error(island, solved)),
            is_self_locked: self.is_self_locked(island, solved),
            ..solved.residual(island)
        }
    }

    /// The gap or overlap that the solver's error leaves in a hard row that pushes, over the allowance. That error is a
    /// share of the free motion, which is vast for stiff solids under load at a long step, or of the motion that the impulses
    /// would give to free bodies, which is vast for a light one that is squeezed.
    fn pushing_gap_error(&self, island: &Island, solved: &Solved) -> f64 {
        if !self.model.chooses_tolerance || self.model.contact.law != Law::Coulomb || solved.iterative {
            return 0.0;
        }
        let rows = island.rows.iter().map(|&row| &self.rows.rows[row]).filter(|row| row.scale.slop() == 1.0);
        let rows = rows.filter(|row| row.is_hard() && row.mode != Mode::Open && row.cohesion == 0.0);
        let beyond = rows.clone().filter(|row| row.remaining().abs() > row.scale.allowance());
        let mobility = |body: usize| (self.about.kick[body].shape.mass * self.motions.mass_scale(body)).recip();
        let scale = |row: &ContactRow| {
            let free = row.velocity(self.about.kick, |body| self.motions.free(body)).norm();
            free + row.impulse.norm() * row.free_bodies().map(mobility).sum::<f64>()
        };
        let explained = LazyCell::new(|| solved.error * self.h * rows.map(scale).sum::<f64>());
        beyond.map(|row| row.remaining().abs().min(*explained) / row.scale.allowance()).fold(0.0, f64::max)
    }

    /// A push on a self-locked rigid body has no solution, and its forces run off until they dwarf the solver's error.
    /// A solid gives way, so its contacts count among the loads that may explain them.
    fn is_self_locked(&self, island: &Island, solved: &Solved) -> bool {
        let is_rigid = |body: usize| self.model.bodies[body].def.solid.is_none();
        let net = |(&body, effect): (&usize, &Effect)| self.resisting_mass(body) * effect.response()[LINEAR].norm();
        let rigid_bodies = island.bodies.iter().zip(&solved.effects).filter(|(body, _)| is_rigid(**body));
        let (mut most, mut loads) = (0.0, rigid_bodies.map(net).sum::<f64>());
        for (&row, impulse) in island.rows.iter().zip(&solved.impulses) {
            match self.rows.rows[row].pair.map(is_rigid) {
                [true, true] => most = impulse.x.max(most),
                [false, false] => {}
                _ => loads += impulse.norm(),
            }
        }
        !solved.iterative && most > SELF_LOCKING * loads
    }
}
