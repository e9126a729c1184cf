//! Joints alone, among rigid bodies, make a linear system. Proximal steps r − (N + ρ)⁻¹u solve it, even where rows repeat
//! each other: each leaves the share ρ/λ of the error at the eigenvalue λ. Near a singular position a few λ are as small as
//! ρ, and conjugate gradients with the same factor finish those.

use crate::driver::POLISH;
use crate::envelope::Envelope;
use crate::methods::BILATERAL_RHO;
use crate::posed::Posed;
use crate::residual::ErrorNorm;
use crate::{Method, Mode, Problem, Set, Solution, Solver, Vec3, WarmStart, Workspace, dot, norm, shifted};

const PROXIMAL_STEPS: usize = 2;
const MOST_STEPS: usize = 10;
/// A conjugate gradient's step is 1 + ρ/λ. Beyond this, λ is taken for zero: the rest is what the rows contradict.
const LONGEST_STEP: f64 = 1e4;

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
            || self.max_iterations < PROXIMAL_STEPS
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
        let (mut iterations, mut left, enough) = (0, Vec::new(), POLISH * self.tolerance * norm(&posed.free));
        while iterations == 0 || (iterations < PROXIMAL_STEPS && norm(&left) > enough) {
            let mut next = Vec::from_iter(r.iter().zip(&posed.free).map(|(r, q)| r * BILATERAL_RHO - q));
            factor.solve(&mut next);
            // The step leaves −u = ρ Δr.
            left = Vec::from_iter(next.iter().zip(&r).map(|(next, r)| (next - r) * BILATERAL_RHO));
            (r, iterations) = (next, iterations + 1);
        }
        iterations +=
            conjugate_gradients(factor, &mut r, left, enough, MOST_STEPS.min(self.max_iterations) - iterations);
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

/// Takes r on until what is `left` of −u is small `enough`, in at `most` so many steps. Returns how many it took.
fn conjugate_gradients(factor: &Envelope, r: &mut Vec<Vec3>, mut left: Vec<Vec3>, enough: f64, most: usize) -> usize {
    let mut last: Option<(f64, [Vec<Vec3>; 2])> = None;
    for steps in 0..most {
        if norm(&left) <= enough {
            return steps;
        }
        let mut direction = left.clone();
        factor.solve(&mut direction);
        let (square, mut image) = (dot(&left, &direction), shifted(&left, -BILATERAL_RHO, &direction));
        if let Some((earlier, [old, its_image])) = &last {
            (direction, image) =
                (shifted(&direction, square / earlier, old), shifted(&image, square / earlier, its_image));
        }
        let length = square / dot(&direction, &image);
        if !(0.0..LONGEST_STEP).contains(&length) {
            return steps;
        }
        (*r, left) = (shifted(r, length, &direction), shifted(&left, -length, &image));
        last = Some((square, [direction, image]));
    }
    most
}
