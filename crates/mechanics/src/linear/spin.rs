//! What steady rotation adds to small motion, in axes that turn with it: M ẍ + G ẋ + (K + S) x = 0.

use super::{Linear, Part};
use crate::Vec3;
use crate::body::{ANGULAR, LINEAR};
use flexcone_support::dot;

impl Linear<'_> {
    fn spin(&self, part: &Part) -> Vec3 {
        self.states[part.body].angular_velocity()
    }

    /// The fastest spin of a body.
    pub fn fastest_spin(&self) -> f64 {
        self.parts.iter().map(|part| self.spin(part).norm()).fold(0.0, f64::max)
    }

    /// The mean of Ω² over the kinetic energy of a motion.
    pub fn mean_square_spin(&self, x: &[Vec3]) -> f64 {
        let momenta = self.mass_times(x);
        let of_part =
            |part: &Part| self.spin(part).norm_squared() * dot(&x[part.rows.clone()], &momenta[part.rows.clone()]);
        self.parts.iter().map(of_part).sum::<f64>() / dot(x, &momenta)
    }

    /// The most by which the spins of two joined bodies differ. No axes turn with both.
    pub fn relative_spin(&self) -> f64 {
        let in_world = |row: usize| {
            let part = &self.parts[self.part_of(row)];
            self.states[part.body].axes * self.spin(part)
        };
        let pairs = self.springs.iter().flat_map(|spring| spring.terms.windows(2));
        pairs.map(|pair| (in_world(pair[0].0) - in_world(pair[1].0)).norm()).fold(0.0, f64::max)
    }

    /// G x and S x: Coriolis's force 2Ω × M x and the spin softening Ω × (Ω × M x). For the turn of a rigid body they
    /// come from Euler's equation.
    pub fn spin_times(&self, x: &[Vec3]) -> [Vec<Vec3>; 2] {
        let (mut gyroscopic, mut softening) = (self.mass_times(x), vec![Vec3::zeros(); self.size]);
        for part in &self.parts {
            let (spin, shape) = (self.spin(part), &self.states[part.body].shape);
            let is_rigid = shape.points.is_empty();
            for row in part.rows.clone().filter(|&row| !is_rigid || row == part.rows.start + LINEAR) {
                let turned = spin.cross(&gyroscopic[row]);
                (gyroscopic[row], softening[row]) = (turned * 2.0, spin.cross(&turned));
            }
            if is_rigid {
                let (row, momentum) = (part.rows.start + ANGULAR, shape.inertia * spin);
                let torque = |change: Vec3| spin.cross(&(shape.inertia * change)) + change.cross(&momentum);
                let turned = spin.cross(&x[row]);
                gyroscopic[row] = shape.inertia * turned + torque(x[row]);
                // K is symmetric, so it lacks the skew part of the steady torque's turn.
                softening[row] = torque(turned) + x[row].cross(&spin.cross(&momentum)) / 2.0;
            }
        }
        [gyroscopic, softening]
    }
}
