//! Sparse matrices of scalars, and FCLIB's three ways to store them.

use super::archive::{Archive, Array};

const COMPRESSED_COLUMNS: i64 = -1;
const COMPRESSED_ROWS: i64 = -2;

/// Entries (row, column, value). Repeated ones add up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sparse {
    pub shape: [usize; 2],
    pub entries: Vec<(usize, usize, f64)>,
}

impl Sparse {
    pub(super) fn read(archive: &Archive, path: &str) -> Result<Self, String> {
        let count = |key: &str| {
            let value = archive.integer(&format!("{path}/{key}"))?;
            usize::try_from(value).map_err(|_| format!("/{path}/{key} is {value}, and a size cannot be negative"))
        };
        let (shape, storage) = ([count("m")?, count("n")?], archive.integer(&format!("{path}/nz"))?);
        let (p, i) = (archive.integers(&format!("{path}/p"))?, archive.integers(&format!("{path}/i"))?);
        let x = archive.reals(&format!("{path}/x"))?;
        // In triplets `i` holds the rows and `p` the columns, as in CSparse and the public files, whatever fclib.h says.
        let (lines, used) = match storage {
            COMPRESSED_COLUMNS | COMPRESSED_ROWS => {
                let count = shape[usize::from(storage == COMPRESSED_COLUMNS)];
                let lines = expand(&p, count, x.len()).ok_or_else(|| {
                    format!("/{path}/p must hold {} pointers that rise from 0 to at most {}", count + 1, x.len())
                })?;
                let used = lines.len();
                (lines, used)
            }
            0.. => (p, storage as usize),
            _ => return Err(format!("/{path}/nz is {storage}, which is no storage (-1, -2 or a count of triplets)")),
        };
        // The arrays may have spare capacity.
        if let Some((key, length)) =
            [("p", lines.len()), ("i", i.len()), ("x", x.len())].iter().find(|(_, n)| *n < used)
        {
            return Err(format!("/{path}/{key} has {length} entries, and the matrix has {used}"));
        }
        let entry = |at: usize| {
            let place = if storage == COMPRESSED_ROWS { [lines[at], i[at]] } else { [i[at], lines[at]] };
            match [0, 1].map(|axis| usize::try_from(place[axis]).ok().filter(|&index| index < shape[axis])) {
                _ if !x[at].is_finite() => Err(format!("/{path}/x[{at}] is {}", x[at])),
                [Some(row), Some(column)] => Ok((row, column, x[at])),
                _ => Err(format!("entry {at} of /{path} is at {place:?}, outside its {} by {}", shape[0], shape[1])),
            }
        };
        Ok(Self { shape, entries: (0..used).map(entry).collect::<Result<_, _>>()? })
    }

    /// In compressed columns.
    pub(super) fn write(&self, archive: &mut Archive, path: &str) {
        let matrix = self.to_sprs();
        let integers = |values: &[usize]| Array::Integers(values.iter().map(|&value| value as i64).collect());
        let arrays = [
            ("m", integers(&self.shape[..1])),
            ("n", integers(&self.shape[1..])),
            ("nz", Array::Integers(vec![COMPRESSED_COLUMNS])),
            ("nzmax", integers(&[matrix.nnz()])),
            ("p", integers(matrix.indptr().raw_storage())),
            ("i", integers(matrix.indices())),
            ("x", Array::Reals(matrix.data().to_vec())),
        ];
        arrays.into_iter().for_each(|(key, array)| archive.set(&format!("{path}/{key}"), array));
    }

    pub(super) fn to_sprs(&self) -> sprs::CsMat<f64> {
        let mut triplets = sprs::TriMat::with_capacity(self.shape.into(), self.entries.len());
        self.entries.iter().for_each(|&(row, column, value)| triplets.add_triplet(row, column, value));
        triplets.to_csc()
    }

    /// Nothing flags a symmetric matrix that stores one triangle, so one with nothing in the other is taken for that.
    pub(super) fn mirrored_if_triangular(mut self) -> Self {
        let has = |side| self.entries.iter().any(|(row, column, value)| *value != 0.0 && row.cmp(column) == side);
        if has(std::cmp::Ordering::Less) != has(std::cmp::Ordering::Greater) {
            let off_diagonal = self.entries.iter().filter(|(row, column, _)| row != column);
            let mirrored: Vec<_> = off_diagonal.map(|&(row, column, value)| (column, row, value)).collect();
            self.entries.extend(mirrored);
        }
        self
    }
}

/// The line of each entry, from the pointers to the starts of `count` lines.
fn expand(pointers: &[i64], count: usize, capacity: usize) -> Option<Vec<i64>> {
    let pointers = pointers.get(..=count).filter(|p| p[0] == 0 && p.is_sorted() && p[count] <= capacity as i64)?;
    let lines = (0..).zip(pointers.windows(2));
    Some(lines.flat_map(|(line, ends)| std::iter::repeat_n(line, (ends[1] - ends[0]) as usize)).collect())
}
