//! Contact: finding it, turning it into rows, and checking a solved motion against it.

mod balls;
mod row;
mod rows;
mod scale;
mod search;
mod touch;

pub(crate) use balls::{Balls, Role};
pub(crate) use row::{Rates, Row};
pub(crate) use rows::{Rows, Verdict};
pub(crate) use scale::Scale;
pub(crate) use search::{Neighbours, Path, Survey, candidates, survey, survey_at_rest};
pub use touch::Touch;

/// Two bodies, the lower index first, or one solid twice.
pub(crate) type Pair = [usize; 2];

/// The items of a sorted list that belong to one pair.
fn span<T>(items: &[T], pair: Pair, pair_of: impl Fn(&T) -> Pair) -> std::ops::Range<usize> {
    let start = items.partition_point(|item| pair_of(item) < pair);
    start..start + items[start..].iter().take_while(|item| pair_of(item) == pair).count()
}
