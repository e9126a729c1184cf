//! Events within a sub-step that are no impacts: a support ends, sliding stops, or a curved path grazes another body.
//!
//! The forces are constant on either side of one, so no jerk foretells it. Each is found from the sub-step that holds it.

use super::ending::Ending;
use super::impacts::is_impact;
use super::trial::TrialStep;
use crate::body::CachedState;
use crate::constants::{ALIGNED, CORE_DEPTH, OVERHANG};
use crate::contact::{ContactRow, Manifold, Pair, candidates, span};
use crate::integrator::Method;
use crate::{Mode, StepError, Vec3};
use flexcone_collision::{Bounds, Collider, Contact, Part};

impl TrialStep<'_, '_> {
    /// Marks the islands that have an event which the sub-step is too long for.
    pub(super) fn note_events(&self, end: &mut Ending) -> Result<(), StepError> {
        let model = self.model;
        if model.theta.is_some() || model.is_static() || !(0..model.bodies.len()).any(|body| self.has_inertia(body)) {
            return Ok(());
        }
        let (drives, initial) = (&self.system.controls.drives, |body| self.motions.initial(body));
        let mut bodies =
            self.constraints.events(drives, &self.state.joint_state, initial, self.request.span, model.accuracy)?;
        bodies.retain(|&body| self.has_inertia(body));
        let ended = self.state.manifolds.iter().filter(|start| self.runs_off(start, end)).map(|start| start.pair);
        let rows = self.rows.rows.iter().zip(&end.contact_results);
        let stopped = rows.filter(|(row, result)| self.stops(row, result.mode)).map(|(row, _)| row.pair);
        let pairs = Vec::from_iter(ended.chain(stopped).chain(self.grazing(&end.states)));
        bodies.extend(pairs.into_iter().flatten().filter(|&body| self.is_followed(body)));
        bodies.into_iter().for_each(|body| end.energy.of(body).has_event = true);
        Ok(())
    }

    /// Whether it is a free body whose error is controlled.
    fn is_followed(&self, body: usize) -> bool {
        let bodies = &self.model.bodies;
        bodies.moving(Some(body)).is_some()
            && self.state.bodies[body].state.present
            && self.request.scheme.methods[body] != Method::Heap
    }

    fn has_inertia(&self, body: usize) -> bool {
        self.is_followed(body) && !self.request.scheme.of(body).is_static()
    }

    /// It takes inertia. Beams and shells are left out, since their contacts change their features all the time, and one at a time.
    fn may_have_event(&self, pair: Pair) -> bool {
        let is_compact = |&body: &usize| {
            self.model.bodies[body].def.structure().is_none() && self.request.scheme.methods[body] != Method::Heap
        };
        pair[0] != pair[1] && pair.iter().all(is_compact) && pair.iter().any(|&body| self.has_inertia(body))
    }

    /// Whether a point that touched at the `start` has slid too far beyond the feature that bore it.
    fn runs_off(&self, start: &Manifold, end: &Ending) -> bool {
        let Manifold { pair, scale, .. } = *start;
        if !self.may_have_event(pair) {
            return false;
        }
        let colliders = pair.map(|body| &*end.states[body].collider);
        let later = end.manifolds[span(&end.manifolds, pair, |other| other.pair)].first();
        let later = later.map_or(&[][..], |later| &later.proximity.contacts);
        // The point that a flat end of a round body gives may jump, but the bodies move by no more than this.
        let moved = |body: usize| {
            let (first, last) = (&self.state.bodies[body], &end.states[body]);
            let radius = |point: &Vec3| (point - first.state.centre).norm();
            let most = start.proximity.contacts.iter().map(|contact| radius(&contact.point)).fold(0.0, f64::max);
            (last.state.centre - first.state.centre).norm() + self.motions.turn(body) * most
        };
        let farthest = moved(pair[0]) + moved(pair[1]);
        let has_ended = |contact: &&Contact| {
            contact.gap <= scale.excessive()
                && !contact.minor
                && later.binary_search_by_key(&contact.identity(), Contact::identity).is_err()
                && Collider::gap(colliders, contact) <= scale.excessive()
        };
        start.proximity.contacts.iter().filter(has_ended).any(|contact| {
            let points = [0, 1].map(|side| colliders[side].side(contact, side));
            let travel = contact.normal.cross(&(points[0] - points[1])).norm().min(farthest);
            let point = points[contact.slave().unwrap_or(usize::from(matches!(contact.parts[0], Part::Face(_))))];
            let bears = |next: &&Contact| next.gap <= scale.excessive() && next.normal.dot(&contact.normal) > ALIGNED;
            let overhang = later.iter().filter(bears).map(|next| (next.point - point).norm()).fold(travel, f64::min);
            // On a longer way, a hole may lie between two features that bear it.
            overhang > OVERHANG * self.model.accuracy * scale.thickness() || travel > scale.thickness()
        })
    }

    /// Whether a row's slip ends or turns back, and misplaces its bodies by more than the accuracy. `mode` is that at the end.
    fn stops(&self, row: &ContactRow, mode: Mode) -> bool {
        if row.mode == Mode::Open || row.interface.friction == 0.0 || !self.may_have_event(row.pair) {
            return false;
        }
        let (kick, model) = (self.about.kick, self.model);
        let first = row.velocity(kick, |body| self.motions.initial(body)).yz();
        let last = row.velocity(kick, |body| self.motions.mean(body)).yz() * 2.0 - first;
        // A slip that turns back leaves an error in the velocity, and one that ends only in the position.
        let lasting = if mode == Mode::Slip { model.step } else { self.h / 2.0 };
        let slipped = || {
            let earlier =
                &self.state.contact_results[span(&self.state.contact_results, row.pair, |result| result.bodies)];
            earlier.iter().all(|result| result.mode != Mode::Stick)
        };
        first.dot(&last) <= 0.0 && first.norm() * lasting > model.accuracy * row.scale.thickness() && slipped()
    }

    /// The pairs that may meet where the parabola of their centres leaves the chord, along which collisions are sought.
    fn grazing(&self, ends: &[CachedState]) -> Vec<Pair> {
        let (model, starts) = (self.model, &self.state.bodies);
        let chord = |body: usize| ends[body].state.centre - starts[body].state.centre;
        let sagitta = |body: usize| match self.has_inertia(body) {
            true => (starts[body].state.velocity * self.h - chord(body)) / 4.0,
            false => Vec3::zeros(),
        };
        let depth = |body: usize| CORE_DEPTH * starts[body].collider.thickness();
        let mut followed = (0..starts.len()).filter(|&body| self.has_inertia(body));
        if followed.all(|body| sagitta(body).norm() <= depth(body)) {
            return Vec::new();
        }
        let bounds = |body: usize| {
            let (start, end) = (starts[body].collider.bounds()?, ends[body].collider.bounds()?);
            // A parabola lies within the triangle of its ends and the meeting of their tangents.
            let apex = chord(body) / 2.0 + sagitta(body) * 2.0;
            let all = Bounds::around([start.min + apex, start.max + apex]).merged(&start).merged(&end);
            (!model.bodies.is_grain(body)).then_some(all)
        };
        let mut pairs = candidates(&model.contact, bounds, |body| Some(&ends[body].collider), None);
        pairs.retain(|&pair @ [first, second]| {
            self.may_have_event(pair)
                && departure(chord(first) - chord(second), sagitta(first) - sagitta(second))
                    > depth(first).min(depth(second))
                && !self.rows.rows[span(&self.rows.rows, pair, |row| row.pair)].iter().any(ContactRow::is_closed)
        });
        pairs
    }

    /// The angular frequency of a compliant contact between rigid bodies, if its swing is wide enough to part them. Such
    /// a bounce is no vibration that may be damped.
    pub(super) fn bounce(&self, row: &ContactRow) -> Option<f64> {
        let (model, start) = (self.model, &self.state.bodies);
        let frequency = row.time_squared(start).sqrt().recip();
        if model.bodies.has_solid(row.pair) || row.interface.damping * frequency >= 2.0 {
            return None;
        }
        let (rate, [first, last]) = (row.initial_gap(start)[1], row.deflections());
        // ω times the amplitude, and times the deflection about which it swings.
        let (swing, middle) = if first > 0.0 {
            let beyond = 2.0 * ((first - last) / self.h - rate) / (self.h * frequency);
            (rate.hypot(beyond), frequency * (first + last) / 2.0 - beyond)
        } else {
            let middle = self.closing_acceleration(row) / frequency;
            (self.incoming(row).hypot(middle), middle)
        };
        (swing > std::f64::consts::SQRT_2 * middle && is_impact(model, swing, row.scale.thickness()))
            .then_some(frequency)
    }
}

/// A bound on how far a parabola with this `sagitta` gets from its `chord`: beside it, and beyond its ends.
fn departure(chord: Vec3, sagitta: Vec3) -> f64 {
    let along = chord.try_normalize(0.0).map_or(sagitta, |unit| unit * unit.dot(&sagitta));
    let beyond = (4.0 * along.norm() - chord.norm()).max(0.0).powi(2) / (16.0 * along.norm()).max(f64::MIN_POSITIVE);
    (sagitta - along).norm() + beyond
}
