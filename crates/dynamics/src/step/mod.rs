//! One step of the model: taken whole if it can be, and otherwise in halves.

mod attempt;
mod awake;
mod doubts;
mod factorized;
mod flows;
mod impact;
mod islands;
mod joints;
mod motions;
mod separation;
mod snapshot;
mod swept;
mod task;

pub(crate) use flows::Tally;
pub(crate) use islands::Workspaces;
pub use snapshot::Snapshot;
pub(crate) use task::Rhos;

use crate::body::Pose;
use crate::contact::{Neighbours, Pair, Survey, Touch, survey_at_rest};
use crate::function::Span;
use crate::joint::{Six, Strain};
use crate::model::{Controls, Instance, Model};
use crate::report::{out_of_range, timed};
use crate::{Inversion, Mode, Overlap, Phases, Report, Shortfall, Vec3};
use attempt::Attempt;
use awake::with_a_thread_awake;

/// With this many nodes in solids, a step has work for a second thread throughout.
const BUSY_NODES: usize = 1000;

/// The world at one instant. Poses and neighbours follow from the bodies' states, bit for bit.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub poses: Vec<Pose>,
    pub neighbours: Vec<Neighbours>,
    /// The deepest overlap.
    pub deepest: f64,
    /// The last step's contacts, in the order of their pairs and parts.
    pub touches: Vec<Touch>,
    /// The elastic energy of compliant contacts.
    pub stored: f64,
    /// The pairs whose overlap cannot be removed, in rising order.
    pub wedged: Vec<Pair>,
    pub strain: Strain,
    pub rhos: Rhos,
    /// Whether no pass of the last sub-step changed its rows or forces.
    pub steady: bool,
    /// What has passed each sink and source.
    pub flows: Vec<Tally>,
}

impl State {
    pub fn new(model: &Model, poses: Vec<Pose>) -> Self {
        let Survey { neighbours, deepest, .. } = survey_at_rest(model, &poses, |scale| scale.noticeable());
        Self {
            poses,
            neighbours,
            deepest,
            touches: Vec::new(),
            stored: 0.0,
            wedged: Vec::new(),
            strain: Strain::at_rest(model),
            rhos: Rhos::new(),
            steady: false,
            flows: vec![Tally::default(); model.gates.len()],
        }
    }

    pub fn inversions(&self, model: &Model) -> Vec<Inversion> {
        let of_body = |(body, pose): (&Instance, &Pose)| {
            let inverted = pose.shape.inverted(body.form.solid.as_ref()?);
            let elements: Vec<u64> = inverted.into_iter().map(|element| body.catalogue.label(element)).collect();
            (!elements.is_empty()).then(|| Inversion { body: body.name.clone(), elements })
        };
        model.bodies.iter().zip(&self.poses).filter_map(of_body).collect()
    }

    pub fn loaded_contacts(&self) -> usize {
        self.touches.iter().filter(|touch| touch.mode != Mode::Open).count()
    }
}

impl Neighbours {
    pub fn overlap(&self, model: &Model) -> Overlap {
        Overlap { bodies: self.pair.map(|body| model.bodies[body].name.clone()), depth: self.proximity.depth() }
    }
}

/// Means over one step of the model, in world axes.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Forces {
    /// The net force of the contacts on each body.
    pub contacts: Vec<Vec3>,
    /// The force of each support on its body.
    pub supports: Vec<Vec3>,
    /// The force of each joint on its second body, and the torque about its point.
    pub joints: Vec<Six>,
}

impl Forces {
    pub fn zero(model: &Model) -> Self {
        Self {
            contacts: vec![Vec3::zeros(); model.bodies.len()],
            supports: vec![Vec3::zeros(); model.supports.len()],
            joints: vec![Six::zeros(); model.joints.len()],
        }
    }
}

/// A reason to take a step in halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Doubt {
    /// A body near others turns too far for straight paths.
    Turning,
    /// A contact acted beyond its features, or a row did work, which are errors of the step's length.
    Overreach,
    /// Closing the joints or the contacts keeps creating energy.
    Pumping,
    /// Joints swing a light body faster than the step resolves.
    Whipping,
    /// The joints did not close.
    Open,
    /// The solver failed among joints and contacts. Friction can lock against the error of a straight step on an arc.
    Locking,
    /// Sweeps used up their iterations, or any method did in a model that accepts the overlap.
    Budget,
    Short(Shortfall),
}

impl Doubt {
    /// How many times a step is halved for this reason.
    fn halvings(self) -> u32 {
        match self {
            Self::Turning | Self::Whipping | Self::Open => 14,
            Self::Short(Shortfall::Geometry | Shortfall::Balance) => 10,
            Self::Pumping | Self::Locking => 8,
            Self::Overreach => 4,
            Self::Short(Shortfall::Solver) => 3,
            Self::Budget => 0,
        }
    }

    fn shortfall(self) -> Option<Shortfall> {
        match self {
            Self::Turning => Some(Shortfall::Geometry),
            Self::Whipping => Some(Shortfall::Balance),
            Self::Budget | Self::Locking => Some(Shortfall::Solver),
            Self::Overreach | Self::Open | Self::Pumping => None,
            Self::Short(shortfall) => Some(shortfall),
        }
    }
}

/// Why an attempt was dropped.
enum Stop {
    Split,
    Failed(String),
}

impl From<flexcone_solver::Error> for Stop {
    fn from(error: flexcone_solver::Error) -> Self {
        Self::Failed(out_of_range(error))
    }
}

pub(crate) struct Stepper<'a> {
    model: &'a Model,
    controls: &'a Controls,
    steps_taken: u64,
    workspaces: &'a mut Workspaces,
    phases: &'a mut Phases,
    pub report: Report,
    pub forces: Forces,
    /// The hardest solve of the sub-steps that were kept, if the step may be exported.
    pub snapshot: Option<Snapshot>,
    /// How often the present sub-step has been halved.
    depth: u32,
    /// Doubts that halving did not cure in this step, and for which it is not tried again.
    incurable: Vec<Doubt>,
    /// Whether a halving has not undone a lock, so that the contacts among joints yield for the rest of the step.
    yielding: bool,
}

impl<'a> Stepper<'a> {
    pub fn new(
        model: &'a Model,
        controls: &'a Controls,
        steps_taken: u64,
        workspaces: &'a mut Workspaces,
        phases: &'a mut Phases,
    ) -> Self {
        Self {
            model,
            controls,
            steps_taken,
            workspaces,
            phases,
            report: Report::default(),
            forces: Forces::zero(model),
            snapshot: None,
            depth: 0,
            incurable: Vec::new(),
            yielding: false,
        }
    }

    /// The state one step on, or the cause of the failure.
    pub fn step(&mut self, state: &State) -> Result<State, String> {
        let busy = state.poses.iter().map(|pose| pose.state.displacements.len()).sum::<usize>() >= BUSY_NODES;
        if busy { with_a_thread_awake(|| self.advance(state)) } else { self.advance(state) }
    }

    fn advance(&mut self, state: &State) -> Result<State, String> {
        let separated = self.separate(state, self.steps_taken == 0)?;
        let mut next = self.cover(separated.as_ref().unwrap_or(state), self.steps_taken as f64, 0)?;
        timed(&mut self.phases.update, || next.pass_gates(self.model, self.steps_taken));
        Ok(next)
    }

    /// Takes the sub-step that starts after `from` steps of the model, and has been halved `depth` times.
    fn cover(&mut self, state: &State, from: f64, depth: u32) -> Result<State, String> {
        self.depth = depth;
        let (step, share) = (self.model.step, f64::from(1 << depth).recip());
        let span = Span { start: from * step, end: (from + share) * step, h: share * step };
        match Attempt::start(self, state, span).and_then(Attempt::finish) {
            Ok(next) => Ok(next),
            Err(Stop::Failed(cause)) => {
                let inverted = state.inversions(self.model);
                Err(inverted.iter().take(3).map(|inversion| format!("{inversion}, and ")).chain([cause]).collect())
            }
            Err(Stop::Split) => {
                let middle = self.cover(state, from, depth + 1)?;
                self.cover(&middle, from + share / 2.0, depth + 1)
            }
        }
    }

    fn may_split(&self, doubt: Doubt) -> bool {
        self.depth < doubt.halvings() && !self.incurable.contains(&doubt)
    }

    /// Asks for a split. Where none is left to try, the attempt goes on and the step is marked as falling short.
    fn raise(&mut self, doubt: Doubt) -> Result<(), Stop> {
        if self.may_split(doubt) {
            return Err(Stop::Split);
        }
        if let Some(shortfall) = doubt.shortfall() {
            self.report.shortfall.get_or_insert(shortfall);
            self.incurable.push(doubt);
        }
        Ok(())
    }
}
