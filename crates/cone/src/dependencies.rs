//! The null space of N: impulses that move nothing, and velocities that no motion can give.
//!
//! ρ (N + ρ)⁻¹ keeps a vector of that space as it is, and shrinks any other by ρ over its eigenvalue.

use crate::envelope::Envelope;
use crate::scaled::Scaled;
use crate::{Error, Mat3, Problem, Vec3, Workspace, dot, norm, shifted};
use std::sync::Arc;

const FILTERINGS: usize = 3;

#[derive(Debug)]
pub struct Dependencies {
    problem: Problem,
    /// The factor is in the workspace unless it is an envelope.
    envelope: Option<Envelope>,
    workspace: Workspace,
    roots: Vec<f64>,
    rho: f64,
}

impl Dependencies {
    /// Rows that come nearer than the angle √`rho` to depending on others count as dependent.
    /// Those of a `similar` problem lend their analysis.
    pub fn new(problem: Problem, rho: f64, similar: Option<&Self>) -> Result<Self, Error> {
        let mut workspace = similar.map_or_else(Workspace::default, |similar| similar.workspace.with_analyses());
        if let Some(envelope) = Envelope::new(&problem, rho) {
            return Ok(Self { roots: envelope.roots.clone(), envelope: Some(envelope), workspace, rho, problem });
        }
        let mut scaled = Scaled::new(&problem, &mut workspace, true, 1.0);
        scaled.factorize(None, &vec![Mat3::identity() * rho; problem.constraints.len()])?;
        Ok(Self { roots: scaled.roots, envelope: None, workspace, rho, problem })
    }

    /// Whether they are those of these rows.
    pub fn are_of(&self, problem: &Problem, rho: f64) -> bool {
        let same = self.problem.blocks.iter().map(Arc::as_ptr).eq(problem.blocks.iter().map(Arc::as_ptr));
        same && self.rho == rho && self.problem.constraints == problem.constraints
    }

    fn null_part(&self, mut x: Vec<Vec3>) -> Vec<Vec3> {
        for _ in 0..FILTERINGS {
            match &self.envelope {
                Some(envelope) => envelope.solve(&mut x),
                None => x = self.workspace.solve(&x),
            }
            x.iter_mut().for_each(|x| *x *= self.rho);
        }
        x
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
