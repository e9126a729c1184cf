//! The columns of a history for the plots, in bounded memory. Every point is a true value with its own time.

use serde::Serialize;

/// A plot stays quick with this many rows, and tells nothing with fewer than that.
const MOST_ROWS: usize = 20_000;
const FEWEST_ROWS: usize = 8;

#[derive(Serialize)]
pub struct Curves {
    names: Vec<String>,
    /// The first is the time.
    columns: Vec<Vec<f64>>,
    /// Those of each column's values, if the history was thinned.
    times: Option<Vec<Vec<f64>>>,
}

/// A time and a value.
type Point = [f64; 2];

/// Rows in spans of equal length, which doubles whenever there are too many.
pub struct Thinned {
    most: usize,
    length: u64,
    spans: Vec<Span>,
    /// The first row and the last.
    ends: [Vec<f64>; 2],
}

struct Span {
    rows: u64,
    /// For each column, its least and its greatest value.
    extremes: Vec<[Point; 2]>,
}

impl Span {
    fn absorb(&mut self, rows: u64, later: impl Iterator<Item = [Point; 2]>) {
        self.rows += rows;
        for ([least, most], [low, high]) in self.extremes.iter_mut().zip(later) {
            *least = if low[1] < least[1] { low } else { *least };
            *most = if high[1] > most[1] { high } else { *most };
        }
    }
}

impl Thinned {
    /// A column may take about this many `numbers`.
    pub fn new(numbers: usize) -> Self {
        let most = numbers.clamp(FEWEST_ROWS, MOST_ROWS).next_multiple_of(8);
        Self { most, length: 1, spans: Vec::new(), ends: Default::default() }
    }

    pub fn add(&mut self, row: &[f64]) {
        self.ends[usize::from(!self.spans.is_empty())..].iter_mut().for_each(|end| row.clone_into(end));
        let points = row.iter().map(|&value| [[row[0], value]; 2]);
        if let Some(open) = self.spans.last_mut().filter(|span| span.rows < self.length) {
            return open.absorb(1, points);
        }
        // A span of several rows takes four numbers, and a single row one.
        while self.spans.len() >= if self.length == 1 { self.most } else { self.most / 4 } {
            let mut spans = std::mem::take(&mut self.spans).into_iter();
            while let Some(mut first) = spans.next() {
                spans.next().into_iter().for_each(|second| first.absorb(second.rows, second.extremes.into_iter()));
                self.spans.push(first);
            }
            self.length *= 2;
        }
        self.spans.push(Span { rows: 1, extremes: points.collect() });
    }

    fn points(&self, column: usize) -> Vec<Point> {
        let ends = self.ends.iter().filter_map(|row| Some([*row.first()?, row[column]]));
        let mut points: Vec<Point> = self.spans.iter().flat_map(|span| span.extremes[column]).chain(ends).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        points.dedup();
        points
    }

    pub fn finish(self, names: Vec<String>, notes: &mut Vec<String>) -> Curves {
        // Ten digits show any change that a plot can.
        let rounded = |value: f64| format!("{value:.9e}").parse().unwrap_or(value);
        let column = |column: usize| self.points(column).into_iter().map(|point| point.map(rounded).into()).unzip();
        let (times, columns): (Vec<Vec<f64>>, _) = (0..names.len()).map(column).unzip();
        let note = format!(
            "The plots are thinned: of every {} rows, each curve keeps its least and its greatest value.",
            self.length
        );
        notes.extend((self.length > 1).then_some(note));
        Curves { names, columns, times: (self.length > 1).then_some(times) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_ends_and_every_spike_at_its_own_time() {
        let mut thinned = Thinned::new(200);
        let value =
            |step: u32| [(12_345, 7.0), (60_000, -3.0)].iter().find(|spike| spike.0 == step).map_or(0.0, |s| s.1);
        (0..100_000).for_each(|step| thinned.add(&[step.into(), value(step)]));
        let points = thinned.points(1);
        assert!(points.len() <= 102 && points.iter().all(|&[time, found]| found == value(time as u32)));
        assert!(
            [[0.0, 0.0], [12_345.0, 7.0], [60_000.0, -3.0], [99_999.0, 0.0]].iter().all(|point| points.contains(point))
        );
    }
}
