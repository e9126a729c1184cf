//! The set that one constraint's impulse lies in, and the friction law on it.

use crate::{Mat3, Vec3};

/// How sliding enters a contact's complementarity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Law {
    /// Exact Coulomb friction: the impulse is complementary to û = u + μ|u_T| e_N (De Saxcé and Feng, 1998).
    #[default]
    Coulomb,
    /// The convex relaxation, û = u, under which sliding bodies lift by μ|u_T| h.
    Relaxed,
}

/// The admissible impulses of three rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Set {
    /// |γ_T| ≤ μ γ_N, the normal being the first row. With μ = 0 it is a unilateral row.
    Cone { friction: f64 },
    /// Any impulse: the rows are equalities. A row of zeros takes no part.
    Bilateral,
}

/// What a contact does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Open,
    Stick,
    Slip,
}

pub(crate) fn tangential_norm(v: &Vec3) -> f64 {
    (v.y * v.y + v.z * v.z).sqrt()
}

impl Set {
    /// Whether `p` projects on the apex (open), is inside (stick), or projects on the mantle (slip).
    pub(crate) fn mode(self, p: &Vec3) -> Mode {
        let Self::Cone { friction } = self else { return Mode::Stick };
        let tangential = tangential_norm(p);
        if friction * tangential <= -p.x {
            Mode::Open
        } else if tangential <= friction * p.x {
            Mode::Stick
        } else {
            Mode::Slip
        }
    }

    /// The nearest admissible impulse.
    pub(crate) fn project(self, p: &Vec3) -> Vec3 {
        match (self, self.mode(p)) {
            (Self::Cone { friction }, Mode::Slip) => {
                let ray = mantle_ray(friction, p);
                ray * ray.dot(p)
            }
            (_, Mode::Open) => Vec3::zeros(),
            _ => *p,
        }
    }

    /// The derivative of `project`.
    pub(crate) fn projection_jacobian(self, p: &Vec3) -> Mat3 {
        match (self, self.mode(p)) {
            (Self::Cone { friction }, Mode::Slip) => {
                let (ray, tangential) = (mantle_ray(friction, p), tangential_norm(p));
                let around = Vec3::new(0.0, -p.z, p.y) / tangential;
                ray * ray.transpose() + around * around.transpose() * (friction * ray.x * ray.dot(p) / tangential)
            }
            (_, Mode::Open) => Mat3::zeros(),
            _ => Mat3::identity(),
        }
    }

    /// û − u: the anti-relaxation term μ|u_T| e_N of exact friction.
    pub(crate) fn lift(self, law: Law, u: &Vec3) -> Vec3 {
        match (self, law) {
            (Self::Cone { friction }, Law::Coulomb) => Vec3::new(friction * tangential_norm(u), 0.0, 0.0),
            _ => Vec3::zeros(),
        }
    }
}

/// The unit vector along the cone's mantle on the side of `p`.
fn mantle_ray(friction: f64, p: &Vec3) -> Vec3 {
    let slope = friction / tangential_norm(p);
    Vec3::new(1.0, slope * p.y, slope * p.z) / (1.0 + friction * friction).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projection_splits_a_point_orthogonally_and_has_the_stated_derivative() {
        let mut rng = fastrand::Rng::with_seed(1);
        for trial in 0..2000 {
            let friction = if trial % 10 == 0 { 0.0 } else { 2.0 * rng.f64() };
            let (set, p) = (Set::Cone { friction }, Vec3::from_fn(|_, _| rng.f64() - 0.5));
            let (inside, polar) = (set.project(&p), p - set.project(&p));
            assert!(tangential_norm(&inside) <= friction * inside.x + 1e-14 && inside.x >= 0.0);
            assert!(friction * tangential_norm(&polar) <= -polar.x + 1e-14);
            assert!(inside.dot(&polar).abs() < 1e-14);
            let step = Vec3::from_fn(|_, _| rng.f64() - 0.5) * 1e-7;
            let change = (set.project(&(p + step)) - set.project(&(p - step))) / 2.0;
            assert!((change - set.projection_jacobian(&p) * step).norm() < 1e-13);
        }
    }
}
