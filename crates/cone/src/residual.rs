//! The two errors. Each is the natural map |r − Π(r − û)| in its own variables, over its own denominator.

use crate::posed::Posed;
use crate::{Mode, Problem, RIGID_NODES, Set, Vec3, difference, dot};

/// Among joints, |r| counts up to this many times |Π(−q)|, or √(rᵀNr) where solids can store that. Friction can lock against
/// a joint at any force, and an iterate that ran off that way would hide any residual.
const HEAVIEST: f64 = 100.0;

#[derive(Clone)]
pub(crate) struct ErrorNorm {
    /// The squared factors from the scaled impulses to the error's; velocities are divided by the same.
    weights: Vec<f64>,
    /// The least denominator.
    pub floor: f64,
    /// The largest, but for the strain of solids, and whether there are any.
    ceiling: f64,
    has_solids: bool,
    /// Whether |r| is the denominator when it is above the floor.
    relative: bool,
    /// The tolerance, if the error of the bilateral rows must also be within it over the floor alone.
    strict: Option<f64>,
}

/// What large impulses hide from the error. Both are relative to their net effect, √(rᵀNr) or at least |Π(−q)|.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hidden {
    /// |r| over it. A stack has the root of its mass ratio.
    pub self_stress: f64,
    /// r·û over its square, which is zero in a solution. It can reach the error times the self-stress squared.
    pub false_work: f64,
}

impl ErrorNorm {
    /// The error of a step, in variables scaled by each constraint's `own` mean diagonal, over max(|r|, |Π(−q)|).
    /// The denominator is never so small that the tolerance would ask for rounding error.
    pub fn without_units(problem: &Problem, diagonals: &[f64], scales: &[f64], tolerance: f64) -> Self {
        let (mut closing, mut noise) = (0.0, 0.0);
        for (constraint, diagonals) in problem.constraints.iter().zip(diagonals) {
            closing += constraint.set.times(*diagonals).project(&-constraint.free_velocity).norm_squared() / diagonals;
            noise += constraint.noise.powi(2) / diagonals;
        }
        let floor = closing.sqrt().max(noise.sqrt() / tolerance).max(f64::MIN_POSITIVE);
        let has = |kind: fn(&Set) -> bool| problem.constraints.iter().any(|constraint| kind(&constraint.set));
        let locks =
            has(|set| *set == Set::Bilateral) && has(|set| matches!(set, Set::Cone { friction } if *friction > 0.0));
        Self {
            weights: diagonals.iter().zip(scales).map(|(diagonals, used)| diagonals / used).collect(),
            floor,
            ceiling: if locks { HEAVIEST * floor } else { f64::INFINITY },
            has_solids: problem.blocks.iter().any(|block| block.size() > RIGID_NODES),
            relative: true,
            strict: None,
        }
    }

    /// (131) of Acary et al. (2017): unscaled, over |q|.
    pub fn fclib(roots: &[f64], free_norm: f64) -> Self {
        let weights = roots.iter().map(|root| root.powi(-2)).collect();
        Self { weights, floor: free_norm, ceiling: free_norm, has_solids: false, relative: false, strict: None }
    }

    /// The same, but no less than the error of the bilateral rows over |Π(−q)|. Under a heavy load, |r| would hide
    /// the parting of light links.
    pub fn strict(&self, tolerance: f64) -> Self {
        Self { strict: Some(tolerance), ..self.clone() }
    }

    /// The square of the impulses' net effect.
    fn effect(&self, posed: &Posed, r: &[Vec3], u: &[Vec3]) -> f64 {
        dot(r, &difference(u, &posed.free)).abs().max(self.floor.powi(2))
    }

    pub fn hidden(&self, posed: &Posed, r: &[Vec3], u: &[Vec3]) -> Hidden {
        let effect = self.effect(posed, r, u);
        let size: f64 = r.iter().zip(&self.weights).map(|(r, weight)| weight * r.norm_squared()).sum();
        let rows = r.iter().zip(u).zip(&posed.sets).filter(|(_, set)| matches!(set, Set::Cone { .. } | Set::Bilateral));
        let work: f64 = rows.map(|((r, u), set)| r.dot(&(u + set.lift(posed.law, u)))).sum();
        Hidden { self_stress: (size / effect).sqrt(), false_work: work / effect }
    }

    /// r − û in the error's variables, divided by their factor on r.
    fn trial(&self, posed: &Posed, index: usize, r: &Vec3, u: &Vec3) -> Vec3 {
        r - (u + posed.sets[index].lift(posed.law, u)) * self.weights[index].recip()
    }

    pub fn mode(&self, posed: &Posed, index: usize, r: &Vec3, u: &Vec3) -> Mode {
        posed.sets[index].mode(&self.trial(posed, index, r, u))
    }

    pub fn error(&self, posed: &Posed, r: &[Vec3], u: &[Vec3]) -> f64 {
        let (posed, mut residual, mut size) = (&*posed.at(r), 0.0, 0.0);
        for (index, ((r, u), weight)) in r.iter().zip(u).zip(&self.weights).enumerate() {
            residual += weight * (r - posed.sets[index].project(&self.trial(posed, index, r, u))).norm_squared();
            size += weight * r.norm_squared();
        }
        // In r − û a huge r absorbs û, which must not pass for convergence. The comparison lets a NaN through.
        let hidden = f64::EPSILON.powi(2) * size;
        let residual = (if residual < hidden { hidden } else { residual }).sqrt();
        if self.relative {
            let is_strained = self.has_solids && size.sqrt() > self.ceiling;
            let ceiling = if is_strained { HEAVIEST * self.effect(posed, r, u).sqrt() } else { self.ceiling };
            let error = residual / size.sqrt().max(self.floor).min(ceiling);
            let Some(tolerance) = self.strict else { return error };
            let rows = u.iter().zip(&self.weights).zip(&posed.sets).filter(|(_, set)| **set == Set::Bilateral);
            let parting = rows.map(|((u, weight), _)| u.norm_squared() / weight).sum::<f64>().sqrt();
            let parting = parting / self.floor.max(100.0 * f64::EPSILON * size.sqrt() / tolerance);
            return if parting > error { parting } else { error };
        }
        residual / self.floor
    }
}
