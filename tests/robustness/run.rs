//! Runs a scene, and holds it against bounds that the test sets from the scene alone.

use crate::scene::G;
use crate::swing::{Swing, Swinging, load};
use flexcone::{Model, Simulation};
use std::path::{Path, PathBuf};

/// The most energy that a scene may gain over its least so far, net of work, as a share of the most that it has had.
const GAIN: f64 = 1e-3;
/// The most that the default scheme may lose with no friction, impact or damping to show for it.
const LOSS: f64 = 1e-2;
/// The most kinetic energy after an equilibrium that is said to be stable.
const RESTLESS: f64 = 1e-6;
/// The deepest overlap, as a share of the scene's size.
const OVERLAP: f64 = 5e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scheme {
    Default,
    Euler,
    Midpoint,
}

impl Scheme {
    pub const ALL: [Self; 3] = [Self::Default, Self::Euler, Self::Midpoint];

    pub fn model(self, deck: &Path) -> Result<Model, String> {
        let overrides: &[&str] = match self {
            Self::Default => &[],
            Self::Euler => &["time.theta=1"],
            Self::Midpoint => &["time.theta=0.5"],
        };
        Model::from_deck(deck, overrides).map_err(|error| error.to_string())
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub steps: usize,
    pub substeps: usize,
    /// Those that did not converge, and those that did only under a changed contact law.
    pub short: usize,
    pub relaxed: usize,
    /// Whether the run stopped, and said so, since a shell was folded more sharply than its elements can be.
    pub is_creased: bool,
    /// The same, since a static stage found no equilibrium.
    pub is_unheld: bool,
}

pub fn written(name: &str, deck: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scenes");
    let path = folder.join(format!("{name}.toml"));
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, deck)).unwrap();
    path
}

pub fn run(deck: &Path, size: f64, scheme: Scheme) -> Result<Tally, String> {
    let (model, text) = (scheme.model(deck)?, std::fs::read_to_string(deck).unwrap());
    let shells: Vec<&str> =
        text.split("[[shell]]\nname = '").skip(1).filter_map(|rest| rest.split('\'').next()).collect();
    let joints: Vec<&str> = text.split("[[joint]]").skip(1).filter_map(|rest| rest.split("\n[").next()).collect();
    let is_jointed = |name: &&str| joints.iter().any(|joint| joint.contains(&format!("'{name}'")));
    let mut simulation = Simulation::new(&model).unwrap();
    let falling = || model.body_names().filter(|name| name.starts_with('b'));
    let mass: f64 = falling().map(|name| simulation.body(name).unwrap().mass()).sum();
    let (mut most, mut tally) = (simulation.value("energy").unwrap(), Tally::default());
    let velocity = |simulation: &Simulation, name| simulation.body(name).unwrap().velocity().into();
    let swinging = |name| Swinging {
        mass: simulation.body(name).unwrap().mass(),
        velocity: velocity(&simulation, name),
        load: load(&text, name),
    };
    let (mut swing, mut least) = (Swing::new(falling().filter(is_jointed).map(swinging).collect()), most);
    let (mut is_unstable, mut is_relaxed) = (false, false);
    while !simulation.is_finished() {
        let report = match simulation.step().map_err(|error| error.to_string()) {
            Err(message) if message.contains("inverted") && shells.iter().any(|name| message.contains(name)) => {
                return Ok(Tally { is_creased: true, ..tally });
            }
            Err(message) if message.contains("no equilibrium") => return Ok(Tally { is_unheld: true, ..tally }),
            outcome => outcome?,
        };
        (tally.steps, tally.substeps) = (tally.steps + 1, tally.substeps + report.substeps());
        is_unstable |= report.warnings().any(|warning| warning.contains("unstable"));
        // Modes are found only after a static stage.
        let is_past = !simulation.frequencies().is_empty();
        // An equilibrium that was said to need a changed contact law may not hold under the true one.
        is_relaxed = if is_past { is_relaxed } else { report.relaxed() };
        let should_rest = is_past && !is_unstable && !is_relaxed;
        tally.short += usize::from(!report.converged() && !report.relaxed());
        tally.relaxed += usize::from(report.relaxed());
        let [time, energy, work, error, overlap] =
            ["time", "energy", "work", "energy_error", "penetration"].map(|name| simulation.value(name).unwrap());
        let (h, velocities) =
            (time / tally.steps as f64, falling().filter(is_jointed).map(|name| velocity(&simulation, name)));
        let rise = match scheme {
            Scheme::Euler => swing.rise(velocities, time, h, energy - work < least),
            Scheme::Midpoint if !joints.is_empty() => mass * (h * G).powi(2) / 12.0,
            _ => 0.0,
        };
        (most, least) = (most.max(energy), least.min(energy - work));
        let gain = (energy - work - least - rise) / most;
        if let Some(name) = falling().find(|name| simulation.body(name).unwrap().position()[2] < 0.0) {
            return Err(format!("`{name}` is through the floor at t = {time}"));
        } else if overlap > OVERLAP * size {
            return Err(format!("the overlap is {:.1e} of the size at t = {time}", overlap / size));
        } else if gain > GAIN {
            return Err(format!("{gain:.1e} of the energy was gained by t = {time}"));
        } else if should_rest && simulation.value("kinetic").unwrap() > RESTLESS * most {
            return Err(format!("bodies have left their equilibrium by t = {time}"));
        } else if scheme == Scheme::Default && error.abs() > LOSS * most {
            return Err(format!("the energy errs by {:.1e} of itself at t = {time}", error / most));
        }
    }
    Ok(tally)
}
