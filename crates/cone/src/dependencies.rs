//! The null space of N: impulses that move nothing, and velocities that no motion can give.
//!
//! ρ (N + ρ)⁻¹ keeps a vector of that space as it is, and shrinks any other by ρ over its eigenvalue.

use crate::envelope::Envelope;
use crate::scaled::Scaled;
use crate::{Error, Mat3, Problem, Vec3, Workspace, dot, norm, shifted};
use std::sync::Arc;

const FILTERINGS: usize = 3;
/// ρ. Rows that come nearer than its root, as an angle, to depending on others count as dependent (empirical).
const RHO: f64 = 9e-10;

#[derive(Debug)]
pub struct Dependencies {
    problem: Problem,
    /// The factor is in the workspace unless it is an envelope.
    envelope: Option<Envelope>,
    workspace: Workspace,
    roots: Vec<f64>,
}

impl Dependencies {
    /// Those of a `similar` problem lend their analysis.
    pub fn new(problem: Problem, similar: Option<&Self>) -> Result<Self, Error> {
        let mut workspace = similar.map_or_else(Workspace::default, |similar| similar.workspace.with_analyses());
        if let Some(envelope) = Envelope::new(&problem, RHO) {
            return Ok(Self { roots: envelope.roots.clone(), envelope: Some(envelope), workspace, problem });
        }
        let mut scaled = Scaled::new(&problem, &mut workspace, true, 1.0);
        scaled.factorize(None, &vec![Mat3::identity() * RHO; problem.constraints.len()])?;
        Ok(Self { roots: scaled.roots, envelope: None, workspace, problem })
    }

    /// Whether they are those of these rows.
    pub fn are_of(&self, problem: &Problem) -> bool {
        let same = self.problem.blocks.iter().map(Arc::as_ptr).eq(problem.blocks.iter().map(Arc::as_ptr));
        same && self.problem.constraints == problem.constraints
    }

    /// Overwrites x with ρ (N + ρ)⁻¹x.
    fn filter(&self, x: &mut Vec<Vec3>) {
        match &self.envelope {
            Some(envelope) => envelope.solve(x),
            None => *x = self.workspace.solve(x),
        }
        x.iter_mut().for_each(|x| *x *= RHO);
    }

    fn null_part(&self, mut x: Vec<Vec3>) -> Vec<Vec3> {
        (0..FILTERINGS).for_each(|_| self.filter(&mut x));
        x
    }

    /// ½ ln det(N + ρ): the logarithm of the product of the rows' singular values, none of which counts as less than √ρ.
    pub fn log_volume(&self) -> f64 {
        self.envelope.as_ref().map_or_else(|| self.workspace.log_determinant(), Envelope::log_determinant) / 2.0
    }

    /// The least motion that gives the rows these `velocities`, but for their conflict (iterated Tikhonov regularization).
    pub fn least_motion(&self, velocities: &[Vec3]) -> Vec<Vec<Vec3>> {
        let (mut left, mut sum) = (self.scaled_by(velocities, -1), vec![Vec3::zeros(); velocities.len()]);
        for _ in 0..FILTERINGS {
            self.filter(&mut left);
            sum = shifted(&sum, RHO.recip(), &left);
        }
        self.problem.response(&self.scaled_by(&sum, -1))
    }

    /// The velocities that a `motion` gives the rows.
    pub fn rates(&self, motion: &[Vec<Vec3>]) -> Vec<Vec3> {
        self.problem.row_velocities(motion, &vec![Vec3::zeros(); self.roots.len()])
    }

    fn scaled_by(&self, values: &[Vec3], power: i32) -> Vec<Vec3> {
        values.iter().zip(&self.roots).map(|(value, root)| value * root.powi(power)).collect()
    }

    /// The least change of the rows' velocities after which some motion can give them.
    pub fn conflict(&self, velocities: &[Vec3]) -> Vec<Vec3> {
        self.scaled_by(&self.null_part(self.scaled_by(velocities, -1)), 1)
    }

    /// The part of the impulses that moves nothing. Without it they are the least that have their effect.
    pub fn self_stress(&self, impulses: &[Vec3]) -> Vec<Vec3> {
        self.scaled_by(&self.null_part(self.scaled_by(impulses, 1)), -1)
    }

    /// Whether the rows tell all of a random motion, as they do if they leave none free.
    pub fn leave_no_freedom(&self) -> bool {
        let mut rng = fastrand::Rng::with_seed(0x5eed);
        let mut draw = |size: usize| Vec::from_iter((0..size).map(|_| Vec3::from_fn(|_, _| rng.f64() - 0.5)));
        let motion = Vec::from_iter(self.problem.blocks.iter().map(|block| draw(block.size())));
        norm(&shifted(&motion.concat(), -1.0, &self.least_motion(&self.rates(&motion)).concat())) < 1e-3
    }

    /// The dimension of the null space among the rows that `used` marks with one, and each constraint's share of it.
    pub fn redundancy(&self, used: &[Vec3]) -> (usize, Vec<f64>) {
        let (mut rng, mut basis) = (fastrand::Rng::with_seed(0x5eed), Vec::<Vec<Vec3>>::new());
        loop {
            let mut next = self.null_part(used.iter().map(|used| used.map(|used| used * (rng.f64() - 0.5))).collect());
            // Twice, since the first pass leaves the rounding of what it removes.
            for known in basis.iter().chain(&basis) {
                next = shifted(&next, -dot(&next, known), known);
            }
            let length = norm(&next);
            if length.is_nan() || length < 1e-5 {
                let share = |index: usize| basis.iter().map(|vector| vector[index].norm_squared()).sum::<f64>().sqrt();
                return (basis.len(), (0..used.len()).map(share).collect());
            }
            basis.push(next.iter().map(|value| value / length).collect());
        }
    }
}
