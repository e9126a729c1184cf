//! `flexcone compare`

use crate::solve::{Settings, seconds};
use crate::{Exit, Threads, print, say};
use clap::Args;
use flexcone_batch::comparison::Comparison;
use flexcone_cone::{Error, PRESETS, Preset};
use flexcone_io::problems::Fclib;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args)]
pub struct Compare {
    /// FCLIB files, or folders of them
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Names from `flexcone methods` with commas between them, or `all`
    #[arg(long, alias = "method", value_name = "LIST", value_delimiter = ',')]
    #[arg(default_value = "auto,p-fadmm,nsgs-ac-gp,apgd,nsn-ac-gp,ppa-nsn-ac-gp")]
    methods: Vec<String>,
    #[command(flatten)]
    settings: Settings,
    /// The seconds that each method gets for each problem
    #[arg(long, value_name = "S", default_value = "5", value_parser = seconds, allow_negative_numbers = true)]
    time_limit: Duration,
    /// The folder for the table and the plots
    #[arg(long, value_name = "DIR", default_value = "results/compare")]
    out: PathBuf,
    #[command(flatten)]
    pub threads: Threads,
}

impl Compare {
    pub fn run(&self) -> Result<(), Exit> {
        let all = || PRESETS.iter().map(|preset| preset.name).collect();
        let names = self.methods.iter().flat_map(|name| if name == "all" { all() } else { vec![name.trim()] });
        let mut methods: Vec<(&str, _, _)> = Vec::new();
        for name in names {
            let (solver, law) = self.settings.resolve(name)?;
            let name = Preset::named(name).map_or(name, |preset| preset.name);
            methods.extend(methods.iter().all(|(other, ..)| *other != name).then_some((name, solver, law)));
        }
        // Every file is read once before anything is written, and again in its turn, so that one is in memory at a time.
        let files = self.problem_files()?;
        files.iter().try_for_each(|file| Fclib::read(file).map(drop)).map_err(Exit::bad_input)?;
        let mut comparison = Comparison::create(&self.out).map_err(Exit::other)?;
        for (number, path) in (1..).zip(&files) {
            say(&format!("[{number}/{}] {}", files.len(), path.display()));
            let mut file = Fclib::read(path).map_err(Exit::other)?;
            let mut runs = Vec::new();
            for &(name, solver, law) in &methods {
                file.problem.law = law;
                let outcome = file.problem.solve(&solver, Some(self.time_limit)).map_err(Error::about_a_file);
                outcome.as_ref().inspect_err(|reason| say(&format!("  {name}: {reason}"))).ok();
                runs.push((name, outcome));
            }
            comparison.add(path, file.contacts, &runs).map_err(Exit::other)?;
        }
        print(&comparison.finish().map_err(Exit::other)?)?;
        say(&format!("the table and the plots are in {}", self.out.display()));
        Ok(())
    }

    fn problem_files(&self) -> Result<Vec<PathBuf>, Exit> {
        let is_problem = |path: &Path| {
            let extension = path.extension().unwrap_or_default();
            ["hdf5", "h5", "hdf"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        };
        let mut files = Vec::new();
        for path in &self.files {
            let Ok(entries) = std::fs::read_dir(path) else {
                files.push(path.clone());
                continue;
            };
            let found: BTreeSet<_> =
                entries.flatten().map(|entry| entry.path()).filter(|path| is_problem(path)).collect();
            if found.is_empty() {
                return Err(Exit::bad_input(format!("{}: it holds no .hdf5 files; give FCLIB files", path.display())));
            }
            files.extend(found);
        }
        Ok(files)
    }
}
