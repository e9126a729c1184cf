//! The contacts of an offset surface at one instant.

use super::complex::{Complex, Spot, along, axis_of, crossing, facing, nearest, on_shape, ordered};
use super::cylinder;
use crate::contact::{Sides, distinct};
use crate::query::features::{PARALLEL, foot, within};
use crate::query::overlap;
use crate::shape::triangles::area_vector;
use crate::{Anchor, Bounds, Collider, Contact, Margins, Offset, Part, Proximity, Skin, Vec3};

/// A thin body moves by much of its thickness in a step, so its contacts are tracked up to this many times as far as
/// those of others, within its radius.
const FURTHER: f64 = 10.0;

fn reach(offset: &Offset, margins: Margins) -> f64 {
    (FURTHER * margins.reach).min(offset.radius()).max(margins.reach)
}

fn finished(mut contacts: Vec<Contact>, margins: Margins, reach: f64, sides: Sides) -> Proximity {
    contacts.retain(|contact| Margins { reach, ..margins }.reaches(contact));
    Proximity { contacts: distinct(&mut contacts, margins.core_depth, sides), tangled: false }
}

/// With one piece of another body.
pub(crate) fn near_offset(offset: &Offset, other: &Collider, margins: Margins) -> Proximity {
    let (own, reach) = (Complex::at_rest(offset), reach(offset, margins));
    let close =
        || other.bounds().map_or_else(Vec::new, |bounds| offset.hierarchy().meeting(&bounds.grown(own.radius + reach)));
    let contacts = match other {
        Collider::Plane { point, normal } => {
            let on_plane = |vertex: usize| {
                let side = own.side(&own.on_vertex(vertex), &-normal);
                let gap = normal.dot(&(own.point(vertex) - point)) - offset.radius_at(&side.1);
                Contact { gap, ..Contact::new(side, (Part::Whole, Anchor::default(), side.2 - normal * gap), *normal) }
            };
            (0..offset.points.len())
                .filter(|&vertex| normal.dot(&(own.point(vertex) - point)) <= own.radius + reach)
                .map(on_plane)
                .collect()
        }
        _ if let Some((axis, radius)) = axis_of(other) => {
            let pairs = Vec::from_iter(close().into_iter().map(|(simplex, _)| [simplex, 0]));
            let found = features([&own, &Complex::of_axis([&axis; 2], radius)], &pairs, reach, Sides::Apart);
            found.into_iter().map(|contact| on_shape(contact, other)).collect()
        }
        Collider::Round(round) => {
            close().into_iter().flat_map(|(simplex, _)| cylinder::contacts(&own, simplex, round, reach)).collect()
        }
        Collider::Mesh(skin) => {
            let mut contacts = features(
                [&own, &Complex::of_skin([skin; 2])],
                &with_triangles(offset, skin, reach),
                reach,
                Sides::Apart,
            );
            let buried =
                Vec::from_iter((0..offset.points.len()).filter(|&vertex| skin.winding(&own.point(vertex)) > 0));
            contacts
                .retain(|contact| contact.anchors[0].nodes.iter().all(|vertex| buried.binary_search(vertex).is_err()));
            contacts.extend(buried.into_iter().filter_map(|vertex| way_out(&own, vertex, skin)));
            contacts
        }
        Collider::Offset(other) => {
            let pairs = offset.hierarchy().pairs(other.hierarchy(), own.radius + other.radius() + reach);
            features([&own, &Complex::at_rest(other)], &pairs, reach, Sides::Apart)
        }
        Collider::Sphere { .. } | Collider::Compound(_) => Vec::new(),
    };
    finished(contacts, margins, reach, Sides::Apart)
}

pub(crate) fn near_itself(offset: &Offset, margins: Margins) -> Proximity {
    let (own, reach) = (Complex::at_rest(offset), reach(offset, margins));
    let pairs = offset.hierarchy().pairs_within(&[&offset.points], 2.0 * own.radius + reach);
    finished(
        features([&own; 2], &pairs, reach, Sides::Alike).into_iter().map(ordered).collect(),
        margins,
        reach,
        Sides::Alike,
    )
}

/// The pairs of a simplex and a triangle whose boxes are within `reach`.
fn with_triangles(offset: &Offset, skin: &Skin, reach: f64) -> Vec<[usize; 2]> {
    let margin = offset.radius() + reach;
    let of_simplex = |(simplex, bounds): (usize, Bounds)| {
        skin.tree().meeting(&bounds.grown(margin)).into_iter().map(move |triangle| [simplex, triangle])
    };
    offset.hierarchy().meeting(&skin.bounds.grown(margin)).into_iter().flat_map(of_simplex).collect()
}

/// The contact of a vertex that is inside a mesh with the nearest face.
fn way_out(own: &Complex, vertex: usize, skin: &Skin) -> Option<Contact> {
    let (spot, other) = (own.on_vertex(vertex), Complex::of_skin([skin; 2]));
    let on = |triangle: usize| other.on_face(triangle, nearest(&spot.point, &skin.corners(triangle)));
    let distance = |under: &Spot| (under.point - spot.point).norm();
    let extent = (skin.bounds.max - skin.bounds.min).norm();
    let under = std::iter::successors(Some(own.radius), |&radius| (radius < extent).then_some(2.0 * radius)).find_map(
        |radius| {
            let close = skin.tree().meeting(&Bounds::around([spot.point]).grown(radius)).into_iter().map(on);
            close.filter(|under| distance(under) <= radius).min_by(|a, b| distance(a).total_cmp(&distance(b)))
        },
    )?;
    let normal = area_vector(&under.anchor.nodes.map(|node| skin.points[node])).try_normalize(0.0)?;
    Some(Contact::new(own.side(&spot, &-normal), other.side(&under, &normal), normal))
}

/// The contacts of the features that some pairs of simplices own.
fn features(both: [&Complex; 2], pairs: &[[usize; 2]], reach: f64, sides: Sides) -> Vec<Contact> {
    let (mut found, most) = (Vec::new(), (both[0].radius + both[1].radius + reach).powi(2));
    let mut add = |spots @ [a, b]: [Spot; 2]| {
        let shares = || sides == Sides::Alike && a.anchor.nodes.iter().any(|vertex| b.anchor.nodes.contains(vertex));
        if (a.point - b.point).norm_squared() <= most && !shares() {
            found.extend(facing(both, spots, sides));
        }
    };
    let ends = |side: usize, edge: usize| both[side].edge(edge).0.map(|vertex| both[side].point(vertex));
    for &pair in pairs {
        let [[vertices, edges], [other_vertices, other_edges]] = [0, 1].map(|side| both[side].own(pair[side]));
        for (side, vertices, edges) in [(0, vertices, other_edges), (1, other_vertices, edges)] {
            let (other, face) = (both[1 - side], pair[1 - side]);
            for vertex in vertices.iter().map(|&vertex| both[side].on_vertex(vertex)) {
                let mut add = |under: Spot| add(if side == 0 { [vertex, under] } else { [under, vertex] });
                let (simplex, point) = (other.simplex(face), &vertex.point);
                if simplex[1] != simplex[2] {
                    let corners = simplex.map(|corner| other.point(corner));
                    let weights = foot(point, &corners, &area_vector(&corners));
                    within(&weights).then(|| add(other.on_face(face, weights)));
                }
                for &edge in edges {
                    let share = along(point, ends(1 - side, edge));
                    within(&[share]).then(|| add(other.on_edge(edge, share)));
                }
                other_vertices.iter().filter(|_| side == 0).for_each(|&corner| add(other.on_vertex(corner)));
            }
        }
        for (&edge, &other) in edges.iter().flat_map(|edge| other_edges.iter().map(move |other| (edge, other))) {
            if let Some([s, t]) = crossing(ends(0, edge), ends(1, other), PARALLEL).filter(|shares| within(shares)) {
                add([both[0].on_edge(edge, s), both[1].on_edge(other, t)]);
            }
        }
    }
    found
}

/// A place where a skeleton passes through another body's, or through its own if there is no `other`. No contact can
/// tell on which side it belongs there.
pub fn pierces(offset: &Offset, other: Option<&Collider>) -> Option<Vec3> {
    let own = Complex::at_rest(offset);
    let among = |both: [&Complex; 2], pairs: Vec<[usize; 2]>| {
        pairs.into_iter().find_map(|pair| {
            let simplices = [0, 1].map(|side| both[side].simplex(pair[side]));
            let [a, b] = [0, 1].map(|side| simplices[side].map(|vertex| both[side].point(vertex)));
            let adjoin = other.is_none() && simplices[0].iter().any(|vertex| simplices[1].contains(vertex));
            let meet = || {
                let [s, t] = super::complex::nearest_shares([a[0], a[1]], [b[0], b[1]]);
                a[1] == a[2] && b[1] == b[2] && (a[0].lerp(&a[1], s) - b[0].lerp(&b[1], t)).norm() < 1e-6 * own.radius
            };
            let cuts = |sides: &[Vec3; 3], face: &[Vec3; 3]| face[1] != face[2] && overlap::pierces(sides, face);
            (!adjoin && (cuts(&a, &b) || cuts(&b, &a) || meet())).then_some(a[0])
        })
    };
    let Some(other) = other else {
        return among([&own; 2], offset.hierarchy().pairs_within(&[&offset.points], own.radius));
    };
    other.pieces().iter().find_map(|piece| match piece {
        Collider::Mesh(skin) => among([&own, &Complex::of_skin([skin; 2])], with_triangles(offset, skin, 0.0)),
        Collider::Offset(other) => {
            among([&own, &Complex::at_rest(other)], offset.hierarchy().pairs(other.hierarchy(), own.radius))
        }
        _ => None,
    })
}
