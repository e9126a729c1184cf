//! The contacts of two bodies at one instant.

use crate::contact::distinct;
use crate::features::{Facing, VERTEX_SLACK, edge_edge, vertex_face};
use crate::skin::View;
use crate::{Anchor, Collider, Contact, Part, Skin, Vec3, overlap, sphere};

/// The lengths of a query.
#[derive(Clone, Copy, Debug)]
pub struct Margins {
    /// How far under its surface a body's core lies.
    pub core_depth: f64,
    /// The largest gap that is reported.
    pub reach: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Proximity {
    /// In the order of their parts.
    pub contacts: Vec<Contact>,
    /// Whether one surface is so far through the other that the contacts show the shortest way out, not the way in.
    pub tangled: bool,
}

impl Proximity {
    /// The deepest overlap, or zero.
    pub fn depth(&self) -> f64 {
        deepest(self.contacts.iter())
    }

    /// The same without the minor contacts.
    pub fn major_depth(&self) -> f64 {
        deepest(self.contacts.iter().filter(|contact| !contact.minor))
    }
}

fn deepest<'a>(contacts: impl Iterator<Item = &'a Contact>) -> f64 {
    contacts.fold(0.0, |depth, contact| if -contact.gap > depth { -contact.gap } else { depth })
}

/// The features of two bodies that face each other within reach.
pub fn near([first, second]: [&Collider; 2], margins: Margins) -> Proximity {
    let apart = |contacts| Proximity { contacts, tangled: false };
    let mut found = match (first, second) {
        (Collider::Plane { .. }, Collider::Plane { .. }) => Proximity::default(),
        (Collider::Plane { .. }, _) | (Collider::Mesh(_), Collider::Sphere { .. }) => {
            let mut found = near([second, first], margins);
            found.contacts.iter_mut().for_each(|contact| *contact = contact.flipped());
            found.contacts.sort_by_key(|contact| contact.parts);
            return found;
        }
        (Collider::Sphere { centre, radius }, Collider::Plane { point, normal }) => {
            apart(vec![on_plane((Part::Whole, Anchor::default(), centre - normal * *radius), point, normal)])
        }
        (Collider::Mesh(skin), Collider::Plane { point, normal }) => apart(mesh_plane(skin, point, normal, margins)),
        (&Collider::Sphere { centre, radius }, &Collider::Sphere { centre: other, radius: other_radius }) => {
            apart(vec![sphere::on_sphere((centre, radius), (other, other_radius))])
        }
        (Collider::Sphere { centre, radius }, Collider::Mesh(skin)) => {
            sphere::near_mesh(centre, *radius, skin, margins)
        }
        (Collider::Mesh(first), Collider::Mesh(second)) => mesh_mesh(first, second, margins),
    };
    found
        .contacts
        .retain(|contact| contact.gap <= if contact.minor { margins.core_depth / 2.0 } else { margins.reach });
    found.contacts = distinct(found.contacts, margins.core_depth);
    found
}

fn on_plane(first: (Part, Anchor, Vec3), point: &Vec3, normal: &Vec3) -> Contact {
    let gap = normal.dot(&(first.2 - point));
    Contact { gap, ..Contact::new(first, (Part::Whole, Anchor::default(), first.2 - normal * gap), *normal) }
}

fn mesh_plane(skin: &Skin, point: &Vec3, normal: &Vec3, margins: Margins) -> Vec<Contact> {
    let view = skin.view(margins.core_depth);
    let close = skin.surface.vertices().filter(|&node| normal.dot(&(skin.points[node] - point)) <= margins.reach);
    let lowest = close.filter(|&node| view.vertex_faces(node, &-normal, VERTEX_SLACK));
    lowest.map(|node| on_plane((Part::Vertex(node), Anchor::vertex(node), skin.points[node]), point, normal)).collect()
}

fn mesh_mesh(first: &Skin, second: &Skin, margins: Margins) -> Proximity {
    let views = [first.view(margins.core_depth), second.view(margins.core_depth)];
    let triangles = |reach| first.tree().pairs(second.tree(), &Vec3::zeros(), reach);
    let close = triangles(margins.reach);
    if overlap::cores_meet([first, second], &views, &close)
        && let Some(exit) = overlap::shortest_exit(first, second)
    {
        let depth = -1.01 * exit.gap + margins.core_depth;
        let on_exit = |facing: &Facing| facing.contact.gap >= -depth && facing.contact.normal.dot(&exit.normal) > 0.999;
        let mut contacts = facing_features(&views, &triangles(depth.max(margins.reach)), on_exit);
        if !contacts.iter().any(|contact| contact.gap < exit.gap / 2.0) {
            contacts.push(exit);
        }
        return Proximity { contacts, tangled: true };
    }
    Proximity { contacts: facing_features(&views, &close, |facing| facing.clearance > 0.0), tangled: false }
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
        for &own in &first.surface.own_edges[a] {
            for &other in &second.surface.own_edges[b] {
                add(edge_edge(first, own, second, other));
            }
        }
    }
    contacts
}
