//! Parts of a solid, and the nodes, faces and elements that they hold.

use super::faults::Checker;
use super::mesh::NamedSet;
use crate::Vec3;
use flexcone_geometry::{Bounds, Face, TetMesh};

/// A box takes nodes that rounding has put outside it, by this fraction of the coordinates.
const ROUNDING: f64 = 1e-12;

/// A part of a solid.
#[derive(Clone, Debug)]
pub struct Region(Choice);

#[derive(Clone, Debug)]
enum Choice {
    Set(String),
    Within([[f64; 3]; 2]),
}

/// A region of one solid.
pub(super) struct Selection<'a> {
    mesh: &'a TetMesh,
    set: Option<&'a NamedSet>,
    /// Sorted, and not empty.
    pub nodes: Vec<usize>,
}

impl Region {
    /// A set of nodes, faces or elements of the mesh. `flexcone mesh` lists those of a file, such as `"volume_1"`.
    pub fn set(name: &str) -> Self {
        Self(Choice::Set(name.into()))
    }

    /// The nodes that start in a box, in world axes.
    pub fn within(min: [f64; 3], max: [f64; 3]) -> Self {
        Self(Choice::Within([min, max]))
    }

    /// `to_world` places a node of the mesh at time zero.
    pub(super) fn select<'a>(
        &self,
        check: &mut Checker,
        (mesh, sets): (&'a TetMesh, &'a [NamedSet]),
        to_world: impl Fn(&Vec3) -> Vec3,
    ) -> Option<Selection<'a>> {
        match &self.0 {
            Choice::Set(name) => {
                let set = find_set(check, sets, name)?;
                let message = format!("the set `{name}` holds no node of a tetrahedron; check it in the mesher");
                check.require("region", !set.nodes.is_empty(), &message);
                (!set.nodes.is_empty()).then(|| Selection { mesh, set: Some(set), nodes: set.nodes.clone() })
            }
            &Choice::Within([min, max]) => {
                let points: Vec<Vec3> = mesh.nodes.iter().map(to_world).collect();
                let span = Bounds::around(points.iter().copied());
                let wanted = Bounds { min: min.into(), max: max.into() };
                let Bounds { min, max } = wanted.grown(ROUNDING * span.min.amax().max(span.max.amax()));
                let nodes: Vec<usize> = (0..points.len()).filter(|&n| min <= points[n] && points[n] <= max).collect();
                if nodes.is_empty() {
                    let [low, high] = [span.min, span.max].map(|corner| <[f32; 3]>::from(corner.cast()));
                    let remedy =
                        format!("give `min` and `max` in world axes, where the solid spans {low:?} to {high:?}");
                    check.fault("region", format!("the box holds no node; {remedy}"));
                }
                (!nodes.is_empty()).then_some(Selection { mesh, set: None, nodes })
            }
        }
    }
}

/// Case matters only where it tells two sets apart, since Abaqus ignores it.
fn find_set<'a>(check: &mut Checker, sets: &'a [NamedSet], name: &str) -> Option<&'a NamedSet> {
    let alike: Vec<&NamedSet> = sets.iter().filter(|set| set.name.eq_ignore_ascii_case(name)).collect();
    let found = alike.iter().find(|set| set.name == name || alike.len() == 1).copied();
    if sets.is_empty() {
        check.fault("region", format!("the mesh has no set `{name}`, nor any other; give a box, as in {{ min, max }}"));
    } else if found.is_none() {
        check.unknown("region", "set", name, sets.iter().map(|set| set.name.as_str()));
    }
    found
}

impl Selection<'_> {
    fn holds(&self, mut nodes: impl Iterator<Item = usize>) -> bool {
        nodes.all(|node| self.nodes.binary_search(&node).is_ok())
    }

    /// The set's own elements, or else those whose corners it holds.
    pub fn elements(&self) -> Vec<usize> {
        match self.set.filter(|set| !set.tetrahedra.is_empty()) {
            Some(set) => set.tetrahedra.clone(),
            None => (0..self.mesh.tets.len()).filter(|&index| self.holds(self.mesh.tets[index].into_iter())).collect(),
        }
    }

    /// The set's own faces, or else those of the `boundary` whose nodes it holds; and whether all are on the boundary.
    pub fn faces(&self, boundary: &[Face]) -> (Vec<Face>, bool) {
        let Some(set) = self.set.filter(|set| !set.faces.is_empty()) else {
            return (boundary.iter().filter(|face| self.holds(face.nodes())).copied().collect(), true);
        };
        let mut keys: Vec<[usize; 3]> = set.faces.iter().map(|&corners| Face::key(corners)).collect();
        keys.sort_unstable();
        keys.dedup();
        let among = |faces: &[Face]| -> Vec<Face> {
            let place = |key| faces.binary_search_by_key(key, |face| Face::key(face.corners)).ok();
            keys.iter().filter_map(place).map(|at| faces[at]).collect()
        };
        let outer = among(boundary);
        if outer.len() == keys.len() { (outer, true) } else { (among(&self.mesh.faces()), false) }
    }
}
