//! The commands that help to write decks and to read results.

use crate::{Exit, methods};
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Aid {
    /// List the contact solvers and their sources
    Methods {
        /// Print JSON in place of a table
        #[arg(long)]
        json: bool,
    },
}

impl Aid {
    pub fn run(self) -> Result<(), Exit> {
        match self {
            Self::Methods { json } => methods::methods(json),
        }
    }
}
