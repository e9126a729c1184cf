//! The set of rows of one step: chosen at its start, and amended until the solved motion respects the geometry.

use super::balls::Meeting;
use super::touch::ball_identity;
use super::{Balls, ContactModel, Neighbours, Pair, Row, Survey, Touch, span};
use crate::body::{Instants, LINEAR, Pose};
use crate::constants::{ALIGNED, CLIPPED, CREEP, RELAXING_PASSES, TRANSIENT_OVERLAP};
use crate::signal::Span;
use crate::{Mode, Vec3};
use flexcone_collision::{Collider, Contact, Identity, bearing, merge, near};
use flexcone_cone::Law;
use flexcone_support::transient;
use rayon::prelude::*;
use std::cell::LazyCell;
use std::collections::BTreeSet;

/// What a check of the solved motion found, in rising order of concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Sound,
    /// Surfaces overlapped a little, and rows were added or tightened.
    Overlapped,
    /// Surfaces passed through each other, and rows were added or tightened.
    Crossed,
    /// Surfaces passed through each other, and no row would mend it.
    Stuck,
}

pub struct Rows<'a> {
    model: &'a ContactModel,
    instants: Instants<'a>,
    /// The neighbours at the start.
    before: &'a [Neighbours],
    /// In the order of their pairs and identities.
    pub rows: Vec<Row>,
    /// The pairs that have lost rows in this step. They lose no more, so the passes cannot circle.
    pruned: BTreeSet<Pair>,
    /// The checks so far.
    passes: i32,
    /// The overlap that a row found on the way may keep, over the core's depth.
    clipped: f64,
    /// Two bodies that supports drove into each other in the last pass.
    pub driven: Option<Pair>,
    /// A body of the pair with the worst verdict.
    pub worst: Option<usize>,
}

impl<'a> Rows<'a> {
    /// Takes the contacts that touch, carried load, or would close under the velocities `free`.
    /// The remembered forces, times a pair's `duration`, are their warm start.
    pub fn at_start<'v>(
        model: &'a ContactModel,
        instants: Instants<'a>,
        before: &'a [Neighbours],
        touches: &[Touch],
        duration: impl Fn(Pair) -> f64 + Sync,
        free: impl Fn(usize) -> &'v [Vec3] + Sync,
        Span { h, share, .. }: Span,
    ) -> Self {
        let (poses, kicks) = (instants.start, instants.kick);
        let of_pair = |neighbours: &Neighbours| {
            let Neighbours { pair, scale, proximity, .. } = neighbours;
            let (touches, depth) = (&touches[span(touches, *pair, |touch| touch.bodies)], proximity.depth());
            // Overlap between nodes that is small beside this step's deformation comes and goes by itself.
            // Once the bodies are calm, minor contacts stay for as long as they carry load.
            let ([least, most], flow) = (scale.minor_allowances(), pair.map(|body| poses[body].fastest_deformation()));
            let minor_depth = (least + TRANSIENT_OVERLAP * h * flow[0].max(flow[1])).min(0.9 * most);
            // Either of two loose bodies may be stopped by a third.
            let speed = pair.map(|body| poses[body].state.velocity.norm());
            let loose = pair.iter().all(|&body| model.bodies.is_loose(body));
            let surprise = if loose { 0.5 * h * speed[0].max(speed[1]) } else { 0.0 };
            let predicted = LazyCell::new(|| {
                let found = near(pair.map(|body| &*instants.middle[body].collider), scale.margins());
                if found.tangled { Vec::new() } else { found.contacts }
            });
            let leads = pair[0] != pair[1] && instants.lead(*pair) > 0.0;
            let row = |contact: &Contact| {
                let known =
                    touches.binary_search_by_key(&contact.identity(), Touch::identity).ok().map(|at| touches[at].mode);
                let loaded = known.is_some_and(|mode| mode != Mode::Open);
                if contact.minor && !(loaded && minor_depth < 2.0 * least) && contact.gap > -minor_depth {
                    return None;
                }
                let lasting = leads && (loaded || contact.gap <= scale.margins().core_depth);
                let later =
                    lasting.then(|| predicted.binary_search_by_key(&contact.identity(), Contact::identity).ok());
                let later =
                    later.flatten().map(|at| &predicted[at]).filter(|own| own.normal.dot(&contact.normal) > ALIGNED);
                let row = Row::new(model, instants, *pair, [contact, later.unwrap_or(contact)], depth);
                let u = row.velocity(kicks, &free);
                let lift = if model.law == Law::Relaxed { row.interface.friction * u.yz().norm() } else { 0.0 };
                let needed =
                    loaded || contact.gap <= scale.margins().core_depth + surprise + 2.0 * h * (lift - u.x).max(0.0);
                (needed && !row.is_immovable(kicks)).then_some(row)
            };
            let mut rows: Vec<Row> = proximity.contacts.iter().filter_map(row).collect();
            inherit(&mut rows, touches, duration(*pair));
            // A pair's cohesion does not depend on how many points its mesh touches at.
            let bonds = rows.iter().filter(|row| row.is_bonded()).count() as f64;
            for row in rows.iter_mut().filter(|row| row.is_bonded()) {
                row.pull = row.interface.cohesion * h / bonds;
            }
            rows
        };
        let travel = |body: usize| kicks[body].axes * free(body)[LINEAR] * h;
        let mut rows = Balls::new(model, poses, travel).rows(touches, h, |pair| [instants.lead(pair), duration(pair)]);
        let others = before.par_iter().filter(|own| !model.are_balls(own.pair)).flat_map_iter(of_pair).collect();
        add(&mut rows, others);
        let clipped = if share <= CLIPPED.0 { CLIPPED.1 } else { 0.0 };
        Self { model, instants, before, rows, pruned: BTreeSet::new(), passes: 0, clipped, driven: None, worst: None }
    }

    /// Holds a solved motion against the geometry at its end and on the way there.
    pub fn amend(&mut self, after: &Survey, end: &[&Pose]) -> Verdict {
        self.prune(&after.neighbours);
        self.driven = None;
        let (model, mut added) = (self.model, Vec::new());
        let relaxed = self.passes < RELAXING_PASSES && model.law == Law::Coulomb && self.relax(after, end);
        let relaxed = relaxed | (self.passes < RELAXING_PASSES && self.move_bearings());
        let others = after.neighbours.iter().filter(|own| !model.are_balls(own.pair));
        let verdict = others.map(|neighbours| (self.amend_pair(neighbours, end, &mut added), neighbours.pair)).max();
        self.worst = verdict.and_then(|(_, pair)| pair.into_iter().find_map(|body| model.bodies.moving(Some(body))));
        let missed = self.missed(after);
        // In a large bed every solve closes some new gap, so later passes let more go by.
        let passes = self.passes;
        self.passes += 1;
        let too_deep = |meeting: &Meeting| {
            let scale = meeting.scale(model);
            let most =
                if model.stabilization.bounds_overlap() { scale.excessive_for_balls() } else { scale.margins().reach };
            -meeting.least > most.min((3.0 * scale.laxity()).powi(passes) * scale.allowance())
        };
        let of_balls = if relaxed || missed.iter().any(too_deep) { Verdict::Overlapped } else { Verdict::Sound };
        let verdict = verdict.map_or(Verdict::Sound, |(verdict, _)| verdict).max(of_balls);
        if verdict != Verdict::Sound {
            added.extend(missed.iter().map(|meeting| meeting.row(model, None)));
        }
        added.sort_by_key(|row| (row.pair, row.identity()));
        add(&mut self.rows, added);
        verdict
    }

    /// Gives each loaded row the gap that its surfaces truly have at the end, and drops it if they no longer face each
    /// other. Returns whether any had acted where nothing touches.
    fn relax(&mut self, after: &Survey, end: &[&Pose]) -> bool {
        let model = self.model;
        let relax = |row: &mut Row| {
            if row.mode == Mode::Open || row.pull > 0.0 || row.is_flat() || model.bodies.are_grains(row.pair) {
                return false;
            }
            let (colliders, mut gap) = (row.pair.map(|body| &*end[body].collider), f64::INFINITY);
            match row.contact() {
                None => after.balls.meet(row.pair, |own| gap = if row.is_collision() { own.least } else { own.last }),
                Some(_) if row.is_collision() => return false,
                Some(contact) if contact.minor || row.pair[0] == row.pair[1] => gap = Collider::gap(colliders, contact),
                Some(_) => {
                    let next = row.successor(contacts_of(&after.neighbours, row.pair), colliders);
                    gap = next.map_or(gap, |next| next.gap);
                }
            }
            // No search mends the overlap of balls that have a row.
            let (excess, allowance) = (gap + row.overlap - row.remaining(), row.scale.allowance());
            let wrong =
                excess.min(gap) > allowance || (row.contact().is_none() && !row.is_collision() && excess < -allowance);
            row.slack += if wrong { excess } else { 0.0 };
            wrong
        };
        let relaxed = self.rows.par_iter_mut().with_min_len(1024).map(relax).reduce(|| false, |a, b| a || b);
        if relaxed {
            self.rows.retain(|row| row.slack.is_finite());
        }
        relaxed
    }

    /// Gives each standing cylinder that tips between its feet the point of its rim that it needs. Returns whether any did.
    fn move_bearings(&mut self) -> bool {
        let (model, start) = (self.model, self.instants.start);
        let of_pair = |rows: &[Row]| {
            let (pair, tips) =
                (rows[0].pair, |row: &Row| row.mode == Mode::Open && row.closure < -1e-3 * row.scale.noticeable());
            let loaded = rows.iter().filter(|row| row.mode != Mode::Open);
            if rows[0].contact().is_none()
                || model.bodies.are_grains(pair)
                || loaded.clone().count() < 2
                || !rows.iter().any(tips)
            {
                return None;
            }
            let loaded: Vec<_> = loaded.filter_map(|row| Some((*row.contact()?, row.impulse.x))).collect();
            let contact = bearing(pair.map(|body| &*start[body].collider), &loaded)?;
            Some(Row::new(model, self.instants, pair, [&contact; 2], f64::INFINITY))
        };
        let bearings: Vec<Row> = self.rows.chunk_by(|a, b| a.pair == b.pair).filter_map(of_pair).collect();
        if bearings.is_empty() {
            return false;
        }
        let key = |row: &Row| (row.pair, row.identity());
        self.rows.retain(|row| bearings.binary_search_by_key(&key(row), key).is_err());
        add(&mut self.rows, bearings);
        true
    }

    /// Joints and trajectories follow curved paths, so the contacts of their bodies must too. Returns whether one that
    /// sticks has crept.
    pub fn find_drifts<'v>(&mut self, end: &[&Pose], mean: impl Fn(usize) -> &'v [Vec3] + Sync, h: f64) -> bool {
        let (model, instants) = (self.model, self.instants);
        let guided = |row: &&mut Row| row.pair.iter().any(|&body| model.bodies.is_jointed(body));
        let crept = |row: &mut Row| {
            row.find_drift(instants, end, &mean, h) > CREEP * model.accuracy
                && !row.pair.iter().any(|&body| model.bodies.is_grain(body))
        };
        let rows = self.rows.par_iter_mut().with_min_len(1024);
        rows.filter(guided).map(crept).reduce(|| false, |a, b| a || b) && self.passes <= RELAXING_PASSES
    }

    /// A row as it is between the poses `end`, which have these `neighbours`.
    pub fn at_end(&self, row: usize, end: &[Pose], neighbours: &[Neighbours]) -> Row {
        let row = &self.rows[row];
        row.at_end(self.model, end, if row.contact().is_some() { contacts_of(neighbours, row.pair) } else { &[] })
    }

    /// The balls that come close with no row between them.
    fn missed(&self, after: &Survey) -> Vec<Meeting> {
        let of_chunk = |close: &[([u32; 2], u32)]| {
            let pair_of = |(pair, _): &([u32; 2], u32)| pair.map(|body| body as usize);
            let mut rows = &self.rows[self.rows.partition_point(|row| row.pair < pair_of(&close[0]))..];
            let mut missed = Vec::new();
            for own in close {
                let key = (pair_of(own), ball_identity(own.1));
                rows = &rows[rows.iter().take_while(|row| row.pair < key.0).count()..];
                if !rows.iter().take_while(|row| row.pair == key.0).any(|row| row.identity() == key.1) {
                    after.balls.meet(key.0, |meeting| missed.extend((meeting.plane == own.1).then_some(meeting)));
                }
            }
            missed
        };
        after.close.par_chunks(4096).flat_map_iter(of_chunk).collect()
    }

    /// Drops the rows between bodies that stayed apart. An earlier, wrong motion brought them in, and they would fill
    /// the factor by joining bodies that are not neighbours.
    fn prune(&mut self, after: &[Neighbours]) {
        let idle = |rows: &&[Row]| {
            let pair = rows[0].pair;
            rows[0].contact().is_some()
                && !self.pruned.contains(&pair)
                && span(after, pair, |other| other.pair).is_empty()
                && rows.iter().all(|row| row.mode == Mode::Open)
        };
        let idle: Vec<Pair> =
            self.rows.chunk_by(|a, b| a.pair == b.pair).filter(idle).map(|rows| rows[0].pair).collect();
        if !idle.is_empty() {
            self.rows.retain(|row| idle.binary_search(&row.pair).is_err());
        }
        self.pruned.extend(idle);
    }

    fn amend_pair(&mut self, after: &Neighbours, end: &[&Pose], added: &mut Vec<Row>) -> Verdict {
        let Neighbours { pair, scale, .. } = *after;
        if after.crossings.is_empty() && !after.proximity.tangled && after.proximity.depth() <= scale.allowance() {
            return Verdict::Sound;
        }
        let before = self.before[span(self.before, pair, |other| other.pair)].first().map(|before| &before.proximity);
        let (depth, major_depth) = before.map_or((0.0, 0.0), |before| (before.depth(), before.major_depth()));
        let was_tangled = before.is_some_and(|before| before.tangled);
        let rows = span(&self.rows, pair, |row| row.pair);
        let rows = &mut self.rows[rows];
        // What the solver's own error explains is no news about the geometry.
        let solver_error = rows.iter().fold(0.0, |worst: f64, row| worst.max(-row.remaining()));
        let limit = |contact: &Contact| {
            let (allowed, old) =
                if contact.minor { (scale.minor_allowances()[1], depth) } else { (scale.allowance(), major_depth) };
            -allowed.max(old + 0.05 * scale.allowance()) - solver_error
        };
        // Returns whether this changed anything that matters.
        let mut enforce = |contact: &Contact, end_gap: f64, crossed: bool| match find(rows, contact.identity()) {
            Some(row) => {
                let shortfall = row.remaining() - (end_gap + row.overlap);
                row.slack -= shortfall.max(0.0);
                if crossed {
                    row.mark_crossed();
                }
                shortfall > 0.02 * scale.allowance()
            }
            None => {
                let seen = if contact.minor { depth } else { major_depth };
                let kept = seen.max(self.clipped * scale.margins().core_depth);
                let mut row = Row::new(self.model, self.instants, pair, [contact; 2], kept);
                let movable = !row.is_immovable(self.instants.kick);
                if crossed {
                    row.mark_crossed();
                }
                if movable {
                    added.push(row);
                } else if end_gap < limit(contact) {
                    self.driven = Some(pair);
                }
                movable
            }
        };
        let mut changed = false;
        for contact in after.crossings.iter().filter(|_| !was_tangled) {
            let end_gap = Collider::gap(pair.map(|body| &*end[body].collider), contact);
            changed |= end_gap < limit(contact) && enforce(contact, end_gap, true);
        }
        let contacts = &after.proximity.contacts;
        if changed {
            return Verdict::Crossed;
        } else if after.proximity.tangled && !was_tangled {
            return if solver_error > scale.excessive() { Verdict::Sound } else { Verdict::Stuck };
        } else if contacts.iter().all(|contact| contact.gap >= limit(contact)) {
            return Verdict::Sound;
        }
        // Another solve is due, so take along what is about to overlap.
        for contact in contacts {
            if contact.gap < if contact.minor { 0.8 * limit(contact) } else { scale.margins().core_depth } {
                changed |= enforce(contact, contact.gap, false);
            }
        }
        match (changed, after.proximity.depth() > depth + scale.margins().core_depth) {
            (true, true) => Verdict::Crossed,
            (true, false) => Verdict::Overlapped,
            (false, _) => Verdict::Sound,
        }
    }

    /// The rows as they stand at `end`. An impulse is its force times `duration`.
    pub fn touches(&self, end: &[Pose], duration: f64) -> Vec<Touch> {
        transient(self.rows.par_iter().with_min_len(1024).map(|row| row.touch(end, duration)))
    }
}

fn contacts_of(neighbours: &[Neighbours], pair: Pair) -> &[Contact] {
    neighbours[span(neighbours, pair, |other| other.pair)].first().map_or(&[], |own| &own.proximity.contacts)
}

/// Both lists are in the order of their pairs and identities.
fn add(rows: &mut Vec<Row>, added: Vec<Row>) {
    if rows.is_empty() {
        *rows = added;
    } else {
        merge(rows, added, |row| (row.pair, row.identity()));
    }
}

fn find(rows: &mut [Row], identity: Identity) -> Option<&mut Row> {
    rows.binary_search_by_key(&identity, Row::identity).ok().map(|at| &mut rows[at])
}

/// Gives each remembered force to the row with the same features, or else to the nearest that faces the same way.
fn inherit(rows: &mut [Row], touches: &[Touch], duration: f64) {
    for touch in touches {
        // Where a body touches itself, the heir may have the two sides in the other order.
        let distance = |(at, row): (usize, &Row)| {
            let (contact, itself) = (row.contact()?, touch.bodies[0] == touch.bodies[1]);
            let cosine = contact.normal.dot(&touch.normal);
            (cosine > ALIGNED || (itself && cosine < -ALIGNED))
                .then(|| (at, (contact.point - touch.point).norm_squared()))
        };
        let heir = match rows.binary_search_by_key(&touch.identity(), Row::identity) {
            Ok(at) => Some(at),
            Err(_) if touch.mode == Mode::Open => None,
            Err(_) => rows.iter().enumerate().filter_map(distance).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at),
        };
        heir.into_iter().for_each(|at| rows[at].inherit(touch, duration));
    }
}
