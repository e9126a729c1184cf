//! The set of rows of one step: chosen at its start, and amended until the solved motion respects the geometry.

use super::query::contacts_of;
use super::{ContactModel, ContactResult, ContactRow, Manifold, Pair};
use crate::body::{CachedState, Linearization};
use flexcone_collision::merge;
use flexcone_support::transient;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// What a check of the solved motion found, in rising order of concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GeometryCheck {
    Sound,
    /// Surfaces overlapped a little, and rows were added or tightened.
    Overlapped,
    /// Surfaces passed through each other, and rows were added or tightened.
    Crossed,
    /// Surfaces passed through each other, and no row would mend it.
    Stuck,
}

pub struct ContactSet<'a> {
    pub(super) model: &'a ContactModel,
    pub(super) about: Linearization<'a>,
    /// The manifolds at the start.
    pub(super) before: &'a [Manifold],
    /// In the order of their pairs and identities. A round body's contact with a solid may have several.
    pub rows: Vec<ContactRow>,
    /// The pairs that have lost rows in this step. They lose no more, so the iterations cannot circle.
    pub(super) pruned: BTreeSet<Pair>,
    /// The pairs that may have got mortar rows since the start.
    pub(super) with_mortar: BTreeSet<Pair>,
    /// The checks so far.
    pub(super) iterations: i32,
    /// The overlap that a row found on the way may keep, over the core's depth.
    pub(super) clipped: f64,
    /// Two bodies that supports drove into each other in the last iteration.
    pub driven: Option<Pair>,
    /// A body of the pair with the worst verdict.
    pub worst: Option<usize>,
}

impl ContactSet<'_> {
    /// A row as it is between the states `end`, which have these `manifolds`.
    pub fn at_end(&self, row: usize, end: &[CachedState], manifolds: &[Manifold]) -> ContactRow {
        let row = &self.rows[row];
        row.at_end(self.model, end, if row.contact().is_some() { contacts_of(manifolds, row.pair) } else { &[] })
    }

    /// The rows as they stand at `end`. An impulse is its force times `duration`.
    pub fn contact_results(&self, end: &[CachedState], duration: f64) -> Vec<ContactResult> {
        transient(self.rows.par_iter().with_min_len(1024).map(|row| row.result(end, duration)))
    }
}

/// Both lists are in the order of their pairs and identities.
pub(super) fn add(rows: &mut Vec<ContactRow>, added: Vec<ContactRow>) {
    if rows.is_empty() {
        *rows = added;
    } else {
        merge(rows, added, |row| (row.pair, row.identity()));
    }
}
