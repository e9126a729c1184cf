//! `flexcone report`

use crate::{Exit, say};
use flexcone_batch::report::Page;
use flexcone_io::disk::writing;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Report {
    /// The folder of a run's or a sweep's results
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
    /// The page to write [default: DIR/report.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Report {
    pub fn run(self) -> Result<(), Exit> {
        let path = self.out.unwrap_or_else(|| self.folder.join("report.html"));
        if Page::would_destroy(&path) {
            let cause = "this file is not an earlier report; move it, or choose another --out";
            return Err(Exit::bad_input(format!("{}: {cause}", path.display())));
        }
        let page = Page::read(&self.folder).map_err(Exit::bad_input)?;
        page.verdicts().iter().for_each(|verdict| say(&verdict.to_string()));
        writing(&path, |path| std::fs::write(path, page.html()?)).map_err(Exit::other)?;
        say(&format!("open {} in a browser", path.display()));
        Ok(())
    }
}
