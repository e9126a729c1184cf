//! A simulation's state as bytes, from which it goes on bit for bit.
//!
//! The encoding has no names in it. After any change to `Saved` or to a type within it, raise the format in
//! `flexcone_io::checkpoint` if the old one was released, and renew the frozen sample as `docs/batch.md` tells.

use crate::Simulation;
use crate::dynamic::ControllerState;
use crate::modes::Spectrum;
use crate::simulation::Earlier;
use crate::stages::Control;
use crate::statics::StaticState;
use flexcone_collision::{Collider, OnFaces};
use flexcone_element::Internal;
use flexcone_mechanics::body::{Body, BodyState, CachedState};
use flexcone_mechanics::compile;
use flexcone_mechanics::contact::{ContactResult, Manifold, OnSolid, Pair, Slips};
use flexcone_mechanics::joint::{JointState, KinematicBody, Seat, Six};
use flexcone_mechanics::model::{Model, Procedure};
use flexcone_mechanics::report::{Phases, Report};
use flexcone_mechanics::step::{Counters, Forces, Ledger, Memory, Rhos, State};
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
    /// A query at rest would not find quite the same: the last one also saw where the bodies came from.
    manifolds: Cow<'a, [Manifold]>,
    contact_results: Cow<'a, [ContactResult]>,
    interferences: Cow<'a, [Pair]>,
    joint_state: Cow<'a, JointState>,
    deepest: f64,
    stored: f64,
    rhos: Cow<'a, Rhos>,
    steady: bool,
    flows: Cow<'a, [Counters]>,
}

/// What follows `Saved` from format 2 on.
#[derive(Serialize, Deserialize)]
struct Sequel<'a> {
    /// Whether the run began in format 1, and keeps the defaults of that.
    first_format: bool,
    ledger: Ledger,
    memory: Cow<'a, Memory>,
    control: Cow<'a, ControllerState>,
    rates: Cow<'a, [Six]>,
    contact_results: Cow<'a, Option<Vec<ContactResult>>>,
    /// The drives and loads that were set between steps, in TOML, which can gain keys.
    changes: String,
    /// What format 1 leaves out of each manifold and its contacts, and of the results in `Saved` and then here.
    on_faces: Vec<([f64; 2], Vec<Cow<'a, OnFaces>>)>,
    on_solids: Vec<Cow<'a, Option<Box<OnSolid>>>>,
    /// The deflections that are not zero, each with its place among the results in `Saved`.
    deflections: Vec<(usize, f64)>,
    slips: Cow<'a, Slips>,
    drives: Cow<'a, [[f64; 2]]>,
    earlier: Cow<'a, Earlier>,
}

/// What follows `Sequel` in a run with stages, or with supports or joints that come and go.
#[derive(Default, Serialize, Deserialize)]
struct Staged<'a> {
    statics: Cow<'a, StaticState>,
    spectra: Cow<'a, [Spectrum]>,
    /// Of the joints that have taken hold since the start.
    seats: Vec<(usize, Seat)>,
}

/// What follows that, if any solids have internal variables: each with its body.
type Internals = Vec<(usize, Arc<Internal>)>;

/// Why bytes are no state of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("has contents that this version cannot read")]
    Garbled,
    #[error("is of a model with other bodies, supports or joints, or other steps")]
    OtherModel,
}

impl Simulation {
    pub fn save(&self) -> Vec<u8> {
        self.saved(|state, forces| self.encode(state, forces))
    }

    fn encode(&self, state: &State, forces: &Forces) -> Vec<u8> {
        // No `..` here, so that the compiler asks about each new field. Workspaces change no result.
        let Self {
            model,
            state: _,
            steps_taken,
            steps_inverted,
            report,
            forces: _,
            phases,
            control,
            controls,
            spectra,
            earlier,
            row: _,
            places: _,
            shapes: _,
            snapshot: _,
            workspaces: _,
            device: _,
        } = self;
        let State {
            bodies: states,
            manifolds,
            contact_results,
            interferences,
            joint_state,
            deepest,
            stored,
            rhos,
            steady,
            flows,
            ledger,
            memory,
            slips,
        } = state;
        let saved = Saved {
            layout: layout(model),
            steps_taken: *steps_taken,
            steps_inverted: *steps_inverted,
            report: Borrowed(report),
            forces: Borrowed(forces),
            phases: *phases,
            bodies: states.iter().map(|cached| Borrowed(&cached.state)).collect(),
            manifolds: Borrowed(manifolds),
            contact_results: Borrowed(contact_results),
            interferences: Borrowed(interferences),
            joint_state: Borrowed(joint_state),
            deepest: *deepest,
            stored: *stored,
            rhos: Borrowed(rhos),
            steady: *steady,
            flows: Borrowed(flows),
        };
        let on_faces = manifolds.iter().map(|Manifold { scale, proximity, travel_left, .. }| {
            (
                [scale.padding, *travel_left],
                proximity.contacts.iter().map(|contact| Borrowed(&contact.on_faces)).collect(),
            )
        });
        let results = contact_results.iter().chain(forces.contact_results.iter().flatten());
        let on_solids = results.filter(|result| result.features.is_some()).map(|result| Borrowed(&result.on_solid));
        let deflections = contact_results.iter().map(|result| result.deflection).enumerate();
        let deflections = deflections.filter(|(_, deflection)| *deflection > 0.0).collect();
        let (rates, contact_results) = (Borrowed(&joint_state.rates[..]), Borrowed(&forces.contact_results));
        let sequel = Sequel {
            first_format: model.first_format,
            ledger: *ledger,
            memory: Borrowed(memory),
            control: Borrowed(&control.dynamic),
            rates,
            contact_results,
            changes: toml::to_string(&controls.changes).expect("the changes are tables of plain data"),
            on_faces: on_faces.collect(),
            on_solids: on_solids.collect(),
            deflections,
            slips: Borrowed(slips),
            drives: Borrowed(&forces.drives),
            earlier: Borrowed(earlier),
        };
        let staged = || {
            let joints = model.mechanism.joints.iter().zip(&model.mechanism.windows).enumerate();
            let seated = joints.filter(|(_, (_, window))| (1..=model.since).contains(&window.steps[0]));
            let seats = seated.map(|(index, (joint, _))| (index, joint.seat())).collect();
            Staged { statics: Borrowed(&control.statics), spectra: Borrowed(spectra), seats }
        };
        let internal = |(body, cached): (usize, &CachedState)| Some((body, cached.state.internal.clone()?));
        let internals: Internals = states.iter().enumerate().filter_map(internal).collect();
        let bytes = match (model.spec.stage.is_empty() && model.changes.len() == 1, internals.is_empty()) {
            (true, true) => postcard::to_stdvec(&(saved, sequel)),
            (false, true) => postcard::to_stdvec(&(saved, sequel, staged())),
            _ => postcard::to_stdvec(&(saved, sequel, staged(), internals)),
        };
        bytes.expect("a vector takes any bytes, and every list knows its length")
    }

    /// Puts a simulation that has not stepped yet into a saved state. On an error it is as it was.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), Misfit> {
        let (mut saved, rest) = postcard::take_from_bytes::<Saved>(bytes).map_err(|_| Misfit::Garbled)?;
        let (sequel, rest) = optional::<Sequel>(rest)?;
        let (staged, rest) = optional::<Staged>(rest)?;
        let (internals, []) = optional::<Internals>(rest)? else { return Err(Misfit::Garbled) };
        let Staged { statics, spectra, seats } = staged.unwrap_or_default();
        if saved.layout != layout(&self.model) {
            return Err(Misfit::OtherModel);
        }
        let model = match sequel.as_ref().is_none_or(|sequel| sequel.first_format) {
            true => Arc::new(compile::in_first_format(&self.model.spec).map_err(|_| Misfit::OtherModel)?),
            false => Arc::clone(&self.model),
        };
        if !saved.fits(&model) || !statics.fits(&model) || sequel.as_ref().is_some_and(|sequel| !sequel.fits(&model)) {
            return Err(Misfit::Garbled);
        }
        if seats.iter().any(|(joint, _)| *joint >= model.mechanism.joints.len()) {
            return Err(Misfit::Garbled);
        }
        for (body, internal) in internals.into_iter().flatten() {
            let solid = model.bodies.get(body).and_then(|body| body.def.solid.as_ref());
            solid.filter(|solid| solid.elements.fits(&internal)).ok_or(Misfit::Garbled)?;
            saved.bodies[body].to_mut().internal = Some(internal);
        }
        let changes = sequel.as_ref().map_or(Ok(Default::default()), |sequel| toml::from_str(&sequel.changes));
        let controls = compile::restore_controls(&model, changes.map_err(|_| Misfit::Garbled)?);
        (self.controls, self.model) = (controls.map_err(|_| Misfit::OtherModel)?, model);
        let cached = |(body, state): (&Body, Cow<BodyState>)| match state.into_owned() {
            state if body.kinematic && saved.steps_taken > 0 => KinematicBody::cached(&body.def, state),
            state => CachedState::new(&body.def, state),
        };
        self.state = State {
            bodies: self.model.bodies.iter().zip(saved.bodies).map(cached).collect(),
            manifolds: saved.manifolds.into_owned(),
            contact_results: saved.contact_results.into_owned(),
            interferences: saved.interferences.into_owned(),
            joint_state: saved.joint_state.into_owned(),
            deepest: saved.deepest,
            stored: saved.stored,
            rhos: saved.rhos.into_owned(),
            steady: saved.steady,
            flows: saved.flows.into_owned(),
            ledger: Ledger::default(),
            memory: Memory::default(),
            slips: Slips::new(),
        };
        if let since @ 1.. = self.model.phase_after(saved.steps_taken.saturating_sub(1)) {
            // The axes of a solid have not turned since its supports took hold.
            let mut model = self.model.in_phase(since, &self.state.bodies);
            seats.into_iter().for_each(|(joint, seat)| model.mechanism.joints[joint].set_seat(seat));
            self.model = Arc::new(model);
        }
        (self.steps_taken, self.steps_inverted, self.phases) = (saved.steps_taken, saved.steps_inverted, saved.phases);
        self.spectra = spectra.into_owned();
        (self.report, self.forces) = (saved.report.into_owned(), saved.forces.into_owned());
        (self.row, self.places, self.forces.drives) =
            (Default::default(), Default::default(), Forces::zero(&self.model).drives);
        if let Some(sequel) = sequel {
            let Sequel {
                ledger,
                memory,
                control,
                rates,
                contact_results,
                on_faces,
                on_solids,
                deflections,
                slips,
                drives,
                earlier,
                ..
            } = sequel;
            self.forces.drives = drives.into_owned();
            for (at, deflection) in deflections {
                self.state.contact_results.get_mut(at).into_iter().for_each(|result| result.deflection = deflection);
            }
            // A program may go on with other probes.
            self.earlier = Some(earlier.into_owned())
                .filter(|earlier| earlier.velocities.len() == self.model.probes.len())
                .unwrap_or_default();
            (self.state.ledger, self.state.memory) = (ledger, memory.into_owned());
            self.control = Control { dynamic: control.into_owned(), statics: statics.into_owned() };
            (self.state.joint_state.rates, self.forces.contact_results) =
                (rates.into_owned(), contact_results.into_owned());
            self.state.slips = slips.into_owned();
            for (manifold, ([padding, travel_left], on_faces)) in self.state.manifolds.iter_mut().zip(on_faces) {
                (manifold.scale.padding, manifold.travel_left) = (padding, travel_left);
                manifold
                    .proximity
                    .contacts
                    .iter_mut()
                    .zip(on_faces)
                    .for_each(|(contact, on)| contact.on_faces = on.into_owned());
            }
            let results = self.state.contact_results.iter_mut().chain(self.forces.contact_results.iter_mut().flatten());
            results
                .filter(|result| result.features.is_some())
                .zip(on_solids)
                .for_each(|(result, on)| result.on_solid = on.into_owned());
        } else {
            // Format 1 has no ledger, so one opens here.
            self.state.ledger.initial = self.state.energies(&self.model).iter().sum();
            self.state.joint_state.rates = vec![Six::zeros(); self.model.mechanism.joints.len()];
        }
        Ok(())
    }
}

/// A record that may follow, and what is left after it.
fn optional<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<(Option<T>, &'a [u8]), Misfit> {
    match bytes {
        [] => Ok((None, bytes)),
        _ => postcard::take_from_bytes(bytes).map(|(record, rest)| (Some(record), rest)).map_err(|_| Misfit::Garbled),
    }
}

impl Sequel<'_> {
    fn fits(&self, model: &Model) -> bool {
        let known = |body: &usize| *body < model.bodies.len();
        self.control.fits(model)
            && self
                .slips
                .iter()
                .all(|(body, slips)| known(body) && slips.len() == model.bodies[*body].start.displacements.len())
            && self.drives.len() == model.mechanism.named().len()
            && self.rates.len() == model.mechanism.joints.len()
            && self.contact_results.iter().flatten().flat_map(|result| &result.bodies).all(known)
    }
}

impl Saved<'_> {
    /// Whether its lists are as long as the model's, and name only bodies that there are.
    fn fits(&self, model: &Model) -> bool {
        let lengths = |forces: &Forces, joint_state: &JointState| {
            let Forces { contacts, supports, joints, .. } = forces;
            [contacts.len(), supports.len(), joints.len(), joint_state.coordinates.len(), joint_state.forces.len()]
        };
        let nodes = |state: &BodyState| [state.displacements.len(), state.elastic_velocities.len()];
        let pairs =
            self.manifolds.iter().map(|near| near.pair).chain(self.contact_results.iter().map(|result| result.bodies));
        lengths(&self.forces, &self.joint_state)
            == lengths(&Forces::zero(model), &JointState::at_rest(&model.mechanism))
            && self.bodies.iter().map(|body| nodes(body)).eq(model.bodies.iter().map(|body| nodes(&body.start)))
            && self.flows.len() == model.flows.len()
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
        for piece in body.def.boundary.pieces() {
            match piece {
                Collider::Mesh(skin) => add(info.kind, [skin.points().len(), skin.triangles().len()]),
                _ => add(info.kind, [0; 2]),
            }
        }
    }
    model.joint_names().for_each(|name| add(name, [0; 2]));
    model.flows.iter().for_each(|flow| add(&flow.name, [0; 2]));
    add("", [model.supports.len(), model.mechanism.couplings.len()]);
    for (index, stage) in model.stages.iter().enumerate() {
        sum.update(&stage.step.to_le_bytes());
        if index > 0 || stage.procedure != Procedure::Dynamic {
            sum.update(format!("{}{}", tag(stage.procedure), stage.before).as_bytes());
        }
    }
    sum.finalize()
}

/// Stored checksums hold these words, so they must not change.
fn tag(procedure: Procedure) -> String {
    match procedure {
        Procedure::Dynamic => "Dynamic".into(),
        Procedure::Static => "Static".into(),
        Procedure::Modal(modes) => format!("Modal({modes})"),
        Procedure::Buckling(modes) => format!("Buckling({modes})"),
    }
}
