//! One HTML page for a run or a sweep. It needs no other file and no network, and its size is bounded.

mod drawing;
mod history;
mod motion;
mod run;
mod surface;
mod sweep;
mod verdicts;

pub use verdicts::Verdict;

use flexcone_io::FileError;
use run::{Run, Share};
use serde::Serialize;
use std::io::{self, Read};
use std::path::Path;
use sweep::SweepPage;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 5] = [
    include_str!("page/elements.js"),
    include_str!("page/plot.js"),
    include_str!("page/scene.js"),
    include_str!("page/viewer.js"),
    include_str!("page/page.js"),
];
/// Tells our pages from other people's.
const SIGNATURE: &str = "<meta name=\"generator\" content=\"flexcone\">";

/// All that the page shows.
#[derive(Serialize)]
pub struct Page {
    title: String,
    verdicts: Vec<Verdict>,
    sweep: Option<SweepPage>,
    runs: Vec<Run>,
}

impl Page {
    /// Reads the results in `folder`, which may still be growing.
    pub fn read(folder: &Path) -> Result<Self, FileError> {
        let whole =
            folder.canonicalize().map_err(|error| FileError::new(folder, format!("{error}; check the path")))?;
        let title = whole.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if folder.join(sweep::DESCRIPTION).exists() {
            let (sweep, runs) = SweepPage::read(folder)?;
            Ok(Self { title, verdicts: verdicts::of_sweep(&runs), sweep: Some(sweep), runs })
        } else if folder.join(run::SUMMARY).exists() {
            let run = Run::read(folder, &title, Share::WHOLE)?;
            Ok(Self { title, verdicts: run.verdicts.clone(), sweep: None, runs: vec![run] })
        } else {
            let cause = format!("there is no {} or {} here", run::SUMMARY, sweep::DESCRIPTION);
            Err(FileError::new(folder, format!("{cause}; give the folder that `run` or `sweep` wrote")))
        }
    }

    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// Whether `path` holds something other than an earlier page.
    pub fn would_destroy(path: &Path) -> bool {
        let mut start = Vec::new();
        path.is_file()
            && std::fs::File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
            && !start.is_empty()
            && !String::from_utf8_lossy(&start).contains(SIGNATURE)
    }

    pub fn html(&self) -> io::Result<String> {
        // With no `<` in it, no name can end the element that holds the data. The scripts insert names as text only.
        let data = serde_json::to_string(self)?.replace('<', "\\u003c");
        Ok(TEMPLATE.replace("{style}", STYLE).replace("{scripts}", &SCRIPTS.join("\n")).replacen("{data}", &data, 1))
    }
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    let bytes = flexcone_io::text::load(path, "a JSON file", 1024).map_err(|cause| FileError::new(path, cause))?;
    serde_json::from_slice(&bytes)
        .map_err(|error| FileError::new(path, format!("{error}; the file is damaged, or was not written by flexcone")))
}
