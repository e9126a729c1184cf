//! `summary.json`

use super::{WriteError, writing};
use flexcone_dynamics::{Failure, Report, Simulation};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

/// The version of the results folder as a whole.
const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Running,
    Converged,
    Unconverged,
    Failed,
}

/// The totals of a run.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    format: u32,
    version: &'static str,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
    pub steps: u64,
    pub unconverged_steps: u64,
    /// Those that ended with inverted elements.
    pub inverted_steps: u64,
    substeps: usize,
    dofs: usize,
    pub iterations: usize,
    pub factorizations: usize,
    largest_error: f64,
    initial_penetration: f64,
    pub largest_penetration: f64,
    /// That of the thinnest free body, against which a report judges overlaps.
    thickness: Option<f64>,
    /// Whether anything but gravity can add energy.
    driven: bool,
    pub stepping_seconds: f64,
    seconds: BTreeMap<&'static str, f64>,
    /// In the order of the frames' `body` and `material` numbers.
    bodies: Vec<String>,
    joints: Vec<String>,
    materials: Vec<String>,
    warnings: Vec<String>,
}

impl Summary {
    pub fn new(simulation: &Simulation) -> Self {
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION"),
            status: Status::Running,
            failure: None,
            steps: 0,
            unconverged_steps: 0,
            inverted_steps: 0,
            substeps: 0,
            dofs: simulation.model().dofs(),
            iterations: 0,
            factorizations: 0,
            largest_error: 0.0,
            initial_penetration: simulation.penetration(),
            largest_penetration: 0.0,
            thickness: simulation.model().thickness(),
            driven: simulation.model().is_driven(),
            stepping_seconds: 0.0,
            seconds: BTreeMap::new(),
            bodies: simulation.bodies().map(|body| body.name().into()).collect(),
            joints: simulation.model().joint_names().map(String::from).collect(),
            materials: simulation.model().materials().to_vec(),
            warnings: simulation.model().warnings().to_vec(),
        }
    }

    /// Counts a step that has been taken.
    pub fn add(&mut self, simulation: &Simulation, report: &Report) {
        self.steps += 1;
        self.unconverged_steps += u64::from(report.shortfall.is_some());
        self.inverted_steps += u64::from(!report.inverted.is_empty());
        self.substeps += report.substeps;
        self.iterations += report.iterations;
        self.factorizations += report.factorizations;
        self.largest_error = self.largest_error.max(report.error);
        self.largest_penetration = self.largest_penetration.max(simulation.penetration());
    }

    /// Settles the status, and splits `stepping_seconds` by phase.
    pub fn close(&mut self, simulation: &Simulation, failure: Option<&Failure>) {
        self.status = match (failure, self.unconverged_steps) {
            (Some(_), _) => Status::Failed,
            (None, 0) => Status::Converged,
            (None, _) => Status::Unconverged,
        };
        self.failure = failure.map(Failure::to_string);
        self.seconds = simulation.phases().named().into();
        self.seconds.insert("other", (self.stepping_seconds - self.seconds.values().sum::<f64>()).max(0.0));
    }

    pub(super) fn write(&self, folder: &Path) -> Result<(), WriteError> {
        writing(&folder.join("summary.json"), |path| std::fs::write(path, serde_json::to_string_pretty(self)? + "\n"))
    }
}
