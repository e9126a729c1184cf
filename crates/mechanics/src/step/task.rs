//! One solve of one island, and the choice between factorizing and sweeping.

use super::factorized::Factorized;
use super::islands::Island;
use super::iterative;
use super::trial::Residual;
use crate::body::{CachedState, NODES};
use crate::contact::{ContactRow, Rates};
use crate::joint::ConstraintSet;
use crate::model::Model;
use crate::{Mode, Vec3};
use flexcone_cone::{Constraint, Error, Law, Problem, Solver, Workspace};
use flexcone_sparse::Block;
use std::collections::BTreeMap;
use std::sync::Arc;

/// So many contacts may be redundant, and are few enough for a factor to cost little.
const FEW_CONTACTS: std::ops::RangeInclusive<usize> = 4..=32;
/// Friction cannot stop a free slip of this many times μ times the free approach: that of a rolling ball takes 3.5.
const SURE_SLIP: f64 = 4.0;
/// The share by which two contacts' friction must differ for their shares of the load to matter.
const UNLIKE: f64 = 0.05;

/// ADMM's last step on each island, under its first body.
pub type Rhos = BTreeMap<usize, f64>;

/// What all islands of a solve share.
pub(super) struct Scene<'a> {
    pub model: &'a Model,
    pub states: &'a [CachedState],
    pub rows: &'a [ContactRow],
    pub constraints: &'a ConstraintSet<'a>,
    pub rhos: &'a Rhos,
    /// Whether the problems are kept, to be exported.
    pub exported: bool,
}

type Of<'t, T> = Box<dyn Fn(usize) -> T + Sync + 't>;
/// A joint row, given the sorted bodies of its problem.
type JointRow<'t> = Box<dyn Fn(usize, &[usize]) -> Constraint + Sync + 't>;

pub(super) struct Task<'t> {
    pub solver: Solver,
    /// The island's tolerance. That of the solver may be looser or tighter in one iteration.
    pub asked: f64,
    pub law: Law,
    /// Whether sweeps that stall are left at that, with no factorization to finish them.
    pub sparing: bool,
    /// The time over which gaps are to close.
    pub duration: f64,
    /// Each body's H, and the share θ of the response H⁻¹DP that its unknowns take.
    pub block: Of<'t, Arc<Block>>,
    pub share: Of<'t, f64>,
    /// The factor on the mass in its H.
    pub mass_scale: Of<'t, f64>,
    pub contact: Of<'t, Rates>,
    pub joint_row: JointRow<'t>,
    /// Whether the rates hold the effect of the present impulses, so that the solve is for a change of velocity.
    pub counted: bool,
}

/// A body's share of a solution.
#[derive(Clone)]
pub(super) enum Effect {
    /// θH⁻¹DP, from sweeps.
    Rigid([Vec3; NODES]),
    /// DP and θH⁻¹DP.
    Whole(Vec<Vec3>, Vec<Vec3>),
}

impl Effect {
    pub fn response(&self) -> &[Vec3] {
        match self {
            Self::Rigid(response) => response,
            Self::Whole(_, response) => response,
        }
    }
}

/// Its lists follow those of the island.
#[derive(Clone, Default)]
pub(super) struct Solved {
    /// Those of the rows, and then of the joint rows.
    pub impulses: Vec<Vec3>,
    /// Empty if no row resists turning.
    pub torques: Vec<Vec3>,
    pub modes: Vec<Mode>,
    pub effects: Vec<Effect>,
    pub error: f64,
    /// The island's tolerance, and that of this solve.
    pub tolerances: [f64; 2],
    pub converged: bool,
    /// Whether sweeps had the last word.
    pub iterative: bool,
    pub iterations: usize,
    pub factorizations: usize,
    pub rho: Option<f64>,
    /// The problem and its unknowns, if it is to be exported.
    pub export: Option<(Problem, Vec<Vec3>)>,
}

impl Solved {
    pub fn residual(&self, island: &Island) -> Residual {
        let [asked, aimed] = self.tolerances;
        let Self { error, iterative, .. } = *self;
        Residual { body: island.bodies[0], error, asked, aimed, iterative, gap_error: 0.0, is_self_locked: false }
    }

    /// With no change to the present impulses.
    pub fn undone(self, scene: &Scene, island: &Island) -> Self {
        let Self { impulses, torques, .. } = Self::as_they_are(scene, island);
        let none = |effect: &Effect| Effect::Whole(Vec::new(), vec![Vec3::zeros(); effect.response().len()]);
        Self { impulses, torques, effects: self.effects.iter().map(none).collect(), ..self }
    }

    /// The impulses and effects this `share` of the way to those of another solution of the same island.
    pub fn towards(&self, other: &Self, share: f64) -> Self {
        let blend = |one: &[Vec3], others: &[Vec3]| one.iter().zip(others).map(|(a, b)| a.lerp(b, share)).collect();
        let effect = |pair: (&Effect, &Effect)| match pair {
            (Effect::Whole(load, one), Effect::Whole(other, others)) => {
                Effect::Whole(blend(load, other), blend(one, others))
            }
            (one, other) => Effect::Whole(Vec::new(), blend(one.response(), other.response())),
        };
        let torque = |(one, other): (&Vec3, &Vec3)| one + (other - one) * share;
        let mode = |(&one, &other): (&Mode, &Mode)| if one == Mode::Open { other } else { one };
        Self {
            impulses: blend(&self.impulses, &other.impulses),
            torques: self.torques.iter().zip(&other.torques).map(torque).collect(),
            modes: self.modes.iter().zip(&other.modes).map(mode).collect(),
            effects: self.effects.iter().zip(&other.effects).map(effect).collect(),
            error: self.error.max(other.error),
            export: None,
            ..*self
        }
    }

    /// The impulses that the island's rows and joint rows have now.
    pub fn as_they_are(scene: &Scene, island: &Island) -> Self {
        let rows = island.rows.iter().map(|&row| &scene.rows[row]);
        let rolls = rows.clone().any(ContactRow::resists_turning);
        let joint_rows = island.joint_rows.iter().map(|&joint_row| scene.constraints.impulse(joint_row));
        Self {
            impulses: rows.clone().map(|row| row.impulse).chain(joint_rows).collect(),
            torques: rows.filter(|_| rolls).map(|row| row.torque).collect(),
            rho: scene.rhos.get(&island.bodies[0]).copied(),
            ..Self::default()
        }
    }
}

impl Task<'_> {
    /// Whether no motion that the joints allow gets clear of the contacts' friction cones. If one did, the relaxed
    /// problem, which is convex, would have a solution, and Coulomb's too (Acary et al., 2011).
    pub fn is_jammed(&self, scene: &Scene, island: &Island) -> Result<bool, Error> {
        Factorized::new(self, scene, island).fails_when_relaxed()
    }

    /// Whether a few contacts, enough to be redundant, slide with unlike friction. Their shares of the load then steer the
    /// bodies, so those must keep the model's symmetry.
    fn slides_unevenly(&self, scene: &Scene, island: &Island) -> bool {
        let friction = |&index: &usize| {
            let (row, free) = (&scene.rows[index], (self.contact)(index).velocity);
            let (friction, slip) = (row.interface.friction, Vec3::new(0.0, free.y, free.z));
            let slides = row.is_hard()
                && row.gap <= row.scale.allowance()
                && slip.norm() > (SURE_SLIP * friction * free.x.abs()).max(row.scale.allowance() / self.duration);
            (slides && friction > 0.0).then(|| row.frame().tr_mul(&slip).normalize() * friction)
        };
        let all = Vec::from_iter(
            island.rows.iter().filter(|_| FEW_CONTACTS.contains(&island.rows.len())).filter_map(friction),
        );
        FEW_CONTACTS.contains(&all.len()) && all.iter().any(|one| (one - all[0]).norm() > UNLIKE * one.norm())
    }

    /// Sweeps where that promises to be quicker, and factorizes where it does not, or turns out not to be.
    pub fn solve(&self, scene: &Scene, island: &Island, workspace: &mut Workspace) -> Result<Solved, Error> {
        let (iterative, unfinished) = match iterative::solve(self, scene, island, workspace)? {
            Some((iterative, false)) if !scene.exported => return Ok(iterative),
            Some((iterative, unfinished)) => (Some(iterative), unfinished),
            None => (None, true),
        };
        let mut whole = Factorized::new(self, scene, island);
        iterative.iter().for_each(|iterative| whole.start_from(iterative));
        if let Some(iterative) = iterative.as_ref().filter(|_| !unfinished) {
            let export = whole.into_solved(scene).export;
            return Ok(Solved { export, ..iterative.clone() });
        }
        whole.solve(&Solver { may_sweep: !self.slides_unevenly(scene, island), ..self.solver }, workspace)?;
        let mut solved = whole.into_solved(scene);
        if let Some(iterative) = iterative {
            let effort = (solved.iterations + iterative.iterations, solved.factorizations + iterative.factorizations);
            if iterative.error < solved.error {
                solved = Solved { export: solved.export, ..iterative };
            }
            (solved.iterations, solved.factorizations) = effort;
        }
        Ok(solved)
    }
}
