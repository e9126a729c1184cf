//! Holds the mortar rows of a step against the faces as they lie at its end.

use super::query::contacts_of;
use super::set::{ContactSet, GeometryCheck};
use super::surfaces::Surfaces;
use super::{ContactRow, Lengths, Manifold, Pair, span};
use crate::Mode;
use crate::body::CachedState;
use crate::constants::{DEEPENING, LOAD_SHARING, MORTAR_ITERATIONS, STALE};
use flexcone_collision::{Collider, Contact};

/// One pair at the end of a solved motion.
pub(super) struct MortarPair<'p> {
    pub pair: Pair,
    pub end: [&'p CachedState; 2],
    scale: Lengths,
    contacts: &'p [Contact],
    /// Whether its contacts show which faces lie on each other.
    is_clear: bool,
    is_static: bool,
    /// Whether its rows may take the normals and the weights of the end. The axes of the unknowns must not have turned.
    follows: bool,
    /// The overlap that its mortar contacts had at the start.
    overlap: f64,
}

impl MortarPair<'_> {
    fn find(&self, row: &ContactRow) -> Option<&Contact> {
        self.contacts.binary_search_by_key(&row.identity(), Contact::identity).ok().map(|at| &self.contacts[at])
    }

    fn without_rows(&self, rows: &[ContactRow]) -> impl Iterator<Item = &Contact> {
        let has_none =
            |contact: &&Contact| rows.binary_search_by_key(&contact.identity(), ContactRow::identity).is_err();
        self.contacts.iter().filter(|contact| contact.is_mortar()).filter(has_none)
    }

    /// Whether the faces have turned or slid since a row was made from `old`.
    fn is_stale(&self, old: &Contact, now: &Contact) -> bool {
        let slid = || {
            let apart = self.end[0].collider.side(old, 0) - self.end[1].collider.side(old, 1);
            let size = now.on_faces.mortar.as_ref().map_or(0.0, |mortar| mortar.area / mortar.coverage);
            apart.cross(&now.normal).norm_squared() > STALE * STALE * size
        };
        (old.normal - now.normal).norm() > STALE || (old.weights(0).and(old.weights(1)).is_some() && slid())
    }
}

impl ContactSet<'_> {
    /// The pairs that have mortar rows, or mortar contacts at the `end`, in rising order.
    pub(super) fn mortar_pairs<'p>(&self, after: &'p [Manifold], end: &[&'p CachedState]) -> Vec<MortarPair<'p>> {
        let meet = |manifold: &&Manifold| manifold.proximity.contacts.iter().any(Contact::is_mortar);
        let earlier = self.before.iter().chain(after).filter(meet).map(|manifold| manifold.pair);
        let mut pairs: Vec<Pair> = earlier.chain(self.with_mortar.iter().copied()).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let keeps_axes = |body: usize| {
            let turn = self.about.start[body].state.rotation.angle_to(&end[body].state.rotation);
            self.model.bodies[body].dirichlet.is_some() || turn <= self.model.accuracy
        };
        let of_pair = |pair: Pair| {
            let is_static = self.about.scheme.is_some_and(|scheme| {
                scheme.between(pair.into_iter().filter_map(|body| self.model.bodies.moving(Some(body)))).is_static()
            });
            let before = contacts_of(self.before, pair).iter().filter(|contact| contact.is_mortar());
            MortarPair {
                pair,
                end: pair.map(|body| end[body]),
                scale: Lengths::new(self.model, pair, pair.map(|body| &*end[body].collider)),
                contacts: contacts_of(after, pair),
                is_clear: !after[span(after, pair, |other| other.pair)].iter().any(|other| other.proximity.tangled),
                is_static,
                follows: is_static && pair.into_iter().all(keeps_axes),
                overlap: before.fold(0.0, |depth, contact| depth.max(-contact.gap)),
            }
        };
        pairs.into_iter().map(of_pair).collect()
    }

    /// The gap that a pair's rows may miss. A static answer needs it small beside the indentation of the faces.
    fn gap_tolerance(&self, of: &MortarPair, rows: &[ContactRow], h: f64) -> f64 {
        let scale = of.scale;
        let moduli = of.pair.iter().filter_map(|&body| Some(self.model.bodies[body].def.solid.as_ref()?.modulus));
        let modulus = moduli.fold(f64::INFINITY, f64::min);
        let indentation = |row: &ContactRow| {
            let mortar = row.contact()?.on_faces.mortar.as_ref()?;
            Some(row.impulse.x / (h * modulus * (mortar.area / mortar.coverage).sqrt()))
        };
        match of.is_static {
            true => (LOAD_SHARING * rows.iter().filter_map(indentation).fold(0.0, f64::max))
                .clamp(scale.noticeable(), scale.allowance()),
            false => scale.allowance(),
        }
    }

    /// Whether a pair's mortar rows, and the points that they bear for, are true to its end.
    pub(super) fn check_mortar(&self, of: &MortarPair, h: f64) -> GeometryCheck {
        let rows = &self.rows[span(&self.rows, of.pair, |row| row.pair)];
        let (tolerance, loosens) = (self.gap_tolerance(of, rows, h), self.iterations < MORTAR_ITERATIONS);
        let solver_error = rows.iter().fold(0.0, |worst: f64, row| worst.max(-row.remaining()));
        let limit = -tolerance.max(of.overlap + DEEPENING * tolerance) - solver_error;
        let sinks = |now: &Contact| now.gap < limit && now.gap < limit + of.overlap - self.kept(of, now);
        let is_wrong = |row: &ContactRow| {
            let (Some(old), loaded) = (row.contact(), loosens && row.mode != Mode::Open) else { return false };
            match (old.slave(), of.find(row)) {
                (None, _) => {
                    loaded && of.is_static && self.loosened(of, row).is_some_and(|(_, slack)| slack > tolerance)
                }
                (Some(_), None) => loaded && of.is_clear,
                (Some(_), Some(now)) => {
                    let excess = now.gap + row.overlap - row.remaining();
                    (sinks(now) && excess < 0.0)
                        || (loaded && (excess.min(now.gap) > tolerance || (of.follows && of.is_stale(old, now))))
                }
            }
        };
        let movable = |contact: &&Contact| !self.mortar_row(of, contact).is_immovable(self.about.kick);
        let missing = of.without_rows(rows).filter(|contact| sinks(contact)).filter(movable);
        match missing.map(|contact| contact.gap).reduce(f64::min) {
            Some(gap) if gap < limit - of.scale.margins().core_depth => GeometryCheck::Crossed,
            None if !rows.iter().any(is_wrong) => GeometryCheck::Sound,
            _ => GeometryCheck::Overlapped,
        }
    }

    /// The row of a point as the mortar contacts at the end would have it, and how much further it could then close.
    fn loosened(&self, of: &MortarPair, row: &ContactRow) -> Option<(Contact, f64)> {
        let (old, surfaces) = (row.contact()?, Surfaces::new(self.model, of.pair, of.end, row.scale)?);
        let mut now = old.clone();
        surfaces.correct(&mut now, of.contacts);
        let slack = (now.on_faces.tolerated - row.overlap).max(0.0) + now.on_faces.offset - old.on_faces.offset;
        (slack > 0.0).then_some((now, slack))
    }

    fn mortar_row(&self, of: &MortarPair, contact: &Contact) -> ContactRow {
        ContactRow::new(self.model, self.about, of.pair, [contact; 2], self.kept(of, contact))
    }

    /// The overlap that a contact of the end may keep. A mean over other faces than at the start may show overlap that
    /// was there all along, and to push that out would throw the bodies. In a short sub-step nothing slides into place, so any
    /// depth is that of a curved face that has only now turned to face the other.
    fn kept(&self, of: &MortarPair, contact: &Contact) -> f64 {
        let start = of.pair.map(|body| &*self.about.start[body].collider);
        let deepest = if self.clipped > 0.0 { f64::INFINITY } else { of.scale.core_depth() };
        if of.is_static { of.overlap } else { (-Collider::gap(start, contact)).min(deepest).max(of.overlap) }
    }

    /// Gives a pair's mortar rows their true gaps, and drops those that face nothing. Returns new rows for what is about
    /// to overlap. `approach` tells how far the last solve closed a row.
    pub(super) fn mend_mortar(&mut self, of: &MortarPair, approach: &dyn Fn(&ContactRow) -> f64) -> Vec<ContactRow> {
        let (range, loosens) = (span(&self.rows, of.pair, |row| row.pair), self.iterations < MORTAR_ITERATIONS);
        let posed = |set: &Self, contact: &Contact| {
            let mut row = set.mortar_row(of, contact);
            row.approach = approach(&row);
            row.correct(row.approach + contact.gap + row.overlap - row.gap);
            row
        };
        for at in range.clone() {
            let row = &self.rows[at];
            match (row.contact().and_then(Contact::slave), of.find(row)) {
                (None, _) => {
                    self.loosened(of, row).into_iter().for_each(|(now, slack)| self.rows[at].loosen(now, slack))
                }
                (Some(_), None) if loosens && of.is_clear => self.rows[at].gap = f64::INFINITY,
                (Some(_), None) => {}
                (Some(_), Some(now)) if loosens && of.follows => self.rows[at] = posed(self, now).succeeding(row),
                (Some(_), Some(now)) => {
                    let overlap =
                        if now.gap < -row.overlap { row.overlap.max(self.kept(of, now)) } else { row.overlap };
                    let excess = now.gap + overlap - row.remaining();
                    self.rows[at].correct(if loosens { excess } else { excess.min(0.0) });
                    self.rows[at].overlap = overlap;
                }
            }
        }
        self.with_mortar.insert(of.pair);
        let close = of.without_rows(&self.rows[range]).filter(|contact| contact.gap < of.scale.core_depth());
        close.map(|contact| posed(self, contact)).filter(|row| !row.is_immovable(self.about.kick)).collect()
    }
}
