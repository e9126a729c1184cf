//! The tolerance that each island's results need.

use super::energy_balance::is_impact;
use super::islands::Island;
use super::{Request, State};
use crate::body::Body;
use crate::constants::{FINEST_TOLERANCE, GRAIN_TOLERANCE, LOAD_SHARING};
use crate::contact::ContactRow;
use crate::integrator::Method;
use crate::model::Model;

/// Whether an island is in the midst of impacts: it has just had one, or one of its `rows` is about to.
pub(super) fn is_struck(model: &Model, state: &State, request: &Request, island: &Island, rows: &[ContactRow]) -> bool {
    let strikes = |row: &ContactRow| {
        let [gap, rate] = row.initial_gap(&state.bodies);
        gap + rate * request.span.h < 0.0 && is_impact(model, -rate, row.scale.thickness())
    };
    let was_struck = |body: &usize| request.scheme.methods[*body] == Method::Heap || state.memory.struck.contains(body);
    let is_static = island.bodies.iter().all(|&body| request.scheme.methods[body] == Method::Static);
    !is_static && (island.bodies.iter().any(was_struck) || island.rows.iter().any(|&row| strikes(&rows[row])))
}

/// The solver's error is a velocity, relative to that which the impulses would give to a free body. Over a step, the
/// error ε of a force F on a mass m is a gap ε h²F/m, which a solid of stiffness k turns into a force ε (k h²/m) F.
/// At a single node that strains one element, and not the whole solid, so the stress errs by the ratio of their sizes more.
pub(super) fn tolerance(model: &Model, island: &Island, is_struck: impl FnOnce() -> bool, h: f64) -> f64 {
    let (given, bodies) = (model.solver.tolerance, island.bodies.iter().copied());
    if !model.chooses_tolerance {
        return given;
    }
    if 2 * bodies.clone().filter(|&body| model.bodies.is_grain(body)).count() > island.bodies.len() {
        return GRAIN_TOLERANCE;
    }
    // The stresses of an impact are not resolved in any case.
    if is_struck() {
        return given;
    }
    let bodies = bodies.map(|body| &model.bodies[body]);
    let stiffness = |Body { def, .. }: &Body| {
        Some(def.mass() / def.crossing_time_squared()? * def.size()?.norm() * def.solid.as_ref()?.steepness)
    };
    let stiffest = bodies.clone().filter_map(stiffness).fold(0.0, f64::max);
    let floating = bodies.filter(|body| body.dirichlet.as_ref().is_none_or(|held| !held.is_complete));
    let lightest = floating.map(|body| body.def.mass()).fold(f64::INFINITY, f64::min);
    (LOAD_SHARING * lightest / (stiffest * h * h)).clamp(FINEST_TOLERANCE, given)
}
