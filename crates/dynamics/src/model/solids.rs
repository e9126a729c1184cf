//! Checks a solid's mesh and materials, and makes its form.

use super::faults::Checker;
use super::mesh::{MeshData, NamedSet, Source};
use super::{Body, Material, Mesh};
use crate::Vec3;
use crate::body::{Form, Solid};
use crate::report::listed;
use flexcone_fem::{Continuum, Elastic, Substance, degenerate_elements};
use flexcone_geometry::{Anchor, Bounds, EDGES, TetMesh};
use std::collections::BTreeSet;

/// Linear tetrahedra lock in volume above this Poisson's ratio.
const LOCKING_POISSON: f64 = 0.45;
/// They lock in bending in a solid this many times longer than thick, unless it is this many elements thick.
const SLENDER: (f64, f64) = (4.0, 6.0);

const MOST_EASINGS: usize = 30;

pub(super) type Materials<'a> = &'a [(String, Material)];

/// The names in a body: of its materials and, for a solid, of its sets and elements.
#[derive(Debug, Default)]
pub(crate) struct Catalogue {
    pub materials: Vec<String>,
    pub(super) sets: Vec<NamedSet>,
    labels: Vec<u64>,
}

impl Catalogue {
    /// The number by which users know an element.
    pub fn label(&self, element: usize) -> u64 {
        self.labels.get(element).copied().unwrap_or(element as u64)
    }

    /// The material at a point of the boundary: on a border between two, the first listed.
    pub(super) fn material_at(&self, form: &Form, anchor: &Anchor) -> Option<&String> {
        let Some(Solid { continuum, .. }) = form.solid.as_ref().filter(|_| self.materials.len() > 1) else {
            return self.materials.first();
        };
        let shared =
            |own: &usize| anchor.nodes.iter().all(|&node| continuum.materials_at(node).any(|other| other == *own));
        self.materials.get(continuum.materials_at(anchor.nodes[0]).filter(shared).min().unwrap_or_default())
    }
}

pub(super) fn find<'a>(materials: Materials<'a>, name: &str) -> Option<&'a Material> {
    materials.iter().find(|(known, _)| known == name).map(|(_, material)| material)
}

pub(super) fn check_solid(check: &mut Checker, body: &Body, mesh: &Mesh, materials: Materials) {
    let own = body.material.as_ref().and_then(|name| find(materials, name));
    let needs = "the material of a solid needs `young` and `poisson`";
    check.require("material", own.is_none_or(|material| material.young_and_poisson.is_some()), needs);
    for (index, (_, name)) in body.inserts.iter().enumerate() {
        let mut list = check.under("materials");
        let check = &mut list.under(index);
        let Some(material) = find(materials, name) else {
            check.unknown("material", "material", name, materials.iter().map(|(name, _)| name.as_str()));
            continue;
        };
        check.require("material", material.young_and_poisson.is_some(), needs);
        let alike = own.is_none_or(|own| own.mass_damping == material.mass_damping);
        check.require("material", alike, "`damping.mass` slows a solid as a whole; give all its materials the same");
    }
    check.require("mass", body.mass.is_none(), "a solid takes its mass from its material");
    check.require("fixed", !body.fixed, "only rigid bodies can be fixed; hold a solid with a [[support]]");
    check.require("order", matches!(mesh.order, None | Some(1 | 2)), "must be 1 (linear) or 2 (quadratic)");
    check.under("mesh").positive("scale", mesh.scale);
    for (index, NamedSet { name, nodes, .. }) in mesh.sets.iter().enumerate() {
        let count = if let Source::Listed(data) = &mesh.source { data.mesh.nodes.len() } else { 0 };
        if let Some(node) = nodes.last().filter(|&&node| node >= count) {
            check
                .fault("mesh", format!("the set `{name}` has node {node} of {count} numbered ones; count them from 0"));
        } else if mesh.sets[..index].iter().any(|other| other.name == *name) {
            check.fault("mesh", format!("two sets are named `{name}`; rename one"));
        }
    }
    match &mesh.source {
        &Source::Cuboid { size, cells } => {
            check.under("mesh").lengths("box", size.into());
            check.under("mesh").require("cells", !cells.contains(&0), "must be at least 1 along each axis");
        }
        Source::Listed(data) => check_numbering(check, &data.mesh),
    }
}

fn check_numbering(check: &mut Checker, mesh: &TetMesh) {
    let mut used = vec![false; mesh.nodes.len()];
    for (element, node) in (0..mesh.tets.len()).flat_map(|index| mesh.element(index).map(move |node| (index, node))) {
        let Some(used) = used.get_mut(node) else {
            let count = mesh.nodes.len();
            return check.fault("mesh", format!("element {element} has node {node} of {count}; count nodes from 0"));
        };
        *used = true;
    }
    check.require("mesh", !mesh.tets.is_empty(), "has no tetrahedra; give at least one");
    if let Some(node) = used.iter().position(|used| !used) {
        check.fault("mesh", format!("node {node} is in no element, so it has no mass; leave it out"));
    } else if let Some(node) = mesh.nodes.iter().position(|node| !node.sum().is_finite()) {
        check.fault("mesh", format!("node {node} is not finite; give three finite numbers"));
    }
}

/// A solid whose description has passed `check_solid`.
pub(super) struct Prepared {
    pub mesh: TetMesh,
    pub continuum: Continuum,
    pub drag: f64,
    pub catalogue: Catalogue,
    pub notes: Vec<String>,
}

/// `to_world` places a node of the mesh at time zero.
pub(super) fn prepare(
    check: &mut Checker,
    (body, mesh): (&Body, &Mesh),
    materials: Materials,
    to_world: impl Fn(&Vec3) -> Vec3,
) -> Option<Prepared> {
    let MeshData { file, mut mesh, labels, sets, mut notes } = mesh.realize();
    let mut catalogue = Catalogue { materials: body.material.iter().cloned().collect(), sets, labels };
    let source = if file.is_empty() { file } else { format!("{file}: ") };
    let [eased, flat] =
        unfold(&mut mesh).map(|elements| elements.into_iter().map(|own| catalogue.label(own)).collect::<Vec<_>>());
    if !flat.is_empty() {
        let cause = format!("these elements are flat or inside out at rest: {}", listed(&flat));
        check.fault("mesh", format!("{source}{cause}; mend the mesh in the mesher"));
        return None;
    } else if !eased.is_empty() {
        let remedy = "to keep the true shape, refine or optimize the mesh there";
        notes.push(format!(
            "eased the curved edges of elements that fold over themselves ({}); {remedy}",
            listed(&eased)
        ));
    }
    let mut assigned = vec![0; mesh.tets.len()];
    for (index, (region, name)) in body.inserts.iter().enumerate() {
        let mut list = check.under("materials");
        let check = &mut list.under(index);
        let elements = region.select(check, (&mesh, &catalogue.sets), &to_world)?.elements();
        check.require("region", !elements.is_empty(), "holds no whole element; give a set of elements or a larger box");
        let material = catalogue.materials.iter().position(|known| known == name).unwrap_or_else(|| {
            catalogue.materials.push(name.clone());
            catalogue.materials.len() - 1
        });
        elements.into_iter().for_each(|element| assigned[element] = material);
    }
    let used: Vec<&Material> = catalogue.materials.iter().map(|name| find(materials, name)).collect::<Option<_>>()?;
    let substance = |material: &&Material| {
        let (young, poisson) = material.young_and_poisson?;
        let elastic = Elastic::new(material.law, young, poisson);
        Some(Substance { density: material.density, elastic, damping: material.stiffness_damping })
    };
    let poisson =
        assigned.iter().filter_map(|&index| used[index].young_and_poisson).fold(0.0, |most, own| own.1.max(most));
    let continuum = Continuum::new(&mesh, used.iter().map(substance).collect::<Option<_>>()?, assigned);
    let mut notes: Vec<String> = notes.into_iter().map(|note| format!("{source}{note}")).collect();
    notes.extend(locking(&mesh, continuum.volume(), poisson).map(|cause| {
        format!("the linear tetrahedra of `{}` will lock, and so be too stiff, {cause}; use `order = 2`", body.name)
    }));
    Some(Prepared { mesh, continuum, drag: used[0].mass_damping, catalogue, notes })
}

/// Halves the curvature of folded elements until they are sound, which may fold their neighbours in turn.
/// Returns the elements that it changed, and those that are still degenerate.
fn unfold(mesh: &mut TetMesh) -> [Vec<usize>; 2] {
    let (mut eased, mut degenerate) = (BTreeSet::new(), degenerate_elements(mesh));
    for _ in 0..MOST_EASINGS {
        if degenerate.is_empty() || !mesh.is_quadratic() {
            break;
        }
        for &element in &degenerate {
            for (middle, ends) in mesh.midsides[element].into_iter().zip(EDGES) {
                let [a, b] = ends.map(|end| mesh.nodes[mesh.tets[element][end]]);
                mesh.nodes[middle] = mesh.nodes[middle].lerp(&((a + b) / 2.0), 0.5);
            }
        }
        eased.extend(std::mem::replace(&mut degenerate, degenerate_elements(mesh)));
    }
    [eased.into_iter().collect(), degenerate]
}

/// Why the elements are too stiff, if they are.
fn locking(mesh: &TetMesh, volume: f64, poisson: f64) -> Option<String> {
    if mesh.is_quadratic() {
        return None;
    } else if poisson >= LOCKING_POISSON {
        return Some(format!("since a Poisson's ratio of {poisson} makes it nearly incompressible"));
    }
    let area = flexcone_fem::Patch::new(mesh.boundary()).area(&mesh.nodes);
    let bounds = Bounds::around(mesh.nodes.iter().copied());
    // The thickness is that of a bar, and twice that of a plate. A cube makes six elements.
    let (thickness, element) = (4.0 * volume / area, (6.0 * volume / mesh.tets.len() as f64).cbrt());
    let thin = (bounds.max - bounds.min).max() > SLENDER.0 * thickness && thickness < SLENDER.1 * element;
    thin.then(|| "if it bends, since it is slender and only a few elements thick".into())
}
