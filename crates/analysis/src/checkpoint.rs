//! A simulation's state as bytes, from which it goes on bit for bit.
//!
//! The encoding has no names in it. After any change to `Saved` or to a type within it, raise the format in
//! `flexcone_io::checkpoint` if the old one was released, and renew the frozen sample as `docs/batch.md` tells.

use crate::Simulation;
use crate::dynamic::Pace;
use flexcone_collision::Collider;
use flexcone_mechanics::body::{BodyState, Instance, Pose};
use flexcone_mechanics::contact::{Neighbours, Pair, Touch};
use flexcone_mechanics::joint::{Carried, Six, Strain};
use flexcone_mechanics::model::Model;
use flexcone_mechanics::report::{Phases, Report};
use flexcone_mechanics::step::{Forces, Ledger, Memory, Rhos, State, Tally};
use serde::{Deserialize, Serialize};
use std::borrow::Cow::{self, Borrowed};
use std::sync::Arc;

/// Saving borrows, so that a large state is not copied first.
#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    layout: u32,
    steps_taken: u64,
    steps_inverted: u64,
    report: Cow<'a, Report>,
    forces: Cow<'a, Forces>,
    phases: Phases,
    bodies: Vec<Cow<'a, BodyState>>,
    /// A survey at rest would not find quite the same: the last one also saw where the bodies came from.
    neighbours: Cow<'a, [Neighbours]>,
    touches: Cow<'a, [Touch]>,
    wedged: Cow<'a, [Pair]>,
    strain: Cow<'a, Strain>,
    deepest: f64,
    stored: f64,
    rhos: Cow<'a, Rhos>,
    steady: bool,
    flows: Cow<'a, [Tally]>,
}

/// What follows `Saved` from format 2 on.
#[derive(Serialize, Deserialize)]
struct Sequel<'a> {
    /// Whether the run began in format 1, and keeps the defaults of that.
    first_format: bool,
    ledger: Ledger,
    memory: Cow<'a, Memory>,
    pace: Cow<'a, Pace>,
    rates: Cow<'a, [Six]>,
    touches: Cow<'a, Option<Vec<Touch>>>,
}

/// Why bytes are no state of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("has contents that this version cannot read")]
    Garbled,
    #[error("is of a model with other bodies, supports or joints, or another step")]
    OtherModel,
}

impl Simulation {
    /// Drives and loads that were set between steps are not part of the state.
    pub fn save(&self) -> Vec<u8> {
        // No `..` here, so that the compiler asks about each new field. Workspaces change no result.
        let Self {
            model,
            state,
            steps_taken,
            steps_inverted,
            report,
            forces,
            phases,
            pace,
            controls: _,
            snapshot: _,
            workspaces: _,
        } = self;
        let State { poses, neighbours, touches, wedged, strain, deepest, stored, rhos, steady, flows, ledger, memory } =
            state;
        let saved = Saved {
            layout: layout(model),
            steps_taken: *steps_taken,
            steps_inverted: *steps_inverted,
            report: Borrowed(report),
            forces: Borrowed(forces),
            phases: *phases,
            bodies: poses.iter().map(|pose| Borrowed(&pose.state)).collect(),
            neighbours: Borrowed(neighbours),
            touches: Borrowed(touches),
            wedged: Borrowed(wedged),
            strain: Borrowed(strain),
            deepest: *deepest,
            stored: *stored,
            rhos: Borrowed(rhos),
            steady: *steady,
            flows: Borrowed(flows),
        };
        let (rates, touches) = (Borrowed(&strain.rates[..]), Borrowed(&forces.touches));
        let sequel = Sequel {
            first_format: model.first_format,
            ledger: *ledger,
            memory: Borrowed(memory),
            pace: Borrowed(pace),
            rates,
            touches,
        };
        postcard::to_stdvec(&(saved, sequel)).expect("a vector takes any bytes, and every list knows its length")
    }

    /// Puts a simulation that has not stepped yet into a saved state. On an error it is as it was.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), Misfit> {
        let (saved, rest) = postcard::take_from_bytes::<Saved>(bytes).map_err(|_| Misfit::Garbled)?;
        let sequel = match postcard::take_from_bytes::<Sequel>(rest) {
            Ok((sequel, [])) => Some(sequel),
            _ if rest.is_empty() => None,
            _ => return Err(Misfit::Garbled),
        };
        if saved.layout != layout(&self.model) {
            return Err(Misfit::OtherModel);
        } else if !saved.fits(self) || sequel.as_ref().is_some_and(|sequel| !sequel.fits(&self.model)) {
            return Err(Misfit::Garbled);
        }
        if sequel.as_ref().is_none_or(|sequel| sequel.first_format) {
            self.model = Arc::new(
                flexcone_mechanics::compile::in_first_format(&self.model.spec).map_err(|_| Misfit::OtherModel)?,
            );
        }
        let pose = |(body, state): (&Instance, Cow<BodyState>)| match state.into_owned() {
            state if body.carried && saved.steps_taken > 0 => Carried::pose(&body.form, state),
            state => Pose::new(&body.form, state),
        };
        self.state = State {
            poses: self.model.bodies.iter().zip(saved.bodies).map(pose).collect(),
            neighbours: saved.neighbours.into_owned(),
            touches: saved.touches.into_owned(),
            wedged: saved.wedged.into_owned(),
            strain: saved.strain.into_owned(),
            deepest: saved.deepest,
            stored: saved.stored,
            rhos: saved.rhos.into_owned(),
            steady: saved.steady,
            flows: saved.flows.into_owned(),
            ledger: Ledger::default(),
            memory: Memory::default(),
        };
        (self.steps_taken, self.steps_inverted, self.phases) = (saved.steps_taken, saved.steps_inverted, saved.phases);
        (self.report, self.forces) = (saved.report.into_owned(), saved.forces.into_owned());
        if let Some(Sequel { first_format: _, ledger, memory, pace, rates, touches }) = sequel {
            (self.state.ledger, self.state.memory, self.pace) = (ledger, memory.into_owned(), pace.into_owned());
            (self.state.strain.rates, self.forces.touches) = (rates.into_owned(), touches.into_owned());
        } else {
            // Format 1 has no ledger, so one opens here.
            self.state.ledger.initial = self.state.energies(&self.model).iter().sum();
            self.state.strain.rates = vec![Six::zeros(); self.model.mechanism.joints.len()];
        }
        Ok(())
    }
}

impl Sequel<'_> {
    fn fits(&self, model: &Model) -> bool {
        let known = |body: &usize| *body < model.bodies.len();
        self.pace.fits(model)
            && self.rates.len() == model.mechanism.joints.len()
            && self.touches.iter().flatten().flat_map(|touch| &touch.bodies).all(known)
    }
}

impl Saved<'_> {
    /// Whether its lists are as long as the simulation's own, and name only bodies that there are.
    fn fits(&self, simulation: &Simulation) -> bool {
        let lengths = |forces: &Forces, strain: &Strain| {
            let Forces { contacts, supports, joints, .. } = forces;
            [contacts.len(), supports.len(), joints.len(), strain.coordinates.len(), strain.forces.len()]
        };
        let nodes = |state: &BodyState| [state.displacements.len(), state.elastic_velocities.len()];
        let pairs = self.neighbours.iter().map(|near| near.pair).chain(self.touches.iter().map(|touch| touch.bodies));
        lengths(&self.forces, &self.strain) == lengths(&simulation.forces, &simulation.state.strain)
            && self.bodies.iter().map(|own| nodes(own)).eq(simulation.state.poses.iter().map(|pose| nodes(&pose.state)))
            && self.flows.len() == simulation.state.flows.len()
            && pairs.flatten().all(|body| body < self.bodies.len())
    }
}

/// A checksum of what gives a state's numbers and indices their meaning.
fn layout(model: &Model) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    let mut add = |name: &str, counts: [usize; 2]| {
        sum.update(name.as_bytes());
        counts.iter().for_each(|&count| sum.update(&(count as u64).to_le_bytes()));
    };
    for (body, info) in model.bodies.iter().zip(model.body_infos()) {
        add(info.name, [info.nodes, info.elements]);
        for piece in body.form.boundary.pieces() {
            match piece {
                Collider::Mesh(skin) => add(info.kind, [skin.points().len(), skin.triangles().len()]),
                _ => add(info.kind, [0; 2]),
            }
        }
    }
    model.joint_names().for_each(|name| add(name, [0; 2]));
    model.gates.iter().for_each(|gate| add(&gate.name, [0; 2]));
    add("", [model.supports.len(), model.mechanism.couplings.len()]);
    sum.update(&model.step.to_le_bytes());
    sum.finalize()
}
