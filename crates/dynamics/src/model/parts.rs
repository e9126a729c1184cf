//! The things that a model is built from. `flexcone` exports these types, so their methods are public for good.

use super::rigid::Shapes;
use super::{Fill, Mesh, Region, Shape};
use flexcone_fem::Law;

/// A density and, for solids, elastic constants.
#[derive(Clone, Debug)]
pub struct Material {
    pub(super) density: f64,
    pub(super) young_and_poisson: Option<(f64, f64)>,
    pub(super) law: Law,
    pub(super) mass_damping: f64,
    pub(super) stiffness_damping: f64,
}

impl Material {
    /// A material for rigid bodies.
    pub fn new(density: f64) -> Self {
        Self { density, young_and_poisson: None, law: Law::Corotational, mass_damping: 0.0, stiffness_damping: 0.0 }
    }

    /// Gives it Young's modulus and Poisson's ratio, which solids need.
    pub fn elastic(self, young: f64, poisson: f64) -> Self {
        Self { young_and_poisson: Some((young, poisson)), ..self }
    }

    /// Makes it neo-Hookean, for large strains as in rubber. The default is corotational: linear in the stretch.
    pub fn neo_hookean(self) -> Self {
        Self { law: Law::NeoHookean, ..self }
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

#[derive(Clone, Debug)]
pub(super) enum Geometry {
    Rigid(Shapes),
    Solid(Mesh),
}

/// A rigid body or a solid, with its place and velocity at time zero.
#[derive(Clone, Debug)]
pub struct Body {
    pub(super) name: String,
    pub(super) geometry: Geometry,
    pub(super) material: Option<String>,
    /// The regions of a solid that have materials of their own.
    pub(super) inserts: Vec<(Region, String)>,
    pub(super) self_contact: bool,
    pub(super) mass: Option<f64>,
    pub(super) inertia: Option<[f64; 6]>,
    pub(super) centre_of_mass: Option<[f64; 3]>,
    pub(super) fixed: bool,
    pub(super) placement: Placement,
    pub(super) velocity: [f64; 3],
    pub(super) angular_velocity: [f64; 3],
    pub(super) repeats: Vec<(usize, [f64; 3])>,
    pub(super) fill: Option<Fill>,
}

impl Body {
    fn new(name: &str, geometry: Geometry) -> Self {
        Self {
            name: name.into(),
            geometry,
            material: None,
            inserts: Vec::new(),
            self_contact: true,
            mass: None,
            inertia: None,
            centre_of_mass: None,
            fixed: false,
            placement: Placement::default(),
            velocity: [0.0; 3],
            angular_velocity: [0.0; 3],
            repeats: Vec::new(),
            fill: None,
        }
    }

    /// A rigid body. It also needs a [`material`](Self::material) or a [`mass`](Self::mass), or to be [`fixed`](Self::fixed).
    pub fn rigid(name: &str, shape: Shape) -> Self {
        Self::new(name, Geometry::Rigid(Shapes::One(shape)))
    }

    /// A rigid body of any number of shapes. With none it touches nothing, and needs an [`inertia`](Self::inertia)
    /// unless it is fixed.
    pub fn compound(name: &str, shapes: impl IntoIterator<Item = Shape>) -> Self {
        Self::new(name, Geometry::Rigid(Shapes::Many(shapes.into_iter().collect())))
    }

    /// A finite-element body of the named material.
    pub fn solid(name: &str, mesh: Mesh, material: &str) -> Self {
        Self::new(name, Geometry::Solid(mesh)).material(material)
    }

    /// Names its material, which gives its density and selects contact pairs.
    pub fn material(self, name: &str) -> Self {
        Self { material: Some(name.into()), ..self }
    }

    /// Gives the elements in a region of a solid another material. Where regions overlap, the later one wins.
    pub fn material_in(mut self, region: Region, name: &str) -> Self {
        self.inserts.push((region, name.into()));
        self
    }

    /// Whether a solid's surface collides with itself, as it does by default.
    pub fn self_contact(self, self_contact: bool) -> Self {
        Self { self_contact, ..self }
    }

    /// Gives a rigid body this mass, spread evenly over its shapes unless it has an [`inertia`](Self::inertia).
    pub fn mass(self, mass: f64) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// Gives a rigid body with a [`mass`](Self::mass) its inertia tensor about the centre of mass, in its own axes:
    /// the components xx, yy, zz, xy, yz and xz, where xy is −∫ x y dm.
    pub fn inertia(self, inertia: [f64; 6]) -> Self {
        Self { inertia: Some(inertia), ..self }
    }

    /// The centre of mass of a body with an [`inertia`](Self::inertia), in its own axes. The default is its origin.
    pub fn centre_of_mass(self, centre: [f64; 3]) -> Self {
        Self { centre_of_mass: Some(centre), ..self }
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

    /// Makes copies of a free rigid body at random, named `name[0]`, `name[1]` and so on.
    pub fn fill(self, fill: Fill) -> Self {
        Self { fill: Some(fill), ..self }
    }

    /// A rigid body that is larger by `factor`, at the same density.
    pub(super) fn scaled(&self, factor: f64) -> Self {
        let Geometry::Rigid(shapes) = &self.geometry else { return self.clone() };
        Self {
            geometry: Geometry::Rigid(match shapes {
                Shapes::One(shape) => Shapes::One(shape.scaled(factor)),
                Shapes::Many(shapes) => Shapes::Many(shapes.iter().map(|shape| shape.scaled(factor)).collect()),
            }),
            mass: self.mass.map(|mass| mass * factor.powi(3)),
            inertia: self.inertia.map(|inertia| inertia.map(|part| part * factor.powi(5))),
            centre_of_mass: self.centre_of_mass.map(|centre| centre.map(|part| part * factor)),
            ..self.clone()
        }
    }
}
