//! A cylinder or a capsule against a mesh. As between meshes, cores choose the features and true surfaces give the gaps.

use super::parting::{arrival, best, nearest, separation};
use super::rim::Line;
use super::{Round, Spot, around, aside};
use crate::query::features::{EDGE_SLACK, PARALLEL, SHALLOW, VERTEX_SLACK, beyond_cone, foot, within};
use crate::query::meshes::mesh_mesh;
use crate::query::sphere;
use crate::shape::skin::View;
use crate::shape::triangles::area_vector;
use crate::{Anchor, Contact, Margins, Part, Polyhedron, Proximity, Skin, Vec3};

/// The sides of the prism that stands in for a round body in a deep overlap.
const SECTORS: usize = 16;
/// The angle by which the nearest point of a rim may differ between an edge and its core.
const RIM_SHIFT: f64 = 0.1;

pub(crate) fn near_mesh(round: &Round, skin: &Skin, margins: Margins) -> Proximity {
    let triangles = skin.tree().meeting(&round.bounds().grown(margins.reach));
    let core = round.core(margins.core_depth);
    let cuts = |&triangle: &usize| {
        let corners = skin.corners(triangle);
        separation(&core, &corners, &parting(&core, &corners, 0.0)) < -0.1 * margins.core_depth
    };
    if skin.winding(&round.centre) > 0 || triangles.iter().any(cuts) {
        return Proximity { contacts: ways_out(round, skin, margins), tangled: true };
    }
    let contacts = Meeting::new(round, skin.view(margins.core_depth), margins).contacts(&triangles);
    Proximity { contacts, tangled: false }
}

/// The normal of the triangle if that parts the two by more than `enough`, and otherwise the best direction.
fn parting(round: &Round, corners: &[Vec3; 3], enough: f64) -> Vec3 {
    let face = area_vector(corners).try_normalize(0.0).unwrap_or_else(Vec3::z);
    match best(round, corners, [face, -face]) {
        (normal, separation) if separation > enough => normal,
        (normal, _) => best(round, corners, nearest(round, corners).map(|found| found.0).into_iter().chain([normal])).0,
    }
}

/// The contacts of a faceted body around the round one, moved onto its true surface.
fn ways_out(round: &Round, skin: &Skin, margins: Margins) -> Vec<Contact> {
    let grown = (std::f64::consts::PI / SECTORS as f64).cos().recip();
    let around = Round { radius: round.radius * grown, rounding: round.rounding * grown * grown, ..*round };
    let (points, triangles) = around.facets(SECTORS);
    let faceted = Skin::rigid(Polyhedron { points, triangles });
    let moved = |contact: Contact| {
        let spot = round.over(contact.parts[0], &contact.anchors[0].blend(&faceted.points), &-contact.normal);
        let on_mesh = (contact.parts[1], contact.anchors[1], contact.anchors[1].blend(&skin.points));
        Contact::new(spot, on_mesh, contact.normal)
    };
    mesh_mesh(&faceted, skin, margins).contacts.into_iter().map(moved).collect()
}

/// The contacts at the moment when a moving body first overlaps one of `triangles` by about half the core depth.
pub(crate) fn cross_mesh([start, end]: [&Round; 2], view: &View, triangles: &[usize], core_depth: f64) -> Vec<Contact> {
    let arrives = |&triangle: &usize| {
        let at = |time: f64| (start.towards(end, time).core(core_depth / 2.0), view.at(time).corners(triangle));
        // One that stays on its side of the triangle's plane needs no search.
        let (last, last_corners) = at(1.0);
        let direction = |round: &Round, corners: &[Vec3; 3]| {
            let normal = parting(round, corners, 0.1 * core_depth);
            let parts = separation(&last, &last_corners, &normal) > 0.0;
            if parts { normal } else { parting(round, corners, f64::INFINITY) }
        };
        arrival(at, direction, 0.1 * core_depth)
    };
    let Some(time) = triangles.iter().filter_map(arrives).min_by(f64::total_cmp) else { return Vec::new() };
    let (round, margins) = (start.towards(end, time), Margins { core_depth, reach: core_depth });
    let mut contacts = Meeting::new(&round, view.at(time), margins).contacts(triangles);
    contacts.retain(|contact| margins.reaches(contact));
    contacts
}

struct Meeting<'a> {
    round: &'a Round,
    view: View<'a>,
    margins: Margins,
    found: Vec<Contact>,
}

impl<'a> Meeting<'a> {
    fn new(round: &'a Round, view: View<'a>, margins: Margins) -> Self {
        Self { round, view, margins, found: Vec::new() }
    }

    fn contacts(mut self, triangles: &[usize]) -> Vec<Contact> {
        let surface = self.view.surface;
        for &triangle in triangles {
            if self.round.has_rims() {
                self.rims_on_face(triangle);
            } else {
                self.balls_on_triangle(triangle);
            }
            surface.own_vertices[triangle].iter().for_each(|&vertex| self.on_vertex(vertex));
            for &edge in &surface.own_edges[triangle] {
                self.side_on_edge(edge);
                if self.round.has_rims() {
                    [-1.0, 1.0].into_iter().for_each(|sign| self.rim_on_edge(sign, edge));
                }
            }
        }
        self.found
    }

    fn balls_on_triangle(&mut self, triangle: usize) {
        let round = self.round;
        for (end, sign) in [(0, -1.0), (1, 1.0)] {
            if let Some(mut contact) = sphere::on_triangle(&round.end(sign), round.rounding, &self.view, triangle) {
                let (part, anchor, _) = round.rolling(Part::Vertex(end), sign * round.half_length, &-contact.normal);
                (contact.parts[0], contact.anchors[0]) = (part, anchor);
                self.found.push(contact);
            }
        }
    }

    fn rims_on_face(&mut self, triangle: usize) {
        let corners = self.view.corners(triangle);
        let area = area_vector(&corners);
        let normal = area.normalize();
        let cores = self.round.core(self.margins.core_depth).feet(&-normal);
        for (spot, (_, _, core)) in self.round.feet(&-normal).into_iter().zip(cores) {
            let over = |share: f64| within(&foot(&spot.2.lerp(&core, share), &corners, &area));
            if normal.dot(&(core - corners[0])) > 0.0 && (over(1.0) || over(SHALLOW)) {
                let anchor = Anchor::face(self.view.surface.triangles()[triangle], foot(&spot.2, &corners, &area));
                let under = spot.2 - normal * normal.dot(&(spot.2 - corners[0]));
                self.found.push(Contact::new(spot, (Part::Face(triangle), anchor, under), normal));
            }
        }
    }

    /// Whether a point is within the length of the side, or within the radius of a cap, on the core or close to it.
    fn covers(&self, point: &Vec3, core: &Vec3, holds: impl Fn(Vec3) -> bool) -> bool {
        let shares: &[f64] = if self.round.has_rims() { &[1.0, SHALLOW] } else { &[0.0] };
        shares.iter().any(|&share| holds(self.round.local(&point.lerp(core, share))))
    }

    fn on_vertex(&mut self, vertex: usize) {
        let (round, view) = (self.round, self.view);
        let (point, core) = (view.point(vertex), view.core(vertex));
        let (other, inner) = ((Part::Vertex(vertex), Anchor::vertex(vertex), point), round.local(&core));
        let sign = inner.z.signum();
        if round.has_rims()
            && inner.z.abs() > round.half_length
            && self.covers(&point, &core, |local| local.xy().norm() <= round.radius)
            && view.vertex_faces(vertex, &(round.axis() * -sign), VERTEX_SLACK)
        {
            let spot = round.on_cap(Part::Face(usize::from(sign > 0.0)), sign, &round.local(&point));
            self.found.push(Contact::new(spot, other, round.axis() * -sign));
        }
        let outward = round.radial(&(point - round.centre));
        // The side is straight along the axis only. Slack across it would make a bump of each vertex of a flat floor.
        let faces = |lean: f64| view.vertex_faces(vertex, &(round.axis() * lean - outward), sphere::SLACK);
        if inner.xy().norm() > round.radius + round.rounding - self.margins.core_depth / 2.0
            && self.covers(&point, &core, |local| local.z.abs() <= round.half_length)
            && [0.0, -EDGE_SLACK, EDGE_SLACK].into_iter().any(faces)
        {
            self.found.push(Contact::new(round.over(Part::Face(2), &point, &outward), other, -outward));
        }
    }

    fn side_on_edge(&mut self, edge: usize) {
        let (round, ends) = (self.round, self.view.surface.edges[edge].ends);
        let [from, to] = ends.map(|node| self.view.point(node));
        let (start, along) = (round.local(&from).xy(), round.axes.tr_mul(&(to - from)));
        if along.xy().norm() <= PARALLEL * along.norm() {
            return;
        }
        let share = -start.dot(&along.xy()) / along.xy().norm_squared();
        let (point, core) = (from.lerp(&to, share), self.view.core(ends[0]).lerp(&self.view.core(ends[1]), share));
        if within(&[share])
            && round.local(&core).xy().norm() > round.radius + round.rounding - self.margins.core_depth / 2.0
            && self.covers(&point, &core, |local| local.z.abs() <= round.half_length)
        {
            let outward = round.radial(&(point - round.centre));
            self.on_edge(edge, share, -outward, |outward| round.over(Part::Face(2), &point, outward));
        }
    }

    fn rim_on_edge(&mut self, sign: f64, edge: usize) {
        let (round, ends) = (self.round, self.view.surface.edges[edge].ends);
        let in_rim_axes = |[from, to]: [Vec3; 2]| Line {
            point: round.axes.tr_mul(&(from - round.end(sign))) / round.radius,
            direction: round.axes.tr_mul(&(to - from)).normalize(),
        };
        let [from, to] = ends.map(|node| self.view.point(node));
        let (line, core) = (in_rim_axes([from, to]), in_rim_axes(ends.map(|node| self.view.core(node))));
        if line.point.cross(&line.direction).norm() > 1.0 + self.margins.reach / round.radius {
            return;
        }
        for (index, on_core) in core.nearest_angles().enumerate() {
            let radial = around(line.minimum_near(on_core, RIM_SHIFT).unwrap_or(on_core));
            let Some(common) = Vec3::z().cross(&radial).cross(&line.direction).try_normalize(PARALLEL) else {
                continue;
            };
            let outward = common * common.dot(&(radial + Vec3::z() * sign)).signum();
            let share = |line: &Line| line.direction.dot(&(radial - line.point)) * round.radius / (to - from).norm();
            let faces = outward.dot(&radial).min(outward.z * sign) >= -EDGE_SLACK;
            let clear =
                outward.dot(&(core.point + core.direction * core.direction.dot(&(radial - core.point)) - radial));
            if faces && clear > 0.0 && (within(&[share(&line)]) || within(&[share(&core)])) {
                let part = Part::Edge(2 * index + usize::from(sign > 0.0));
                let spot_at = |outward: &Vec3| match round.stands(outward) {
                    true => round.on_cap(part, sign, &(radial * round.radius)),
                    false => round.rolling(part, sign * round.half_length, outward),
                };
                self.on_edge(edge, share(&line).clamp(0.0, 1.0), -(round.axes * outward), spot_at);
            }
        }
    }

    /// Adds the contact if `normal` is in the edge's cone, or can be moved into it without leaving the place.
    fn on_edge(&mut self, edge: usize, share: f64, normal: Vec3, spot: impl Fn(&Vec3) -> Spot) {
        let sides = &self.view.surface.edges[edge];
        let (beyond, face_normal) = beyond_cone(&self.view, sides, &normal);
        let normal = if beyond > 0.0 { face_normal } else { normal };
        let (spot, point) =
            (spot(&-normal), self.view.point(sides.ends[0]).lerp(&self.view.point(sides.ends[1]), share));
        let contact = Contact::new(spot, (Part::Edge(edge), Anchor::edge(sides.ends, share), point), normal);
        let depth = self.margins.core_depth;
        if beyond <= EDGE_SLACK && aside(&spot.2, &point, &normal) <= 2.0 * depth + EDGE_SLACK * contact.gap.abs() {
            self.found.push(contact);
        }
    }
}
