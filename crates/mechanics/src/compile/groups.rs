//! Finds which bodies belong together for a whole run: mechanisms, and grains.

use crate::body::{Bodies, Body};
use crate::constants::{FEWEST_GRAINS, GRAIN_MASS_RATIO};
use crate::joint::{Coupling, Joint};
use flexcone_support::UnionFind;

/// A rigid body or its joint takes about a tenth as long as it does to hand work to another thread.
const RIGID_PER_TASK: usize = 16;

pub(super) fn group(list: Vec<Body>, joints: &[Joint], couplings: &[Coupling]) -> Bodies {
    let (all, is_free) = (0..list.len(), |body: &usize| list[*body].def.inertia.is_some());
    let (mut sets, mut jointed, mut flexible) =
        (UnionFind::new(all.len()), vec![false; all.len()], vec![false; all.len()]);
    let ends = |joint: usize| joints[joint].markers.iter().filter_map(|marker| marker.body);
    (0..joints.len()).flat_map(ends).for_each(|body| jointed[body] = is_free(&body) || list[body].kinematic);
    for joined in (0..joints.len()).map(|joint| [joint; 2]).chain(couplings.iter().map(|coupling| coupling.joints)) {
        let bodies: Vec<usize> = joined.into_iter().flat_map(ends).filter(is_free).collect();
        bodies.windows(2).for_each(|pair| sets.join(pair[0], pair[1]));
    }
    let mechanisms: Vec<usize> = all.clone().map(|body| sets.root(body)).collect();
    all.clone().filter(|&body| list[body].def.solid.is_some()).for_each(|body| flexible[mechanisms[body]] = true);
    let unjointed: Vec<bool> =
        all.clone().map(|body| is_free(&body) && !jointed[body] && list[body].def.solid.is_none()).collect();
    let mut masses: Vec<f64> = all.clone().filter(|&body| unjointed[body]).map(|body| list[body].def.mass()).collect();
    masses.sort_by(f64::total_cmp);
    let alike = |mass: f64| {
        masses.partition_point(|&other| other <= mass * GRAIN_MASS_RATIO)
            - masses.partition_point(|&other| other < mass / GRAIN_MASS_RATIO)
    };
    let mut by_name: Vec<usize> = all.clone().collect();
    by_name.sort_by_key(|&body| &list[body].name);
    let linkages = all.clone().map(|body| jointed[body] && !flexible[mechanisms[body]]).collect();
    let grains = all.map(|body| unjointed[body] && alike(list[body].def.mass()) >= FEWEST_GRAINS).collect();
    let per_task = if list.iter().any(|body| body.def.solid.is_some()) { 1 } else { RIGID_PER_TASK };
    Bodies { list, by_name, mechanisms, linkages, per_task, jointed, unjointed, grains }
}
