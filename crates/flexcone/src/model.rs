use crate::{Assembly, AssemblyInstance, Coupling, Drive, Joint};
use crate::{Body, ContactPair, Error, Flow, Load, Material, Mesh, Probe, Shape, Support};
use std::path::Path;
use std::sync::Arc;

/// Reads the tetrahedra and the named sets of a Gmsh, Abaqus, CalculiX, TetGen, Medit or VTK file.
pub fn read_mesh(path: impl AsRef<Path>) -> Result<Mesh, Error> {
    let file = flexcone_formats::read_mesh(path.as_ref()).map_err(|error| Error::Input(error.to_string()))?;
    Ok(file.into_mesh(path.as_ref()))
}

/// Reads an STL or OBJ file as the shape of a rigid body, with its coordinates multiplied by `scale`.
pub fn read_surface(path: impl AsRef<Path>, scale: f64) -> Result<Shape, Error> {
    Ok(flexcone_formats::read_surface(path.as_ref()).map_err(Error::Input)?.scaled([scale; 3]).into_shape())
}

/// A checked, immutable description of what to simulate. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Model(pub(crate) Arc<flexcone_dynamics::Model>);

impl Model {
    /// Starts a model that runs from time zero to `end` in steps of `step`.
    pub fn builder(step: f64, end: f64) -> ModelBuilder {
        ModelBuilder(flexcone_dynamics::ModelBuilder { step, end, ..Default::default() })
    }

    /// Reads a deck. Each of `overrides` is a `KEY=VALUE`, as the command line's `--set` takes it.
    pub fn from_deck(path: impl AsRef<Path>, overrides: &[&str]) -> Result<Self, Error> {
        let overrides: Vec<String> = overrides.iter().map(|&assignment| assignment.into()).collect();
        let model =
            flexcone_formats::read_deck(path.as_ref(), &overrides).map_err(|error| Error::Input(error.to_string()))?;
        Ok(Self(Arc::new(model)))
    }

    /// The degrees of freedom: six for each free rigid body, and three for each node of a solid.
    pub fn dofs(&self) -> usize {
        self.0.dofs()
    }

    /// What was mended in its meshes, and where its elements will lock.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.0.warnings().iter().map(String::as_str)
    }

    /// Whether a run counts as done though a step falls short: [`unconverged`](ModelBuilder::unconverged) is `"accept"`.
    pub fn accepts_unconverged(&self) -> bool {
        self.0.accepts_unconverged()
    }

    /// The names of the bodies, each copy of a repeated body apart.
    pub fn body_names(&self) -> impl Iterator<Item = &str> {
        self.0.bodies().map(|body| body.name)
    }
}

/// Collects a model. Its methods match the keys of a deck and have the same defaults; [`build`](Self::build) checks them.
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelBuilder(flexcone_dynamics::ModelBuilder);

impl ModelBuilder {
    fn edit(mut self, change: impl FnOnce(&mut flexcone_dynamics::ModelBuilder)) -> Self {
        change(&mut self.0);
        self
    }

    /// The acceleration of gravity. The default is none.
    pub fn gravity(self, gravity: [f64; 3]) -> Self {
        self.edit(|model| model.gravity = gravity)
    }

    /// The relative bound on the time error, above 0 and at most 0.1. The default is 1e-3. It excludes
    /// [`theta`](Self::theta).
    pub fn accuracy(self, accuracy: f64) -> Self {
        self.edit(|model| model.accuracy = Some(accuracy))
    }

    /// Selects the θ-method with fixed steps, in place of the second-order scheme with error control. From 0.5, which
    /// keeps energy, to 1, which is implicit Euler.
    pub fn theta(self, theta: f64) -> Self {
        self.edit(|model| model.theta = Some(theta))
    }

    /// The contact solver: one of [`Solver::methods`](crate::Solver::methods). The default is `"auto"`.
    pub fn method(self, name: &str) -> Self {
        self.edit(|model| model.solver.method = Some(name.into()))
    }

    /// How ADMM adapts its step: `"fixed"`, `"balanced"`, `"normalized"`, the default, or `"spectral"`.
    pub fn rho_policy(self, name: &str) -> Self {
        self.edit(|model| model.solver.rho_policy = Some(name.into()))
    }

    /// ADMM's first step, which has no unit. The default is 0.1.
    pub fn rho(self, rho: f64) -> Self {
        self.edit(|model| model.solver.rho = Some(rho))
    }

    /// The step of the splitting methods, between 0 and 2. The default is 0.2 for `"jacobi"`, 1.3 for `"psor-ac"`, and
    /// otherwise 1.
    pub fn omega(self, omega: f64) -> Self {
        self.edit(|model| model.solver.omega = Some(omega))
    }

    /// The share of that step that is taken, above 0 and up to 1, the default.
    pub fn lambda(self, lambda: f64) -> Self {
        self.edit(|model| model.solver.lambda = Some(lambda))
    }

    /// When Gauss-Seidel draws a new order of the contacts: `"never"`, `"once"` or `"always"`.
    pub fn shuffle(self, when: &str) -> Self {
        self.edit(|model| model.solver.shuffle = Some(when.into()))
    }

    /// The bound on the error of each solve, which has no unit. By default each island gets what its results need.
    pub fn tolerance(self, tolerance: f64) -> Self {
        self.edit(|model| model.solver.tolerance = Some(tolerance))
    }

    /// The most iterations of one solve. The default is 2,000.
    pub fn max_iterations(self, count: usize) -> Self {
        self.edit(|model| model.solver.max_iterations = Some(count))
    }

    /// What a step that falls short means for the run: `"fail"`, the default, or `"accept"`. Stepping goes on either
    /// way, and [`Model::accepts_unconverged`] gives the choice to the loop that steps.
    pub fn unconverged(self, name: &str) -> Self {
        self.edit(|model| model.unconverged = Some(name.into()))
    }

    /// The coefficient of friction between all bodies. The default is zero.
    pub fn friction(self, friction: f64) -> Self {
        self.edit(|model| model.contact.friction = Some(friction))
    }

    /// Newton's coefficient of restitution between all bodies. The default is zero.
    pub fn restitution(self, restitution: f64) -> Self {
        self.edit(|model| model.contact.restitution = Some(restitution))
    }

    /// The largest torque against rolling between all bodies, over the normal force. It is a length, by default zero.
    pub fn rolling_resistance(self, length: f64) -> Self {
        self.edit(|model| model.contact.rolling_resistance = Some(length))
    }

    /// The force with which any two bodies hold on to each other while they touch. The default is zero.
    pub fn cohesion(self, force: f64) -> Self {
        self.edit(|model| model.contact.cohesion = Some(force))
    }

    /// The overlap for each unit of force at any point of contact, and its `damping`, which is a time. By default
    /// contacts are hard.
    pub fn compliance(self, compliance: f64, damping: f64) -> Self {
        self.edit(|model| (model.contact.compliance, model.contact.damping) = (Some(compliance), Some(damping)))
    }

    /// What is done about overlap: `"auto"`, the default, `"gap"`, `"clamp"` or `"post"`.
    pub fn stabilization(self, name: &str) -> Self {
        self.edit(|model| model.stabilization = Some(name.into()))
    }

    /// The speed at which `"clamp"` parts overlapping bodies.
    pub fn recovery_speed(self, speed: f64) -> Self {
        self.edit(|model| model.recovery_speed = Some(speed))
    }

    /// The friction law: `"coulomb"`, the default, or its convex relaxation `"relaxed"`.
    pub fn law(self, name: &str) -> Self {
        self.edit(|model| model.law = Some(name.into()))
    }

    /// Overrides the contact settings for two bodies or two materials.
    pub fn pair(self, pair: ContactPair) -> Self {
        self.edit(|model| model.pairs.push(pair))
    }

    /// Defines a material for bodies to name.
    pub fn material(self, name: &str, material: Material) -> Self {
        self.edit(|model| model.materials.push((name.into(), material)))
    }

    /// Adds a body.
    pub fn body(self, body: Body) -> Self {
        self.edit(|model| model.bodies.push(body))
    }

    /// Adds a joint, a spring or a bushing.
    pub fn joint(self, joint: Joint) -> Self {
        self.edit(|model| model.joints.push(joint))
    }

    /// Ties the coordinates of two joints.
    pub fn coupling(self, coupling: Coupling) -> Self {
        self.edit(|model| model.couplings.push(coupling))
    }

    /// Drives a joint by its name, in place of its own drive. A name without the number of a copy stands for all copies.
    pub fn drive(self, joint: &str, drive: Drive) -> Self {
        self.edit(|model| model.drives.push((joint.into(), drive)))
    }

    /// Defines an assembly for instances to name.
    pub fn assembly(self, name: &str, assembly: Assembly) -> Self {
        self.edit(|model| model.assemblies.push((name.into(), assembly)))
    }

    /// Places an assembly.
    pub fn instance(self, instance: AssemblyInstance) -> Self {
        self.edit(|model| model.instances.push(instance))
    }

    /// Adds a support.
    pub fn support(self, support: Support) -> Self {
        self.edit(|model| model.supports.push(support))
    }

    /// Adds a load.
    pub fn load(self, load: Load) -> Self {
        self.edit(|model| model.loads.push(load))
    }

    /// Adds a source or a sink.
    pub fn flow(self, flow: Flow) -> Self {
        self.edit(|model| model.flows.push(flow))
    }

    /// Adds a probe, whose values [`Simulation::value`](crate::Simulation::value) reads.
    pub fn probe(self, probe: Probe) -> Self {
        self.edit(|model| model.probes.push(probe))
    }

    /// Checks the model. The error lists the faults, one on a line.
    pub fn build(&self) -> Result<Model, Error> {
        self.0.build().map(|model| Model(Arc::new(model))).map_err(Error::from_faults)
    }
}
