//! The `[output]` table.

use super::reader::Table;
use flexcone_dynamics::Output;

pub(super) fn output(table: Table) -> Output {
    let table = table.only(&["every", "checkpoint"]);
    Output { every: table.optional("every"), checkpoint: table.optional("checkpoint") }
}
