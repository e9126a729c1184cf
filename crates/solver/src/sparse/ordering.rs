//! The order of elimination: approximate minimum degree, or nested dissection where that pays.

use super::Pattern;
use crate::Error;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::cholesky::supernodal::SymbolicSupernodalCholesky;
use faer::sparse::linalg::cholesky::{simplicial, supernodal};
use faer::sparse::linalg::{SymbolicSupernodalParams, amd};

/// Nested dissection is tried where minimum degree leaves more operations than this for each block of the pattern.
/// Below that, finding the order takes longer than the factorizations that it would shorten.
const DISSECTION_COST: f64 = 1.5e4;

/// An order, its inverse, and the supernodes that follow from it.
pub(super) struct Ordered {
    pub order: Vec<u32>,
    pub place: Vec<u32>,
    pub symbolic: SymbolicSupernodalCholesky<u32>,
}

impl Ordered {
    pub fn best(pattern: &Pattern) -> Result<Self, Error> {
        let first = Self::new(pattern, minimum_degree(pattern)?)?;
        let costly = first.operations() > DISSECTION_COST * pattern.entry_count() as f64;
        let Some(order) = costly.then(|| nested_dissection(pattern)).flatten() else { return Ok(first) };
        let second = Self::new(pattern, order)?;
        Ok(if second.operations() < first.operations() { second } else { first })
    }

    fn new(pattern: &Pattern, order: Vec<u32>) -> Result<Self, Error> {
        let mut place = vec![0; order.len()];
        (0..).zip(&order).for_each(|(at, &row)| place[row as usize] = at);
        Ok(Self { symbolic: find_supernodes(pattern, &order, &place)?, order, place })
    }

    /// Those of one LDLᵀ factorization: the sum of its columns' squared lengths.
    fn operations(&self) -> f64 {
        let symbolic = &self.symbolic;
        let supernode = |index: usize| {
            let width = f64::from(symbolic.supernode_end()[index] - symbolic.supernode_begin()[index]);
            let below = symbolic.supernode(index).pattern().len() as f64;
            ((below + width).powi(3) - below.powi(3)) / 3.0
        };
        (0..symbolic.n_supernodes()).map(supernode).sum()
    }
}

fn minimum_degree(pattern: &Pattern) -> Result<Vec<u32>, Error> {
    let size = pattern.size();
    let (mut starts, mut rows) = (vec![0], Vec::with_capacity(pattern.entry_count()));
    for row in 0..size {
        rows.extend_from_slice(pattern.columns(row));
        starts.push(rows.len() as u32);
    }
    let graph = SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &rows);
    let (mut order, mut place) = (vec![0; size], vec![0; size]);
    let mut memory = MemBuffer::try_new(amd::order_scratch::<u32>(size, rows.len())).or(Err(Error::TooLarge))?;
    amd::order(&mut order, &mut place, graph, amd::Control::default(), MemStack::new(&mut memory))
        .or(Err(Error::TooLarge))?;
    Ok(order)
}

fn nested_dissection(pattern: &Pattern) -> Option<Vec<u32>> {
    let rows = 0..pattern.size();
    let starts: Vec<i32> = [0].into_iter().chain(rows.clone().map(|row| pattern.entries(row).end as i32)).collect();
    let columns: Vec<i32> = rows.flat_map(|row| pattern.columns(row)).map(|&column| column as i32).collect();
    let order = feral_metis::metis_order(&feral_metis::CscPattern::new(pattern.size(), &starts, &columns)?).ok()?;
    Some(order.into_iter().map(|row| row as u32).collect())
}

fn find_supernodes(pattern: &Pattern, order: &[u32], place: &[u32]) -> Result<SymbolicSupernodalCholesky<u32>, Error> {
    // Joining the first scalar row of each block gives the same fill as joining all three, at a third of the work:
    // eliminating that row passes its neighbours on to the other two.
    let (mut starts, mut rows) = (vec![0], Vec::new());
    for (column, &original) in (0..).zip(order) {
        for within in 0..3 {
            let above = pattern.columns(original as usize).iter().map(|&other| place[other as usize]);
            rows.extend(above.filter(|&row| row < column).map(|row| 3 * row));
            rows.extend(3 * column..=3 * column + within);
            starts.push(rows.len() as u32);
        }
    }
    let size = 3 * order.len();
    let upper = SymbolicSparseColMatRef::new_unsorted_checked(size, size, &starts, None, &rows);
    let scratch = simplicial::prefactorize_symbolic_cholesky_scratch::<u32>(size, rows.len())
        .or(supernodal::factorize_supernodal_symbolic_cholesky_scratch::<u32>(size));
    let mut memory = MemBuffer::try_new(scratch).or(Err(Error::TooLarge))?;
    let stack = MemStack::new(&mut memory);
    let (mut parents, mut counts) = (vec![0; size], vec![0; size]);
    let tree = simplicial::prefactorize_symbolic_cholesky(&mut parents, &mut counts, upper, stack);
    supernodal::factorize_supernodal_symbolic_cholesky(upper, tree, &counts, stack, SymbolicSupernodalParams::default())
        .or(Err(Error::TooLarge))
}
