//! The layout of a factor: all that depends on the pattern alone.

use super::Pattern;
use super::ordering::Ordered;
use crate::Error;
use faer::sparse::linalg::cholesky::supernodal::SymbolicSupernodalCholesky;
use std::ops::Range;
use std::sync::Arc;

/// A fill-reducing order of the block rows, and the supernodes of the factor in that order.
#[derive(Debug)]
pub struct Analysis {
    pattern: Arc<Pattern>,
    /// The block row that is eliminated in each place.
    pub(super) order: Vec<u32>,
    pub(super) symbolic: SymbolicSupernodalCholesky<u32>,
    /// The reordered lower triangle by block columns.
    lower_starts: Vec<usize>,
    lower: Vec<LowerBlock>,
    /// The supernode of each reordered block column.
    pub(super) owners: Vec<usize>,
    pub(super) whole: Reach,
}

/// Some block rows, and the part of the factor that a solve among them passes through.
#[derive(Debug, Default)]
pub(crate) struct Reach {
    /// Where each of the rows is eliminated.
    pub(super) places: Vec<u32>,
    pub(super) supernodes: Vec<usize>,
}

/// A block on or under the diagonal of the reordered matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct LowerBlock {
    pub row: u32,
    /// Its place among the matrix's values, and that of the block across the diagonal.
    pub entry: u32,
    pub mirror: u32,
}

/// Consecutive columns of the factor that share their rows, stored as one dense column-major panel.
pub(super) struct Supernode<'a> {
    pub start: usize,
    pub width: usize,
    /// The rows under the diagonal block. They come in threes, as the columns do.
    pub below: &'a [u32],
    pub values: Range<usize>,
}

impl Supernode<'_> {
    pub fn height(&self) -> usize {
        self.width + self.below.len()
    }
}

impl Analysis {
    /// Orders the block graph, and finds the supernodes.
    pub fn new(pattern: Arc<Pattern>) -> Result<Self, Error> {
        if pattern.entry_count() > i32::MAX as usize / 9 {
            return Err(Error::TooLarge);
        }
        let Ordered { order, place, symbolic } = Ordered::best(&pattern)?;
        let mirror = pattern.mirror();
        let (mut lower_starts, mut lower) = (vec![0], Vec::new());
        for (column, &original) in order.iter().enumerate() {
            let blocks = pattern.entries(original as usize).zip(pattern.columns(original as usize));
            let blocks = blocks.map(|(entry, &other)| LowerBlock {
                row: place[other as usize],
                entry: mirror[entry],
                mirror: entry as u32,
            });
            lower.extend(blocks.filter(|block| block.row as usize >= column));
            lower_starts.push(lower.len());
        }
        let supernodes: Vec<usize> = (0..symbolic.n_supernodes()).collect();
        let width = |index: usize| (symbolic.supernode_end()[index] - symbolic.supernode_begin()[index]) as usize;
        let owners = supernodes.iter().flat_map(|&index| std::iter::repeat_n(index, width(index) / 3)).collect();
        Ok(Self { pattern, order, symbolic, lower_starts, lower, owners, whole: Reach { places: place, supernodes } })
    }

    /// The reach of the rows from `first` on: their supernodes, and the ancestors of those.
    pub(crate) fn reach(&self, first: usize) -> Reach {
        let (places, mut needed) = (self.whole.places[first..].to_vec(), vec![false; self.whole.supernodes.len()]);
        places.iter().for_each(|&place| needed[self.owners[place as usize]] = true);
        let mut supernodes = Vec::new();
        for index in 0..needed.len() {
            if needed[index] {
                supernodes.push(index);
                if let Some(&row) = self.supernode(index).below.first() {
                    needed[self.owners[row as usize / 3]] = true;
                }
            }
        }
        Reach { places, supernodes }
    }

    /// The numbers that a factor holds.
    pub fn factor_size(&self) -> usize {
        self.symbolic.len_val()
    }

    /// The pattern that was analysed.
    pub fn pattern(&self) -> &Arc<Pattern> {
        &self.pattern
    }

    pub(super) fn lower_column(&self, column: usize) -> &[LowerBlock] {
        &self.lower[self.lower_starts[column]..self.lower_starts[column + 1]]
    }

    #[inline(always)]
    pub(super) fn supernode(&self, index: usize) -> Supernode<'_> {
        let (begin, values) = (self.symbolic.supernode_begin(), self.symbolic.col_ptr_for_val());
        let start = begin[index] as usize;
        Supernode {
            start,
            width: self.symbolic.supernode_end()[index] as usize - start,
            below: self.symbolic.supernode(index).pattern(),
            values: values[index] as usize..values[index + 1] as usize,
        }
    }
}
