//! What a step of any stage gives.

use crate::modes::{Shapes, Spectrum};
use flexcone_mechanics::step::{Forces, Snapshot, State};

pub(crate) struct StepResult<C> {
    pub state: State,
    /// What its controller remembers.
    pub control: C,
    pub forces: Forces,
    /// The hardest solve of the sub-steps that were kept, if the step may be exported.
    pub snapshot: Option<Snapshot>,
    /// Those of a modal or a buckling stage.
    pub modes: Option<(Spectrum, Shapes)>,
}

impl<C> StepResult<C> {
    pub fn map_control<D>(self, map: impl FnOnce(C) -> D) -> StepResult<D> {
        let Self { state, control, forces, snapshot, modes } = self;
        StepResult { state, control: map(control), forces, snapshot, modes }
    }
}
