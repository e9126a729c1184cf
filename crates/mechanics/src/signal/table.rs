//! Values at given times, joined by straight lines and held beyond both ends, and their exact integrals.

use super::FunctionError;

/// A time, and from there on the slope, the value, and its first and second integrals from time zero.
#[derive(Clone, Debug)]
struct Piece {
    time: f64,
    derivatives: [f64; 4],
}

impl Piece {
    /// The Taylor series of one of the derivatives.
    fn at(&self, which: usize, time: f64) -> f64 {
        let span = time - self.time;
        (1..=which)
            .fold(self.derivatives[0], |sum, next| self.derivatives[next] + sum * span / (which + 1 - next) as f64)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    /// The first starts at time zero.
    pieces: Vec<Piece>,
    integrals: usize,
}

impl Table {
    pub fn new(points: &[[f64; 2]], integrals: usize) -> Result<Self, FunctionError> {
        if integrals > 2 {
            return Err(FunctionError::Integrals);
        } else if let Some(row) = points.iter().position(|point| !(point[0].is_finite() && point[1].is_finite())) {
            return Err(FunctionError::Row(row + 1));
        } else if let Some(row) = points.windows(2).position(|pair| pair[1][0] <= pair[0][0]) {
            let [earlier, later] = [points[row][0], points[row + 1][0]];
            return Err(FunctionError::Falling { earlier, later, row: row + 2 });
        }
        let first = points.first().ok_or(FunctionError::Empty)?;
        let mut pieces = vec![Piece { time: 0.0, derivatives: [0.0, first[1], 0.0, 0.0] }];
        for (row, &[time, value]) in points.iter().enumerate() {
            let slope = points.get(row + 1).map_or(0.0, |next| (next[1] - value) / (next[0] - time));
            let (last, start) = (&pieces[pieces.len() - 1], time.max(0.0));
            let derivatives = [slope, value + slope * (start - time), last.at(2, start), last.at(3, start)];
            if start == 0.0 {
                pieces.clear();
            }
            pieces.push(Piece { time: start, derivatives });
        }
        pieces.dedup_by(|later, earlier| {
            later.derivatives[..2] == earlier.derivatives[..2] && later.derivatives[0] == 0.0
        });
        Ok(Self { pieces, integrals })
    }

    pub fn at(&self, time: f64) -> f64 {
        let after = self.pieces.partition_point(|piece| piece.time <= time);
        self.pieces[after.saturating_sub(1)].at(1 + self.integrals, time)
    }

    /// Points within a straight stretch are no breaks.
    pub fn next_break(&self, time: f64) -> Option<f64> {
        let after = self.pieces.partition_point(|piece| piece.time <= time);
        let mut pairs = self.pieces[after.saturating_sub(1)..].windows(2);
        pairs.find(|pair| pair[0].derivatives[0] != pair[1].derivatives[0]).map(|pair| pair[1].time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interpolates_holds_and_integrates() {
        let at = |points: &[[f64; 2]], integrals, time| Table::new(points, integrals).unwrap().at(time);
        let ramp = [[1.0, 2.0], [3.0, 6.0]];
        assert_eq!([0.0, 2.0, 9.0].map(|time| at(&ramp, 0, time)), [2.0, 4.0, 6.0]);
        assert_eq!(at(&ramp, 1, 4.0), 2.0 + 8.0 + 6.0);
        let line = [[-2.0, -2.0], [-1.0, -1.0], [1.0, 1.0], [5.0, 5.0]];
        assert!((at(&line, 2, 3.0) - 27.0 / 6.0).abs() < 1e-14);
    }
}
