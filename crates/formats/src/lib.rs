//! Decks in, and results out.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

pub mod comparison;
mod deck;
pub mod problems;
mod results;

pub use deck::{DeckError, parse_deck, read_deck};
pub use results::{Results, Summary, WriteError};
