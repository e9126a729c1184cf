//! The rows with which a step starts, and their warm start.

use super::query::proximity;
use super::set::add;
use super::surfaces::slave_of;
use super::{Balls, ContactModel, ContactResult, ContactRow, ContactSet, Manifold, Pair, Surfaces, span};
use crate::Vec3;
use crate::body::{ANGULAR, CachedState, LINEAR, Linearization};
use crate::constants::{ALIGNED, CLIPPED_DEPTH, MINOR_ROW_DEPTH, SHORT_SUBSTEP, SPECULATIVE_SHARE, TRANSIENT_OVERLAP};
use crate::signal::Span;
use flexcone_collision::{Contact, NeighbourList};
use flexcone_cone::Law;
use rayon::prelude::*;
use std::cell::LazyCell;

impl<'a> ContactSet<'a> {
    /// Takes the contacts that touch, carried load, or would close under the velocities `free`.
    /// The remembered forces, times a pair's `duration`, are their warm start.
    pub fn at_start<'v>(
        model: &'a ContactModel,
        about: Linearization<'a>,
        (before, contact_results): (&'a [Manifold], &[ContactResult]),
        duration: impl Fn(Pair) -> f64 + Sync,
        free: impl Fn(usize) -> &'v [Vec3] + Sync,
        Span { h, share, .. }: Span,
        list: Option<&mut NeighbourList>,
    ) -> Self {
        let (states, kicks) = (about.start, about.kick);
        let of_pair = |manifold: &Manifold| {
            let contact_results = &contact_results[span(contact_results, manifold.pair, |result| result.bodies)];
            let mut rows = select(model, about, manifold, contact_results, &free, h);
            inherit(&mut rows, contact_results, duration(manifold.pair));
            share_cohesion(&mut rows, model, states, h);
            rows
        };
        let travel = |body: usize| kicks[body].axes * free(body)[LINEAR] * h;
        let mut rows =
            Balls::new(model, states, travel).rows(contact_results, h, |pair| [about.lead(pair), duration(pair)], list);
        let others =
            before.par_iter().filter(|manifold| !model.are_balls(manifold.pair)).flat_map_iter(of_pair).collect();
        add(&mut rows, others);
        let clipped = if share <= SHORT_SUBSTEP { CLIPPED_DEPTH } else { 0.0 };
        let (pruned, with_mortar) = Default::default();
        Self { model, about, before, rows, pruned, with_mortar, iterations: 0, clipped, driven: None, worst: None }
    }
}

/// The rows of one pair, whose last step left these `contact_results`.
fn select<'v>(
    model: &ContactModel,
    about: Linearization,
    manifold: &Manifold,
    contact_results: &[ContactResult],
    free: &impl Fn(usize) -> &'v [Vec3],
    h: f64,
) -> Vec<ContactRow> {
    let Manifold { pair, scale, proximity, .. } = manifold;
    let (states, kicks, depth) = (about.start, about.kick, proximity.depth());
    // Overlap between nodes that is small beside this step's deformation comes and goes by itself.
    // Once the bodies are calm, minor contacts stay for as long as they carry load.
    let ([least, most], flow) = (scale.minor_allowances(), pair.map(|body| states[body].fastest_deformation()));
    let minor_depth = (least + TRANSIENT_OVERLAP * h * flow[0].max(flow[1])).min(MINOR_ROW_DEPTH * most);
    // Either of two unjointed bodies may be stopped by a third.
    let speed = pair.map(|body| states[body].state.velocity.norm());
    let unjointed = pair.iter().all(|&body| model.bodies.is_unjointed(body));
    let speculative_margin = if unjointed { SPECULATIVE_SHARE * h * speed[0].max(speed[1]) } else { 0.0 };
    let predicted = LazyCell::new(|| {
        let middle = pair.map(|body| &about.middle[body]);
        let (surfaces, slave) = (Surfaces::new(model, *pair, middle, *scale), slave_of(&proximity.contacts));
        let found = self::proximity(middle.map(|cached| &*cached.collider), surfaces.as_ref(), *scale, slave);
        if found.tangled { Vec::new() } else { found.contacts }
    });
    let is_thin = pair.iter().any(|&body| model.bodies[body].def.structure().is_some());
    let leads = pair[0] != pair[1] && about.lead(*pair) > 0.0;
    // Between two loose rigid bodies, it takes no row to tell how fast a contact closes.
    let twists = (unjointed && model.law == Law::Coulomb && about.lead(*pair) == 0.0)
        .then(|| pair.map(|body| [LINEAR, ANGULAR].map(|part| kicks[body].axes * free(body)[part])));
    let stays_open = |contact: &Contact| {
        let Some([[v, w], [other, spin]]) = &twists else { return false };
        let [lever, arm] = pair.map(|body| contact.point - states[body].state.centre);
        let closing = contact.normal.dot(&(other + spin.cross(&arm) - v - w.cross(&lever)));
        contact.gap > scale.margins().core_depth + speculative_margin + 2.0 * h * closing.max(0.0)
    };
    let row = |contact: &Contact| {
        let rest = &contact_results[contact_results.partition_point(|result| result.identity() < contact.identity())..];
        let mut same = rest.iter().take_while(|result| result.identity() == contact.identity());
        let loaded = same.any(ContactResult::is_loaded);
        let is_compliant = || model.interface(*pair, &contact.anchors).compliance > 0.0;
        let stays = loaded && (minor_depth < 2.0 * least || contact.is_mortar() || is_thin || is_compliant());
        if contact.minor && !stays && contact.gap > -minor_depth.max(contact.on_faces.tolerated) {
            return None;
        }
        if !loaded && stays_open(contact) {
            return None;
        }
        let lasting = leads && (loaded || contact.gap <= scale.margins().core_depth);
        let later = lasting.then(|| predicted.binary_search_by_key(&contact.identity(), Contact::identity).ok());
        let later = later.flatten().map(|at| &predicted[at]).filter(|next| next.normal.dot(&contact.normal) > ALIGNED);
        let row = ContactRow::new(model, about, *pair, [contact, later.unwrap_or(contact)], depth);
        let u = row.velocity(kicks, free);
        let lift = if model.law == Law::Relaxed { row.interface.friction * u.yz().norm() } else { 0.0 };
        let needed =
            loaded || contact.gap <= scale.margins().core_depth + speculative_margin + 2.0 * h * (lift - u.x).max(0.0);
        (needed && !row.is_immovable(kicks)).then_some(row)
    };
    proximity.contacts.iter().filter_map(row).collect()
}

/// A pair's cohesion does not depend on how many points its mesh touches at.
fn share_cohesion(rows: &mut [ContactRow], model: &ContactModel, start: &[CachedState], h: f64) {
    let bonds = rows.iter().filter(|row| row.is_bonded()).count() as f64;
    for row in rows.iter_mut().filter(|row| row.is_bonded()) {
        row.cohesion = row.cohesive_impulse(model, start, h) / bonds;
    }
}

/// Gives each remembered force to the row with the same features, or else to the nearest that faces the same way.
fn inherit(rows: &mut [ContactRow], contact_results: &[ContactResult], duration: f64) {
    for result in contact_results {
        // Where a body touches itself, the heir may have the two sides in the other order.
        let distance = |(at, row): (usize, &ContactRow)| {
            let (contact, itself) = (row.contact()?, result.bodies[0] == result.bodies[1]);
            let cosine = contact.normal.dot(&result.normal);
            (cosine > ALIGNED || (itself && cosine < -ALIGNED))
                .then(|| (at, (contact.point - result.point).norm_squared()))
        };
        let heir = match rows.binary_search_by_key(&result.identity(), ContactRow::identity) {
            Ok(at) => Some(at),
            Err(_) if !result.is_loaded() => None,
            Err(_) => rows.iter().enumerate().filter_map(distance).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at),
        };
        heir.into_iter().for_each(|at| rows[at].inherit(result, duration));
    }
    // Overlap counts as deflection up to the pair's largest, as at a new point where a face slides over an edge.
    let deepest = contact_results.iter().map(|result| result.deflection).fold(0.0, f64::max);
    for row in rows.iter_mut().filter(|row| deepest > 0.0 && !row.is_hard()) {
        row.deflect((deepest.powi(2) - row.first_gap.powi(2)).max(0.0).sqrt());
    }
}
