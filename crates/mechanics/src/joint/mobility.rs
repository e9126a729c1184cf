//! Closed loops of joints, whose rows may repeat or contradict each other.
//!
//! Whether they do is a matter of geometry, so it is judged on unit masses, whatever the true ones are.

use super::ConstraintSet;
use super::Mechanism;
use crate::body::{ANGULAR, NODES, rigid_block};
use crate::{Mat3, Vec3};
use flexcone_cone::{Constraint, Dependencies, Error, Law, Problem, Set, Term};
use flexcone_sparse::Block;
use flexcone_support::UnionFind;
use nalgebra::Matrix6;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

/// A row takes part in a redundancy if its share of a random self-stress is above this.
const TAKES_PART: f64 = 1e-4;

/// The mechanisms that have closed loops.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    /// The sorted joints of each.
    pub(super) joints: Vec<Vec<usize>>,
    /// What was last found for each, since a sub-step starts with the rows that the last one ended with. It changes no result.
    kept: Arc<[Mutex<Option<Arc<Dependencies>>>]>,
}

impl Loops {
    pub fn new(mechanism: &Mechanism) -> Self {
        // The ground is the last body. It closes loops, but joins no mechanisms.
        let ground = mechanism.bodies.len();
        let end = |marker: &super::Marker| mechanism.bodies.moving(marker.body).unwrap_or(ground);
        let ends = |joint: usize| mechanism.joints[joint].markers.each_ref().map(end);
        let (mut whole, mut parts, mut closing) = (UnionFind::new(ground + 1), UnionFind::new(ground + 1), Vec::new());
        // The elasticity of a tie's solid opens any loop through it.
        let joints = (0..mechanism.named().len()).filter(|&joint| !mechanism.joints[joint].is_kinematic);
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
        joints.for_each(|joint| {
            loops.get_mut(&parts.root(member(joint))).into_iter().for_each(|members| members.push(joint))
        });
        Self { kept: loops.values().map(|_| Mutex::default()).collect(), joints: loops.into_values().collect() }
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

impl ConstraintSet<'_> {
    /// The rigid rows of some joint rows. A solid's elasticity parts its markers, unless it is taken `as_rigid`.
    fn rigid_problem(
        &self,
        joint_rows: &[usize],
        as_rigid: bool,
        jacobians: impl Fn(usize) -> [Matrix6<f64>; 2],
    ) -> Result<Problem, Error> {
        static UNIT: LazyLock<Result<Arc<Block>, flexcone_sparse::Error>> =
            LazyLock::new(|| rigid_block(1.0, Mat3::identity()));
        let (mut places, mut constraints) = (BTreeMap::new(), Vec::with_capacity(joint_rows.len()));
        for joint_row in joint_rows.iter().map(|&joint_row| &self.joint_rows[joint_row]) {
            let (rigid, mut terms) = (Mat3::from_diagonal(&joint_row.equation.rigid_rows()), Vec::new());
            for (joint, weights) in &joint_row.equation.parts {
                let (def, state) = (&self.mechanism.joints[*joint], &self.joints[*joint]);
                for (side, jacobian) in jacobians(*joint).iter().enumerate() {
                    let Some(body) = self.mechanism.bodies.moving(def.markers[side].body) else { continue };
                    let apart = !as_rigid && def.markers[side].patch.is_some();
                    let next = (places.len(), def.law.length);
                    let (block, gyration) = *places.entry((body, apart.then_some(*joint))).or_insert(next);
                    let rows = rigid * weights * jacobian;
                    let term = |&(node, motion): &(usize, _)| Term {
                        block,
                        node,
                        jacobian: rows * motion / if node == ANGULAR { gyration } else { 1.0 },
                    };
                    terms.extend(state.bases[side][..NODES].iter().map(term));
                }
            }
            let (compliance, free_velocity) = Default::default();
            let terms = Term::merged(terms);
            constraints.push(Constraint { set: Set::Bilateral, terms, compliance, free_velocity, noise: 0.0 });
        }
        Ok(Problem::new(vec![UNIT.clone()?; places.len()], constraints, Law::Coulomb))
    }

    /// Those of one of its `loops`.
    pub(super) fn dependencies(&self, index: usize) -> Result<Arc<Dependencies>, Error> {
        let problem = self.rigid_problem(&self.loops[index], false, |joint| self.joints[joint].jacobians)?;
        let last = self.kept(index).clone();
        if let Some(same) = last.as_ref().filter(|last| last.are_of(&problem)) {
            return Ok(Arc::clone(same));
        }
        let found = Arc::new(Dependencies::new(problem, last.as_deref())?);
        Ok(Arc::clone(self.kept(index).insert(found)))
    }

    /// The same with other `jacobians` of its joints.
    pub(super) fn dependencies_of(
        &self,
        index: usize,
        jacobians: impl Fn(usize) -> [Matrix6<f64>; 2],
    ) -> Result<Dependencies, Error> {
        let last = self.kept(index).clone();
        Dependencies::new(self.rigid_problem(&self.loops[index], false, jacobians)?, last.as_deref())
    }

    fn kept(&self, index: usize) -> MutexGuard<'_, Option<Arc<Dependencies>>> {
        self.mechanism.loops.kept[index].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn mobility(&self) -> Result<Mobility, Error> {
        let rows = |all: &[usize]| Vec::from_iter(all.iter().map(|&at| self.joint_rows[at].equation.rigid_rows()));
        let undriven =
            |all: &[usize]| Vec::from_iter(all.iter().copied().filter(|&at| !self.joint_rows[at].is_drive()));
        let count = |joint_rows: &[usize]| rows(joint_rows).iter().map(Vec3::sum).sum::<f64>() as usize;
        let named = |&at: &usize| self.joint_rows[at].equation.parts[0].0 < self.mechanism.named().len();
        let all: Vec<usize> = self.all().filter(named).collect();
        let (mut held, mut imposed) = (count(&undriven(&all)), count(&all));
        let redundancy = |joint_rows: &[usize], as_rigid: bool| {
            let problem = self.rigid_problem(joint_rows, as_rigid, |joint| self.joints[joint].jacobians)?;
            Ok::<_, Error>(Dependencies::new(problem, None)?.redundancy(&rows(joint_rows)))
        };
        let (mut redundant, mut indeterminate) = (0, BTreeSet::new());
        for joint_rows in &self.loops {
            held -= redundancy(&undriven(joint_rows), true)?.0;
            imposed -= redundancy(joint_rows, true)?.0;
            let (repeats, shares) = redundancy(joint_rows, false)?;
            redundant += repeats;
            indeterminate.extend(
                joint_rows.iter().zip(shares).filter(|(_, share)| *share > TAKES_PART).map(|(&joint_row, _)| joint_row),
            );
        }
        let mut bodies = self.mechanism.bodies.iter().filter(|body| body.def.inertia.is_some()).count();
        let (ground, mut tied) = (self.mechanism.bodies.len(), UnionFind::new(self.mechanism.bodies.len() + 1));
        for tie in &self.mechanism.ties {
            let [first, second] =
                tie.bodies.map(|body| tied.root(self.mechanism.bodies.moving(Some(body)).unwrap_or(ground)));
            bodies -= usize::from(first != second);
            tied.join(first, second);
        }
        Ok(Mobility {
            freedoms: (6 * bodies).saturating_sub(held),
            driven: imposed.saturating_sub(held),
            redundant,
            indeterminate: self.names(indeterminate.into_iter()),
        })
    }
}
