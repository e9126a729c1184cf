//! The things that a model is built from. `flexcone` exports these types, so their methods are public for good.

/// A density and, for solids, elastic constants.
#[derive(Clone, Debug)]
pub struct Material {
    pub(super) density: f64,
    pub(super) young_and_poisson: Option<(f64, f64)>,
    pub(super) mass_damping: f64,
    pub(super) stiffness_damping: f64,
}

impl Material {
    /// A material for rigid bodies.
    pub fn new(density: f64) -> Self {
        Self { density, young_and_poisson: None, mass_damping: 0.0, stiffness_damping: 0.0 }
    }

    /// Gives it Young's modulus and Poisson's ratio, which solids need.
    pub fn elastic(self, young: f64, poisson: f64) -> Self {
        Self { young_and_poisson: Some((young, poisson)), ..self }
    }

    /// Rayleigh damping of solids, C = `mass` · M + `stiffness` · K. The first is a rate and the second a time.
    pub fn damping(self, mass: f64, stiffness: f64) -> Self {
        Self { mass_damping: mass, stiffness_damping: stiffness, ..self }
    }
}

/// A position, and a turn about an axis in degrees.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Placement {
    pub position: [f64; 3],
    pub rotation: Option<([f64; 3], f64)>,
}

/// The shape of a rigid body, centred on its own origin.
#[derive(Clone, Debug)]
pub struct Shape {
    pub(super) primitive: flexcone_geometry::Shape,
    pub(super) placement: Placement,
}

impl Shape {
    fn new(primitive: flexcone_geometry::Shape) -> Self {
        Self { primitive, placement: Placement::default() }
    }

    /// A half-space whose `normal` points out of the solid side. Its body must be fixed.
    pub fn plane(normal: [f64; 3]) -> Self {
        Self::new(flexcone_geometry::Shape::Plane { normal: normal.into() })
    }

    /// A ball.
    pub fn sphere(radius: f64) -> Self {
        Self::new(flexcone_geometry::Shape::Sphere { radius })
    }

    /// A box with these full side lengths.
    pub fn cuboid(size: [f64; 3]) -> Self {
        Self::new(flexcone_geometry::Shape::Cuboid { size: size.into() })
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

/// The tetrahedra of a solid.
#[derive(Clone, Debug)]
pub struct Mesh {
    pub(super) size: [f64; 3],
    pub(super) cells: [usize; 3],
}

impl Mesh {
    /// A box centred on its origin, with nodes at the corners of its cells and six tetrahedra in each.
    pub fn cuboid(size: [f64; 3], cells: [usize; 3]) -> Self {
        Self { size, cells }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Geometry {
    Rigid(Shape),
    Solid(Mesh),
}

/// A rigid body or a solid, with its place and velocity at time zero.
#[derive(Clone, Debug)]
pub struct Body {
    pub(super) name: String,
    pub(super) geometry: Geometry,
    pub(super) material: Option<String>,
    pub(super) mass: Option<f64>,
    pub(super) fixed: bool,
    pub(super) placement: Placement,
    pub(super) velocity: [f64; 3],
    pub(super) angular_velocity: [f64; 3],
    pub(super) repeats: Vec<(usize, [f64; 3])>,
}

impl Body {
    fn new(name: &str, geometry: Geometry) -> Self {
        Self {
            name: name.into(),
            geometry,
            material: None,
            mass: None,
            fixed: false,
            placement: Placement::default(),
            velocity: [0.0; 3],
            angular_velocity: [0.0; 3],
            repeats: Vec::new(),
        }
    }

    /// A rigid body. It also needs a [`material`](Self::material) or a [`mass`](Self::mass), or to be [`fixed`](Self::fixed).
    pub fn rigid(name: &str, shape: Shape) -> Self {
        Self::new(name, Geometry::Rigid(shape))
    }

    /// A finite-element body of the named material.
    pub fn solid(name: &str, mesh: Mesh, material: &str) -> Self {
        Self::new(name, Geometry::Solid(mesh)).material(material)
    }

    /// Names its material, which gives its density and selects contact pairs.
    pub fn material(self, name: &str) -> Self {
        Self { material: Some(name.into()), ..self }
    }

    /// Gives a rigid body this mass, spread evenly over its shape.
    pub fn mass(self, mass: f64) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// Makes a rigid body immovable.
    pub fn fixed(self) -> Self {
        Self { fixed: true, ..self }
    }

    /// Places the body's own origin.
    pub fn position(mut self, position: [f64; 3]) -> Self {
        self.placement.position = position;
        self
    }

    /// Turns the body about its own origin, by the right-hand rule.
    pub fn rotation(mut self, axis: [f64; 3], degrees: f64) -> Self {
        self.placement.rotation = Some((axis, degrees));
        self
    }

    /// The velocity of its centre of mass.
    pub fn velocity(self, velocity: [f64; 3]) -> Self {
        Self { velocity, ..self }
    }

    /// Its angular velocity about the centre of mass, in world axes and radians.
    pub fn angular_velocity(self, angular_velocity: [f64; 3]) -> Self {
        Self { angular_velocity, ..self }
    }

    /// Makes a row of copies named `name[0]`, `name[1]` and so on. Further calls repeat the whole row.
    pub fn repeat(mut self, count: usize, offset: [f64; 3]) -> Self {
        self.repeats.push((count, offset));
        self
    }
}

/// A constant force or torque on a body, in world axes.
#[derive(Clone, Debug)]
pub struct Load {
    pub(super) body: String,
    pub(super) value: [f64; 3],
    pub(super) is_torque: bool,
    pub(super) at: Option<[f64; 3]>,
}

impl Load {
    /// A force through the centre of mass. On a solid it is spread by mass, like gravity.
    pub fn force(body: &str, force: [f64; 3]) -> Self {
        Self { body: body.into(), value: force, is_torque: false, at: None }
    }

    /// A torque. On a solid it is spread so as to turn the body as a whole.
    pub fn torque(body: &str, torque: [f64; 3]) -> Self {
        Self { is_torque: true, ..Self::force(body, torque) }
    }

    /// Applies a force at the material point that starts here.
    pub fn at(self, point: [f64; 3]) -> Self {
        Self { at: Some(point), ..self }
    }
}

/// A request for columns in the history.
#[derive(Clone, Debug)]
pub struct Probe {
    pub(super) name: String,
    pub(super) body: String,
    pub(super) at: Option<[f64; 3]>,
}

impl Probe {
    /// Follows a body's centre of mass, or a fixed body's origin.
    pub fn body(name: &str, body: &str) -> Self {
        Self { name: name.into(), body: body.into(), at: None }
    }

    /// Follows the material point that starts here. On a solid, this adds the stress.
    pub fn at(self, point: [f64; 3]) -> Self {
        Self { at: Some(point), ..self }
    }
}

/// Contact settings for two bodies or two materials. A pair of bodies wins over a pair of materials.
#[derive(Clone, Debug)]
pub struct ContactPair {
    pub(super) names: [String; 2],
    pub(super) of_materials: bool,
    pub(super) friction: Option<f64>,
    pub(super) restitution: Option<f64>,
}

impl ContactPair {
    /// Two bodies. The name of a repeated body stands for all its copies.
    pub fn bodies(first: &str, second: &str) -> Self {
        Self { names: [first.into(), second.into()], of_materials: false, friction: None, restitution: None }
    }

    /// Any two bodies of these materials.
    pub fn materials(first: &str, second: &str) -> Self {
        Self { of_materials: true, ..Self::bodies(first, second) }
    }

    /// Their coefficient of friction.
    pub fn friction(self, friction: f64) -> Self {
        Self { friction: Some(friction), ..self }
    }

    /// Their coefficient of restitution.
    pub fn restitution(self, restitution: f64) -> Self {
        Self { restitution: Some(restitution), ..self }
    }
}
