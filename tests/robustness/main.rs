//! Seeded scenes from 1 mm to 100 m, with E from 1e4 to 2e11, mass ratios to 1e6, friction to 1.5 and steps to 0.05 s.
//! `FLEXCONE_SEEDS=0..200` makes a longer search. The decks stay in `target/tmp/scenes`.

mod assorted;
mod invariance;
mod options;
mod run;
mod scene;
mod staged;
mod swing;

use rayon::prelude::*;
use run::{Scheme, Tally, run, written};
use scene::{Kind, Scene};
use std::ops::Range;
use std::path::Path;

/// Half of the seeds run at the defaults, and a quarter at each θ.
const MIXED: [Scheme; 4] = [Scheme::Default, Scheme::Euler, Scheme::Default, Scheme::Midpoint];

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(chosen) = std::env::var("FLEXCONE_SEEDS") else { return default };
    let [from, to] = <[&str; 2]>::from(chosen.split_once("..").unwrap()).map(|end| end.parse().unwrap());
    from..to
}

#[test]
fn scenes_converge_keep_their_energy_and_do_not_tunnel() {
    search("", 0..16, MIXED, |seed| Scene::new(seed, [Kind::Passive, Kind::Driven][(seed % 2) as usize]));
}

#[test]
fn so_do_beams_shells_and_solids_that_yield() {
    search("assorted-", 0..4, MIXED, assorted::scene);
}

#[test]
fn further_laws_of_contacts_and_joints_change_none_of_that() {
    search("options-", 0..4, MIXED, options::scene);
}

#[test]
fn staged_scenes_do_too_or_name_a_body_with_no_equilibrium() {
    search("staged-", 0..4, [Scheme::Default; 4], staged::scene);
}

fn search(prefix: &str, default: Range<u64>, schemes: [Scheme; 4], scene: impl Fn(u64) -> Scene + Sync) {
    let outcome = |seed: u64| {
        let scheme = schemes[(seed / 2 % 4) as usize];
        let Scene { deck, size } = scene(seed);
        let outcome = run(&written(&format!("{prefix}{seed}"), &deck), size, scheme);
        match &outcome {
            Ok(Tally { is_creased: true, .. }) => println!("{seed} ({scheme:?}): stopped at a crease"),
            Ok(Tally { is_unheld: true, .. }) => println!("{seed} ({scheme:?}): found no equilibrium"),
            Ok(Tally { short: 0, .. }) => {}
            Ok(Tally { short, .. }) => println!("{seed} ({scheme:?}): {short} steps did not converge"),
            Err(fault) => println!("{seed} ({scheme:?}): {fault}"),
        }
        outcome
    };
    let outcomes: Vec<_> = seeds(default).collect::<Vec<_>>().into_par_iter().with_max_len(1).map(outcome).collect();
    let total = |of: fn(&Tally) -> usize| outcomes.iter().flatten().map(of).sum::<usize>();
    let [steps, short, relaxed] = [total(|own| own.steps), total(|own| own.short), total(|own| own.relaxed)];
    let [creased, unheld] = [total(|own| usize::from(own.is_creased)), total(|own| usize::from(own.is_unheld))];
    let faults = outcomes.iter().filter(|outcome| outcome.is_err()).count();
    println!(
        "{} scenes, {faults} with faults, {creased} stopped at a crease and {unheld} with no equilibrium; \
         of {steps} steps, {short} did not converge and {relaxed} were relaxed",
        outcomes.len()
    );
    assert!(faults == 0 && 1000 * short <= steps);
}

/// Each deck's first lines say what once went wrong in it, its size, the schemes to run it with, and maybe its most
/// sub-steps. In a violent lock, steps may fall short, but the bounds still hold.
#[test]
fn frozen_scenes_converge() {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/robustness/decks")).unwrap();
    let decks: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    let faults = decks.par_iter().with_max_len(1).flat_map_iter(|path| {
        let text = std::fs::read_to_string(path).unwrap();
        let stated = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)).map(String::from);
        let (size, schemes) = (stated("# size: ").unwrap().parse().unwrap(), stated("# schemes: ").unwrap());
        let most = stated("# sub-steps: ").map_or(usize::MAX, |most| most.parse().unwrap());
        let violent = text.contains("# violent lock");
        let holds = move |tally: &Tally| tally.substeps <= most && (violent || (tally.short == 0 && !tally.is_unheld));
        let chosen = Scheme::ALL.into_iter().filter(move |scheme| schemes.contains(&format!("{scheme:?}")));
        let outcomes = chosen.map(move |scheme| (scheme, run(path, size, scheme)));
        let faults = outcomes.filter(move |(_, outcome)| !outcome.as_ref().is_ok_and(holds));
        faults.map(move |outcome| format!("{}: {outcome:?}", path.display()))
    });
    assert_eq!(faults.collect::<Vec<_>>(), Vec::<String>::new());
}
