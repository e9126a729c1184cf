//! A neighbour list (Verlet, 1967): the pairs of padded boxes serve until a box leaves its padding.

use crate::{Bounds, overlapping_pairs};
use flexcone_support::room_for;
use std::ops::Range;

/// The padding, as a share of a box's shortest side. It takes 1.7 times the volume.
const SKIN: f64 = 0.1;
/// Fewer boxes are paired as quickly anew. Among more, one leaves its padding in nearly every step.
const WORTHWHILE: Range<usize> = 64..20_000;

/// It saves time, and changes no result.
#[derive(Debug, Default)]
pub struct NeighbourList {
    padded: Vec<Option<Bounds>>,
    pairs: Vec<[usize; 2]>,
}

impl NeighbourList {
    /// The same as `present_pairs`.
    pub fn pairs(&mut self, boxes: &[Option<Bounds>]) -> Vec<[usize; 2]> {
        if !WORTHWHILE.contains(&boxes.len()) || boxes.iter().flatten().count() < WORTHWHILE.start {
            return present_pairs(boxes);
        }
        self.padded.resize(boxes.len(), None);
        let is_inside = |(own, padded): (&Option<Bounds>, &Option<Bounds>)| {
            own.as_ref().is_none_or(|own| padded.as_ref().is_some_and(|padded| padded.contains(own)))
        };
        if !boxes.iter().zip(&self.padded).all(is_inside) {
            for (own, padded) in boxes.iter().zip(&mut self.padded) {
                *padded = own.map(|own| own.grown(SKIN * (own.max - own.min).min())).or(*padded);
            }
            self.pairs = present_pairs(&self.padded);
        }
        // Whether two meet is as good as random, so no branch asks.
        let (mut pairs, mut count) = (vec![[0; 2]; self.pairs.len()], 0);
        for &pair in &self.pairs {
            if let [Some(Some(first)), Some(Some(second))] = pair.map(|at| boxes.get(at)) {
                pairs[count] = pair;
                count += usize::from(first.meets(second));
            }
        }
        pairs.truncate(count);
        pairs
    }
}

/// The pairs [i, j] of boxes that are present and meet, with i < j, in rising order.
pub fn present_pairs(boxes: &[Option<Bounds>]) -> Vec<[usize; 2]> {
    let (mut places, mut present) = (room_for(boxes.len()), room_for(boxes.len()));
    for (at, bounds) in boxes.iter().enumerate().filter_map(|(at, bounds)| Some((at, (*bounds)?))) {
        places.push(at);
        present.push(bounds);
    }
    let mut pairs = overlapping_pairs(&present);
    pairs.iter_mut().for_each(|pair| *pair = pair.map(|index| places[index]));
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Vec3;

    #[test]
    fn the_list_finds_what_a_new_search_finds_as_boxes_move_come_and_go() {
        let (mut rng, mut list) = (fastrand::Rng::with_seed(5), NeighbourList::default());
        let mut corners: Vec<Vec3> = (0..200).map(|_| Vec3::from_fn(|_, _| 6.0 * rng.f64())).collect();
        for _ in 0..60 {
            corners.iter_mut().for_each(|corner| *corner += Vec3::from_fn(|_, _| 0.04 * (rng.f64() - 0.5)));
            let bounds = |&min: &Vec3| (rng.u8(..10) > 0).then(|| Bounds { min, max: min.add_scalar(1.0) });
            let boxes: Vec<_> = corners.iter().map(bounds).collect();
            assert_eq!(list.pairs(&boxes), present_pairs(&boxes));
        }
    }
}
