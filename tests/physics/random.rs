//! Seeded scenes of mixed bodies, at default settings.

use crate::scene::*;
use flexcone::{Body, Material, Mesh, Shape};

/// Set `FLEXCONE_SEEDS` to a range such as `0..500` for a longer search.
fn seeds() -> std::ops::Range<u64> {
    let chosen = std::env::var("FLEXCONE_SEEDS").unwrap_or_else(|_| "0..16".into());
    let (from, to) = chosen.split_once("..").unwrap();
    from.parse().unwrap()..to.parse().unwrap()
}

fn tumble(seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut between = |low: f64, high: f64| low + (high - low) * rng.f64();
    let size = 10_f64.powf(between(-2.0, 1.0));
    let fall = (size / G).sqrt();
    let mut model = earth(fall * between(0.03, 0.5), 10.0 * fall)
        .friction(between(0.0, 1.0))
        .restitution(between(-1.0, 0.6).max(0.0));
    for index in 0..4 {
        let (name, sides) = (index.to_string(), [0; 3].map(|_| size * between(0.2, 1.0)));
        let (density, young) = (10_f64.powf(between(2.0, 4.0)), size * 10_f64.powf(between(7.0, 11.3)));
        model = model.material(&name, Material::new(density).elastic(young, 0.3).damping(0.0, 0.01 * fall));
        let body = match between(0.0, 4.0) as usize {
            0 => Body::rigid(&name, Shape::sphere(sides[0] / 2.0)).material(&name),
            1 => Body::rigid(&name, Shape::cuboid(sides)).material(&name),
            _ => Body::solid(&name, Mesh::cuboid(sides, [2; 3]), &name),
        };
        let position = [between(-0.2, 0.2), between(-0.2, 0.2), 1.0 + 1.8 * f64::from(index)].map(|x| x * size);
        let (axis, spin) = ([0; 3].map(|_| between(-1.0, 1.0)), [0; 3].map(|_| between(-0.5, 0.5) / fall));
        model = model.body(body.position(position).rotation(axis, between(0.0, 180.0)).angular_velocity(spin));
    }
    let record = run(model, "");
    below(record.highest("penetration"), 5e-3 * size);
    let gains = record.all("energy").windows(2).map(|pair| pair[1] - pair[0]);
    below(gains.fold(0.0, f64::max), 1e-3 * record.first("energy"));
}

#[test]
fn heaps_converge_gain_no_energy_and_do_not_interpenetrate() {
    let failed: Vec<u64> = seeds().filter(|&seed| std::panic::catch_unwind(|| tumble(seed)).is_err()).collect();
    assert!(failed.is_empty(), "seeds {failed:?}");
}
