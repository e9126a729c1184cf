//! Axis-aligned boxes, and searches among them with parry's bounding volume hierarchy.

use crate::Vec3;
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::math::Vector;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy, BvhNode};

pub(crate) fn to_parry(v: &Vec3) -> Vector {
    Vector::new(v.x, v.y, v.z)
}

pub(crate) fn from_parry(v: Vector) -> Vec3 {
    Vec3::new(v.x, v.y, v.z)
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let empty = Self { min: Vec3::repeat(f64::INFINITY), max: Vec3::repeat(f64::NEG_INFINITY) };
        points.into_iter().fold(empty, |bounds, point| bounds.merged(&Self { min: point, max: point }))
    }

    pub fn merged(&self, other: &Self) -> Self {
        Self { min: self.min.inf(&other.min), max: self.max.sup(&other.max) }
    }

    #[inline]
    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min.add_scalar(-margin), max: self.max.add_scalar(margin) }
    }

    fn to_parry(self) -> Aabb {
        Aabb::new(to_parry(&self.min), to_parry(&self.max))
    }

    #[inline]
    pub(crate) fn contains(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, axis| all & (self.min[axis] <= other.min[axis]) & (other.max[axis] <= self.max[axis]))
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, axis| all & (self.min[axis] <= other.max[axis]) & (other.min[axis] <= self.max[axis]))
    }

    /// The distance from a point to its farthest corner.
    pub fn farthest(&self, point: &Vec3) -> f64 {
        (self.max - point).sup(&(point - self.min)).norm()
    }

    /// The least of `direction` · x over the box.
    #[inline]
    pub fn lowest(&self, direction: &Vec3) -> f64 {
        (0..3).map(|axis| direction[axis] * if direction[axis] < 0.0 { self.max[axis] } else { self.min[axis] }).sum()
    }
}

/// A hierarchy over numbered boxes.
#[derive(Clone, Debug)]
pub(crate) struct Tree(Bvh);

impl Tree {
    pub fn new(boxes: impl Iterator<Item = Bounds>) -> Self {
        Self(Bvh::from_iter(BvhBuildStrategy::Binned, boxes.map(Bounds::to_parry).enumerate()))
    }

    /// The same hierarchy around other boxes, which is several times quicker than a new one.
    pub fn refitted(&self, boxes: impl Iterator<Item = Bounds>) -> Self {
        let mut tree = self.0.clone();
        (0..).zip(boxes).for_each(|(leaf, bounds)| _ = tree.insert_or_update_partially(bounds.to_parry(), leaf, 0.0));
        tree.refit_without_opt();
        Self(tree)
    }

    /// The boxes that meet `bounds`, in rising order.
    pub fn meeting(&self, bounds: &Bounds) -> Vec<usize> {
        let bounds = bounds.to_parry();
        let mut found: Vec<usize> = self.0.intersect_aabb(&bounds).map(|leaf| leaf as usize).collect();
        found.sort_unstable();
        found
    }

    /// Pairs of boxes, one from each tree, that come within `margin` while this tree moves by `travel`.
    /// Both trees need at least three boxes, since parry does not test the leaves under a root.
    pub fn pairs(&self, other: &Self, travel: &Vec3, margin: f64) -> Vec<[usize; 2]> {
        let travel = to_parry(travel);
        let (ahead, behind) = (travel.max(Vector::ZERO) + margin, travel.min(Vector::ZERO) - margin);
        let meet =
            |a: &BvhNode, b: &BvhNode| ((a.maxs() + ahead).cmpge(b.mins()) & (a.mins() + behind).cmple(b.maxs())).all();
        self.0.leaf_pairs(&other.0, meet).map(|(a, b)| [a as usize, b as usize]).collect()
    }
}

/// The pairs of boxes, one from each list, that come within `margin`, in rising order. `None` is endless.
pub(crate) fn meeting_pieces(
    [first, second]: &[Vec<Option<Bounds>>; 2],
    margin: f64,
) -> impl Iterator<Item = [usize; 2]> {
    let pairs = (0..first.len()).flat_map(|one| (0..second.len()).map(move |other| [one, other]));
    pairs.filter(move |&[one, other]| first[one].zip(second[other]).is_none_or(|(a, b)| a.grown(margin).meets(&b)))
}
