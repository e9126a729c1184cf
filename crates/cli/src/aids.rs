//! The commands that help to write decks and to read results.

mod example;
mod report;

use crate::{Cli, Exit, methods, print};
use clap::{CommandFactory, Subcommand};

#[derive(Subcommand)]
pub enum Aid {
    /// List the contact solvers and their sources
    Methods {
        /// Print JSON in place of a table
        #[arg(long)]
        json: bool,
    },
    /// Write one offline HTML page for a run or a sweep: verdicts, plots and a 3D view
    Report(report::Report),
    /// List the built-in decks, or write one
    Example(example::Example),
    /// Print the JSON Schema of decks, for editors
    Schema,
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

impl Aid {
    pub fn run(self) -> Result<(), Exit> {
        match self {
            Self::Methods { json } => methods::methods(json),
            Self::Report(report) => report.run(),
            Self::Example(example) => example.run(),
            Self::Schema => print(&format!("{:#}", flexcone_spec::schema::for_editors())),
            Self::Completions { shell } => {
                // The generator would panic on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "flexcone", &mut script);
                print(String::from_utf8_lossy(&script).trim_end())
            }
        }
    }
}
