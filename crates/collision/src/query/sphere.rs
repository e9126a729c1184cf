//! Spheres against spheres and meshes, at one instant and in motion.

use crate::query::features::beyond_cone;
use crate::shape::bounds::to_parry;
use crate::shape::skin::View;
use crate::shape::triangles::area_vector;
use crate::{Anchor, Bounds, Contact, Margins, Part, Proximity, Skin, Vec3};
use parry3d_f64::query::PointQueryWithLocation;
use parry3d_f64::shape::Triangle;

/// The sine by which rounding may put the sphere outside the cone of normals of an edge or a vertex.
pub(crate) const SLACK: f64 = 1e-7;

/// Takes each sphere's centre and radius.
pub(crate) fn on_sphere(first: (Vec3, f64), second: (Vec3, f64)) -> Contact {
    let normal = (first.0 - second.0).try_normalize(0.0).unwrap_or_else(Vec3::z);
    Contact::new(surface_point(&first.0, first.1, &-normal), surface_point(&second.0, second.1, &normal), normal)
}

fn surface_point(centre: &Vec3, radius: f64, outward: &Vec3) -> (Part, Anchor, Vec3) {
    (Part::Whole, Anchor::default(), centre + outward * radius)
}

/// The point of a triangle nearest to `centre`, and its weights.
pub(crate) fn nearest(centre: &Vec3, corners: &[Vec3; 3]) -> (Vec3, [f64; 3]) {
    // Parry's tolerances are absolute, so it gets a triangle of unit size.
    let scale = (corners[1] - corners[0]).norm();
    let [a, b, c, p] =
        [&corners[0], &corners[1], &corners[2], centre].map(|point| to_parry(&((point - corners[0]) / scale)));
    let (_, place) = Triangle::new(a, b, c).project_local_point_and_get_location(p, false);
    let weights = place.barycentric_coordinates().unwrap_or([1.0, 0.0, 0.0]);
    (Anchor::face([0, 1, 2], weights).blend(corners), weights)
}

/// The contact with a triangle, if the surface around it comes no nearer to the sphere.
pub(crate) fn on_triangle(centre: &Vec3, radius: f64, view: &View, triangle: usize) -> Option<Contact> {
    let (corners, nodes) = (view.corners(triangle), view.surface.triangles()[triangle]);
    let (point, weights) = nearest(centre, &corners);
    let anchor = Anchor::face(nodes, weights);
    let (face_normal, direction) = (area_vector(&corners).normalize(), (centre - point).try_normalize(0.0)?);
    let held: Vec<usize> = anchor.terms().map(|(node, _)| node).collect();
    let (part, normal) = match held[..] {
        _ if face_normal.dot(&direction) > 1.0 - SLACK * SLACK => (Part::Face(triangle), face_normal),
        [node] if view.vertex_faces(node, &direction, SLACK) => (Part::Vertex(node), direction),
        [from, to] => {
            let (edges, edge) = (&view.surface.edges, view.surface.edge_between(from, to)?);
            (beyond_cone(view, &edges[edge], &direction).0 <= SLACK).then_some((Part::Edge(edge), direction))?
        }
        [_, _, _] if face_normal.dot(&direction) > 0.0 => (Part::Face(triangle), face_normal),
        _ => return None,
    };
    Some(Contact::new(surface_point(centre, radius, &-normal), (part, anchor, point), normal))
}

pub(crate) fn near_mesh(centre: &Vec3, radius: f64, skin: &Skin, margins: Margins) -> Proximity {
    let view = skin.view(margins.core_depth);
    let triangles = skin.tree().meeting(&Bounds::around([*centre]).grown(radius + margins.reach));
    let distance = |&triangle: &usize| (centre - nearest(centre, &skin.corners(triangle)).0).norm();
    if skin.winding(centre) > 0 || triangles.iter().any(|triangle| distance(triangle) <= margins.core_depth) {
        let triangle =
            (0..skin.surface.triangles().len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default();
        let corners = skin.corners(triangle);
        let ((point, weights), normal) = (nearest(centre, &corners), area_vector(&corners).normalize());
        let face = (Part::Face(triangle), Anchor::face(skin.surface.triangles()[triangle], weights), point);
        let contacts = vec![Contact::new(surface_point(centre, radius, &-normal), face, normal)];
        return Proximity { contacts, tangled: true };
    }
    let contacts = triangles.into_iter().filter_map(|triangle| on_triangle(centre, radius, &view, triangle));
    Proximity { contacts: contacts.collect(), tangled: false }
}

/// The contact where two moving spheres first touch, if they go on to overlap by more than the core depth.
pub(crate) fn cross_sphere(first: ([Vec3; 2], f64), second: ([Vec3; 2], f64), core_depth: f64) -> Option<Contact> {
    let (apart, radii) = (first.0[0] - second.0[0], first.1 + second.1);
    let travel = first.0[1] - second.0[1] - apart;
    let closest = -apart.dot(&travel) / travel.norm_squared();
    if !(closest > 0.0 && (apart + travel * closest.min(1.0)).norm() < radii - core_depth) {
        return None;
    }
    let half_chord = (radii * radii - (apart + travel * closest).norm_squared()).sqrt();
    let time = (closest - half_chord / travel.norm()).max(0.0);
    let at = |([start, end], radius): ([Vec3; 2], f64)| (start.lerp(&end, time), radius);
    Some(on_sphere(at(first), at(second)))
}

/// The contacts at the moment when the core of a moving sphere first meets one of `triangles`.
pub(crate) fn cross_mesh(
    [start, end]: [Vec3; 2],
    radius: f64,
    view: &View,
    triangles: &[usize],
    core_depth: f64,
) -> Vec<Contact> {
    let arrival = |&triangle: &usize| {
        let mut time = 0.0;
        // Conservative advancement: nothing touches before a corner reaches the plane that now parts the two.
        for _ in 0..64 {
            let (centre, corners) = (start.lerp(&end, time), view.at(time).corners(triangle));
            let apart = centre - nearest(&centre, &corners).0;
            if apart.norm() <= radius - 0.9 * core_depth {
                break;
            }
            let normal = apart.normalize();
            let waits = view.surface.triangles()[triangle].into_iter().zip(corners).map(|(node, corner)| {
                let closing = normal.dot(&(view.travel(&Anchor::vertex(node)) - (end - start)));
                let gap = normal.dot(&(centre - corner)) - radius + core_depth;
                if closing > 0.0 { gap / closing } else { f64::INFINITY }
            });
            time += waits.fold(f64::INFINITY, f64::min);
            if time > 1.0 {
                return None;
            }
        }
        Some(time)
    };
    let Some(time) = triangles.iter().filter_map(arrival).min_by(f64::total_cmp) else { return Vec::new() };
    let contacts =
        triangles.iter().filter_map(|&triangle| on_triangle(&start.lerp(&end, time), radius, &view.at(time), triangle));
    contacts.filter(|contact| contact.gap < 0.0).collect()
}
