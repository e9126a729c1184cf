//! Section forces and surface stresses, in the body's axes, and the solid cells that show them.

use super::build::SMOOTH;
use super::section::Profile;
use super::shell::LAYERS;
use super::state::{flows_of, part, resultants};
use super::{Location, Members, Structure};
use crate::{Deformations, Mat3, Vec3};
use flexcone_material::von_mises;
use flexcone_mesh::{Cells, HEX8, WEDGE6};
use nalgebra::{Matrix2, SVector};
use std::collections::{BTreeMap, BTreeSet};

/// The sides with which a circle is drawn: for up to so many elements, and for more. The last finds its largest stress.
const SECTORS: [usize; 3] = [12, 4, 120];
const MANY: usize = 2000;

#[derive(Clone, Copy, Debug)]
pub enum Resultant {
    /// On the section from what lies further along the beam. The axes are its width, its height and its normal.
    Beam { force: Vec3, moment: Vec3, axes: Mat3 },
    /// For each unit of length at rest. A positive moment stretches the side that the normal points to.
    Shell { force: Mat3, moment: Mat3, shear: Vec3 },
}

#[derive(Clone, Copy, Debug)]
pub struct SectionForces {
    pub resultant: Resultant,
    /// At a point of the surface, or for a whole section at the most stressed one.
    pub stress: Mat3,
    pub plastic_strain: f64,
}

/// A corner of the cells that are drawn.
#[derive(Clone, Debug)]
pub struct Station {
    /// On the nodes.
    pub weights: Vec<(usize, f64)>,
    pub values: SectionForces,
}

#[derive(Debug, Default)]
pub struct Drawing {
    pub stations: Vec<Station>,
    pub cells: Cells,
    /// The element of each cell.
    pub elements: Vec<usize>,
}

/// A point of a shell, one of its directors, and the weights of the elements in the values there.
type Place = (usize, Vec3, Vec<(usize, f64)>);

#[derive(Debug)]
pub(super) struct Samples {
    places: Vec<Place>,
    /// For each corner of each element: its place, and whether its normal is that way round.
    corners: Vec<Vec<(usize, bool)>>,
}

/// The means over an element of a shell, or their values at a place. The pairs are of the bottom and the top.
#[derive(Clone, Copy, Default)]
struct Means {
    force: Mat3,
    moment: Mat3,
    shear: Vec3,
    stresses: [Mat3; 2],
    plastic_strains: [f64; 2],
}

impl Means {
    /// Adds another, which is turned over unless it is `upright`.
    fn plus(mut self, other: &Self, weight: f64, upright: bool) -> Self {
        let (signed, flip) = (if upright { weight } else { -weight }, usize::from(!upright));
        (self.force, self.moment) = (self.force + other.force * weight, self.moment + other.moment * signed);
        self.shear += other.shear * signed;
        for side in 0..2 {
            self.stresses[side] += other.stresses[side ^ flip] * weight;
            self.plastic_strains[side] += other.plastic_strains[side ^ flip] * weight;
        }
        self
    }

    fn on_side(&self, side: usize) -> SectionForces {
        let resultant = Resultant::Shell { force: self.force, moment: self.moment, shear: self.shear };
        SectionForces { resultant, stress: self.stresses[side], plastic_strain: self.plastic_strains[side].max(0.0) }
    }

    fn on_worse_side(&self) -> SectionForces {
        self.on_side(usize::from(von_mises(&self.stresses[1]) >= von_mises(&self.stresses[0])))
    }
}

impl Structure {
    /// At this `share` of the way along an element. The values are those that balance its nodes.
    fn in_beam(&self, state: &Deformations, element: usize, share: f64) -> [Mat3; 2] {
        let (Members::Beams(members, ..), state) = (&self.members, resultants(state)) else {
            return Default::default();
        };
        let (member, pose) = (&members[element], state.pose(element));
        let (gradient, q) = (member.gradient([pose; 2], 1.0, &part(&state.stresses, element)), pose.0);
        let [first, last] = [1, 3].map(|at| q[at].cross(&gradient[at]) + q[at + 1].cross(&gradient[at + 1]));
        let (force, moment) = (gradient[0] / member.formulation.length, last * share - first * (1.0 - share));
        let [width, height] = [1, 2].map(|at| q[at].lerp(&q[at + 2], share));
        let normal = width.cross(&height).try_normalize(0.0).unwrap_or(q[0]);
        let height = normal.cross(&width).try_normalize(0.0).unwrap_or(q[2]);
        [
            Mat3::from_columns(&[force, moment, Vec3::zeros()]),
            Mat3::from_columns(&[height.cross(&normal), height, normal]),
        ]
    }

    /// At a point of the rim of a section, which has these loads and axes.
    fn on_rim(&self, [loads, axes]: &[Mat3; 2], at: [f64; 2]) -> SectionForces {
        let (force, moment): (Vec3, Vec3) = (loads.column(0).into(), loads.column(1).into());
        let traction = match &self.members {
            Members::Beams(_, properties, _) => {
                properties.section.traction(at, &axes.tr_mul(&force), &axes.tr_mul(&moment))
            }
            Members::Shells(..) => Vec3::zeros(),
        };
        let local = Mat3::new(0.0, 0.0, traction.x, 0.0, 0.0, traction.y, traction.x, traction.y, traction.z);
        SectionForces {
            resultant: Resultant::Beam { force, moment, axes: *axes },
            stress: axes * local * axes.transpose(),
            plastic_strain: 0.0,
        }
    }

    pub fn utilization(&self, state: &Deformations) -> f64 {
        let Some(law) = &self.law else { return 0.0 };
        let of_element = |element: usize| {
            let Means { stresses, plastic_strains, .. } = self.in_shell(state, element);
            let [below, above] =
                [0, 1].map(|side| von_mises(&stresses[side]) / law.hardening.at(plastic_strains[side]).0);
            below.max(above)
        };
        (0..self.cells.len()).map(of_element).fold(0.0, f64::max)
    }

    fn in_shell(&self, deformations: &Deformations, element: usize) -> Means {
        let (Members::Shells(members, thickness), state) = (&self.members, resultants(deformations)) else {
            return Means::default();
        };
        let (member, stress): (_, SVector<f64, 14>) = (&members[element], part(&state.stresses, element));
        let (own, [first, second, ..]) = (&member.formulation, *state.pose::<7, 18>(element).0);
        // The rotation of the polar decomposition.
        let normal = first.cross(&second).try_normalize(0.0).unwrap_or_default();
        let along = (first + second.cross(&normal)).try_normalize(0.0).unwrap_or_default();
        let axes = Mat3::from_columns(&[along, normal.cross(&along), normal]);
        let tensor = |scaled: Vec3| {
            let [a, b, c] = (scaled.component_mul(&own.scales) / (own.facet.area * thickness)).into();
            axes * Mat3::new(a + b, c, 0.0, c, a - b, 0.0, 0.0, 0.0, 0.0) * axes.transpose()
        };
        let [membrane, bending] = [0, 5].map(|at| tensor(stress.fixed_rows::<3>(at).into()));
        // A uniform tilt is shear alone.
        let conjugate = member.map.tr_mul(&stress);
        let shear: Vec3 =
            (0..4).map(|corner| Vec3::new(conjugate[6 + 2 * corner], conjugate[7 + 2 * corner], 0.0)).sum();
        let mut means = Means {
            force: membrane * *thickness,
            moment: bending * (thickness * thickness / 12_f64.sqrt()),
            shear: axes * shear / own.facet.area,
            stresses: [0, 4].map(|layer| membrane + bending * LAYERS[layer][0]),
            plastic_strains: [0.0; 2],
        };
        if let Some(law) = &self.law {
            let (flows, strain) =
                (flows_of(&deformations.flows, element, 4 * LAYERS.len()), part::<14>(&state.strains, element));
            let share = (own.points().len() as f64).recip();
            means.stresses = [Mat3::zeros(); 2];
            for ((point, flows), side) in
                own.points().zip(flows.chunks(LAYERS.len())).flat_map(|own| [(own, 0), (own, 1)])
            {
                let scaled = point * (strain.fixed_rows::<5>(0) + strain.fixed_rows::<5>(5) * LAYERS[4 * side][0]);
                let elastic = law.respond_in_plane(&scaled.component_div(&own.scales), &flows[4 * side], false).1;
                means.stresses[side] += tensor(elastic.component_mul(&own.scales)) * share;
                means.plastic_strains[side] += flows[4 * side].strain * share;
            }
        }
        means
    }

    /// A plane is fitted to the means of the elements around each place (Zienkiewicz and Zhu, 1992). At an edge or a
    /// fold it takes in the next ring too, so that it reaches out to there.
    fn samples(&self, nodes: &[Vec3]) -> &Samples {
        self.samples.get_or_init(|| {
            let mut samples = Samples {
                places: Vec::new(),
                corners: self.cells.iter().map(|cell| vec![(0, true); cell.len()]).collect(),
            };
            let Members::Shells(members, _) = &self.members else { return samples };
            for (point, around) in self.incidences.iter().enumerate() {
                let first = samples.places.len();
                for &element in around {
                    let corner = self.cells[element].iter().position(|&other| other == point).unwrap_or_default();
                    let normal = members[element].formulation.normals[corner];
                    let known =
                        (first..samples.places.len()).find(|&at| samples.places[at].1.dot(&normal).abs() > 1.0 - 1e-9);
                    let at = known.unwrap_or(samples.places.len());
                    if known.is_none() {
                        samples.places.push((point, normal, self.fit(nodes, point, &normal)));
                    }
                    samples.corners[element][corner] = (at, samples.places[at].1.dot(&normal) > 0.0);
                }
            }
            samples
        })
    }

    fn facet_normal(&self, element: usize) -> Vec3 {
        let Members::Shells(members, _) = &self.members else { return Vec3::zeros() };
        members[element].formulation.facet.axes.column(2).into()
    }

    /// The weights of the elements in the value at a point with this `normal`.
    fn fit(&self, nodes: &[Vec3], point: usize, normal: &Vec3) -> Vec<(usize, f64)> {
        let around = |point: usize| self.incidences[point].iter().copied();
        let aligned = |element: &usize| self.facet_normal(*element).dot(normal).abs() > SMOOTH * SMOOTH;
        let mut patch: BTreeSet<usize> = around(point).filter(aligned).collect();
        let mut spokes = BTreeMap::<usize, usize>::new();
        for cell in patch.iter().map(|&element| &self.cells[element]) {
            let at = cell.iter().position(|&other| other == point).unwrap_or_default();
            [1, cell.len() - 1].iter().for_each(|step| *spokes.entry(cell[(at + step) % cell.len()]).or_default() += 1);
        }
        if spokes.values().any(|&count| count == 1) {
            patch = patch
                .iter()
                .flat_map(|&element| &self.cells[element])
                .flat_map(|&other| around(other))
                .filter(aligned)
                .collect();
        }
        patch.extend(patch.is_empty().then(|| self.incidences[point][0]));
        let across = Vec3::ith(normal.iamin(), 1.0).cross(normal).normalize();
        let place = |&element: &usize| {
            let offset = self.cells[element].iter().map(|&other| nodes[other] - nodes[point]).sum::<Vec3>()
                / self.cells[element].len() as f64;
            nalgebra::Vector2::new(offset.dot(&across), offset.dot(&normal.cross(&across)))
        };
        let mean = patch.iter().map(place).sum::<nalgebra::Vector2<f64>>() / patch.len() as f64;
        let spread: Matrix2<f64> =
            patch.iter().map(place).map(|place| (place - mean) * (place - mean).transpose()).sum();
        // A single row of elements tells no slope across itself.
        let ridge = Matrix2::identity() * (1e-6 * (spread.trace() + mean.norm_squared()));
        let inverse = (spread + ridge).try_inverse().unwrap_or_default();
        let slope = inverse * spread * inverse * mean;
        patch
            .iter()
            .map(|element| (*element, (patch.len() as f64).recip() - slope.dot(&(place(element) - mean))))
            .collect()
    }

    fn at_place(&self, (_, normal, weights): &Place, of_element: impl Fn(usize) -> Means) -> Means {
        let add = |sum: Means, &(element, weight): &(usize, f64)| {
            sum.plus(&of_element(element), weight, self.facet_normal(element).dot(normal) > 0.0)
        };
        weights.iter().fold(Means::default(), add)
    }

    /// Those of the section at a place. `nodes` are at rest.
    pub fn section_forces(
        &self,
        nodes: &[Vec3],
        state: &Deformations,
        Location { element, shapes, .. }: &Location,
    ) -> SectionForces {
        if let Members::Beams(_, properties, _) = &self.members {
            let section = self.in_beam(state, *element, shapes[1]);
            let rim = properties.section.rim(SECTORS[2]).into_iter().map(|at| self.on_rim(&section, at));
            return rim.max_by(|a, b| von_mises(&a.stress).total_cmp(&von_mises(&b.stress))).expect("a rim has points");
        }
        let samples = self.samples(nodes);
        let add = |sum: Means, (&(at, upright), &shape): (&(usize, bool), &f64)| {
            sum.plus(&self.at_place(&samples.places[at], |element| self.in_shell(state, element)), shape, upright)
        };
        samples.corners[*element]
            .iter()
            .zip(shapes)
            .filter(|(_, shape)| **shape > 0.0)
            .fold(Means::default(), add)
            .on_worse_side()
    }

    /// The same at each point, in the first of its elements.
    pub fn at_points(&self, nodes: &[Vec3], state: &Deformations) -> Vec<SectionForces> {
        let at_point = |(point, around): (usize, &Vec<usize>)| {
            let shapes = self.cells[around[0]].iter().map(|&other| f64::from(other == point)).collect();
            self.section_forces(
                nodes,
                state,
                &Location { element: around[0], shapes, weights: Vec::new(), distance: 0.0, size: 0.0 },
            )
        };
        self.incidences.iter().enumerate().map(at_point).collect()
    }

    /// Wedges and hexahedra of its true thickness. `nodes` are at rest.
    pub fn drawing(&self, nodes: &[Vec3], state: &Deformations) -> Drawing {
        let mut drawing = Drawing::default();
        let weights = |point: usize, offset: Vec3| {
            [(point, 1.0)].into_iter().chain(self.triads[point].combination(&offset, self.size).0).collect()
        };
        let Members::Beams(members, properties, _) = &self.members else {
            let (samples, means) = (
                self.samples(nodes),
                Vec::from_iter((0..self.cells.len()).map(|element| self.in_shell(state, element))),
            );
            let stretches = self.thickness_stretches(state);
            for place in &samples.places {
                let values = self.at_place(place, |element| means[element]);
                let half = self.size * stretches.get(place.0).unwrap_or(&1.0);
                let station = |side: usize| Station {
                    weights: weights(place.0, place.1 * ([-1.0, 1.0][side] * half)),
                    values: values.on_side(side),
                };
                drawing.stations.extend([0, 1].map(station));
            }
            for (element, corners) in samples.corners.iter().enumerate() {
                let layer =
                    |side: usize| corners.iter().map(move |&(at, upright)| 2 * at + (side ^ usize::from(!upright)));
                drawing
                    .cells
                    .push(if corners.len() == 3 { &WEDGE6 } else { &HEX8 }, &Vec::from_iter(layer(0).chain(layer(1))));
                drawing.elements.push(element);
            }
            return drawing;
        };
        let rim = properties.section.rim(SECTORS[usize::from(members.len() > MANY)]);
        let (count, hollow) = (
            rim.len(),
            if let Profile::Round { outer, inner } = properties.section.profile { inner / outer } else { 0.0 },
        );
        let within =
            if hollow > 0.0 { rim.iter().map(|at| at.map(|part| part * hollow)).collect() } else { vec![[0.0; 2]] };
        for (element, member) in members.iter().enumerate() {
            let (first, ring) = (drawing.stations.len(), count + within.len());
            for (end, [width, height]) in member.formulation.axes.into_iter().enumerate() {
                let (point, section) = (self.cells[element][end], self.in_beam(state, element, end as f64));
                let station = |&at: &[f64; 2]| Station {
                    weights: weights(point, width * at[0] + height * at[1]),
                    values: self.on_rim(&section, at),
                };
                drawing.stations.extend(rim.iter().chain(&within).map(station));
            }
            for (from, to) in (0..count).map(|from| (from, (from + 1) % count)) {
                let base = if hollow > 0.0 { vec![from, to, count + to, count + from] } else { vec![from, to, count] };
                let corners = Vec::from_iter(
                    [first, first + ring].iter().flat_map(|first| base.iter().map(move |at| first + at)),
                );
                drawing.cells.push(if hollow > 0.0 { &HEX8 } else { &WEDGE6 }, &corners);
                drawing.elements.push(element);
            }
        }
        drawing
    }
}
