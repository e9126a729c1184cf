//! What must change nothing: a body far away, and a velocity that all bodies share.

use crate::run::{Scheme, written};
use crate::scene::{G, Kind, Scene};
use crate::seeds;
use flexcone::Simulation;
use rayon::prelude::*;

/// Impacts amplify any difference, so two runs are compared until this many steps have had contact.
const STEPS_IN_CONTACT: usize = 2;
/// Ten times the default accuracy, as a share of the scene's size.
const DIFFERENCE: f64 = 1e-2;

/// Runs two decks side by side. The bodies of the second are ahead by `velocity` times the time.
fn compare(name: &str, [first, second]: [&str; 2], (size, velocity): (f64, [f64; 3]), scheme: Scheme) {
    let models =
        [("a", first), ("b", second)].map(|(tag, deck)| scheme.model(&written(&format!("{name}{tag}"), deck)).unwrap());
    let (mut runs, mut in_contact) = (models.each_ref().map(|model| Simulation::new(model).unwrap()), 0);
    while !runs[0].is_finished() && in_contact < STEPS_IN_CONTACT {
        let verdicts = runs.each_mut().map(|run| run.step().unwrap().converged());
        assert_eq!(verdicts[0], verdicts[1], "{name} at t = {}", runs[0].time());
        in_contact += usize::from(runs[0].contacts().any(|contact| contact.force != [0.0; 3]));
        for body in models[0].body_names().filter(|name| name.starts_with('b')) {
            let [a, b] = runs.each_ref().map(|run| run.body(body).unwrap().position());
            let apart =
                (0..3).map(|axis| (b[axis] - velocity[axis] * runs[0].time() - a[axis]).abs()).fold(0.0, f64::max);
            assert!(
                apart < DIFFERENCE * size,
                "{name}: `{body}` differs by {:.1e} at t = {}",
                apart / size,
                runs[0].time()
            );
        }
    }
}

#[test]
fn a_distant_flywheel_changes_nothing() {
    seeds(0..12).into_par_iter().for_each(|seed| {
        let Scene { deck, size } = Scene::new(seed, [Kind::Passive, Kind::Driven][(seed % 2) as usize]);
        let (place, spin) = ([0.0, 0.0, 100.0 * size], 0.1 * (G / size).sqrt());
        let flywheel = format!(
            "[[rigid]]\nname = 'flywheel'\nshape = {{ type = 'sphere', radius = {size:e} }}\nmass = {:e}\n\
             position = {place:?}\nangular_velocity = [0, 0, {spin:e}]\n\
             [[joint]]\nname = 'axle'\ntype = 'revolute'\nbodies = ['world', 'flywheel']\nat = {place:?}\naxis = [0, 0, 1]\n",
            1e12 * size.powi(3)
        );
        let scheme = Scheme::ALL[(seed / 2 % 3) as usize];
        compare(&format!("distant-{seed}"), [&deck, &(deck.clone() + &flywheel)], (size, [0.0; 3]), scheme);
    });
}

#[test]
fn a_uniform_velocity_changes_nothing() {
    seeds(0..12).into_par_iter().for_each(|seed| {
        let boost = [7.0, -3.0, 5.0];
        let [Scene { deck, size }, boosted] = [[0.0; 3], boost].map(|boost| Scene::new(seed, Kind::Adrift(boost)));
        let velocity = boost.map(|own| own * (G * size).sqrt());
        compare(&format!("adrift-{seed}"), [&deck, &boosted.deck], (size, velocity), Scheme::ALL[(seed % 3) as usize]);
    });
}
