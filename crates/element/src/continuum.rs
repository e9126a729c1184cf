//! A meshed body at rest: its elements, materials and mass, and the pattern of its matrices.
//!
//! Each node gathers from its elements in a fixed order, so the sums run in parallel and keep their bits.

use crate::domains::{Domains, PROJECTIONS, is_by_node, projection};
use crate::element::Elements;
use crate::initial::Initial;
use crate::modes::Modes;
use crate::{Deformations, Internal, Mat3, Shank, Vec3};
use flexcone_material::{Bulk, Constitution, Material, Model, Pointwise, von_mises};
use flexcone_mesh::Mesh;
use rayon::prelude::*;

/// The fewest points or nodes that are worth a task of their own, and the fewest elements or domains.
pub(crate) const GRAIN: usize = 512;
const COARSE_GRAIN: usize = 32;

/// What one node's rows of the matrices hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeRow {
    /// The nodes that share an element or a domain with it, itself included, in rising order.
    pub neighbours: Vec<usize>,
    /// The consistent mass between it and each neighbour.
    pub masses: Vec<f64>,
    /// Each element that holds it, and its place among that element's nodes.
    pub incidences: Vec<(usize, usize)>,
    /// For each of those in turn, where its nodes stand among the neighbours.
    pub slots: Vec<u32>,
}

#[derive(Debug)]
pub struct Continuum {
    pub(crate) elements: Elements,
    pub(crate) rows: Vec<NodeRow>,
    /// For each material in turn, one for each projection; and the place of each element's among them.
    constitutions: Vec<Constitution>,
    choices: Vec<usize>,
    /// The material of each element.
    pub(crate) assignment: Vec<usize>,
    pub(crate) domains: Domains,
    /// Those of each element; empty if none has any.
    modes: Vec<Option<Modes>>,
    pub(crate) shanks: Vec<Shank>,
}

impl Continuum {
    /// `assignment` gives each element one of the `materials`. No element may be degenerate.
    pub fn new(mesh: &Mesh, materials: Vec<Material>, assignment: Vec<usize>) -> Self {
        let all = |material: &Material| PROJECTIONS.map(|by| material.constitution(by));
        let constitutions: Vec<Constitution> = materials.iter().flat_map(all).collect();
        let each = mesh.cells.iter().zip(&assignment);
        let choices: Vec<usize> =
            each.map(|((kind, _), material)| PROJECTIONS.len() * material + projection(kind)).collect();
        let domains = Domains::new(mesh, |element| constitutions[choices[element]].bulk.map(|_| assignment[element]));
        let mut rows = vec![NodeRow::default(); mesh.nodes.len()];
        for (element, nodes) in mesh.elements().enumerate() {
            nodes.iter().enumerate().for_each(|(place, &node)| rows[node].incidences.push((element, place)));
        }
        for (node, NodeRow { neighbours, masses, incidences, slots }) in rows.iter_mut().enumerate() {
            neighbours.extend(incidences.iter().flat_map(|&(element, _)| mesh.element(element)));
            incidences.shrink_to_fit();
            slots.reserve_exact(neighbours.len());
            neighbours.extend(domains.of_node(node).iter().flat_map(|&(domain, _)| &domains.list[domain].nodes));
            neighbours.sort_unstable();
            neighbours.dedup();
            neighbours.shrink_to_fit();
            masses.resize(neighbours.len(), 0.0);
        }
        let elements = Elements::new(mesh, |element, products| {
            let (density, mut products) = (materials[assignment[element]].density, products.iter());
            for &node in mesh.element(element) {
                let NodeRow { neighbours, masses, slots, .. } = &mut rows[node];
                for (&other, product) in mesh.element(element).iter().zip(&mut products) {
                    let slot = neighbours.partition_point(|&neighbour| neighbour < other);
                    masses[slot] += density * product;
                    slots.push(slot as u32);
                }
            }
        });
        let condensed = |element: usize| {
            Modes::new(&elements, element, constitutions[PROJECTIONS.len() * assignment[element]].lame)
        };
        let mut modes: Vec<_> = (0..elements.count()).map(condensed).collect();
        if modes.iter().all(Option::is_none) {
            modes = Vec::new();
        }
        Self { elements, rows, constitutions, choices, assignment, domains, modes, shanks: Vec::new() }
    }

    /// Makes a bolt of these `elements`, in rising order, along whose `axis` the `ramp` of the nodes goes from 0 to 1.
    /// It may share none with another.
    pub fn add_shank(&mut self, axis: Vec3, elements: &[usize], ramp: Vec<f64>) {
        self.shanks.push(Shank::new(&self.elements, axis, elements, ramp));
    }

    pub fn shanks(&self) -> &[Shank] {
        &self.shanks
    }

    /// Young's modulus times the area of a bolt.
    pub fn axial_stiffness(&self, shank: &Shank) -> f64 {
        let term = |&(point, gradient): &(usize, Vec3)| {
            let lame = self.constitution(point).material.lame;
            3.0 * lame.mu * lame.bulk() / (lame.lambda + lame.mu)
                * self.elements.volumes[point]
                * gradient.dot(&shank.axis)
        };
        shank.points.iter().map(term).sum()
    }

    /// Whether any of its materials is.
    pub fn is_plastic(&self) -> bool {
        self.constitutions.iter().any(|constitution| matches!(constitution.material.model, Model::Plastic(_)))
    }

    /// The largest ratio of the von Mises stress to the yield stress.
    pub fn utilization(&self, state: &Deformations) -> f64 {
        let of_point = |point: usize| {
            let Pointwise::Plastic(law) = &self.constitution(point).law else { return 0.0 };
            von_mises(&law.lame.stress(&state.yieldings[point].elastic)) / law.hardening.at(state.flows[point].strain).0
        };
        (0..state.yieldings.len()).map(of_point).fold(0.0, f64::max)
    }

    /// Whether any of its materials is meant for large elastic strains.
    pub fn is_hyperelastic(&self) -> bool {
        let mut models = self.constitutions.iter().map(|constitution| &constitution.material.model);
        models.any(|model| matches!(model, Model::NeoHookean | Model::Polynomial(_)))
    }

    /// Whether the lists of these internal variables are as long as its own.
    pub fn fits(&self, internal: &Internal) -> bool {
        [&internal.flows, &internal.earlier].iter().all(|flows| [0, self.elements.volumes.len()].contains(&flows.len()))
            && [0, self.shanks.len()].contains(&internal.shortenings.len())
    }

    /// The columns of a node's block row, in rising order.
    pub fn neighbours(&self, node: usize) -> &[usize] {
        &self.rows[node].neighbours
    }

    /// The material of each element.
    pub fn assignment(&self) -> &[usize] {
        &self.assignment
    }

    /// The materials of the elements around a node, with repeats.
    pub fn materials_at(&self, node: usize) -> impl Iterator<Item = usize> {
        self.rows[node].incidences.iter().map(|&(element, _)| self.assignment[element])
    }

    /// The row sums of M. They are negative at the corners of quadratic elements, though M itself is positive.
    pub fn nodal_masses(&self) -> Vec<f64> {
        self.rows.iter().map(|row| row.masses.iter().sum()).collect()
    }

    /// M v
    pub fn mass_times(&self, v: &[Vec3]) -> Vec<Vec3> {
        self.by_node(|row| row.neighbours.iter().zip(&row.masses).map(|(&node, &mass)| v[node] * mass).sum())
    }

    /// The energy of a uniform strain of one, for judging time scales and what is rounding error.
    pub fn energy_of_unit_strain(&self) -> f64 {
        let lame = |point: usize| self.constitution(point).material.lame;
        self.integral(|point| 0.5 * (lame(point).lambda + 2.0 * lame(point).mu))
    }

    /// One over the height of an element: the root of the mean square of the shape gradients.
    pub fn steepness(&self) -> f64 {
        let squares = |point| self.elements.gradients(point).iter().map(Vec3::norm_squared).sum::<f64>();
        let width = self.elements.cells.connectivity().len() as f64 / self.elements.count() as f64;
        (self.integral(squares) / self.volume() / width).sqrt()
    }

    /// The largest of the materials' β.
    pub fn most_damping(&self) -> f64 {
        self.constitutions.iter().map(|constitution| constitution.material.damping).fold(0.0, f64::max)
    }

    pub fn volume(&self) -> f64 {
        self.integral(|_| 1.0)
    }

    #[inline]
    pub(crate) fn constitution(&self, point: usize) -> &Constitution {
        &self.constitutions[self.choices[self.elements.element_of(point)]]
    }

    /// `None` where the mesh is free of stress.
    #[inline]
    pub(crate) fn initial(&self, point: usize, internal: &Internal) -> Option<Initial> {
        if internal.temperature == 0.0 && internal.shortenings.is_empty() {
            return None;
        }
        let mut bolts = self.shanks.iter().zip(&internal.shortenings);
        let shortening = bolts.find_map(|(shank, &by)| Some(shank.axis * by * shank.gradient(point)?.transpose()));
        let thermal = self.constitution(point).material.expansion * internal.temperature;
        (thermal != 0.0 || shortening.is_some()).then(|| Initial::new(thermal, shortening.unwrap_or(Mat3::zeros())))
    }

    /// That of a point when it is free of stress.
    #[inline]
    pub(crate) fn volume_at(&self, point: usize, internal: &Internal) -> f64 {
        self.elements.volumes[point] * self.initial(point, internal).map_or(1.0, |initial| initial.volume)
    }

    /// A point's share in the domain that has this `place` among those of its element.
    pub(crate) fn share(&self, point: usize, place: usize) -> f64 {
        let element = self.elements.element_of(point);
        self.domains.shares[self.elements.cells.kind(element)][point - self.elements.points_of(element).start][place]
    }

    /// Each with the point's share in it.
    pub(crate) fn domains_at(&self, point: usize) -> impl Iterator<Item = (usize, f64)> {
        let domains = self.domains.of_element(self.elements.element_of(point)).iter().enumerate();
        domains.map(move |(place, &domain)| (domain, self.share(point, place)))
    }

    /// Each with its share in the domain.
    pub(crate) fn points_in(&self, domain: usize) -> impl Iterator<Item = (usize, f64)> {
        self.domains.list[domain].members.iter().flat_map(move |&(element, place)| {
            self.elements.points_of(element).map(move |point| (point, self.share(point, place)))
        })
    }

    /// All points of a domain have the constitution of this one.
    pub(crate) fn first_point(&self, domain: usize) -> usize {
        self.elements.points_of(self.domains.list[domain].members[0].0).start
    }

    pub(crate) fn bulk(&self, domain: usize) -> Bulk {
        self.constitution(self.first_point(domain)).bulk.expect("only such a material has domains")
    }

    /// Whether the stresses of a domain's points depend on its mean.
    pub(crate) fn couples(&self, domain: usize) -> bool {
        let kind = self.elements.cells.kind(self.domains.list[domain].members[0].0);
        !is_by_node(kind) && matches!(self.constitution(self.first_point(domain)).law, Pointwise::Plastic(_))
    }

    pub(crate) fn by_domain<T: Send>(&self, value: impl Fn(usize, Bulk) -> T + Sync + Send) -> Vec<T> {
        let domains = (0..self.domains.list.len()).into_par_iter().with_min_len(COARSE_GRAIN);
        domains.map(|domain| value(domain, self.bulk(domain))).collect()
    }

    /// One for each element, which is the default if it has no modes; or none if no element has any.
    pub(crate) fn by_modes<T: Send + Default>(&self, value: impl Fn(usize, &Modes) -> T + Sync + Send) -> Vec<T> {
        let each = self.modes.par_iter().enumerate().with_min_len(COARSE_GRAIN);
        each.map(|(element, modes)| modes.as_ref().map_or_else(T::default, |modes| value(element, modes))).collect()
    }

    pub(crate) fn integral(&self, value: impl Fn(usize) -> f64) -> f64 {
        self.elements.volumes.iter().enumerate().map(|(point, volume)| volume * value(point)).sum()
    }

    pub(crate) fn by_point<T: Send>(&self, value: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
        (0..self.elements.volumes.len()).into_par_iter().with_min_len(GRAIN).map(value).collect()
    }

    pub(crate) fn by_node<T: Send>(&self, value: impl Fn(&NodeRow) -> T + Sync + Send) -> Vec<T> {
        self.rows.par_iter().with_min_len(GRAIN).map(value).collect()
    }
}
