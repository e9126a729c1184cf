//! Closed loops of joints, whose rows may repeat or contradict each other.
//!
//! Whether they do is a matter of geometry, so it is judged on unit masses, whatever the true ones are.

use super::Linkage;
use super::Mechanism;
use crate::body::{NODES, rigid_block};
use crate::{Mat3, Vec3};
use flexcone_cone::{Constraint, Dependencies, Error, Law, Problem, Set, Term};
use flexcone_support::UnionFind;
use std::collections::{BTreeMap, BTreeSet};

/// A row takes part in a redundancy if its share of a random self-stress is above this.
const TAKES_PART: f64 = 1e-4;

/// Each mechanism that has a closed loop, as the sorted list of its joints.
#[derive(Debug, Default)]
pub struct Loops(pub(super) Vec<Vec<usize>>);

impl Loops {
    pub fn new(mechanism: &Mechanism) -> Self {
        // The ground is the last body. It closes loops, but joins no mechanisms.
        let ground = mechanism.bodies.len();
        let ends = |joint: usize| {
            mechanism.joints[joint].mounts.each_ref().map(|mount| mechanism.bodies.moving(mount.body).unwrap_or(ground))
        };
        let (mut whole, mut parts, mut closing) = (UnionFind::new(ground + 1), UnionFind::new(ground + 1), Vec::new());
        let joints = (0..mechanism.joints.len()).filter(|&joint| !mechanism.joints[joint].carries);
        let member = |joint: usize| ends(joint)[0].min(ends(joint)[1]);
        for joint in joints.clone() {
            let [first, second] = ends(joint);
            if whole.root(first) == whole.root(second) {
                closing.push(member(joint));
            }
            whole.join(first, second);
            parts.join(member(joint), if first.max(second) == ground { member(joint) } else { first.max(second) });
        }
        for coupling in &mechanism.couplings {
            parts.join(member(coupling.joints[0]), member(coupling.joints[1]));
            closing.push(member(coupling.joints[0]));
        }
        let mut loops: BTreeMap<usize, Vec<usize>> =
            closing.into_iter().map(|body| (parts.root(body), Vec::new())).collect();
        joints.for_each(|joint| loops.get_mut(&parts.root(member(joint))).into_iter().for_each(|own| own.push(joint)));
        Self(loops.into_values().collect())
    }
}

/// How a model can move at the start, with its solids counted as rigid.
#[derive(Clone, Debug, Default)]
pub struct Mobility {
    /// The degrees of freedom that joints and couplings leave, and how many of those drives impose.
    pub freedoms: usize,
    pub driven: usize,
    /// The rows that repeat others, and the joints and couplings whose reactions are therefore not unique.
    pub redundant: usize,
    pub indeterminate: Vec<String>,
}

impl Linkage<'_> {
    /// The rigid rows of some ties. A solid's elasticity parts its mounts, unless it is taken `as_rigid`.
    pub(super) fn dependencies(&self, ties: &[usize], as_rigid: bool) -> Result<Dependencies, Error> {
        let (mut places, mut blocks, mut constraints) = (BTreeMap::new(), Vec::new(), Vec::new());
        for tie in ties.iter().map(|&tie| &self.ties[tie]) {
            let (rigid, mut terms) = (Mat3::from_diagonal(&tie.link.rigid_rows()), Vec::new());
            for (joint, weights) in &tie.link.parts {
                let (pin, state) = (&self.mechanism.joints[*joint], &self.joints[*joint]);
                for side in 0..2 {
                    let Some(body) = self.mechanism.bodies.moving(pin.mounts[side].body) else { continue };
                    let apart = !as_rigid && pin.mounts[side].patch.is_some();
                    let block = *places.entry((body, apart.then_some(*joint))).or_insert(blocks.len());
                    if block == blocks.len() {
                        blocks.push(rigid_block(1.0, Mat3::identity() * pin.design.length.powi(2))?);
                    }
                    let term = |(node, motion): &(usize, _)| Term {
                        block,
                        node: *node,
                        jacobian: rigid * weights * state.jacobians[side] * motion,
                    };
                    terms.extend(state.bases[side][..NODES].iter().map(term));
                }
            }
            let (compliance, free_velocity) = Default::default();
            constraints.push(Constraint {
                set: Set::Bilateral,
                terms: Term::merged(terms),
                compliance,
                free_velocity,
                noise: 0.0,
            });
        }
        Dependencies::new(&Problem::new(blocks, constraints, Law::Coulomb), self.nearness.powi(2))
    }

    pub fn mobility(&self) -> Result<Mobility, Error> {
        let rows = |ties: &[usize]| ties.iter().map(|&tie| self.ties[tie].link.rigid_rows()).collect::<Vec<Vec3>>();
        let undriven =
            |ties: &[usize]| ties.iter().copied().filter(|&tie| !self.ties[tie].is_drive()).collect::<Vec<_>>();
        let count = |ties: &[usize]| rows(ties).iter().map(Vec3::sum).sum::<f64>() as usize;
        let all: Vec<usize> = (0..self.ties.len()).collect();
        let (mut held, mut imposed) = (count(&undriven(&all)), count(&all));
        let (mut redundant, mut indeterminate) = (0, BTreeSet::new());
        for ties in &self.loops {
            held -= self.dependencies(&undriven(ties), true)?.redundancy(&rows(&undriven(ties))).0;
            imposed -= self.dependencies(ties, true)?.redundancy(&rows(ties)).0;
            let (repeats, shares) = self.dependencies(ties, false)?.redundancy(&rows(ties));
            redundant += repeats;
            indeterminate.extend(ties.iter().zip(shares).filter(|(_, share)| *share > TAKES_PART).map(|(&tie, _)| tie));
        }
        let bodies = self.mechanism.bodies.iter().filter(|body| body.form.inertia.is_some()).count();
        Ok(Mobility {
            freedoms: (6 * bodies).saturating_sub(held),
            driven: imposed.saturating_sub(held),
            redundant,
            indeterminate: self.names(indeterminate.into_iter()),
        })
    }
}
