//! Seeded scenes at default settings, from 1 mm to 100 m, with E from 1e4 to 2e11, mass ratios to 1e6, friction to 1.5
//! and steps to 0.05 s. `FLEXCONE_SEEDS=0..200` makes a longer search. The decks stay in `target/tmp/scenes`.

mod scene;

use flexcone::{Model, Simulation};
use rayon::prelude::*;
use scene::{G, Scene};
use std::path::Path;

/// The most energy that a scene may gain over its least so far, as a share of what it starts with.
const GAIN: f64 = 1e-3;
/// The deepest overlap, as a share of the scene's size.
const OVERLAP: f64 = 5e-3;

/// The steps, and those that did not converge; or what went wrong.
fn run(seed: u64) -> Result<[usize; 2], String> {
    let (Scene { deck, size }, folder) = (Scene::new(seed), Path::new(env!("CARGO_TARGET_TMPDIR")).join("scenes"));
    let (path, jointed) = (folder.join(format!("{seed}.toml")), deck.contains("[[joint]]"));
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, deck)).unwrap();
    let model = Model::from_deck(path, &[]).map_err(|error| error.to_string())?;
    let mut simulation = Simulation::new(&model).unwrap();
    let mass: f64 = model.body_names().map(|name| simulation.body(name).unwrap().mass()).sum();
    let first = simulation.value("energy").unwrap();
    let (mut least, mut counts) = ([first, simulation.value("pz").unwrap()], [0, 0]);
    while !simulation.is_finished() {
        let report = simulation.step().map_err(|error| error.to_string())?;
        counts = [counts[0] + 1, counts[1] + usize::from(!report.converged())];
        let [time, energy, momentum, overlap] =
            ["time", "energy", "pz", "penetration"].map(|name| simulation.value(name).unwrap());
        least = if energy < least[0] { [energy, momentum] } else { least };
        // What a swing keeps differs from its energy by h g·p/2 + m (h g)²/12, to second order in the step.
        let fall = time / counts[0] as f64 * G;
        let swing = if jointed { fall / 2.0 * (momentum - least[1]).abs() + mass * fall * fall / 12.0 } else { 0.0 };
        let gain = (energy - least[0] - swing) / first;
        let under = |name: &&str| name.starts_with('b') && simulation.body(name).unwrap().position()[2] < 0.0;
        if let Some(name) = model.body_names().find(under) {
            return Err(format!("`{name}` is through the floor at t = {time}"));
        } else if overlap > OVERLAP * size {
            return Err(format!("the overlap is {:.1e} of the size at t = {time}", overlap / size));
        } else if gain > GAIN {
            return Err(format!("{gain:.1e} of the energy was gained by t = {time}"));
        }
    }
    Ok(counts)
}

fn assert_no_step_falls_short(seeds: &[u64]) {
    seeds.par_iter().for_each(|&seed| assert_eq!(run(seed).map(|counts| counts[1]), Ok(0), "{seed}"));
}

/// Friction locks a solid against its joint in these, which must not load it ever further or throw it.
#[test]
fn locked_joints_gain_no_energy() {
    assert_no_step_falls_short(&[14, 61, 175, 335, 397, 1039, 1823]);
}

/// Friction wedges a rigid body in a corner, or against its joint, where any force is a solution.
#[test]
fn wedged_bodies_gain_no_energy() {
    assert_no_step_falls_short(&[84, 625, 661, 997, 2129]);
}

/// A solid is wedged, and rows that push it by less than the allowance must not load it.
#[test]
fn wedged_solids_gain_no_energy() {
    assert_no_step_falls_short(&[2378, 2406]);
}

/// A corner that clips a rim is seen late, and a short sub-step must not push it out at once.
#[test]
fn a_clipped_corner_throws_nothing() {
    assert_no_step_falls_short(&[799]);
}

/// A joint's curved path leads a rigid body into a contact that sticks.
#[test]
fn locked_rigid_joints_converge() {
    assert_no_step_falls_short(&[340, 563, 613, 4304]);
}

/// A heavy body lies on one that is 1e5 times lighter, and the solver's error must not lift it.
#[test]
fn heavy_bodies_on_light_ones_gain_no_energy() {
    assert_no_step_falls_short(&[993, 1295]);
}

/// Jointed bodies land where friction allows no rebound.
#[test]
fn locked_impacts_converge() {
    assert_no_step_falls_short(&[420, 877, 951]);
}

/// Two solids on a joint or a spring turn by 0.2 rad in a step, and what each step gains must not add up.
#[test]
fn a_fast_swing_gains_no_energy() {
    assert_no_step_falls_short(&[371, 2609]);
}

#[test]
fn scenes_converge_gain_no_energy_and_do_not_tunnel() {
    let chosen = std::env::var("FLEXCONE_SEEDS").unwrap_or_else(|_| "0..12".into());
    let [from, to]: [u64; 2] = <[&str; 2]>::from(chosen.split_once("..").unwrap()).map(|end| end.parse().unwrap());
    let outcomes: Vec<_> = (from..to).into_par_iter().map(|seed| (seed, run(seed))).collect();
    let faults: Vec<String> =
        outcomes.iter().filter_map(|(seed, outcome)| Some(format!("{seed}: {}", outcome.as_ref().err()?))).collect();
    let [steps, unconverged] =
        [0, 1].map(|at| outcomes.iter().flat_map(|own| &own.1).map(|own| own[at]).sum::<usize>());
    for (seed, [_, short]) in outcomes.iter().filter_map(|(seed, outcome)| Some((seed, outcome.as_ref().ok()?))) {
        if *short > 0 {
            println!("{seed}: {short} steps did not converge");
        }
    }
    println!("{} scenes, {} with faults; {unconverged} of {steps} steps did not converge", to - from, faults.len());
    assert!(faults.is_empty() && 1000 * unconverged <= steps, "{}", faults.join("\n"));
}
