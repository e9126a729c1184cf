//! The bodies of a model, and how they are grouped for a whole run.

use super::{Applied, BodyState, Form, Restraint, Solid};
use crate::Vec3;
use flexcone_collision::Anchor;
use flexcone_mesh::NamedSet;
use std::sync::Arc;

/// One body of the model. The copies of a repeated body share their form.
#[derive(Debug)]
pub struct Instance {
    pub name: String,
    pub form: Arc<Form>,
    pub start: BodyState,
    pub loads: Vec<Applied>,
    pub restraint: Option<Restraint>,
    pub touches_itself: bool,
    /// Whether it is a fixed body that a trajectory moves.
    pub carried: bool,
    /// Bodies of one group do not collide.
    pub group: Option<usize>,
    pub catalogue: Arc<Catalogue>,
    /// The name before `repeat` numbered it.
    pub family: Arc<str>,
    pub origin: Vec3,
}

impl Instance {
    pub fn new(name: &str, form: Arc<Form>, start: BodyState, catalogue: Catalogue, origin: Vec3) -> Self {
        Self {
            name: name.into(),
            form,
            start,
            loads: Vec::new(),
            restraint: None,
            touches_itself: false,
            carried: false,
            group: None,
            catalogue: Arc::new(catalogue),
            family: name.into(),
            origin,
        }
    }

    /// The same body elsewhere, with no loads or supports.
    pub fn copy(&self, name: String, origin: Vec3, start: BodyState) -> Self {
        let (form, catalogue, family) = (self.form.clone(), self.catalogue.clone(), self.family.clone());
        Self { name, origin, start, form, catalogue, family, loads: Vec::new(), restraint: None, ..*self }
    }
}

/// The names in a body: of its materials and, for a solid, of its sets and elements.
#[derive(Debug, Default)]
pub struct Catalogue {
    pub materials: Vec<String>,
    pub sets: Vec<NamedSet>,
    pub labels: Vec<u64>,
}

impl Catalogue {
    /// The number by which users know an element.
    pub fn label(&self, element: usize) -> u64 {
        self.labels.get(element).copied().unwrap_or(element as u64)
    }

    /// The material at a point of the boundary: on a border between two, the first listed.
    pub fn material_at(&self, form: &Form, anchor: &Anchor) -> Option<&String> {
        let Some(Solid { continuum, .. }) = form.solid.as_ref().filter(|_| self.materials.len() > 1) else {
            return self.materials.first();
        };
        let shared =
            |own: &usize| anchor.nodes.iter().all(|&node| continuum.materials_at(node).any(|other| other == *own));
        self.materials.get(continuum.materials_at(anchor.nodes[0]).filter(shared).min().unwrap_or_default())
    }
}

/// Its other lists repeat what the bodies say, in a form that stays in the cache.
#[derive(Debug, Default)]
pub struct Bodies {
    pub list: Vec<Instance>,
    /// In the order of their names.
    pub by_name: Vec<usize>,
    /// For each, the first of the free bodies that joints join it to.
    pub mechanisms: Vec<usize>,
    /// Whether it is in a mechanism that has no solid.
    pub linkages: Arc<[bool]>,
    pub(crate) jointed: Vec<bool>,
    pub(crate) loose: Vec<bool>,
    pub(crate) grains: Vec<bool>,
}

impl std::ops::Deref for Bodies {
    type Target = [Instance];

    fn deref(&self) -> &[Instance] {
        &self.list
    }
}

impl Bodies {
    pub fn named(&self, name: &str) -> Option<usize> {
        self.by_name.binary_search_by_key(&name, |&body| &self[body].name).ok().map(|at| self.by_name[at])
    }

    /// The body, if there is one and it has unknowns.
    pub fn moving(&self, body: Option<usize>) -> Option<usize> {
        body.filter(|&body| self[body].form.inertia.is_some())
    }

    /// Whether it is rigid and free, and has no joints.
    pub fn is_loose(&self, body: usize) -> bool {
        self.loose[body]
    }

    /// Whether a joint or a trajectory guides it.
    pub fn is_jointed(&self, body: usize) -> bool {
        self.jointed[body]
    }

    /// Whether it is unjointed, among many others of like mass. Their heaps have no use for the fate of each.
    pub fn is_grain(&self, body: usize) -> bool {
        self.grains[body]
    }

    pub fn are_grains(&self, pair: [usize; 2]) -> bool {
        pair.iter().all(|&body| self.is_grain(body))
    }
}
