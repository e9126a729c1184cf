//! Ties the sets of a file to its tetrahedra.

use super::MeshFile;
use super::mend::counted;
use super::tetrahedron::{FACE_EDGES, FACES, sorted};
use flexcone_support::listed;
use std::collections::{HashMap, HashSet};

/// The tetrahedra that have a face.
#[derive(Clone, Copy, Default)]
pub enum Owners {
    #[default]
    None,
    One(Side),
    Several(Side),
}

#[derive(Clone, Copy)]
pub struct Side {
    tetrahedron: usize,
    face: usize,
}

/// The owners of `faces`, by their sorted corners.
pub fn owners(mesh: &MeshFile, faces: impl Iterator<Item = [usize; 3]>) -> HashMap<[usize; 3], Owners> {
    let mut owners: HashMap<_, _> = faces.map(|face| (sorted(face), Owners::None)).collect();
    let mut on_a_face = vec![false; mesh.nodes.len()];
    owners.keys().flatten().for_each(|&node| on_a_face[node] = true);
    for (tetrahedron, corners) in mesh.tetrahedra.iter().enumerate() {
        for (face, nodes) in FACES.iter().map(|face| face.map(|corner| corners[corner])).enumerate() {
            if nodes.iter().all(|&node| on_a_face[node])
                && let Some(found) = owners.get_mut(&sorted(nodes))
            {
                let side = Side { tetrahedron, face };
                *found = if matches!(found, Owners::None) { Owners::One(side) } else { Owners::Several(side) };
            }
        }
    }
    owners
}

/// Turns boundary faces outwards, gives each set its nodes, and removes repeats.
pub fn complete(mesh: &mut MeshFile) {
    let mut sets = std::mem::take(&mut mesh.sets);
    let owners = owners(mesh, sets.iter().flat_map(|set| set.faces.iter().copied()));
    let mut last_set_of_node = vec![usize::MAX; mesh.nodes.len()];
    for (index, set) in sets.iter_mut().enumerate() {
        let mut nodes = Vec::new();
        let mut include = |node: &usize| {
            if std::mem::replace(&mut last_set_of_node[*node], index) != index {
                nodes.push(*node);
            }
        };
        set.elements.sort_unstable();
        set.elements.dedup();
        // Abaqus/CAE writes a set of faces as their nodes and, under the same name, the elements beneath them.
        if set.nodes.is_empty() && set.faces.is_empty() {
            set.elements.iter().flat_map(|&member| mesh.nodes_of(member)).for_each(&mut include);
        }
        set.nodes.iter().chain(set.faces.as_flattened()).for_each(&mut include);
        let mut seen = HashSet::new();
        set.faces.retain_mut(|face| {
            let found = owners[&sorted(*face)];
            let (Owners::One(side) | Owners::Several(side)) = found else { return false };
            if matches!(found, Owners::One(_)) {
                *face = FACES[side.face].map(|corner| mesh.tetrahedra[side.tetrahedron][corner]);
            }
            if let Some(midsides) = mesh.midsides.get(side.tetrahedron) {
                FACE_EDGES[side.face].iter().for_each(|&edge| include(&midsides[edge]));
            }
            seen.insert(sorted(*face))
        });
        nodes.sort_unstable();
        set.nodes = nodes;
    }
    mesh.sets = sets;
    let strays = owners.values().filter(|found| matches!(found, Owners::None)).count();
    if strays > 0 {
        let strays = counted(strays, "triangle that is not a face", "triangles that are not faces");
        mesh.notes.push(format!("left {strays} of any tetrahedron out of the sets"));
    }
}

pub fn note_empty_sets(mesh: &mut MeshFile) {
    let empty: Vec<_> = mesh.sets.iter().filter(|set| set.nodes.is_empty()).collect();
    if !empty.is_empty() {
        let names = listed(empty.iter().map(|set| format!("`{}`", set.name)));
        mesh.notes.push(format!("no node of a tetrahedron is in {}: {names}", counted(empty.len(), "set", "sets")));
    }
}
