//! The contacts of two bodies at one instant.

use crate::bounds::meeting_pieces;
use crate::contact::{Sides, distinct};
use crate::features::{Facing, VERTEX_SLACK, edge_edge, vertex_face};
use crate::hull::near_hulls;
use crate::skin::View;
use crate::{Anchor, Collider, Contact, Part, Round, Skin, Vec3, buried, overlap, round, sphere};

/// Concave bodies leave a deep overlap as their convex hulls would, unless that way is this many times longer.
const DETOUR: f64 = 1.5;

/// The lengths of a query.
#[derive(Clone, Copy, Debug)]
pub struct Margins {
    /// How far under its surface a body's core lies.
    pub core_depth: f64,
    /// The largest gap that is reported.
    pub reach: f64,
}

impl Margins {
    pub(crate) fn reaches(&self, contact: &Contact) -> bool {
        contact.gap <= if contact.minor { self.core_depth / 2.0 } else { self.reach }
    }
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Proximity {
    /// In the order of their identities.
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
        (Collider::Compound(_), _) | (_, Collider::Compound(_)) => return near_pieces([first, second], margins),
        (Collider::Plane { .. }, Collider::Plane { .. }) => Proximity::default(),
        (Collider::Plane { .. }, _)
        | (Collider::Mesh(_) | Collider::Round(_), Collider::Sphere { .. })
        | (Collider::Mesh(_), Collider::Round(_)) => {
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
        (Collider::Round(round), Collider::Plane { point, normal }) => {
            apart(round.feet(&-normal).into_iter().map(|foot| on_plane(foot, point, normal)).collect())
        }
        (&Collider::Sphere { centre, radius }, Collider::Round(round)) => {
            round::near_round(&Round::ball(centre, radius), round, margins.core_depth)
        }
        (Collider::Round(first), Collider::Round(second)) => round::near_round(first, second, margins.core_depth),
        (Collider::Round(round), Collider::Mesh(skin)) => round::near_mesh(round, skin, margins),
        (Collider::Mesh(first), Collider::Mesh(second)) => {
            near_hulls([first, second], margins).map_or_else(|| mesh_mesh(first, second, margins), apart)
        }
    };
    found.contacts.retain(|contact| margins.reaches(contact));
    found.contacts = distinct(found.contacts, margins.core_depth, Sides::Apart);
    found
}

fn near_pieces(bodies: [&Collider; 2], margins: Margins) -> Proximity {
    let [first, second] = bodies.map(Collider::pieces);
    let bounds = [first, second].map(|pieces| pieces.iter().map(Collider::bounds).collect::<Vec<_>>());
    let mut all = Proximity::default();
    for [own, other] in meeting_pieces(&bounds, margins.reach) {
        let found = near([&first[own], &second[other]], margins);
        all.contacts.extend(found.contacts.into_iter().map(|contact| contact.between([own, other])));
        all.tangled |= found.tangled;
    }
    all
}

fn on_plane(first: (Part, Anchor, Vec3), point: &Vec3, normal: &Vec3) -> Contact {
    let gap = normal.dot(&(first.2 - point));
    Contact { gap, ..Contact::new(first, (Part::Whole, Anchor::default(), first.2 - normal * gap), *normal) }
}

fn mesh_plane(skin: &Skin, point: &Vec3, normal: &Vec3, margins: Margins) -> Vec<Contact> {
    let view = skin.view(margins.core_depth);
    let height = |node: usize| normal.dot(&(skin.points[node] - point));
    let close = skin.surface.vertices().filter(|&node| height(node) <= margins.reach);
    // A vertex of an inverted element faces nothing, and must still stay out.
    let lowest = close.filter(|&node| height(node) < 0.0 || view.vertex_faces(node, &-normal, VERTEX_SLACK));
    lowest.map(|node| on_plane((Part::Vertex(node), Anchor::vertex(node), skin.points[node]), point, normal)).collect()
}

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
        if depth > 0.0 && exit.is_none_or(|exit| -exit.gap > DETOUR * depth) {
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
        for &own in &first.surface.own_edges[a] {
            for &other in &second.surface.own_edges[b] {
                add(edge_edge(first, own, second, other));
            }
        }
    }
    contacts
}
