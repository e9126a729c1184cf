//! The mortar constraints between a beam or a shell and the area that it covers on another deformable body.
//!
//! Each makes a weighted mean of the two sides' displacements agree (Puso, 2004). The weights are the shape functions of
//! the beam or the shell, and across an edge or an end also the linear functions, which pass its moment.

use super::party::{Carrier, Closest, Gaps, Party, Section};
use crate::{Mat3, Vec3};
use flexcone_collision::SMOOTH_COSINE;
use flexcone_collision::mortar::merged;
use flexcone_element::structure::Structure;
use flexcone_mesh::quadrature::gauss;
use flexcone_support::UnionFind;
use std::collections::{BTreeMap, BTreeSet};

/// The most parts into which the quadrature divides an element or a section, along each direction.
const MOST_PARTS: usize = 16;
/// A footprint passes no moment if its variance across is under this share of the section's.
const LEAST_SPREAD: f64 = 0.01;
/// A group of nodes spans at most a half of its footprint, so that several hold it.
const LEAST_GROUPS: f64 = 2.0;
/// The share by which a slave that follows the master's kinks may stiffen it.
const MOST_STIFFENING: f64 = 0.01;

/// One constraint: its weights on the nodes of the slave and of the master, which each sum to one.
pub(super) struct Means(pub [Vec<(usize, f64)>; 2]);

/// A point of integration.
struct Sample {
    area: f64,
    /// Its offset across the section, and that of the master's point under it.
    across: [Vec3; 2],
    weights: [Vec<(usize, f64)>; 2],
}

/// One node's Lagrange multiplier: the samples that its shape function weighs.
#[derive(Clone, Default)]
struct Multiplier {
    samples: Vec<(usize, f64)>,
    /// The directions across which it passes a moment: none on a face, one along a line, and two at a beam's end.
    moments: Option<usize>,
}

pub(super) struct Footprint<'a> {
    own: &'a Party<'a>,
    master: &'a Party<'a>,
    structure: &'a Structure,
    nodes: &'a [Vec3],
    carriers: &'a BTreeMap<usize, Carrier<'a>>,
    sections: &'a [Section],
    /// The widest gaps that are bonded, anywhere and somewhere, and the farthest that a section reaches from its node.
    gap: f64,
    most: f64,
    radius: f64,
    samples: Vec<Sample>,
    multipliers: BTreeMap<usize, Multiplier>,
    /// The sides of its faces and its lines, each with the number of faces that have it.
    edges: BTreeMap<[usize; 2], usize>,
}

fn sides(cell: &[usize]) -> impl Iterator<Item = [usize; 2]> {
    (0..if cell.len() == 2 { 1 } else { cell.len() }).map(|at| [at, (at + 1) % cell.len()])
}

fn key(cell: &[usize], [from, to]: [usize; 2]) -> [usize; 2] {
    [cell[from].min(cell[to]), cell[from].max(cell[to])]
}

/// How far a smooth surface may lie from the middle of a chord that is twice this long.
fn sag(half: f64) -> f64 {
    half * SMOOTH_COSINE.acos() / 4.0
}

/// Two Gauss points in each part of the unit interval, with parts no longer than the `spacing` of this `length`.
fn rule(length: f64, spacing: f64) -> Vec<(f64, f64)> {
    let parts = ((length / spacing - 1e-9).ceil() as usize).clamp(1, MOST_PARTS);
    let of_part = |part: usize| {
        let scaled = move |(at, weight): (f64, f64)| (part as f64 + (1.0 + at) / 2.0, weight / 2.0);
        gauss(2).into_iter().map(scaled).map(move |(at, weight)| (at / parts as f64, weight / parts as f64))
    };
    (0..parts).flat_map(of_part).collect()
}

fn grid(lengths: [f64; 2], spacing: f64) -> Vec<([f64; 2], f64)> {
    let [first, second] = lengths.map(|length| rule(length, spacing));
    first.iter().flat_map(|&(u, a)| second.iter().map(move |&(v, b)| ([u, v], a * b))).collect()
}

impl<'a> Footprint<'a> {
    /// That of the points which have `carriers` on the `master`.
    pub fn new(
        [own, master]: [&'a Party<'a>; 2],
        carriers: &'a BTreeMap<usize, Carrier<'a>>,
        sections: &'a [Section],
        &Gaps { least: gap, most, .. }: &Gaps,
    ) -> Option<Self> {
        let (structure, nodes) = (own.body.def.structure()?, &own.body.def.solid.as_ref()?.mesh.nodes[..]);
        let (radius, (samples, multipliers, edges)) =
            (sections.iter().map(Section::reach).fold(0.0, f64::max), Default::default());
        let mut footprint =
            Self { own, master, structure, nodes, carriers, sections, gap, most, radius, samples, multipliers, edges };
        let bonded = BTreeSet::from_iter(carriers.keys().copied().filter(|&point| footprint.under(&[point]).is_some()));
        let cells = || structure.cells().iter().enumerate();
        for (element, _) in cells().filter(|(_, cell)| cell.len() > 2 && cell.iter().all(|at| bonded.contains(at))) {
            footprint.add_face(element);
        }
        for (element, cell) in cells() {
            for side in sides(cell).filter(|side| side.iter().all(|&at| bonded.contains(&cell[at]))) {
                footprint.add_line(element, side);
            }
        }
        // Two beams that meet at a point need no more than that.
        let has_ends = structure.is_beam() && !master.body.def.structure().is_some_and(Structure::is_beam);
        for (element, cell) in cells().filter(|_| has_ends) {
            (0..2).filter(|&end| bonded.contains(&cell[end])).for_each(|end| _ = footprint.add_end(element, end));
        }
        Some(footprint)
    }

    /// Whether whole elements lie on the master, and not just an edge or an end.
    pub fn overlaps(&self) -> bool {
        self.edges.values().any(|&faces| faces > 0 || self.structure.is_beam())
    }

    fn place(&self, point: usize) -> Vec3 {
        self.own.world(&self.nodes[point])
    }

    /// The master's point under the middle of some `points`, unless that is clear of the master or embedded in it.
    fn under(&self, points: &[usize]) -> Option<Closest> {
        let middle = points.iter().map(|&point| self.place(point)).sum::<Vec3>() / points.len() as f64;
        let reach = self.radius + self.most + sag((self.place(points[0]) - middle).norm());
        let closest = self.master.closest(self.carriers[&points[0]], &middle, reach);
        closest.filter(|closest| (middle - closest.position).norm() <= reach)
    }

    fn add_face(&mut self, element: usize) -> Option<()> {
        let cell = &self.structure.cells()[element];
        let normal = self.own.normal(cell)?;
        let under = self.under(cell).filter(|under| under.normal.dot(&normal).abs() > SMOOTH_COSINE)?;
        // A triangle is a quadrilateral with a collapsed side.
        let [a, b, c, d] = [0, 1, 2, cell.len() - 1].map(|at| self.place(cell[at]));
        for ([u, v], weight) in grid([(b - a).norm(), (d - a).norm()], under.spacing) {
            let area = weight * (b - a).lerp(&(c - d), v).cross(&(d - a).lerp(&(c - b), u)).norm();
            let mut shapes = vec![(1.0 - u) * (1.0 - v), u * (1.0 - v), u * v];
            if cell.len() == 4 {
                shapes.push((1.0 - u) * v)
            } else {
                shapes[2] = v
            }
            self.add_sample((element, &shapes), &under.normal, area, (Vec3::zeros(), Mat3::zeros()), 0);
        }
        sides(cell).for_each(|side| *self.edges.entry(key(cell, side)).or_default() += 1);
        Some(())
    }

    /// An edge of a shell, or an element of a beam, that runs along the master.
    fn add_line(&mut self, element: usize, side: [usize; 2]) -> Option<()> {
        let cell = &self.structure.cells()[element];
        let ends = key(cell, side);
        let under = self.under(&ends).filter(|_| !self.edges.contains_key(&ends))?;
        let chord = self.place(ends[1]) - self.place(ends[0]);
        let beside = Some(chord.normalize().cross(&under.normal)).filter(|beside| beside.norm() > SMOOTH_COSINE)?;
        let across = if self.structure.is_beam() { beside.normalize() } else { self.own.normal(cell)? };
        let width = 2.0 * self.sections[ends[0]].extent(&across);
        for ([u, v], weight) in grid([chord.norm(), width], under.spacing) {
            let mut shapes = vec![0.0; cell.len()];
            (shapes[side[0]], shapes[side[1]]) = (1.0 - u, u);
            let offset = (across * (v - 0.5) * width, across * across.transpose());
            self.add_sample((element, &shapes), &under.normal, weight * chord.norm() * width, offset, 1);
        }
        self.edges.insert(ends, 0);
        Some(())
    }

    /// A section of a beam that stands on the master.
    fn add_end(&mut self, element: usize, end: usize) -> Option<()> {
        let cell = &self.structure.cells()[element];
        let under = self.under(&[cell[end]]).filter(|_| !self.multipliers.contains_key(&cell[end]))?;
        let tangent = (self.place(cell[1]) - self.place(cell[0])).normalize();
        let (shapes, plane) =
            ([1 - end, end].map(|share| share as f64), Mat3::identity() - tangent * tangent.transpose());
        // Four parts give the moments of a circle closely, and round a section the rule goes three times as far as across.
        let spacing = under.spacing.min(self.radius);
        for (at, weight) in grid([2.0, 6.0].map(|factor| factor * self.radius), spacing) {
            let (offset, area) = self.structure.in_section(element, end, at)?;
            self.add_sample(
                (element, &shapes),
                &under.normal,
                weight * area,
                (self.own.body.start.rotation * offset, plane),
                2,
            );
        }
        Some(())
    }

    /// It lies at an `offset` from the point with these `shapes`, within what the projector `across` keeps.
    fn add_sample(
        &mut self,
        (element, shapes): (usize, &[f64]),
        normal: &Vec3,
        area: f64,
        (offset, across): (Vec3, Mat3),
        moments: usize,
    ) {
        let shares = || self.structure.cells()[element].iter().copied().zip(shapes.iter().copied());
        let centre: Vec3 = shares().map(|(point, share)| self.place(point) * share).sum();
        let size = shares().map(|(point, _)| (self.place(point) - centre).norm()).fold(0.0, f64::max);
        let (carrier, reach) =
            (shares().find_map(|(point, _)| self.carriers.get(&point)), 2.0 * self.radius + self.most + sag(size));
        let closest = carrier.and_then(|&carrier| self.master.closest(carrier, &(centre + offset), reach));
        // What overhangs the master does not lie along its `normal`.
        let is_over = |apart: Vec3| SMOOTH_COSINE * apart.norm() <= apart.dot(normal).abs() + self.gap;
        let Some(closest) = closest.filter(|closest| is_over(centre + offset - closest.position)) else { return };
        let under = closest.position;
        for (point, share) in shares().filter(|share| share.1 > 0.0) {
            let multiplier = self.multipliers.entry(point).or_default();
            multiplier.samples.push((self.samples.len(), share));
            multiplier.moments.get_or_insert(moments);
        }
        let own = self.structure.reaching(self.nodes, &self.own.local(&under), element, shapes);
        let weights = [own, closest.weights];
        self.samples.push(Sample { area, across: [offset, across * (under - centre)], weights });
    }

    /// Whether kinks at this `spacing` would stiffen the master's bending. To follow them at a curvature κ, a slave of the
    /// thickness t shears by about κ spacing/2, or bends to and fro in its own elements, whichever takes less energy.
    fn would_lock(&self, spacing: f64) -> bool {
        let [(modulus, thickness), (master_modulus, master_thickness)] = [self.own, self.master].map(|party| {
            let def = &party.body.def;
            (def.solid.as_ref().map_or(0.0, |solid| solid.modulus), def.boundary.thickness() / 2.0)
        });
        let bending = (2.0 * thickness * self.structure.steepness()).powi(2);
        modulus * thickness * spacing * spacing * bending.min(0.5)
            > MOST_STIFFENING * master_modulus * master_thickness.powi(3)
    }

    /// The nodes that share their constraints, since each having its own would lock.
    ///
    /// One that supports hold on both sides joins a neighbour, as at the cross points of Bernardi, Maday and Patera (1994).
    /// On linear faces, so do neighbours around the same node of the master, which would otherwise follow its kinks.
    fn groups(&self) -> Vec<Vec<usize>> {
        let (mut groups, mut pieces) =
            (UnionFind::new(self.structure.points()), UnionFind::new(self.structure.points()));
        let edges = || self.edges.iter().filter(|(ends, _)| ends.iter().all(|end| self.multipliers.contains_key(end)));
        edges().for_each(|(&[a, b], _)| pieces.join(a, b));
        let mut sizes = BTreeMap::<usize, f64>::new();
        for &point in self.multipliers.keys() {
            let size = sizes.entry(pieces.root(point)).or_default();
            *size = size.max((self.nodes[point] - self.nodes[pieces.root(point)]).norm());
        }
        let rim = BTreeSet::from_iter(edges().filter(|(_, faces)| **faces == 1).flat_map(|(ends, _)| *ends));
        let cell = |point: usize| {
            let under = self.under(&[point])?;
            let is_small = under.spacing * LEAST_GROUPS <= sizes[&pieces.root(point)];
            (is_small && self.would_lock(under.spacing)).then_some((point, (under.corner?, rim.contains(&point))))
        };
        let cells = BTreeMap::from_iter(self.multipliers.keys().copied().filter_map(cell));
        // The two sides of a narrow strip stay apart, and pass its twist.
        for (&[a, b], _) in edges().filter(|(ends, faces)| **faces < 2 || !rim.contains(&ends[0])) {
            if cells.contains_key(&a) && cells.get(&a) == cells.get(&b) {
                groups.join(a, b);
            }
        }
        let is_held = |point: usize| {
            let carrying = self.under(&[point]).into_iter().flat_map(|under| under.weights);
            self.own.is_held(&[(point, 1.0)])
                && self.master.is_held(&Vec::from_iter(carrying.filter(|term| term.1.abs() > 1e-9)))
        };
        let roots = BTreeMap::from_iter(self.multipliers.keys().map(|&point| (point, groups.root(point))));
        let held = BTreeSet::from_iter(roots.iter().filter(|(point, _)| is_held(**point)).map(|(_, &root)| root));
        let mut waiting = held.clone();
        for [a, b] in edges().flat_map(|(&[a, b], _)| [[a, b], [b, a]]).map(|ends| ends.map(|end| roots[&end])) {
            if !held.contains(&b) && waiting.remove(&a) {
                groups.join(a, b);
            }
        }
        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        self.multipliers.keys().for_each(|&point| members.entry(groups.root(point)).or_default().push(point));
        members.into_values().collect()
    }

    /// Each group of nodes with its constraints. One whose footprint is too narrow for its moment is left out.
    pub fn constraints(&self) -> Vec<(Vec<usize>, Vec<Means>)> {
        self.groups().into_iter().filter_map(|group| self.of_group(&group).map(|means| (group, means))).collect()
    }

    fn of_group(&self, group: &[usize]) -> Option<Vec<Means>> {
        let multipliers = || group.iter().map(|point| &self.multipliers[point]);
        let samples =
            multipliers().flat_map(|multiplier| &multiplier.samples).map(|&(at, share)| (&self.samples[at], share));
        let area: f64 = samples.clone().map(|(sample, share)| sample.area * share).sum();
        let samples = Vec::from_iter(samples.map(|(sample, share)| (sample, sample.area * share / area)));
        let centre: Vec3 = samples.iter().map(|(sample, weight)| sample.across[1] * *weight).sum();
        let second = |offset: &dyn Fn(&Sample) -> Vec3| -> Mat3 {
            samples.iter().map(|(sample, weight)| offset(sample) * offset(sample).transpose() * *weight).sum()
        };
        let (section, mut spread) =
            (second(&|sample| sample.across[0]), second(&|sample| sample.across[1] - centre).symmetric_eigen());
        // The gradients of the linear weights: along the principal axes, and one over the deviation.
        let mut slopes = vec![Vec3::zeros()];
        for _ in 0..multipliers().filter_map(|multiplier| multiplier.moments).min()? {
            let (at, variance) = spread.eigenvalues.argmax();
            let axis = spread.eigenvectors.column(at);
            (variance > LEAST_SPREAD * axis.dot(&(section * axis)).max((LEAST_SPREAD * self.radius).powi(2)))
                .then_some(())?;
            slopes.push(axis / variance.sqrt());
            spread.eigenvalues[at] = 0.0;
        }
        // A footprint that is narrower than a shell's elements passes its moment to their directors, by an arm.
        let on_shell = self.master.body.def.structure().is_some_and(|master| !master.is_beam());
        let spacing = self.under(&group[..1]).filter(|_| on_shell).map_or(0.0, |under| under.spacing);
        let means = |slope: Vec3| {
            let is_narrow = (spacing * slope.norm()).powi(2) > 12.0;
            let of_side = |side: usize| {
                let slope = if is_narrow && side == 1 { Vec3::zeros() } else { slope };
                let terms = samples.iter().flat_map(|(sample, weight)| {
                    let weight = weight * (1.0 + slope.dot(&(sample.across[1] - centre)));
                    sample.weights[side].iter().map(move |&(node, share)| (node, share * weight))
                });
                merged(&mut Vec::from_iter(terms))
            };
            Means([0, 1].map(of_side))
        };
        Some(slopes.into_iter().map(means).collect())
    }
}
