//! The tolerance that each island's results need.

use super::attempt::Attempt;
use super::islands::Island;
use super::{Request, State};
use crate::constants::{FINEST_TOLERANCE, GRAIN_TOLERANCE, LOAD_SHARING};
use crate::model::Model;
use crate::scheme::Method;

impl Attempt<'_, '_> {
    pub(super) fn tolerance(&self, island: &Island) -> f64 {
        tolerance(self.model, island, |body| is_struck(self.state, self.request, body), self.h)
    }
}

/// Whether a body is in the midst of impacts.
pub(super) fn is_struck(state: &State, request: &Request, body: usize) -> bool {
    match request.scheme.methods[body] {
        Method::Static => false,
        Method::Heap => true,
        _ => state.memory.struck.contains(&body),
    }
}

/// The solver's error is a velocity, relative to that which the impulses would give to a free body. Over a step, the
/// error ε of a force F on a mass m is a gap ε h²F/m, which a solid of stiffness k turns into a force ε (k h²/m) F.
pub(super) fn tolerance(model: &Model, island: &Island, is_struck: impl Fn(usize) -> bool, h: f64) -> f64 {
    let (given, bodies) = (model.solver.tolerance, island.bodies.iter().copied());
    if !model.chooses_tolerance {
        return given;
    }
    if 2 * bodies.clone().filter(|&body| model.is_grain(body)).count() > island.bodies.len() {
        return GRAIN_TOLERANCE;
    }
    // The stresses of an impact are not resolved in any case.
    if bodies.clone().any(is_struck) {
        return given;
    }
    let forms = bodies.map(|body| &model.bodies[body].form);
    let stiffest =
        forms.clone().filter_map(|form| Some(form.mass() / form.crossing_time_squared()?)).fold(0.0, f64::max);
    let lightest = forms.map(|form| form.mass()).fold(f64::INFINITY, f64::min);
    (LOAD_SHARING * lightest / (stiffest * h * h)).clamp(FINEST_TOLERANCE, given)
}
