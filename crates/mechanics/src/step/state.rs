//! What one step hands to the next.

use super::{Rhos, Tally};
use crate::body::{Instance, Past, Pose, Restraint};
use crate::contact::{Neighbours, Pair, Survey, Touch, survey_at_rest};
use crate::joint::{Six, Strain};
use crate::model::Model;
use crate::{Inversion, Mode, Overlap, Vec3};
use std::collections::{BTreeMap, BTreeSet};

/// The world at one instant. Poses and neighbours follow from the bodies' states, bit for bit.
#[derive(Clone, Debug)]
pub struct State {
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
    pub ledger: Ledger,
    pub memory: Memory,
}

impl State {
    pub fn new(model: &Model, poses: Vec<Pose>) -> Self {
        let Survey { neighbours, deepest, .. } = survey_at_rest(&model.contact, &poses, |scale| scale.noticeable());
        let mut state = Self {
            poses,
            neighbours,
            deepest,
            touches: Vec::new(),
            stored: 0.0,
            wedged: Vec::new(),
            strain: Strain::at_rest(&model.mechanism),
            rhos: Rhos::new(),
            steady: false,
            flows: vec![Tally::default(); model.gates.len()],
            ledger: Ledger::default(),
            memory: Memory::default(),
        };
        state.ledger.initial = state.energies(model).iter().sum();
        state
    }

    /// The kinetic, potential and elastic energy.
    pub fn energies(&self, model: &Model) -> [f64; 3] {
        let counted = model.bodies.iter().zip(&self.poses).filter(|(body, pose)| pose.state.present && !body.carried);
        let add = |sum: [f64; 3], (body, pose): (&Instance, &Pose)| {
            let own = pose.energies(&body.form, &model.gravity);
            [0, 1, 2].map(|part| sum[part] + own[part])
        };
        counted.fold([0.0, 0.0, self.strain.energy(&model.mechanism) + self.stored], add)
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
pub struct Forces {
    /// The net force of the contacts on each body.
    pub contacts: Vec<Vec3>,
    /// The force of each support on its body.
    pub supports: Vec<Vec3>,
    /// The force of each joint on its second body, and the torque about its point.
    pub joints: Vec<Six>,
    /// Each contact, if the step had several sub-steps. A checkpoint keeps them apart.
    #[serde(skip)]
    pub touches: Option<Vec<Touch>>,
}

impl Forces {
    pub fn zero(model: &Model) -> Self {
        Self {
            contacts: vec![Vec3::zeros(); model.bodies.len()],
            supports: vec![Vec3::zeros(); model.supports.len()],
            joints: vec![Six::zeros(); model.mechanism.joints.len()],
            touches: None,
        }
    }

    /// Gives the sorted `bodies` the forces of the last sub-step. A static answer is that at the end of the step,
    /// however that was divided.
    pub fn take_last(&mut self, model: &Model, bodies: &[usize], impulses: &Impulses, state: &State) {
        let Some(touches) = &mut self.touches else { return };
        let (h, chosen) = (state.memory.length, |body: &usize| bodies.binary_search(body).is_ok());
        let is_static = |pair: [Option<usize>; 2]| {
            pair.into_iter().filter_map(|body| model.bodies.moving(body)).all(|body| chosen(&body))
        };
        let restraints = bodies.iter().filter_map(|&body| model.bodies[body].restraint.as_ref());
        for support in restraints.flat_map(Restraint::supports) {
            self.supports[support] = impulses.supports.get(&support).map_or(Vec3::zeros(), |impulse| impulse / h);
        }
        for ((force, impulse), pin) in self.joints.iter_mut().zip(&impulses.joints).zip(&model.mechanism.joints) {
            *force = if is_static(pin.mounts.each_ref().map(|mount| mount.body)) { impulse / h } else { *force };
        }
        touches.retain(|touch| !is_static(touch.bodies.map(Some)));
        touches.extend(state.touches.iter().filter(|touch| is_static(touch.bodies.map(Some))).cloned());
        touches.sort_by_key(|touch| touch.bodies);
        self.contacts.fill(Vec3::zeros());
        add_touches(&mut self.contacts, touches, 1.0);
    }

    /// Adds a sub-step that took this `share` of the step.
    pub fn add(&mut self, impulses: &Impulses, touches: &[Touch], share: f64, step: f64) {
        impulses.supports.iter().for_each(|(&support, impulse)| self.supports[support] += impulse / step);
        self.joints.iter_mut().zip(&impulses.joints).for_each(|(force, impulse)| *force += impulse / step);
        add_touches(&mut self.contacts, touches, share);
        if share < 1.0 {
            self.touches = Some(Touch::averaged(self.touches.take().unwrap_or_default(), touches, share));
        }
    }
}

fn add_touches(forces: &mut [Vec3], touches: &[Touch], share: f64) {
    for touch in touches.iter().filter(|touch| touch.bodies[0] != touch.bodies[1]) {
        forces[touch.bodies[0]] += touch.force * share;
        forces[touch.bodies[1]] -= touch.force * share;
    }
}

/// Those of supports and joints in one sub-step, as `Forces` has their means.
#[derive(Debug, Default)]
pub struct Impulses {
    pub supports: BTreeMap<usize, Vec3>,
    pub joints: Vec<Six>,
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
    pub pasts: BTreeMap<usize, Past>,
    /// The bodies of the islands that are in an impact, but for grains.
    pub struck: BTreeSet<usize>,
}
