//! The folder that `compare` writes: a table, each problem's convergence, and performance profiles.

mod plot;
mod profile;

pub use plot::{Axis, Curve, Plot};

use flexcone_cone::{Outcome, Sample};
use flexcone_io::WriteError;
use flexcone_io::disk::writing;
use profile::profile;
use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

const TABLE: &str = "results.csv";
const COLUMNS: [&str; 9] =
    ["problem", "contacts", "method", "status", "error", "iterations", "factorizations", "seconds", "note"];
/// Exact solutions are drawn at this error.
const LEAST_ERROR: f64 = 1e-17;

/// A method's name, and its outcome or its reason for refusing.
pub type Run<'a> = (&'a str, Result<Outcome, String>);

type Abscissa = fn(&Sample) -> f64;

pub struct Comparison {
    folder: PathBuf,
    table: csv::Writer<File>,
    /// In lower case, since some file systems ignore it.
    names: BTreeSet<String>,
    /// Each method's seconds on each problem; infinite where it did not converge.
    costs: Vec<(String, Vec<f64>)>,
}

impl Comparison {
    pub fn create(folder: &Path) -> Result<Self, WriteError> {
        writing(&folder.join("convergence"), |plots| std::fs::create_dir_all(plots))?;
        let mut table = csv::Writer::from_writer(writing(&folder.join(TABLE), |path| File::create(path))?);
        writing(&folder.join(TABLE), |_| Ok(table.write_record(COLUMNS)?))?;
        Ok(Self { folder: folder.into(), table, names: BTreeSet::new(), costs: Vec::new() })
    }

    /// Writes one problem's rows and plots. Every problem has the same methods in the same order.
    pub fn add(&mut self, file: &Path, contacts: usize, runs: &[Run]) -> Result<(), WriteError> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
        let mut candidates = [stem.clone()].into_iter().chain((2..).map(|copy| format!("{stem}-{copy}")));
        let name = candidates.find(|name| self.names.insert(name.to_lowercase())).unwrap_or(stem.clone());
        // A spreadsheet would run these as formulas.
        let cell = if name.starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name.clone() };
        self.costs.resize(runs.len(), Default::default());
        for ((method, outcome), (owner, costs)) in runs.iter().zip(&mut self.costs) {
            let results = match outcome {
                Ok(Outcome { converged, error, iterations, factorizations, seconds, .. }) => {
                    let status = if *converged { "converged" } else { "unconverged" };
                    let [error, seconds] = [error, seconds].map(|value| format!("{value:e}"));
                    [status.into(), error, iterations.to_string(), factorizations.to_string(), seconds, String::new()]
                }
                Err(reason) => ["refused", "", "", "", "", reason].map(String::from),
            };
            let row = [cell.clone(), contacts.to_string(), method.to_string()].into_iter().chain(results);
            writing(&self.folder.join(TABLE), |_| {
                self.table.write_record(row).map_err(Into::into).and(self.table.flush())
            })?;
            *owner = method.to_string();
            costs.push(outcome.as_ref().ok().filter(|best| best.converged).map_or(f64::INFINITY, |best| best.seconds));
        }
        let abscissas: [(&str, Abscissa); 2] =
            [("iterations", |sample| sample.iteration as f64), ("seconds", |sample| sample.seconds)];
        for (label, abscissa) in abscissas {
            let curve =
                |(method, outcome): &Run| Some(Curve::of_history(method, &outcome.as_ref().ok()?.history, abscissa));
            let curves = runs.iter().filter_map(curve).collect();
            let plot = Plot { title: &name, x: Axis::Log(label), y: Axis::Log("least error so far"), curves };
            plot.write(&self.folder.join(format!("convergence/{name}-{label}.svg")))?;
        }
        Ok(())
    }

    /// Writes the performance profile, and returns a summary for the terminal.
    pub fn finish(self) -> Result<String, WriteError> {
        let ratios = profile::ratios(&self.costs);
        let plot = Plot {
            title: &format!("Performance profile on {} problems", self.names.len()),
            x: Axis::Log("time, as a multiple of the fastest method's"),
            y: Axis::Fraction("fraction of the problems solved"),
            curves: profile(&ratios),
        };
        plot.write(&self.folder.join("profile.svg"))?;
        let mut summary = format!("{:26} {:>7} {:>8}  median time over the best", "method", "solved", "fastest");
        for (method, ratios) in &ratios {
            let solved = &ratios[..ratios.partition_point(|ratio| ratio.is_finite())];
            let median = solved.get(solved.len() / 2).map_or("-".into(), |median| format!("{median:.1}"));
            let fastest = solved.partition_point(|&ratio| ratio <= 1.0);
            summary +=
                &format!("\n{method:26} {:>7} {fastest:>8}  {median}", format!("{}/{}", solved.len(), ratios.len()));
        }
        Ok(summary)
    }
}

impl Curve {
    /// The error against `abscissa`, for logarithmic axes.
    pub fn of_history(name: &str, history: &[Sample], abscissa: Abscissa) -> Self {
        let points = history.iter().map(|sample| (abscissa(sample), sample.error.max(LEAST_ERROR)));
        Self { name: name.into(), points: points.filter(|point| point.0 > 0.0).collect() }
    }
}
