//! Work that nobody watches: parameters, runs that are stopped and resumed, and sweeps.

mod folder;
mod parameters;
