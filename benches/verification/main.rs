//! Measures the tables of `docs/verification.md`, and writes them into that page:
//! `cargo bench --bench verification [-- LE10.inp]`. It fails if a figure misses its bound.
//!
//! The comparison with CalculiX needs the mesh of NAFEMS LE10 and the program `ccx`. Without a path, its table is kept.

mod classics;
mod plate;

use flexcone::{Model, Region, Simulation};
use std::path::Path;
use std::process::ExitCode;

/// A table in Markdown, and whether all its figures are within their bounds.
struct Table {
    text: String,
    holds: bool,
}

impl Table {
    fn new(headings: &[&str]) -> Self {
        Self { text: format!("| {} |\n|{}\n", headings.join(" | "), "---|".repeat(headings.len())), holds: true }
    }

    fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.text += &format!("| {} |\n", cells.into_iter().collect::<Vec<_>>().join(" | "));
    }

    /// A row of a name, two values, their relative difference and its bound.
    fn compare(&mut self, name: &str, found: f64, expected: f64, bound: f64) {
        let difference = found / expected - 1.0;
        self.holds &= difference.abs() <= bound;
        let percents = [format!("{:+.2}%", 100.0 * difference), format!("{}%", 100.0 * bound)];
        self.row([name.into(), format!("{found:.4e}"), format!("{expected:.4e}")].into_iter().chain(percents));
    }
}

/// Runs a model to its end, and calls `observe` after each step. Every step must converge.
fn run(model: &Model, mut observe: impl FnMut(&Simulation)) -> Simulation {
    let mut simulation = Simulation::new(model).unwrap();
    while !simulation.is_finished() {
        assert!(simulation.step().unwrap().converged(), "at t = {}", simulation.time());
        observe(&simulation);
    }
    simulation
}

/// The nodes that start in the plane where one coordinate has this value.
fn plane(axis: usize, value: f64) -> Region {
    let [mut min, mut max] = [[-1e3; 3], [1e3; 3]];
    (min[axis], max[axis]) = (value - 1e-9, value + 1e-9);
    Region::within(min, max)
}

/// Replaces the table that follows the comment `<!-- name -->`.
fn splice(page: &str, name: &str, table: &str) -> String {
    let mark = format!("<!-- {name} -->\n");
    let (before, after) = page.split_once(&mark).unwrap_or_else(|| panic!("the page lacks {mark}"));
    let rest: String = after.split_inclusive('\n').skip_while(|line| line.starts_with('|')).collect();
    [before, &mark, table, &rest].concat()
}

fn main() -> ExitCode {
    let mesh = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let plate = mesh.map(|path| plate::table(Path::new(&path))).transpose();
    let Ok(plate) = plate.map_err(|cause| eprintln!("error: {cause}")) else { return ExitCode::FAILURE };
    let tables = [("classics", classics::table())];
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/verification.md");
    let (mut page, mut holds) = (std::fs::read_to_string(&path).unwrap(), true);
    for (name, table) in tables.into_iter().chain(plate.map(|table| ("plate", table))) {
        println!("{name}: {}\n\n{}", if table.holds { "holds" } else { "MISSES ITS BOUND" }, table.text);
        (page, holds) = (splice(&page, name, &table.text), holds && table.holds);
    }
    std::fs::write(path, page).unwrap();
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
