//! The problem as the methods see it: r = γ√s and u/√s, so that N has a diagonal near one and ρ has no unit.

use crate::{Error, Mat3, Mode, Problem, Set, Vec3, Workspace};

pub(crate) struct Scaled<'a> {
    pub problem: &'a Problem,
    workspace: &'a mut Workspace,
    /// √s for each constraint.
    pub roots: Vec<f64>,
    /// q/√s
    pub free: Vec<Vec3>,
    /// The squared factors from these variables to those of the error, which are always preconditioned.
    error_weights: Vec<f64>,
    /// The least denominator of the error: |Π(−q)|, or the size at which the tolerance would ask for rounding error.
    error_floor: f64,
    tolerance: f64,
    /// B, while the factor is too inexact to be used without refinement.
    refinement: Option<Vec<Mat3>>,
    pub factorizations: usize,
}

impl<'a> Scaled<'a> {
    /// Without preconditioning, all constraints share the mean scale.
    pub fn new(problem: &'a Problem, workspace: &'a mut Workspace, preconditioned: bool, tolerance: f64) -> Self {
        let diagonals = problem.mean_diagonals();
        let mean = diagonals.iter().sum::<f64>() / diagonals.len() as f64;
        let scales: Vec<f64> = diagonals.iter().map(|&own| if preconditioned { own } else { mean }).collect();
        let roots: Vec<f64> = scales.iter().map(|scale| scale.sqrt()).collect();
        let (mut closing, mut noise) = (0.0, 0.0);
        for (constraint, diagonal) in problem.constraints.iter().zip(&diagonals) {
            closing += constraint.set.project(&-constraint.free_velocity).norm_squared() / diagonal;
            noise += constraint.noise.powi(2) / diagonal;
        }
        Self {
            problem,
            workspace,
            free: problem.constraints.iter().zip(&roots).map(|(row, root)| row.free_velocity / *root).collect(),
            roots,
            error_weights: diagonals.iter().zip(&scales).map(|(own, used)| own / used).collect(),
            error_floor: closing.sqrt().max(noise.sqrt() / tolerance).max(f64::MIN_POSITIVE),
            tolerance,
            refinement: None,
            factorizations: 0,
        }
    }

    pub fn set(&self, index: usize) -> Set {
        self.problem.constraints[index].set
    }

    pub fn len(&self) -> usize {
        self.free.len()
    }

    pub fn project(&self, points: &[Vec3]) -> Vec<Vec3> {
        points.iter().enumerate().map(|(index, point)| self.set(index).project(point)).collect()
    }

    /// û − u
    pub fn lift(&self, index: usize, u: &Vec3) -> Vec3 {
        self.set(index).lift(self.problem.law, u)
    }

    /// Divides by √s, which turns r into γ and a velocity into a scaled one.
    pub fn divide(&self, values: &[Vec3]) -> Vec<Vec3> {
        values.iter().zip(&self.roots).map(|(value, root)| value / *root).collect()
    }

    /// N r, from the factors of H alone.
    pub fn times(&self, r: &[Vec3]) -> Vec<Vec3> {
        self.divide(&self.problem.delassus_times(&self.divide(r)))
    }

    /// u = N r + q
    pub fn velocities(&self, r: &[Vec3]) -> Vec<Vec3> {
        crate::shifted(&self.times(r), 1.0, &self.free)
    }

    /// r − û in the error's variables, divided by their factor on r.
    fn trial(&self, index: usize, r: &Vec3, u: &Vec3) -> Vec3 {
        r - (u + self.lift(index, u)) / self.error_weights[index]
    }

    pub fn mode(&self, index: usize, r: &Vec3, u: &Vec3) -> Mode {
        self.set(index).mode(&self.trial(index, r, u))
    }

    /// |r − Π(r − û)| / max(|r|, |Π(−q)|)
    pub fn error(&self, r: &[Vec3], u: &[Vec3]) -> f64 {
        let (mut residual, mut size) = (0.0, 0.0);
        for (index, ((r, u), weight)) in r.iter().zip(u).zip(&self.error_weights).enumerate() {
            residual += weight * (r - self.set(index).project(&self.trial(index, r, u))).norm_squared();
            size += weight * r.norm_squared();
        }
        residual.sqrt() / size.sqrt().max(self.error_floor)
    }

    /// Prepares `solve` for the matrix A N + B, with A and B block diagonal. No A means the identity.
    pub fn factorize(&mut self, left: Option<&[Mat3]>, shift: &[Mat3]) -> Result<(), Error> {
        self.factorizations += usize::from(self.workspace.factorize(self.problem, &self.roots, left, shift)?);
        // A solve's relative error is about ε/θ for the least step θ.
        let inexact = |block: &Mat3| f64::EPSILON > 0.01 * self.tolerance * block.diagonal().min();
        self.refinement = (left.is_none() && shift.iter().any(inexact)).then(|| shift.to_vec());
        Ok(())
    }

    /// Solves with the matrix of the last `factorize`.
    pub fn solve(&self, rhs: &[Vec3]) -> Vec<Vec3> {
        let r = self.workspace.solve(rhs);
        let Some(shift) = &self.refinement else { return r };
        let product = self.times(&r);
        let residual: Vec<Vec3> =
            (0..r.len()).map(|index| rhs[index] - product[index] - shift[index] * r[index]).collect();
        crate::shifted(&r, 1.0, &self.workspace.solve(&residual))
    }
}
