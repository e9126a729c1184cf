//! Checks the stated clearances and interferences, and measures the gaps that they stand in for.

use crate::body::CachedState;
use crate::constants::MOST_PADDING;
use crate::contact::{ContactModel, Fit, Lengths, Pair, Sides, Surfaces, candidates};
use flexcone_collision::Collider;
use flexcone_collision::{Margins, Part, near, near_itself};
use flexcone_spec::{Checker, ContactPair};
use std::collections::BTreeMap;

/// A point that stands out of the mean surface by more than this share of the reach is a corner, and no facet.
const MOST_ROUGHNESS: f64 = 0.4;

pub(super) fn fits(check: &mut Checker, model: &ContactModel, pairs: &[ContactPair]) -> BTreeMap<Pair, Fit> {
    let stated = |pair: &ContactPair| pair.clearance.or(pair.interference).is_some();
    if !check.clean() || !pairs.iter().any(stated) {
        return BTreeMap::new();
    }
    let states: Vec<_> = model.bodies.iter().map(|body| CachedState::new(&body.def, body.start.clone())).collect();
    let bounds =
        |body: usize| Some(states[body].collider.bounds()?.grown(Lengths::reach(states[body].collider.thickness())));
    let mut near = candidates(model, bounds, |body| Some(&states[body].collider), None);
    near.extend((0..states.len()).filter(|&body| model.bodies[body].touches_itself).map(|body| [body; 2]));
    let (mut fits, mut list) = (BTreeMap::new(), check.under("pair"));
    for rule in model.overrides.iter().filter(|rule| stated(&pairs[rule.index])) {
        let (check, ContactPair { clearance, interference, .. }) = (&mut list.under(rule.index), &pairs[rule.index]);
        check.require("interference", clearance.and(*interference).is_none(), "keep only one of this and `clearance`");
        let (key, sign) = if clearance.is_some() { ("clearance", 1.0) } else { ("interference", -1.0) };
        let gap = sign * check.not_negative(key, clearance.or(*interference).unwrap_or_default());
        let Sides::Bodies(sides) = &rule.sides else {
            check.fault(key, "is that of two `bodies`; name them in place of the materials");
            continue;
        };
        let holds = |side: usize, body: usize| sides[side].binary_search(&body).is_ok();
        let covered = near.iter().filter(|&&[a, b]| (holds(0, a) && holds(1, b)) || (holds(0, b) && holds(1, a)));
        let found: Vec<_> = covered.filter_map(|&pair| Some((pair, measure(model, &states, pair, gap)?))).collect();
        let remedy = "one must be a solid, with hard contact, and their faces must nearly touch";
        check.require(
            key,
            !found.is_empty(),
            &format!("these bodies have no faces that lie on each other at the start; {remedy}"),
        );
        for (pair, (fit, most)) in found {
            let (padding, remedy) = (fit.padding, "mesh the parts nearer to their true sizes");
            let message =
                format!("needs the meshes to pass each other by {padding:.3e}, and they can by {most:.3e}; {remedy}");
            check.require(key, padding <= most, &message);
            fits.insert(pair, fit);
        }
    }
    fits
}

/// Also returns the most padding that the pair can have.
fn measure(model: &ContactModel, states: &[CachedState], pair: Pair, gap: f64) -> Option<(Fit, f64)> {
    let (states, is_solid) = (pair.map(|body| &states[body]), pair.map(|body| model.bodies[body].def.solid.is_some()));
    pair.iter().all(|&body| model.bodies[body].def.structure().is_none()).then_some(())?;
    let colliders = states.map(|cached| &*cached.collider);
    let scale = Lengths::new(model, pair, colliders);
    let (surfaces, reach) = (Surfaces::new(model, pair, states, scale)?, scale.margins().reach);
    let mortars = surfaces.mortars(is_solid.iter().position(|solid| !solid).map(|rigid| 1 - rigid), &|_| false);
    let mut fit = Fit { slave: mortars.first()?.slave()?, ..Fit::default() };
    for mortar in &mortars {
        let Part::Multiplier(multiplier) = mortar.parts[fit.slave] else { continue };
        fit.offsets.insert(multiplier, gap - mortar.gap);
    }
    let margins = Margins { core_depth: reach, reach };
    let points = match colliders {
        [Collider::Mesh(skin), _] if pair[0] == pair[1] => near_itself(skin, margins, &|_| false),
        _ => near(colliders, margins),
    };
    let heights = points.contacts.iter().filter_map(|point| surfaces.standing(point, &mortars).height);
    fit.roughness = heights.fold(0.0, f64::max).min(MOST_ROUGHNESS * reach);
    fit.padding = fit.offsets.values().fold(0.0, |most: f64, offset| most.max(offset.abs())) + 2.0 * fit.roughness;
    Some((fit, MOST_PADDING * scale.thickness()))
}
