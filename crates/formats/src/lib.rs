//! Decks and meshes in, and results out.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

mod checkpoint;
pub mod comparison;
mod csv_table;
mod deck;
mod mesh;
pub mod problems;
pub mod report;
mod results;
mod surface;
mod text;
mod urdf;

pub use checkpoint::Checkpoint;
pub use csv_table::{CsvRow, CsvTable};
pub use deck::{DeckError, deck_schema, parse_deck, read_deck};
pub use mesh::{MeshError, MeshFile, MeshSet, read_mesh};
pub use results::{Results, Summary, WriteError};
pub use surface::read_surface;
pub use urdf::{UrdfOptions, read_urdf};
