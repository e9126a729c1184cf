//! Points and regions of a beam or a shell, as weights on its nodes. All take the `nodes` at rest.

use super::section::Profile;
use super::shell::Facet;
use super::{Couple, Members, Structure};
use crate::{Mat3, Vec3};
use nalgebra::Vector2;
use std::collections::BTreeMap;
use std::f64::consts::TAU;

/// A share that is smaller is rounding.
const NEGLIGIBLE: f64 = 1e-9;
/// In the turn of a point of a shell, its directors outweigh the points around it by this.
const DIRECTOR_WEIGHT: f64 = 100.0;

/// The material point that is nearest to a place.
#[derive(Clone, Debug)]
pub struct Location {
    pub element: usize,
    /// Those of the element's points in turn, which give the point of the centreline or the mid-surface.
    pub shapes: Vec<f64>,
    /// The points that have a share, and then the directors that reach from there to the material point.
    pub weights: Vec<(usize, f64)>,
    /// From the material point to the place.
    pub distance: f64,
    /// That of the element.
    pub size: f64,
}

/// The shape functions at the point of a facet that is nearest to `place`.
fn nearest_shapes(facet: &Facet, place: Vector2<f64>) -> Vec<f64> {
    let (count, corners) = (facet.places.len(), &facet.places);
    let side = |from: usize| corners[(from + 1) % count] - corners[from];
    if (0..count).any(|from| side(from).perp(&(place - corners[from])) < 0.0) {
        let share =
            |from: usize| (side(from).dot(&(place - corners[from])) / side(from).norm_squared()).clamp(0.0, 1.0);
        let distance = |from: usize| (corners[from] + side(from) * share(from) - place).norm();
        let from = (0..count).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or_default();
        return (0..count)
            .map(|at| f64::from(at == from) * (1.0 - share(from)) + f64::from(at == (from + 1) % count) * share(from))
            .collect();
    } else if count == 3 {
        return facet.gradients.iter().map(|gradient| 1.0 / 3.0 + gradient.dot(&place)).collect();
    }
    let natural = (0..20).fold(Vector2::zeros(), |at: Vector2<f64>, _| {
        let (shapes, jacobian) = facet.bilinear(at.into());
        let miss = place - corners.iter().zip(&shapes).map(|(corner, shape)| corner * *shape).sum::<Vector2<f64>>();
        (at + jacobian.transpose().try_inverse().unwrap_or_default() * miss).map(|part| part.clamp(-1.0, 1.0))
    });
    facet.bilinear(natural.into()).0.iter().copied().collect()
}

impl Structure {
    /// The shape functions at the point of an element that is nearest to `place`.
    fn shapes_towards(&self, nodes: &[Vec3], element: usize, place: &Vec3) -> Vec<f64> {
        let cell = &self.cells[element];
        let shapes = match &self.members {
            Members::Beams(..) => {
                let chord = nodes[cell[1]] - nodes[cell[0]];
                let share = (chord.dot(&(place - nodes[cell[0]])) / chord.norm_squared()).clamp(0.0, 1.0);
                vec![1.0 - share, share]
            }
            Members::Shells(members, _) => {
                let (facet, centre) =
                    (&members[element].formulation.facet, cell.iter().map(|&point| nodes[point]).sum::<Vec3>());
                nearest_shapes(facet, facet.axes.tr_mul(&(place - centre / cell.len() as f64)).xy())
            }
        };
        let kept = |shape: &f64| if *shape > NEGLIGIBLE { *shape } else { 0.0 };
        let sum: f64 = shapes.iter().map(kept).sum();
        shapes.iter().map(|shape| kept(shape) / sum).collect()
    }

    /// The offset within the section at a corner of an element that is nearest to `offset`.
    fn within_section(&self, element: usize, corner: usize, offset: &Vec3) -> Vec3 {
        match &self.members {
            Members::Beams(members, properties, _) => {
                let [width, height] = members[element].formulation.axes[corner];
                let local = Vector2::new(width.dot(offset), height.dot(offset));
                let local = match properties.section.profile {
                    Profile::Round { outer, .. } => local.cap_magnitude(outer),
                    Profile::Rectangle(size) => {
                        local.zip_map(&size.into(), |part, side: f64| part.clamp(-side / 2.0, side / 2.0))
                    }
                };
                width * local.x + height * local.y
            }
            Members::Shells(members, _) => {
                let normal = members[element].formulation.normals[corner];
                normal * normal.dot(offset).clamp(-self.size, self.size)
            }
        }
    }

    pub fn locate(&self, nodes: &[Vec3], place: &Vec3) -> Location {
        self.locate_among(nodes, place, 0..self.cells.len())
    }

    /// The same among the elements at some `points`.
    pub fn locate_near(&self, nodes: &[Vec3], place: &Vec3, points: impl Iterator<Item = usize>) -> Location {
        self.locate_among(nodes, place, points.flat_map(|point| self.incidences[point].iter().copied()))
    }

    fn locate_among(&self, nodes: &[Vec3], place: &Vec3, elements: impl Iterator<Item = usize>) -> Location {
        let on = |element: usize| {
            let shapes = self.shapes_towards(nodes, element, place);
            let offset = place
                - self.cells[element].iter().zip(&shapes).map(|(&point, shape)| nodes[point] * *shape).sum::<Vec3>();
            (element, shapes, offset)
        };
        let (element, shapes, offset) =
            elements.map(on).min_by(|a, b| a.2.norm().total_cmp(&b.2.norm())).expect("it has elements");
        let shares = self.cells[element]
            .iter()
            .copied()
            .zip(shapes.iter().copied())
            .enumerate()
            .filter(|(_, share)| share.1 > 0.0);
        let (mut weights, mut left) = (Vec::from_iter(shares.clone().map(|(_, share)| share)), offset);
        for (corner, (point, share)) in shares {
            let (terms, reach) =
                self.triads[point].combination(&(self.within_section(element, corner, &offset) * share), self.size);
            weights.extend(terms.into_iter().filter(|term| term.1.abs() > NEGLIGIBLE));
            left -= reach;
        }
        let size = if self.is_beam() { self.measures[element] } else { self.measures[element].sqrt() };
        Location { element, shapes, weights, distance: left.norm(), size }
    }

    /// For each point, about how far its elements lie from the smooth shape that was meshed: lφ/8 for a chord of the
    /// length l whose sections turn by φ.
    pub fn sags(&self, nodes: &[Vec3]) -> Vec<f64> {
        let mut sags = vec![0.0_f64; self.points()];
        for (element, cell) in self.cells.iter().enumerate() {
            let of_side = |from: usize| {
                let to = (from + 1) % cell.len();
                let chord = nodes[cell[to]] - nodes[cell[from]];
                match &self.members {
                    Members::Beams(members, ..) => {
                        let [first, last] =
                            members[element].formulation.axes.map(|[width, height]| width.cross(&height));
                        (last - first).norm() * chord.norm() / 8.0
                    }
                    Members::Shells(members, _) => {
                        let normals = &members[element].formulation.normals;
                        (normals[to] - normals[from]).dot(&chord).abs() / 8.0
                    }
                }
            };
            let sag = (0..cell.len()).map(of_side).fold(0.0, f64::max);
            cell.iter().for_each(|&point| sags[point] = sags[point].max(sag));
        }
        sags
    }

    /// Whether a point is at an end of a beam, or on a free edge of a shell.
    pub fn is_on_rim(&self, point: usize) -> bool {
        let around = || self.incidences[point].iter().map(|&element| &self.cells[element]);
        let is_alone = |other: &usize| around().filter(|cell| cell.contains(other)).count() == 1;
        let beside = |cell: &Vec<usize>| {
            let at = cell.iter().position(|&corner| corner == point).unwrap_or_default();
            [1, cell.len() - 1].map(|step| cell[(at + step) % cell.len()])
        };
        if self.is_beam() { around().count() == 1 } else { around().flat_map(beside).any(|other| is_alone(&other)) }
    }

    /// The offset of a point in a beam's section at an `end` of an element, and the area that the unit square maps to
    /// there. A circle takes it as radius and angle.
    pub fn in_section(&self, element: usize, end: usize, [u, v]: [f64; 2]) -> Option<(Vec3, f64)> {
        let Members::Beams(members, properties, _) = &self.members else { return None };
        let [width, height] = members[element].formulation.axes[end];
        Some(match properties.section.profile {
            Profile::Rectangle([a, b]) => (width * a * (u - 0.5) + height * b * (v - 0.5), a * b),
            Profile::Round { outer, inner } => {
                let (radius, (sin, cos)) = (inner + (outer - inner) * u, (TAU * v).sin_cos());
                ((width * cos + height * sin) * radius, TAU * radius * (outer - inner))
            }
        })
    }

    /// The weights on the nodes of a `place`, as if the section at these `shapes` of an element reached that far.
    pub fn reaching(&self, nodes: &[Vec3], place: &Vec3, element: usize, shapes: &[f64]) -> Vec<(usize, f64)> {
        let shares =
            self.cells[element].iter().copied().zip(shapes.iter().copied()).filter(|share| share.1 > NEGLIGIBLE);
        let offset = place - shares.clone().map(|(point, share)| nodes[point] * share).sum::<Vec3>();
        let of_directors =
            |(point, share): (usize, f64)| self.triads[point].combination(&(offset * share), self.size).0;
        shares.clone().chain(shares.flat_map(of_directors).filter(|term| term.1.abs() > NEGLIGIBLE)).collect()
    }

    /// Those of some points, in rising order, in a load that is even over their faces, or else along their edges, or
    /// else equal on each.
    pub fn shares(&self, nodes: &[Vec3], points: &[usize]) -> Vec<(usize, f64)> {
        let holds = |point: &usize| points.binary_search(point).is_ok();
        let (mut by_area, mut edges) = (BTreeMap::<usize, f64>::new(), BTreeMap::new());
        for (element, cell) in self.cells.iter().enumerate() {
            if let (Members::Shells(members, _), true) = (&self.members, cell.iter().all(holds)) {
                for (area, shapes, _) in members[element].formulation.facet.rule() {
                    cell.iter()
                        .zip(&shapes)
                        .for_each(|(&point, shape)| *by_area.entry(point).or_default() += area * shape);
                }
            }
            let sides =
                (0..cell.len()).map(|at| [cell[at], cell[(at + 1) % cell.len()]]).filter(|ends| ends.iter().all(holds));
            edges.extend(sides.map(|[a, b]| ([a.min(b), a.max(b)], (nodes[a] - nodes[b]).norm())));
        }
        let mut by_length = BTreeMap::<usize, f64>::new();
        edges
            .iter()
            .for_each(|(ends, length)| ends.iter().for_each(|&end| *by_length.entry(end).or_default() += length));
        let shares = [by_area, by_length].into_iter().find(|shares| shares.len() == points.len());
        let shares = shares.unwrap_or_else(|| points.iter().map(|&point| (point, 1.0)).collect());
        let sum: f64 = shares.values().sum();
        shares.into_iter().map(|(point, share)| (point, share / sum)).collect()
    }

    /// What tells the turn of some points with these `shares`. Their places do, unless they lie on a line within the
    /// thickness. Then their directors count as much. A point of a shell, which has no turn about its own normal, takes
    /// that from the points around it.
    pub fn couple(&self, nodes: &[Vec3], shares: &[(usize, f64)], is_point: bool) -> Couple {
        let mut weights = shares.to_vec();
        if (is_point || shares.len() == 1) && !self.is_beam() {
            let holds = |element: &&usize| shares.iter().all(|share| self.cells[**element].contains(&share.0));
            let mut around = BTreeMap::<usize, f64>::new();
            let is_in_one = self.incidences[shares[0].0].iter().any(|element| holds(&element));
            let elements =
                shares[..if is_in_one { 1 } else { shares.len() }].iter().flat_map(|share| &self.incidences[share.0]);
            let corners =
                elements.filter(|element| !is_in_one || holds(element)).flat_map(|&element| &self.cells[element]);
            corners.for_each(|&point| *around.entry(point).or_default() += 1.0);
            let arms = self.couple_of(around.clone().into_iter().collect()).arms(nodes);
            let spread: f64 = arms.iter().map(|(_, weight, arm)| weight * arm.norm_squared()).sum();
            let factor = DIRECTOR_WEIGHT * spread / (self.size * self.size);
            around.extend(
                shares.iter().flat_map(|&(point, share)| self.directors(point).map(move |node| (node, share * factor))),
            );
            return self.couple_of(around.into_iter().collect());
        }
        let arms = self.couple_of(weights.clone()).arms(nodes);
        let second: Mat3 = arms.iter().map(|(_, weight, arm)| arm * arm.transpose() * *weight).sum();
        let (spread, square) = (if is_point { 0.0 } else { second.trace() }, self.size * self.size);
        // Half the sum of the products of two principal values is about the largest times the next.
        if is_point || (spread * spread - second.norm_squared()) / 2.0 <= 4.0 * square * spread {
            weights.retain(|_| spread > 0.0);
            let factor = (spread / square).max(1.0);
            weights.extend(
                shares.iter().flat_map(|&(point, share)| self.directors(point).map(move |node| (node, share * factor))),
            );
        }
        self.couple_of(weights)
    }

    fn couple_of(&self, weights: Vec<(usize, f64)>) -> Couple {
        let joins = |a: usize| weights.iter().all(|b| self.neighbours[a].binary_search(&b.0).is_ok());
        Couple { is_compact: weights.iter().all(|a| joins(a.0)), weights, points: self.points() }
    }
}
