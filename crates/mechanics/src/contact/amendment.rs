//! Holding a solved motion against the geometry, and adding, dropping or correcting rows where it fails.

use super::balls::BallPair;
use super::query::contacts_of;
use super::result::ball_identity;
use super::set::add;
use super::{CollisionQuery, ContactRow, ContactSet, GeometryCheck, Manifold, Pair, Surfaces, span};
use crate::body::CachedState;
use crate::constants::{ALIGNED, CREEP, DEEPENING, LEAST_TIGHTENING, NEAR_LIMIT, RELAXING_ITERATIONS, TIPPING};
use crate::integrator::Method;
use crate::{Mode, Vec3};
use flexcone_collision::{Collider, Contact, bearing};
use flexcone_cone::Law;
use rayon::prelude::*;
use std::collections::BTreeMap;

impl ContactSet<'_> {
    /// Holds a solved motion against the geometry at its end and on the way there. It took the time `h`, at the
    /// velocities `mean`. A `rough` solve does not resolve how redundant rows share their load.
    pub fn amend<'v>(
        &mut self,
        after: &CollisionQuery,
        end: &[&CachedState],
        mean: impl Fn(usize) -> &'v [Vec3],
        (h, rough): (f64, bool),
    ) -> GeometryCheck {
        self.prune(&after.manifolds);
        self.driven = None;
        let (model, mut added) = (self.model, Vec::new());
        let relaxed = self.iterations < RELAXING_ITERATIONS && model.law == Law::Coulomb && self.relax(after, end);
        let relaxed = relaxed | (model.law == Law::Coulomb && self.tighten_balls(after)) | self.drop_strays(end);
        let relaxed = relaxed | (self.iterations < RELAXING_ITERATIONS && self.move_bearings(rough));
        let others = after.manifolds.iter().filter(|manifold| !model.are_balls(manifold.pair));
        let mortar_pairs = self.mortar_pairs(&after.manifolds, end);
        let mut verdicts: BTreeMap<Pair, GeometryCheck> =
            mortar_pairs.par_iter().map(|of| (of.pair, self.check_mortar(of, h))).collect();
        for manifold in others {
            let verdict = verdicts.entry(manifold.pair).or_insert(GeometryCheck::Sound);
            *verdict = match self.amend_pair(manifold, end, &mut added) {
                GeometryCheck::Stuck if *verdict != GeometryCheck::Sound => GeometryCheck::Crossed,
                of_points => of_points.max(*verdict),
            };
        }
        let kick = self.about.kick;
        for of in mortar_pairs.iter().filter(|of| verdicts[&of.pair] != GeometryCheck::Sound) {
            added.extend(self.mend_mortar(of, &|row| -h * row.velocity(kick, &mean).x));
        }
        if !self.with_mortar.is_empty() {
            self.rows.retain(|row| row.gap.is_finite());
        }
        let verdict = verdicts.into_iter().map(|(pair, verdict)| (verdict, pair)).max();
        self.worst = verdict.and_then(|(_, pair)| pair.into_iter().find_map(|body| model.bodies.moving(Some(body))));
        let missed = self.missed(after);
        // In a large bed every solve closes some new gap, so later iterations let more go by.
        let iterations = self.iterations;
        self.iterations += 1;
        let too_deep = |balls: &BallPair| {
            let scale = balls.scale(model);
            let most =
                if model.stabilization.bounds_overlap() { scale.excessive_for_balls() } else { scale.margins().reach };
            -balls.least > most.min(scale.overlap_growth().powi(iterations) * scale.allowance())
        };
        let of_balls =
            if relaxed || missed.iter().any(too_deep) { GeometryCheck::Overlapped } else { GeometryCheck::Sound };
        let verdict = verdict.map_or(GeometryCheck::Sound, |(verdict, _)| verdict).max(of_balls);
        if verdict != GeometryCheck::Sound {
            added.extend(missed.iter().map(|balls| balls.row(model, None)));
        }
        added.sort_by_key(|row| (row.pair, row.identity()));
        add(&mut self.rows, added);
        verdict
    }

    /// Gives each loaded row the gap that its surfaces truly have at the end, and drops it if they no longer face each
    /// other. Returns whether any had acted where nothing touches.
    fn relax(&mut self, after: &CollisionQuery, end: &[&CachedState]) -> bool {
        let model = self.model;
        let relax = |row: &mut ContactRow| {
            if row.mode == Mode::Open || row.cohesion > 0.0 || row.is_flat() || model.bodies.are_grains(row.pair) {
                return false;
            }
            let (colliders, mut gap) = (row.pair.map(|body| &*end[body].collider), f64::INFINITY);
            match row.contact() {
                None => {
                    after.balls.meet(row.pair, |path| gap = if row.is_collision() { path.least } else { path.last })
                }
                Some(contact) if row.is_collision() || contact.is_mortar() => return false,
                Some(contact) if contact.minor || row.pair[0] == row.pair[1] && colliders[0].faces().is_some() => {
                    gap = Collider::gap(colliders, contact)
                }
                Some(contact) => {
                    let contacts = contacts_of(&after.manifolds, row.pair);
                    gap = row.successor(contacts, colliders).map_or(gap, |next| next.gap);
                    // Mortar contacts may have taken its place.
                    let surfaces = Surfaces::new(model, row.pair, row.pair.map(|body| end[body]), row.scale);
                    if surfaces.is_some_and(|surfaces| !surfaces.correct(&mut contact.clone(), contacts)) {
                        gap = gap.min(Collider::gap(colliders, contact));
                    }
                }
            }
            // No search mends the overlap of balls that have a row.
            let (excess, allowance) = (gap + row.overlap - row.remaining(), row.scale.allowance());
            let unfounded = if row.is_hard() { excess.min(gap) } else { excess };
            let wrong =
                unfounded > allowance || (row.contact().is_none() && !row.is_collision() && excess < -allowance);
            row.correct(if wrong { excess } else { 0.0 });
            wrong
        };
        let relaxed = self.rows.par_iter_mut().with_min_len(1024).map(relax).reduce(|| false, |a, b| a || b);
        if relaxed {
            self.rows.retain(|row| row.gap.is_finite());
        }
        relaxed
    }

    /// With no inertia, one iteration may slide a deformable body far along a round one, and the next bring it back. Drops
    /// the loaded rows that it left at points which touch neither at the start nor at the `end`. Returns whether there were any.
    fn drop_strays(&mut self, end: &[&CachedState]) -> bool {
        let (model, about, count) = (self.model, self.about, self.rows.len());
        let Some(scheme) = about.scheme.filter(|scheme| scheme.methods.contains(&Method::Static)) else { return false };
        self.rows.retain(|row| {
            let is_clear = |colliders: [&Collider; 2]| {
                let facing = row
                    .contact()
                    .filter(|contact| !contact.is_mortar())
                    .and_then(|own| Collider::facing(colliders, own));
                facing.is_some_and(|facing| Collider::gap(colliders, &facing) > row.scale.excessive())
            };
            !(row.mode != Mode::Open
                && model.bodies.has_solid(row.pair)
                && !row.is_collision()
                && scheme.between(row.pair).is_static()
                && is_clear(row.pair.map(|body| &*end[body].collider))
                && is_clear(row.pair.map(|body| &*about.start[body].collider)))
        });
        self.rows.len() < count
    }

    /// A row of two balls keeps them apart as it is made, but not once it has been relaxed to a motion that then changes.
    /// Takes back what lets them overlap, and returns whether any did.
    fn tighten_balls(&mut self, after: &CollisionQuery) -> bool {
        let model = self.model;
        let tighten = |row: &mut ContactRow| {
            if row.contact().is_some() || row.is_flat() || !row.is_hard() || model.bodies.are_grains(row.pair) {
                return false;
            }
            let mut gap = f64::INFINITY;
            after
                .balls
                .meet(row.pair, |path| gap = row.overlap + if row.is_collision() { path.least } else { path.last });
            let excess = gap - row.remaining();
            let wrong = gap.max(excess) < -row.scale.allowance();
            row.correct(if wrong { excess } else { 0.0 });
            wrong
        };
        self.rows.par_iter_mut().with_min_len(1024).map(tighten).reduce(|| false, |a, b| a || b)
    }

    /// A solid that a point of contact pushes where it no longer touches. A face tilts about such a point, which then
    /// travels far and leaves its row behind. Inertia keeps that small, but not in a static step or where the face yields.
    pub fn left_behind(&self, end: &[&CachedState]) -> Option<usize> {
        let has_negligible_inertia = |&body: &usize| {
            let is_static = self.about.scheme.is_some_and(|scheme| scheme.of(body).is_static());
            let continuum = self.model.bodies[body].def.solid.as_ref().and_then(|solid| solid.elements.continuum());
            continuum.is_some_and(|continuum| is_static || continuum.is_plastic())
        };
        self.rows.iter().filter(|row| row.mode != Mode::Open && row.cohesion == 0.0).find_map(|row| {
            let (contact, body) = (
                row.contact().filter(|contact| !contact.is_mortar())?,
                row.pair.into_iter().find(has_negligible_inertia)?,
            );
            (Collider::gap(row.pair.map(|body| &*end[body].collider), contact) > row.scale.excessive()).then_some(body)
        })
    }

    /// Gives each standing cylinder that tips between its feet the point of its rim that it needs. Returns whether any did.
    /// After a `rough` solve, one that has such a point keeps it.
    fn move_bearings(&mut self, rough: bool) -> bool {
        let (model, start) = (self.model, self.about.start);
        let of_pair = |rows: &[ContactRow]| {
            let (pair, tips) = (rows[0].pair, |row: &ContactRow| {
                row.mode == Mode::Open && row.approach < -TIPPING * row.scale.noticeable()
            });
            let loaded = rows.iter().filter(|row| row.mode != Mode::Open);
            let stands = rows[0].contact().is_some() && !model.bodies.are_grains(pair) && loaded.clone().count() > 1;
            if !stands || !rows.iter().any(tips) {
                return None;
            }
            let loaded: Vec<_> = loaded.filter_map(|row| Some((row.contact()?.clone(), row.impulse.x))).collect();
            let contact = bearing(pair.map(|body| &*start[body].collider), &loaded)?;
            let is_kept = rough && rows.iter().any(|row| row.identity() == contact.identity());
            (!is_kept).then(|| ContactRow::new(model, self.about, pair, [&contact; 2], f64::INFINITY))
        };
        let bearings: Vec<ContactRow> = self.rows.chunk_by(|a, b| a.pair == b.pair).filter_map(of_pair).collect();
        if bearings.is_empty() {
            return false;
        }
        let key = |row: &ContactRow| (row.pair, row.identity());
        self.rows.retain(|row| bearings.binary_search_by_key(&key(row), key).is_err());
        add(&mut self.rows, bearings);
        true
    }

    /// Joints and trajectories follow curved paths, so the contacts of their bodies must too. Returns whether one that
    /// sticks has crept.
    pub fn find_drifts<'v>(&mut self, end: &[&CachedState], mean: impl Fn(usize) -> &'v [Vec3] + Sync, h: f64) -> bool {
        let (model, about) = (self.model, self.about);
        let guided = |row: &&mut ContactRow| row.pair.iter().any(|&body| model.bodies.is_jointed(body));
        let has_grain = |pair: Pair| pair.iter().any(|&body| model.bodies.is_grain(body));
        let crept = |row: &mut ContactRow| {
            row.find_drift(about, end, &mean, h) > CREEP * model.accuracy && !has_grain(row.pair)
        };
        let rows = self.rows.par_iter_mut().with_min_len(1024);
        rows.filter(guided).map(crept).reduce(|| false, |a, b| a || b) && self.iterations <= RELAXING_ITERATIONS
    }

    /// The balls that come close with no row between them.
    fn missed(&self, after: &CollisionQuery) -> Vec<BallPair> {
        let of_chunk = |close: &[([u32; 2], u32)]| {
            let pair_of = |(pair, _): &([u32; 2], u32)| pair.map(|body| body as usize);
            let mut rows = &self.rows[self.rows.partition_point(|row| row.pair < pair_of(&close[0]))..];
            let mut missed = Vec::new();
            for near in close {
                let key = (pair_of(near), ball_identity(near.1));
                rows = &rows[rows.iter().take_while(|row| row.pair < key.0).count()..];
                if !rows.iter().take_while(|row| row.pair == key.0).any(|row| row.identity() == key.1) {
                    after.balls.meet(key.0, |balls| missed.extend((balls.plane == near.1).then_some(balls)));
                }
            }
            missed
        };
        after.close.par_chunks(4096).flat_map_iter(of_chunk).collect()
    }

    /// Drops the rows between bodies that stayed apart. An earlier, wrong motion brought them in, and they would fill
    /// the factor by joining bodies that are not neighbours.
    fn prune(&mut self, after: &[Manifold]) {
        let idle = |rows: &&[ContactRow]| {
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

    fn amend_pair(&mut self, after: &Manifold, end: &[&CachedState], added: &mut Vec<ContactRow>) -> GeometryCheck {
        let Manifold { pair, scale, .. } = *after;
        if after.crossings.is_empty() && !after.proximity.tangled && after.proximity.depth() <= scale.allowance() {
            return GeometryCheck::Sound;
        }
        let before = self.before[span(self.before, pair, |other| other.pair)].first().map(|before| &before.proximity);
        let (depth, major_depth) = before.map_or((0.0, 0.0), |before| (before.depth(), before.major_depth()));
        let was_tangled = before.is_some_and(|before| before.tangled);
        let rows = span(&self.rows, pair, |row| row.pair);
        let rows = &mut self.rows[rows];
        // What the solver's own error explains is no news about the geometry.
        let solver_error = rows.iter().fold(0.0, |worst: f64, row| worst.max(-row.remaining()));
        let colliders = pair.map(|body| &*end[body].collider);
        // A compliant contact may sink by its own deflection, and not by that of its neighbours.
        let mut springs = BTreeMap::<_, [f64; 2]>::new();
        for row in rows.iter().filter(|row| !row.is_hard()) {
            let Some(next) = row.successor(&after.proximity.contacts, colliders) else { continue };
            let [old, deflection] = springs.entry(next.identity()).or_default();
            (*old, *deflection) = (old.max(row.overlap), deflection.max(row.deflections()[1]));
        }
        let model = self.model;
        let limit = |contact: &Contact| {
            let (allowed, old) =
                if contact.minor { (scale.minor_allowances()[1], depth) } else { (scale.allowance(), major_depth) };
            let is_spring = !contact.minor && model.interface(pair, &contact.anchors).compliance > 0.0;
            let own = || springs.get(&contact.identity()).copied().unwrap_or_default();
            let [old, explained] = if is_spring { own() } else { [old, solver_error] };
            -(allowed + contact.on_faces.tolerated).max(old + DEEPENING * scale.allowance()) - explained
        };
        let has_solid = self.model.bodies.has_solid(pair);
        // Returns whether this changed anything that matters.
        let mut enforce = |contact: &Contact, end_gap: f64, crossed: bool| match row_to_tighten(
            rows,
            (contact, end_gap),
            colliders,
            has_solid && end_gap < limit(contact),
        ) {
            Some(row) => {
                let deficit = row.remaining() - (end_gap + row.overlap);
                row.correct(-deficit.max(0.0));
                if crossed {
                    row.mark_crossed();
                }
                deficit > LEAST_TIGHTENING * scale.allowance()
            }
            None => {
                let seen = if contact.minor { depth } else { major_depth };
                // What is deeper than the points have moved was there all along, and to push it out would throw the bodies.
                let start = pair.map(|body| &*self.about.start[body].collider);
                let turned = has_solid.then(|| along_the_chord(start, contact)).flatten();
                let contacts @ [first, _] = turned.as_ref().map_or([contact; 2], |both| both.each_ref());
                let apart = |colliders: [&Collider; 2]| colliders[0].side(contact, 0) - colliders[1].side(contact, 1);
                let old = -Collider::gap(start, first) - (apart(colliders) - apart(start)).norm();
                let kept = seen.max(self.clipped * scale.margins().core_depth).max(old);
                let mut row = ContactRow::new(self.model, self.about, pair, contacts, kept);
                let movable = !row.is_immovable(self.about.kick);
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
            let end_gap = Collider::gap(colliders, contact);
            changed |= end_gap < limit(contact) && enforce(contact, end_gap, true);
        }
        let contacts = after.proximity.contacts.iter().filter(|contact| !contact.is_mortar());
        // A fold can carry features into each other that did not face each other on the way.
        let has_folded = pair[0] == pair[1] && after.proximity.tangled && !was_tangled;
        for contact in contacts
            .clone()
            .filter(|contact| has_folded && !changed && contact.gap < limit(contact))
            .collect::<Vec<_>>()
        {
            changed |= enforce(contact, contact.gap, true);
        }
        if changed {
            return GeometryCheck::Crossed;
        } else if after.proximity.tangled && !was_tangled {
            return if solver_error > scale.excessive() { GeometryCheck::Sound } else { GeometryCheck::Stuck };
        } else if contacts.clone().all(|contact| contact.gap >= limit(contact)) {
            return GeometryCheck::Sound;
        }
        // Another solve is due, so take along what is about to overlap.
        for contact in contacts {
            if contact.gap < if contact.minor { NEAR_LIMIT * limit(contact) } else { scale.margins().core_depth } {
                changed |= enforce(contact, contact.gap, false);
            }
        }
        match (changed, after.proximity.depth() > depth + scale.margins().core_depth) {
            (true, true) => GeometryCheck::Crossed,
            (true, false) => GeometryCheck::Overlapped,
            (false, _) => GeometryCheck::Sound,
        }
    }
}

/// A `contact` of the end as it was at the `start`, and with the mean of its two normals, if its point has gone round a round
/// body. Against the last normal alone that point would seem to start in overlap, and to keep that would let it sink in.
/// The mean is a discrete gradient of the distance (Gonzalez, 1996), so its row holds at the end and does no work.
fn along_the_chord(start: [&Collider; 2], contact: &Contact) -> Option<[Contact; 2]> {
    let first = Collider::facing(start, contact).filter(|first| first.normal.dot(&contact.normal) > ALIGNED)?;
    let mean = Contact { normal: (first.normal + contact.normal).normalize(), ..contact.clone() };
    (Collider::gap(start, &first).abs() < Collider::gap(start, contact).abs()).then_some([first, mean])
}

/// The row to tighten for a `contact` that overlaps between the colliders at the `end`: that of the same features whose own
/// point is the deepest.
///
/// A face of a solid has little inertia, and tilts about the point that is pushed. That of a round body on it then travels by
/// the radius times the tilt, and to push harder at the old one would do work and tilt the face further. So the new point
/// gets a row of its own, as a cutting plane (Kelley, 1960), if it `may_travel`.
fn row_to_tighten<'r>(
    rows: &'r mut [ContactRow],
    (contact, end_gap): (&Contact, f64),
    end: [&Collider; 2],
    may_travel: bool,
) -> Option<&'r mut ContactRow> {
    let is_round = |side: usize| {
        matches!(end[side].pieces()[contact.anchors[side].piece], Collider::Sphere { .. } | Collider::Round(_))
    };
    let may_travel = may_travel && (0..2).any(is_round);
    let first = rows.partition_point(|row| row.identity() < contact.identity());
    let same = rows[first..].iter_mut().take_while(|row| row.identity() == contact.identity());
    let distance = |old: &Contact| {
        Collider::gap(end, may_travel.then(|| Collider::facing(end, old)).flatten().as_ref().unwrap_or(old))
    };
    let with_gap = same.map(|row| (row.contact().map_or(end_gap, distance), row));
    let (gap, row) = with_gap.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let has_travelled = gap.min(row.remaining() - row.overlap) - end_gap > LEAST_TIGHTENING * row.scale.allowance();
    (!(may_travel && has_travelled)).then_some(row)
}
