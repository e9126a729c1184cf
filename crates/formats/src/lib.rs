//! Decks and meshes in, and results out.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

pub mod comparison;
mod deck;
mod mesh;
pub mod problems;
mod results;

pub use deck::{DeckError, parse_deck, read_deck};
pub use mesh::{MeshError, MeshFile, MeshSet, read_mesh};
pub use results::{Results, Summary, WriteError};
