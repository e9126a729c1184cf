//! What one step hands to the next.

use super::{Counters, Rhos};
use crate::body::{Body, CachedState, Dirichlet, StepHistory};
use crate::contact::{CollisionQuery, ContactResult, Manifold, Pair, Slips, query_at_rest};
use crate::joint::{JointState, Six};
use crate::model::Model;
use crate::{Inversion, Overlap, Vec3};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The world at one instant. Cached states and neighbours follow from the bodies' states, bit for bit.
#[derive(Clone, Debug)]
pub struct State {
    pub bodies: Vec<CachedState>,
    pub manifolds: Vec<Manifold>,
    /// The deepest overlap.
    pub deepest: f64,
    /// The last step's contacts, in the order of their pairs and parts.
    pub contact_results: Vec<ContactResult>,
    pub slips: Slips,
    /// The elastic energy of compliant contacts.
    pub stored: f64,
    /// The pairs whose overlap cannot be removed, in rising order.
    pub interferences: Vec<Pair>,
    pub joint_state: JointState,
    pub rhos: Rhos,
    /// Whether no iteration of the last sub-step changed its rows or forces.
    pub steady: bool,
    /// What has passed each sink and source.
    pub flows: Vec<Counters>,
    pub ledger: Ledger,
    pub memory: Memory,
}

impl State {
    pub fn new(model: &Model, states: Vec<CachedState>) -> Self {
        let CollisionQuery { manifolds, deepest, .. } =
            query_at_rest(&model.contact, &states, |scale| scale.noticeable());
        let mut state = Self {
            bodies: states,
            manifolds,
            deepest,
            contact_results: Vec::new(),
            slips: Slips::new(),
            stored: 0.0,
            interferences: Vec::new(),
            joint_state: JointState::at_rest(&model.mechanism),
            rhos: Rhos::new(),
            steady: false,
            flows: vec![Counters::default(); model.flows.len()],
            ledger: Ledger::default(),
            memory: Memory::default(),
        };
        state.ledger.initial = state.energies(model).iter().sum();
        state
    }

    /// That at time zero, of bodies that are where the deck places them or where the joints have `assembled` them.
    pub fn first(model: &Model, states: Vec<CachedState>) -> Self {
        let mut state = Self::new(model, states);
        if let Some(assembled) = &model.assembled {
            state.joint_state = assembled.joints.clone();
            state.ledger.initial = state.energies(model).iter().sum();
        }
        state
    }

    /// The kinetic, potential and elastic energy.
    pub fn energies(&self, model: &Model) -> [f64; 3] {
        let counted =
            model.bodies.iter().zip(&self.bodies).filter(|(body, cached)| cached.state.present && !body.kinematic);
        let add = |sum: [f64; 3], (body, cached): (&Body, &CachedState)| {
            let parts = cached.energies(&body.def, &model.gravity);
            [0, 1, 2].map(|part| sum[part] + parts[part])
        };
        counted.fold([0.0, 0.0, self.joint_state.energy(&model.mechanism) + self.stored], add)
    }

    /// Takes all velocities away.
    pub fn halt(&mut self) {
        for CachedState { state, .. } in &mut self.bodies {
            (state.velocity, state.angular_momentum) = (Vec3::zeros(), Vec3::zeros());
            state.elastic_velocities.fill(Vec3::zeros());
        }
        self.joint_state.rates.fill(Six::zeros());
        self.memory = Memory::default();
    }

    /// Has the next step take the plastic flow anew from `start`, so that the way between them leaves none.
    pub fn reopen_flow(&mut self, start: &Self) {
        for (CachedState { shape, .. }, start) in self.bodies.iter_mut().zip(&start.bodies) {
            if let Some(deformations) = shape.deformations.with_flows_of(&start.shape.deformations) {
                Arc::make_mut(shape).deformations = deformations;
            }
        }
    }

    pub fn inversions(&self, model: &Model) -> Vec<Inversion> {
        let of_body = |(body, cached): (&Body, &CachedState)| {
            let inverted = cached.shape.inverted(body.def.solid.as_ref()?);
            let elements: Vec<u64> = inverted.into_iter().map(|element| body.names.label(element)).collect();
            (!elements.is_empty()).then(|| Inversion { body: body.name.clone(), elements })
        };
        model.bodies.iter().zip(&self.bodies).filter_map(of_body).collect()
    }
}

impl Manifold {
    pub fn overlap(&self, model: &Model) -> Overlap {
        Overlap { bodies: self.pair.map(|body| model.bodies[body].name.clone()), depth: self.proximity.depth() }
    }
}

/// Means over one step of the model, in world axes but for those of supports, which have their own.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Forces {
    /// The net force of the contacts on each body.
    pub contacts: Vec<Vec3>,
    /// The force of each support on its body.
    pub supports: Vec<Vec3>,
    /// The force of each joint on its second body, and the torque about its point.
    pub joints: Vec<Six>,
    /// Each contact, if the step had several sub-steps. A checkpoint keeps them apart.
    #[serde(skip)]
    pub contact_results: Option<Vec<ContactResult>>,
    /// The force and the power of each named joint's drive. It keeps these apart too.
    #[serde(skip)]
    pub drives: Vec<[f64; 2]>,
}

impl Forces {
    pub fn zero(model: &Model) -> Self {
        Self {
            contacts: vec![Vec3::zeros(); model.bodies.len()],
            supports: vec![Vec3::zeros(); model.supports.len()],
            joints: vec![Six::zeros(); model.mechanism.joints.len()],
            contact_results: None,
            drives: vec![[0.0; 2]; model.mechanism.named().len()],
        }
    }

    /// Each contact with its mean force, given the `state` that the step ended in.
    pub fn results<'a>(&'a self, state: &'a State) -> &'a [ContactResult] {
        self.contact_results.as_ref().unwrap_or(&state.contact_results)
    }

    /// Gives the sorted `bodies` the forces of the last sub-step. A static answer is that at the end of the step,
    /// however that was divided.
    pub fn take_last(&mut self, model: &Model, bodies: &[usize], impulses: &Impulses, state: &State) {
        let Some(contact_results) = &mut self.contact_results else { return };
        let (h, chosen) = (state.memory.length, |body: &usize| bodies.binary_search(body).is_ok());
        let is_static = |pair: [Option<usize>; 2]| {
            pair.into_iter().filter_map(|body| model.bodies.moving(body)).all(|body| chosen(&body))
        };
        let conditions = bodies.iter().filter_map(|&body| model.bodies[body].dirichlet.as_ref());
        for support in conditions.flat_map(Dirichlet::supports) {
            self.supports[support] = impulses.supports.get(&support).map_or(Vec3::zeros(), |impulse| impulse / h);
        }
        for ((force, impulse), joint) in self.joints.iter_mut().zip(&impulses.joints).zip(&model.mechanism.joints) {
            *force = if is_static(joint.markers.each_ref().map(|marker| marker.body)) { impulse / h } else { *force };
        }
        for ((force, impulse), joint) in self.drives.iter_mut().zip(&impulses.drives).zip(&model.mechanism.joints) {
            force[0] =
                if is_static(joint.markers.each_ref().map(|marker| marker.body)) { impulse[0] / h } else { force[0] };
        }
        contact_results.retain(|result| !is_static(result.bodies.map(Some)));
        contact_results
            .extend(state.contact_results.iter().filter(|result| is_static(result.bodies.map(Some))).cloned());
        contact_results.sort_by_key(|result| result.bodies);
        self.contacts.fill(Vec3::zeros());
        add_contacts(&mut self.contacts, contact_results, 1.0);
    }

    /// Adds a sub-step that took this `share` of the step.
    pub fn add(&mut self, impulses: &Impulses, contact_results: &[ContactResult], share: f64, step: f64) {
        impulses.supports.iter().for_each(|(&support, impulse)| self.supports[support] += impulse / step);
        self.joints.iter_mut().zip(&impulses.joints).for_each(|(force, impulse)| *force += impulse / step);
        let drives = self.drives.as_flattened_mut().iter_mut().zip(impulses.drives.as_flattened());
        drives.for_each(|(mean, sum)| *mean += sum / step);
        add_contacts(&mut self.contacts, contact_results, share);
        if share < 1.0 {
            self.contact_results =
                Some(ContactResult::averaged(self.contact_results.take().unwrap_or_default(), contact_results, share));
        }
    }
}

fn add_contacts(forces: &mut [Vec3], contact_results: &[ContactResult], share: f64) {
    for result in contact_results.iter().filter(|result| result.bodies[0] != result.bodies[1]) {
        forces[result.bodies[0]] += result.force * share;
        forces[result.bodies[1]] -= result.force * share;
    }
}

/// Those of supports and joints in one sub-step, as `Forces` has their means.
#[derive(Debug, Default)]
pub struct Impulses {
    pub supports: BTreeMap<usize, Vec3>,
    pub joints: Vec<Six>,
    /// With their work.
    pub drives: Vec<[f64; 2]>,
}

/// What has come into the model and gone out of it since time zero.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Ledger {
    /// The energy at time zero.
    pub initial: f64,
    pub work: f64,
    pub dissipated: f64,
}

/// What the scheme and the warm start remember of the last sub-step.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Memory {
    pub length: f64,
    pub pasts: BTreeMap<usize, StepHistory>,
    /// The bodies of the islands that are in an impact, but for grains.
    pub struck: BTreeSet<usize>,
    /// By how much each joint's defect exceeded its first guess.
    pub defect_errors: Vec<Six>,
}

impl Memory {
    /// For which the last forces on a body are taken to last in a step of `h`. The impulses of an impact do not grow with it.
    pub(super) fn duration(&self, body: usize, h: f64) -> f64 {
        if self.struck.contains(&body) { h.min(self.length) } else { h }
    }
}
