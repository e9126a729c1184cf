//! Beams and shells.
//!
//! The nodes of one are its points, and then the directors of each point. A director is a vector: it turns with the body,
//! and does not translate. All unknowns are then linear, and the mass is constant (Betsch and Steinmann, 2002).

mod beam;
mod build;
mod couple;
mod directors;
mod jet;
mod member;
mod outline;
mod places;
mod recovery;
mod section;
mod shell;
mod state;
mod step;

pub use beam::BeamProperties;
pub use build::{Chain, Flaw};
pub use couple::Couple;
pub use outline::Outline;
pub use places::Location;
pub use recovery::{Drawing, Resultant, SectionForces, Station};
pub use section::{Profile, Section};

use crate::{Internal, Mat3, Vec3};
use beam::Beam;
use directors::Triad;
use flexcone_material::{Material, Plasticity};
use shell::Shell;

/// The fewest elements that are worth a task of their own.
const GRAIN: usize = 64;

#[derive(Debug)]
enum Members {
    Beams(Vec<Beam>, BeamProperties, Vec<Chain>),
    /// With their thickness.
    Shells(Vec<Shell>, f64),
}

/// Evaluates the same code for either list of elements.
macro_rules! each {
    ($structure:expr, $members:ident => $code:expr) => {
        match &$structure.members {
            super::Members::Beams($members, ..) => $code,
            super::Members::Shells($members, _) => $code,
        }
    };
}
use each;

#[derive(Debug)]
pub struct Structure {
    members: Members,
    /// The points of each element, and the elements at each point.
    cells: Vec<Vec<usize>>,
    incidences: Vec<Vec<usize>>,
    /// One for each point.
    triads: Vec<Triad>,
    /// The length of a director: the radius of the section, or half the thickness.
    size: f64,
    /// For each node: those that share an element with it, in rising order, and its entries of M that are not zero.
    neighbours: Vec<Vec<usize>>,
    masses: Vec<Vec<(usize, f64)>>,
    material: Material,
    law: Option<Plasticity>,
    /// The lengths or the areas of the elements.
    measures: Vec<f64>,
    /// What a shell's nodal values are recovered from.
    samples: std::sync::OnceLock<recovery::Samples>,
}

impl Structure {
    /// The number of its points, which come first among its nodes.
    pub fn points(&self) -> usize {
        self.triads.len()
    }

    pub fn cells(&self) -> &[Vec<usize>] {
        &self.cells
    }

    /// The nodes that are the directors of a point.
    pub fn directors(&self, point: usize) -> std::ops::Range<usize> {
        self.triads[point].nodes.clone()
    }

    pub fn director_length(&self) -> f64 {
        self.size
    }

    pub fn is_beam(&self) -> bool {
        matches!(self.members, Members::Beams(..))
    }

    /// The normal of a beam's section at a point, or at a corner its mean direction, where the nodes are at `nodes`. A shell has none.
    pub fn tangent(&self, nodes: &[Vec3], point: usize) -> Option<Vec3> {
        let chord = |&element: &usize| nodes[self.cells[element][1]] - nodes[self.cells[element][0]];
        let along = match (&nodes[self.directors(point)], &self.incidences[point][..]) {
            ([width, height], _) => width.cross(height),
            (_, [before, after]) => chord(before) + chord(after),
            (_, branches) => chord(branches.first()?),
        };
        along.try_normalize(0.0).filter(|_| self.is_beam())
    }

    pub fn neighbours(&self, node: usize) -> &[usize] {
        &self.neighbours[node]
    }

    /// M times a unit translation, which moves no director.
    pub fn nodal_masses(&self) -> Vec<f64> {
        let sum = |(node, row): (usize, &Vec<(usize, f64)>)| {
            if node < self.points() { row.iter().map(|entry| entry.1).sum() } else { 0.0 }
        };
        self.masses.iter().enumerate().map(sum).collect()
    }

    pub fn mass_times(&self, v: &[Vec3]) -> Vec<Vec3> {
        self.masses.iter().map(|row| row.iter().map(|&(node, mass)| v[node] * mass).sum()).collect()
    }

    fn add_mass(&self, factor: f64, rows: &mut [&mut [Mat3]]) {
        for ((row, neighbours), masses) in rows.iter_mut().zip(&self.neighbours).zip(&self.masses) {
            for &(node, mass) in masses {
                row[neighbours.partition_point(|&other| other < node)] += Mat3::identity() * (factor * mass);
            }
        }
    }

    /// The volume for each unit of length or of area, and its least radius of gyration.
    fn section(&self) -> [f64; 2] {
        match &self.members {
            Members::Beams(_, BeamProperties { section, .. }, _) => {
                [section.area, (section.second_moments[0].min(section.second_moments[1]) / section.area).sqrt()]
            }
            Members::Shells(_, thickness) => [*thickness, thickness / 12_f64.sqrt()],
        }
    }

    pub fn volume(&self) -> f64 {
        self.section()[0] * self.measures.iter().sum::<f64>()
    }

    pub fn energy_of_unit_strain(&self) -> f64 {
        self.material.lame.young() * self.volume() / 2.0
    }

    /// The same for a distortion of its directors by one.
    pub fn energy_of_unit_distortion(&self) -> f64 {
        self.triads.iter().map(|triad| triad.stiffness).sum::<f64>() / 2.0
    }

    /// One over the size of an element.
    pub fn steepness(&self) -> f64 {
        let mean = self.measures.iter().sum::<f64>() / self.measures.len() as f64;
        if self.is_beam() { mean.recip() } else { mean.sqrt().recip() }
    }

    /// About the least with which it resists bending as a whole, if it spans this `extent`.
    pub fn bending_stiffness(&self, extent: f64) -> f64 {
        let span = if self.is_beam() { self.measures.iter().sum() } else { extent };
        2.0 * self.energy_of_unit_strain() * (self.section()[1] / (span * span)).powi(2)
    }

    pub fn most_damping(&self) -> f64 {
        self.material.damping
    }

    pub fn is_plastic(&self) -> bool {
        self.law.is_some()
    }

    /// The points at which it may yield.
    fn flow_count(&self) -> usize {
        if self.is_plastic() { self.cells.len() * 4 * shell::LAYERS.len() } else { 0 }
    }

    pub fn fits(&self, internal: &Internal) -> bool {
        [&internal.flows, &internal.earlier].iter().all(|flows| [0, self.flow_count()].contains(&flows.len()))
            && internal.shortenings.is_empty()
    }

    /// For each node, the lowest point that elements join it to.
    pub fn components(&self) -> Vec<usize> {
        let mut sets = flexcone_support::UnionFind::new(self.neighbours.len());
        self.neighbours
            .iter()
            .enumerate()
            .for_each(|(node, others)| others.iter().for_each(|&other| sets.join(node, other)));
        (0..self.neighbours.len()).map(|node| sets.root(node)).collect()
    }
}
