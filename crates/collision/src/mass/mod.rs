//! The mass properties of shapes.

pub mod bulk;
mod chords;
mod union;
