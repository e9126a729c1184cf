//! The way out for vertices deep inside a concave body: to the nearest face.

use crate::skin::View;
use crate::sphere::nearest;
use crate::surface::area_vector;
use crate::{Anchor, Bounds, Contact, Margins, Part, Skin};

/// Whether a vertex may leave through a triangle of its own surface.
pub(crate) type Foreign<'a> = &'a dyn Fn(usize, usize) -> bool;

/// A contact for each vertex of `own` that is inside `other` and would leave it backwards. Vertices that are nearer
/// the far side get none, so the contacts do not pull a body apart. `foreign` is given where both are one surface.
pub(crate) fn vertices(own: &View, other: &Skin, margins: Margins, foreign: Option<Foreign>) -> Vec<Contact> {
    let extent = (other.bounds.max - other.bounds.min).norm();
    let way_out = |vertex: usize| {
        let (point, core) = (own.point(vertex), own.core(vertex));
        let outward = |triangle: usize| area_vector(&other.corners(triangle)).normalize();
        let backwards = |triangle: usize| outward(triangle).dot(&own.inward(vertex)) > 0.0;
        let allowed =
            |&triangle: &usize| foreign.is_none_or(|foreign| foreign(vertex, triangle) && backwards(triangle));
        let nearest_within = |radius: f64| {
            let close = other.tree().meeting(&Bounds::around([core]).grown(radius)).into_iter().filter(allowed);
            let distances =
                close.map(|triangle| (triangle, (nearest(&core, &other.corners(triangle)).0 - core).norm()));
            distances.filter(|&(_, distance)| distance <= radius).min_by(|a, b| a.1.total_cmp(&b.1))
        };
        let radii = std::iter::successors(Some(margins.reach), |&radius| (radius < extent).then_some(2.0 * radius));
        let (triangle, _) = radii.into_iter().find_map(nearest_within).filter(|&(triangle, _)| backwards(triangle))?;
        let (foot, weights) = nearest(&point, &other.corners(triangle));
        let face = (Part::Face(triangle), Anchor { nodes: other.surface.triangles()[triangle], weights }, foot);
        Some(Contact::new((Part::Vertex(vertex), Anchor::vertex(vertex), point), face, outward(triangle)))
    };
    let inside = |&vertex: &usize| other.winding(&own.core(vertex)) > i32::from(foreign.is_some());
    own.surface.vertices().filter(inside).filter_map(way_out).filter(|contact| contact.gap < 0.0).collect()
}
