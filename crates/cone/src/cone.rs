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
    /// low ≤ γ_N ≤ high and |γ_T| ≤ radius: friction with a given threshold.
    Cylinder { low: f64, high: f64, radius: f64 },
}

/// What a contact does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Mode {
    Open,
    Stick,
    Slip,
}

#[inline]
pub(crate) fn tangential_norm(v: &Vec3) -> f64 {
    (v.y * v.y + v.z * v.z).sqrt()
}

/// The tangential part of `p`, shortened to `radius` if it is longer.
#[inline]
pub(crate) fn onto_disc(radius: f64, p: &Vec3) -> Vec3 {
    let tangential = tangential_norm(p);
    Vec3::new(0.0, p.y, p.z) * if tangential > radius { radius / tangential } else { 1.0 }
}

/// The derivatives of `onto_disc` by the point and by the radius.
pub(crate) fn disc_jacobian(radius: f64, p: &Vec3) -> (Mat3, Vec3) {
    let tangential = tangential_norm(p);
    if tangential <= radius {
        return (Mat3::from_diagonal(&Vec3::new(0.0, 1.0, 1.0)) * f64::from(radius > 0.0), Vec3::zeros());
    }
    let around = Vec3::new(0.0, -p.z, p.y) / tangential;
    (around * around.transpose() * (radius / tangential), Vec3::new(0.0, p.y, p.z) / tangential)
}

/// Clamps the normal part at zero, and the tangential part to the disc that this allows (Alart and Curnier, 1991).
#[inline]
pub(crate) fn clamp_to_cone(friction: f64, p: &Vec3) -> Vec3 {
    let normal = p.x.max(0.0);
    onto_disc(friction * normal, p) + Vec3::x() * normal
}

impl Set {
    /// The set of the impulses times a positive factor.
    pub(crate) fn times(self, factor: f64) -> Self {
        let Self::Cylinder { low, high, radius } = self else { return self };
        Self::Cylinder { low: low * factor, high: high * factor, radius: radius * factor }
    }

    /// Whether `p` projects on the apex (open), is inside (stick), or projects on the mantle (slip).
    #[inline]
    pub(crate) fn mode(self, p: &Vec3) -> Mode {
        let friction = match self {
            Self::Cone { friction } => friction,
            Self::Cylinder { .. } if self.project(p) != *p => return Mode::Slip,
            _ => return Mode::Stick,
        };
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
    #[inline]
    pub(crate) fn project(self, p: &Vec3) -> Vec3 {
        if let Self::Cylinder { low, high, radius } = self {
            return onto_disc(radius, p) + Vec3::x() * p.x.max(low).min(high);
        }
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
            (Self::Cylinder { low, high, radius }, _) => {
                disc_jacobian(radius, p).0 + Mat3::from_diagonal(&Vec3::x()) * f64::from(low < p.x && p.x < high)
            }
            (_, Mode::Open) => Mat3::zeros(),
            _ => Mat3::identity(),
        }
    }

    /// û − u: the anti-relaxation term μ|u_T| e_N of exact friction.
    #[inline]
    pub(crate) fn lift(self, law: Law, u: &Vec3) -> Vec3 {
        match (self, law) {
            (Self::Cone { friction }, Law::Coulomb) => Vec3::new(friction * tangential_norm(u), 0.0, 0.0),
            _ => Vec3::zeros(),
        }
    }
}

/// The unit vector along the cone's mantle on the side of `p`.
#[inline]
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

    #[test]
    fn no_admissible_point_is_nearer_than_the_projection() {
        let mut rng = fastrand::Rng::with_seed(5);
        for trial in 0..2000 {
            let set = match trial % 2 {
                0 => Set::Cone { friction: 2.0 * rng.f64() },
                _ => Set::Cylinder { low: -0.2 * rng.f64(), high: 0.2 * rng.f64(), radius: 0.3 * rng.f64() },
            };
            let [p, other] = [(); 2].map(|()| Vec3::from_fn(|_, _| rng.f64() - 0.5));
            let nearest = set.project(&p);
            assert!((p - nearest).dot(&(set.project(&other) - nearest)) < 1e-15);
            assert!((set.project(&nearest) - nearest).norm() < 1e-15);
            assert!((set.times(1e6).project(&(p * 1e6)) / 1e6 - nearest).norm() < 1e-15);
        }
    }
}
