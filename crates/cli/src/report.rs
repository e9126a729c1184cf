//! `flexcone report`

use crate::{Exit, say};
use flexcone_batch::report::Page;
use flexcone_io::disk::writing;
use flexcone_io::results::folder::{REPORT, is_report};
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
        let path = self.out.unwrap_or_else(|| self.folder.join(REPORT));
        if path.is_file() && !is_report(&path) {
            let cause = "this file is not an earlier report; move it, or choose another --out";
            return Err(Exit::bad_input(format!("{}: {cause}", path.display())));
        }
        let page = Page::read(&self.folder).map_err(Exit::bad_input)?;
        page.verdicts().iter().for_each(|verdict| say(&verdict.to_string()));
        page.warnings().for_each(|warning| say(&format!("warning: {warning}")));
        writing(&path, |path| std::fs::write(path, page.html()?)).map_err(Exit::other)?;
        say(&format!("open {} in a browser", path.display()));
        Ok(())
    }
}
