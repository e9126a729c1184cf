//! One pass over `history.csv`, in bounded memory: its totals, and curves that keep every peak.

use super::curves::{Curves, Thinned};
use flexcone_io::FileError;
use std::path::Path;

pub struct History {
    pub totals: Totals,
    pub curves: Option<Curves>,
}

/// A largest value, and when it came.
#[derive(Clone, Copy, Default)]
pub struct Peak {
    pub value: f64,
    pub time: f64,
}

impl Peak {
    fn raise(&mut self, value: f64, time: f64) {
        if value > self.value {
            *self = Self { value, time };
        }
    }
}

#[derive(Default)]
pub struct Totals {
    pub steps: u64,
    pub end: f64,
    /// These two leave out time zero.
    pub error: Peak,
    pub penetration: Peak,
    /// How far the energy rose above its least earlier value.
    pub energy_gain: Peak,
    /// The energy at the end, less that at the start.
    pub energy_change: f64,
    /// The most that the energy, any kind of it, the work or the dissipation varies, or else what rounding and the tolerance leave.
    pub energy_in_play: f64,
    /// A history with no `energy_error` column has none.
    pub balance: Option<Balance>,
}

/// The energy balance: energy − its first value = work − dissipated + error.
#[derive(Clone, Copy, Default)]
pub struct Balance {
    /// These two are at the end.
    pub work: f64,
    pub dissipated: f64,
    /// The largest error in size, and whether it is a gain.
    pub error: Peak,
    pub gains: bool,
}

impl History {
    /// The curves hold about `numbers` numbers at most.
    pub fn read(path: &Path, numbers: usize, notes: &mut Vec<String>) -> Result<Self, FileError> {
        let damaged = |cause: &dyn std::fmt::Display| {
            FileError::new(path, format!("{cause}; the file is missing or has been changed, so run the deck again"))
        };
        let mut reader = csv::ReaderBuilder::new().flexible(true).from_path(path).map_err(|error| damaged(&error))?;
        let header = reader.headers().map_err(|error| damaged(&error))?.clone();
        let names: Vec<String> = header.iter().map(flexcone_io::csv_table::unguarded).collect();
        let mut tally = Tally::new(&names).map_err(|cause| damaged(&cause))?;
        let mut thinned = Thinned::new(numbers / names.len());
        let (mut record, mut row, mut fault) = (csv::StringRecord::new(), Vec::new(), None);
        while reader.read_record(&mut record).map_err(|error| damaged(&error))? {
            // Only the last row may be cut short, as by a full disk.
            if let Some(line) = fault {
                return Err(damaged(&format!("line {line} is not a row of {} numbers", header.len())));
            }
            row.clear();
            row.extend(record.iter().map_while(|cell| cell.parse().ok().filter(|value: &f64| value.is_finite())));
            if row.len() < names.len() || record.len() != header.len() {
                fault = record.position().map(csv::Position::line);
                continue;
            }
            tally.add(&row);
            if numbers > 0 {
                thinned.add(&row);
            }
        }
        let curves = (numbers > 0).then(|| thinned.finish(names, notes));
        Ok(Self { totals: tally.finish(), curves })
    }
}

struct Tally {
    places: [usize; 7],
    balance_places: Option<[usize; 3]>,
    rows: u64,
    totals: Totals,
    first_energy: f64,
    least_energy: f64,
    /// The least and the greatest of the energy, of each kind, and of the work and the dissipation.
    ranges: [[f64; 2]; 6],
}

impl Tally {
    const COLUMNS: [&str; 7] = ["time", "error", "penetration", "energy", "kinetic", "potential", "elastic"];
    const BALANCE: [&str; 3] = ["work", "dissipated", "energy_error"];

    fn new(names: &[String]) -> Result<Self, String> {
        let (places, balance_places) = (find(names, Self::COLUMNS)?, find(names, Self::BALANCE).ok());
        let ranges = [[f64::INFINITY, f64::NEG_INFINITY]; 6];
        let totals = Totals::default();
        Ok(Self { places, balance_places, rows: 0, totals, first_energy: 0.0, least_energy: f64::INFINITY, ranges })
    }

    fn add(&mut self, row: &[f64]) {
        let [time, error, penetration, energies @ ..] = self.places.map(|place| row[place]);
        let energy = energies[0];
        let [work, dissipated, imbalance] = self.balance_places.map_or([0.0; 3], |places| places.map(|at| row[at]));
        if self.balance_places.is_some() {
            let balance = self.totals.balance.get_or_insert_default();
            (balance.work, balance.dissipated) = (work, dissipated);
            if imbalance.abs() > balance.error.value {
                (balance.error, balance.gains) = (Peak { value: imbalance.abs(), time }, imbalance > 0.0);
            }
        }
        for ([least, most], value) in self.ranges.iter_mut().zip(energies.into_iter().chain([work, dissipated])) {
            (*least, *most) = (least.min(value), most.max(value));
        }
        if self.rows == 0 {
            (self.first_energy, self.least_energy) = (energy, energy);
        } else {
            self.least_energy = self.least_energy.min(energy);
            self.totals.energy_gain.raise(energy - self.least_energy, time);
            self.totals.error.raise(error, time);
            self.totals.penetration.raise(penetration, time);
        }
        (self.totals.steps, self.totals.end, self.totals.energy_change) = (self.rows, time, energy - self.first_energy);
        self.rows += 1;
    }

    fn finish(self) -> Totals {
        const NOISE: f64 = 1e-4;
        let varies = |&[least, most]: &[f64; 2]| (most - least).max(NOISE * most.abs());
        let in_play = self.ranges.iter().filter(|_| self.rows > 0).map(varies).fold(0.0, f64::max);
        Totals { energy_in_play: in_play, ..self.totals }
    }
}

fn find<const N: usize>(names: &[String], columns: [&str; N]) -> Result<[usize; N], String> {
    let mut places = [0; N];
    for (place, wanted) in places.iter_mut().zip(columns) {
        *place = names.iter().position(|name| name == wanted).ok_or(format!("there is no column `{wanted}`"))?;
    }
    Ok(places)
}
