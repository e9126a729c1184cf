//! Joints alone, among rigid bodies, make a linear system. Proximal steps r − (N + ρ)⁻¹u solve it, even where rows repeat
//! each other: each leaves the share ρ/λ of the error at the eigenvalue λ.

use crate::driver::POLISH;
use crate::methods::BILATERAL_RHO;
use crate::posed::Posed;
use crate::residual::ErrorNorm;
use crate::{Method, Mode, Problem, Set, Solution, Solver, Vec3, WarmStart, Workspace, difference, norm};

const MOST_STEPS: usize = 2;

impl Solver {
    /// `None` if the problem is of another kind, or too nearly singular.
    pub(crate) fn solve_linear(
        &self,
        problem: &Problem,
        start: &WarmStart,
        workspace: &mut Workspace,
    ) -> Option<Solution> {
        let rows = &problem.constraints;
        if self.method != Method::Auto
            || self.max_iterations < MOST_STEPS
            || rows.iter().any(|row| row.set != Set::Bilateral)
        {
            return None;
        }
        let (factor, is_new) = workspace.envelope(problem, BILATERAL_RHO)?;
        let roots = &factor.roots;
        let free = rows.iter().zip(roots).map(|(row, root)| row.free_velocity / *root).collect();
        let posed = Posed::new(vec![Set::Bilateral; rows.len()], problem.law, free, 0.0);
        let scaled =
            |(index, root): (usize, &f64)| start.impulses.get(index).map_or(Vec3::zeros(), |warm| warm * *root);
        let mut r: Vec<Vec3> = roots.iter().enumerate().map(scaled).collect();
        let mut iterations = 0;
        while iterations < MOST_STEPS {
            let mut next = Vec::from_iter(r.iter().zip(&posed.free).map(|(r, q)| r * BILATERAL_RHO - q));
            factor.solve(&mut next);
            // The step leaves u = −ρ Δr.
            let left = BILATERAL_RHO * norm(&difference(&next, &r));
            (r, iterations) = (next, iterations + 1);
            if left <= POLISH * self.tolerance * norm(&posed.free) {
                break;
            }
        }
        let impulses: Vec<Vec3> = r.iter().zip(roots).map(|(r, root)| r / *root).collect();
        let response = problem.response(&impulses);
        let mut velocities = problem.row_velocities(&response, &impulses);
        velocities.iter_mut().zip(rows).for_each(|(u, row)| *u += row.free_velocity);
        let u: Vec<Vec3> = velocities.iter().zip(roots).map(|(u, root)| u / *root).collect();
        let norm = ErrorNorm::without_units(problem, &factor.scales, &factor.scales, self.tolerance);
        let (error, hidden) = (norm.error(&posed, &r, &u), norm.hidden(&posed, &r, &u));
        (norm.strict(self.tolerance).error(&posed, &r, &u) <= self.tolerance).then(|| Solution {
            impulses,
            velocities,
            modes: vec![Mode::Stick; rows.len()],
            error,
            converged: true,
            iterations,
            factorizations: usize::from(is_new),
            hidden,
            rho: start.rho,
            response: Some(response),
        })
    }
}
