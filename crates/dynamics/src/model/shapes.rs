//! The shapes of rigid bodies, as users describe them. `flexcone` exports `Shape`, so its methods are public for good.

use super::parts::Placement;
use std::sync::Arc;

/// The shape of a rigid body, or one piece of a compound. Primitives are centred on their own origin.
#[derive(Clone, Debug)]
pub struct Shape {
    pub(super) kind: Kind,
    pub(super) placement: Placement,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Plane { normal: [f64; 3] },
    Sphere { radius: f64 },
    Cuboid { size: [f64; 3] },
    Cylinder { radius: f64, length: f64 },
    Capsule { radius: f64, length: f64 },
    Convex(Arc<[[f64; 3]]>),
    Mesh(Arc<SurfaceData>),
}

/// Triangles as a file holds them, before any mending.
#[derive(Clone, Debug, Default)]
pub struct SurfaceData {
    /// What messages call it.
    pub file: String,
    pub points: Vec<[f64; 3]>,
    pub triangles: Vec<[usize; 3]>,
}

impl SurfaceData {
    /// Multiplies each coordinate by its factor. A mirror image keeps its outside.
    pub fn scaled(mut self, factors: [f64; 3]) -> Self {
        self.points.iter_mut().for_each(|point| *point = [0, 1, 2].map(|axis| point[axis] * factors[axis]));
        if factors.iter().product::<f64>() < 0.0 {
            self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        self
    }

    pub fn into_shape(self) -> Shape {
        Shape::new(Kind::Mesh(Arc::new(self)))
    }
}

impl Shape {
    fn new(kind: Kind) -> Self {
        Self { kind, placement: Placement::default() }
    }

    pub(super) fn scaled(&self, factor: f64) -> Self {
        let times = |point: &[f64; 3]| point.map(|part| part * factor);
        let kind = match &self.kind {
            &Kind::Plane { normal } => Kind::Plane { normal },
            Kind::Sphere { radius } => Kind::Sphere { radius: radius * factor },
            Kind::Cuboid { size } => Kind::Cuboid { size: times(size) },
            Kind::Cylinder { radius, length } => Kind::Cylinder { radius: radius * factor, length: length * factor },
            Kind::Capsule { radius, length } => Kind::Capsule { radius: radius * factor, length: length * factor },
            Kind::Convex(points) => Kind::Convex(points.iter().map(times).collect()),
            Kind::Mesh(data) => Kind::Mesh(Arc::new((**data).clone().scaled([factor; 3]))),
        };
        Self { kind, placement: Placement { position: times(&self.placement.position), ..self.placement } }
    }

    /// A half-space whose `normal` points out of the solid side. Its body must be fixed.
    pub fn plane(normal: [f64; 3]) -> Self {
        Self::new(Kind::Plane { normal })
    }

    /// A ball.
    pub fn sphere(radius: f64) -> Self {
        Self::new(Kind::Sphere { radius })
    }

    /// A box with these full side lengths.
    pub fn cuboid(size: [f64; 3]) -> Self {
        Self::new(Kind::Cuboid { size })
    }

    /// A cylinder along its own z.
    pub fn cylinder(radius: f64, length: f64) -> Self {
        Self::new(Kind::Cylinder { radius, length })
    }

    /// A cylinder of this `length` along its own z, with half a ball added at each end.
    pub fn capsule(radius: f64, length: f64) -> Self {
        Self::new(Kind::Capsule { radius, length })
    }

    /// The convex hull of some points.
    pub fn convex(points: &[[f64; 3]]) -> Self {
        Self::new(Kind::Convex(points.into()))
    }

    /// A surface that may be concave, as triangles of indices into `points`. It must be closed unless its body is fixed.
    pub fn mesh(points: &[[f64; 3]], triangles: &[[usize; 3]]) -> Self {
        SurfaceData { file: "the surface".into(), points: points.into(), triangles: triangles.into() }.into_shape()
    }

    /// Moves the shape within its body.
    pub fn position(mut self, position: [f64; 3]) -> Self {
        self.placement.position = position;
        self
    }

    /// Turns the shape within its body, by the right-hand rule.
    pub fn rotation(mut self, axis: [f64; 3], degrees: f64) -> Self {
        self.placement.rotation = Some((axis, degrees));
        self
    }
}
