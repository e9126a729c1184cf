//! What the elements of beams and shells share.
//!
//! An element has `V` vectors q, which are linear in its nodes. Its `G` invariants g are their dot and triple products,
//! so no rigid motion changes them. Its `E` measures y(g) are stretches and angles, and its strains are linear in those.
//!
//! Over a step, the force is that of the mean stress through ∂y/∂g at the mean of g, and ∂g/∂q at the mean of q. It has
//! no torque about the mean shape, and at θ = ½ its work errs by the cube of the change of strain, however far the
//! element turns (Simo and Tarnow, 1994).

use super::jet::Jet;
use crate::{Mat3, Vec3};
use flexcone_material::{Flow, Plasticity};
use nalgebra::{SMatrix, SVector};
use std::ops::Range;

/// A part of an invariant.
#[derive(Clone, Copy)]
pub(super) enum Product {
    /// With a factor.
    Dot(f64, [usize; 2]),
    Triple([usize; 3]),
}

/// What plastic flow leaves of an element's strains.
pub(super) struct Response<const E: usize> {
    pub stress: SVector<f64, E>,
    pub moduli: SMatrix<f64, E, E>,
    pub energy: f64,
}

pub(super) trait Formulation<const G: usize, const E: usize>: Sync {
    /// The invariants that are the variables of each measure.
    const INPUTS: [[usize; 3]; E];
    /// The measures that are convex in their variables, so that tension on them stiffens.
    const CONVEX: Range<usize> = 0..0;
    /// The points at which it may yield.
    const POINTS: usize = 0;

    /// Each with the invariant that it adds to.
    fn products(&self, visit: impl FnMut(usize, Product));

    fn measures(&self, invariants: &[f64; G]) -> [Jet; E];

    /// Of the stresses that work on the invariants, the part whose geometric stiffness is positive.
    fn tensile(stresses: &[f64; G]) -> [f64; G];

    /// Takes its points from the `flows` to those at this `strain`.
    fn respond(&self, _: &Plasticity, strain: &SVector<f64, E>, _flows: &mut [Flow], _stiffened: bool) -> Response<E> {
        Response { stress: *strain, moduli: SMatrix::identity(), energy: strain.norm_squared() / 2.0 }
    }
}

#[derive(Debug)]
pub(super) struct Member<F, const V: usize, const G: usize, const E: usize> {
    pub formulation: F,
    /// In rising order, and for each pair of them the second's place among the first's neighbours.
    pub nodes: Vec<usize>,
    pub slots: Vec<u32>,
    /// Each adds a node, by its place, times a factor to a vector. They are in the order of the vectors.
    terms: Vec<(usize, usize, f64)>,
    /// The vectors and the invariants at rest.
    rest: [Vec3; V],
    invariants: [f64; G],
    /// The strains are `map` (y − `measures`) + `prestrain`.
    pub map: SMatrix<f64, E, E>,
    measures: SVector<f64, E>,
    prestrain: SVector<f64, E>,
}

/// The vectors and the invariants of an element in one state.
#[derive(Clone, Copy)]
pub(super) struct Pose<'a, const V: usize, const G: usize>(pub &'a [Vec3; V], pub &'a [f64; G]);

#[inline]
fn blend<const V: usize, const G: usize>([start, end]: [Pose<V, G>; 2], share: f64) -> ([Vec3; V], [f64; G]) {
    (
        std::array::from_fn(|at| start.0[at] + (end.0[at] - start.0[at]) * share),
        std::array::from_fn(|at| start.1[at] + (end.1[at] - start.1[at]) * share),
    )
}

impl<F: Formulation<G, E>, const V: usize, const G: usize, const E: usize> Member<F, V, G, E> {
    /// `vectors` gives the nodes of each with their factors. The invariants that are `strains` count from their values at rest.
    pub fn new(
        formulation: F,
        vectors: [Vec<(usize, f64)>; V],
        rest: [Vec3; V],
        strains: usize,
        (map, prestrain): (SMatrix<f64, E, E>, SVector<f64, E>),
    ) -> Self {
        let mut nodes = Vec::from_iter(vectors.iter().flatten().map(|term| term.0));
        nodes.sort_unstable();
        nodes.dedup();
        let place = |node: usize| nodes.partition_point(|&other| other < node);
        let each = vectors.iter().enumerate().flat_map(|(at, terms)| terms.iter().map(move |term| (at, term)));
        let terms =
            each.filter(|(_, term)| term.1 != 0.0).map(|(at, &(node, factor))| (at, place(node), factor)).collect();
        let mut invariants = [0.0; G];
        formulation.products(|at, product| {
            invariants[at] += match product {
                Product::Dot(factor, [a, b]) => factor * rest[a].dot(&rest[b]),
                Product::Triple([a, b, c]) => rest[a].dot(&rest[b].cross(&rest[c])),
            }
        });
        invariants[..strains].fill(0.0);
        let measures = formulation.measures(&invariants).map(|measure| measure.value).into();
        Self { formulation, nodes, slots: Vec::new(), terms, rest, invariants, map, measures, prestrain }
    }

    /// The change of the vectors for one of the nodes.
    #[inline]
    pub fn gather(&self, change: &[Vec3]) -> [Vec3; V] {
        let mut vectors = [Vec3::zeros(); V];
        self.terms.iter().for_each(|&(at, place, factor)| vectors[at] += change[self.nodes[place]] * factor);
        vectors
    }

    /// Subtracts the gradient of the energy by the vectors from the nodes' `forces`.
    #[inline]
    pub fn scatter(&self, gradient: &[Vec3; V], forces: &mut [Vec3]) {
        self.terms.iter().for_each(|&(at, place, factor)| forces[self.nodes[place]] -= gradient[at] * factor);
    }

    /// The vectors, the invariants and the strains. Working from the displacements keeps the digits of small strains.
    pub fn deform(&self, displacements: &[Vec3]) -> ([Vec3; V], [f64; G], SVector<f64, E>) {
        let (change, rest, mut invariants) = (self.gather(displacements), &self.rest, self.invariants);
        let now: [Vec3; V] = std::array::from_fn(|at| rest[at] + change[at]);
        self.formulation.products(|at, product| {
            invariants[at] += match product {
                Product::Dot(factor, [a, b]) => factor * (change[a].dot(&now[b]) + rest[a].dot(&change[b])),
                Product::Triple([a, b, c]) => {
                    let across = change[b].cross(&now[c]) + rest[b].cross(&change[c]);
                    change[a].dot(&now[b].cross(&now[c])) + rest[a].dot(&across)
                }
            }
        });
        let measures = SVector::from(self.formulation.measures(&invariants).map(|measure| measure.value));
        (now, invariants, self.map * (measures - self.measures) + self.prestrain)
    }

    /// Visits each derivative of an invariant by a vector.
    #[inline]
    fn slopes(&self, q: &[Vec3; V], mut visit: impl FnMut(usize, usize, Vec3)) {
        self.formulation.products(|at, product| match product {
            Product::Dot(factor, [a, b]) if a == b => visit(at, a, q[a] * (2.0 * factor)),
            Product::Dot(factor, [a, b]) => {
                visit(at, a, q[b] * factor);
                visit(at, b, q[a] * factor);
            }
            Product::Triple([a, b, c]) => {
                visit(at, a, q[b].cross(&q[c]));
                visit(at, b, q[c].cross(&q[a]));
                visit(at, c, q[a].cross(&q[b]));
            }
        });
    }

    /// The change of the strains for a small one of the nodes.
    pub fn strain_change(&self, Pose(q, g): Pose<V, G>, change: &[Vec3]) -> SVector<f64, E> {
        let (change, measures, mut rates) = (self.gather(change), self.formulation.measures(g), [0.0; G]);
        self.slopes(q, |at, vector, slope| rates[at] += slope.dot(&change[vector]));
        let rate = |at: usize| measures[at].gradient.dot(&Vec3::from(F::INPUTS[at].map(|input| rates[input])));
        self.map * SVector::<f64, E>::from_fn(|at, _| rate(at))
    }

    /// The stresses that work on the invariants, from those that work on the measures.
    #[inline]
    fn on_invariants(measures: &[Jet; E], conjugate: &SVector<f64, E>) -> [f64; G] {
        let mut stresses = [0.0; G];
        for (at, inputs) in F::INPUTS.iter().enumerate() {
            (0..3).for_each(|axis| stresses[inputs[axis]] += conjugate[at] * measures[at].gradient[axis]);
        }
        stresses
    }

    /// The gradient by the vectors over a step, with this weight of its end, under a mean `stress`.
    pub fn gradient(&self, poses: [Pose<V, G>; 2], implicit: f64, stress: &SVector<f64, E>) -> [Vec3; V] {
        let (q, g) = blend(poses, implicit);
        let stresses = Self::on_invariants(&self.formulation.measures(&g), &self.map.tr_mul(stress));
        let mut gradient = [Vec3::zeros(); V];
        self.slopes(&q, |at, vector, slope| gradient[vector] += slope * stresses[at]);
        gradient
    }

    /// ∂strain/∂g
    #[inline]
    fn jacobian(&self, measures: &[Jet; E]) -> SMatrix<f64, E, G> {
        let mut jacobian = SMatrix::<f64, E, G>::zeros();
        for (at, inputs) in F::INPUTS.iter().enumerate() {
            for (&input, &slope) in inputs.iter().zip(&measures[at].gradient).filter(|(_, slope)| **slope != 0.0) {
                (0..E).for_each(|row| jacobian.data.0[input][row] += self.map.data.0[at][row] * slope);
            }
        }
        jacobian
    }

    /// The derivative of `gradient` by the vectors at the end, where the stress changes by `weight` times the `moduli`,
    /// or else the identity, times the strain.
    pub fn tangent(
        &self,
        poses: [Pose<V, G>; 2],
        [implicit, weight]: [f64; 2],
        (stress, moduli): (&SVector<f64, E>, Option<&SMatrix<f64, E, E>>),
        tension_only: bool,
    ) -> [[Mat3; V]; V] {
        let ((q, g), Pose(last, invariants)) = (blend(poses, implicit), poses[1]);
        let (measures, conjugate) = (self.formulation.measures(&g), self.map.tr_mul(stress));
        let left = self.jacobian(&measures);
        let right = if g == *invariants { left } else { self.jacobian(&self.formulation.measures(invariants)) };
        let right = moduli.map_or(right, |moduli| moduli * right) * weight;
        // The derivative of the stresses on the invariants by those at the end, by columns.
        let mut inner: [[f64; G]; G] = std::array::from_fn(|column| {
            std::array::from_fn(|row| (0..E).map(|at| left.data.0[row][at] * right.data.0[column][at]).sum())
        });
        let counts = |at: usize| !tension_only || (F::CONVEX.contains(&at) && conjugate[at] > 0.0);
        for (at, inputs) in F::INPUTS.iter().enumerate().filter(|(at, _)| counts(*at)) {
            let hessian = measures[at].hessian * (implicit * conjugate[at]);
            (0..9).for_each(|entry| inner[inputs[entry / 3]][inputs[entry % 3]] += hessian[entry]);
        }
        let mut half = [[Vec3::zeros(); G]; V];
        self.slopes(last, |at, vector, slope| {
            half[vector].iter_mut().zip(&inner[at]).for_each(|(sum, factor)| *sum += slope * *factor)
        });
        let mut matrix = [[Mat3::zeros(); V]; V];
        self.slopes(&q, |at, vector, slope| {
            matrix[vector].iter_mut().zip(&half).for_each(|(sum, half)| *sum += slope * half[at].transpose())
        });
        let stresses = Self::on_invariants(&measures, &conjugate);
        let stresses = if tension_only { F::tensile(&stresses) } else { stresses };
        self.formulation.products(|at, product| match product {
            Product::Dot(factor, [a, b]) => {
                let block = Mat3::identity() * (implicit * factor * stresses[at]);
                matrix[a][b] += block;
                matrix[b][a] += block;
            }
            Product::Triple([a, b, c]) => {
                for [a, b, c] in [[a, b, c], [b, c, a], [c, a, b]] {
                    let block = (q[c] * (implicit * stresses[at])).cross_matrix();
                    matrix[a][b] -= block;
                    matrix[b][a] += block;
                }
            }
        });
        matrix
    }

    /// Adds `factor` times a matrix on the vectors to the `rows` of the nodes.
    pub fn assemble(&self, matrix: &[[Mat3; V]; V], factor: f64, rows: &mut [&mut [Mat3]], buffer: &mut Vec<Mat3>) {
        let count = self.nodes.len();
        for terms in self.terms.chunk_by(|a, b| a.0 == b.0) {
            buffer.clear();
            buffer.resize(count, Mat3::zeros());
            self.terms.iter().for_each(|&(at, place, weight)| buffer[place] += matrix[terms[0].0][at] * weight);
            for &(_, place, weight) in terms {
                let (row, slots) = (&mut rows[self.nodes[place]], &self.slots[place * count..][..count]);
                slots.iter().zip(&*buffer).for_each(|(&slot, block)| row[slot as usize] += block * (factor * weight));
            }
        }
    }
}
