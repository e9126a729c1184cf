//! The cone problem of one island in one iteration of the Newton loop.

use super::CHUNK;
use super::islands::Island;
use super::precision::Precision;
use super::task::Task;
use super::tolerance::step_tolerance;
use super::trial::TrialStep;
use crate::Vec3;
use crate::constants::REGULARIZATION;
use crate::contact::Rates;
use flexcone_cone::Solver;
use rayon::prelude::*;

impl TrialStep<'_, '_> {
    pub(super) fn motion_task(&self, island: &Island, precision: &Precision) -> Task<'_> {
        let (model, state, request, kick, h) = (self.model, self.state, self.request, self.about.kick, self.h);
        let (rows, motions, constraints) = (&self.rows.rows[..], &self.motions, &self.constraints);
        let free = move |body| motions.free(body);
        let closing = self.closing_speed(island);
        let pace = if precision.is_self_locked(island) { 0.0 } else { self.recovery_pace(island, closing) };
        let stopping = pace * island.bodies.iter().map(|&body| self.resisting_mass(body)).sum::<f64>();
        let inertia =
            || island.bodies.iter().map(|&body| kick[body].shape.mass * request.scheme.inertia(body)).sum::<f64>();
        let least_compliance = if self.is_regularized(island) { REGULARIZATION / inertia() } else { 0.0 };
        let contact = move |index: usize| {
            let row = &rows[index];
            let overlap =
                if state.interferences.binary_search(&row.pair).is_ok() { 0.0 } else { row.unwanted_overlap() };
            let (opening, compliance) = row.gap_law(&state.bodies, || request.scheme.between(row.pair), h);
            // A contact that bears more than it takes to stop the island is jammed, and a push would only load it.
            let speed = if row.impulse.x > stopping { pace * stopping / row.impulse.x } else { pace };
            // A ball climbs out of its dent as it rolls, and may be pressed by less than the overlap that is allowed. In a static
            // stage a push launches nothing, and friction keeps it from driving a body out.
            let is_held = model.is_static() && row.interface.friction > 0.0 && model.bodies.has_solid(row.pair);
            let speed =
                if is_held && !row.is_mortar() && overlap <= row.scale.excessive() { f64::INFINITY } else { speed };
            let opening = opening - model.contact.stabilization.recovery(overlap / h, speed);
            let velocity = row.velocity(kick, free) + Vec3::x() * opening + row.drift() / h;
            Rates { velocity, spin: row.spin(kick, free), compliance: compliance.max(least_compliance) }
        };
        let asked = step_tolerance(model, state, request, motions, island, rows);
        let tolerance = self.aimed_tolerance(island, precision, asked, closing);
        Task {
            solver: Solver { tolerance, ..model.solver },
            asked,
            law: model.contact.law,
            sparing: tolerance < asked && precision.may_stall(),
            duration: h,
            block: Box::new(|body| motions.block(body)),
            share: Box::new(|body| request.scheme.of(body).implicit),
            mass_scale: Box::new(|body| motions.mass_scale(body)),
            contact: Box::new(contact),
            joint_row: Box::new(move |joint_row, bodies| constraints.constraint(joint_row, bodies, free)),
            counted: false,
        }
    }

    /// That by which impulses turn into velocities. In a static stage the damping stands in for it.
    pub(super) fn resisting_mass(&self, body: usize) -> f64 {
        self.about.kick[body].shape.mass * if self.model.is_static() { self.motions.mass_scale(body) } else { 1.0 }
    }

    pub(super) fn is_regularized(&self, island: &Island) -> bool {
        island.bodies.iter().any(|body| self.request.regularized.contains(body))
    }

    /// The largest speed at which the free motion would close a gap beyond zero.
    fn closing_speed(&self, island: &Island) -> f64 {
        let (rows, free) = (&self.rows.rows, |body| self.motions.free(body));
        let speed = |&row: &usize| -rows[row].velocity(self.about.kick, free).x - rows[row].gap / self.h;
        island.rows.par_iter().with_min_len(CHUNK).map(speed).reduce(|| 0.0, f64::max)
    }

    /// The speed of which the push on old overlap is a share. Solids also close their contacts by springing back, and a
    /// push at that pace would load a self-locked one.
    fn recovery_pace(&self, island: &Island, closing: f64) -> f64 {
        if island.bodies.iter().all(|&body| self.model.bodies[body].def.solid.is_none()) {
            return closing;
        }
        island.bodies.iter().map(|&body| self.motions.falling(body) * self.h).fold(0.0, f64::max).min(closing)
    }
}
