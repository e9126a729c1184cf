//! Warns of beams and shells that start through another body or through themselves.

use crate::body::CachedState;
use crate::contact::{ContactModel, candidates};
use flexcone_collision::{Collider, pierces};

const MOST_WARNINGS: usize = 5;

pub(super) fn warnings(model: &ContactModel) -> Vec<String> {
    let bodies = &model.bodies;
    if bodies.iter().all(|body| body.def.structure().is_none()) {
        return Vec::new();
    }
    let states = Vec::from_iter(bodies.iter().map(|body| CachedState::new(&body.def, body.start.clone())));
    let mut pairs = candidates(model, |body| states[body].collider.bounds(), |_| None, None);
    pairs.extend((0..bodies.len()).filter(|&body| bodies[body].touches_itself).map(|body| [body; 2]));
    let warning = |mut pair: [usize; 2]| {
        pair.sort_by_key(|&body| bodies[body].def.structure().is_none());
        let Collider::Offset(offset) = &*states[pair[0]].collider else { return None };
        let place = <[f32; 3]>::from(pierces(offset, (pair[0] != pair[1]).then(|| &*states[pair[1]].collider))?.cast());
        let other = if pair[0] == pair[1] { "itself".into() } else { format!("`{}`", bodies[pair[1]].name) };
        let cause = "so contact cannot tell on which side it belongs; move them apart, or join or tie them";
        Some(format!("`{}` starts through {other} near {place:?}, {cause}", bodies[pair[0]].name))
    };
    pairs.into_iter().filter(|pair| !model.tied.contains_key(pair)).filter_map(warning).take(MOST_WARNINGS).collect()
}
