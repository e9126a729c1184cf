//! What only the command needs: sweeps, HTML reports, and comparisons of solvers.

pub mod comparison;
pub mod report;
pub mod sweep;
