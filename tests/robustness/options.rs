//! A seeded scene of the first kind with further laws of contact, further kinds of joint, and laws in its joints.

use crate::scene::{Dice, G, Kind, Scene};

/// `weight` is about that of a body.
fn joint(dice: &mut Dice, table: &str, [size, weight]: [f64; 2]) -> String {
    let (fall, mut table) = ((size / G).sqrt(), table.to_string());
    let lead = format!("'screw'\nlead = {:e}", size * dice.between(0.1, 2.0));
    let other = dice.pick(&["'cylindrical'", "'planar'", "'universal'", &lead]);
    table = table.replace("'cylindrical'", other);
    let is = |kinds: &[&str]| kinds.iter().any(|kind| table.contains(&format!("'{kind}'")));
    let unit = if is(&["revolute", "screw"]) { 1.0 } else { size };
    let (force, mut keys) = (weight * size / unit, Vec::new());
    if is(&["revolute", "prismatic", "screw", "spring"]) {
        keys.push(format!("limits = {:?}", [-1.0, 1.0].map(|sign| sign * unit * dice.decades(0.03, 1.0))));
        keys.push(format!("friction = {:e}", force * dice.decades(0.01, 1.0)));
    }
    if is(&["revolute", "prismatic", "screw"]) {
        let [friction, radius, length] = [dice.between(0.0, 0.5), size * dice.decades(0.03, 0.3), size];
        keys.push(format!("bearing = {{ friction = {friction}, radius = {radius:e}, length = {length:e} }}"));
        let [stiffness, damping] = [1.0, fall].map(|time| force / unit * time * dice.decades(0.1, 100.0));
        keys.push(format!("spring = {{ stiffness = {stiffness:e}, damping = {damping:e} }}"));
    }
    if is(&["revolute", "prismatic", "fixed", "spherical"]) {
        let [linear, angular] = [size, size.recip()].map(|length| length / weight * dice.decades(1e-9, 1e-7));
        let damping = fall * dice.decades(1e-3, 1.0);
        keys.push(format!("compliance = {{ linear = {linear:e}, angular = {angular:e}, damping = {damping:e} }}"));
    }
    keys.retain(|_| dice.0.bool());
    table.replacen("\nbodies", &format!("\n{}\nbodies", keys.join("\n")), 1)
}

pub fn scene(seed: u64) -> Scene {
    let Scene { deck, size } = Scene::new(seed, Kind::Passive);
    let dice = &mut Dice(fastrand::Rng::with_seed(!seed));
    let densities = |text: &str| -> Vec<f64> {
        text.lines().filter_map(|line| line.strip_prefix("density = ")?.parse().ok()).collect()
    };
    let (weight, all) = (|density: f64| density * G * size.powi(3) / 4.0, densities(&deck));
    let lightest = weight(all.iter().copied().fold(f64::INFINITY, f64::min));
    let mut keys = vec![
        format!("rolling_resistance = {:e}", size * dice.decades(1e-3, 0.1)),
        format!("spinning_resistance = {:e}", size * dice.decades(1e-3, 0.1)),
        format!("cohesion = {:e}", lightest * dice.decades(0.01, 3.0)),
    ];
    if deck.contains("restitution = 0 ") {
        // The whole fall sinks a contact by a thousandth of the size at most.
        let compliance = size / weight(all.iter().sum()) / 20.0 * dice.decades(1e-9, 1e-6);
        keys.push(format!("compliance = {compliance:e}, damping = {:e}", (size / G).sqrt() * dice.decades(1e-4, 0.1)));
    }
    keys.retain(|_| dice.0.u32(..3) == 0);
    let keys: String = keys.iter().map(|key| format!("{key}, ")).collect();
    let mut tables = deck.split("[[joint]]");
    let mut changed = tables.next().unwrap().replace("contact = { ", &format!("contact = {{ {keys}"));
    for table in tables {
        let own = weight(*densities(&changed).last().unwrap());
        let (keys, rest) = table.split_at(table.find("\n[materials").unwrap_or(table.len()));
        changed += &format!("[[joint]]{}{rest}", joint(dice, keys, [size, own]));
    }
    Scene { deck: changed, size }
}
