//! The tolerance that each island's results need.

use super::impacts::is_impact;
use super::islands::Island;
use super::motions::Motions;
use super::{Request, State};
use crate::constants::{FINEST_TOLERANCE, GRAIN_TOLERANCE, LOAD_SHARING};
use crate::contact::ContactRow;
use crate::integrator::Method;
use crate::model::Model;

/// Whether an island is in the midst of impacts: it has just had one, or one of its `rows` is about to.
fn is_struck(model: &Model, state: &State, request: &Request, island: &Island, rows: &[ContactRow]) -> bool {
    let strikes = |row: &ContactRow| {
        let [gap, rate] = row.initial_gap(&state.bodies);
        !row.is_lasting() && gap + rate * request.span.h < 0.0 && is_impact(model, -rate, row.scale.thickness())
    };
    let was_struck = |body: &usize| request.scheme.methods[*body] == Method::Heap || state.memory.struck.contains(body);
    island.bodies.iter().any(was_struck) || island.rows.iter().any(|&row| strikes(&rows[row]))
}

/// Whether the engine chooses the tolerance, and most of the island's bodies are grains.
fn is_granular(model: &Model, island: &Island) -> bool {
    let grains = island.bodies.iter().filter(|&&body| model.bodies.is_grain(body)).count();
    model.chooses_tolerance && 2 * grains > island.bodies.len()
}

/// Where no stresses are at stake.
pub(super) fn tolerance(model: &Model, island: &Island) -> f64 {
    if is_granular(model, island) { GRAIN_TOLERANCE } else { model.solver.tolerance }
}

/// The solver's error is a velocity, relative to that which the impulses would give to a free body. Over a step, the
/// error ε of a force F on a mass m is a gap ε h²F/m, which a solid of stiffness k turns into a force ε (k h²/m) F.
/// At a single node that strains one element, and not the whole solid, so the stress errs by the ratio of their sizes more.
/// Multipliers magnify an error of their gaps once more, so a static answer asks for the accuracy times that share.
pub(super) fn step_tolerance(
    model: &Model,
    state: &State,
    request: &Request,
    motions: &Motions,
    island: &Island,
    rows: &[ContactRow],
) -> f64 {
    let (given, bodies, h) = (tolerance(model, island), island.bodies.iter().copied(), request.span.h);
    let is_static = || bodies.clone().all(|body| request.scheme.methods[body] == Method::Static);
    // The stresses of an impact are not resolved in any case.
    if !(model.chooses_tolerance || model.is_static())
        || is_granular(model, island)
        || (!is_static() && is_struck(model, state, request, island, rows))
    {
        return given;
    }
    let stiffest = bodies.clone().filter_map(|body| model.bodies[body].least_stiffness()).fold(0.0, f64::max);
    let floating =
        bodies.clone().filter(|&body| model.bodies[body].dirichlet.as_ref().is_none_or(|held| !held.is_complete));
    let lightest =
        floating.map(|body| model.bodies[body].def.mass() * motions.mass_scale(body)).fold(f64::INFINITY, f64::min);
    let has_mortar = || island.rows.iter().any(|&row| rows[row].is_mortar());
    let share = if is_static() && has_mortar() { LOAD_SHARING * model.accuracy } else { LOAD_SHARING };
    // In a static stage the free motion of a rigid body is many times its size, and the error must not be.
    let give = |body: usize| {
        Some(request.scheme.dampings.get(body)?)
            .map(|damping| damping.give * damping.inertia / motions.mass_scale(body))
    };
    let most = given / bodies.clone().filter_map(give).fold(1.0, f64::max);
    (share * lightest / (stiffest * h * h)).min(most).clamp(FINEST_TOLERANCE.min(given), given)
}
