//! The triangles of one surface that are close and point against each other.
//!
//! Wherever a surface touches itself, two of the triangles there have opposed normals. So a hierarchy that bounds
//! normals as well as positions passes over whole patches, and over the neighbours that every triangle has.

use crate::shape::tree::Node;
use crate::shape::triangles::area_vector;
use crate::{Bounds, Vec3};

/// Normals are opposed below this cosine. It is under zero so that the faces of a box are not.
const OPPOSED: f64 = -0.01;

/// The triangles in the order of the leaves of a balanced tree: a range of them has its two halves as children.
#[derive(Debug)]
pub(crate) struct Patches(Vec<usize>);

#[derive(Clone, Copy)]
struct Extent {
    points: Bounds,
    normals: Bounds,
}

impl Extent {
    fn of(corners: [Vec3; 3]) -> Self {
        let normal = area_vector(&corners).try_normalize(0.0).unwrap_or_default();
        Self { points: Bounds::around(corners), normals: Bounds { min: normal, max: normal } }
    }

    fn merged(self, other: Self) -> Self {
        Self { points: self.points.merged(&other.points), normals: self.normals.merged(&other.normals) }
    }

    fn may_touch(&self, other: &Self, margin: f64) -> bool {
        let (a, b) = (&self.normals, &other.normals);
        let lowest = |corner: &Vec3| corner.component_mul(&b.min).inf(&corner.component_mul(&b.max));
        self.points.grown(margin).meets(&other.points) && lowest(&a.min).inf(&lowest(&a.max)).sum() < OPPOSED
    }
}

impl Patches {
    /// Groups triangles that are close and point the same way.
    pub fn new(points: &[Vec3], triangles: &[[usize; 3]]) -> Self {
        let bounds = Bounds::around(points.iter().copied());
        let size = (bounds.max - bounds.min).max();
        let key = |(index, triangle): (usize, &[usize; 3])| {
            let Extent { points, normals } = Extent::of(triangle.map(|node| points[node]));
            (index, [(points.min + points.max) * (2.0 / size), normals.min])
        };
        let mut keyed: Vec<(usize, [Vec3; 2])> = triangles.iter().enumerate().map(key).collect();
        let mut ranges = vec![&mut keyed[..]];
        while let Some(range) = ranges.pop() {
            if range.len() > 2 {
                let spans = [0, 1].map(|kind| Bounds::around(range.iter().map(|(_, key)| key[kind])));
                let spans = spans.map(|bounds| bounds.max - bounds.min);
                let kind = usize::from(spans[1].max() > spans[0].max());
                let axis = spans[kind].imax();
                range.sort_by(|a, b| a.1[kind][axis].total_cmp(&b.1[kind][axis]));
                ranges.extend(<[_; 2]>::from(range.split_at_mut(range.len() / 2)));
            }
        }
        Self(keyed.into_iter().map(|(index, _)| index).collect())
    }

    /// The pairs that come within `margin` anywhere between the given positions of the nodes.
    pub fn opposing(&self, triangles: &[[usize; 3]], positions: &[&[Vec3]], margin: f64) -> Vec<[usize; 2]> {
        let leaf = |at: usize| {
            let placed = |points: &[Vec3]| Extent::of(triangles[self.0[at]].map(|node| points[node]));
            positions[1..].iter().fold(placed(positions[0]), |extent, points| extent.merged(placed(points)))
        };
        let root = Node { place: 0, first: 0, count: self.0.len() };
        let mut extents = vec![leaf(0); 2 * root.count - 1];
        fit(root, &leaf, &mut extents);
        let (mut pairs, mut open) = (Vec::new(), vec![[root; 2]]);
        while let Some([a, b]) = open.pop() {
            if !extents[a.place].may_touch(&extents[b.place], margin) {
                continue;
            } else if a.count == 1 && b.count == 1 {
                pairs.extend((a != b).then_some([self.0[a.first], self.0[b.first]]));
            } else if a == b {
                let [left, right] = a.children();
                open.extend([[left; 2], [right; 2], [left, right]]);
            } else {
                let (larger, smaller) = if a.count >= b.count { (a, b) } else { (b, a) };
                open.extend(larger.children().map(|child| [child, smaller]));
            }
        }
        pairs
    }
}

fn fit(node: Node, leaf: &impl Fn(usize) -> Extent, extents: &mut [Extent]) {
    extents[node.place] = if node.count == 1 {
        leaf(node.first)
    } else {
        let [left, right] = node.children();
        fit(left, leaf, extents);
        fit(right, leaf, extents);
        extents[left.place].merged(extents[right.place])
    };
}
