//! The problem as the methods see it: r = γ√s and u/√s, so that N has a diagonal near one and ρ has no unit.

use crate::delassus::Delassus;
use crate::posed::Posed;
use crate::residual::ErrorNorm;
use crate::{Error, Mat3, Problem, Rolling, Set, Vec3, Workspace, difference, norm, scale_of, shifted};
use std::sync::OnceLock;

const POWER_ITERATIONS: usize = 20;
/// The power method comes from below.
const NORM_MARGIN: f64 = 1.05;

pub(crate) struct Scaled<'a> {
    pub problem: &'a Problem,
    workspace: &'a mut Workspace,
    /// √s for each constraint.
    pub roots: Vec<f64>,
    pub posed: Posed,
    /// The diagonal blocks of N; for solids, an estimate.
    pub diagonal: Vec<Mat3>,
    /// The error that has no unit, by which methods steer.
    pub error_norm: ErrorNorm,
    pub tolerance: f64,
    explicit: Option<Delassus>,
    norm: OnceLock<f64>,
    /// B, while the factor is too inexact to be used without refinement.
    refinement: Option<Vec<Mat3>>,
    /// Whether the saddle-point matrix is the condensed one, once it is assembled.
    condensed: Option<bool>,
    pub factorizations: usize,
}

impl<'a> Scaled<'a> {
    /// Without preconditioning, all constraints share the mean scale.
    pub fn new(problem: &'a Problem, workspace: &'a mut Workspace, preconditioned: bool, tolerance: f64) -> Self {
        let mut diagonal = problem.diagonal_blocks();
        let diagonals: Vec<f64> = diagonal.iter().map(scale_of).collect();
        let mean = diagonals.iter().sum::<f64>() / diagonals.len() as f64;
        let scales: Vec<f64> =
            diagonals.iter().map(|&diagonals| if preconditioned { diagonals } else { mean }).collect();
        let roots: Vec<f64> = scales.iter().map(|scale| scale.sqrt()).collect();
        diagonal.iter_mut().zip(&scales).for_each(|(block, scale)| *block /= *scale);
        let rows = || problem.constraints.iter().zip(&roots);
        let rescaled = |row: &Rolling| {
            let [arm, spin_arm] = [row.arm, row.spin_arm].map(|arm| arm * roots[row.torque] / roots[row.contact]);
            Rolling { arm, spin_arm, ..*row }
        };
        let posed = Posed {
            rolling: problem.rolling.iter().map(rescaled).collect(),
            bearings: problem.bearings.iter().map(|bearing| bearing.mapped(|at| (at, roots[at]))).collect(),
            sets: rows().map(|(row, root)| row.set.times(*root)).collect(),
            law: problem.law,
            free: rows().map(|(row, root)| row.free_velocity / *root).collect(),
            shift: 0.0,
        };
        Self {
            error_norm: ErrorNorm::without_units(problem, &diagonals, &scales, tolerance),
            problem,
            workspace,
            roots,
            posed,
            diagonal,
            tolerance,
            explicit: None,
            norm: OnceLock::new(),
            refinement: None,
            condensed: None,
            factorizations: 0,
        }
    }

    pub fn set(&self, index: usize) -> Set {
        self.posed.sets[index]
    }

    pub fn len(&self) -> usize {
        self.roots.len()
    }

    pub fn project(&self, points: &[Vec3]) -> Vec<Vec3> {
        points.iter().zip(&self.posed.sets).map(|(point, set)| set.project(point)).collect()
    }

    /// û − u
    pub fn lift(&self, index: usize, u: &Vec3) -> Vec3 {
        self.set(index).lift(self.posed.law, u)
    }

    /// û
    pub fn lifted(&self, u: &[Vec3]) -> Vec<Vec3> {
        u.iter().enumerate().map(|(index, u)| u + self.lift(index, u)).collect()
    }

    /// Divides by √s, which turns r into γ and a velocity into a scaled one.
    pub fn divide(&self, values: &[Vec3]) -> Vec<Vec3> {
        values.iter().zip(&self.roots).map(|(value, root)| value / *root).collect()
    }

    /// Forms N, if that takes no more than `budget` products of blocks.
    pub fn make_explicit(&mut self, budget: Option<usize>) -> Result<(), Error> {
        if self.explicit.is_none() {
            self.explicit = Some(Delassus::new(self.problem, &self.roots, budget)?);
        }
        Ok(())
    }

    /// N without the shift.
    pub fn explicit(&self) -> &Delassus {
        self.explicit.as_ref().expect("methods make N explicit before they read it")
    }

    /// N r from the problem's own data, which for solids are the factors of H.
    pub fn times_afresh(&self, r: &[Vec3]) -> Vec<Vec3> {
        self.divide(&self.problem.delassus_times(&self.divide(r)))
    }

    /// (N + shift) r
    pub fn times(&self, r: &[Vec3]) -> Vec<Vec3> {
        let product = self.explicit.as_ref().map_or_else(|| self.times_afresh(r), |explicit| explicit.times(r));
        if self.posed.shift == 0.0 { product } else { shifted(&product, self.posed.shift, r) }
    }

    pub fn velocities(&self, r: &[Vec3]) -> Vec<Vec3> {
        shifted(&self.times(r), 1.0, &self.posed.free)
    }

    /// An estimate of the largest eigenvalue of N + shift.
    pub fn norm(&self) -> f64 {
        let power_method = || {
            let mut rng = fastrand::Rng::with_seed(0x5eed);
            let mut x: Vec<Vec3> = (0..self.len()).map(|_| Vec3::from_fn(|_, _| rng.f64() - 0.5)).collect();
            for _ in 0..POWER_ITERATIONS {
                let length = norm(&x).max(f64::MIN_POSITIVE);
                x = self.times_afresh(&x.iter().map(|x| x / length).collect::<Vec<_>>());
            }
            (NORM_MARGIN * norm(&x)).max(1.0)
        };
        self.norm.get_or_init(power_method) + self.posed.shift
    }

    pub fn error(&self, r: &[Vec3], u: &[Vec3]) -> f64 {
        self.error_norm.error(&self.posed, r, u)
    }

    /// Prepares `solve` for the matrix A (N + shift) + B, with A and B block diagonal. No A means the identity.
    pub fn factorize(&mut self, left: Option<&[Mat3]>, added: &[Mat3]) -> Result<(), Error> {
        self.factorize_without(left, added, &mut Vec::new())
    }

    /// The same with no impulse on the `omitted` constraints, which are in rising order. The list is cleared unless
    /// their rows of N are at hand.
    pub fn factorize_without(
        &mut self,
        left: Option<&[Mat3]>,
        added: &[Mat3],
        omitted: &mut Vec<usize>,
    ) -> Result<(), Error> {
        if self.condensed.is_none() {
            self.condensed = Some(self.workspace.prepare(self.problem, &self.roots)?);
        }
        omitted.retain(|_| self.condensed == Some(true));
        let weight = |index: usize| left.map_or(Mat3::identity(), |left| left[index]);
        let whole: Vec<Mat3> = (0..self.len()).map(|index| added[index] + weight(index) * self.posed.shift).collect();
        self.factorizations += usize::from(self.workspace.factorize(left, &whole, omitted)?);
        // A solve's relative error is about ε/θ for the least step θ.
        let inexact = |block: &Mat3| f64::EPSILON > 0.01 * self.tolerance * block.diagonal().min();
        self.refinement = (left.is_none() && whole.iter().any(inexact)).then(|| added.to_vec());
        Ok(())
    }

    /// The velocities of the contacts that the factor omits. Unless `whole`, open ones are given no sliding.
    pub fn omitted_velocities(&self, r: &[Vec3], whole: bool) -> Vec<Vec3> {
        self.workspace.omitted_velocities(r, &self.posed.free, whole)
    }

    /// The same as `solve`, in a series of right-hand sides that converges. Where the factor is inexact it solves for the
    /// change since the `last` one and its solution, so that its error falls with that change and needs no refinement.
    pub fn solve_next(&self, rhs: Vec<Vec3>, last: &mut Option<[Vec<Vec3>; 2]>) -> Vec<Vec3> {
        let r = match last.take() {
            Some([before, r]) => shifted(&r, 1.0, &self.workspace.solve(&difference(&rhs, &before))),
            None => self.solve(&rhs),
        };
        *last = self.refinement.is_some().then(|| [rhs, r.clone()]);
        r
    }

    /// Solves with the matrix of the last `factorize`.
    pub fn solve(&self, rhs: &[Vec3]) -> Vec<Vec3> {
        let r = self.workspace.solve(rhs);
        let Some(added) = &self.refinement else { return r };
        let product = self.times(&r);
        let residual: Vec<Vec3> =
            (0..r.len()).map(|index| rhs[index] - product[index] - added[index] * r[index]).collect();
        shifted(&r, 1.0, &self.workspace.solve(&residual))
    }
}
