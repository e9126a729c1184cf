//! What passes from one stage to the next, and the step of each kind.

use crate::Watch;
use crate::dynamic::{Controller, ControllerState};
use crate::modes::analyse;
use crate::statics::{StaticController, StaticState, slacks};
use crate::step_result::StepResult;
use flexcone_mechanics::model::{Model, Procedure};
use flexcone_mechanics::report::StepError;
use flexcone_mechanics::step::{Forces, Memory, State, System};

/// What the controllers remember. A phase starts with nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Control {
    pub dynamic: ControllerState,
    pub statics: StaticState,
}

/// The state with which `next` goes on from `last`. The energy that a static stage halts, or that goes with a spring, is
/// dissipated.
pub(crate) fn carried_over(state: &State, [last, next]: [&Model; 2]) -> State {
    if next.stage().finds_modes() {
        return state.clone();
    }
    let mut carried = State { memory: Memory::default(), steady: false, ..state.clone() };
    if next.is_static() {
        carried.halt();
    }
    carried.joint_state.seat(&next.mechanism);
    if next.mechanism.windows.iter().any(|window| window.holds_step(last.since) != window.holds_step(next.since)) {
        // Other faces may touch now.
        let State { manifolds, deepest, .. } = State::new(next, carried.bodies.clone());
        (carried.manifolds, carried.deepest) = (manifolds, deepest);
    }
    let lost = state.energies(last).iter().sum::<f64>() - carried.energies(next).iter().sum::<f64>();
    (carried.ledger.dissipated, carried.ledger.work) =
        (carried.ledger.dissipated + lost.max(0.0), carried.ledger.work - lost.min(0.0));
    carried
}

/// `None` if the watch asked to stop.
pub(crate) fn take_step(
    system: &mut System,
    (state, control): (&State, &Control),
    forces: &Forces,
    steps_taken: u64,
    watch: Watch,
) -> Result<Option<StepResult<Control>>, StepError> {
    let exported = system.model.spec.export.wants(steps_taken + 1, false);
    Ok(match system.model.stage().procedure {
        Procedure::Modal(_) | Procedure::Buckling(_) => {
            let start = system.model.stage().start;
            let slacks = slacks(system.model, system.controls, state, forces)?;
            let modes = Some(analyse(system, state, start == 0.0, &slacks)?);
            Some(StepResult {
                state: state.clone(),
                control: Control::default(),
                forces: forces.clone(),
                snapshot: None,
                modes,
            })
        }
        Procedure::Dynamic => {
            let result = Controller::new(system, &control.dynamic, steps_taken, watch).advance(state, exported)?;
            result.map(|result| result.map_control(|dynamic| Control { dynamic, ..Control::default() }))
        }
        Procedure::Static => {
            let result =
                StaticController::new(system, &control.statics, steps_taken, watch).advance(state, exported)?;
            result.map(|result| result.map_control(|statics| Control { statics, ..Control::default() }))
        }
    })
}
