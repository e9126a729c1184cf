//! Decks and meshes in, and results out.
//!
//! This crate is internal to `flexcone`, and its interface may change in any release.

mod cells;
mod checkpoint;
pub mod comparison;
mod csv_table;
mod deck;
mod disk;
mod inputs;
mod mesh;
pub mod problems;
pub mod report;
mod results;
mod surface;
pub mod sweep;
mod text;
mod urdf;

pub use checkpoint::Checkpoint;
pub use csv_table::{CsvRow, CsvTable};
pub use deck::{DeckError, Provenance, deck_schema, load_deck, parse_deck, read_deck, resolve_deck};
pub use disk::{FolderError, Lock, WriteError};
pub use mesh::{MeshError, MeshFile, MeshSet, read_mesh};
pub use results::{Earlier, Ending, Results, Summary};
pub use surface::read_surface;
pub use urdf::{UrdfOptions, read_urdf};
