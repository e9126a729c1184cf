//! A seeded scene of either kind that goes on through the other stages: static, modal, buckling, and dynamic again.

use crate::assorted;
use crate::scene::{Kind, Scene};

pub fn scene(seed: u64) -> Scene {
    let Scene { deck, size } =
        if seed.is_multiple_of(2) { Scene::new(seed, Kind::Passive) } else { assorted::scene(seed) };
    let line = deck.lines().find(|line| line.starts_with("time = ")).unwrap();
    let numbers: Vec<f64> = line.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
    let [step, end] = numbers[..] else { panic!("{line} has a step and an end") };
    let stages = format!(
        "stage = [{{ type = 'dynamic', step = {step:e}, end = {end:e} }}, {{ type = 'static', end = {:e} }}, \
         {{ type = 'modal', modes = 3 }}, {{ type = 'buckling', modes = 1 }}, {{ type = 'dynamic', step = {step:e}, end = {:e} }}]",
        end + step,
        end + 6.0 * step
    );
    Scene { deck: deck.replace(line, &stages), size }
}
