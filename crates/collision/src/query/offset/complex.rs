//! The vertices, edges and faces of a skeleton or a mesh, and the contacts that they make.

use crate::contact::Sides;
use crate::query::features::{VERTEX_SLACK, foot};
use crate::shape::offset::Skeleton;
use crate::shape::triangles::area_vector;
use crate::{Anchor, Collider, Contact, Offset, Part, Surface, Vec3};
use std::sync::LazyLock;

/// The sine by which a neighbour may be nearer than the feature itself. It keeps the rows of lines that lie along each
/// other. A rigid vertex has only rounding, since it would be a bump in a flat floor.
pub(super) const SLACK: f64 = 0.05;
const ROUNDING: f64 = 1e-6;
/// In radii: twice the thickness, which is beyond the reach of contact.
const HINGE: f64 = 4.0;

static POINT: LazyLock<Skeleton> =
    LazyLock::new(|| Skeleton::new(&[Vec3::zeros()], vec![[0; 3]], &[], Vec::new(), [0.0; 2]));
static SEGMENT: LazyLock<Skeleton> =
    LazyLock::new(|| Skeleton::new(&[Vec3::zeros(); 2], vec![[0, 1, 1]], &[], Vec::new(), [0.0; 2]));

#[derive(Clone, Copy)]
enum Topology<'a> {
    Skeleton(&'a Skeleton),
    Surface(&'a Surface),
}

/// One at the fraction `time` of a straight motion.
#[derive(Clone, Copy)]
pub(super) struct Complex<'a> {
    topology: Topology<'a>,
    pub points: [&'a [Vec3]; 2],
    time: f64,
    pub radius: f64,
    /// The surface that its sides lie on, if they are to follow its thinning.
    surface: Option<&'a Offset>,
}

/// A point of one of its features.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub part: Part,
    pub anchor: Anchor,
    pub point: Vec3,
}

/// The ends of the axis of a sphere or a capsule, and its radius.
pub(super) fn axis_of(shape: &Collider) -> Option<([Vec3; 2], f64)> {
    match shape {
        &Collider::Sphere { centre, radius } => Some(([centre; 2], radius)),
        Collider::Round(round) if !round.has_rims() => Some(([round.end(-1.0), round.end(1.0)], round.rounding)),
        _ => None,
    }
}

/// A contact whose second side was the axis of a sphere or a capsule, as one with that `shape`.
pub(super) fn on_shape(mut contact: Contact, shape: &Collider) -> Contact {
    (contact.parts[1], contact.anchors[1]) = match shape {
        Collider::Round(round) => {
            let share: f64 = contact.anchors[1].terms().map(|(end, weight)| end as f64 * weight).sum();
            (
                contact.parts[1],
                round.rolling(contact.parts[1], (2.0 * share - 1.0) * round.half_length, &contact.normal).1,
            )
        }
        _ => (Part::Whole, Anchor::default()),
    };
    contact
}

impl<'a> Complex<'a> {
    pub fn of_offset([start, end]: [&'a Offset; 2]) -> Self {
        Self {
            topology: Topology::Skeleton(&start.skeleton),
            points: [&start.points, &end.points],
            time: 0.0,
            radius: start.radius(),
            surface: None,
        }
    }

    pub fn at_rest(offset: &'a Offset) -> Self {
        Self { surface: Some(offset), ..Self::of_offset([offset; 2]) }
    }

    pub fn of_skin([start, end]: [&'a crate::Skin; 2]) -> Self {
        Self {
            topology: Topology::Surface(&start.surface),
            points: [&start.points, &end.points],
            time: 0.0,
            radius: 0.0,
            surface: None,
        }
    }

    pub fn of_axis([start, end]: [&'a [Vec3; 2]; 2], radius: f64) -> Self {
        let skeleton = if start[0] == start[1] { &*POINT } else { &*SEGMENT };
        Self { topology: Topology::Skeleton(skeleton), points: [start, end], time: 0.0, radius, surface: None }
    }

    pub fn at(self, time: f64) -> Self {
        Self { time, ..self }
    }

    #[inline]
    pub fn point(&self, vertex: usize) -> Vec3 {
        let [start, end] = self.points;
        if self.time == 0.0 { start[vertex] } else { start[vertex] + (end[vertex] - start[vertex]) * self.time }
    }

    #[inline]
    pub fn simplex(&self, simplex: usize) -> [usize; 3] {
        match self.topology {
            Topology::Skeleton(skeleton) => skeleton.simplices[simplex],
            Topology::Surface(surface) => surface.triangles()[simplex],
        }
    }

    /// The vertices and the edges that a simplex owns.
    #[inline]
    pub fn own(&self, simplex: usize) -> [&'a [usize]; 2] {
        match self.topology {
            Topology::Skeleton(skeleton) => [&skeleton.own_vertices[simplex], &skeleton.own_edges[simplex]],
            Topology::Surface(surface) => [&surface.own_vertices[simplex], &surface.own_edges[simplex]],
        }
    }

    /// Its ends, and its wings.
    #[inline]
    pub fn edge(&self, edge: usize) -> ([usize; 2], &'a [usize]) {
        match self.topology {
            Topology::Skeleton(skeleton) => (skeleton.edges[edge].ends, &skeleton.edges[edge].wings),
            Topology::Surface(surface) => (surface.edges[edge].ends, &surface.edges[edge].wings),
        }
    }

    #[inline]
    pub fn on_vertex(&self, vertex: usize) -> Spot {
        Spot { part: Part::Vertex(vertex), anchor: Anchor::vertex(vertex), point: self.point(vertex) }
    }

    #[inline]
    pub fn on_edge(&self, edge: usize, share: f64) -> Spot {
        let ends @ [from, to] = self.edge(edge).0;
        Spot {
            part: Part::Edge(edge),
            anchor: Anchor::edge(ends, share),
            point: self.point(from).lerp(&self.point(to), share),
        }
    }

    #[inline]
    pub fn on_face(&self, face: usize, weights: [f64; 3]) -> Spot {
        let vertices = self.simplex(face);
        let point = Anchor::face([0, 1, 2], weights).blend(&vertices.map(|vertex| self.point(vertex)));
        Spot { part: Part::Face(face), anchor: Anchor::face(vertices, weights), point }
    }

    /// The point with these weights on some vertices of a simplex, on the least feature that holds it.
    pub fn spot(&self, simplex: usize, vertices: [usize; 3], weights: [f64; 3]) -> Spot {
        let terms = Vec::from_iter(Anchor::face(vertices, weights).terms());
        let edge = |from: usize, to: usize| match self.topology {
            Topology::Skeleton(skeleton) => skeleton.edge_between(from, to),
            Topology::Surface(surface) => surface.edge_between(from, to),
        };
        match terms[..] {
            [(vertex, _)] => self.on_vertex(vertex),
            [(from, a), (to, b)] if let Some(edge) = edge(from, to) => {
                self.on_edge(edge, if from < to { b } else { a })
            }
            _ => self.on_face(simplex, weights),
        }
    }

    /// The unit directions from an edge into its faces.
    fn wings(&self, edge: usize, across: &[usize]) -> impl Iterator<Item = Vec3> {
        let ([from, to], wings) = self.edge(edge);
        let (start, along) = (self.point(from), (self.point(to) - self.point(from)).normalize());
        let into = move |wing: &usize| {
            let arm = along.cross(&(self.point(*wing) - start)).cross(&along);
            (!self.is_hinge(across, *wing, &arm)).then(|| arm.normalize())
        };
        wings.iter().filter_map(into)
    }

    /// Whether a neighbour at the end of this `arm` joins a feature to the one `across` a fold of the same body. The
    /// distance then falls to zero that way, where no contact holds it. A short arm is within the thickness in any case.
    fn is_hinge(&self, across: &[usize], neighbour: usize, arm: &Vec3) -> bool {
        across.contains(&neighbour) && arm.norm() > HINGE * self.radius
    }

    fn overlap_at_rest(&self, [a, b]: [&Spot; 2]) -> bool {
        let Topology::Skeleton(Skeleton { rest, .. }) = self.topology else { return false };
        (a.anchor.blend(rest) - b.anchor.blend(rest)).norm() < 2.0 * self.radius
    }

    fn is_flat(&self, part: Part) -> bool {
        let Part::Edge(edge) = part else { return false };
        self.edge(edge).1.len() == 2 && self.wings(edge, &[]).sum::<Vec3>().norm() < SLACK
    }

    /// That of a warped quadrilateral is a ridge like any other.
    pub fn is_diagonal(&self, part: Part) -> bool {
        matches!((self.topology, part), (Topology::Skeleton(skeleton), Part::Edge(edge)) if skeleton.edges[edge].is_diagonal)
            && self.is_flat(part)
    }

    /// If nothing around a feature is nearer to what lies in the unit `direction`, but for the `slack` of a vertex: that
    /// direction. Beside an edge it is turned to the normal of the face, so that a flat one has no bumps.
    pub fn facing(&self, part: Part, direction: &Vec3, slack: f64) -> Option<Vec3> {
        self.facing_across(part, direction, slack, &[])
    }

    fn facing_across(&self, part: Part, direction: &Vec3, slack: f64, across: &[usize]) -> Option<Vec3> {
        match part {
            Part::Vertex(vertex) => {
                let (neighbours, slack) = match self.topology {
                    Topology::Skeleton(skeleton) => (&skeleton.neighbours[vertex], slack),
                    Topology::Surface(surface) => {
                        (&surface.neighbours[vertex], if slack > SLACK { slack } else { ROUNDING })
                    }
                };
                let is_level = |&other: &usize| {
                    let edge = self.point(other) - self.point(vertex);
                    edge.dot(direction) <= 0.0
                        || edge.dot(direction).powi(2) <= slack * slack * edge.norm_squared()
                        || self.is_hinge(across, other, &edge)
                };
                neighbours.iter().all(is_level).then_some(*direction)
            }
            Part::Edge(edge) => match self
                .wings(edge, across)
                .max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
            {
                Some(wing) if wing.dot(direction) > SLACK => None,
                Some(wing) if wing.dot(direction) > 0.0 => Some((direction - wing * wing.dot(direction)).normalize()),
                _ => Some(*direction),
            },
            _ => Some(*direction),
        }
    }

    /// A spot as one side of a contact, on the surface around it.
    pub fn side(&self, spot: &Spot, outward: &Vec3) -> (Part, Anchor, Vec3) {
        let radius = self.surface.map_or(self.radius, |offset| offset.radius_at(&spot.anchor));
        (spot.part, spot.anchor, spot.point + outward * radius)
    }
}

/// The contact of two spots that are nearest to each other, if they face each other.
pub(super) fn facing([first, second]: [&Complex; 2], [a, b]: [Spot; 2], sides: Sides) -> Option<Contact> {
    let face = [(first, a.part), (second, b.part)].into_iter().find_map(|(own, part)| match part {
        Part::Face(face) => area_vector(&own.simplex(face).map(|vertex| own.point(vertex))).try_normalize(0.0),
        _ => None,
    });
    let apart = a.point - b.point;
    let normal =
        face.map(|normal| if normal.dot(&apart) < 0.0 { -normal } else { normal }).or(apart.try_normalize(0.0))?;
    // The members of an acute joint are made to overlap.
    let is_joint = sides == Sides::Alike && first.overlap_at_rest([&a, &b]);
    let slack = match [a.part, b.part] {
        _ if face.is_some() && !is_joint => VERTEX_SLACK,
        [Part::Vertex(_), Part::Vertex(_)] => ROUNDING,
        _ => SLACK,
    };
    // A vertex and the far edge of its own face make no fold.
    let across = |own: &Spot, other: &Spot| match (sides, own.part, other.part) {
        (Sides::Apart, ..) | (_, Part::Edge(_), Part::Vertex(_)) => [usize::MAX; 3],
        _ if is_joint => [usize::MAX; 3],
        _ => other.anchor.nodes,
    };
    let normal = first.facing_across(a.part, &-normal, slack, &across(&a, &b))?;
    let normal = second.facing_across(b.part, &-normal, slack, &across(&b, &a))?;
    let crossed = matches!([a.part, b.part], [Part::Edge(_), Part::Edge(_)]);
    let minor = crossed
        && (first.is_diagonal(a.part) || second.is_diagonal(b.part) || first.is_flat(a.part) && second.is_flat(b.part));
    Some(Contact { minor, ..Contact::new(first.side(&a, &-normal), second.side(&b, &normal), normal) })
}

/// The sides of a contact of a body with itself, in the order that names it.
pub(super) fn ordered(contact: Contact) -> Contact {
    if contact.parts[0] > contact.parts[1] { contact.flipped() } else { contact }
}

/// How far along a line the foot of a point lies.
#[inline]
pub(super) fn along(point: &Vec3, [from, to]: [Vec3; 2]) -> f64 {
    (point - from).dot(&(to - from)) / (to - from).norm_squared().max(f64::MIN_POSITIVE)
}

/// The same for the points at which two lines come closest, unless they are within this `sine` of parallel.
#[inline]
pub(super) fn crossing([a, b]: [Vec3; 2], [c, d]: [Vec3; 2], sine: f64) -> Option<[f64; 2]> {
    let (first, second) = (b - a, d - c);
    let common = first.cross(&second);
    let across = common.cross(&(c - a)) / common.norm_squared();
    (common.norm_squared() > sine * sine * first.norm_squared() * second.norm_squared())
        .then(|| [across.dot(&second), across.dot(&first)])
}

/// The weights of the point of a triangle, a segment or a point that is nearest to `point`.
pub(super) fn nearest(point: &Vec3, corners: &[Vec3; 3]) -> [f64; 3] {
    let is_face = corners[1] != corners[2];
    if let Some(weights) = is_face.then(|| foot(point, corners, &area_vector(corners)))
        && weights.iter().all(|weight| *weight >= 0.0)
    {
        return weights;
    }
    let on_side = |from: usize| {
        let (to, mut weights) = ((from + 1) % 3, [0.0; 3]);
        let share = along(point, [corners[from], corners[to]]).clamp(0.0, 1.0);
        (weights[from], weights[to]) = (1.0 - share, share);
        ((corners[from].lerp(&corners[to], share) - point).norm_squared(), weights)
    };
    (1..if is_face { 3 } else { 1 })
        .map(on_side)
        .fold(on_side(0), |best, next| if next.0 < best.0 { next } else { best })
        .1
}

/// How far along each of two segments they come closest.
pub(super) fn nearest_shares(first: [Vec3; 2], second: [Vec3; 2]) -> [f64; 2] {
    let guess = crossing(first, second, 1e-7).map_or(0.5, |shares| shares[0].clamp(0.0, 1.0));
    let other = along(&first[0].lerp(&first[1], guess), second).clamp(0.0, 1.0);
    let own = along(&second[0].lerp(&second[1], other), first).clamp(0.0, 1.0);
    [own, along(&first[0].lerp(&first[1], own), second).clamp(0.0, 1.0)]
}
