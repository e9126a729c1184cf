//! Whether a run can be trusted, in a sentence for each topic.

use super::history::{Balance, Totals};
use super::run::{Run, Summary};
use serde::Serialize;

const TOPICS: [&str; 3] = ["Convergence", "Overlap", "Energy"];
/// The overlaps, as fractions of the thinnest body, from which a run is doubtful and bad.
const OVERLAP: Thresholds = Thresholds { doubtful: 0.01, bad: 0.1 };
/// The same for energy that nothing supplied, as fractions of the energy in play.
const GAIN: Thresholds = Thresholds { doubtful: 0.05, bad: 0.5 };
/// The same for the error of the energy balance, of either sign. The first is ten times the default `time.accuracy`.
const IMBALANCE: Thresholds = Thresholds { doubtful: 0.01, bad: 0.1 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Good,
    /// The results do not tell.
    Unjudged,
    Doubtful,
    Bad,
}

struct Thresholds {
    doubtful: f64,
    bad: f64,
}

impl Level {
    fn of(value: f64, Thresholds { doubtful, bad }: Thresholds) -> Self {
        match value {
            _ if value > bad => Self::Bad,
            _ if value > doubtful => Self::Doubtful,
            _ => Self::Good,
        }
    }

    fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    topic: &'static str,
    level: Level,
    text: String,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:12} {:9} {}", self.topic, self.level.word(), self.text)
    }
}

pub fn of_run(summary: &Summary, totals: &Totals) -> Vec<Verdict> {
    let energy = totals.balance.map_or_else(|| energy_gain(summary, totals), |error| energy_balance(error, totals));
    let found = [convergence(summary, totals), overlap(summary, totals), energy];
    TOPICS.into_iter().zip(found).map(|(topic, (level, text))| Verdict { topic, level, text }).collect()
}

pub fn of_missing_run(is_faulty: bool, cause: &str) -> Verdict {
    let level = if is_faulty { Level::Bad } else { Level::Unjudged };
    Verdict { topic: TOPICS[0], level, text: format!("There are no results: {cause}") }
}

/// For each topic, the worst of the cases' levels, and how many have each.
pub fn of_sweep(runs: &[Run]) -> Vec<Verdict> {
    let of_topic = |topic: &'static str| {
        let level = |run: &Run| run.verdicts.iter().find(|verdict| verdict.topic == topic).map(|verdict| verdict.level);
        let mut levels: Vec<Level> = runs.iter().map(|run| level(run).unwrap_or(Level::Unjudged)).collect();
        levels.sort_unstable_by(|a, b| b.cmp(a));
        let counts: Vec<String> =
            levels.chunk_by(|a, b| a == b).map(|alike| format!("{} {}", alike.len(), alike[0].word())).collect();
        let text = format!("Of {} cases: {}.", runs.len(), counts.join(", "));
        Verdict { topic, level: levels.first().copied().unwrap_or(Level::Unjudged), text }
    };
    TOPICS.map(of_topic).into()
}

/// The worst of all that went wrong, each of which is named.
fn convergence(summary: &Summary, totals: &Totals) -> (Level, String) {
    let Summary { unconverged_steps: unconverged, inverted_steps: inverted, locked_substeps: jammed, .. } = *summary;
    let (steps, end, error, time) =
        (totals.steps, short(totals.end), short(totals.error.value), short(totals.error.time));
    let mut found = Vec::new();
    match (summary.status.as_str(), &summary.failure) {
("failed", Some(failure)) => found.push((Level::Bad, format!("The run failed after {steps} steps: {failure}."))),
("converged" | "relaxed" | "unconverged", _) => {}
_ => found.push((Level::Doubtful, format!("The run has not ended: it stands at t = {end}, after {steps} steps. If it was stopped, go on with `--resume`."))),
}
    // The summary of a killed run is that of its last checkpoint.
    let least = if summary.steps < steps { "At least " } else { "" };
    let mut doubt = |count: u64, text: String| found.extend((count > 0).then_some((Level::Doubtful, text)));
    let largest = format!("The largest error is {error}, at t = {time}.");
    doubt(
        unconverged,
        format!("{least}{unconverged} of {steps} steps did not converge, so the results are approximate. {largest}"),
    );
    doubt(inverted, format!("{inverted} steps had inverted elements, whose stresses mean nothing."));
    doubt(
        jammed,
        format!(
            "In {jammed} sub-steps friction jammed a body, so its impacts were taken as plastic or its contacts were regularized."
        ),
    );
    let all = found.into_iter().reduce(|(worst, text), (level, more)| (worst.max(level), format!("{text} {more}")));
    all.unwrap_or_else(|| (Level::Good, format!("All {steps} steps converged. The largest error is {error}.")))
}

fn overlap(summary: &Summary, totals: &Totals) -> (Level, String) {
    let deepest = totals.penetration;
    let found = format!("The deepest overlap is {}, at t = {}", short(deepest.value), short(deepest.time));
    let (level, mut text) = match summary.thickness {
        _ if deepest.value == 0.0 => (Level::Good, "No step ends with an overlap.".into()),
        Some(thickness) => (
            Level::of(deepest.value / thickness, OVERLAP),
            format!("{found}: {} of the thinnest body.", percent(deepest.value / thickness)),
        ),
        None => (Level::Unjudged, format!("{found}.")),
    };
    if level > Level::Unjudged {
        text += " Unless the contacts are meant to be soft, shorten time.step.";
    }
    if summary.initial_penetration > deepest.value.max(1e-6 * summary.thickness.unwrap_or(0.0)) {
        text += &format!(" Bodies start with an overlap of {}.", short(summary.initial_penetration));
    }
    (level, text)
}

fn energy_balance(Balance { work, dissipated, error, gains }: Balance, totals: &Totals) -> (Level, String) {
    let share = if error.value == 0.0 { 0.0 } else { error.value / totals.energy_in_play.max(error.value) };
    let flows = format!("The work done is {}, and {} is dissipated.", short(work), short(dissipated));
    match Level::of(share, IMBALANCE) {
        Level::Good => {
            let error = percent(share);
            (Level::Good, format!("The energy balance holds: its error is {error} of the energy in play. {flows}"))
        }
        level => (
            level,
            format!(
                "The energy balance shows a {} of {} with no cause at t = {}, which is {} of the energy in play; lower \
                 time.accuracy or, with time.theta, shorten time.step. {flows}",
                if gains { "gain" } else { "loss" },
                short(error.value),
                short(error.time),
                percent(share)
            ),
        ),
    }
}

/// With no record of work and dissipation, only a gain in an undriven model can be judged.
fn energy_gain(summary: &Summary, totals: &Totals) -> (Level, String) {
    let share = |energy: f64| if energy == 0.0 { 0.0 } else { energy / totals.energy_in_play };
    let (gain, change) = (totals.energy_gain, totals.energy_change);
    let net = format!(
        "It ends {} {} than it starts, which is {} of the energy in play.",
        short(change.abs()),
        if change > 0.0 { "higher" } else { "lower" },
        percent(share(change.abs()))
    );
    let rise = format!("The energy rises by {} up to t = {}", short(gain.value), short(gain.time));
    match Level::of(share(gain.value), GAIN) {
        Level::Good => (Level::Good, format!("No energy appears from nowhere. {net}")),
        level if summary.driven == Some(false) => {
            (level, format!("{rise}, though nothing drives the model; shorten time.step, or raise time.theta. {net}"))
        }
        _ => (
            Level::Unjudged,
            format!("{rise}. Loads, drives or sources may supply that, and their work is not recorded. {net}"),
        ),
    }
}

/// Three significant digits.
fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

fn percent(fraction: f64) -> String {
    if fraction < 1e-5 { "under 0.001%".into() } else { format!("{}%", short(100.0 * fraction)) }
}
