//! Files of single contact problems: FCLIB (Acary et al., 2014) in and out, and Matrix Market out.

mod archive;
mod export;
mod fclib;
mod sparse;

pub use export::export;
pub use fclib::Fclib;
pub use sparse::Sparse;
