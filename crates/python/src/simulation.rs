//! A model in motion.

use crate::calls::{Failure, bytes_of, caught, detached, in_place, interruptible};
use crate::model::Model;
use flexcone::{Drive, Function, Load, Node, StateChange};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Up to this many, a second thread gains nothing.
const FEW_DOFS: usize = 300;

/// With its model's dofs.
#[pyclass(module = "flexcone._core")]
pub struct Simulation(flexcone::Simulation, usize);

#[derive(FromPyObject)]
enum Given {
    Constant(f64),
    Formula(String),
    Table(Vec<[f64; 2]>),
}

impl From<Given> for Function {
    fn from(given: Given) -> Self {
        match given {
            Given::Constant(value) => value.into(),
            Given::Formula(text) => text.as_str().into(),
            Given::Table(points) => Self::table(&points),
        }
    }
}

/// A dict with one of these keys.
#[derive(FromPyObject)]
enum Command {
    Position {
        #[pyo3(item)]
        position: Given,
    },
    Velocity {
        #[pyo3(item)]
        velocity: Given,
    },
    Force {
        #[pyo3(item)]
        force: Given,
    },
}

/// A dict with the fields of `StepReport`.
#[derive(IntoPyObject)]
struct Report {
    converged: bool,
    relaxed: bool,
    error: f64,
    iterations: usize,
    substeps: usize,
    newton_iterations: usize,
    warnings: Vec<String>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct BodyChange {
    name: String,
    position: Option<Vector>,
    rotation: Option<[Vector; 3]>,
    velocity: Option<Vector>,
    angular_velocity: Option<Vector>,
    positions: Option<Vec<Vector>>,
    velocities: Option<Vec<Vector>>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct JointChange {
    name: String,
    position: Option<f64>,
    velocity: Option<f64>,
}

type Vector = [f64; 3];
type Names<'a> = (&'a str, &'a str);
/// Its own numbers, those of its nodes, and its cells and their types as VTK lists them.
type Body<'py> = (Bound<'py, PyByteArray>, Bound<'py, PyByteArray>, Bound<'py, PyByteArray>, Bound<'py, PyByteArray>);

fn node_row(node: &Node) -> impl Iterator<Item = f64> + use<> {
    let [a, b, c] = node.stress;
    let scalars = [
        node.von_mises,
        node.plastic_strain,
        node.contact_pressure,
        node.contact_gap,
        node.contact_slip,
        f64::from(node.contact_state as u8),
    ];
    [node.position, node.displacement, node.velocity, node.contact_shear, a, b, c].into_iter().flatten().chain(scalars)
}

impl Simulation {
    /// Finds the history's row while the threads are at hand, so that reading it needs none.
    fn changed<T: Send>(
        &mut self,
        py: Python,
        change: impl FnOnce(&mut flexcone::Simulation, &(dyn Fn() -> bool + Sync)) -> Result<T, Failure> + Send,
    ) -> PyResult<T> {
        let (simulation, is_small) = (&mut self.0, self.1 <= FEW_DOFS);
        let work = |go_on: &(dyn Fn() -> bool + Sync)| {
            let outcome = change(simulation, go_on);
            simulation.values();
            outcome
        };
        if is_small { in_place(py, work) } else { interruptible(py, |asked| work(&|| !asked.load(Relaxed))) }
    }
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(py: Python, model: &Model, checkpoint: Option<&[u8]>) -> PyResult<Self> {
        detached(py, || {
            let model = flexcone::Model::from(Arc::clone(&model.compiled));
            let simulation = checkpoint.map_or_else(
                || flexcone::Simulation::new(&model),
                |bytes| flexcone::Simulation::resume(&model, bytes),
            )?;
            simulation.values();
            Ok(Self(simulation, model.dofs()))
        })
    }

    /// Only an interrupt, which raises, leaves it without a report.
    fn step(&mut self, py: Python) -> PyResult<Option<Report>> {
        Ok(self.changed(py, |simulation, go_on| Ok(simulation.step_while(go_on)?))?.map(|report| Report {
            converged: report.converged(),
            relaxed: report.relaxed(),
            error: report.error(),
            iterations: report.iterations(),
            substeps: report.substeps(),
            newton_iterations: report.newton_iterations(),
            warnings: report.warnings().map(String::from).collect(),
        }))
    }

    fn advance_to(&mut self, py: Python, time: f64) -> PyResult<Vec<String>> {
        self.changed(py, |simulation, go_on| Ok(simulation.advance_while(time, go_on)?))
    }

    #[getter]
    fn time(&self) -> f64 {
        self.0.time()
    }

    #[getter]
    fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    #[getter]
    fn device(&self) -> PyResult<String> {
        Ok(caught(|| Ok(self.0.device()?))?)
    }

    #[getter]
    fn spectra(&self) -> (Vec<f64>, Vec<f64>) {
        (self.0.frequencies().into(), self.0.load_factors().into())
    }

    fn value(&self, column: &str) -> PyResult<f64> {
        Ok(caught(|| Ok(self.0.value(column)?))?)
    }

    fn row(&self) -> PyResult<(Vec<String>, Vec<f64>)> {
        Ok(caught(|| Ok((self.0.columns(), self.0.values().into())))?)
    }

    fn checkpoint<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &detached(py, || Ok(self.0.checkpoint()))?))
    }

    fn set_drive(
        &mut self,
        joint: &str,
        command: Option<Command>,
        max_force: Option<f64>,
        stiffness: Option<f64>,
        damping: Option<f64>,
    ) -> PyResult<()> {
        let drive = command.map(|command| {
            let drive = match command {
                Command::Position { position } => Drive::position(position),
                Command::Velocity { velocity } => Drive::velocity(velocity),
                Command::Force { force } => Drive::force(force),
            };
            let drive = max_force.into_iter().fold(drive, Drive::max_force);
            let drive = stiffness.into_iter().fold(drive, Drive::stiffness);
            damping.into_iter().fold(drive, Drive::damping)
        });
        Ok(caught(|| Ok(self.0.set_drive(joint, drive)?))?)
    }

    /// Those of a deck's `text`.
    fn set_loads(&mut self, py: Python, path: PathBuf, text: &str) -> PyResult<()> {
        self.changed(py, |simulation, _| {
            let loads = flexcone_io::deck::parse_spec(&path, text).map_err(Failure::input)?.load;
            Ok(simulation.set_loads(&Vec::from_iter(loads.into_iter().map(Load::from)))?)
        })
    }

    fn set_state(&mut self, py: Python, bodies: Vec<BodyChange>, joints: Vec<JointChange>) -> PyResult<()> {
        let of_body = |BodyChange { name, position, rotation, velocity, angular_velocity, positions, velocities }| {
            let change = position.into_iter().fold(StateChange::body(&name), StateChange::position);
            let change = rotation.into_iter().fold(change, StateChange::rotation);
            let change = velocity.into_iter().fold(change, StateChange::velocity);
            let change = angular_velocity.into_iter().fold(change, StateChange::angular_velocity);
            let change = positions.as_deref().into_iter().fold(change, StateChange::positions);
            velocities.as_deref().into_iter().fold(change, StateChange::velocities)
        };
        let joints = joints.iter().map(|joint| StateChange::joint(&joint.name, joint.position, joint.velocity));
        let changes = Vec::from_iter(bodies.into_iter().map(of_body).chain(joints));
        self.changed(py, |simulation, _| Ok(simulation.set_state(&changes)?))
    }

    fn body<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Body<'py>> {
        let (own, nodes, cells, kinds) = detached(py, || {
            let body = self.0.body(name)?;
            let [a, b, c] = body.rotation();
            let vectors = [body.position(), body.velocity(), body.angular_velocity(), body.contact_force(), a, b, c];
            let own = Vec::from_iter(vectors.into_iter().flatten().chain([body.mass(), f64::from(body.is_present())]));
            let (mut cells, mut kinds) = (Vec::new(), Vec::new());
            for (kind, points) in body.cells() {
                cells.extend([points.len()].into_iter().chain(points).map(|index| index as i64));
                kinds.push(kind);
            }
            Ok((own, Vec::from_iter(body.nodes().iter().flat_map(node_row)), cells, kinds))
        })?;
        Ok((bytes_of(py, &own), bytes_of(py, &nodes), bytes_of(py, &cells), bytes_of(py, &kinds)))
    }

    /// Their bodies, and for each its point, normal, force and state.
    fn contacts<'py>(&self, py: Python<'py>) -> PyResult<(Vec<Names<'_>>, Bound<'py, PyByteArray>)> {
        let contacts = detached(py, || Ok(Vec::from_iter(self.0.contacts())))?;
        let row = |contact: &flexcone::Contact| {
            [contact.point, contact.normal, contact.force].into_iter().flatten().chain([f64::from(contact.state as u8)])
        };
        Ok((
            contacts.iter().map(|contact| contact.bodies.into()).collect(),
            bytes_of(py, &Vec::from_iter(contacts.iter().flat_map(row))),
        ))
    }

    fn mode_shapes<'py>(&self, py: Python<'py>, body: &str) -> PyResult<(usize, Bound<'py, PyByteArray>)> {
        let shapes = detached(py, || Ok(self.0.mode_shapes(body)?))?;
        Ok((shapes.len(), bytes_of(py, &shapes.concat())))
    }
}
