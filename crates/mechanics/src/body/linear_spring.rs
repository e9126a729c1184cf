//! A stiffness between the unknowns of bodies, for small motion about a state.

use super::{ANGULAR, NODES};
use crate::{Mat3, Vec3};
use flexcone_cone::Term;
use flexcone_element::structure::{Couple, Structure};
use nalgebra::{Matrix6x3, SMatrix, SVector};

/// Eigenvalues below this share of the largest are the error of finite differences.
const NEGLIGIBLE: f64 = 1e-7;

/// The step of those differences, as an angle or a share of a size.
pub const NUDGE: f64 = 1e-5;

/// The displacement and the rotation of two frames, in world axes.
pub type Twelve = SVector<f64, 12>;

/// A frame's body, and the derivative of its motion by each unknown.
type Moved<'a> = (usize, &'a [(usize, Matrix6x3<f64>)]);

/// The energy ½ Σ k (J x)² of three rows J. A term's block is its body.
#[derive(Clone, Debug)]
pub struct LinearSpring {
    pub terms: Vec<Term>,
    /// Infinite for a row that holds, and zero for one that is not used.
    pub stiffness: Vec3,
    /// Whether it comes of a force that turns, and so grows with the loads.
    pub is_geometric: bool,
}

impl LinearSpring {
    /// The geometric stiffness of two frames, from the forces and torques on them as they move. `length` turns angles
    /// into lengths.
    pub fn between_frames(forces: impl Fn(Twelve) -> Twelve, length: f64, bases: [Option<Moved>; 2]) -> Vec<Self> {
        let units = Twelve::from_fn(|at, _| if at % 6 < 3 { length } else { 1.0 });
        let moves = |at: usize| bases[at / 6].is_some();
        let mut matrix = SMatrix::<f64, 12, 12>::zeros();
        for at in (0..12).filter(|&at| moves(at)) {
            let nudge = Twelve::ith(at, NUDGE * units[at]);
            let column = (forces(-nudge) - forces(nudge)).component_mul(&units) / (2.0 * NUDGE);
            matrix.set_column(at, &Twelve::from_fn(|row, _| if moves(row) { column[row] } else { 0.0 }));
        }
        let size = matrix.amax().max(forces(Twelve::zeros()).component_mul(&units).amax());
        if !size.is_normal() {
            return Vec::new();
        }
        let modes = ((matrix + matrix.transpose()) / (2.0 * size)).symmetric_eigen();
        let kept = Vec::from_iter((0..12).filter(|&at| modes.eigenvalues[at].abs() > NEGLIGIBLE));
        let spring = |kept: &[usize]| {
            let entry =
                |row: usize, at: usize| kept.get(row).map_or(0.0, |&mode| modes.eigenvectors[(at, mode)] / units[at]);
            let rows = SMatrix::<f64, 3, 12>::from_fn(entry);
            let terms = bases.iter().enumerate().filter_map(|(side, basis)| Some((side, (*basis)?))).flat_map(
                |(side, (block, basis))| {
                    basis.iter().map(move |&(node, motion)| Term {
                        block,
                        node,
                        jacobian: rows.fixed_columns::<6>(6 * side) * motion,
                    })
                },
            );
            let stiffness = Vec3::from_fn(|row, _| kept.get(row).map_or(0.0, |&mode| modes.eigenvalues[mode] * size));
            Self { terms: Term::merged(terms.collect()), stiffness, is_geometric: true }
        };
        kept.chunks(3).map(spring).collect()
    }

    /// That of a `force` that keeps its direction, at a material point of a rigid body: (F·l) I − sym(F lᵀ), in the
    /// body's axes.
    pub fn of_lever(body: usize, force: &Vec3, lever: &Vec3) -> Option<Self> {
        Self::of_turning(body, lever_stiffness(force, lever), [(ANGULAR, Mat3::identity())].into_iter())
    }

    /// The same on an `arm` of a deformable body, in world axes. The `basis` is that of the frame at its end.
    pub fn of_arm((body, basis): Moved, force: &Vec3, arm: &Vec3) -> Option<Self> {
        let rates = basis.iter().map(|(unknown, motion)| (*unknown, motion.fixed_rows::<3>(3).into_owned()));
        Self::of_turning(body, lever_stiffness(force, arm), rates)
            .map(|spring| Self { terms: Term::merged(spring.terms), ..spring })
    }

    /// What makes a `moment` at a `point` of a beam follow its tangent alone, as that of friction does. It acts by forces
    /// on the directors, which would turn it with the twist of the section (Argyris, Dunne and Scharpf, 1978).
    pub fn of_friction(body: usize, (beam, nodes): (&Structure, &[Vec3]), point: usize, moment: &Vec3) -> Option<Self> {
        let (directors, tangent) = (beam.directors(point), beam.tangent(nodes, point)?);
        let rates = Vec::from_iter(directors.clone().zip(Couple::rates_of_turning(&nodes[directors])));
        let present: Mat3 = rates.iter().map(|(node, rate)| lever_stiffness(&rate.tr_mul(moment), &nodes[*node])).sum();
        let wanted = lever_stiffness(&moment.cross(&tangent), &tangent);
        Self::of_turning(body, wanted - present, rates.into_iter().map(|(node, rate)| (NODES + node, rate)))
    }

    /// A geometric `stiffness` against a turn, which has these derivatives by the body's unknowns.
    fn of_turning(body: usize, stiffness: Mat3, rates: impl Iterator<Item = (usize, Mat3)>) -> Option<Self> {
        let size = Some(stiffness.amax()).filter(|size| size.is_normal())?;
        let modes = (stiffness / size).symmetric_eigen();
        let stiffness = modes.eigenvalues.map(|value| if value.abs() > NEGLIGIBLE { value * size } else { 0.0 });
        let term = |(node, rate)| Term { block: body, node, jacobian: modes.eigenvectors.tr_mul(&rate) };
        Some(Self { terms: rates.map(term).collect(), stiffness, is_geometric: true })
    }
}

fn lever_stiffness(force: &Vec3, lever: &Vec3) -> Mat3 {
    Mat3::identity() * force.dot(lever) - (force * lever.transpose()).symmetric_part()
}
