use crate::state::{self, find_body};
use crate::{Drive, Error, Load, Model, StateChange};
use flexcone_analysis::BodyView;
use flexcone_cone::Mode;
use flexcone_io::Checkpoint;
use flexcone_material::von_mises;
use flexcone_mechanics::report::{Report, StepError};
use flexcone_spec::suggestion;
use flexcone_support::Mat3;
use std::ops::ControlFlow;
use std::sync::Arc;

/// A model in motion.
#[derive(Debug)]
pub struct Simulation(flexcone_analysis::Simulation);

impl Simulation {
    /// Starts at time zero. Any overlap shows in the value `penetration`, and the first step removes it.
    pub fn new(model: &Model) -> Result<Self, Error> {
        let simulation = Self(flexcone_analysis::Simulation::new(Arc::clone(&model.0)).map_err(Error::input)?);
        simulation.device().map(|_| simulation)
    }

    /// The name of the GPU that the model's [`device`](crate::ModelBuilder::device) stands for, or `"cpu"`.
    pub fn device(&self) -> Result<String, Error> {
        self.0.device().map_err(Error::device)
    }

    /// The present state, versioned and checksummed, for [`resume`](Self::resume). Once a GPU is lost, it is the last
    /// state that was saved or that went to the GPU.
    pub fn checkpoint(&self) -> Vec<u8> {
        Checkpoint::of(&self.0).encode()
    }

    /// Goes on from a [`checkpoint`](Self::checkpoint), or from one that `flexcone run` wrote, bit for bit.
    ///
    /// The model must have the same bodies, supports, joints and step. Its drives and loads apply, but for those that
    /// were set between steps, which the checkpoint holds.
    ///
    /// ```
    /// # use flexcone::{Body, Model, Shape, Simulation};
    /// let ball = Body::rigid("ball", Shape::sphere(0.1)).mass(1.0);
    /// let model = Model::builder(0.01, 1.0).gravity([0.0, 0.0, -9.81]).body(ball).build()?;
    /// let mut first = Simulation::new(&model)?;
    /// assert!(first.step()?.converged());
    /// let mut second = Simulation::resume(&model, &first.checkpoint())?;
    /// assert!(first.step()?.converged() && second.step()?.converged());
    /// assert_eq!(first.body("ball")?.position(), second.body("ball")?.position());
    /// # Ok::<(), flexcone::Error>(())
    /// ```
    pub fn resume(model: &Model, checkpoint: &[u8]) -> Result<Self, Error> {
        let mut simulation = Self::new(model)?;
        let restored =
            Checkpoint::decode(checkpoint).and_then(|checkpoint| Ok(simulation.0.restore(&checkpoint.state)?));
        restored.map(|()| simulation).map_err(|cause| Error::Input(format!("the checkpoint {cause}")))
    }

    /// Takes one step, past the end time too. On an error the state is as it was.
    pub fn step(&mut self) -> Result<StepReport, Error> {
        Ok(self.step_while(|| true)?.unwrap_or(StepReport(Report::default(), Vec::new())))
    }

    /// The same, but asks between its sub-steps whether to `go_on`. If not, there is no report and the state is as it was.
    pub fn step_while(&mut self, mut go_on: impl FnMut() -> bool + Send) -> Result<Option<StepReport>, Error> {
        let mut watch = |_| if go_on() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let mut warnings = if self.0.steps_taken() == 0 { self.0.first_warnings() } else { Vec::new() };
        let report = self.0.step_watched(&mut watch).map_err(|failure| match failure.cause {
            StepError::Device(_) => Error::device(failure).after(&warnings),
            _ => Error::Numerics(failure.to_string()).after(&warnings),
        })?;
        let Some(report) = report else { return Ok(None) };
        warnings.extend(self.0.overlap_warnings().into_iter().chain(self.0.inversion_warnings()));
        warnings.extend(self.0.jam_warning().map(String::from).into_iter().chain(self.0.stability_warnings()));
        warnings.extend(self.0.convergence_failure().map(|cause| format!("the step did not converge: {cause}")));
        Ok(Some(StepReport(report, warnings)))
    }

    /// Steps until the `time` is reached, or for infinity until the model is finished. Returns the steps' warnings.
    ///
    /// A step that falls short is taken and is then an error, unless the model [accepts](Model::accepts_unconverged) it.
    /// An error's message ends with the warnings so far.
    pub fn advance_to(&mut self, time: f64) -> Result<Vec<String>, Error> {
        self.advance_while(time, || true)
    }

    /// The same for as long as it may `go_on`, as in [`step_while`](Self::step_while).
    pub fn advance_while(&mut self, time: f64, mut go_on: impl FnMut() -> bool + Send) -> Result<Vec<String>, Error> {
        let (mut warnings, model) = (Vec::new(), self.0.model());
        if time.is_nan() || time < self.time() - model.step * (1.0 + 1e-9) {
            return Err(Error::Input(format!(
                "cannot go to t = {time} from t = {}; resume a checkpoint to go back",
                self.time()
            )));
        }
        loop {
            let next = &self.0.model().stages[self.0.model().stage_after(self.0.steps_taken())];
            let is_due = match next.finds_modes() || time == f64::INFINITY {
                true => !self.is_finished(),
                false => self.time() < time - 1e-6 * next.step,
            };
            let stepped = if is_due && go_on() { self.step_while(&mut go_on) } else { Ok(None) };
            let Some(report) = stepped.map_err(|error| error.after(&warnings))? else { return Ok(warnings) };
            warnings.extend(report.1);
            if let Some(cause) = self.0.convergence_failure().filter(|_| !self.0.model().accepts_unconverged) {
                // The step's last warning tells of the same failure.
                warnings.pop();
                let message = format!("the step to t = {} did not converge: {cause}", self.time());
                return Err(Error::Numerics(message).after(&warnings));
            }
        }
    }

    /// Gives bodies, and then joints, new positions and velocities. The energy that this adds counts as `work`, and the
    /// forces of the last step are forgotten. On an error nothing changes.
    pub fn set_state(&mut self, changes: &[StateChange]) -> Result<(), Error> {
        let (bodies, joints) = state::resolve(self.0.model(), changes)?;
        self.0.fetch().map_err(Error::device)?;
        self.0.set_state(&bodies, &joints).map_err(Error::input)
    }

    /// Replaces a joint's drive from now on, or removes it. A controller calls this between steps:
    ///
    /// ```
    /// # use flexcone::{Body, Drive, Joint, Model, Probe, Shape, Simulation};
    /// let model = Model::builder(0.01, 3.0)
    ///     .body(Body::rigid("cart", Shape::sphere(0.1)).mass(1.0))
    ///     .joint(Joint::new("rail", "prismatic", "world", "cart").at([0.0; 3]).axis([1.0, 0.0, 0.0]))
    ///     .probe(Probe::joint("rail", "rail"))
    ///     .build()?;
    /// let mut simulation = Simulation::new(&model)?;
    /// while !simulation.is_finished() {
    ///     let force = 25.0 * (1.0 - simulation.value("rail.q")?) - 10.0 * simulation.body("cart")?.velocity()[0];
    ///     simulation.set_drive("rail", Some(Drive::force(force)))?;
    ///     assert!(simulation.step()?.converged());
    /// }
    /// assert!((simulation.value("rail.q")? - 1.0).abs() < 1e-4);
    /// # Ok::<(), flexcone::Error>(())
    /// ```
    pub fn set_drive(&mut self, joint: &str, drive: Option<Drive>) -> Result<(), Error> {
        self.0.set_drive(joint, drive.as_ref().map(|drive| &drive.0)).map_err(Error::from_faults)
    }

    /// Replaces all of the model's loads from now on. Points and regions are still those at time zero.
    pub fn set_loads(&mut self, loads: &[Load]) -> Result<(), Error> {
        self.0.set_loads(loads.iter().map(|load| load.0.clone()).collect()).map_err(Error::from_faults)
    }

    /// The present time.
    pub fn time(&self) -> f64 {
        self.0.time()
    }

    /// Whether the model's end time has been reached.
    pub fn is_finished(&self) -> bool {
        self.0.steps_taken() >= self.0.model().steps
    }

    /// The present value of a column of `history.csv`, such as `"energy"` or a probe's `"tip.z"`.
    pub fn value(&self, column: &str) -> Result<f64, Error> {
        let unknown = || Error::Input(format!("there is no column `{column}`; {}", suggestion(column, self.columns())));
        self.0.value(column).ok_or_else(unknown)
    }

    /// The names of all those columns.
    pub fn columns(&self) -> Vec<String> {
        self.0.history_columns()
    }

    /// Their present values.
    pub fn values(&self) -> &[f64] {
        self.0.history_row()
    }

    /// Those of the latest modal stage, rising, in cycles for each unit of time. A rigid mode has zero, and one that
    /// would grow and not swing has the negative of its rate over 2π.
    pub fn frequencies(&self) -> &[f64] {
        self.0.spectra().iter().rfind(|spectrum| !spectrum.is_buckling).map_or(&[], |spectrum| &spectrum.values)
    }

    /// Those of the latest buckling stage, rising: the multiples of its loads at which the model buckles.
    pub fn load_factors(&self) -> &[f64] {
        self.0.spectra().iter().rfind(|spectrum| spectrum.is_buckling).map_or(&[], |spectrum| &spectrum.values)
    }

    /// After the step of a modal or a buckling stage, each mode's displacements of a body, the largest in the model being
    /// about one. A solid has one for each of its [`nodes`](BodyState::nodes). A rigid body has that of its centre, and
    /// then its rotation.
    pub fn mode_shapes(&self, body: &str) -> Result<Vec<Vec<[f64; 3]>>, Error> {
        let index = find_body(self.0.model(), body)?;
        let shape = |view: flexcone_analysis::Simulation| {
            let body = view.body(index);
            let parts =
                body.solid().map_or_else(|| vec![body.velocity(), body.angular_velocity()], |fields| fields.velocities);
            parts.into_iter().map(Into::into).collect()
        };
        Ok(self.0.modes().map(shape).collect())
    }

    /// The present state of a body.
    pub fn body(&self, name: &str) -> Result<BodyState<'_>, Error> {
        self.0.fetch().map_err(Error::device)?;
        find_body(self.0.model(), name).map(|index| BodyState(self.0.body(index)))
    }

    /// The contacts of the last step with their mean forces, those that stayed open included. A bed that was lost
    /// with its GPU has none.
    pub fn contacts(&self) -> impl Iterator<Item = Contact<'_>> {
        self.0.contact_results().iter().map(|contact| Contact {
            bodies: contact.bodies.map(|body| self.0.body(body).name()),
            point: contact.point.into(),
            normal: (-contact.normal).into(),
            force: (-contact.force).into(),
            state: state_of(contact.mode),
        })
    }
}

/// How a step went.
#[derive(Clone, Debug)]
#[must_use = "a step may not have converged"]
pub struct StepReport(Report, Vec<String>);

impl StepReport {
    /// Whether contacts, forces, geometry and energy all met their tolerances, under the model's own contact law.
    pub fn converged(&self) -> bool {
        self.0.convergence_failure.is_none() && self.0.jammed_substeps == 0
    }

    /// Whether they did so, but only with the law changed in the [`locked_substeps`](Self::locked_substeps).
    pub fn relaxed(&self) -> bool {
        self.0.convergence_failure.is_none() && self.0.jammed_substeps > 0
    }

    /// What the command would warn of in this step: overlaps, inverted elements, a jam, an instability, or why it fell short.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.1.iter().map(String::as_str)
    }

    /// The contact solver's final error.
    pub fn error(&self) -> f64 {
        self.0.error
    }

    /// The contact solver's iterations, over all islands and Newton iterations.
    pub fn iterations(&self) -> usize {
        self.0.iterations
    }

    /// The elements that are inside out at the end of the step: each solid's name, and their numbers in its mesh.
    /// If they do not recover, a later step fails.
    pub fn inverted(&self) -> impl Iterator<Item = (&str, &[u64])> {
        self.0.inverted.iter().map(|inversion| (inversion.body.as_str(), &inversion.elements[..]))
    }

    /// The sub-steps in which friction jammed a body, where rigid contact has no solution. Its impact was taken as
    /// plastic, or its contacts were regularized within the usual overlap.
    pub fn locked_substeps(&self) -> usize {
        self.0.jammed_substeps
    }

    /// How often the motion was solved for and held against the geometry and the forces. At rest that is once.
    pub fn newton_iterations(&self) -> usize {
        self.0.newton_iterations
    }

    /// The number of pieces that the step was taken in.
    pub fn substeps(&self) -> usize {
        self.0.substeps
    }
}

/// One body now, in world axes.
#[derive(Clone, Copy, Debug)]
pub struct BodyState<'a>(BodyView<'a>);

fn state_of(mode: Mode) -> ContactState {
    match mode {
        Mode::Open => ContactState::Open,
        Mode::Stick => ContactState::Stick,
        Mode::Slip => ContactState::Slip,
    }
}

fn rows(matrix: &Mat3) -> [[f64; 3]; 3] {
    matrix.transpose().into()
}

impl BodyState<'_> {
    /// Its mass, which is zero for a fixed body.
    pub fn mass(&self) -> f64 {
        self.0.mass()
    }

    /// False while it waits for a source, and once a sink has taken it.
    pub fn is_present(&self) -> bool {
        self.0.present()
    }

    /// The centre of mass; for a fixed body, the centre of its shape.
    pub fn position(&self) -> [f64; 3] {
        self.0.centre().into()
    }

    /// The rows of the rotation from its own axes to the world's. A solid's axes follow its mean motion.
    pub fn rotation(&self) -> [[f64; 3]; 3] {
        rows(&self.0.rotation())
    }

    /// The velocity of the centre of mass.
    pub fn velocity(&self) -> [f64; 3] {
        self.0.velocity().into()
    }

    /// For a solid, that of a rigid body with its shape and angular momentum.
    pub fn angular_velocity(&self) -> [f64; 3] {
        self.0.angular_velocity().into()
    }

    /// The net force of all contacts on it, averaged over the last step.
    pub fn contact_force(&self) -> [f64; 3] {
        self.0.contact_force().into()
    }

    /// The elements of a solid, a beam or a shell: VTK's number for the type of each, and its places among the [`nodes`](Self::nodes).
    pub fn cells(&self) -> impl Iterator<Item = (u8, Vec<usize>)> {
        self.0.elements().into_iter()
    }

    /// The nodes of a solid, in the order of its mesh. Where materials meet, a node has the stress of the first, and is
    /// listed again after all the others for each further one. A rigid body has none. A beam or a shell has the
    /// stress where each section is stressed most, and no values of contact.
    pub fn nodes(&self) -> Vec<Node> {
        let Some(fields) = self.0.solid() else { return Vec::new() };
        let node = |at: usize| Node {
            position: fields.positions[at].into(),
            displacement: fields.displacements[at].into(),
            velocity: fields.velocities[at].into(),
            stress: rows(&fields.stresses[at]),
            von_mises: von_mises(&fields.stresses[at]),
            plastic_strain: fields.plastic_strains[at],
            contact_pressure: fields.contacts[at].pressure,
            contact_shear: fields.contacts[at].shear.into(),
            contact_gap: fields.contacts[at].gap,
            contact_slip: fields.contacts[at].slip,
            contact_state: state_of(fields.contacts[at].mode),
        };
        (0..fields.positions.len()).map(node).collect()
    }
}

/// The values at a node of a solid, in world axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Where it is.
    pub position: [f64; 3],
    /// How far it has moved since time zero.
    pub displacement: [f64; 3],
    /// Its velocity.
    pub velocity: [f64; 3],
    /// The elastic Cauchy stress, extrapolated from the node's elements of one material and averaged.
    pub stress: [[f64; 3]; 3],
    /// The equivalent stress.
    pub von_mises: f64,
    /// The accumulated equivalent plastic strain, recovered as the stress is.
    pub plastic_strain: f64,
    /// The normal force of contacts on a unit of the present surface; zero inside the solid.
    pub contact_pressure: f64,
    /// The same for the force of friction.
    pub contact_shear: [f64; 3],
    /// The distance to the surface that it faces. Far from any, it is the distance within which contacts are tracked.
    pub contact_gap: f64,
    /// How far it has slid under load since time zero.
    pub contact_slip: f64,
    /// What its contact does.
    pub contact_state: ContactState,
}

/// A point of contact, in world axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact<'a> {
    /// The names of the two bodies, which are the same where a solid touches itself.
    pub bodies: [&'a str; 2],
    /// Where it is.
    pub point: [f64; 3],
    /// The unit normal, from the first body to the second.
    pub normal: [f64; 3],
    /// The force of the first body on the second.
    pub force: [f64; 3],
    /// What it does.
    pub state: ContactState,
}

/// What a contact does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ContactState {
    /// It carries no force.
    Open,
    /// Its force is inside the friction cone.
    Stick,
    /// It slides.
    Slip,
}
