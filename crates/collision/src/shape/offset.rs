//! An offset surface: all places within a radius of a skeleton of segments or triangles. It is the boundary of a beam or
//! of a shell. It has no inside and outside to confuse, so folds, branches and free edges need no special case.

use crate::shape::tree::Node;
use crate::{Anchor, Bounds, Vec3};
use flexcone_mesh::Link;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// A curve must turn by half a turn before it can face itself. This leaves room for the slack of the queries.
const LEAST_TURN: f64 = 2.4;
/// The sine of the angle within which two faces at one vertex may come to touch. It is less than the angles of a fair mesh.
const CLEARANCE: f64 = 0.2;

#[derive(Debug)]
pub(crate) struct Bone {
    pub ends: [usize; 2],
    /// The third corner of each triangle along it.
    pub wings: Vec<usize>,
    /// Whether it only cuts a quadrilateral in two.
    pub is_diagonal: bool,
}

/// Each vertex and edge belongs to one simplex, so a search over simplices meets it once.
#[derive(Debug)]
pub struct Skeleton {
    /// A segment repeats its second vertex, and a point its first.
    pub(crate) simplices: Vec<[usize; 3]>,
    /// In the order of their ends.
    pub(crate) edges: Vec<Bone>,
    pub(crate) own_vertices: Vec<Vec<usize>>,
    pub(crate) own_edges: Vec<Vec<usize>>,
    pub(crate) neighbours: Vec<Vec<usize>>,
    /// The simplices as the leaves of a balanced tree, in which a range has its two halves as children.
    order: Vec<usize>,
    /// Those of a beam, and the link of each simplex.
    links: Vec<Link>,
    owners: Vec<usize>,
    /// The vertices at rest.
    pub(crate) rest: Vec<Vec3>,
    pub(crate) radius: f64,
    pub(crate) thickness: f64,
}

impl Skeleton {
    /// `thickness` is the length that contact tolerances are fractions of. A shell has no `links`.
    pub fn new(
        points: &[Vec3],
        simplices: Vec<[usize; 3]>,
        diagonals: &[[usize; 2]],
        links: Vec<Link>,
        [radius, thickness]: [f64; 2],
    ) -> Self {
        let (mut own_vertices, mut own_edges) = (vec![Vec::new(); simplices.len()], vec![Vec::new(); simplices.len()]);
        let (mut sides, mut is_owned) = (BTreeMap::new(), vec![false; points.len()]);
        for (simplex, &[a, b, c]) in simplices.iter().enumerate() {
            for [from, to, wing] in [[a, b, c], [b, c, a], [c, a, b]] {
                own_vertices[simplex].extend((!std::mem::replace(&mut is_owned[from], true)).then_some(from));
                if from != to {
                    let (_, wings) = sides.entry([from.min(to), from.max(to)]).or_insert((simplex, Vec::new()));
                    wings.extend((b != c).then_some(wing));
                }
            }
        }
        let (mut edges, mut neighbours) = (Vec::new(), vec![Vec::new(); points.len()]);
        for (ends @ [a, b], (owner, wings)) in sides {
            own_edges[owner].push(edges.len());
            neighbours[a].push(b);
            neighbours[b].push(a);
            edges.push(Bone { ends, wings, is_diagonal: false });
        }
        let owners = links.iter().enumerate().flat_map(|(at, link)| std::iter::repeat_n(at, link.simplices)).collect();
        let mut order = Vec::from_iter(0..simplices.len());
        let mut ranges = Vec::from_iter(links.is_empty().then_some(&mut order[..]));
        while let Some(range) = ranges.pop() {
            if range.len() > 2 {
                let centre = |simplex: usize| simplices[simplex].iter().map(|&vertex| points[vertex]).sum::<Vec3>();
                let bounds = Bounds::around(range.iter().map(|&simplex| centre(simplex)));
                let axis = (bounds.max - bounds.min).imax();
                range.sort_by(|&a, &b| centre(a)[axis].total_cmp(&centre(b)[axis]));
                ranges.extend(<[_; 2]>::from(range.split_at_mut(range.len() / 2)));
            }
        }
        let mut skeleton = Self {
            simplices,
            edges,
            own_vertices,
            own_edges,
            neighbours,
            order,
            links,
            owners,
            rest: points.into(),
            radius,
            thickness,
        };
        for &[from, to] in diagonals {
            skeleton.edge_between(from, to).into_iter().for_each(|edge| skeleton.edges[edge].is_diagonal = true);
        }
        skeleton
    }

    pub(crate) fn edge_between(&self, from: usize, to: usize) -> Option<usize> {
        self.edges.binary_search_by_key(&[from.min(to), from.max(to)], |edge| edge.ends).ok()
    }

    /// A bound on the angle through which a beam has turned by each link, between some positions of its vertices.
    fn turns(&self, positions: &[&[Vec3]]) -> Vec<f64> {
        let direction = |link: &Link, points: &[Vec3]| (points[link.along[1]] - points[link.along[0]]).normalize();
        let kink = |pair: &[Link]| {
            let chord = |points: &&[Vec3]| (direction(&pair[1], points) - direction(&pair[0], points)).norm();
            let chord = positions.iter().map(chord).fold(0.0, f64::max);
            if pair[1].follows && chord < 1.0 { chord * (1.0 + chord * chord / 20.0) } else { LEAST_TURN }
        };
        let mut sum = 0.0;
        [0.0]
            .into_iter()
            .chain(self.links.windows(2).map(kink))
            .map(|kink| {
                sum += kink;
                sum
            })
            .collect()
    }

    /// Whether two simplices are parts of one joint, or neighbours that lie too flat to touch.
    fn adjoin(&self, pair: [usize; 2], positions: &[&[Vec3]]) -> bool {
        if !self.links.is_empty() {
            let [first, second] = pair.map(|simplex| self.links[self.owners[simplex]].junctions);
            return first.iter().any(|junction| junction.is_some() && second.contains(junction));
        }
        let [first, second] = pair.map(|simplex| self.simplices[simplex]);
        let mut shared = first.into_iter().filter(|vertex| second.contains(vertex));
        let (Some(apex), share_an_edge) = (shared.next(), shared.next().is_some()) else { return false };
        let is_flat = |points: &&[Vec3]| {
            let sectors = [first, second].map(|corners| {
                let at = corners.iter().position(|&corner| corner == apex).unwrap_or_default();
                [1, 2].map(|next| points[corners[(at + next) % 3]] - points[apex])
            });
            let [a, b] = sectors.map(|[from, to]| from.cross(&to));
            // In a pleat, two faces at one vertex lie on each other with the same normal.
            a.dot(&b) * a.dot(&b).abs() > 0.25 * a.norm_squared() * b.norm_squared()
                && (share_an_edge || are_clear(sectors, &a.normalize()))
        };
        positions.iter().all(is_flat)
    }
}

/// Whether two sectors with one apex are clear of each other, seen along the `normal` about which their sides follow.
fn are_clear(sectors: [[Vec3; 2]; 2], normal: &Vec3) -> bool {
    let [first, second] = sectors.map(|sides| sides.map(|side| side.normalize()));
    let nears = |side: &Vec3, [from, to]: &[Vec3; 2]| {
        side.dot(&(from + to)) > 0.0 && normal.dot(&from.cross(side)).min(normal.dot(&side.cross(to))) > -CLEARANCE
    };
    !(first.iter().any(|side| nears(side, &second)) || second.iter().any(|side| nears(side, &first)))
}

/// Boxes around the simplices of a skeleton, wherever they are between some positions of its vertices.
#[derive(Debug)]
pub(crate) struct Hierarchy {
    skeleton: Arc<Skeleton>,
    boxes: Vec<Bounds>,
}

impl Hierarchy {
    pub fn new(skeleton: &Arc<Skeleton>, positions: &[&[Vec3]]) -> Self {
        fn fit(node: Node, leaf: &impl Fn(usize) -> Bounds, boxes: &mut [Bounds]) {
            boxes[node.place] = if node.count == 1 {
                leaf(node.first)
            } else {
                let [left, right] = node.children();
                fit(left, leaf, boxes);
                fit(right, leaf, boxes);
                boxes[left.place].merged(&boxes[right.place])
            };
        }
        let leaf = |at: usize| {
            Bounds::around(
                positions.iter().flat_map(|points| skeleton.simplices[skeleton.order[at]].map(|vertex| points[vertex])),
            )
        };
        let mut hierarchy = Self { skeleton: Arc::clone(skeleton), boxes: vec![leaf(0); 2 * skeleton.order.len() - 1] };
        fit(hierarchy.root(), &leaf, &mut hierarchy.boxes);
        hierarchy
    }

    fn root(&self) -> Node {
        Node { place: 0, first: 0, count: self.skeleton.order.len() }
    }

    /// The simplices whose boxes meet `bounds`, each with its box.
    pub fn meeting(&self, bounds: &Bounds) -> Vec<(usize, Bounds)> {
        let (mut found, mut open) = (Vec::new(), vec![self.root()]);
        while let Some(node) = open.pop() {
            match self.boxes[node.place].meets(bounds) {
                true if node.count == 1 => found.push((self.skeleton.order[node.first], self.boxes[node.place])),
                true => open.extend(node.children()),
                false => {}
            }
        }
        found
    }

    /// The pairs of simplices, one from each, that come within `margin`.
    pub fn pairs(&self, other: &Self, margin: f64) -> Vec<[usize; 2]> {
        self.descend(other, margin, false, |_| false)
    }

    /// The same among its own, whose `positions` it was made from. It passes over those that cannot touch.
    pub fn pairs_within(&self, positions: &[&[Vec3]], margin: f64) -> Vec<[usize; 2]> {
        let (skeleton, turns) = (&self.skeleton, self.skeleton.turns(positions));
        let is_straight = |[a, b]: [Node; 2]| {
            let ends = [a.first.min(b.first), (a.first + a.count).max(b.first + b.count) - 1];
            !skeleton.links.is_empty()
                && turns[skeleton.owners[ends[1]]] - turns[skeleton.owners[ends[0]]] < 0.99 * LEAST_TURN
        };
        let mut pairs = self.descend(self, margin, true, is_straight);
        pairs.retain(|&pair| !skeleton.adjoin(pair, positions));
        pairs
    }

    fn descend(&self, other: &Self, margin: f64, itself: bool, skips: impl Fn([Node; 2]) -> bool) -> Vec<[usize; 2]> {
        let (mut pairs, mut open) = (Vec::new(), vec![[self.root(), other.root()]]);
        while let Some([a, b]) = open.pop() {
            if !self.boxes[a.place].grown(margin).meets(&other.boxes[b.place]) || skips([a, b]) {
                continue;
            } else if a.count == 1 && b.count == 1 {
                pairs.extend(
                    (!itself || a != b).then_some([self.skeleton.order[a.first], other.skeleton.order[b.first]]),
                );
            } else if itself && a == b {
                let [left, right] = a.children();
                open.extend([[left; 2], [right; 2], [left, right]]);
            } else if a.count >= b.count {
                open.extend(a.children().map(|child| [child, b]));
            } else {
                open.extend(b.children().map(|child| [a, child]));
            }
        }
        pairs
    }
}

/// A skeleton with positions for its vertices.
#[derive(Debug)]
pub struct Offset {
    pub(crate) skeleton: Arc<Skeleton>,
    pub(crate) points: Vec<Vec3>,
    /// How far the surface lies within the radius at each vertex, where a shell has thinned. It may be empty.
    insets: Vec<f64>,
    /// Of the surface.
    pub(crate) bounds: Bounds,
    hierarchy: OnceLock<Hierarchy>,
}

impl Offset {
    pub fn new(skeleton: Arc<Skeleton>, points: Vec<Vec3>) -> Self {
        let bounds = Bounds::around(points.iter().copied()).grown(skeleton.radius);
        Self { skeleton, points, insets: Vec::new(), bounds, hierarchy: OnceLock::new() }
    }

    /// The same surface elsewhere.
    pub fn moved(&self, points: Vec<Vec3>) -> Self {
        Self::new(Arc::clone(&self.skeleton), points)
    }

    /// With these factors on its radius at each vertex, if there are any. None counts as more than one: a shell does not
    /// give way through its thickness, so it would jam as it thickens between two bodies.
    pub fn thinned(self, stretches: &[f64]) -> Self {
        Self { insets: stretches.iter().map(|stretch| self.radius() * (1.0 - stretch).max(0.0)).collect(), ..self }
    }

    /// The largest.
    pub fn radius(&self) -> f64 {
        self.skeleton.radius
    }

    pub(crate) fn radius_at(&self, anchor: &Anchor) -> f64 {
        let insets = anchor.terms().filter_map(|(vertex, weight)| Some(self.insets.get(vertex)? * weight));
        self.radius() - insets.sum::<f64>()
    }

    pub(crate) fn hierarchy(&self) -> &Hierarchy {
        self.hierarchy.get_or_init(|| Hierarchy::new(&self.skeleton, &[&self.points]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Margins, offset_on_itself};

    #[test]
    fn two_faces_at_one_vertex_touch_in_a_pleat() {
        let points = |last: [[f64; 3]; 2]| {
            Vec::from_iter([[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], last[0], last[1]].map(Vec3::from))
        };
        let (flat, pleated) =
            (points([[-1.0, 1.0, 0.0], [-1.4, -0.2, 0.0]]), points([[1.0, 1.0, 0.03], [-0.2, 1.4, 0.03]]));
        let skeleton = Arc::new(Skeleton::new(&flat, vec![[0, 1, 2], [0, 3, 4]], &[], Vec::new(), [0.01, 0.04]));
        let margins = Margins { core_depth: 4e-4, reach: 1e-3 };
        let found = |points| offset_on_itself(None, &Offset::new(Arc::clone(&skeleton), points), margins).0;
        assert!(found(flat).contacts.is_empty());
        assert!((found(pleated).depth() - 0.005).abs() < 1e-5);
    }
}
