//! The contacts of two triangle surfaces at one instant.

use crate::contact::deepest;
use crate::query::features::{Facing, edge_edge, vertex_face};
use crate::query::{buried, overlap};
use crate::shape::skin::View;
use crate::{Contact, Margins, Part, Proximity, Skin, Vec3};

/// Concave bodies leave a deep overlap as their convex hulls would, unless that way is this many times longer.
const DETOUR: f64 = 1.5;

pub(crate) fn mesh_mesh(first: &Skin, second: &Skin, margins: Margins) -> Proximity {
    let views = [first.view(margins.core_depth), second.view(margins.core_depth)];
    let triangles = |reach| first.tree().pairs(second.tree(), &Vec3::zeros(), reach);
    let close = triangles(margins.reach);
    let apart = || facing_features(&views, &close, |facing| facing.clearance > 0.0);
    if !overlap::cores_meet([first, second], &views, &close) {
        return Proximity { contacts: apart(), tangled: false };
    }
    let exit = overlap::shortest_exit(first, second);
    if !(first.surface.convex && second.surface.convex) {
        let within_both = |facing: &Facing| {
            matches!(facing.contact.parts[0], Part::Edge(_))
                && facing.clearance <= 0.0
                && [first, second].iter().all(|skin| skin.winding(&facing.contact.point) > 0)
        };
        let mut contacts = buried::vertices(&views[0], second, margins, None);
        contacts.extend(buried::vertices(&views[1], first, margins, None).into_iter().map(Contact::flipped));
        if contacts.is_empty() {
            contacts = facing_features(&views, &close, within_both);
        }
        let depth = deepest(contacts.iter());
        if depth > 0.0 && exit.as_ref().is_none_or(|exit| -exit.gap > DETOUR * depth) {
            contacts.iter_mut().for_each(|contact| contact.minor = false);
            contacts.extend(apart());
            return Proximity { contacts, tangled: true };
        }
    }
    let Some(exit) = exit else { return Proximity { contacts: apart(), tangled: false } };
    let depth = -1.01 * exit.gap + margins.core_depth;
    let on_exit = |facing: &Facing| facing.contact.gap >= -depth && facing.contact.normal.dot(&exit.normal) > 0.999;
    let mut contacts = facing_features(&views, &triangles(depth.max(margins.reach)), on_exit);
    if !contacts.iter().any(|contact| contact.gap < exit.gap / 2.0) {
        contacts.push(exit);
    }
    Proximity { contacts, tangled: true }
}

fn facing_features(
    [first, second]: &[View; 2],
    triangles: &[[usize; 2]],
    keep: impl Fn(&Facing) -> bool,
) -> Vec<Contact> {
    let mut contacts = Vec::new();
    let mut add = |facing: Option<Facing>| contacts.extend(facing.filter(&keep).map(|facing| facing.contact));
    for &[a, b] in triangles {
        for &vertex in &first.surface.own_vertices[a] {
            add(vertex_face(first, vertex, second, b));
        }
        for &vertex in &second.surface.own_vertices[b] {
            add(vertex_face(second, vertex, first, a)
                .map(|facing| Facing { contact: facing.contact.flipped(), ..facing }));
        }
        for &edge in &first.surface.own_edges[a] {
            for &other in &second.surface.own_edges[b] {
                add(edge_edge(first, edge, second, other));
            }
        }
    }
    contacts
}
