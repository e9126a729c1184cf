//! The cost of the default scheme beside that of fixed steps: `cargo bench --bench accuracy` prints the table of the docs.

use flexcone_analysis::Simulation;
use flexcone_io::read_deck;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

const DECKS: [&str; 5] = ["double-pendulum", "four-bar", "eccentric-wheel", "flexible-arm", "plucked-beam"];
/// Fixed steps are given up once they cost this many times the default.
const HOPELESS: f64 = 4.0;

struct Run {
    /// The place of the probe `tip` at each of the deck's rows.
    path: Vec<[f64; 3]>,
    substeps: usize,
    seconds: f64,
}

/// Divides the deck's step into `parts`.
fn run(name: &str, parts: u64, setting: &[String]) -> Run {
    let deck = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/decks/smooth/{name}.toml"));
    let step = read_deck(&deck, &[]).unwrap().step / parts as f64;
    let overrides = [setting, &[format!("time.step={step:e}")]].concat();
    let mut simulation = Simulation::new(Arc::new(read_deck(&deck, &overrides).unwrap())).unwrap();
    let at = simulation.history_columns().iter().position(|column| column == "tip.x").unwrap();
    let (mut path, mut substeps, started) = (Vec::new(), 0, Instant::now());
    for step in 1..=simulation.model().steps {
        substeps += simulation.step().unwrap().substeps;
        if step % parts == 0 {
            path.push(simulation.history_row()[at..at + 3].try_into().unwrap());
        }
    }
    Run { path, substeps, seconds: started.elapsed().as_secs_f64() }
}

fn fastest(name: &str, parts: u64, setting: &[String]) -> Run {
    (0..5).map(|_| run(name, parts, setting)).min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap()
}

fn distance(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}

fn compare(name: &str) {
    let exact = run(name, 1, &["time.accuracy=5e-6".into(), "solver.tolerance=1e-9".into()]).path;
    let range = exact.iter().map(|place| distance(place, &exact[0])).fold(0.0, f64::max);
    let error = |run: &Run| run.path.iter().zip(&exact).map(|(a, b)| distance(a, b)).fold(0.0, f64::max) / range;
    let default = fastest(name, 1, &[]);
    let cheapest = |theta: f64| {
        let setting = [format!("time.theta={theta}")];
        let affordable = (1..).map(|parts| (parts, run(name, parts, &setting)));
        let mut affordable = affordable.take_while(|(_, run)| run.seconds < HOPELESS * default.seconds);
        affordable
            .find(|(_, run)| error(run) <= error(&default))
            .map(|(parts, _)| (theta, fastest(name, parts, &setting)))
    };
    let fixed = [0.5, 1.0].into_iter().filter_map(cheapest).min_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds));
    let fixed = fixed.map_or(format!("| | below {:.2}", HOPELESS.recip()), |(theta, run)| {
        format!("{} at θ = {theta} | {:.0} | {:.2}", run.substeps, 1e3 * run.seconds, default.seconds / run.seconds)
    });
    println!("| `{name}` | {:.1e} | {} | {:.0} | {fixed} |", error(&default), default.substeps, 1e3 * default.seconds);
}

fn main() {
    flexcone_support::retain_freed_memory();
    println!(
        "| Deck | Error | Sub-steps | Milliseconds | Cheapest fixed steps | Milliseconds | Ratio |\n|---|---|---|---|---|---|---|"
    );
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| DECKS.into_iter().for_each(compare));
}
