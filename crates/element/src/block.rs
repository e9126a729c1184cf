//! The elements of one body, of whichever kind: their mass, forces, tangent and state, over its nodes.

use crate::structure::Structure;
use crate::{Blend, Continuum, Deformations, Internal, Mat3, Step, Tangent, Vec3};

/// Its methods are those of [`Continuum`].
#[derive(Debug)]
pub enum ElementBlock {
    Continuum(Box<Continuum>),
    Structure(Box<Structure>),
}

macro_rules! delegate {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline]
        pub fn $name(&self, $($argument: $type),*) $(-> $result)? {
            match self {
                Self::Continuum(continuum) => continuum.$name($($argument),*),
                Self::Structure(structure) => structure.$name($($argument),*),
            }
        }
    )*};
}

impl ElementBlock {
    pub fn is_hyperelastic(&self) -> bool {
        matches!(self, Self::Continuum(continuum) if continuum.is_hyperelastic())
    }

    delegate! {
        neighbours(node: usize) -> &[usize];
        nodal_masses() -> Vec<f64>;
        mass_times(v: &[Vec3]) -> Vec<Vec3>;
        volume() -> f64;
        energy_of_unit_strain() -> f64;
        steepness() -> f64;
        most_damping() -> f64;
        is_plastic() -> bool;
        utilization(state: &Deformations) -> f64;
        fits(internal: &Internal) -> bool;
        deformations_from(internal: &Internal, displacements: &[Vec3]) -> Deformations;
        with_linear_strains(reached: &Deformations, from: &Deformations, change: &[Vec3]) -> Deformations;
        unstressed(state: &Deformations) -> Deformations;
        flow_along(state: &Deformations, change: &[Vec3]) -> f64;
        distortion(state: &Deformations) -> f64;
        inverted(state: &Deformations) -> Vec<usize>;
        energy(state: &Deformations) -> f64;
        strain_changes(states: [&Deformations; 2]) -> Vec<Mat3>;
        strain_product(a: &[Mat3], b: &[Mat3]) -> f64;
        viscous_product(changes: &[Mat3]) -> f64;
        step_forces(states: [&Deformations; 2], blend: Blend, expected: &[Mat3]) -> Vec<Vec3>;
        add_tangent(states: [&Deformations; 2], factors: Tangent, rows: &mut [&mut [Mat3]]);
        add_initial_stress(state: &Deformations, rows: &mut [&mut [Mat3]]);
    }

    pub fn continuum(&self) -> Option<&Continuum> {
        if let Self::Continuum(continuum) = self { Some(continuum) } else { None }
    }

    pub fn structure(&self) -> Option<&Structure> {
        if let Self::Structure(structure) = self { Some(structure) } else { None }
    }

    /// That of heat and of preloads, over a step.
    pub fn initial_work(&self, states: [&Deformations; 2], blend: Blend, expected: &[Mat3]) -> f64 {
        self.continuum().map_or(0.0, |continuum| Step { continuum, states, blend, expected }.initial_work())
    }

    /// That of the step's stress on the plastic strain.
    pub fn plastic_work(&self, states: [&Deformations; 2], blend: Blend, expected: &[Mat3]) -> f64 {
        match self {
            Self::Continuum(continuum) => Step { continuum, states, blend, expected }.plastic_work(),
            Self::Structure(structure) => structure.plastic_work(states, blend, expected),
        }
    }

    /// That of the yield stress.
    pub fn yield_work(&self, states: [&Deformations; 2], blend: Blend) -> f64 {
        match self {
            Self::Continuum(continuum) => Step { continuum, states, blend, expected: &[] }.yield_work(),
            Self::Structure(structure) => structure.yield_work(states),
        }
    }
}
