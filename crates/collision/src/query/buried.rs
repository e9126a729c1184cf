//! The way out for vertices deep inside a concave body: to the nearest face.

use crate::query::sphere::nearest;
use crate::shape::skin::View;
use crate::shape::triangles::area_vector;
use crate::{Anchor, Bounds, Contact, Margins, Part, Skin};

/// A vertex in a corner leaves by every face that is at most this many times as far as the nearest.
const TIE: f64 = 2.0;
/// Such a face must also lean towards the vertex's own inside by this cosine.
const SQUARELY: f64 = 0.4;

/// Whether a vertex may leave through a triangle of its own surface.
pub(crate) type Foreign<'a> = &'a dyn Fn(usize, usize) -> bool;

/// The contacts of the vertices of `own` that are inside `other` and would leave it backwards. Vertices that are nearer
/// the far side get none, so the contacts do not pull a body apart. `foreign` is given where both are one surface.
pub(crate) fn vertices(view: &View, other: &Skin, margins: Margins, foreign: Option<Foreign>) -> Vec<Contact> {
    let inside = |&vertex: &usize| other.winding(&view.core(vertex)) > i32::from(foreign.is_some());
    let ways_out = |vertex| ways_out(view, vertex, other, margins.reach, foreign);
    view.surface.vertices().filter(inside).flat_map(ways_out).filter(|contact| contact.gap < 0.0).collect()
}

fn ways_out(view: &View, vertex: usize, other: &Skin, reach: f64, foreign: Option<Foreign>) -> Vec<Contact> {
    let (point, core) = (view.point(vertex), view.core(vertex));
    let outward = |triangle: usize| area_vector(&other.corners(triangle)).normalize();
    let lean = |triangle: usize| outward(triangle).dot(&view.inward(vertex).normalize());
    let allowed = |&triangle: &usize| foreign.is_none_or(|foreign| foreign(vertex, triangle) && lean(triangle) > 0.0);
    let within = |radius: f64| {
        let close = other.tree().meeting(&Bounds::around([core]).grown(radius)).into_iter().filter(allowed);
        let ways = close.map(|triangle| (triangle, nearest(&core, &other.corners(triangle)).0 - core));
        ways.filter(move |(_, way)| way.norm() <= radius)
    };
    let extent = (other.bounds.max - other.bounds.min).norm();
    let mut radii = std::iter::successors(Some(reach), |&radius| (radius < extent).then_some(2.0 * radius));
    let found = radii.find_map(|radius| within(radius).min_by(|a, b| a.1.norm().total_cmp(&b.1.norm())));
    let Some((first, shortest)) = found.filter(|&(triangle, _)| lean(triangle) > 0.0) else { return Vec::new() };
    let across = within(TIE * shortest.norm()).filter(|(triangle, way)| {
        let normal = outward(*triangle);
        lean(*triangle) > SQUARELY && normal.dot(&outward(first)) < SQUARELY && normal.dot(way) > 0.99 * way.norm()
    });
    let contact = |triangle: usize| {
        let (foot, weights) = nearest(&point, &other.corners(triangle));
        let face = (Part::Face(triangle), Anchor::face(other.surface.triangles()[triangle], weights), foot);
        Contact::new((Part::Vertex(vertex), Anchor::vertex(vertex), point), face, outward(triangle))
    };
    across.map(|(triangle, _)| triangle).chain([first]).map(contact).collect()
}
