//! A step's solve, and the second ones that mend what large impulses hide from its error.

use crate::{Error, Problem, Solution, Solver, Vec3, WarmStart, Workspace};

/// Where friction wedges a rigid body, any force is a solution, and a warm start would keep the largest that ever
/// arose. So beyond this self-stress, a start from zero is tried too.
const WEDGED: f64 = 2e3;
/// Under a heavy body, a small error in the velocity of a light one does much work. The solve is taken further if that
/// is above this share, and above the second times the error, which spares loose tolerances.
const FALSE_WORK: f64 = 1e-2;
const FALSE_WORK_OVER_ERROR: f64 = 1e4;

impl Solution {
    /// `other` if it is `better`, and in any case with the effort of both.
    fn or(self, other: Self, better: bool) -> Self {
        let (iterations, factorizations) =
            (self.iterations + other.iterations, self.factorizations + other.factorizations);
        Self { iterations, factorizations, ..if better { other } else { self } }
    }
}

impl Solver {
    fn attempt(&self, problem: &Problem, start: &WarmStart, workspace: &mut Workspace) -> Result<Solution, Error> {
        if problem.blocks.iter().any(|block| block.multigrid().is_some()) {
            self.cycle(problem, start, workspace)
        } else if let Some(solution) = self.solve_linear(problem, start, workspace) {
            Ok(solution)
        } else {
            self.run(problem, start, workspace, None)
        }
    }

    /// Iterates until the error without units is within the tolerance, or the iterations run out.
    pub fn solve(&self, problem: &Problem, start: &WarmStart, workspace: &mut Workspace) -> Result<Solution, Error> {
        let mut best = self.attempt(problem, start, workspace)?;
        if best.hidden.self_stress > WEDGED && start.impulses.iter().any(|impulse| *impulse != Vec3::zeros()) {
            let cold = self.attempt(problem, &WarmStart { impulses: Vec::new(), rho: start.rho }, workspace)?;
            let relieved = cold.hidden.self_stress < best.hidden.self_stress / 2.0;
            let better = relieved && cold.error <= best.error.max(self.tolerance);
            best = best.or(cold, better);
        }
        let allowed = FALSE_WORK.max(FALSE_WORK_OVER_ERROR * best.error);
        if best.converged && best.hidden.false_work > allowed {
            let tighter = Self { tolerance: 0.1 * best.error * FALSE_WORK / best.hidden.false_work, ..*self };
            let start = WarmStart { impulses: best.impulses.clone(), rho: best.rho };
            let further = tighter.attempt(problem, &start, workspace)?;
            let better = further.error <= self.tolerance && further.hidden.false_work < best.hidden.false_work;
            best = best.or(further, better);
            // False work that stays counts as so much error.
            best.converged = best.hidden.false_work <= allowed;
            if !best.converged {
                best.error = self.tolerance * best.hidden.false_work / allowed;
            }
        }
        Ok(best)
    }
}
