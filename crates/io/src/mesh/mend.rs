//! From a draft to a mesh that can be simulated. Nodes are never merged: bodies that touch have coincident ones.

use super::draft::{Draft, SURFACE_ONLY};
use super::tetrahedron::{curved, quality, reflect, signed_volume, sorted, volume_of_rounding};
use super::{MeshFile, regions};
use flexcone_support::listed;

/// Meshers leave nothing below this quality unless they fail.
const SLIVER: f64 = 0.005;

pub fn mend(Draft { mut mesh, instances, .. }: Draft) -> Result<MeshFile, String> {
    if mesh.tetrahedra.is_empty() {
        return Err(SURFACE_ONLY.into());
    }
    orient(&mut mesh, &instances)?;
    drop_repeated_tetrahedra(&mut mesh);
    regions::complete(&mut mesh);
    drop_unused_nodes(&mut mesh);
    regions::note_empty_sets(&mut mesh);
    Ok(mesh)
}

/// A count with its noun.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn orient(mesh: &mut MeshFile, instances: &[(usize, String)]) -> Result<(), String> {
    let [mut flat, mut inverted, mut folded, mut collapsed, mut slivers] = [const { Vec::new() }; 5];
    let position = |node: usize| mesh.nodes[node].into();
    for (index, corners) in mesh.tetrahedra.iter_mut().enumerate() {
        let points = corners.map(position);
        let volume = signed_volume(&points);
        if volume.abs() <= volume_of_rounding(&points) {
            flat.push(index);
            continue;
        }
        slivers.extend((quality(&points) < SLIVER).then_some(index));
        if volume < 0.0 {
            reflect(corners, mesh.midsides.get_mut(index));
            inverted.push(index);
        }
        match mesh.midsides.get(index).map(|midsides| curved(&corners.map(position), &midsides.map(position))) {
            Some(shape) if shape.volume <= 0.0 => collapsed.push(index),
            Some(shape) if shape.folded => folded.push(index),
            _ => {}
        }
    }
    let name = |&index: &usize| {
        let label = mesh.element_labels[index];
        match instances.iter().rfind(|(first, _)| *first <= index) {
            Some((_, instance)) if !instance.is_empty() => format!("{label} of `{instance}`"),
            _ => label.to_string(),
        }
    };
    let describe = |kind: &str, found: &[usize]| {
        let count =
            counted(found.len(), &format!("{kind} tetrahedron (element"), &format!("{kind} tetrahedra (elements"));
        (!found.is_empty()).then(|| format!("{count} {})", listed(found.iter().map(name))))
    };
    const UNTANGLE: &str = "refine the mesh there, or optimize it (in Gmsh, with `-optimize_ho`)";
    if let Some(flat) = describe("degenerate", &flat) {
        return Err(format!("the mesh has {flat} with all four corners in a plane; mesh it again, or optimize it"));
    }
    if let Some(collapsed) = describe("degenerate", &collapsed) {
        return Err(format!("the mesh has {collapsed} turned inside out by midside nodes; {UNTANGLE}"));
    }
    mesh.notes.extend(describe("inverted", &inverted).map(|inverted| format!("reordered the nodes of {inverted}")));
    mesh.notes.extend(describe("curved", &folded).map(|folded| format!("midside nodes fold {folded}; {UNTANGLE}")));
    mesh.notes.extend(describe("sliver", &slivers).map(|slivers| {
        format!("the mesh has {slivers}, where stresses are poor and inversion is likely; optimize the mesh")
    }));
    Ok(())
}

/// For each tetrahedron, the first one that has its corners. Bucketing by the lowest corner keeps the time linear.
fn originals(mesh: &MeshFile) -> Vec<usize> {
    let key = |index: usize| sorted(mesh.tetrahedra[index]);
    let mut originals: Vec<usize> = (0..mesh.tetrahedra.len()).collect();
    let (mut last_at_node, mut previous) = (vec![None; mesh.nodes.len()], Vec::with_capacity(originals.len()));
    for index in 0..originals.len() {
        previous.push(last_at_node[key(index)[0]].replace(index));
    }
    let mut bucket = Vec::new();
    for last in last_at_node {
        bucket.clear();
        bucket.extend(std::iter::successors(last, |&index| previous[index]).map(|index| (key(index), index)));
        bucket.sort_unstable();
        for same in bucket.chunk_by(|a, b| a.0 == b.0) {
            same[1..].iter().for_each(|&(_, index)| originals[index] = same[0].1);
        }
    }
    originals
}

/// Gmsh 2.2 writes an element once for each of its groups, which would double its mass.
fn drop_repeated_tetrahedra(mesh: &mut MeshFile) {
    let originals = originals(mesh);
    let kept: Vec<bool> = originals.iter().enumerate().map(|(index, &original)| index == original).collect();
    if !kept.contains(&false) {
        return;
    }
    keep(&mut mesh.tetrahedra, &kept);
    keep(&mut mesh.midsides, &kept);
    keep(&mut mesh.element_labels, &kept);
    let renumbered = renumbering(&kept);
    for set in &mut mesh.sets {
        set.elements.iter_mut().for_each(|index| *index = renumbered[originals[*index]]);
    }
    let repeats = counted(kept.len() - mesh.tetrahedra.len(), "repeated tetrahedron", "repeated tetrahedra");
    mesh.notes.push(format!("dropped {repeats}; the first copy is in the sets of all"));
}

fn drop_unused_nodes(mesh: &mut MeshFile) {
    let mut used = vec![false; mesh.nodes.len()];
    mesh.tetrahedra.as_flattened().iter().chain(mesh.midsides.as_flattened()).for_each(|&node| used[node] = true);
    if !used.contains(&false) {
        return;
    }
    keep(&mut mesh.nodes, &used);
    let renumbered = renumbering(&used);
    let renumber = |nodes: &mut [usize]| nodes.iter_mut().for_each(|node| *node = renumbered[*node]);
    renumber(mesh.tetrahedra.as_flattened_mut());
    renumber(mesh.midsides.as_flattened_mut());
    for set in &mut mesh.sets {
        set.nodes.retain(|&node| used[node]);
        renumber(&mut set.nodes);
        renumber(set.faces.as_flattened_mut());
    }
    let unused = counted(used.len() - mesh.nodes.len(), "node", "nodes");
    mesh.notes.push(format!("dropped {unused} that no tetrahedron uses"));
}

fn keep<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
}

/// The new index of each item that is kept.
fn renumbering(kept: &[bool]) -> Vec<usize> {
    kept.iter().scan(0, |next, &kept| Some(std::mem::replace(next, *next + usize::from(kept)))).collect()
}
