//! The placements that `*INSTANCE` and `*SYSTEM` describe.

use flexcone_support::{Mat3, Vec3};

#[derive(Clone, Copy)]
pub struct Frame {
    rotation: Mat3,
    origin: Vec3,
}

impl Default for Frame {
    fn default() -> Self {
        Self { rotation: Mat3::identity(), origin: Vec3::zeros() }
    }
}

/// The point that starts at `first` among `numbers`, with zero for those left out.
fn point(numbers: &[f64], first: usize) -> Vec3 {
    Vec3::from_fn(|axis, _| numbers.get(first + axis).copied().unwrap_or(0.0))
}

fn direction(vector: Vec3) -> Result<Vec3, String> {
    vector.try_normalize(0.0).ok_or_else(|| "these points do not define an axis; move them apart".into())
}

impl Frame {
    pub fn apply(&self, position: [f64; 3]) -> [f64; 3] {
        (self.rotation * Vec3::from(position) + self.origin).into()
    }

    /// Follows the frame with a data line of `*INSTANCE`: a translation, or two points on an axis and an angle.
    pub fn then(self, numbers: &[f64]) -> Result<Self, String> {
        let start = point(numbers, 0);
        match *numbers {
            [] | [_] | [_, _] | [_, _, _] => Ok(Self { origin: self.origin + start, ..self }),
            [_, _, _, _, _, _, 0.0] => Ok(self),
            [_, _, _, _, _, _, degrees] => {
                let cross = direction(point(numbers, 3) - start)?.cross_matrix();
                let (sin, cos) = degrees.to_radians().sin_cos();
                let turn = Mat3::identity() + sin * cross + (1.0 - cos) * cross * cross;
                Ok(Self { rotation: turn * self.rotation, origin: start + turn * (self.origin - start) })
            }
            _ => Err("an instance is placed by 3 numbers (a translation) or 7 (a rotation); correct the line".into()),
        }
    }

    /// The frame of `*SYSTEM`: its origin, then perhaps a point on its x axis, then perhaps one in its xy plane.
    pub fn through(numbers: &[f64]) -> Result<Self, String> {
        let origin = point(numbers, 0);
        let along = if numbers.len() > 3 { point(numbers, 3) - origin } else { Vec3::x() };
        let z = if numbers.len() > 6 { direction(along.cross(&(point(numbers, 6) - origin)))? } else { Vec3::z() };
        let y = direction(z.cross(&along))?;
        Ok(Self { rotation: Mat3::from_columns(&[y.cross(&z), y, z]), origin })
    }
}

/// What a node's three numbers mean. Angles are in degrees.
#[derive(Clone, Copy)]
pub enum Coordinates {
    Rectangular,
    Cylindrical,
    Spherical,
}

impl Coordinates {
    pub fn named(system: Option<&str>) -> Result<Self, String> {
        match system.map(str::to_uppercase).as_deref() {
            None | Some("R") => Ok(Self::Rectangular),
            Some("C") => Ok(Self::Cylindrical),
            Some("S") => Ok(Self::Spherical),
            Some(other) => Err(format!("SYSTEM={other} is not known; use R, C or S")),
        }
    }

    pub fn rectangular(self, [first, second, third]: [f64; 3]) -> [f64; 3] {
        let around = |radius: f64, z| [radius * second.to_radians().cos(), radius * second.to_radians().sin(), z];
        match self {
            Self::Rectangular => [first, second, third],
            Self::Cylindrical => around(first, third),
            Self::Spherical => around(first * third.to_radians().cos(), first * third.to_radians().sin()),
        }
    }
}
