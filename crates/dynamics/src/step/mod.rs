//! One step of the model: taken whole if it can be, and otherwise in halves.

mod attempt;
mod impact;
mod islands;
mod separation;
mod snapshot;

pub(crate) use islands::Workspaces;
pub use snapshot::Snapshot;

use crate::body::Pose;
use crate::contact::{Neighbours, Pair, Touch, survey_at_rest};
use crate::model::Model;
use crate::{Mode, Overlap, Phases, Report, Shortfall, Vec3};
use attempt::Attempt;

/// The world at one instant. Poses and neighbours follow from the bodies' states, bit for bit.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub poses: Vec<Pose>,
    pub neighbours: Vec<Neighbours>,
    /// The last step's contacts, in the order of their pairs and parts.
    pub touches: Vec<Touch>,
    /// The pairs whose overlap cannot be removed, in rising order.
    pub wedged: Vec<Pair>,
}

impl State {
    pub fn new(model: &Model, poses: Vec<Pose>) -> Self {
        let neighbours = survey_at_rest(model, &poses);
        Self { poses, neighbours, touches: Vec::new(), wedged: Vec::new() }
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

/// A reason to take a step in halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Doubt {
    /// A body near others turns too far for straight paths.
    Turning,
    /// A contact acted beyond its features or did work, which are errors of the step's length.
    Overreach,
    Short(Shortfall),
}

impl Doubt {
    /// How many times a step is halved for this reason.
    fn halvings(self) -> u32 {
        match self {
            Self::Turning => 14,
            Self::Short(Shortfall::Geometry | Shortfall::Balance) => 10,
            Self::Overreach => 4,
            Self::Short(Shortfall::Solver) => 3,
        }
    }

    fn shortfall(self) -> Option<Shortfall> {
        match self {
            Self::Turning => Some(Shortfall::Geometry),
            Self::Overreach => None,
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
        Self::Failed(error.to_string())
    }
}

pub(crate) struct Stepper<'a> {
    model: &'a Model,
    workspaces: &'a mut Workspaces,
    phases: &'a mut Phases,
    pub report: Report,
    /// The net contact impulse on each body.
    pub impulses: Vec<Vec3>,
    /// The hardest solve of the sub-steps that were kept, if the step may be exported.
    pub snapshot: Option<Snapshot>,
    /// How often the present sub-step has been halved.
    depth: u32,
    /// Doubts that halving did not cure in this step, and for which it is not tried again.
    incurable: Vec<Doubt>,
}

impl<'a> Stepper<'a> {
    pub fn new(model: &'a Model, workspaces: &'a mut Workspaces, phases: &'a mut Phases) -> Self {
        let impulses = vec![Vec3::zeros(); model.bodies.len()];
        Self {
            model,
            workspaces,
            phases,
            report: Report::default(),
            impulses,
            snapshot: None,
            depth: 0,
            incurable: Vec::new(),
        }
    }

    /// The state one step on, or the cause of the failure.
    pub fn step(&mut self, state: &State, first: bool) -> Result<State, String> {
        let separated = self.separate(state, first).map_err(|error| error.to_string())?;
        self.cover(separated.as_ref().unwrap_or(state), 0)
    }

    fn cover(&mut self, state: &State, depth: u32) -> Result<State, String> {
        self.depth = depth;
        let h = self.model.step / f64::from(1 << depth);
        match Attempt::start(self, state, h).and_then(Attempt::finish) {
            Ok(next) => Ok(next),
            Err(Stop::Failed(cause)) => Err(cause),
            Err(Stop::Split) => {
                let middle = self.cover(state, depth + 1)?;
                self.cover(&middle, depth + 1)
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
