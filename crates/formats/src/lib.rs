//! Decks in, and results out.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

mod deck;
mod results;

pub use deck::{DeckError, parse_deck, read_deck};
pub use results::{Results, Summary, WriteError};
