//! One pass over `history.csv`, in bounded memory: its totals, and curves that keep every peak.

use flexcone_io::FileError;
use serde::Serialize;
use std::path::Path;

const MOST_COLUMNS: usize = 600;
/// A plot is about this many pixels wide.
const MOST_SPANS: usize = 800;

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
    /// How far the energy rose above its least earlier value, from the first step on.
    pub energy_gain: Peak,
    /// The energy at the end, less that at the start.
    pub energy_change: f64,
    /// The most that the energy, any kind of it, the work or the dissipation varies, or else what rounding and the tolerance leave.
    pub energy_in_play: f64,
    /// Results of version 0.1.0 have none.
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

#[derive(Serialize)]
pub struct Curves {
    names: Vec<String>,
    /// The first is the time.
    columns: Vec<Vec<f64>>,
}

impl History {
    /// The curves hold about `numbers` numbers at most.
    pub fn read(path: &Path, numbers: usize, notes: &mut Vec<String>) -> Result<Self, FileError> {
        let damaged = |cause: &dyn std::fmt::Display| {
            FileError::new(path, format!("{cause}; the file is missing or has been changed, so run the deck again"))
        };
        let mut reader = csv::ReaderBuilder::new().flexible(true).from_path(path).map_err(|error| damaged(&error))?;
        let header = reader.headers().map_err(|error| damaged(&error))?.clone();
        let names: Vec<String> = header.iter().take(MOST_COLUMNS).map(flexcone_io::csv_table::unguarded).collect();
        let mut tally = Tally::new(&names).map_err(|cause| damaged(&cause))?;
        let mut thinned = Thinned::new((numbers / (2 * names.len())).clamp(2, MOST_SPANS));
        let (mut record, mut row, mut fault) = (csv::StringRecord::new(), Vec::new(), None);
        while reader.read_record(&mut record).map_err(|error| damaged(&error))? {
            // Only the last row may be cut short, as by a full disk.
            if let Some(line) = fault {
                return Err(damaged(&format!("line {line} is not a row of {} numbers", header.len())));
            }
            row.clear();
            let cells = record.iter().take(names.len());
            row.extend(cells.map_while(|cell| cell.parse().ok().filter(|value: &f64| value.is_finite())));
            if row.len() < names.len() || record.len() != header.len() {
                fault = record.position().map(csv::Position::line);
                continue;
            }
            tally.add(&row);
            thinned.add(&row);
        }
        if header.len() > names.len() && numbers > 0 {
            notes.push(format!("The plots hold the first {MOST_COLUMNS} of the history's {} columns.", header.len()));
        }
        let curves = (numbers > 0).then(|| Curves { columns: thinned.columns(names.len()), names });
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
            self.first_energy = energy;
        } else {
            // The first step may lift bodies out of an overlap.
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

/// Rows in spans of equal length, which doubles whenever there are too many.
struct Thinned {
    most: usize,
    length: u64,
    spans: Vec<Span>,
    last: Vec<f64>,
}

struct Span {
    rows: u64,
    /// For each column, its least and greatest values in the order in which they came.
    extremes: Vec<[f64; 2]>,
}

impl Span {
    fn absorb(&mut self, rows: u64, later: impl Iterator<Item = [f64; 2]>) {
        self.rows += rows;
        for (earlier, later) in self.extremes.iter_mut().zip(later) {
            let all = [earlier[0], earlier[1], later[0], later[1]];
            let low = (0..4).fold(0, |low, at| if all[at] < all[low] { at } else { low });
            let high = (0..4).fold(0, |high, at| if all[at] > all[high] { at } else { high });
            *earlier = [all[low.min(high)], all[low.max(high)]];
        }
    }
}

impl Thinned {
    fn new(most: usize) -> Self {
        Self { most: most.next_multiple_of(2), length: 1, spans: Vec::new(), last: Vec::new() }
    }

    fn add(&mut self, row: &[f64]) {
        row.clone_into(&mut self.last);
        let values = row.iter().map(|&value| [value; 2]);
        if let Some(open) = self.spans.last_mut().filter(|span| span.rows < self.length) {
            return open.absorb(1, values);
        }
        if self.spans.len() == self.most {
            let mut spans = std::mem::take(&mut self.spans).into_iter();
            while let (Some(mut first), Some(second)) = (spans.next(), spans.next()) {
                first.absorb(second.rows, second.extremes.into_iter());
                self.spans.push(first);
            }
            self.length *= 2;
        }
        self.spans.push(Span { rows: 1, extremes: values.collect() });
    }

    fn columns(&self, count: usize) -> Vec<Vec<f64>> {
        let column = |column: usize| {
            let points = self.spans.iter().flat_map(|span| &span.extremes[column][..span.rows.min(2) as usize]);
            let last = self.last.get(column).filter(|_| self.length > 2);
            // Ten digits show any change that a plot can.
            points.chain(last).map(|value| format!("{value:.9e}").parse().unwrap_or(*value)).collect()
        };
        (0..count).map(column).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_ends_and_every_spike_at_its_time() {
        let mut thinned = Thinned::new(50);
        let value =
            |step: u32| [(12_345, 7.0), (60_000, -3.0)].iter().find(|spike| spike.0 == step).map_or(0.0, |s| s.1);
        (0..100_000).for_each(|step| thinned.add(&[step.into(), value(step)]));
        let [times, values] = &thinned.columns(2)[..] else { panic!("not two columns") };
        assert!(times.len() <= 101 && times.is_sorted() && times[0] == 0.0 && times.last() == Some(&99_999.0));
        for (time, spike) in [(12_345.0, 7.0), (60_000.0, -3.0)] {
            let found = values.iter().position(|&value| value == spike).unwrap();
            assert!((times[found] - time).abs() < thinned.length as f64);
        }
    }
}
