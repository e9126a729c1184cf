//! The bodies of a model, and how they are grouped for a whole run.

use super::{BodyDef, BodyState, Dirichlet, Load};
use crate::Vec3;
use flexcone_collision::Anchor;
use flexcone_mesh::{NamedSet, NamedTie};
use std::sync::Arc;

/// One body of the model. The copies of a repeated body share their definition.
#[derive(Clone, Debug)]
pub struct Body {
    pub name: String,
    pub def: Arc<BodyDef>,
    pub start: BodyState,
    pub loads: Vec<Load>,
    pub dirichlet: Option<Dirichlet>,
    pub touches_itself: bool,
    /// Whether it is a fixed body that a trajectory moves.
    pub kinematic: bool,
    /// Whether it is a beam or a shell most of which a tie bonds, so that it cannot bend on its own.
    pub is_bonded: bool,
    /// Bodies of one group do not collide.
    pub group: Option<usize>,
    pub names: Arc<Labels>,
    /// The name before `repeat` numbered it.
    pub family: Arc<str>,
    pub origin: Vec3,
}

impl Body {
    pub fn new(name: &str, def: Arc<BodyDef>, start: BodyState, names: Labels, origin: Vec3) -> Self {
        let dirichlet = Dirichlet::without_supports(&def);
        Self {
            name: name.into(),
            def,
            start,
            loads: Vec::new(),
            dirichlet,
            touches_itself: false,
            kinematic: false,
            is_bonded: false,
            group: None,
            names: Arc::new(names),
            family: name.into(),
            origin,
        }
    }

    /// That which its loads and contacts work against.
    pub fn least_stiffness(&self) -> Option<f64> {
        if self.is_bonded { self.def.stiffness() } else { self.def.least_stiffness() }
    }

    /// Whether any support holds it.
    pub fn has_supports(&self) -> bool {
        self.dirichlet.as_ref().is_some_and(|dirichlet| dirichlet.supports().next().is_some())
    }

    /// The same body elsewhere, with no loads or supports.
    pub fn copy(&self, name: String, origin: Vec3, start: BodyState) -> Self {
        let (def, names, family) = (self.def.clone(), self.names.clone(), self.family.clone());
        let dirichlet = Dirichlet::without_supports(&def);
        Self { name, origin, start, def, names, family, loads: Vec::new(), dirichlet, ..*self }
    }
}

/// The names in a body: of its materials and, for a solid, of its sets, ties and elements.
#[derive(Debug, Default)]
pub struct Labels {
    pub materials: Vec<String>,
    pub sets: Vec<NamedSet>,
    pub ties: Vec<NamedTie>,
    pub labels: Vec<u64>,
}

impl Labels {
    /// The number by which users know an element.
    pub fn label(&self, element: usize) -> u64 {
        self.labels.get(element).copied().unwrap_or(element as u64)
    }

    /// The material at a point of the boundary: on a border between two, the first listed.
    pub fn material_at(&self, def: &BodyDef, anchor: &Anchor) -> Option<&String> {
        let Some(continuum) =
            def.solid.as_ref().filter(|_| self.materials.len() > 1).and_then(|solid| solid.elements.continuum())
        else {
            return self.materials.first();
        };
        let shared = |material: &usize| {
            anchor.nodes.iter().all(|&node| continuum.materials_at(node).any(|other| other == *material))
        };
        self.materials.get(continuum.materials_at(anchor.nodes[0]).filter(shared).min().unwrap_or_default())
    }
}

/// Its other lists repeat what the bodies say, in a form that stays in the cache.
#[derive(Clone, Debug, Default)]
pub struct Bodies {
    pub list: Vec<Body>,
    /// In the order of their names.
    pub by_name: Vec<usize>,
    /// For each, the first of the free bodies that joints join it to.
    pub mechanisms: Vec<usize>,
    /// Whether it is in a mechanism that has no solid.
    pub linkages: Arc<[bool]>,
    /// The fewest bodies or joints that are worth a task: one, if any body is a solid.
    pub(crate) per_task: usize,
    pub(crate) jointed: Vec<bool>,
    pub(crate) unjointed: Vec<bool>,
    pub(crate) grains: Vec<bool>,
}

impl std::ops::Deref for Bodies {
    type Target = [Body];

    fn deref(&self) -> &[Body] {
        &self.list
    }
}

impl Bodies {
    pub fn named(&self, name: &str) -> Option<usize> {
        self.by_name.binary_search_by_key(&name, |&body| &self[body].name).ok().map(|at| self.by_name[at])
    }

    /// The body, if there is one and it has unknowns.
    pub fn moving(&self, body: Option<usize>) -> Option<usize> {
        body.filter(|&body| self[body].def.inertia.is_some())
    }

    /// Σ 1/m over those of these `bodies` that are free: one over their reduced mass.
    pub fn inverse_mass(&self, bodies: impl IntoIterator<Item = usize>) -> f64 {
        bodies.into_iter().filter_map(|body| self.moving(Some(body))).map(|body| self[body].def.mass().recip()).sum()
    }

    /// Whether it is rigid and free, and has no joints.
    pub fn is_unjointed(&self, body: usize) -> bool {
        self.unjointed[body]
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

    pub fn has_solid(&self, pair: [usize; 2]) -> bool {
        pair.iter().any(|&body| self[body].def.solid.is_some())
    }
}
