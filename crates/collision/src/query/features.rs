//! Whether a vertex and a face, or two edges, face each other, and the contact that they then make.

use crate::shape::skin::View;
use crate::shape::triangles::{Edge, area_vector};
use crate::{Anchor, Contact, Part, Vec3};

/// The sine by which a vertex may fail to be the lowest of its neighbours. Being generous costs only rows.
pub(crate) const VERTEX_SLACK: f64 = 0.35;
/// The sine by which the common normal of two edges may leave their cones of normals. It is then moved back in.
pub(crate) const EDGE_SLACK: f64 = 0.1;
/// Edges closer to parallel than this (a sine) have no reliable normal. Their end points make the contacts.
pub(crate) const PARALLEL: f64 = 1e-3;
/// Features also face each other if they do so at this fraction of the core depth, which finds corners that only
/// just catch a rim. It exceeds the overlap of bodies in contact, so that seams stay smooth.
pub(crate) const SHALLOW: f64 = 0.2;
/// Lets a point on the border between two features belong to both, whatever the rounding.
const BORDER: f64 = 1e-9;

/// A contact, and the distance by which the core of its first body clears the second.
pub(crate) struct Facing {
    pub contact: Contact,
    pub clearance: f64,
}

/// The weights of the foot of `point` in a triangle with that area vector.
#[inline(always)]
pub(crate) fn foot(point: &Vec3, [a, b, c]: &[Vec3; 3], area: &Vec3) -> [f64; 3] {
    let across = area.cross(&(point - a)) / area.norm_squared();
    let (second, third) = (across.dot(&(c - a)), -across.dot(&(b - a)));
    [1.0 - second - third, second, third]
}

pub(crate) fn within(weights: &[f64]) -> bool {
    weights.iter().all(|weight| (-BORDER..=1.0 + BORDER).contains(weight))
}

/// A vertex of `first` over a triangle of `second`.
pub(crate) fn vertex_face(first: &View, vertex: usize, second: &View, triangle: usize) -> Option<Facing> {
    let (core, corners) = (first.core(vertex), second.corners(triangle));
    let area = area_vector(&corners);
    let point = first.point(vertex);
    let (on_core, weights) = (foot(&core, &corners, &area), foot(&point, &corners, &area));
    if !within(&on_core)
        && !within(&[0, 1, 2].map(|corner| weights[corner] + SHALLOW * (on_core[corner] - weights[corner])))
    {
        return None;
    }
    let normal = area.normalize();
    if !first.vertex_faces(vertex, &-normal, VERTEX_SLACK) {
        return None;
    }
    let anchor = Anchor::face(second.surface.triangles()[triangle], weights);
    let under = point - normal * normal.dot(&(point - corners[0]));
    let corner = (Part::Vertex(vertex), Anchor::vertex(vertex), point);
    let contact = Contact::new(corner, (Part::Face(triangle), anchor, under), normal);
    Some(Facing { contact, clearance: normal.dot(&(core - corners[0])) })
}

/// How far along each of two segments their lines come closest, unless they are parallel.
#[inline(always)]
fn crossing([a, b]: [Vec3; 2], [c, d]: [Vec3; 2]) -> Option<[f64; 2]> {
    let (first, second) = (b - a, d - c);
    let common = first.cross(&second);
    let size = common.norm_squared();
    if size <= PARALLEL * PARALLEL * first.norm_squared() * second.norm_squared() {
        return None;
    }
    let across = common.cross(&(c - a)) / size;
    Some([across.dot(&second), across.dot(&first)])
}

/// How far `direction` lies outside an edge's cone of normals, as a sine, and the face normal on that side.
pub(crate) fn beyond_cone(view: &View, edge: &Edge, direction: &Vec3) -> (f64, Vec3) {
    let start = view.point(edge.ends[0]);
    let along = (view.point(edge.ends[1]) - start).normalize();
    let left = along.cross(&(view.point(edge.wings[0]) - start)).normalize();
    let right = (view.point(edge.wings[1]) - start).cross(&along).normalize();
    let (over_left, over_right) = (direction.dot(&left.cross(&along)), direction.dot(&along.cross(&right)));
    match direction.dot(&(left + right)) > 0.0 {
        false => (1.0, left),
        true if over_left > over_right => (over_left, left),
        true => (over_right, right),
    }
}

/// An edge of `first` across an edge of `second`.
pub(crate) fn edge_edge(first: &View, first_edge: usize, second: &View, second_edge: usize) -> Option<Facing> {
    let (a, b) = (&first.surface.edges[first_edge], &second.surface.edges[second_edge]);
    let (core, other) = (a.ends.map(|node| first.core(node)), b.ends.map(|node| second.point(node)));
    let on_core = crossing(core, other).filter(|along| along.iter().all(|along| (-0.5..1.5).contains(along)))?;
    let ends = a.ends.map(|node| first.point(node));
    let exact = crossing(ends, other)?;
    let shallow = [0, 1].map(|side| exact[side] + SHALLOW * (on_core[side] - exact[side]));
    let along = [on_core, shallow].into_iter().rfind(|along| within(along))?;
    let [s, t] = if within(&exact) { exact } else { along };
    let mut normal = (ends[1] - ends[0]).cross(&(other[1] - other[0])).try_normalize(0.0)?;
    let apart = a.ends.map(|node| first.inward(node)).iter().sum::<Vec3>()
        - b.ends.map(|node| second.inward(node)).iter().sum::<Vec3>();
    if normal.dot(&apart) < 0.0 {
        normal = -normal;
    }
    let (beyond_first, beyond_second) = (beyond_cone(first, a, &-normal), beyond_cone(second, b, &normal));
    // A tilted normal on a flat face would be a bump for whatever slides over it.
    let (beyond, face_normal) =
        if beyond_first.0 > beyond_second.0 { (beyond_first.0, -beyond_first.1) } else { beyond_second };
    if beyond > EDGE_SLACK || beyond.is_nan() {
        return None;
    } else if beyond > 0.0 {
        normal = face_normal;
    }
    let contact = Contact::new(
        (Part::Edge(first_edge), Anchor::edge(a.ends, s), ends[0].lerp(&ends[1], s)),
        (Part::Edge(second_edge), Anchor::edge(b.ends, t), other[0].lerp(&other[1], t)),
        normal,
    );
    let clearance = normal.dot(&(core[0].lerp(&core[1], on_core[0]) - other[0].lerp(&other[1], on_core[1])));
    Some(Facing { contact: Contact { minor: !(a.crease && b.crease), ..contact }, clearance })
}
