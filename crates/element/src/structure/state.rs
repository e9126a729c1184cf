//! From displacements to the strains and the stresses of a beam or a shell.

use super::member::{Formulation, Member, Pose};
use super::shell::LAYERS;
use super::{GRAIN, Members, Structure, each};
use crate::resultants::Resultants;
use crate::{Deformations, Internal, Mat3, Vec3};
use flexcone_material::Flow;
use nalgebra::SVector;
use rayon::prelude::*;
use std::sync::Arc;

pub(super) fn resultants(state: &Deformations) -> &Resultants {
    state.resultants.as_deref().expect("the state is that of a beam or a shell")
}

/// Works on each element, in parallel where that pays.
pub(super) fn by_element<M: Sync, T: Send>(members: &[M], work: impl Fn(usize, &M) -> T + Sync) -> Vec<T> {
    match members.len() < 2 * GRAIN {
        true => members.iter().enumerate().map(|(at, member)| work(at, member)).collect(),
        false => members.par_iter().enumerate().with_min_len(GRAIN).map(|(at, member)| work(at, member)).collect(),
    }
}

impl Resultants {
    #[inline]
    pub(super) fn pose<const V: usize, const G: usize>(&self, element: usize) -> Pose<'_, V, G> {
        Pose(&self.vectors.as_chunks().0[element], &self.invariants.as_chunks().0[element])
    }
}

/// An element's part of a list.
#[inline]
pub(super) fn part<const E: usize>(list: &[f64], element: usize) -> SVector<f64, E> {
    list.as_chunks().0[element].into()
}

/// An element's part of a list of flows, which is empty for none.
pub(super) fn flows_of(flows: &[Flow], element: usize, count: usize) -> Vec<Flow> {
    flows.get(element * count..(element + 1) * count).map_or_else(|| vec![Flow::default(); count], Vec::from)
}

fn deform<F: Formulation<G, E>, const V: usize, const G: usize, const E: usize>(
    members: &[Member<F, V, G, E>],
    displacements: &[Vec3],
) -> Resultants {
    let each = by_element(members, |_, member| member.deform(displacements));
    let mut state = Resultants::default();
    state.vectors.reserve_exact(V * each.len());
    state.invariants.reserve_exact(G * each.len());
    state.strains.reserve_exact(E * each.len());
    for (vectors, invariants, strains) in &each {
        state.vectors.extend_from_slice(vectors);
        state.invariants.extend_from_slice(invariants);
        state.strains.extend_from_slice(strains.as_slice());
    }
    state
}

fn strain_changes<F: Formulation<G, E>, const V: usize, const G: usize, const E: usize>(
    members: &[Member<F, V, G, E>],
    state: &Resultants,
    change: &[Vec3],
) -> Vec<f64> {
    by_element(members, |at, member| member.strain_change(state.pose(at), change).data.0[0]).into_flattened()
}

impl Structure {
    pub fn deformations_from(&self, internal: &Internal, displacements: &[Vec3]) -> Deformations {
        let mut state = each!(self, members => deform(members, displacements));
        let of_triad = |triad: &super::Triad| {
            let change = triad.gather(displacements, self.size);
            (triad.rest + change, triad.distortion(&(triad.rest + change / 2.0), &change))
        };
        (state.directors, state.distortions) = self.triads.iter().map(of_triad).unzip();
        self.completed(state, internal)
    }

    /// Adds what follows from the strains.
    fn completed(&self, mut state: Resultants, internal: &Internal) -> Deformations {
        let mut all = Vec::new();
        if let (Members::Shells(members, _), Some(law)) = (&self.members, &self.law) {
            let each = by_element(members, |at, member| {
                let mut flows = flows_of(&internal.flows, at, self.flow_count() / members.len());
                let response = member.formulation.respond(law, &part(&state.strains, at), &mut flows, false);
                (response.stress, response.energy, flows)
            });
            state.stresses = each.iter().flat_map(|own| own.0.data.0[0]).collect();
            let residual = each.iter().map(|own| own.1 - own.0.norm_squared() / 2.0);
            state.energy = state.resultant_energy() + residual.sum::<f64>();
            all = each.into_iter().flat_map(|own| own.2).collect();
        } else {
            state.stresses.clone_from(&state.strains);
            state.energy = state.resultant_energy();
        }
        Deformations {
            resultants: Some(Arc::new(state)),
            flows: all.into(),
            internal: internal.clone(),
            ..Default::default()
        }
    }

    /// Gives `reached` the strains that a linearization at `from` predicts after the displacements `change`. A tangent
    /// with those stresses converges however slender the elements are (Magisano, Leonetti and Garcea, 2017).
    pub fn with_linear_strains(&self, reached: &Deformations, from: &Deformations, change: &[Vec3]) -> Deformations {
        let (last, first) = (resultants(reached), resultants(from));
        let mut strains = each!(self, members => strain_changes(members, first, change));
        strains.iter_mut().zip(&first.strains).for_each(|(sum, strain)| *sum += strain);
        let distortion = |(at, triad): (usize, &super::Triad)| {
            first.distortions[at] + triad.distortion(&first.directors[at], &triad.gather(change, self.size))
        };
        let distortions = self.triads.iter().enumerate().map(distortion).collect();
        let (vectors, invariants, directors) = (last.vectors.clone(), last.invariants.clone(), last.directors.clone());
        self.completed(
            Resultants { vectors, invariants, directors, strains, distortions, ..Default::default() },
            &reached.internal,
        )
    }

    /// `reached` with the stresses that the tangent at the `predicted` strains gives it. The false strains of a turn then
    /// cause no yield. `None` for an elastic body, in which those are its own.
    pub fn with_linear_stresses(&self, reached: &Deformations, predicted: &Deformations) -> Option<Deformations> {
        let (Members::Shells(members, _), Some(law)) = (&self.members, &self.law) else { return None };
        let (last, guess) = (resultants(reached), resultants(predicted));
        let stresses = by_element(members, |at, member| {
            let mut flows = flows_of(&reached.internal.flows, at, self.flow_count() / members.len());
            let response = member.formulation.respond(law, &part(&guess.strains, at), &mut flows, false);
            (response.stress + response.moduli * (part(&last.strains, at) - part(&guess.strains, at))).data.0[0]
        });
        let state = Resultants { stresses: stresses.into_flattened(), ..last.clone() };
        Some(Deformations { resultants: Some(Arc::new(state)), ..reached.clone() })
    }

    /// The same shape without its stresses.
    pub fn unstressed(&self, state: &Deformations) -> Deformations {
        let mut own = resultants(state).clone();
        own.strains.fill(0.0);
        own.distortions.fill(Mat3::zeros());
        self.completed(own, &Internal::default())
    }

    /// Positive if a small `change` of the displacements goes on, on the whole, with the flow that led to `state`.
    pub fn flow_along(&self, state: &Deformations, change: &[Vec3]) -> f64 {
        let (own, count) = (resultants(state), self.flow_count() / self.cells.len());
        let changes = each!(self, members => strain_changes(members, own, change));
        let width = changes.len() / self.cells.len();
        let each = changes.chunks(width).zip(own.stresses.chunks(width)).enumerate().map(|(at, (change, stress))| {
            let flow: f64 = (at * count..(at + 1) * count).map(|point| state.recent_flow(point)).sum();
            flow * change.iter().zip(stress).map(|(a, b)| a * b).sum::<f64>()
        });
        each.sum()
    }

    /// The stretch of a shell's thickness by its flow, at each point. It is empty for an elastic one.
    pub fn thickness_stretches(&self, state: &Deformations) -> Vec<f64> {
        let of_element = |(flows, cell): (&[Flow], &Vec<usize>)| {
            let points = if cell.len() == 3 { 1 } else { 4 };
            let layers = flows[..points * LAYERS.len()].iter().zip(LAYERS.iter().cycle());
            layers.map(|(flow, [_, weight])| flow.thickness_strain() * weight).sum::<f64>() / points as f64
        };
        let strains = Vec::from_iter(state.flows.chunks(4 * LAYERS.len()).zip(&self.cells).map(of_element));
        let at_point = |around: &Vec<usize>| {
            let sum = |of: &dyn Fn(usize) -> f64| around.iter().map(|&at| self.measures[at] * of(at)).sum::<f64>();
            (sum(&|element| strains[element]) / sum(&|_| 1.0)).exp()
        };
        self.incidences.iter().filter(|_| !strains.is_empty()).map(at_point).collect()
    }

    /// Its parts turn freely in its axes, so F − I is never taken to be small.
    pub fn distortion(&self, _: &Deformations) -> f64 {
        1.0
    }

    /// The elements of a shell whose directors all point against their normal.
    pub fn inverted(&self, state: &Deformations) -> Vec<usize> {
        let invariants = resultants(state).invariants.as_chunks::<18>().0;
        let is_inverted = |&at: &usize| invariants[at][8..].iter().step_by(3).all(|&along| along <= 0.0);
        (0..if self.is_beam() { 0 } else { self.cells.len() }).filter(is_inverted).collect()
    }

    pub fn energy(&self, state: &Deformations) -> f64 {
        resultants(state).energy
    }

    /// The most by which a `change` of the displacements turns or stretches any element or director.
    pub fn largest_turn(&self, change: &[Vec3]) -> f64 {
        let most = |most: f64, vector: Vec3| most.max(vector.norm_squared());
        each!(self, members => members.iter().flat_map(|member| member.gather(change)).fold(0.0, most)).sqrt()
    }
}
